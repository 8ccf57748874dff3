"""Lay out the files that Sphinx renders: pages, executed notebooks, scoreboards and contents."""

import copy
import json
import posixpath
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from replication.ledger import markup, scoreboard
from replication.ledger.records import RECORD_KEY
from replication.ledger.scoreboard import Results
from replication.publishing.chapters import Chapter
from replication.publishing.report import replicates_html
from replication.runtime import Settings
from replication.runtime.fingerprint import source_files

_LINK = re.compile(r"\[([^\[\]]+)\]\((?!\w+:)([^)#\s]+\.(?:py|md))(#[^)\s]*)?\)")
_FOREST_ALT = (
    "Forest plot with one row for each headline. A marker shows how far our value lies from the "
    "published one, and a shaded band shows the tolerance. The tables give the same numbers."
)


@dataclass(frozen=True)
class Stage:
    book: Path
    chapters: Sequence[Chapter]
    executed: Mapping[Path, NotebookNode]
    results: Mapping[str, Results]
    replicates: Sequence[Results]
    settings: Settings

    def files(self) -> dict[str, bytes]:
        files = {
            p.relative_to(self.book).as_posix(): p.read_bytes() for p in source_files(self.book)
        }
        files["_toc.yml"] = json.dumps(self._contents(files.pop("contents.toml"))).encode()
        fillings = self._scoreboard(files)
        for name in [name for name in files if name.endswith(".md")]:
            files[name] = self._prose(files[name].decode(), f"book/{name}", fillings)
        for chapter in self.chapters:
            for page in chapter.pages:
                origin = f"notebooks/{chapter.name}/{page.name}"
                if page.suffix == ".py":
                    files[_staged(origin)] = self._notebook(self.executed[page], origin)
                else:
                    text = page.read_text(encoding="utf-8")
                    files[_staged(origin)] = self._prose(text, origin, self._opening(chapter))
        return files

    def _opening(self, chapter: Chapter) -> dict[str, str]:
        if chapter.spec is None:
            return {}
        table = scoreboard.paper_html(self.results[chapter.name])
        return {"scoreboard": _raw(scoreboard.citation_html(chapter.spec) + table)}

    def _scoreboard(self, files: dict[str, bytes]) -> dict[str, str]:
        papers = list(self.results.values())
        if not papers:
            nothing = dict.fromkeys(["forest", "claims", "replicates", "papers"], "")
            return {**nothing, "summary": "This build holds no paper."}
        figure = scoreboard.forest_figure(papers)
        markup.stamp(figure, self.settings.provenance)
        files["scoreboard.png"] = markup.render_figure(figure, "png")
        sections = [f"### {p.spec.title}\n\n{_raw(scoreboard.paper_html(p))}" for p in papers]
        return {
            "summary": _raw(scoreboard.summary_html(papers)),
            "forest": f"![{_FOREST_ALT}](scoreboard.png)",
            "claims": "\n\n".join(sections),
            "replicates": _raw(replicates_html(self.replicates, self.settings)),
            "papers": _raw("".join(scoreboard.citation_html(paper.spec) for paper in papers)),
        }

    def _prose(self, text: str, origin: str, fillings: Mapping[str, str]) -> bytes:
        text = self._relink(text, origin)
        for name, filling in fillings.items():
            text = text.replace(f"\n{{{{{name}}}}}\n", f"\n{filling}\n")
        return self._under_title(text, "").encode()

    def _notebook(self, executed: NotebookNode, origin: str) -> bytes:
        notebook = copy.deepcopy(executed)
        seconds = notebook.metadata.pop("seconds")
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = self._relink(cell.source, origin)
            elif cell.cell_type == "code":
                cell.outputs = _for_readers(cell.outputs)
        length = f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:.0f} minutes"
        note = f'<p class="running-time">Running time in this build: {length}.</p>'
        notebook.cells[0].source = self._under_title(notebook.cells[0].source, note)
        return nbformat.writes(notebook).encode()

    def _under_title(self, text: str, note: str) -> str:
        if caveats := escape("; ".join(self.settings.caveats)):
            note += f'<p class="caveat"><strong>Not the replication</strong> ({caveats}).</p>'
        if not note:
            return text
        return re.sub(r"(?m)^# .*$", lambda title: f"{title[0]}\n\n{note}\n", text, count=1)

    def _relink(self, text: str, origin: str) -> str:
        """Pages link to each other's source files; point those links at the staged pages.

        A link into a chapter that this build leaves out becomes plain text.
        """
        built = {chapter.name for chapter in self.chapters}

        def relink(link: re.Match[str]) -> str:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(origin), link[2]))
            if target.startswith("notebooks/") and target.split("/")[1] not in built:
                return link[1]
            here = posixpath.dirname(f"/{_staged(origin)}")
            return f"[{link[1]}]({posixpath.relpath(f'/{_staged(target)}', here)}{link[3] or ''})"

        return _LINK.sub(relink, text)

    def _contents(self, layout: bytes) -> dict[str, object]:
        parts = tomllib.loads(layout.decode())["part"]
        placed = {name for part in parts for name in part.get("folders", [])}
        contents = []
        for part in parts:
            by_name = {chapter.name: chapter for chapter in self.chapters}
            chapters = [by_name[name] for name in part.get("folders", []) if name in by_name]
            if part.get("other_folders"):
                chapters += [chapter for chapter in self.chapters if chapter.name not in placed]
            entries: list[dict[str, object]] = [{"file": page} for page in part.get("pages", [])]
            entries += [entry for chapter in chapters for entry in _entries(chapter)]
            if entries:
                contents.append({"caption": part["caption"], "chapters": entries})
        return {"format": "jb-book", "root": "index", "parts": contents}


def _for_readers(outputs: Sequence[NotebookNode]) -> list[NotebookNode]:
    """A cell's outputs without their records, and with neighbouring claims in one table."""
    shown: list[NotebookNode] = []
    follows_claims = False
    for output in outputs:
        is_claims = "claims" in output.get("metadata", {}).pop(RECORD_KEY, {})
        if is_claims and follows_claims:
            table = shown[-1].data
            table["text/html"] = markup.join_claims(table["text/html"], output.data["text/html"])
            table["text/plain"] += "\n" + output.data["text/plain"]
        else:
            shown.append(output)
        follows_claims = is_claims
    return shown


def _entries(chapter: Chapter) -> list[dict[str, object]]:
    first, *rest = [{"file": f"{chapter.name}/{page.stem}"} for page in chapter.pages]
    if chapter.pages[0].stem == "index" and rest:
        return [{**first, "sections": rest}]
    return [dict(entry) for entry in (first, *rest)]


def _staged(origin: str) -> str:
    return re.sub(r"\.py$", ".ipynb", origin.partition("/")[2])


def _raw(html: str) -> str:
    return f"```{{raw}} html\n{html}\n```"
