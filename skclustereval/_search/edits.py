"""What a user has done to the winner's clusters: renaming, merging and splitting."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import _safe_indexing

from .._data.columns import rows_of
from .._data.labelling import ClusterName, Labelling
from .._utils.typing import Array, Data, Estimator

# Each cluster's probability for each row, by its label.
Columns = dict[Any, Array]


def _as_labels(names: list) -> Array:
    """Return the names with the noise label after them, in an array of their type."""
    has_strings = any(isinstance(name, str) for name in names)
    return np.fromiter([*names, -1], object if has_strings else np.int64)


class Renaming(NamedTuple):
    """A new label for each cluster."""

    names: dict

    @classmethod
    def of(cls, mapping: Mapping, labels: Array) -> "Renaming":
        """Check and complete a user's mapping of some of `labels`."""
        if not isinstance(mapping, Mapping):
            raise TypeError("mapping must be a dict from labels to their new names.")
        names = {label: label for label in labels.tolist()}
        for old, new in mapping.items():
            is_number = isinstance(new, Integral) and not isinstance(new, bool)
            if not (isinstance(new, str) or (is_number and new >= 0)):
                raise ValueError(
                    f"A name must be a string or an integer from 0 on, got {new!r}."
                )
            names[known_label(old, labels)] = int(new) if is_number else new
        if not any(isinstance(name, str) for name in names.values()):
            return cls(names)
        # A name from an earlier model brings its colour. Any other takes that of its
        # cluster, or of the first part of a merged one, if that colour is free.
        texts: dict[str, ClusterName] = {
            new: new for new in names.values() if isinstance(new, ClusterName)
        }
        for old, new in names.items():
            if str(new) not in texts:
                taken = [text.number for text in texts.values()]
                number = old if isinstance(old, int) else getattr(old, "number", 0)
                name = ClusterName(new, max(taken) + 1 if number in taken else number)
                texts[name] = name
        return cls({old: texts[str(new)] for old, new in names.items()})

    def labels(self, labels: Array, X: Data = None) -> Array:
        """Return the new label of each row."""
        found = Labelling(labels)
        # ``predict`` can give a cluster that no fitted row has, and so no name.
        names = [self.names.get(label, -1) for label in found.classes.tolist()]
        return _as_labels([*self.names.values(), *names])[len(self.names) + found.codes]

    def probabilities(self, columns: Columns, X: Data) -> Columns:
        """Return the sums over merged clusters."""
        merged: Columns = {}
        for old, column in columns.items():
            new = self.names[old]
            merged[new] = merged.get(new, 0) + column
        return merged


class Split(NamedTuple):
    """A search within one cluster, whose own clusters take its place."""

    label: Any
    search: Estimator
    parts: Renaming
    columns: Array | None  # for precomputed distances, the cluster's fitted rows

    def _seen(self, X: Data) -> Data:
        return X if self.columns is None else _safe_indexing(X, self.columns, axis=1)

    def labels(self, labels: Array, X: Data) -> Array:
        """Return the new label of each row."""
        rows = np.flatnonzero(labels == self.label)
        labels = labels.copy()
        if len(rows):
            found = self.search.predict(self._seen(rows_of(X, rows)))
            labels[rows] = self.parts.labels(found)
        return labels

    def probabilities(self, columns: Columns, X: Data) -> Columns:
        """Share the cluster's probability among its parts."""
        columns = dict(columns)
        whole = columns.pop(self.label)
        shares = self.search.predict_proba(self._seen(X))
        parts = dict(
            zip(self.search.cluster_labels_.tolist(), shares.T * whole, strict=True)
        )
        return columns | self.parts.probabilities(parts, X)


def known_label(label: Any, labels: Array) -> Any:
    """Return the one of `labels` that the user means; 3 is also "3"."""
    for own in labels.tolist():
        if str(own) == str(label):
            return own
    raise ValueError(
        f"There is no cluster {label!r}. The labels are {labels.tolist()[:30]}."
    )


def names_of_parts(label: Any, parts: Array, labels: Array) -> Renaming:
    """Return unused labels for the `parts` of the cluster `label`."""
    taken = labels.tolist()
    first = max(getattr(own, "number", own) for own in taken) + 1
    if not isinstance(label, str):
        return Renaming({part: first + i for i, part in enumerate(parts.tolist())})
    texts = (f"{label}.{i}" for i in range(1, len(taken) + len(parts) + 1))
    unused = (text for text in texts if text not in taken)
    return Renaming(
        {
            part: ClusterName(next(unused), first + i)
            for i, part in enumerate(parts.tolist())
        }
    )
