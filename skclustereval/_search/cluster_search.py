"""The meta-estimator that chooses the clusterer too."""

from collections.abc import Callable, Sequence
from typing import Any

from .._estimators.routes import plan_routes
from .._utils.docs import documented
from .._utils.typing import Array, Data, Estimator, Metric, Params, Seed
from .._utils.validation import check_in_memory, check_option
from .base import BaseSearch
from .decision import Decision
from .estimator_source import EstimatorSource
from .own_source import OwnSource
from .source import Settings


@documented
class ClusterSearch(BaseSearch):
    """Choose among clusterers, their parameters and their preprocessing.

    All candidates are judged in one space, by one distance and one criterion. Read more
    in :ref:`cluster-search`.

    Parameters
    ----------
    estimators : list, default=None
        Clusterers or Pipelines, each bare or as ``(estimator, param_grid)``. For a bare
        one, the parameter that sets its granularity is searched as :class:`KSelector`
        would; an empty grid tries it as it is. None is our own :ref:`portfolio`.
    %(criterion)s
    space : {"auto", "transformed", "input"} or transformer, default="auto"
        What to judge in: the output of the first steps that all candidates share, the
        input, or what a clone of this transformer makes of it. ``"transformed"`` is
        ``"auto"``, but raises unless all steps are shared. If some candidates have a
        scaler of their own, ``"auto"`` standardises the columns.
    metric : str or callable, default=None
        The distance to judge by. None follows the clusterers, which must then agree.
        The portfolio also clusters by it.
    metric_params : dict, default=None
        Its settings.
    %(search_settings)s

    Attributes
    ----------
    %(winner)s
    choices_ : dict
        The position in `results_` of each criterion's choice.
    results_ : dict of ndarray
        As for :class:`KSelector`, with ``estimator`` (a name) for ``param_value``.
    %(candidates)s

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skclustereval import ClusterSearch
    >>> X, y = make_moons(300, noise=0.05, random_state=0)
    >>> search = ClusterSearch(random_state=0).fit(X)
    >>> search.n_clusters_, search.structure_
    (2, 'separated')
    """

    def __init__(
        self,
        estimators: Sequence | None = None,
        *,
        criterion: Any = "auto",
        rule: Callable[[dict[str, Array]], int] | None = None,
        space: Any = "auto",
        metric: Metric | None = None,
        metric_params: Params | None = None,
        cluster_range: tuple[int, int] | None = None,
        min_cluster_size: float | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.estimators = estimators
        self.criterion = criterion
        self.rule = rule
        self.space = space
        self.metric = metric
        self.metric_params = metric_params
        self.cluster_range = cluster_range
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _estimators(self) -> list[Estimator]:
        if self.estimators is None:
            return []
        if not isinstance(self.estimators, list | tuple) or not self.estimators:
            return [self.estimators]  # `fit` will say what is wrong with it
        return [e[0] if isinstance(e, tuple) else e for e in self.estimators]

    def _source(
        self, X: Data, y: Data, params: Params, settings: Settings
    ) -> EstimatorSource | OwnSource:
        check_in_memory(X, "ClusterSearch")
        if not hasattr(self.space, "fit"):
            check_option("space", self.space, ("auto", "transformed", "input"))
        if self.estimators is None:
            return OwnSource(X, y, params, settings, portfolio=True, space=self.space)
        routes = plan_routes(self.estimators, settings.seed)
        weights = params.get("sample_weight")
        return EstimatorSource(
            routes, X, y, self._routed(params), weights, self.space, settings
        )

    def _name(self, position: int) -> int:
        return position

    def _describe(self, decision: Decision, is_counted: bool) -> None:
        del self.results_["param_value"]
