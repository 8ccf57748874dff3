"""The compiled chain behind `model_search`.

The chain keeps each person's odds against their own outcome. Changing one weight multiplies those
odds by a factor that depends only on the predictor's value, so a move on a SNP needs six
exponentials (three genotypes, two outcomes) and not one a person.
"""

from typing import NamedTuple

import numpy as np

from replication.runtime.kernels import kernel

PEOPLE_A_LOGARITHM = 32
SWEEPS_A_REFRESH = 50


class Problem(NamedTuple):
    """Column 0 is the intercept. A column's values are negated for cases and stored as levels."""

    levels: np.ndarray
    level_starts: np.ndarray
    codes: np.ndarray  # columns x people: positions among the column's own levels
    prior_sd: np.ndarray
    prior_log_odds: np.ndarray  # of being in the model; infinite for a column that must stay
    birth_mean: np.ndarray
    birth_sd: np.ndarray
    step_sd: np.ndarray
    partner: np.ndarray  # a strongly correlated column to trade places with, or -1
    partner_sign: np.ndarray


@kernel
def run_chain(
    problem: Problem, weights: np.ndarray, sweeps: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """The weights after each sweep (0 for a column left out), and the share of jumps accepted."""
    columns, people = problem.codes.shape
    draws = np.empty((sweeps, columns))
    odds, trial = np.empty(people), np.empty(people)
    optional = np.flatnonzero(np.isfinite(problem.prior_log_odds))
    current, jumps = 0.0, 0
    for sweep in range(sweeps):
        if sweep % SWEEPS_A_REFRESH == 0:
            current = _refresh(problem, weights, odds)

        # Births and deaths. The new weight is drawn directly, so the Jacobian is 1.
        for _ in range(len(optional)):
            j = optional[int(rng.random() * len(optional))]
            if weights[j] == 0:
                new = rng.normal(problem.birth_mean[j], problem.birth_sd[j])
                log_ratio = _birth_log_ratio(problem, j, new)
            else:
                new, log_ratio = 0.0, -_birth_log_ratio(problem, j, weights[j])
            proposed = _shift(problem, j, new - weights[j], odds, trial)
            if np.log(rng.random()) < proposed - current + log_ratio:
                weights[j], current, odds, trial = new, proposed, trial, odds
                jumps += 1

        # Swaps let correlated columns replace each other. Their priors are equal, and cancel.
        for j in optional:
            k, sign = problem.partner[j], problem.partner_sign[j]
            if k >= 0 and weights[j] != weights[k] and rng.random() < 0.5:
                new_j, new_k = sign * weights[k], sign * weights[j]
                halfway = np.empty(people)
                _shift(problem, j, new_j - weights[j], odds, halfway)
                proposed = _shift(problem, k, new_k - weights[k], halfway, trial)
                if np.log(rng.random()) < proposed - current:
                    weights[j], weights[k], current, odds, trial = (
                        new_j,
                        new_k,
                        proposed,
                        trial,
                        odds,
                    )

        # A random-walk step for each weight in the model.
        for j in np.flatnonzero(weights):
            new = rng.normal(weights[j], problem.step_sd[j])
            log_ratio = (weights[j] ** 2 - new**2) / (2 * problem.prior_sd[j] ** 2)
            proposed = _shift(problem, j, new - weights[j], odds, trial)
            if np.log(rng.random()) < proposed - current + log_ratio:
                weights[j], current, odds, trial = new, proposed, trial, odds
        for j in range(columns):
            draws[sweep, j] = weights[j]
    return draws, jumps / max(sweeps * len(optional), 1)


@kernel
def _birth_log_ratio(problem: Problem, j: int, weight: float) -> float:
    """The log of: prior odds of inclusion x prior density of the weight / its proposal density."""
    prior = -((weight / problem.prior_sd[j]) ** 2) / 2 - np.log(problem.prior_sd[j])
    distance = (weight - problem.birth_mean[j]) / problem.birth_sd[j]
    return problem.prior_log_odds[j] + prior + distance**2 / 2 + np.log(problem.birth_sd[j])


@kernel
def _refresh(problem: Problem, weights: np.ndarray, odds: np.ndarray) -> float:
    """Work the odds out afresh, so that rounding cannot pile up; returns the log likelihood."""
    log_odds = np.zeros(len(odds))
    for j in np.flatnonzero(weights):
        for i in range(len(odds)):
            log_odds[i] += (
                weights[j] * problem.levels[problem.level_starts[j] + problem.codes[j, i]]
            )
    np.exp(log_odds, odds)
    return -np.log1p(odds).sum()


@kernel(fastmath={"reassoc", "contract"})
def _shift(problem: Problem, j: int, change: float, odds: np.ndarray, trial: np.ndarray) -> float:
    """Fill `trial` with the odds after a change to weight `j`; returns their log likelihood."""
    factors = np.exp(change * problem.levels[problem.level_starts[j] : problem.level_starts[j + 1]])
    codes = problem.codes[j]
    for i in range(len(odds)):
        trial[i] = odds[i] * factors[codes[i]]
    whole = len(trial) // PEOPLE_A_LOGARITHM
    total = 0.0
    for block in range(whole):
        product = 1.0
        for i in range(PEOPLE_A_LOGARITHM):
            product *= 1 + trial[np.uintp(block * PEOPLE_A_LOGARITHM + i)]
        total += np.log(product)
    for i in range(whole * PEOPLE_A_LOGARITHM, len(trial)):
        total += np.log1p(trial[i])
    return -total
