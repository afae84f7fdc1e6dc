"""Time every public function, scorer, criterion and display, beside the peers.

    python benchmarks/speed.py [--only PART] [--data FOLDER] [--output FILE]

Each time is the best of the calls that fit in 1.5 seconds. Where both sides return the
same quantity, the run fails unless they agree. The peers come with the benchmark extra.
"""

import argparse
import runpy
import warnings
from functools import cache, partial
from itertools import product
from pathlib import Path

import batteries
import matplotlib
import numpy as np
import peers
from report import environment, publish, table
from scipy import sparse
from sklearn import metrics
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from timing import best_time, peak_megabytes, seconds

import skclustereval as sce

KS = range(2, 21)
KMEANS = KMeans(random_state=0)
INDICES = {
    name: getattr(sce, f"{name}_score", None) or getattr(sce, f"{name}_loss")
    for name in sce.get_metric_names()
}


@cache
def blobs(n, d, k=10):
    return make_blobs(n, n_features=d, centers=k, cluster_std=2, random_state=n + d)


@cache
def fitted(n, d, k=10):
    return blobs(n, d, k)[0], KMeans(k, random_state=0).fit(blobs(n, d, k)[0])


def chosen(X, estimator=None, **settings):
    return sce.KSelector(estimator, random_state=0, **settings).fit(X).n_clusters_


def show(display, X, model, read=lambda shown: None, **settings):
    return read(display.from_estimator(model, X, **settings))


def search(X, scoring):
    grid = GridSearchCV(
        KMEANS, {"n_clusters": range(2, 7)}, scoring=scoring, cv=sce.NoSplit()
    )
    return grid.fit(X).best_score_


def comparisons():
    """Yield the work, its arguments, our function, and each peer with a tolerance."""
    sk, genie, utils = "scikit-learn", "genieclust", "data-science-utils"
    ours, theirs = sce.silhouette_score, metrics.silhouette_score
    both = [(sk, theirs, 1e-9), (genie, peers.genie_silhouette, 1e-6)]
    yield "silhouette", blobs(20_000, 16), ours, both
    floor = "its products and roots", peers.products_and_roots, None
    yield "silhouette", blobs(21_000, 14), ours, [both[0], floor]
    yield "silhouette", blobs(20_000, 128), ours, both[:1]
    X, y = blobs(10_000, 768)
    yield "silhouette, float32", (X.astype("f4"), y), ours, [(sk, theirs, 1e-6)]
    X, y = blobs(20_000, 384)
    for name, data, metric in [
        ("cosine silhouette", (X, y), "cosine"),
        ("cosine silhouette, sparse", (sparse.csr_array(X * (X > 10)), y), "cosine"),
        ("Manhattan silhouette", blobs(20_000, 16), "manhattan"),
    ]:
        yield (
            name,
            data,
            partial(ours, metric=metric),
            [(sk, partial(theirs, metric=metric), 1e-9)],
        )
    yield "silhouette", blobs(200, 8, 4), ours, both

    for data in (blobs(1_000_000, 32, 20), blobs(200, 8, 4)):
        for name in ("calinski_harabasz", "davies_bouldin"):
            rivals = [
                (sk, getattr(metrics, f"{name}_score"), 1e-9),
                (
                    genie,
                    getattr(peers, f"genie_{name}"),
                    1e-6 if name[0] == "c" else None,
                ),
            ]
            yield name.replace("_", "-").title(), data, INDICES[name], rivals
    large = blobs(1_000_000, 32, 20)
    rival = f"{sk}'s Calinski-Harabasz", metrics.calinski_harabasz_score, None
    yield "projected separation", large, sce.projected_separation_score, [rival]
    yield "Dunn", blobs(20_000, 8), sce.dunn_score, [(genie, peers.genie_dunn, 1e-6)]
    # Ties in the spanning tree are broken differently, so the values are not the same.
    yield "DBCV", blobs(20_000, 8), sce.dbcv_score, [("hdbscan", peers.dbcv, None)]

    large, bars = fitted(1_000_000, 32, 20), [(utils, peers.magnitude_bars, 1e-3)]
    yield (
        "magnitude",
        large,
        lambda X, m: sce.magnitude_loss(X, m.labels_, centers=m.cluster_centers_),
        bars,
    )
    total = partial(
        show, sce.MagnitudeDisplay, read=lambda shown: shown.magnitude.sum()
    )
    yield "MagnitudeDisplay", large, total, bars
    for display, peer in [
        (sce.MagnitudeCardinalityDisplay, peers.magnitude_cardinality),
        (sce.CardinalityDisplay, peers.cardinality_bars),
    ]:
        yield display.__name__, large, partial(show, display), [(utils, peer, None)]
    data, mean = (
        fitted(20_000, 16),
        partial(show, sce.SilhouetteDisplay, read=lambda shown: shown.mean),
    )
    yield (
        "SilhouetteDisplay",
        data,
        mean,
        [("yellowbrick", peers.silhouette_plot, 1e-9)],
    )
    elbow = partial(
        show, sce.SelectionCurveDisplay, param_range=KS, criterion="inertia"
    )
    yield (
        "elbow plot, k = 2 to 20",
        data,
        elbow,
        [("yellowbrick", partial(peers.elbow_plot, ks=KS), None)],
    )
    yield (
        "GridSearchCV with silhouette_scorer",
        data[:1],
        partial(search, scoring=sce.silhouette_scorer),
        [
            (
                "own scorer",
                partial(search, scoring=lambda m, X: theirs(X, m.predict(X))),
                1e-9,
            )
        ],
    )

    sweep = partial(chosen, param_range=KS, criterion="silhouette")
    loop = [("hand loop", partial(peers.loop, ks=KS), 0)]
    yield "KSelector, KMeans, silhouette", (data[0], KMEANS), sweep, loop
    yield (
        "KSelector, Ward, silhouette",
        (blobs(8000, 16)[0], AgglomerativeClustering()),
        sweep,
        loop,
    )
    loop = partial(
        peers.loop, model=KMEANS, ks=KS, score=metrics.calinski_harabasz_score
    )
    yield "KSelector()", blobs(1_000_000, 16)[:1], chosen, [("hand loop", loop, None)]
    portfolio = sce.ClusterSearch(random_state=0).fit
    for size in [(300, 8, 4), (5000, 32), (200_000, 16)]:
        yield (
            "ClusterSearch()",
            blobs(*size)[:1],
            portfolio,
            [("KSelector()", chosen, None)],
        )
    for size in [(300, 8, 4), (100_000, 16)]:
        page = partial(show, sce.ClusterReport, read=sce.ClusterReport.html)
        figure = "ClusterReportDisplay", partial(show, sce.ClusterReportDisplay), None
        yield "ClusterReport", fitted(*size), page, [figure]
    losses = partial(chosen, param_range=KS, criterion="inertia")
    restarts = partial(losses, estimator=KMeans(n_init=10))
    yield "KSelector(), inertia", data[:1], losses, [("n_init=10", restarts, 0)]
    models = {"KMeans": KMEANS, "Ward": AgglomerativeClustering()}
    for criterion, name in product(["gap", "stability"], models):
        run = partial(chosen, param_range=range(2, 13), criterion=criterion)
        data, serial = (blobs(2000, 8)[0], models[name]), [("n_jobs=1", run, 0)]
        yield f"{criterion}, {name}, n_jobs=2", data, partial(run, n_jobs=2), serial


def beside_peers():
    rows = []
    for work, args, ours, rivals in comparisons():
        ours(*args)  # starts any worker processes
        (time, value), peak = (
            best_time(partial(ours, *args)),
            peak_megabytes(partial(ours, *args)),
        )
        size = "{:,} x {}".format(*args[0].shape)
        for name, peer, tolerance in rivals:
            peer_time, peer_value = best_time(partial(peer, *args))
            if tolerance is not None:
                np.testing.assert_allclose(
                    value, peer_value, rtol=tolerance, err_msg=work
                )
            speedup = f"{peer_time / time:.3g}x"
            rows.append(
                [
                    work,
                    size,
                    seconds(time),
                    f"{peak:.0f}",
                    name,
                    seconds(peer_time),
                    speedup,
                ]
            )
    return table(["Work", "Size", "Time", "MB", "Peer", "Its time", "Speed-up"], rows)


def many_clusters():
    rows = []
    for n, d, k, peer in [
        (50_000, 128, 400, peers.kmeans_told_k),
        (60_000, 96, 450, peers.kmeans_told_k),
        (120_000, 64, 1000, peers.kmeans_told_k),
        (150_000, 256, 300, peers.kmeans_told_k),
        (80_000, 768, 200, peers.kmeans_told_k),
        (1_000_000, 384, 2000, peers.ten_lloyd_steps),
    ]:
        X, y = batteries.embeddings(n, d, k, 1000)
        ours = partial(sce.KSelector(random_state=0).fit_predict, X)
        (time, labels), peak = best_time(ours), peak_megabytes(ours)
        peer_time, theirs = best_time(partial(peer, X, y))
        aris = [f"{metrics.adjusted_rand_score(y, z):.3f}" for z in (labels, theirs)]
        own = [labels.max() + 1, aris[0], seconds(time), f"{peak:.0f}"]
        other = [peer.__name__.replace("_", " "), aris[1], seconds(peer_time)]
        rows.append([f"{n:,} x {d}", k, *own, *other, f"{peer_time / time:.3g}x"])
    header = ["KSelector() on", "k", "Found", "ARI", "Time", "MB"]
    return table([*header, "Peer", "Its ARI", "Its time", "Speed-up"], rows)


def real_sets(folder):
    """Time both selectors, and the usual loop over the peers' range."""
    suite = runpy.run_path(Path(folder, "suite.py"))
    sets = list(map(suite["load"], suite["cases"]()))
    groups = {
        "1,400 rows or more": [(X, y) for X, y in sets if len(y) >= 1400],
        "Every fourth smaller one": [(X, y) for X, y in sets if len(y) < 1400][::4],
    }
    rows = []
    for name, group in groups.items():
        times = []
        for X, y in group:
            top = next((top for top in (12, 25) if top > 1.1 * len(set(y))), 60)
            calls = (
                partial(chosen, X),
                partial(sce.ClusterSearch(random_state=0).fit, X),
                partial(peers.loop, X, KMEANS, range(2, min(top, len(y) - 1) + 1)),
            )
            times.append([best_time(call, 1e-9)[0] for call in calls])
        ours, search, theirs = np.sum(times, axis=0)
        cells = map(seconds, (ours, search, theirs))
        rows.append([name, len(group), *cells, f"{theirs / ours:.3g}x"])
    header = ["Real sets", "Number", "KSelector()", "ClusterSearch()", "Hand loop"]
    return table([*header, "Speed-up"], rows)


def public_calls():
    """Yield a name, a function of (X, fitted KMeans), and its usual number of rows."""
    quadratic = {
        "assortativity",
        "c_index",
        "modularity",
        "connectivity",
        "dbcv",
        "dunn",
        "point_biserial",
        "silhouette",
    }
    for name, func in INDICES.items():
        usual = 2000 if name == "c_index" else 5000 if name in quadratic else 100_000
        scorer = sce.make_cluster_scorer(name)
        yield func.__name__, lambda X, m, f=func: f(X, m.labels_), usual
        yield f"{name} scorer", lambda X, m, s=scorer: s(m, X), usual
        if name == "s_dbw":  # undefined in this many columns, so it chooses nothing
            continue
        yield (
            f"{name} criterion",
            lambda X, m, c=name: chosen(X, m, param_range=range(2, 7), criterion=c),
            usual,
        )
    for func, usual in [
        (sce.silhouette_samples, 5000),
        (sce.dbcv_clusters, 5000),
        (sce.projected_separation_matrix, 100_000),
        (sce.cluster_summary, 100_000),
        (sce.describe_clusters, 100_000),
        (sce.evaluate_clustering, 10_000),
    ]:
        yield func.__name__, lambda X, m, f=func: f(X, m.labels_), usual
    yield (
        "rank_clusterings",
        lambda X, m: sce.rank_clusterings(X, [m.labels_, m.labels_ // 2]),
        100_000,
    )
    yield (
        "compare_clusterings",
        lambda X, m: sce.compare_clusterings(m.labels_, m.labels_ // 2),
        100_000,
    )
    yield "cluster_drift", lambda X, m: sce.cluster_drift(m, X[::2], X[1::2]), 100_000
    yield "DriftDisplay", lambda X, m: sce.DriftDisplay.from_estimator(m, X, X), 100_000
    yield "consensus_matrix", lambda X, m: sce.consensus_matrix(m, X), 5000
    yield "auto_scorer", lambda X, m: sce.auto_scorer(m, X), 100_000
    yield (
        "ClusterSearch()",
        lambda X, m: sce.ClusterSearch(random_state=0).fit(X),
        20_000,
    )
    yield (
        "ClusterReport",
        partial(show, sce.ClusterReport, read=sce.ClusterReport.html),
        100_000,
    )
    yield (
        "silhouette, Gower",
        lambda X, m: sce.silhouette_score(X, m.labels_, metric="gower"),
        2000,
    )
    yield "hopkins_score", lambda X, m: sce.hopkins_score(X, random_state=0), 20_000
    yield "cluster_stability", lambda X, m: sce.cluster_stability(m, X), 5000
    for name in ("auto", "bic", "gap", "stability", "consensus", "prediction_strength"):
        usual = 100_000 if name in ("auto", "bic") else 5000
        yield (
            f"{name} criterion",
            lambda X, m, c=name: chosen(X, m, param_range=range(2, 7), criterion=c),
            usual,
        )
    for name in sce.__all__:
        if name.endswith("Display") and name not in (
            "KDistanceDisplay",
            "DriftDisplay",
        ):
            settings = (
                {"param_range": range(2, 7)}
                if hasattr(getattr(sce, name), "from_selector")
                else {}
            )
            yield name, partial(show, getattr(sce, name), **settings), 100_000


def everything():
    rows = []
    for name, func, usual in public_calls():
        row = [
            name,
            seconds(best_time(partial(func, *fitted(200, 16, 4)), 0.2)[0]),
            f"{usual:,}",
        ]
        for n in (usual, 10 * usual):
            call = partial(func, *fitted(n, 16))
            row += [seconds(best_time(call, 0.2)[0]), f"{peak_megabytes(call):.0f}"]
        rows.append(row)
    return table(["Call", "200 rows", "n", "n rows", "MB", "10 n rows", "MB"], rows)


def memory():
    rows = []
    for k in (10, 5000):
        call = partial(sce.silhouette_score, *blobs(200_000, 16, k))
        time, _ = best_time(call)
        rows.append(
            [
                f"200,000 x 16, {k:,} clusters",
                seconds(time),
                f"{peak_megabytes(call):.0f}",
            ]
        )
    return table(["Exact silhouette", "Time", "MB"], rows)


def main():
    parts = {
        "peers": beside_peers,
        "many": many_clusters,
        "everything": everything,
        "memory": memory,
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--data", help="the real suite's folder")
    parser.add_argument("--output", help="write the tables to this file")
    args = parser.parse_args()
    matplotlib.use("Agg")
    warnings.simplefilter("ignore")
    tables = [part() for name, part in parts.items() if args.only in (None, name)]
    tables += [real_sets(args.data)] if args.data else []
    versions = environment("genieclust", "hdbscan", "yellowbrick", "data-science-utils")
    publish([*tables, versions], args.output)


if __name__ == "__main__":
    main()
