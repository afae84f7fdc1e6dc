"""Candidates from our own clusterers."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans

from .._cluster.cuts import landmarks
from .._cluster.finishing import Finished, label_all_rows
from .._cluster.kmeans import with_centers
from .._cluster.many import find_many
from .._cluster.merges import Merges
from .._cluster.portfolio import OwnFitter, Portfolio
from .._cluster.small_clusters import weights_without_outliers
from .._criteria.data import Layout, SearchData, point_sample, read_only, sampled_rows
from .._data.columns import rows_of
from .._data.dataset import Dataset
from .._data.partition import Partition
from .._data.sample import PointSample, Rows
from .._estimators.fitting import Candidate, UsedColumns, attempt
from .._estimators.voting import NeighborVote
from .._utils.typing import Array, Data, Params, Table
from .._utils.validation import check_in_memory, is_lazy
from .counts import Counts
from .estimator_source import feasible
from .inputs import as_rows, other_space, row_weights
from .levels import FACTOR
from .sampler import Sampler
from .solution import Solution
from .source import Entry, Settings

# The graph methods skip a number of clusters within this share of one that they tried.
COARSER = 0.06
# Beyond this many clusters, Ward and the spectral method add nothing to Louvain.
MOST_CUT = 32


class OwnSource:
    """Proposes k-means, or with `portfolio` each method that suits the data.

    Where the criteria accept it, large data is searched on a sample. If that shows very
    many separated clusters, they are the first proposal, and often the only one.
    """

    def __init__(
        self,
        X: Data,
        y: Data,
        params: Params,
        settings: Settings,
        *,
        portfolio: bool,
        counts: list | None = None,
        space: Any = "auto",
    ) -> None:
        if unknown := params.keys() - {"sample_weight"}:
            raise ValueError(
                f"fit takes only sample_weight here, not {sorted(unknown)}."
            )
        self.settings = settings
        self.has_methods = portfolio
        self.given_counts = counts
        distance = settings.distance or ("euclidean", {})
        self.fitter = OwnFitter(
            distance, settings.min_cluster_size, any(settings.accepting), settings.seed
        )
        self.all_rows = rows = as_rows(X)
        self.all_weights = weights = row_weights(params.get("sample_weight"), rows)
        is_euclidean = distance == ("euclidean", {})
        self.columns = columns = UsedColumns.of(rows) if is_euclidean else None
        if columns is not None:
            rows = rows[:, columns.positions]
        space_steps, judged = None, None
        if hasattr(space, "fit"):
            space_steps, judged = other_space(space, X, y, settings.seed)
        self.space_steps = space_steps or []

        self.sampler: Sampler | None = None
        self.merges: Merges | None = None
        may_sample = is_euclidean and judged is None and len(rows.shape) == 2
        if may_sample and all(settings.accepting):
            rows, weights = self._sample(rows, weights)
        check_in_memory(rows, "A search with these settings")
        self.weights = weights if self.merges is None else self.merges.row_weights
        if is_euclidean and settings.min_cluster_size is not None:
            kept = weights_without_outliers(
                Dataset(rows, weights), settings.min_cluster_size
            )
            weights = weights if kept is None else read_only(kept)

        self.data = SearchData(
            rows if judged is None else judged,
            distance,
            weights,
            settings.seed,
            clusterer_input=rows,
            count_name="n_clusters",
            is_sample=self.sampler is not None,
            input=X if self.sampler is None else rows,
            y=y if self.sampler is None else None,
            _fitter=self.fitter,
            _fit_params={} if weights is None else {"sample_weight": weights},
            _layout=Layout([], space_steps, settings.distance, columns),
            _n_jobs=settings.n_jobs,
            _progress=settings.progress,
        )
        self.portfolio = self._portfolio()
        self.counts = Counts(self.data, settings, coarse=True)
        self.proposed: list[Params] = []
        self.graph_counts: list[int] = []
        self._voters: dict = {}

    def _sample(self, X: Data, weights: Array | None) -> tuple[Data, Array | None]:
        """Return the rows to search on. Set `sampler` unless they are all of `X`."""
        sampler = Sampler(X, weights, self.settings.seed)
        min_size = self.settings.min_cluster_size
        if self.given_counts is None and not sparse.issparse(X):
            many = find_many(sampler.distinct, sampler.stream)
            merges = many and Merges.of(
                many, sampler.stream, min_size, self.settings.seed
            )
            if merges and self.settings.allows(merges.n_clusters):
                self.sampler = sampler
                self.merges = merges
                return merges.rows, merges.judged_weights
        # Exact sizes need all rows, and so do the portfolio's cuts of sparse data.
        needs_all = min_size is not None or (self.has_methods and sparse.issparse(X))
        if not is_lazy(X) and (needs_all or X.shape[0] <= sampler.size):
            return X, weights
        self.sampler = sampler
        return sampler.sample()

    def _portfolio(self) -> Portfolio:
        """Return our clusterers, on the criteria's sample if it is in their space."""
        data = self.data
        X = data.clusterer_input
        sample: Callable[[], PointSample]
        if data.space is X:
            rows = data.cached(sampled_rows)
            sample = partial(data.cached, point_sample)
        else:
            dataset = Dataset(X, data.sample_weight, *self.fitter.distance)
            rows = Rows.drawn(dataset)
            sample = cache(partial(PointSample, dataset, rows))
        return Portfolio(self.fitter, X, data.sample_weight, rows, sample)

    def rows(self) -> SearchData:
        """Return all rows, or the sample."""
        return self.data

    def propose(self, results: Table | None, limit: Callable[[], int]) -> list[Params]:
        """Return the given counts, or many clusters, or counts from coarse to fine."""
        if self.given_counts is not None:
            grid = [{"n_clusters": k} for k in self.given_counts]
            n_rows = self.data.X.shape[0]
            return feasible(grid, "n_clusters", n_rows) if results is None else []
        if self.merges is not None:
            if results is None:
                method = {"method": "kmeans"} if self.has_methods else {}
                return self._new(
                    [method | {"n_clusters": k} for k in self.merges.counts]
                )
            if (
                results["n_clusters"][results["chosen"]] == self.merges.n_clusters
            ).all():
                return []
        # A round can hold nothing new, since a method may not reach every count.
        while counts := self.counts.propose(results, limit):
            if new := self._new([one for k in counts for one in self._with_methods(k)]):
                return new
        return self._new(self._finer(results))

    def _finer(self, results: Table | None) -> list[Params]:
        """Return a candidate that is clearly finer than the choice, if none is."""
        if (
            results is None
            or self.settings.cluster_range
            or not self.fitter.follows_density
        ):
            return []
        chosen = results["n_clusters"][results["chosen"]].max(initial=0)
        k = int(1.15 * FACTOR * chosen)
        has_finer = results["n_clusters"].max() >= FACTOR * chosen
        if has_finer or 10 * k > self.data.X.shape[0] or self.merges:
            return []
        # The last method is the cheapest with many clusters.
        return self._with_methods(k)[-1:]

    def _with_methods(self, k: int) -> list[Params]:
        """Return the parameters for about `k` clusters of each method that suits."""
        if not self.has_methods:
            return [{"n_clusters": k}]
        found = [{"method": "kmeans", "n_clusters": k}]
        if k == 1 or k > len((sample := self.portfolio.sample()).index):
            return found
        cuts = self.portfolio.cuts
        # Where rows are dense enough to show shapes, other methods find chance gaps.
        if sample.is_resolved:
            count = (
                cuts["spanning_tree"].nearest_count(k)
                if sample.points.shape[1] > 1
                else 1
            )
            return found + [{"method": "spanning_tree", "n_clusters": count}] * (
                count > 1
            )
        # Only k-means needs the exact count of many clusters to find them.
        if any(abs(k - other) < COARSER * k for other in self.graph_counts):
            return found
        self.graph_counts.append(k)
        if k <= MOST_CUT:
            found.append({"method": "ward", "n_clusters": k})
        # The spectral method would join the unconnected parts of the graph at random.
        if cuts.communities.fewest <= k <= MOST_CUT:
            found.append({"method": "spectral", "n_clusters": k})
        found.append(
            {"method": "louvain", "resolution": cuts.communities.resolution_near(k)}
        )
        return found

    def _new(self, params: list[Params]) -> list[Params]:
        """Return those of `params` that have not been proposed yet."""
        n_before = len(self.proposed)
        for one in params:
            if one not in self.proposed:
                self.proposed.append(one)
        return self.proposed[n_before:]

    def fit(self, params: Sequence[Params]) -> list[Candidate]:
        """Fit the candidates in turn, since they build on each other."""
        found = map(self._fit, params)
        return list(self.settings.progress.track("candidates", found, len(params)))

    def _fit(self, params: Params) -> Candidate:
        k = params.get("n_clusters", 0)
        if (
            self.merges
            and k in self.merges.counts
            and self.entry(params).estimator == "kmeans"
        ):
            return attempt(partial(self.merges.fit, k), params)
        return self.portfolio.fit(params)

    def entry(self, params: Params) -> Entry:
        """Return the method and the number of clusters."""
        return Entry(params.get("method", "kmeans"), params.get("n_clusters"), params)

    def finish(self, candidates: list[Candidate], levels: list[int]) -> list[Finished]:
        """Take the candidates from the sample to all rows."""
        if self.sampler is None:
            return [Finished(candidate) for candidate in candidates]
        sample = self.portfolio.sample()
        return label_all_rows(
            candidates,
            levels,
            self.data.X,
            sample.index[landmarks(sample)],
            self.sampler.X,
            self.sampler.stream,
        )

    def judged_rows(self) -> tuple[Data, Array | None]:
        """Return the rows as they are judged, and weights: of Dask data, the sample."""
        if is_lazy(self.all_rows):
            return self.data.X, self.weights
        if self.data.space is not self.data.clusterer_input:
            return self.data.space, self.all_weights
        return self.all_rows, self.all_weights

    @property
    def _used(self) -> Data:
        return self.all_rows if self.columns is None else self.data.clusterer_input

    @cached_property
    def _all_data(self) -> Dataset:
        return Dataset(
            self._used, self.all_weights, keep=np.arange(self._used.shape[1])
        )

    @cached_property
    def _header(self) -> Data:
        """The columns and their names, without any row."""
        return rows_of(self._used, np.zeros(0, int))

    def solution(self, candidate: Candidate, structure: str) -> Solution:
        """Return what a fitted search keeps of a finished candidate."""
        model = candidate.estimator
        if type(model) is KMeans:
            is_blockwise = self.sampler is not None
            return Solution(
                model, structure, None, self.columns, is_blockwise=is_blockwise
            )
        vote = NeighborVote.if_needed(
            model, self.all_rows, candidate.labels, None, self._voters
        )
        means = None
        if self.fitter.distance == ("euclidean", {}):
            data = self._all_data
            centers = data.unscale(Partition(data, candidate.labels).means)
            dtype = np.float32 if data.X.dtype == np.float32 else float
            means = partial(
                with_centers, centers.astype(dtype), self.settings.seed, self._header
            )
        return Solution(model, structure, vote, self.columns, means)
