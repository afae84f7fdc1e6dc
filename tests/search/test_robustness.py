"""Criteria on awkward data, and the selector's state."""

import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from common import X, y
from scipy import sparse
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info

import skclustereval as sce
from skclustereval import KSelector

pytestmark = pytest.mark.filterwarnings("ignore:The choice")
B = make_blobs(600, 10, centers=4, random_state=0)[0]


def choose(data, estimator=None, **settings):
    return KSelector(estimator, random_state=0, **settings).fit(data)


def test_s_dbw_does_not_choose_among_the_few_candidates_that_it_can_score():
    with pytest.raises(ValueError, match="no row near"):
        choose(B, criterion="s_dbw")
    assert choose(X, criterion="s_dbw").n_clusters_ == 3


def test_connectivity_takes_its_last_zero():
    selector = choose(B, criterion="connectivity", param_range=range(1, 8))
    assert selector.n_clusters_ == 4 and np.isnan(selector.results_["score"][0])


@pytest.mark.parametrize(
    "data",
    [np.c_[X, np.ones((90, 8))], X @ np.random.default_rng(0).normal(size=(2, 40))],
    ids=["constant", "collinear"],
)
def test_bic_counts_the_dimensions_that_the_rows_span(data):
    assert choose(data, criterion="bic").n_clusters_ == 3


def test_bic_of_a_mixture_that_has_none():
    with pytest.raises(ValueError, match="likelihood of its own"):
        choose(X, BayesianGaussianMixture(), criterion="bic", param_range=[3])


@pytest.mark.slow
def test_prediction_strength_with_far_rows():
    data, truth = make_blobs(300, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    for far in ([[60, 60], [61, 60], [60, 61]], [[60, 60], [-60, 60], [60, -60]]):
        selector = choose(np.vstack([data, far]), criterion="prediction_strength")
        assert adjusted_rand_score(truth, selector.labels_[:300]) == 1


@pytest.mark.slow
def test_stability_says_when_nothing_is_stable():
    data = np.random.default_rng(0).normal(size=(300, 10))
    for values, expected in [(None, {1}), ([2, 3, 4], {2, 3, 4})]:
        with pytest.warns(UserWarning, match="No candidate reaches"):
            assert (
                choose(data, criterion="stability", param_range=values).n_clusters_
                in expected
            )


class Brittle(KMeans):
    def fit(self, data, y=None, sample_weight=None):
        if self.n_clusters == 3 and not np.array_equal(data, X):
            raise RuntimeError("too few")
        return super().fit(data)


@pytest.mark.parametrize(
    "criterion", [sce.Gap(2), sce.Stability(2), sce.PredictionStrength(2)]
)
@pytest.mark.filterwarnings("ignore:No candidate reaches")
def test_a_fit_that_fails_only_on_resamples(criterion):
    with pytest.warns(FitFailedWarning, match="n_clusters': 3.*too few"):
        choose(X, Brittle(), criterion=criterion, param_range=[2, 3, 4])
    with pytest.raises(ValueError, match="too few"):
        choose(X, Brittle(), criterion=criterion, param_range=[3])


@pytest.mark.parametrize(
    "criterion", ["auto", sce.Stability(3), sce.PredictionStrength(2)]
)
@pytest.mark.slow
def test_other_sparse_formats(criterion):
    long = sparse.csr_array(X)
    long.indices, long.indptr = long.indices.astype("i8"), long.indptr.astype("i8")
    for data in (long, sparse.coo_matrix(X)):
        selector = choose(data, criterion=criterion)
        assert adjusted_rand_score(y, selector.predict(data)) == 1
        assert sce.cluster_stability(selector, data, n_resamples=2).min() == 1


@pytest.mark.slow
def test_hashed_text_takes_memory_for_the_columns_in_use():
    rng, truth = np.random.default_rng(0), np.arange(600) % 20
    texts = [" ".join(f"t{c}w{w}" for w in rng.integers(12, size=10)) for c in truth]
    model = make_pipeline(HashingVectorizer(), KSelector(random_state=0))
    tracemalloc.start()
    model.fit(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert adjusted_rand_score(truth, model.predict(texts)) == 1
    assert peak < 1.5 * model[-1].best_estimator_.cluster_centers_.nbytes


def test_stability_of_very_many_clusters():
    data = (np.arange(12_000) // 2)[:, None] * 1.0
    tracemalloc.start()
    jaccard = sce.cluster_stability(DBSCAN(min_samples=1), data, n_resamples=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.nanmin(jaccard) == 1 and peak < 3e7


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
@pytest.mark.slow
def test_a_failed_fit_leaves_the_last_one_whole(error):
    def rule(results):
        raise error

    selector = KSelector(rule=rule, random_state=0)
    with pytest.raises(error):
        selector.fit(X)
    with pytest.raises(NotFittedError):
        selector.predict(X)
    selector.set_params(rule=None).fit(X)
    with pytest.raises(error):
        selector.set_params(rule=rule).fit(B)
    assert selector.n_features_in_ == 2
    assert adjusted_rand_score(y, selector.predict(X)) == 1


@pytest.mark.parametrize("estimator", [None, GaussianMixture()])
@pytest.mark.slow
def test_threads_leave_no_global_state(estimator):
    before = list(warnings.filters), threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda _: choose(B, estimator).n_clusters_, range(9)))
    assert found == [4] * 9
    assert (warnings.filters, threadpool_info()) == before


def test_the_multiprocessing_backend():
    with joblib.parallel_config(backend="multiprocessing"):
        selector = choose(
            X, DBSCAN(), param_name="eps", param_range=[0.5, 3, 30], n_jobs=2
        )
    assert selector.n_clusters_ == 3
