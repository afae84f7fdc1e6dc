"""Very many separated clusters, and their merges, as the candidates of a search."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from .._data.centers import Centers
from .._data.labelling import Labelling, too_small
from .._data.stream import Stream
from .._utils.typing import Array, Estimator
from .finishing import tally
from .kmeans import cluster_means, with_centers
from .many import JUDGED_ROWS, MANY, Many

# The shortcut is taken if this share of the clusters is so many standard deviations
# from all others. Clusters that overlap more are better left to k-means.
CLEAR_SHARE, CLEAR = 0.9, 5


class Merges:
    """A few rows of each cluster, and Ward's tree of the clusters' centres.

    Attributes
    ----------
    rows : ndarray
        Equally many rows of each cluster, on which the candidates are judged.
    row_weights : ndarray
        The weights with which those stand for all rows.
    judged_weights : ndarray
        1, or 0 in a cluster with too few rows to show a valley.
    counts : list of int
        The numbers of clusters to try: one, the best merge, and all.
    """

    def __init__(self, many: Many, sizes: Array, seed: int) -> None:
        kept = np.flatnonzero(sizes)
        members = Labelling(many.labels).members
        members = [members[c][:JUDGED_ROWS] for c in kept]
        n_members = np.array([len(own) for own in members])
        self.seed = seed
        self.n_clusters = len(kept)
        self.centers = many.centers[kept]
        self.sizes = sizes[kept]
        self.rows = many.rows[np.concatenate(members)]
        self.codes = np.repeat(np.arange(len(kept)), n_members)
        self.row_weights = (self.sizes / n_members)[self.codes]
        self.judged_weights = (n_members >= JUDGED_ROWS / 2)[self.codes].astype(float)

        self.tree = ward(self.centers)
        # Where the tree has its widest gap, the clusters may form groups of their own.
        heights = self.tree[:, 2]
        jumps = (heights[1:] / heights[:-1])[::-1]
        coarse = 2 + int(jumps[: self.n_clusters // 2].argmax())
        self.counts = [1, coarse, self.n_clusters]

    @classmethod
    def of(
        cls, many: Many, stream: Stream, min_size: float | None, seed: int
    ) -> "Merges | None":
        """Return None unless the clusters are clearly apart, and most are not small."""
        if np.mean(many.separations >= CLEAR) < CLEAR_SHARE:
            return None
        if min_size is None:
            sizes = Labelling(many.labels).sizes
            return cls(many, sizes * stream.n_rows / sizes.sum(), seed)
        # A small cluster is dropped, so that its rows join the nearest other one.
        (found,) = tally(stream, [Centers(many.centers, many.rows.dtype)])
        is_small = too_small(found.sizes, found.counts, found.sizes.sum(), min_size)
        if np.count_nonzero(~is_small) < max(len(is_small), MANY) / 2:
            return None
        return cls(many, np.where(is_small, 0, found.sizes), seed)

    def fit(self, n_clusters: int) -> tuple[Estimator, Array]:
        """Return a KMeans at the centres of so many merges, and labels for `rows`."""
        height = np.r_[0, self.tree[:, 2]][self.n_clusters - n_clusters]
        groups = fcluster(self.tree, height, "distance") - 1
        centers = cluster_means(self.centers, self.sizes, groups, groups.max() + 1)
        model = with_centers(centers.astype(self.rows.dtype), self.seed)
        return model, groups[self.codes]
