"""The main displays in one figure."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._data.dataset import Dataset
from .._data.partition import Partition
from .._describe.curves import selection_curves
from .._describe.features import original_columns
from .._describe.magnitude import cardinalities, magnitude_table, with_empty
from .._describe.profile import profile
from .._describe.projection import projection, seen_names
from .._describe.separation import separation_table
from .._describe.silhouette import sorted_silhouettes
from .._estimators.clustering import Clustering
from .._estimators.parts import take_apart
from .._utils.docs import documented
from .._utils.typing import Data, Estimator, Metric, Params
from .._utils.validation import check_same_order, frame_names, row_index
from .base import Display
from .curve import SelectionCurveDisplay
from .magnitude import CardinalityDisplay, MagnitudeCardinalityDisplay
from .profile import ClusterProfileDisplay
from .scatter import ClusterScatterDisplay
from .separation import SeparationDisplay
from .silhouette import SilhouetteDisplay


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ClusterReportDisplay(Display):
    """The main displays of one clustering, side by side.

    Parameters
    ----------
    displays : dict
        The displays, by panel title.

    Attributes
    ----------
    ax_ : ndarray of matplotlib Axes
        One for each panel.
    figure_ : matplotlib Figure
        Their figure.

    %(fitted_example)s
    >>> from skclustereval import ClusterReportDisplay
    >>> display = ClusterReportDisplay.from_estimator(model, X)
    >>> print(display.displays["Silhouettes"].mean)
    0.55...
    """

    displays: dict[str, Any]

    @documented
    def plot(
        self, ax: Any = None, *, panel_kwargs: dict[str, Params] | None = None
    ) -> Self:
        """Draw the stored displays.

        Parameters
        ----------
        %(axes)s
        panel_kwargs : dict of dict, default=None
            By panel title, what to pass to that display's ``plot``.

        %(display)s
        """
        axes = self._grid(ax, len(self.displays), 5.6, 4.4)
        for panel, (title, display) in zip(axes, self.displays.items(), strict=True):
            display.plot(panel, **(panel_kwargs or {}).get(title, {}))
            panel.set_title(title, loc="left", fontweight="bold")
        return self

    @classmethod
    @documented
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Data,
        *,
        data: Data = None,
        feature_names: Data = None,
        sample_weight: Data = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the panels that suit a fitted estimator.

        A search with one criterion shows its curve in place of the sizes.
        Panels that need coordinates, or two clusters, are left out if there are none.

        Parameters
        ----------
        %(fitted)s
        %(shown_data)s
        feature_names : sequence of str, default=None
            The columns' names for the profile, if `X` has none.
        %(weights)s
        %(axes)s
        %(plot_kwargs)s

        %(display)s
        """
        clustering = Clustering.of(estimator, X)
        part = clustering.partition(sample_weight)
        check_same_order(X=row_index(X), data=row_index(data))
        columns, names = original_columns(clustering) if data is None else (data, None)
        names = names if feature_names is None else feature_names
        displays = _panels(
            part,
            (clustering.coordinates, seen_names(clustering)),
            (columns, names),
            clustering.known_labels,
        )
        selector = take_apart(estimator).find("criterion_")
        if selector is not None and isinstance(selector.criterion_, str):
            if "Spread" in displays:
                del displays["Sizes"]
            displays["Choice"] = SelectionCurveDisplay(
                **selection_curves(selector) or {}
            )
        return cls(displays=displays).plot(ax, **kwargs)

    @classmethod
    @documented
    def from_predictions(
        cls,
        X: Data,
        labels: Data,
        *,
        data: Data = None,
        metric: Metric = "euclidean",
        metric_params: Params | None = None,
        feature_names: Data = None,
        sample_weight: Data = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the panels that suit labels made anywhere.

        Parameters
        ----------
        %(X_or_distances)s
        %(labels)s
        %(shown_data)s
        %(metric)s
        feature_names : sequence of str, default=None
            The columns' names, if `X` has none.
        %(weights)s
        %(axes)s
        %(plot_kwargs)s

        %(display)s
        """
        part = Partition(Dataset(X, sample_weight, metric, metric_params), labels)
        names = frame_names(X) if feature_names is None else feature_names
        named = part.data.X if metric == "haversine" else X, names
        check_same_order(X=row_index(X), data=row_index(data))
        described = (
            named if data is None else (data, frame_names(data) or feature_names)
        )
        return cls(displays=_panels(part, named, described, None)).plot(ax, **kwargs)


def _panels(
    part: Partition, seen: tuple, described: tuple, known_labels: Data
) -> dict[str, Any]:
    """Return the displays, given the columns and names to scatter and to profile."""
    coordinates, (metric, params) = part.data.has_coordinates, part.data.asked
    numbers = projection(seen[0], part, seen[1], metric=metric, metric_params=params)
    displays: dict[str, Any] = {"Clusters": ClusterScatterDisplay(**numbers)}
    has_columns = (
        not part.data.precomputed or np.shape(described[0]) != part.data.X.shape
    )
    if has_columns and part.k > 1:
        displays["Profile"] = ClusterProfileDisplay(
            **profile(described[0], part, described[1])
        )
    if part.k > 1:
        displays["Silhouettes"] = SilhouetteDisplay(**sorted_silhouettes(part))
    if coordinates and part.k > 1:
        displays["Separation"] = SeparationDisplay(**separation_table(part))
        displays["Spread"] = MagnitudeCardinalityDisplay(**magnitude_table(part))
    sizes = with_empty(cardinalities(part), known_labels)
    return displays | {"Sizes": CardinalityDisplay(**sizes)}
