"""Every kind of input gives what a NumPy array gives, in every public function."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from common import X, y
from scipy import sparse
from sklearn.cluster import DBSCAN, KMeans

import skclustereval as sce
from skclustereval._metrics.registry import REGISTRY

FRAME = pd.DataFrame(X, columns=["Column 0", "Column 1"])
IN_MEMORY = {
    "pandas": (FRAME, pd.Series(y)),
    "polars": (pl.from_pandas(FRAME), pl.Series(y)),
    "pyarrow": (pa.table(FRAME), pa.chunked_array([y])),
    "xarray": (xr.DataArray(X), xr.DataArray(y)),
    "sparse": (sparse.csr_array(X), y),
}
SHUFFLED = dd.from_pandas(FRAME.assign(y=y), 3).shuffle("y")
LAZY = {
    "array": (da.from_array(X, 40), da.from_array(y, 25)),
    "frame": (dd.from_pandas(FRAME, 3), dd.from_pandas(pd.Series(y), 2)),
    "xarray": (xr.DataArray(X).chunk(40), xr.DataArray(y).chunk(40)),
}


def kmeans(X):
    return KMeans(3, n_init=3, random_state=0).fit(X)


def fit(selector, X):
    labels = selector.fit(X).labels_
    return np.asarray(labels), np.asarray(selector.predict(X))


def report(X, y):
    return str(sce.ClusterReport.from_predictions(X, y))


def drawn(display, field):
    return lambda X, y: getattr(display.from_predictions(X, y), field)


STREAMING = {
    **{
        name: index.func
        for name, index in REGISTRY.items()
        if index.streams and name != "silhouette"
    },
    "summary": sce.cluster_summary,
    "description": sce.describe_clusters,
    "selector": lambda X, y: fit(sce.KSelector(random_state=0), X),
}
CALLS = {
    **{name: index.func for name, index in REGISTRY.items()},
    **STREAMING,
    "samples": sce.silhouette_samples,
    "matrix": sce.projected_separation_matrix,
    "dbcv clusters": sce.dbcv_clusters,
    "hopkins": lambda X, y: sce.hopkins_score(X, random_state=0),
    "evaluation": sce.evaluate_clustering,
    "comparison": lambda X, y: sce.compare_clusterings(y, y),
    "ranking": lambda X, y: sce.rank_clusterings(X, [y], random_state=0),
    "scorer": lambda X, y: sce.silhouette_scorer(kmeans(X), X),
    "auto scorer": lambda X, y: sce.auto_scorer(kmeans(X), X),
    "density": lambda X, y: fit(sce.KSelector(DBSCAN(), param_range=[2]), X),
    "search": lambda X, y: fit(sce.ClusterSearch(random_state=0), X),
    "stability": lambda X, y: sce.cluster_stability(
        kmeans(X), X, n_resamples=2, random_state=0
    ),
    "consensus": lambda X, y: sce.consensus_matrix(
        kmeans(X), X, n_resamples=2, random_state=0
    ),
    "drift": lambda X, y: sce.cluster_drift(kmeans(X), X, X),
    "report": report,
    "fitted report": lambda X, y: str(sce.ClusterReport.from_estimator(kmeans(X), X)),
    "scatter": drawn(sce.ClusterScatterDisplay, "points"),
    "profile": drawn(sce.ClusterProfileDisplay, "means"),
}


def assert_same(found, expected):
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        for name in expected:
            assert_same(found[name], expected[name])
    elif np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-9)
    else:
        np.testing.assert_equal(list(found), list(expected))


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.slow
def test_data_in_memory(name):
    expected = CALLS[name](X, y)
    for table, labels in IN_MEMORY.values():
        assert_same(CALLS[name](table, labels), expected)


@pytest.mark.parametrize("kind", ["pandas", "polars", "pyarrow", "xarray"])
def test_gower(kind):
    assert_same(sce.gower_distances(IN_MEMORY[kind][0]), sce.gower_distances(X))


@pytest.mark.parametrize("name", STREAMING)
def test_dask_data(name):
    expected = CALLS[name](X, y)
    for table, labels in LAZY.values():
        assert_same(CALLS[name](table, labels), expected)


@pytest.mark.parametrize("name", STREAMING)
def test_a_shuffled_frame_must_be_persisted(name):
    columns = list(FRAME)
    with pytest.raises(ValueError, match="persist"):
        CALLS[name](SHUFFLED[columns], SHUFFLED["y"])
    frame = SHUFFLED.persist()
    loaded = frame.compute()
    expected = CALLS[name](loaded[columns].to_numpy(), loaded["y"].to_numpy())
    assert_same(CALLS[name](frame[columns], frame["y"]), expected)


REVERSED = pd.Series(y)[::-1]


@pytest.mark.parametrize(
    "call",
    [
        lambda: sce.silhouette_score(FRAME, REVERSED),
        lambda: sce.silhouette_score(FRAME, y, sample_weight=REVERSED + 1),
        lambda: sce.describe_clusters(FRAME, REVERSED),
        lambda: sce.compare_clusterings(pd.Series(y), REVERSED),
        lambda: sce.rank_clusterings(FRAME, {"a": REVERSED}),
        lambda: sce.KSelector().fit(FRAME, sample_weight=REVERSED + 1),
        lambda: sce.ClusterReport.from_predictions(FRAME, REVERSED),
        lambda: sce.ClusterReport.from_predictions(FRAME, y, data=FRAME[::-1]),
        lambda: sce.ClusterReport.from_estimator(
            kmeans(FRAME), FRAME, data=FRAME[::-1]
        ),
        lambda: sce.ClusterScatterDisplay.from_predictions(FRAME, REVERSED),
        lambda: sce.ClusterProfileDisplay.from_predictions(FRAME, REVERSED),
        lambda: sce.ClusterTreeDisplay.from_predictions([pd.Series(y), REVERSED]),
    ],
)
def test_one_index_in_two_orders(call):
    with pytest.raises(ValueError, match=r"different orders.*\.loc.*to_numpy"):
        call()


def test_unrelated_indexes_are_paired_by_position():
    found = sce.silhouette_score(FRAME.set_axis(np.arange(90) * 2), pd.Series(y))
    assert found == sce.silhouette_score(X, y)
