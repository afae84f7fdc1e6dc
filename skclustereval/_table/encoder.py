"""The transformer from a raw table to numbers."""

import re
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from .._data.columns import (
    as_table,
    column_names,
    holds_vectors,
    positions_of,
    raw_column,
)
from .._data.kinds import CODED, Column, read_column, warn_of_unreadable
from .._data.mixed import column_weights
from .._utils.typing import Array, Data
from .._utils.validation import check_in_memory, check_unmasked, frame_names
from .codings import Coding, Flag, Indicators, Numbers, Topics

# Scales and topics are fitted to this many rows.
FITTED_ROWS = 50_000
# Fewer rows than this do not tell an identifier from an amount.
LEAST_IDENTIFIED = 20
_IDENTIFIER = re.compile(r"(^|[\W_])(id|Id|ID)($|[\W_])|[a-z](Id|ID)$|^Unnamed: 0$")


class TableEncoder(TransformerMixin, BaseEstimator):
    """Encode a raw table as numbers that are fit for clustering.

    It takes numbers, flags, categories, dates and free text, with missing values.
    Identifiers and constants get no weight, and the result does not depend on the unit
    of any column. `summary_` says what was done to each. Read more in :ref:`tables`.

    Parameters
    ----------
    ignore : list of str or int, default=()
        Columns that are not to shape the clusters, such as an outcome. They may be
        absent from the tables that are transformed later.
    categorical : list of str or int, default=()
        Columns whose numbers are codes of categories. Strings, and columns of a
        categorical type, are categories in any case.
    weights : dict, default=None
        Factors on the encoded values of columns, by name; the others have weight 1.

    Attributes
    ----------
    summary_ : dict of ndarray of shape (n_features,)
        One entry for each input column, ready for ``pandas.DataFrame``: its name in
        ``column``, its ``kind``, the ``action`` taken, its ``weight``, and the share of
        its values that are ``missing``.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    See Also
    --------
    ClusterSearch : Finds the clusters in the encoded table.
    gower_distances : A distance between the rows of a table that is not encoded.

    Examples
    --------
    >>> import pandas as pd
    >>> from skclustereval import TableEncoder
    >>> table = pd.DataFrame(
    ...     {"age": [25, 31, None, 58], "plan": ["free", "paid", "free", "free"]}
    ... )
    >>> encoder = TableEncoder().fit(table)
    >>> encoder.summary_["action"].tolist()
    ['scaled', 'one indicator']
    >>> encoder.get_feature_names_out().tolist()
    ['age', 'plan_paid']
    """

    def __init__(
        self, *, ignore: Data = (), categorical: Data = (), weights: dict | None = None
    ) -> None:
        self.ignore = ignore
        self.categorical = categorical
        self.weights = weights

    def fit(self, X: Data, y: Data = None) -> Self:
        """Tell the kind of each column of `X`, and fit its encoding.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The table, of pandas, polars or pyarrow.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted encoder.
        """
        self._fit(_checked(X))
        return self

    def fit_transform(self, X: Data, y: Data = None) -> Array:
        """Fit the encoder, and return the encoded rows of `X`."""
        return self._encoded(self._fit(_checked(X)))

    def transform(self, X: Data) -> Array:
        """Encode the rows of `X`, whose columns must be of the fitted kinds.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The table. The columns of a frame are found by name.

        Returns
        -------
        encoded : ndarray of shape (n_samples, n_features_out)
            The numbers, without missing values.
        """
        check_is_fitted(self)
        X = _checked(X)
        positions = list(self._codings)
        if frame_names(X) and self._has_names:
            names = self.summary_["column"][positions].tolist()
            given = column_names(X)
            if absent := [name for name in names if name not in given]:
                raise ValueError(f"X lacks the fitted columns {absent}.")
            positions = [given.index(name) for name in names]
        else:
            validate_data(self, X, reset=False, skip_check_array=True)
        codings = zip(self._codings.values(), positions, strict=True)
        return self._encoded([coding.read(raw_column(X, j)) for coding, j in codings])

    def _fit(self, X: Data) -> list[Column]:
        """Fit, and return the columns that are encoded."""
        if X.shape[0] < 2:
            raise ValueError("TableEncoder needs at least two rows; got n_samples=1.")
        weights = column_weights(self.weights, X)
        weights[positions_of(self.ignore, X, "ignore")] = 0
        categorical = positions_of(self.categorical, X, "categorical")
        rng = np.random.default_rng(0)
        rows = np.sort(
            rng.choice(X.shape[0], min(X.shape[0], FITTED_ROWS), replace=False)
        )

        codings, columns, summary = {}, [], []
        for j, name in enumerate(column_names(X)):
            raw = raw_column(X, j)
            if weights[j] and holds_vectors(raw):
                raise ValueError(
                    f"The column {name!r} holds vectors. Put it in ignore, or cluster "
                    "that column alone."
                )
            column = read_column(raw, name, j in categorical)
            kind, coding = _kind_and_coding(
                column, rows, j in categorical, bool(weights[j])
            )
            if not weights[j]:
                action = "ignored"
            elif coding is None:
                action = "left out"
                warn_of_unreadable([column.type])
            else:
                action = coding.action
                codings[j] = coding
                columns.append(column)
            weight = 0 if coding is None else weights[j]
            summary.append((name, kind, action, weight, np.isnan(column.values).mean()))
        if not codings:
            raise ValueError(
                "No column is left to encode: all are ignored, constant, identifiers "
                "or unreadable."
            )

        validate_data(self, X, skip_check_array=True)
        self._codings: dict[int, Coding] = codings
        # scikit-learn records no names that are integers, such as years.
        self._has_names = bool(frame_names(X))
        keys = {
            "column": object,
            "kind": object,
            "action": object,
            "weight": float,
            "missing": float,
        }
        self.summary_ = {
            key: np.array(values, dtype)
            for (key, dtype), values in zip(
                keys.items(), zip(*summary, strict=True), strict=True
            )
        }
        return columns

    def _encoded(self, columns: list[Column]) -> Array:
        widths = [len(coding.suffixes()) for coding in self._codings.values()]
        # Each output is written in one piece, and so is a row until the end.
        encoded = np.empty((sum(widths), len(columns[0].values)))
        blocks = np.split(encoded, np.cumsum(widths)[:-1])
        for (j, coding), column, block in zip(
            self._codings.items(), columns, blocks, strict=True
        ):
            coding.encode(column, block)
            if self.summary_["weight"][j] != 1:
                block *= self.summary_["weight"][j]
        return encoded.T

    def get_feature_names_out(self, input_features: Data = None) -> Array:
        """Return the names of the encoded columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the input columns, if they had none.

        Returns
        -------
        names : ndarray of str
            A column's name, followed by the category or the number of a component.
        """
        check_is_fitted(self)
        own = getattr(self, "feature_names_in_", None)
        if input_features is not None and len(input_features) != self.n_features_in_:
            raise ValueError(
                f"input_features should have length equal to {self.n_features_in_}."
            )
        if not (
            input_features is None or own is None or np.array_equal(own, input_features)
        ):
            raise ValueError("input_features is not equal to feature_names_in_.")
        names = input_features if own is None else own
        if names is None:
            names = [f"x{j}" for j in range(self.n_features_in_)]
        outputs: dict[str, None] = {}
        for j, coding in self._codings.items():
            for suffix in coding.suffixes():
                name = f"{names[j]}{suffix}"
                while name in outputs:  # the category b of a, beside a column a_b
                    name += "_"
                outputs[name] = None
        return np.array(list(outputs), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags


def _checked(X: Data) -> Any:
    """Return a dense table of rows, in its own container if that is a frame."""
    check_in_memory(X, "TableEncoder")
    check_unmasked(X, "X")
    if sparse.issparse(X):
        raise TypeError("TableEncoder takes a dense table, not sparse data.")
    if isinstance(nw.from_native(X, pass_through=True), nw.LazyFrame):
        raise TypeError("TableEncoder takes no lazy frame. Call its collect() first.")
    if frame_names(X) and X.shape[0]:
        return X
    return check_array(
        as_table(X) if isinstance(X, list | tuple) else X,
        dtype=None,
        ensure_all_finite=False,
    )


def _kind_and_coding(
    column: Column, rows: Array, is_named: bool, is_wanted: bool
) -> tuple[str, Coding | None]:
    """Return what the summary calls a column, and its encoding if it gets any."""
    found = column.type
    values = column.values
    if is_wanted and np.isinf(values).any():
        raise ValueError(f"The column {found.name!r} contains infinity.")
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not low < high:
        return "constant", None
    # The extremes join the sample, which might otherwise hold only one value.
    known = values[rows] if len(rows) == len(values) else np.r_[values[rows], low, high]
    known = known[~np.isnan(known)]
    if found.kind == "unreadable":
        return found.kind, None
    if not is_named and _is_identifier(column, known):
        return "identifier", None
    is_flag = ((known == low) | (known == high)).all() and found.kind not in (
        "date",
        "duration",
        "text",
    )
    kind = "flag" if is_flag and found.kind not in CODED else found.kind
    if not is_wanted:
        return kind, None
    if found.kind == "text":
        return kind, Topics.fit(Column(found, values[rows]).strings())
    if is_flag:
        return kind, Flag.fit(found, known)
    if found.kind == "category":
        indicators = Indicators.fit(column)
        return kind, indicators if len(indicators.shares) else None
    return kind, Numbers.fit(found, known)


def _is_identifier(column: Column, known: Array) -> bool:
    """Tell whether a column names its rows: by strings, by counting, or by its name."""
    if column.kind not in ("number", "category") or len(known) < LEAST_IDENTIFIED:
        return False
    if column.kind == "category":
        return len(column.type.categories) > len(column.values) / 2
    if (known % 1).any():
        return False
    n_distinct = len(np.unique(known))
    if _IDENTIFIER.search(column.type.name):
        return n_distinct > len(known) / 2
    is_counted = np.ptp(known) == len(column.values) - 1
    return bool(is_counted and n_distinct >= min(len(known), FITTED_ROWS))
