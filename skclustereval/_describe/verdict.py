"""The verdict on a clustering, in words for those who will not run Python."""

import numpy as np

from .._data.labelling import Labelling
from .._utils.typing import Estimator, Table
from .boundaries import Judged
from .text import format_share, shorten

N_LISTED = 6

_MEANINGS = {
    "separated": "They are separated: few rows lie between any two.",
    "overlapping": "They are overlapping: the data has groups, but some of them touch.",
    "continuous": "They are continuous: the data has structure, but the density does "
    "not dip between these clusters. They are segments of a gradient, or groups that "
    "overlap heavily.",
    "none": "No natural groups were found. Any segments are a convenient way to divide "
    "the data.",
}
_ADVICE = (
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


def verdict_of(
    found: Labelling, structure: str, judged: Judged, search: Estimator
) -> list[str]:
    """Return the sentences that open a report."""
    strays = "no stray rows"
    if found.noise_weight:
        share = format_share(found.noise_fraction)
        strays = f"{counted(found.noise_weight, 'stray row')} ({share}) in none"
    total = counted(found.total + found.noise_weight, "row")
    sentences = [f"{counted(found.k, 'cluster')} in {total}, with {strays}."]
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
    counts = [
        search.results_["n_clusters"][i] for i in getattr(search, "levels_", [])[1:]
    ]
    if counts := [f"{count:,}" for count in counts if count > 1]:
        noun = ("cut" if structure == "none" else "level") + "s" * (len(counts) > 1)
        sentences.append(
            f"Also worth a look: the {noun} with {' and '.join(counts)} clusters."
        )
    return sentences + [_ADVICE] * (structure == "none")


def _touching(boundaries: Table) -> list[str]:
    """Name the pairs of clusters that are not separated; the least separated first."""
    a, b = boundaries["label_a"], boundaries["label_b"]
    return [
        f"{shorten(a[i], 60)} and {shorten(b[i], 60)}"
        for i in np.argsort(boundaries["strength"], kind="stable")
        if boundaries["structure"][i] != "separated"
    ]
