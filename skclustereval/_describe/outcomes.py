"""Each cluster's rate or mean of the columns that did not make the clusters."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import stats

from .._data.labelling import Labelling
from .._data.sampling import Drawn
from .._distance.kernels import dense
from .._utils.typing import Array
from .features import Amount, Marks, is_binary
from .ranking import evidence

# The most outcomes that are reported, and the most levels of one category.
N_OUTCOMES, N_LEVELS = 12, 3
CONFIDENCE = 0.95


class Outcome(NamedTuple):
    """One entry for each cluster in `means`, `lows` and `highs`."""

    name: str
    kind: str  # "share", or the kind of its column
    means: Array
    lows: Array  # the ends of the confidence intervals
    highs: Array
    p_value: float  # of the hypothesis that all clusters are alike


def outcomes_of(features: list[Amount | Marks], drawn: Drawn) -> list[Outcome]:
    """Return the outcomes that differ most clearly between the clusters."""
    found = Labelling(drawn.codes, drawn.weights)
    if found.k < 2:
        return []
    rows = evidence(drawn)
    outcomes = [
        _outcome(name, kind, values, found, rows)
        for feature in features
        for name, kind, values in _columns(feature)
    ]
    return sorted(outcomes, key=lambda outcome: outcome.p_value)[:N_OUTCOMES]


def _columns(feature: Amount | Marks) -> Iterator[tuple[str, str, Array]]:
    if isinstance(feature, Amount):
        yield (
            feature.name,
            "share" if is_binary(feature) else feature.kind,
            feature.values,
        )
    elif not feature.are_terms:
        # The levels are in order of frequency. Of two, the rarer one is the event.
        n_levels = len(feature.levels)
        for j in [1] if n_levels == 2 else range(min(n_levels, N_LEVELS)):
            values = dense(feature.values[:, [j]])[:, 0].astype(float)
            yield f"{feature.name} = {feature.levels[j]}", "share", values


def _outcome(
    name: str, kind: str, values: Array, found: Labelling, rows: Array
) -> Outcome:
    is_known = ~np.isnan(values)
    sizes = found.sum_by_cluster(is_known)
    n = rows * sizes / found.sizes
    with np.errstate(divide="ignore", invalid="ignore"):  # a cluster may have no values
        means = found.sum_by_cluster(np.nan_to_num(values)) / sizes
        offsets = np.nan_to_num(values - means[found.codes])
        variances = found.sum_by_cluster(offsets**2) / sizes
        if kind == "share":  # Wilson's interval
            z = stats.norm.ppf((1 + CONFIDENCE) / 2)
            middles = (n * means + z**2 / 2) / (n + z**2)
            halves = z * np.sqrt(n * variances + z**2 / 4) / (n + z**2)
        else:
            middles = means
            t = stats.t.ppf((1 + CONFIDENCE) / 2, n - 1)
            halves = t * np.sqrt(variances / (n - 1))

        # The Kruskal-Wallis test, which for shares is Pearson's.
        ranks = np.nan_to_num(stats.rankdata(values, nan_policy="omit"))
        ranks = np.where(is_known, ranks - ranks[is_known].mean(), 0)
        mean_ranks = np.nan_to_num(found.sum_by_cluster(ranks) / sizes)
        mean_ranks -= n @ mean_ranks / n.sum()
        statistic = n @ mean_ranks**2 / ranks[is_known].var()
    p_value = np.nan_to_num(stats.chi2.sf(statistic, np.count_nonzero(n) - 1), nan=1)
    return Outcome(
        name, kind, means, middles - halves, middles + halves, float(p_value)
    )
