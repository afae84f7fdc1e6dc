"""The edges of the neighbour graph that cross a boundary, and the middle of a cluster.

Each edge is weighted by the inverse of its row's neighbour distance. The sum over a
surface then estimates how many rows lie along it, however the data is curved.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._data.labelling import group_medians
from ..._utils.typing import Array
from .boundaries import BoundaryTests


class Crossings(NamedTuple):
    """One entry for each pair of clusters."""

    # The density along the boundary, over that along the narrower of the two middles.
    ratio: Array
    n_rows: Array  # about how many rows that middle rests on
    n_edges: Array  # and how many edges
    # The lesser share of the clusters' edges that cross their middles. If it is large,
    # neighbours reach too far to resolve a boundary.
    reach: Array
    leakage: Array  # the greater share of their edges that end in other clusters


def count_crossings(tests: BoundaryTests, pairs: Array, most: int) -> Crossings:
    """Count among at most `most` neighbours, or half of the smaller cluster."""
    sample = tests.sample
    sizes = np.bincount(tests.codes)
    n_neighbors = np.minimum(
        np.maximum(sizes[pairs].min(axis=1) // 2, 2),
        min(most, sample.neighbors.shape[1]),
    )

    # Side 2 i is the first cluster of pair i, and side 2 i + 1 the second. Each array
    # below has an entry for each row of each side.
    owners = pairs.ravel()
    others = pairs[:, ::-1].ravel()
    sides = np.repeat(np.arange(len(owners)), sizes[owners])
    rows = np.concatenate([tests.members[c] for c in owners])
    counts = n_neighbors[sides // 2]
    neighbors = sample.neighbors[:, : counts.max()][rows]
    is_edge = np.arange(neighbors.shape[1]) < counts[:, None]
    theirs = tests.codes[neighbors]
    is_inner = is_edge & (theirs == owners[sides, None])
    n_crossing = (is_edge & (theirs == others[sides, None])).sum(axis=1)
    weights = sample.counts[rows] / np.maximum(
        sample.distances[rows, counts - 1], 1e-150
    )

    # Where each neighbour in the row's own cluster stands among the entries.
    places = np.empty(len(tests.codes), int)
    places[np.concatenate(tests.members)] = np.concatenate(
        [np.arange(n) for n in sizes]
    )
    starts = np.cumsum(sizes[owners]) - sizes[owners]
    entries = np.where(is_inner, starts[sides, None] + places[neighbors], 0)

    def across_middles(directions: Array) -> tuple[Array, Array]:
        along = np.concatenate(
            [
                tests.offsets[tests.members[c]] @ d
                for c, d in zip(owners, directions, strict=True)
            ]
        )
        is_beyond = along > group_medians(along, np.ones(len(along)), sides)[sides]
        n_across = (is_inner & (is_beyond[entries] != is_beyond[:, None])).sum(axis=1)
        return np.bincount(sides, weights * n_across), np.bincount(sides, n_across)

    # A curved cluster is cut at a slant across the line between the centres, which is
    # too long a cut. The direction towards the boundary itself is tried too.
    axes = tests.centers[others] - tests.centers[owners]
    contacts = (
        sparse.csr_array((n_crossing, (sides, rows)), (len(owners), len(places)))
        @ tests.offsets
    )
    contacts = np.where(contacts.any(axis=1, keepdims=True), contacts, axes)
    middles, n_edges = np.minimum(across_middles(axes), across_middles(contacts))

    def by_pair(values: Array) -> Array:
        return values.reshape(-1, 2)

    boundary = by_pair(np.bincount(sides, weights * n_crossing)).sum(axis=1)
    totals = np.bincount(sides, counts)
    least = by_pair(n_edges).min(axis=1)
    return Crossings(
        boundary / np.maximum(by_pair(middles).min(axis=1), 1e-150),
        2 * least / n_neighbors,
        least,
        by_pair(n_edges / totals).min(axis=1),
        by_pair(1 - np.bincount(sides, is_inner.sum(axis=1)) / totals).max(axis=1),
    )
