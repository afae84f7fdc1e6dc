"""Criteria that cluster resamples of the data and ask whether the clusters recur."""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.utils import _safe_indexing, check_scalar

from .._clusterer import (
    Clustering,
    can_predict,
    configured,
    fit_labels,
    own_metric,
    settings,
    weight_params,
)
from .._labelling import Labelling
from .._neighbors import nearest
from .._rows import Rows
from .._typing import Array, Data, Estimator, Seed
from .._validation import check_weights
from .criterion import Criterion, Table
from .fitting import COUNT_NAMES, Candidate, Fitter, fit_head, seeded
from .rules import select_threshold
from .sweep import Sweep, draw_seed


def overlaps(a: Array, b: Array, weights: Array, shape: tuple[int, int]) -> Array:
    """Return the weight that each cluster of `a` shares with each cluster of `b`."""
    table = sparse.coo_array((weights, (a, b)), (shape[0] + 1, shape[1] + 1))
    return table.toarray()[:-1, :-1]  # the last codes are noise


def mean_and_error(samples: Array) -> tuple[Array, Array]:
    """Reduce the first axis, over the resamples that have a value."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # no value at all gives NaN
        count = np.count_nonzero(~np.isnan(samples), axis=0)
        return np.nanmean(samples, axis=0), np.nanstd(
            samples, axis=0, ddof=1
        ) / np.sqrt(count)


def _bootstrap_jaccards(
    fitter: Fitter,
    X: Data,
    values: Sequence,
    codes: Array,
    ks: Sequence[int],
    weights: Array,
    n_draws: int | None,
    rng: np.random.Generator,
    **params: Any,
) -> list[Array]:
    """Return, for each value, how well each of its clusters recurs in one resample."""
    present = np.flatnonzero(weights)
    index = np.unique(rng.choice(present, min(n_draws or len(present), len(present))))
    result = []
    for fit, before, k in zip(
        fitter.fit_subset(X, params, index, values), codes, ks, strict=True
    ):
        if fit.error:
            result.append(np.full(k, np.nan))
            continue
        after = Labelling(fit.labels, weights[index])
        sizes = np.bincount(before[index], weights[index], k + 1)[:k]
        shared = overlaps(before[index], after.codes, weights[index], (k, after.k))
        best = (shared / (sizes[:, None] + after.sizes - shared)).max(axis=1, initial=0)
        result.append(np.where(sizes > 0, best, np.nan))
    return result


def _jaccards(
    sweep: Sweep,
    candidates: Sequence[Candidate],
    n_resamples: int,
    n_draws: int | None = None,
) -> list[Array]:
    """Return each candidate's Jaccard similarities, of shape (resamples, clusters)."""
    weights = check_weights(sweep.weights, sweep.n_rows)
    labellings = [Labelling(candidate.labels, weights) for candidate in candidates]
    codes = np.array([labelling.codes for labelling in labellings], dtype=np.int32)
    values, ks = (
        [c.value for c in candidates],
        [labelling.k for labelling in labellings],
    )
    tasks = [
        (sweep.fitter, sweep.X, values, codes, ks, weights, n_draws, sweep.rng(i))
        for i in range(n_resamples)
    ]
    results = sweep.run("resamples", _bootstrap_jaccards, tasks, **sweep.params)
    return [np.array(samples) for samples in zip(*results, strict=True)]


def resampled_jaccards(
    estimator: Estimator,
    X: Data,
    n_resamples: int,
    sample_weight: Data,
    n_jobs: int | None,
    random_state: Seed,
    sample_size: int | None = None,
) -> tuple[Labelling, Array, int]:
    """Return the clusters, their Jaccard similarities, and the rows drawn for each."""
    check_scalar(n_resamples, "n_resamples", Integral, min_val=2)
    seed = draw_seed(random_state)
    try:
        clustering = Clustering.of(estimator, X)
        labels = clustering.fitted_labels()
    except NotFittedError:
        last, X, _ = fit_head(seeded(estimator, seed), X, None, {})
        labels = fit_labels(last, X, weight_params(last, sample_weight))
        clustering = Clustering.of(last, X)
    clusterer = clustering.clusterer
    sweep = Sweep(
        Fitter(seeded(configured(clusterer), seed), None),
        clustering.transformed,
        weight_params(clusterer, sample_weight),
        weights=sample_weight,
        seed=seed,
        n_jobs=n_jobs,
    )
    told_k = any(settings(clusterer).get(name) for name in COUNT_NAMES)
    n_drawn = min(sample_size, sweep.n_rows) if sample_size and told_k else sweep.n_rows
    (jaccards,) = _jaccards(
        sweep, [Candidate(None, clusterer, labels, 0)], n_resamples, n_drawn
    )
    if jaccards.size and np.isnan(jaccards).all():
        raise ValueError(
            f"{type(clusterer).__name__} could not be fitted on any resample."
        )
    return Labelling(labels, sample_weight), jaccards, n_drawn


def cluster_stability(
    estimator: Estimator,
    X: Data,
    *,
    n_resamples: int = 50,
    sample_weight: Data = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Array:
    """Compute how reliably each cluster is found again in resamples of the data.

    Each bootstrap resample, without its repeats, is clustered anew, and each cluster is
    matched to its most similar new one by Jaccard similarity. A mean of 0.5 or less
    marks a dissolved cluster, and 0.85 or more a highly stable one. A stable cluster
    need not be separated: k-means cuts a long ellipse at the same place every time.

    Parameters
    ----------
    estimator : estimator
        A clusterer, or a Pipeline, :class:`KSelector` or search around one. If it is
        fitted, its own clusters are rated; if not, those of a clone. Only the clusterer
        is fitted on the resamples.
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The data.
    n_resamples : int, default=50
        The number of resamples.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights for the fits and the similarities. Rows are drawn with equal chances.
    n_jobs : int, default=None
        The number of resamples to cluster in parallel.
    random_state : int, RandomState instance or None, default=None
        Seeds the resamples, and a clusterer that has no seed.

    Returns
    -------
    jaccard : ndarray of shape (n_clusters,)
        The mean similarity of each cluster, in sorted label order, without noise.

    References
    ----------
    C. Hennig (2007). Cluster-wise assessment of cluster stability. Computational
    Statistics and Data Analysis 52(1).

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> from skclustereval import cluster_stability
    >>> X, _ = make_blobs(150, n_features=4, centers=3, random_state=0)
    >>> cluster_stability(KMeans(3), X, n_resamples=10, random_state=0)
    array([1., 1., 1.])
    """
    _, jaccards, _ = resampled_jaccards(
        estimator, X, n_resamples, sample_weight, n_jobs, random_state
    )
    return mean_and_error(jaccards)[0]


class _Resampled(Criterion):
    """A share from 0 to 1, which the chosen candidate must keep above `threshold`."""

    threshold: float

    def check(self, sweep: Sweep) -> None:
        """Validate the settings."""
        check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)
        for name, value in self.get_params().items():
            if name.startswith("n_"):
                check_scalar(value, name, Integral, min_val=2)

    def _columns(self, samples: Any) -> dict[str, Any]:
        mean, error = mean_and_error(np.asarray(samples))
        return {self.name: mean, f"{self.name}_se": error}

    def choose(self, table: Table) -> int:
        """Apply :func:`select_threshold`."""
        return select_threshold(table, threshold=self.threshold)


class Stability(_Resampled):
    """The stability of the least stable cluster, as a criterion for :class:`KSelector`.

    It is the minimum of :func:`cluster_stability`, and undefined for one cluster. The
    default rule takes the most clusters that reach `threshold`. It adds the columns
    ``stability`` and ``stability_se``.

    Parameters
    ----------
    n_resamples : int, default=20
        The number of resamples. Each is clustered for every candidate.
    threshold : float, default=0.85
        The mean Jaccard similarity that every cluster must reach.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustereval import KSelector, Stability
    >>> X, _ = make_blobs(150, n_features=4, centers=3, random_state=0)
    >>> KSelector(criterion=Stability(10), random_state=0).fit(X).n_clusters_
    3
    """

    name = "stability"
    first_count = 2

    def __init__(self, n_resamples: int = 20, threshold: float = 0.85) -> None:
        self.n_resamples = n_resamples
        self.threshold = threshold

    def measure(self, sweep: Sweep, candidates: Sequence[Candidate]) -> dict[str, Any]:
        """Return the stability for a batch of candidates."""
        weakest = []
        for jaccards in _jaccards(sweep, candidates, self.n_resamples):
            if jaccards.shape[1] < 2:
                sweep.causes.add("there are fewer than two clusters")
                jaccards = np.full((self.n_resamples, 1), np.nan)
            weakest.append(
                jaccards[:, np.nan_to_num(mean_and_error(jaccards)[0], nan=2).argmin()]
            )
        return self._columns(np.transpose(weakest))


class PredictionStrength(_Resampled):
    """How well half the data predicts the rest's clusters, for :class:`KSelector`.

    Both halves are clustered. For each cluster of one half, the strength is the share
    of its pairs of rows that the other half's clustering also keeps together, and the
    weakest cluster counts. Rows are assigned by ``predict``, or else as their nearest
    row is. The default rule takes the most clusters that reach `threshold`. It adds the
    columns ``prediction_strength`` and ``prediction_strength_se``.

    Parameters
    ----------
    n_splits : int, default=10
        The number of random splits. Each is used in both directions.
    threshold : float, default=0.8
        The strength to reach.

    References
    ----------
    R. Tibshirani and G. Walther (2005). Cluster validation by prediction strength.
    Journal of Computational and Graphical Statistics 14(3).

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustereval import KSelector, PredictionStrength
    >>> X, _ = make_blobs(150, n_features=4, centers=3, random_state=0)
    >>> KSelector(criterion=PredictionStrength(5), random_state=0).fit(X).n_clusters_
    3
    """

    name = "prediction_strength"

    def __init__(self, n_splits: int = 10, threshold: float = 0.8) -> None:
        self.n_splits = n_splits
        self.threshold = threshold

    def measure(self, sweep: Sweep, candidates: Sequence[Candidate]) -> dict[str, Any]:
        """Return the prediction strength for a batch of candidates."""
        values, weights = (
            [c.value for c in candidates],
            check_weights(sweep.weights, sweep.n_rows),
        )
        tasks = [
            (sweep.fitter, sweep.X, values, weights, sweep.rng(i))
            for i in range(self.n_splits)
        ]
        return self._columns(
            list(sweep.run("splits", _split_strengths, tasks, **sweep.params))
        )


def _split_strengths(
    fitter: Fitter,
    X: Data,
    values: Sequence,
    weights: Array,
    rng: np.random.Generator,
    **params: Any,
) -> Array:
    """Return each value's prediction strength on one split."""
    halves = np.array_split(rng.permutation(np.flatnonzero(weights)), 2)
    fits = [list(fitter.fit_subset(X, params, half, values)) for half in halves]
    predicts = can_predict(fitter.clusterer)
    rows = None if predicts else Rows(X, None, *own_metric(fitter.clusterer))
    strengths = np.full((2, len(values)), np.nan)
    for side, (train, test) in enumerate([halves, halves[::-1]]):
        target = (
            _safe_indexing(X, test)
            if rows is None
            else nearest(rows, train, test, 1)[1][:, 0]
        )
        for i, (teacher, pupil) in enumerate(
            zip(fits[side], fits[1 - side], strict=True)
        ):
            if not (teacher.error or pupil.error):
                guess = (
                    teacher.estimator.predict(target)
                    if predicts
                    else teacher.labels[target]
                )
                strengths[side, i] = _strength(pupil.labels, guess, weights[test])
    return strengths.mean(axis=0)


def _strength(labels: Array, predicted: Array, weights: Array) -> float:
    """Return the least share of a cluster's pairs that `predicted` keeps together."""
    own, guess = Labelling(labels, weights), Labelling(predicted, weights)
    if own.k == 0:
        return np.nan
    shared = overlaps(own.codes, guess.codes, weights, (own.k, guess.k))
    together = (shared**2).sum(axis=1) - own.sum_by_cluster(guess.weights)
    pairs = own.sizes**2 - own.sum_by_cluster(weights)
    return (together / np.where(pairs > 1e-12 * own.sizes**2, pairs, np.inf)).min()
