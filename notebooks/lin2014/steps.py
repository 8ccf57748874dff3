"""The data sets, the learners and the repeated splits that this chapter's pages share."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import (
    GridSearchCV,
    ParameterGrid,
    StratifiedKFold,
    StratifiedShuffleSplit,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import data_sim
from replication import evaluation
from replication.models.latent_trait import LatentTraitClassifier
from replication.models.logistic import LogisticScore
from replication.models.rulefit import Rule, RuleFit
from replication.runtime import Settings, cached, progress, random_stream, seed_for

RULES, TREE, FOREST, LOGISTIC = "Rules + trait", "Tree", "Forest", "Logistic"
SVMS = ["Linear SVM", "Gaussian SVM", "Polynomial SVM"]
LEARNERS = [RULES, TREE, FOREST, LOGISTIC, *SVMS]
# The ending of each learner's claim, as in auc_rules.
CLAIMS = dict(
    zip(
        LEARNERS,
        ["rules", "tree", "forest", "logistic", "svm_linear", "svm_gaussian", "svm_polynomial"],
        strict=True,
    )
)
DPT1, FROM_MODEL = "DPT-1", "Simulated from the model"
BENCHMARKS = ["Sonar", "Liver", "Pima", "Breast cancer", "Appendicitis", "Heart"]


def dpt1(settings: Settings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The markers, and the whole record with `status` and `time`."""
    cohort = data_sim.load("lin2014", settings).cohort("dpt1")
    return cohort.predictors, cohort.people


def printed_supports(markers: pd.DataFrame) -> dict[str, float]:
    """The share of people who meet each of the two rules whose support the paper's text gives."""
    return {
        "support_rule2": ((markers["ivgtt_glucose"] < 98.5) & (markers["ica"] < 240)).mean(),
        "support_rule7": ((markers["ivgtt_glucose"] < 103.5) & (markers["iaa"] < 369.7)).mean(),
    }


def another_cohort(settings: Settings, number: int, *overrides: str) -> Settings:
    """Settings that draw new people from the same study file."""
    seed = seed_for(settings.seed, "another cohort", number)
    return replace(settings, seed=seed, overrides=(*settings.overrides, *overrides))


def data_set(name: str, settings: Settings) -> tuple[pd.DataFrame, np.ndarray]:
    if name == DPT1:
        markers, people = dpt1(settings)
        return markers, people["status"].to_numpy()
    rng = random_stream(settings.seed, name)
    if name == FROM_MODEL:
        return trait_model(settings).simulate(len(dpt1(settings)[0]), rng)
    table = pd.read_csv(Path(__file__).parent / "data" / f"{name.lower().replace(' ', '_')}.csv")
    outcome = table.pop("outcome").to_numpy()
    return table, rng.permutation(outcome) if settings.null else outcome


def rule_finder(settings: Settings) -> RuleFit:
    return RuleFit(
        n_rules=10,
        n_trees=250,
        mean_leaves=4.5,
        cv=settings.by_effort(quick=2, standard=3, full=10),
        random_state=seed_for(settings.seed, "rules"),
    )


@cached
def trait_model(settings: Settings) -> LatentTraitClassifier:
    """The latent-trait model of the whole cohort's ten rules."""
    markers, people = dpt1(settings)
    met = pd.DataFrame(rule_finder(settings).fit_transform(markers, people["status"]))
    met.columns = [f"Rule {column + 1}" for column in met]
    draws = settings.by_effort(quick=2_500, standard=25_000, full=25_000)
    model = LatentTraitClassifier(
        draws=draws, warmup=draws // 5, chains=4, random_state=seed_for(settings.seed, "chains")
    )
    return model.fit(met, people["status"])


def score(model: Any, X: np.ndarray) -> np.ndarray:
    """A number for each person that rises with their risk."""
    if hasattr(model, "decision_function"):
        return model.decision_function(X)
    return model.predict_proba(X)[:, 1]


class TunedForest(ClassifierMixin, BaseEstimator):
    """The forest with the best AUC on the training people whom each tree's bootstrap left out.

    Each candidate has up to 100 trees, and only the winner grows to the full number.
    """

    def __init__(self, forest: RandomForestClassifier, grid: dict[str, list]) -> None:
        self.forest, self.grid = forest, grid

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        trees = self.forest.n_estimators
        trial = clone(self.forest).set_params(n_estimators=min(trees, 100), oob_score=True)
        forests = [
            clone(trial).set_params(**choice).fit(X, y) for choice in ParameterGrid(self.grid)
        ]
        self.best_ = max(forests, key=lambda f: evaluation.auc(y, f.oob_decision_function_[:, 1]))
        if trees > trial.n_estimators:
            self.best_.set_params(n_estimators=trees, oob_score=False, warm_start=True).fit(X, y)
        self.classes_ = self.best_.classes_
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.best_.predict_proba(X)


def grids(settings: Settings) -> dict[str, dict[str, list]]:
    """What each comparator may choose from. Gamma is later divided by the number of columns."""
    if settings.effort == "full":
        costs = list(2.0 ** np.arange(-7, 6, 2))
        return {
            TREE: {"min_samples_leaf": [2, 5, 10, 15, 20, 30, 40], "max_depth": [2, 4, None]},
            FOREST: {"max_features": [1, "sqrt", 0.5], "min_samples_leaf": [1, 5]},
            LOGISTIC: {"ridge": list(np.logspace(3, -3, 7))},
            "Linear SVM": {"C": costs[:-1]},
            "Gaussian SVM": {"C": costs, "gamma": list(2.0 ** np.arange(-6, 3, 2))},
            "Polynomial SVM": {"C": costs[:-1], "gamma": [0.25, 1], "degree": [2, 3]},
        }
    return {
        TREE: {"min_samples_leaf": [5, 15, 30]},
        FOREST: {"max_features": ["sqrt", 0.4], "min_samples_leaf": [3]},
        LOGISTIC: {"ridge": [100, 10, 0.1]},
        "Linear SVM": {"C": [0.01, 0.1, 1]},
        "Gaussian SVM": {"C": [1, 8], "gamma": [0.125, 1]},
        "Polynomial SVM": {"C": [0.1, 1], "gamma": [1], "degree": [2, 3]},
    }


def learner(name: str, settings: Settings, columns: int) -> Pipeline:
    """An unfitted model that learns all it needs, tuning included, from its training set."""
    seed = seed_for(settings.seed, name)
    if name == RULES:
        method = settings.by_effort(quick="mode", standard="mode", full="mcmc")
        trait = LatentTraitClassifier(method, chains=1, random_state=seed)
        return make_pipeline(rule_finder(settings), trait)

    grid = grids(settings)[name]
    if "gamma" in grid:
        grid["gamma"] = [gamma / columns for gamma in grid["gamma"]]
    if name == FOREST:
        trees = settings.by_effort(quick=40, standard=100, full=500)
        tuned = TunedForest(RandomForestClassifier(trees, random_state=seed), grid)
    else:
        model = {
            TREE: DecisionTreeClassifier(random_state=seed),
            LOGISTIC: LogisticScore(),
            "Linear SVM": SVC(kernel="linear"),
            "Gaussian SVM": SVC(kernel="rbf"),
            "Polynomial SVM": SVC(kernel="poly", coef0=1),
        }[name]
        folds = settings.by_effort(quick=2, standard=3, full=10)
        tuned = GridSearchCV(
            model,
            grid,
            scoring=lambda fitted, X, y: evaluation.auc(y, score(fitted, X)),
            cv=StratifiedKFold(folds, shuffle=True, random_state=seed),
        )
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), tuned)


def splits(y: np.ndarray, settings: Settings, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and test rows, 80/20 within cases and controls. Every learner gets the same ones."""
    seed = seed_for(settings.seed, "splits")
    return list(StratifiedShuffleSplit(count, test_size=0.2, random_state=seed).split(y, y))


def paper_splits(settings: Settings) -> int:
    return settings.by_effort(quick=10, standard=100, full=100)


@cached
def held_out(name: str, data: str, settings: Settings, count: int) -> tuple[pd.DataFrame, list]:
    """One learner's predictions for each split's test people, and each split's rules, if any."""
    table, y = data_set(data, settings)
    X, predictions, rules = table.to_numpy(float), [], []
    for split, (train, test) in enumerate(progress(splits(y, settings, count), name)):
        with config_context(skip_parameter_validation=True):
            model = learner(name, settings, X.shape[1]).fit(X[train], y[train])
        columns = {"split": split, "row": test, "status": y[test], "score": score(model, X[test])}
        columns["label"] = columns["score"] > (0 if hasattr(model, "decision_function") else 0.5)
        if name == RULES:
            columns["lasso"] = model[0].decision_function(X[test])
            rules.append(model[0].rules_[: model[0].n_rules])
        predictions.append(pd.DataFrame(columns))
    return pd.concat(predictions, ignore_index=True), rules


def split_aucs(
    names: Sequence[str], data: str, settings: Settings, count: int, column: str = "score"
) -> pd.DataFrame:
    """Splits by learners: the test AUC of one column of the held-out predictions."""
    aucs = {}
    for name in names:
        predictions, _ = held_out(name, data, settings, count)
        tests = predictions.groupby("split")
        aucs[name] = [evaluation.auc(test["status"], test[column]) for _, test in tests]
    return pd.DataFrame(aucs)


def recurrence(rule: Rule, training_rules: list[list[Rule]], markers: pd.DataFrame) -> pd.Series:
    """How often a training set has a rule that divides people alike, and at which cut-offs."""
    X = markers.fillna(markers.median()).to_numpy()
    matches = []
    for rules in training_rules:
        likeness = np.abs(np.corrcoef([other.holds(X) for other in (rule, *rules)])[0, 1:])
        if likeness.max() >= 0.8:
            matches.append(rules[likeness.argmax()])
    ranges = []
    for condition in rule.conditions:
        alike = [c for match in matches for c in match.conditions if c.column == condition.column]
        for side in ("low", "high"):
            cuts = [getattr(c, side) for c in alike if np.isfinite(getattr(c, side))]
            if cuts and np.isfinite(getattr(condition, side)):
                low, high = np.quantile(cuts, [0.1, 0.9])
                ranges.append(f"{condition.name} {low:.4g} to {high:.4g}")
    share = len(matches) / len(training_rules)
    return pd.Series({"Found again": share, "Cut-offs there": "; ".join(ranges)})
