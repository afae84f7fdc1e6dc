"""Cardinality and magnitude: how many rows, and how far from their centre."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._data.dataset import Dataset
from .._data.labelling import Labelling
from .._data.partition import Partition
from .._describe.arrangement import FEW, by_trouble
from .._describe.magnitude import (
    cardinalities,
    find_anomalies,
    magnitude_table,
    slope_through_origin,
    with_empty,
)
from .._describe.text import shorten
from .._utils.docs import documented
from .._utils.typing import Array, Data, Metric, Noise, Params
from .base import ClusterDisplay, width_for
from .style import (
    INK,
    NAME_WIDTH,
    NOISE_COLOR,
    cluster_colors,
    declutter,
    label_ticks,
    literal,
    noise_remark,
    note,
    with_defaults,
)

_MAGNITUDE = "Magnitude (total distance to centre)"


def draw_bars(
    ax: Any,
    labels: Array,
    heights: Array,
    bar_kwargs: Params | None,
    sign: int = 1,
    more: Sequence = (),
) -> tuple[Any, Array, str]:
    """Draw a bar for each cluster; many are sorted, the greatest first if `sign` is 1.

    Return the bars, in the order of `labels`, their places, and a remark. The names
    `more` follow on the axis.
    """
    order = by_trouble(sign * np.asarray(heights, float), len(labels))
    places = np.argsort(order)
    # Colours that repeat tell nothing apart, and thin bars need no gaps.
    colors = cluster_colors(labels if len(labels) <= FEW else np.zeros(1, int))
    width = 0.8 if len(labels) <= 100 else 1
    style = with_defaults(bar_kwargs, "patch", color=colors or None, width=width)
    remark = label_ticks(ax.xaxis, [*np.asarray(labels)[order], *more])
    if remark:
        first = [shorten(label, 16) for label in np.asarray(labels)[order[:8]]]
        remark += f"; the first are {', '.join(first)}"
    ax.set_xlabel("Cluster" if len(labels) <= FEW else "Cluster, in order of height")
    ax.margins(x=0.05 if len(labels) <= FEW else 0.01)
    return ax.bar(places, heights, **style), places, remark


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class CardinalityDisplay(ClusterDisplay):
    """A bar for the number of rows in each cluster, and a grey one for noise.

    Parameters
    ----------
    labels : ndarray of shape (n_clusters,)
        The clusters' labels.
    cardinality : ndarray of shape (n_clusters,)
        Their numbers of rows.
    noise_count : float, default=0
        The number of noise rows.

    Attributes
    ----------
    bar_ : matplotlib BarContainer
        The clusters' bars.
    noise_bar_ : matplotlib BarContainer or None
        The bar for noise.
    %(drawn)s

    %(fitted_example)s
    >>> from skclustereval import CardinalityDisplay
    >>> display = CardinalityDisplay.from_estimator(model, X)
    >>> print(display.cardinality.sum())
    150.0
    """

    labels: Array
    cardinality: Array
    noise_count: float = 0

    @documented
    def plot(
        self,
        ax: Any = None,
        *,
        bar_kwargs: Params | None = None,
        noise_bar_kwargs: Params | None = None,
    ) -> Self:
        """Draw the stored numbers.

        Parameters
        ----------
        %(ax)s
        bar_kwargs : dict, default=None
            Passed to ``Axes.bar`` for the clusters.
        noise_bar_kwargs : dict, default=None
            Passed to ``Axes.bar`` for the noise.

        %(display)s
        """
        ax = self._axes(ax, width_for(len(self.labels)))
        more = ["noise"] * bool(self.noise_count)
        self.bar_, _, remark = draw_bars(
            ax, self.labels, self.cardinality, bar_kwargs, more=more
        )
        self.noise_bar_ = None
        if self.noise_count:
            style = with_defaults(noise_bar_kwargs, "patch", color=NOISE_COLOR)
            self.noise_bar_ = ax.bar(len(self.labels), self.noise_count, **style)
        note(ax, remark)
        ax.set_ylabel("Cardinality (rows)")
        return self

    @classmethod
    @documented
    def from_predictions(
        cls,
        labels: Data,
        *,
        known_labels: Data = None,
        sample_weight: Data = None,
        noise: Noise = "penalize",
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the sizes of the clusters in `labels`.

        Parameters
        ----------
        %(labels)s
        %(known_labels)s
        %(weights)s
        %(shown_noise)s
        %(ax)s
        %(plot_kwargs)s

        %(display)s
        """
        found = Labelling(labels, sample_weight, noise)
        return cls(**with_empty(cardinalities(found), known_labels)).plot(ax, **kwargs)


@dataclass(kw_only=True, eq=False, repr=False)
class _MagnitudeDisplay(ClusterDisplay):
    """A display of `magnitudes`."""

    labels: Array
    cardinality: Array
    magnitude: Array
    noise_count: float = 0

    @classmethod
    @documented
    def from_predictions(
        cls,
        X: Data,
        labels: Data,
        *,
        centers: Data = None,
        metric: Metric = "euclidean",
        metric_params: Params | None = None,
        known_labels: Data = None,
        sample_weight: Data = None,
        noise: Noise = "penalize",
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the magnitudes of the clusters in `labels`.

        Parameters
        ----------
        %(X)s
        %(labels)s
        %(centers)s
        %(metric)s
        %(known_labels)s
        %(weights)s
        %(shown_noise)s
        %(ax)s
        %(plot_kwargs)s

        %(display)s
        """
        data = Dataset(X, sample_weight, metric, metric_params)
        part = Partition(data, labels, noise, centers)
        return cls(**with_empty(magnitude_table(part), known_labels)).plot(ax, **kwargs)


@documented
class MagnitudeDisplay(_MagnitudeDisplay):
    """A bar for each cluster's total distance from its rows to its centre.

    Parameters
    ----------
    %(magnitudes)s

    Attributes
    ----------
    bar_ : matplotlib BarContainer
        The bars.
    %(drawn)s

    %(fitted_example)s
    >>> from skclustereval import MagnitudeDisplay
    >>> display = MagnitudeDisplay.from_estimator(model, X)
    >>> print(display.magnitude.shape)
    (3,)
    """

    @documented
    def plot(self, ax: Any = None, *, bar_kwargs: Params | None = None) -> Self:
        """Draw the stored numbers.

        Parameters
        ----------
        %(ax)s
        bar_kwargs : dict, default=None
            Passed to ``Axes.bar``.

        %(display)s
        """
        ax = self._axes(ax, width_for(len(self.labels)))
        self.bar_, _, remark = draw_bars(ax, self.labels, self.magnitude, bar_kwargs)
        ax.set_ylabel(_MAGNITUDE)
        note(ax, remark, noise_remark(self.noise_count))
        return self


@documented
class MagnitudeCardinalityDisplay(_MagnitudeDisplay):
    """Magnitude against cardinality, with the clusters that are out of line ringed.

    Clusters of equal spread lie on a line through the origin. It is fitted by least
    squares to those that :func:`cluster_summary` does not call anomalous.

    Parameters
    ----------
    %(magnitudes)s

    Attributes
    ----------
    anomalous_ : ndarray of shape (n_clusters,)
        Which clusters are out of line.
    slope_ : float
        The line's magnitude per row.
    scatter_, anomaly_ : matplotlib PathCollection
        The clusters, and the rings.
    line_ : matplotlib Line2D
        The fitted line.
    text_ : list of matplotlib Annotation
        The labels: beyond 20 clusters, only those of the anomalous ones.
    %(drawn)s

    %(fitted_example)s
    >>> from skclustereval import MagnitudeCardinalityDisplay
    >>> display = MagnitudeCardinalityDisplay.from_estimator(model, X)
    >>> print(f"{display.slope_:.2f}")
    0.73
    """

    @documented
    def plot(
        self,
        ax: Any = None,
        *,
        scatter_kwargs: Params | None = None,
        anomaly_kwargs: Params | None = None,
        line_kwargs: Params | None = None,
        text_kwargs: Params | None = None,
    ) -> Self:
        """Draw the stored numbers.

        Parameters
        ----------
        %(ax)s
        scatter_kwargs : dict, default=None
            Passed to ``Axes.scatter`` for the clusters.
        anomaly_kwargs : dict, default=None
            Passed to ``Axes.scatter`` for the rings.
        line_kwargs : dict, default=None
            Passed to ``Axes.plot``.
        text_kwargs : dict, default=None
            Passed to ``Axes.annotate``.

        %(display)s
        """
        ax = self._axes(ax)
        x, y = np.asarray(self.cardinality, float), np.asarray(self.magnitude, float)
        odd = self.anomalous_ = find_anomalies(x, y)
        self.slope_ = slope_through_origin(x[~odd], y[~odd])
        ends = np.array([0, x.max(initial=0)])
        style = with_defaults(
            line_kwargs, "line", color=INK, lw=1, ls="--", label="Fitted line"
        )
        (self.line_,) = ax.plot(ends, self.slope_ * ends, **style)
        style = with_defaults(
            scatter_kwargs,
            "collection",
            c=cluster_colors(self.labels),
            s=50 if len(x) <= 100 else 15,
            zorder=3,
        )
        self.scatter_ = ax.scatter(x, y, **style)
        style = with_defaults(
            anomaly_kwargs,
            "collection",
            facecolor="none",
            edgecolor=INK,
            s=200,
            label="Anomalous",
        )
        self.anomaly_ = ax.scatter(x[odd], y[odd], **style)

        self.text_ = []
        for i in np.flatnonzero(odd | (len(x) <= FEW)):
            text = shorten(self.labels[i], NAME_WIDTH)
            # Text runs away from the line, unless that would leave the plot.
            up = y[i] >= self.slope_ * x[i]
            left = x[i] > (0.25 if up else 0.75) * ends[1]
            placing = {
                "xytext": (-4 if left else 4, 8 if up else -15),
                "textcoords": "offset points",
            }
            style = with_defaults(
                text_kwargs,
                "text",
                ha="right" if left else "left",
                fontsize=9,
                **placing,
                **literal([text]),
            )
            self.text_.append(ax.annotate(text, (x[i], y[i]), **style))
        declutter(ax, self.text_.copy)
        ax.margins(0.08)
        ax.legend(handles=[self.line_, self.anomaly_][: 1 + odd.any()], fontsize=9)
        ax.set(xlabel="Cardinality (rows)", ylabel=_MAGNITUDE)
        note(
            ax,
            "only anomalous clusters named" * (len(x) > FEW),
            noise_remark(self.noise_count),
        )
        return self
