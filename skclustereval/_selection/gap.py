"""The gap statistic."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from .._metrics.engine import check_coordinates
from .._partition import Partition
from .._rows import Rows
from .._spaces import dense
from .._threads import single_blas_thread
from .._typing import Array
from .._validation import check_option
from .criterion import Criterion, Table
from .fitting import Candidate, Fitter
from .rules import select_one_se
from .sweep import Sweep

MAX_VALUES = 100_000_000


class Gap(Criterion):
    r"""The gap statistic, as a criterion for :class:`KSelector`.

    .. math:: \mathrm{Gap}(k) = \mathrm{E}^*[\log W_k] - \log W_k

    where W is the sum of squares within clusters and the expectation is over uniform
    reference data. Its default rule is :func:`select_one_se`. It adds the columns
    ``gap``, ``gap_se``, ``log_inertia`` and ``reference_log_inertia``.

    Parameters
    ----------
    n_references : int, default=20
        The number of reference sets. Each is clustered for every k.
    reference : {"pca", "box"}, default="pca"
        Draw them in the data's bounding box along its principal axes, or along its
        columns.

    References
    ----------
    R. Tibshirani, G. Walther and T. Hastie (2001). Estimating the number of clusters in
    a data set via the gap statistic. Journal of the Royal Statistical Society B 63(2).

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustereval import Gap, KSelector
    >>> X, _ = make_blobs(150, n_features=4, centers=3, random_state=0)
    >>> KSelector(criterion=Gap(n_references=5), random_state=0).fit(X).n_clusters_
    3
    """

    name = "gap"

    def __init__(self, n_references: int = 20, reference: str = "pca") -> None:
        self.n_references = n_references
        self.reference = reference

    def check(self, sweep: Sweep) -> None:
        """Validate the settings, and find the box that references are drawn in."""
        check_scalar(self.n_references, "n_references", Integral, min_val=2)
        check_option("reference", self.reference, ("pca", "box"))
        rows = sweep.rows()
        check_coordinates(rows, "The gap statistic")
        if not sweep.fitter.counts_clusters:
            raise ValueError(
                "The gap statistic compares equal numbers of clusters, so it cannot "
                f"vary {sweep.fitter.param_name!r}. Use criterion='auto' or 'dbcv'."
            )
        if rows.n_rows * rows.n_features > MAX_VALUES:
            raise ValueError(
                f"The gap statistic draws dense data of the shape of X, at most "
                f"{MAX_VALUES:,} values. Reduce X first, or use criterion='auto'."
            )
        present = np.flatnonzero(rows.weights)
        X, weights = dense(rows[present]), rows.weights[present]
        mean = np.average(X, axis=0, weights=weights)
        X, axes = X - mean, None
        if self.reference == "pca":
            axes = np.linalg.svd(X * np.sqrt(weights)[:, None], full_matrices=False)[2]
            # The signs are arbitrary, and would otherwise vary with the BLAS threads.
            axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[
                :, None
            ]
            X = X @ axes.T
        self._box = (
            X.min(axis=0) * rows.scale,
            X.max(axis=0) * rows.scale,
            axes,
            mean * rows.scale,
        )

    def measure(self, sweep: Sweep, candidates: Sequence[Candidate]) -> dict[str, Any]:
        """Return the gap and its parts for a batch of candidates."""
        values, rows = [candidate.value for candidate in candidates], sweep.rows()
        tasks = [
            (sweep.fitter, values, sweep.rng(i), rows.weights, *self._box)
            for i in range(self.n_references)
        ]
        references = np.array(
            list(sweep.run("references", _reference, tasks, **sweep.params))
        )
        observed = np.array(
            [_log_inertia(sweep.partition(c, rows, "cluster")) for c in candidates]
        )
        with np.errstate(invalid="ignore"):  # as many clusters as rows
            expected = references.mean(axis=0)
            return {
                "gap": expected - observed,
                "gap_se": references.std(axis=0) * np.sqrt(1 + 1 / self.n_references),
                "log_inertia": observed,
                "reference_log_inertia": expected,
            }

    def choose(self, table: Table) -> int:
        """Apply :func:`select_one_se`."""
        return select_one_se(table)


def _log_inertia(part: Partition) -> float:
    with np.errstate(divide="ignore"):
        return np.log(part.inertias.sum()) + 2 * np.log(part.rows.scale)


def _reference(
    fitter: Fitter,
    values: Sequence[int],
    rng: np.random.Generator,
    weights: Array,
    low: Array,
    high: Array,
    axes: Array | None,
    mean: Array,
    **params: Any,
) -> list[float]:
    """Return the log inertia of one reference set for each number of clusters."""
    X = rng.uniform(low, high, (len(weights), len(low)))
    with single_blas_thread():  # or its threads would spin through the fits
        X = (X if axes is None else X @ axes) + mean
        rows = Rows(X, weights)
    return [
        np.nan if fit.error else _log_inertia(Partition(rows, fit.labels, "cluster"))
        for fit in map(fitter.path(X, params), values)
    ]
