"""The silhouette plot."""

from typing import Any, Self

import numpy as np

from .._docs import documented
from .._metrics.engine import make_partition
from .._metrics.registry import REGISTRY
from .._metrics.silhouette import row_silhouettes
from .._typing import Array, Data, Metric, Noise, Params, Seed
from .base import ClusterDisplay, check_has_clusters
from .style import (
    INK,
    NOISE_COLOR,
    cluster_colors,
    label_ticks,
    note,
    sample_remark,
    with_defaults,
)


@documented
class SilhouetteDisplay(ClusterDisplay):
    """Each cluster's sorted silhouettes as a band, and their mean as a line.

    Parameters
    ----------
    labels : ndarray of shape (n_clusters,)
        The clusters' labels.
    silhouettes : list of ndarray
        Each cluster's silhouettes, from the greatest down.
    weights : list of ndarray
        The number of rows that each of them stands for.
    mean : float
        The silhouette score.
    noise_count : float, default=0
        The number of noise rows, which score -1.
    remark : str, default=""
        Shown above the plot.

    Attributes
    ----------
    bands_ : list of matplotlib PolyCollection
        One for each cluster, then a grey one for noise.
    line_ : matplotlib Line2D
        The mean.
    %(drawn)s

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import SilhouetteDisplay
    >>> X = load_iris().data
    >>> model = KMeans(3, random_state=0).fit(X)
    >>> display = SilhouetteDisplay.from_estimator(model, X)
    >>> print(display.mean)
    0.55...
    """

    def __init__(
        self,
        *,
        labels: Array,
        silhouettes: list[Array],
        weights: list[Array],
        mean: float,
        noise_count: float = 0,
        remark: str = "",
    ) -> None:
        self.labels = labels
        self.silhouettes = silhouettes
        self.weights = weights
        self.mean = mean
        self.noise_count = noise_count
        self.remark = remark

    @documented
    def plot(
        self,
        ax: Any = None,
        *,
        band_kwargs: Params | None = None,
        line_kwargs: Params | None = None,
    ) -> Self:
        """Draw the stored numbers.

        Parameters
        ----------
        %(ax)s
        band_kwargs : dict, default=None
            Passed to ``Axes.fill_betweenx``.
        line_kwargs : dict, default=None
            Passed to ``Axes.axvline``.

        %(display)s
        """
        ax = self._axes(ax, height=max(4.4, 1 + 0.14 * min(len(self.labels), 80)))
        bands = list(
            zip(
                self.labels,
                self.silhouettes,
                self.weights,
                cluster_colors(self.labels),
                strict=True,
            )
        )
        if self.noise_count:
            bands.append(
                ("noise", np.array([-1.0]), np.array([self.noise_count]), NOISE_COLOR)
            )
        sizes = np.array([weights.sum() for _, _, weights, _ in bands])
        # A band gets room for its label, however few its rows.
        slots = (
            np.maximum(sizes, sizes.sum() / max(25, len(sizes))) + 0.1 * sizes.mean()
        )
        middles = np.cumsum(slots) - slots / 2
        self.bands_ = []
        for (_, values, weights, color), top in zip(
            bands, middles - sizes / 2, strict=True
        ):
            some = np.unique(np.linspace(0, len(values) - 1, 500).astype(int))
            depths = top + np.append(0, np.cumsum(weights)[some])
            style = with_defaults(
                band_kwargs, "collection", color=color, linewidth=0.5, step="pre"
            )
            self.bands_.append(
                ax.fill_betweenx(depths, values[np.append(0, some)], **style)
            )
        style = with_defaults(
            line_kwargs,
            "line",
            color=INK,
            linestyle="--",
            linewidth=1,
            label=f"Mean {self.mean:.2f}",
        )
        self.line_ = ax.axvline(self.mean, **style)
        label_ticks(ax.yaxis, [band[0] for band in bands], middles)
        ax.set(xlabel="Silhouette", ylabel="Cluster", ylim=(slots.sum(), 0))
        ax.set_xlim(min(ax.get_xlim()[0], -0.1), 1)
        ax.legend(handles=[self.line_], loc="lower right", fontsize=9)
        note(ax, self.remark)
        return self

    @classmethod
    @documented
    def from_predictions(
        cls,
        X: Data,
        labels: Data,
        *,
        metric: Metric = "euclidean",
        metric_params: Params | None = None,
        sample_size: int | None = 20_000,
        random_state: Seed = 0,
        sample_weight: Data = None,
        noise: Noise = "penalize",
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the silhouettes of the clusters in `labels`.

        Parameters
        ----------
        %(X_or_distances)s
        %(labels)s
        %(metric)s
        sample_size : int or None, default=20_000
            Beyond this many rows, show a sample of every cluster, and say so.
        random_state : int, RandomState instance or None, default=0
            Seeds the sample.
        %(weights)s
        %(shown_noise)s
        %(ax)s
        %(plot_kwargs)s

        %(display)s
        """
        part = make_partition(**locals())
        check_has_clusters(part)
        sample = part.sample(sample_size, random_state)
        values = row_silhouettes(sample)
        ordered = [rows[np.argsort(-values[rows])] for rows in sample.members]
        mean = np.average(values[sample.kept], weights=sample.weights[sample.kept])
        return cls(
            labels=part.classes,
            silhouettes=[values[rows] for rows in ordered],
            weights=[sample.weights[rows] for rows in ordered],
            mean=REGISTRY["silhouette"].noise.charge(float(mean), part, True),
            noise_count=part.penalized_weight,
            remark=sample_remark(len(sample.kept), len(part.kept)),
        ).plot(ax, **kwargs)
