"""How rows flow between the clusters of a search's candidates."""

from itertools import pairwise

import numpy as np

from .._data.labelling import Labelling, overlaps
from .._estimators.parts import take_apart
from .._search.ranking import named_labelings
from .._utils.typing import Array, Data, Estimator, Params
from .curves import axis_of

# A level of more clusters shows only the main source of each.
CROWDED = 60


def tree(estimator: Estimator) -> Params | None:
    """Return the clusters of each candidate, and the rows that neighbours share."""
    selector = take_apart(estimator).find("results_")
    if selector is None:
        return None
    results, every = selector.results_, selector.candidate_labels_
    name, values, groups = axis_of(results)
    best = selector.best_index_
    # Of several clusterers, only the winner's candidates follow from each other.
    fitted = (results["n_clusters"] > 0) | (results["noise_fraction"] > 0)
    fitted &= True if groups is None else groups == groups[best]
    order = [i for i in np.argsort(results["n_clusters"], kind="stable") if fitted[i]]
    if values.dtype != object:  # keep neighbouring values together
        order.sort(key=lambda i: values[i])
        first, last = results["n_clusters"][[order[0], order[-1]]]
        order = order[::-1] if first > last else order
    return _flows(
        name,
        values[order].tolist(),
        [Labelling(every[i]) for i in order],
        order.index(selector.best_index_),
    )


def tree_of_labelings(labelings: Data) -> Params:
    """Return the same for columns of labels, from the fewest clusters to the most."""
    found = {name: Labelling(y) for name, y in named_labelings(labelings).items()}
    names = sorted(found, key=lambda name: found[name].k)
    return _flows("Clustering", names, [found[name] for name in names], None)


def _flows(
    name: str, values: list, levels: list[Labelling], choice: int | None
) -> Params:
    ones = np.ones(len(levels[0].codes))
    return {
        "param_name": name,
        "param_values": values,
        "labels": [level.classes for level in levels],
        "sizes": [np.bincount(level.codes, minlength=level.k + 1) for level in levels],
        "flows": [
            overlaps(a.codes, b.codes, ones, (a.k + 1, b.k + 1)).toarray()
            for a, b in pairwise(levels)
        ],
        "choice": choice,
    }


def main_flows(flows: list[Array]) -> list[Array]:
    """Keep only the greatest flow into each cluster of a crowded level."""
    return [f * (f == f.max(axis=0)) if f.shape[1] > CROWDED else f for f in flows]


def arrange_levels(
    sizes: list[Array], flows: list[Array], levels: range
) -> dict[int, Array]:
    """Place each cluster at the mean position of its rows on the neighbouring level.

    Sweeps up and down untangle the edges; the last one goes down.
    """
    places = {level: np.arange(len(sizes[level]), dtype=float) for level in levels}
    steps = [(levels[0], levels[0]), *pairwise(levels)]
    for source, level in steps + 10 * [*pairwise(levels[::-1]), *steps]:
        pull, present = places[source], np.flatnonzero(sizes[level])
        if source != level:
            flow = flows[source] if source < level else flows[level].T
            pull = pull @ flow / np.maximum(flow.sum(axis=0), 1)
        slots = np.arange(len(present))
        places[level][present[np.argsort(pull[present], kind="stable")]] = (
            slots - slots.mean()
        )
    return places


def tree_edges(
    sizes: list[Array], flows: list[Array], places: dict[int, Array]
) -> tuple[list, list]:
    """Return the ends and the rows of each flow that is 5% of the cluster it enters."""
    segments, rows = [], []
    for above, below in pairwise(places):
        for a, b in np.argwhere(flows[above] >= 0.05 * np.maximum(sizes[below], 1)):
            segments.append([(places[above][a], above), (places[below][b], below)])
            rows.append(flows[above][a, b])
    return segments, rows
