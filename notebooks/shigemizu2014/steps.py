"""The steps that this chapter's pages share, from quality control to the fitted models."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline

import data_sim
from replication import association, evaluation
from replication.genotypes.matrix import Genotypes
from replication.models.selectors import TopVariants, evidence
from replication.models.sparse import SparseClassifier, fit_paths
from replication.runtime import Settings, cached, seed_for, thread_map

CLINICAL = ["age", "male", "bmi"]
RANKINGS = {"trend": "Trend test", "sis": "SIS", "abf": "ABF"}
PENALTY_NAMES = {0.0: "ridge", 0.5: "elastic net", 1.0: "lasso"}
ALPHAS = np.arange(11) / 10


@dataclass(frozen=True)
class Sample:
    """Genotypes that carry the clinical factors, and each person's status."""

    X: Genotypes
    y: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Sample":
        return Sample(self.X[rows], self.y[rows])

    @property
    def counts(self) -> dict[str, int]:
        return {"cases": int(self.y.sum()), "controls": int(np.sum(self.y == 0))}


@cache
def study(settings: Settings) -> data_sim.Study:
    return data_sim.load("shigemizu2014", settings)


@cache
def sample(settings: Settings, name: str) -> Sample:
    cohort = study(settings).cohort(name)
    X = cohort.genotypes.with_covariates(cohort.people[CLINICAL])
    return Sample(X, cohort.status.to_numpy())


@cache
def reference(settings: Settings) -> Genotypes:
    """The Japanese panel, from which the paper took r2."""
    return study(settings).cohort("JPT", stored=True).genotypes


@cached
def snp_faults(settings: Settings) -> pd.Series:
    """The first filter that each SNP fails, or "" if it passes."""
    qc = association.variant_qc(sample(settings, "biobank").X)
    filters = {
        "call rate below 0.99": qc["CALL_RATE"] < 0.99,
        "MAF below 0.05": qc["MAF"] < 0.05,
        "Hardy-Weinberg p below 1e-6": qc["HWE_P"] < 1e-6,
    }
    return pd.Series(np.select(list(filters.values()), list(filters), ""), dtype="category")


@cached
def screen_people(settings: Settings) -> pd.DataFrame:
    """Two principal components for everyone, and the first filter that each person fails."""
    biobank, hapmap = sample(settings, "biobank").X, study(settings).cohort("hapmap")
    passed = np.flatnonzero(snp_faults(settings) == "")
    spaced = biobank[:, passed[:: max(1, len(passed) // 5000)]].load()
    panels = hapmap.genotypes[:, columns_of(spaced.variants["ID"], hapmap.genotypes)].load()

    pairs = association.related_pairs(spaced, threshold=0.177)
    ancestry = association.pca(panels, components=2)
    scores = ancestry.project(spaced)
    distance = (scores - scores.median()).abs()
    filters = {
        "relative or duplicate": ~association.unrelated(pairs, len(spaced)),
        "no clinical factors": biobank.covariates.isna().any(axis=1),
        "ancestry outlier": (distance > 6 * scores.std()).any(axis=1),
    }
    fault = np.select(list(filters.values()), list(filters), "")
    panel = ancestry.project(panels).assign(group=hapmap.people["cohort"].astype(str))
    return pd.concat([scores.assign(group="biobank", fault=fault), panel])


def columns_of(ids: pd.Series, genotypes: Genotypes) -> np.ndarray:
    """Where these SNPs are, leaving out any that the genotypes lack."""
    return np.flatnonzero(genotypes.variants["ID"].isin(ids))


@cache
def clean(settings: Settings) -> Sample:
    """The people and SNPs that pass quality control."""
    biobank = sample(settings, "biobank")
    people = screen_people(settings).query("group == 'biobank'")["fault"].to_numpy() == ""
    return Sample(biobank.X[people, snp_faults(settings).to_numpy() == ""], biobank.y[people])


@cache
def split_rows(settings: Settings, repeat: int = 0) -> list[np.ndarray]:
    """Nine tenths of the cases and of the controls for training, and the rest for testing."""
    y, seed = clean(settings).y, seed_for(settings.seed, "split", repeat)
    rows = train_test_split(np.arange(len(y)), test_size=0.1, stratify=y, random_state=seed)
    return [np.sort(part) for part in rows]


@cache
def split(settings: Settings) -> list[Sample]:
    return [clean(settings)[rows] for rows in split_rows(settings)]


def folds(settings: Settings, number: int) -> StratifiedKFold:
    return StratifiedKFold(number, shuffle=True, random_state=seed_for(settings.seed, "folds"))


@cached
def training_counts(settings: Settings) -> np.ndarray:
    """For each SNP, the training controls and cases with 0, 1 and 2 copies, and with no call."""
    train, _ = split(settings)
    return association.genotype_counts(train.X, train.y)


@cache
def training_evidence(settings: Settings, ranking: str) -> np.ndarray:
    return evidence(training_counts(settings), ranking)


def selector(settings: Settings, ranking: str, filtered: bool, size: int) -> TopVariants:
    return TopVariants(ranking, size, reference=reference(settings) if filtered else None)


@cache
def fitted_selector(settings: Settings, ranking: str, filtered: bool, size: int) -> TopVariants:
    train, _ = split(settings)
    unfitted = selector(settings, ranking, filtered, size)
    return unfitted.fit_evidence(train.X, training_evidence(settings, ranking))


def sizes(settings: Settings) -> list[int]:
    """The numbers of top SNPs to try."""
    standard = [0, 1, 2, 5, 10, 20, 50, 100]
    full = [*standard, 200, 500, 1000, 2000]
    return settings.by_effort(quick=[0, 5, 10, 20], standard=standard, full=full)


def classifier(settings: Settings, alpha: float, nested: bool = False) -> SparseClassifier:
    """A penalised logistic regression that chooses its penalty by cross-validation."""
    penalties = np.geomspace(0.03, 0.0003, settings.by_effort(quick=2, standard=4, full=12))
    number = settings.by_effort(quick=2, standard=3 if nested else 10, full=10)
    # Full effort's nested fits number about a million, and only their ranking of people is used.
    tol = settings.by_effort(quick=1e-5, standard=1e-5, full=1e-4 if nested else 1e-5)
    return SparseClassifier(
        l1_ratio=alpha, penalties=penalties, cv=folds(settings, number), max_nonzero=None, tol=tol
    )


def held_out_aucs(
    settings: Settings, frame: pd.DataFrame, y: np.ndarray, fit: np.ndarray, held: np.ndarray
) -> np.ndarray:
    """For each of `ALPHAS`, the AUC in `held` of a `classifier` tuned and fitted in `fit`.

    One walk through all the penalties and alphas is far quicker than a classifier for each.
    """
    model, values = classifier(settings, 1.0, nested=True), frame.to_numpy()
    # The walk turns back at the end of each row, so that every fit starts from a neighbour.
    places = np.arange(len(model.penalties) * len(ALPHAS)).reshape(-1, len(ALPHAS))
    places[1::2] = places[1::2, ::-1]
    penalties, alphas = np.array(list(product(model.penalties, ALPHAS)))[places.ravel()].T
    inner = [(fit[train], fit[test]) for train, test in model.cv.split(fit, y[fit])]
    splits = [*inner, (fit, held)]
    training = [rows for rows, _ in splits]
    paths = fit_paths(values, y, training, penalties=penalties, l1_ratio=alphas, tol=model.tol)
    *tuning, outer = (
        evaluation.auc(y[rows], path.decision_function(values[rows]))[places]
        for path, (_, rows) in zip(paths, splits, strict=True)
    )
    return outer[np.mean(tuning, axis=0).argmax(axis=0), np.arange(len(ALPHAS))]


@cached
def cross_validate(settings: Settings) -> pd.DataFrame:
    """The AUC of every recipe in each of ten folds, with the SNPs ranked afresh in each."""
    train, _ = split(settings)
    X, y, total = train.X.load(), train.y, training_counts(settings)

    def one_fold(rows: tuple[np.ndarray, np.ndarray]) -> list[tuple]:
        fit, held = rows
        counts = total - association.genotype_counts(X[held], y[held])
        results, known = [], {}
        for ranking in RANKINGS:
            strength = evidence(counts, ranking)
            for filtered in (False, True):
                top = selector(settings, ranking, filtered, max(sizes(settings)))
                ranked = top.fit_evidence(X[fit], strength).transform(X)
                for size in sizes(settings):
                    frame = ranked.iloc[:, : len(CLINICAL) + size]
                    # Two rankings often choose the same SNPs.
                    if (chosen := frozenset(frame.columns)) not in known:
                        known[chosen] = held_out_aucs(settings, frame, y, fit, held)
                    for alpha, auc in zip(ALPHAS, known[chosen], strict=True):
                        results.append((ranking, filtered, alpha, size, auc))
        return results

    by_fold = thread_map(one_fold, list(folds(settings, 10).split(y, y)), "Folds")
    rows = [(fold, *row) for fold, results in enumerate(by_fold) for row in results]
    return pd.DataFrame(rows, columns=["fold", "ranking", "filtered", "alpha", "size", "auc"])


@cache
def best_sizes(settings: Settings) -> pd.Series:
    """Each recipe's number of SNPs, from one up, with the highest mean AUC."""
    means = cross_validate(settings).pivot_table("auc", ["ranking", "filtered", "alpha"], "size")
    return means.drop(columns=0).idxmax(axis=1)


@cache
def final_model(
    settings: Settings,
    ranking: str = "abf",
    filtered: bool = True,
    alpha: float = 1.0,
    size: int | None = None,
) -> Pipeline:
    """A recipe fitted to the whole training set. The defaults are the paper's chosen one."""
    train, _ = split(settings)
    size = best_sizes(settings)[ranking, filtered, alpha] if size is None else size
    top = fitted_selector(settings, ranking, filtered, int(size))
    return make_pipeline(top, classifier(settings, alpha).fit(top.transform(train.X), train.y))


def weights(model: Pipeline) -> pd.Series:
    """The predictors that a model uses, with their log odds ratios."""
    every = pd.Series(model[-1].coef_[0], index=model[-1].feature_names_in_)
    return every[every != 0]


def snps_used(model: Pipeline) -> pd.DataFrame:
    variants = model[0].variants_
    return variants[variants["ID"].isin(weights(model).index)]


def loci(settings: Settings, variants: pd.DataFrame) -> pd.Series:
    """A label for each SNP: the known diabetes gene within 500 kb, or else its place."""
    known = study(settings).known_snps
    marks = list(known[["CHROM", "POS", "gene"]].itertuples(index=False))
    labels = []
    for chrom, position in zip(variants["CHROM"], variants["POS"], strict=True):
        near = [name for on, at, name in marks if on == chrom and abs(at - position) < 500_000]
        labels.append(near[0] if near else f"chr{chrom}:{position / 1e6:.0f} Mb")
        marks.append((chrom, position, labels[-1]))
    return pd.Series(labels, index=variants.index, dtype=object)
