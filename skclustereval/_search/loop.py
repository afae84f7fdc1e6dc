"""The one search loop: ask for candidates, have them scored, and choose."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._criteria.data import read_only
from .._data.labelling import Labelling
from .._estimators.fitting import Candidate
from .._utils.typing import Params, Table
from .decision import Choice, Decision, choose, decide
from .problems import no_valid_candidate, warn_of_problems
from .results import Record, Results
from .source import Settings, Source


class Outcome(NamedTuple):
    """The end of a search: its decision, and candidates with labels for all rows."""

    decision: Decision
    candidates: list[Candidate]


def run_search(source: Source, settings: Settings) -> Outcome:
    """Try what `source` proposes until it is done, and decide among all candidates."""
    search = _Search(source, settings)
    proposed = source.propose(None, search.limit)
    while proposed:
        search.extend(proposed)
        if settings.progress.stop_requested:
            break
        proposed = source.propose(search.standing(), search.limit)

    if not search.choices:
        raise no_valid_candidate(search.results, search.data, settings)
    warn_of_problems(search.results, search.choices, search.data, settings)
    decision = decide(search.results, search.choices, settings)
    finished = source.finish(search.results.candidates, decision.levels)
    for i, (_, counts) in enumerate(finished):
        if counts is not None:
            decision.results["n_clusters"][i] = len(counts)
            decision.results["smallest_cluster"][i] = round(counts.min())
    return Outcome(decision, [one.candidate for one in finished])


class _Search:
    """The candidates so far, and what each criterion would choose among them."""

    def __init__(self, source: Source, settings: Settings) -> None:
        self.source = source
        self.settings = settings
        self.data = source.rows()
        self.results = Results(list(settings.criteria))
        self.choices: dict[str, Choice] = {}
        for criterion in settings.criteria.values():
            criterion.check(self.data)

    def extend(self, params: Sequence[Params]) -> None:
        """Fit and score more candidates, and choose again."""
        batch = self.source.fit(params)
        self.results.add(batch, [self._record(candidate) for candidate in batch])
        # A criterion gets copies that it cannot change.
        fitted = [
            replace(one, params=dict(one.params), labels=read_only(one.labels))
            for one in batch
            if not one.error
        ]
        self.choices = {}
        for name, criterion in self.settings.criteria.items():
            columns = (
                criterion.evaluate(self.data, list(fitted)) if fitted else {"score": []}
            )
            self.results.add_scores(name, batch, dict(columns))
            choice = choose(
                name, criterion, self.results, self.data, self.settings.rule
            )
            if choice is not None:
                self.choices[name] = choice
        self._report(len(batch))

    def _record(self, candidate: Candidate) -> Record:
        record = Record(*self.source.entry(candidate.params), candidate.fit_time)
        if candidate.error:
            return record
        found = Labelling(candidate.labels, self.source.weights)
        rows = found.row_counts.round().astype(int)
        is_small = found.smaller_than(self.settings.min_cluster_size)
        small = zip(
            found.classes[is_small].tolist(), rows[is_small].tolist(), strict=True
        )
        return record._replace(
            value=found.k if record.value is None else record.value,
            n_clusters=found.k,
            smallest_cluster=min(rows, default=0),
            noise_fraction=found.noise_fraction,
            small_clusters=dict(small),
            may_win=self.settings.allows(found.k) and not is_small.any(),
        )

    def _report(self, n_new: int) -> None:
        """Tell the new candidates' scores, and the best so far."""
        records = self.results.records
        first = next(iter(self.choices.values()), None)
        for i in range(len(records) - n_new, len(records)):
            text = f"{records[i].title}: {records[i].n_clusters} clusters"
            if first is not None:
                text += f", score {first.results['score'][i]:.4g}"
                text += f"; best so far {records[first.best].title}"
            self.settings.progress.tell(text)

    def standing(self) -> Table:
        """Return the results that `Source.propose` takes."""
        table = self.results.common()
        table["chosen"] = np.zeros(len(self.results.records), bool)
        table["chosen"][[choice.best for choice in self.choices.values()]] = True
        promising = [choice.comparison.promising for choice in self.choices.values()]
        if promising and all(flags is not None for flags in promising):
            table["promising"] = np.array(promising, bool).max(axis=0)
        return table

    def limit(self) -> int:
        """Return the number of clusters that the criteria want the search to reach."""
        criteria = self.settings.criteria
        limits = [
            criteria[name].search_limit(self.data, choice.results, choice.best)
            for name, choice in self.choices.items()
        ]
        return max(limits, default=0)
