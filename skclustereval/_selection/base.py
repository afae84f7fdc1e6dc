"""What the meta-estimators that search have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin, MetaEstimatorMixin, clone
from sklearn.cluster import KMeans
from sklearn.utils import check_scalar
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from .._criteria.auto.criterion import Auto
from .._criteria.auto.valleys import Valleys
from .._criteria.base import Criterion
from .._criteria.data import SearchData
from .._criteria.names import resolve_criteria
from .._data.columns import unpacked
from .._data.stream import Stream
from .._estimators.centers import Centers
from .._estimators.clusterer import judging_metric, without_labels
from .._estimators.clustering import Clustering
from .._estimators.finishing import nearest_centers
from .._estimators.fitting import Candidate
from .._estimators.labels import predict_labels
from .._estimators.parts import take_apart
from .._estimators.voting import NeighborVote
from .._utils.progress import CallbackSupportMixin, Progress, with_callbacks
from .._utils.threads import keeps_filters, keeps_limits, reporting, single_blas_thread
from .._utils.typing import Array, Data, Estimator, Metric, Params, Seed, Table
from .._utils.validation import (
    check_in_memory,
    check_same_order,
    check_unmasked,
    draw_seed,
    is_lazy,
    row_index,
)
from .preparation import without_strays
from .sampling import Sampler, confirms, finish, many_clusters, on_rows
from .search import Outcome, Search, check_settings, ranks


def _wrapped_has(name: str) -> Callable[["BaseSearch"], bool]:
    def check(search: "BaseSearch") -> bool:
        if hasattr(search, "best_estimator_"):
            return hasattr(search.best_estimator_, name)
        return all(hasattr(estimator, name) for estimator in search._templates())

    return check


class BaseSearch(
    ClusterMixin, MetaEstimatorMixin, CallbackSupportMixin, BaseEstimator, ABC
):
    """Runs the search loop, and then is its winner."""

    criterion: Any
    rule: Callable[[Table], int] | None
    metric: Metric | None
    metric_params: Params | None
    min_cluster_size: float | None
    n_jobs: int | None
    random_state: Seed
    verbose: int
    _transform_output: str | None = None

    @abstractmethod
    def _templates(self) -> list[Estimator]:
        """Return the estimators that the winner may be a copy of."""

    @abstractmethod
    def _prepare(
        self, X: Data, y: Data, params: Params, seed: int | None, smooth: bool
    ) -> SearchData:
        """Fit the shared steps, and say how candidates are fitted."""

    @abstractmethod
    def _run(self, search: Search) -> Outcome:
        """Try the candidates, and decide."""

    @abstractmethod
    def _describe(self, search: Search, outcome: Outcome) -> None:
        """Set the fitted attributes that are the subclass's own."""

    @property
    def _is_open(self) -> bool:
        """Whether the numbers of clusters to try are up to the search."""
        return True

    @property
    def _distance(self) -> tuple[Metric, Params] | None:
        if self.metric is None and self.metric_params:
            raise ValueError("metric_params needs a metric.")
        return (
            None
            if self.metric is None
            else judging_metric(self.metric, self.metric_params)
        )

    @keeps_limits
    @keeps_filters
    @with_callbacks
    def fit(self, X: Data, y: Data = None, **params: Any) -> Self:
        """Fit the candidates and keep the best.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The data, or distances if the clusterer takes those. ``KSelector()`` leaves
            a Dask array or frame on its workers: see :ref:`dask`.
        y : array-like, default=None
            Used only by a Pipeline's transformers and by scorers that need it.
        **params : dict
            Passed to the estimator's ``fit``. ``sample_weight`` reaches the criteria
            too.

        Returns
        -------
        self : object
            The fitted selector.
        """
        criteria, seed = resolve_criteria(self.criterion), draw_seed(self.random_state)
        check_settings(self.rule, self.min_cluster_size)
        check_scalar(self.verbose, "verbose", Integral, min_val=0)
        check_unmasked(X, "X")
        weights = params.get("sample_weight")
        check_same_order(X=row_index(X), sample_weight=row_index(weights))
        # The other criteria read the inertia, or refit often: they get the least one.
        smooth = any(isinstance(criterion, Auto) for criterion in criteria.values())
        data = self._prepare(X, y, params, seed, smooth)
        progress = Progress(self, self.verbose, X=X, y=y)
        data = replace(
            data,
            _n_jobs=self.n_jobs,
            _progress=progress,
            _metric=self._distance or data._metric,
        )
        # BLAS threads that are left spinning slow the threads of k-means, and ours.
        with (
            single_blas_thread() if data._fitter.own_search else nullcontext(),
            reporting(progress.tell),
        ):
            search, outcome, candidates = self._search(data, criteria)
        fitter, levels = data._fitter, {i: candidates[i] for i in outcome.levels}
        votes = {
            i: NeighborVote.if_needed(
                c.estimator, data.clusterer_input, c.labels, self._distance
            )
            for i, c in levels.items()
        }
        # Only now, so that a failed fit leaves the last one whole.
        if is_lazy(X):
            self._adopt_columns(levels[outcome.levels[0]].estimator)
        else:
            bare = not take_apart(
                fitter.assemble(data._parts, candidates[outcome.levels[0]])
            ).steps
            validate_data(self, unpacked(X) if bare else X, skip_check_array=True)

        self.results_, self.structure_test_ = outcome.results, outcome.test
        self.candidate_labels_ = [candidate.labels for candidate in candidates]
        self.criterion_ = list(criteria) if len(criteria) > 1 else next(iter(criteria))
        self._levels = {
            i: (fitter.assemble(data._parts, c), str(outcome.structures[i]))
            for i, c in levels.items()
        }
        self._fitter, self._votes = fitter, votes
        self.space_ = (
            data._parts.steps if data._space_steps is None else data._space_steps
        )
        self._finished = candidates is not search.candidates
        self._describe(search, outcome)
        self._set_winner(outcome.levels[0])
        progress.say(
            f"chose {search.title(self.best_index_)}: {self.n_clusters_} clusters"
        )
        progress.finish()
        return self

    def _adopt_columns(self, model: Estimator) -> None:
        self.__dict__.pop("feature_names_in_", None)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(model, name):
                setattr(self, name, getattr(model, name))

    def _search(
        self, data: SearchData, criteria: dict[str, Criterion]
    ) -> tuple[Search, Outcome, list[Candidate]]:
        """Search on all rows or, with our own clusterers, on as few as will do."""
        X, min_size, sampler = data.clusterer_input, self.min_cluster_size, None
        own = data._fitter.own_search is not None and data.metric == "euclidean"
        # These criteria judge a sample in any case.
        sampled = all(isinstance(criterion, Valleys) for criterion in criteria.values())
        if own and sampled and len(X.shape) == 2 and data._space is None:
            sampler = Sampler(X, data.sample_weight, data.seed)
            if self._is_open and (many := many_clusters(data, sampler)):
                search = Search(many[0], criteria, self.rule, None)
                search.extend([data._fitter.params_for(k) for k in many[1]])
                outcome = search.decide()
                if confirms(outcome):
                    finished = finish(search, outcome, sampler, min_size)
                    if outcome.results["n_clusters"][-1] > many[1][-1] / 2:
                        return search, outcome, finished
            # Sizes need all rows, and so do the portfolio's cuts of sparse data.
            wide = sparse.issparse(X) and len(data._fitter.names) > 1
            if is_lazy(X) or (X.shape[0] > sampler.size and not wide and not min_size):
                data = on_rows(data, *sampler.sample())
            else:
                sampler = None
        check_in_memory(data.clusterer_input, "A search with these settings")
        if own and min_size is not None:
            data = without_strays(data, min_size)
        search = Search(data, criteria, self.rule, min_size)
        outcome = self._run(search)
        if sampler is None:
            return search, outcome, search.candidates
        return search, outcome, finish(search, outcome, sampler, min_size)

    def _set_winner(self, best: int) -> None:
        results = self.results_
        self.best_index_ = best
        self.levels_ = [best, *(i for i in self._levels if i != best)]
        estimator, self.structure_ = self._levels[best]
        self.best_estimator_ = self._fitter.restore(estimator)
        self.labels_ = self.candidate_labels_[best]
        self.best_params_ = dict(results["params"][best])
        self.n_clusters_ = int(results["n_clusters"][best])
        self.best_score_ = float(results["score"][best])
        results["rank"] = ranks(results["score"], best)
        self._apply_output(self.best_estimator_)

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
        """
        check_is_fitted(self)
        n_levels = len(self.levels_)
        check_scalar(level, "level", Integral, min_val=-n_levels, max_val=n_levels - 1)
        other = clone(self)
        vars(other).update(deepcopy(vars(self)))
        other._set_winner(self.levels_[level])
        return other

    def _delegate(self, method: str, X: Data, *args: Any, **params: Any) -> Any:
        check_is_fitted(self)
        check_in_memory(X, method)
        X = X if take_apart(self.best_estimator_).steps else unpacked(X)
        return getattr(self.best_estimator_, method)(X, *args, **params)

    def predict(self, X: Data) -> Array:
        """Return the winner's cluster for each row of `X`.

        If the clusterer has no ``predict``, or its own disagrees with its ``labels_``,
        a row takes the vote of its five nearest among at most 5,000 fitted rows. If the
        clusterer has noise, so is a row further from them than they are apart.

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
        if is_lazy(X):
            if type(self.best_estimator_) is not KMeans:
                check_in_memory(X, "This clusterer's predict")
            return Stream(X).map(_predict_block, without_labels(self.best_estimator_))
        if self._finished and type(self.best_estimator_) is KMeans:
            return _predict_block(0, X, self.best_estimator_)
        clustering, vote = (
            Clustering.of(self.best_estimator_, X),
            self._votes[self.best_index_],
        )
        if vote is None:
            return predict_labels(clustering.clusterer, clustering.transformed)
        if not clustering.steps and np.ndim(clustering.X) != 3:
            validate_data(
                self, clustering.X, reset=False, **checks(clustering.clusterer)
            )
        return vote.predict(clustering.transformed)

    @available_if(_wrapped_has("predict_proba"))
    def predict_proba(self, X: Data) -> Array:
        """Return the winner's probability of each cluster for each row of `X`."""
        return self._delegate("predict_proba", X)

    @available_if(_wrapped_has("score"))
    def score(self, X: Data, y: Data = None, **params: Any) -> float:
        """Return the winner's own score of `X`, which is not the criterion's."""
        return self._delegate("score", X, y, **params)

    @available_if(_wrapped_has("transform"))
    def transform(self, X: Data) -> Data:
        """Return the winner's transform of `X`."""
        return self._delegate("transform", X)

    @available_if(_wrapped_has("transform"))
    def fit_transform(self, X: Data, y: Data = None, **params: Any) -> Data:
        """Fit, and return the winner's transform of `X`."""
        return self.fit(X, y, **params).transform(X)

    @available_if(_wrapped_has("get_feature_names_out"))
    def get_feature_names_out(self, input_features: Data = None) -> Array:
        """Return the names of the columns that :meth:`transform` gives."""
        return self._delegate("get_feature_names_out", input_features)

    @available_if(_wrapped_has("set_output"))
    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the container that :meth:`transform` returns."""
        if transform is not None:
            self._transform_output = transform
            self._apply_output(getattr(self, "best_estimator_", None))
        return self

    def __sklearn_clone__(self) -> Self:
        copy = super().__sklearn_clone__()
        if self._transform_output is not None:
            copy._transform_output = self._transform_output
        return copy

    def _apply_output(self, estimator: Estimator) -> None:
        if self._transform_output is not None and hasattr(estimator, "set_output"):
            estimator.set_output(transform=self._transform_output)

    def __getstate__(self) -> Params:
        # A lazy array holds the way to the data, or the data itself.
        state = dict(super().__getstate__())
        if is_lazy(state.get("labels_")):
            state["labels_"] = None
            state["candidate_labels_"] = [None] * len(self.candidate_labels_)
        return state


def checks(clusterer: Estimator) -> Params:
    """Return how to validate new rows: as numbers, unless the distance reads others."""
    mixed = getattr(clusterer, "metric", None) == "gower"
    return {"skip_check_array": True} if mixed else {"accept_sparse": True}


def _predict_block(start: int, X: Data, model: KMeans) -> Array:
    """Label rows as `finish` did."""
    X = validate_data(
        model, unpacked(X), reset=False, accept_sparse="csr", ensure_all_finite=False
    )
    centers = model.cluster_centers_
    labels = np.arange(len(centers), dtype=np.int32)
    return nearest_centers(start, X, Centers(centers, centers.dtype), labels)


def vote_of(search: BaseSearch) -> NeighborVote | None:
    """Return the vote by which a fitted search labels new rows, if it needs one."""
    return search._votes[search.best_index_]
