"""What sets each cluster apart, in the data's own terms."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._data.labelling import Labelling
from .._describe.arrangement import selection_remark
from .._describe.features import original_columns
from .._describe.profile import part_of_profile, profile
from .._describe.text import format_cell
from .._estimators.clustering import Clustering
from .._utils.docs import documented
from .._utils.typing import Array, Data, Noise, Params
from .._utils.validation import check_same_order, row_index
from .base import ClusterDisplay
from .style import heatmap, label_ticks, noise_remark, note, room_on


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ClusterProfileDisplay(ClusterDisplay):
    """A table of the features in which the clusters differ most from the whole.

    Numbers show as means, and categories and the words of text as shares of rows. The
    colour is the distance from the overall mean. From a Pipeline it describes the
    input, by column name and in original units, whatever the steps did to it.

    Parameters
    ----------
    labels : ndarray of shape (n_clusters,)
        The clusters' labels.
    features : list of str
        The features shown.
    means : ndarray of shape (n_features, n_clusters)
        Their mean in each cluster.
    deviations : ndarray of shape (n_features, n_clusters)
        The same, in standard deviations from the overall mean.
    is_share : ndarray of shape (n_features,)
        Which features are shares of rows.
    noise_count : float, default=0
        The number of noise rows.
    cardinality : ndarray of shape (n_clusters,), default=None
        The clusters' sizes. Of more than fit, the largest are shown.

    Attributes
    ----------
    image_ : matplotlib AxesImage
        The colours.
    text_ : list of matplotlib Text
        The means, if they fit.
    %(drawn)s

    %(fitted_example)s
    >>> from skclustereval import ClusterProfileDisplay
    >>> display = ClusterProfileDisplay.from_estimator(model, X)
    >>> print(display.means.shape)
    (4, 3)
    """

    labels: Array
    features: list[str]
    means: Array
    deviations: Array
    is_share: Array
    noise_count: float = 0
    cardinality: Array | None = None

    @documented
    def plot(
        self,
        ax: Any = None,
        *,
        image_kwargs: Params | None = None,
        text_kwargs: Params | None = None,
    ) -> Self:
        """Draw the stored numbers.

        Parameters
        ----------
        %(ax)s
        image_kwargs : dict, default=None
            Passed to ``Axes.imshow``.
        text_kwargs : dict, default=None
            Passed to ``Axes.text``.

        %(display)s
        """
        k = len(self.labels)
        width = np.clip(4 + 0.5 * k, 7, 15)
        ax = self._axes(ax, width, np.clip(1.4 + 0.22 * len(self.features), 4.4, 13))
        rows, shown = part_of_profile(
            vars(self), min(room_on(ax.yaxis), 60), min(room_on(ax.xaxis), 60)
        )
        texts = np.array(
            [
                [format_cell(self.means[j, c], self.is_share[j]) for c in shown]
                for j in rows
            ]
        )
        title = "Standard deviations from the mean"
        self.image_, self.text_ = heatmap(
            ax,
            self.deviations[np.ix_(rows, shown)],
            texts,
            title,
            "RdBu_r",
            (-2, 2),
            image_kwargs,
            text_kwargs,
        )
        label_ticks(ax.xaxis, [self.labels[c] for c in shown])
        label_ticks(ax.yaxis, [self.features[j] for j in rows], width=36)
        ax.set_xlabel("Cluster")
        note(
            ax,
            selection_remark(len(shown), k, "largest"),
            noise_remark(self.noise_count),
        )
        return self

    @classmethod
    @documented
    def from_predictions(
        cls,
        X: Data,
        labels: Data,
        *,
        data: Data = None,
        feature_names: Data = None,
        max_features: int | None = None,
        sample_weight: Data = None,
        noise: Noise = "penalize",
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the profile of the clusters in `labels`.

        Parameters
        ----------
        X : DataFrame, array, sparse matrix or sequence of str
            The data. Missing numbers and columns of unique strings are left out.
            Dates and durations show in days.
        %(labels)s
        %(shown_data)s
        feature_names : sequence of str, default=None
            The columns' names, if `X` has none.
        max_features : int, default=None
            How many features to show: by default one for each cluster, and at least 15.
            The clusters take turns to name their most distinctive one.
        %(weights)s
        %(shown_noise)s
        %(ax)s
        %(plot_kwargs)s

        %(display)s
        """
        found = Labelling(labels, sample_weight, noise)
        check_same_order(X=row_index(X), data=row_index(data))
        numbers = profile(
            X if data is None else data, found, feature_names, max_features
        )
        return cls(**numbers).plot(ax, **kwargs)

    @classmethod
    def _arguments(
        cls, clustering: Clustering, labels: Array, kwargs: Params
    ) -> tuple[tuple, Params]:
        if kwargs.get("data") is not None:
            return (clustering.X, labels), kwargs
        if not clustering.steps:
            return super()._arguments(clustering, labels, kwargs)
        X, names = original_columns(clustering)
        return (X, labels), {"feature_names": names, **kwargs}
