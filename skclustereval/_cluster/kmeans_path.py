"""k-means solutions in which neighbouring k seed one another."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from .._utils.typing import Array, Matrix
from .bisection import bisect
from .lloyd import Lloyd, Solution

# Up to this k, an open search tries every one.
EVERY = 16
# Up to this k, each solution is challenged by a fresh start.
FRESH = 12


def next_count(k: int) -> int:
    """Return the number of clusters after `k` on the coarse grid of a search."""
    return k + 1 if k < EVERY else int(k * (1.15 if k < 64 else 1.5))


class KMeansPath:
    """Solve k-means for growing k.

    Each solution comes from the one before it on the coarse grid, by splitting the
    clusters that gain most. It is then challenged by a fresh k-means++ start, and by
    splitting one more and merging the cheapest two, which moves a centre to where it is
    needed more. So a solution does not depend on which others were asked for.
    """

    def __init__(self, sample: Matrix, weights: Array, seed: int) -> None:
        if not sparse.issparse(sample):
            sample = sample - np.median(sample[:: len(sample) // 64 + 1], axis=0)
        self.lloyd = Lloyd(sample, weights)
        self.sample = self.lloyd.X
        self.weights = weights
        self.seed = seed
        self.solved: dict[int, Solution] = {}
        self.ahead: dict[int, Solution] = {}  # each with one more cluster

    def solve(self, k: int) -> Solution:
        """Return the best solution found for `k`."""
        if k in self.solved:
            return self.solved[k]
        before, rng = 1, np.random.default_rng([self.seed, k])
        while next_count(before) < k:
            before = next_count(before)
        if k == 1:
            best = self.run(1)
        else:
            self.solve(before)
            best = self.ahead[before]
            while (missing := k - len(best.centers)) > 0:
                best = self._split(best, min(missing, len(best.centers) // 8 + 1), rng)
            if k <= FRESH:
                best = min(best, self.run(k), key=_inertia)
        while True:
            self.ahead[k] = self._split(best, 1, rng)
            start = self._merge(self.ahead[k])
            merged = best if start is None else self.run(k, start)
            previous, best = best, min(best, merged, key=_inertia)
            if best.inertia >= previous.inertia * (1 - 1e-3):
                return self.solved.setdefault(k, best)

    def run(self, k: int, start: Array | None = None) -> Solution:
        """Run Lloyd's algorithm from `start`, or from k-means++."""
        if start is not None:
            return self.lloyd.run(start)
        rng = np.random.default_rng([self.seed, k, 1])
        # Few clusters are cheap to fit, and their optima differ most.
        starts = (self.lloyd.seeds(k, rng) for _ in range(3 if 1 < k <= 5 else 1))
        return min(map(self.lloyd.run, starts), key=_inertia)

    def _split(
        self, solution: Solution, count: int, rng: np.random.Generator
    ) -> Solution:
        _, centers, labels = solution
        cuts = bisect(self.sample, self.weights, centers, labels, rng)
        start = cuts.applied(centers, np.argsort(-cuts.gains)[:count])
        return self.run(len(start), start)

    def _merge(self, solution: Solution) -> Array | None:
        """Return the centres, with the two that cost least to join made one.

        Return None if those are the last two, which the split has just made.
        """
        _, centers, labels = solution
        sizes = np.maximum(np.bincount(labels, self.weights, len(centers)), 1e-300)
        costs = cdist(centers, centers, "sqeuclidean") / np.add.outer(
            1 / sizes, 1 / sizes
        )
        np.fill_diagonal(costs, np.inf)
        pair = list(np.unravel_index(costs.argmin(), costs.shape))
        if min(pair) == len(centers) - 2:
            return None
        joined = np.average(centers[pair], axis=0, weights=sizes[pair])
        return np.vstack([np.delete(centers, pair, axis=0), joined])


def _inertia(solution: Solution) -> float:
    return solution.inertia
