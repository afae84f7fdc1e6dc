"""Judging clusterings that were made elsewhere."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._cluster.finishing import Finished
from .._criteria.data import Layout, SearchData
from .._criteria.names import resolve_criteria
from .._data.labelling import Labelling
from .._estimators.clusterer import judging_metric
from .._estimators.fitting import Candidate
from .._utils.docs import documented
from .._utils.progress import Progress
from .._utils.threads import keeps_filters, keeps_limits
from .._utils.typing import Array, Data, Metric, Params, Seed, Table
from .._utils.validation import (
    check_in_memory,
    check_same_order,
    check_unmasked,
    draw_seed,
    frame_names,
    row_index,
)
from .inputs import as_rows, row_weights
from .loop import run_search
from .results import ranks
from .source import Entry, Settings


def named_labelings(labelings: Data) -> dict[Any, Data]:
    """Return the columns of a frame, the entries of a dict, or a list's by position."""
    if (names := frame_names(labelings)) is not None:
        named = {name: labelings[name] for name in names}
    elif isinstance(labelings, Mapping):
        named = dict(labelings)
    else:
        named = (
            dict(enumerate(labelings)) if isinstance(labelings, list | tuple) else {}
        )
    lengths = {
        len(labels) if hasattr(labels, "__len__") else 0 for labels in named.values()
    }
    if len(lengths) != 1 or 0 in lengths:
        raise ValueError(
            "labelings must be a dict, frame or list of label columns of one length."
        )
    check_same_order(**{repr(name): row_index(y) for name, y in named.items()})
    return named


class GivenLabels:
    """The source whose candidates are columns of labels."""

    def __init__(self, data: SearchData, labelings: dict[Any, Array]) -> None:
        self.data = data
        self.labelings = labelings
        self.weights = data.sample_weight

    def rows(self) -> SearchData:
        """Return all rows."""
        return self.data

    def propose(self, results: Table | None, limit: Callable[[], int]) -> list[Params]:
        """Return all names at once."""
        return [{"name": name} for name in self.labelings] if results is None else []

    def fit(self, params: Sequence[Params]) -> list[Candidate]:
        """Look the labels up."""
        return [Candidate(one, None, self.labelings[one["name"]]) for one in params]

    def entry(self, params: Params) -> Entry:
        """Return the name of the column as the value."""
        return Entry("", params["name"], params)

    def finish(self, candidates: list[Candidate], levels: list[int]) -> list[Finished]:
        """Return the candidates as they are."""
        return [Finished(candidate) for candidate in candidates]


@documented
@keeps_limits
@keeps_filters
def rank_clusterings(
    X: Data,
    labelings: Data,
    *,
    criterion: Any = "auto",
    rule: Callable[[Table], int] | None = None,
    metric: Metric = "euclidean",
    metric_params: Params | None = None,
    sample_weight: Data = None,
    min_cluster_size: float | None = None,
    random_state: Seed = None,
) -> Table:
    """Rank clusterings of the same rows, whichever tool made them.

    Parameters
    ----------
    %(X_or_graph)s
        A graph can be judged by the criteria ``"modularity"`` and ``"assortativity"``.
    labelings : dict, DataFrame or list
        Columns of labels, as integers or strings. Negative integers are noise.
    criterion : str, scorer, Criterion or list of them, default="auto"
        As for :class:`KSelector`, less the criteria that fit the clusterer again.
    rule : callable, default=None
        As for :class:`KSelector`.
    %(metric)s
    %(weights)s
    min_cluster_size : int or float, default=None
        A clustering with a cluster below this number or share of rows cannot win.
    random_state : int, RandomState instance or None, default=None
        Seeds the criteria.

    Returns
    -------
    results : dict of ndarray
        One entry for each labelling, in order, like ``KSelector.results_``. ``name`` is
        its key or position, and ``rank`` 1 is the choice. ``structure`` is what
        ``structure_`` would be if it won.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import rank_clusterings
    >>> X, y = load_iris(return_X_y=True)
    >>> rank_clusterings(X, {"length": X[:, 0] > 6, "species": y})["rank"]
    array([2, 1])
    """
    settings = Settings(
        resolve_criteria(criterion),
        draw_seed(random_state),
        Progress(),
        rule,
        judging_metric(metric, metric_params),
        min_cluster_size=min_cluster_size,
    )
    check_unmasked(X, "X")
    check_in_memory(X, "rank_clusterings")
    index = row_index(X)
    check_same_order(X=index, sample_weight=row_index(sample_weight))
    X = as_rows(X)
    codes = {}
    for name, labels in named_labelings(labelings).items():
        found = Labelling(labels)
        found.check_rows(X.shape[0], index)
        codes[name] = np.where(found.is_noise, -1, found.codes)
    assert settings.distance is not None
    data = SearchData(
        X,
        settings.distance,
        row_weights(sample_weight, X),
        settings.seed,
        clusterer_input=X,
        input=X,
        _layout=Layout(distance=settings.distance),
    )
    decision = run_search(GivenLabels(data, codes), settings).decision
    results = {"name": decision.results["param_value"]} | decision.results
    for key in ("estimator", "params", "param_value", "fit_time"):
        del results[key]
    results["structure"] = np.array([decision.structure(i) for i in range(len(codes))])
    results["rank"] = ranks(results["score"], decision.levels[0])
    return results
