"""The public base of criteria, and what a search lends to it."""

import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest
from common import X, y
from scipy import sparse
from sklearn import metrics
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skclustereval as sce
from skclustereval import Criterion, KSelector

pytestmark = pytest.mark.filterwarnings("ignore:The choice")


class NearThirty(Criterion):
    def evaluate(self, data, candidates):
        least = np.array([np.bincount(c.labels).min() for c in candidates])
        most = np.array([np.bincount(c.labels).max() for c in candidates])
        return {"score": -abs(least - 30) - abs(most - 30), "least": least}


class Calling(Criterion):
    def __init__(self, func):
        self.func = func

    def evaluate(self, data, candidates):
        self.func(data, candidates)
        return {"score": np.zeros(len(candidates))}


def test_one_method_is_enough():
    with pytest.raises(TypeError, match="evaluate"):
        Criterion()
    selector = KSelector(criterion=NearThirty(), random_state=0).fit(X)
    assert (selector.n_clusters_, selector.criterion_) == (3, "near_thirty")
    results = pd.DataFrame(selector.results_)
    assert list(results["least"][:3]) == [90, 30, 30]
    assert list(results["near_thirty"]) == list(results["score"])
    assert sce.SelectionCurveDisplay.from_selector(selector).choices == {
        "near_thirty": 2
    }


def test_the_optional_methods():
    class Patient(NearThirty):
        min_clusters = 2

        def compare(self, data, results):
            return {"score": -results["score"], "runner_up": results["n_clusters"] == 4}

        def select(self, results):
            return int(results["score"].argmin())

        def search_limit(self, data, results, best):
            return 11

    selector = KSelector(criterion=Patient(), random_state=0).fit(X)
    assert list(selector.results_["param_value"]) == list(range(2, 12))
    assert (selector.n_clusters_, selector.runner_up_) == (3, 4)


@pytest.mark.parametrize("columns", [{}, {"score": [1]}, {"score": 1}])
def test_a_malformed_result(columns):
    class Broken(Criterion):
        def evaluate(self, data, candidates):
            return columns

    with pytest.raises(ValueError, match="'broken' must return"):
        KSelector(criterion=Broken()).fit(X)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, sparse.csr_array])
def test_nothing_lent_can_be_changed(form):
    def meddle(data, candidates):
        values = data.X.data if sparse.issparse(data.X) else data.X
        for array in (
            values,
            data.sample_weight,
            candidates[0].labels,
            *data.neighbors(2),
        ):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
        for target, name in [(data, "X"), (data, "metric"), (candidates[0], "labels")]:
            with pytest.raises(FrozenInstanceError):
                setattr(target, name, None)
        candidates[0].params.clear()
        candidates.clear()
        seen.append(True)

    class Meddling(Criterion):
        def evaluate(self, data, candidates):
            meddle(data, candidates)
            return {"score": [1, 0]}

    seen, weights = [], np.ones(90)
    selector = KSelector(param_range=[2, 3], criterion=Meddling())
    selector.fit(form(X), sample_weight=weights)
    assert seen and selector.best_params_ == {"n_clusters": 2}
    assert weights.flags.writeable and selector.labels_.flags.writeable


def refit_half(data, task, params):
    rows = data.rng(task).permutation(90)[:45]
    return [(rows, fit.labels) for fit in data.refit(params, rows)]


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.slow
def test_what_the_data_lends(n_jobs):
    def use(data, candidates):
        scaled = StandardScaler().fit_transform(X)
        np.testing.assert_allclose(data.X, scaled)
        assert (data.metric, data.sample_weight) == ("manhattan", None)
        expected = NearestNeighbors(metric="manhattan").fit(scaled).kneighbors()
        np.testing.assert_allclose(data.neighbors(5), expected)
        assert data.neighbors(5) is data.neighbors(5)
        params = [c.params for c in candidates]
        assert params == [{"agglomerativeclustering__n_clusters": 3}]
        for task, [(rows, labels)] in enumerate(data.map(refit_half, range(3), params)):
            np.testing.assert_array_equal(rows, data.rng(task).permutation(90)[:45])
            scores.append(metrics.adjusted_rand_score(y[rows], labels))

    scores, last = [], AgglomerativeClustering(metric="manhattan", linkage="average")
    model = make_pipeline(StandardScaler(), last)
    KSelector(model, param_range=[3], criterion=Calling(use), n_jobs=n_jobs).fit(X)
    assert scores == [1, 1, 1]


@pytest.mark.parametrize(
    "criterion", [sce.Gap(2), sce.Stability(3), sce.PredictionStrength(2)]
)
def test_criteria_keep_no_state_and_share_none(criterion):
    states = []

    class Watched(type(criterion)):
        def evaluate(self, data, candidates):
            columns = super().evaluate(data, candidates)
            states.append(pickle.dumps(vars(self)))
            return columns

    selector = KSelector(criterion=Watched(**criterion.get_params()), random_state=0)
    assert selector.fit(np.eye(3)[y]).results_["param_value"].max() == 3
    assert set(states) == {pickle.dumps(vars(criterion))}


def test_names_and_columns_do_not_collide():
    criteria = [
        lambda model, X: -abs(model.n_clusters - 3),
        lambda model, X: -abs(model.n_clusters - 4),
        sce.silhouette_scorer,
        sce.make_cluster_scorer("silhouette", metric="manhattan"),
        sce.Gap(2),
        sce.Gap(3, "box"),
    ]
    selector = KSelector(param_range=range(2, 6), criterion=criteria, random_state=0)
    results = selector.fit(X).results_
    assert list(selector.choices_.values())[:4] == [3, 4, 3, 3]
    assert selector.criterion_[:4] == [
        "scorer",
        "scorer_2",
        "silhouette",
        "silhouette_2",
    ]
    assert results["silhouette_2"][1] == pytest.approx(
        metrics.silhouette_score(X, y, metric="manhattan")
    )
    assert (results["gap_se"] != results["gap_2_se"]).all()
    assert (
        results["reference_log_inertia"] != results["gap_2_reference_log_inertia"]
    ).all()


@pytest.mark.parametrize("error", [ValueError, KeyError])
def test_a_scorers_error_is_nan_and_a_warning_at_the_users_line(error):
    def scorer(model, X):
        if model.n_clusters == 4:
            raise error("unlucky")
        return -abs(model.n_clusters - 3)

    model = make_pipeline(KSelector(KMeans(), param_range=[2, 3, 4], criterion=scorer))
    with pytest.warns(UserWarning, match="4.*unlucky") as caught:
        model.fit(X)
    assert {warning.filename for warning in caught} == {__file__}
    np.testing.assert_array_equal(model[0].results_["score"], [-1, 0, np.nan])
    with pytest.raises(ValueError, match=r"No candidate.*unlucky"), pytest.warns():
        model[0].set_params(param_range=[4]).fit(X)


@pytest.mark.parametrize("criterion", ["inertia", "stability", ["bic", "connectivity"]])
@pytest.mark.slow
def test_rank_one_is_the_choice(criterion):
    selector = KSelector(criterion=criterion, param_range=range(2, 9), random_state=0)
    results = selector.fit(X).results_
    assert np.flatnonzero(results["rank"] == 1).tolist() == [selector.best_index_]
    assert results["params"][selector.best_index_] == selector.best_params_
