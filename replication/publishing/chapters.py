"""The folders under `notebooks/`, each a paper's chapter or a group of teaching pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from replication.ledger.spec import PaperSpec, read_spec
from replication.runtime import InputError
from replication.runtime.fingerprint import is_notebook


@dataclass(frozen=True)
class Chapter:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def is_paper(self) -> bool:
        return (self.folder / "paper.toml").is_file()

    @cached_property
    def spec(self) -> PaperSpec | None:
        return read_spec(self.folder) if self.is_paper else None

    @property
    def notebooks(self) -> list[Path]:
        return sorted(filter(is_notebook, self.folder.iterdir()))

    @property
    def headline_notebooks(self) -> list[Path]:
        claims = self.spec.claims.values() if self.spec else ()
        wanted = {claim.notebook for claim in claims if claim.headline}
        return [path for path in self.notebooks if path.stem in wanted]

    @property
    def pages(self) -> list[Path]:
        """In reading order: `index.md`, the notebooks, then any other Markdown."""
        prose = sorted(self.folder.glob("*.md"))
        opening = [path for path in prose if path.stem == "index"]
        return opening + self.notebooks + [path for path in prose if path.stem != "index"]


def find_chapters(source: Path, names: Sequence[str] = ()) -> list[Chapter]:
    """The named chapters of a source folder, or all of them, papers in their stated order."""
    root = source.resolve() / "notebooks"
    folders = sorted(root.glob("[!._]*/")) if root.is_dir() else []
    found = {f.name: Chapter(f) for f in folders if f.is_dir() and Chapter(f).pages}
    if not found:
        raise InputError(f"{root} holds no chapter. --source names the folder above notebooks/.")
    if unknown := [name for name in names if name not in found]:
        raise InputError(f"{root} has no chapter {unknown[0]!r}. It has: {', '.join(found)}.")
    chosen = [chapter for name, chapter in found.items() if not names or name in names]
    return sorted(chosen, key=lambda chapter: chapter.spec.order if chapter.spec else 0)
