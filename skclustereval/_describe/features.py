"""A table as features to describe clusters by: amounts, categories and terms."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from .._data.columns import as_table, column_names, holds_vectors, raw_columns, unpacked
from .._data.dataset import used_columns
from .._data.kinds import (
    CODED,
    FEW_CATEGORIES,
    Column,
    Kind,
    read_column,
    warn_of_unreadable,
)
from .._data.words import TERMS
from .._estimators.clustering import Clustering
from .._utils.typing import Array, Data, Estimator, Matrix
from .._utils.validation import plain_sparse

# So many categories of a column are told apart.
MAX_CATEGORIES = 2_000
# scikit-learn's list, less the words that may well be a topic, and with two it lacks.
STOP_WORDS = sorted(
    ENGLISH_STOP_WORDS
    - {"amount", "bill", "call", "fire", "interest", "name", "system", "top"}
    | {"did", "does"}
)


class Amount(NamedTuple):
    """A column of numbers, dates or durations, with NaN where a value is missing."""

    name: str
    kind: Kind
    values: Array


class Marks(NamedTuple):
    """Sparse columns: which level of a category each row has, or which terms."""

    name: str
    levels: list[str]
    values: Matrix  # boolean, unless it holds the weights of terms
    are_terms: bool


def original_columns(clustering: Clustering) -> tuple[Data, Data]:
    """Return the input, or the terms that a Pipeline finds in text and their names."""
    first: Estimator = next(iter(clustering.steps), None)
    if hasattr(first, "vocabulary_") and hasattr(first, "build_analyzer"):
        return first.transform(clustering.X) > 0, first.get_feature_names_out()
    return clustering.X if clustering.steps else clustering.coordinates, None


def read_features(
    X: Data, feature_names: Data = None, categorical: Collection[str] = ()
) -> list[Amount | Marks]:
    """Return the features of a table. Identifiers and columns of vectors have none."""
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(object), np.nan)
    X = plain_sparse(unpacked(as_table(X)))
    if sparse.issparse(X) and X.nnz > np.prod(X.shape) / 2:
        X = X.toarray()  # amounts, not terms
    if sparse.issparse(X):
        used = used_columns(X)
        names = column_names(X, feature_names, used)
        return [
            Marks("", names, sparse.csr_array(X if used is None else X[:, used]), True)
        ]
    names = column_names(X, feature_names)
    columns = [
        read_column(raw, name, name in categorical)
        for name, raw in zip(names, raw_columns(X), strict=True)
        if not holds_vectors(raw)
    ]
    warn_of_unreadable([column.type for column in columns])
    return [one for column in columns for one in _of_column(column, len(names) == 1)]


def _has_many_strings(column: Column) -> bool:
    return len(column.type.categories) > max(FEW_CATEGORIES, len(column.values) / 2)


def holds_phrases(column: Column, alone: bool) -> bool:
    """Tell whether to read a column's words. Short strings may be names of the rows."""
    if alone and column.kind == "category":
        n_strings = len(column.type.categories)
        has_spaces = sum(" " in text for text in column.type.categories) > n_strings / 2
        return _has_many_strings(column) or (has_spaces and n_strings > FEW_CATEGORIES)
    return column.kind == "text"


def _of_column(column: Column, alone: bool) -> Iterator[Amount | Marks]:
    name, kind, levels = column.type[:3]
    values = column.values
    if kind == "unreadable":
        return
    if kind not in CODED:
        if np.isfinite(values).any():
            yield Amount(name, kind, np.where(np.isfinite(values), values, np.nan))
    elif holds_phrases(column, alone):
        words = CountVectorizer(binary=True, stop_words=STOP_WORDS, dtype=bool, **TERMS)
        with suppress(ValueError):  # no word is left
            present = sparse.csr_array(words.fit_transform(column.strings()))
            terms = list(words.get_feature_names_out())
            yield Marks("" if alone else name, terms, present, True)
    elif not _has_many_strings(column):
        codes = np.nan_to_num(values, nan=len(levels)).astype(int)
        counts = np.bincount(codes)
        n_shown = min(MAX_CATEGORIES, np.count_nonzero(counts))
        common = np.argsort(-counts, kind="stable")[:n_shown]
        one_hot = sparse.csr_array(
            (np.ones(len(codes), bool), codes, np.arange(len(codes) + 1))
        )
        names = [f'"{s}"' if s.strip() in ("", "missing") else s for s in levels]
        names.append("missing")
        yield Marks(name, [names[j] for j in common], one_hot[:, common], False)


def is_binary(amount: Amount) -> bool:
    """Tell whether a column is a flag, or holds only 0 and 1."""
    known = amount.values[~np.isnan(amount.values)]
    return amount.kind in ("flag", "number") and bool(
        ((known == 0) | (known == 1)).all()
    )
