"""Data sets whose number of clusters is known, for the accuracy benchmarks.

Each generator turns a seed into one `Case`. Seeds below 1000 are for development;
published figures use seeds from 1000 on.
"""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist, pdist
from sklearn import datasets
from sklearn.base import BaseEstimator
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.preprocessing import normalize, scale
from sklearn.utils import gen_batches

CLUSTERERS = {
    "kmeans": KMeans(n_init=10, random_state=0),
    "single": AgglomerativeClustering(linkage="single"),
    "spectral": SpectralClustering(affinity="nearest_neighbors", random_state=0),
}


@dataclass
class Case:
    name: str
    X: np.ndarray
    labellings: list[np.ndarray]  # each is a right answer; -1 is noise
    clusterer: BaseEstimator

    @property
    def answers(self):
        return sorted({len(np.unique(y[y >= 0])) for y in self.labellings})


def log_uniform(rng, low, high):
    return round(np.exp(rng.uniform(np.log(low), np.log(high))))


def place_centers(rng, k, d, apart):
    """Either the closest two centres are `apart`, or each is from its nearest."""
    if rng.random() < 0.5 and d > 3:
        centers = rng.normal(size=(k, d))
        return centers * apart / pdist(centers).min()
    centers = [np.zeros(d)]
    while len(centers) < k:
        step = rng.normal(size=d)
        new = centers[rng.integers(len(centers))] + apart * step / np.linalg.norm(step)
        if cdist([new], centers).min() > apart * 0.999:
            centers.append(new)
    return np.array(centers)


def mixture(seed):
    """2 to 50 clusters in 2 to 100 columns, 4 to 8 standard deviations apart."""
    rng = np.random.default_rng([1, seed])
    k, d = log_uniform(rng, 2, 50), log_uniform(rng, 2, 100)
    n, apart = log_uniform(rng, max(100, 20 * k), 5000), rng.uniform(4, 8)
    kind = ["plain", "unequal", "elongated", "heavy", "outliers"][seed % 5]
    shares = np.exp(rng.uniform(0, np.log(8), k)) if kind == "unequal" else np.ones(k)
    y = np.repeat(np.arange(k), np.maximum(n * shares / shares.sum(), 10).astype(int))
    X = rng.normal(size=(len(y), d))
    if kind == "elongated":  # one axis up to three times the others
        for c in range(k):
            axis = rng.normal(size=d)
            axis /= np.linalg.norm(axis)
            rows = X[y == c]
            X[y == c] = 0.7 * (rows + rng.uniform(0.5, 2) * np.outer(rows @ axis, axis))
    if kind == "heavy":  # Student's t with 4 degrees of freedom and unit variance
        X *= np.sqrt(2 / rng.chisquare(4, size=(len(y), 1)))
    X += place_centers(rng, k, d, apart)[y]
    if kind == "outliers":
        strays = rng.choice(len(y), max(2, len(y) // 100), replace=False)
        low, high = X.min(axis=0), X.max(axis=0)
        X[strays] = (low + high) / 2 + (high - low) * rng.uniform(
            -1, 1, (len(strays), d)
        )
        y[strays] = -1
    name = f"{kind} k={k} d={d} n={len(y)} apart={apart:.1f}"
    return Case(name, X, [y], CLUSTERERS["kmeans"])


def structureless(seed):
    """One cluster: symmetric or skewed, independent or with a real covariance."""
    rng = np.random.default_rng([2, seed])
    size = log_uniform(rng, 100, 5000), log_uniform(rng, 2, 100)

    def like_real():
        real = list(bundled())[seed // 8 % 4].X
        return rng.normal(size=(size[0], len(real))) @ (real - real.mean(axis=0))

    def mixed(X):
        return X @ rng.normal(size=(size[1],) * 2)

    kind, draw = [
        ("normal", lambda: rng.normal(size=size)),
        ("correlated", lambda: mixed(rng.normal(size=size))),
        ("uniform", lambda: rng.uniform(size=size)),
        ("student", lambda: rng.standard_t(3, size=size)),
        ("lognormal", lambda: rng.lognormal(size=size)),
        ("mixed exponential", lambda: mixed(rng.exponential(size=size))),
        ("real covariance", like_real),
        ("skewed real covariance", lambda: np.exp(0.7 * scale(like_real()))),
    ][seed % 8]
    X = draw()
    name = f"{kind} d={X.shape[1]} n={size[0]}"
    return Case(name, X, [np.zeros(len(X), int)], CLUSTERERS["kmeans"])


def draw_shape(rng, kind, n):
    if kind == "blobs":
        k = rng.integers(3, 8)
        y = rng.integers(k, size=n)
        return place_centers(rng, k, 2, rng.uniform(7, 12))[y] + rng.normal(
            size=(n, 2)
        ), y
    if kind == "moons":
        noise, state = rng.uniform(0.03, 0.08), int(rng.integers(2**31))
        return datasets.make_moons(n, noise=noise, random_state=state)
    k = rng.integers(2, 5 if kind == "rings" else 4)
    if kind == "rings":
        y = rng.choice(k, n, p=np.arange(1, k + 1) / (k * (k + 1) / 2))
        points = (y + 1) * np.exp(2j * np.pi * rng.random(n))
    else:
        y, along = rng.integers(k, size=n), np.sqrt(rng.uniform(0.1, 1, n))
        points = 1.25 * k * along * np.exp(2j * np.pi * (1.25 * along + y / k))
    X = np.c_[points.real, points.imag]
    return X + rng.normal(scale=rng.uniform(0.03, 0.1), size=X.shape), y


def shape(seed):
    """Rings, moons and spirals, for single linkage and spectral clustering."""
    rng = np.random.default_rng([3, seed])
    kind, method = (
        ["rings", "moons", "spirals"][seed % 3],
        ["single", "spectral"][seed % 2],
    )
    X, y = draw_shape(rng, kind, log_uniform(rng, 300, 2000))
    return Case(f"{kind} {method} n={len(X)}", X, [y], CLUSTERERS[method])


def noisy(seed, kinds=("blobs", "moons", "rings")):
    """Standardised shapes with 0% to 30% uniform background noise, for DBSCAN."""
    rng = np.random.default_rng([4, seed])
    kind, share = kinds[seed // 4 % len(kinds)], seed % 4 / 10
    n = log_uniform(rng, 500, 2000)
    X, y = draw_shape(rng, kind, round(n * (1 - share)))
    low, high = X.min(axis=0), X.max(axis=0)
    margin = 0.2 * (high - low)
    X = np.vstack([X, rng.uniform(low - margin, high + margin, (n - len(X), 2))])
    X = (X - X.mean(axis=0)) / X.std(axis=0).mean()
    y = np.r_[y, np.full(n - len(y), -1)]
    return Case(f"{kind} noise={share:.0%} n={n}", X, [y], DBSCAN())


EPS_RANGE = np.geomspace(0.02, 1, 30)


def embeddings(n, d, k, seed, spread=1.0):
    """Unit float32 rows in `k` separated clusters, whose sizes vary twentyfold."""
    rng = np.random.default_rng([5, seed])
    shares = np.exp(rng.uniform(0, np.log(20), k))
    y = rng.choice(k, n, p=shares / shares.sum())
    centers = rng.standard_normal((k, d), "f4")
    widths = spread * rng.uniform(0.4, 0.7, (k, 1)).astype("f4")
    X = np.empty((n, d), "f4")
    for rows in gen_batches(n, 10_000):
        noise = rng.standard_normal((len(y[rows]), d), "f4")
        X[rows] = normalize(centers[y[rows]] + widths[y[rows]] * noise)
    return X, y


def bundled():
    """The labelled sets that come with scikit-learn."""
    for name in ("iris", "wine", "breast_cancer", "digits"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        X = scale(X) if name in ("wine", "breast_cancer") else X
        yield Case(name, X, [y], CLUSTERERS["kmeans"])


def stored(path):
    """One set of a public suite, with all its labellings."""
    name = path.name.removesuffix(".data.gz")
    files = sorted(path.parent.glob(f"{name}.labels*.gz"))
    labellings = [np.loadtxt(file, dtype=int) - 1 for file in files]
    return Case(name, np.loadtxt(path), labellings, CLUSTERERS["kmeans"])


def public(folder, battery):
    """Sets of Gagolewski's clustering benchmark suite that `folder`/suite.tsv lists."""
    with Path(folder, "suite.tsv").open() as listing:
        rows = list(csv.DictReader(listing, delimiter="\t"))
    for row in rows:
        if row["battery"] == battery:
            case = stored(Path(folder, f"{row['name']}.data.gz"))
            X = scale(case.X) if row["standardize"] == "yes" else case.X
            yield Case(row["name"], X, case.labellings, CLUSTERERS[row["clusterer"]])


def _curve(rng, kind, n):
    """Return points along a curve of about unit size."""
    t = rng.random(n)
    if kind == "ring":
        return np.c_[np.cos(2 * np.pi * t), np.sin(2 * np.pi * t)]
    if kind == "arc":
        angle = rng.uniform(0.7, 1.6) * np.pi * t
        return np.c_[np.cos(angle), np.sin(angle)]
    if kind == "helix":
        angle = rng.uniform(2, 5) * np.pi * t
        return np.c_[np.cos(angle), np.sin(angle), 0.25 * angle]
    # A tree of straight branches, each of which starts at the end of an earlier one.
    n_branches = rng.integers(3, 6)
    steps = np.linalg.qr(rng.normal(size=(n_branches, n_branches)))[0]
    starts = np.zeros_like(steps)
    for i in range(1, n_branches):
        parent = (i - 1) // 2
        starts[i] = starts[parent] + steps[parent]
    branch = rng.integers(n_branches, size=n)
    return starts[branch] + t[:, None] * steps[branch]


def continuum(seed):
    """Connected data without a dip in its density, in 2 to 50 columns."""
    rng = np.random.default_rng([5, seed])
    kind = ["ring", "arc", "helix", "branches", "simplex", "items"][seed % 6]
    n, d = log_uniform(rng, 200, 3000), log_uniform(rng, 2, 50)
    if kind == "simplex":
        X = rng.dirichlet(np.ones(min(d + 1, rng.integers(3, 9))), n)
    elif kind == "items":
        d = max(d, 6)
        scores = rng.normal(size=(n, 1)) * rng.uniform(0.5, 1.2, d) + rng.normal(
            size=(n, d)
        )
        X = 1.0 * (scores > rng.normal(scale=0.5, size=d))
    else:
        X = _curve(rng, kind, n)
        d = max(d, X.shape[1])
        X = X @ np.linalg.qr(rng.normal(size=(d, X.shape[1])))[0].T
        X += rng.normal(scale=rng.uniform(0.02, 0.15), size=X.shape)
    name = f"{kind} d={X.shape[1]} n={n}"
    return Case(name, X, [np.zeros(n, int)], CLUSTERERS["kmeans"])


def independent(seed):
    """Return a table of independent columns, encoded in some way, and a metric."""
    rng = np.random.default_rng([6, seed])
    n, d = log_uniform(rng, 100, 3000), log_uniform(rng, 2, 15)

    def category(n_levels):
        shares = rng.dirichlet(np.full(n_levels, 2))
        return pd.Categorical(rng.choice(n_levels, n, p=shares))

    draws = [
        lambda: rng.normal(size=n),
        lambda: rng.normal(40, 10, n).round(),
        lambda: rng.lognormal(size=n),
        lambda: rng.binomial(4, rng.uniform(0.3, 0.7), n),
        lambda: category(2),
        lambda: category(rng.integers(3, 10)),
    ]
    table = pd.DataFrame({f"x{j}": draws[rng.integers(6)]() for j in range(d)})
    table = table.mask(rng.random((n, d)) < rng.choice([0, 0.05, 0.2]))
    metric = ["gower", "euclidean", "euclidean", "manhattan", "cosine"][seed % 5]
    if metric == "gower":
        return table, metric
    numbers = table.select_dtypes("number")
    table[list(numbers)] = (
        numbers.fillna(numbers.median()) - numbers.mean()
    ) / numbers.std()
    X = pd.get_dummies(table, drop_first=seed % 2 == 1).to_numpy(float)
    return scale(X) if seed % 5 == 2 else X, metric
