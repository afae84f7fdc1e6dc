"""How well does the default cluster real labelled data, beside the usual methods?

    python benchmarks/real.py --data FOLDER [--seeds N] [--output FILE]

FOLDER holds suite.tsv, and a suite.py whose cases() and load(case) read it. Each cell
is a mean adjusted Rand index. The default gets no range. The peers' figures are read
from suite.tsv, where each was told a range that holds the answer.
"""

import argparse
import runpy
import warnings
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from report import environment, publish, table
from shapes import by_each_rule
from sklearn.metrics import adjusted_rand_score

from skclustereval import ClusterSearch, KSelector

RECORDED = {
    "k-means, best possible k": "best_k",
    "k-means, told k": "told_k",
    "k-means, silhouette": "silhouette",
    "k-means, elbow (kneed)": "kneed",
    "k-means, Calinski-Harabasz": "calinski_harabasz",
    "Gaussian mixture, BIC": "mixture_bic",
    "Leiden": "leiden",
    "HDBSCAN": "hdbscan",
    "ISO-SPLIT": "isosplit",
}


def judge(X, y, seed):
    """Return the agreement of each of our own answers with the labels."""
    warnings.simplefilter("ignore")
    default = KSelector(random_state=seed).fit(X)
    levels = [
        adjusted_rand_score(y, default.candidate_labels_[i]) for i in default.levels_
    ]
    found = {"KSelector()": levels[0], "KSelector(), best of its levels": max(levels)}
    for name, labels in by_each_rule(ClusterSearch(random_state=seed).fit(X)).items():
        found[name] = adjusted_rand_score(y, labels)
    if seed == 0:
        labels = KSelector(criterion="valleys", random_state=0).fit_predict(X)
        found["KSelector(), valleys"] = adjusted_rand_score(y, labels)
    return found


def topics(folder, seeds):
    """Return the table for the sets with many overlapping topics."""
    rows = []
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as data:
            if "y" not in data or len(set(data["y"])) < 2:
                continue
            X, y = data["X"].astype("f4"), data["y"]
        cells = []
        for selector in (KSelector, ClusterSearch):
            fits = Parallel(n_jobs=-1)(
                delayed(selector(random_state=s).fit_predict)(X) for s in seeds
            )
            cells.append(", ".join(f"{adjusted_rand_score(y, z):.3f}" for z in fits))
        rows.append([path.stem, str(len(set(y))), *cells])
    return table(["Topics", "Classes", "KSelector()", "ClusterSearch()"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", required=True, help="the real suite's folder")
    parser.add_argument("--seeds", type=int, default=3, help="runs of the default")
    parser.add_argument("--output", help="write the table to this file")
    args = parser.parse_args()
    suite = runpy.run_path(Path(args.data, "suite.py"))
    cases, seeds = suite["cases"](), range(args.seeds)
    runs = [
        Parallel(n_jobs=-1)(delayed(judge)(*suite["load"](c), seed) for c in cases)
        for seed in seeds
    ]
    scores = {
        name: np.mean([[one[name] for one in run] for run in runs if name in run[0]], 0)
        for name in runs[0][0]
    }
    scores |= {
        name: np.array([float(c[key]) for c in cases]) for name, key in RECORDED.items()
    }
    kinds = np.array([case["kind"] for case in cases])
    names, sizes = np.unique(kinds, return_counts=True)
    header = ["Method", f"All ({len(cases)})", *map("{} ({})".format, names, sizes)]
    rows = [
        [name, f"{row.mean():.3f}", *(f"{row[kinds == k].mean():.2f}" for k in names)]
        for name, row in scores.items()
    ]
    by_seed = [
        f"``{name}`` by seed: "
        + ", ".join(f"{np.mean([one[name] for one in run]):.3f}" for run in runs)
        + ".\n"
        for name in ("KSelector()", "ClusterSearch()")
    ]
    many = topics(Path(args.data, "topics"), seeds)
    publish([table(header, rows), *by_seed, many, environment()], args.output)


if __name__ == "__main__":
    main()
