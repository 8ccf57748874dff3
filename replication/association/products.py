"""Products of the genotype matrix with weights, and its centred blocks."""

import numpy as np
from numpy.typing import ArrayLike

from replication.association.counts import (
    REORDER_SUMS,
    count_packed,
    everyone,
    frequency_of_moments,
    moments_of_counts,
)
from replication.genotypes.bits import transpose_square
from replication.genotypes.matrix import Genotypes, HardCalls
from replication.genotypes.packing import COUNT_OF_CODE, MISSING_CODE, unpack
from replication.runtime.errors import InputError
from replication.runtime.kernels import kernel
from replication.runtime.threads import thread_map


def score(
    genotypes: Genotypes, weights: ArrayLike, frequencies: ArrayLike | None = None
) -> np.ndarray:
    """Each person's sum of weight times copies of A1, for one column of weights or several.

    A missing call counts as twice the frequency of A1: the one given, or else this cohort's.
    A variant with no frequency and no call adds nothing. Those without weight are never read.
    """
    table = np.asarray(weights, dtype=np.float64)
    if table.shape[:1] != genotypes.shape[1:] or not np.isfinite(table).all():
        raise InputError(f"Give a finite weight for each of the {genotypes.shape[1]} variants.")
    columns = table[:, None] if table.ndim == 1 else table
    given = _per_variant(genotypes, frequencies)
    if not (used := columns.any(axis=1)).all():
        genotypes, columns, given = genotypes[:, used], columns[used], given[used]

    def add_block(span: slice) -> np.ndarray:
        if isinstance(genotypes, HardCalls):
            packed = genotypes.packed(span)
            values, _ = _filled_codes(packed, len(genotypes), given[span])
            sums = [_sum_codes(packed, values * weight[:, None]) for weight in columns[span].T]
            return np.column_stack(sums)[: len(genotypes)]
        return _sum_dosages(genotypes.read(span), columns[span].T.copy(), given[span]).T

    scores = np.zeros((len(genotypes), columns.shape[1]))
    for block in thread_map(add_block, genotypes.spans(packed=True), "Scoring"):
        scores += block
    return scores[:, 0] if table.ndim == 1 else scores


def centred(
    genotypes: Genotypes, span: slice, frequencies: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """A block less twice its frequencies (its own by default), with 0 for a missing call.

    Returns the variants x people float32 values, which the caller may change, and the frequencies.
    """
    given = np.full(span.stop - span.start, np.nan) if frequencies is None else frequencies
    if not isinstance(genotypes, HardCalls):
        dosages = genotypes.read(span)
        values = np.empty_like(dosages)
        return values, _centre_dosages(dosages, given, values)
    packed = genotypes.packed(span)
    values, used = _filled_codes(packed, len(genotypes), given)
    return unpack(packed, len(genotypes), values - values[:, [MISSING_CODE]]), used


def _per_variant(genotypes: Genotypes, frequencies: ArrayLike | None) -> np.ndarray:
    if frequencies is None:
        return np.full(genotypes.shape[1], np.nan)
    given = np.array(frequencies, dtype=np.float64)
    if given.shape != genotypes.shape[1:] or ((given < 0) | (given > 1)).any():
        raise InputError("Give each variant a frequency from 0 to 1, or NaN for the cohort's own.")
    return given


def _filled_codes(
    packed: np.ndarray, people: int, given: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The count that each code of each variant stands for, and the frequencies used."""
    if np.isnan(given).any():
        own = frequency_of_moments(moments_of_counts(count_packed(packed, everyone(people)))[:, 0])
        given = np.where(np.isnan(given), own, given)
    values = np.tile(COUNT_OF_CODE.astype(np.float64), (len(packed), 1))
    values[:, MISSING_CODE] = np.where(np.isnan(given), 0, 2 * given)
    return values, given


@kernel
def _sum_codes(packed: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Sum each person's values. One look-up serves four variants, and one addition sixteen."""
    variants, width = packed.shape
    sums = np.zeros(4 * width)
    tables, halves = np.empty((4, 256)), np.empty((2, 16))
    squares = np.empty((4, width), dtype=np.uint32)
    keys = squares.view(np.uint8)
    padded = np.zeros((variants + 16, 4))
    for variant in range(variants):
        for code in range(4):
            padded[variant, code] = values[variant, code]
    last = variants - 1
    for start in range(0, variants, 16):
        for quad in range(4):
            first = start + 4 * quad
            for half in range(2):
                for pair in range(16):
                    variant = first + 2 * half
                    halves[half, pair] = padded[variant, pair & 3] + padded[variant + 1, pair >> 2]
            for upper in range(16):
                for lower in range(16):
                    tables[quad, 16 * upper + lower] = halves[0, lower] + halves[1, upper]
            a, b = packed[min(first, last)], packed[min(first + 1, last)]
            c, d = packed[min(first + 2, last)], packed[min(first + 3, last)]
            for byte in range(width):
                squares[quad, byte] = transpose_square(a[byte], b[byte], c[byte], d[byte])
        for person in range(4 * width):
            sums[person] += (tables[0, keys[0, person]] + tables[1, keys[1, person]]) + (
                tables[2, keys[2, person]] + tables[3, keys[3, person]]
            )
    return sums


@kernel
def _sum_dosages(dosages: np.ndarray, weights: np.ndarray, given: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(weights), dosages.shape[1]))
    for variant in range(len(dosages)):
        row = dosages[variant]
        frequency = _frequency(row, given[variant])
        mean = 0.0 if np.isnan(frequency) else 2 * frequency
        for column in range(len(weights)):
            weight = weights[column, variant]
            for person in range(len(row)):
                sums[column, person] += weight * (mean if np.isnan(row[person]) else row[person])
    return sums


@kernel
def _centre_dosages(dosages: np.ndarray, given: np.ndarray, values: np.ndarray) -> np.ndarray:
    frequencies = np.empty(len(dosages))
    for variant in range(len(dosages)):
        row = dosages[variant]
        frequencies[variant] = _frequency(row, given[variant])
        mean = np.float32(2 * frequencies[variant])
        for person in range(len(row)):
            value = row[person] - mean
            values[variant, person] = np.float32(0) if np.isnan(value) else value
    return frequencies


@kernel(fastmath=REORDER_SUMS)
def _frequency(dosages: np.ndarray, given: float) -> float:
    if not np.isnan(given):
        return given
    total = calls = np.float32(0)
    for person in range(len(dosages)):
        is_called = dosages[person] == dosages[person]
        total += dosages[person] if is_called else np.float32(0)
        calls += np.float32(1) if is_called else np.float32(0)
    return np.float64(total) / (2 * calls)
