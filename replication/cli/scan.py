"""`replication scan`: test each variant for association with a case-control outcome."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

from replication.cli.options import (
    Case,
    Covariates,
    GenotypeFiles,
    Outcome,
    Pheno,
    TableOut,
    open_cohort,
    table_output,
    tell,
)
from replication.runtime.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_REASONS = {
    "separation": "separate cases from controls, so their odds ratio is 0 or infinite",
    "constant": "do not vary",
    "collinear": "repeat the covariates",
}
_ENOUGH_FOR_INFLATION = 1000


class Test(StrEnum):
    trend = "trend"
    logistic = "logistic"


def scan(
    genotypes: GenotypeFiles,
    pheno: Pheno = None,
    outcome: Outcome = None,
    covariates: Covariates = None,
    test: Annotated[
        Test, Option(help="Logistic regression, or the quicker trend test without covariates.")
    ] = Test.logistic,
    case: Case = None,
    out: TableOut = None,
) -> None:
    """Test each variant for association with a case-control outcome."""
    from replication import association
    from replication.genotypes.output import fill_blanks

    if test is Test.trend and covariates:
        raise InputError("The trend test cannot adjust for covariates. Use --test logistic.")
    with table_output(out, digits=6) as write:
        cohort, phenotypes = open_cohort(genotypes, pheno, outcome, covariates, case)
        if test is Test.trend:
            results = association.trend_test(cohort, phenotypes.status)
        else:
            results = association.logistic_scan(cohort, phenotypes.status, phenotypes.covariates)
        tell(*_summary(results))
        # A blank cell would shift the columns for programs that split on spaces.
        blanks = [name for name in ("CHROM", "A1", "A2", "NOTE") if name in results]
        write(fill_blanks(results, dict.fromkeys(blanks, ".")))


def _summary(results: "pd.DataFrame") -> list[str]:
    from replication.association import genomic_inflation

    lines = []
    if separating := results.attrs.get("separating"):
        lines.append(
            f"Separation: some people's status is predicted perfectly by {', '.join(separating)}. "
            "They say nothing about any variant, and are left out."
        )
    untested = results[results["P"].isna()]
    if "NOTE" in results:
        for note, ids in untested.groupby("NOTE")["ID"]:
            lines.append(f"No P for {len(ids):,} variant(s) that {_REASONS[note]}: {_some(ids)}.")
    elif len(untested):
        lines.append(f"No P for {len(untested):,} variant(s) that {_REASONS['constant']}.")
    if haploid := results["CHROM"].isin(["X", "Y", "MT"]).sum():
        lines.append(f"{haploid:,} variant(s) are on X, Y or MT, where a single copy counts as 2.")
    tested = len(results) - len(untested)
    lines.append(f"Tested {tested:,} of {len(results):,} variants.")
    if tested >= _ENOUGH_FOR_INFLATION:
        lines.append(f"Genomic inflation (lambda): {genomic_inflation(results['P']):.3f}.")
    return lines


def _some(ids: "pd.Series") -> str:
    return ", ".join(ids[:5]) + (" and more" if len(ids) > 5 else "")
