"""The clusters in two dimensions."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._data.labelling import Labelling
from .._describe.arrangement import FEW, by_trouble
from .._describe.projection import (
    SCATTER_ROWS,
    ellipses,
    place_of_name,
    projection,
    seen_names,
)
from .._describe.text import shorten
from .._estimators.clustering import Clustering
from .._utils.docs import documented
from .._utils.typing import Array, Data, Metric, Noise, Params, Seed
from .._utils.validation import check_same_order, row_index
from .base import ClusterDisplay
from .style import (
    LEAST_FONT,
    NAME_WIDTH,
    NOISE_COLOR,
    cluster_colors,
    declutter,
    literal,
    note,
    with_defaults,
    wrapped,
)

MOST_NAMED = 60


@documented
@dataclass(kw_only=True, eq=False, repr=False)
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
        The labels, each at its cluster's centre, and hidden if it would cover another.
    ellipses_ : list of matplotlib Ellipse
        Two standard deviations around the centres; beyond 20 clusters, the ten largest.
    %(drawn)s

    %(fitted_example)s
    >>> from skclustereval import ClusterScatterDisplay
    >>> display = ClusterScatterDisplay.from_estimator(model, X)
    >>> print(display.axis_names)
    ['Principal component 1 (92%)', 'Principal component 2 (5%)']
    """

    labels: Array
    points: Array
    codes: Array
    weights: Array
    axis_names: list[str]
    remark: str = ""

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
            scatter_kwargs, "collection", c=colors[self.codes], s=size, lw=0, alpha=0.7
        )
        self.scatter_ = ax.scatter(*self.points.T, **style)
        self.text_, self.ellipses_ = [], []
        sizes = np.bincount(self.codes, self.weights, k + 1)[:k]
        named = by_trouble(sizes, MOST_NAMED)
        for c, center, width, height, angle in ellipses(
            self.points, self.codes, self.weights, named
        ):
            style = with_defaults(
                ellipse_kwargs,
                "patch",
                edgecolor=colors[c],
                fill=False,
            )
            if k <= FEW or c in named[:10]:
                self.ellipses_.append(
                    ax.add_patch(
                        Ellipse(tuple(center), width, height, angle=angle, **style)
                    )
                )
            text = wrapped(shorten(self.labels[c], NAME_WIDTH))
            box = {
                "boxstyle": "round,pad=0.2",
                "fc": "white",
                "ec": colors[c],
                "alpha": 0.85,
            }
            style = with_defaults(
                text_kwargs,
                "text",
                ha="center",
                va="center",
                fontsize=9 if k <= FEW else LEAST_FONT,
                bbox=box,
                **literal([text]),
            )
            self.text_.append(
                ax.text(*place_of_name(self.points[self.codes == c]), text, **style)
            )
        for axis, name in zip((ax.xaxis, ax.yaxis), self.axis_names, strict=True):
            axis.set_label_text(shorten(name, 50), **literal([name]))
        declutter(ax, self.text_.copy)
        crowded = f"the largest of {k:,} clusters named, where they fit" * (k > FEW)
        note(
            ax, self.remark, "noise in grey" if (self.codes == k).any() else "", crowded
        )
        return self

    @classmethod
    @documented
    def from_predictions(
        cls,
        X: Data,
        labels: Data,
        *,
        view: str | tuple[Any, Any] = "auto",
        embedding: Data = None,
        metric: Metric = "euclidean",
        metric_params: Params | None = None,
        feature_names: Data = None,
        sample_size: int | None = SCATTER_ROWS,
        random_state: Seed = 0,
        sample_weight: Data = None,
        noise: Noise = "penalize",
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the rows of `X`, coloured by `labels`.

        Parameters
        ----------
        %(X_or_distances)s
        %(labels)s
        view : {"auto", "pca", "discriminant"} or pair of columns, default="auto"
            The axes: the first principal components, the directions that best separate
            the clusters (which flatter any labelling of few rows), or two columns by
            name or position. ``"auto"`` is the columns if there are at most two, and
            else ``"pca"``. From a Pipeline, chosen columns are those of its input, and
            the other views show what the clusterer saw.
        embedding : array-like of shape (n_samples, 2), default=None
            Coordinates to draw the rows at, such as UMAP's, in place of any `view`.
        metric : str, default="euclidean"
            For ``"precomputed"`` and ``"gower"``, the axes are principal coordinates,
            by classical scaling. Any other distance leaves the view as it is.
        metric_params : dict, default=None
            Settings of the distance.
        feature_names : sequence of str, default=None
            The columns' names, if `X` has none.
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
        if embedding is not None:
            if np.shape(embedding)[1:] != (2,):
                raise ValueError(
                    f"embedding must have two columns, got {np.shape(embedding)}."
                )
            check_same_order(X=row_index(X), embedding=row_index(embedding))
            X, view, metric, metric_params = embedding, "auto", "euclidean", None
            feature_names = ["Embedding 1", "Embedding 2"]
        numbers = projection(
            X,
            found,
            feature_names,
            view,
            sample_size,
            random_state,
            metric,
            metric_params,
        )
        return cls(**numbers).plot(ax, **kwargs)

    @classmethod
    def _arguments(
        cls, clustering: Clustering, labels: Array, kwargs: Params
    ) -> tuple[tuple, Params]:
        if not isinstance(kwargs.get("view", "auto"), str):
            return (clustering.X, labels), kwargs
        args, kwargs = super()._arguments(clustering, labels, kwargs)
        return args, {"feature_names": seen_names(clustering), **kwargs}
