"""The penalised fit on a working set of columns, by proximal Newton steps.

The Hessian is reused for as long as it serves. That changes the route and not the answer, because
the gradient is always exact and the fit stops on the optimality conditions.
"""

import numpy as np

from replication.runtime.kernels import kernel

_MAX_STEPS = 500
_MAX_SWEEPS = 2000
_HESSIAN_ROWS = 64
_LEAST_CURVATURE = 1e-5


class WorkingSet:
    """Standardised columns of the training rows, their weights, and the fit that these give.

    The first `free` columns carry no penalty. `ids` numbers the others.
    """

    def __init__(self, free: np.ndarray, signs: np.ndarray, hinge: bool) -> None:
        self.free, self.signs, self.hinge = len(free), signs, hinge
        self.ids = np.empty(0, np.int64)
        self.weights = np.zeros(self.free)
        self.factors = np.zeros(self.free)
        self.gradient = np.zeros(self.free)
        self.scores = np.zeros(len(signs))
        self.residuals = np.zeros(len(signs), np.float32)
        self.objective = np.inf
        self._values = free.astype(np.float32, order="C")
        self._hessian = np.zeros((self.free, self.free), np.float32)
        self._curvatures = np.zeros(len(signs), np.float32)
        self._known = 0  # leading columns whose Hessian entries are computed
        self._age = 0  # steps taken with these curvatures

    def add(self, ids: np.ndarray, factors: np.ndarray) -> np.ndarray:
        """Make room for columns with these penalty factors, and return it to be filled."""
        size, needed = len(self.weights), len(self.weights) + len(ids)
        if needed > len(self._values):
            capacity = needed + size
            values = np.empty((capacity, len(self.signs)), np.float32)
            hessian = np.empty((capacity, capacity), np.float32)
            values[:size], hessian[:size, :size] = self._values[:size], self._hessian[:size, :size]
            self._values, self._hessian = values, hessian
        self.ids = np.concatenate([self.ids, ids])
        self.factors = np.concatenate([self.factors, factors])
        self.weights = np.concatenate([self.weights, np.zeros(len(ids))])
        return self._values[size:needed]

    def drop_idle(self, threshold: float) -> None:
        """Forget unused columns whose gradient is below `threshold` times their factor."""
        keep = (self.weights != 0) | (np.abs(self.gradient) >= threshold * self.factors)
        if keep.mean() > 0.8:
            return
        _compact(self._values, self._hessian, np.flatnonzero(keep))
        self._known = int(keep[: self._known].sum())
        self.ids = self.ids[keep[self.free :]]
        self.weights, self.factors = self.weights[keep], self.factors[keep]
        self.gradient = self.gradient[keep]

    def solve(self, l1: float, l2: float, tolerance: float) -> bool:
        """Minimise the objective over these columns. Returns whether that succeeded."""
        converged, self.objective, self.gradient, self._known, self._age = _newton(
            self._values[: len(self.weights)],
            self.signs,
            self.hinge,
            l1 * self.factors,
            l2 * self.factors**2,
            tolerance,
            self.weights,
            self.scores,
            self.residuals,
            self._hessian,
            self._curvatures,
            self._known,
            self._age,
        )
        return converged


@kernel
def _newton(
    values: np.ndarray,
    signs: np.ndarray,
    hinge: bool,
    l1: np.ndarray,
    l2: np.ndarray,
    tolerance: float,
    weights: np.ndarray,
    scores: np.ndarray,
    residuals: np.ndarray,
    hessian: np.ndarray,
    curvatures: np.ndarray,
    known: int,
    age: int,
) -> tuple[bool, float, np.ndarray, int, int]:
    size, people = values.shape
    objective = _loss(scores, signs, hinge, residuals) + _penalty(weights, l1, l2)
    trial_scores = np.empty(people)
    previous = np.inf
    for _ in range(_MAX_STEPS):
        gradient = _gradient(values, residuals)
        violation = _violation(gradient, weights, l1, l2)
        if violation <= tolerance:
            return True, objective, gradient, known, age

        # A new Hessian costs many steps: buy one only once slow steps have cost as much.
        current = _curvatures(residuals, hinge)
        if known == 0 or (violation > 0.2 * previous and 16 * age >= size):
            for i in range(people):
                curvatures[i] = current[i]
            known, age = 0, 0
        _extend_hessian(values, curvatures, hessian, known)
        known, age, previous = size, age + 1, violation

        target = weights.copy()
        accuracy = max(0.3 * tolerance, 0.1 * violation)
        # Most of an old Hessian's error is in its scale, as the whole loss flattens or steepens.
        scale = current.sum() / curvatures.sum()
        _descend(hessian, scale, gradient.copy(), target, l1, l2, accuracy)
        change = _combine(values, target - weights)
        for _ in range(40):
            for i in range(people):
                trial_scores[i] = scores[i] + change[i]
            trial = _loss(trial_scores, signs, hinge, residuals) + _penalty(target, l1, l2)
            if trial <= objective + 1e-13:
                break
            for j in range(size):
                target[j] = (target[j] + weights[j]) / 2
            for i in range(people):
                change[i] /= 2
        objective = trial
        for j in range(size):
            weights[j] = target[j]
        for i in range(people):
            scores[i] = trial_scores[i]
    return False, objective, gradient, known, age


@kernel(fastmath=True)
def _descend(
    hessian: np.ndarray,
    scale: float,
    gradient: np.ndarray,
    weights: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    tolerance: float,
) -> None:
    """Coordinate descent on a penalised quadratic, updating `weights` and `gradient` in place."""
    size = len(weights)
    for _ in range(_MAX_SWEEPS):
        moved = False
        for j in range(size):
            row = hessian[j]
            curvature = np.float64(scale) * row[j]
            pull = curvature * weights[j] - gradient[j]
            shrunk = max(abs(pull) - l1[j], 0.0) / (curvature + l2[j])
            best = shrunk if pull > 0 else -shrunk
            step = best - weights[j]
            # However small a weight is, the wrong sign breaks its optimality condition.
            loses_sign = weights[j] != 0 and best * weights[j] <= 0
            if abs(step) * (curvature + l2[j]) > tolerance or loses_sign:
                weights[j], moved = best, True
                step *= scale
                for other in range(size):
                    gradient[other] += step * row[other]
        if not moved:
            return


@kernel
def _loss(scores: np.ndarray, signs: np.ndarray, hinge: bool, residuals: np.ndarray) -> float:
    """The mean loss. `residuals` receives minus its derivative for each person."""
    total, product = 0.0, 1.0
    for i in range(len(scores)):
        margin = signs[i] * scores[i]
        if hinge:
            shortfall = max(1 - margin, 0.0)
            total += shortfall**2 / 2
            residuals[i] = signs[i] * shortfall
        else:
            tail = np.exp(-min(abs(margin), 40.0))
            residuals[i] = signs[i] * (tail if margin > 0 else 1.0) / (1 + tail)
            total += max(-margin, 0.0)
            product *= 1 + tail  # one logarithm serves many people
            if product > 1e200:
                total, product = total + np.log(product), 1.0
    return (total + np.log(product)) / len(scores)


@kernel(fastmath=True)
def _curvatures(residuals: np.ndarray, hinge: bool) -> np.ndarray:
    curvatures = np.empty_like(residuals)
    for i in range(len(residuals)):
        size = abs(residuals[i])
        curvature = (1.0 if size > 0 else 0.0) if hinge else size * (1 - size)
        curvatures[i] = max(curvature, _LEAST_CURVATURE) / len(residuals)
    return curvatures


@kernel
def _penalty(weights: np.ndarray, l1: np.ndarray, l2: np.ndarray) -> float:
    total = 0.0
    for j in range(len(weights)):
        total += l1[j] * abs(weights[j]) + l2[j] * weights[j] ** 2 / 2
    return total


@kernel
def _violation(gradient: np.ndarray, weights: np.ndarray, l1: np.ndarray, l2: np.ndarray) -> float:
    """How far the worst column is from its optimality condition."""
    worst = 0.0
    for j in range(len(weights)):
        if weights[j] == 0:
            worst = max(worst, abs(gradient[j]) - l1[j])
        else:
            worst = max(worst, abs(gradient[j] + l2[j] * weights[j] + l1[j] * np.sign(weights[j])))
    return worst


@kernel(fastmath=True)
def _gradient(values: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    gradient = np.empty(len(values))
    for j in range(len(values)):
        column, total = values[j], np.float32(0)
        for i in range(len(residuals)):
            total += column[i] * residuals[i]
        gradient[j] = -total / len(residuals)
    return gradient


@kernel(fastmath=True)
def _combine(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    total = np.zeros(values.shape[1], np.float32)
    for j in range(len(steps)):
        if steps[j] != 0:
            step, column = np.float32(steps[j]), values[j]
            for i in range(len(total)):
                total[i] += step * column[i]
    return total


@kernel
def _extend_hessian(
    values: np.ndarray, curvatures: np.ndarray, hessian: np.ndarray, known: int
) -> None:
    size, people = values.shape
    for start in range(known, size, _HESSIAN_ROWS):
        stop = min(start + _HESSIAN_ROWS, size)
        weighted = np.empty((stop - start, people), np.float32)
        for j in range(stop - start):
            column, out = values[start + j], weighted[j]
            for i in range(people):
                out[i] = column[i] * curvatures[i]
        block = np.dot(weighted, values[:stop].T)
        for j in range(start, stop):
            for other in range(j + 1):
                hessian[j, other] = hessian[other, j] = block[j - start, other]
            hessian[j, j] *= 1 + 1e-6  # positive definite in spite of rounding and duplicates


@kernel
def _compact(values: np.ndarray, hessian: np.ndarray, kept: np.ndarray) -> None:
    for new, old in enumerate(kept):
        if new != old:
            target, source = values[new], values[old]
            for i in range(len(source)):
                target[i] = source[i]
        for other in range(len(kept)):
            hessian[new, other] = hessian[old, kept[other]]
