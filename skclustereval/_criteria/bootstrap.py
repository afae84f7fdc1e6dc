"""Clusterings of bootstrap resamples, which stability and consensus both read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._data.labelling import Labelling, jaccards, overlaps
from .._data.sampling import draw_rows
from .._estimators.fitting import Candidate
from .._metrics.engine import ratio
from .._utils.typing import Array, Params
from .._utils.validation import check_weights
from .data import SearchData
from .resampling import stray_rows

# Consensus is counted among this many rows, and needs resamples of no more than these.
WATCHED_ROWS, CONSENSUS_DRAWS = 1_000, 20_000
ABSENT, NOISE = -2, -1


class Bootstrap(NamedTuple):
    """For each candidate, what became of its clusters and of some rows."""

    jaccards: list[Array]  # of shape (resamples, clusters)
    codes: list[Array]  # of shape (resamples, watched rows); `ABSENT` if not drawn
    watched: Array


def _resample(
    data: SearchData,
    task: int,
    params: list[Params],
    codes: Array,
    ks: list[int],
    n_draws: int,
    strays: Array,
    watched: Array,
) -> list[tuple[Array, Array]]:
    """Return, for each candidate, its clusters' similarities and the watched codes."""
    weights, rng = check_weights(data.sample_weight, codes.shape[1]), data.rng(task)
    present = np.flatnonzero(weights)
    index = np.union1d(rng.choice(present, min(n_draws, len(present))), strays)
    if n_draws < len(present):  # or two of them would hardly ever meet
        index = np.union1d(index, rng.choice(watched, len(watched)))
    places = np.minimum(index.searchsorted(watched), len(index) - 1)
    weights, result = weights[index], []
    for fit, before, k in zip(
        data.refit(params, index), codes[:, index], ks, strict=True
    ):
        if fit.error:
            result.append((np.full(k, np.nan), np.full(len(watched), ABSENT)))
            continue
        after = Labelling(fit.labels, weights)
        sizes = np.bincount(before, weights, k + 1)[:k]
        shared = overlaps(before, after.codes, weights, (k, after.k))
        np.maximum.at(
            best := np.zeros(k), shared.row, jaccards(shared, sizes, after.sizes)
        )
        seen = np.where(after.codes < after.k, after.codes, NOISE)[places]
        result.append(
            (
                np.where(sizes > 0, best, np.nan),
                np.where(index[places] == watched, seen, ABSENT),
            )
        )
    return result


def bootstrap(
    data: SearchData,
    candidates: Sequence[Candidate],
    n_resamples: int,
    n_draws: int,
    n_watched: int = WATCHED_ROWS,
) -> Bootstrap:
    """Fit the candidates again on resamples, without their repeats."""
    labellings = [Labelling(c.labels, data.sample_weight) for c in candidates]
    codes = np.array([labelling.codes for labelling in labellings], dtype=np.int32)
    watched = draw_rows(labellings[0].row_weights, n_watched, data.rng(n_resamples))[0]
    shared = (
        [c.params for c in candidates],
        codes,
        [one.k for one in labellings],
        n_draws,
    )
    results = data.map(
        _resample,
        range(n_resamples),
        *shared,
        data.cached(stray_rows),
        watched,
        name="resamples",
    )
    each = [
        list(map(np.array, zip(*own, strict=True)))
        for own in zip(*results, strict=True)
    ]
    return Bootstrap([own[0] for own in each], [own[1] for own in each], watched)


def shared_bootstrap(
    data: SearchData,
    candidates: Sequence[Candidate],
    n_resamples: int,
    most: int | None = None,
) -> Bootstrap:
    """Return a batch's `bootstrap`, which is drawn once for all criteria that ask."""
    n_draws, kept = (
        min(data.X.shape[0], most or np.inf),
        data.cached(_store, candidates[0]),
    )
    if (key := (n_resamples, n_draws)) not in kept:
        kept[key] = bootstrap(data, candidates, n_resamples, int(n_draws))
    return kept[key]


def _store(data: SearchData, first: Candidate) -> dict:
    return {}


def consensus(codes: Array) -> Array:
    """Return the share of the resamples with both of two rows that join them."""
    drawn = (codes != ABSENT).astype(np.float32)
    together = np.zeros((codes.shape[1],) * 2, np.min_scalar_type(len(codes)))
    for own in codes.astype(np.int32):
        together += own[:, None] == np.where(own < 0, ABSENT - 1, own)
    with np.errstate(invalid="ignore"):  # NaN for rows that were never drawn together
        shares = together / (drawn.T @ drawn).astype(float)
    np.fill_diagonal(shares, 1)
    return shares


def ambiguous_share(shares: Array, weights: Array, is_noise: Array) -> float:
    """Return the share of pairs whose consensus is above 0.1 and below 0.9.

    A pair with a noise row counts too. It is never together, and would otherwise make
    the candidate that discards most rows the least ambiguous.
    """
    compared = ~np.isnan(shares)
    np.fill_diagonal(compared, False)
    ambiguous = (shares > 0.1) & (shares < 0.9) | is_noise[:, None] | is_noise
    total = weights @ compared @ weights
    return float(ratio(weights @ (ambiguous & compared) @ weights, total, np.nan))
