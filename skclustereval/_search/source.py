"""What the search loop knows of where its candidates come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple, Protocol

from sklearn.utils import check_scalar

from .._cluster.finishing import Finished
from .._criteria.base import Criterion
from .._criteria.data import SearchData
from .._estimators.fitting import Candidate
from .._utils.progress import Progress
from .._utils.typing import Array, Distance, Params, Table


@dataclass(frozen=True)
class Settings:
    """What the user asks of a search, whatever its candidates are."""

    criteria: dict[str, Criterion]
    seed: int
    progress: Progress
    rule: Callable[[Table], int] | None = None
    distance: Distance | None = None
    cluster_range: tuple[int, int] | None = None
    min_cluster_size: float | None = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        if self.rule is not None and not callable(self.rule):
            raise ValueError(
                f"rule must be a function such as select_max, got {self.rule!r}."
            )
        size = self.min_cluster_size
        if size is not None:
            low, high = (1, None) if isinstance(size, Integral) else (0, 1)
            check_scalar(size, "min_cluster_size", Real, min_val=low, max_val=high)
        bounds = self.cluster_range
        if bounds is not None and not (
            isinstance(bounds, tuple | list)
            and len(bounds) == 2
            and all(isinstance(bound, Integral) for bound in bounds)
            and 1 <= bounds[0] <= bounds[1]
        ):
            raise ValueError(
                "cluster_range must be two integers (least, most) with "
                f"1 <= least <= most; got {bounds!r}."
            )

    def allows(self, n_clusters: Any) -> Any:
        """Tell whether a winner may have this many clusters."""
        least, most = self.cluster_range or (0, float("inf"))
        return (least <= n_clusters) & (n_clusters <= most)

    @property
    def accepting(self) -> list[bool]:
        """For each criterion, whether it accepts a sample."""
        return [criterion.accepts_sample() for criterion in self.criteria.values()]


class Entry(NamedTuple):
    """How a candidate appears in the table of results."""

    estimator: str  # the name of its method
    value: Any  # of the varied parameter; None stands for the clusters that it found
    params: Params


class Source(Protocol):
    """A user's estimators, our own clusterers, or given columns of labels."""

    # The weights by which the sizes of clusters among `rows` are counted.
    weights: Array | None

    def rows(self) -> SearchData:
        """Return what is judged: all rows, or the one sample."""

    def propose(self, results: Table | None, limit: Callable[[], int]) -> list[Params]:
        """Return the next parameters to try, and none when the search is done.

        `results` is None at first. It then has the columns of the loop, ``"chosen"``,
        and ``"promising"`` if all criteria can go from coarse to fine. `limit` gives
        the number of clusters that they want to reach, which is costly to find.
        """

    def fit(self, params: Sequence[Params]) -> list[Candidate]:
        """Return a candidate for each of `params`."""

    def entry(self, params: Params) -> Entry:
        """Return how the candidate of `params` appears in the results."""

    def finish(self, candidates: list[Candidate], levels: list[int]) -> list[Finished]:
        """Return the candidates with labels for all rows; `levels` matter most."""
