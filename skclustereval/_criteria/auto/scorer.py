"""The default criterion for searches that see one candidate at a time."""

import numpy as np
from sklearn.utils import _safe_indexing

from ..._data.dataset import Dataset
from ..._distance.neighbors import nearest_others
from ..._estimators.clusterer import protected
from ..._estimators.clustering import Clustering
from ..._estimators.fitting import Candidate
from ..._scoring.scorer import ClusterScorer, Term
from ..._utils.typing import Array, Data, Metric, Params
from ..._utils.validation import check_weights, plain_sparse
from ..data import SearchData
from .boundaries import FIRST_SPLIT
from .choice import valleys_decide
from .criterion import Auto, structure_test

# What a step loses is read from this many rows, and so many neighbours of each.
ASKED_ROWS, ASKED_NEIGHBORS = 1_500, 10


def auto_score(
    X: Data,
    labels: Data,
    *,
    metric: Metric = "euclidean",
    metric_params: Params | None = None,
    sample_weight: Data = None,
) -> float:
    """Return what the default criterion makes of one labelling, judged alone."""
    weights = (
        None if sample_weight is None else check_weights(sample_weight, np.shape(X)[0])
    )
    data = SearchData(X, (metric, metric_params or {}), weights)
    criterion = Auto()
    results = criterion.evaluate(data, [Candidate({}, None, np.asarray(labels))])
    results["support"] = results["valleys"]
    (support,) = results["support"]
    (n_tested,) = results["n_tested"]
    if n_tested == 1:
        has_groups = structure_test(data, support, criterion.n_references).found
        return 0.0 if has_groups else support
    if not valleys_decide(results)[0]:
        return results["score"][0]
    # No quality reaches 1. Doubtful boundaries cost more here than in a comparison,
    # which can set a candidate that has them against a coarser one.
    share = support / (n_tested - FIRST_SPLIT)
    return np.sqrt(support) * share + 1e-3 * results["score"][0]


def kept_neighbors(before: Data, after: Data) -> float:
    """Return the share of neighbours that a step keeps, if it drops any columns."""
    if len(np.shape(before)) != 2 or np.shape(after)[1] >= np.shape(before)[1]:
        return 1
    index = np.arange(0, n := np.shape(before)[0], -(-n // ASKED_ROWS))
    try:
        pair = [Dataset(_safe_indexing(X, index)) for X in (before, after)]
    except ValueError:  # not yet numbers
        return 1
    a, b = (nearest_others(data.kernel, ASKED_NEIGHBORS)[1] for data in pair)
    return (1 + (a[:, :, None] == b[:, None, :]).sum()) / (1 + a.size)


class AutoScorer(ClusterScorer):
    """The type of `auto_scorer`."""

    def score(
        self, clustering: Clustering, labels: Array | None, sample_weight: Data
    ) -> float:
        """Score a clustering, less what the steps before the clusterer have lost."""
        X, kept = clustering.X, 1.0
        for step in clustering.steps:
            before, X = X, plain_sparse(step.transform(protected(step, X)))
            kept *= kept_neighbors(before, X)
        clustering.transformed = X
        return kept**2 * super().score(clustering, labels, sample_weight)

    def __repr__(self) -> str:
        return "auto_scorer"


auto_scorer = AutoScorer(
    [Term.of(auto_score, True)],
    False,
    ("predict", "fit_predict"),
    "transformed",
    {},
    -1.0,  # Optuna would try the region of a NaN again and again
)
