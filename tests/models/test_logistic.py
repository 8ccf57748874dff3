import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from replication.models.logistic import LogisticScore, SeparationWarning
from replication.models.logistic_fit import WIDE, fit_logistic
from replication.runtime import InputError

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "snp": RNG.binomial(2, 0.3, 700),
        "hla": pd.Categorical(RNG.choice(["x", "b", "a"], 700), ["x", "b", "a"]),
        "year": RNG.normal(2000, 3, 700),
    }
)
Y = (RNG.random(700) < expit(X["snp"] - (X["hla"] == "a"))).astype(int)
NUMBERS = pd.get_dummies(X, drop_first=True, prefix_sep="=", dtype=float)
DESIGN = sm.add_constant(NUMBERS)


def test_matches_statsmodels():
    expected, model = sm.Logit(Y, DESIGN).fit(disp=0), LogisticScore().fit(X, Y)
    summary = model.summary().loc[NUMBERS.columns]
    assert summary["estimate"].to_numpy() == pytest.approx(expected.params[1:], abs=1e-7)
    assert summary["se"].to_numpy() == pytest.approx(expected.bse[1:], rel=1e-4)
    assert model.log_likelihood_ == pytest.approx(expected.llf, abs=1e-8)
    assert model.predict_proba(X)[:, 1] == pytest.approx(expected.predict())
    assert model.separating_ == []


def test_ridge_matches_scikit_learn():
    expected = LogisticRegression(C=1 / 20, solver="newton-cholesky", tol=1e-10).fit(NUMBERS, Y)
    assert LogisticScore(20).fit(NUMBERS, Y).coef_ == pytest.approx(expected.coef_, abs=1e-6)


def test_offset_and_a_poor_start_reach_the_maximum():
    design, offset = DESIGN.drop(columns="year"), RNG.normal(size=700)
    expected = sm.Logit(Y, design, offset=offset).fit(disp=0).params
    fit = fit_logistic(design, Y, start=[8, -8, 8, -8], offset=offset)
    assert fit.converged and fit.coef == pytest.approx(expected, abs=1e-6)


def wide_design(seed):
    rng = np.random.default_rng(seed)
    design = sm.add_constant(rng.binomial(2, 0.3, (600, 2 * WIDE)).astype(float))
    log_odds = design @ rng.normal(0, 0.3, design.shape[1])
    return design, (rng.random(600) < expit(log_odds - log_odds.mean() + 1)).astype(int)


@pytest.mark.parametrize("start", [None, 3.0])
def test_a_wide_design_matches_statsmodels(start):
    design, y = wide_design(1)
    offset = np.linspace(-1, 1, len(y))
    expected = sm.Logit(y, design, offset=offset).fit(disp=0)
    fit = fit_logistic(np.column_stack([design, 2 - design[:, 1]]), y, start, offset)
    assert fit.converged and not fit.separated and fit.coef[-1] == 0
    assert fit.coef[:-1] == pytest.approx(expected.params, abs=1e-7)
    assert fit.se[:-1] == pytest.approx(expected.bse, rel=1e-4)


@pytest.mark.parametrize("carriers", [1, 5, 100])
def test_separation_is_found_in_a_wide_design(carriers):
    design, y = wide_design(2)
    carrier = (y == 1) & (y.cumsum() <= carriers)
    fit = fit_logistic(np.column_stack([design, carrier]), y)
    assert fit.separated and (fit.certain == carrier).all()


def test_redundant_predictors_get_no_weight():
    model = LogisticScore().fit(X.assign(other_allele=2 - X["snp"], fixed=0.1), Y)
    assert list(model.weights_[-2:]) == [0, 0] and model.summary()["se"][-2:].isna().all()
    assert model.log_likelihood_ == pytest.approx(LogisticScore().fit(X, Y).log_likelihood_)


@pytest.mark.parametrize(
    ("columns", "named"),
    [
        ({"rare": Y * (np.arange(700) < 9)}, ["rare"]),
        ({"leak": Y + RNG.random(700) / 2}, ["leak"]),
        ({"a": X["year"] + Y * (np.arange(700) < 9)}, ["year", "a"]),
    ],
)
def test_separation_names_its_predictors(columns, named):
    with pytest.warns(SeparationWarning, match=named[0]):
        assert LogisticScore().fit(X.assign(**columns), Y).separating_ == named
    with pytest.raises(InputError, match=named[0]):
        LogisticScore(on_separation="raise").fit(X.assign(**columns), Y)
    assert LogisticScore(ridge=1).fit(X.assign(**columns), Y).separating_ == []


def test_no_predictors_give_the_share_of_cases():
    assert LogisticScore().fit(X[[]], Y).predict_proba(X)[:, 1] == pytest.approx(Y.mean())


def test_columns_match_by_name_and_gaps_take_the_training_mean():
    model = LogisticScore().fit(X, Y)
    assert (model.decision_function(X.iloc[:, ::-1]) == model.decision_function(X)).all()
    gap, filled = X[:1].assign(snp=np.nan), X[:1].assign(snp=X["snp"].mean())
    assert model.decision_function(gap) == pytest.approx(model.decision_function(filled))
    with pytest.raises(InputError, match="lacks.*snp"):
        model.predict(X.drop(columns="snp"))
    with pytest.raises(InputError, match="'hla' has the value 'c'"):
        model.predict(X.assign(hla="c"))


def test_follows_scikit_learns_contract():
    results = check_estimator(LogisticScore(on_separation="ignore"), on_fail=None, on_skip=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    # A selector that keeps nothing must still give a model, so no columns is not an error.
    assert failed == {"check_estimators_empty_data_messages"}
