"""How much do a few answers help, and how good are the scores of single rows?

    python benchmarks/steering.py --data FOLDER [--output FILE]

FOLDER is the real suite's, as for real.py.
"""

import argparse
import copy
import runpy
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from report import environment, publish, table
from sklearn.metrics import adjusted_rand_score, euclidean_distances, roc_auc_score

from skclustereval import ClusterSearch, KSelector


def answered(search, y, n_answers, error, rng):
    """Return a copy that has had its questions answered, and the seconds a round."""
    search = copy.deepcopy(search)
    start = time.perf_counter()
    for _ in range(n_answers):
        ((a, b),) = search.ask()
        is_same = (y[a] == y[b]) != (rng.random() < error)
        search.tell(**{"same" if is_same else "different": [(a, b)]})
    return search, (time.perf_counter() - start) / n_answers


def steer(X, y):
    """Return the adjusted Rand index after each kind of help."""
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    y = np.unique(y, return_inverse=True)[1]
    search = ClusterSearch(random_state=0).fit(X)
    after_ten, seconds = answered(search, y, 10, 0, rng)
    is_known = rng.permutation(len(y)) < 20
    searches = {
        "No answers": search,
        "10 answers": after_ten,
        "20 answers, a tenth of them wrong": answered(search, y, 20, 0.1, rng)[0],
        "20 labelled rows": copy.deepcopy(search).tell(
            labels=np.where(is_known, y, -1)
        ),
    }
    found = {
        f"Adjusted Rand index: {name.lower()}": adjusted_rand_score(y, one.labels_)
        for name, one in searches.items()
    }
    return found | {"Seconds for one ``ask`` and ``tell``": seconds}


def score_rows(X, y):
    """Return how well wrong rows, and the rows of an unseen class, are found."""
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    y = np.unique(y, return_inverse=True)[1]
    found = {}
    selector = KSelector(random_state=0).fit(X)
    majority = pd.crosstab(selector.labels_, y).to_numpy().argmax(axis=1)
    is_wrong = majority[selector.labels_] != y
    if selector.n_clusters_ > 1 and is_wrong.sum() >= 5:
        nearest = np.sort(selector.transform(X), axis=1)
        doubts = {
            "``predict_proba``": -selector.predict_proba(X).max(axis=1),
            "margin between two centres": nearest[:, 0] - nearest[:, 1],
        }
        for name, doubt in doubts.items():
            found[f"AUC for misassigned rows: {name}"] = roc_auc_score(is_wrong, doubt)

    is_novel = y == rng.integers(y.max() + 1)
    is_fitted = ~is_novel & (rng.random(len(y)) < 0.7)
    selector.fit(X[is_fitted])
    new, is_novel = X[~is_fitted], is_novel[~is_fitted]
    p_values = selector.score_samples(new)
    oddities = {
        "``score_samples``": -p_values,
        "nearest centre": selector.transform(new).min(axis=1),
        "three nearest rows": np.sort(euclidean_distances(new, X[is_fitted]))[
            :, :3
        ].mean(axis=1),
    }
    for name, oddity in oddities.items():
        found[f"AUC for an unseen class: {name}"] = roc_auc_score(is_novel, oddity)
    found["Share of ordinary new rows below 0.05"] = np.mean(p_values[~is_novel] < 0.05)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", required=True, help="the real suite's folder")
    parser.add_argument("--output", help="write the table to this file")
    args = parser.parse_args()
    suite = runpy.run_path(Path(args.data, "suite.py"))
    cases = [suite["load"](case) for case in suite["cases"]()]
    rows = []
    for judge in (steer, score_rows):
        found = pd.DataFrame(Parallel(n_jobs=-1)(delayed(judge)(*c) for c in cases))
        rows += [
            [name, str(column.count()), f"{column.mean():.3f}"]
            for name, column in found.items()
        ]
    publish([table(["Measure", "Cases", "Mean"], rows), environment()], args.output)


if __name__ == "__main__":
    main()
