"""Every paper's claims at a glance: counts, tables and a forest plot of the headlines."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from replication.ledger import markup
from replication.ledger.claims import Claim
from replication.ledger.spec import PaperSpec
from replication.plots.style import BLUE, GREY, VERMILION, use_style

FARTHEST_SHOWN = 3.0
# Each outcome of a claim, with its marker's colour, shape and filling in the forest plot.
OUTCOMES = {
    "Replicated": (BLUE, "o", BLUE),
    "Differ": (VERMILION, "D", VERMILION),
    "Not informative": (GREY, "s", GREY),
    "Built in": (BLUE, "o", "white"),
    "Built in, yet differ": (VERMILION, "D", "white"),
}


@dataclass(frozen=True)
class Results:
    """Our values for one paper's claims: one for each simulated cohort."""

    spec: PaperSpec
    values: Mapping[str, Sequence[float]]
    # Why each seed that gave no values failed.
    failures: Mapping[int, str] = field(default_factory=dict)

    def rows(self, headline: bool | None = None) -> list[tuple[Claim, float, int]]:
        """Each claim with our mean and the number of cohorts behind it."""
        return [
            (claim, claim.mean(self.values[id]), len(self.values[id]))
            for id, claim in self.spec.claims.items()
            if id in self.values and headline in (None, claim.headline)
        ]

    def counts(self) -> dict[str, int]:
        outcomes = [_outcome(*row) for row in self.rows()]
        return {name: outcomes.count(name) for name in OUTCOMES}


def _outcome(claim: Claim, ours: float, cohorts: int) -> str:
    holds = claim.verdict(ours, cohorts) == "holds"
    if claim.role != "predicted":
        return "Built in" if holds else "Built in, yet differ"
    if not holds:
        return "Differ"
    return "Replicated" if claim.informative(cohorts) else "Not informative"


def summary_html(papers: Sequence[Results]) -> str:
    table = pd.DataFrame([{"Paper": paper.spec.title, **paper.counts()} for paper in papers])
    return markup.table_html(
        table,
        "",
        "Claims by outcome. The first three columns are predictions: nothing was tuned to them. "
        "Built-in claims were given to the simulator or used to calibrate it, and do not count.",
    )


def paper_html(paper: Results) -> str:
    """A paper's count of replicated claims, its headlines, and its other claims folded away."""
    counts = paper.counts()
    predicted = counts["Replicated"] + counts["Differ"] + counts["Not informative"]
    html = (
        f"<p><strong>Replicated: {counts['Replicated']} of {predicted} predicted claims.</strong> "
        f"Differing: {counts['Differ']}. Agreeing, but not informative: "
        f"{counts['Not informative']}. Inputs and calibration targets, which do not count: "
        f"{len(paper.rows()) - predicted}.</p>"
    )
    html += markup.claims_html(paper.rows(headline=True), "The headlines.")
    if others := paper.rows(headline=False):
        html += (
            f"<details><summary>The other {len(others)} claims</summary>"
            f"{markup.claims_html(others)}</details>"
        )
    return html


def citation_html(spec: PaperSpec) -> str:
    doi = escape(spec.doi)
    link = f' <a href="https://doi.org/{doi}">doi:{doi}</a>' if doi else ""
    return f'<p class="citation-line">{escape(spec.citation)}{link}</p>'


def forest_figure(papers: Sequence[Results]) -> Figure:
    """Each headline's distance from the published value, in units of its tolerance."""
    use_style()
    heights = [len(paper.rows(headline=True)) + 1.5 for paper in papers]
    figure = Figure(figsize=(8.5, 0.2 * sum(heights) + 1.3))
    axes = figure.subplots(len(papers), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for paper, ax in zip(papers, axes, strict=True):
        _plot_headlines(paper, ax)
    axes[-1].set_xlabel("Ours minus published, in tolerances")
    keys = [
        ("predicted, holds", *OUTCOMES["Replicated"]),
        ("holds, not informative", *OUTCOMES["Not informative"]),
        ("calibrated or input", *OUTCOMES["Built in"]),
        ("differs", *OUTCOMES["Differ"]),
    ]
    handles = [
        Line2D([], [], ls="", label=label, color=colour, marker=marker, mfc=face)
        for label, colour, marker, face in keys
    ]
    figure.legend(handles=handles, loc="outside upper right", ncols=len(keys))
    return figure


def _plot_headlines(paper: Results, ax: Axes) -> None:
    rows = paper.rows(headline=True)
    ax.axvspan(-1, 1, color="#e8eef4")
    ax.axvline(0, color="black", lw=0.6)
    for row, (claim, ours, cohorts) in enumerate(rows):
        gap = claim.gap(ours) / claim.tolerance(cohorts)
        colour, marker, face = OUTCOMES[_outcome(claim, ours, cohorts)]
        if abs(gap) > FARTHEST_SHOWN:
            marker = ">" if gap > 0 else "<"
        shown = np.clip(gap, -FARTHEST_SHOWN, FARTHEST_SHOWN)
        ax.plot([0, shown], [row, row], color=colour, lw=0.8)
        ax.plot(shown, row, marker, color=colour, mfc=face, ms=5.5)
        values = f"{claim.published} / {claim.format(ours)}"
        ax.text(1.02, row, values, transform=ax.get_yaxis_transform(), va="center", fontsize=8)
    labels = [textwrap.shorten(claim.description, 66, placeholder="…") for claim, _, _ in rows]
    ax.set_yticks(range(len(rows)), labels, fontsize=8)
    ax.set(xlim=(-FARTHEST_SHOWN - 0.2, FARTHEST_SHOWN + 0.2), ylim=(len(rows) - 0.3, -0.7))
    ax.set_title(paper.spec.title, fontweight="bold", fontsize=9.5, x=0, ha="right")
    ax.text(
        1.02, 1, "paper / ours", transform=ax.transAxes, va="bottom", fontsize=8, style="italic"
    )
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
