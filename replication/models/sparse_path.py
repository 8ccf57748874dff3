"""Penalty paths of many training sets, fitted in step so that they share sweeps of the genome.

Each fit works on a small set of columns, and is accepted only when every other column meets its
optimality condition. Few of those need a product. If the last sweep gave the gradients g of a
residual vector s, and the residuals are now c * s + e, then by the Cauchy-Schwarz inequality a
standardised column's gradient is within the root mean square of e of c * g. Columns that this
leaves in doubt are multiplied exactly, and a new sweep is made only when they are many.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from replication.models.sparse_design import Design, column_moments, standardise
from replication.models.sparse_solver import WorkingSet
from replication.runtime.kernels import kernel
from replication.runtime.threads import progress, thread_map

_UNSCREENED = 128  # with no more columns than this, all are in the working set
_DOUBTFUL_SHARE = 0.04  # beyond this share of the columns, a sweep is cheaper than exact products
_LEAST_ENTRANTS = 64


@dataclass(frozen=True)
class Problem:
    """What all the training sets share. `covariates` is covariates x people."""

    design: Design
    signs: np.ndarray
    covariates: np.ndarray
    excluded: np.ndarray
    hinge: bool
    standardize: bool
    tolerance: float


@dataclass(frozen=True)
class Solution:
    """The fit at one penalty, on the original scale. Covariates are numbered after the columns."""

    ids: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    intercept: float
    objective: float
    nonzero: int


class Fold:
    """One training set's progress along the path."""

    def __init__(
        self, problem: Problem, rows: np.ndarray, means: np.ndarray, deviations: np.ndarray
    ) -> None:
        self.problem, self.rows, self.means, self.deviations = problem, rows, means, deviations
        usable = deviations > 0
        usable[problem.excluded] = False
        with np.errstate(divide="ignore"):
            self.scales = np.where(usable, 1 / deviations, 0).astype(np.float32)
        # The penalty on a standardised column is this many times the nominal one.
        factors = np.float32(1) if problem.standardize else self.scales
        self.factors = np.where(usable, factors, np.float32(np.inf))
        self.complete = False  # whether every column is in the working set, for good

        centres, spreads = column_moments(problem.covariates, rows)
        varying = np.flatnonzero(spreads > 0)
        self.free_ids = len(means) + varying
        self.free_means, self.free_deviations = centres[varying], spreads[varying]
        free = np.ones((1 + len(varying), len(rows)), np.float32)
        standardise(
            problem.covariates[varying], rows, self.free_means, self.free_deviations, free[1:]
        )
        self.working = WorkingSet(free, problem.signs[rows], problem.hinge)
        self.converged = self.working.solve(0.0, 0.0, min(problem.tolerance, 1e-6))

        self.swept = np.zeros(problem.design.people)
        self.swept_gradient = np.zeros(len(means), np.float32)
        self.doubtful = np.empty(0, np.int64)
        self.solutions: list[Solution] = []

    def residuals(self) -> np.ndarray:
        """For every person, with zeros outside the training set."""
        return np.bincount(self.rows, self.working.residuals, self.problem.design.people)

    def largest_penalty(self) -> float:
        """The least L1 penalty that keeps every column out."""
        top = np.max(np.abs(self.swept_gradient) / self.factors)
        _, error = self._compare_with_sweep()
        near = self._exceeding(1.0, 2 * error, 0.999 * top)
        return float(np.max(np.abs(self._gradient(near)) / self.factors[near], initial=0))

    def begin(self, l1: float) -> None:
        """Guess the columns that matter at a new penalty."""
        if self.complete:
            return
        if l1 == 0 or len(self.means) <= _UNSCREENED:
            self._add(np.setdiff1d(np.flatnonzero(np.isfinite(self.factors)), self.working.ids))
            self.complete, self.doubtful = True, self.doubtful[:0]
        else:
            self.working.drop_idle(0.93 * l1)
            ratio, _ = self._compare_with_sweep()
            likely = self._exceeding(ratio, 0.0, 0.97 * l1)
            self._admit(likely, self.swept_gradient[likely])

    def solve(self, l1: float, l2: float) -> None:
        self.converged &= self.working.solve(l1, l2, self.problem.tolerance)
        self.find_doubtful(l1)

    def find_doubtful(self, l1: float) -> None:
        if not self.complete:
            self.doubtful = self._exceeding(*self._compare_with_sweep(), l1)

    def admit_violators(self, l1: float) -> bool:
        """Add columns that break their optimality condition. Returns whether there were any."""
        if not len(self.doubtful):
            return False
        gradient = np.abs(self._gradient(self.doubtful))
        limits = l1 * self.factors[self.doubtful]
        if not np.any(gradient > limits + self.problem.tolerance):
            return False
        close = gradient > 0.98 * limits
        self._admit(self.doubtful[close], gradient[close])
        return True

    def record(self) -> None:
        working = self.working
        used = np.flatnonzero(working.weights[working.free :])
        ids = working.ids[used]
        means = np.concatenate([self.free_means, self.means[ids]])
        weights = np.concatenate(
            [
                working.weights[1 : working.free] / self.free_deviations,
                working.weights[working.free + used] / self.deviations[ids],
            ]
        )
        intercept = working.weights[0] - weights @ means
        ids = np.concatenate([self.free_ids, ids])
        self.solutions.append(
            Solution(ids, weights, means, intercept, working.objective, len(used))
        )

    def _compare_with_sweep(self) -> tuple[float, float]:
        """The c and the bound on the gradients' error in this module's docstring."""
        swept, now = self.swept[self.rows], self.working.residuals.astype(float)
        ratio = (swept @ now) / max(swept @ swept, 1e-300)
        now -= ratio * swept
        return ratio, np.sqrt(now @ now / len(now))

    def _exceeding(self, ratio: float, error: float, l1: float) -> np.ndarray:
        """Columns outside the working set whose gradient may exceed their penalty."""
        bounds = (np.float32(value) for value in (ratio, error, l1))
        return _exceeding(self.swept_gradient, self.factors, *bounds, self.working.ids)

    def _gradient(self, columns: np.ndarray) -> np.ndarray:
        products = self.problem.design.products(self.residuals(), self.means[columns], columns)
        return products * self.scales[columns] / len(self.rows)

    def _admit(self, columns: np.ndarray, gradient: np.ndarray) -> None:
        """Add the strongest few: once they are fitted, most of their neighbours in LD fall away."""
        room = _LEAST_ENTRANTS + 3 * np.count_nonzero(self.working.weights)
        strength = np.abs(gradient) / self.factors[columns]
        self._add(np.sort(columns[np.argsort(-strength, kind="stable")[:room]]))

    def _add(self, columns: np.ndarray) -> None:
        if len(columns):
            room = self.working.add(columns, self.factors[columns])
            values = self.problem.design.read(columns)
            standardise(values, self.rows, self.means[columns], self.deviations[columns], room)


def start_folds(problem: Problem, training_sets: Sequence[np.ndarray]) -> list[Fold]:
    """Each training set's fit with no penalised column, and a first sweep."""
    members = np.zeros((len(training_sets), problem.design.people), bool)
    for mask, rows in zip(members, training_sets, strict=True):
        mask[rows] = True
    means, deviations = problem.design.moments(members)
    folds = [Fold(problem, *own) for own in zip(training_sets, means, deviations, strict=True)]
    _sweep(folds)
    return folds


def follow_path(
    folds: list[Fold],
    l1: np.ndarray,
    l2: np.ndarray,
    max_nonzero: int | None,
    label: str | None = None,
) -> list[list[Solution]]:
    """Each fold's solutions, up to the first whose mean size reaches `max_nonzero`."""
    for step in progress(range(len(l1)), label):
        _fit_in_step(folds, float(l1[step]), float(l2[step]))
        size = sum(fold.solutions[-1].nonzero for fold in folds) / len(folds)
        if max_nonzero is not None and size >= max_nonzero:
            break
    if not all(fold.converged for fold in folds):
        warnings.warn(
            "A fit did not converge. The predictors may separate the classes: use larger "
            "penalties or fewer unpenalised columns.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return [fold.solutions for fold in folds]


def _fit_in_step(folds: list[Fold], l1: float, l2: float) -> None:
    columns = folds[0].problem.design.columns
    _each(partial(Fold.begin, l1=l1), folds)
    unfinished = folds
    while unfinished:
        _each(partial(Fold.solve, l1=l1, l2=l2), unfinished)
        doubtful = sum(len(fold.doubtful) for fold in unfinished)
        if doubtful > _DOUBTFUL_SHARE * columns * len(folds):
            _sweep(folds)
            _each(partial(Fold.find_doubtful, l1=l1), unfinished)
        violated = _each(partial(Fold.admit_violators, l1=l1), unfinished)
        unfinished = [fold for fold, again in zip(unfinished, violated, strict=True) if again]
    for fold in folds:
        fold.record()


def _each(action: Callable[[Fold], bool | None], folds: list[Fold]) -> list[bool | None]:
    return [action(folds[0])] if len(folds) == 1 else list(thread_map(action, folds))


def _sweep(folds: list[Fold]) -> None:
    swept, products = folds[0].problem.design.sweep(
        np.stack([fold.residuals() for fold in folds]), np.stack([fold.means for fold in folds])
    )
    for fold, vector, gradient in zip(folds, swept, products, strict=True):
        gradient *= fold.scales
        gradient /= len(fold.rows)
        fold.swept, fold.swept_gradient = vector, gradient


@kernel
def _exceeding(
    gradient: np.ndarray,
    factors: np.ndarray,
    ratio: float,
    error: float,
    l1: float,
    skipped: np.ndarray,
) -> np.ndarray:
    # Whole words of flags, so that the search can pass over eight columns at a time.
    words = np.zeros(len(gradient) // 8 + 1, np.uint64)
    flags = words.view(np.uint8)
    for j in range(len(gradient)):
        flags[j] = abs(ratio * gradient[j]) + error > l1 * factors[j]
    for j in skipped:
        flags[j] = 0
    found, count = np.empty(len(flags) + 1, np.int64), 0
    for word in range(len(words)):
        if words[word]:
            for j in range(8 * word, 8 * word + 8):
                found[count] = j
                count += flags[j]
    return found[:count].copy()
