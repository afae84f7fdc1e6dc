"""The neighbour distances behind DBSCAN's ``eps``."""

import numpy as np

from .._data.dataset import Dataset
from .._estimators.clusterer import own_metric
from .._estimators.clustering import Clustering
from .._search.ranges import core_distances
from .._utils.typing import Data, Estimator, Params


def k_distances(estimator: Estimator, X: Data, sample_weight: Data) -> Params:
    """Return the sorted core distances of what a fitted DBSCAN saw, and its ``eps``."""
    clustering = Clustering.of(estimator, X)
    model = clustering.clusterer
    if not hasattr(model, "core_sample_indices_"):
        raise ValueError(
            f"The k-distance plot needs DBSCAN, got {type(model).__name__}."
        )
    data = Dataset(
        clustering.transformed,
        sample_weight,
        *own_metric(model, clustering.transformed),
    )
    distances = np.sort(core_distances(data, model.min_samples))
    return {
        "distances": distances**2 if model.metric == "sqeuclidean" else distances,
        "min_samples": model.min_samples,
        "eps": model.eps,
        "remark": f"{len(distances):,} of {data.n_rows:,} rows"
        * (len(distances) < data.n_rows),
    }
