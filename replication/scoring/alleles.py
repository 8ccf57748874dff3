"""How a weight's two alleles relate to a genotyped variant's, judged by their letters alone."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from replication.genotypes.variants import chromosome_names

UNKNOWN_ALLELES = ("", ".", "0", "?", "NA", "N")
_UNKNOWN, _NO_COMPLEMENT = -1, -2
_BASES = ["A", "C", "G", "T"]
# Files differ on whether the pseudoautosomal regions are a chromosome of their own.
_CHROMOSOMES = dict.fromkeys(["XY", "PAR1", "PAR2"], "X") | dict.fromkeys(["0", "."], "")


class Orientation(NamedTuple):
    """Masks over pairs of a weight and a variant. `evidence` counts the letters that agree."""

    fits: np.ndarray
    swapped: np.ndarray
    flipped: np.ndarray
    ambiguous: np.ndarray
    unlettered: np.ndarray
    evidence: np.ndarray


def comparable_chromosomes(names: pd.Series) -> np.ndarray:
    """One spelling for each chromosome, and an empty one if it is unknown."""
    return _respelled(chromosome_names(names), lambda name: _CHROMOSOMES.get(name, name))


def orient(effect: ArrayLike, other: ArrayLike, a1: ArrayLike, a2: ArrayLike) -> Orientation:
    """Compare as given, swapped, on the other strand, and both; keep the reading that fits best.

    An unknown allele, such as the second of a variant that nobody here carries, fits any letter.
    """
    e, o, a, b = _codes(effect, other, a1, a2)
    lone_letters = (o == _UNKNOWN) & (np.minimum(a, b) == _UNKNOWN)
    ambiguous = (_complement(e) == o) | (_complement(a) == b)
    ambiguous |= lone_letters & (_complement(e) == np.maximum(a, b))

    turned = _complement(e), np.where(o == _UNKNOWN, o, _complement(o))
    readings = np.array(
        [_agreement(*pair, *target) for pair in ((e, o), turned) for target in ((a, b), (b, a))]
    )
    readings[2:, ambiguous] = -1
    best, evidence = readings.argmax(axis=0), readings.max(axis=0)

    # Bare counts of 0, 1 and 2 can be matched only to a model that was fitted on bare counts.
    bare_weight, bare_calls = np.maximum(e, o) == _UNKNOWN, np.maximum(a, b) == _UNKNOWN
    unlettered = bare_weight != bare_calls
    fits = (evidence >= 0) & ~unlettered
    return Orientation(fits, best % 2 == 1, best >= 2, ambiguous, unlettered, evidence)


def _agreement(e: np.ndarray, o: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The number of known letters that are equal, or -1 if any two differ."""
    known = [(x != _UNKNOWN) & (y != _UNKNOWN) for x, y in ((e, a), (o, b))]
    conflict = (known[0] & (e != a)) | (known[1] & (o != b))
    return np.where(conflict, -1, known[0].astype(np.int8) + known[1])


def _codes(*columns: ArrayLike) -> list[np.ndarray]:
    """Alleles as numbers that are equal where the letters are. A, C, G and T are 0 to 3."""
    numbers = dict.fromkeys(UNKNOWN_ALLELES, _UNKNOWN) | {b: i for i, b in enumerate(_BASES)}

    def number(allele: str) -> int:
        return numbers.setdefault(allele.upper(), len(numbers))

    return [_respelled(column, number, np.int32) for column in columns]


def _complement(codes: np.ndarray) -> np.ndarray:
    return np.where((codes >= 0) & (codes < 4), 3 - codes, _NO_COMPLEMENT)


def _respelled(
    values: ArrayLike, spell: Callable[[str], object], dtype: type = object
) -> np.ndarray:
    codes, distinct = pd.factorize(pd.Series(values), use_na_sentinel=False)
    return np.array([spell(str(value)) for value in distinct], dtype)[codes]
