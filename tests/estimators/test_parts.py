"""Every entry point sees through the same wrappers."""

import numpy as np
import pytest
from common import X, close, y
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skclustereval as sce

WRAPPERS = {
    "frozen": lambda model: FrozenEstimator(model.fit(X)),
    "nested": lambda model: make_pipeline("passthrough", model).fit(X),
    "frozen step": lambda model: make_pipeline(FrozenEstimator(model.fit(X))),
    "search": lambda model: GridSearchCV(model, {}, scoring=sce.silhouette_scorer).fit(
        X
    ),
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
@pytest.mark.slow
def test_a_wrapped_selector(wrap):
    selector = sce.KSelector(criterion="silhouette", random_state=0)
    model = wrap(make_pipeline(StandardScaler(), selector))
    expected = metrics.silhouette_score(StandardScaler().fit_transform(X), y)
    assert sce.silhouette_scorer(model, X) == close(expected)
    np.testing.assert_allclose(sce.cluster_stability(model, X, n_resamples=2), [1] * 3)
    assert "Choice" in sce.ClusterReportDisplay.from_estimator(model, X).displays
    assert sce.ClusterTreeDisplay.from_selector(model).choice == 1
    again = sce.SelectionCurveDisplay.from_estimator(model, X, param_range=[2, 3, 4])
    assert again.curves["silhouette"][1] == close(expected)


@pytest.mark.parametrize("name", ["frozen", "nested", "frozen step"])
def test_a_selector_around_a_wrapped_clusterer(name):
    model = WRAPPERS[name](make_pipeline(StandardScaler(), KMeans(5, n_init=3)))
    selector = sce.KSelector(model, random_state=0).fit(X)
    assert metrics.adjusted_rand_score(y, selector.predict(X)) == 1
    assert len(set(model.predict(X))) == 5
