"""The few materially different candidates that are worth a look."""

from collections.abc import Sequence

import numpy as np

from .._data.labelling import Labelling, adjusted_rand
from .._utils.typing import Array, Table

# Two solutions differ by this factor in their numbers of clusters, or if one has fewer
# clusters than this, by at least one.
FACTOR, FEW = 1.5, 6
# Labellings whose adjusted Rand index is below this are materially different.
SIMILAR = 0.85
# They are compared on about this many rows.
COMPARED_ROWS = 10_000


def find_levels(
    interest: Array, best: int, counts: Array, labels: Sequence[Array]
) -> list[int]:
    """Return the winner, and the most interesting candidates that are clearly others.

    A coarser and a finer one are preferred to two of a kind.
    """
    step = -(-len(labels[best]) // COMPARED_ROWS)
    levels = {best: Labelling(labels[best][::step]).codes}
    order = [
        i
        for i in np.argsort(-interest, kind="stable").tolist()
        if not np.isnan(interest[i])
    ]

    def add_first(options: list[int]) -> None:
        for i in options:
            if all(_counts_differ(counts[i], counts[j]) for j in levels):
                codes = Labelling(labels[i][::step]).codes
                if all(
                    adjusted_rand(codes, other) < SIMILAR for other in levels.values()
                ):
                    levels[i] = codes
                    return

    add_first(order)
    side = np.sign(counts[list(levels)[-1]] - counts[best])
    add_first(
        sorted(order, key=lambda i: bool(np.sign(counts[i] - counts[best]) == side))
    )
    return list(levels)


def _counts_differ(a: int, b: int) -> bool:
    fewer, more = sorted([a, b])
    return fewer < more and (fewer < FEW or more >= FACTOR * fewer)


def peaks(results: Table) -> Array:
    """Return the scores that beat those on both sides, and NaN for the others."""
    order = np.argsort(results["n_clusters"], kind="stable")
    scores = results["score"][order]
    inner = 1 + np.flatnonzero(scores[1:-1] > np.maximum(scores[:-2], scores[2:]))
    found = np.full(len(order), np.nan)
    found[order[inner]] = scores[inner]
    return found
