"""A candidate that a fitted search keeps, with what it needs to label new rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.utils.validation import validate_data

from .._cluster.finishing import nearest_centers
from .._data.centers import Centers
from .._data.columns import unpacked
from .._data.stream import Stream
from .._estimators.clusterer import without_labels
from .._estimators.clustering import Clustering
from .._estimators.fitting import UsedColumns
from .._estimators.labels import predict_labels
from .._estimators.parts import take_apart
from .._estimators.voting import NeighborVote
from .._utils.typing import Array, Data, Estimator
from .._utils.validation import check_in_memory, is_lazy


@dataclass(frozen=True)
class Solution:
    """A fitted candidate behind the search's fitted steps."""

    estimator: Estimator
    structure: str
    vote: NeighborVote | None = None  # if the clusterer cannot label new rows
    columns: UsedColumns | None = None  # if it was fitted on only these
    # For a graph method, what makes a KMeans at its clusters' means, to transform rows.
    means: Callable[[], KMeans] | None = None
    is_blockwise: bool = False  # whether its labels came from `label_all_rows`

    def whole(self) -> Estimator:
        """Return the estimator, for all columns of the input."""
        return self._restored(self.estimator)

    def stand_in(self) -> KMeans | None:
        """Return `means`, for all columns of the input."""
        return None if self.means is None else self._restored(self.means())

    def _restored(self, estimator: Estimator) -> Estimator:
        return estimator if self.columns is None else self.columns.restore(estimator)

    def check_columns(self, search: Estimator, X: Data) -> None:
        """Check new rows against the columns of a search, as no vote would."""
        parts = take_apart(self.estimator)
        X = unpacked(X)
        if parts.steps or np.ndim(X) == 3:
            return
        is_mixed = getattr(parts.clusterer, "metric", None) == "gower"
        validate_data(
            search, X, reset=False, accept_sparse=True, skip_check_array=is_mixed
        )

    def predict(self, estimator: Estimator, X: Data) -> Array:
        """Return the labels of new rows. `estimator` is what `whole` returned."""
        if type(estimator) is KMeans and (is_lazy(X) or self.is_blockwise):
            return Stream(X).map(_predict_block, without_labels(estimator))
        check_in_memory(X, "This clusterer's predict")
        clustering = Clustering.of(estimator, X)
        if self.vote is None:
            return predict_labels(clustering.clusterer, clustering.transformed)
        return self.vote.predict(clustering.transformed)


def _predict_block(start: int, X: Data, model: KMeans) -> Array:
    """Label rows as `label_all_rows` does, to the last digit."""
    X = validate_data(
        model, unpacked(X), reset=False, accept_sparse="csr", ensure_all_finite=False
    )
    centers = model.cluster_centers_
    labels = np.arange(len(centers), dtype=np.int32)
    return nearest_centers(start, X, Centers(centers, centers.dtype), labels)
