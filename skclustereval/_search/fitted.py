"""What a fitted search does: label rows, take answers, and let its winner be edited."""

from collections.abc import Mapping
from copy import deepcopy
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import _safe_indexing, check_scalar, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._data.columns import rows_of, unpacked
from .._data.labelling import Labelling
from .._data.stream import Stream
from .._estimators.clusterer import without_labels
from .._estimators.clustering import Clustering, apply_steps
from .._utils.threads import keeps_limits
from .._utils.typing import Array, Data, Estimator, Table
from .._utils.validation import check_unmasked, is_lazy
from .._utils.warn import warn
from .edits import Renaming, Split, known_label, names_of_parts
from .keeping import Kept
from .membership import Summary, favouring
from .results import ranks
from .steering import Answers, Beliefs

# The winner, a coarser and a finer solution.
MOST_LEVELS = 3


class FittedSearch(BaseEstimator):
    """The methods of a search that need nothing but what its fit has kept."""

    results_: Table
    candidate_labels_: list
    space_: list[Estimator]
    _kept: Kept
    _answers: Answers

    def _set_winner(self, best: int) -> None:
        """Set the attributes that describe the candidate at this position."""
        results = self.results_
        counts = results["n_clusters"]
        solution = self._kept.solutions[best]
        others = [i for i in self._kept.levels if i != best]
        if best not in self._kept.levels:
            others = [i for i in others if counts[i] != counts[best]]
        self.best_index_ = best
        self.levels_ = [best, *others][:MOST_LEVELS]
        self.structure_ = solution.structure
        self.best_estimator_ = solution.whole()
        self.best_params_ = dict(results["params"][best])
        self.best_score_ = float(results["score"][best])
        results["rank"] = ranks(results["score"], best)
        self.labels_ = self.candidate_labels_[best]
        self.n_clusters_ = int(counts[best])
        if self._is_on_dask():
            self.cluster_labels_ = np.arange(self.n_clusters_)
        else:
            self.cluster_labels_ = Labelling(self.labels_, self._kept.weights).classes
        self._unedited_labels = self.cluster_labels_
        self._edits: tuple[Renaming | Split, ...] = ()

    def _is_on_dask(self) -> bool:
        # Lazy labels are not pickled.
        return self.labels_ is None or is_lazy(self.labels_)

    def _check_in_memory(self, method: str) -> None:
        check_is_fitted(self)
        if self._is_on_dask():
            raise ValueError(
                f"{method} needs a search that was fitted in memory, not on Dask data. "
                "Fit one on a sample of the rows."
            )

    def _warn_of_edits(self, method: str) -> None:
        if self._edits:
            warn(
                f"{method} chooses among the original candidates, so it discards what "
                "relabel and split_cluster have done."
            )

    def at_level(self, level: int) -> Self:
        """Return a fitted copy whose winner is another of `levels_`.

        Parameters
        ----------
        level : int
            A position in `levels_`; 0 is the present winner.

        Returns
        -------
        selector : object
            The copy. Nothing is refitted, and its own `levels_` start with its winner.
            It has no names or splits.
        """
        check_is_fitted(self)
        n_levels = len(self.levels_)
        check_scalar(level, "level", Integral, min_val=-n_levels, max_val=n_levels - 1)
        self._warn_of_edits("at_level")
        other = clone(self)
        vars(other).update(deepcopy(vars(self)))
        other._kept = other._kept._replace(
            levels=list(dict.fromkeys([*self._kept.levels, *self.levels_]))
        )
        other._set_winner(self.levels_[level])
        if other.best_index_ != self.best_index_:
            other.reason_ = "This alternative solution was chosen with at_level."
        return other

    def predict(self, X: Data) -> Array:
        """Return the cluster of each row of `X`.

        If the clusterer has no ``predict``, or its own disagrees with its ``labels_``,
        a row takes the vote of its five nearest among at most 5,000 fitted rows. If the
        clusterer can label noise, a row far from all of them gets the label -1.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows or, if the clusterer takes distances, those to the fitted rows.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            For the fitted rows, `labels_`. For Dask data, a lazy array.
        """
        check_is_fitted(self)
        if is_lazy(X) and self._edits:
            return self._lazily("predict", X, self.cluster_labels_.dtype)
        solution = self._kept.solutions[self.best_index_]
        if solution.vote is not None and not is_lazy(X):
            solution.check_columns(self, X)
        return self._edited(solution.predict(self.best_estimator_, X), X)

    def _edited(self, labels: Array, X: Data) -> Array:
        """Return what the edits make of the winner's own `labels` for the rows `X`."""
        for edit in self._edits:
            labels = edit.labels(labels, X)
        return labels

    @keeps_limits
    def predict_proba(self, X: Data) -> Array:
        """Return the probability of each cluster for each row of `X`.

        These are the winner's own if it has any. Otherwise each cluster is modelled as
        a normal distribution: see :ref:`each-row`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, as for :meth:`predict`.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_clusters)
            The columns follow `cluster_labels_`. The most probable cluster is the one
            that :meth:`predict` gives, unless that is noise.
        """
        check_is_fitted(self)
        names = self.cluster_labels_.tolist()
        if is_lazy(X):
            return self._lazily("predict_proba", X, float, (len(names),))
        predicted = Labelling(self.predict(X))
        own = self._unedited_probabilities(X)
        columns = dict(zip(self._unedited_labels.tolist(), own.T, strict=True))
        for edit in self._edits:
            columns = edit.probabilities(columns, X)
        probabilities = np.empty((len(own), len(names)))
        for j, name in enumerate(names):
            probabilities[:, j] = columns[name]
        places = {name: j for j, name in enumerate(names)}
        chosen = [places.get(name, -1) for name in predicted.classes.tolist()]
        return favouring(probabilities, np.array([*chosen, -1])[predicted.codes])

    def _unedited_probabilities(self, X: Data) -> Array:
        labels = self._unedited_labels
        has_vote = self._kept.solutions[self.best_index_].vote is not None
        clustering = Clustering.of(self.best_estimator_, X)
        if hasattr(clustering.clusterer, "predict_proba") and not has_vote:
            own = clustering.clusterer.predict_proba(clustering.transformed)
            return np.array(own, float)[:, labels]
        return self._summary().probabilities(self.best_index_, self._judged(X), labels)

    @keeps_limits
    def score_samples(self, X: Data) -> Array:
        """Return how usual each row of `X` is, as a p-value.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, as for :meth:`predict`.

        Returns
        -------
        p_values : ndarray of shape (n_samples,)
            The share of new rows from the fitted distribution that lie at least as far
            from the fitted rows. About 5% of such rows fall below 0.05. The fitted rows
            themselves score a little higher.
        """
        check_is_fitted(self)
        if is_lazy(X):
            return self._lazily("score_samples", X, float)
        return self._summary().p_values(self._judged(X))

    def _summary(self) -> Summary:
        if isinstance(self._kept.summary, str):
            raise ValueError(
                "This method needs distances between the rows, which could not be "
                f"measured: {self._kept.summary}"
            )
        return self._kept.summary

    def _judged(self, X: Data) -> Data:
        """Return new rows in the space in which the candidates were judged."""
        check_unmasked(X, "X")
        if self.space_:
            return apply_steps(self.space_, X)
        X = unpacked(X)
        if np.ndim(X) != 3:
            is_mixed = self._summary().to_points.coder is not None
            validate_data(
                self, X, reset=False, accept_sparse=True, skip_check_array=is_mixed
            )
        return X

    def _lazily(self, method: str, X: Data, dtype: Any, shape: tuple = ()) -> Data:
        """Call a method on each block of Dask data, with only the winner in tow."""
        light = without_labels(self)
        best = self.best_index_
        solution = self._kept.solutions[best]
        light._kept = self._kept._replace(solutions={best: solution}, weights=None)
        return Stream(X).map(_call_on_block, light, method, dtype=dtype, shape=shape)

    def _beliefs(self, answers: Answers) -> Beliefs:
        kept = self._kept
        rows = np.arange(len(self.labels_))
        rows = rows if kept.weights is None else rows[kept.weights > 0]
        return Beliefs(
            self.candidate_labels_, kept.log_priors, answers, rows, kept.seed
        )

    def ask(self, n: int = 1) -> Array:
        """Return pairs of fitted rows to ask about: are these two of one kind?

        The pairs are those whose answers are expected to improve the choice most. Pass
        the answers to :meth:`tell`. Read more in :ref:`steering`.

        Parameters
        ----------
        n : int, default=1
            The number of pairs. They do not repeat each other, or an answered pair.

        Returns
        -------
        pairs : ndarray of shape (n, 2)
            Positions among the fitted rows, as for ``iloc``.
        """
        self._check_in_memory("ask")
        check_scalar(n, "n", Integral, min_val=1)
        return self._beliefs(self._answers).questions(n)

    def tell(self, same: Data = (), different: Data = (), labels: Data = None) -> Self:
        """Choose again among the candidates, in the light of what the user knows.

        Answers add up over calls, and some of them may be wrong. Nothing is refitted.

        Parameters
        ----------
        same : array-like of shape (n_pairs, 2), default=()
            Positions of fitted rows that are of one kind.
        different : array-like of shape (n_pairs, 2), default=()
            Positions of fitted rows that are not.
        labels : array-like of shape (n_samples,), default=None
            The kinds of some fitted rows, with -1 or None for the others.

        Returns
        -------
        self : object
            The selector, with the new winner and without names or splits.
        """
        self._check_in_memory("tell")
        answers = self._answers.adding(same, different, labels, len(self.labels_))
        if not answers:
            return self
        best = self._beliefs(answers).choice()
        self._warn_of_edits("tell")
        self._answers = answers
        self._set_winner(best)
        self.reason_ = "This candidate is the best choice in view of the answers given."
        return self

    def relabel(self, mapping: Mapping) -> Self:
        """Rename clusters, and merge those that get the same name.

        Parameters
        ----------
        mapping : dict
            The new names of some of `cluster_labels_`. If any is a string, all labels
            become strings, and only noise stays the integer -1.

        Returns
        -------
        self : object
            The selector. `results_`, `best_estimator_` and :meth:`transform` still
            describe the unedited winner.
        """
        check_is_fitted(self)
        renaming = Renaming.of(mapping, self.cluster_labels_)
        if not renaming.names:
            return self
        names = renaming.labels(self.cluster_labels_)
        labels = self.labels_
        if is_lazy(labels):
            labels = Stream(labels).map(_renamed_block, renaming, dtype=names.dtype)
        elif labels is not None:
            labels = renaming.labels(labels)
        self._add_edit(renaming, labels, Labelling(names).classes)
        return self

    def split_cluster(self, label: Any, X: Data) -> Self:
        """Search again within one cluster, and replace it by the clusters found.

        The search has the same settings, but no range. If it finds no groups, nothing
        changes.

        Parameters
        ----------
        label : int or str
            One of `cluster_labels_`.
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            What :meth:`fit` was given.

        Returns
        -------
        self : object
            The selector, in which the parts have unused labels.
        """
        self._check_in_memory("split_cluster")
        label = known_label(label, self.cluster_labels_)
        # Other rows, or another order, get other labels than the fitted ones.
        if (
            np.shape(X)[0] != len(self.labels_)
            or np.mean(self.predict(X) == self.labels_) < 0.9
        ):
            raise ValueError(
                "X must be the rows that fit was given, in the same order."
            )
        rows = np.flatnonzero(self.labels_ == label)
        columns = rows if get_tags(self).input_tags.pairwise else None
        within = rows_of(X, rows)
        within = within if columns is None else _safe_indexing(within, columns, axis=1)
        if len(rows) < 3:
            return self
        search = clone(self).set_params(cluster_range=None)
        if "param_range" in search.get_params(deep=False):
            search.set_params(param_range=None)
        weights = self._kept.weights
        search.fit(
            within, **({} if weights is None else {"sample_weight": weights[rows]})
        )
        if search.n_clusters_ < 2 or search.structure_ == "none":
            return self

        parts = names_of_parts(label, search.cluster_labels_, self.cluster_labels_)
        labels = self.labels_.copy()
        labels[rows] = parts.labels(search.labels_)
        classes = Labelling(labels, weights).classes
        self._add_edit(Split(label, search, parts, columns), labels, classes)
        return self

    def _add_edit(self, edit: Renaming | Split, labels: Data, classes: Array) -> None:
        if len(classes) != self.n_clusters_:
            self.structure_ = "untested"
        self._edits = (*self._edits, edit)
        self.labels_ = labels
        self.cluster_labels_ = classes
        self.n_clusters_ = len(classes)


def _call_on_block(start: int, X: Data, search: FittedSearch, method: str) -> Array:
    return getattr(search, method)(X)


def _renamed_block(start: int, labels: Array, renaming: Renaming) -> Array:
    return renaming.labels(labels)
