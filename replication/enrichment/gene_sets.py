"""Gene sets, and the GMT files that hold them."""

from pathlib import Path
from typing import NamedTuple

from replication.runtime.errors import InputError


class GeneSet(NamedTuple):
    """What a set's genes have in common, and their names."""

    description: str
    genes: frozenset[str]


def read_gmt(path: str | Path) -> dict[str, GeneSet]:
    """Gene sets by name. Each line has a name, a description and the genes, separated by tabs."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Unpack it, or save it as UTF-8.") from error

    sets: dict[str, GeneSet] = {}
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        name, *rest = (field.strip() for field in line.split("\t"))
        genes = frozenset(filter(None, rest[1:]))
        if not name or not genes:
            raise InputError(
                f"{path}, line {number}: expected a name, a description and at least one gene, "
                "separated by tabs. Remove any title line, and separate the fields by tabs."
            )
        if name in sets:
            raise InputError(f"{path}, line {number}: a second set is named {name!r}. Rename it.")
        sets[name] = GeneSet(rest[0], genes)
    if not sets:
        raise InputError(f"{path} is empty. A GMT file has one gene set a line.")
    return sets
