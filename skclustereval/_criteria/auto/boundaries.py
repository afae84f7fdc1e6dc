"""Does the density really dip between neighbouring clusters?

Evidence is a difference of two counts, in standard errors, beyond what a single
cluster shows by chance. It is positive for a valley and negative against one.
"""

import heapq
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._data.labelling import Labelling, group_medians
from ..._data.sample import MIN_COUNT, PointSample
from ..._distance.kernels import EuclideanKernel, squared_norms
from ..._distance.neighbors import nearest, nearest_row
from ..._utils.typing import Array

# An isolated cluster is this many times its own width from all other rows.
ISOLATED = 4
# A boundary's evidence is clipped to this range. At its lower end it is refuted.
REFUTED, CERTAIN = -0.5, 1.0
# The evidence spent on showing that there are clusters at all.
FIRST_SPLIT = 0.5
# What is left of a clustering's gain for each cluster of outliers.
OUTLIER_DISCOUNT = 0.96

# Along the axis: the valley is below this share of the lower peak, by this many
# standard errors, in windows that reach this share of the way between the peaks.
DEPTH, AXIS_CHANCE, WINDOW = 0.9, 1.5, 0.17
# The nearest other centres, which may cut off part of the face between two.
N_RIVALS = 16
# A cluster is hollow if its centre is this much further from rows than its rows are.
HOLLOW = 1.25
# A cluster is background to another if its rows are this much further apart.
SPARSER = 2
# The neighbour whose distance says how far apart rows are.
SPACING_RANK = 8
# A row is misplaced if this share of its neighbours is in other clusters.
MISPLACED = 0.8
# At the margin: the rows that can line a chance gap, by the neighbour that sets
# the scale of density.
MARGIN_CHANCE = {1: 18, 4: 30, 12: 45}


class Boundaries(NamedTuple):
    """What separates the clusters of one labelling."""

    # For each cluster but the densest, the evidence that it stands on its own,
    evidence: Array
    # and its size as a share of the largest cluster's.
    shares: Array
    # The clusters too small to test.
    n_outliers: int
    # The share of the rows that lie among the rows of other clusters.
    misplaced: float = 0

    @property
    def n_tested(self) -> int:
        """The clusters large enough to test."""
        return len(self.evidence) + 1

    @property
    def n_distinct(self) -> int:
        """Those of them that are not plainly part of another."""
        return 1 + int(np.count_nonzero(self.evidence > REFUTED))

    def support(self, noise_fraction: float) -> float:
        """Return about one point for each cluster that is shown to be real."""
        points = np.where(self.evidence < 0, np.sqrt(self.shares), 1) * self.evidence
        gain = points.sum() - (FIRST_SPLIT if len(points) else 0)
        clustered = np.sqrt(1 - noise_fraction)
        # A wrong label is worse than none.
        kept = OUTLIER_DISCOUNT**self.n_outliers * clustered * (1 - self.misplaced) ** 2
        # Outliers and noise shrink a gain but never cancel it. Without a gain, a speck
        # among noise must not pass for one whole cluster.
        base = 1 if gain > 0 else clustered
        return base + gain - abs(gain) * (1 - kept)


def standard_errors(more: Array | float, fewer: Array | float) -> Array:
    # The square root of a Poisson count has variance 1/4.
    return np.sqrt(2) * (np.sqrt(more) - np.sqrt(fewer))


def testable(sample: PointSample, codes: Array, k: int) -> Array:
    """Flag the clusters with enough rows to test, given the points' `codes`."""
    sizes = np.bincount(codes, sample.counts, k + 1)[:k]
    large = sizes >= MIN_COUNT
    for c in np.flatnonzero(~large & (sizes > 2.5)):  # three rows count if isolated
        distances = sample.distances[codes == c]
        is_own = codes[sample.neighbors[codes == c]] == c
        width = distances[is_own].max(initial=0)
        large[c] = distances[~is_own].min(initial=np.inf) > ISOLATED * width > 0
    return large


def among(is_tested: Array, codes: Array) -> Array:
    """Return codes that number only the flagged clusters, with -1 for other rows."""
    return np.append(np.where(is_tested, np.cumsum(is_tested) - 1, -1), -1)[codes]


def find_boundaries(sample: PointSample, codes: Array, k: int) -> Boundaries:
    """Test `k` clusters, given the `codes` of the sample's points; `k` marks noise."""
    is_tested = testable(sample, codes, k)
    n_outliers = k - int(is_tested.sum())
    if is_tested.sum() < 2:
        return Boundaries(np.empty(0), np.empty(0), n_outliers)
    tests = BoundaryTests(sample, among(is_tested, codes))
    graph: list[dict[int, float]] = [{} for _ in range(tests.k)]
    for (a, b), value in zip(tests.pairs.tolist(), tests.evidence(), strict=True):
        graph[a][b] = graph[b][a] = value
    others = np.argsort(tests.spacings, kind="stable")[1:]
    evidence = [_prominence(graph, tests.spacings, c) for c in others]
    shares = tests.sizes[others] / tests.sizes.max()
    return Boundaries(np.array(evidence), shares, n_outliers, tests.misplaced)


def _prominence(graph: list[dict[int, float]], spacings: Array, start: int) -> float:
    """Return the strongest boundary on the easiest way to a denser cluster.

    The way may not lead through far sparser clusters, which are valleys themselves.
    """
    queue, seen = [(REFUTED, start)], set()
    while queue:
        evidence, c = heapq.heappop(queue)
        if (spacings[c], c) < (spacings[start], start):
            return evidence
        if c not in seen and spacings[c] <= SPARSER * spacings[start]:
            seen.add(c)
            for other, crossing in graph[c].items():
                heapq.heappush(queue, (max(evidence, crossing), other))
    return CERTAIN


class BoundaryTests:
    """The boundaries between the clusters of a sample; the code -1 is in none."""

    def __init__(self, sample: PointSample, codes: Array) -> None:
        self.sample, self.k = sample, codes.max() + 1
        # Setting rows aside as noise or outliers must not dig a valley, so they count
        # with the nearest cluster. They have no say in where that cluster is.
        self.say = np.where(codes >= 0, sample.counts, 0)
        strays, kept = np.flatnonzero(codes < 0), np.flatnonzero(codes >= 0)
        if len(strays):
            codes = codes.copy()
            codes[strays] = codes[nearest_row(sample.data.kernel, kept, strays)]
        self.codes, self.members = codes, Labelling(codes).members
        found = Labelling(codes, self.say)
        self.sizes = found.sizes
        self.centers = (
            found.indicator(slice(None)) @ sample.points / self.sizes[:, None]
        )
        self.offsets = sample.points - self.centers[codes]
        self.squares = squared_norms(self.offsets)
        self.spacings = group_medians(sample.radius(SPACING_RANK), self.say, codes)

        # The edges of the neighbour graph that cross from one cluster to another.
        theirs = codes[sample.neighbors]
        crossing = np.flatnonzero(theirs != codes[:, None])
        # Labels that ignore where rows lie can leave the valleys as they are.
        n_crossing = np.bincount(crossing // theirs.shape[1], minlength=len(codes))
        is_misplaced = (n_crossing >= MISPLACED * theirs.shape[1]) & (
            found.n_members[codes] > 2 * theirs.shape[1]
        )
        self.misplaced = float(self.say @ is_misplaced / self.say.sum())
        self.ends = crossing // theirs.shape[1], sample.neighbors.ravel()[crossing]
        self.lengths = sample.distances.ravel()[crossing]
        self.pairs, self.pair_of_edge = self._neighboring_pairs()

    def _neighboring_pairs(self) -> tuple[Array, Array]:
        """Pair each cluster with the four to which most edges join it.

        Also return each edge's place among the pairs, or one past them.
        """
        a, b = self.codes[self.ends[0]], self.codes[self.ends[1]]
        keys = np.minimum(a, b) * self.k + np.maximum(a, b)
        counts = np.bincount(keys)
        joined = np.flatnonzero(counts)
        low, high = np.divmod(joined, self.k)
        own, edges = np.r_[low, high], np.tile(counts[joined], 2)
        order = np.lexsort([np.r_[high, low], -edges, own])
        ranks = np.arange(len(own)) - own[order].searchsorted(own[order])
        chosen = np.unique(np.tile(joined, 2)[order[ranks < 4]])
        counts[joined], counts[chosen] = len(chosen), np.arange(len(chosen))
        return np.column_stack(np.divmod(chosen, self.k)), counts[keys]

    def _is_solid(self, c: int) -> bool:
        members = self.members[c]
        rank = min(SPACING_RANK, len(members) - 1)
        # A cluster in one column cannot curve around its centre.
        if not rank or self.offsets.shape[1] == 1:
            return True
        usual = self.spacings[c]
        if rank < SPACING_RANK:
            radii = self.sample.radius(rank)[members]
            (usual,) = group_medians(radii, self.say[members], np.zeros_like(members))
        return (
            np.partition(self.squares[members], rank - 1)[rank - 1]
            < (HOLLOW * usual) ** 2
        )

    def has_axis(self, pairs: Array) -> Array:
        """Flag the pairs of clusters whose centres differ and lie among their rows."""
        a, b = pairs.T
        solid = np.array([self._is_solid(c) for c in range(self.k)])
        apart = squared_norms(self.centers[a] - self.centers[b]) > 0
        return solid[a] & solid[b] & apart

    def evidence(self) -> list[float]:
        """Return, for each pair, the better of the two views of its boundary."""
        evidence = np.full(len(self.pairs), REFUTED)
        axial = self.has_axis(self.pairs)
        if axial.any():
            evidence[axial] = np.maximum(self.along_axes(self.pairs[axial])[0], REFUTED)
        return self.at_margins(evidence).tolist()

    def at_margins(self, evidence: Array) -> Array:
        """Return, for each pair, the better of `evidence` and that at its margin."""
        evidence = evidence.copy()
        a, b = self.pairs.T
        for rank, chance in MARGIN_CHANCE.items():
            # The least reachability distance across, and the rows dense enough for it.
            radii, widths = self.sample.radius(rank), np.full(len(a) + 1, np.inf)
            reach = np.maximum(radii[self.ends[0]], radii[self.ends[1]])
            np.minimum.at(widths, self.pair_of_edge, np.maximum(reach, self.lengths))
            np.minimum.at(densest := np.full(self.k, np.inf), self.codes, radii)
            hopeful = np.maximum(densest[a], densest[b]) < widths[:-1] / 2
            for i in np.flatnonzero(hopeful & (evidence < CERTAIN)):
                found = self._at_margin(
                    a[i], b[i], widths[i], rank, chance, evidence[i]
                )
                evidence[i] = max(evidence[i], found)
        return np.minimum(evidence, CERTAIN)

    def _project(self, own: int, others: Array, rivals: Array) -> tuple[Array, Array]:
        """Return signed distances from the planes midway to `others`, and which count.

        Both have one row for each of those, and one column for each member of `own`.
        """
        members, n = self.members[own], len(others)
        axes = self.centers[np.concatenate([others, rivals])] - self.centers[own]
        products, crossed = axes @ self.offsets[members].T, axes @ axes[:n].T
        along, length = products[:n], crossed.diagonal()[:, None]
        say, squares = self.say[members], self.squares[members]

        # In many dimensions an axis leans towards the rows it was fitted on, which
        # invents a gap. So each row is placed on the axis that the others give.
        pull = say / np.maximum(self.sizes[own] - say, 1)
        lengths = np.sqrt(
            np.maximum(length + 2 * pull * along + pull**2 * squares, 1e-300)
        )
        places = (1 + pull) * (along + pull * squares) / lengths - lengths / 2

        # Cells narrow towards a shared face even in uniform data. Keep the rows in
        # line with that face: those which, slid to the plane, no third centre claims.
        room = squared_norms(axes[n:])[:, None] / 2 - products[n:]
        crossed = np.where(rivals[:, None] == others, 0, crossed[n:])
        free = crossed[:, :, None] * (0.5 - along / length) <= room[:, None]
        free[rivals[:, None] == others] = True
        facing = free.all(axis=0)
        # Without a face, the pair is judged whole.
        return places, facing | (facing @ say == 0)[:, None]

    def along_axes(self, pairs: Array) -> tuple[Array, Array]:
        """Count rows in windows along the line between each pair of centres.

        Return the evidence of a valley, and its height as a share of the lower peak.
        """
        every = np.arange(self.k)
        rivals = nearest(EuclideanKernel(self.centers), every, every, N_RIVALS + 1)[1][
            :, 1:
        ]
        # Side 2 i is the first cluster of pair i, and side 2 i + 1 the second.
        owners, others, found = pairs.ravel(), pairs[:, ::-1].ravel(), []
        order = np.argsort(owners, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
            c = owners[own[0]]
            places, facing = self._project(c, others[own], rivals[c])
            i, j = np.nonzero(facing)
            found.append((own[i], self.members[c][j], places[facing]))
        sides, rows, places = map(np.concatenate, zip(*found, strict=True))
        start, stop = group_medians(places, self.say[rows], sides).reshape(-1, 2).T
        places[sides % 2 == 1] *= -1
        stop = -stop
        pair, spans = sides // 2, np.where(stop > start, stop - start, np.inf)
        places = (places - start[pair]) / spans[pair]
        windows = np.clip(1.5 - np.abs(places[:, None] - _STATIONS) / WINDOW, 0, 1)
        counts = self.sample.counts[rows], pair, np.arange(len(pair) + 1)
        heights = sparse.csc_array(counts, (len(pairs), len(pair))) @ windows
        peaks, valleys = heights[:, :2].min(axis=1), heights[:, 2:].min(axis=1)
        evidence = standard_errors(DEPTH * peaks, valleys) - AXIS_CHANCE
        return np.where(stop > start, evidence, REFUTED), valleys / np.maximum(
            peaks, 1e-9
        )

    def _at_margin(
        self, a: int, b: int, width: float, rank: int, chance: int, to_beat: float
    ) -> float:
        """Count the rows that line the gap and are far denser than any crossing."""
        sample = self.sample
        dense = [
            m[sample.radius(rank)[m] < width / 2]
            for m in (self.members[a], self.members[b])
        ]
        most = min(sample.counts[rows].sum() for rows in dense)
        if standard_errors(most, chance) <= to_beat:
            return to_beat
        lining = []
        for rows, opposite in zip(
            dense, (self.members[b], self.members[a]), strict=True
        ):
            counted = (
                nearest(sample.data.kernel, opposite, rows, 1)[0][:, 0] < 2 * width
            )
            if rank == max(MARGIN_CHANCE):
                # At this scale no chance gap is so deep, and a wide stretch of
                # background keeps the dense rows far from the crossing.
                counted |= sample.radius(rank)[rows] < width / 3
            lining.append(sample.counts[rows] @ counted)
        return float(standard_errors(min(lining), chance))


# The two peaks, then the places where the valley may lie.
_STATIONS = np.r_[0, 1, np.linspace(0.2, 0.8, 13)]
