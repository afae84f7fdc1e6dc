"""The one ranking of each cluster's features, for the sentences and the profile."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._data.labelling import Labelling
from .._data.sampling import Drawn
from .._distance.kernels import EuclideanKernel, dense, unit_rows
from .._distance.neighbors import nearest_others
from .._metrics.engine import ratio
from .._utils.typing import Array
from .features import Amount, Marks
from .terms import of_terms
from .text import shorten
from .traits import Ranked, Traits, as_marks, of_marks

# Two columns say the same if their ranks are correlated this much, and this much
# within the clusters. Columns that only the clusters connect are different facts.
CORRELATED, CORRELATED_WITHIN = 0.7, 0.3
# That is measured on about this many rows, for this many of a cluster's best traits.
CORRELATED_ROWS, N_CONSIDERED = 3_000, 40
# A cluster is set against its nearest one by a trait in which they are this many
# standard deviations apart, if both have this many rows.
LEAST_CONTRAST, CONTRASTED_ROWS = 1, 15


class Pick(NamedTuple):
    """One trait: its feature's place in `Ranking.features`, and its own in that."""

    feature: int
    trait: int


def evidence(drawn: Drawn) -> Array:
    """Return how many independent rows each cluster has among those drawn."""
    # Whole weights are repeated rows. Others are a survey's, and add no evidence.
    rows: Array = np.bincount(drawn.codes, drawn.given)
    if (drawn.given % 1).any():
        rows = rows**2 / np.bincount(drawn.codes, drawn.given**2)
    return rows


class Ranking:
    """The traits of all features, for the rows `drawn`."""

    def __init__(self, read: list[Amount | Marks], drawn: Drawn) -> None:
        self.found = found = Labelling(drawn.codes, drawn.weights)
        self.features: list[Ranked | Marks] = [
            Ranked(part, found) if isinstance(part, Amount) else part
            for one in read
            for part in (as_marks(one) if isinstance(one, Amount) else [one])
        ]
        rows = evidence(drawn)
        n_tests = sum(
            len(f.levels) if isinstance(f, Marks) else 2 for f in self.features
        )
        self.traits: list[Traits] = []
        for feature in self.features:
            if isinstance(feature, Ranked):
                self.traits.append(feature.traits(rows, n_tests))
            elif feature.are_terms:
                self.traits.append(of_terms(feature, found, rows))
            else:
                self.traits.append(of_marks(feature, found, rows, n_tests))
        self.are_terms = [isinstance(f, Marks) and f.are_terms for f in self.features]
        self._standardized = cache(self._standardize)

    def name(self, pick: Pick) -> str:
        """Return the column or the term of a trait."""
        return self.traits[pick.feature].names[pick.trait]

    @cached_property
    def _strengths(self) -> tuple[sparse.csc_array, Array]:
        """All traits' strengths by cluster, and where each feature's start."""
        starts = np.cumsum([0, *(len(one.names) for one in self.traits)])
        if not self.traits:
            return sparse.csc_array((0, self.found.k)), starts
        blocks = [sparse.csr_array(one.strengths) for one in self.traits]
        stacked = sparse.vstack(blocks, "csr").tocsc()
        stacked.eliminate_zeros()
        return stacked, starts

    def picks(self, c: int, limit: int) -> list[Pick]:
        """Return a cluster's most telling traits, of which no two say the same."""
        strengths, starts = self._strengths
        own = slice(*strengths.indptr[c : c + 2])
        order = np.argsort(-strengths.data[own].round(9), kind="stable")
        places = strengths.indices[own][order[: max(N_CONSIDERED, 2 * limit)]]
        chosen: list[Pick] = []
        for place in places.tolist():
            feature = int(starts.searchsorted(place, "right")) - 1
            pick = Pick(feature, place - int(starts[feature]))
            if not any(self._repeats(pick, other) for other in chosen):
                chosen.append(pick)
            if len(chosen) == limit:
                break
        return chosen

    def _repeats(self, a: Pick, b: Pick) -> bool:
        if self.name(a) == self.name(b):
            return True
        if self.are_terms[a.feature] or self.are_terms[b.feature]:
            return False
        overall, within = np.abs((self._standardized(a) * self._standardized(b)).sum(1))
        return bool(overall >= CORRELATED and within >= CORRELATED_WITHIN)

    def _standardize(self, pick: Pick) -> Array:
        """Return a trait's values less their mean, and less their cluster's mean."""
        some = slice(None, None, len(self.found.codes) // CORRELATED_ROWS + 1)
        feature = self.features[pick.feature]
        if isinstance(feature, Ranked):
            values = np.nan_to_num(feature.ranks[some], nan=0.5)
        else:
            values = dense(feature.values[:, [pick.trait]])[some, 0].astype(float)
        codes = self.found.codes[some]
        means = ratio(np.bincount(codes, values), np.bincount(codes))
        offsets = np.array([values - values.mean(), values - means[codes]])
        return unit_rows(offsets.round(12))

    @cached_property
    def _positions(self) -> tuple[Array, Array, list[Pick]]:
        """Each cluster's means and variances of ranks and levels, and their traits."""
        found = self.found
        means, variances = [np.empty((found.k, 0))], [np.empty((found.k, 0))]
        picks = []
        for i, feature in enumerate(self.features):
            if isinstance(feature, Ranked):
                # Doubled, the ranks of two halves are as far apart as a flag's values.
                middles = 2 * feature.mean_ranks()
                offsets = np.nan_to_num(2 * feature.ranks - middles[found.codes])
                means.append(middles[:, None])
                variances.append(
                    (found.sum_by_cluster(offsets**2) / found.sizes)[:, None]
                )
            elif not feature.are_terms:
                sums = found.indicator(slice(None)) @ feature.values.astype(float)
                means.append(dense(sums) / found.sizes[:, None])
                variances.append(means[-1] * (1 - means[-1]))
            else:
                continue
            picks += [Pick(i, j) for j in range(means[-1].shape[1])]
        return np.hstack(means), np.hstack(variances), picks

    @cached_property
    def _nearest(self) -> Array:
        return nearest_others(EuclideanKernel(self._positions[0]), 1)[1][:, 0]

    def contrast(self, c: int, said: list[Pick], labels: Array) -> str | None:
        """Say what parts a cluster from the most similar one, unless `said` does."""
        positions, variances, picks = self._positions
        if self.found.k < 3 or not picks or not said:
            return None
        other = self._nearest[c]
        if self.found.n_members[[c, other]].min() < CONTRASTED_ROWS:
            return None
        spreads = np.sqrt(variances[[c, other]].mean(axis=0) + 0.01)
        gaps = (positions[c] - positions[other]) / spreads
        is_amount = [isinstance(self.features[i], Ranked) for i, _ in picks]
        j = int(np.where(is_amount, np.abs(gaps), gaps).argmax())
        pick = picks[j]
        if abs(gaps[j]) < LEAST_CONTRAST or any(
            self._repeats(pick, one) for one in said
        ):
            return None
        phrase = self.traits[pick.feature].contrast(pick.trait, c, other)
        return f"beside the similar cluster {shorten(labels[other], 60)}, {phrase}"
