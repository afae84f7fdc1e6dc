"""Tables as users hold them, and their columns, whatever the library."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from .._utils.typing import Array, Data
from .._utils.validation import frame_names, is_lazy, row_index


def as_table(X: Data) -> Data:
    """Return `X` as something with a shape, without turning its numbers to text."""
    if not (table := X if hasattr(X, "shape") else np.array(X, dtype=object)).shape:
        raise ValueError(f"X must be a table of rows, got {type(X).__name__}.")
    return table


def stack_rows(tables: Sequence[Data]) -> Data:
    """Return the rows of several tables or columns, in the container of the first."""
    first = tables[0]
    if any(map(sparse.issparse, tables)):
        return sparse.vstack([sparse.csr_array(table) for table in tables], "csr")
    if all(row_index(table) is not None for table in tables):
        import pandas as pd

        both = pd.concat(tables)
        if both.ndim == 1:
            return both
        # pandas drops the type of a column whose parts have different categories.
        kinds = first.select_dtypes("category").columns
        return both.astype(dict.fromkeys(kinds, "category"))
    if all(type(table) is type(first) for table in tables) and frame_names(first):
        return nw.concat([nw.from_native(table) for table in tables]).to_native()
    return np.concatenate([np.asarray(as_table(table)) for table in tables])


def holds_vectors(column: Data) -> bool:
    """Tell whether each value of a column is an array or a list."""
    series = nw.from_native(column, series_only=True, pass_through=True)
    if isinstance(series, nw.Series) and series.dtype in (nw.Categorical, nw.Enum):
        return False  # NumPy cannot read all of Arrow's categories
    first = np.asarray(_safe_indexing(column, slice(0, 1)))
    return len(first) > 0 and isinstance(first[0], np.ndarray | list | tuple)


def unpacked(X: Data) -> Data:
    """Return a column of vectors as a matrix, and other data as it is."""
    if isinstance(X, np.ndarray) and X.dtype != object:
        return X
    shape: Any = None if is_lazy(X) else getattr(X, "shape", None)
    if sparse.issparse(X) or not shape or not shape[0] or shape[1:] not in ((), (1,)):
        return X
    if not holds_vectors(column := next(raw_columns(X))):
        return X
    if (column := np.asarray(column)).ndim == 2:  # a type of fixed-size arrays
        return column
    if len({np.shape(vector) for vector in column}) > 1:
        raise ValueError(
            "X is a column of vectors that are missing or of unequal length."
        )
    return np.stack(column.tolist())


def column_names(X: Data, given: Data = None, some: Array | None = None) -> list[str]:
    """Return the given names, or those of the table, or else numbered ones."""
    width = X.shape[1] if len(X.shape) > 1 else 1
    names = frame_names(X) if given is None else given
    if names is None and len(X.shape) == 1 and getattr(X, "name", None):
        names = [X.name]
    if names is not None and len(names := list(names)) != width:
        raise ValueError(
            f"X has {width} columns but there are {len(names)} feature_names."
        )
    places = range(width) if some is None else some
    texts, seen = [], Counter[str]()
    for text in (f"Column {j}" if names is None else str(names[j]) for j in places):
        seen[text] += 1
        texts.append(text if seen[text] == 1 else f"{text} ({seen[text]})")
    return texts


def raw_columns(X: Data) -> Iterator[Data]:
    """Yield each column of a dense table in its own container."""
    if len(X.shape) == 1:
        yield X
    else:
        yield from (raw_column(X, j) for j in range(X.shape[1]))


def raw_column(X: Data, position: int) -> Data:
    """Return one column of a dense table in its own container."""
    return _safe_indexing(X, position, axis=1)


def as_array(X: Data) -> Array:
    """Return a table as one array: of objects, if its columns have no common type."""
    try:
        return np.asarray(X)
    except (TypeError, ValueError):
        columns = [np.asarray(column).astype(object) for column in raw_columns(X)]
        return np.column_stack(columns)


def positions_of(keys: Data, X: Data, parameter: str) -> list[int]:
    """Return the positions of the columns that a parameter names or numbers."""
    every = list(range(X.shape[1]))
    places: dict = dict(zip(every, every, strict=True))
    places |= dict(zip(column_names(X), every, strict=True))
    places |= dict(zip(frame_names(X) or (), every, strict=False))
    keys = [keys] if isinstance(keys, str) or not np.iterable(keys) else list(keys)
    unknown = [key for key in keys if key not in places or isinstance(key, bool)]
    if unknown:
        raise ValueError(f"{parameter} has {unknown}, which are no columns of X.")
    return [places[key] for key in keys]


def rows_of(X: Data, rows: Array) -> Data:
    """Return some rows of any container, in any sparse format."""
    return X.tocsr()[rows] if sparse.issparse(X) else _safe_indexing(X, rows)
