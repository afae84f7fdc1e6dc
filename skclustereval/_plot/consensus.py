"""How often pairs of rows are clustered together."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._criteria.bootstrap import ambiguous_share
from .._describe.arrangement import consensus_order, selection_remark
from .._describe.stability import consensus_table
from .._describe.text import format_share
from .._utils.docs import documented
from .._utils.typing import Array, Data, Estimator, Params, Seed
from .base import Display, width_for
from .style import heatmap, label_ticks, note


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ConsensusDisplay(Display):
    """The :func:`consensus_matrix`, by cluster, with each one's surest rows first.

    Reliable clusters are solid squares with nothing between them.

    Parameters
    ----------
    consensus : ndarray of shape (n_rows, n_rows)
        The matrix.
    rows : ndarray of shape (n_rows,)
        The positions of its rows in the data.
    labels : ndarray of shape (n_clusters,)
        The clusters' labels.
    codes : ndarray of shape (n_rows,)
        The rows' positions in `labels`; ``n_clusters`` for noise.
    remark : str, default=""
        Shown above the plot.

    Attributes
    ----------
    image_ : matplotlib AxesImage
        The matrix.
    order_ : ndarray
        The rows that it shows, in order: those of at most 60 clusters.
    %(drawn)s

    %(fitted_example)s
    >>> from skclustereval import ConsensusDisplay
    >>> display = ConsensusDisplay.from_estimator(model, X, n_resamples=10)
    >>> print(display.consensus.shape)
    (150, 150)
    """

    consensus: Array
    rows: Array
    labels: Array
    codes: Array
    remark: str = ""

    @documented
    def plot(self, ax: Any = None, *, image_kwargs: Params | None = None) -> Self:
        """Draw the stored numbers.

        Parameters
        ----------
        %(ax)s
        image_kwargs : dict, default=None
            Passed to ``Axes.imshow``.

        %(display)s
        """
        ax = self._axes(
            ax, *np.multiply(width_for(min(len(self.labels), 40)), [1, 0.85])
        )
        self.order_, shown = consensus_order(self.consensus, self.codes, 60)
        values = self.consensus[np.ix_(self.order_, self.order_)]
        style = {"interpolation": "antialiased"} | (image_kwargs or {})
        title = "Share of resamples in one cluster"
        self.image_, _ = heatmap(
            ax, values, np.empty((0, 0), str), title, "Blues", (0, 1), style, None
        )
        sizes = np.bincount(self.codes)[shown]
        names = [[*self.labels, "noise"][c] for c in shown]
        for axis in (ax.xaxis, ax.yaxis):
            named = label_ticks(axis, names, np.cumsum(sizes) - sizes / 2 - 0.5)
        ax.set(xlabel="Rows, by cluster", ylabel="Rows, by cluster")
        is_noise = np.asarray(self.codes) == len(self.labels)
        share = ambiguous_share(self.consensus, np.ones(len(is_noise)), is_noise)
        note(
            ax,
            f"{format_share(share)} of pairs ambiguous",
            self.remark,
            selection_remark(len(shown), len(set(self.codes)), "most confused"),
            named,
        )
        return self

    @classmethod
    @documented
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Data,
        *,
        n_resamples: int = 50,
        sample_size: int = 2_000,
        sample_weight: Data = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Fit clones of the clusterer on resamples, and draw which rows stay together.

        Parameters
        ----------
        estimator, X, n_resamples, sample_size, sample_weight, n_jobs, random_state
            As for :func:`consensus_matrix`.
        %(ax)s
        %(plot_kwargs)s

        %(display)s
        """
        numbers = consensus_table(
            estimator, X, n_resamples, sample_size, sample_weight, n_jobs, random_state
        )
        return cls(**numbers).plot(ax, **kwargs)
