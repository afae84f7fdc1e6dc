"""What sets each cluster apart from the other rows, one feature at a time.

A trait's strength is Cliff's delta: the chance that a row of the cluster has the
greater value, less the chance that another row has. For a category that is a difference
of shares, so amounts and categories are on one scale.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse, stats

from .._data.labelling import Labelling
from .._distance.kernels import dense
from .._metrics.engine import ratio
from .._utils.typing import Array, Matrix
from .features import Amount, Marks, is_binary
from .text import format_amounts, format_share

# A trait is named from this strength on. A rare level is from the second, if it is this
# many times as frequent.
LEAST_STRENGTH, LEAST_RARE, RARE_FACTOR = 0.15, 0.05, 2
# The chance that any of the features passes for telling when none is.
CHANCE = 0.005
# A cluster this many standard deviations out is different, however few its rows.
FAR = 4
# To be in the middle says less than to be at one end.
MIDDLING = 0.6
SKEWED = 1


class Traits(NamedTuple):
    """One feature's traits. `strengths` has a row for each, and a column a cluster."""

    names: list[str]
    strengths: Matrix  # 0 where a trait is not to be named
    # From a trait and a cluster, or from those and another cluster. Terms have none.
    phrase: Callable[[int, int], str] = lambda trait, c: ""
    contrast: Callable[[int, int, int], str] = lambda trait, c, other: ""


def _against_rest(sums: Array, sizes: Array) -> tuple[Array, Array]:
    """Return the means in each cluster and outside it, from its sums and size."""
    rest = sizes.sum(axis=-1, keepdims=True) - sizes
    with np.errstate(divide="ignore", invalid="ignore"):
        return sums / sizes, (sums.sum(axis=-1, keepdims=True) - sums) / np.where(
            rest > 0, rest, np.nan
        )


def _telling(
    inside: Array, outside: Array, variances: Array, rows: Array, n_tests: int
) -> Array:
    """Flag the differences that chance does not explain, in a feature and a cluster."""
    with np.errstate(invalid="ignore"):  # a constant, in a cluster of all rows
        errors = variances[:, None] * ratio(
            rows.sum(), rows * (rows.sum() - rows), np.inf
        )
    squares = np.nan_to_num(ratio((inside - outside) ** 2, errors))
    # The Kruskal-Wallis statistic, which for shares is Pearson's.
    overall = squares @ (1 - rows / max(rows.sum(), 1))
    limit = stats.chi2.isf(CHANCE / n_tests, max(np.count_nonzero(rows) - 1, 1))
    return (overall > limit)[:, None] & (squares > 4 + 2 * np.log(len(rows)))


def of_marks(marks: Marks, found: Labelling, rows: Array, n_tests: int) -> Traits:
    """Return a trait for each level, where a cluster has more of it."""
    members = found.indicator(slice(None)).tocsr()
    present = (marks.values != 0).astype(float)
    inside, outside = _against_rest(dense(members @ present).T, found.sizes)
    shares = inside @ found.sizes / found.total
    strengths = np.nan_to_num(inside - outside)
    named = _telling(inside, outside, shares * (1 - shares), rows, n_tests)

    def phrase(j: int, c: int) -> str:
        share = inside[j, c]
        often = (
            "always" if share > 1 - 1e-9 else "mostly" if share > 0.5 else "more often"
        )
        return (
            f"{marks.name} {often} {marks.levels[j]}: {format_share(share)} against "
            f"{format_share(outside[j, c])}"
        )

    def contrast(j: int, c: int, other: int) -> str:
        shares = " against ".join(map(format_share, inside[j, [c, other]]))
        return f"{marks.name} more often {marks.levels[j]}: {shares}"

    is_multiple = (strengths >= LEAST_RARE) & (inside >= RARE_FACTOR * outside)
    named &= (strengths >= LEAST_STRENGTH) | is_multiple
    return Traits([marks.name] * len(strengths), strengths * named, phrase, contrast)


def as_marks(amount: Amount) -> list[Amount | Marks]:
    """Return a flag as a category, and the missing values as a further feature."""
    name, kind, values = amount
    missing = np.isnan(values)
    if is_binary(amount):
        levels = ["true", "false"] if kind == "flag" else ["1", "0"]
        marks = sparse.csr_array(np.c_[values == 1, values == 0, missing])
        return [Marks(name, [*levels, "missing"], marks, False)]
    absent = Marks(name, ["missing"], sparse.csr_array(missing[:, None]), False)
    return [amount, absent] if missing.any() else [amount]


class Ranked:
    """An amount's known values in order, with each row's rank as a share of all."""

    def __init__(self, amount: Amount, found: Labelling) -> None:
        self.amount, self.found = amount, found
        order = np.argsort(amount.values)[: np.count_nonzero(~np.isnan(amount.values))]
        self.values, self.weights, self.codes = (
            amount.values[order],
            found.weights[order],
            found.codes[order],
        )
        ties = np.cumsum(np.r_[0, np.diff(self.values) > 0])
        totals = np.bincount(ties, self.weights) / self.weights.sum()
        self.n_levels, self.ranks = len(totals), np.full(len(found.codes), np.nan)
        self.ranks[order] = (np.cumsum(totals) - totals / 2)[ties]

    def _compare(self, values: Array) -> tuple[Array, Array, Array]:
        known = ~np.isnan(self.ranks)
        sums, sizes = (
            self.found.sum_by_cluster(v) for v in (np.where(known, values, 0), known)
        )
        offsets = values[known] - sums.sum() / sizes.sum()
        variance = np.average(offsets**2, weights=self.found.weights[known])
        return *_against_rest(sums[None], sizes), np.array([variance])

    def traits(self, rows: Array, n_tests: int) -> Traits:
        """Return the traits of being at one end, and of being in the middle."""
        known = self.found.sum_by_cluster(~np.isnan(self.ranks)) / self.found.sizes
        ends, middles = (
            self._compare(self.ranks),
            self._compare(-np.abs(self.ranks - 0.5)),
        )
        inside, outside, variance = self._compare(
            self.amount.values / (np.abs(self.values).max() or 1)
        )
        self.deltas = np.nan_to_num(2 * (ends[0] - ends[1])[0])
        spread = np.sqrt(
            np.maximum(
                variance
                - (inside - outside) ** 2 * rows / rows.sum() * (1 - rows / rows.sum()),
                0,
            )
        )
        far = (np.abs(self.deltas) > 0.95) & (np.abs(inside - outside) > FAR * spread)
        strengths = np.vstack(
            [
                np.abs(self.deltas) * (_telling(*ends, rows * known, n_tests) | far),
                np.nan_to_num(4 * MIDDLING * (middles[0] - middles[1]))
                * _telling(*middles, rows * known, n_tests)
                * (
                    (self.n_levels > 10)
                    & (np.abs(self.deltas) < 0.4)
                    & (middles[0] > -0.15)
                ),
            ]
        )
        return Traits(
            [self.amount.name] * 2,
            strengths * (strengths >= LEAST_STRENGTH),
            self._phrase,
            self._contrast,
        )

    def mean_ranks(self) -> Array:
        """Return each cluster's mean rank, or the middle if it has no values."""
        sums = self.found.sum_by_cluster(np.nan_to_num(self.ranks - 0.5))
        return 0.5 + ratio(sums, self.found.sum_by_cluster(~np.isnan(self.ranks)))

    def _contrast(self, trait: int, c: int, other: int) -> str:
        sides = self.codes == c, self.codes == other
        name, kind, _ = self.amount
        if not all(side.any() for side in sides):
            return f"{name} is known for only one of the two"
        word, pair = self._middles(sides, np.subtract(*self.mean_ranks()[[c, other]]))
        words = ("earlier", "later") if kind == "date" else ("lower", "higher")
        inside, outside = format_amounts(pair, kind)
        return (
            f"{name} {words[int(pair[0] > pair[1])]}: {word} {inside} against {outside}"
        )

    def _middles(self, sides: tuple[Array, Array], sign: float) -> tuple[str, Array]:
        """Return the medians or the means of two sets of rows, and which they are."""
        medians = np.ravel([self._quantiles(side, [0.5]) for side in sides])
        # Where most values are 0, both medians are.
        if self._prefers_median and (medians[0] - medians[1]) * sign > 0:
            return "median", medians
        means = [np.average(self.values[s], weights=self.weights[s]) for s in sides]
        return "mean", np.array(means)

    @cached_property
    def _prefers_median(self) -> bool:
        offsets = self.values - np.average(self.values, weights=self.weights)
        offsets /= np.abs(offsets).max()
        second, third = (np.average(offsets**p, weights=self.weights) for p in (2, 3))
        return self.amount.kind == "date" or abs(third) > SKEWED * second**1.5

    def _quantiles(self, flags: Array, levels: list[float]) -> Array:
        reached = np.cumsum(self.weights[flags])
        sides = [
            reached.searchsorted(np.multiply(levels, reached[-1] * s))
            for s in (1 - 1e-12, 1 + 1e-12)
        ]
        return self.values[flags][sides].mean(axis=0)

    def _phrase(self, trait: int, c: int) -> str:
        name, kind, _ = self.amount
        sides = self.codes == c, self.codes != c
        if trait:
            a, b, low, high = format_amounts(
                np.ravel([self._quantiles(s, [0.25, 0.75]) for s in sides]), kind
            )
            return f"{name} middling: half from {a} to {b} against {low} to {high}"
        word, pair = self._middles(sides, self.deltas[c])
        if (pair[0] - pair[1]) * self.deltas[c] <= 0:  # a few far values rule the means
            return self._phrase_in_shares(c)
        words = ("early", "late") if kind == "date" else ("low", "high")
        inside, outside = format_amounts(pair, kind)
        return (
            f"{name} {words[int(pair[0] > pair[1])]}: {word} {inside} against {outside}"
        )

    def _phrase_in_shares(self, c: int) -> str:
        """Compare the shares above the value at which the two sides differ most."""
        own, sign = self.codes == c, np.sign(self.deltas[c])
        below = np.cumsum(np.array([own, ~own]) * self.weights, axis=1)
        ends = np.flatnonzero(np.diff(self.values))
        above = 1 - below[:, ends] / below[:, -1:]
        best = (sign * (above[0] - above[1])).argmax()
        name, kind, _ = self.amount
        (limit,) = format_amounts(self.values[ends[[best]]], kind)
        shares = " against ".join(map(format_share, above[:, best]))
        return f"{name} {'high' if sign > 0 else 'low'}: above {limit} in {shares}"
