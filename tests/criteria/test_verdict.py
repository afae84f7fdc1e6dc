"""The verdict on pairs of clusters, and on whole clusterings."""

import numpy as np
import pandas as pd
import pytest
from common import X
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.cluster import DBSCAN, HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.preprocessing import scale

import skclustereval as sce

rng = np.random.default_rng
THREE = [[0, 0], [10, 0], [0, 10]]


def fit(rows, sample_weight=None, **settings):
    selector = sce.KSelector(random_state=0, **settings)
    return selector.fit(rows, sample_weight=sample_weight)


def ring(r, n_rows=3000, n_columns=2, noise=0.1, turns=1):
    angles = turns * 2 * np.pi * r.random(n_rows)
    rows = np.pad(np.c_[np.cos(angles), np.sin(angles)], [(0, 0), (0, n_columns - 2)])
    return rows + r.normal(scale=noise, size=rows.shape)


def branches(r):
    rows = np.eye(50)[r.integers(3, size=900)] * r.random((900, 1))
    return rows + r.normal(scale=0.05, size=rows.shape)


CONTINUA = {
    "ring": ring,
    "arc in 50 columns": lambda r: ring(r, 1000, 50, turns=0.6),
    "branches": branches,
    "simplex": lambda r: r.dirichlet(np.ones(4), 1000),
    "turned square": lambda r: r.random((1000, 2)) @ [[1, 1], [-1, 1]],
    "items": lambda r: 1.0 * (r.normal(size=(1000, 1)) > r.normal(size=(1000, 20))),
}


@pytest.mark.slow
@pytest.mark.parametrize("draw", CONTINUA.values(), ids=CONTINUA)
def test_continua(draw):
    assert fit(draw(rng(0))).structure_ in ("continuous", "none")


@pytest.mark.parametrize("n_columns", [1, 2, 20])
@pytest.mark.parametrize("n_rows", [3000, pytest.param(30_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "apart, verdict", [(0, "continuous"), (3, "overlapping"), (7, "separated")]
)
def test_the_size_of_the_dip_decides(apart, verdict, n_rows, n_columns):
    rows = rng(0).normal(size=(n_rows, n_columns))
    rows[::2, 0] += apart
    table = sce.cluster_boundaries(rows, rows[:, 0] > apart / 2, random_state=0)
    assert list(table["structure"]) == [verdict]


def test_a_true_and_a_false_split():
    rows, truth = datasets.make_blobs(900, centers=THREE, random_state=0)
    names = np.array(["a", "b", "c", "d", "far"])
    labels = names[np.r_[np.where((truth == 2) & (rows[:, 0] > 0), 3, truth), 4]]
    rows = np.vstack([rows, [500, 0]])
    for table in (
        sce.cluster_boundaries(rows, labels),
        sce.cluster_boundaries(cdist(rows, rows), labels, metric="precomputed"),
    ):
        table = pd.DataFrame(table).set_index(["label_a", "label_b"])
        assert set(table.index.to_frame().to_numpy().ravel()) == set(names)
        assert table["strength"].idxmin() == ("c", "d")
        assert table["structure"].pop(("c", "d")) == "continuous"
        assert set(table["structure"].drop(("c", "d"))) == {"separated"}
    shown = sce.SeparationDisplay.from_predictions(rows, labels)
    assert shown.structure[2, 3] == shown.structure[3, 2] == "continuous"
    assert len(shown.ax_.patches) == 2
    report = sce.ClusterReport.from_predictions(rows, labels)
    assert "c and d</th><td>continuous" in report.html()
    assert (
        report.structure
        == sce.rank_clusterings(rows, [labels])["structure"][0]
        == "overlapping"
    )


@pytest.mark.parametrize("labels", [np.zeros(90, int), np.full(90, -1)])
def test_no_pairs(labels):
    assert [len(c) for c in sce.cluster_boundaries(X, labels).values()] == [0] * 4


def test_every_cluster_of_large_data_is_in_a_pair():
    rows, labels = datasets.make_blobs(40_000, centers=THREE, random_state=0)
    labels[:20] = 3 + np.arange(20)
    table = sce.cluster_boundaries(rows, labels, random_state=0)
    assert {*table["label_a"], *table["label_b"]} == set(range(23))


def test_wrong_labels_lose_to_noise_labels():
    rows, truth = datasets.make_blobs(900, centers=[*THREE, [10, 10]], random_state=0)
    wrong = np.where(rng(0).random(900) < 0.08, (truth + 1) % 4, truth)
    results = sce.rank_clusterings(rows, [wrong, DBSCAN(0.7).fit_predict(rows)])
    assert list(results["rank"]) == [2, 1]
    assert results["structure"][0] != "separated" == results["structure"][1]


def test_random_labels_miss_the_groups():
    report = sce.ClusterReport.from_predictions(X, rng(0).integers(3, size=90))
    assert "these labels miss them" in report.verdict[1]


def with_missing(r):
    return np.where(r.random((500, 5)) < 0.2, np.nan, r.normal(size=(500, 5)))


INDEPENDENT = {
    "ratings": lambda r: r.integers(1, 6, (500, 4)),
    "categories": lambda r: pd.DataFrame(r.choice(list("abc"), (500, 10))),
    "age and sex": lambda r: pd.DataFrame(
        {"age": r.normal(40, 10, 500).round(), "sex": r.choice(["f", "m"], 500)}
    ),
    "missing values": with_missing,
    "coins": lambda r: r.integers(2, size=(500, 4)),
}


@pytest.mark.parametrize("draw", INDEPENDENT.values(), ids=INDEPENDENT)
@pytest.mark.slow
def test_independent_columns_under_gower(draw):
    selector = fit(draw(rng(0)), metric="gower")
    assert (selector.n_clusters_, selector.structure_) == (1, "none")


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "hamming"])
@pytest.mark.parametrize("name", ["categories", "age and sex", "coins"])
@pytest.mark.slow
def test_independent_columns_when_encoded(name, metric):
    rows = scale(pd.get_dummies(pd.DataFrame(INDEPENDENT[name](rng(1)))))
    assert fit(rows, metric=metric).structure_ == "none"


def test_random_categories_beside_blobs():
    rows, truth = datasets.make_blobs(1500, centers=THREE, random_state=0)
    shares = 1 / np.arange(1, 41)
    countries = np.eye(40)[rng(0).choice(40, 1500, p=shares / shares.sum())]
    rows = np.c_[scale(rows), np.eye(2)[rng(1).integers(2, size=1500)], countries]
    assert ari(truth, fit(rows).labels_) == 1


def flags(n_columns):
    truth = np.arange(1000) % 2
    return 1.0 * (truth[:, None] != (rng(0).random((1000, n_columns)) < 0.05))


def test_two_classes_on_a_few_flags():
    assert fit(flags(4)).n_clusters_ == 2
    distinct, counts = np.unique(flags(6), axis=0, return_counts=True)
    assert fit(distinct, counts).n_clusters_ == fit(flags(6)).n_clusters_ == 2


def test_categories_that_depend_weakly_on_a_class():
    codes = rng(0).integers(4, size=(1500, 40))
    codes[:500, :4] = np.where(rng(1).random((500, 4)) < 0.7, 0, codes[:500, :4])
    selector = fit(np.hstack(np.eye(4)[codes.T]))
    assert selector.structure_ != "none" and selector.structure_test_.dependent


def test_near_copies_are_no_clusters():
    wine = scale(datasets.load_wine().data).repeat(3, axis=0)
    assert fit(wine + rng(0).normal(0, 0.01, wine.shape)).n_clusters_ == 3


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_small_group_along_a_narrow_column(seed):
    rows = rng(seed).normal(size=(2000, 10)) * np.linspace(3, 0.5, 10)
    rows[:40, -1] += 15
    selector = fit(rows)
    assert selector.structure_ != "none"
    assert ari(selector.labels_ == selector.labels_[0], np.arange(2000) < 40) == 1


def test_nine_numbers():
    rows = np.array([2, 2, 3, 4, 12, 13, 15, 70, 75])[:, None]
    assert fit(rows).n_clusters_ in (2, 3)


def test_hdbscan_can_answer_one_cluster():
    selector = fit(rng(0).normal(size=(500, 2)), estimator=HDBSCAN(copy=True))
    assert (selector.n_clusters_, selector.structure_) == (1, "none")
    assert not selector.labels_.any()


def test_a_random_code_makes_no_segment():
    rows = rng(0).normal(size=(400, 2)) @ [[1, 0.8], [0, 0.6]]
    regions = rng(1).choice([-1, 0, 1], 400, p=[0.3, 0.1, 0.6])
    search = sce.ClusterSearch(cluster_range=(2, 6), random_state=0)
    assert ari(regions, search.fit_predict(np.c_[rows, regions])) < 0.1


@pytest.mark.parametrize("k", [10, 50, 200])
def test_small_pieces_of_one_group_are_not_separated(k):
    X = np.random.default_rng(0).normal(size=(200, 2))
    labels = KMeans(k, random_state=0).fit_predict(X)
    assert "separated" not in sce.cluster_boundaries(X, labels)["structure"]


def test_a_few_rows_with_counts_are_judged_as_their_copies():
    X = np.array([[0, 0], [9, 9], [0, 20]])
    selector = sce.KSelector(random_state=0).fit(X, sample_weight=[50] * 3)
    assert (selector.n_clusters_, selector.structure_) == (3, "separated")


def test_the_reason_names_a_range_that_limits_the_choice():
    X = np.random.default_rng(0).normal(size=(90, 2)) + 20 * np.eye(3, 2).repeat(30, 0)
    assert "cluster_range" in sce.KSelector(cluster_range=(5, 5)).fit(X).reason_
    assert "cluster_range" not in sce.KSelector(cluster_range=(2, 5)).fit(X).reason_


def test_weights_alone_can_make_two_modes():
    rows = rng(0).uniform(-6, 6, (1500, 1))
    weights = np.exp(-((abs(rows[:, 0]) - 3.5) ** 2) / 2)
    assert fit(rows, weights).n_clusters_ == 2
