"""The nearest of many centres."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from .._distance.kernels import dense, squared_norms
from .._utils.memory import blocks, stored_width
from .._utils.threads import run_tasks
from .._utils.typing import Array, Data, Matrix
from .dataset import Dataset
from .partition import Partition


class Centers:
    """Centres, ready to find each row's nearest in the rows' own precision."""

    def __init__(self, points: Array, dtype: Any) -> None:
        self.points, points = points, points.astype(float)
        self.origin = np.median(points[:64], axis=0)
        shifted = points - self.origin
        norms = squared_norms(shifted)
        # Single precision serves where it keeps the digits of the gaps between centres.
        gaps = cdist(points[:64], points, "sqeuclidean")
        least = gaps[gaps > 0].min(initial=np.inf)
        reach = norms.max() + self.origin @ self.origin
        single = dtype == np.float32 and 1e-20 < 1e-3 * reach < least < 1e20
        self.dtype = np.float32 if single else np.float64
        self.factors = np.ascontiguousarray(-2 * shifted.T, self.dtype)
        self.terms = (norms + 2 * shifted @ self.origin).astype(self.dtype)

    def nearest(self, X: Matrix) -> Array:
        """Return the position of the nearest centre for each row."""
        labels = np.zeros(X.shape[0], np.int32)
        if len(self.terms) == 1:
            return labels

        def fill(rows: slice) -> None:
            scores = X[rows].astype(self.dtype, copy=False) @ self.factors
            scores += self.terms
            labels[rows] = scores.argmin(axis=1)

        run_tasks(
            fill, blocks(len(labels), len(self.terms) + stored_width(X) // 4, 256)
        )
        return labels

    def assign(self, X: Data, weights: Data = None) -> "Assignment":
        """Validate rows as the user holds them, and find their nearest centres."""
        # The centres have all columns, so the rows must keep their empty ones.
        keep = np.arange(np.shape(X)[1]) if sparse.issparse(X) else None
        data = X if isinstance(X, Dataset) else Dataset(X, keep=keep)
        weights = data.weights if weights is None else np.asarray(weights, float)
        return Assignment(data, weights, self, self.nearest(data.unscale(data.X)))


@dataclass(frozen=True)
class Assignment:
    """Rows with their weights, which may all be zero, and their nearest centres."""

    data: Dataset
    weights: Array
    centers: Centers
    labels: Array

    @cached_property
    def residuals(self) -> Array:
        """Each row's squared distance to its centre."""
        part = Partition(self.data, self.labels, centers=self.centers.points)
        return self.data.unscale(part.center_residuals, 2)

    def sums(self, weights: Array) -> Array:
        """Return the weighted sum of each centre's rows."""
        shape = len(self.centers.points), len(weights)
        starts = np.arange(len(weights) + 1)
        members = sparse.csc_array((weights, self.labels, starts), shape)
        total = np.zeros(self.centers.points.shape)
        run_tasks(
            lambda rows: dense(members[:, rows] @ self.data[rows]),
            self.data.blocks(at_least=shape[0]),
            total.__iadd__,
        )
        return self.data.unscale(total)
