import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from replication.genotypes.matrix import Dosages, HardCalls
from replication.models.sparse import SparseClassifier, cross_validate_path, fit_path, fit_paths
from replication.models.sparse_solver import WorkingSet
from replication.runtime import InputError

LOSSES = ["logistic", "squared_hinge"]


def labels(counts):
    people = pd.DataFrame({"IID": np.arange(len(counts)).astype(str)})
    names = [f"sim{j}" for j in range(counts.shape[1])]
    return people, pd.DataFrame({"CHROM": "1", "POS": 1, "ID": names, "A1": "A", "A2": "G"})


def outcome(counts, rng):
    causal = rng.choice(counts.shape[1], 8, replace=False)
    return (rng.random(len(counts)) < expit(standardised(counts)[:, causal].sum(1) * 0.6 - 0.5)) * 1


def simulate(people=400, variants=1500, seed=0):
    """Runs of ten SNPs in strong LD, with missing calls, a duplicate and two useless columns."""
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(2, people, variants // 10)).repeat(10, axis=2)
    liability = shared + 0.4 * rng.normal(size=shared.shape)
    counts = (liability > rng.uniform(-1, 1.8, variants)).sum(axis=0).astype(float)
    counts[rng.random(counts.shape) < 0.02] = np.nan
    y = outcome(counts, rng)
    counts[:, 0], counts[:, 1], counts[:, 2] = 1, np.nan, counts[:, 3]
    return counts, HardCalls.from_counts(counts, *labels(counts)), y


def imputed(counts):
    missing = np.isnan(counts)
    return np.where(missing, np.nansum(counts, 0) / np.maximum((~missing).sum(0), 1), counts)


def standardised(counts):
    values = imputed(counts)
    return (values - values.mean(0)) / np.where(values.std(0) > 0, values.std(0), 1)


def mean_loss(loss, y, scores):
    margins = (2 * y - 1) * scores
    each = np.logaddexp(0, -margins) if loss == "logistic" else np.maximum(1 - margins, 0) ** 2 / 2
    return each.mean(axis=-1)


def assert_optimal(path, counts, y, loss, l1_ratio=1.0, standardize=True, free=()):
    """The optimality conditions of every column, in double precision and from first principles."""
    values, signs = imputed(counts), 2 * y - 1
    spread = np.where(values.std(0) > 0, values.std(0), 1)
    factors = np.ones(len(spread)) if standardize else 1 / spread
    factors[list(free)] = 0
    centred = values - values.mean(0)
    ratios = np.broadcast_to(l1_ratio, path.penalties.shape)
    for step, (coef, ratio) in enumerate(zip(path.coef, ratios, strict=True)):
        scores = values @ coef + path.intercept[step]
        margins = signs * scores
        residuals = signs * (expit(-margins) if loss == "logistic" else np.maximum(1 - margins, 0))
        l1 = path.penalties[step] * ratio * factors
        l2 = path.penalties[step] * (1 - ratio) * factors**2
        weights = coef * spread
        pull = residuals @ centred / spread / len(y) - l2 * weights
        excess = np.where(coef == 0, np.abs(pull) - l1, np.abs(pull - l1 * np.sign(coef)))
        assert max(excess.max(), abs(residuals.mean())) < 1.2e-5
        objective = mean_loss(loss, y, scores) + l1 @ np.abs(weights) + l2 @ weights**2 / 2
        assert path.objective[step] == pytest.approx(objective, abs=1e-6)


@pytest.fixture(scope="module")
def cohort():
    return simulate()


@pytest.fixture(params=["simulated", "1000 Genomes"])
def either_cohort(request, public_file):
    if request.param == "simulated":
        return simulate(seed=3)
    from bed_reader import open_bed

    counts = open_bed(public_file("data/1000g_eur_chr22/1000G_eur_chr22.bed")).read(dtype=float)
    X = HardCalls.from_counts(counts, *labels(counts))
    return counts, X, outcome(counts, np.random.default_rng(0))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("l1_ratio", "standardize"), [(1, True), (0.5, True), (0.7, False)])
def test_every_variant_meets_its_optimality_condition(cohort, loss, l1_ratio, standardize):
    counts, X, y = cohort
    options = {"loss": loss, "l1_ratio": l1_ratio, "standardize": standardize}
    path = fit_path(X, y, n_penalties=6, min_ratio=0.1, **options)
    assert path.nonzero[0] == 0 and path.nonzero[-1] > 50
    assert_optimal(path, counts, y, **options)
    assert fit_path(X, y, penalties=[0.99 * path.penalties[0]], **options).nonzero[0] > 0


def test_a_fine_path_stays_optimal_between_sweeps(cohort):
    counts, X, y = cohort
    path = fit_path(X, y, penalties=np.geomspace(0.06, 0.045, 25))
    assert path.nonzero[-1] > path.nonzero[0]
    assert_optimal(path, counts, y, "logistic")


def test_a_variant_with_no_marginal_effect_is_found():
    counts, _, _ = simulate(seed=4)
    rng = np.random.default_rng(0)
    counts[:, 10:12] = rng.binomial(1, 0.5, (400, 2))
    y = (counts[:, 10] == 1) * 1
    counts[:, 10] += counts[:, 11]
    path = fit_path(HardCalls.from_counts(counts, *labels(counts)), y, penalties=[0.05])
    assert path.coef[0, 10] > 0 > path.coef[0, 11]


@pytest.mark.parametrize("columns", [40, 300])
def test_a_frame_with_free_columns_and_a_ratio_for_each_penalty(cohort, columns):
    counts, _, y = cohort
    frame = pd.DataFrame(counts[:, :columns] * 7 + 100).add_prefix("x")
    ratios = np.array([1, 0.5, 0, 0, 1])
    penalties = [0.05, 0.05, 0.05, 0.01, 0.01]
    path = fit_path(frame, y, penalties=penalties, l1_ratio=ratios, unpenalised=["x20", 9])
    assert_optimal(path, frame.to_numpy(), y, "logistic", ratios, free=[9, 20])
    assert path.nonzero[2] == columns - 4


def test_a_tiny_weight_of_the_wrong_sign_does_not_stall_the_fit():
    signs = np.tile([1.0, -1.0], 50)
    working = WorkingSet(np.ones((1, 100)), signs, hinge=False)
    working.add(np.array([0]), np.ones(1))[0] = signs * np.repeat([1, -1], [60, 40])
    working.weights[1] = -1e-9
    # The gradient is -0.1, so this penalty just lets in a positive weight.
    assert working.solve(l1=0.0999, l2=0.0, tolerance=1e-5)
    assert working.weights[1] == pytest.approx(4e-4, rel=0.15)


def test_covariates_are_not_penalised_and_follow_a_view(cohort):
    counts, X, y = cohort
    age = 50 + 3 * y + np.random.default_rng(0).normal(0, 10, len(y))
    X, rows = X.with_covariates(pd.DataFrame({"age": age})), np.arange(399, 50, -1)
    path = fit_path(X[rows], y[rows], penalties=[1, 0.05])
    both = np.column_stack([counts, age])[rows]
    assert_optimal(path, both, y[rows], "logistic", free=[1500])
    alone = LogisticRegression(C=np.inf, tol=1e-10).fit(age[rows, None], y[rows])
    assert path.coef[0, -1] == pytest.approx(alone.coef_[0, 0], abs=1e-5)
    expected = imputed(both) @ path.coef.T + path.intercept
    np.testing.assert_allclose(path.decision_function(X[rows]), expected, atol=1e-6)


def test_hard_calls_dosages_and_arrays_agree(cohort):
    counts, X, y = cohort
    dosages = Dosages(counts.T.astype(np.float32), *labels(counts))
    paths = [fit_path(form, y, n_penalties=4, min_ratio=0.3) for form in (X, dosages, counts)]
    for other in paths[1:]:
        np.testing.assert_allclose(other.objective, paths[0].objective, atol=1e-7)


def test_shared_sweeps_give_each_fold_its_own_fit(cohort):
    counts, X, y = cohort
    splitter = RepeatedStratifiedKFold(n_splits=4, n_repeats=3, random_state=0)
    cv = cross_validate_path(X, y, splitter, loss="squared_hinge", n_penalties=12, max_nonzero=30)
    assert cv.nonzero[:10, -2].mean() < 30 <= cv.nonzero[:10, -1].mean()
    for fold, (train, test) in enumerate(splitter.split(counts, y)):
        assert_optimal(cv.paths[fold], counts[train], y[train], "squared_hinge")
        assert cv.auc[fold, -1] == pytest.approx(roc_auc_score(y[test], cv.scores[fold][:, -1]))


def test_held_out_people_change_nothing(cohort):
    counts, X, y = cohort
    other_counts, other_y = counts.copy(), y.copy()
    other_counts[300:], other_y[300:] = 2, 1 - y[300:]
    first, second = (
        fit_paths(*data, [np.arange(300)], n_penalties=4, min_ratio=0.3)[0]
        for data in [(X, y), (HardCalls.from_counts(other_counts, *labels(counts)), other_y)]
    )
    np.testing.assert_array_equal(first.coef, second.coef)


def test_threads_change_nothing(cohort, monkeypatch):
    _, X, y = cohort
    scores = []
    for threads in "13":
        monkeypatch.setenv("REPLICATION_THREADS", threads)
        with threadpool_limits(1, user_api="blas"):  # its own threads would reorder sums
            scores.append(cross_validate_path(X, y, 4, n_penalties=4, min_ratio=0.2).scores)
    np.testing.assert_array_equal(*scores)


def test_the_consensus_is_the_average_model_cut_to_the_average_size(cohort):
    _, X, y = cohort
    cv = cross_validate_path(X, y, 5, penalties=[0.08, 0.04])
    whole, trimmed = cv.consensus(1, trim=False), cv.consensus(1)
    np.testing.assert_allclose(whole.coef[0], np.mean([p.coef[1] for p in cv.paths], axis=0))
    assert trimmed.nonzero[0] == round(cv.nonzero[:, 1].mean()) < whole.nonzero[0]
    assert np.abs(trimmed.weights).min() >= np.abs(whole.coef - trimmed.coef).max()
    means = [model.decision_function(X).mean() for model in (whole, trimmed)]
    assert means[0] == pytest.approx(means[1], abs=0.005)


def test_the_consensus_keeps_a_covariate_however_small_its_weight(cohort):
    _, X, y = cohort
    income = pd.DataFrame({"income": np.random.default_rng(0).normal(0, 1e5, len(y))})
    model = cross_validate_path(X.with_covariates(income), y, 3, penalties=[0.04]).consensus()
    assert model.columns[-1] == 1500 and model.nonzero[0] == len(model.columns) - 1


def test_a_consensus_of_empty_models_is_a_constant(cohort):
    _, X, y = cohort
    assert np.ptp(cross_validate_path(X, y, 3, penalties=[9]).consensus().decision_function(X)) == 0


def test_genotypes_go_through_scikit_learns_cross_validation(cohort):
    counts, X, y = cohort
    model = SparseClassifier(cv=3, n_penalties=5, min_ratio=0.2, loss="squared_hinge")
    packed, dense = (cross_val_score(model, x, y, cv=2, scoring="roc_auc") for x in (X, counts))
    np.testing.assert_allclose(packed, dense, atol=0.002)
    assert not hasattr(model, "predict_proba")
    with pytest.raises(InputError, match="same variants"):
        model.fit(X, y).predict(X[:, ::-1])


@parametrize_with_checks([SparseClassifier(0.01)])
def test_scikit_learns_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": [1, 2, 1, 2]}, "0 or 1"),
        ({"y": [1, 1, 1, 1]}, "one class"),
        ({"X": np.full((4, 2), np.inf)}, "infinite"),
        ({"loss": "hinge"}, "squared_hinge"),
        ({"l1_ratio": 2}, "ridge"),
        ({"l1_ratio": [0.5, 1]}, "one for each"),
        ({"penalties": [-1]}, "negative"),
        ({"unpenalised": ["age"]}, "'age'"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        fit_path(**{"X": np.eye(4), "y": [0, 1, 0, 1], **options})


@pytest.mark.slow
def test_squared_hinge_objective_matches_linear_svc(either_cohort):
    counts, X, y = either_cohort
    path = fit_path(X, y, loss="squared_hinge", n_penalties=4, min_ratio=0.2)
    values = standardised(counts)
    for penalty, ours in zip(path.penalties[1:], path.objective[1:], strict=True):
        # LinearSVC penalises its intercept; on a long constant column that costs almost nothing.
        peer = LinearSVC(
            penalty="l1",
            C=1 / (2 * len(y) * penalty),
            intercept_scaling=1000,
            tol=1e-8,
            max_iter=100_000,
            random_state=0,
        ).fit(values, y)
        loss = mean_loss("squared_hinge", y, peer.decision_function(values))
        print("LinearSVC", ours - (loss + penalty * np.abs(peer.coef_).sum()))
        assert ours == pytest.approx(loss + penalty * np.abs(peer.coef_).sum(), abs=1e-6)


ADELIE = """
import sys, adelie, numpy as np
data = np.load(sys.argv[1])
fit = adelie.grpnet(
    np.asfortranarray(data["X"]), adelie.glm.binomial(data["y"]), alpha=float(data["ratio"]),
    lmda_path=data["penalties"], early_exit=False, progress_bar=False, tol=1e-12, irls_tol=1e-12,
)
np.savez(sys.argv[1], coef=fit.betas.toarray(), intercept=fit.intercepts)
"""


@pytest.mark.slow
@pytest.mark.skipif("PEER_PYTHON" not in os.environ, reason="PEER_PYTHON names no adelie install")
@pytest.mark.parametrize("ratio", [1.0, 0.5])
def test_logistic_objective_matches_adelie(either_cohort, ratio, tmp_path):
    counts, X, y = either_cohort
    path = fit_path(X, y, l1_ratio=ratio, n_penalties=15, min_ratio=0.05)
    values, exchange = standardised(counts), tmp_path / "exchange.npz"
    np.savez(exchange, X=values, y=y * 1.0, penalties=path.penalties, ratio=ratio)
    subprocess.run([os.environ["PEER_PYTHON"], "-c", ADELIE, exchange], check=True)
    coef, intercept = np.load(exchange).values()
    size = ratio * np.abs(coef).sum(1) + (1 - ratio) * (coef**2).sum(1) / 2
    theirs = mean_loss("logistic", y, coef @ values.T + intercept[:, None]) + path.penalties * size
    print("adelie", np.abs(path.objective - theirs).max())
    np.testing.assert_allclose(path.objective, theirs, atol=1e-6, rtol=0)
