"""Checks that turn what users hold into clean arrays, or say what is wrong."""

import re
from collections.abc import Collection
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series
from narwhals.exceptions import DuplicateError
from scipy import sparse
from sklearn.utils import assert_all_finite, check_array, check_random_state

from .memory import TILE, chunk_rows, slices
from .threads import map_tasks
from .typing import Array, Data, Matrix, Seed

STREAMING = (
    "Dask data is taken by KSelector() with its default estimator and criterion, "
    "its predict, "
    "cluster_summary, describe_clusters, cluster_drift, evaluate_clustering, the "
    "indices made from centres, and the silhouette with metric='cosine' or a "
    "sample_size"
)


def is_lazy(X: Data) -> bool:
    """Tell whether `X` is a Dask collection, or an xarray object that wraps one."""
    # xarray has Dask's methods also for data in memory, whose chunks are None.
    return hasattr(type(X), "__dask_graph__") and getattr(X, "chunks", ()) is not None


def row_index(values: Data) -> Data:
    """Return the index of a pandas frame or series, and None for other data."""
    is_indexed = is_pandas_dataframe(values) or is_pandas_series(values)
    return values.index if is_indexed else None


def check_same_order(**indexes: Data) -> None:
    """Raise if two named results of `row_index` have the same rows in other orders.

    Rows are paired by position, whereas a user of pandas expects them to be aligned.
    """
    known = [(name, index) for name, index in indexes.items() if index is not None]
    for (name, index), (other_name, other) in pairwise(known):
        if len(index) != len(other) or index.equals(other):
            continue
        if index.isin(other).all() and other.isin(index).all():
            raise ValueError(
                f"{name} and {other_name} have the same index in different orders, "
                "but rows are paired by position. Align them with .loc[index], or "
                "pass .to_numpy() if the positions are right."
            )


def frame_names(X: Data) -> list | None:
    """Return the column names of a data frame of any library, or else None."""
    try:
        frame = nw.from_native(X, pass_through=True)
    except DuplicateError:  # pandas allows what narwhals does not
        return list(X.columns)
    is_frame = isinstance(frame, nw.DataFrame | nw.LazyFrame)
    return frame.collect_schema().names() if is_frame else None


def check_in_memory(X: Data, what: str = "This") -> None:
    """Raise for Dask data, which a conversion would load whole."""
    if is_lazy(X):
        raise ValueError(
            f"{what} needs all rows in memory. {STREAMING}. Otherwise pass a sample, "
            "or X.compute()."
        )


def check_option(name: str, value: Any, options: Collection[str]) -> None:
    """Raise unless `value` is one of the strings in `options`."""
    if not isinstance(value, str) or value not in options:
        listed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def check_unmasked(values: Data, name: str) -> None:
    """Raise for masked values, which a conversion would read as what lies beneath."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values. Fill them in, or drop those rows.")


def _check_times(X: Data) -> None:
    """Raise for times and NaT that a conversion would read as huge numbers."""
    if is_pandas_dataframe(X):
        dtypes = list(X.dtypes)
    elif frame_names(X):
        dtypes = nw.from_native(X).collect_schema().dtypes()
    else:
        dtypes = [getattr(X, "dtype", None)]
    pattern = re.compile(r"date|timedelta|duration|m8\[", re.IGNORECASE)
    is_time = [bool(pattern.search(str(dtype))) for dtype in dtypes]
    if any(is_time) and not all(is_time):
        raise ValueError("X mixes datetime columns with others.")
    if any(is_time):
        values = np.asarray(X)
        if (values != values).any():
            raise ValueError("X contains missing values (NaT or NaN).")


def plain_sparse(X: Data) -> Data:
    """Return sparse data as CSR with the 32-bit indices that all clusterers take."""
    if not sparse.issparse(X):
        return X
    X = X.tocsr()
    if X.indices.dtype == np.int32 or max(X.nnz, *X.shape) >= 2**31:
        return X
    return type(X)((X.data, X.indices.astype("i4"), X.indptr.astype("i4")), X.shape)


def check_matrix(X: Data) -> tuple[Matrix, float]:
    """Return ``X / scale`` and `scale`, a power of two at which squares are safe.

    A dense array of ordinary size is neither copied nor converted.
    """
    check_unmasked(X, "X")
    if not (isinstance(X, np.ndarray) and X.dtype.kind == "f"):
        _check_times(X)
    X = check_array(X, accept_sparse="csr", ensure_all_finite=False, input_name="X")
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64, copy=not X.has_canonical_format)
        X.sum_duplicates()
        X = plain_sparse(X)
    elif X.dtype.kind not in "biuf":
        X = check_array(X, dtype=np.float64, input_name="X")
    values = X.data[:, None] if sparse.issparse(X) else X
    if values.dtype.kind != "f" or values.size == 0:
        return X, 1.0

    def squares(rows: slice) -> float:
        flat = values[rows].ravel(order="K")
        with np.errstate(all="ignore"):
            return float(flat @ flat)

    # One product reveals NaN, infinity and extreme magnitudes alike.
    if values.flags.f_contiguous:
        values = values.T.reshape(-1, 1)
    chunks = slices(len(values), chunk_rows(values.shape[1]))
    if 1e-60 < sum(map_tasks(squares, chunks)) < 1e60:
        return X, 1.0
    assert_all_finite(values, input_name="X")
    largest = max(float(values.max()), -float(values.min()))
    if largest == 0 or 1e-30 < largest < 1e30:
        return X, 1.0
    scale = 2.0 ** max(int(np.frexp(largest)[1]) - 1, -1022)
    return X.astype(np.float64, copy=False) / scale, scale


def check_distances(D: Matrix) -> None:
    """Raise unless `D` is a whole matrix of distances."""
    if sparse.issparse(D):
        raise ValueError(
            "Precomputed distances must be dense: a sparse graph leaves most "
            "distances unknown. Pass the features and a metric instead, or judge the "
            "graph by 'modularity' or 'assortativity'."
        )
    hint = "In a search, use cv=NoSplit(): other splits cut a block out of the matrix."
    if D.shape[0] != D.shape[1]:
        raise ValueError(f"Precomputed distances must be square, not {D.shape}. {hint}")
    # Distances made with float32 dot products carry this much rounding.
    tolerance = 1e-5 * float(D.max())
    if D.min() < -tolerance:
        raise ValueError("Precomputed distances must not be negative.")
    if D.diagonal().max() > tolerance:
        raise ValueError(
            "Precomputed distances must be zero on the diagonal. Are these "
            f"similarities? {hint}"
        )
    # Rows at distance zero are equally far from all others. In a graph they are not.
    probes = D[:: -(-len(D) // 20)]
    zeros = (probes == 0).sum(axis=1) > 1 + len(D) / 4
    twins = D[len(D) - 1 - (probes[:, ::-1] == 0).argmax(axis=1)]
    if np.mean(zeros & ((probes == 0) != (twins == 0)).any(axis=1)) > 0.5:
        raise ValueError(
            "Precomputed distances are largely zero, and look like a neighbour graph "
            "made dense, in which zero means unknown. Pass all distances, or the "
            "features; modularity_score takes the sparse graph."
        )
    sides = slices(len(D), TILE // 2)
    for i, a in enumerate(sides):
        for b in sides[i:]:
            if np.abs(np.subtract(D[a, b], D[b, a].T, dtype=float)).max() > tolerance:
                raise ValueError(
                    "Precomputed distances must be symmetric. Is this one triangle "
                    "of the matrix?"
                )


def check_weights(sample_weight: Data, n_rows: int) -> Array:
    """Return one non-negative float for each row."""
    if sample_weight is None:
        return np.ones(n_rows)
    check_unmasked(sample_weight, "sample_weight")
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight must have shape ({n_rows},), got {weights.shape}."
        )
    if weights.min() < 0:
        raise ValueError("sample_weight must not be negative.")
    if not weights.any():
        raise ValueError("sample_weight must not be zero for all rows.")
    return np.ascontiguousarray(weights)


def category_order(values: Data) -> list | None:
    """Return the categories of an ordered categorical column, or else None."""
    dtype: Any = getattr(values, "dtype", None)
    if getattr(dtype, "ordered", False):  # pandas, in a series or not
        return list(dtype.categories)
    series = nw.from_native(values, pass_through=True, series_only=True)
    if isinstance(series, nw.Series) and nw.is_ordered_categorical(series):
        return series.cat.get_categories().to_list()
    return None


def encode_labels(
    labels: Data, order: list | None = None
) -> tuple[Array, Array, Array]:
    """Return the sorted labels, each row's place in them, and which are noise.

    Labels are sorted by `order`, or as ordered categories by their own. Integer labels
    may come back with values between them that no row has.
    """
    check_unmasked(labels, "labels")
    classes, codes, noise = _encode(labels)
    order = order or category_order(labels)
    if order is None:
        return classes, codes, noise
    place = {value: i for i, value in enumerate(order)}
    ranking = np.argsort([place.get(value, -1) for value in classes], kind="stable")
    return classes[ranking], np.argsort(ranking)[codes], noise[ranking]


def _encode(labels: Data) -> tuple[Array, Array, Array]:
    values = np.asarray(labels)
    rounded = values.dtype.kind == "f" and not np.abs(values).max(initial=0) < 2**53
    if rounded or (values.dtype.kind in "US" and not isinstance(labels, np.ndarray)):
        # That keeps huge integers apart, and -1 and NaN among strings.
        values = np.asarray(labels, dtype=object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1 or not len(values):
        raise ValueError(f"labels must be one non-empty column, got {values.shape}.")
    if values.dtype.kind in "OT":
        return _encode_objects(values.tolist())
    if values.dtype.kind in "mM" and np.isnat(values).any():
        raise ValueError(_MISSING)
    if values.dtype.kind == "f":
        if (values % 1).any():
            raise ValueError("labels must be integers or strings, not continuous.")
        values = values.astype(np.int64)
    if values.dtype.kind in "iu":
        low, high = int(values.min()), int(values.max())
        if max(-low, high) <= len(values):
            classes = np.arange(low, high + 1)
            return classes, np.subtract(values, low, dtype=np.intp), classes < 0
    classes, codes = np.unique(values, return_inverse=True)
    noise = classes < 0 if values.dtype.kind == "i" else np.zeros(len(classes), bool)
    return classes, codes, noise


_MISSING = "labels contain missing values (NaN, NaT or None). Label noise rows -1."


def is_missing(value: Any) -> bool:
    """Tell None, NaN and NaT, which differ from themselves, and pandas.NA."""
    return value is None or str(value == value) != "True"


def _encode_objects(values: list) -> tuple[Array, Array, Array]:
    distinct = set(values)
    if all(isinstance(v, Real) and not v <= -(2**53) and v < 2**53 for v in distinct):
        return _encode(np.array(values))
    if any(is_missing(v) or v in (np.inf, -np.inf) for v in distinct):
        raise ValueError(_MISSING)
    ordered: list[Any] = sorted(distinct, key=lambda v: (type(v).__name__, v))
    place = {value: i for i, value in enumerate(ordered)}
    codes = np.fromiter(map(place.__getitem__, values), np.intp, len(values))
    noise = np.array(
        [
            isinstance(v, int | float | np.integer) and bool(np.less(v, 0))
            for v in ordered
        ]
    )
    return np.fromiter(ordered, object, len(ordered)), codes, noise


def draw_seed(random_state: Seed) -> int:
    """Return one number that seeds every candidate alike, whatever the range."""
    rng = check_random_state(random_state)
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(rng.randint(2**31 - 1))
