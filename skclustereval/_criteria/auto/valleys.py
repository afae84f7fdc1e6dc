"""Count the clusters that valleys of density set apart."""

from collections.abc import Sequence

import numpy as np

from ..._data.labelling import Labelling
from ..._estimators.fitting import Candidate
from ..._utils.typing import Array, Params, Table
from ..base import Comparison, Criterion
from ..data import SearchData, point_sample
from ..look_ahead import look_ahead, reach_beyond
from .boundaries import find_boundaries
from .choice import first_by

# A candidate whose support is within this of the winner's is its runner-up.
CLOSE = 0.4


class Valleys(Criterion):
    """What ``criterion="valleys"`` stands for, and one part of the default."""

    def accepts_sample(self) -> bool:
        return True

    def check(self, data: SearchData) -> None:
        data.cached(point_sample)

    def evaluate(self, data: SearchData, candidates: Sequence[Candidate]) -> Params:
        columns = valley_columns(data, candidates)
        return columns | {
            "score": columns["valleys"],
            "one_cluster_score": np.ones(len(candidates)),
        }

    def compare(self, data: SearchData, results: Table) -> Comparison:
        support = support_of(results, bool(data.count_name))
        best = self.select(results | {"support": support})
        tested = results["n_tested"]
        is_other = (tested != tested[best]) & (tested == results["n_distinct"])
        reason = (
            "This candidate has the most clusters that low-density regions separate."
        )
        if support[best] <= 1:
            reason = "No low-density region separates the clusters of any candidate."
        return Comparison(
            {"support": support},
            best,
            reason,
            runner_up=is_other & (support > support[best] - CLOSE),
            promising=support == support[best],
        )

    def select(self, results: Table) -> int:
        eligible = ~np.isnan(results["score"])
        return first_by(eligible, results["support"], -results["n_clusters"])

    def search_limit(self, data: SearchData, results: Table, best: int) -> int:
        seen = results["param_value"][best]
        return max(reach_beyond(seen), data.cached(look_ahead).limit)


def labelling(data: SearchData, candidate: Candidate) -> Labelling:
    """Return a candidate's labels with the search's weights, for ``data.cached``."""
    return Labelling(candidate.labels, data.sample_weight)


def valley_columns(data: SearchData, candidates: Sequence[Candidate]) -> Params:
    """Test the boundaries between each candidate's clusters."""
    sample = data.cached(point_sample)
    names = "valleys", "n_tested", "n_distinct", "weakest_valley"
    columns = {name: np.full(len(candidates), np.nan) for name in names}
    for i, candidate in enumerate(candidates):
        found = data.cached(labelling, candidate)
        if found.k:
            boundaries = find_boundaries(sample, found.codes[sample.index], found.k)
            columns["valleys"][i] = boundaries.support(found.noise_fraction)
            columns["n_tested"][i] = boundaries.n_tested
            columns["n_distinct"][i] = boundaries.n_distinct
            columns["weakest_valley"][i] = min(boundaries.evidence, default=np.nan)
    causes = np.where(np.isnan(columns["valleys"]), "all rows are noise", "")
    return columns | {"undefined": causes}


def support_of(results: Table, is_given_counts: bool) -> Array:
    """Return each eligible candidate's own support, or that of one with spare clusters.

    A clusterer that is given a number of clusters often needs a spare one to get out of
    a bad optimum. The distinct clusters of that fit are still the number sought.
    """
    own = results["valleys"]
    tested = results["n_tested"]
    distinct = results["n_distinct"]
    support = np.where(np.isnan(results["score"]), np.nan, own)
    has_spare = is_given_counts & (distinct > 1) & (distinct < tested)
    for source in np.flatnonzero(has_spare):
        matches = (tested == distinct[source]) & ~np.isnan(support)
        if matches.any():
            match = first_by(matches, own)
            support[match] = max(support[match], own[source])
    return support
