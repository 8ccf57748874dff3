"""Logistic regression by Newton's method, on a design matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from replication.runtime.kernels import kernel

MAX_ITERATIONS = 100
MAX_HALVINGS = 40
# The last step is taken once it promises less deviance than this, which leaves about its square.
DEVIANCE_TOLERANCE = 1e-7
# A column is redundant if the ones before it leave less than this share of its sum of squares.
PIVOT_TOLERANCE = 1e-12
# At a true maximum a further step moves nobody's log odds; under separation it never stops.
DRIFT_TOLERANCE = 0.05
# Under separation, log odds beyond this are on their way to infinity.
CERTAIN = 20.0
BLOCK_ROWS = 512
# With this many columns, an information matrix costs more than several cheap steps.
WIDE = 24
MAX_CHEAP_STEPS = 30


@dataclass(frozen=True)
class LogisticFit:
    """A fitted model, with one entry a column of the design.

    An `aliased` column repeats earlier ones: its weight is 0 and its standard error NaN. `drift`
    is how far one more step would move the log odds through each column. `certain` marks the
    people whose outcome separation predicts without error.
    """

    coef: np.ndarray
    information: np.ndarray
    log_likelihood: float
    linear_predictor: np.ndarray
    converged: bool
    separated: bool
    aliased: np.ndarray
    drift: np.ndarray
    certain: np.ndarray

    @cached_property
    def covariance(self) -> np.ndarray:
        kept = np.ix_(~self.aliased, ~self.aliased)
        scale = np.sqrt(np.diag(self.information)[~self.aliased]).clip(min=1e-150)
        scales = np.outer(scale, scale)
        covariance = np.full_like(self.information, np.nan)
        inverse = np.linalg.pinv(self.information[kept] / scales, rcond=1e-15, hermitian=True)
        covariance[kept] = inverse / scales
        return covariance

    @property
    def se(self) -> np.ndarray:
        return np.sqrt(np.abs(np.diag(self.covariance)))


def fit_logistic(
    design: ArrayLike,
    outcome: ArrayLike,
    start: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    ridge: ArrayLike = 0.0,
) -> LogisticFit:
    """Maximise the log likelihood minus `sum(ridge * coef**2) / 2`, from `start` if given.

    The design includes the intercept's column. `ridge` is one number or one a column. When no
    finite maximum exists the fit stops with large weights and reports `separated`.
    """
    design = np.require(design, float, ["C", "W"])
    people, columns = design.shape
    outcome = np.array(np.broadcast_to(outcome, people), dtype=float)
    offset = np.array(np.broadcast_to(0.0 if offset is None else offset, people), dtype=float)
    ridge = np.array(np.broadcast_to(ridge, columns), dtype=float)
    coef = np.array(np.broadcast_to(0.0 if start is None else start, columns), dtype=float)

    gram = design.T @ design + np.diag(ridge)
    if not np.isfinite(gram).all():
        raise ValueError("The design holds missing or infinite values.")
    gram_factor = _cholesky(gram)
    aliased = np.diag(gram_factor) == 0
    if aliased.any():
        design, coef = design * ~aliased, coef * ~aliased
    if columns >= WIDE:
        _approach(design, outcome, offset, ridge, coef, gram_factor)
    log_likelihood, information, converged = newton(design, outcome, offset, ridge, coef)

    linear_predictor = design @ coef + offset
    factor = _cholesky(information)
    step = _solve(factor, (outcome - expit(linear_predictor)) @ design - ridge * coef)
    lost = (np.diag(factor) == 0) & ~aliased
    moving = np.abs(design @ step) > DRIFT_TOLERANCE
    separated = bool(lost.any() or moving.any())
    drift = np.abs(step) * np.ptp(design, axis=0) + lost if separated else np.zeros(columns)
    return LogisticFit(
        coef,
        information,
        log_likelihood,
        linear_predictor,
        converged,
        separated,
        aliased,
        drift,
        certain=separated & (moving | (np.abs(linear_predictor) > CERTAIN)),
    )


def separates_alone(values: np.ndarray, is_case: np.ndarray) -> np.ndarray:
    """Which columns have a cut-off with no case on one side and no control on the other."""
    cases, controls = values[is_case], values[~is_case]
    apart = (cases.min(0) >= controls.max(0)) | (controls.min(0) >= cases.max(0))
    return apart & (np.ptp(values, axis=0) > 0)


@kernel
def _approach(
    design: np.ndarray,
    outcome: np.ndarray,
    offset: np.ndarray,
    ridge: np.ndarray,
    coef: np.ndarray,
    gram_factor: np.ndarray,
) -> None:
    """Move `coef` towards the maximum by BFGS steps, which need no information matrix.

    It stops at the first difficulty, and leaves that to `newton`.
    """
    residual, weight = np.empty(len(outcome)), np.empty(len(outcome))
    log_odds = design @ coef + offset
    objective = _evaluate(log_odds, outcome, residual, weight) - (ridge * coef) @ coef / 2
    gradient = residual @ design - ridge * coef
    # The inverse information is taken as that of equal weights, plus what the steps have shown.
    factor, learned = gram_factor * np.sqrt(weight.mean()), np.zeros_like(gram_factor)
    for _ in range(MAX_CHEAP_STEPS):
        step = _solve(factor, gradient) + learned @ gradient
        if step @ gradient < DEVIANCE_TOLERANCE / 100:
            return
        trial = coef + step
        log_odds = design @ trial + offset
        reached = _evaluate(log_odds, outcome, residual, weight) - (ridge * trial) @ trial / 2
        # A leap far into separation would round the residuals to zero, and so hide it.
        if not reached > objective or np.abs(log_odds).max() > CERTAIN:
            return
        previous, gradient, objective = gradient, residual @ design - ridge * trial, reached
        coef += step
        change = previous - gradient
        expected, curvature = _solve(factor, change) + learned @ change, step @ change
        partner = ((1 + change @ expected / curvature) * step / 2 - expected) / curvature
        for i in range(len(step)):
            for j in range(len(step)):
                learned[i, j] += step[i] * partner[j] + partner[i] * step[j]


@kernel
def newton(
    design: np.ndarray, outcome: np.ndarray, offset: np.ndarray, ridge: np.ndarray, coef: np.ndarray
) -> tuple[float, np.ndarray, bool]:
    """Move `coef` to the maximum, in place. All arrays are contiguous float64.

    Returns the unpenalised log likelihood, the penalised information, and whether it converged.
    """
    residual, weight = np.empty(len(outcome)), np.empty(len(outcome))
    log_likelihood = _evaluate(design @ coef + offset, outcome, residual, weight)
    for _ in range(MAX_ITERATIONS):
        information = _information(design, weight, ridge)
        score = residual @ design
        gradient = score - ridge * coef
        step = _solve(_cholesky(information), gradient)
        if step @ gradient < DEVIANCE_TOLERANCE:
            coef += step
            return log_likelihood + step @ (score - gradient / 2), information, True
        objective = log_likelihood - (ridge * coef) @ coef / 2
        # Far from the maximum the weights can vanish and the step explode.
        step /= max(1.0, np.abs(design @ step).max() / 50)
        for _ in range(MAX_HALVINGS):
            trial = coef + step
            log_likelihood = _evaluate(design @ trial + offset, outcome, residual, weight)
            if log_likelihood - (ridge * trial) @ trial / 2 >= objective - 1e-12 * abs(objective):
                break
            step /= 2
        for j in range(len(coef)):
            coef[j] = trial[j]
    return log_likelihood, information, False


@kernel
def _evaluate(
    log_odds: np.ndarray, outcome: np.ndarray, residual: np.ndarray, weight: np.ndarray
) -> float:
    """The log likelihood; also fills in each person's residual and weight."""
    total = 0.0
    product = 1.0
    for i, value in enumerate(log_odds):
        odds = np.exp(-abs(value))
        larger = 1 / (1 + odds)
        residual[i] = outcome[i] - (larger if value > 0 else odds * larger)
        weight[i] = odds * larger * larger
        total += outcome[i] * value - max(value, 0.0)
        # Each factor is at least a half, so one logarithm can serve hundreds of people.
        product *= larger
        if i % 512 == 511:
            total += np.log(product)
            product = 1.0
    return total + np.log(product)


@kernel
def _information(design: np.ndarray, weight: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    people, columns = design.shape
    information = np.diag(ridge)
    weighted = np.empty((BLOCK_ROWS, columns))
    for start in range(0, people, BLOCK_ROWS):
        block = design[start : start + BLOCK_ROWS]
        for i in range(len(block)):
            for j in range(columns):
                weighted[i, j] = block[i, j] * weight[start + i]
        information += block.T @ weighted[: len(block)]
    return information


@kernel(fastmath={"reassoc", "contract"})
def _cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor, in which a column that depends on earlier ones is left as zeros."""
    factor = np.zeros_like(matrix)
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            if j < i and factor[j, j] > 0:
                factor[i, j] = rest / factor[j, j]
            elif j == i and rest > PIVOT_TOLERANCE * matrix[i, i]:
                factor[i, i] = np.sqrt(rest)
    return factor


@kernel
def _solve(factor: np.ndarray, right: np.ndarray) -> np.ndarray:
    solution = np.zeros(len(right))
    for i in range(len(right)):
        if factor[i, i] > 0:
            rest = right[i]
            for k in range(i):
                rest -= factor[i, k] * solution[k]
            solution[i] = rest / factor[i, i]
    for i in range(len(right) - 1, -1, -1):
        if factor[i, i] > 0:
            solution[i] /= factor[i, i]
            for k in range(i):
                solution[k] -= factor[i, k] * solution[i]
    return solution
