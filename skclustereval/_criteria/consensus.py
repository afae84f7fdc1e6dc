"""Whether resamples agree on which rows belong together."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from sklearn.utils import check_scalar

from .._data.labelling import Labelling
from .._estimators.fitting import Candidate
from .._utils.typing import Params, Table
from .._utils.validation import check_weights
from .base import Criterion
from .bootstrap import CONSENSUS_DRAWS, ambiguous_share, consensus, shared_bootstrap
from .data import SearchData
from .rules import select_threshold


class Consensus(Criterion):
    """The proportion of ambiguously clustered pairs (PAC), as a criterion.

    A pair is ambiguous if its entry in :func:`consensus_matrix` is between 0.1 and 0.9,
    or if either row is noise.
    The least proportion wins, and among equals the most clusters. It is undefined for
    one cluster, and adds the column ``consensus``. It falls again once clusters are
    very many, so an open search goes only as far as there are signs of clusters.

    Parameters
    ----------
    n_resamples : int, default=20
        The number of resamples. With as many, :class:`Stability` shares their fits.

    References
    ----------
    Y. Senbabaoglu, G. Michailidis and J. Z. Li (2014). Critical limitations of
    consensus clustering in class discovery. Scientific Reports 4.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustereval import Consensus, KSelector
    >>> X, _ = make_blobs(150, n_features=4, centers=3, random_state=0)
    >>> KSelector(criterion=Consensus(10), random_state=0).fit(X).n_clusters_
    3
    """

    min_clusters = 2

    def __init__(self, n_resamples: int = 20) -> None:
        self.n_resamples = n_resamples

    def check(self, data: SearchData) -> None:
        """Validate the settings."""
        check_scalar(self.n_resamples, "n_resamples", Integral, min_val=2)

    def evaluate(self, data: SearchData, candidates: Sequence[Candidate]) -> Params:
        """Return the proportion for a batch of candidates."""
        most = CONSENSUS_DRAWS if data.count_name else None
        found = shared_bootstrap(data, candidates, self.n_resamples, most)
        weights = check_weights(data.sample_weight, data.X.shape[0])[found.watched]
        single = [own.shape[1] < 2 for own in found.jaccards]
        shares = np.full(len(candidates), np.nan)
        for i in np.flatnonzero(np.logical_not(single)).tolist():
            is_noise = Labelling(candidates[i].labels).is_noise[found.watched]
            shares[i] = ambiguous_share(consensus(found.codes[i]), weights, is_noise)
        causes = np.where(single, "there are fewer than two clusters", "")
        return {"consensus": shares, "score": -shares, "undefined": causes}

    def select(self, results: Table) -> int:
        """Return the most clusters among those of the least proportion."""
        return select_threshold(results, threshold=np.nanmax(results["score"]))

    def search_limit(self, data: SearchData, results: Table, best: int) -> int:
        """Go beyond the look-ahead only while no pair is ambiguous."""
        return super().search_limit(
            data, results, best if results["score"][best] == 0 else 0
        )
