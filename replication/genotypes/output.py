"""Result tables as tab-separated text, quickly at millions of rows."""

import sys
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa

from replication.genotypes.variants import TEXT
from replication.runtime.kernels import kernel
from replication.runtime.threads import thread_map

_CHUNK = 2**14
_TEXT, _WHOLE, _REAL = range(3)
_WIDEST_NUMBER = 24
_POWERS = 10.0 ** np.arange(-308, 309)
_SMALLEST = np.finfo(float).tiny
_TAB, _NEWLINE, _SPACE, _ZERO, _MINUS, _PLUS, _POINT, _E = b"\t\n 0-+.e"
_NA, _INF = (np.frombuffer(word, dtype=np.uint8) for word in (b"NA", b"inf"))


def write_rows(
    frame: pd.DataFrame, path: Path | None, header: bool = True, digits: int = 6
) -> None:
    """Write to a file, or to standard output, with `digits` significant digits and NA if missing.

    Give it a draft from `atomic_path`: it replaces what is there.
    """
    if path is None:
        sys.stdout.flush()
        _write(frame, sys.stdout.buffer, header, digits)
        sys.stdout.buffer.flush()
    else:
        with path.open("wb") as file:
            _write(frame, file, header, digits)


def fill_blanks(frame: pd.DataFrame, fillers: dict[str, str]) -> pd.DataFrame:
    """Give these columns' empty cells a text. `DataFrame.replace` takes longer than writing."""
    texts = {name: frame[name].astype(TEXT) for name in fillers}
    blanks = {name: (text == "").fillna(False) for name, text in texts.items()}
    return frame.assign(
        **{name: texts[name].mask(blank, fillers[name]) for name, blank in blanks.items()}
    )


def _write(frame: pd.DataFrame, file: BinaryIO, header: bool, digits: int) -> None:
    if header:
        file.write(("\t".join(map(str, frame.columns)) + "\n").encode())
    kinds = np.array([{"f": _REAL, "i": _WHOLE}.get(t.kind, _TEXT) for t in frame.dtypes])
    columns = [column for _, column in frame.items()]
    texts = [_as_text(column) for column, kind in zip(columns, kinds, strict=True) if kind == _TEXT]
    values = [
        column.to_numpy(dtype=float, na_value=np.nan)
        for column, kind in zip(columns, kinds, strict=True)
        if kind != _TEXT
    ]

    def format_chunk(start: int) -> np.ndarray:
        stop = min(start + _CHUNK, len(frame))
        table = np.array([column[start:stop] for column in values]).reshape(-1, stop - start)
        offsets, letters, used = np.empty((len(texts), stop - start + 1), np.int64), [], 0
        for place, (ends, characters) in enumerate(texts):
            offsets[place] = ends[start : stop + 1] + (used - ends[start])
            letters.append(characters[ends[start] : ends[stop]])
            used += len(letters[-1])
        return _format(kinds, table, offsets, np.concatenate([_NA[:0], *letters]), digits)

    for chunk in thread_map(format_chunk, range(0, len(frame), _CHUNK), "Writing"):
        file.write(chunk.data)


def _as_text(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell begins, and all cells' UTF-8 bytes end to end."""
    cells = pa.array(column.astype(TEXT).array, pa.large_string()).fill_null("NA")
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    _, offsets, characters = cells.buffers()
    return np.frombuffer(offsets, np.int64)[cells.offset :], np.frombuffer(characters, np.uint8)


@kernel
def _format(
    kinds: np.ndarray, values: np.ndarray, offsets: np.ndarray, letters: np.ndarray, digits: int
) -> np.ndarray:
    rows = values.shape[1]
    out = np.empty(len(letters) + rows * (len(kinds) + len(values) * _WIDEST_NUMBER), np.uint8)
    end = 0
    for row in range(rows):
        text = number = 0
        for kind in kinds:
            if kind == _TEXT:
                place, stop = offsets[text, row], offsets[text, row + 1]
                # Unsigned indices skip the test for negative ones. Tabs and newlines become spaces.
                while place < stop:
                    out[np.uint64(end)] = max(letters[np.uint64(place)], _SPACE)
                    place, end = place + 1, end + 1
                text += 1
            else:
                end = _put_number(out, end, values[number, row], kind, digits)
                number += 1
            out[end] = _TAB
            end += 1
        out[end - 1] = _NEWLINE
    return out[:end]


@kernel(inline="always")
def _put_number(out: np.ndarray, end: int, value: float, kind: int, digits: int) -> int:
    """Write a number as `%g` does, and return where it ends."""
    if value < 0:
        out[end], end, value = _MINUS, end + 1, -value
    if not np.isfinite(value):
        for letter in _NA if np.isnan(value) else _INF:
            out[end], end = letter, end + 1
        return end
    if kind == _WHOLE or value < _SMALLEST:
        return _put_digits(out, end, int(value), 1, 0)
    # From the binary exponent, since 78913 / 2**18 is log10(2).
    exponent = ((np.float64(value).view(np.int64) >> 52) - 1023) * 78913 >> 18
    exponent += value >= _POWERS[np.uint64(309 + exponent)]
    mantissa = int(np.rint(value / _POWERS[308 + exponent] * _POWERS[307 + digits]))
    if mantissa >= _POWERS[308 + digits]:
        mantissa, exponent = mantissa // 10, exponent + 1
    is_plain = -4 <= exponent < digits
    decimals = digits - 1 - (exponent if is_plain else 0)
    while decimals and mantissa % 10 == 0:
        mantissa, decimals = mantissa // 10, decimals - 1
    end = _put_digits(out, end, mantissa, decimals + 1, decimals)
    if is_plain:
        return end
    out[end], out[end + 1] = _E, _MINUS if exponent < 0 else _PLUS
    return _put_digits(out, end + 2, abs(exponent), 2, 0)


@kernel(inline="always")
def _put_digits(out: np.ndarray, end: int, number: int, least: int, decimals: int) -> int:
    length = least
    while number >= _POWERS[np.uint64(308 + length)]:
        length += 1
    end += length + (decimals > 0)
    place, rest, ten = end, np.uint64(number), np.uint64(10)
    for digit in range(length):
        if digit == decimals and decimals:
            place -= 1
            out[place] = _POINT
        place -= 1
        out[np.uint64(place)] = np.uint64(_ZERO) + rest % ten
        rest //= ten
    return end
