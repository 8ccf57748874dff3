"""Read a score: a PGS Catalog file, a plain table of weights, or a model saved by `fit`."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from replication.genotypes.tables import find_column, is_missing, numbers, read_table, read_text
from replication.genotypes.variants import TEXT
from replication.runtime.errors import InputError
from replication.scoring.model import (
    GENOTYPE_WEIGHTS,
    MODEL_KEY,
    NO_ALLELE,
    NO_WEIGHT,
    Model,
    check_version,
)
from replication.scoring.weight_scale import Scale, log_weights

# Each column's usual names, in order of preference.
_NAMES = {
    "id": "rsID ID SNP variant variant_id snp_id rs_id marker MarkerName name",
    "chromosome": "chr_name CHROM chr chromosome",
    "position": "chr_position POS position BP base_pair_location",
    "effect": "effect_allele EA risk_allele tested_allele counted_allele A1 allele allele1",
    "other": "other_allele reference_allele non_effect_allele NEA OA A2 allele2 allele0",
    "weight": "effect_weight weight beta log_OR logOR ln_OR lnOR log(OR) ln(OR) effect effect_size",
    "ratio": "OR odds_ratio oddsratio HR hazard_ratio",
    "frequency": "allelefrequency_effect effect_allele_frequency EAF A1_FREQ A1FREQ AF1 RAF",
}
_POSITION_ON_BUILD = re.compile(r"(?:pos|position|bp)_?(hg\d+|grch\d+|b\d+)", re.IGNORECASE)
_LONGEST_HEADER = 20_000
_PER_GENOTYPE = [f"dosage_{copies}_weight" for copies in range(3)]
_FLAGS = {"true": True, "t": True, "yes": True, "y": True, "1": True}
_FLAGS |= {"false": False, "f": False, "no": False, "n": False, "0": False, "": False}


def read_weights(path: Path | str, scale: Scale | None = None) -> Model:
    """The file's score. `scale` says whether its weight column holds logs or odds ratios."""
    path = Path(path)
    text = read_text(path)
    if re.match(r"\s*\{", text):
        from replication.scoring.saved import parse_model

        return parse_model(text, path)
    metadata = _metadata(text[:_LONGEST_HEADER])
    del text
    if is_fitted := MODEL_KEY in metadata:
        check_version(metadata[MODEL_KEY], path)
    sheet = _Sheet(path)
    notes = _check_length(sheet, metadata, is_fitted)
    identity, build = _identity(sheet, metadata)
    weights, weight_notes = _weights(sheet, metadata, "log" if is_fitted else scale)
    variants = pd.concat([identity, weights], axis=1)
    variants["FREQUENCY"] = _frequencies(sheet, is_fitted)
    variants["REFUSED"] = _refusals(sheet, variants, is_fitted)
    return Model(variants, (), metadata | {"build": build}, (*notes, *weight_notes), is_fitted)


class _Sheet:
    """A table whose columns are asked for by any of their names, and are blank if absent."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.table = read_table(path)
        if not self.find("effect") and self.table.shape[1] == 3 and self._starts_with_data():
            # PLINK's own layout has no header.
            self.table = read_table(path, header=False).set_axis(["ID", "A1", "weight"], axis=1)

    def find(self, name: str) -> str | None:
        return find_column(self.table, *_NAMES.get(name, name).split())

    def text(self, name: str) -> pd.Series:
        if (column := self.find(name)) is None:
            return pd.Series("", self.table.index, dtype=TEXT)
        return self.table[column].mask(is_missing(self.table[column]), "")

    def numbers(self, name: str) -> pd.Series:
        if (column := self.find(name)) is None:
            return pd.Series(np.nan, self.table.index)
        return numbers(self.table, column, self.path)

    def flag(self, name: str) -> pd.Series:
        if self.find(name) is None:
            return pd.Series(False, self.table.index)
        flags = self.text(name).str.lower().map(_FLAGS)
        self.refuse(flags.isna(), name, "write TRUE or FALSE")
        return flags.astype(bool)

    def refuse(self, faulty: pd.Series, name: str, fix: str) -> None:
        if faulty.any():
            line, column = faulty.idxmax(), self.find(name)
            raise InputError(
                f"{self.path}, line {line}: {column} is {self.table.loc[line, column]!r}; {fix}."
            )

    def lacks(self, what: str, names: str) -> InputError:
        return InputError(
            f"{self.path} has no column for {what}. Name one {names}. "
            f"Its columns are: {', '.join(self.table.columns[:30])}."
        )

    def _starts_with_data(self) -> bool:
        return bool(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", self.table.columns[2]))


def _metadata(header: str) -> dict[str, str]:
    """`#genome_build=GRCh37` in format 2, and `# Original Genome Build = GRCh37` in format 1."""
    pairs = re.findall(r'^"?# ?([\w ]+?) *= *(.*?)[\t ,;"]*$', header, re.MULTILINE)
    return {key.lower().replace(" ", "_"): value for key, value in pairs}


def _check_length(sheet: _Sheet, metadata: dict[str, str], is_fitted: bool) -> list[str]:
    stated = metadata.get("variants_number", metadata.get("number_of_variants", ""))
    if not stated.isdecimal() or int(stated) == len(sheet.table):
        return []
    problem = f"{sheet.path} has {len(sheet.table):,} rows, and its header says {int(stated):,}."
    if is_fitted:
        raise InputError(f"{problem} It was cut short or edited: copy it again.")
    return [f"Warning: {problem} Unless it is meant as an extract, it was cut short."]


def _identity(sheet: _Sheet, metadata: dict[str, str]) -> tuple[pd.DataFrame, str]:
    """Each row's IDs, position and alleles, and the positions' genome build."""
    chromosome, position = "chromosome", "position"
    build = metadata.get("genome_build", metadata.get("original_genome_build", "NR"))
    if sheet.find("hm_pos"):
        # The author's positions may be on another build, so they never fill a gap in these.
        chromosome, position, build = "hm_chr", "hm_pos", metadata.get("hmpos_build", "NR")
    elif not sheet.find(position):
        named = [found for name in sheet.table if (found := _POSITION_ON_BUILD.fullmatch(name))]
        position, build = named[0].group(0, 1) if len(named) == 1 else (position, build)
    if not (sheet.find("id") or sheet.find(chromosome) and sheet.find(position)):
        raise sheet.lacks("the variant", "rsID, or two chr_name and chr_position")
    if not sheet.find("effect"):
        raise sheet.lacks("the allele that the weight counts", "effect_allele")

    ids, chromosomes, places = sheet.text("id"), sheet.text(chromosome), sheet.numbers(position)
    sheet.refuse((places % 1 > 0) | (places < 0) | (places > 2**32), position, "give a base pair")
    if not sheet.find(position) and (has_colon := ids.str.contains(":")).any():
        spelled = ids[has_colon].str.extract(r"^(\w+):(\d{1,10})(?:[:_]|$)")
        chromosomes = spelled[0].astype(TEXT).reindex(ids.index).fillna(chromosomes)
        places = spelled[1].astype(float).reindex(ids.index)

    effect, other = sheet.text("effect").str.upper(), sheet.text("other").str.upper()
    reference, alternative = sheet.text("REF").str.upper(), sheet.text("ALT").str.upper()
    for guess in (
        reference.mask(reference == effect, alternative),
        sheet.text("hm_inferOtherAllele"),
    ):
        if (guess != "").any():
            other = other.mask(other == "", guess)
    columns = {
        "ID": ids,
        "SECOND_ID": sheet.text("hm_rsID"),
        "CHROM": chromosomes,
        "EFFECT": effect,
        "OTHER": other.mask(other.str.contains("[/,]"), ""),
    }
    return pd.DataFrame(columns).assign(POS=places.fillna(0).astype(int)), build


def _weights(
    sheet: _Sheet, metadata: dict[str, str], scale: Scale | None
) -> tuple[pd.DataFrame, list[str]]:
    """The weights of 0, 1 and 2 copies."""
    if not any(map(sheet.find, ["weight", "ratio", *_PER_GENOTYPE])):
        raise sheet.lacks("the weight", "effect_weight, or OR for odds ratios")
    labels = sheet.text("weight_type")
    labels = labels.mask(labels == "", metadata.get("weight_type", ""))
    given = sheet.numbers("weight")
    # Beside a weight, an odds ratio is only a remark, and may be any text.
    ratios = sheet.numbers("ratio") if given.isna().any() else _loosely(sheet.text("ratio"))
    weight, notes = log_weights(given, ratios, labels, scale, sheet.path)

    dominant, recessive = sheet.flag("is_dominant"), sheet.flag("is_recessive")
    sheet.refuse(dominant & recessive, "is_recessive", "a row cannot be dominant too")
    one, two = weight.mask(recessive, 0.0), weight.where(dominant | recessive, 2 * weight)
    table = pd.DataFrame(dict(zip(GENOTYPE_WEIGHTS, (0.0, one, two), strict=True)))

    by_genotype = pd.concat(map(sheet.numbers, _PER_GENOTYPE), axis=1, keys=GENOTYPE_WEIGHTS)
    if (own := by_genotype.notna().any(axis=1)).any():
        stacked = by_genotype[own].melt(ignore_index=False)["value"]
        logs, more = log_weights(
            stacked, stacked * np.nan, labels[stacked.index], scale, sheet.path
        )
        table[own], notes = logs.to_numpy().reshape(3, -1).T, notes + more
    kinds = {"dominant": dominant, "recessive": recessive, "per-genotype": own}
    notes += [
        f"Rows with {kind} weights: {rows.sum():,}." for kind, rows in kinds.items() if rows.any()
    ]
    return table, notes


def _loosely(text: pd.Series) -> pd.Series:
    return pd.to_numeric(text[text != ""], errors="coerce").astype(float).reindex(text.index)


def _frequencies(sheet: _Sheet, is_fitted: bool) -> pd.Series:
    values = sheet.numbers("frequency")
    if is_fitted and not sheet.find("frequency"):
        raise sheet.lacks("the frequencies that it was saved with", "allelefrequency_effect")
    faulty = (values < 0) | (values > 1) | (values.isna() & is_fitted)
    sheet.refuse(faulty, "frequency", "give a share from 0 to 1")
    return values


def _refusals(sheet: _Sheet, variants: pd.DataFrame, is_fitted: bool) -> np.ndarray:
    """Why a row cannot be scored, or nothing."""
    effect = sheet.text("effect")
    reasons = {
        "interaction": sheet.flag("is_interaction") | sheet.text("id").str.contains("_x_"),
        "diplotype": sheet.flag("is_diplotype"),
        "haplotype": sheet.flag("is_haplotype"),
        "HLA allele or amino acid": effect.str.contains(r"^HLA|.\*\d"),
        "has inclusion criteria": sheet.text("inclusion_criteria") != "",
        NO_WEIGHT: variants[GENOTYPE_WEIGHTS].isna().any(axis=1),
        NO_ALLELE: (effect == "") & (not is_fitted),
    }
    masks = [mask.to_numpy(dtype=bool) for mask in reasons.values()]
    return np.array([*reasons, ""], dtype=object)[np.select(masks, range(len(masks)), -1)]
