"""Awkward and bad input, for every index."""

import tracemalloc

import numpy as np
import pandas as pd
import plain
import polars as pl
import pytest
from common import DEGREE, X, close, indices, precomputed, takes_distances, y
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.exceptions import UndefinedMetricWarning
from threadpoolctl import threadpool_limits

import skclustereval as sce

NAMES = np.array(["b", "a", "$c$"])[y]
NOISY = np.where(np.arange(90) % 10 == 0, -1, y)


@indices()
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_large_offset(index, form):
    shifted = X + 1e9
    assert index.func(form(shifted), y) == close(index.func(shifted - 1e9, y), 1e-6)


@indices()
@pytest.mark.parametrize("factor", [1e-9, 1e-200, 1e200, 1e-100, 1e100])
def test_extreme_scales(index, factor):
    expected = index.func(X, y)
    for _ in range(DEGREE.get(index.name, 0)):
        expected *= factor
    assert index.func(X * factor, y) == close(expected)


@indices()
def test_float32_is_read_as_the_same_numbers(index):
    for single in ((X + 1e6).astype("f4"), (X * 1e25).astype("f4")):
        assert index.func(single, y) == close(index.func(single.astype("f8"), y))


@indices()
@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.slow
def test_tight_clusters_far_apart(index, wide):
    data = X + np.array([[0, 0], [1e8, 0], [1e8, 0]])[y]
    data = np.pad(data, [(0, 0), (0, 300 * wide)])
    if wide and index.name == "dbcv":
        value, data = index.func(sparse.csr_array(data), y, n_features=2), data[:, :2]
    else:
        value = index.func(sparse.csr_array(data) if wide else data, y)
    if index.name != "calinski_harabasz":  # its plain form is no more exact
        assert value == pytest.approx(
            getattr(plain, index.name)(data, y), rel=1e-6, abs=1e-12
        )
    assert np.isfinite(value)


def test_shared_centroid_is_the_worst_case():
    ring = np.exp(2j * np.pi * np.arange(7) / 7)
    points = np.r_[ring, 3 * ring] + 0.1
    data, labels = np.c_[points.real, points.imag], np.repeat([0, 1], 7)
    values = sce.evaluate_clustering(data, labels)
    assert values["davies_bouldin"] == values["xie_beni"] == np.inf
    assert values["projected_spread"] == np.inf
    assert (values["projected_separation"], values["qiu_joe"]) == (0, -1)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_exact_duplicates_are_the_best_case(form):
    values = sce.evaluate_clustering(
        form(np.array([[0.1, 0.7], [1.3, 0], [0, 2.9]])[y]), y
    )
    for name in ("calinski_harabasz", "dunn", "pbm", "projected_separation"):
        assert values[name] == np.inf
    for name in ("silhouette", "simplified_silhouette", "dbcv", "qiu_joe"):
        assert values[name] == 1
    for name in ("davies_bouldin", "inertia", "c_index", "connectivity", "s_dbw"):
        assert values[name] == 0


@indices()
@pytest.mark.parametrize(
    ("data", "labels", "cause"),
    [
        (np.full((90, 2), 0.1), y, "identical"),
        (X, np.arange(90), "singletons"),
        (X, 0 * y, "one cluster"),
        (X, np.minimum(NOISY, 0), "one cluster"),
        (X, -1 - y, "noise"),
    ],
)
def test_undefined(index, data, labels, cause):
    defined = index.monotone or (not index.compares and cause == "one cluster")
    if defined and cause != "noise":
        assert np.isfinite(index.func(data, labels))
    else:
        with pytest.warns(UndefinedMetricWarning, match=cause):
            assert np.isnan(index.func(data, labels))


@pytest.mark.parametrize(
    "func", [sce.silhouette_samples, sce.dbcv_clusters, sce.projected_separation_matrix]
)
def test_undefined_arrays(func):
    with pytest.warns(UndefinedMetricWarning, match="one cluster"):
        assert np.isnan(func(X, 0 * y)).all()


@pytest.mark.parametrize(
    "labels",
    [
        np.array([0, 5, 9])[y],
        np.array([0, 5, 10**12])[y],
        y.astype("u1"),
        y.astype(float),
        y[:, None],
        NAMES,
        list(NAMES),
        pd.Series(y, index=np.arange(90)[::-1], dtype="Int64"),
        pd.Series(NAMES, dtype="string"),
        pd.Categorical(NAMES, categories=["unused", *set(NAMES)]),
        pl.Series(NAMES, dtype=pl.Categorical),
        pl.Series(y),
    ],
)
def test_forms_of_labels(labels):
    assert sce.evaluate_clustering(X, labels) == pytest.approx(
        sce.evaluate_clustering(X, y)
    )


@pytest.mark.parametrize(
    "labels",
    [
        NOISY.astype(float),
        NOISY.astype(object),
        np.where(NOISY < 0, -1 - y, y).astype("i1"),
        [-1 if label < 0 else "abc"[label] for label in NOISY],
    ],
)
def test_forms_of_noise(labels):
    assert sce.evaluate_clustering(X, labels) == pytest.approx(
        sce.evaluate_clustering(X, NOISY)
    )


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda a: a.astype("u1"),
        lambda a: a.astype("f2"),
        lambda a: a.astype(object),
        lambda a: pd.DataFrame(a, index=np.arange(90) % 7),
        lambda a: pd.DataFrame(a).astype({0: "Int64", 1: "Float32"}),
        pl.DataFrame,
        sparse.coo_matrix,
        lambda a: sparse.csc_array(a.astype("u1")),
    ],
)
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_forms_of_data(form, metric):
    data = (X * 14 + 50).round()
    expected = sce.evaluate_clustering(data, y, metric=metric)
    assert sce.evaluate_clustering(form(data), y, metric=metric) == pytest.approx(
        expected
    )


@pytest.mark.filterwarnings("ignore:s_dbw is undefined")
def test_boolean_data():
    data = np.random.default_rng(0).uniform(size=(90, 12)) < 0.2 + 0.3 * y[:, None]
    assert sce.evaluate_clustering(data, y) == pytest.approx(
        sce.evaluate_clustering(1.0 * data, y), nan_ok=True
    )


def peak_bytes(func, *args, **kwargs):
    tracemalloc.start()
    try:
        func(*args, **kwargs)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2"])
@pytest.mark.slow
def test_memory_maps_are_streamed(tmp_path, dtype):
    data, labels = make_blobs(60_000, n_features=200, random_state=0)
    np.save(tmp_path / "X.npy", data.astype(dtype))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    names = [
        name
        for name, row in sce._metrics.registry.REGISTRY.items()
        if not row.distances
    ]
    with threadpool_limits(2):
        assert (
            peak_bytes(sce.evaluate_clustering, mapped, labels, names) < data.nbytes / 4
        )


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.slow
def test_wide_sparse_data_is_never_densified(metric):
    rng = np.random.default_rng(0)
    data = sparse.random_array(
        (600, 100_000), density=3e-4, format="csr", random_state=rng
    )
    peak = peak_bytes(sce.evaluate_clustering, data, np.arange(600) % 3, metric=metric)
    assert peak < 600 * 100_000 * 8 / 5


@pytest.mark.slow
def test_many_clusters_take_bounded_memory():
    data = np.random.default_rng(0).normal(size=(12_000, 2))
    labels = np.arange(12_000) // 2
    assert peak_bytes(sce.silhouette_score, data, labels) < 12_000 * 6000 * 8 / 3
    with pytest.raises(ValueError, match="at most 5,000 clusters"):
        sce.projected_separation_score(data, labels)


def test_dbcv_on_many_columns_with_a_singleton():
    data, labels = make_blobs(60, n_features=1000, random_state=0)
    labels[0] = 9
    validity = sce.dbcv_clusters(data.astype("f4"), labels)
    assert np.isfinite(validity).all() and validity[-1] == 0 and validity.max() > 0.5


@indices()
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_non_finite_data(index, bad):
    data = X.copy()
    data[0, 1] = bad  # in a noise row
    for form in (np.asarray, np.asfortranarray, sparse.csr_array):
        with pytest.raises(ValueError, match=r"NaN|infinity"):
            index.func(form(data), NOISY, noise="ignore")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": y[1:]}, "inconsistent"),
        ({"labels": X[:, 0]}, "continuous"),
        ({"labels": X}, "one non-empty column"),
        ({"labels": np.where(y, y, np.nan)}, "missing"),
        ({"labels": [*NAMES[1:], None]}, "missing"),
        ({"labels": [*NAMES[1:], np.nan]}, "missing"),
        ({"labels": pd.Series([*NAMES[1:], None], dtype="string")}, "missing"),
        ({"labels": pd.Series([*y[1:], None], dtype="Int64")}, "missing"),
        ({"X": X[:, 0]}, "2D"),
        ({"X": np.c_[NAMES, NAMES]}, "string"),
        ({"sample_weight": -np.ones(90)}, "negative"),
        ({"sample_weight": np.zeros(90)}, "zero"),
        ({"sample_weight": np.ones(3)}, "shape"),
        ({"noise": "drop"}, "noise must be"),
        ({"average": "mean"}, "average must be"),
        ({"projection": "all"}, "projection must be"),
        ({"metric": "nearest"}, "nearest"),
        ({"metric": lambda a, b: np.nan}, "NaN"),
        ({"metrics": ["best"]}, "Unknown metric"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        sce.evaluate_clustering(**{"X": X, "labels": y, **options})


@indices(takes_distances)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (np.triu, "symmetric"),
        (lambda D: np.exp(-D), "similarities"),
        (np.negative, "negative"),
        (lambda D: D[:, :40], "square"),
    ],
)
def test_what_is_no_distance_matrix(index, spoil, message):
    with pytest.raises(ValueError, match=message):
        index.func(spoil(cdist(X, X)), y, **precomputed(index, 2))


@indices(lambda index: takes_distances(index) and "graph" not in index.func.__module__)
def test_sparse_distances_are_refused(index):
    with pytest.raises(ValueError, match="dense"):
        index.func(sparse.csr_array(cdist(X, X)), y, **precomputed(index, 2))


@indices(lambda index: not index.distances)
def test_coordinate_indices_refuse_distances(index):
    with pytest.raises(ValueError, match=r"These indices can: .*silhouette"):
        sce.evaluate_clustering(cdist(X, X), y, [index.name], metric="precomputed")


def test_evaluate_defaults_to_what_distances_allow():
    values = sce.evaluate_clustering(cdist(X, X), y, metric="precomputed")
    assert list(values) == [
        "assortativity",
        "c_index",
        "connectivity",
        "dunn",
        "inertia",
        "magnitude",
        "modularity",
        "point_biserial",
        "silhouette",
        "simplified_silhouette",
    ]
