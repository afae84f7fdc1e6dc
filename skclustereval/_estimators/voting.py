"""Labels for new rows, where the clusterer cannot give them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.utils import _safe_indexing, check_array

from .._data.columns import stack_rows
from .._data.dataset import ADAPTIVE, Dataset, row_keys
from .._data.labelling import Labelling
from .._data.mixed import GowerCoder
from .._distance.neighbors import nearest
from .._utils.typing import Array, Data, Distance, Estimator, Matrix
from .._utils.validation import frame_names
from .clusterer import can_predict, is_pairwise, own_metric
from .clustering import Clustering
from .foreign import flat, for_flat
from .labels import predict_labels
from .parts import take_apart

# The fitted rows that are kept for each clustering, and how many of them vote.
KEPT_ROWS, N_VOTERS = 5_000, 5


@dataclass(frozen=True, eq=False)
class NeighborVote:
    """A sample of the fitted rows, whose nearest ones label a new row."""

    index: Array  # the positions of the sample among the fitted rows
    rows: Data  # for precomputed distances, those within the sample
    labels: Array  # of all fitted rows
    keys: Array  # their fingerprints
    has_noise: bool
    clusterer: Estimator
    distance: Distance | None
    coder: GowerCoder | None  # for Gower's distance, which has coded `rows`

    @classmethod
    def if_needed(
        cls,
        clusterer: Estimator,
        X: Data,
        labels: Array,
        distance: Distance | None = None,
        samples: dict | None = None,
    ) -> "NeighborVote | None":
        """Keep a sample, unless the clusterer's ``predict`` gives its own labels.

        `distance` serves if the clusterer's own is one that we cannot compute. Calls
        for the same `X` that are given one dict as `samples` share the rows they keep.
        """
        parts = take_apart(clusterer)
        if type(clusterer := parts.clusterer) is KMeans:
            return None
        samples = {} if samples is None else samples
        is_mixed = getattr(clusterer, "metric", None) == "gower"
        settings = repr(getattr(clusterer, "metric_params", None)) if is_mixed else None
        key = (*map(id, parts.steps), is_pairwise(clusterer), settings)
        if key not in samples:
            samples[key] = _Sample(Clustering(parts.steps, clusterer, X), labels)
        sample = samples[key]
        with suppress(Exception):  # a predict that fails is as good as none
            if can_predict(clusterer) and np.array_equal(
                predict_labels(clusterer, sample.rows), labels[sample.index]
            ):
                return None
        noisy = labels.dtype.kind == "i" and (
            hasattr(clusterer, "min_samples") or labels.min() < 0
        )
        index, rows, keys, coder = sample.voters
        return cls(index, rows, labels, keys, noisy, clusterer, distance, coder)

    def predict(self, X: Data, left_out: bool = False) -> Array:
        """Return the labels of the rows of `X`, or of rows at the distances `X`.

        With `left_out`, a fitted row has no vote on itself, and is labelled as if new.
        """
        if self.coder is not None:
            X = self.coder.transform(X)
        found = Labelling(self.labels[self.index], noise="cluster")
        distances, places, spacing = self._neighbors(X, N_VOTERS + left_out)
        if left_out:
            first = np.isin(row_keys(flat(X)), self.keys[self.index])[:, None]
            distances, places = (
                np.where(first, a[:, 1:], a[:, :-1]) for a in (distances, places)
            )
        # Votes fall with the distance, so that a fitted row gets its own label.
        votes = distances[:, :1] / np.where(distances > 0, distances, 1) + (
            distances == 0
        )
        codes = found.codes[places]
        totals = np.einsum("ij,ijk->ik", votes, codes[:, :, None] == codes[:, None, :])
        winners = np.take_along_axis(places, totals.argmax(axis=1)[:, None], 1)[:, 0]
        labels = self.labels[self.index][winners]
        if self.has_noise:
            reach = np.zeros(found.k)
            np.maximum.at(reach, found.codes, spacing())
            labels[distances[:, 0] > reach[codes[:, 0]]] = -1
        if left_out:
            return labels
        order, keys = np.argsort(self.keys), row_keys(flat(X))
        same = order[
            np.minimum(self.keys.searchsorted(keys, sorter=order), len(order) - 1)
        ]
        return np.where(self.keys[same] == keys, self.labels[same], labels)

    def _neighbors(
        self, X: Data, count: int
    ) -> tuple[Array, Array, Callable[[], Array]]:
        """Return the voters' distances and places, and how to get the spacing."""
        metric, params = own_metric(self.clusterer, self.rows, otherwise=self.distance)
        params = params if self.coder is None else self.coder.params
        n, own = len(self.index), np.arange(len(self.index))
        if metric == "precomputed":
            new = check_array(X, accept_sparse="csr", dtype=np.float64)
            if (
                sparse.issparse(new)
                or new.shape[1] != len(self.labels)
                or new.min() < 0
            ):
                raise ValueError(
                    "predict takes the dense distances from the new rows to the "
                    f"{len(self.labels)} fitted ones."
                )
            data, new = Dataset(self.rows, None, metric), new[:, self.index]
            places = np.argsort(new, axis=1)[:, :count]
            distances = data.unscale(np.take_along_axis(new, places, 1), -1)
        else:
            both = _stacked(self.rows, X)
            # New rows have no say in the scales that a distance estimates.
            weights = np.arange(both.shape[0]) < n if metric in ADAPTIVE else None
            data = Dataset(both, weights, for_flat(metric, self.rows), params)
            distances, places = nearest(
                data.kernel, own, np.arange(n, data.n_rows), count
            )
        return (
            distances,
            places,
            lambda: nearest(data.kernel, own, own, N_VOTERS + 1)[0][:, -1],
        )


class _Sample:
    """Some rows of each cluster, as the clusterer sees them."""

    def __init__(self, clustering: Clustering, labels: Array) -> None:
        self.clusterer = clustering.clusterer
        self.X = clustering.transformed
        self.index = np.arange(len(labels))
        if len(labels) > KEPT_ROWS:
            every = Labelling(labels, noise="cluster")
            self.index = np.sort(every.draw(KEPT_ROWS, np.random.RandomState(0)).rows)
        self.rows = _safe_indexing(self.X, self.index)

    @cached_property
    def voters(self) -> tuple[Array, Data, Array, GowerCoder | None]:
        """The fields `index`, `rows`, `keys` and `coder` of a vote."""
        X, index, rows, coder = self.X, self.index, self.rows, None
        if is_pairwise(self.clusterer):
            rows = _safe_indexing(rows, index, axis=1)
        elif getattr(self.clusterer, "metric", None) == "gower":
            coder, X = GowerCoder.fit(X, None, own_metric(self.clusterer, X)[1])
            # A row with mostly missing values is near to rows of every cluster.
            known = (X[index] >= 0).mean(axis=1)
            index = index[known >= known.max() / 2]
            rows = X[index]
        return index, rows, row_keys(flat(X)), coder


def _stacked(kept: Data, new: Data) -> Matrix:
    """Return the kept rows above the new ones."""
    names = [frame_names(X) for X in (kept, new)]
    if np.shape(kept)[1:] != np.shape(new)[1:] or (all(names) and names[0] != names[1]):
        raise ValueError(
            "The new rows must have the columns of the fitted ones, in order."
        )
    return stack_rows(
        [
            check_array(flat(X), accept_sparse="csr", dtype=np.float64)
            for X in (kept, new)
        ]
    )
