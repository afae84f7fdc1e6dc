"""Choosing among the candidates by a user's answers, and what to ask the user.

Each candidate has a probability of being the clustering that the user has in mind. The
choice is the candidate with the highest expected adjusted Rand index to that one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real

import numpy as np
from scipy import sparse
from scipy.special import softmax

from .._utils.typing import Array, Data, Table
from .._utils.validation import is_missing

# The probability that an answer is wrong, or that the right candidate errs on a pair.
ERROR = 0.15
# The search's own winner is this many times as probable as its best rival.
HEAD_START = 3
# No candidate's quality counts as less than this share of the highest.
LEAST_QUALITY = 0.1
# A labelled row is worth this many answers.
ANSWERS_A_LABEL = 3
# Candidates are compared on this many random pairs, and this many may be asked.
N_PAIRS, N_OPTIONS = 10_000, 1_500
# A list of questions is planned for this many of the likeliest ways to answer it.
N_SCENARIOS = 8


def log_priors(results: Table, best: int) -> Array:
    """Return each candidate's log weight before any answer; -inf if it cannot win."""
    is_eligible = ~np.isnan(results["score"])
    quality = np.where(is_eligible, results.get("quality", 0), 0)
    if quality.max() > 0:
        priors = np.maximum(quality / quality.max(), LEAST_QUALITY) ** 3
    else:
        # Other scores have no common scale, so only their order counts.
        priors = 1 / (1 + np.argsort(np.argsort(-results["score"], kind="stable")))
    logs = np.where(is_eligible, np.log(priors), -np.inf)
    logs[best] = np.log(HEAD_START)
    return logs


@dataclass(frozen=True)
class Answers:
    """All that the user has said about the fitted rows."""

    pairs: Array = field(default_factory=lambda: np.empty((0, 2), int))
    is_same: Array = field(default_factory=lambda: np.empty(0, bool))
    labels: dict = field(default_factory=dict)  # by position

    def __len__(self) -> int:
        return len(self.pairs) + len(self.labels)

    def adding(
        self, same: Data, different: Data, labels: Data, n_rows: int
    ) -> "Answers":
        """Return these answers and some more."""
        same = _checked_pairs(same, "same", n_rows)
        different = _checked_pairs(different, "different", n_rows)
        return Answers(
            np.vstack([self.pairs, same, different]),
            np.r_[self.is_same, np.repeat([True, False], [len(same), len(different)])],
            self.labels | ({} if labels is None else _known_labels(labels, n_rows)),
        )

    def n_contradicted(self, candidate: Array) -> float:
        """Return how many answers a candidate's labels go against."""
        wrong = int(np.sum(_together(candidate, self.pairs) != self.is_same))
        if len(self.labels) < 2:
            return wrong
        numbers = {label: i for i, label in enumerate(set(self.labels.values()))}
        given = np.array([numbers[label] for label in self.labels.values()])
        own = candidate[list(self.labels)]
        codes = np.unique(own, return_inverse=True)[1]
        # Each noise row is a kind of its own.
        codes = np.where(_is_noise(own), len(own) + np.arange(len(own)), codes)
        table = sparse.coo_array((np.ones(len(own)), (given, codes))).tocsr()
        in_given, in_own, in_both = (
            counts @ (counts - 1) / 2
            for counts in (table.sum(axis=1), table.sum(axis=0), table.data)
        )
        # The pairs among labelled rows are far from independent answers.
        worth = min(2 * ANSWERS_A_LABEL / (len(own) - 1), 1)
        return wrong + worth * (in_given + in_own - 2 * in_both)


def _checked_pairs(pairs: Data, name: str, n_rows: int) -> Array:
    found = np.asarray(pairs if hasattr(pairs, "shape") else list(pairs))
    if not found.size:
        return np.empty((0, 2), int)
    if found.ndim != 2 or found.shape[1] != 2 or found.dtype.kind not in "iu":
        raise ValueError(
            f"{name} must be a list of pairs of row positions, such as [(0, 5)]."
        )
    if found.min() < 0 or found.max() >= n_rows:
        raise ValueError(
            f"{name} must hold positions of the fitted rows, from 0 to {n_rows - 1}. "
            "They are not the labels of a frame's index."
        )
    if (found[:, 0] == found[:, 1]).any():
        raise ValueError(f"{name} pairs a row with itself.")
    return found.astype(int)


def _known_labels(labels: Data, n_rows: int) -> dict:
    values = np.asarray(labels, dtype=object)
    if values.shape != (n_rows,):
        raise ValueError(
            f"labels needs one entry for each of the {n_rows} fitted rows, with -1 or "
            f"None where it is unknown; got the shape {values.shape}."
        )
    unknown = {
        value
        for value in set(values)
        if is_missing(value) or value == "-1" or (isinstance(value, Real) and value < 0)
    }
    return {i: value for i, value in enumerate(values) if value not in unknown}


def _is_noise(labels: Array) -> Array:
    return labels < 0 if labels.dtype.kind == "i" else np.zeros(len(labels), bool)


def _together(labels: Array, pairs: Array) -> Array:
    first = labels[pairs[:, 0]]
    return (first == labels[pairs[:, 1]]) & ~_is_noise(first)


class Beliefs:
    """The candidates' probabilities after some answers, and their similarities."""

    def __init__(
        self,
        candidates: Sequence[Array],
        priors: Array,
        answers: Answers,
        rows: Array,
        seed: int,
    ) -> None:
        self.positions = np.flatnonzero(priors > -np.inf)
        self.favourite = int(priors[self.positions].argmax())
        labelings = [candidates[i] for i in self.positions.tolist()]
        self.n_wrong = np.array([answers.n_contradicted(one) for one in labelings])
        evidence = self.n_wrong * np.log(ERROR / (1 - ERROR))
        self.probabilities = softmax(priors[self.positions] + evidence)
        self.answers = answers

        self.pairs = np.sort(np.random.default_rng(seed).choice(rows, (N_PAIRS, 2)))
        self.pairs = self.pairs[self.pairs[:, 0] < self.pairs[:, 1]]
        together = [_together(one, self.pairs) for one in labelings]
        self.together = np.array(together, np.float32)
        both = self.together @ self.together.T / max(len(self.pairs), 1)
        each = both.diagonal()
        chance = np.outer(each, each)
        room = (each[:, None] + each) / 2 - chance
        self.similarities = np.divide(
            both - chance, room, out=np.ones_like(room), where=room > 0
        )

    def choice(self) -> int:
        """Return the position of the winner."""
        if not self.n_wrong[self.favourite]:
            return int(self.positions[self.favourite])
        expected = self.similarities @ self.probabilities
        # Of candidates that are alike, the most probable wins.
        return int(self.positions[np.argmax(expected + 1e-5 * self.probabilities)])

    def questions(self, n: int) -> Array:
        """Return the pairs whose answers are expected to improve the choice most."""
        options = self._options(max(N_OPTIONS, n))
        if len(options) < n:
            raise ValueError(
                f"n={n} is more than the {len(options)} pairs left to ask."
            )
        pairs = self.pairs[options]
        if_same = np.where(self.together[:, options], 1 - ERROR, ERROR).astype("f4")
        # A scenario is one way to answer so far, with its joint probabilities.
        scenarios = self.probabilities[None].astype("f4")
        # Pairs that split the candidates most evenly come first, and win ties.
        penalties = np.linspace(0, 1e-4, len(options))
        chosen = []
        for _ in range(n):
            gains = -penalties
            for weights in scenarios:
                weighted = self.similarities * weights
                yes = weighted @ if_same
                no = weighted.sum(axis=1, keepdims=True) - yes
                gains = gains + yes.max(axis=0) + no.max(axis=0)
            best = int(gains.argmax())
            chosen.append(best)
            # A row is shown again only when there are no others left.
            penalties[np.isin(pairs, pairs[best]).any(axis=1)] += 2
            penalties[best] = np.inf
            scenarios = np.vstack(
                [scenarios * if_same[:, best], scenarios * (1 - if_same[:, best])]
            )
            scenarios = scenarios[np.argsort(-scenarios.sum(axis=1))[:N_SCENARIOS]]
            scenarios /= scenarios.sum()
        return pairs[chosen]

    def _options(self, count: int) -> Array:
        """Return the places of distinct open pairs, the most contested first."""
        width = max(self.pairs.max(initial=0), self.answers.pairs.max(initial=0)) + 1
        keys, places = np.unique(self.pairs @ [width, 1], return_index=True)
        is_answered = np.isin(keys, np.sort(self.answers.pairs) @ [width, 1])
        is_labelled = np.isin(self.pairs[places], list(self.answers.labels)).all(axis=1)
        places = np.sort(places[~is_answered & ~is_labelled])
        shares = (self.probabilities.astype("f4") @ self.together)[places]
        return places[np.argsort(np.abs(shares - 0.5), kind="stable")[:count]]
