"""Tables, figures and verdicts as HTML that reads well in the book and in JupyterLab."""

import base64
import io
import re
from collections.abc import Callable, Iterable, Mapping
from html import escape
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from replication.ledger.claims import Claim

Formats = Mapping[Any, str | Callable[[Any], str]]
LONGEST_TABLE = 50
HEAD_OF_LONG_TABLE = 15
PIXELS_PER_INCH = 160


def caption_html(label: str, caption: str) -> str:
    return (f"<strong>{escape(label)}.</strong> " if label else "") + escape(caption)


def has_labelled_rows(frame: pd.DataFrame) -> bool:
    return any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)


def table_html(
    frame: pd.DataFrame, label: str, caption: str, formats: Formats | None = None
) -> str:
    if unknown := set(formats or ()) - set(frame.columns):
        raise ValueError(f"formats names {sorted(map(str, unknown))}, which the table lacks.")
    if len(frame) > LONGEST_TABLE:
        caption += f" The first {HEAD_OF_LONG_TABLE} of {len(frame):,} rows are shown."
        frame = frame.head(HEAD_OF_LONG_TABLE)
    text = frame.astype(object)
    for position, name in enumerate(frame.columns):
        style = (formats or {}).get(name, _format_cell)
        write = style.format if isinstance(style, str) else style
        column = frame.iloc[:, position]
        text.iloc[:, position] = ["–" if pd.isna(cell) else write(cell) for cell in column]
    if has_labelled_rows(frame) and text.columns.nlevels == 1:
        names = [name or " " * (level + 1) for level, name in enumerate(text.index.names)]
        text = text.rename_axis(index=names, columns=None).reset_index(allow_duplicates=True)
    with pd.option_context("display.max_colwidth", None):
        table = text.to_html(index=has_labelled_rows(text), border=0, justify="left")
    table = re.sub(r"<td>(?=[\d.]+e-\d+<)", '<td class="unbroken">', table)
    return _framed(table, caption_html(label, caption))


def _format_cell(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    if isinstance(cell, Integral):
        return f"{int(cell):,}"
    if isinstance(cell, Real):
        size = abs(float(cell))
        if size == 0 or size >= 1000:
            return f"{cell:,.0f}"
        return f"{cell:.1e}" if size < 0.001 else f"{cell:.3f}" if size < 10 else f"{cell:.1f}"
    return str(cell)


def _framed(table: str, caption: str) -> str:
    heading = f'<p class="table-caption">{caption}</p>' if caption else ""
    return f'<div class="book-table">{heading}<div class="scrolls">{table}</div></div>'


def claims_html(results: Iterable[tuple[Claim, float, int]], caption: str = "") -> str:
    """Published beside ours, from (claim, our value, cohorts behind it)."""
    heads = ["Claim", "Published", "Ours", "Tolerance", "Role", "Verdict"]
    rows = []
    for claim, ours, cohorts in results:
        verdict = claim.verdict(ours, cohorts)
        note = "" if claim.informative(cohorts) else "<br><small>not informative</small>"
        name = escape(claim.description)
        cells = [
            f"{f'<strong>{name}</strong>' if claim.headline else name}"
            f" <small>({escape(claim.place)})</small>",
            escape(claim.published),
            claim.format(ours),
            claim.format_tolerance(cohorts),
            claim.role,
            f'<span class="verdict {verdict}">{verdict}</span>{note}',
        ]
        rows.append("<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>")
    head = "".join(f"<th>{name}</th>" for name in heads)
    table = f'<table class="claims"><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody>'
    return _framed(table + "</table>", escape(caption))


def join_claims(first: str, second: str) -> str:
    """Two results of `claims_html` as one table."""
    return first.partition("</tbody>")[0] + second.partition("<tbody>")[2]


def render_figure(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    metadata = {"Date": None} if kind == "svg" else None
    figure.savefig(buffer, format=kind, dpi=PIXELS_PER_INCH, bbox_inches="tight", metadata=metadata)
    return buffer.getvalue()


def stamp(figure: Figure, text: str) -> None:
    """Write under a figure where its data came from, so that a copy still says so."""
    note = figure.text(1, -0.005, text, ha="right", va="top", fontsize=7, color="#666666")
    note.set_parse_math(False)


def figure_html(png: bytes, label: str, caption: str, alt: str) -> str:
    width = int.from_bytes(png[16:20]) * 100 // PIXELS_PER_INCH  # from the PNG's header
    return (
        f'<figure class="book-figure"><img alt="{escape(alt)}" width="{width}" '
        f'style="max-width:100%" src="data:image/png;base64,{base64.b64encode(png).decode()}">'
        f"<figcaption>{caption_html(label, caption)}</figcaption></figure>"
    )
