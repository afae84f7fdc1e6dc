"""Consensus over resamples."""

import numpy as np
import pytest
from common import X, y
from sklearn.base import BaseEstimator
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import skclustereval as sce

FITS = []


class Coin(BaseEstimator):
    """Deals the rows, whose values are their positions, at random."""

    def __init__(self, n_clusters=2):
        self.n_clusters = n_clusters

    def fit(self, X):
        self.labels_ = np.random.default_rng(len(FITS)).integers(2, size=len(X))
        FITS.append(dict(zip(X[:, 0], self.labels_, strict=True)))
        return self


def test_matrix_and_share_follow_the_definition():
    FITS.clear()
    rows = np.arange(12)[:, None]
    found = sce.consensus_matrix(Coin(), rows, n_resamples=30, random_state=0)
    expected = [
        [
            np.mean([f[i] == f[j] for f in FITS[-30:] if {i, j} <= set(f)])
            for j in range(12)
        ]
        for i in range(12)
    ]
    np.testing.assert_allclose(found, expected)

    FITS.clear()
    criterion = sce.Consensus(30)
    selector = sce.KSelector(
        Coin(), param_range=[2], criterion=criterion, random_state=0
    )
    pairs = found[np.triu_indices(12, 1)]
    share = np.mean((pairs > 0.1) & (pairs < 0.9))
    assert selector.fit(rows).results_["consensus"][0] == pytest.approx(share)


def test_stability_shares_the_resamples():
    FITS.clear()
    criteria = [sce.Consensus(5), sce.Stability(5, threshold=0.1)]
    sce.KSelector(Coin(), param_range=[2], criterion=criteria).fit(np.c_[:40])
    assert len(FITS) == 1 + 5


def test_ties_go_to_the_most_clusters_and_one_is_undefined():
    nested, _ = make_blobs(120, centers=[[0], [12], [100], [112]], random_state=0)
    selector = sce.KSelector(
        param_range=range(1, 7), criterion="consensus", random_state=0
    )
    shares = selector.fit(nested).results_["consensus"]
    assert np.isnan(shares[0]) and shares[1] == shares[3] == 0
    assert selector.n_clusters_ == 4


def test_large_data_is_sampled():
    X, y = make_blobs(30_000, centers=[[0, 0], [20, 0]], random_state=0)
    found, rows = sce.consensus_matrix(
        KMeans(2), X, sample_size=100, return_rows=True, random_state=0
    )
    np.testing.assert_array_equal(found, y[rows, None] == y[rows])


def test_display_orders_the_rows_by_cluster():
    display = sce.ConsensusDisplay.from_estimator(KMeans(3, n_init=5).fit(X), X)
    assert np.count_nonzero(np.diff(y[display.order_])) == 2
    shown = y[display.order_]
    np.testing.assert_array_equal(display.image_.get_array(), shown[:, None] == shown)


@pytest.mark.slow
def test_noise_is_no_consensus():
    rows, truth = make_blobs(600, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)
    selector = sce.KSelector(DBSCAN(), criterion="consensus", random_state=0).fit(rows)
    scores = [
        adjusted_rand_score(truth, labels) for labels in selector.candidate_labels_
    ]
    assert scores[selector.best_index_] > max(scores) - 0.15
