"""What the meta-estimators that search have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from copy import deepcopy
from numbers import Integral
from typing import Any, Self

from sklearn import get_config
from sklearn.base import ClusterMixin, MetaEstimatorMixin
from sklearn.utils import Tags, check_scalar, get_tags
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from .._cluster.kmeans import default_estimator
from .._cluster.portfolio import SampleCut
from .._criteria.names import resolve_criteria
from .._data.columns import unpacked
from .._estimators.clusterer import is_pairwise, judging_metric
from .._estimators.parts import take_apart
from .._estimators.voting import NeighborVote
from .._utils.progress import CallbackSupportMixin, Progress, with_callbacks
from .._utils.threads import keeps_filters, keeps_limits, reporting, single_blas_thread
from .._utils.typing import (
    Array,
    Data,
    Distance,
    Estimator,
    Metric,
    Params,
    Seed,
    Table,
)
from .._utils.validation import (
    check_in_memory,
    check_same_order,
    check_unmasked,
    draw_seed,
    is_lazy,
    row_index,
)
from .decision import Decision
from .estimator_source import EstimatorSource
from .fitted import FittedSearch
from .keeping import keep
from .loop import run_search
from .own_source import OwnSource
from .source import Settings
from .steering import Answers


def _wrapped_has(name: str) -> Callable[["BaseSearch"], bool]:
    def check(search: "BaseSearch") -> bool:
        if hasattr(search, "best_estimator_"):
            return hasattr(search._delegate_model, name)
        return all(hasattr(estimator, name) for estimator in search._templates())

    return check


class BaseSearch(
    ClusterMixin, MetaEstimatorMixin, CallbackSupportMixin, FittedSearch, ABC
):
    """Runs the search loop, and then acts as its winner."""

    criterion: Any
    rule: Callable[[Table], int] | None
    metric: Metric | None
    metric_params: Params | None
    cluster_range: tuple[int, int] | None
    min_cluster_size: float | None
    n_jobs: int | None
    random_state: Seed
    verbose: int
    _transform_output: str | None = None

    @abstractmethod
    def _estimators(self) -> list[Estimator]:
        """Return the user's estimators, and none if our own clusterers are searched."""

    @abstractmethod
    def _source(
        self, X: Data, y: Data, params: Params, settings: Settings
    ) -> EstimatorSource | OwnSource:
        """Return where the candidates come from."""

    @abstractmethod
    def _describe(self, decision: Decision, is_counted: bool) -> None:
        """Set the fitted attributes that are the subclass's own."""

    @abstractmethod
    def _name(self, position: int) -> Any:
        """Return what `choices_` calls the candidate at this position."""

    def _templates(self) -> list[Estimator]:
        """Return the estimators whose methods and tags the winner will have."""
        if estimators := self._estimators():
            return estimators
        metric, params = self._distance() or ("euclidean", {})
        if metric == "euclidean" and not params:
            return [default_estimator()]
        return [SampleCut(metric=metric)]

    def _distance(self) -> Distance | None:
        if self.metric is None:
            return None
        return judging_metric(self.metric, self.metric_params)

    def _routed(self, params: Params) -> list[Params]:
        """Return the fit parameters of each of the user's estimators."""
        names = self._routing_names()
        if not get_config()["enable_metadata_routing"]:
            return [params] * len(names)
        routed = process_routing(self, "fit", **params)
        return [dict(routed[name]["fit"]) for name in names]

    def _routing_names(self) -> list[str]:
        return [f"estimator_{i}" for i in range(len(self._estimators()))]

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
        check_scalar(self.verbose, "verbose", Integral, min_val=0)
        if self.metric is None and self.metric_params:
            raise ValueError("metric_params needs a metric.")
        check_unmasked(X, "X")
        weights = params.get("sample_weight")
        check_same_order(X=row_index(X), sample_weight=row_index(weights))
        settings = Settings(
            resolve_criteria(self.criterion),
            draw_seed(self.random_state),
            Progress(self, self.verbose, X=X, y=y),
            self.rule,
            self._distance(),
            self.cluster_range,
            self.min_cluster_size,
            self.n_jobs,
        )
        # BLAS threads that are left spinning slow the threads of k-means, and ours.
        threads = nullcontext() if self._estimators() else single_blas_thread()
        with threads, reporting(settings.progress.tell):
            source = self._source(X, y, params, settings)
            decision, candidates = run_search(source, settings)
            kept = keep(source, decision, candidates)

        # Attributes are set only now, so that a failed fit leaves the last one whole.
        best = decision.levels[0]
        self._record_columns(X, kept.solutions[best].estimator)
        self._kept = kept
        self._answers = Answers()
        self._choices = {name: choice.best for name, choice in decision.choices.items()}
        self.results_ = decision.results
        self.reason_ = decision.reason
        self.structure_test_ = decision.structure_test
        self.candidate_labels_ = [candidate.labels for candidate in candidates]
        self.space_ = source.space_steps
        names = list(settings.criteria)
        self.criterion_ = names if len(names) > 1 else names[0]
        self.best_index_ = best
        self._describe(decision, bool(source.rows().count_name))
        self._set_winner(best)
        title = ", ".join(f"{key}={v!r}" for key, v in self.best_params_.items())
        settings.progress.say(f"chose {title}: {self.n_clusters_} clusters")
        settings.progress.finish()
        return self

    def _record_columns(self, X: Data, winner: Estimator) -> None:
        """Set `n_features_in_` and `feature_names_in_`."""
        if not is_lazy(X):
            has_steps = bool(take_apart(winner).steps)
            validate_data(self, X if has_steps else unpacked(X), skip_check_array=True)
            return
        self.__dict__.pop("feature_names_in_", None)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(winner, name):
                setattr(self, name, getattr(winner, name))

    def _set_winner(self, best: int) -> None:
        super()._set_winner(best)
        if len(self._choices) == 1:
            self._choices = dict.fromkeys(self._choices, best)
        self.choices_ = {name: self._name(i) for name, i in self._choices.items()}
        stand_in = self._kept.solutions[best].stand_in()
        self._delegate_model = stand_in or self.best_estimator_
        self._apply_output(self._delegate_model)

    def _delegate(self, method: str, X: Data, *args: Any, **params: Any) -> Any:
        check_is_fitted(self)
        check_in_memory(X, method)
        X = X if take_apart(self.best_estimator_).steps else unpacked(X)
        return getattr(self._delegate_model, method)(X, *args, **params)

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
            self._apply_output(getattr(self, "_delegate_model", None))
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

    def get_metadata_routing(self) -> MetadataRouter:
        """Return the routing: weights to the criteria, requests to the estimators."""
        owner = type(self).__name__
        own = MetadataRequest(owner=owner)
        own.fit.add_request(param="sample_weight", alias=True)
        estimators = self._estimators()
        if not estimators:
            own.score.add_request(param="sample_weight", alias=True)
        mapping = MethodMapping().add(caller="score", callee="score")
        for method in ("fit", "fit_predict", "fit_transform"):
            mapping.add(caller=method, callee="fit")
        router = MetadataRouter(owner=owner).add_self_request(own)
        named = dict(zip(self._routing_names(), estimators, strict=True))
        return router.add(method_mapping=mapping, **named)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        templates = [take_apart(template) for template in self._templates()]
        known = [
            get_tags(parts.layers[0])
            for parts in templates
            if hasattr(parts.clusterer, "__sklearn_tags__")
        ]
        tags.input_tags.sparse = bool(known) and all(
            own.input_tags.sparse for own in known
        )
        if known and all(own.transformer_tags for own in known):
            tags.transformer_tags = deepcopy(known[0].transformer_tags)
        tags.input_tags.pairwise = any(
            not parts.steps and is_pairwise(parts.clusterer) for parts in templates
        )
        return tags


def vote_of(search: BaseSearch) -> NeighborVote | None:
    """Return the vote by which a fitted search labels new rows, if it needs one."""
    return search._kept.solutions[search.best_index_].vote
