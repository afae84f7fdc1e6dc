"""Rows of any kind as Euclidean points, in the same way for fitted and new rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._data.dataset import Dataset
from .._data.geography import to_sphere
from .._data.mixed import GowerCoder
from .._distance.kernels import unit_rows
from .._utils.typing import Array, Data, Distance, Matrix, Metric
from .foreign import flat

# A row of precomputed distances is placed by those to about this many fitted rows.
N_LANDMARKS = 200


@dataclass(frozen=True)
class PointMap:
    """Turns rows into points whose distances are like those of a metric.

    Metrics that are not named here are replaced by the Euclidean distance.
    """

    metric: Metric
    coder: GowerCoder | None = None
    coded: Array | None = None  # the coded reference rows

    @classmethod
    def fit(cls, reference: Data, distance: Distance) -> "PointMap":
        """Learn what the metric needs to know of the columns."""
        metric, params = distance
        if metric not in ("gower", "k-prototypes"):
            return cls(metric)
        settings = {key: value for key, value in params.items() if key != "gamma"}
        return cls(metric, *GowerCoder.fit(reference, None, settings))

    def with_names(self, X: Data) -> tuple[Matrix, list[str] | None]:
        """Return the points, and each coordinate's column if they are not the same."""
        if self.coder is not None and self.coded is not None:
            return self.coder.points(self.coder.transform(X), self.coded)
        if self.metric == "precomputed":
            distances = check_array(X)
            return distances[:, :: distances.shape[1] // N_LANDMARKS + 1], None
        X = flat(X)
        # Sparse rows keep their empty columns, which other rows may fill.
        data = Dataset(X, keep=np.arange(X.shape[1]) if sparse.issparse(X) else None)
        points = data.unscale(data.X)
        if self.metric == "haversine":
            return to_sphere(points), ["position"] * 3
        if self.metric == "correlation" and not data.sparse:
            points = points - points.mean(axis=1, keepdims=True)
        is_angular = self.metric in ("cosine", "correlation")
        return unit_rows(points) if is_angular else points, None

    def __call__(self, X: Data) -> Matrix:
        """Return the points."""
        return self.with_names(X)[0]
