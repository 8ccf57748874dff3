"""Quality control: call rates, allele frequencies, heterozygosity and Hardy-Weinberg tests."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from replication.association.counts import (
    allele_frequencies,
    count_packed,
    frequency_of_moments,
    genotype_counts,
    group_labels,
    moments_of_counts,
)
from replication.genotypes.bits import EVEN_BITS, ONE, member_planes, word_at
from replication.genotypes.matrix import Genotypes, HardCalls
from replication.runtime.errors import InputError
from replication.runtime.kernels import kernel
from replication.runtime.threads import thread_map

_NEGLIGIBLE = 1e-9
_TIE = 1 + 1e-9


def variant_qc(genotypes: Genotypes, hwe_among: ArrayLike | None = None) -> pd.DataFrame:
    """`CALL_RATE`, `A1_FREQ`, `MAF` and `HWE_P` of each variant.

    `hwe_among` is a mask of the people to test, usually the controls: a true risk allele is out of
    Hardy-Weinberg proportions among cases. Dosages are rounded for that test alone.
    """
    groups = None if hwe_among is None else ~np.asarray(hwe_among, dtype=bool)
    return _variant_table(genotypes, genotype_counts(genotypes, groups))


def sample_qc(genotypes: Genotypes) -> pd.DataFrame:
    """Each person's `CALL_RATE`, and `HETEROZYGOSITY` as a share of their calls."""
    spans = genotypes.spans(packed=True)
    tallies = thread_map(lambda span: _tally(genotypes.packed(span)), spans, "Checking people")
    return _people_table(genotypes, tallies)


def quality_report(
    genotypes: Genotypes, hwe_among: ArrayLike | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`variant_qc` and `sample_qc` from one pass: a first look, before anything is filtered."""
    groups = None if hwe_among is None else ~np.asarray(hwe_among, dtype=bool)
    members = member_planes(group_labels(genotypes, groups), 1 if groups is None else 2)
    counts = np.empty((genotypes.shape[1], len(members), 4), dtype=np.int32)

    def check(span: slice) -> np.ndarray:
        packed = genotypes.packed(span)
        counts[span] = count_packed(packed, members)
        return _tally(packed)

    people = _people_table(genotypes, thread_map(check, genotypes.spans(packed=True), "Checking"))
    return _variant_table(genotypes, counts), people


def _variant_table(genotypes: Genotypes, counts: np.ndarray) -> pd.DataFrame:
    sums = np.einsum("vgk->vk", moments_of_counts(counts))
    is_exact = isinstance(genotypes, HardCalls)
    frequency = frequency_of_moments(sums) if is_exact else allele_frequencies(genotypes)
    return genotypes.annotate(
        CALL_RATE=sums[:, 0] / len(genotypes),
        A1_FREQ=frequency,
        MAF=np.minimum(frequency, 1 - frequency),
        HWE_P=hardy_weinberg_p(counts[:, 0]),
    )


def _people_table(genotypes: Genotypes, blocks: Iterable[np.ndarray]) -> pd.DataFrame:
    tallies = np.zeros((2, len(genotypes)), dtype=np.int64)
    for tally in blocks:
        tallies += tally[:, : len(genotypes)]
    calls = pd.Series(genotypes.shape[1] - tallies[0])
    return genotypes.people[["IID"]].assign(
        CALL_RATE=calls / genotypes.shape[1], HETEROZYGOSITY=tallies[1] / calls
    )


def hardy_weinberg_p(counts: ArrayLike) -> np.ndarray:
    """The exact two-sided test, for counts of people with 0, 1 and 2 copies on the last axis.

    Given the allele counts, it sums the chances of every number of heterozygotes that is no more
    likely than the one observed.
    """
    array = np.asarray(counts)
    rows = np.array(array[..., :3].reshape(-1, 3), dtype=np.float64, order="C")
    if not ((rows >= 0) & (rows == rows.astype(np.int64))).all():
        raise InputError("Genotype counts must be whole numbers from 0 up.")
    log_factorials = _log_factorials(2 * int((rows @ np.ones(3)).max(initial=0)))
    blocks = np.array_split(rows, len(rows) // 2**14 + 1)
    p = thread_map(lambda block: _exact_tests(block, log_factorials), blocks)
    return np.concatenate(list(p)).reshape(array.shape[:-1])


@kernel
def _log_factorials(largest: int) -> np.ndarray:
    return np.array([math.lgamma(number + 1) for number in range(largest + 1)])


@kernel
def _exact_tests(counts: np.ndarray, logs: np.ndarray) -> np.ndarray:
    p = np.empty(len(counts))
    for variant in range(len(counts)):
        first, mixed, second = counts[variant, 0], counts[variant, 1], counts[variant, 2]
        a, h, b = int(first), int(mixed), int(second)
        ways = logs[a + h + b] - logs[a] - logs[h] - logs[b] + h * math.log(2)
        observed = math.exp(ways + logs[2 * a + h] + logs[2 * b + h] - logs[2 * (a + h + b)])
        # The likelier tables are few, so they are summed, unless the subtraction loses digits.
        p[variant] = 1 - observed * _sum_tables(first, mixed, second, _TIE)[1]
        if not p[variant] > 0.01:
            p[variant] = observed * _sum_tables(first, mixed, second, _NEGLIGIBLE)[0]
        if observed < 1e-300:
            p[variant] = 0
    return p


@kernel(inline="always")
def _sum_tables(first: float, mixed: float, second: float, least: float) -> tuple[float, float]:
    """The chances of tables no likelier, and likelier, than this one, relative to its own."""
    tail, centre = 1.0, 0.0
    for step in (1.0, -1.0):
        a, h, b, chance = first, mixed, second, 1.0
        while chance < 1e301:
            if step > 0:
                chance *= 4 * a * b / ((h + 1) * (h + 2))
            else:
                chance *= h * (h - 1) / (4 * (a + 1) * (b + 1))
            a, h, b = a - step, h + 2 * step, b - step
            if chance <= least:
                break
            if chance > _TIE:
                centre += chance
            else:
                tail += chance
    return tail, centre


@kernel
def _tally(packed: np.ndarray) -> np.ndarray:
    """Missing and heterozygous calls of each person, summed in fields of 2, 4, 8 and 32 bits."""
    variants, width = packed.shape
    whole, words = width // 8, width // 8 + 1
    pairs = np.zeros((2, words), dtype=np.uint64)
    nibbles, octets = np.zeros((4, words), dtype=np.uint64), np.zeros((8, words), dtype=np.uint64)
    totals = np.zeros((8, 8 * words), dtype=np.int32)
    as_bytes = octets.view(np.uint8)
    for variant in range(variants):
        row = packed[variant]
        for word in range(whole):
            _count_codes(word_at(row, 8 * word), pairs, word)
        rest = np.uint64(0)
        for byte in range(width - 8 * whole):
            rest |= np.uint64(row[8 * whole + byte]) << np.uint64(8 * byte)
        _count_codes(rest, pairs, whole)
        is_last = variant == variants - 1
        if variant % 3 == 2 or is_last:
            _widen(pairs, nibbles, np.uint64(2), np.uint64(0x3333333333333333))
        if variant % 15 == 14 or is_last:
            _widen(nibbles, octets, np.uint64(4), np.uint64(0x0F0F0F0F0F0F0F0F))
        if variant % 255 == 254 or is_last:
            for field in range(8):
                for byte in range(8 * words):
                    totals[field, byte] += as_bytes[field, byte]
            octets[:] = 0
    by_person = np.empty((2, 4 * width), dtype=np.int32)
    for field in range(8):
        for byte in range(width):
            by_person[field % 2, field // 2 + 4 * byte] = totals[field, byte]
    return by_person


@kernel(inline="always")
def _count_codes(codes: np.uint64, pairs: np.ndarray, word: int) -> None:
    pairs[0, word] += codes & ~(codes >> ONE) & EVEN_BITS
    pairs[1, word] += codes >> ONE & ~codes & EVEN_BITS


@kernel
def _widen(narrow: np.ndarray, wide: np.ndarray, bits: np.uint64, mask: np.uint64) -> None:
    """Move counts into fields twice as wide: even fields to the first rows, odd to the rest."""
    for row in range(len(narrow)):
        counts, even, odd = narrow[row], wide[row], wide[row + len(narrow)]
        for word in range(len(counts)):
            even[word] += counts[word] & mask
            odd[word] += counts[word] >> bits & mask
            counts[word] = 0
