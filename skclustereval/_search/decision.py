"""From the results to a winner: by each criterion, and by a vote among them."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .._criteria.base import Comparison, Criterion, as_comparison
from .._criteria.data import SearchData
from .._utils.typing import Table
from .levels import find_levels, peaks
from .results import Results
from .source import Settings


class Choice(NamedTuple):
    """What one criterion makes of the candidates."""

    results: Table
    comparison: Comparison
    best: int


class Decision(NamedTuple):
    """What all criteria make of them."""

    results: Table
    choices: dict[str, Choice]
    reason: str
    levels: list[int]  # the first is the winner
    runner_up: int | None
    structure: Callable[[int], str]  # of the candidate at a position
    structure_test: Any


def choose(
    name: str,
    criterion: Criterion,
    results: Results,
    data: SearchData,
    rule: Callable | None,
) -> Choice | None:
    """Return one criterion's choice, or None if no eligible candidate has a score."""
    table = results.common() | results.scores(name)
    measured = table["score"]
    table["score"] = results.of_eligible(measured)
    if np.isnan(table["score"]).all():
        return None
    comparison = as_comparison(criterion.compare(data, dict(table)))
    table.setdefault(criterion.name, comparison.columns.get("score", measured))
    table |= {key: np.asarray(column) for key, column in comparison.columns.items()}
    table["score"] = results.of_eligible(table["score"])
    if np.isnan(table["score"]).all():
        return None
    best = (rule or criterion.select)(table)
    if not (0 <= best < len(results.records) and results.records[best].may_win):
        raise ValueError(f"rule returned {best!r}: no fitted candidate that may win.")
    return Choice(table, comparison, int(best))


def decide(
    results: Results, choices: dict[str, Choice], settings: Settings
) -> Decision:
    """Choose by the one criterion, or by a vote."""
    table = _merged(results, choices, settings.criteria)
    if len(settings.criteria) == 1:
        ((name, choice),) = choices.items()
        best = choice.best
        reason = _reason(name, choice, settings)
        if table["n_clusters"][best] in (settings.cluster_range or ()):
            reason = (
                reason.removesuffix(".") + ", at the limit that cluster_range sets."
            )
        flags = choice.comparison.runner_up
        close = np.flatnonzero(() if flags is None else flags).tolist()
        close.sort(key=lambda i: -table["score"][i])
        interest = choice.comparison.interest
        interest = peaks(table) if interest is None else np.asarray(interest, float)
    else:
        picks = [choice.best for choice in choices.values()]
        votes = np.bincount(picks, minlength=len(results.records))
        table["score"] = results.of_eligible(
            np.where(table["n_clusters"] > 0, votes, np.nan)
        )
        # The sort is stable, so the criterion that is listed first breaks a tie.
        best, *others = sorted(dict.fromkeys(picks), key=lambda i: -votes[i])
        n_criteria = len(settings.criteria)
        reason = f"{votes[best]} of the {n_criteria} criteria chose this candidate."
        close = [i for i in others if votes[i] >= votes[best] - 1]
        interest = np.where(votes > 0, votes, np.nan)

    labels = [candidate.labels for candidate in results.candidates]
    levels = find_levels(
        results.of_eligible(interest), best, table["n_clusters"], labels
    )
    runner_up = next(
        (i for i in close if i != best and results.records[i].may_win), None
    )
    comparisons = (choice.comparison for choice in choices.values())
    verdict = next(
        (one for one in comparisons if one.structure is not None), Comparison()
    )

    @cache
    def structure(i: int) -> str:
        if verdict.structure is None or results.candidates[i].error:
            return "untested"
        return (
            verdict.structure(i)
            if callable(verdict.structure)
            else str(verdict.structure[i])
        )

    return Decision(
        table, choices, reason, levels, runner_up, structure, verdict.structure_test
    )


def _reason(name: str, choice: Choice, settings: Settings) -> str:
    if settings.rule is not None:
        return "The rule that was passed chose this candidate."
    if choice.comparison.reason and choice.comparison.best in (None, choice.best):
        return choice.comparison.reason
    scores = choice.results["score"]
    if scores[choice.best] == np.nanmax(scores):
        return f"This candidate has the best score by the criterion {name!r}."
    return f"The default rule of the criterion {name!r} chose this candidate."


def _merged(
    results: Results, choices: dict[str, Choice], criteria: dict[str, Criterion]
) -> Table:
    """Return the columns of all criteria, under names that do not collide."""
    table = results.common()
    hidden = set(table)
    if len(criteria) > 1:
        hidden |= {"score", "score_se", "one_cluster_score"}
    for name, criterion in criteria.items():
        own = dict(choices[name].results) if name in choices else results.scores(name)
        table[name] = own.pop(criterion.name, own["score"])
        if "score_se" in own:
            table[f"{name}_se"] = own["score_se"]
        for key, column in own.items():
            if key not in hidden and not key.startswith("_"):
                is_taken = key in table or key in criteria
                table[f"{name}_{key}" if is_taken else key] = column
    return table
