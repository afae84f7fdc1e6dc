"""The clusters in two dimensions."""

from typing import Any, Self

import numpy as np
from scipy.linalg import eigh
from sklearn.decomposition import PCA
from sklearn.utils import _safe_indexing, check_array, check_random_state

from .._clusterer import Clustering
from .._docs import documented
from .._labelling import Labelling
from .._rows import Rows
from .._spaces import dense
from .._typing import Array, Data, Noise, Params, Seed
from .._validation import check_option
from .base import ClusterDisplay
from .style import (
    NOISE_COLOR,
    cluster_colors,
    literal,
    note,
    sample_remark,
    shorten,
    with_defaults,
)


@documented
class ClusterScatterDisplay(ClusterDisplay):
    """The rows in two dimensions, with each cluster's centre and covariance ellipse.

    Parameters
    ----------
    labels : ndarray of shape (n_clusters,)
        The clusters' labels.
    points : ndarray of shape (n_points, 2)
        The rows shown.
    codes : ndarray of shape (n_points,)
        Their positions in `labels`; ``n_clusters`` for noise.
    weights : ndarray of shape (n_points,)
        The number of rows that each stands for.
    axis_names : list of str
        The names of the two axes.
    remark : str, default=""
        Shown above the plot.

    Attributes
    ----------
    scatter_ : matplotlib PathCollection
        The rows, with noise in grey.
    text_ : list of matplotlib Text
        The labels, each at its cluster's centre.
    ellipses_ : list of matplotlib Ellipse
        Two standard deviations around the centres.
    %(drawn)s

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import ClusterScatterDisplay
    >>> X = load_iris().data
    >>> model = KMeans(3, random_state=0).fit(X)
    >>> display = ClusterScatterDisplay.from_estimator(model, X)
    >>> print(display.axis_names)
    ['Principal component 1 (92%)', 'Principal component 2 (5%)']
    """

    def __init__(
        self,
        *,
        labels: Array,
        points: Array,
        codes: Array,
        weights: Array,
        axis_names: list[str],
        remark: str = "",
    ) -> None:
        self.labels = labels
        self.points = points
        self.codes = codes
        self.weights = weights
        self.axis_names = axis_names
        self.remark = remark

    @documented
    def plot(
        self,
        ax: Any = None,
        *,
        scatter_kwargs: Params | None = None,
        text_kwargs: Params | None = None,
        ellipse_kwargs: Params | None = None,
    ) -> Self:
        """Draw the stored numbers.

        Parameters
        ----------
        %(ax)s
        scatter_kwargs : dict, default=None
            Passed to ``Axes.scatter``.
        text_kwargs : dict, default=None
            Passed to ``Axes.text``.
        ellipse_kwargs : dict, default=None
            Passed to ``matplotlib.patches.Ellipse``.

        %(display)s
        """
        ax, k = self._axes(ax, 6.4, 5.2), len(self.labels)
        from matplotlib.patches import Ellipse

        colors = np.array([*cluster_colors(self.labels), NOISE_COLOR])
        size = np.clip(8000 / len(self.points), 3, 20)
        style = with_defaults(
            scatter_kwargs,
            "collection",
            c=colors[self.codes],
            s=size,
            linewidth=0,
            alpha=0.7,
        )
        self.scatter_ = ax.scatter(*self.points.T, **style)
        self.text_, self.ellipses_ = [], []
        for c, label in enumerate(self.labels):
            points, weights = (
                self.points[self.codes == c],
                self.weights[self.codes == c],
            )
            if not len(points):
                continue
            center = np.average(points, axis=0, weights=weights)
            variances, axes = np.linalg.eigh(np.cov(points.T, aweights=weights, ddof=0))
            width, height = 4 * np.sqrt(np.maximum(variances, 0))
            angle = np.degrees(np.arctan2(axes[1, 0], axes[0, 0]))
            style = with_defaults(
                ellipse_kwargs, "patch", edgecolor=colors[c], fill=False
            )
            self.ellipses_.append(
                ax.add_patch(
                    Ellipse(tuple(center), width, height, angle=angle, **style)
                )
            )
            text = shorten(label, 18)
            box = {
                "boxstyle": "round,pad=0.2",
                "fc": "white",
                "ec": colors[c],
                "alpha": 0.85,
            }
            style = with_defaults(
                text_kwargs,
                "text",
                horizontalalignment="center",
                verticalalignment="center",
                fontsize=9 if k <= 20 else 6,
                bbox=box,
                **literal([text]),
            )
            self.text_.append(ax.text(*center, text, **style))
        self._name_axes()
        note(ax, self.remark, "noise in grey" if (self.codes == k).any() else "")
        return self

    def _name_axes(self) -> None:
        for axis, name in zip(
            (self.ax_.xaxis, self.ax_.yaxis), self.axis_names, strict=True
        ):
            axis.set_label_text(shorten(name, 50), **literal([name]))

    @classmethod
    @documented
    def from_predictions(
        cls,
        X: Data,
        labels: Data,
        *,
        view: str | tuple[Any, Any] = "auto",
        sample_size: int | None = 10_000,
        random_state: Seed = 0,
        sample_weight: Data = None,
        noise: Noise = "penalize",
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the rows of `X`, coloured by `labels`.

        Parameters
        ----------
        %(X)s
        %(labels)s
        view : {"auto", "pca", "discriminant"} or pair of columns, default="auto"
            The axes: the first principal components, the directions that best separate
            the clusters (which flatter any labelling of few rows), or two columns by
            name or position. ``"auto"`` is the columns if there are at most two, and
            else ``"pca"``. From a Pipeline, chosen columns are those of its input, and
            the other views show what the clusterer saw.
        sample_size : int or None, default=10_000
            Beyond this many rows, show a sample of every cluster, and say so.
        random_state : int, RandomState instance or None, default=0
            Seeds the sample.
        %(weights)s
        %(shown_noise)s
        %(ax)s
        %(plot_kwargs)s

        %(display)s
        """
        found = Labelling(labels, sample_weight, noise)
        names: Any = getattr(X, "columns", None)
        placed: Any = True
        if isinstance(view, str):
            check_option("view", view, ("auto", "pca", "discriminant"))
        elif len(view) != 2:
            raise ValueError(f"view must name two columns, got {view!r}.")
        else:
            X = _safe_indexing(
                X if hasattr(X, "shape") else np.asarray(X), list(view), axis=1
            )
            names, view = getattr(X, "columns", [f"Column {j}" for j in view]), "auto"
            X = dense(
                check_array(
                    X, accept_sparse=True, dtype=float, ensure_all_finite="allow-nan"
                )
            )
            placed = ~np.isnan(X).any(axis=1)
            X = np.where(placed[:, None], X, 0)
        rows = Rows(X, sample_weight)
        found.check_length(rows.n_rows)

        # To be sampled with the clusters, noise is a group of its own.
        shown = (found.codes < found.k) | found.is_noise & (
            found.penalized or not found.k
        )
        groups = Labelling(np.where(shown & placed, found.codes, -1), sample_weight)
        rng = check_random_state(random_state)
        index, weights = groups.draw(sample_size or rows.n_rows, rng)
        order = rng.permutation(len(index))  # so that no cluster covers the others
        index, weights = index[order], weights[order]
        if rows.n_features <= (2 if view == "auto" else 1):
            points = dense(rows[index])
            names = (
                [f"Column {j}" for j in range(rows.n_features)]
                if names is None
                else names
            )
        else:
            points, names = _project(rows[index], found.codes[index], found.k, view)
        n_missing = np.count_nonzero(shown & ~np.asarray(placed))
        padding = 2 - points.shape[1]
        return cls(
            labels=found.classes,
            points=np.pad(points * rows.scale, [(0, 0), (0, padding)]),
            codes=found.codes[index],
            weights=weights,
            axis_names=[*map(str, names), *[""] * padding],
            remark=sample_remark(len(index), len(groups.kept))
            or (f"{n_missing:,} rows lack a value" if n_missing else ""),
        ).plot(ax, **kwargs)

    @classmethod
    def _from_clustering(
        cls, clustering: Clustering, labels: Array, **kwargs: Any
    ) -> Self:
        if not isinstance(kwargs.get("view", "auto"), str):
            return cls.from_predictions(clustering.X, labels, **kwargs)
        display = super()._from_clustering(clustering, labels, **kwargs)
        if clustering.steps:  # these are not the columns that the user knows
            names = display.axis_names
            display.axis_names = [
                n.replace("Column", "Transformed column") for n in names
            ]
            display._name_axes()
        return display


def _project(X: Any, codes: Array, k: int, view: str) -> tuple[Array, list[str]]:
    """Return at most two principal or discriminant coordinates, and their names."""
    discriminant = view == "discriminant" and k > 1
    # Few components for few rows: more would separate any labelling.
    wanted = int(np.clip(len(codes) // 10, 2, 50)) if discriminant else 2
    small = X.shape[1] <= 256 or X.shape[0] <= wanted
    pca = PCA(
        min(wanted, *X.shape), svd_solver="full" if small else "arpack", random_state=0
    )
    with np.errstate(invalid="ignore"):  # no variance at all
        scores = pca.fit_transform(dense(X) if small else X)
    if not discriminant:
        shares = np.nan_to_num(pca.explained_variance_ratio_)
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
