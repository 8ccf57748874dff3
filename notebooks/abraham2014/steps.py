"""The steps that the pages of this chapter share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold

import data_sim
from replication import association, evaluation
from replication.genotypes.matrix import Genotypes
from replication.genotypes.stacking import stack_people
from replication.models.clumping import cross_validate_thresholds
from replication.models.logistic import LogisticScore
from replication.models.sparse import cross_validate_path
from replication.models.sparse_results import CrossValidatedPath
from replication.runtime import Settings, cached, random_stream, seed_for
from replication.scoring.model import Model
from replication.scoring.scores import score_people

CELIAC = {"uk2": "UK2", "uk1": "UK1", "finn": "Finn", "nl": "NL", "it": "IT"}
EXTERNAL = {name: label for name, label in CELIAC.items() if name != "uk2"}
OTHER_DISEASES = {
    "t1d": "Type 1 diabetes",
    "ra": "Rheumatoid arthritis",
    "crohns": "Crohn's disease",
}
PREVALENCE = 0.01
# The share of DQ2.5 haplotypes that carry the marker beyond the MHC window.
REACH = 'loci.beyond_window.linked.frequencies."DQ2.5"'


def in_mhc(variants: pd.DataFrame, start: float = 29.7e6, end: float = 33.3e6) -> np.ndarray:
    return ((variants["CHROM"] == "6") & variants["POS"].between(start, end)).to_numpy()


REGIONS: dict[str, Callable[[pd.DataFrame], np.ndarray]] = {
    "All SNPs": lambda variants: np.ones(len(variants), dtype=bool),
    "MHC": in_mhc,
    "Non-MHC": lambda variants: ~in_mhc(variants),
    "Outside 25-34 Mb": lambda variants: ~in_mhc(variants, 25e6, 34e6),
}


@lru_cache(maxsize=1)
def study(settings: Settings) -> data_sim.Study:
    return data_sim.load("abraham2014", settings)


# Quality control


@cached
def quality_control(settings: Settings, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Which filters each SNP fails, and which people have enough calls."""
    raw = study(settings).cohort(name)
    genotypes = raw.genotypes.load()
    called = (association.sample_qc(genotypes)["CALL_RATE"] >= 0.99).to_numpy()
    snps = association.variant_qc(genotypes[called], hwe_among=raw.status[called] == 0)
    failures = {
        "Rare": snps["MAF"] < 0.01,
        "Missing": snps["CALL_RATE"] < 0.99,
        "Hardy-Weinberg": snps["HWE_P"] < 5e-6,
    }
    return pd.DataFrame(failures), called


def checked(settings: Settings, name: str) -> Genotypes:
    """The genotypes that pass. The other studies' data came already checked."""
    genotypes = study(settings).cohort(name).genotypes
    if name not in CELIAC:
        return genotypes
    failures, called = quality_control(settings, name)
    return genotypes[called, ~failures.any(axis=1).to_numpy()]


def thinned(genotypes: Genotypes, snps: int) -> Genotypes:
    """About this many evenly spaced SNPs, away from the long-range LD of the MHC."""
    columns = np.flatnonzero(REGIONS["Outside 25-34 Mb"](genotypes.variants))
    return genotypes[:, columns[:: max(1, len(columns) // snps)]]


@cached
def related_pairs(settings: Settings, other: str) -> pd.DataFrame:
    """Relatives among UK2 and UK1, or between UK2 and Immunochip. Kinship is half of pi-hat."""
    uk2 = checked(settings, "uk2")
    both = stack_people([uk2, checked(settings, other)])
    if other == "uk1":
        threshold, screen_snps, between = 0.05 / 2, 4000, None
    else:
        threshold, screen_snps, between = 0.125 / 2, 2000, np.arange(len(both)) < len(uk2)
    if settings.effort == "quick":
        threshold = 0.177  # A thinned genome can tell only the closest relatives from chance.
    # Screen all pairs on a few SNPs, at a level well above the noise; measure the rest on many.
    level = max(threshold, 3.3 / np.sqrt(screen_snps))
    screen = association.related_pairs(thinned(both, screen_snps), level, between)
    return association.related_pairs(thinned(both, 100_000), threshold, candidates=screen)


def cohort(settings: Settings, name: str) -> tuple[Genotypes, pd.Series]:
    """Genotypes and status, after quality control and without the later of each related pair."""
    genotypes = checked(settings, name)
    if name in ("uk2", "uk1", "immunochip"):
        pairs = related_pairs(settings, "immunochip" if name == "immunochip" else "uk1")
        genotypes = genotypes[~genotypes.people["IID"].isin(pairs["IID2"]).to_numpy()]
    return genotypes, study(settings).cohort(name).status.loc[genotypes.people["IID"]]


# Training


@dataclass(frozen=True)
class Trained:
    """A cross-validated path and its consensus model. `snps` has `WEIGHT` and `FREQUENCY`."""

    cv: CrossValidatedPath
    snps: pd.DataFrame
    intercept: float

    @classmethod
    def of(cls, cv: CrossValidatedPath, genotypes: Genotypes) -> "Trained":
        model = cv.consensus()
        weights, is_snp = model.weights[0], model.columns < genotypes.shape[1]
        snps = genotypes.annotate().iloc[model.columns[is_snp]].reset_index(drop=True)
        snps = snps.assign(WEIGHT=weights[is_snp], FREQUENCY=model.means[is_snp] / 2)
        return cls(cv, snps, model.intercept[0] + weights[~is_snp] @ model.means[~is_snp])

    @property
    def peak(self) -> pd.Series:
        return self.cv.summary().iloc[self.cv.best]

    def score(self, genotypes: Genotypes) -> np.ndarray:
        """An absent SNP or a missing call counts as the average person of the training data."""
        found = genotypes.variants["ID"].isin(self.snps["ID"]).to_numpy()
        if not found.any():
            average = self.intercept + 2 * self.snps["FREQUENCY"] @ self.snps["WEIGHT"]
            return np.full(len(genotypes), average)
        model = Model.fitted(self.snps, self.snps["WEIGHT"], self.snps["FREQUENCY"])
        scores = score_people(genotypes[:, found], model, same_strand=True, min_match=0)
        return self.intercept + scores.table["SCORE"].to_numpy()


def folds(settings: Settings, repeats: int = 1) -> RepeatedStratifiedKFold:
    """Ten folds. The first repeat is the same for every model of a cohort."""
    repeats = settings.by_effort(quick=1, standard=repeats, full=10)
    seed = seed_for(settings.seed, "folds")
    return RepeatedStratifiedKFold(n_splits=10, n_repeats=repeats, random_state=seed)


def at_most_standard(settings: Settings) -> Settings:
    """Full effort means the paper's repeats, so it leaves our own experiments as they are."""
    return replace(settings, effort="standard") if settings.effort == "full" else settings


def penalties(status: pd.Series) -> np.ndarray:
    """Penalties that would let in, as the first SNP, one with a z of 40, 40/2, 40/3 and so on."""
    return 2 * status.std() / np.sqrt(len(status)) * 40 / np.arange(1, 41)


def fit_svm(
    settings: Settings, genotypes: Genotypes, status: pd.Series, repeats: int = 1
) -> Trained:
    cv = cross_validate_path(
        genotypes,
        status,
        folds(settings, repeats),
        loss="squared_hinge",
        penalties=penalties(status),
        max_nonzero=settings.by_effort(quick=150, standard=400, full=2000),
        tol=1e-4,
    )
    return Trained.of(cv, genotypes)


@cached
def train(
    settings: Settings, name: str = "uk2", region: str = "All SNPs", shared_with: str | None = None
) -> Trained:
    """The SVM of one cohort, on one region's SNPs, or on those that another cohort has too."""
    genotypes, status = cohort(settings, name)
    wanted = REGIONS[region](genotypes.variants)
    if shared_with:
        theirs = checked(settings, shared_with).variants["ID"]
        wanted = wanted & genotypes.variants["ID"].isin(theirs).to_numpy()
    is_main = name == "uk2" and wanted.all()
    return fit_svm(settings, genotypes[:, wanted], status, repeats=10 if is_main else 1)


# Validation


def validate(settings: Settings, model: Trained, name: str) -> pd.DataFrame:
    """Each person's `status` and `score`, in a cohort that the model has never seen."""
    if name == "combined":
        people = study(settings).cohort(name).people.index
        parts = pd.concat(validate(settings, model, part) for part in ("finn", "nl", "it"))
        return parts[parts.index.isin(people)]
    genotypes, status = cohort(settings, name)
    return status.to_frame().assign(score=model.score(genotypes))


@cached
def external_scores(
    settings: Settings, name: str, region: str = "All SNPs", shared_with: str | None = None
) -> pd.DataFrame:
    return validate(settings, train(settings, "uk2", region, shared_with), name)


def roc(scored: pd.DataFrame) -> evaluation.Roc:
    return evaluation.roc(scored["status"], scored["score"])


def hla_classes(genotypes: pd.Series) -> pd.Categorical:
    """Three classes of risk, from typed DQ genotypes such as `DQ2.5/X`."""
    high = genotypes.isin(["DQ2.5/DQ2.5", "DQ2.5/DQ2.2"])
    carrier = genotypes.str.contains(r"DQ2\.5|DQ2\.2|DQ8")
    classes = np.select([high, carrier], ["High", "Intermediate"], "Low")
    return pd.Categorical(classes, ["Low", "Intermediate", "High"])


def hla_predictors(settings: Settings, name: str, method: str) -> tuple[pd.DataFrame, pd.Series]:
    status, raw = cohort(settings, name)[1], study(settings).cohort(name)
    known = study(settings).known_snps
    loci = raw.predictors[known.index[~in_mhc(known, 25e6, 34e6)]]
    classes = pd.DataFrame({"class": hla_classes(raw.people["DQ"])}, raw.people.index)
    table = {
        "Tag SNPs": raw.predictors.filter(like="tag_"),
        "HLA class": classes,
        "HLA + 57 SNPs": loci.join(classes),
        "DQ genotype + 57 SNPs": loci.join(raw.people["DQ"]),
    }[method]
    return table.loc[status.index], status


@cached
def hla_scores(settings: Settings, method: str, names: tuple[str, ...]) -> dict[str, pd.DataFrame]:
    """Logistic regression on HLA types or known SNPs, fitted in UK2."""
    # A slight ridge keeps the weight finite for a rare genotype that no case has.
    model = LogisticScore(ridge=0.01).fit(*hla_predictors(settings, "uk2", method))
    tests = {name: hla_predictors(settings, name, method) for name in names}
    return {
        name: status.to_frame().assign(score=model.decision_function(table))
        for name, (table, status) in tests.items()
    }


@cached
def immunochip_aucs(
    settings: Settings, changes: tuple[str, ...], regions: tuple[str, ...] = tuple(REGIONS)
) -> dict[str, evaluation.Roc]:
    """Simulate a changed world, train in UK2 on each region and validate in Immunochip."""
    world = data_sim.load("abraham2014", replace(settings, overrides=settings.overrides + changes))
    uk2 = world.cohort("uk2", faults=False, array="immunochip", stored=True)
    test = world.cohort("immunochip", faults=False)
    curves = {}
    for region in regions:
        genotypes = uk2.genotypes[:, REGIONS[region](uk2.genotypes.variants)]
        model = fit_svm(settings, genotypes, uk2.status)
        curves[region] = evaluation.roc(test.status, model.score(test.genotypes))
    return curves


# The clinic


def down_sample(scored: pd.DataFrame, prevalence: float, rng: np.random.Generator) -> pd.DataFrame:
    """All the controls, and as many cases, drawn at random, as give this prevalence."""
    cases, controls = scored[scored["status"] == 1], scored[scored["status"] == 0]
    wanted = round(len(controls) * prevalence / (1 - prevalence))
    return pd.concat([cases.sample(min(wanted, len(cases)), random_state=rng), controls])


def predictive_curve(sample: pd.DataFrame, sensitivities: np.ndarray) -> pd.DataFrame:
    """The test at the highest threshold that reaches each sensitivity."""
    ranked = np.sort(sample["score"][sample["status"] == 1])[::-1]
    thresholds = ranked[np.ceil(np.round(sensitivities * len(ranked), 6)).astype(int) - 1]
    status, score = sample["status"], sample["score"]
    table = evaluation.screening_table(status, score, status.mean(), thresholds=thresholds)
    return table.assign(sensitivity=sensitivities, auc=evaluation.auc(status, score))


# Checks and a rival


@cached
def subsample(settings: Settings, shares: tuple[float, ...]) -> dict[float, Trained]:
    """The SVM on nested random shares of UK2."""
    genotypes, status = cohort(settings, "uk2")
    genotypes = genotypes.load()
    order = random_stream(settings.seed, "subsample").permutation(len(status))
    subsets = {share: order[: round(share * len(order))] for share in shares}
    return {
        share: fit_svm(settings, genotypes[rows], status.iloc[rows])
        for share, rows in subsets.items()
    }


@cached
def adjust_for_ancestry(settings: Settings) -> tuple[pd.DataFrame, Trained]:
    """Ten principal components of UK2, and the SVM that holds them as unpenalised covariates."""
    genotypes, status = cohort(settings, "uk2")
    genotypes = genotypes.load()
    components = association.pca(thinned(genotypes, 15_000).load(), components=10).scores
    return components, fit_svm(settings, genotypes.with_covariates(components), status)


@cached
def clump_and_threshold(settings: Settings, rules: tuple[tuple[float, int], ...]) -> list[Trained]:
    """Clumping and thresholding in UK2 under each (r2, window in kb), on the SVM's first folds."""
    genotypes, status = cohort(settings, "uk2")
    genotypes = genotypes.load()
    thresholds = (1e-100, 1e-30, 5e-8, 1e-5, 1e-4, 1e-3, 3e-3)
    first_folds = folds(at_most_standard(settings))
    paths = [
        cross_validate_thresholds(
            genotypes, status, first_folds, thresholds=thresholds, r2=r2, window_kb=window
        )
        for r2, window in rules
    ]
    return [Trained.of(cv, genotypes) for cv in paths]
