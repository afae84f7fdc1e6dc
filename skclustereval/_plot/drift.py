"""How the clusters differ in new rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._describe.arrangement import by_trouble, selection_remark
from .._describe.drift import LEAST_SPREAD, cluster_drift
from .._describe.text import shorten
from .._utils.docs import documented
from .._utils.typing import Array, Data, Estimator, Params
from .base import Display
from .style import INK, label_ticks, literal, note, room_on, with_defaults

DRIFTED, STEADY = "#D55E00", "#0072B2"


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class DriftDisplay(Display):
    """The table of :func:`cluster_drift`: a row for each cluster, in three panels.

    Beyond 20 clusters, those that drifted come first, and only those that fit are
    shown.

    Parameters
    ----------
    label, share_reference, share_new, shift, unusual_share, drifted : ndarray
        The table's columns.
    spread_ratio, columns : ndarray, default=None
        Its further columns. The second panel names the columns that moved most, and a
        spread that has halved or doubled.

    Attributes
    ----------
    bars_ : list of matplotlib BarContainer
        The new shares, the shifts and the unusual shares.
    reference_ : matplotlib PathCollection
        The reference shares.
    ax_ : ndarray of matplotlib Axes
        The three panels.
    figure_ : matplotlib Figure
        Their figure.

    %(fitted_example)s
    >>> from skclustereval import DriftDisplay
    >>> display = DriftDisplay.from_estimator(model, X[::2], X[1::2])
    >>> print(display.drifted.any())
    False
    """

    label: Array
    share_reference: Array
    share_new: Array
    shift: Array
    unusual_share: Array
    drifted: Array
    spread_ratio: Array | None = None
    columns: Array | None = None

    @documented
    def plot(
        self,
        ax: Any = None,
        *,
        bar_kwargs: Params | None = None,
        reference_kwargs: Params | None = None,
    ) -> Self:
        """Draw the stored numbers.

        Parameters
        ----------
        %(axes)s
        bar_kwargs : dict, default=None
            Passed to ``Axes.barh``.
        reference_kwargs : dict, default=None
            Passed to ``Axes.scatter``.

        %(display)s
        """
        k = len(self.label)
        axes = self._grid(ax, 3, 3.6, max(3, 1.2 + 0.2 * min(k, 50)))
        change = np.abs(self.share_new - self.share_reference) / (
            self.share_new + self.share_reference
        )
        trouble = np.fmax(
            np.fmax(change, self.unusual_share), self.shift / (1 + self.shift)
        )
        shown = by_trouble(self.drifted + trouble / 2, min(room_on(axes[0].yaxis), 50))
        colors, y = (
            np.where(self.drifted[shown], DRIFTED, STEADY),
            np.arange(len(shown)),
        )
        style = with_defaults(bar_kwargs, "patch", color=colors)
        panels = [
            (100 * self.share_new, "% of the new rows (line: reference)", 0),
            (self.shift, "Shift of the centre (deviations)", 1),
            (100 * self.unusual_share, "% of its new rows that are unusual", 10),
        ]
        self.bars_ = []
        for panel, (values, title, least) in zip(axes, panels, strict=True):
            finite = np.nan_to_num(
                values[shown],
                posinf=max(values[np.isfinite(values)], default=1) * 2 + 1,
            )
            self.bars_.append(panel.barh(y, finite, **style))
            panel.set(xlabel=title, ylim=(len(y) - 0.4, -0.6), yticks=[])
            if least:  # so that chance does not fill the panel
                panel.set_xlim(0, max(panel.get_xlim()[1], least))
        style = with_defaults(
            reference_kwargs,
            "collection",
            color=INK,
            marker="|",
            s=2000 / max(len(y), 8),
            zorder=3,
        )
        self.reference_ = axes[0].scatter(100 * self.share_reference[shown], y, **style)
        for place, c in enumerate(shown):
            if text := self._remark(c):
                axes[1].text(
                    0, place, f" {text}", va="center", fontsize=8, **literal([text])
                )
        label_ticks(axes[0].yaxis, [self.label[c] for c in shown])
        axes[0].set_ylabel("Cluster")
        count = np.count_nonzero(self.drifted)
        note(axes[1], f"{count} drifted, in orange" if count else "none drifted")
        note(axes[2], selection_remark(len(shown), k, "most changed"))
        return self

    def _remark(self, c: int) -> str:
        """Return what has changed in a cluster, as far as the bars do not show it."""
        parts = (
            []
            if self.columns is None
            else [shorten(name, 18) for name in self.columns[c][:2]]
        )
        ratio = 1 if self.spread_ratio is None else self.spread_ratio[c]
        if self.drifted[c] and (ratio < 1 / LEAST_SPREAD or ratio > LEAST_SPREAD):
            parts.append(f"spread x {ratio:.2g}")
        return ", ".join(parts)

    @classmethod
    @documented
    def from_estimator(
        cls,
        estimator: Estimator,
        X_reference: Data,
        X_new: Data,
        *,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Draw how a fitted model's clusters differ in new rows.

        Parameters
        ----------
        estimator, X_reference, X_new
            As for :func:`cluster_drift`.
        %(axes)s
        %(plot_kwargs)s

        %(display)s
        """
        return cls(**cluster_drift(estimator, X_reference, X_new)).plot(ax, **kwargs)
