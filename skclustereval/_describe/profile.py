"""Per-cluster means of raw data: numbers, categories and the words of text."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from numbers import Integral
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import leaves_list, ward
from sklearn.utils import check_scalar

from .._data.columns import as_table
from .._data.labelling import Labelling
from .._utils.typing import Array, Data, Params
from .._utils.validation import check_in_memory, row_index
from .arrangement import FEW, by_trouble
from .features import Amount, Marks, is_binary, read_features
from .ranking import Ranking

MIN_FEATURES, MAX_FEATURES = 15, 500
# The features are ranked on this many rows.
RANKED_ROWS = 20_000


class Features(NamedTuple):
    """One entry for each feature."""

    names: Array
    means: Array  # by cluster
    deviations: Array  # from the overall mean, in standard deviations
    is_share: Array


def profile(
    X: Data,
    found: Labelling,
    feature_names: Data = None,
    max_features: int | None = None,
) -> Params:
    """Return the features that set the clusters apart most, by cluster."""
    found.check_has_clusters()
    check_in_memory(X, "The profile")
    found.check_rows(as_table(X).shape[0], row_index(X))
    features = read_features(X, feature_names)
    drawn = found.draw(RANKED_ROWS, np.random.RandomState(0))
    some = [one._replace(values=one.values[drawn.rows]) for one in features]
    return profile_of(features, found, Ranking(some, drawn), max_features)


def profile_of(
    features: list[Amount | Marks],
    found: Labelling,
    ranking: Ranking,
    max_features: int | None = None,
) -> Params:
    """Return the same for features that have been read and ranked."""
    if max_features is None:
        max_features = int(np.clip(found.k, MIN_FEATURES, MAX_FEATURES))
    check_scalar(max_features, "max_features", Integral, min_val=1)
    if not features:
        raise ValueError("X has no column of numbers, categories or text to describe.")
    wanted = _taking_turns(ranking, max_features)
    features = [_with_few_levels(one, wanted, max_features) for one in features]
    parts = [_by_cluster(feature, found) for feature in features]
    table = Features(*map(np.concatenate, zip(*parts, strict=True)))
    keys = (
        (one.name, level)
        for one in features
        for level in (one.levels if isinstance(one, Marks) else [None])
    )
    places = {key: j for j, key in enumerate(keys)}
    # A flag has levels in the ranking, and here only its share.
    first = [places.get(key, places.get((key[0], None))) for key in wanted]
    known = [j for j in first if j is not None]
    chosen = most_telling(table.deviations, table.is_share, max_features, known)
    columns = {key: column[chosen] for key, column in table._asdict().items()}
    names = columns.pop("names").tolist()
    return columns | {
        "labels": found.classes,
        "features": names,
        "cardinality": found.sizes,
        "noise_count": found.penalized_weight,
    }


def _taking_turns(ranking: Ranking, count: int) -> list[tuple[str, str | None]]:
    """Return the columns and levels that the clusters' descriptions name, in turn."""
    each = min(-(-2 * count // ranking.found.k), count)
    picks = [ranking.picks(c, each) for c in range(ranking.found.k)]
    keys: list[tuple[str, str | None]] = []
    for pick in filter(None, chain(*zip_longest(*picks))):
        feature = ranking.features[pick.feature]
        if isinstance(feature, Marks):
            keys.append((feature.name, feature.levels[pick.trait]))
        else:
            keys.append((feature.amount.name, None))
    return list(dict.fromkeys(keys))[:count]


def _with_few_levels(
    feature: Amount | Marks, wanted: list, count: int
) -> Amount | Marks:
    """Keep the `wanted` terms of a feature, and the most frequent ones."""
    if isinstance(feature, Amount) or len(feature.levels) <= MAX_FEATURES:
        return feature
    levels = {level for name, level in wanted if name == feature.name}
    named = [j for j, level in enumerate(feature.levels) if level in levels]
    frequencies = np.bincount(feature.values.indices, minlength=len(feature.levels))
    kept = np.union1d(
        np.array(named, int), np.argsort(-frequencies, kind="stable")[:count]
    )
    return feature._replace(
        levels=[feature.levels[j] for j in kept], values=feature.values[:, kept]
    )


def _by_cluster(feature: Amount | Marks, found: Labelling) -> Features:
    if isinstance(feature, Marks):
        prefix = feature.name and feature.name + (": " if feature.are_terms else " = ")
        return _of_matrix(
            feature.values, [prefix + level for level in feature.levels], found
        )
    name, kind, values = feature
    if kind == "date":
        values, name = np.fmax.reduce(values) - values, f"{name} (days before last)"
    name += " (days)" * (kind == "duration")
    return _of_numbers(values, name, is_binary(feature), found)


def _of_numbers(values: Array, name: str, is_share: bool, found: Labelling) -> Features:
    known = np.isfinite(values)
    origin = values[known.argmax()] if known.any() else 0  # keeps the variance exact
    offsets = np.where(known, values - origin, 0)
    counts, sums, squares = (
        found.sum_by_cluster(v)[None] for v in (known, offsets, offsets**2)
    )
    features = _from_sums([name], counts, sums, squares, is_share)
    return features._replace(means=features.means + origin)


def _of_matrix(X: Data, names: list[str], found: Labelling) -> Features:
    is_share, X = X.dtype.kind == "b", sparse.csr_array(X, dtype=float)
    indicator = found.indicator(slice(None)).tocsr()
    sums, squares = ((indicator @ values).toarray().T for values in (X, X.multiply(X)))
    return _from_sums(
        names, np.broadcast_to(found.sizes, sums.shape), sums, squares, is_share
    )


def _from_sums(
    names: list[str], counts: Array, sums: Array, squares: Array, is_share: bool
) -> Features:
    with np.errstate(divide="ignore", invalid="ignore"):  # no known values
        means, total = sums / counts, counts.sum(axis=1, keepdims=True)
        overall = sums.sum(axis=1, keepdims=True) / total
        variance = squares.sum(axis=1, keepdims=True) / total - overall**2
        deviations = (means - overall) / np.sqrt(
            np.where(variance > 0, variance, np.inf)
        )
    return Features(
        np.array(names, dtype=object),
        means,
        deviations,
        np.full(len(names), is_share),
    )


def most_telling(
    deviations: Array, is_share: Array, max_features: int, first: Sequence[int] = ()
) -> Array:
    """Return the features `first`, then those in which each cluster deviates most."""
    deviations = np.nan_to_num(deviations)
    # What a cluster has says more than the many categories and words that it lacks.
    strength = np.where(is_share[:, None], deviations, np.abs(deviations))
    picks = np.argsort(-strength, axis=0, kind="stable")[:max_features].ravel()
    chosen = np.array(list(dict.fromkeys([*first, *picks]))[:max_features])
    # Group them by the cluster in which each is highest.
    return chosen[
        np.lexsort([-deviations[chosen].max(axis=1), deviations[chosen].argmax(axis=1)])
    ]


def part_of_profile(
    numbers: Params, n_rows: int, n_columns: int
) -> tuple[Array, Array]:
    """Return the features and the clusters of a profile that fit in a table."""
    deviations, sizes = np.nan_to_num(numbers["deviations"]), numbers["cardinality"]
    rows, shown = np.arange(len(deviations)), np.arange(deviations.shape[1])
    if len(shown) > FEW:
        shown = by_trouble(-shown if sizes is None else sizes, n_columns)
        # Alike clusters are adjacent, so that their features form blocks.
        shown = shown[leaves_list(ward(deviations[:, shown].T))]
    if len(shown) > FEW or len(rows) > max(n_rows, MIN_FEATURES):
        rows = most_telling(
            deviations[:, shown], numbers["is_share"], max(n_rows, MIN_FEATURES)
        )
    return rows, shown
