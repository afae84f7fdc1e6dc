"""What resamples make of one clustering: its stability, and the consensus."""

from numbers import Integral
from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.utils import check_scalar

from .._criteria.bootstrap import CONSENSUS_DRAWS, Bootstrap, bootstrap, consensus
from .._criteria.data import SearchData
from .._criteria.resampling import mean_and_error
from .._data.labelling import Labelling
from .._estimators.clusterer import fit_labels, seeded, settings, weight_params
from .._estimators.clustering import Clustering
from .._estimators.fitting import Candidate, ClustererFitter
from .._estimators.foreign import column_params
from .._estimators.parts import COUNT_NAMES, take_apart
from .._utils.progress import Progress
from .._utils.threads import keeps_filters, keeps_limits
from .._utils.typing import Array, Data, Estimator, Params, Seed
from .._utils.validation import check_unmasked, draw_seed


def resample_size(clusterer: Estimator, n_rows: int, sample_size: int | None) -> int:
    """Return how many rows each refit of a clusterer gets."""
    # A clusterer that goes by density finds other clusters among fewer rows.
    has_count = any(settings(clusterer).get(name) for name in COUNT_NAMES)
    return min(sample_size, n_rows) if sample_size and has_count else n_rows


@keeps_limits
@keeps_filters
def resampled(
    estimator: Estimator,
    X: Data,
    n_resamples: int,
    sample_weight: Data,
    n_jobs: int | None,
    random_state: Seed,
    sample_size: int | None = None,
    n_watched: int = 1,
) -> tuple[Labelling, Bootstrap, int]:
    """Return the clusters, what resamples make of them, and the rows drawn for each."""
    check_scalar(n_resamples, "n_resamples", Integral, min_val=2)
    check_unmasked(X, "X")
    seed = draw_seed(random_state)
    try:
        clustering = Clustering.of(estimator, X)
        labels = clustering.fitted_labels()
    except NotFittedError:
        parts = take_apart(estimator).unfitted(seed)
        X = parts.fit_steps(X)
        labels = fit_labels(
            parts.clusterer, X, weight_params(parts.clusterer, sample_weight)
        )
        clustering = Clustering.of(parts.clusterer, X)
    clusterer, n_rows = clustering.clusterer, len(labels)
    X = clustering.transformed
    progress = Progress()
    fit_params = weight_params(clusterer, sample_weight) | column_params(
        clusterer, X, {}
    )
    data = SearchData(
        X,
        ("euclidean", {}),  # resampling measures no distance
        sample_weight,
        seed,
        clusterer_input=X,
        _fitter=ClustererFitter(seeded(clusterer, seed)),
        _fit_params=fit_params,
        _n_jobs=n_jobs,
        _progress=progress,
    )
    n_drawn = resample_size(clusterer, n_rows, sample_size)
    found = bootstrap(
        data, [Candidate({}, clusterer, labels)], n_resamples, n_drawn, n_watched
    )
    if found.jaccards[0].size and len(progress.failures) == n_resamples:
        raise ValueError(
            f"{type(clusterer).__name__} could not be fitted on any resample: "
            f"{progress.failures[0][1]}."
        )
    progress.warn_of_failures()
    return Labelling(labels, sample_weight), found, n_drawn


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
    _, found, _ = resampled(
        estimator, X, n_resamples, sample_weight, n_jobs, random_state
    )
    return mean_and_error(found.jaccards[0])[0]


MAX_WATCHED = 10_000


def consensus_table(
    estimator: Estimator,
    X: Data,
    n_resamples: int,
    sample_size: int,
    sample_weight: Data,
    n_jobs: int | None,
    random_state: Seed,
) -> Params:
    """Return the consensus among some rows, with their positions and clusters."""
    check_scalar(sample_size, "sample_size", Integral, min_val=2, max_val=MAX_WATCHED)
    found, resamples, _ = resampled(
        estimator,
        X,
        n_resamples,
        sample_weight,
        n_jobs,
        random_state,
        CONSENSUS_DRAWS,
        sample_size,
    )
    rows = resamples.watched
    return {
        "consensus": consensus(resamples.codes[0]),
        "rows": rows,
        "labels": found.classes,
        "codes": found.codes[rows],
        "remark": f"{len(rows):,} of {len(found.codes):,} rows"
        * (len(rows) < len(found.codes)),
    }


def consensus_matrix(
    estimator: Estimator,
    X: Data,
    *,
    n_resamples: int = 50,
    sample_size: int = 2_000,
    return_rows: bool = False,
    sample_weight: Data = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Any:
    """Compute how often each two rows share a cluster, in resamples that hold both.

    The resamples are those of :func:`cluster_stability`. A noise row is with no other.

    Parameters
    ----------
    estimator, X, n_resamples, sample_weight, n_jobs, random_state
        As for :func:`cluster_stability`.
    sample_size : int, default=2_000
        Beyond this many rows, the matrix is that of a random sample; at most 10,000. A
        clusterer that is told its number of clusters is then fitted on up to 20,000
        draws.
    return_rows : bool, default=False
        Whether to return the positions of the matrix's rows too.

    Returns
    -------
    consensus : ndarray of shape (n_rows, n_rows)
        From 0 to 1, in the order of `X`; NaN if no resample held both rows.
    rows : ndarray of shape (n_rows,)
        Their positions in `X`, with `return_rows`.

    References
    ----------
    S. Monti, P. Tamayo, J. Mesirov and T. Golub (2003). Consensus clustering: a
    resampling-based method for class discovery and visualization of gene expression
    microarray data. Machine Learning 52.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from skclustereval import consensus_matrix
    >>> X = [[0], [1], [2], [3], [50], [51], [52], [53]]
    >>> consensus_matrix(KMeans(2), X, random_state=0)[0].round()
    array([1., 1., 1., 1., 0., 0., 0., 0.])
    """
    table = consensus_table(
        estimator, X, n_resamples, sample_size, sample_weight, n_jobs, random_state
    )
    return (table["consensus"], table["rows"]) if return_rows else table["consensus"]
