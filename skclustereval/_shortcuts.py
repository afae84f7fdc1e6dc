"""Mean distances to clusters, for the metrics that need no pass over the pairs."""

import numpy as np

from ._distances import MeanDistances, scan_pairs
from ._partition import MAX_CENTER_VALUES, Partition
from ._spaces import CANCELLATION, dense, squared_norms
from ._threads import map_tasks, run_tasks, slices
from ._typing import Array


def needs_scan(part: Partition) -> list[str]:
    """Return what `mean_distances` would have to ask of `scan_pairs`."""
    rows = part.rows
    if part.k * rows.n_features > MAX_CENTER_VALUES:
        return ["means"]
    if rows.is_plain("cosine", "sqeuclidean"):
        return []
    # Sorting pays when clusters are large; it would visit every zero of sparse data.
    sorts = not rows.space.keeps_sparse and len(part.kept) > 200 + 40 * part.k
    return [] if rows.is_plain("manhattan") and sorts else ["means"]


def mean_distances(part: Partition) -> MeanDistances:
    """Return each row's mean distances to clusters, by the cheapest exact way."""
    if "means" not in part.memo and not needs_scan(part):
        shortcut = {"cosine": _cosine, "sqeuclidean": _squared, "manhattan": _manhattan}
        if means := shortcut[str(part.rows.metric)](part):
            return means
    scan_pairs([part], ["means"])
    return part.memo["means"]


def _squared(part: Partition) -> MeanDistances:
    """The mean squared distance to a cluster is that to its mean, plus its variance."""
    means = MeanDistances(part)
    to_means = part.to_points(part.rows.space, part.means)
    sizes, inertias = part.sizes[:, None], part.inertias[:, None]
    run_tasks(
        lambda rows: means.add(rows, to_means(rows).T * sizes + inertias),
        part.rows.blocks(part.k),
    )
    return means


def _cosine(part: Partition) -> MeanDistances | None:
    """The summed cosine to a cluster is one product with the sum of its unit rows."""
    rows, means = part.rows, MeanDistances(part)
    norms = np.sqrt(
        np.hstack(map_tasks(lambda s: squared_norms(rows[s]), rows.blocks()))
    )
    factors = 1 / np.where(norms > 0, norms, 1)
    directions = np.ascontiguousarray(
        part.accumulate(rows.__getitem__, factors=factors).T
    )

    def add(block: slice) -> None:
        cosines = (rows[block] @ directions).T * factors[block]
        means.add(block, part.sizes[:, None] - cosines)

    run_tasks(add, rows.blocks(part.k))
    means.own_sum -= rows.own_weights * (norms == 0)  # a zero row's distance to itself
    # Between nearly parallel rows, 1 - cosine has too few digits.
    least = np.maximum(means.own, means.nearest)[part.kept].min()
    return means if least > CANCELLATION[norms.dtype] else None


def _manhattan(part: Partition) -> MeanDistances:
    """Along a sorted column, each gap is crossed once by every row behind it."""
    rows, means = part.rows, MeanDistances(part)
    n = rows.n_rows

    for clusters in slices(part.k, 2**21 // n):
        sums = np.zeros((clusters.stop - clusters.start, n))

        def column_sums(j: int, clusters: slice = clusters) -> Array:
            column = dense(rows.X[:, j : j + 1])[:, 0].astype(float)
            order = np.argsort(column)
            gaps, places = np.diff(column[order]), np.empty_like(order)
            places[order] = np.arange(n)
            codes, weights = part.codes[order], part.weights[order]
            result = np.empty((clusters.stop - clusters.start, n))
            for c, out in enumerate(result, clusters.start):
                behind = np.cumsum(weights * (codes == c))
                total = np.zeros(n)
                np.cumsum(gaps * behind[:-1], out=total[1:])
                total[:-1] += np.cumsum((gaps * (behind[-1] - behind[:-1]))[::-1])[::-1]
                total.take(places, out=out)
            return result

        run_tasks(column_sums, range(rows.n_features), sums.__iadd__)
        means.add(slice(None), sums, clusters.start)
    return means
