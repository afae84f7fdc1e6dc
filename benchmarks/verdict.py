"""Can the verdict be trusted, on whole clusterings and on single boundaries?

    python benchmarks/verdict.py [--data FOLDER] [--output FILE]

FOLDER is the real suite's, as for real.py.
"""

import argparse
import runpy
import warnings
from pathlib import Path

import batteries
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from report import environment, publish, table
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from skclustereval import (
    ClusterSearch,
    KSelector,
    cluster_boundaries,
    projected_separation_matrix,
)

VERDICTS = ["separated", "overlapping", "continuous", "none"]
# A split is judged if both sides have this many rows, of which this share is one class.
LEAST_ROWS, PURE = 15, 0.8


def verdict(selector, X, metric=None, y=None):
    """Return the verdict, or None if the clusters do not agree with the classes `y`."""
    warnings.simplefilter("ignore")
    fitted = selector(metric=metric, random_state=0).fit(X)
    agrees = y is None or adjusted_rand_score(y, fitted.labels_) >= 0.7
    return fitted.structure_ if agrees else None


def weakest_boundaries(X, y):
    """Return, for each cluster and measure, the least value and its truth."""
    y = np.unique(y, return_inverse=True)[1]
    found = []
    for k in (y.max() + 1, int(np.ceil(1.5 * (y.max() + 1)))):
        labels = KMeans(k, n_init=3, random_state=0).fit_predict(X)
        counts = pd.crosstab(labels, y).to_numpy()
        sizes = counts.sum(axis=1)
        is_clear = (sizes >= LEAST_ROWS) & (counts.max(axis=1) >= PURE * sizes)
        pairs = cluster_boundaries(X, labels, random_state=0)
        strengths = np.full((k, k), np.nan)
        strengths[pairs["label_a"], pairs["label_b"]] = pairs["strength"]
        separations = projected_separation_matrix(X, labels)
        np.fill_diagonal(separations, np.nan)
        measures = {
            "``strength``": np.fmin(strengths, strengths.T),
            "Projected separation": separations,
        }
        for name, values in measures.items():
            for a, b in enumerate(np.nanargmin(values, axis=1)):
                if is_clear[a] and is_clear[b]:
                    is_true = counts[a].argmax() != counts[b].argmax()
                    found.append((name, min(values[a, b], 1e9), is_true))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", help="the real suite's folder")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--output", help="write the tables to this file")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + 120)
    continua = [(batteries.continuum(seed).X,) for seed in seeds]
    groups = {
        "Continua, ``KSelector()``": (KSelector, continua),
        "Continua, ``ClusterSearch()``": (ClusterSearch, continua),
        "Independent columns": (KSelector, list(map(batteries.independent, seeds))),
    }
    real = []
    if args.data:
        suite = runpy.run_path(Path(args.data, "suite.py"))
        real = [suite["load"](case) for case in suite["cases"]()]
        groups["Real classes that were found"] = (
            KSelector,
            [(X, None, y) for X, y in real],
        )
    rows = []
    for name, (selector, cases) in groups.items():
        found = Parallel(n_jobs=-1)(delayed(verdict)(selector, *case) for case in cases)
        rows.append([name, *(str(found.count(word)) for word in VERDICTS)])
    tables = [table(["Data", *VERDICTS], rows)]
    if real:
        found = Parallel(n_jobs=-1)(delayed(weakest_boundaries)(*case) for case in real)
        splits = pd.DataFrame([row for own in found for row in own])
        rows = [
            [name, str(len(own)), f"{roc_auc_score(own[2], own[1]):.3f}"]
            for name, own in splits.groupby(0)
        ]
        tables.append(table(["Measure", "Splits", "AUC"], rows))
    publish([*tables, environment()], args.output)


if __name__ == "__main__":
    main()
