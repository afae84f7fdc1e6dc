"""Projected separation, of all pairs or of one."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._data.dataset import Dataset
from .._data.partition import Partition
from .._describe.arrangement import closest_together, selection_remark
from .._describe.separation import separation_table
from .._describe.text import shorten
from .._utils.docs import documented
from .._utils.typing import Array, Data, Noise, Params, Projection
from .base import ClusterDisplay, width_for
from .style import (
    cluster_colors,
    heatmap,
    label_ticks,
    literal,
    noise_remark,
    note,
    room_on,
    with_defaults,
)

FRAMES = {"continuous": ("#D55E00", "-"), "overlapping": ("#0072B2", "--")}


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class SeparationDisplay(ClusterDisplay):
    """The matrix of :func:`projected_separation_matrix`, or the rows of one pair.

    Beyond 20 clusters, similar ones are adjacent, and only the least separated that fit
    are shown. With `pair`, it shows both clusters' rows along the line between their
    centres, where a real boundary is a valley.

    Parameters
    ----------
    labels : ndarray of shape (n_clusters,)
        The clusters' labels.
    separation : ndarray of shape (n_clusters, n_clusters)
        Their separations.
    pair : tuple of int, default=None
        The positions in `labels` of the two clusters to show.
    edges : ndarray of shape (n_bins + 1,), default=None
        For a pair, the bins along the line, with the first centre at 0.
    counts : ndarray of shape (2, n_bins), default=None
        For a pair, each cluster's rows in each bin.
    noise_count : float, default=0
        The number of noise rows.
    structure : ndarray of shape (n_clusters, n_clusters), default=None
        The verdicts of :func:`cluster_boundaries`, with an empty string for clusters
        that are no neighbours. Pairs that are not separated get a frame.

    Attributes
    ----------
    image_ : matplotlib AxesImage or None
        The matrix.
    text_ : list of matplotlib Text
        Its numbers, if they fit.
    stairs_ : list of matplotlib StepPatch
        The pair's two histograms, stacked.
    %(drawn)s

    %(fitted_example)s
    >>> from skclustereval import SeparationDisplay
    >>> display = SeparationDisplay.from_estimator(model, X, pair=(0, 1))
    >>> print(display.counts.shape[0])
    2
    """

    labels: Array
    separation: Array
    pair: tuple[int, int] | None = None
    edges: Array | None = None
    counts: Array | None = None
    noise_count: float = 0
    structure: Array | None = None

    @documented
    def plot(
        self,
        ax: Any = None,
        *,
        image_kwargs: Params | None = None,
        text_kwargs: Params | None = None,
        stairs_kwargs: Params | None = None,
    ) -> Self:
        """Draw the stored numbers.

        Parameters
        ----------
        %(ax)s
        image_kwargs : dict, default=None
            Passed to ``Axes.imshow``.
        text_kwargs : dict, default=None
            Passed to ``Axes.text``.
        stairs_kwargs : dict, default=None
            Passed to ``Axes.stairs``.

        %(display)s
        """
        self.image_: Any = None
        self.text_: list = []
        self.stairs_: list = []
        remark = ""
        if self.pair is None:
            size = width_for(min(len(self.labels) + 10, 65))
            remark = self._draw_matrix(
                self._axes(ax, size, 0.8 * size), image_kwargs, text_kwargs
            )
        else:
            self._draw_pair(self._axes(ax), self.pair, stairs_kwargs)
        note(self.ax_, remark, noise_remark(self.noise_count))
        return self

    def _draw_matrix(
        self, ax: Any, image_kwargs: Params | None, text_kwargs: Params | None
    ) -> str:
        shown = closest_together(self.separation, min(room_on(ax.yaxis), 60))
        values = np.where(
            np.eye(len(shown)), np.nan, self.separation[np.ix_(shown, shown)]
        )
        texts = np.char.mod(np.where(values < 99.95, "%.1f", "%.3g"), values)
        texts[np.isnan(values)] = ""
        # One cluster cut in two has S near 3; by 8 the gap is wide.
        top = max(8.0, np.median(np.append(values[np.isfinite(values)], 0)))
        title = "Separation (standard deviations)"
        self.image_, self.text_ = heatmap(
            ax,
            np.minimum(values, 1e30),
            texts,
            title,
            "cividis_r",
            (2, top),
            image_kwargs,
            text_kwargs,
        )
        if self.structure is not None:
            self._draw_verdicts(ax, self.structure[np.ix_(shown, shown)])
        label_ticks(ax.xaxis, [self.labels[c] for c in shown])
        label_ticks(ax.yaxis, [self.labels[c] for c in shown])
        ax.set(xlabel="Cluster", ylabel="Cluster")
        remark = selection_remark(len(shown), len(self.labels), "least separated")
        if remark and self.structure is not None:
            remark += "; solid frames: continuous, dashed: overlapping"
        return remark

    def _draw_verdicts(self, ax: Any, structure: Array) -> None:
        """Frame the cells of the neighbours that are not separated."""
        from matplotlib.patches import Rectangle

        handles = {}
        for verdict, (color, dashes) in FRAMES.items():
            for i, j in np.argwhere(structure == verdict):
                frame = Rectangle(
                    (j - 0.44, i - 0.44),
                    0.88,
                    0.88,
                    fill=False,
                    ec=color,
                    ls=dashes,
                    lw=1.8,
                )
                handles[verdict] = ax.add_patch(frame)
        # With only some of the clusters, a remark takes the place above the plot.
        if handles and len(structure) == len(self.labels):
            ax.legend(
                handles.values(),
                handles,
                loc="lower right",
                bbox_to_anchor=(1, 1.01),
                ncols=2,
                fontsize=8,
                frameon=False,
                borderaxespad=0,
                borderpad=0,
                columnspacing=0.8,
                handlelength=1.2,
            )

    def _draw_pair(
        self, ax: Any, pair: tuple[int, int], stairs_kwargs: Params | None
    ) -> None:
        colors = cluster_colors(self.labels)
        # Stacked, so that the outline is the density of both and a dip is a real one.
        tops = np.cumsum(np.asarray(self.counts), axis=0)
        for c, top, bottom in zip(pair, tops, [0, tops[0]], strict=True):
            style = with_defaults(stairs_kwargs, "patch", color=colors[c], fill=True)
            self.stairs_.append(ax.stairs(top, self.edges, baseline=bottom, **style))
        names = [shorten(self.labels[c]) for c in pair]
        title = f"Separation {self.separation[pair]:.1f}"
        if self.structure is not None and self.structure[pair]:
            title += f", {self.structure[pair]}"
        legend = ax.legend(self.stairs_, ["a", "b"], title=title)
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, **literal(names))
        ax.set(xlabel="Position on the line between the centres", ylabel="Rows")

    @classmethod
    @documented
    def from_predictions(
        cls,
        X: Data,
        labels: Data,
        *,
        pair: tuple[Any, Any] | None = None,
        projection: Projection = "samples",
        cross_fit: bool = True,
        sample_weight: Data = None,
        noise: Noise = "penalize",
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the separations of the clusters in `labels`.

        Parameters
        ----------
        %(X)s
        %(labels)s
        pair : tuple of two labels, default=None
            Show these two clusters' rows instead of the matrix.
        %(projection)s
        %(cross_fit)s
        %(weights)s
        %(shown_noise)s
        %(ax)s
        %(plot_kwargs)s

        %(display)s
        """
        part = Partition(Dataset(X, sample_weight), labels, noise)
        return cls(**separation_table(part, pair, projection, cross_fit)).plot(
            ax, **kwargs
        )
