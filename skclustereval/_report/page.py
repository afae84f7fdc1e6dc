"""The page: a verdict, a table, a card for each cluster, and the plots."""

from importlib.resources import files
from itertools import islice

import numpy as np

from .._describe.arrangement import by_trouble
from .._describe.findings import Findings
from .._describe.text import format_share, shorten
from .._describe.verdict import size_of
from .._plot.style import cluster_colors
from .._utils.typing import Table
from .figures import curve_figure, profile_figure, scatter_figure, swatch
from .markup import Markup, joined, tag

# So many bytes of cards show typical rows; so many of rows and cards are there at all.
FULL_CARDS, ALL_CARDS = 600_000, 1_500_000
LONGEST_TEXT = 240
N_PAIRS, N_COLUMNS = 12, 200
BETWEEN = {
    "separated": "separated: few rows",
    "overlapping": "overlapping: a dip",
    "continuous": "continuous: no dip",
}


def _number(value: float, digits: int) -> str:
    return "" if np.isnan(value) else f"{value:z.{digits}f}" if value < 1e3 else ">999"


def _row(clusters: Table, c: int, color: str) -> Markup:
    long = " long" * (len(str(clusters["label"][c])) > 6)
    nearest_label, share = clusters["nearest_cluster"][c], clusters["share"][c]
    return tag(
        "tr",
        tag(
            "th",
            swatch(color),
            shorten(clusters["label"][c], 60),
            scope="row",
            class_=long or None,
        ),
        tag("td", f"{clusters['cardinality'][c]:,.0f}"),
        tag(
            "td",
            format_share(share),
            class_="share",
            style=f"--w:{share / clusters['share'].max():.0%}",
        ),
        tag("td", shorten(", ".join(clusters["features"][c]), 90), class_="left roomy"),
        tag("td", _number(clusters["silhouette"][c], 2)),
        tag(
            "td",
            None
            if nearest_label is None
            else f"{shorten(nearest_label)} ({_number(clusters['separation'][c], 1)})",
            class_=f"left{long}",
        ),
    )


def _typical_rows(findings: Findings, c: int) -> Markup:
    cells, rows = findings.typical[c], findings.clusters["typical_rows"][c]
    quotes = [
        tag("blockquote", shorten(text, LONGEST_TEXT))
        for name in cells
        if name in findings.texts
        for text in cells[name]
        if text
    ]
    body = [
        tag(
            "tr",
            tag("th", shorten(name, 40), scope="row"),
            (tag("td", shorten(text)) for text in values),
        )
        for name, values in cells.items()
        if name not in findings.texts
    ]
    head = tag(
        "tr",
        tag("th", "Typical rows"),
        (tag("th", f"#{row}", scope="col") for row in rows),
    )
    return joined(quotes, tag("table", head, body) if body or not quotes else None)


def _card(findings: Findings, c: int, color: str, full: bool) -> Markup:
    clusters = findings.clusters
    size = size_of(clusters, c)
    phrases = findings.phrases[c]
    return tag(
        "article",
        tag(
            "h3",
            swatch(color),
            f"Cluster {shorten(clusters['label'][c], 60)} ",
            tag("small", size),
        ),
        tag("ul", (tag("li", shorten(phrase, LONGEST_TEXT)) for phrase in phrases)),
        _typical_rows(findings, c) if full else None,
    )


def _boundaries(table: Table) -> Markup | None:
    """Return the verdicts on neighbouring clusters, the least clear first."""
    order = np.argsort(table["strength"], kind="stable")
    if not len(order):
        return None
    titles = "Clusters", "Between them", "Strength"
    head = tag("tr", (tag("th", title, scope="col") for title in titles))
    a, b = table["label_a"], table["label_b"]
    rows = (
        tag(
            "tr",
            tag("th", f"{shorten(a[i])} and {shorten(b[i])}", scope="row"),
            tag("td", BETWEEN[table["structure"][i]]),
            tag("td", _number(table["strength"][i], 1)),
        )
        for i in order[:N_PAIRS]
    )
    note = "A strength of 0 is no dip, and 1 is ten times fewer rows than in a cluster."
    if len(order) > N_PAIRS:
        note += f" These are the {N_PAIRS} least clear of {len(order):,} boundaries."
    return joined(
        tag("h2", "Is each boundary real?"),
        tag("div", tag("table", tag("thead", head), tag("tbody", rows)), class_="wide"),
        tag("p", note, class_="note"),
    )


def _encoding(summary: Table) -> Markup:
    """Return what was done to each column before the rows were clustered."""
    head = tag(
        "tr",
        tag("th", "Column", scope="col"),
        tag("th", "Treatment", scope="col", class_="left"),
        (tag("th", title, scope="col") for title in ("Weight", "Missing")),
    )
    rows = (
        tag(
            "tr",
            tag("th", shorten(name, 60), scope="row"),
            tag("td", f"{kind}: {action}", class_="left"),
            tag("td", f"{weight:g}"),
            tag("td", format_share(missing) if missing else ""),
        )
        for name, kind, action, weight, missing in islice(
            zip(*summary.values(), strict=True), N_COLUMNS
        )
    )
    note = (
        "Columns of weight 0 did not shape the clusters. Missing values count as "
        "typical ones."
    )
    if len(summary["column"]) > N_COLUMNS:
        note += f" These are the first {N_COLUMNS} columns."
    return joined(
        tag("h2", "How the columns were used"),
        tag("div", tag("table", tag("thead", head), tag("tbody", rows)), class_="wide"),
        tag("p", note, class_="note"),
    )


def body(findings: Findings) -> Markup:
    """Return the report as one element, with its style."""
    clusters, remarks = findings.clusters, list(findings.remarks)
    colors, size, n_full = cluster_colors(clusters["label"]), 0, 0
    rows, cards = list[Markup](), list[Markup]()
    for c in by_trouble(clusters["share"], len(colors)):
        if size > ALL_CARDS:
            remarks.append(
                f"The page shows the largest {len(rows):,} clusters; the report's "
                "table has all."
            )
            break
        n_full += size < FULL_CARDS
        rows.append(_row(clusters, c, colors[c]))
        cards.append(_card(findings, c, colors[c], size < FULL_CARDS))
        size += len((rows[-1] + cards[-1]).encode(errors="replace"))
    if n_full < len(cards):
        remarks.append(f"Typical rows are shown for the largest {n_full:,} clusters.")
    titles = [
        ("Cluster", None),
        ("Rows", None),
        ("Share", None),
        ("Set apart by", "left roomy"),
        ("Fit", None),
        ("Nearest (gap)", "left"),
    ]
    head = tag(
        "thead",
        tag(
            "tr", (tag("th", title, class_=kind, scope="col") for title, kind in titles)
        ),
    )
    headline, *sentences = findings.verdict
    return tag(
        "div",
        tag("style", Markup(files(__package__).joinpath("style.css").read_text())),
        tag(
            "header",
            tag("h1", headline),
            (tag("p", text) for text in sentences),
            class_=findings.structure,
        ),
        tag("h2", "The clusters"),
        tag("div", tag("table", head, tag("tbody", rows)), class_="wide"),
        tag(
            "p",
            "Fit is the mean silhouette: near 1 if rows lie far from other clusters, "
            "near 0 if they could as well be in one. The gap is in standard "
            "deviations; at about 4, two round clusters touch.",
            class_="note",
        ),
        _boundaries(findings.boundaries),
        tag("h2", "What sets each apart"),
        tag(
            "p",
            "Each figure is set against that of the rows in all other clusters.",
            class_="note",
        ),
        tag("div", cards, class_="grid"),
        tag("h2", "Plots"),
        tag(
            "div",
            scatter_figure(findings.scatter),
            findings.curve and curve_figure(findings.curve),
            class_="grid",
        ),
        findings.profile and profile_figure(findings.profile),
        findings.encoding and _encoding(findings.encoding),
        tag("footer", " ".join([*remarks, "Rows are numbered from 0."])),
        class_="sce",
    )


def page(findings: Findings) -> str:
    """Return a whole document, which may load nothing and run nothing."""
    head = Markup(
        '<meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none';style-src 'unsafe-inline'\">"
    )
    title = tag("title", findings.verdict[0])
    return "<!DOCTYPE html>" + tag(
        "html",
        tag("head", head, title),
        tag("body", body(findings), style="margin:0"),
        lang="en",
    )
