"""A fitted estimator applied to some data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import narwhals.stable.v2 as nw
import numpy as np
from sklearn import get_config
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted

from .._data.columns import unpacked
from .._data.dataset import Dataset
from .._data.geography import unwrap_longitudes
from .._data.partition import Partition
from .._utils.typing import Array, Data, Distance, Estimator, Params
from .._utils.validation import (
    check_in_memory,
    check_unmasked,
    frame_names,
    plain_sparse,
)
from .clusterer import (
    can_predict,
    check_clusterer,
    configured,
    fit_labels,
    is_pairwise,
    judging_metric,
    own_centers,
    own_metric,
    protected,
    weight_params,
)
from .foreign import flat, for_flat
from .labels import may_be_own_rows, predict_labels, stores_these_rows
from .parts import Parts, take_apart

# Under these distances, a clusterer's centres are not points of the measured rows.
CODED = ("precomputed", "gower", "k-prototypes")


def apply_steps(steps: Sequence[Estimator], X: Data) -> Data:
    """Return what fitted transformers make of `X`, one after another."""
    for step in steps:
        X = step.transform(protected(step, X))
    return plain_sparse(X)


@dataclass
class Clustering:
    """The one reading of a fitted estimator: its labels, its space and its distance.

    Clusters are judged as the clusterer saw them, unless a search around it was given
    a metric. Then they are judged as that search did.
    """

    steps: list[Estimator]
    clusterer: Estimator
    X: Data  # as the estimator takes it
    search_distance: Distance | None = None
    search_steps: list[Estimator] | None = None  # if they are not `steps`
    search: Estimator = None  # a fitted search around the clusterer
    outer_steps: Sequence[Estimator] = ()  # those before that search

    @classmethod
    def of(cls, estimator: Estimator, X: Data) -> "Clustering":
        """Take a fitted estimator apart."""
        check_unmasked(X, "X")
        check_in_memory(X)
        parts = take_apart(estimator)
        check_clusterer(parts.clusterer)
        if hasattr(parts.clusterer, "__sklearn_tags__"):
            check_is_fitted(parts.clusterer)
        clustering = cls(
            parts.steps, parts.clusterer, X if parts.steps else unpacked(X)
        )
        search = parts.find("space_")
        if search is None:
            return clustering
        outer = Parts(parts.layers[: parts.layers.index(search)]).steps
        clustering.search = search
        clustering.outer_steps = outer
        if search.metric is not None:
            clustering.search_distance = judging_metric(
                search.metric, search.metric_params
            )
            if outer + search.space_ != parts.steps:
                clustering.search_steps = outer + search.space_
        return clustering

    @property
    def is_edited(self) -> bool:
        """Whether the user has renamed, merged or split the clusters of a search."""
        return self.search is not None and bool(self.search._edits)

    @cached_property
    def transformed(self) -> Data:
        """The data as the clusterer sees it."""
        return apply_steps(self.steps, self.X)

    @cached_property
    def space(self) -> Data:
        """The data as it is judged."""
        if self.search_steps is None:
            return self.transformed
        return apply_steps(self.search_steps, self.X)

    @property
    def distance(self) -> Distance:
        """The distance to judge `coordinates` by."""
        metric, params = self.search_distance or own_metric(self.clusterer, self.space)
        return for_flat(metric, self.space), params

    @property
    def centers(self) -> Array | None:
        """The clusterer's own centres, if they are points of the judged space."""
        if (
            self.search_steps is not None
            or self.is_edited
            or is_pairwise(self.clusterer)
        ):
            return None
        return own_centers(self.clusterer)

    def partition(self, sample_weight: Data = None) -> Partition:
        """Return the fitted labels on the judged rows."""
        data = Dataset(self.coordinates, sample_weight, *self.distance)
        centers = self.centers if data.metric not in CODED else None
        return Partition(data, self.fitted_labels(), centers=centers)

    def labels(self, methods: Sequence[str], sample_weight: Data = None) -> Array:
        """Return the labels by the first of `methods` that the clusterer has.

        After ``"fit_predict"``, `clusterer` is the clone that gave them.
        """
        labels = self._unedited_labels(methods, sample_weight)
        if not self.is_edited:
            return labels
        return self.search._edited(labels, apply_steps(self.outer_steps, self.X))

    def _unedited_labels(self, methods: Sequence[str], sample_weight: Data) -> Array:
        clusterer, X = self.clusterer, self.transformed
        for method in methods:
            if method == "predict" and can_predict(clusterer):
                return predict_labels(clusterer, X)
            if method == "predict" and stores_these_rows(clusterer, X):
                return clusterer.labels_
            if method == "fit_predict":
                params = weight_params(clusterer, sample_weight)
                if params and get_config()["enable_metadata_routing"]:
                    wanted = get_routing_for_object(clusterer).consumes("fit", params)
                    params = {key: params[key] for key in wanted}
                self.clusterer = configured(clusterer)
                self.search = None
                return fit_labels(self.clusterer, X, params)
            if method == "labels_" and hasattr(clusterer, method):
                if len(clusterer.labels_) != np.shape(X)[0]:
                    raise ValueError(
                        f"{type(clusterer).__name__} has labels_ for "
                        f"{len(clusterer.labels_)} rows but X has {np.shape(X)[0]}. "
                        "Pass the data that it was fitted on."
                    )
                return clusterer.labels_
        raise ValueError(f"{type(clusterer).__name__} has none of {list(methods)}.")

    def fitted_labels(self) -> Array:
        """Return the labels of the fit itself, without any refit."""
        clusterer = self.clusterer
        # A search labels other rows by a vote, even if its winner cannot.
        needs_vote = self.search is not None and not can_predict(clusterer)
        if needs_vote and len(self.search.labels_) != np.shape(self.X)[0]:
            return self.search.predict(apply_steps(self.outer_steps, self.X))
        labels = self.labels(("predict", "labels_"))
        if not can_predict(clusterer) and not may_be_own_rows(
            clusterer, self.transformed
        ):
            raise ValueError(
                f"{type(clusterer).__name__} has no predict, and its labels_ do not "
                "match the rows of X. Pass the data that it was fitted on, in the "
                "same order, or pass labels to from_predictions."
            )
        return labels

    @property
    def known_labels(self) -> Data:
        """The labels of the fit, some of which other rows may lack."""
        if self.is_edited:
            return self.search.cluster_labels_
        centers = own_centers(self.clusterer)
        return (
            getattr(self.clusterer, "labels_", None)
            if centers is None
            else range(len(centers))
        )

    @property
    def coordinates(self) -> Data:
        """The judged data as rows, with no cluster cut by the date line."""
        X = self.space
        own = getattr(self.clusterer, "metric", None)
        if (self.search_distance or [own])[0] != "haversine":
            return flat(X)
        places = unwrap_longitudes(X)
        names = frame_names(X)
        if names is None:
            return places
        columns = dict(zip(names, places.T, strict=True))
        return nw.from_dict(columns, backend=nw.get_native_namespace(X)).to_native()

    def options(self, given: Params, own_space: bool = True) -> Params:
        """Complete a metric's keywords with the distance and the clusterer's centres.

        With ``own_space=False`` they are for another space than `space`.
        """
        options = {key: value for key, value in given.items() if value is not None}
        if "metric" in options:
            options["metric"] = for_flat(options["metric"], self.space)
        elif own_space or self.search_distance:
            options["metric"], params = self.distance
            options.setdefault("metric_params", params)
        elif not is_pairwise(self.clusterer):
            options["metric"], params = own_metric(self.clusterer, self.X)
            options.setdefault("metric_params", params)
        if own_space and options["metric"] not in CODED:
            options.setdefault("centers", self.centers)
        return options
