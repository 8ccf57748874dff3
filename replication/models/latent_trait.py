"""Yes/no items, such as rules, read as signs of one hidden trait."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, logsumexp
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from replication.models.binary import BinaryClassifier
from replication.models.latent_trait_posterior import GRID, ItemPosterior, trait_weights
from replication.runtime.errors import InputError

SHORTEST_WARMUP = 20


class ItemResponseModel(TransformerMixin, BaseEstimator):
    """The two-parameter logistic model: P(item met) = expit(intercept + slope * trait).

    A value above 0 counts as met. The trait is standard normal, which fixes its scale, and points
    the way that makes the slopes sum to more than 0. Slopes and intercepts have normal priors
    around 0, with standard deviations `slope_sd` and `intercept_sd`.

    `method="mcmc"` runs `chains` chains of `draws` draws, drops the first `warmup` of each and
    estimates by posterior means; read `summary()` to see whether the chains agree.
    `method="mode"` takes the posterior's peak instead, in milliseconds.

    After `fit`: `slopes_`, `intercepts_`, `difficulties_`, `log_likelihood_` and, from MCMC,
    `draws_` (chains by draws by slopes, then intercepts).
    """

    def __init__(
        self,
        method: Literal["mcmc", "mode"] = "mcmc",
        *,
        draws: int = 25_000,
        warmup: int = 5_000,
        chains: int = 4,
        slope_sd: float = 2.0,
        intercept_sd: float = 3.0,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.method = method
        self.draws = draws
        self.warmup = warmup
        self.chains = chains
        self.slope_sd = slope_sd
        self.intercept_sd = intercept_sd
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        self.slopes_, self.intercepts_ = self._estimate(validate_data(self, X) > 0)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """One column: each person's expected trait, given their items."""
        return self._trait_weights(X) @ GRID[:, None]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        return np.array(["trait"], dtype=object)

    @property
    def difficulties_(self) -> np.ndarray:
        """The trait at which each item is met by half of people."""
        return -self.intercepts_ / self.slopes_

    def response_curves(self, trait: ArrayLike) -> pd.DataFrame:
        """Trait values by items: the probability that the item is met."""
        check_is_fitted(self)
        values = np.asarray(trait, dtype=float)
        chances = expit(np.outer(values, self.slopes_) + self.intercepts_)
        return pd.DataFrame(chances, pd.Index(values, name="trait"), self._item_names())

    def information_curves(self, trait: ArrayLike) -> pd.DataFrame:
        """Trait values by items: the Fisher information that the item gives about the trait."""
        chances = self.response_curves(trait)
        return self.slopes_**2 * chances * (1 - chances)

    def summary(self) -> pd.DataFrame:
        """Posterior means, 95% intervals, rank-normalised R-hat and bulk effective sample size."""
        from arviz_stats.base import array_stats  # slow to import

        check_is_fitted(self)
        if self.draws_ is None:
            raise InputError('A summary needs posterior draws; fit with method="mcmc".')
        draws = np.moveaxis(self.draws_, -1, 0)
        low, high = np.quantile(draws, [0.025, 0.975], axis=(1, 2))
        columns = {"mean": draws.mean(axis=(1, 2)), "sd": draws.std(axis=(1, 2))}
        checks = {"r_hat": array_stats.rhat(draws), "ess": array_stats.ess(draws)}
        index = pd.MultiIndex.from_product(
            [["slope", "intercept"], self._fitted_names()], names=["parameter", "item"]
        )
        return pd.DataFrame(columns | {"low": low, "high": high} | checks, index)

    def _item_names(self) -> list[str]:
        numbered = [f"x{j}" for j in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    def _fitted_names(self) -> list[str]:
        return self._item_names()

    def _points_upward(self, slopes: np.ndarray) -> bool:
        return slopes.sum() >= 0

    def _check_settings(self) -> None:
        if self.method not in ("mcmc", "mode"):
            raise InputError(f"method is {self.method!r}; use 'mcmc' or 'mode'.")
        if not (self.slope_sd > 0 and self.intercept_sd > 0):
            raise InputError("slope_sd and intercept_sd must be positive.")
        if self.method == "mcmc" and not SHORTEST_WARMUP <= self.warmup < self.draws:
            raise InputError(
                f"warmup is {self.warmup} and draws is {self.draws}. The draws include the "
                f"warm-up: use a warmup of at least {SHORTEST_WARMUP} and more draws than that."
            )
        if self.chains < 1:
            raise InputError(f"chains is {self.chains}; use 1 or more.")

    def _estimate(self, responses: np.ndarray) -> np.ndarray:
        """A row of slopes and a row of intercepts."""
        self._check_settings()
        posterior = ItemPosterior.of(responses, self.slope_sd, self.intercept_sd)
        estimate, items = posterior.mode(), responses.shape[1]
        if not self._points_upward(estimate[:items]):
            estimate[:items] *= -1
        self.draws_ = None
        if self.method == "mcmc":
            seed = int(check_random_state(self.random_state).randint(2**31))
            self.draws_ = posterior.sample(
                estimate, chains=self.chains, draws=self.draws, warmup=self.warmup, seed=seed
            )
            estimate = self.draws_.mean(axis=(0, 1))
        self.log_likelihood_ = posterior.precision @ estimate**2 / 2 - posterior.energy(estimate)[0]
        return estimate.reshape(2, items)

    def _trait_weights(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        responses = validate_data(self, X, reset=False) > 0
        return trait_weights(responses, self.slopes_, self.intercepts_)


class LatentTraitClassifier(BinaryClassifier, ItemResponseModel):
    """`ItemResponseModel` joined to an outcome: P(outcome) = expit(c0 + c1 * trait).

    In fitting, the outcome is one more item, and the trait points the way that makes c1 positive.
    In predicting, the trait is inferred from the items alone, so no one's risk can depend on their
    own outcome. After `fit`, c0 and c1 are `outcome_intercept_` and `outcome_slope_`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        items, labels = validate_data(self, X, y)
        estimate = self._estimate(np.column_stack([items > 0, self._encode(labels) > 0]))
        self.slopes_, self.intercepts_ = estimate[:, :-1]
        self.outcome_slope_, self.outcome_intercept_ = estimate[:, -1]
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The log-odds of the outcome, averaging the risk over what each trait might be."""
        weights = self._trait_weights(X)
        log_odds = self.outcome_intercept_ + self.outcome_slope_ * GRID
        case, control = (logsumexp(log_expit(s * log_odds), b=weights, axis=1) for s in (1, -1))
        return case - control

    def simulate(self, people: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
        """New people's items and outcomes, drawn from the fitted model."""
        trait = rng.standard_normal(people)
        chances = self.response_curves(trait).reset_index(drop=True)
        risk = expit(self.outcome_intercept_ + self.outcome_slope_ * trait)
        items = (chances > rng.random(chances.shape)).astype(int)
        return items, self.classes_[rng.binomial(1, risk)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on continuous columns, of which it sees the sign
        return tags

    def _fitted_names(self) -> list[str]:
        return [*self._item_names(), "outcome"]

    def _points_upward(self, slopes: np.ndarray) -> bool:
        return slopes[-1] >= 0
