"""Tables of numbers and categories, coded as matrices that distances can read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from .._utils.typing import Array, Data, Params
from .._utils.validation import check_unmasked, check_weights
from .columns import as_table, positions_of, raw_columns
from .kinds import Column, ColumnType, read_columns
from .variables import MAX_CATEGORIES

_NOMINAL = ("category", "text")


def _checked(X: Data) -> Data:
    if sparse.issparse(X) or len((X := as_table(X)).shape) != 2 or 0 in X.shape:
        raise ValueError("For a distance of mixed columns, X must be a dense table.")
    check_unmasked(X, "X")
    return X


def _read(X: Data, categorical: Data) -> list[Column]:
    X = _checked(X)
    is_all = isinstance(categorical, str) and categorical == "all"
    coded = range(X.shape[1]) if is_all else positions_of(categorical, X, "categorical")
    return read_columns(X, categorical=coded)


def column_weights(weights: Data, X: Data) -> Array:
    """Return a weight for each column, from a dict by name or a list of all."""
    found = np.ones(X.shape[1])
    if isinstance(weights, Mapping):
        found[positions_of(weights.keys(), X, "weights")] = list(weights.values())
    elif weights is not None:
        found = np.asarray(weights, dtype=float)
    if found.shape != (X.shape[1],) or not (np.isfinite(found) & (found >= 0)).all():
        raise ValueError(
            "weights must be a dict from column names to non-negative numbers; got "
            f"{weights!r}."
        )
    return found


@dataclass(frozen=True)
class GowerCoder:
    """The fitted kinds, ranges and weights of a table's columns."""

    types: list[ColumnType]
    order: Array  # the positions of the columns that count: numbers, then categories
    lows: Array  # for each of the numbers, and halved so that no range overflows
    spans: Array
    weights: Array  # for each of `order`

    @classmethod
    def fit(cls, X: Data, sample_weight: Data, params: Params) -> tuple[Self, Array]:
        """Return the coder and the coded rows. Rows of weight zero set no range."""
        if unknown := params.keys() - {"categorical", "weights"}:
            raise ValueError(
                f"metric='gower' takes only 'categorical' and 'weights', not {unknown}."
            )
        columns = _read(X, params.get("categorical", ()))
        weights = column_weights(params.get("weights"), as_table(X))
        kinds = np.array([column.kind for column in columns])
        counts = (weights > 0) & (kinds != "unreadable")
        if not counts.any():
            raise ValueError("No column is left for Gower's distance.")
        is_nominal = np.isin(kinds, _NOMINAL)
        numbers = np.flatnonzero(counts & ~is_nominal)
        order = np.r_[numbers, np.flatnonzero(counts & is_nominal)]
        present = check_weights(sample_weight, len(columns[0].values)) > 0
        lows = np.zeros(len(numbers))
        spans = np.ones(len(numbers))
        for i, j in enumerate(numbers):
            values = columns[j].values
            known = values[present & np.isfinite(values)] / 2
            if len(known):
                lows[i] = known.min()
                spans[i] = np.ptp(known) or 1
        coder = cls(
            [column.type for column in columns],
            order,
            lows,
            spans,
            weights[order] / weights.max(),
        )
        return coder, coder._coded([columns[j].values for j in order])

    @property
    def params(self) -> Params:
        """The settings with which the kernel reads coded rows."""
        return {"n_numbers": len(self.lows), "weights": self.weights}

    def transform(self, X: Data) -> Array:
        """Return numbers from 0 to 1 and then codes, with -1 for a missing value."""
        X = _checked(X)
        if X.shape[1] != len(self.types):
            raise ValueError("The new rows must have the columns of the fitted ones.")
        raw = list(raw_columns(X))
        return self._coded([self.types[j].read(raw[j]) for j in self.order])

    def _coded(self, columns: list[Array]) -> Array:
        coded = np.column_stack(columns)
        for j in self.order[np.isinf(coded).any(axis=0)]:
            raise ValueError(f"The column {self.types[j].name!r} contains infinity.")
        numbers = coded[:, : len(self.lows)]
        numbers[:] = np.clip((numbers / 2 - self.lows) / self.spans, 0, 1)
        return np.nan_to_num(coded, copy=False, nan=-1)

    def points(self, coded: Array, reference: Array) -> tuple[Array, list[str]]:
        """Return coded rows as coordinates, and the name of each one's column.

        A missing number is the mean of the coded rows `reference`. Their most frequent
        categories each get a coordinate, and so does being missing.
        """
        coordinates, names = [], []
        for i, j in enumerate(self.order):
            values = coded[:, i]
            known = reference[reference[:, i] >= 0, i]
            if i < len(self.lows):
                new = [np.where(values < 0, known.mean() if len(known) else 0, values)]
            else:
                frequent = np.argsort(-np.bincount(known.astype(int)), kind="stable")
                new = [0.5 * (values == code) for code in frequent[:MAX_CATEGORIES]]
            new.append(0.5 * (values < 0))
            coordinates += [np.sqrt(self.weights[i]) * one for one in new]
            names += [self.types[j].name] * len(new)
        return np.column_stack(coordinates), names


def code_for_prototypes(X: Data, categorical: Data, gamma: float | None) -> Array:
    """Return rows whose squared distance is the cost of Huang's k-prototypes."""
    columns = _read(X, categorical)
    if any(np.isnan(column.values).any() for column in columns):
        raise ValueError("k-prototypes takes no missing values. Fill them in.")
    numbers = [column.values for column in columns if not column.type.categories]
    categories = [column.values for column in columns if column.type.categories]
    if gamma is None:
        gamma = np.mean([column.std() for column in numbers] or 2) / 2
    flags = [codes[:, None] == np.unique(codes) for codes in categories]
    return np.column_stack(numbers + [np.sqrt(gamma / 2) * f for f in flags])
