"""The separation of all pairs of clusters, and the rows of one pair."""

from typing import Any

import numpy as np

from .._data.partition import Partition
from .._metrics.separation import row_shifts, separation_matrix
from .._utils.threads import map_tasks
from .._utils.typing import Array, Params, Projection
from .boundaries import Judged

# The verdicts are from about this many rows.
JUDGED_ROWS = 3_000


def separation_table(
    part: Partition,
    pair: tuple | None = None,
    projection: Projection = "samples",
    cross_fit: bool = True,
) -> Params:
    """Return the matrix of separations, and for a `pair` its histograms."""
    part.check_has_clusters()
    return {
        "labels": part.classes,
        "separation": separation_matrix(part, projection, cross_fit),
        "noise_count": part.penalized_weight,
        "structure": _verdicts(part),
    } | (
        {}
        if pair is None
        else _histograms(part, pair, cross_fit and projection == "samples")
    )


def _verdicts(part: Partition) -> Array:
    """Return the matrix of verdicts, with '' where clusters are no neighbours."""
    pairs = Judged(part, JUDGED_ROWS).pairs
    verdicts = np.full((part.k, part.k), "", object)
    a, b = pairs.codes.T
    verdicts[a, b] = verdicts[b, a] = pairs.structure
    return verdicts


def _histograms(part: Partition, pair: tuple[Any, Any], cross_fit: bool) -> Params:
    """Bin two clusters' rows along the line between their means."""
    known = part.classes.tolist()
    if (
        len(pair) != 2
        or pair[0] == pair[1]
        or any(label not in known for label in pair)
    ):
        raise ValueError(
            f"pair must be two different labels out of {known}; got {pair!r}."
        )
    a, b = (known.index(label) for label in pair)
    axis = part.means[b] - part.means[a]
    if not axis.any():
        raise ValueError(
            f"Clusters {pair!r} share their centre, so no line joins them."
        )
    axis /= (length := np.linalg.norm(axis))
    along = np.hstack(
        map_tasks(lambda rows: part.data[rows] @ axis, part.data.blocks())
    )
    if cross_fit:
        along[part.members[a]] += row_shifts(part)[part.members[a]] / length
        along[part.members[b]] -= row_shifts(part)[part.members[b]] / length
    along = part.data.unscale(along - part.means[a] @ axis)
    both = np.concatenate([part.members[a], part.members[b]])
    edges = np.histogram_bin_edges(
        along[both], int(np.clip(2 * len(both) ** 0.5, 10, 80))
    )
    counts = [
        np.histogram(along[rows], edges, weights=part.weights[rows])[0]
        for rows in (part.members[a], part.members[b])
    ]
    return {"pair": (a, b), "edges": edges, "counts": np.array(counts)}
