"""The steps that several pages of the Wang 2011 chapter share."""

import warnings
from functools import cache

import numpy as np
import pandas as pd

import data_sim
from data_sim.chromosomes import LENGTHS
from data_sim.genes import simulate_genes
from data_sim.study import Study
from replication import association, evaluation
from replication.enrichment import nearest_genes
from replication.models.design import indicators
from replication.models.independent import independent_markers
from replication.models.logistic import LogisticScore, SeparationWarning
from replication.models.stepwise import StepwiseLogistic
from replication.runtime import Settings, cached, random_stream, thread_map

CARRIER = "DRB1*15:01"
KNOWN_SNPS = [
    *["CD58", "CLEC16A", "EVI5", "IL2RA", "IRF8", "RGS1"],
    *["CD226", "TNFRSF1A", "CD6", "GPC5", "IL7R"],
]
TWELVE_GENES = [CARRIER, *KNOWN_SNPS]
ADJUSTMENTS = {"PLAIN": ["centre", "female"], "DRB1": ["centre", "female", CARRIER]}
SCREEN, THRESHOLD = 0.002, 0.001
RETAIN, LAX_RETAIN = 0.001, 0.01  # the paper gives both for stage II
PROFILE_SIZE = 350


@cache
def study(settings: Settings) -> Study:
    return data_sim.load("wang2011", settings)


@cached
def people(settings: Settings, name: str) -> pd.DataFrame:
    """A cohort's status, covariates and twelve known genes."""
    cohort = study(settings).cohort(name)
    carrier = (cohort.people["DRB1"] > 0).astype(int).rename(CARRIER)
    return cohort.people.join(carrier).join(cohort.predictors[KNOWN_SNPS])


def covariates(data: pd.DataFrame) -> list[str]:
    """Centre and sex. Only the discovery set has centres."""
    return [name for name in ["centre", "female"] if name in data]


def fit(data: pd.DataFrame, markers: list[str]) -> LogisticScore:
    """Logistic regression of status on the covariates and these markers."""
    return LogisticScore().fit(data[covariates(data) + markers], data["status"])


def fitted_risk(data: pd.DataFrame, markers: list[str]) -> pd.Series:
    """The paper's P-Hat: each person's risk under a model fitted to these same people."""
    return pd.Series(fit(data, markers).predict_proba(data)[:, 1], data.index, name="P-Hat")


def classification(status: pd.Series, risk: pd.Series) -> pd.Series:
    """Sensitivity and specificity at a risk of one half, and the quartiles of risk by status."""
    called = evaluation.classify(status, risk, 0.5)
    quartiles = {
        f"{group} {share:.0%}": risk[status == value].quantile(share)
        for group, value in [("Cases", 1), ("Controls", 0)]
        for share in [0.25, 0.5, 0.75]
    }
    return pd.Series(
        {"Sensitivity": called.sensitivity, "Specificity": called.specificity, **quartiles}
    )


def in_mhc(variants: pd.DataFrame) -> pd.Series:
    return (variants["CHROM"] == "6") & variants["POS"].between(25e6, 34e6)


@cached
def genes(settings: Settings) -> pd.DataFrame:
    """A simulated gene map, in which the known genes stand where their SNPs do."""
    known = study(settings).known_snps
    named = {snp.gene: (snp.CHROM, snp.POS) for snp in known.itertuples()}
    lengths = {str(chromosome): length for chromosome, length in LENGTHS.items()}
    return simulate_genes(lengths, settings.seed, named=named)


@cached
def screen(settings: Settings) -> pd.DataFrame:
    """Score tests of every SNP, with and without DRB1*15:01, in one pass over the genome."""
    data = people(settings, "discovery")
    genotypes = study(settings).cohort("discovery").genotypes
    adjustments = {model: indicators(data[names]) for model, names in ADJUSTMENTS.items()}
    z = association.score_scan(genotypes, data["status"], adjustments)
    p = {f"P_{model}": association.p_from_z(z[model]) for model in ADJUSTMENTS}
    return z[["CHROM", "POS"]].astype({"CHROM": "category"}).assign(**p)


@cached
def stage_one(settings: Settings) -> pd.DataFrame:
    """The SNPs with a Wald P below 0.001 in either logistic regression."""
    data, scores = people(settings, "discovery"), screen(settings)
    score_p = scores[["P_PLAIN", "P_DRB1"]].min(axis=1)
    rows = np.flatnonzero(score_p < SCREEN)
    genotypes = study(settings).cohort("discovery").genotypes[:, rows].load()

    hits = genotypes.variants.assign(ROW=rows, SCORE_P=score_p.to_numpy()[rows])
    for model, names in ADJUSTMENTS.items():
        fits = association.logistic_scan(genotypes, data["status"], indicators(data[names]))
        hits = hits.join(fits[["BETA", "SE", "P"]].add_suffix(f"_{model}"))
        # The false discovery rate counts every SNP of the genome.
        p = scores[f"P_{model}"].to_numpy(copy=True)
        p[rows] = fits["P"]
        hits[f"Q_{model}"] = association.fdr(p)[rows]
    hits = hits.assign(A1_FREQ=fits["A1_FREQ"], GENE=nearest_genes(hits, genes(settings)))
    return hits[hits[["P_PLAIN", "P_DRB1"]].min(axis=1) < THRESHOLD].set_index("ID")


@cached
def stage_two(settings: Settings, retain: float = RETAIN) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The independent markers, and the counts of each round on each chromosome."""
    data, hits = people(settings, "discovery"), stage_one(settings)
    genotypes = study(settings).cohort("discovery").genotypes
    adjustment = indicators(data[ADJUSTMENTS["DRB1"]])
    kept, rounds = [], {}
    for chromosome in map(str, LENGTHS):
        rows = hits.loc[hits["CHROM"] == chromosome, "ROW"].to_numpy()
        dosages = genotypes[:, rows].to_frame()
        result = independent_markers(dosages, data["status"], adjustment, retain=retain)
        kept += result.markers
        rounds[chromosome] = result.rounds
    return hits[hits.index.isin(kept)], pd.concat(rounds, names=["chromosome"])


@cached
def with_markers(settings: Settings, name: str, retain: float = RETAIN) -> pd.DataFrame:
    """A cohort's people, with their dosages at the independent markers of the discovery set."""
    markers, _ = stage_two(settings, retain)
    genotypes = study(settings).cohort(name).genotypes[:, markers["ROW"].to_numpy()]
    return people(settings, name).join(genotypes.to_frame().astype(np.float32))


def pools(settings: Settings, retain: float = RETAIN) -> dict[str, pd.Index]:
    """The independent markers, and two parts of them for an experiment."""
    p = stage_two(settings, retain)[0]["P_DRB1"]
    count, rng = round(0.7 * len(p)), random_stream(settings.seed, "pool")
    return {
        "all": p.index,
        "a random 70%": p.sample(count, random_state=rng).index,
        "the strongest 70%": p.nsmallest(count).index,
    }


@cached
def stage_three(
    settings: Settings, level: float, pool: str, retain: float = RETAIN
) -> StepwiseLogistic:
    """Stepwise selection among a pool of the independent markers, which is "all" in the paper."""
    data = with_markers(settings, "discovery", retain)
    offered = pools(settings, retain)[pool]
    always = [*covariates(data), CARRIER]
    stepwise = StepwiseLogistic(enter=level, stay=level, keep=always)
    return stepwise.fit(data[[*always, *offered]], data["status"])


def stepwise_paths(
    settings: Settings, *runs: tuple[float, str], retain: float = RETAIN
) -> list[StepwiseLogistic]:
    """A path for each (level, pool), side by side. A page shows `stop_reason_`, not a warning."""
    with warnings.catch_warnings(action="ignore", category=SeparationWarning):
        return list(thread_map(lambda run: stage_three(settings, *run, retain), runs))


def markers_at(path: StepwiseLogistic, size: int | None = None) -> list[str]:
    """The path's first model of this size, DRB1*15:01 included, or else its last model."""
    return [CARRIER, *(path.selected_ if size is None else path.selected_at(size - 1))]


def profile(settings: Settings) -> list[str]:
    """The 350 markers, from the path at P = 0.05."""
    (path,) = stepwise_paths(settings, (0.05, "all"))
    return markers_at(path, PROFILE_SIZE)
