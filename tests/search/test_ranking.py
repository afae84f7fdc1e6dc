"""Labels made elsewhere."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from common import X, close, y
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.neighbors import kneighbors_graph

import skclustereval as sce

LABELINGS = {
    "fine": 2 * y + np.arange(90) % 2,
    "true": np.array(["a", "b", "c"])[y],
    "coarse": np.minimum(y, 1),
    "noisy": np.where(np.arange(90) % 2, y, -1),
}


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame])
def test_the_true_labels_win(form):
    results = pd.DataFrame(sce.rank_clusterings(X, form(LABELINGS))).set_index("name")
    assert list(results.index) == list(LABELINGS)
    assert list(results.loc["true", ["rank", "n_clusters", "structure"]]) == [
        1,
        3,
        "separated",
    ]
    assert results.loc["noisy", "noise_fraction"] == 0.5


def test_options():
    columns, weights = list(LABELINGS.values()), 1 + np.arange(90) % 3
    D = cdist(X, X, "cityblock")
    results = sce.rank_clusterings(
        D, columns, criterion="silhouette", metric="precomputed", sample_weight=weights
    )
    assert list(results["name"]) == [0, 1, 2, 3]
    assert results["score"][1] == close(
        metrics.silhouette_score(
            X.repeat(weights, 0), y.repeat(weights), metric="manhattan"
        )
    )
    lopsided = [np.arange(90) == X[:, 0].argmax(), y == 0]
    assert np.isnan(sce.rank_clusterings(X, lopsided, min_cluster_size=2)["score"][0])


def test_a_few_outliers_against_the_rest_do_not_win():
    data = np.vstack([X, X[:3] + 200])
    labelings = [np.arange(93) >= 90, np.r_[y, 3, 3, 3]]
    assert list(
        sce.rank_clusterings(data, labelings, criterion="silhouette")["rank"]
    ) == [1, 2]
    assert list(sce.rank_clusterings(data, labelings)["rank"]) == [2, 1]


@pytest.mark.parametrize(
    ("labelings", "options", "message"),
    [
        ({}, {}, "labelings must"),
        (list(y), {}, "labelings must"),
        ([y[:9]], {}, "inconsistent"),
        ([y], {"criterion": "stability"}, "needs KSelector"),
    ],
)
def test_bad_input(labelings, options, message):
    with pytest.raises(ValueError, match=message):
        sce.rank_clusterings(X, labelings, **options)


def test_displays():
    results = sce.rank_clusterings(X, LABELINGS)
    for table in (results, pd.DataFrame(results)):
        curve = sce.SelectionCurveDisplay.from_results(table)
        np.testing.assert_array_equal(curve.lines_[0].get_ydata(), results["score"])
        assert curve.choices_[0].get_label() == "Choice: true"
    selector = sce.KSelector(random_state=0).fit(X)
    assert sce.SelectionCurveDisplay.from_results(selector.results_).choices == {
        "score": 2
    }
    tree = sce.ClusterTreeDisplay.from_predictions(pd.DataFrame(LABELINGS))
    assert tree.param_values == ["coarse", "true", "noisy", "fine"]
    np.testing.assert_array_equal(
        tree.flows[0][:-1, :-1], pd.crosstab(LABELINGS["coarse"], y)
    )
    report = sce.ClusterReportDisplay.from_predictions(X, LABELINGS["true"])
    assert len(report.ax_) == 6
    assert report.displays["Silhouettes"].mean == close(metrics.silhouette_score(X, y))


def test_a_neighbor_graph():
    graph = kneighbors_graph(X, 10)
    results = sce.rank_clusterings(
        graph, LABELINGS, metric="precomputed", criterion="modularity"
    )
    expected = [
        sce.modularity_score(X, labels) for labels in list(LABELINGS.values())[:3]
    ]
    np.testing.assert_allclose(results["score"][:3], expected)
    with pytest.raises(ValueError, match="'modularity' or 'assortativity'"):
        sce.rank_clusterings(graph, LABELINGS, metric="precomputed")
