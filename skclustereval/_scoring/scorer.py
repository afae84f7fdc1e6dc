"""Scorers: metrics adapted to scikit-learn's searches."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.utils import check_scalar
from sklearn.utils.metadata_routing import MetadataRequest

from .._data.dataset import WITHOUT_COORDINATES, Dataset
from .._data.partition import Partition
from .._estimators.clusterer import protected
from .._estimators.clustering import Clustering
from .._estimators.foreign import flat
from .._metrics.engine import check_options, dataset_for, rate_one
from .._metrics.registry import REGISTRY, Index, find_index, get_index
from .._utils.typing import Array, Data, Estimator, Params
from .._utils.validation import check_option
from .._utils.warn import warn


@dataclass(frozen=True)
class Term:
    """One of the numbers that a scorer returns."""

    name: str
    func: Callable[..., float]
    index: Index | None  # None for a user's own function
    sign: int

    @classmethod
    def of(cls, score_func: str | Callable, greater_is_better: bool | None) -> "Term":
        """Resolve a name or a function, and its direction."""
        if callable(score_func) and find_index(score_func) is None:
            inner = score_func.func if isinstance(score_func, partial) else score_func
            name = getattr(inner, "__name__", type(inner).__name__)
            if greater_is_better is None:
                greater_is_better = _direction(name)
            name = name.removesuffix("_score").removesuffix("_loss")
            return cls(name, score_func, None, 1 if greater_is_better else -1)
        named = isinstance(score_func, str)
        index = get_index(str(score_func).removeprefix("neg_") if named else score_func)
        if greater_is_better is None:
            greater_is_better = index.greater_is_better
        name = str(score_func) if named else index.name
        return cls(name, index.func, index, 1 if greater_is_better else -1)

    def takes(self, parameter: str) -> bool:
        """Tell whether the function names a parameter that is not yet bound."""
        bound = getattr(self.func, "keywords", {})
        return parameter in inspect.signature(self.func).parameters.keys() - bound

    def takes_any(self) -> bool:
        """Tell whether the function takes keywords that it does not name."""
        parameters = inspect.signature(self.func).parameters.values()
        return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def _direction(name: str) -> bool:
    for index in REGISTRY.values():
        if index.func.__name__ == name:  # davies_bouldin_score is a loss everywhere
            return index.greater_is_better
    if not name.endswith(("_score", "_loss")):
        raise ValueError(
            f"Cannot tell whether a greater {name} is better. Pass greater_is_better, "
            "or end its name in _score or _loss."
        )
    return name.endswith("_score")


class ClusterScorer:
    """What :func:`make_cluster_scorer` returns."""

    def __init__(
        self,
        terms: list[Term],
        many: bool,
        methods: tuple[str, ...],
        space: Any,
        kwargs: Params,
        undefined_score: float,
    ) -> None:
        self.terms, self.many, self.methods = terms, many, methods
        self.space, self.kwargs, self.undefined_score = space, kwargs, undefined_score
        self._weight_request: bool | str | None = self._accept_sample_weight() or None

    def __call__(
        self,
        estimator: Estimator,
        X: Data,
        y: Data = None,
        *,
        sample_weight: Data = None,
    ) -> Any:
        """Score a fitted estimator on `X`. Greater is better; `y` is ignored."""
        return self.score(Clustering.of(estimator, X), None, sample_weight)

    def score(
        self, clustering: Clustering, labels: Array | None, sample_weight: Data
    ) -> Any:
        """Score a clustering, finding its labels unless they are given."""
        if sample_weight is not None and not self._accept_sample_weight():
            raise ValueError(f"{self} takes no sample_weight.")
        own_space = self.space == "transformed" or (
            self.space == "input" and not (clustering.steps or clustering.search_steps)
        )
        given = {**self.kwargs, "sample_weight": sample_weight}
        X = flat(clustering.space if own_space else self.fixed_space(clustering.X))
        indices = [term.index for term in self.terms if term.index]
        # Checked before a refit, whose error on a block of distances is obscure.
        options = clustering.options(given, own_space)
        distance = options.get("metric", "euclidean"), options.get("metric_params")
        # Only when told so: a clusterer's own sparse distances are no strengths.
        validate = partial(dataset_for, indices) if "metric" in self.kwargs else Dataset
        data = validate(X, sample_weight, *distance) if indices else None
        if labels is None:
            labels = clustering.labels(self.methods, sample_weight)
        options = clustering.options(given, own_space)
        if not any(term.takes("centers") for term in self.terms):
            options.pop("centers", None)
        values = {}
        if data is not None:
            part = Partition(
                data, labels, options.get("noise", "penalize"), options.get("centers")
            )
            values = rate_one(indices, part, options)
        scores = {}
        for term in self.terms:
            if term.index:
                value = values[term.index.name]
            else:
                offered = {key: v for key, v in options.items() if term.takes(key)}
                if term.takes("metric") and not term.takes("metric_params"):
                    offered |= options.get("metric_params", {})  # as scikit-learn's do
                value = term.func(
                    X, labels, **offered | ({} if self.many else self.kwargs)
                )
            scores[term.name] = self._above_undefined(term.sign * value, term.name)
        return scores if self.many else scores[self.terms[0].name]

    def _above_undefined(self, score: float, name: str) -> float:
        """Replace NaN by `undefined_score`, and keep all other scores above that."""
        floor = self.undefined_score
        if np.isnan(score):
            return floor
        if not score < floor:
            return score
        warn(
            f"The {name} score is below undefined_score={floor}, so it is raised to "
            "just above that. Pass a lower undefined_score to get its true value."
        )
        # The raised scores keep their order, so that a search chooses as it should.
        return floor + 1e-6 * max(abs(floor), 1) / (1 + np.log1p(floor - score))

    def fixed_space(self, X: Data) -> Data:
        """Return the input, or what the transformer given as `space` makes of it."""
        if isinstance(self.space, str):
            return X
        transformer = clone(self.space)
        if hasattr(transformer, "fit_transform"):
            return transformer.fit_transform(protected(transformer, X))
        return transformer.fit(X, None).transform(protected(transformer, X))

    @property
    def declines_weights(self) -> bool:
        """Whether the user has asked for no weights to be routed here."""
        return self._weight_request is False

    def _accept_sample_weight(self) -> bool:
        # Searches ask this of each scorer in a dict when routing is off.
        return all(term.takes("sample_weight") for term in self.terms)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether, or under which name, weights are routed to this scorer."""
        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "set_score_request needs "
                "sklearn.set_config(enable_metadata_routing=True)."
            )
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """Return the request for weights, which is on by default."""
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request

    def __repr__(self) -> str:
        names = [term.name for term in self.terms]
        shown = dict(self.kwargs)
        if self.space != "transformed":
            shown["space"] = self.space
        if self.methods != ("predict", "fit_predict"):
            shown["response_method"] = self.methods
        if not np.isnan(self.undefined_score):
            shown["undefined_score"] = self.undefined_score
        rest = "".join(f", {key}={value!r}" for key, value in shown.items())
        return f"make_cluster_scorer({names if self.many else names[0]!r}{rest})"


def make_cluster_scorer(
    score_func: str | Callable | Sequence[str | Callable],
    *,
    greater_is_better: bool | None = None,
    response_method: str | Sequence[str] = ("predict", "fit_predict"),
    space: Any = "transformed",
    undefined_score: float = np.nan,
    **kwargs: Any,
) -> ClusterScorer:
    """Make a scorer for searches and cross-validation, which needs no `y`.

    The scorer passes the clusterer's own metric and centres, and any sample weights,
    to the functions that take them. Losses are negated, so greater is always better.

    Parameters
    ----------
    score_func : str, callable or list of them
        A name from :func:`get_metric_names`, or a function of ``(X, labels)``. A list
        gives a dict of scores by name, from one labelling and one pass over the data.
    greater_is_better : bool, default=None
        The function's direction. By default it is known from the name, which for a
        function of your own must end in ``_score`` or ``_loss``.
    response_method : str or tuple of str, default=("predict", "fit_predict")
        How to get labels; the first that applies is used. ``"fit_predict"`` fits a
        clone on the rows being scored. ``"labels_"`` saves that fit, and is your
        promise that they are the training rows, as with :class:`NoSplit`.
    space : {"transformed", "input"} or transformer, default="transformed"
        For a Pipeline, whether to score what the clusterer saw, the Pipeline's input,
        or what a clone of this transformer makes of the input. A search that varies
        the preprocessing needs one of the last two: see :ref:`space`.
    undefined_score : float, default=nan
        The score where the function has no value, as for one cluster. It is not
        negated. Set it for a search that cannot take NaN, such as ``BayesSearchCV``.
        An undefined candidate never beats a defined one: a lower score is raised to
        just above this value, in its order, with a warning.
    **kwargs : dict
        Passed to the function, such as ``metric`` or ``noise``.

    Returns
    -------
    scorer : callable
        ``scorer(estimator, X, y=None, *, sample_weight=None)``.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.model_selection import GridSearchCV
    >>> from skclustereval import NoSplit, make_cluster_scorer
    >>> X, _ = make_blobs(200, n_features=5, centers=4, random_state=0)
    >>> scorer = make_cluster_scorer("silhouette", metric="manhattan")
    >>> grid = {"n_clusters": range(2, 8)}
    >>> model = KMeans(random_state=0)
    >>> search = GridSearchCV(model, grid, scoring=scorer, cv=NoSplit())
    >>> search.fit(X).best_params_
    {'n_clusters': 4}
    """
    many = isinstance(score_func, list | tuple)
    funcs: Any = score_func if many else [score_func]
    terms = [Term.of(func, greater_is_better) for func in funcs]
    if len({term.name for term in terms}) != max(len(terms), 1):
        raise ValueError("score_func must list at least one metric, each name once.")
    methods = (
        (response_method,)
        if isinstance(response_method, str)
        else tuple(response_method)
    )
    for method in methods:
        check_option("response_method", method, ("predict", "fit_predict", "labels_"))
    if not hasattr(space, "fit"):
        check_option("space", space, ("transformed", "input"))
    if "sample_weight" in kwargs:
        raise ValueError(
            "Pass sample_weight to the search's fit, which splits it with X."
        )
    check_scalar(undefined_score, "undefined_score", Real)
    indices, own = (
        [t.index for t in terms if t.index],
        [t for t in terms if not t.index],
    )
    for key, value in kwargs.items():
        # Any index may be told that X holds distances, if only to refuse them.
        if any(t.takes(key) for t in own) or (
            indices and key == "metric" and value in WITHOUT_COORDINATES
        ):
            continue
        if indices:
            check_options(indices, {key: value})
        elif many or not own[0].takes_any():
            raise ValueError(
                f"{key!r} is not a parameter of {', '.join(t.name for t in own)}."
            )
    return ClusterScorer(terms, many, methods, space, kwargs, undefined_score)


assortativity_scorer = make_cluster_scorer("assortativity")
calinski_harabasz_scorer = make_cluster_scorer("calinski_harabasz")
dbcv_scorer = make_cluster_scorer("dbcv")
dunn_scorer = make_cluster_scorer("dunn")
modularity_scorer = make_cluster_scorer("modularity")
pbm_scorer = make_cluster_scorer("pbm")
point_biserial_scorer = make_cluster_scorer("point_biserial")
projected_separation_scorer = make_cluster_scorer("projected_separation")
qiu_joe_scorer = make_cluster_scorer("qiu_joe")
silhouette_scorer = make_cluster_scorer("silhouette")
simplified_silhouette_scorer = make_cluster_scorer("simplified_silhouette")
neg_c_index_scorer = make_cluster_scorer("c_index")
neg_connectivity_scorer = make_cluster_scorer("connectivity")
neg_davies_bouldin_scorer = make_cluster_scorer("davies_bouldin")
neg_inertia_scorer = make_cluster_scorer("inertia")
neg_magnitude_scorer = make_cluster_scorer("magnitude")
neg_projected_spread_scorer = make_cluster_scorer("projected_spread")
neg_s_dbw_scorer = make_cluster_scorer("s_dbw")
neg_xie_beni_scorer = make_cluster_scorer("xie_beni")
