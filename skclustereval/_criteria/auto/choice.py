"""The rules of the default criterion: pure functions of the table of results."""

from typing import NamedTuple

import numpy as np

from ..._utils.typing import Array, Table
from .boundaries import CERTAIN

# Below this assortativity, many of a row's neighbours are in other clusters.
SCRAMBLED = 0.95
# The logarithm of the factor by which full agreement between methods beats none.
AGREEMENT = 1.5


class Choice(NamedTuple):
    """The position of the winner, and one sentence on why it won."""

    best: int
    reason: str


def choose(results: Table, tolerance: float) -> Choice:
    """Return the winner among the candidates that have a score."""
    quality = merits(results)
    eligible = ~np.isnan(results["score"])

    if not results["has_groups"].any():
        whole = eligible & is_one_cluster(results)
        if whole.any():
            reason = "No natural groups were found, so the answer is one cluster."
            return Choice(first_by(whole, results["valleys"]), reason)
        reason = "No natural groups were found, and this is the best allowed partition."
        return Choice(first_by(eligible, quality), reason)

    top = quality[eligible].max()
    near = eligible & (quality >= (1 - tolerance) * top)
    # Clusters that are all certain give way only to others that all have valleys.
    if results["weakest_valley"][first_by(eligible, quality)] >= CERTAIN:
        near &= results["weakest_valley"] > 0
    best = first_by(near, results["valleys"], quality)
    finest = best_supported(results)
    if valleys_decide(results)[finest] and not _has_bumps(results, finest, best):
        reason = (
            "The data is dense enough to show low-density regions, and these clusters "
            "follow them best."
        )
        return Choice(finest, reason)
    if (
        _is_scrambled(results, finest)
        and results["n_tested"][finest] > results["n_tested"][best]
    ):
        reason = (
            "Noise lowers this candidate's quality, but there is a clear low-density "
            "region between any two of its clusters."
        )
        return Choice(finest, reason)
    if quality[best] == top:
        if results["quality"][best] < results["quality"][eligible].max():
            return Choice(
                best,
                "This candidate has a high quality, and other methods agree with it.",
            )
        value = results["quality"][best]
        return Choice(best, f"This candidate has the highest quality, {value:.3g}.")
    reason = (
        f"This candidate's quality is within {tolerance:.0%} of the highest, and its "
        "clusters are more clearly separated."
    )
    return Choice(best, reason)


def merits(results: Table) -> Array:
    """Return the qualities, lowered where other methods find other clusters."""
    agreement = results["agreement"]
    if np.isnan(agreement).all():
        return results["quality"]
    return results["quality"] * np.exp(AGREEMENT * (np.nan_to_num(agreement) - 1))


def first_by(allowed: Array, *keys: Array) -> int:
    """Return the allowed position with the greatest keys, or the first of equals."""
    positions = np.flatnonzero(allowed)
    order = np.lexsort([-key[positions] for key in reversed(keys)])
    return int(positions[order[0]])


def best_supported(results: Table) -> int:
    """Return the eligible candidate with most support; of equals, the simplest."""
    eligible = ~np.isnan(results["score"])
    return first_by(
        eligible, results["support"], -results["n_tested"], results["quality"]
    )


def is_one_cluster(results: Table) -> Array:
    """Flag the candidates that put most rows in one cluster, and have no other."""
    return (results["n_clusters"] == 1) & (results["noise_fraction"] < 0.5)


def valleys_decide(results: Table) -> Array:
    """Flag the candidates that have valleys, in rows dense enough to trust them."""
    return (results["support"] > 1) & (results["dense"] == 1)


def _has_bumps(results: Table, finest: int, best: int) -> bool:
    """Tell whether `finest` follows valleys that close no cluster, as UMAP makes."""
    assortativity = np.nan_to_num(results["sample_assortativity"])
    return bool(
        not results["weakest_valley"][finest] > 0
        and results["n_tested"][best] < results["n_tested"][finest]
        and assortativity[best] > assortativity[finest]
    )


def _is_scrambled(results: Table, i: int) -> bool:
    """Tell whether all boundaries are certain, although many neighbours cross them.

    That happens in many noisy columns, where the quality would merge real clusters.
    """
    is_certain = results["weakest_valley"][i] >= CERTAIN
    return bool(is_certain and results["sample_assortativity"][i] < SCRAMBLED)
