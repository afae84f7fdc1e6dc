"""What descriptions and the page say of data as analysts really hold it."""

import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs, make_moons
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

import skclustereval as sce
from skclustereval import ClusterReport, describe_clusters
from skclustereval._describe.text import shorten, shorten_all, width_of

rng = np.random.default_rng
X, y = make_blobs(300, centers=[[20, 500], [40, 500], [20, 520]], random_state=0)
TABLE = pd.DataFrame(X, columns=["age", "spend"])


def text_of(report):
    return re.sub(r"<style>.*?</style>|<[^>]+>", " ", report.html(), flags=re.DOTALL)


def random_texts(n_texts, n_words, length=10):
    words = rng(0).zipf(1.2, (n_texts, length)) % n_words
    return [" ".join(f"w{word}" for word in row) for row in words]


def test_a_rare_flag_that_is_far_more_frequent_is_named():
    labels = np.arange(10_000) % 4
    churned = rng(0).random(10_000) < np.where(labels == 0, 0.14, 0.01)
    found = describe_clusters(pd.DataFrame({"churned": churned}), labels)
    assert found["features"].tolist() == [["churned"], [], [], []]


def test_a_marker_among_sparse_counts_is_named():
    means = np.full((300, 40), 0.05)
    means[:, 0] = np.where(y == 0, 40, 4)
    counts = rng(0).poisson(means)
    for table in (counts, sparse.csr_array(counts)):
        assert describe_clusters(table, y)["features"][0] == ["Column 0"]


def test_random_labels_have_no_terms():
    found = describe_clusters(random_texts(1000, 3000), rng(1).integers(50, size=1000))
    assert not any(found["features"])


def test_masked_values_are_missing():
    values = np.ma.masked_equal(
        np.where(y == 0, -999, rng(0).random(300))[:, None], -999
    )
    assert "always missing" in describe_clusters(values, y)["description"][0]


def test_one_of_several_correlated_columns_is_named():
    amount = rng(0).normal(size=300) + 4 * (y == 0)
    table = pd.DataFrame(
        {f"copy {j}": amount + rng(j).normal(0, 0.2, 300) for j in range(1, 5)}
    )
    table["cash"] = rng(9).normal(size=300) + 2 * (y == 0)
    first, second = describe_clusters(table, y)["features"][0]
    assert first.startswith("copy") and second == "cash"


def test_a_cluster_is_set_against_the_most_similar_one():
    labels = np.arange(1200) % 6
    is_twin = labels < 2
    table = pd.DataFrame(rng(0).normal(size=(1200, 5)) + 9 * is_twin[:, None])
    table["visits"] = rng(1).normal(np.array([0, 2, -3, 5, -3, 5])[labels], 1)
    description = describe_clusters(table, labels)["description"][0]
    assert "beside the similar cluster 1, visits lower" in description


@pytest.mark.parametrize(
    "topics, term",
    [
        (
            ["今天天气很好我们去公园", "银行账户余额不足请充值"],
            "[银行账户余额不足请充值]{2}",
        ),
        (
            ["きょうはてんきがいいですね", "パスワードをリセットしたい"],
            "[パスワードをリセットしたい]{2}",
        ),
        (["आज मौसम अच्छा है", "किताबें पुस्तकालय विद्यार्थी"], "किताबें|पुस्तकालय|विद्यार्थी"),
        (["weather", "refund"], "refund"),
    ],
)
def test_terms_of_other_scripts_and_of_short_texts(topics, term):
    labels = np.arange(200) % 2
    texts = [f"{topics[label]} n{i}" for i, label in enumerate(labels)]
    report = ClusterReport.from_predictions(texts, labels)
    assert re.fullmatch(term, report.clusters["features"][1][0])


@pytest.mark.slow
def test_memory_follows_the_words():
    texts = [f"topic{i % 1000} u{i}a u{i}b u{i}c" for i in range(10_000)]
    tracemalloc.start()
    found = describe_clusters(texts, np.arange(10_000) % 1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found["features"][7] == ["topic7"]
    assert peak < 100e6


@pytest.mark.parametrize("data", [TABLE, X], ids=["frame", "array"])
def test_scaled_values_are_not_shown_beside_the_real_ones(data):
    report = ClusterReport.from_predictions(
        scale(X), y, data=data, feature_names=["age", "spend"]
    )
    assert "age high: mean 39.9 against 19.9" in report.clusters["description"][1]
    assert not re.search(r"-[01]\.\d", text_of(report))


def test_names_of_sparse_data():
    terms = sparse.csr_array(np.eye(3, 9)[y])
    report = ClusterReport.from_predictions(
        X, y, data=terms, feature_names=list("abcdefghi")
    )
    assert report.clusters["features"].tolist() == [["a"], ["b"], ["c"]]


def test_the_page_names_rows_by_the_index():
    table = TABLE.set_axis([f"C{i + 7000}" for i in range(300)])
    report = ClusterReport.from_predictions(table, y)
    position = report.clusters["typical_rows"][0][0]
    assert f"C{position + 7000}" in text_of(report)
    assert f"#{position}" not in text_of(report)


def test_outliers_and_noise_are_named():
    rows = np.vstack([X, [[90, 590]], rng(0).uniform(600, 700, (40, 2))])
    report = ClusterReport.from_predictions(rows, np.r_[y, 3, [-1] * 40])
    assert report.verdict[0].startswith("3 clusters in 341 rows, with 1 outlier and 40")
    assert report.clusters["is_outlier"].tolist() == [False, False, False, True]
    assert re.search(r"In no cluster\s+40 rows, 12%\s+Column 0 high", text_of(report))


def test_stability():
    model = KMeans(3, random_state=0).fit(X)
    assert ClusterReport.from_estimator(model, X).clusters["stability"].min() > 0.95
    report = ClusterReport.from_estimator(model, X, n_refits=0)
    assert np.isnan(report.clusters["stability"]).all()
    assert "stable" not in text_of(report)
    assert (
        ClusterReport.from_estimator(DBSCAN(2).fit(X), X).clusters["stability"].min()
        > 0.9
    )


def test_pieces_of_noise_are_no_natural_groups_and_unstable():
    rows = rng(0).normal(size=(300, 10))
    report = ClusterReport.from_estimator(KMeans(4, random_state=0).fit(rows), rows)
    assert (
        report.verdict[0] == "No natural groups in 300 rows, divided into 4 segments."
    )
    assert "unstable" in report.verdict[-1]
    text = text_of(report)
    assert "chance" not in text
    assert text.index("Notes for the analyst") < text.index("What to try")


def test_one_cluster_with_a_constant_column():
    report = ClusterReport.from_predictions(TABLE.assign(one=1.5), np.zeros(300, int))
    assert report.clusters["description"][0] == "there is no other cluster"


def test_outcomes_have_intervals_and_tests():
    churned = rng(0).random(300) < np.where(y == 0, 0.5, 0.05)
    table = TABLE.assign(churned=churned, luck=rng(1).normal(size=300))
    encoder = sce.TableEncoder(ignore=["churned", "luck"])
    model = make_pipeline(encoder, KMeans(3, random_state=0)).fit(table)
    labels = model.predict(table)
    for report in (
        ClusterReport.from_estimator(model, table),
        ClusterReport.from_predictions(TABLE, labels, data=table),
    ):
        flag, luck = report._findings.outcomes
        interval = stats.binomtest(churned[labels == 0].sum(), 100).proportion_ci(
            method="wilson"
        )
        assert (flag.lows[0], flag.highs[0]) == pytest.approx(tuple(interval))
        groups = [table["luck"][labels == c] for c in range(3)]
        assert luck.p_value == pytest.approx(stats.kruskal(*groups).pvalue, rel=0.02)
        assert luck.highs[0] == pytest.approx(
            stats.ttest_1samp(groups[0], 0).confidence_interval().high
        )
        assert "more than chance" in text_of(report) and "may be chance" in text_of(
            report
        )


def test_codes_are_described_as_the_encoder_reads_them():
    table = TABLE.assign(zip=np.array([101, 205, 990])[y])
    model = make_pipeline(
        sce.TableEncoder(categorical=["zip"]), KMeans(3, random_state=0)
    )
    assert "zip always 101" in text_of(
        ClusterReport.from_estimator(model.fit(table), table)
    )


def test_long_names_stay_distinct_and_wide_letters_count_double():
    names = [
        f"customer_satisfaction_{part}_rating_last_quarter" for part in ("web", "shop")
    ]
    first, second = shorten_all(names)
    assert "web" in first and "shop" in second
    assert width_of(shorten("客户" * 30, 36)) <= 36


def test_arabic_names_do_not_reorder_figures():
    age = "العمر"
    report = ClusterReport.from_predictions(TABLE.set_axis([age, "b"], axis=1), y)
    assert f"\u2067{age}\u2069 high" in report.html()


def test_a_graph_method_reports_on_new_rows_and_names_lie_on_their_clusters():
    rows, _ = make_moons(400, noise=0.05, random_state=0)
    search = sce.ClusterSearch(random_state=0).fit(rows)
    assert (
        ClusterReport.from_estimator(search, rows[:150]).clusters["cardinality"].sum()
        == 150
    )
    display = sce.ClusterScatterDisplay.from_estimator(search, rows)
    for text in display.text_:
        assert str(search.predict([text.get_position()])[0]) == text.get_text()


def test_many_clusters_are_grouped_and_linked():
    centers = [[100 * (i % 5), 8 * (i // 5)] for i in range(30)]
    rows, labels = make_blobs(900, centers=centers, random_state=0)
    report = ClusterReport.from_predictions(rows, labels)
    assert [len({c % 5 for c in group}) for group in report._findings.groups] == [1] * 5
    html = report.html()
    assert re.findall('href="#([^"]+)"', html) == re.findall(
        'article id="([^"]+)"', html
    )


def test_the_profile_shows_what_the_sentences_name():
    table = pd.DataFrame(rng(0).normal(size=(300, 30))).add_prefix("x")
    table["x3"] += 3 * (y == 0)
    table["x9"] = np.exp(
        8 * (table["x9"] + 3 * (y == 1))
    )  # ranks see this; means do not
    display = sce.ClusterProfileDisplay.from_predictions(table, y, max_features=2)
    assert sorted(display.features) == ["x3", "x9"]


def test_displays_take_data_and_an_embedding():
    model = KMeans(3, random_state=0).fit(scale(X))
    profile = sce.ClusterProfileDisplay.from_estimator(model, scale(X), data=TABLE)
    panels = sce.ClusterReportDisplay.from_estimator(model, scale(X), data=TABLE)
    for display in (profile, panels.displays["Profile"]):
        assert sorted(display.features) == ["age", "spend"]
        assert display.means.min() > 15
    scatter = sce.ClusterScatterDisplay.from_estimator(model, scale(X), embedding=-X)
    assert scatter.points.max() < 0
    with pytest.raises(ValueError, match="two columns"):
        sce.ClusterScatterDisplay.from_predictions(X, y, embedding=X[:, :1])
