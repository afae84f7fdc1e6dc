"""How one column of each kind becomes numbers."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from scipy import stats
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import normalize

from .._data.kinds import Column, ColumnType, read_column
from .._data.words import TERMS
from .._utils.typing import Array, Data

# Amounts that are more skewed than this are compressed.
SKEWED = 2
# Values are clipped at this many standard deviations from the mean.
CLIPPED = 4
# They are first kept within this many times the range of the middle 90% around that.
FENCE = 3
# A column of at most this many values, such as ratings, spans at most this range.
MOST_RATINGS, RATING_RANGE = 7, 2
# The height of a category's indicator, beside numbers with a standard deviation of 1.
INDICATOR = 0.7
# A category is rare below this share of the rows, and so are all but this many.
RARE, MAX_CATEGORIES = 0.01, 30
# The number of components of a text, and the most terms that they are made from.
N_COMPONENTS, MAX_TERMS = 30, 20_000


class Coding(Protocol):
    """The fitted encoding of one column."""

    @property
    def action(self) -> str:
        """What it does, for the summary."""

    def suffixes(self) -> list[str]:
        """Return what follows the column's name in the name of each output."""

    def read(self, raw: Data) -> Column:
        """Read the column in other rows."""

    def encode(self, column: Column, out: Array) -> None:
        """Write the outputs to `out`, which has a row for each of them."""


@dataclass(frozen=True)
class _Typed:
    type: ColumnType

    def read(self, raw: Data) -> Column:
        return Column(self.type, self.type.read(raw))


@dataclass(frozen=True)
class Numbers(_Typed):
    """Amounts, dates and ordered categories. A missing value is the median."""

    median: float
    low: float
    high: float
    origin: float  # with `unit`, that of the arcsinh, which is not taken if `unit` is 0
    unit: float
    mean: float
    spread: float
    is_clipped: bool

    @classmethod
    def fit(cls, found: ColumnType, known: Array) -> Self:
        """Fit to the values that are not missing."""
        first, median, last = np.quantile(known, [0.05, 0.5, 0.95])
        # A code such as -999 would otherwise set the scale for all real values.
        reach = FENCE * (last - first) or np.inf
        values = np.clip(known, first - reach, last + reach)
        origin = values.min()
        unit = 0.0
        if stats.skew((values - median) / np.ptp(values)) > SKEWED:
            unit = np.median(values[values > origin] - origin)

        compressed = _compressed(values, origin, unit)
        mean, spread = _mean_and_spread(compressed)
        limits = mean + CLIPPED * spread * np.array([-1, 1])
        compressed = np.clip(compressed, *limits)
        mean, spread = _mean_and_spread(compressed)
        # A rare rating would otherwise lie many deviations from the others.
        if len(np.unique(known[:10_000])) <= MOST_RATINGS < len(known) / 2:
            spread = max(spread, np.ptp(compressed) / RATING_RANGE)

        # The limits are kept in the column's own units, to be applied first.
        low, high = _expanded(limits, origin, unit)
        low = max(low, first - reach)
        high = min(high, last + reach)
        is_clipped = bool(known.min() < low or known.max() > high)
        return cls(found, median, low, high, origin, unit, mean, spread, is_clipped)

    @property
    def action(self) -> str:
        steps = ["ranked"] if self.type.kind == "ordered" else []
        steps += ["compressed by arcsinh"] if self.unit else []
        steps += ["extreme values clipped"] if self.is_clipped else []
        return ", ".join([*steps, "scaled"])

    def suffixes(self) -> list[str]:
        return [""]

    def encode(self, column: Column, out: Array) -> None:
        values = np.clip(column.values, self.low, self.high, out=out[0])
        values[np.isnan(values)] = self.median
        np.subtract(_compressed(values, self.origin, self.unit), self.mean, out=values)
        values /= self.spread


def _mean_and_spread(values: Array) -> tuple[float, float]:
    """Return the mean and standard deviation, also where squares would overflow."""
    scale = np.ptp(values)
    offsets = (values - values[0]) / scale
    return values[0] + scale * offsets.mean(), scale * offsets.std()


def _compressed(values: Array, origin: float, unit: float) -> Array:
    return np.arcsinh((values - origin) / unit) if unit else values


def _expanded(values: Array, origin: float, unit: float) -> Array:
    return origin + unit * np.sinh(values) if unit else values


@dataclass(frozen=True)
class Flag(_Typed):
    """Two values: one centred indicator, so that a rare flag weighs little."""

    low: float
    high: float
    share: float  # of the high value

    @classmethod
    def fit(cls, found: ColumnType, known: Array) -> Self:
        """Fit to the values that are not missing."""
        low, high = known.min(), known.max()
        names = found.categories
        if found.kind == "category" and names[int(low)] > names[int(high)]:
            low, high = high, low  # so that the order of the rows does not matter
        return cls(found, low, high, float(np.mean(known == high)))

    action = "one indicator"

    def suffixes(self) -> list[str]:
        return [
            f"_{self.type.categories[int(self.high)]}" if self.type.categories else ""
        ]

    def encode(self, column: Column, out: Array) -> None:
        values = column.values
        if self.type.categories:  # an unseen category is neither of the two
            values = np.where(
                (values == self.low) | (values == self.high), values, np.nan
            )
        shares = np.clip((values - self.low) / (self.high - self.low), 0, 1)
        # Its two values are as far apart as two categories are.
        out[0] = np.sqrt(2) * INDICATOR * np.nan_to_num(shares - self.share)


@dataclass(frozen=True)
class Indicators(_Typed):
    """A centred indicator for each category that is not rare."""

    shares: Array  # of the categories of `type`
    n_rare: int

    @classmethod
    def fit(cls, column: Column) -> Self:
        """Fit to all rows, and keep only the categories that are not rare."""
        names = np.array(column.type.categories, object)
        known = column.values[~np.isnan(column.values)].astype(int)
        counts = np.bincount(known, minlength=len(names))
        frequent = sorted(range(len(names)), key=lambda i: (-counts[i], names[i]))
        kept = [
            i
            for i in frequent[:MAX_CATEGORIES]
            if counts[i] >= max(RARE * len(known), 2)
        ]
        kept.sort(key=lambda i: names[i])
        found = column.type._replace(categories=tuple(names[kept]))
        return cls(found, counts[kept] / len(known), len(names) - len(kept))

    @property
    def action(self) -> str:
        rare = f", {self.n_rare} rare categories pooled" if self.n_rare else ""
        return f"{len(self.shares)} indicators{rare}"

    def suffixes(self) -> list[str]:
        return [f"_{name}" for name in self.type.categories]

    def encode(self, column: Column, out: Array) -> None:
        is_known = ~np.isnan(column.values)
        places = {name: code for code, name in enumerate(column.type.categories)}
        for name, share, row in zip(
            self.type.categories, self.shares, out, strict=True
        ):
            np.subtract(column.values == places[name], share, out=row)
            row *= INDICATOR * is_known


@dataclass(frozen=True)
class Topics:
    """Free text: the leading components of its TF-IDF, which weigh as one number."""

    model: Pipeline
    mean: Array
    factor: float

    @classmethod
    def fit(cls, texts: list[str]) -> "Topics | None":
        """Return None if the texts have too few words in common."""
        terms = TfidfVectorizer(
            min_df=2, max_df=0.5, max_features=MAX_TERMS, sublinear_tf=True, **TERMS
        )
        try:
            matrix = terms.fit_transform(texts)
        except ValueError:  # no term is left
            return None
        if min(matrix.shape) < 3:
            return None
        svd = TruncatedSVD(min(N_COMPONENTS, min(matrix.shape) - 1), random_state=0)
        model = make_pipeline(terms, svd.set_output(transform="default"))
        directions = normalize(svd.fit(matrix).transform(matrix))
        return cls(model, directions.mean(axis=0), directions.var(axis=0).sum() ** -0.5)

    @property
    def action(self) -> str:
        return f"{len(self.mean)} components of its words"

    def suffixes(self) -> list[str]:
        return [f"_{i}" for i in range(len(self.mean))]

    def read(self, raw: Data) -> Column:
        return read_column(raw, categorical=True)

    def encode(self, column: Column, out: Array) -> None:
        directions = normalize(self.model.transform([*column.type.categories, ""]))
        # A text without any known word is like a missing one.
        values = np.where(
            directions.any(axis=1, keepdims=True), directions - self.mean, 0
        )
        out[:] = (
            self.factor * values[np.nan_to_num(column.values, nan=-1).astype(int)].T
        )
