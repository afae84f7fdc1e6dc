"""A report on one clustering, to read or to send."""

from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from sklearn.utils import check_scalar

from .._data.dataset import Dataset
from .._data.labelling import Labelling
from .._data.partition import Partition
from .._describe.arrangement import by_trouble
from .._describe.findings import (
    Context,
    Findings,
    as_counts,
    default_metric,
    find,
    tables_of,
    unused_columns,
)
from .._describe.projection import seen_names
from .._describe.text import shorten
from .._describe.trust import stabilities
from .._describe.verdict import size_of
from .._estimators.clustering import Clustering
from .._estimators.foreign import flat
from .._estimators.parts import take_apart
from .._search.base import BaseSearch
from .._table.encoder import TableEncoder
from .._utils.docs import documented
from .._utils.typing import Data, Estimator, Metric, Params
from .._utils.validation import check_in_memory, check_same_order, is_lazy, row_index
from .page import body, page

N_PRINTED = 20


@documented
class ClusterReport:
    """A verdict, each cluster in words with its typical rows, and plots, on one page.

    Jupyter shows the page, ``print`` a short text. The page is one file of under 2 MB
    that needs no network, no scripts and no matplotlib. It quotes a few rows of the
    data, so send it only to those who may see them. Read more in :ref:`report`.

    Make one with :meth:`from_estimator` or :meth:`from_predictions`.

    Attributes
    ----------
    verdict : list of str
        The sentences that open it.
    structure : {"separated", "overlapping", "continuous", "none"}
        How distinct the clusters are, as in ``KSelector.structure_``.
    clusters : dict of ndarray
        The table of :func:`describe_clusters`, with the ``silhouette``,
        ``nearest_cluster`` and ``separation`` of :func:`cluster_summary`. It also has
        the ``structure`` of each cluster's weakest boundary, its ``stability`` as in
        :func:`cluster_stability` or NaN, and ``is_outlier`` for a few stray rows.
    boundaries : dict of ndarray
        The table of :func:`cluster_boundaries`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import ClusterReport
    >>> report = ClusterReport.from_predictions(*load_iris(return_X_y=True))
    >>> print(report.verdict[0])
    3 clusters in 150 rows, with no stray rows.
    """

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self.verdict = findings.verdict
        self.structure = findings.structure
        self.clusters = findings.clusters
        self.boundaries = findings.boundaries

    @classmethod
    @documented
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Data,
        *,
        data: Data = None,
        level: int = 0,
        n_refits: int = 5,
        feature_names: Data = None,
        sample_weight: Data = None,
    ) -> Self:
        """Report on the clusters that a fitted estimator finds in `X`.

        They are judged as the clusterer saw them, and described by the columns of `X`.

        Parameters
        ----------
        %(fitted)s
        %(report_data)s
        level : int, default=0
            For a search, the position in its ``levels_`` of the clustering to report
            on.
        n_refits : int, default=5
            How often the clusterer is fitted again, on a sample of at most 5,000 rows,
            to see which clusters are stable. With 0 that is left out.
        %(weights)s

        Returns
        -------
        report : ClusterReport
            The report.
        """
        check_scalar(n_refits, "n_refits", Integral, min_val=0)
        if n_refits == 1:
            raise ValueError("n_refits must be 0, or at least 2.")
        if level:
            parts = take_apart(estimator, until=BaseSearch)
            if not isinstance(parts.clusterer, BaseSearch):
                raise ValueError("level needs a fitted KSelector or ClusterSearch.")
            estimator = parts.around(parts.clusterer.at_level(level))
        clustering = Clustering.of(estimator, X)
        search = take_apart(estimator).find("levels_")
        weights = as_counts(sample_weight, X)
        part = clustering.partition(weights)
        rows = part.data
        own = None if rows.precomputed and not clustering.steps else flat(X)
        tables = tables_of(own, feature_names, data, rows.n_rows, row_index(X))
        seen = clustering.coordinates, seen_names(clustering) or feature_names
        # The search's verdict holds only for the rows that it saw.
        same = (
            search is not None
            and not is_lazy(search.labels_)
            and np.shape(search.labels_) == part.codes.shape
            and np.array_equal(
                Labelling(search.labels_, part.row_weights).codes, part.codes
            )
        )
        context = _context(X, feature_names, data)._replace(
            search=search,
            structure=search.structure_ if same else "untested",
            stability=stabilities(estimator, X, part, weights, n_refits),
        )
        encoders = [step for step in clustering.steps if isinstance(step, TableEncoder)]
        if encoders:
            summary = encoders[0].summary_
            is_outcome = (summary["action"] == "ignored") & (
                summary["kind"] != "identifier"
            )
            context = context._replace(
                outcomes=[*context.outcomes, *summary["column"][is_outcome]],
                categorical=summary["column"][summary["kind"] == "category"].tolist(),
                encoding=summary,
            )
        return cls(find(part, seen, tables, context))

    @classmethod
    @documented
    def from_predictions(
        cls,
        X: Data,
        labels: Data,
        *,
        data: Data = None,
        feature_names: Data = None,
        metric: Metric | None = None,
        metric_params: Params | None = None,
        sample_weight: Data = None,
    ) -> Self:
        """Report on labels that were made anywhere.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            What was clustered, in which the clusters are judged. If it was scaled, pass
            the original table as `data`.
        %(labels)s
        %(report_data)s
        metric : str or callable, default=None
            The distance, or ``"precomputed"``. By default it is Euclidean for numbers,
            Gower's for mixed columns or gaps, and the cosine of the words for texts.
        metric_params : dict, default=None
            Its settings.
        %(weights)s

        Returns
        -------
        report : ClusterReport
            The report.
        """
        check_in_memory(X, "A report")
        seen, metric = default_metric(X) if metric is None else (X, metric)
        rows = Dataset(seen, as_counts(sample_weight, X), metric, metric_params)
        tables = tables_of(
            None if rows.precomputed else X,
            feature_names,
            data,
            rows.n_rows,
            row_index(X),
        )
        check_same_order(X=row_index(X), labels=row_index(labels))
        return cls(
            find(
                Partition(rows, labels),
                (seen, feature_names),
                tables,
                _context(X, feature_names, data),
            )
        )

    def html(self) -> str:
        """Return the page."""
        return page(self._findings)

    def write_html(self, path: str | PathLike) -> None:
        """Write the page to a file, in UTF-8."""
        Path(path).write_text(self.html(), encoding="utf-8", errors="replace")

    def _repr_html_(self) -> str:
        return str(body(self._findings))

    def __str__(self) -> str:
        clusters = self.clusters
        shown = by_trouble(clusters["share"], N_PRINTED)
        lines = [
            f"{shorten(clusters['label'][c], 60)} ({size_of(clusters, c)}): "
            f"{shorten(clusters['description'][c], 300)}"
            for c in shown
        ]
        left = len(clusters["label"]) - len(shown)
        return "\n".join(
            [
                *self.verdict,
                "",
                *lines,
                *[f"... and {left:,} smaller clusters."] * bool(left),
            ]
        )

    def __repr__(self) -> str:
        return f"<ClusterReport: {self.verdict[0]}>"


def _context(X: Data, feature_names: Data, data: Data) -> Context:
    """Return what the tables themselves tell."""
    index = row_index(data) if row_index(X) is None else row_index(X)
    is_positional = index is None or np.array_equal(index, np.arange(len(index)))
    return Context(
        None if is_positional else index, unused_columns(X, feature_names, data)
    )
