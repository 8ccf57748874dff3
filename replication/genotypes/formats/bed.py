"""PLINK 1 file sets: .bed, .bim and .fam."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from replication.genotypes.formats.mapped import MappedRows
from replication.genotypes.matrix import Genotypes, HardCalls
from replication.genotypes.output import fill_blanks, write_rows
from replication.genotypes.packing import packed_width, transpose
from replication.genotypes.tables import numbers, read_columns
from replication.genotypes.variants import UNKNOWN_ALLELE, variant_table
from replication.runtime.errors import InputError
from replication.runtime.threads import thread_count, thread_map

VARIANT_MAJOR, SAMPLE_MAJOR = b"\x6c\x1b\x01", b"\x6c\x1b\x00"
FAM_COLUMNS = ["FID", "IID", "PAT", "MAT", "SEX", "PHENO1"]
BIM_COLUMNS = ["CHROM", "ID", "CM", "POS", "A1", "A2"]


def read_bed(path: Path) -> HardCalls:
    fam, bim = path.with_suffix(".fam"), path.with_suffix(".bim")
    people, variants = read_columns(fam, FAM_COLUMNS), _read_bim(bim)
    with path.open("rb") as file:
        magic = file.read(3)
    if magic not in (VARIANT_MAJOR, SAMPLE_MAJOR):
        raise InputError(f"{path} is not a PLINK 1 .bed file: it begins with the wrong bytes.")
    rows, columns = (variants, people) if magic == VARIANT_MAJOR else (people, variants)
    shape = len(rows), packed_width(len(columns))
    if (size := path.stat().st_size) != (expected := 3 + shape[0] * shape[1]):
        raise InputError(
            f"{path} has {size:,} bytes, but the {len(people):,} people of {fam.name} and the "
            f"{len(variants):,} variants of {bim.name} need {expected:,}. One of the three is cut "
            "short, or belongs to another set."
        )
    source = MappedRows(path, shape, "uint8", offset=3)
    if unused := -len(columns) % 4:
        # Too few lines can leave the size right. Calls in the padding give that away.
        padding = source[:1000][:, -1] >> 8 - 2 * unused
        if len(np.unique(padding)) > 2:
            short = fam if magic == VARIANT_MAJOR else bim
            raise InputError(f"{path} holds more calls than {short} has lines. Restore that file.")
    if magic == SAMPLE_MAJOR:
        return HardCalls(transpose(source[:], len(variants)), people, variants)
    return HardCalls(source, people, variants)


def write_bed(genotypes: Genotypes, people: pd.DataFrame, bed: Path, bim: Path, fam: Path) -> None:
    write_rows(people[FAM_COLUMNS].replace({"NA": "-9"}), fam, header=False)
    variants = fill_blanks(
        genotypes.variants, {"CHROM": "0", "A1": UNKNOWN_ALLELE, "A2": UNKNOWN_ALLELE}
    )
    write_rows(variants.assign(CM=0)[BIM_COLUMNS], bim, header=False)
    used_bits = 0xFF >> 2 * (-len(genotypes) % 4)
    with bed.open("wb") as file:
        file.write(VARIANT_MAJOR)
        for packed in thread_map(genotypes.packed, genotypes.spans(packed=True), "Writing"):
            block = packed.copy()
            block[:, -1] &= used_bits
            file.write(block.data)


def _read_bim(path: Path) -> pd.DataFrame:
    types = dict.fromkeys(BIM_COLUMNS, pa.large_string()) | {"POS": pa.int64()}
    try:
        # Files as PLINK writes them are read several times faster this way.
        table = csv.read_csv(
            path,
            csv.ReadOptions(column_names=BIM_COLUMNS, use_threads=thread_count() > 1),
            csv.ParseOptions(delimiter="\t", quote_char=False),
            csv.ConvertOptions(column_types=types, null_values=[]),
        )
        frame = table.drop_columns("CM").combine_chunks().to_pandas(types_mapper=_text_type)
        if not frame["A2"].str.endswith(" ").any():
            return variant_table(*(frame[name] for name in ["CHROM", "POS", "ID", "A1", "A2"]))
    except (pa.ArrowInvalid, FileNotFoundError):
        pass
    frame = read_columns(path, BIM_COLUMNS)
    frame = frame.assign(POS=numbers(frame, "POS", path).fillna(0)).reset_index(drop=True)
    return variant_table(*(frame[name] for name in ["CHROM", "POS", "ID", "A1", "A2"]))


def _text_type(arrow_type: pa.DataType) -> pd.StringDtype | None:
    return pd.StringDtype("pyarrow") if arrow_type == pa.large_string() else None
