"""The page to send, as text and in a real browser."""

import pickle
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from common import X, y
from playwright.sync_api import sync_playwright
from sklearn.cluster import DBSCAN, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skclustereval import ClusterReport, KSelector

ATTACK = "<img src=x onerror=alert(1)></style>&amp;"
TABLE = pd.DataFrame(
    {"spend": X[:, 0], "visits": X[:, 1], "plan": np.where(y == 2, "free", "paid")}
)


def test_verdict_on_a_selector():
    iris = load_iris(as_frame=True).data
    selector = KSelector(random_state=0).fit(iris)
    report = ClusterReport.from_estimator(selector, iris)
    assert report.verdict[0] == "3 clusters in 150 rows, with no stray rows."
    assert "overlapping" in report.verdict[1]
    assert set(filter(str.isdigit, report.verdict[2])) == set(
        map(str, selector.labels_[50:])
    )
    coarse = ClusterReport.from_estimator(selector, iris, level=1)
    assert (len(coarse.clusters["label"]), coarse.structure) == (2, "separated")
    assert pickle.loads(pickle.dumps(report)).html() == report.html()


def test_strays_are_counted():
    rows = np.vstack([X, [[50, 50], [-50, 50]]])
    report = ClusterReport.from_estimator(DBSCAN(3).fit(rows), rows)
    assert report.verdict[0].startswith("3 clusters in 92 rows, with 2 stray rows")
    assert report.structure == "separated"


@pytest.mark.parametrize("model", [KSelector(), KMeans(4)])
@pytest.mark.slow
def test_advice_without_structure(model):
    cloud = np.random.default_rng(0).normal(size=(300, 3))
    report = ClusterReport.from_estimator(model.fit(cloud), cloud)
    assert report.structure == "none"
    assert report.verdict[0].startswith("No natural groups")
    assert "What to try" in report.html().partition("<footer>")[2]


@pytest.mark.parametrize("k", [1, 4, 6])
def test_structure_does_not_depend_on_a_poor_k(k):
    two, _ = make_blobs(600, centers=[[0, 0], [30, 0]], random_state=0)
    assert ClusterReport.from_estimator(KMeans(k).fit(two), two).structure != "none"


def test_other_rows_get_their_own_verdict():
    cloud = 10 * np.random.default_rng(0).random((300, 2))
    assert ClusterReport.from_estimator(KSelector().fit(X), cloud).structure == "none"


def test_weights_that_sum_to_one_and_named_columns():
    report = ClusterReport.from_predictions(
        X,
        y,
        data=TABLE[["plan"]],
        feature_names=["a", "b"],
        sample_weight=np.full(90, 1 / 90),
    )
    assert report.verdict[0].startswith("3 clusters in 90 rows")
    assert {"a", "b", "plan"} == set(report.clusters["features"].sum())


def test_a_pipeline_is_described_in_the_original_columns():
    columns = make_column_transformer(
        (StandardScaler(), ["spend", "visits"]), (OneHotEncoder(), ["plan"])
    )
    model = make_pipeline(columns, KMeans(3, n_init=3)).fit(TABLE)
    report = ClusterReport.from_estimator(model, TABLE, data=pd.DataFrame({"age": y}))
    assert "plan always free: 100% against 0%" in str(report)
    assert "age high" in str(report)
    assert "Transformed column" not in report.html()


def test_texts_are_quoted():
    topics = ["my card was stolen", "what is the loan rate", "the app will crash"]
    texts = [f"{topics[c]} ref{i}" for i, c in enumerate(y)]
    model = make_pipeline(TfidfVectorizer(), KMeans(3, n_init=5)).fit(texts)
    for report in (
        ClusterReport.from_estimator(model, texts),
        ClusterReport.from_predictions(X, y, data=pd.DataFrame({"text": texts})),
    ):
        assert "card, stolen" in str(report)
        assert report.html().count("<blockquote>my card was stolen ref") == 3


@pytest.mark.slow
def test_thousands_of_clusters_stay_under_two_megabytes():
    X, y = make_blobs(12_000, n_features=8, centers=3000, random_state=0)
    report = ClusterReport.from_predictions(X, y)
    assert len(report.html().encode()) < 2e6
    assert len(report.clusters["label"]) == 3000
    assert len(str(report).splitlines()) < 30


@pytest.mark.slow
def test_no_matplotlib_is_needed():
    code = (
        "import sys; sys.modules['matplotlib'] = None; import skclustereval as sce; "
        "print(sce.ClusterReport.from_predictions([[0], [1], [8], [9]], [0, 0, 1, 1])"
        ".html().count('<svg'))"
    )
    assert int(subprocess.check_output([sys.executable, "-c", code])) > 0


def test_data_must_have_the_same_rows():
    with pytest.raises(ValueError, match="the 90 rows of X, not 89"):
        ClusterReport.from_predictions(X, y, data=TABLE[1:])


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


OVERLAPS = """() => [...document.querySelectorAll("svg")].flatMap(svg => {
    const all = [...svg.querySelectorAll("text:not([transform])")];
    return all.flatMap((a, i) => all.slice(0, i).filter(b => {
        const [p, q] = [a.getBoundingClientRect(), b.getBoundingClientRect()];
        return Math.min(p.right, q.right) - Math.max(p.left, q.left) > 1 &&
            Math.min(p.bottom, q.bottom) - Math.max(p.top, q.top) > 0.3 * p.height;
    }).map(b => [a.textContent, b.textContent]));
})"""


@pytest.mark.parametrize("width", [360, 1200])
@pytest.mark.parametrize("n_clusters", [3, 50, 500])
@pytest.mark.slow
def test_in_a_browser(browser, tmp_path, width, n_clusters):
    X, y = make_blobs(3000, n_features=4, centers=n_clusters, random_state=0)
    labels = np.where(y == np.bincount(y).argmax(), ATTACK, y.astype(str))
    table = pd.DataFrame(X, columns=[ATTACK, "naïve 数", "x" * 200, "$a_b$"])
    data = pd.DataFrame({"plan": np.where(y == 0, ATTACK, "paid")})
    path, events = tmp_path / "report.html", []
    ClusterReport.from_predictions(table, labels, data=data).write_html(path)

    page = browser.new_page(viewport={"width": width, "height": 800})
    for event in ("request", "console", "pageerror", "dialog"):
        page.on(event, events.append)
    page.goto(path.as_uri())
    assert [getattr(event, "url", event) for event in events] == [path.as_uri()]
    assert page.inner_text("h1").count(f"{n_clusters} ") == 1
    assert page.locator("article").count() == n_clusters
    assert page.locator("img, script").count() == 0
    assert ATTACK in page.inner_text("body") and "naïve 数" in page.inner_text("body")
    assert page.evaluate(OVERLAPS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4, less its margins
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    page.close()


# A dark notebook, with the rules that JupyterLab has for tables in outputs.
HOST = """<meta charset="utf-8"><style>
body {background: #111; color: #fff; margin: 0}
.output, .output h1, .output h2, .output h3, .output a {color: #fff}
.output table {color: #fff; table-layout: fixed; font-size: 12px; margin: auto}
.output td, .output th, .output tr {text-align: right; max-width: none}
.output tbody tr:nth-child(odd) {background: #111}
.output tbody tr:nth-child(even) {background: #212121}
</style><div class="output">"""

FAULTS = r"""() => {
    const channels = color => color.match(/[\d.]+/g).map(Number);
    const light = rgb => rgb.slice(0, 3).map(v => v / 255)
        .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
        .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0);
    const behind = element => {
        if (!element) return [255, 255, 255];
        const color = getComputedStyle(element).backgroundColor;
        const [r, g, b, alpha = 1] = channels(color);
        const below = behind(element.parentElement);
        return [r, g, b].map((v, i) => alpha * v + (1 - alpha) * below[i]);
    };
    const faults = [];
    const walker = document.createTreeWalker(document.querySelector(".sce"), 4);
    while (walker.nextNode()) {
        const node = walker.currentNode, element = node.parentElement;
        const box = element.getBoundingClientRect();
        if (!box.width || !node.data.trim()) continue;
        const svg = element.closest("svg"), style = getComputedStyle(element);
        const ink = channels(svg ? style.fill : style.color);
        const lights = [light(ink), light(behind(element))];
        if ((Math.max(...lights) + 0.05) / (Math.min(...lights) + 0.05) < 4.5)
            faults.push(["contrast", node.data]);
        const range = document.createRange();
        range.selectNodeContents(node);
        const text = range.getBoundingClientRect();
        const frame = svg || element.closest("td, th, article, .sce");
        const room = frame.getBoundingClientRect();
        if (text.left < room.left - 1 || text.right > room.right + 1
            || text.top < room.top - 2)
            faults.push(["clipped", node.data]);
        for (const number of node.data.matchAll(/\d[\d,.]*\d/g)) {
            range.setStart(node, number.index);
            range.setEnd(node, number.index + number[0].length);
            if (new Set([...range.getClientRects()].map(r => r.top)).size > 1 && !svg)
                faults.push(["broken", node.data]);
        }
        const isIgnored = element.closest(".tex2jax_ignore.mathjax_ignore");
        if (node.data.includes("$") && !isIgnored)
            faults.push(["typeset", node.data]);
    }
    return faults;
}"""


@pytest.mark.slow
@pytest.mark.parametrize("n_clusters", [8, 20, 60])
def test_legible_in_a_dark_notebook_on_a_phone_and_on_paper(browser, n_clusters):
    X, y = make_blobs(1800, n_features=2, centers=n_clusters, random_state=0)
    table = pd.DataFrame(12_345 * X, columns=["from $10 to $20", "客户满意度" * 8])
    data = table.assign(churned=y % 3 == 0, income=1e6 * X[:, 0] ** 2)
    names = np.array([f"Young families in suburb {c}" for c in range(n_clusters)])
    report = ClusterReport.from_predictions(table, names[y], data=data)
    page = browser.new_page()
    page.set_content(HOST + report._repr_html_())
    for media, width in [("screen", 375), ("screen", 1200), ("print", 700)]:
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate(FAULTS) == []
        assert page.evaluate(OVERLAPS) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("th small").first.is_visible()
    assert page.pdf().startswith(b"%PDF")
    page.close()
