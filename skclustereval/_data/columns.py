"""The columns of a table as users hold it: numbers, dates, categories and text."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from .._utils.typing import Array, Data
from .._utils.validation import frame_names, is_lazy, is_missing, row_index

Kind = Literal["number", "flag", "date", "duration", "category"]

_OBJECTS: list[tuple[Any, str]] = [
    ((timedelta, np.timedelta64), "timedelta64[us]"),
    ((Real, Decimal, np.bool_), "float64"),
    ((date, np.datetime64), "datetime64[us]"),
]


class Column(NamedTuple):
    """One column as floats, with NaN where a value is missing."""

    kind: Kind
    values: Array  # dates and durations in days, and categories as places in `levels`
    levels: tuple[str, ...] = ()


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
    rows: Any = getattr(column, "iloc", column)
    return isinstance(np.asarray(rows[:1])[0], np.ndarray | list | tuple)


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
        yield from (_safe_indexing(X, j, axis=1) for j in range(X.shape[1]))


def read_column(column: Data, categorical: bool = False) -> Column:
    """Tell a column's kind from its type or its objects. Codes may be `categorical`."""
    dtype, values = str(getattr(column, "dtype", "")).lower(), np.asarray(column)
    categorical = categorical or dtype == "category"
    if values.dtype == object and not categorical:
        values = _typed(values)
    kind = "O" if categorical else values.dtype.kind
    if kind == "M":
        return Column("date", (values - np.datetime64(0, "D")) / np.timedelta64(1, "D"))
    if kind == "m":
        return Column("duration", values / np.timedelta64(1, "D"))
    if kind in "biuf":
        flag = kind == "b" or dtype.startswith("bool")
        return Column("flag" if flag else "number", values.astype(float))
    items = [v if isinstance(v, Hashable) else repr(v) for v in values.tolist()]
    levels = [level for level in dict.fromkeys(items) if not is_missing(level)]
    places = {level: float(i) for i, level in enumerate(levels)}
    codes = np.array([places.get(item, np.nan) for item in items])
    return Column("category", codes, tuple(map(str, levels)))


def _typed(values: Array) -> Array:
    """Return objects as numbers, dates or durations, if all that are known are such."""
    if isinstance(values[0], str):
        return values
    known = np.array([not is_missing(value) for value in values])
    for kinds, dtype in _OBJECTS:
        if known.any() and all(isinstance(value, kinds) for value in values[known]):
            typed = np.full(len(values), None).astype(dtype)
            typed[known] = [_naive(value) for value in values[known]]
            return typed
    return values


def _naive(value: Any) -> Any:
    """Return a time as its own clocks show it."""
    return value.replace(tzinfo=None) if getattr(value, "tzinfo", None) else value


def non_numeric(X: Data) -> list[int]:
    """Return the positions of a dense table's columns of categories or text."""
    if sparse.issparse(X) or len((X := as_table(X)).shape) != 2:
        return []
    columns = map(read_column, raw_columns(X))
    return [j for j, column in enumerate(columns) if column.kind == "category"]


def check_numeric(X: Data, error: Exception) -> None:
    """Name the columns of categories or text, if they may be the cause of `error`."""
    if re.search("convert|strings", str(error)) and (positions := non_numeric(X)):
        names = column_names(as_table(X))
        raise ValueError(
            f"The columns {[names[j] for j in positions[:10]]} hold strings or "
            "categories, where numbers are needed. Encode them, with a OneHotEncoder "
            "in a ColumnTransformer, or use metric='gower' with an index, "
            "ClusterSearch() or KSelector(). For a clusterer of your own, pass "
            "gower_distances(X) as precomputed distances."
        ) from error
