"""The verdict on a clustering, in words for those who will not run Python."""

import numpy as np

from .._data.labelling import Labelling
from .._utils.typing import Array, Table
from .boundaries import Judged
from .text import format_share, shorten, shorten_all
from .trust import UNSTABLE

N_LISTED = 6

_MEANINGS = {
    "separated": "They are separated: few rows lie between any two.",
    "overlapping": "They are overlapping: the data has groups, but some of them touch.",
    "continuous": "They are continuous: they blend into each other, with no sparse "
    "zone between them. They are segments of a gradient, or groups that overlap "
    "heavily.",
    "none": "No natural groups were found. Any segments are a convenient way to divide "
    "the data, and another division would do as well.",
}
ADVICE = (
    "What to try, if not done yet: put the columns on one scale, take logarithms of "
    "skewed amounts, and drop columns that do not bear on the question. If you need "
    "segments all the same, choose their number by what you can act on."
)


def counted(count: float, noun: str) -> str:
    """Return a number with its noun."""
    return f"{count:,.0f} {noun}{'s' * (round(count) != 1)}"


def size_of(clusters: Table, c: int) -> str:
    """Return a cluster's rows and share."""
    rows, share = clusters["cardinality"][c], clusters["share"][c]
    return f"{counted(rows, 'row')}, {format_share(share)}"


def _headline(found: Labelling, structure: str, is_outlier: Array) -> str:
    total = counted(found.total + found.noise_weight, "row")
    if structure == "none":
        division = f", divided into {found.k:,} segments" * (found.k > 1)
        return f"No natural groups in {total}{division}."
    strays = []
    if is_outlier.any():
        strays.append(counted(found.sizes[is_outlier].sum(), "outlier"))
    if found.noise_weight:
        share = format_share(found.noise_fraction)
        strays.append(f"{counted(found.noise_weight, 'stray row')} ({share}) in none")
    clusters = counted(found.k - is_outlier.sum(), "cluster")
    return f"{clusters} in {total}, with {' and '.join(strays) or 'no stray rows'}."


def verdict_of(
    found: Labelling, structure: str, judged: Judged, clusters: Table
) -> list[str]:
    """Return the sentences that open a report."""
    sentences = [_headline(found, structure, clusters["is_outlier"])]
    if found.k == 1 and structure != "none":
        sentences.append("The data has groups that one cluster does not show.")
    elif structure != "none" and not judged.follows_neighbors():
        sentences.append("The data has groups, but these labels miss them.")
    else:
        sentences.append(_MEANINGS[structure])
    if structure == "overlapping" and (pairs := _touching(judged.table())):
        more = f", and {counted(len(pairs) - N_LISTED, 'more pair')}" * (
            len(pairs) > N_LISTED
        )
        sentences.append(f"These run together: {'; '.join(pairs[:N_LISTED])}{more}.")
    for label in judged.leftovers()[:N_LISTED]:
        sentences.append(
            f"Cluster {shorten(label, 60)} is no real group: it collects rows that are "
            "like few others."
        )
    is_unstable = (clusters["stability"] < UNSTABLE) & ~clusters["is_outlier"]
    if names := shorten_all(clusters["label"][is_unstable], 60):
        more = f" and {len(names) - N_LISTED:,} more" * (len(names) > N_LISTED)
        sentences.append(
            "These are unstable, and may not come back with other rows: "
            f"{', '.join(names[:N_LISTED])}{more}."
        )
    return sentences


def _touching(boundaries: Table) -> list[str]:
    """Name the pairs of clusters that are not separated; the least separated first."""
    a, b = boundaries["label_a"], boundaries["label_b"]
    return [
        f"{shorten(a[i], 60)} and {shorten(b[i], 60)}"
        for i in np.argsort(boundaries["strength"], kind="stable")
        if boundaries["structure"][i] != "separated"
    ]
