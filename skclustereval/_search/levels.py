"""The few materially different candidates that are worth a look."""

from collections.abc import Sequence

import numpy as np

from .._data.labelling import Labelling, adjusted_rand
from .._utils.typing import Array, Table

MAX_LEVELS = 3
# Labellings whose adjusted Rand index is below this are materially different.
SIMILAR = 0.85
# They are compared on about this many rows.
COMPARED_ROWS = 10_000


def find_levels(interest: Array, best: int, labels: Sequence[Array]) -> list[int]:
    """Return the winner, and the most interesting candidates unlike those before."""
    step = -(-len(labels[best]) // COMPARED_ROWS)
    levels = {best: Labelling(labels[best][::step]).codes}
    for i in np.argsort(-interest, kind="stable").tolist():
        if np.isnan(interest[i]) or len(levels) == MAX_LEVELS:
            break
        codes = Labelling(labels[i][::step]).codes
        if all(adjusted_rand(codes, level) < SIMILAR for level in levels.values()):
            levels[i] = codes
    return list(levels)


def peaks(results: Table) -> Array:
    """Return the scores that beat those on both sides, and NaN for the others."""
    order = np.argsort(results["n_clusters"], kind="stable")
    scores = results["score"][order]
    inner = 1 + np.flatnonzero(scores[1:-1] > np.maximum(scores[:-2], scores[2:]))
    found = np.full(len(order), np.nan)
    found[order[inner]] = scores[inner]
    return found
