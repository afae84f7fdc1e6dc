"""The main displays in one figure."""

from typing import Any, Self

from .._clusterer import Clustering, is_pairwise
from .._docs import documented
from .._labelling import Labelling
from .._typing import Data, Estimator, Params
from .base import Display
from .curve import SelectionCurveDisplay
from .magnitude import CardinalityDisplay, MagnitudeCardinalityDisplay
from .profile import ClusterProfileDisplay
from .scatter import ClusterScatterDisplay
from .separation import SeparationDisplay
from .silhouette import SilhouetteDisplay
from .style import (
    pyplot,
)
from .sweep import find_search


@documented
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

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import ClusterReportDisplay
    >>> X = load_iris().data
    >>> model = KMeans(3, random_state=0).fit(X)
    >>> display = ClusterReportDisplay.from_estimator(model, X)
    >>> print(display.displays["Silhouettes"].mean)
    0.55...
    """

    def __init__(self, *, displays: dict[str, Any]) -> None:
        self.displays = displays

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
        feature_names: Data = None,
        sample_weight: Data = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the panels that suit a fitted estimator.

        A :class:`KSelector` with one criterion shows its curve in place of the sizes.
        Panels that need coordinates, or two clusters, are left out if there are none.

        Parameters
        ----------
        %(fitted)s
        feature_names : sequence of str, default=None
            The columns' names for the profile, if `X` has none.
        %(weights)s
        %(axes)s
        %(plot_kwargs)s

        %(display)s
        """
        clustering = Clustering.of(estimator, X)
        labels = clustering.fitted_labels()
        several = Labelling(labels, sample_weight).k > 1
        coordinates = not is_pairwise(clustering.clusterer)
        selector = find_search(estimator, "results_")
        curve = selector is not None and isinstance(selector.criterion_, str)
        panels: list[tuple[str, Any, bool]] = [
            ("Clusters", ClusterScatterDisplay, coordinates),
            ("Profile", ClusterProfileDisplay, coordinates and several),
            ("Silhouettes", SilhouetteDisplay, several),
            ("Separation", SeparationDisplay, coordinates and several),
            ("Spread", MagnitudeCardinalityDisplay, coordinates and several),
            ("Sizes", CardinalityDisplay, not (curve and coordinates and several)),
        ]
        names = {} if feature_names is None else {"feature_names": feature_names}
        # Each display draws itself when it is made, so give it axes that nobody sees.
        displays = {
            title: display._from_clustering(
                clustering,
                labels,
                sample_weight=sample_weight,
                ax=pyplot().Figure().add_subplot(),
                **(names if display is ClusterProfileDisplay else {}),
            )
            for title, display, suits in panels
            if suits
        }
        if curve:
            displays["Choice"] = SelectionCurveDisplay._read(selector)
        return cls(displays=displays).plot(ax, **kwargs)
