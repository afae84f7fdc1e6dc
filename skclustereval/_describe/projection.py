"""The rows in two dimensions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import eigh
from sklearn.decomposition import PCA
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing, check_array, check_random_state

from .._data.dataset import WITHOUT_COORDINATES, Dataset, varying_columns
from .._data.labelling import Labelling
from .._distance.embedding import embed
from .._distance.kernels import dense
from .._estimators.clustering import Clustering
from .._utils.typing import Array, Data, Metric, Params, Seed
from .._utils.validation import check_option, frame_names, row_index
from .text import sample_remark

SCATTER_ROWS = 10_000


def seen_names(clustering: Clustering) -> list[str] | None:
    """Name the columns that a clusterer saw, if they are not those the user knows."""
    names: Any = frame_names(clustering.X)
    steps = (
        clustering.steps if clustering.search_steps is None else clustering.search_steps
    )
    try:
        for step in steps:
            keeps = (
                isinstance(step, FunctionTransformer) and step.feature_names_out is None
            )
            names = names if keeps else step.get_feature_names_out(names)
        if len(names) != np.shape(clustering.coordinates)[1]:
            raise ValueError
    except (AttributeError, TypeError, ValueError):  # a step does not know
        names = [
            f"Transformed column {j}"
            for j in range(np.shape(clustering.coordinates)[1])
        ]
    return [str(name).rpartition("__")[2] for name in names] if steps else None


def projection(
    X: Data,
    found: Labelling,
    feature_names: Data = None,
    view: str | tuple[Any, Any] = "auto",
    sample_size: int | None = SCATTER_ROWS,
    random_state: Seed = 0,
    metric: Metric = "euclidean",
    metric_params: Params | None = None,
) -> Params:
    """Return two coordinates of a sample of every cluster and of the noise."""
    names: Any = frame_names(X) or feature_names
    index = row_index(X)
    placed: Any = True
    if isinstance(view, str):
        check_option("view", view, ("auto", "pca", "discriminant"))
    elif len(view) != 2:
        raise ValueError(f"view must name two columns, got {view!r}.")
    else:
        X = _safe_indexing(
            X if hasattr(X, "shape") else np.asarray(X), list(view), axis=1
        )
        numbered = (f"Column {j}" if names is None else names[j] for j in view)
        names, view = list(frame_names(X) or numbered), "auto"
        X = dense(
            check_array(
                X, accept_sparse=True, dtype=float, ensure_all_finite="allow-nan"
            )
        )
        placed = ~np.isnan(X).any(axis=1)
        X, metric = np.where(placed[:, None], X, 0), "euclidean"
    if metric == "k-prototypes" or metric in WITHOUT_COORDINATES:
        data, names = Dataset(X, None, metric, metric_params), None
    else:
        data = Dataset(X)
    found.check_rows(data.n_rows, index)

    # To be sampled with the clusters, noise is a group of its own.
    shown = (found.codes < found.k) | found.is_noise & (found.penalized or not found.k)
    groups = Labelling(np.where(shown & placed, found.codes, -1), found.row_weights)
    rng = check_random_state(random_state)
    index, weights, *_ = groups.draw(sample_size or data.n_rows, rng)
    order = rng.permutation(len(index))  # so that no cluster covers the others
    index, weights = index[order], weights[order]
    if not data.has_coordinates:
        points = embed(
            data.kernel,
            index,
            10 if view == "discriminant" else 2,
            np.random.default_rng(0),
        )
        names = [f"Principal coordinate {j + 1}" for j in range(points.shape[1])]
        if view == "discriminant":
            points, names = _project(points, found.codes[index], found.k, view)
    elif data.n_features <= (2 if view == "auto" else 1):
        points = dense(data[index])
        names = (
            [f"Column {j}" for j in range(data.n_features)] if names is None else names
        )
    else:
        points, names = _project(data[index], found.codes[index], found.k, view)
    n_missing = np.count_nonzero(shown & ~np.asarray(placed))
    padding = 2 - points.shape[1]
    missing = f"{n_missing:,} rows lack a value" if n_missing else ""
    return {
        "labels": found.classes,
        "points": np.pad(data.unscale(points), [(0, 0), (0, padding)]),
        "codes": found.codes[index],
        "weights": weights,
        "axis_names": [*map(str, names), *[""] * padding],
        "remark": sample_remark(len(index), len(groups.kept)) or missing,
    }


def _project(X: Any, codes: Array, k: int, view: str) -> tuple[Array, list[str]]:
    """Return at most two principal or discriminant coordinates, and their names."""
    discriminant = view == "discriminant" and k > 1
    # Few components for few rows: more would separate any labelling.
    wanted = int(np.clip(len(codes) // 10, 2, 50)) if discriminant else 2
    small = X.shape[1] <= 256 or X.shape[0] <= wanted
    pca = PCA(
        min(wanted, *X.shape), svd_solver="full" if small else "arpack", random_state=0
    )
    if not len(varying_columns(X)):
        return np.zeros((X.shape[0], 2)), ["All rows are equal", ""]
    scores = pca.set_output(transform="default").fit_transform(dense(X) if small else X)
    if not discriminant:
        shares = pca.explained_variance_ratio_
        return scores, [
            f"Principal component {i} ({s:.0%})" for i, s in enumerate(shares, 1)
        ]
    kept, codes = scores[codes < k] - scores[codes < k].mean(axis=0), codes[codes < k]
    means = np.array([kept[codes == c].mean(axis=0) for c in range(k)])[codes]
    total, between = kept.T @ kept, means.T @ means
    # Two clusters fix only one direction; the small term gives the other most spread.
    ridge = 1e-9 * np.trace(total) * np.eye(len(total))
    axes = eigh(
        between + 1e-6 * total @ total / np.trace(total), total - between + ridge
    )[1]
    return scores @ axes[:, :-3:-1] * np.sqrt(len(kept)), [
        "Discriminant axis 1",
        "Discriminant axis 2",
    ]


def ellipses(
    points: Array, codes: Array, weights: Array, chosen: Array
) -> Iterator[tuple]:
    """Yield the code, centre, and widths and angle at two deviations."""
    for c in chosen[np.isin(chosen, codes)]:
        own, counts = points[codes == c], weights[codes == c]
        variances, axes = np.linalg.eigh(np.cov(own.T, aweights=counts, ddof=0))
        widths = 4 * np.sqrt(np.maximum(variances, 0))
        angle = np.degrees(np.arctan2(axes[1, 0], axes[0, 0]))
        yield c, np.average(own, axis=0, weights=counts), *widths, angle


def place_of_name(points: Array) -> Array:
    """Return the point nearest to a cluster's middle, since the middle may be empty."""
    offsets = points - np.median(points, axis=0)
    scales = np.maximum(np.abs(offsets).max(axis=0), 1e-300)
    return points[((offsets / scales) ** 2).sum(axis=1).argmin()]
