"""Gower's distance as a matrix, for clusterers that take one."""

import numpy as np

from .._data.dataset import Dataset
from .._distance.neighbors import ReferenceSet
from .._utils.threads import run_tasks
from .._utils.typing import Array, Data


def gower_distances(X: Data, *, categorical: Data = (), weights: Data = None) -> Array:
    """Compute the distances between all rows of a table of numbers and categories.

    The distance is a mean over the columns. Two numbers or dates add their difference
    over the column's range, and two categories add 1 if they differ. A missing value
    drops its column for that pair; rows with no column in common are at distance 1.

    Pass the result to a clusterer with ``metric="precomputed"``. Indices and searches
    take ``metric="gower"``, and need no such matrix.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_samples, n_features)
        The table. Strings and columns of a categorical type are categories. Ordered
        categories count as numbers, by their positions.
    categorical : list of int or str, or "all", default=()
        Further columns whose numbers are codes of categories. Elsewhere, pass it in
        ``metric_params``.
    weights : dict, default=None
        The weights of columns in the mean, by name; the others have weight 1. This too
        can be passed in ``metric_params``.

    Returns
    -------
    distances : ndarray of shape (n_samples, n_samples)
        From 0 to 1.

    References
    ----------
    J. C. Gower (1971). A general coefficient of similarity and some of its properties.
    Biometrics 27(4).

    Examples
    --------
    >>> from skclustereval import gower_distances
    >>> gower_distances([[20, "free"], [30, "paid"], [60, None]])
    array([[0.   , 0.625, 1.   ],
           [0.625, 0.   , 0.75 ],
           [1.   , 0.75 , 0.   ]])
    """
    data = Dataset(X, None, "gower", {"categorical": categorical, "weights": weights})
    reference = ReferenceSet(data.kernel, np.arange(data.n_rows))
    distances = np.empty((data.n_rows, data.n_rows))

    def fill(band: slice) -> None:
        distances[band] = reference.distances(band)

    run_tasks(fill, reference.bands(data.n_rows))
    np.fill_diagonal(distances, 0)
    return distances
