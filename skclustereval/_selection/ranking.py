"""Judging clusterings that were made elsewhere."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._criteria.data import SearchData
from .._criteria.names import resolve_criteria
from .._data.labelling import Labelling
from .._estimators.fitting import Fitter
from .._utils.docs import documented
from .._utils.threads import keeps_filters, keeps_limits
from .._utils.typing import Data, Metric, Params, Seed, Table
from .._utils.validation import (
    any_seed,
    check_in_memory,
    check_same_order,
    check_unmasked,
    draw_seed,
    frame_names,
    row_index,
)
from .preparation import as_rows, row_weights
from .search import Search, check_settings, ranks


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


@dataclass
class _Given:
    """Stands for whatever made the labels."""

    metric: Metric
    metric_params: Params | None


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
    %(X_or_distances)s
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
    check_settings(rule, min_cluster_size)
    check_unmasked(X, "X")
    check_in_memory(X, "rank_clusterings")
    index = row_index(X)
    X = as_rows(X)
    codes = {}
    for name, labels in named_labelings(labelings).items():
        found = Labelling(labels)
        found.check_rows(X.shape[0], index)
        codes[name] = np.where(found.is_noise, -1, found.codes)
    given = _Given(metric, metric_params)

    def look_up(clusterer: _Given, rows: Data, params: Params) -> Callable:
        if rows is not X:
            raise ValueError(
                "This criterion fits the clusterer again, so it needs KSelector."
            )
        return lambda name: (given, codes[name])

    weights = row_weights(sample_weight, X)
    fitter = Fitter(given, ("name",), own_search=look_up)
    data = SearchData(fitter, X, {}, weights, any_seed(draw_seed(random_state)), X)
    search = Search(data, resolve_criteria(criterion), rule, min_cluster_size)
    search.extend([{"name": name} for name in codes])
    outcome = search.decide()
    results = {"name": outcome.results.pop("param_value")} | outcome.results
    del results["params"], results["fit_time"]
    rank = ranks(results["score"], outcome.levels[0])
    return results | {"structure": outcome.structures, "rank": rank}
