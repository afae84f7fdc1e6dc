"""The verdict on each pair of neighbouring clusters, and on the clustering.

There are three views of a boundary. The projection on the line between two centres has
most power, but the projection of an arc piles up at its ends, which looks like a dip.
The neighbour graph has no such fault, but in many columns it blurs every boundary. The
margin finds the narrow gaps between rings and spirals.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..._data.labelling import Labelling
from ..._data.sample import N_LINKS, N_NEIGHBORS, PointSample
from ..._distance.kernels import EuclideanKernel
from ..._distance.neighbors import nearest, nearest_others
from ..._utils.typing import Array, Table
from ..._utils.validation import plain_sparse
from .boundaries import (
    CERTAIN,
    REFUTED,
    SPACING_RANK,
    BoundaryTests,
    among,
    standard_errors,
    testable,
)
from .crossings import count_crossings

# The graph alone shows a dip if it is below this ratio by this many standard errors.
DEEP, DEEP_ERRORS = 0.4, 1.5
# It confirms a dip in the projection if it is below 1 by this many standard errors.
CONFIRMING_ERRORS = 2.3
# It is not asked if this share of the edges crosses the middle of each cluster.
BLURRED = 0.15
# Two clusters are separated if the density between them is below this share of theirs,
SEPARATED = 0.2
# unless this share of one's neighbours is in other clusters.
LEAKY = 0.75
# A cluster that is too small to test is separated if it is this many times as far from
# the nearest tested row as that row is from its own neighbours.
APART = 1.5
# Certain clusters are mostly separated if their assortativity is this high.
TIGHT = 0.985


class Pairs(NamedTuple):
    """Neighbouring clusters, by their codes, with the verdict on each boundary."""

    codes: Array  # of shape (n_pairs, 2), the lower code first
    strength: Array
    structure: Array


def judge_pairs(sample: PointSample, found: Labelling) -> Pairs:
    """Judge the boundaries of a labelling of the rows that `sample` was drawn from."""
    codes = found.codes[sample.index]
    is_tested = testable(sample, codes, found.k)
    parts = [Pairs(np.empty((0, 2), int), np.empty(0), np.empty(0, "U11"))]
    if is_tested.sum() > 1:
        tested = _judge_tested(BoundaryTests(sample, among(is_tested, codes)))
        parts.append(tested._replace(codes=np.flatnonzero(is_tested)[tested.codes]))
    if found.k > 1:
        parts += [
            _judge_small(sample, found, is_tested, c)
            for c in np.flatnonzero(~is_tested).tolist()
        ]
    pairs, strength, structure = map(np.concatenate, zip(*parts, strict=True))
    pairs, first = np.unique(np.sort(pairs), axis=0, return_index=True)
    return Pairs(pairs, strength[first], structure[first])


def _judge_tested(tests: BoundaryTests) -> Pairs:
    # A cluster that no edge leaves is paired with the one whose centre is nearest.
    alone = np.setdiff1d(np.arange(tests.k), tests.pairs)
    closest = nearest_others(EuclideanKernel(tests.centers), 1)[1][alone, 0]
    pairs = np.vstack([tests.pairs, np.c_[alone, closest]])
    graph = count_crossings(tests, pairs, N_NEIGHBORS)

    is_straight = tests.sample.points.shape[1] == 1
    axial = tests.has_axis(pairs) | is_straight
    evidence = np.full(len(pairs), REFUTED)
    height = np.ones(len(pairs))
    if axial.any():
        evidence[axial], height[axial] = tests.along_axes(pairs[axial])
    at_margin = tests.at_margins(np.zeros(len(tests.pairs))) > 0
    at_margin = np.r_[at_margin, np.zeros(len(alone), bool)]

    at_boundary = graph.ratio * graph.n_rows
    is_deep = standard_errors(DEEP * graph.n_rows, at_boundary) > DEEP_ERRORS
    confirms = standard_errors(graph.n_rows, at_boundary) > CONFIRMING_ERRORS
    by_projection = axial & (
        (graph.reach > BLURRED) | (graph.n_edges == 0) | is_straight
    )
    has_dip = is_deep | at_margin | (evidence > 0) & (by_projection | confirms)

    # The graph reads a dip a little deeper than the windows of the projection do.
    depth = np.where(by_projection, height, graph.ratio / 0.75)
    if at_margin.any():
        # The more distant neighbours reach across a narrow gap.
        near = count_crossings(tests, pairs[at_margin], N_LINKS).ratio / 0.75
        depth[at_margin] = np.minimum(depth[at_margin], near)
    is_leaky = (graph.leakage > LEAKY) & (graph.n_edges > 0)
    is_wide = ((depth < SEPARATED) | (graph.ratio < SEPARATED / 2)) & ~is_leaky
    structure = np.select(
        [has_dip & is_wide, has_dip], ["separated", "overlapping"], "continuous"
    )
    # One edge is added to both counts, so that more rows without a crossing count more.
    ratio = (graph.ratio * graph.n_edges + 1) / (graph.n_edges + 1)
    ratio = np.where(graph.n_edges > 0, ratio, np.maximum(height, 0.1))
    return Pairs(pairs, -np.log10(ratio), structure)


def _judge_small(
    sample: PointSample, found: Labelling, is_tested: Array, c: int
) -> Pairs:
    """Pair a cluster that is too small to test with that of the nearest row."""
    kernel = sample.source.kernel
    codes = found.codes[sample.index]
    members = found.members[c][:N_NEIGHBORS]
    others = np.flatnonzero((found.codes != c) & (found.codes < found.k))
    tested = sample.index[np.append(is_tested, False)[codes]]
    rows = tested if len(tested) else others
    distances, places = nearest(kernel, rows, members, 1)
    closest = rows[places[distances.argmin()]]
    other = found.codes[closest[0]]
    # Other small clusters may lie between the two, so the gap is to any other row.
    gap = nearest(kernel, others, members, 1)[0].min()
    spacing = nearest(kernel, rows, closest, SPACING_RANK + 1)[0].max()
    times = np.clip(gap / max(spacing, 1e-150), 0.1, 10)
    structure = "separated" if times > APART else "continuous"
    return Pairs(np.array([[c, other]]), np.log10([times]), np.array([structure]))


def structure_of(pairs: Pairs, k: int) -> str:
    """Return the verdict on `k` clusters of data that is not one unimodal group."""
    if k > 1 and (pairs.structure == "separated").all():
        return "separated"
    a, b = pairs.codes[pairs.structure == "continuous"].T
    graph = plain_sparse(sparse.csr_array((np.ones(len(a)), (a, b)), (k, k)))
    return (
        "overlapping"
        if connected_components(graph, directed=False)[0] > 1
        else "continuous"
    )


def likely_structure(results: Table, i: int, known: str) -> str:
    """Return a candidate's verdict from the results alone, given the winner's.

    Judging the pairs of every candidate would make a search half as long again.
    """
    if (
        known in ("untested", "none", "continuous")
        or "sample_assortativity" not in results
    ):
        return known
    if results["n_distinct"][i] < 2:
        return "continuous"
    is_certain = results["weakest_valley"][i] >= CERTAIN
    is_tight = results["sample_assortativity"][i] >= TIGHT
    return "separated" if is_certain and is_tight else "overlapping"
