"""The verdict on each pair of neighbouring clusters."""

import numpy as np

from .._criteria.auto.criterion import Auto, structure_test
from .._criteria.auto.valleys import valley_columns
from .._criteria.auto.verdict import judge_pairs, structure_of
from .._criteria.data import SearchData, point_sample
from .._data.dataset import Dataset
from .._data.labelling import Labelling, group_medians
from .._data.partition import Partition
from .._data.sample import MAX_ROWS, MIN_COUNT
from .._data.sampling import draw_rows
from .._estimators.fitting import Candidate
from .._metrics.registry import public_metric
from .._utils.threads import single_blas_thread
from .._utils.typing import Array, Data, Metric, Params, Seed, Table
from .._utils.validation import draw_seed

# With many clusters, the sample has this many rows for each.
ROWS_EACH = 16
# The rows of a cluster of leftovers are this many times further apart than usual.
LOOSE = 3


@public_metric
def cluster_boundaries(
    X: Data,
    labels: Data,
    *,
    metric: Metric = "euclidean",
    metric_params: Params | None = None,
    sample_weight: Data = None,
    random_state: Seed = None,
) -> dict[str, np.ndarray]:
    """Test whether the density dips between each pair of neighbouring clusters.

    This answers whether one particular split is real. Data with more than 10,000 rows
    is judged on a sample. Read more in :ref:`boundaries`.

    Parameters
    ----------
    %(X_or_distances)s
    %(labels)s
    %(metric)s
    %(weights)s
    random_state : int, RandomState instance or None, default=None
        Seeds the sample.

    Returns
    -------
    table : dict of ndarray of shape (n_pairs,)
        One entry for each pair of neighbouring clusters. Every cluster is in at least
        one pair, unless there is only one cluster.

        - ``label_a``, ``label_b``: the two clusters, in sorted label order.
        - ``strength``: higher is clearer. It is the decimal logarithm of how many times
          more edges of the neighbour graph cross the middle of a cluster than cross the
          boundary. It is about 0 or less for an arbitrary split, and 1 for a tenfold
          dip.
        - ``structure``: ``"separated"`` if few rows lie between the two,
          ``"overlapping"`` if the density dips but many rows lie near the boundary, and
          ``"continuous"`` if there is no evidence of a dip.

    See Also
    --------
    SeparationDisplay : Shows these verdicts for all pairs.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import cluster_boundaries
    >>> table = cluster_boundaries(*load_iris(return_X_y=True))
    >>> table["label_a"], table["label_b"], table["structure"].tolist()
    (array([0, 1]), array([1, 2]), ['separated', ...])
    """
    part = Partition(Dataset(X, sample_weight, metric, metric_params), labels)
    return Judged(part, MAX_ROWS, draw_seed(random_state)).table()


class Judged:
    """A partition as the default criterion sees it, on about `size` rows."""

    def __init__(self, part: Partition, size: int = MAX_ROWS, seed: int = 0) -> None:
        self.classes = part.classes
        # Noise is sampled too, since it can fill the valleys between clusters.
        size = max(size, ROWS_EACH * part.k)
        rows, weights = draw_rows(part.data.weights, size, np.random.default_rng(seed))
        missed = np.setdiff1d(np.arange(part.k), part.codes[rows])
        extra = np.array([part.members[c][0] for c in missed], int)
        rows = np.r_[rows, extra]
        weights = np.r_[weights, np.full(len(extra), weights.min())]
        data = part.data.subset(rows)
        self.labels = np.where(part.codes < part.k, part.codes, -1)[rows]
        self.data = SearchData(
            data.X, (data.metric, data.params), weights, is_sample=True
        )
        with single_blas_thread():
            sample = self.data.cached(point_sample)
            self.pairs = judge_pairs(sample, Labelling(self.labels))
            candidate = Candidate({}, None, self.labels)
            support = valley_columns(self.data, [candidate])["valleys"][0]
            test = structure_test(self.data, support, Auto().n_references)
        self.has_groups = test.found
        structure = self.pairs.structure
        # Categories alone draw no boundary, however far apart they put the rows.
        if sample.is_dependent is False:
            structure[:] = "continuous"
        # Small pieces of one unimodal group have gaps by chance.
        if not self.has_groups:
            structure[structure == "separated"] = "continuous"

    def table(self) -> Table:
        """Return the table of `cluster_boundaries`."""
        a, b = self.pairs.codes.T
        return {
            "label_a": self.classes[a],
            "label_b": self.classes[b],
            "strength": self.pairs.strength,
            "structure": self.pairs.structure,
        }

    def structure(self) -> str:
        """Return what ``structure_`` would be if these labels had won a search."""
        if not self.has_groups:
            return "none"
        return structure_of(self.pairs, len(self.classes))

    def leftovers(self) -> Array:
        """Return the labels of the clusters whose rows have little in common."""
        sample = self.data.cached(point_sample)
        labels = self.labels[sample.index]
        kept = labels >= 0
        present, codes = np.unique(labels[kept], return_inverse=True)
        spacings = group_medians(sample.radius(1)[kept], np.ones(len(codes)), codes)
        neighbors = labels[sample.neighbors[kept, :MIN_COUNT]]
        own = np.bincount(codes, (neighbors == labels[kept, None]).mean(axis=1))
        sizes = np.bincount(codes)
        is_loose = (spacings > LOOSE * np.median(spacings)) & (own < 0.9 * sizes)
        return self.classes[present[is_loose & (sizes > MIN_COUNT)]]

    def follows_neighbors(self) -> bool:
        """Tell whether neighbours share a label far more often than by chance."""
        sample = self.data.cached(point_sample)
        labels = self.labels[sample.index]
        alike = np.mean(labels[sample.neighbors[:, :MIN_COUNT]] == labels[:, None])
        chance = np.mean(np.bincount(labels + 1)[labels + 1]) / len(labels)
        return bool(alike - chance >= 0.25 * (1 - chance))
