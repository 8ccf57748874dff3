"""What became of a model's rows, and why too few matched."""

import numpy as np
import pandas as pd

from replication.genotypes.variants import natural_order
from replication.scoring import matching
from replication.scoring.alleles import comparable_chromosomes
from replication.scoring.matching import DUPLICATE, MATCHED, Match
from replication.scoring.model import NO_ALLELE, NO_WEIGHT, Model

HEAVIEST_SHOWN = 5
REFUSED_SHOWN = 20
_ADVICE = {
    matching.AMBIGUOUS: "Most of the loss is A/T and C/G variants, whose strand their letters "
    "cannot tell. If the weights and the genotypes are on the same strand, pass --same-strand.",
    matching.ALLELES_DIFFER: "Most lost variants were found, but with other alleles. Check that "
    "both files use the same genome build and spell alleles as letters.",
    matching.NOT_UNIQUE: "The genotypes use one ID for several variants. Add chromosome and "
    "position columns to the weights.",
    matching.UNLETTERED: "One file gives allele letters and the other does not, so nothing says "
    "which allele is counted. In a table of 0/1/2, name each column as in rs123_A.",
    matching.NO_CALLS: "Most lost variants have no calls in these genotypes.",
    NO_WEIGHT: "Many rows have no weight. Fill them in, or remove them.",
    NO_ALLELE: "Rows without an effect allele, such as a total, hold the rest. Remove them.",
}


class MatchReport:
    """`table` has each row's `STATUS`. Duplicate rows count as neither matched nor lost."""

    def __init__(
        self, model: Model, match: Match, variants: pd.DataFrame, same_strand: bool
    ) -> None:
        self._model, self._match, self._variants = model, match, variants
        self._same_strand = same_strand
        self.table = model.variants[["ID", "CHROM", "POS", "EFFECT", "OTHER"]].assign(
            SIZE=model.sizes,
            STATUS=match.rows["STATUS"].to_numpy(),
            SWAPPED=match.rows["SWAPPED"].to_numpy() & match.matched,
            FLIPPED=match.rows["FLIPPED"].to_numpy() & match.matched,
        )
        counted = self.table[self.table["STATUS"] != DUPLICATE]
        self.lost = counted[counted["STATUS"] != MATCHED]
        self.row_share = 1 - len(self.lost) / len(counted)
        self.weight_share = 1 - self.lost["SIZE"].sum() / (counted["SIZE"].sum() or 1)

    def __str__(self) -> str:
        table, flipped = self.table, self.table["FLIPPED"].sum()
        lines = [
            f"Matched {self._match.matched.sum():,} of {len(table):,} rows: "
            f"{table['SWAPPED'].sum():,} with swapped alleles, {flipped:,} with a flipped strand.",
            f"Dropped {(~self._match.matched).sum():,} of the rows; "
            f"{1 - self.weight_share:.1%} of the weight is lost.",
        ]
        reasons = table["STATUS"].value_counts().drop(MATCHED, errors="ignore")
        lines += [f"  {count:,} {reason}" for reason, count in reasons.items()]
        if len(self.lost):
            lines += ["Heaviest lost rows:", *_listed(self.lost, HEAVIEST_SHOWN)]
        refused = table[(self._model.variants["REFUSED"] != "").to_numpy()]
        if len(refused):
            lines += ["Rows that cannot be scored:", *_listed(refused, REFUSED_SHOWN)]
        if self._match.builds_differ:
            lines.append(
                "Shared IDs lie at other positions, as on another genome build: matched by ID only."
            )
        if self._same_strand and flipped:
            lines.append(
                "Warning: some variants are on the other strand, so --same-strand may have "
                "counted the wrong allele of A/T and C/G variants."
            )
        return "\n".join(lines)

    def likely_cause(self) -> str:
        """Advice on whichever reason lost most, in the measure that fell furthest."""
        by_reason = self.lost.groupby("STATUS")["SIZE"]
        losses = by_reason.sum() if self.weight_share < self.row_share else by_reason.size()
        reason = losses.idxmax()
        if reason == matching.NOT_FOUND:
            return self._why_absent(self.lost[self.lost["STATUS"] == reason])
        return _ADVICE.get(
            reason,
            f"Most of the loss is rows that cannot be scored from single variants ({reason}). "
            "Add their weights yourself, and pass --min-match 0 to score the rest.",
        )

    def _why_absent(self, absent: pd.DataFrame) -> str:
        wanted = pd.Series(comparable_chromosomes(absent["CHROM"]))
        held = set(comparable_chromosomes(self._variants["CHROM"].drop_duplicates())) - {""}
        elsewhere = wanted[(wanted != "") & ~wanted.isin(held)]
        if held and 2 * len(elsewhere) > len(wanted):
            names = ", ".join(sorted(set(elsewhere), key=natural_order))
            return (
                f"The genotypes have nothing on chromosome {names}. "
                "Give the files of all chromosomes, on the genome build of the weights."
            )
        if not (absent["POS"] > 0).any() or not (self._variants["POS"] > 0).any():
            ours, theirs = absent["ID"], self._variants["ID"]
            if self.table["ID"].str.startswith("rs").any() and theirs.str.startswith("rs").any():
                return "Most lost IDs are not in the genotypes, which may need to be imputed first."
            return (
                f"One file has no positions, and their IDs differ, as in {ours.iloc[0]!r} against "
                f"{theirs.iloc[0]!r}. Use weights with positions on the genotypes' genome build, "
                "such as a harmonised PGS Catalog file."
            )
        build = self._model.metadata.get("build", "NR")
        stated = "" if build == "NR" else f" (the weights are on {build})"
        return (
            f"Most lost variants are not in the genotypes. Either the genome builds differ{stated}"
            ", or the genotypes must first be imputed to hold these variants."
        )


def _listed(rows: pd.DataFrame, limit: int) -> list[str]:
    heaviest = rows.iloc[np.argsort(-rows["SIZE"].to_numpy(), kind="stable")[:limit]]
    lines = [
        f"  {_name(row)}, weight of size {row['SIZE']:.3g}: {row['STATUS']}"
        for _, row in heaviest.iterrows()
    ]
    return lines + [f"  and {len(rows) - limit:,} more"] * (len(rows) > limit)


def _name(row: pd.Series) -> str:
    place = f"{row['CHROM']}:{row['POS']}" if row["POS"] else ""
    name = row["ID"] if row["ID"] not in ("", ".") else place
    return f"{name} {row['EFFECT']}".strip()
