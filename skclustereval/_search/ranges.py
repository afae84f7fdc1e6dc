"""The values to try for a parameter that is no number of clusters."""

from numbers import Integral

import numpy as np

from .._data.dataset import Dataset
from .._distance.neighbors import ReferenceSet, nearest
from .._estimators.clusterer import own_metric
from .._estimators.foreign import flat, for_flat
from .._utils.typing import Array, Data, Distance, Estimator, Params, Table
from .source import Settings

# Distances are read from about this many rows.
N_ROWS = 2_000
# The most rounds of further values.
MAX_ROUNDS = 14
# The fine end of a range gives at least this many clusters.
FINEST = 16
# The large values of eps join at most this many pairs of rows.
MAX_PAIRS = 25_000_000


def core_distances(data: Dataset, min_samples: int) -> Array:
    """Return, for some rows, the least ``eps`` that makes each a core row of DBSCAN."""
    present = np.flatnonzero(data.weights)
    some = present[:: -(-len(present) // N_ROWS)]
    count = int(np.ceil(min_samples / min(np.median(data.weights[present]), 1)))
    distances, places = nearest(data.kernel, present, some, count)
    reached = np.cumsum(data.weights[present][places], axis=1) >= min_samples
    reached[:, -1] = True
    return data.unscale(distances[np.arange(len(some)), reached.argmax(axis=1)], None)


def _some_distances(data: Dataset) -> Array:
    present = np.flatnonzero(data.weights)
    some = np.random.default_rng(0).permutation(present)[: N_ROWS // 2]
    return ReferenceSet(data.kernel, some).distances(some)


def _extent(data: Dataset) -> tuple[float, float]:
    """Return the usual distance from a row to the nearest other one, and a long one."""
    distances = _some_distances(data)
    distances[distances == 0] = np.inf
    if np.isinf(distances).all():
        return 1.0, 1.0
    near, far = (
        np.median(distances.min(axis=1)),
        np.quantile(distances[distances < np.inf], 0.95),
    )
    return data.unscale(near, None), data.unscale(far, None)


def _eps(clusterer: Estimator, data: Dataset) -> Array:
    least = getattr(clusterer, "min_samples", getattr(clusterer, "min_ts", 5))
    least = least if least > 1 or isinstance(least, Integral) else least * data.n_rows
    cores, (near, far) = core_distances(data, max(least, 2)), _extent(data)
    low, high = np.quantile(cores[cores > 0] if cores.any() else near, [0.1, 0.98])
    # Finely where rows turn from noise to core, and then until all clusters join.
    low = min(low, near) if np.median(cores) == 0 else low
    coarse = np.geomspace(1.5 * high, max(far, 3 * high), 7)[1:]
    # DBSCAN holds all pairs within eps in memory.
    share = MAX_PAIRS / data.n_rows**2
    if share < 1:
        coarse = coarse[
            coarse < data.unscale(np.quantile(_some_distances(data), share), None)
        ]
    return np.r_[np.geomspace(low * 0.999, 1.5 * high, 24), coarse]


def _distance_threshold(clusterer: Estimator, data: Dataset) -> Array:
    near, far = _extent(data)
    # Ward's heights grow with the root of the clusters' sizes.
    growth = data.n_rows**0.5 if getattr(clusterer, "linkage", None) == "ward" else 1
    return np.geomspace(near * (1 + 2 * (growth > 1)), 2 * far * growth, 50)


def _radius(clusterer: Estimator, data: Dataset) -> Array:
    near, far = _extent(data)
    return np.geomspace(max(near, far / 50), far, 20)


def _preference(clusterer: Estimator, data: Dataset) -> Array:
    near, far = _extent(data)
    return -np.geomspace(max(near, far / 10) ** 2, far**2 * data.n_rows / 2, 14)


def _min_cluster_size(clusterer: Estimator, data: Dataset) -> Array:
    most = max(data.n_rows // 3, 2)
    return np.unique(np.geomspace(min(5, most), most, 14).round().astype(int))


_RANGES = {
    "eps": _eps,
    "distance_threshold": _distance_threshold,
    "bandwidth": _radius,
    "threshold": _radius,
    "preference": _preference,
    "min_cluster_size": _min_cluster_size,
}


def default_range(
    name: str,
    clusterer: Estimator,
    X: Data,
    weights: Array | None,
    distance: Distance | None,
) -> list:
    """Return values that run from many small clusters to one, at the data's scale."""
    own = name.rpartition("__")[2]
    if own == "resolution":
        return np.geomspace(0.01, 5, 20).tolist()
    if own not in _RANGES:
        raise ValueError(f"To vary {name!r}, pass the values to try as param_range.")
    metric, params = own_metric(clusterer, X, otherwise=distance)
    data = Dataset(flat(X), weights, for_flat(metric, X), params)
    values = _RANGES[own](clusterer, data)
    # The search judges squared distances as plain ones, but the clusterer does not.
    squared = (
        getattr(clusterer, "metric", None) == "sqeuclidean"
        and own != "min_cluster_size"
    )
    return (values**2 if squared else values).tolist()


def one_cluster(name: str, clusterer: Estimator, n_rows: int) -> list[Params]:
    """Return settings that give one cluster, if no value of `name` alone does."""
    prefix = name.removesuffix("min_cluster_size")
    if prefix == name or not hasattr(clusterer, "allow_single_cluster") or n_rows < 2:
        return []
    settings = {
        "min_cluster_size": n_rows,
        "min_samples": 1,
        "allow_single_cluster": True,
    }
    return [{prefix + key: value for key, value in settings.items()}]


class Scales:
    """Proposes further values of a parameter, after those of `default_range`."""

    def __init__(self, name: str, n_rows: int, settings: Settings) -> None:
        self.name = name
        self.n_rows = n_rows
        self.settings = settings
        self.rounds_left = MAX_ROUNDS

    def refine(self, results: Table) -> list:
        """Return values beyond the fine end of the range, and within its wide steps."""
        names = np.array(
            [list(params) == [self.name] for params in results["params"]], bool
        )
        fitted = names & ~np.isnan(results["noise_fraction"])
        if not self.rounds_left or not fitted.any():
            return []
        self.rounds_left -= 1
        values = np.array([params[self.name] for params in results["params"][fitted]])
        order = np.argsort(values)
        values = values[order]
        counts = results["n_clusters"][fitted][order]
        least, most = self.settings.cluster_range or (1, np.inf)
        chosen = results["n_clusters"][results["chosen"]].max(initial=least)

        fewer = np.minimum(counts[:-1], counts[1:])
        more = np.maximum(counts[:-1], counts[1:])
        is_wide = (fewer < least) & (more > most)
        further: list[float] = []
        # The ranges of the density clusterers end where all rows turn to noise.
        own = self.name.rpartition("__")[2]
        if own not in ("eps", "min_cluster_size"):
            is_wide |= (fewer <= chosen) & (chosen <= more) & (more > fewer + 1)
            end = -1 if own in ("resolution", "preference") else 0
            if counts[end] < min(max(2 * chosen, FINEST), self.n_rows / 3):
                step = (
                    1.4 if own == "resolution" else 0.4 if own == "preference" else 0.7
                )
                further = (values[end] * step ** np.arange(1, 4)).tolist()
        steps = np.flatnonzero(is_wide)
        steps = steps[np.argsort(fewer[steps], kind="stable")[:2]]
        middles = (values[steps] + values[steps + 1]) / 2
        return further + np.setdiff1d(middles.astype(values.dtype), values).tolist()
