"""What the criteria that cluster resamples have in common."""

import warnings
from contextlib import suppress
from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_scalar

from .._data.sample import find_outliers
from .._utils.typing import Array, Table
from .base import Comparison, Criterion
from .data import SearchData, validated
from .rules import select_threshold


def mean_and_error(samples: Array) -> tuple[Array, Array]:
    """Reduce the first axis, over the resamples that have a value."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # no value at all gives NaN
        count = np.count_nonzero(~np.isnan(samples), axis=0)
        return np.nanmean(samples, axis=0), np.nanstd(
            samples, axis=0, ddof=1
        ) / np.sqrt(count)


class ResamplingCriterion(Criterion):
    """A share from 0 to 1, which the chosen candidate must keep above `threshold`."""

    threshold: float

    def check(self, data: SearchData) -> None:
        """Validate the settings."""
        check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)
        for name, value in self.get_params().items():
            if name.startswith("n_"):
                check_scalar(value, name, Integral, min_val=2)

    def compare(self, data: SearchData, results: Table) -> Comparison:
        """Say if no candidate reaches the threshold."""
        warning = None
        if not (results["score"] >= self.threshold).any():
            warning = (
                f"No candidate reaches the {self.name.replace('_', ' ')} of "
                f"{self.threshold}, so no clusters are reliable."
            )
        columns = {"one_cluster_score": np.full(len(results["score"]), self.threshold)}
        return Comparison(columns, warning=warning)

    def select(self, results: Table) -> int:
        """Apply :func:`select_threshold`, but prefer one cluster to unreliable ones."""
        single = np.flatnonzero(results["n_clusters"] == 1)
        if len(single) and not (results["score"] >= self.threshold).any():
            return int(single[results["noise_fraction"][single].argmin()])
        return select_threshold(results, threshold=self.threshold)


def stray_rows(data: SearchData) -> Array:
    """Return the far rows, which every resample must hold.

    Each takes a cluster, so a resample without it would have to split a real one.
    """
    with suppress(ValueError):  # X need not be numbers
        if data.count_name:
            dataset = data.cached(validated)
            rows = np.flatnonzero(dataset.weights)
            return rows[
                find_outliers(dataset.kernel, rows, np.ones(len(rows)), data.rng())
            ]
    return np.empty(0, int)
