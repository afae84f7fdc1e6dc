"""What the displays draw, and what they leave alone."""

import pickle
import subprocess
import sys

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import plain
import polars as pl
import pytest
from common import X, close, y
from matplotlib.colors import to_hex
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_blobs
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import skclustereval as sce

pytestmark = pytest.mark.filterwarnings("ignore:The choice")

WITH_DATA = [
    sce.MagnitudeDisplay,
    sce.MagnitudeCardinalityDisplay,
    sce.SeparationDisplay,
    sce.SilhouetteDisplay,
    sce.ClusterScatterDisplay,
    sce.ClusterProfileDisplay,
]
READERS = [sce.CardinalityDisplay, *WITH_DATA, sce.ClusterReportDisplay]
ALL = [
    *READERS,
    sce.StabilityDisplay,
    sce.SelectionCurveDisplay,
    sce.ClusterTreeDisplay,
]
KMEANS = KMeans(3, n_init=3, random_state=0).fit(X)
NOISY = np.where(np.arange(90) % 9 == 0, -1 - y, np.array([0, 5, 9])[y])


def ticks(axis):
    return [text.get_text() for text in axis.get_ticklabels()]


def heights(bars):
    return [bar.get_height() for bar in bars]


@pytest.mark.parametrize("display", ALL)
@pytest.mark.parametrize(
    "estimator",
    [
        AgglomerativeClustering(3),
        make_pipeline(StandardScaler(), GaussianMixture(3, random_state=0)),
        make_pipeline(StandardScaler(), sce.KSelector(random_state=0)),
        GridSearchCV(KMEANS, {"n_clusters": [2, 3]}, scoring=sce.silhouette_scorer),
    ],
    ids=["no predict", "pipeline", "selector", "search"],
)
@pytest.mark.slow
def test_draws_on_the_given_axes_and_changes_nothing(display, estimator):
    state, settings = pickle.dumps(estimator.fit(X)), dict(mpl.rcParams)
    figure, (ax, other) = plt.subplots(1, 2)
    shown = display.from_estimator(estimator, X, ax=ax)
    assert shown.figure_ is figure and shown.plot(ax) is shown
    assert all(a is ax or a in ax.child_axes for a in np.ravel(shown.ax_))
    assert figure.axes == [ax, other] and not other.has_data()
    assert plt.get_fignums() == [figure.number] and plt.gca() is other
    assert pickle.dumps(estimator) == state and dict(mpl.rcParams) == settings


@pytest.mark.parametrize("display", READERS)
def test_never_refits(display, monkeypatch):
    model = DBSCAN(3).fit(X)
    monkeypatch.delattr(DBSCAN, "fit_predict")
    monkeypatch.setattr(DBSCAN, "fit", lambda *args: pytest.fail("refitted"))
    assert display.from_estimator(model, X).figure_.axes[0].has_data()
    with pytest.raises(NotFittedError):
        display.from_estimator(KMeans(), X)
    with pytest.raises(ValueError, match="fitted on"):
        display.from_estimator(model, X[:50])


def test_cardinality_with_true_labels_and_grey_noise():
    shown = sce.CardinalityDisplay.from_predictions(NOISY)
    assert heights(shown.bar_) == [(label == NOISY).sum() for label in (0, 5, 9)]
    assert heights(shown.noise_bar_) == [10]
    assert ticks(shown.ax_.xaxis) == ["0", "5", "9", "noise"]
    assert len(set(shown.noise_bar_[0].get_facecolor()[:3])) == 1
    assert (
        sce.CardinalityDisplay.from_predictions(NOISY, noise="ignore").noise_bar_
        is None
    )
    assert heights(sce.CardinalityDisplay.from_predictions(-1 - y).noise_bar_) == [90]


def test_magnitude_uses_the_clusterers_centres_and_metric():
    moved, labels = X + 1, KMEANS.predict(X + 1)
    expected = np.bincount(labels, KMEANS.transform(moved).min(axis=1))
    np.testing.assert_allclose(
        heights(sce.MagnitudeDisplay.from_estimator(KMEANS, moved).bar_), expected
    )
    model = DBSCAN(3, metric="manhattan").fit(X)
    total = sum(heights(sce.MagnitudeDisplay.from_estimator(model, X).bar_))
    assert total == close(plain.magnitude(X, model.labels_, "cityblock"))


def test_magnitude_against_cardinality():
    data, labels = make_blobs(
        [10, 20, 60, 40], cluster_std=[1, 1, 1, 5], random_state=0
    )
    shown = sce.MagnitudeCardinalityDisplay.from_predictions(data, labels)
    sizes, magnitudes = shown.scatter_.get_offsets().T
    assert list(sizes) == [10, 20, 60, 40]
    assert shown.anomaly_.get_offsets()[:, 0].tolist() == [40]
    slope = np.linalg.lstsq(sizes[:3, None], magnitudes[:3], rcond=None)[0][0]
    np.testing.assert_allclose(shown.line_.get_xydata(), [[0, 0], [60, 60 * slope]])


def test_separation():
    matrix = sce.projected_separation_matrix(X, NOISY)
    shown = sce.SeparationDisplay.from_predictions(X, NOISY)
    np.testing.assert_allclose(shown.image_.get_array().filled(0), matrix)
    assert shown.text_[0].get_text() == f"{matrix[0, 1]:.1f}"
    assert "10 noise rows" in shown.ax_.get_title("right")
    pair = sce.SeparationDisplay.from_predictions(X, NOISY, pair=(9, 0))
    (first, edges, _), (second, _, _) = (stairs.get_data() for stairs in pair.stairs_)
    middles = (edges[1:] + edges[:-1]) / 2
    assert first.sum() == (NOISY == 9).sum()
    assert [
        np.average(middles, weights=w) for w in (first, second - first)
    ] == pytest.approx([0, 10], abs=0.6)
    with pytest.raises(ValueError, match="two different labels"):
        sce.SeparationDisplay.from_predictions(X, NOISY, pair=(0, 1))


def test_silhouette():
    shown = sce.SilhouetteDisplay.from_predictions(X, NOISY)
    assert shown.line_.get_xdata()[0] == close(sce.silhouette_score(X, NOISY))
    assert ticks(shown.ax_.yaxis) == ["0", "5", "9", "noise"]
    kept = NOISY >= 0
    values = metrics.silhouette_samples(X[kept], y[kept])[y[kept] == 1]
    drawn = shown.bands_[1].get_paths()[0].vertices
    np.testing.assert_allclose(np.unique(drawn[:, 0])[1:], np.sort(values))
    assert np.ptp(drawn[:, 1]) == close(len(values))


@pytest.mark.parametrize("display", [sce.SilhouetteDisplay, sce.ClusterScatterDisplay])
def test_sampling_keeps_small_clusters_and_says_so(display):
    data, labels = make_blobs([5000, 5], random_state=0)
    shown = display.from_predictions(data, labels, sample_size=200)
    assert "of 5,005 rows, sampled" in shown.ax_.get_title("right")
    assert (
        len(shown.silhouettes[1])
        if hasattr(shown, "bands_")
        else (shown.codes == 1).sum()
    ) == 5


def test_scatter_views():
    frame, labels = load_iris(return_X_y=True, as_frame=True)
    columns = ("petal width (cm)", "sepal length (cm)")
    model = make_pipeline(StandardScaler(), PCA(3), KMeans(3, random_state=0)).fit(
        frame
    )
    shown = sce.ClusterScatterDisplay.from_estimator(model, frame, view=columns)
    rows = frame[list(columns)][model[-1].labels_ == 0]
    ellipse = shown.ellipses_[0]
    assert shown.ax_.get_xlabel() == columns[0]
    np.testing.assert_allclose(ellipse.center, rows.mean())
    np.testing.assert_allclose(
        [ellipse.width, ellipse.height], 4 * np.linalg.eigvalsh(rows.cov(ddof=0)) ** 0.5
    )

    pca = sce.ClusterScatterDisplay.from_predictions(sparse.csr_array(frame), labels)
    np.testing.assert_allclose(
        pca.scatter_.get_offsets().var(axis=0, ddof=1),
        PCA(2).fit(frame).explained_variance_,
    )
    best = sce.ClusterScatterDisplay.from_predictions(
        frame, labels, view="discriminant"
    )
    # Fisher's first discriminant of iris has a ratio of between to within of 32.19.
    ratio = metrics.calinski_harabasz_score(best.points[:, :1], best.codes) * 2 / 147
    assert ratio == pytest.approx(32.19, abs=0.01)


@pytest.mark.parametrize("library", [pd, pl])
def test_profile_is_in_the_inputs_terms(library):
    columns = {
        "income": 1000 * X[:, 0],
        "age": X[:, 1],
        "plan": ["$a", "b", "b"],
        "gaps": np.where(y, np.nan, 7),
    }
    frame = library.DataFrame(columns | {"plan": [columns["plan"][c] for c in y]})
    head = make_column_transformer(
        (StandardScaler(), [0, 1]),
        (OneHotEncoder(sparse_output=False), [2]),
    )
    model = make_pipeline(head, PCA(2), KMeans(3, n_init=3, random_state=0)).fit(frame)
    shown, labels = (
        sce.ClusterProfileDisplay.from_estimator(model, frame),
        model[-1].labels_,
    )
    means = dict(zip(ticks(shown.ax_.yaxis), shown.means, strict=True))
    np.testing.assert_allclose(
        means["income"], pd.Series(columns["income"]).groupby(labels).mean()
    )
    home = labels[y == 0][0]
    assert means["plan = $a"][home] == 1 and means["gaps"][home] == 7
    assert "100%" in [text.get_text() for text in shown.text_]
    expected = (means["age"] - X[:, 1].mean()) / X[:, 1].std()
    np.testing.assert_allclose(
        shown.image_.get_array()[shown.features.index("age")], expected
    )


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_profile_of_dates_and_identifiers(zone):
    days = pd.to_timedelta(10 * y, "D")
    frame = pd.DataFrame({"id": [f"u{i}" for i in range(90)], "wait": days})
    frame["seen"] = pd.Timestamp("2020-01-01", tz=zone) + days
    shown = sce.ClusterProfileDisplay.from_predictions(frame, y)
    assert dict(zip(shown.features, shown.means.tolist(), strict=True)) == {
        "seen (days before last)": [20, 10, 0],
        "wait (days)": [0, 10, 20],
    }


def test_profile_of_text():
    texts = [
        f"the {['goal', 'vote', 'rain'][c]} was number n{i} today"
        for i, c in enumerate(y)
    ]
    model = make_pipeline(
        TfidfVectorizer(min_df=2), KMeans(3, n_init=3, random_state=0)
    ).fit(texts)
    for shown in (
        sce.ClusterProfileDisplay.from_estimator(model, texts, max_features=3),
        sce.ClusterProfileDisplay.from_predictions(pd.Series(texts), y, max_features=3),
    ):
        assert sorted(shown.features) == ["goal", "rain", "vote"]
        np.testing.assert_array_equal(shown.means, np.eye(3))


def test_stability():
    model, options = (
        KMeans(5, random_state=0).fit(X),
        {"n_resamples": 6, "random_state": 0},
    )
    shown = sce.StabilityDisplay.from_estimator(model, X, **options)
    np.testing.assert_allclose(
        heights(shown.bar_), sce.cluster_stability(model, X, **options)
    )
    assert (
        "60 of 90"
        in sce.StabilityDisplay.from_estimator(
            model, X, sample_size=60, **options
        ).remark
    )


def test_loss_curve_of_iris():
    data, model = load_iris().data, KMeans(8, random_state=0)
    shown = sce.SelectionCurveDisplay.from_estimator(
        model, data, param_range=range(3, 21), criterion="inertia"
    )
    expected = [(k, KMeans(k, random_state=0).fit(data).inertia_) for k in range(3, 21)]
    np.testing.assert_allclose(shown.lines_[0].get_xydata(), expected)


def test_curves_of_several_criteria():
    selector = sce.KSelector(
        param_range=[4, 1, 2, 3], criterion=["silhouette", sce.Gap(3)], random_state=0
    )
    with pytest.raises(NotFittedError):
        sce.SelectionCurveDisplay.from_selector(selector)
    axes = plt.subplots(1, 2)[1]
    shown = sce.SelectionCurveDisplay.from_estimator(selector.fit(X), None, ax=axes)
    assert list(shown.ax_) == list(axes)
    assert [line.get_xdata()[0] for line in shown.choices_] == [3, 3]
    np.testing.assert_array_equal(
        shown.lines_[1].get_ydata(), selector.results_["gap"][[1, 2, 3, 0]]
    )
    spans = [
        np.ptp(segment[:, 1]) for segment in shown.errorbars_[0][2][0].get_segments()
    ]
    np.testing.assert_allclose(spans, 2 * selector.results_["gap_se"])


def test_curve_of_a_search():
    grid = {"n_clusters": [2, 3], "linkage": ["ward", "single"]}
    search = GridSearchCV(
        AgglomerativeClustering(), grid, scoring=sce.silhouette_scorer
    ).fit(X)
    shown = sce.SelectionCurveDisplay.from_selector(search)
    lines = {line.get_label(): line.get_xydata().tolist() for line in shown.lines_}
    scores = search.cv_results_["mean_test_score"]
    assert lines == {
        "linkage=ward": [[2, scores[0]], [3, scores[1]]],
        "linkage=single": [[2, scores[2]], [3, scores[3]]],
    }
    assert shown.ax_.get_xlabel() == "Number of clusters"


def test_tree():
    shown = sce.ClusterTreeDisplay.from_estimator(
        AgglomerativeClustering(), X, param_range=range(1, 5)
    )
    assert ticks(shown.ax_.yaxis) == ["1", "2", "3", "4"] and shown.choice == 2
    assert (
        len(shown.nodes_.get_offsets()) == 10 and len(shown.edges_.get_segments()) == 9
    )
    labels = [AgglomerativeClustering(k).fit_predict(X) for k in (3, 4)]
    np.testing.assert_array_equal(shown.flows[2][:-1, :-1], pd.crosstab(*labels))
    noisy = sce.ClusterTreeDisplay.from_estimator(
        DBSCAN(), X, param_name="eps", param_range=[0.01, 0.8, 3]
    )
    assert noisy.sizes[0].tolist() == [90]


def test_one_colour_for_a_cluster_everywhere():
    bars = sce.CardinalityDisplay.from_predictions(NOISY).bar_
    colors = [to_hex(bar.get_facecolor()) for bar in bars]
    bands = sce.SilhouetteDisplay.from_predictions(X, NOISY).bands_[:3]
    ellipses = sce.ClusterScatterDisplay.from_predictions(X, NOISY).ellipses_
    points = sce.MagnitudeCardinalityDisplay.from_predictions(X, NOISY).scatter_
    assert len(set(colors)) == 3
    assert colors == [to_hex(band.get_facecolor()[0]) for band in bands]
    assert colors == [to_hex(ellipse.get_edgecolor()) for ellipse in ellipses]
    assert colors == [to_hex(color) for color in points.get_facecolor()]


@pytest.mark.parametrize("display", WITH_DATA)
@pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:matplotlib")
def test_users_text_stays_text(display):
    names = [r"$\bad{$", "_Ωмега", "x" * 200]
    shown = display.from_predictions(
        pd.DataFrame(X, columns=names[:2]), np.array(names)[y]
    )
    shown.figure_.canvas.draw()
    assert names[0] in [
        text.get_text() for text in shown.figure_.findobj(mpl.text.Text)
    ]


@pytest.mark.parametrize("display", WITH_DATA)
def test_weights_equal_repeated_rows(display):
    weights = 1 + np.arange(90) % 3
    a = display.from_predictions(X, y, sample_weight=weights)
    b = display.from_predictions(X.repeat(weights, 0), y.repeat(weights))
    if display is sce.ClusterScatterDisplay:
        np.testing.assert_allclose(a.ellipses_[0].width, b.ellipses_[0].width)
    for name in vars(a).keys() & {"magnitude", "separation", "mean", "means"}:
        np.testing.assert_allclose(getattr(a, name), getattr(b, name))


def test_artists_take_keywords_under_any_alias():
    shown = sce.MagnitudeCardinalityDisplay.from_estimator(
        KMEANS, X, line_kwargs={"lw": 7, "c": "red"}, scatter_kwargs={"color": "blue"}
    )
    assert (shown.line_.get_linewidth(), shown.line_.get_color()) == (7, "red")
    assert to_hex(shown.scatter_.get_facecolor()[0]) == "#0000ff"


def test_precomputed():
    D = cdist(X, X)
    model = DBSCAN(3, metric="precomputed").fit(D)
    report = sce.ClusterReportDisplay.from_estimator(model, D)
    assert list(report.displays) == ["Clusters", "Silhouettes", "Sizes"]
    assert report.displays["Silhouettes"].mean == close(metrics.silhouette_score(X, y))
    scatter = sce.ClusterScatterDisplay.from_estimator(model, D)
    assert scatter.axis_names == ["Principal coordinate 1", "Principal coordinate 2"]
    np.testing.assert_allclose(
        np.sort(cdist(scatter.points, scatter.points), None),
        np.sort(D, None),
        atol=1e-6,
    )
    magnitude = sce.MagnitudeDisplay.from_estimator(model, D).magnitude
    assert magnitude.sum() == close(sce.magnitude_loss(X, y))
    for display in (sce.SeparationDisplay, sce.ClusterProfileDisplay):
        with pytest.raises(ValueError, match="needs coordinates"):
            display.from_estimator(model, D)


@pytest.mark.slow
def test_report_without_clusters():
    data = np.random.default_rng(0).normal(size=(200, 3))
    report = sce.ClusterReportDisplay.from_estimator(
        sce.KSelector(random_state=0).fit(data), data
    )
    assert list(report.displays) == ["Clusters", "Sizes", "Choice"]
    assert (
        len(sce.ClusterReportDisplay.from_estimator(DBSCAN(0.01).fit(data), data).ax_)
        == 2
    )


@pytest.mark.slow
def test_everything_else_runs_without_matplotlib():
    program = (
        "import sys; sys.modules['matplotlib'] = None\n"
        "import skclustereval as sce\n"
        "print(sce.KSelector().fit([[0.0], [1.0], [2.0]]).n_clusters_)\n"
        "sce.CardinalityDisplay.from_predictions([0, 1])"
    )
    result = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True
    )
    assert result.stdout == "1\n" and "Displays need matplotlib" in result.stderr
