"""How new rows differ from those that a clustering was made on."""

import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from .._data.centers import Centers
from .._data.columns import as_table, column_names, stack_rows, unpacked
from .._data.dataset import Dataset
from .._data.labelling import Labelling
from .._data.lazy import labelled_sample
from .._data.partition import Partition
from .._data.stream import Stream
from .._distance.kernels import dense
from .._estimators.clusterer import can_predict, fit_labels, without_labels
from .._estimators.clustering import Clustering, apply_steps
from .._estimators.foreign import column_params
from .._estimators.labels import predict_labels
from .._estimators.parts import take_apart
from .._estimators.points import PointMap
from .._estimators.voting import NeighborVote
from .._search.base import BaseSearch, vote_of
from .._search.edits import Renaming
from .._utils.memory import rows_within
from .._utils.threads import keeps_filters, keeps_limits
from .._utils.typing import Array, Data, Estimator, Matrix, Selection, Table
from .._utils.validation import plain_sparse
from .projection import seen_names
from .two_samples import (
    FALSE_ALARMS,
    moved_columns,
    p_of_counts,
    shift_test,
    spread_test,
    unusual_test,
)

# Each side is compared on a sample of at most so many rows and values.
DRIFT_ROWS, DRIFT_VALUES = 50_000, 2_500_000
# Smaller changes are not relevant: in a cluster's odds, its centre, its share of
# unusual rows, and its spread.
LEAST_ODDS, LEAST_SHIFT, LEAST_UNUSUAL, LEAST_SPREAD = 1.25, 0.35, 0.05, 2
# A model may overfit a cluster that has fewer rows than this for each entry of its
# covariance matrix.
ROWS_A_PARAMETER = 20
# The most rows on which a neutral model is fitted.
NEUTRAL_ROWS = 5_000


@keeps_limits
@keeps_filters
def cluster_drift(
    estimator: Estimator, X_reference: Data, X_new: Data
) -> dict[str, Array]:
    """Say how each cluster of a fitted model differs in new rows.

    A cluster has drifted if its share, its centre, its spread or its unusual rows
    have changed significantly, and by a relevant amount. Read more in :ref:`drift`.

    Parameters
    ----------
    estimator : estimator
        A fitted clusterer, or a fitted Pipeline or search around one. It is not
        changed. A clusterer without ``predict`` needs its fitted rows as the reference.
    X_reference : {array-like, sparse matrix} of shape (n_reference, n_features)
        The rows to compare with, usually those that it was fitted on.
    X_new : {array-like, sparse matrix} of shape (n_new, n_features)
        The new rows. Dask data stays on its workers.

    Returns
    -------
    table : dict of ndarray of shape (n_clusters,)
        In sorted label order, ready for ``pandas.DataFrame``:

        - ``label``
        - ``share_reference``, ``share_new``: the cluster's share of each side's rows.
        - ``shift``: how far its centre has moved, in its standard deviations along the
          way that it went, less what chance adds. NaN without two rows on each side.
        - ``unusual_share``: the share of its new rows that are more unusual than 99%
          of its reference rows, by the score of :meth:`KSelector.score_samples`.
        - ``spread_ratio``: the median distance of its new rows to their centre, over
          the same for its reference rows.
        - ``columns``: for a cluster that has drifted, a list of the columns whose means
          have moved, the furthest first.
        - ``drifted``: whether any of these has really changed.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> from skclustereval import cluster_drift
    >>> X, _ = make_blobs(600, centers=[[0, 0], [20, 0]], random_state=0)
    >>> new, _ = make_blobs(600, centers=[[0, 0], [20, 1]], random_state=1)
    >>> table = cluster_drift(KMeans(2, random_state=0).fit(X), X, new)
    >>> int(table["drifted"].sum()), round(float(table["shift"].max()))
    (1, 1)
    """
    model = _Model.of(estimator, X_reference)
    sides = _sides(model, X_reference, X_new)
    table = _compare(*sides)

    # A model that has overfitted treats its own rows unlike any others. That is no
    # drift, so a model that favours neither side must confirm it.
    n_rows = table["share_reference"] * sides[0].total
    is_small = n_rows < ROWS_A_PARAMETER * sides[0].rows.shape[1] ** 2
    if (table["drifted"] & is_small).any() and not _differ(model, X_reference, X_new):
        table["drifted"] &= ~is_small
    for c in np.flatnonzero(~table["drifted"]):
        table["columns"][c] = []
    if isinstance(model.predictor, _Numbered):
        table["label"] = model.predictor.search.cluster_labels_[table["label"]]
    return table


class _Numbered(NamedTuple):
    """Labels rows by the places of an edited search's clusters among its labels."""

    search: BaseSearch

    def predict(self, X: Data) -> Array:
        names = self.search.cluster_labels_.tolist()
        numbers = Renaming({name: i for i, name in enumerate(names)})
        return numbers.labels(self.search.predict(X))


class _Model(NamedTuple):
    """A fitted estimator that labels its own rows and new ones in the same way."""

    estimator: Estimator
    steps: list[Estimator]
    predictor: Estimator  # or a `NeighborVote`

    @classmethod
    def of(cls, estimator: Estimator, X: Data) -> "_Model":
        """Read an estimator. Without ``predict``, `X` must be its fitted rows."""
        whole = Clustering.of(estimator, None)  # raises unless it is fitted
        parts = take_apart(estimator, until=BaseSearch)
        if whole.is_edited:
            search = without_labels(parts.clusterer)
            return cls(estimator, parts.steps, _Numbered(search))
        if isinstance(parts.clusterer, BaseSearch):
            vote = vote_of(parts.clusterer)
        elif can_predict(parts.clusterer):
            vote = None
        else:
            reference = Clustering.of(estimator, X)
            labels = np.asarray(reference.fitted_labels())
            Labelling(labels).check_has_clusters()
            vote = NeighborVote.if_needed(
                whole.clusterer, reference.transformed, labels
            )
        if vote is None:
            return cls(estimator, parts.steps, without_labels(parts.clusterer))
        return cls(estimator, whole.steps, vote)


class _Space:
    """Turns rows into Euclidean points, in the space in which a model judges them."""

    def __init__(self, estimator: Estimator, reference: Data) -> None:
        self.estimator = estimator
        clustering = Clustering.of(estimator, reference)
        if clustering.distance[0] == "precomputed":
            raise ValueError(
                "cluster_drift follows centres, which precomputed distances do not "
                "give. Fit the clusterer on columns."
            )
        self.to_points = PointMap.fit(clustering.space, clustering.distance)

    def points(self, X: Data) -> tuple[Matrix, Callable[[Array], list[str]]]:
        """Return the points, and what names the columns behind some coordinates."""
        clustering = Clustering.of(self.estimator, X)
        rows, names = self.to_points.with_names(clustering.space)
        if names is not None:
            return rows, lambda some: [names[j] for j in some]
        return rows, lambda some: column_names(
            clustering.coordinates, seen_names(clustering), some
        )


def _predict(
    start: int, X: Data, steps: list[Estimator], predictor: Estimator
) -> Array:
    seen = apply_steps(steps, X if steps else unpacked(X))
    if isinstance(predictor, NeighborVote):
        labels = predictor.predict(seen, left_out=True)
    else:
        labels = predict_labels(predictor, seen)
    return np.asarray(labels).astype(np.int32)


def _differ(model: _Model, X_reference: Data, X_new: Data) -> bool:
    """Tell whether a copy of the model that is fitted on both sides finds any drift."""
    rng = np.random.default_rng(0)
    samples = []
    for X in (X_reference, X_new):
        X = plain_sparse(as_table(X))
        stream = Stream(X)
        size = min(stream.n_rows, rows_within(X, DRIFT_VALUES, DRIFT_ROWS))
        samples.append(stream.take(np.sort(rng.choice(stream.n_rows, size, False))))
    both = stack_rows(samples)
    # As many rows as the reference has give a density clusterer its usual density.
    size = min(samples[0].shape[0], NEUTRAL_ROWS)
    X = _safe_indexing(both, np.sort(rng.choice(both.shape[0], size, False)))

    fitted = Clustering.of(model.estimator, X)
    parts = take_apart(model.estimator).unfitted(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            seen = parts.fit_steps(X if parts.steps else unpacked(X))
            params = column_params(fitted.clusterer, seen, {})
            labels = fit_labels(parts.clusterer, seen, params)
    except (TypeError, ValueError):
        return True  # it needs y or more rows, so the first result must stand
    if not Labelling(labels).k:
        labels = np.zeros_like(labels)
    vote = NeighborVote.if_needed(parts.clusterer, seen, labels, fitted.search_distance)
    neutral = _Model(
        parts.around(parts.clusterer), parts.steps, vote or parts.clusterer
    )
    # Its steps have seen both sides, unless the space is a search's own.
    if fitted.search_distance:
        neutral = neutral._replace(estimator=model.estimator)
    return bool(_compare(*_sides(neutral, *samples))["drifted"].any())


class _Side:
    """The sizes of the clusters in some rows, and a sample of each as points."""

    def __init__(self, model: _Model, X: Data, space: _Space | None = None) -> None:
        X = plain_sparse(as_table(X))
        labels = Stream(X).map(_predict, model.steps, model.predictor)
        size = rows_within(X, DRIFT_VALUES, DRIFT_ROWS)
        self.found, drawn, rows = labelled_sample(X, labels, None, size, "cluster")
        self.space = space or _Space(model.estimator, rows)
        self.rows, self.names_of = self.space.points(rows)
        self.labels = self.found.classes[drawn.codes]
        self.chances = 1 / drawn.weights  # of each row, to be in the sample
        self.total = self.found.total
        self.classes = Labelling(self.found.classes).classes

    def counts(self, classes: Array) -> Array:
        """Return the number of rows of each of `classes`."""
        return (classes[:, None] == self.found.classes) @ self.found.sizes

    def by_cluster(
        self, classes: Array, columns: Selection, reference: "_Side"
    ) -> Iterator[tuple[Array, Array]]:
        """Yield each cluster's rows, and the noise rows that are nearest to it."""
        nearest_class = np.full(len(self.labels), -1)
        noise = np.flatnonzero(~np.isin(self.labels, classes))
        if len(noise) and len(reference.classes):
            own = Partition(Dataset(reference.rows[:, columns]), reference.labels)
            centers = Centers(own.data.unscale(own.means), float)
            places = centers.nearest(self.rows[noise][:, columns])
            nearest_class[noise] = classes.searchsorted(own.classes)[places]
        lots = np.random.default_rng(0).random(len(self.labels)) * self.chances
        for c, label in enumerate(classes):
            groups = self.labels == label, nearest_class == c
            # Both are thinned to one rate, since rare labels are sampled more densely.
            rate = self.chances[groups[0] | groups[1]].min(initial=1)
            members, outliers = (
                dense(self.rows[np.flatnonzero(flags & (lots <= rate))][:, columns])
                for flags in groups
            )
            yield members.astype(float), outliers.astype(float)


def _sides(model: _Model, X_reference: Data, X_new: Data) -> tuple[_Side, _Side]:
    reference = _Side(model, X_reference)
    return reference, _Side(model, X_new, reference.space)


def _compare(reference: _Side, new: _Side) -> Table:
    """Return the table of `cluster_drift`, with no regard to overfitting."""
    classes = np.union1d(reference.classes, new.classes)
    counts = np.array([reference.counts(classes), new.counts(classes)])
    totals = np.array([[reference.total], [new.total]])
    columns = _used_columns([reference, new])
    rng = np.random.default_rng(0)
    tests, moved = [], []
    for (old, old_noise), (members, noise) in zip(
        reference.by_cluster(classes, columns, reference),
        new.by_cluster(classes, columns, reference),
        strict=True,
    ):
        tests.append(
            (
                *shift_test(old, members, rng),
                *unusual_test(old, old_noise, np.vstack([members, noise])),
                *spread_test(old, members),
            )
        )
        moved.append(moved_columns(old, members, LEAST_SHIFT))
    positions = np.arange(reference.rows.shape[1])[columns]
    names = (
        list(dict.fromkeys(reference.names_of(positions[some]))) if len(some) else []
        for some in moved
    )
    shift, p_shift, unusual, p_unusual, spread, p_spread = np.reshape(tests, (-1, 6)).T
    odds = (counts + 0.5) / (totals - counts + 0.5)
    odds_change = np.maximum(odds[1] / odds[0], odds[0] / odds[1])
    changes = [
        (odds_change > LEAST_ODDS, 2 * p_of_counts(*counts, *totals)),
        (shift > LEAST_SHIFT, p_shift),
        (unusual > LEAST_UNUSUAL, p_unusual),
        ((spread < 1 / LEAST_SPREAD) | (spread > LEAST_SPREAD), p_spread),
    ]
    level = FALSE_ALARMS / (len(changes) * max(len(classes), 1))
    return {
        "label": classes,
        "share_reference": counts[0] / totals[0],
        "share_new": counts[1] / totals[1],
        "shift": shift,
        "unusual_share": unusual,
        "spread_ratio": spread,
        "columns": np.fromiter(names, object),
        "drifted": np.any([large & (p < level) for large, p in changes], axis=0),
    }


def _used_columns(sides: list[_Side]) -> Selection:
    """Return all columns, or of a sparse matrix the most used that fit in memory."""
    if not any(sparse.issparse(side.rows) for side in sides):
        return slice(None)
    use = sum((side.rows != 0).sum(axis=0) for side in sides)
    most = DRIFT_VALUES * 8 // sum(side.rows.shape[0] for side in sides)
    return np.sort(np.argsort(-use, kind="stable")[: min(most, np.count_nonzero(use))])
