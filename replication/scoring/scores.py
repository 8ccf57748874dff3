"""Apply a model to genotypes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from replication import association
from replication.genotypes.matrix import BLOCK_VALUES, Dosages, Genotypes
from replication.runtime.errors import InputError
from replication.runtime.threads import progress
from replication.scoring.match_report import MatchReport
from replication.scoring.matching import MATCHED, NO_CALLS, UNLETTERED, Match, match_variants
from replication.scoring.model import GENOTYPE_WEIGHTS, Model

MIN_MATCH = 0.75
_CALL_RATE_VARIANTS = 10_000


@dataclass(frozen=True)
class Scores:
    """`table` has `IID` and `SCORE`. `summary` says in words how they came about."""

    table: pd.DataFrame
    report: MatchReport
    summary: str


def score_people(
    genotypes: Genotypes, model: Model, *, same_strand: bool = False, min_match: float = MIN_MATCH
) -> Scores:
    """Each person's score. It stops if less than `min_match` of the rows or the weight is usable.

    A missing call takes the model's allele frequency if it gives one, and else the cohort's.
    """
    match = match_variants(model, genotypes.variants, same_strand=same_strand)
    _accept_blank_variants(genotypes, match)
    effects = _EffectAlleles(genotypes, model, match)
    match.rows.loc[match.matched & np.isnan(effects.frequencies), "STATUS"] = NO_CALLS
    report = MatchReport(model, match, genotypes.variants, same_strand)
    calls = "dosages" if isinstance(genotypes, Dosages) else "hard calls"
    summary = "\n".join([*model.notes, str(report)])
    if min(report.row_share, report.weight_share) < min_match or not match.matched.any():
        raise InputError(
            f"Too little of the score can be used: {report.row_share:.1%} of its rows and "
            f"{report.weight_share:.1%} of its weight, where {min_match:.0%} of each is needed. "
            f"{report.likely_cause()}\n{summary}"
        )
    table = score_table(genotypes.people, SCORE=_sum(effects, model, match))
    summary += f"\nScored {len(genotypes):,} people from {calls}. {_missing_rule(model, match)}"
    return Scores(table, report, summary + _poorly_called(genotypes, match))


def score_table(people: pd.DataFrame, **columns: np.ndarray) -> pd.DataFrame:
    """`IID` and these columns; and `FID` only if people cannot be told apart without it."""
    table = people[["IID"]].assign(**columns)
    needs_family = "FID" in people and people["IID"].duplicated().any()
    return table.assign(FID=people["FID"]) if needs_family else table


def score_aligned(genotypes: Genotypes, model: Model, columns: np.ndarray) -> np.ndarray:
    """Scores where the model's variants are known to be these columns, with `A1` as effect."""
    rows = pd.DataFrame({"STATUS": MATCHED, "COLUMN": columns, "SWAPPED": False})
    match = Match(rows, builds_differ=False)
    return _sum(_EffectAlleles(genotypes, model, match), model, match)


def _accept_blank_variants(genotypes: Genotypes, match: Match) -> None:
    """A column of a table in which nobody has a call shows no letters, and needs none."""
    columns = match.rows["COLUMN"][match.rows["STATUS"] == UNLETTERED]
    if len(columns):
        blank = np.isnan(association.allele_frequencies(genotypes[:, columns.to_numpy()]))
        match.rows.loc[columns.index[blank], "STATUS"] = MATCHED


class _EffectAlleles:
    """The genotypes seen as dosages of each row's effect allele."""

    def __init__(self, genotypes: Genotypes, model: Model, match: Match) -> None:
        self.genotypes = genotypes
        self.matched = match.matched
        self.columns = match.rows["COLUMN"].to_numpy()
        self.swapped = match.rows["SWAPPED"].to_numpy()
        self.rivals = self._rivals()
        self.frequencies = model.variants["FREQUENCY"].to_numpy(copy=True)
        unknown = self.in_file_order(self.matched & np.isnan(self.frequencies))
        if len(unknown):
            own = association.allele_frequencies(genotypes[:, self.columns[unknown]])
            self.frequencies[unknown] = np.where(self.swapped[unknown], 1 - own, own)
        for row in unknown[np.isin(unknown, list(self.rivals))]:
            self.frequencies[row] = pd.Series(self.read(np.array([row]))[0]).mean() / 2

    def in_file_order(self, mask: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(mask)
        return rows[np.argsort(self.columns[rows], kind="stable")]

    def read(self, rows: np.ndarray) -> np.ndarray:
        """Rows x people, with NaN for a missing call or a variant that is not there."""
        dosages = np.full((len(rows), len(self.genotypes)), np.nan)
        if (present := self.matched[rows]).any():
            dosages[present] = self.genotypes.read(self.columns[rows[present]])
        dosages[self.swapped[rows]] = 2 - dosages[self.swapped[rows]]
        for dosage, row in zip(dosages, rows, strict=True):
            if row in self.rivals:
                dosage[:] = (dosage - self.genotypes.read(self.rivals[row]).sum(axis=0)).clip(0)
        return dosages

    def _rivals(self) -> dict[int, np.ndarray]:
        """For rows that count the reference allele of a multiallelic record, its further alleles.

        Records that a file has already split are separate variants, as they are to PLINK.
        """
        variants = self.genotypes.variants
        if "MULTIALLELIC" not in variants:
            return {}
        site = ["CHROM", "POS", "A2"]
        alleles = variants.loc[variants["MULTIALLELIC"], [*site, "A1"]].reset_index(names="COLUMN")
        rows = np.flatnonzero(self.matched & self.swapped)
        ours = pd.DataFrame({"ROW": rows, "COLUMN": self.columns[rows]}).merge(alleles)
        pairs = ours.merge(alleles.drop_duplicates([*site, "A1"]), on=site, suffixes=("", "_RIVAL"))
        pairs = pairs[pairs["A1"] != pairs["A1_RIVAL"]]
        return {row: group.to_numpy() for row, group in pairs.groupby("ROW")["COLUMN_RIVAL"]}


def _sum(effects: _EffectAlleles, model: Model, match: Match) -> np.ndarray:
    plain = match.matched & model.is_additive
    plain[list(effects.rivals)] = False
    others = (match.matched | model.is_fitted) & ~plain
    return (
        _sum_additive(effects, model, effects.in_file_order(plain))
        + _sum_by_genotype(effects, model, effects.in_file_order(others))
        + _sum_terms(effects, model)
    )


def _sum_additive(effects: _EffectAlleles, model: Model, rows: np.ndarray) -> np.ndarray:
    weights, swapped = model.variants["W1"].to_numpy()[rows], effects.swapped[rows]
    frequencies = effects.frequencies[rows]
    return 2 * weights[swapped].sum() + association.score(
        effects.genotypes[:, effects.columns[rows]],
        np.where(swapped, -weights, weights),
        np.where(swapped, 1 - frequencies, frequencies),
    )


def _sum_by_genotype(effects: _EffectAlleles, model: Model, rows: np.ndarray) -> np.ndarray:
    """A dosage lies between two genotypes' weights; a missing call takes their expectation."""
    weights = model.variants[GENOTYPE_WEIGHTS].to_numpy()
    total = np.zeros(len(effects.genotypes))
    size = max(1, BLOCK_VALUES // len(total))
    for start in progress(range(0, len(rows), size), "Scoring by genotype"):
        block = rows[start : start + size]
        dosages, p = effects.read(block), effects.frequencies[block, None]
        none, one, two = weights[block].T[:, :, None]
        expected = (1 - p) ** 2 * none + 2 * p * (1 - p) * one + p**2 * two
        values = none + (one - none) * dosages.clip(max=1) + (two - one) * (dosages - 1).clip(0)
        total += np.where(np.isnan(dosages), expected, values).sum(axis=0)
    return total


def _sum_terms(effects: _EffectAlleles, model: Model) -> np.ndarray:
    total = np.zeros(len(effects.genotypes))
    for term in model.terms:
        rows = np.array([factor.variant for factor in term.factors])
        dosages = effects.read(rows)
        dosages = np.where(np.isnan(dosages), 2 * effects.frequencies[rows, None], dosages)
        values = [factor.value(d) for factor, d in zip(term.factors, dosages, strict=True)]
        total += term.weight * np.prod(values, axis=0)
    return total


def _poorly_called(genotypes: Genotypes, match: Match) -> str:
    """A person with few calls gets a score near the average, which looks like any other."""
    columns = np.flatnonzero(np.bincount(match.rows["COLUMN"][match.matched]))
    sample = columns[:: -(-len(columns) // _CALL_RATE_VARIANTS)]
    rates = association.sample_qc(genotypes[:, sample]).sort_values("CALL_RATE", kind="stable")
    poor = rates["IID"][rates["CALL_RATE"] < MIN_MATCH]
    if poor.empty:
        return ""
    names = ", ".join(map(repr, poor[:5])) + ", ..." * (len(poor) > 5)
    return (
        f"\nWarning: {len(poor):,} people lack over {1 - MIN_MATCH:.0%} of the calls used, so "
        f"their scores lean toward the average: {names}"
    )


def _missing_rule(model: Model, match: Match) -> str:
    if model.is_fitted:
        return "A missing call or variant takes the allele frequency that the model was fitted at."
    given = model.variants["FREQUENCY"].notna()[match.matched]
    if given.all():
        return "A missing call takes the weight file's allele frequency."
    if given.any():
        return "A missing call takes the weight file's allele frequency, or else this cohort's."
    return "A missing call takes this cohort's allele frequency."
