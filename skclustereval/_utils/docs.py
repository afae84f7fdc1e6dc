"""Parameter descriptions that many docstrings share."""

import inspect
import re
from typing import TypeVar

Documented = TypeVar("Documented")

_SHARED = {
    "X": """\
X : {array-like, sparse matrix} of shape (n_samples, n_features)
    The data.""",
    "X_or_distances": """\
X : {array-like, sparse matrix} of shape (n_samples, n_features)
    The data, or a square matrix of distances if ``metric="precomputed"``.""",
    "X_or_graph": """\
X : {array-like, sparse matrix} of shape (n_samples, n_features)
    The data. If ``metric="precomputed"``, a dense matrix of distances, or a sparse
    graph whose values are the edges' strengths and whose nodes are the rows.""",
    "labels": """\
labels : array-like of shape (n_samples,)
    Each row's cluster, as integers or strings. Negative integers are noise.""",
    "centers": """\
centers : array-like of shape (n_clusters, n_features), default=None
    The centres, in sorted label order; the means by default. With integer labels it
    may have more rows, and row ``i`` is then the centre of label ``i``.""",
    "metric": """\
metric : str or callable, default="euclidean"
    A SciPy or scikit-learn distance name, a function of two rows, or ``"gower"`` for
    a table of numbers and categories: see :func:`gower_distances`.
metric_params : dict, default=None
    Settings of the distance, such as ``{"p": 3}`` for ``"minkowski"``.""",
    "weights": """\
sample_weight : array-like of shape (n_samples,), default=None
    How often each row counts: integer weights equal repeated rows.""",
    "noise": """\
noise : {"penalize", "ignore", "cluster"}, default="penalize"
    Charge for noise rows (see :ref:`noise`), leave them out, or treat negative
    labels as ordinary ones.""",
    "average": """\
average : {"weighted", "macro", "min"}, default="weighted"
    Weight the clusters by size, weight them equally, or take the worst one.""",
    "projection": """\
projection : {"samples", "major_axis"}, default="samples"
    Project all of a cluster's variance on the axis between two centres, or only the
    variance along the cluster's own longest axis.""",
    "sampling": """\
sample_size : int, default=None
    Estimate the value from about this many rows, drawn from every cluster and
    weighted to restore the clusters' sizes. By default all rows are used.
random_state : int, RandomState instance or None, default=None
    Seeds the sample.""",
    "asked": """\
sample_size : int, default=None
    Estimate the value from this many rows, with their neighbours among all rows.
random_state : int, RandomState instance or None, default=None
    Seeds the sample.""",
    "n_features": """\
n_features : int, default=None
    The dimension of the data, in which densities are measured. By default the number
    of columns; required with precomputed distances.""",
    "fitted": """\
estimator : estimator
    A fitted clusterer, or a fitted Pipeline, :class:`KSelector` or search around
    one. It is never refitted.
X : {array-like, sparse matrix} of shape (n_samples, n_features)
    The data, as the estimator takes it. A clusterer without ``predict`` needs the
    rows that it was fitted on.""",
    "shown_noise": """\
noise : {"penalize", "ignore", "cluster"}, default="penalize"
    Show or mention noise rows, leave them out, or treat negative labels as ordinary
    ones.""",
    "known_labels": """\
known_labels : array-like, default=None
    Clusters to show even if no row has them. From an estimator, all of its own.""",
    "cross_fit": """\
cross_fit : bool, default=True
    Project each row on the line that the centres give without it. In many columns a
    line leans towards the rows that it was fitted on, and invents a gap between random
    labels. False gives the plain definition, as ``projection="major_axis"`` does.""",
    "magnitudes": """\
labels : ndarray of shape (n_clusters,)
    The clusters' labels.
cardinality : ndarray of shape (n_clusters,)
    Their numbers of rows.
magnitude : ndarray of shape (n_clusters,)
    Their total distances from rows to centre.
noise_count : float, default=0
    The number of noise rows.""",
    "criterion": """\
criterion : str, scorer, Criterion or list of them, default="auto"
    What to judge candidates by:

    - ``"auto"``: the best clusters, or one without structure. See :ref:`auto`.
    - ``"valleys"``: only clusters that valleys of density set apart, or else one.
    - a name from :func:`get_metric_names`, a metric function or any scorer.
    - ``"gap"``, ``"stability"``, ``"consensus"`` or ``"prediction_strength"``, or
      :class:`Gap`, :class:`Stability`, :class:`Consensus` or
      :class:`PredictionStrength` with other settings.
    - ``"bic"`` or ``"aic"``: the estimator's own, or else that of spherical normal
      clusters of equal variance.
    - a :class:`Criterion` of your own.
    - a list: all judge the same fits and vote, and the first breaks a tie.
rule : callable, default=None
    A function from a table like `results_` to the position of the choice, such as
    :func:`select_elbow`. By default each criterion uses its own.""",
    "search_settings": """\
cluster_range : tuple of two int, default=None
    The least and the most clusters that the winner may have, inclusive and without
    noise. It works with any clusterer. If no candidate fits, ``fit`` raises.
min_cluster_size : int or float, default=None
    A number of rows, or a share if it is a float. A candidate with a smaller
    cluster cannot win. Our own k-means moves the centres of such clusters elsewhere.
n_jobs : int, default=None
    The number of candidates, reference sets or resamples to fit in parallel. The
    result does not depend on it.
random_state : int, RandomState instance or None, default=None
    Seeds the criteria, and every ``random_state`` of the estimators that is None.
verbose : int, default=0
    If positive, print each candidate's score and the best so far.""",
    "winner": """\
n_clusters_ : int
    The number of clusters that the winner really found, without noise.
labels_ : ndarray of shape (n_samples,)
    The winner's labels. For Dask data they are a lazy array, which is not pickled.
cluster_labels_ : ndarray of shape (n_clusters,)
    The distinct labels in order, without noise: the columns of :meth:`predict_proba`.
best_estimator_ : estimator
    The winner: the very fit that was scored. Our own clusterers are scored on a sample
    of large data, and then finished on all rows.
best_params_ : dict
    Its values of the varied parameters. For the portfolio, these include the
    ``method``.
best_index_ : int
    Its position in `results_`.
best_score_ : float
    Its score. Under the default criterion, another candidate may have a higher one.
reason_ : str
    One sentence on why it won.
structure_ : {"separated", "overlapping", "continuous", "none", "untested"}
    Whether few rows lie between any two of the winner's clusters, the density dips
    between only some or only a little, it dips nowhere, or the data is a single
    unimodal distribution. Only ``"auto"`` tests that: see :ref:`verdict`.
structure_test_ : StructureTest or None
    The evidence for that verdict.
levels_ : list of int
    The positions in `results_` of up to three materially different candidates that
    are worth a look, starting with the winner. See :meth:`at_level`.
space_ : list of transformers
    The fitted steps that lead from the input to the space in which the candidates
    were judged.
criterion_ : str or list of str
    The name of each criterion, which is also its column in `results_`.
    A name that recurs is numbered: ``"scorer_2"``.""",
    "candidates": """\
candidate_labels_ : list of ndarray
    Each candidate's labels; empty where the fit failed.
n_features_in_ : int
    The number of columns seen in `fit`.
feature_names_in_ : ndarray of str
    Their names, if they had any.""",
    "report_data": """\
data : DataFrame or sequence of str, default=None
    Other columns about the same rows to describe the clusters by, such as the texts
    behind embeddings. Columns of `X` that have no names are then left out.
feature_names : sequence of str, default=None
    The names of the columns of `X`, if it has none.""",
    "shown_data": """\
data : DataFrame or sequence of str, default=None
    Columns about the same rows for the profile to show in place of those of `X`, such
    as the unscaled table or the texts behind embeddings.""",
    "ax": """\
ax : matplotlib Axes, default=None
    Where to draw; a new figure by default.""",
    "axes": """\
ax : matplotlib Axes or array of them, default=None
    One to divide, or one for each panel; a new figure by default.""",
    "plot_kwargs": """\
**kwargs : dict
    Passed to :meth:`plot`.""",
    "display": """\
Returns
-------
display : object
    The display, drawn.""",
    "fitted_example": """\
Examples
--------
>>> from sklearn.cluster import KMeans
>>> from sklearn.datasets import load_iris
>>> X = load_iris().data
>>> model = KMeans(3, random_state=0).fit(X)""",
    "drawn": """\
ax_ : matplotlib Axes
    The axes drawn on.
figure_ : matplotlib Figure
    Their figure.""",
}


def documented(obj: Documented) -> Documented:
    """Replace each ``%(name)s`` line of a docstring with the shared text."""
    if obj.__doc__:
        text = inspect.cleandoc(obj.__doc__)
        obj.__doc__ = re.sub(r"%\((\w+)\)s", lambda found: _SHARED[found[1]], text)
    return obj
