"""Threads, worker processes and a Dask cluster."""

import os
import threading
from itertools import count

import joblib
import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info, threadpool_limits

import skclustereval as sce
from skclustereval._utils.threads import map_tasks

X, y = make_blobs(3000, n_features=5, centers=3, random_state=0)


def limits():
    return [pool["num_threads"] for pool in threadpool_info()]


def threads_used(*_):
    return len(
        set(map_tasks(lambda _: threading.get_ident(), range(200)))
        - {threading.get_ident()}
    )


def test_thread_limits_are_respected():
    with threadpool_limits(1):
        assert threads_used() == 0
    with threadpool_limits(2):
        assert threads_used() in (1, 2)
        blas = map_tasks(
            lambda _: [
                p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"
            ],
            range(2),
        )
    assert np.max(blas) == 1


def test_workers_of_a_search_do_not_oversubscribe():
    search = GridSearchCV(
        KMeans(), {"n_clusters": [2, 3]}, scoring=threads_used, cv=2, n_jobs=-1
    )
    assert search.fit(X).best_score_ == 0


def test_interrupt_stops_a_pass_and_restores_the_limits():
    calls = count()

    def distance(a, b):
        if next(calls) == 10_000:
            raise KeyboardInterrupt
        return abs(a[0] - b[0])

    with threadpool_limits(2):
        before = limits()
        with pytest.raises(KeyboardInterrupt):
            sce.silhouette_score(X, y, metric=distance)
        assert limits() == before
    # Two threads may finish the six runs of tiles that were queued, and no more.
    assert next(calls) < len(X) ** 2 / 2 / 5
    with threadpool_limits(2):
        assert threads_used() > 0


def test_concurrent_callers_leave_the_limits_alone():
    before = limits()
    values = joblib.Parallel(4, backend="threading")(
        joblib.delayed(sce.silhouette_score)(X, y) for _ in range(12)
    )
    np.testing.assert_allclose(values, sce.silhouette_score(X, y), rtol=1e-14)
    assert limits() == before


@pytest.fixture
def client():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


def select(estimator, data=X, n_jobs=None):
    criteria = ["auto", sce.Gap(3), sce.Stability(4)]
    selector = sce.KSelector(
        estimator,
        param_range=range(1, 7),
        criterion=criteria,
        n_jobs=n_jobs,
        random_state=0,
    )
    return selector.fit(data)


def assert_same(a, b):
    np.testing.assert_array_equal(a.candidate_labels_, b.candidate_labels_)
    for name in ("valleys", "gap", "stability"):
        np.testing.assert_allclose(a.results_[name], b.results_[name], rtol=1e-9)


@pytest.mark.slow
def test_dask_gives_the_serial_result_and_gets_the_data_once(client, monkeypatch):
    scatter, sent = client.scatter, []
    monkeypatch.setattr(
        client, "scatter", lambda data, **kw: sent.append(data) or scatter(data, **kw)
    )
    with joblib.parallel_config(backend="dask"):
        spread = select(KMeans(), n_jobs=-1)
    assert_same(spread, select(KMeans()))
    # Once each for the six candidates, the three references and the four resamples.
    assert sum(data is X for data in sent) == 3
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 6


@pytest.mark.slow
def test_dask_survives_the_death_of_a_worker(client, tmp_path):
    class Fatal(KMeans):
        """Ends its worker process, the first time that it is asked for two clusters."""

        def fit(self, X, y=None, sample_weight=None):
            if self.n_clusters == 2 and not marker.exists():
                marker.touch()
                os._exit(1)
            return super().fit(X, y, sample_weight)

    marker = tmp_path / "died"
    with joblib.parallel_config(backend="dask"):
        spread = select(Fatal(), n_jobs=-1)
    assert marker.exists()
    assert_same(spread, select(KMeans()))
