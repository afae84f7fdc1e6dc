"""Is there any group structure, or is this what one cloud would give?"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse, stats
from sklearn.utils.extmath import randomized_svd

from ..._cluster.lloyd import Lloyd
from ..._data.dataset import Dataset
from ..._data.recording import ANGULAR
from ..._distance.kernels import dense
from ..._utils.threads import single_blas_thread
from ..._utils.typing import Array
from ..data import SearchData, point_sample

N_ROWS, N_COLUMNS, N_COMPONENTS = 600, 500, 10
CUTS = range(2, 7)
# The standard deviations by which the data must beat the first and second references.
Z_NEEDED = 4, 3
# It must beat the last by this much too: enough rows make any trifle significant.
LEAST_EXCESS = 0.04


@dataclass(frozen=True)
class StructureTest:
    """The evidence behind ``structure_``, with what it was compared with.

    Attributes
    ----------
    found : bool
        Whether there is group structure.
    support : float
        The most support that valleys gave any partition. One cluster has 1, and more
        than that is structure. The other attributes are then empty.
    n_clusters : ndarray of shape (n_cuts,)
        The numbers of k-means clusters that were compared.
    tightness : ndarray of shape (n_cuts,)
        The fall in the logarithm of the total distance to the centres.
    references : dict of ndarray of shape (n_references, n_cuts)
        The same for single clouds that are like the data in its ``"columns"`` and, if
        it beat those, in its principal ``"components"``.
    dependent : bool or None
        For a mostly categorical table, whether its columns depend on each other. That
        is then the only test.
    """

    found: bool
    support: float
    n_clusters: Array = field(default_factory=lambda: np.empty(0, int))
    tightness: Array = field(default_factory=lambda: np.empty(0))
    references: dict[str, Array] = field(default_factory=dict)
    dependent: bool | None = None

    @property
    def z(self) -> dict[str, Array]:
        """How many standard deviations tighter than each kind of reference it is."""
        return {
            kind: _z(self.tightness, values) for kind, values in self.references.items()
        }


def _z(tightness: Array, references: Array) -> Array:
    spread = np.maximum(references.std(axis=0, ddof=1), 1e-9)
    return (tightness - references.mean(axis=0)) / spread


def compare_with_clouds(data: SearchData, n_references: int) -> StructureTest:
    """Test whether k-means cuts the data more tightly than single clouds like it."""
    sample, rng = data.cached(point_sample), np.random.default_rng(0)
    cuts = [k for k in CUTS if 2 * k < len(sample.counts)]
    if sample.few or len(cuts) < 2:
        return StructureTest(False, 1)
    some, original = sample.draw(N_ROWS)
    X = _most_varying(original) if sample.has_columns else sample.points[some]
    references: dict[str, Array] = {}
    with single_blas_thread():
        components = _components(X)
        tightness, passed = _tightness(components, cuts), np.ones(len(cuts), bool)
        clouds = {
            "columns": map(_components, _null_columns(original, X, rng)),
            "components": _like_components(components, rng),
        }
        # A few rows with their own values in each column could hardly look different.
        by_columns = sample.has_columns and len(cuts) == len(CUTS)
        kinds = list(clouds) if by_columns else ["components"]
        for kind, needed in zip(kinds, Z_NEEDED, strict=False):
            if passed.any():
                values = np.array(
                    [_tightness(next(clouds[kind]), cuts) for _ in range(n_references)]
                )
                passed &= _z(tightness, values) > needed
                passed &= (kind == "columns") | (
                    tightness > values.mean(axis=0) + LEAST_EXCESS
                )
                references[kind] = values
    return StructureTest(bool(passed.any()), 1, np.array(cuts), tightness, references)


def _most_varying(data: Dataset) -> Array:
    X = data.kernel.coordinates(data.X, slice(None))
    variances = (
        (X * X).mean(axis=0) - X.mean(axis=0) ** 2
        if sparse.issparse(X)
        else X.var(axis=0)
    )
    chosen = np.argsort(-variances, kind="stable")[:N_COLUMNS]
    return dense(X[:, chosen[variances[chosen] > 0]])


def _components(X: Array) -> Array:
    """Return the leading principal components."""
    left, lengths, _ = randomized_svd(
        X - X.mean(axis=0), N_COMPONENTS, n_iter=3, random_state=0
    )
    return (left * lengths)[:, lengths > 1e-9 * lengths[0]] / lengths[0]


def _tightness(X: Array, cuts: list[int]) -> Array:
    lloyd = Lloyd(X - X.mean(axis=0), np.ones(len(X)))
    rng = np.random.default_rng(0)
    fits = [lloyd.run(lloyd.seeds(k, rng)) for k in cuts]
    offsets = [
        lloyd.X,
        *(lloyd.X - fit.centers[fit.labels] for fit in fits),
    ]
    totals = np.log(
        [np.linalg.norm(offset, axis=1).sum() + 1e-12 for offset in offsets]
    )
    return totals[0] - totals[1:]


def _null_columns(data: Dataset, X: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Return `_like_columns` of `X`, which is what the metric makes of `data`."""
    if data.metric in ANGULAR and data.n_features <= N_COLUMNS:
        # The directions of unimodal rows lie on a sphere, which is not unimodal.
        samples = _like_columns(dense(data[:]), rng)
        return (data.kernel.coordinates(rows, slice(None)) for rows in samples)
    return _like_columns(X, rng)


def _like_columns(X: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Yield clouds with each column's own values, and the columns' rank correlations.

    The rows of the normal scores are rotated at random, and values put back by rank.
    """
    n, values, scores, cloud = (
        len(X),
        np.sort(X, axis=0),
        np.empty_like(X),
        np.empty_like(X),
    )
    order = np.lexsort([rng.random(X.shape), X], axis=0)
    np.put_along_axis(
        scores, order, stats.norm.ppf((np.arange(n) + 0.5) / n)[:, None], 0
    )
    _, lengths, axes = np.linalg.svd(scores, full_matrices=False)
    factor = (lengths[:, None] * axes)[: n - 1]
    while True:
        normal = rng.normal(size=(n, len(factor)))
        rotated = np.linalg.qr(normal - normal.mean(axis=0))[0] @ factor
        np.put_along_axis(cloud, np.argsort(rotated, axis=0), values, 0)
        yield cloud


def _like_components(X: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Yield clouds whose independent components have these spreads and skews."""
    while True:
        cloud = stats.pearson3.rvs(stats.skew(X), size=X.shape, random_state=rng)
        yield cloud / cloud.std(axis=0) * X.std(axis=0)
