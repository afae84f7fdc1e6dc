"""The tables of the page that follow the clusters' cards."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from .._describe.arrangement import FEW, by_trouble, selection_remark
from .._describe.outcomes import Outcome
from .._describe.text import format_amounts, format_share, shorten
from .._utils.typing import Table
from .markup import Markup, joined, tag

N_PAIRS, N_COLUMNS = 12, 200
# An outcome differs between the clusters if its p-value is below this.
SIGNIFICANT = 0.01
BETWEEN = {
    "separated": "few rows",
    "overlapping": "fewer rows than in either",
    "continuous": "no sign of fewer rows",
}


def figure_cell(text: str) -> Markup:
    """Return a cell whose text is never broken."""
    return tag("td", text, class_="number")


def table(titles: Sequence[str], n_left: int, *groups: Iterable[Markup]) -> Markup:
    """Return a table with words in its first `n_left` columns, and then figures."""
    head = (
        tag("th", title, scope="col", class_="number" if j >= n_left else None)
        for j, title in enumerate(titles)
    )
    bodies = (tag("tbody", rows) for rows in groups)
    return tag(
        "div", tag("table", tag("thead", tag("tr", head)), bodies), class_="wide"
    )


def note(text: str) -> Markup:
    """Return a remark in small print."""
    return tag("p", text, class_="note")


def outcomes_section(outcomes: list[Outcome], clusters: Table) -> Markup | None:
    """Return a small table for each column that did not make the clusters."""
    if not outcomes:
        return None
    shown = by_trouble(clusters["share"], FEW)
    remark = selection_remark(len(shown), len(clusters["label"]), "largest")
    return joined(
        tag("h2", "Outcomes"),
        note(
            "These columns did not shape the clusters, so a difference in them is a "
            "finding. The likely range is a 95% confidence interval."
            + f" The tables show {remark}."
            * bool(remark)
        ),
        tag("div", (_outcome(one, clusters, shown) for one in outcomes), class_="grid"),
    )


def _outcome(outcome: Outcome, clusters: Table, shown: Iterable[int]) -> Markup:
    def row(c: int) -> Markup:
        values = np.array([outcome.means[c], outcome.lows[c], outcome.highs[c]])
        known = values[np.isfinite(values)]
        if outcome.kind == "share":
            texts = [f"{max(value, 0):.1%}" for value in known]
        else:
            texts = format_amounts(known, outcome.kind) if len(known) else []
        return tag(
            "tr",
            tag("th", shorten(clusters["label"][c], 60), scope="row"),
            figure_cell(texts[0] if texts else ""),
            tag("td", " to ".join(texts[1:]), class_="range"),
        )

    titles = "Cluster", "Rate" if outcome.kind == "share" else "Mean", "Likely range"
    if outcome.p_value < SIGNIFICANT:
        finding = "The clusters differ by more than chance would explain."
    else:
        finding = "The differences between the clusters may be chance."
    return tag(
        "section",
        tag("h3", shorten(outcome.name, 80)),
        table(titles, 1, map(row, shown)),
        note(finding),
    )


def boundaries_section(boundaries: Table) -> Markup | None:
    """Return the verdicts on neighbouring clusters, the least clear first."""
    order = np.argsort(boundaries["strength"], kind="stable")
    if not len(order):
        return None
    a, b = boundaries["label_a"], boundaries["label_b"]
    rows = (
        tag(
            "tr",
            tag("th", f"{shorten(a[i], 60)} and {shorten(b[i], 60)}", scope="row"),
            tag("td", boundaries["structure"][i]),
            tag("td", BETWEEN[boundaries["structure"][i]]),
        )
        for i in order[:N_PAIRS]
    )
    remark = f"These are the {N_PAIRS} least clear of {len(order):,} boundaries."
    return joined(
        tag("h2", "Is each boundary real?"),
        table(("Clusters", "Verdict", "Between them lie"), 3, rows),
        note(remark) if len(order) > N_PAIRS else None,
    )


def encoding_section(summary: Table) -> Markup:
    """Return what was done to each column before the rows were clustered."""
    entries = islice(zip(*summary.values(), strict=True), N_COLUMNS)
    rows = (
        tag(
            "tr",
            tag("th", shorten(name, 60), scope="row"),
            tag("td", f"{kind}: {action}"),
            figure_cell(f"{weight:g}"),
            figure_cell(format_share(missing) if missing else ""),
        )
        for name, kind, action, weight, missing in entries
    )
    remark = (
        "Columns of weight 0 did not shape the clusters. Missing values count as "
        "typical ones."
    )
    if len(summary["column"]) > N_COLUMNS:
        remark += f" These are the first {N_COLUMNS} columns."
    return joined(
        tag("h3", "How the columns were used"),
        table(("Column", "Treatment", "Weight", "Missing"), 2, rows),
        note(remark),
    )
