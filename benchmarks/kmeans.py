"""Is the default k-means search as good as ten starts at each k, and how much faster?

    python benchmarks/kmeans.py [--output FILE]

Both sweep k from 1 to 1.2 times the true number plus 6, on generated mixtures.
"""

import argparse
import time

import batteries
import numpy as np
from report import environment, publish, table

from skclustereval import KSelector


def sweep(estimator, case):
    ks = range(1, int(1.2 * case.answers[0]) + 7)
    selector = KSelector(
        estimator, param_range=ks, criterion="inertia", rule=lambda _: 1, random_state=0
    )
    started = time.perf_counter()
    return selector.fit(case.X).results_["inertia"], time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--output", help="write the table to this file")
    args = parser.parse_args()
    ratios = []
    for case in map(batteries.mixture, range(1000, 1050)):
        (ours, our_time), (theirs, their_time) = (
            sweep(None, case),
            sweep(case.clusterer, case),
        )
        ratios.append([np.mean(ours / theirs), our_time / their_time])
    rows = [
        [name, *(f"{value:.3f}" for value in np.quantile(column, [0, 0.5, 1]))]
        for name, column in zip(
            ["Mean inertia", "Time"], np.transpose(ratios), strict=True
        )
    ]
    header = ["Ratio to KMeans(n_init=10), 50 mixtures", "Least", "Median", "Greatest"]
    publish([table(header, rows), environment()], args.output)


if __name__ == "__main__":
    main()
