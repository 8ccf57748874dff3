"""Find each weight's variant among the genotypes, by ID or position and by allele letters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from replication.genotypes.variants import TEXT
from replication.scoring.alleles import comparable_chromosomes, orient
from replication.scoring.model import Model

MATCHED = "matched"
DUPLICATE = "duplicate"
NOT_FOUND = "not in the genotypes"
ALLELES_DIFFER = "alleles differ"
AMBIGUOUS = "strand-ambiguous (A/T or C/G)"
NOT_UNIQUE = "ID is at several positions"
UNLETTERED = "counted allele is unknown"
NO_CALLS = "no calls and no frequency"
_MISSING_IDS = ["", ".", "-", "na"]


@dataclass(frozen=True)
class Match:
    """For each row of a model: its `STATUS`, the genotypes' `COLUMN`, `SWAPPED` and `FLIPPED`.

    A swapped row's effect allele is the genotypes' `A2`. `builds_differ` says that shared IDs lay
    at other positions, so that positions were not used.
    """

    rows: pd.DataFrame
    builds_differ: bool

    @property
    def matched(self) -> np.ndarray:
        return self.rows["STATUS"].to_numpy() == MATCHED


def match_variants(model: Model, variants: pd.DataFrame, *, same_strand: bool = False) -> Match:
    """Give each row at most one variant, and let no variant count twice.

    `same_strand` keeps A/T and C/G variants, taking their letters at face value.
    """
    pairs, builds_differ = _candidates(model.variants, variants)
    best = _best_pairs(pairs, model.variants, variants, same_strand)
    rows = pd.DataFrame(
        {"STATUS": NOT_FOUND, "COLUMN": -1, "SWAPPED": False, "FLIPPED": False},
        index=range(len(model.variants)),
    )
    for name in rows:
        rows.loc[best.index, name] = best[name]
    refused = model.variants["REFUSED"].to_numpy()
    rows["STATUS"] = np.where(refused == "", rows["STATUS"], refused)
    rows.loc[_repeats(model, rows), "STATUS"] = DUPLICATE
    return Match(rows, builds_differ)


def _candidates(weights: pd.DataFrame, variants: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """Pairs of a `ROW` and a `COLUMN` that share an ID or a position."""
    sources = weights["ID"], weights["SECOND_ID"], variants["ID"]
    names = pd.concat([ids.astype(TEXT) for ids in sources], ignore_index=True).str.lower()
    ids = pd.factorize(names.mask(names.isin(_MISSING_IDS)))[0]
    first_id, second_id, their_id = np.split(ids, [len(weights), 2 * len(weights)])

    both = pd.concat([weights[["CHROM", "POS"]], variants[["CHROM", "POS"]]])
    spelled, position = comparable_chromosomes(both["CHROM"]), both["POS"].to_numpy(dtype=np.int64)
    chromosomes = np.where(spelled == "", -1, pd.factorize(spelled)[0])
    places = np.where((chromosomes >= 0) & (position > 0), chromosomes << 40 | position, -1)
    place, their_place = np.split(places, [len(weights)])
    chromosome, their_chromosome = np.split(chromosomes, [len(weights)])

    by_id = pd.concat([_join(first_id, their_id), _join(second_id, their_id)])
    ours, theirs = place[by_id["ROW"]], their_place[by_id["COLUMN"]]
    comparable = (ours >= 0) & (theirs >= 0)
    placed = by_id["ROW"][comparable]
    builds_differ = 2 * placed[(ours == theirs)[comparable]].nunique() < placed.nunique()

    ours, theirs = chromosome[by_id["ROW"]], their_chromosome[by_id["COLUMN"]]
    found = [by_id[(ours == theirs) | (ours < 0) | (theirs < 0)].assign(SAME_ID=True)]
    if not builds_differ:
        found.append(_join(place, their_place).assign(SAME_ID=False))
    pairs = pd.concat(found).drop_duplicates(["ROW", "COLUMN"], ignore_index=True)
    pairs["PLACE"] = their_place[pairs["COLUMN"]]
    pairs["SAME_PLACE"] = (pairs["PLACE"] >= 0) & (pairs["PLACE"] == place[pairs["ROW"]])
    return pairs, builds_differ


def _join(ours: np.ndarray, theirs: np.ndarray) -> pd.DataFrame:
    """Positions at which the keys are equal. A negative key is unknown, and equals nothing."""
    left, right = (
        pd.DataFrame({name: np.flatnonzero(keys >= 0), "KEY": keys[keys >= 0]})
        for name, keys in (("ROW", ours), ("COLUMN", theirs))
    )
    return left.merge(right, on="KEY")[["ROW", "COLUMN"]]


def _best_pairs(
    pairs: pd.DataFrame, weights: pd.DataFrame, variants: pd.DataFrame, same_strand: bool
) -> pd.DataFrame:
    """Each row's best candidate with its status, indexed by row."""
    ours = weights[["EFFECT", "OTHER"]].take(pairs["ROW"])
    theirs = variants[["A1", "A2"]].take(pairs["COLUMN"])
    alleles = orient(ours["EFFECT"], ours["OTHER"], theirs["A1"], theirs["A2"])
    fits = alleles.fits & (pairs["SAME_ID"] | (alleles.evidence > 0))
    rank = np.zeros(len(pairs), dtype=int)
    for merit in (fits, ~alleles.flipped, pairs["SAME_ID"], pairs["SAME_PLACE"]):
        rank = 2 * rank + np.asarray(merit)
    pairs = pairs.assign(
        RANK=4 * rank + alleles.evidence + 1,
        SWAPPED=alleles.swapped,
        FLIPPED=alleles.flipped,
        STATUS=np.select(
            [alleles.unlettered, ~fits, alleles.ambiguous & (not same_strand)], [0, 1, 2], 3
        ),
    )
    top = pairs[pairs["RANK"] == pairs.groupby("ROW")["RANK"].transform("max")]
    best = top.sort_values("COLUMN", kind="stable").drop_duplicates("ROW").set_index("ROW")
    statuses = np.array([UNLETTERED, ALLELES_DIFFER, AMBIGUOUS, MATCHED], dtype=object)
    best["STATUS"] = statuses[best["STATUS"]]
    # Nothing but the order of rows could choose among equals that lie at different positions.
    elsewhere = top["PLACE"].to_numpy() != best["PLACE"].reindex(top["ROW"]).to_numpy()
    scattered = best.index.isin(top["ROW"][elsewhere])
    best.loc[scattered & (best["STATUS"] == MATCHED), "STATUS"] = NOT_UNIQUE
    return best


def _repeats(model: Model, rows: pd.DataFrame) -> np.ndarray:
    """Later rows for a variant already matched. A dominant and a recessive row may share one."""
    table = model.variants
    keys = pd.DataFrame(
        {
            "column": rows["COLUMN"],
            "first_copy_counts": (table["W1"] != table["W0"]).to_numpy(),
            "second_copy_counts": (table["W2"] != table["W1"]).to_numpy(),
        }
    )[rows["STATUS"] == MATCHED]
    return keys.index[keys.duplicated()].to_numpy()
