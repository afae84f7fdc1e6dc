"""The one tiled pass over pairs of rows.

It serves any number of labellings of the same rows, and every statistic that the
pairwise indices need, without ever holding more than a few tiles.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from .._utils.memory import budget, slices
from .._utils.threads import run_tasks
from .._utils.typing import Array, Params, Selection
from .kernels import Block, EuclideanKernel, Kernel


class Clusters(Protocol):
    """What the pass reads of a labelling."""

    k: int
    codes: Array
    weights: Array
    own_weights: Array
    sizes: Array


class MeanDistances:
    """Each row's mean distance to its own cluster and to the nearest other one."""

    def __init__(self, part: Clusters) -> None:
        self.codes, self.sizes = part.codes, part.sizes
        # The row itself is no neighbour; its copies are.
        self.others = np.append(part.sizes, 0)[part.codes] - part.own_weights
        self.own_sum = np.zeros(len(part.codes))
        self.total_sum = np.zeros(len(part.codes))
        self.nearest = np.full(len(part.codes), np.inf)

    def add(self, rows: Selection, sums: Array, first: int = 0) -> None:
        """Take in whole sums of shape (clusters, rows), from cluster `first` on."""
        codes = self.codes[rows] - first
        here = np.flatnonzero((codes >= 0) & (codes < len(sums)))
        own = np.zeros(len(codes))
        own[here] = sums[codes[here], here]
        self.own_sum[rows] += own
        self.total_sum[rows] += sums.sum(axis=0)
        sums /= self.sizes[first : first + len(sums), None]
        sums[codes[here], here] = np.inf
        self.nearest[rows] = np.minimum(self.nearest[rows], sums.min(axis=0))

    @property
    def own(self) -> Array:
        """The mean distance to the rest of the cluster."""
        return self.own_sum / np.where(self.others > 0, self.others, 1)


class _Side(NamedTuple):
    """One side of a tile."""

    block: Block
    codes: Array  # (labellings, rows); -1 for a row that is in no cluster
    weights: Array  # (labellings, rows)
    clusters: Array  # the clusters present, numbered across all labellings
    indicator: Array  # (clusters present, rows)


def scan_pairs(
    kernel: Kernel, parts: Sequence[Clusters], needs: set[str]
) -> list[Params]:
    """Return, for each labelling, the statistics named in `needs`.

    - ``"means"``: a `MeanDistances`.
    - ``"squares"``: the weighted sum of squared distances over ordered pairs.
    - ``"extremes"``: the least distance between clusters and the greatest within one.
    """
    return _Scan(_fastest(kernel, needs), parts, needs).run()


def _fastest(kernel: Kernel, needs: set[str]) -> Kernel:
    # Single precision halves the cost of wide products. Its rounding averages out in
    # sums over many rows, so it serves only there, and only data that came in it.
    X = kernel.X
    wide = X.dtype == np.float32 and X.shape[1] >= 128 and X.shape[0] > 2000
    if not (wide and needs == {"means"} and kernel.is_plain("euclidean")):
        return kernel
    squares_fit = 1e-8 < float(X.max()) - float(X.min()) < 1e8
    return EuclideanKernel(X, dtype=np.float32) if squares_fit else kernel


class _Scan:
    def __init__(
        self, kernel: Kernel, parts: Sequence[Clusters], needs: set[str]
    ) -> None:
        self.kernel, self.parts, self.needs = kernel, parts, needs
        self.firsts = np.cumsum([0] + [part.k for part in parts])

        # Rows are sorted by cluster, so that a block touches few clusters.
        keys = [p.codes.astype(np.min_scalar_type(p.k)) for p in reversed(parts)]
        order = np.lexsort(keys)
        self.order = order[np.any([part.codes < part.k for part in parts], 0)[order]]
        self.blocks = slices(len(self.order), self.kernel.tile_rows)

        self.side = self.kernel.preparer(len(self.order), self._side)

        self.means = [MeanDistances(part) for part in parts if "means" in needs]
        self.squares = np.zeros(len(parts))
        self.closest = np.full(len(parts), np.inf)
        self.widest = np.zeros(len(parts))

    def _side(self, i: int) -> _Side:
        index = self.order[self.blocks[i]]
        codes = np.array([part.codes[index] for part in self.parts])
        weights = np.array([part.weights[index] for part in self.parts])
        codes[weights == 0] = -1
        which, row = np.nonzero(weights)
        numbered = codes[which, row] + self.firsts[which]
        clusters = np.flatnonzero(np.bincount(numbered))
        indicator = np.zeros((len(clusters), len(index)))
        indicator[clusters.searchsorted(numbered), row] = weights[which, row]
        return _Side(self.kernel.take(index), codes, weights, clusters, indicator)

    def run(self) -> list[Params]:
        # The sums of a band of rows are completed before the next band starts. Within
        # a band, which is all rows unless clusters are many, a tile serves both ways.
        per_block = self.firsts[-1] * self.kernel.tile_rows if self.means else 1
        for band in slices(len(self.blocks), budget() // per_block):
            self._run_band(band)
        del self.side  # the cache refers back to this scan, and would outlive it
        found: Params = {
            "means": self.means,
            "squares": self.squares,
            "extremes": np.c_[self.closest, self.widest],
        }
        return [{n: found[n][i] for n in self.needs} for i in range(len(self.parts))]

    def _run_band(self, band: slice) -> None:
        span = slice(self.blocks[band.start].start, self.blocks[band.stop - 1].stop)
        sums = np.zeros((self.firsts[-1] if self.means else 0, span.stop - span.start))
        # Runs of tiles are short, so that threads share them well and stop promptly.
        runs = [
            (i, run, band)
            for i in range(len(self.blocks))
            for run in slices(
                band.stop, 32, i if band.start <= i < band.stop else band.start
            )
        ]

        def collect(result: tuple[list, Array, Array, Array]) -> None:
            updates, squares, closest, widest = result
            for clusters, rows, values in updates:
                sums[clusters, rows.start - span.start : rows.stop - span.start] += (
                    values
                )
            self.squares += squares
            self.closest = np.minimum(self.closest, closest)
            self.widest = np.maximum(self.widest, widest)

        run_tasks(self._run_tiles, runs, collect)
        for means, first in zip(self.means, self.firsts, strict=False):
            means.add(self.order[span], sums[first : first + len(means.sizes)])

    def _run_tiles(
        self, task: tuple[int, slice, slice]
    ) -> tuple[list, Array, Array, Array]:
        i, run, band = task
        a = self.side(i)
        a = a._replace(block=a.block.fresh())
        updates, forward, squares = [], [], np.zeros(len(self.parts))
        closest, widest = self.closest.copy(), self.widest.copy()
        for j in range(run.start, run.stop):
            b = a if j == i else self.side(j)
            tile = self.kernel.between(a.block, b.block).astype(np.float64, copy=False)
            mirrored = band.start <= i < j
            if self.means:
                forward.append(a.indicator @ tile)
                if mirrored:
                    updates.append((b.clusters, self.blocks[i], b.indicator @ tile.T))
            if "extremes" in self.needs:
                _update_extremes(tile, a.codes, b.codes, closest, widest)
            if "squares" in self.needs:
                tile *= tile
                squares += (1 + mirrored) * ((a.weights @ tile) * b.weights).sum(axis=1)
        if forward:
            span = slice(self.blocks[run.start].start, self.blocks[run.stop - 1].stop)
            updates.append((a.clusters, span, np.hstack(forward)))
        return updates, squares, closest, widest


def _update_extremes(
    tile: Array, codes_a: Array, codes_b: Array, closest: Array, widest: Array
) -> None:
    """Lower `closest` and raise `widest`, looking only at the pairs that could."""
    low, high = tile.min(), None
    for n, (a, b) in enumerate(zip(codes_a, codes_b, strict=True)):
        (a_low, a_high), (b_low, b_high) = (a.min(), a.max()), (b.min(), b.max())
        if low < closest[n] and not a_low == a_high == b_low == b_high:
            rows = np.flatnonzero((tile < closest[n]).any(axis=1) & (a >= 0))
            between = (a[rows, None] != b) & (b >= 0)
            closest[n] = tile[rows][between].min(initial=closest[n])
        if a_low <= b_high and b_low <= a_high:
            high = tile.max(axis=1) if high is None else high
            rows = np.flatnonzero((high > widest[n]) & (a >= 0))
            widest[n] = tile[rows][a[rows, None] == b].max(initial=widest[n])
