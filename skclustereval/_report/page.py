"""The page: a verdict, a table, a card for each cluster, and the plots."""

from importlib.resources import files
from zlib import crc32

import numpy as np

from .._describe.arrangement import by_trouble
from .._describe.findings import Findings
from .._describe.text import format_share, shorten, shorten_all
from .._describe.trust import STABLE, UNSTABLE
from .._describe.verdict import counted, size_of
from .._plot.style import NOISE_COLOR, cluster_colors
from .figures import curve_figure, profile_figure, scatter_figure, swatch
from .markup import Markup, joined, tag
from .sections import (
    boundaries_section,
    encoding_section,
    figure_cell,
    note,
    outcomes_section,
    table,
)

# So many bytes of cards show typical rows; so many of rows and cards are there at all.
FULL_CARDS, ALL_CARDS = 600_000, 1_500_000
LONGEST_TEXT = 240
SEPARATION = {
    "separated": "clearly separated",
    "overlapping": "overlaps another",
    "continuous": "blends into another",
    "": "",
}


class _Clusters:
    """Makes each cluster's row of the table, and its card."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.table = findings.clusters
        self.names = shorten_all(self.table["label"], 60)
        self.colors = cluster_colors(self.table["label"])
        # One notebook may show several reports, whose links must not mix.
        text = str([findings.verdict, findings.phrases[:9]])
        self.prefix = f"cluster-{crc32(text.encode(errors='replace')):x}"

    def trust(self, c: int) -> str:
        """Say how clearly a cluster is separated, and how stable it is."""
        if self.table["is_outlier"][c]:
            return "outliers"
        stability = self.table["stability"][c]
        words = [SEPARATION[self.table["structure"][c]]]
        if stability >= STABLE:
            words.append("stable")
        elif not np.isnan(stability):
            words.append("unstable" if stability < UNSTABLE else "somewhat stable")
        return ", ".join(filter(None, words))

    def row(self, c: int) -> Markup:
        """Return a cluster's row."""
        link = tag("a", self.names[c], href=f"#{self.prefix}-{c}")
        return _row(
            joined(swatch(self.colors[c]), link),
            ", ".join(self.table["features"][c]),
            self.trust(c),
            self.table["cardinality"][c],
            self.table["share"][c],
        )

    def card(self, c: int, is_full: bool) -> Markup:
        """Return a cluster's description, and if `is_full` its typical rows."""
        label = self.table["label"][c]
        is_number = not isinstance(label, str) or label.isdigit()
        trust = self.trust(c).capitalize()
        if not np.isnan(stability := self.table["stability"][c]):
            trust += f" ({stability:.2f})" * (not self.table["is_outlier"][c])
        if (nearest := self.table["nearest_cluster"][c]) is not None:
            trust += f". Nearest cluster: {shorten(nearest, 60)}"
        return _card(
            joined(swatch(self.colors[c]), "Cluster " * is_number, self.names[c]),
            size_of(self.table, c),
            self.findings.phrases[c],
            note(f"{trust}.") if trust else None,
            self._typical_rows(c) if is_full else None,
            id=f"{self.prefix}-{c}",
        )

    def _typical_rows(self, c: int) -> Markup:
        findings = self.findings
        cells = findings.typical[c]
        quotes = [
            tag("blockquote", shorten(text, LONGEST_TEXT))
            for name in cells
            if name in findings.texts
            for text in cells[name]
            if text
        ]
        names = [name for name in cells if name not in findings.texts]
        rows = [
            tag(
                "tr",
                tag("th", title, scope="row"),
                (tag("td", shorten(text), class_="range") for text in cells[name]),
            )
            for name, title in zip(names, shorten_all(names, 40), strict=True)
        ]
        titles = ["Typical rows", *shorten_all(findings.row_names[c], 16)]
        return joined(quotes, table(titles, 1, rows) if rows or not quotes else None)


def _row(
    name: Markup, features: str, trust: str, n_rows: float, share: float
) -> Markup:
    return tag(
        "tr",
        tag("th", name, tag("small", shorten(features, 120)), scope="row"),
        tag("td", trust),
        figure_cell(f"{n_rows:,.0f}"),
        tag("td", format_share(share), class_="number share", style=f"--w:{share:.0%}"),
    )


def _card(
    title: Markup,
    size: str,
    phrases: list[str],
    *more: Markup | None,
    **attributes: str,
) -> Markup:
    items = (tag("li", shorten(phrase, LONGEST_TEXT)) for phrase in phrases)
    heading = tag("h3", title, " ", tag("small", size))
    return tag("article", heading, tag("ul", items), more, **attributes)


def _rows_and_cards(
    findings: Findings,
) -> tuple[list[list[Markup]], list[Markup], list[str]]:
    """Return the groups of rows, the cards, and remarks on what is left out."""
    clusters = _Clusters(findings)
    rows: dict[int, Markup] = {}
    cards: dict[int, Markup] = {}
    remarks = []
    size = n_full = 0
    for c in by_trouble(findings.clusters["share"], len(clusters.names)).tolist():
        if size > ALL_CARDS:
            remarks.append(
                f"The page shows the largest {len(rows):,} clusters; the report's "
                "table has all."
            )
            break
        n_full += size < FULL_CARDS
        rows[c] = clusters.row(c)
        cards[c] = clusters.card(c, size < FULL_CARDS)
        size += len((rows[c] + cards[c]).encode(errors="replace"))
    if n_full < len(cards):
        remarks.append(f"Typical rows are shown for the largest {n_full:,} clusters.")

    groups = [[c for c in group if c in rows] for group in findings.groups]
    all_rows = [[rows[c] for c in group] for group in groups if group]
    all_cards = [cards[c] for group in groups for c in group]
    if noise := findings.noise:
        title = joined(swatch(NOISE_COLOR), "In no cluster")
        features = ", ".join(noise.features)
        all_rows.append([_row(title, features, "noise", noise.n_rows, noise.share)])
        size_text = f"{counted(noise.n_rows, 'row')}, {format_share(noise.share)}"
        all_cards.append(_card(title, size_text, noise.phrases))
    return all_rows, all_cards, remarks


def body(findings: Findings) -> Markup:
    """Return the report as one element, with its style."""
    groups, cards, remarks = _rows_and_cards(findings)
    headline, *sentences = findings.verdict
    key = []
    if len(findings.groups) > 1:
        key.append("Similar clusters stand together, between two heavier lines.")
    if not np.isnan(findings.clusters["stability"]).all():
        key.append(
            "A cluster is stable if it comes back when the analysis is repeated on "
            "other draws of the rows; a score of 1 means that it comes back exactly."
        )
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
        table(
            ("Cluster, and what sets it apart", "How clear", "Rows", "Share"),
            2,
            *groups,
        ),
        note(" ".join(key)) if key else None,
        tag("h2", "What sets each apart"),
        note("Each figure is set against that of the rows in all other clusters."),
        tag("div", cards, class_="grid"),
        outcomes_section(findings.outcomes, findings.clusters),
        tag("h2", "Plots"),
        tag("div", scatter_figure(findings.scatter), class_="grid"),
        findings.profile and profile_figure(findings.profile),
        boundaries_section(findings.boundaries),
        tag("h2", "Notes for the analyst"),
        tag("div", findings.curve and curve_figure(findings.curve), class_="grid"),
        findings.encoding and encoding_section(findings.encoding),
        tag("footer", " ".join([*findings.remarks, *remarks])),
        # These keep MathJax from typesetting what stands between two dollar signs.
        class_="sce tex2jax_ignore mathjax_ignore",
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
