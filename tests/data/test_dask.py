"""Dask arrays and frames give the values that NumPy input gives."""

import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from common import close, indices
from dask.distributed import Client, LocalCluster
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import skclustereval as sce

X, y = make_blobs(600, n_features=4, centers=4, random_state=0)
X, y = X[np.argsort(y)], np.sort(y)  # so that each block lacks some clusters
NOISY = np.where(np.arange(600) % 17, y, -1)
WEIGHTS = np.random.default_rng(0).integers(0, 4, 600) * (np.arange(600) >= 110)
LAZY = da.from_array(X, (110, 3))
FRAME = pd.DataFrame(X, columns=list("abcd"))


def assert_same_table(found, expected):
    assert list(found) == list(expected)
    for name, column in expected.items():
        if column.dtype.kind == "f":
            np.testing.assert_allclose(found[name], column, 1e-7, 1e-10, err_msg=name)
        else:
            np.testing.assert_equal(list(found[name]), list(column), err_msg=name)


@indices(lambda index: index.streams and index.name != "silhouette")
@pytest.mark.parametrize("noise", ["penalize", "ignore", "cluster"])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_indices_made_from_centers(index, noise, weights):
    settings = {"noise": noise, "sample_weight": weights}
    expected = index.func(X, NOISY, **settings)
    assert index.func(LAZY, da.from_array(NOISY, 250), **settings) == close(expected)


@pytest.mark.parametrize(
    "settings",
    [
        {"metric": "cosine"},
        {"metric": "cosine", "sample_weight": WEIGHTS, "average": "macro"},
        {"sample_size": 100, "random_state": 0},
        {"sample_size": 100, "random_state": 0, "sample_weight": WEIGHTS},
        {"sample_size": 50, "random_state": 0, "metric": "manhattan"},
        {"sample_size": 10_000},
    ],
)
def test_silhouette(settings):
    expected = sce.silhouette_score(X, NOISY, **settings)
    assert sce.silhouette_score(LAZY, NOISY, **settings) == close(expected)


def test_frames_string_labels_and_unknown_lengths():
    frame = dd.from_pandas(FRAME.assign(name=np.array(list("wxyz"))[y]), 5)
    frame, kept = frame[frame["a"] > -1], X[:, 0] > -1
    expected = sce.davies_bouldin_score(X[kept], y[kept])
    assert sce.davies_bouldin_score(frame[list("abcd")], frame["name"]) == close(
        expected
    )
    assert sce.davies_bouldin_score(LAZY[LAZY[:, 0] > -1], y[kept]) == close(expected)


def test_summary():
    assert_same_table(sce.cluster_summary(LAZY, NOISY), sce.cluster_summary(X, NOISY))


def test_description():
    table = FRAME.assign(plan=np.where(y == 1, "free", "paid"))
    found = sce.describe_clusters(dd.from_pandas(table, 4), da.from_array(NOISY, 99))
    assert_same_table(found, sce.describe_clusters(table, NOISY))


@pytest.mark.parametrize("model", [KMeans(4, random_state=0), sce.KSelector()])
def test_drift(model):
    model.fit(X)
    found = sce.cluster_drift(model, LAZY, LAZY + 0.5)
    assert_same_table(found, sce.cluster_drift(model, X, X + 0.5))
    assert found["drifted"].all()


def test_evaluation_says_what_it_estimated():
    with pytest.warns(UserWarning, match="Estimated from samples.*silhouette"):
        found = sce.evaluate_clustering(LAZY, y)
    assert found["calinski_harabasz"] == close(sce.calinski_harabasz_score(X, y))
    assert found["silhouette"] == close(sce.silhouette_score(X, y))


@pytest.mark.parametrize("n_rows", [600, 30_000])
@pytest.mark.slow
def test_selector(n_rows):
    X, _ = make_blobs(n_rows, n_features=4, centers=4, random_state=0)
    lazy = da.from_array(X, (n_rows // 5, 2))
    found, expected = (sce.KSelector(random_state=0).fit(rows) for rows in (lazy, X))
    assert (found.n_clusters_, found.structure_) == (4, "separated")
    for labels in (found.labels_, found.predict(lazy)):
        assert isinstance(labels, da.Array)
        np.testing.assert_array_equal(labels.compute(), expected.labels_)
    for pair in zip(found.candidate_labels_, expected.candidate_labels_, strict=True):
        assert adjusted_rand_score(pair[0].compute(), pair[1]) > 0.98
    other = found.at_level(-1)
    np.testing.assert_array_equal(other.labels_.compute(), other.predict(X))

    stored = pickle.dumps(found)
    assert len(stored) < 60_000  # the summaries, whatever the number of rows
    np.testing.assert_array_equal(pickle.loads(stored).predict(X), expected.labels_)
    np.testing.assert_array_equal(
        pickle.loads(stored).at_level(-1).predict(X), other.predict(X)
    )


def test_selector_on_a_frame():
    frame = dd.from_pandas(FRAME, 3)
    selector = sce.KSelector(random_state=0).fit(frame)
    assert list(selector.feature_names_in_) == list("abcd")
    assert adjusted_rand_score(selector.predict(frame).compute(), y) > 0.98
    np.testing.assert_array_equal(selector.predict(FRAME), selector.labels_.compute())


def test_selector_on_a_column_of_vectors():
    with dask.config.set({"dataframe.convert-string": False}):
        frame = dd.from_pandas(pd.DataFrame({"embedding": list(X)}), 3)
    assert sce.inertia_loss(frame, y) == close(sce.inertia_loss(X, y))
    assert sce.KSelector(random_state=0).fit(frame).n_clusters_ == 4


def unreadable(block):
    raise AssertionError("The data was read.")


@pytest.mark.parametrize(
    "call",
    [
        lambda X: sce.dunn_score(X, y),
        lambda X: sce.dbcv_score(X, y),
        lambda X: sce.silhouette_score(X, y),
        lambda X: sce.silhouette_samples(X, y),
        lambda X: sce.evaluate_clustering(X, y, ["dunn"]),
        lambda X: sce.hopkins_score(X),
        lambda X: sce.KSelector(KMeans()).fit(X),
        lambda X: sce.KSelector(metric="cosine").fit(X),
        lambda X: sce.KSelector(criterion="inertia").fit(X),
        lambda X: sce.ClusterSearch().fit(X),
        lambda X: sce.rank_clusterings(X, [y]),
        lambda X: sce.ClusterReport.from_predictions(X, y),
        lambda X: sce.ClusterScatterDisplay.from_predictions(X, y),
        lambda X: sce.ClusterProfileDisplay.from_predictions(X, y),
        lambda X: sce.cluster_stability(KMeans(4), X),
    ],
)
def test_what_cannot_stream_says_so_at_once(call):
    with pytest.raises(ValueError, match="Dask data is taken by KSelector"):
        call(LAZY.map_blocks(unreadable, meta=X[:0]))


@pytest.mark.parametrize("value, cause", [(np.nan, "NaN"), (np.inf, "infinity")])
def test_bad_values_in_a_late_block(value, cause):
    lazy = da.concatenate([LAZY[:-1], da.full((1, 4), value)])
    with pytest.raises(ValueError, match=cause):
        sce.inertia_loss(lazy, y)
    with pytest.raises(ValueError, match=cause):
        sce.KSelector().fit(lazy)


@pytest.mark.slow
def test_a_worker_may_die(tmp_path):
    def die_once(block, flag=str(tmp_path / "died"), block_id=None):
        import os

        if block_id[0] == 3 and not os.path.exists(flag):
            open(flag, "w").close()
            os._exit(1)
        return block

    lazy = da.from_array(X, (110, 4)).map_blocks(die_once, meta=X[:0])
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster):
        labels = sce.KSelector(random_state=0).fit(lazy).labels_
        score = sce.calinski_harabasz_score(lazy, labels)
        assert score == close(sce.calinski_harabasz_score(X, labels.compute()))
    assert (tmp_path / "died").exists()


@pytest.mark.parametrize(
    "reorder",
    [
        lambda frame: frame.merge(frame[["key"]], on="key"),
        lambda frame: frame.merge(frame[["key"]], on="key", shuffle_method="tasks"),
        lambda frame: frame.groupby("key").mean(split_out=3),
        lambda frame: frame.set_index("key"),
    ],
)
@pytest.mark.slow
def test_rows_whose_order_may_change(reorder):
    keys = np.random.default_rng(0).permutation(600)
    frame = reorder(dd.from_pandas(FRAME.assign(key=keys, y=y), 4))
    for labels in (frame["y"], frame["y"].persist(), y):
        with pytest.raises(ValueError, match="persist"):
            sce.calinski_harabasz_score(frame[list("abcd")], labels)
    frame = frame.persist()
    found = sce.calinski_harabasz_score(frame[list("abcd")], frame["y"])
    assert found == close(sce.calinski_harabasz_score(X, y))


def test_ordered_labels():
    names = ["low", "medium", "high", "extreme"]
    labels = pd.Series(pd.Categorical.from_codes(y, names, ordered=True))
    expected = sce.cluster_summary(X, labels)
    assert list(expected["label"]) == names
    for given in (labels, dd.from_pandas(labels, 4)):
        assert_same_table(sce.cluster_summary(LAZY, given), expected)


def test_noise_among_string_labels():
    labels = [-1 if c < 0 else "wxyz"[c] for c in NOISY]
    expected = sce.cluster_summary(X, labels)
    for given in (labels, da.from_array(np.array(labels, object), 250)):
        assert_same_table(sce.cluster_summary(LAZY, given), expected)
    with pytest.raises(ValueError, match="the string '-1'"):
        sce.cluster_summary(LAZY, dd.from_pandas(pd.Series(labels), 3))


def test_integer_categories_are_not_amounts():
    table = pd.DataFrame({"store": 10 * y})
    lazy = dd.from_pandas(table, 4).astype("category")
    expected = sce.describe_clusters(table.astype("category"), y)
    assert_same_table(sce.describe_clusters(lazy, y), expected)


def test_columns_that_arithmetic_has_reordered():
    frame = dd.from_pandas(FRAME.set_axis(list("dbca"), axis=1), 3)
    frame = (frame - frame.mean()) / frame.std()
    selector = sce.KSelector(random_state=0).fit(frame)
    labels = selector.predict(frame).compute()
    means = frame.compute().groupby(labels).mean()[selector.feature_names_in_]
    np.testing.assert_allclose(selector.best_estimator_.cluster_centers_, means)


def test_empty_blocks_and_a_scalar_weight():
    frame = dd.from_pandas(FRAME.assign(y=y), 8)
    frame = frame[frame["y"] != 1][list("abcd")]
    labels = sce.KSelector(random_state=0).fit(frame).labels_
    assert labels.chunks[0] == tuple(frame.map_partitions(len).compute())
    assert 0 in labels.chunks[0]
    found = sce.inertia_loss(LAZY, y, sample_weight=2)
    assert found == close(sce.inertia_loss(X, y, sample_weight=2))
