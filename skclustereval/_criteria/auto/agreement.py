"""How far the candidates of different methods agree."""

import numpy as np

from ..._data.labelling import adjusted_rand
from ..._utils.typing import Array, Table
from ..data import SearchData

# Two candidates whose adjusted Rand index is this high are the same answer.
SAME = 0.98
# Agreement is evidence if this many methods have about as many clusters as the best
# candidate, and as the finest one that is close to its quality.
LEAST_METHODS, ABOUT, CLOSE = 3, 1.25, 0.9
# It is measured on this many points, for the candidates with this share of the best
# quality.
COMPARED_POINTS, CONTENDING = 2_000, 0.5


class Similarities:
    """The adjusted Rand indices between a search's candidates, each computed once."""

    def __init__(self, data: SearchData) -> None:
        self._known: dict[tuple[int, int], float] = {}

    def between(self, results: Table, i: int, j: int) -> float:
        """Return the index for the candidates at two positions."""
        key = min(i, j), max(i, j)
        if key not in self._known:
            labels = results["_sample_labels"]
            step = len(labels[i]) // COMPARED_POINTS + 1
            self._known[key] = adjusted_rand(
                labels[i][::step] + 1, labels[j][::step] + 1
            )
        return self._known[key]


def agreements(results: Table, similarities: Similarities) -> Array:
    """Return each candidate's best similarity to each other method, on average.

    It is NaN for a candidate that is far from the best, and for all if too few methods
    compete.
    """
    quality = results["score"]
    counts = results["n_clusters"]
    methods = results["estimator"]
    found = np.full(len(quality), np.nan)
    best = np.nanargmax(quality)
    is_fitted = counts > 0
    is_contending = quality >= CONTENDING * quality[best]
    # Not every method can give very few or many clusters. That is no disagreement.
    close = counts[quality >= CLOSE * quality[best]]
    for count in (counts[best], close.max()):
        is_about = (counts <= ABOUT * count) & (count <= ABOUT * counts)
        if len(set(methods[is_about & is_contending])) < LEAST_METHODS:
            return found
    for i in np.flatnonzero(is_contending).tolist():
        greatest = dict.fromkeys(set(methods[is_fitted]) - {methods[i]}, 0.0)
        # A partition can hardly agree with one of twice as many clusters.
        is_comparable = (counts <= 2 * counts[i]) & (counts[i] <= 2 * counts)
        for j in np.flatnonzero(is_comparable & (methods != methods[i])).tolist():
            greatest[methods[j]] = max(
                greatest[methods[j]], similarities.between(results, i, j)
            )
        found[i] = sum(sorted(greatest.values())) / len(greatest)
    return found


def simplest_equals(results: Table, similarities: Similarities) -> Array:
    """Return, for each candidate, the position of the same answer by the first method.

    A search lists its methods from the simplest to the most flexible.
    """
    names = results["estimator"].tolist()
    ranks = np.array([names.index(name) for name in names])
    counts = results["n_clusters"]
    eligible = ~np.isnan(results["score"])
    same_as = np.arange(len(names))
    for i in np.flatnonzero(eligible).tolist():
        others = np.flatnonzero(eligible & (ranks < ranks[i]) & (counts == counts[i]))
        for j in others[np.argsort(ranks[others], kind="stable")].tolist():
            if similarities.between(results, i, j) >= SAME:
                same_as[i] = j
                break
    return same_as
