"""The base of all criteria."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any

from sklearn.base import BaseEstimator

from .._estimators.fitting import Candidate
from .._utils.typing import Array, Params, Table
from .data import SearchData
from .look_ahead import look_ahead
from .rules import select_max

# A score may rise with k for ever. Only clusters that are seen to be there lead
# further.
USUAL_LIMIT = 200


@dataclass(frozen=True)
class Comparison:
    """What :meth:`Criterion.compare` makes of all candidates so far.

    Every field is optional. Each array has one value for each candidate.

    Parameters
    ----------
    columns : dict of array-like
        Further columns for ``results_``. They may replace ``"score"``.
    best : int
        The position that :meth:`Criterion.select` will return.
    reason : str
        One sentence on why that candidate wins, for ``reason_``.
    runner_up : array-like of bool
        Which candidates are nearly as good as the best.
    interest : array-like of float
        Ranks the alternative solutions in ``levels_``; NaN leaves a candidate out. By
        default they are the local maxima of the score.
    promising : array-like of bool
        If given, a search without a range tries a coarse grid, and then the numbers of
        clusters beside these candidates. Otherwise it tries every number up to 200.
    structure : array-like of str, or callable
        What ``structure_`` is if the candidate wins. A function of the candidate's
        position is called only for those that matter in the end.
    structure_test : object
        The evidence for that, which becomes ``structure_test_``.
    warning : str
        A warning, which is given if it still holds when the search ends.
    """

    columns: Params = field(default_factory=dict)
    best: int | None = None
    reason: str | None = None
    runner_up: Array | None = None
    interest: Array | None = None
    promising: Array | None = None
    structure: Array | Callable[[int], str] | None = None
    structure_test: Any = None
    warning: str | None = None


def as_comparison(found: Comparison | Params) -> Comparison:
    """Read a dict as columns, except for the keys that name a field."""
    if isinstance(found, Comparison):
        return found
    names = {one.name for one in fields(Comparison)} - {"columns", "best", "reason"}
    columns = {key: value for key, value in found.items() if key not in names}
    return Comparison(columns, **{key: found[key] for key in names & found.keys()})


class Criterion(BaseEstimator, ABC):
    """The base of criteria, which score the candidates of a search.

    A subclass defines :meth:`evaluate`, and may override the other methods. It holds
    settings only, and keeps no state between calls. Read more in :ref:`own-criterion`.

    Attributes
    ----------
    name : str
        Its column in ``results_``: by default the name of the class, in snake case.
    min_clusters : int
        The fewest clusters that it can score, where an open search starts: 1.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import Criterion, KSelector
    >>> class NearFifty(Criterion):
    ...     def evaluate(self, data, candidates):
    ...         sizes = [np.bincount(c.labels) for c in candidates]
    ...         return {"score": [-abs(size - 50).mean() for size in sizes]}
    >>> selector = KSelector(criterion=NearFifty(), random_state=0)
    >>> selector.fit(load_iris().data).n_clusters_
    3
    """

    min_clusters = 1

    @property
    def name(self) -> str:
        return re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", type(self).__name__).lower()

    def accepts_sample(self) -> bool:
        """Tell whether a sample is enough to judge on; by default it is not.

        If it is, our own clusterers search on a sample of large data, leave Dask data
        on its workers, and look for hundreds of clusters at once. k-means may then also
        give up 2% of its inertia for a solution that follows the density.
        """
        return False

    def check(self, data: SearchData) -> None:
        """Raise, before anything is fitted, if the settings or the data do not suit."""

    @abstractmethod
    def evaluate(self, data: SearchData, candidates: Sequence[Candidate]) -> Params:
        """Score one batch of candidates.

        Parameters
        ----------
        data : SearchData
            The data, which is the same for every batch.
        candidates : list of Candidate
            Successful fits.

        Returns
        -------
        columns : dict of array-like of shape (n_candidates,)
            For ``results_``. ``"score"`` is required, and greater is better; NaN cannot
            win. ``"score_se"`` is its standard error. ``"undefined"`` says why a score
            is NaN, for the error that is raised if all are. A column whose name starts
            with an underscore reaches the other methods, but not ``results_``.
        """

    def compare(self, data: SearchData, results: Table) -> Comparison | Params:
        """Return what depends on all candidates so far; nothing by default.

        Parameters
        ----------
        data : SearchData
            The data.
        results : dict of ndarray
            The columns of ``results_`` so far. ``"score"`` is NaN for a candidate that
            cannot win.

        Returns
        -------
        comparison : Comparison or dict of array-like
            A dict is taken for further columns.
        """
        return {}

    def select(self, results: Table) -> int:
        """Return the position of the choice: by default, :func:`select_max`."""
        return select_max(results)

    def search_limit(self, data: SearchData, results: Table, best: int) -> int:
        """Return the number of clusters up to which an open search must look."""
        limit = min(int(1.5 * results["param_value"][best]) + 2, USUAL_LIMIT)
        with suppress(ValueError):  # X need not be numbers
            limit = max(limit, data.cached(look_ahead).limit)
        return limit
