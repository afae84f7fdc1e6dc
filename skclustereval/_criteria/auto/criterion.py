"""The default criterion: is there structure, and which candidate shows it best?"""

from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_scalar

from ..._data.labelling import Labelling
from ..._data.sample import N_NEIGHBORS
from ..._estimators.fitting import Candidate
from ..._utils.typing import Array, Params, Table
from ..base import Comparison, Criterion
from ..data import SearchData, point_sample
from ..look_ahead import coarse_support, look_ahead, reach_beyond
from .agreement import Similarities, agreements, simplest_equals
from .choice import best_supported, choose
from .quality import qualities
from .structure import StructureTest, compare_with_clouds
from .valleys import labelling, support_of, valley_columns
from .verdict import judge_pairs, structure_of

# With fewer rows to a cluster, a valley may be chance.
TESTABLE = 20


class Auto(Criterion):
    """The default criterion, which tests for groups and finds the best candidate.

    ``criterion="auto"`` stands for ``Auto()``. If the data has no groups, one cluster
    wins. If the rows are dense enough to show low-density regions, the candidate that
    follows them best wins. Otherwise the candidate of the highest quality does. Read
    more in :ref:`auto`.

    A candidate's ``score`` is its quality, so the winner need not have the highest.

    Parameters
    ----------
    n_neighbors : int, default=5
        The number of neighbours of each row, at most 32, in the graph whose modularity
        and assortativity are factors of the quality.
    tolerance : float, default=0.04
        Among the candidates whose quality is within this share of the highest, the one
        with the most clearly separated clusters wins.
    n_references : int, default=20
        The number of samples from each null distribution in the test for groups.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import Auto, KSelector
    >>> selector = KSelector(criterion=Auto(tolerance=0), random_state=0)
    >>> print(selector.fit(load_iris().data).reason_)
    This candidate has the highest quality, 0.3...
    """

    def __init__(
        self, *, n_neighbors: int = 5, tolerance: float = 0.04, n_references: int = 20
    ) -> None:
        self.n_neighbors = n_neighbors
        self.tolerance = tolerance
        self.n_references = n_references

    def accepts_sample(self) -> bool:
        """Return True, since candidates are judged on a sample in any case."""
        return True

    def check(self, data: SearchData) -> None:
        """Validate the settings and the data."""
        check_scalar(
            self.n_neighbors, "n_neighbors", Integral, min_val=2, max_val=N_NEIGHBORS
        )
        check_scalar(self.tolerance, "tolerance", Real, min_val=0, max_val=1)
        check_scalar(self.n_references, "n_references", Integral, min_val=2)
        data.cached(point_sample)

    def evaluate(self, data: SearchData, candidates: Sequence[Candidate]) -> Params:
        """Measure the quality and the valleys of a batch of candidates."""
        sample = data.cached(point_sample)
        labelings = []
        for candidate in candidates:
            found = data.cached(labelling, candidate)
            codes = found.codes[sample.index]
            labelings.append(np.where(codes < found.k, codes, -1))
        columns = valley_columns(data, candidates)
        columns |= qualities(data, labelings, self.n_neighbors)
        has_rows = sample.counts.sum() >= TESTABLE * columns["n_tested"]
        return columns | {
            "dense": sample.few | (sample.is_resolved & has_rows),
            "score": np.where(np.isnan(columns["valleys"]), np.nan, columns["quality"]),
            "_sample_labels": labelings,
            "_labels": [candidate.labels for candidate in candidates],
        }

    def compare(self, data: SearchData, results: Table) -> Comparison:
        """Test for structure, and say which candidate wins and why."""
        test = structure_test(data, np.nanmax(results["valleys"]), self.n_references)
        support = support_of(results, bool(data.count_name))
        similarities = data.cached(Similarities)
        columns = {
            "support": support,
            "has_groups": np.full(len(support), test.found),
            "agreement": agreements(results, similarities),
            "same_as": simplest_equals(results, similarities),
            "one_cluster_score": np.zeros(len(support)),
        }
        best, reason = choose(results | columns, self.tolerance)
        best = int(columns["same_as"][best])

        quality = results["score"]
        top = np.nanmax(quality)
        interest = np.where((quality > 0) & (quality >= top / 2), quality, np.nan)
        finest = best_supported(results | columns)
        if test.found and results["weakest_valley"][finest] > 0:
            interest[finest] = np.inf
        is_near = quality >= (1 - self.tolerance) * max(quality[best], top)
        is_other = results["n_tested"] != results["n_tested"][best]
        return Comparison(
            columns,
            best,
            reason,
            runner_up=is_near & is_other & test.found,
            interest=interest,
            promising=(support == support[finest]) | (quality == top),
            structure=lambda i: verdict(data, results["_labels"][i], test),
            structure_test=test,
        )

    def select(self, results: Table) -> int:
        """Return the position of the winner."""
        return int(results["same_as"][choose(results, self.tolerance).best])

    def search_limit(self, data: SearchData, results: Table, best: int) -> int:
        """Return how many clusters a search without a range must reach."""
        quality = results["quality"]
        may_win = quality >= (1 - self.tolerance) * np.nanmax(quality)
        may_win &= quality > 0
        may_win[best] = True
        seen = results["param_value"][may_win].max()
        return max(reach_beyond(seen), data.cached(look_ahead).limit)


def verdict(data: SearchData, labels: Array, test: StructureTest) -> str:
    """Return what ``structure_`` is if these labels win."""
    found = Labelling(labels, data.sample_weight)
    if not test.found or not found.k:
        return "none"
    return structure_of(judge_pairs(data.cached(point_sample), found), found.k)


def structure_test(
    data: SearchData, support: float, n_references: int
) -> StructureTest:
    """Look for valleys in any partition, or else compare with null distributions."""
    is_dependent = data.cached(point_sample).is_dependent
    if is_dependent is not None:
        return StructureTest(is_dependent, 1, dependent=is_dependent)
    if support <= 1:
        support = max(data.cached(look_ahead).support, data.cached(coarse_support))
    if support > 1:
        return StructureTest(True, support)
    return data.cached(compare_with_clouds, n_references)
