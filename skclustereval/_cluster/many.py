"""Find hundreds of separated clusters at once, each grown from one of its rows."""

from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from .._data.centers import Centers
from .._data.dataset import Dataset, first_equal_rows
from .._data.labelling import group_medians
from .._data.partition import MAX_PAIRED_CLUSTERS, Partition
from .._data.stream import Stream
from .._distance.kernels import squared_norms, unit_rows
from .._metrics.separation import separations
from .._utils.memory import blocks, slices
from .._utils.threads import map_tasks
from .._utils.typing import Array, Data
from .bisection import bisect

# Fewer clusters than this are left to the ordinary search.
MANY = 64
# The rows on which their number is estimated, and those that are asked.
FIRST_ROWS, N_PROBES = 20_000, 64
# The rows of the sample for each cluster, and the fewest that make one.
ROWS_A_CLUSTER, LEAST_ROWS = 48, 3
# Clusters closer than this many standard deviations are one.
APART = 4
# One cut takes this share of the spread along the axis of two, and 2 / pi of one's.
TWO_CLUSTERS = 0.85
MAX_ROUNDS, MAX_CUTS = 12, 3
# The rows of each cluster on which they are judged.
JUDGED_ROWS = 16
# A row fits no cluster if its squared distance is this many times the usual one.
MISFIT = 1.5


class Many(NamedTuple):
    """Separated clusters, and the sample that shows them."""

    centers: Array
    rows: Array
    labels: Array
    separations: Array  # of each cluster from the nearest other one


class _Grower:
    """Rows in random order, among which clusters are grown, about `k` in all.

    Rows are compared by their direction from the middle of the data. In many columns,
    distances would put the rows of a tight cluster nearer to a wide one than its own.
    """

    def __init__(self, rows: Array) -> None:
        middle, self.rows = np.median(rows[:200], axis=0), np.empty(rows.shape, "f4")
        for part in blocks(*rows.shape):
            self.rows[part] = unit_rows(rows[part] - middle)

    def _grow(self, k: float, seeds: Array) -> list[tuple[Array, int]]:
        cosines, each = self.rows[seeds] @ self.rows.T, np.arange(len(seeds))
        first = np.empty((LEAST_ROWS, len(seeds)), int)
        for nearest_rows in first:
            cosines[each, cosines.argmax(axis=1, out=nearest_rows)] = -np.inf
        cosines = self.rows[first].sum(axis=0) @ self.rows.T
        # The first rows are nearer to their mean than others of their cluster can be.
        cosines[each, first] = -np.inf
        some = cosines[:, :2048]
        # No cluster is likely to hold this share of the rows.
        parts = np.clip(min(k / 4, len(self.rows) / 32), 32, 512)
        rank = -1 - int(some.shape[1] / parts)
        high, low = cosines.max(axis=1), np.partition(some, rank)[:, rank]
        cosines[each, first] = high
        # Of the way from the nearest row to the outside, the first half holds the
        # cluster, and the next quarter is its gap.
        near = np.flatnonzero(cosines > (0.25 * high + 0.75 * low)[:, None])
        owners, rows = np.divmod(near, len(self.rows))
        inner = cosines[owners, rows] > (high + low)[owners] / 2
        counts, beyond = (
            np.bincount(owners[f], None, len(seeds)) for f in (inner, ~inner)
        )
        members = np.split(rows[inner], np.cumsum(counts[:-1]))
        return list(zip(members, beyond.tolist(), strict=True))

    def grow(self, seeds: Array, k: float, clear: float = 1) -> list[Array]:
        """Return the seeds' clusters that have `clear` times the rows of their gaps."""
        bands = [seeds[band] for band in slices(len(seeds), 64)]
        found = chain(*map_tasks(partial(self._grow, k), bands))
        return [own for own, in_gap in found if len(own) > clear * in_gap]

    def cover(self, labels: Array, k: float) -> Array:
        """Grow clusters from the rows whose label is -1, and write their labels."""
        found, tried = labels.max() + 1, labels >= 0
        for _ in range(MAX_ROUNDS):
            before, free = found, np.flatnonzero(~tried)
            seeds = free[: max(int(k * max(len(free) / len(labels), 0.3) / 2), 32)]
            tried[seeds] = True
            for own in self.grow(seeds, k):
                if len(new := own[labels[own] < 0]) > len(own) / 2:
                    labels[new], found = found, found + 1
                tried[own] = True
            if found == before:
                break
        return labels


def _settled(data: Dataset, centers: Array) -> Partition:
    """Give each row to its nearest centre, and drop the clusters of too few rows."""
    labels = Centers(centers, data.X.dtype).nearest(data.X)
    return Partition(
        data, np.where(np.bincount(labels)[labels] < LEAST_ROWS, -1, labels), "ignore"
    )


def misfits(
    start: int, X: Data, weights: Data, centers: Centers, limits: Array, share: float
) -> deque[Array]:
    """Return the rows of a block, up to a `share`, that lie furthest beyond limits."""
    found = centers.assign(X, weights)
    excess = found.residuals - limits[found.labels]
    beyond = np.flatnonzero((excess > 0) & (found.weights > 0))
    order = np.argsort(-excess[beyond] / found.residuals[beyond], kind="stable")
    furthest = beyond[order[: int(share * len(excess)) + 1]]
    return deque([found.data.unscale(found.data.X[furthest])])


def _widest(part: Partition, widths: Array) -> float:
    """Return the mean square above which a cluster may be the rows of several.

    Such a cluster is wider than most, and not small beside the spread of the centres.
    """
    between = squared_norms(part.means - part.means.mean(axis=0)).mean()
    return max(MISFIT * np.quantile(widths, 0.25), between / 8)


def _with_misfits(part: Partition, stream: Stream) -> tuple[Array, Array] | None:
    """Return some rows of each cluster and those of all that fit none, with labels."""
    rows, kept = part.data.X, part.kept
    usual = group_medians(part.residuals[kept], part.weights[kept], part.codes[kept])
    limits = MISFIT * np.minimum(usual, _widest(part, usual))
    limits *= (part.sizes + 1) / (part.sizes - 1)
    centers, share = Centers(part.means, rows.dtype), len(rows) / 4 / stream.n_rows
    others = np.vstack(stream.reduce(misfits, centers, limits, share))
    if len(others) < LEAST_ROWS:
        return None
    others = others[np.unique(first_equal_rows(others))].astype(rows.dtype)
    known = np.sort(np.concatenate([own[:JUDGED_ROWS] for own in part.members]))
    known = known[part.residuals[known] <= limits[part.codes[known]]]
    return (
        np.vstack([rows[known], np.random.default_rng(0).permutation(others)]),
        np.r_[part.codes[known], np.full(len(others), -1)],
    )


def _clustered(rows: Array, labels: Array, k: float) -> Partition:
    """Find the clusters of the rows whose label is -1, among about `k` in all."""
    labels, data = _Grower(rows).cover(labels, k), Dataset(rows)
    # Large clusters show no gap so soon, and a wide one may be a group of several. They
    # are cut in pieces, to be merged.
    if (part := Partition(data, labels, "ignore")).k < MANY / 4:
        return part
    widths = np.append(part.inertias / np.maximum(part.sizes - 1, 1), np.inf)
    rest = np.flatnonzero(widths[part.codes] > 2 * _widest(part, widths))
    labels[rest] = -1
    if n_pieces := min(len(rest) // JUDGED_ROWS, int(k)):
        seeds = Centers(rows[rest[:n_pieces]].astype(float), rows.dtype)
        labels[rest] = labels.max() + 1 + seeds.nearest(rows[rest])
    part = _settled(data, Partition(data, labels, "ignore").means)
    # A small cluster that was missed has joined another, and shows along its axis.
    for _ in range(MAX_CUTS):
        kept, rng = part.kept, np.random.default_rng(0)
        cuts = bisect(rows[kept], part.weights[kept], part.means, part.codes[kept], rng)
        chosen = np.flatnonzero((cuts.shares > TWO_CLUSTERS) & (part.sizes > 16))
        if not len(chosen) or not MANY / 2 <= part.k <= 2 * k:
            break
        before, part = part.k, _settled(data, cuts.applied(part.means, chosen))
        if part.k <= before:
            break
    return _merged(part) if 1 < part.k <= MAX_PAIRED_CLUSTERS else part


def _merged(part: Partition) -> Partition:
    """Join each cluster to the least separated larger one, unless they are apart.

    A few odd rows touch many clusters, and must not bridge them.
    """
    ranks = np.argsort(np.argsort(part.sizes, kind="stable"))
    gaps = np.where(ranks[:, None] < ranks, separations(part), np.inf)
    into = np.where(gaps.min(axis=1) < APART, gaps.argmin(axis=1), np.arange(part.k))
    while (into[into] != into).any():
        into = into[into]
    if (into == np.arange(part.k)).all():
        return part
    merged = Partition(part.data, np.append(into, -1)[part.codes], "ignore")
    # The pieces of one cluster may have gathered around two of them.
    has_grown = merged.sizes.max() > 2 * part.sizes.max()
    return _merged(merged) if has_grown and merged.k > 1 else merged


def find_many(
    draw: Callable[[int], Array], stream: Stream | None = None
) -> Many | None:
    """Return the clusters if there are many, with gaps around them.

    ``draw(n)`` gives up to n rows, in random order, and `stream` has all rows.
    """
    rows = draw(FIRST_ROWS)
    if len(rows) < 10 * MANY:
        return None
    # Clusters that are very many, and close, show only in a narrow view.
    grow = partial(_Grower(rows).grow, np.arange(N_PROBES))
    tries = [list(map(len, found)) for found in (grow(0), grow(np.inf, clear=4))]
    # A row's chance to be asked grows with its cluster, so this sum counts clusters.
    k, n_found = max(
        (
            (np.sum(len(rows) / np.array(sizes)) / N_PROBES, len(sizes))
            for sizes in tries
            if len(sizes) >= N_PROBES / 3
        ),
        default=(0, 0),
    )
    if k < 0.8 * MANY:
        return None
    rows = draw(int(ROWS_A_CLUSTER * k * N_PROBES / n_found))
    part = _clustered(rows, np.full(len(rows), -1), k)
    # The sample has too few rows of the rarest clusters.
    sampled = stream and stream.n_rows > len(rows) and part.k >= MANY
    if stream and sampled and (again := _with_misfits(part, stream)):
        part = _clustered(*again, part.k)
    if not MANY <= part.k <= MAX_PAIRED_CLUSTERS:
        return None
    labels = np.where(part.codes < part.k, part.codes, -1)
    return Many(part.means, part.data.X, labels, np.nanmin(separations(part), axis=1))
