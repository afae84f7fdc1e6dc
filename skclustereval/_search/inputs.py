"""From what ``fit`` is given to the rows and weights of a search."""

import numpy as np

from .._criteria.data import read_only
from .._data.columns import as_table, unpacked
from .._estimators.clusterer import seeded
from .._estimators.parts import fit_in_turn
from .._utils.typing import Array, Data, Estimator
from .._utils.validation import check_in_memory, check_weights, is_lazy, plain_sparse


def as_rows(X: Data) -> Data:
    """Return the data in a container that clusterers and criteria can index."""
    rows = X if hasattr(X, "shape") else np.asarray(X)
    if not rows.shape or (rows is not X and rows.dtype.kind in "US"):
        rows = as_table(X)  # raises unless X is a table
    return unpacked(plain_sparse(rows))


def row_weights(weights: Data, X: Data) -> Array | None:
    """Return validated weights, if there are any."""
    if weights is None:
        return None
    check_in_memory(weights, "sample_weight")
    return read_only(check_weights(weights, len(X) if is_lazy(X) else X.shape[0]))


def other_space(
    space: Estimator | str, X: Data, y: Data, seed: int
) -> tuple[list[Estimator], Data]:
    """Return the steps and the rows of the space ``"input"``, or a transformer's."""
    steps = [] if isinstance(space, str) else [seeded(space, seed)]
    return steps, as_rows(fit_in_turn(steps, X, y))
