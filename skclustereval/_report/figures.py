"""The page's plots, as inline SVG and tables, which are legible at any width."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._describe.arrangement import selection_remark, without_overlap
from .._describe.curves import axis_title, criterion_title, is_logarithmic, lines_of
from .._describe.profile import part_of_profile
from .._describe.projection import place_of_name
from .._describe.text import format_cell, format_number, shorten, shorten_all, width_of
from .._plot.style import NOISE_COLOR, cluster_colors
from .._utils.typing import Array, Params
from .markup import Markup, joined, tag

WIDTH, HEIGHT, FONT = 400, 300, 12
# The edges of the plotting area.
LEFT, RIGHT, TOP, BOTTOM = 46, WIDTH - 12, 12, HEIGHT - 38
# The profile shows this many clusters, in tables of as many as fit on paper.
PROFILE_CLUSTERS, PRINTED_CLUSTERS = 20, 7


def _placed(values: Array, start: float, stop: float, limits: Array) -> Array:
    low, span = np.nanmin(limits), np.nanmax(limits) - np.nanmin(limits)
    return (
        start
        + (stop - start)
        * (0.04 + 0.92 * (values - low) / span if span else 0.5 + 0 * values)
    ).round(1)


def _text(text: str, x: float, y: float, **attributes: Any) -> Markup:
    return tag("text", text, x=x, y=y, **attributes)


def _frame(title: str, names: Sequence[str], *children: Any) -> Markup:
    middle = (TOP + BOTTOM) / 2
    return tag(
        "svg",
        tag(
            "rect",
            x=LEFT,
            y=TOP,
            width=RIGHT - LEFT,
            height=BOTTOM - TOP,
            class_="frame",
        ),
        children,
        _text(shorten(names[0], 50), (LEFT + RIGHT) / 2, HEIGHT - 6),
        _text(shorten(names[1], 36), 12, middle, transform=f"rotate(-90 12 {middle})"),
        viewBox=f"0 0 {WIDTH} {HEIGHT}",
        role="img",
        aria_label=title,
    )


def _fitting(texts: list[str], x: Array, y: Array) -> Array:
    """Return the positions of the centred labels that cover no earlier one."""
    halves = np.array(
        [[0.34 * FONT * width_of(text) + 2, 0.7 * FONT] for text in texts]
    )
    return np.flatnonzero(
        without_overlap(np.c_[np.c_[x, y] - halves, np.c_[x, y] + halves])
    )


def _ticks(values: Array, places: Array, across: bool) -> list[Markup]:
    texts = [format_number(v) if abs(v) < 1e5 else f"{v:.0e}" for v in values]
    x, y = np.broadcast_arrays(
        *((places, BOTTOM + 15) if across else (LEFT - 16, places + 4))
    )
    return [_text(texts[i], x[i], y[i], class_="tick") for i in _fitting(texts, x, y)]


def scatter_figure(numbers: Params) -> Markup:
    """Return the rows in two dimensions, with the largest clusters named."""
    (xs, ys), codes, labels = numbers["points"].T, numbers["codes"], numbers["labels"]
    x, y = _placed(xs, LEFT, RIGHT, xs), _placed(ys, BOTTOM, TOP, ys)
    colors, size = (
        [*cluster_colors(labels), NOISE_COLOR],
        np.clip(120 / len(x) ** 0.5, 2.5, 6).round(1),
    )
    order = np.argsort(-np.bincount(codes, numbers["weights"]), kind="stable")
    # One path of dots for each cluster is a fraction of the size of a circle for each
    # row.
    dots = [
        tag(
            "path",
            d="".join(map("M{} {}h0".format, x[codes == c], y[codes == c])),
            stroke=colors[c],
            stroke_width=size,
            class_="dots",
        )
        for c in order
    ]
    named = [c for c in order[:60] if c < len(labels) and (codes == c).any()]
    texts = shorten_all(labels[named], 32)
    at = np.array([place_of_name(np.c_[x, y][codes == c]) for c in named]).T
    margins = np.array([0.34 * FONT * width_of(text) for text in texts])
    at[0] = np.clip(at[0], margins, WIDTH - margins)
    shown = _fitting(texts, *at)
    names = [_text(texts[i], at[0, i], at[1, i] + 4, class_="name") for i in shown]
    remarks = [
        "Clusters that lie on top of each other here may differ in other directions",
        f"{len(shown)} of {len(labels):,} clusters are named"
        * (len(shown) < len(labels)),
        "stray rows are grey" * bool((codes == len(labels)).any()),
        numbers["remark"],
    ]
    title = "The rows in two dimensions"
    return _figure(title, _frame(title, numbers["axis_names"], dots, names), remarks)


def curve_figure(numbers: Params) -> Markup | None:
    """Return the first criterion against the candidates, if those lie along an axis."""
    name, scores = next(iter(numbers["curves"].items()))
    values, best = np.asarray(numbers["param_values"]), numbers["choices"].get(name)
    known = np.isfinite(scores)
    if (
        values.dtype.kind not in "iuf"
        or known.sum() < 2
        or best is None
        or not known[best]
    ):
        return None
    along = np.log(values) if is_logarithmic(values) else values.astype(float)
    x, y = (
        _placed(along, LEFT, RIGHT, along[known]),
        _placed(scores, BOTTOM, TOP, scores[known]),
    )
    lines, drawn, keys = lines_of(values, scores, numbers.get("groups"))[:8], [], []
    for (group, own), color in zip(lines, cluster_colors(np.arange(8)), strict=False):
        own = own[known[own]]
        points = " ".join(map("{},{}".format, x[own], y[own]))
        drawn.append(tag("polyline", points=points, stroke=color, fill="none"))
        drawn += [tag("circle", cx=x[i], cy=y[i], r=2.5, fill=color) for i in own]
        keys.append(
            tag("span", swatch(color), shorten(group, 40), " ") if group else None
        )
    ring = tag("circle", cx=x[best], cy=y[best], r=7, class_="choice")
    ticked = np.r_[best, np.flatnonzero(known)].astype(int)
    ends = np.array(
        [np.nanargmax(np.where(known, s * scores, np.nan)) for s in (1, -1)]
    )
    title, names = (
        "How the choice was made",
        [axis_title(numbers["param_name"]), criterion_title(name)],
    )
    ticks = (
        _ticks(values[ticked], x[ticked], True),
        _ticks(scores[ends].round(2), y[ends], False),
    )
    remarks = ["The ring marks the choice"]
    return _figure(
        title,
        joined(
            _frame(title, names, drawn, ring, ticks),
            tag("p", keys) if keys[0] else None,
        ),
        remarks,
    )


def profile_figure(numbers: Params) -> Markup:
    """Return the means of the most telling features, coloured by their deviations."""
    rows, shown = part_of_profile(numbers, PROFILE_CLUSTERS, PROFILE_CLUSTERS)

    def cell(j: int, c: int) -> Markup:
        deviation = np.nan_to_num(numbers["deviations"][j, c])
        hue = "213,94,0" if deviation > 0 else "0,114,178"
        color = f"{hue},{min(abs(deviation) / 3, 0.6):.2f}"
        text = format_cell(numbers["means"][j, c], numbers["is_share"][j])
        return tag("td", text, class_="number", style=f"background:rgba({color})")

    labels = shorten_all(numbers["labels"], 32)
    features = shorten_all(numbers["features"], 36)

    def table(some: Array) -> Markup:
        titles = (tag("th", labels[c], scope="col", class_="number") for c in some)
        head = tag("tr", tag("th", "Cluster"), titles)
        body = (
            tag("tr", tag("th", features[j], scope="row"), (cell(j, c) for c in some))
            for j in rows
        )
        whole = tag("table", head, body, class_="profile")
        return tag("div", whole, class_="wide", tabindex=0)

    remarks = [
        "Means, or shares of rows. Orange is above the whole, and blue below",
        selection_remark(len(shown), len(numbers["labels"]), "largest"),
    ]
    pieces = np.array_split(shown, -(-len(shown) // PRINTED_CLUSTERS))
    tables = joined(map(table, pieces))
    return _figure("The clusters side by side", tables, remarks, class_="full")


def swatch(color: str) -> Markup:
    """Return a dot in a cluster's colour."""
    return tag("i", class_="swatch", style=f"background:{color}")


def _figure(
    title: str, content: Markup, remarks: list[str], **attributes: Any
) -> Markup:
    caption = tag("figcaption", "; ".join(filter(None, remarks)) + ".")
    return tag("figure", tag("h3", title), content, caption, **attributes)
