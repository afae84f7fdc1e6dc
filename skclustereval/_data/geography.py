"""Latitudes and longitudes, as the haversine distance takes them."""

import numpy as np

from .._distance.kernels import dense
from .._utils.typing import Array, Matrix


def unwrap_longitudes(X: Matrix) -> Array:
    """Check for radians, and move the date line to the widest gap between the rows."""
    X = np.array(dense(X), dtype=float)
    if X.shape[1] != 2 or (np.abs(X) > np.array([0.5, 2]) * np.pi * (1 + 1e-6)).any():
        raise ValueError(
            "metric='haversine' takes two columns, latitude and longitude, in radians. "
            "Convert degrees with numpy.radians."
        )
    ordered = np.sort(X[:, 1])
    gaps = np.diff(ordered, append=ordered[0] + 2 * np.pi)
    if gaps[-1] < gaps.max():
        west = X[:, 1] <= ordered[gaps.argmax()]
        X[:, 1] += 2 * np.pi * (west if ordered[-1] <= np.pi else west - 1)
        if X[:, 1].max() > 2 * np.pi:  # so that the result passes the check above
            X[:, 1] -= 2 * np.pi
    return X


def to_sphere(X: Array) -> Array:
    """Return the places as points of the unit sphere."""
    return np.c_[
        np.cos(X[:, :1]) * np.c_[np.cos(X[:, 1]), np.sin(X[:, 1])], np.sin(X[:, 0])
    ]


def from_sphere(points: Array) -> Array:
    """Return the latitude and longitude of directions in space."""
    x, y, z = points.T
    return np.c_[np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]
