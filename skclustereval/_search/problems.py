"""The errors and warnings with which a search can end."""

from sklearn.exceptions import FitFailedWarning

from .._criteria.data import SearchData
from .._data.kinds import check_numeric
from .._utils.warn import warn
from .counts import most_clusters
from .decision import Choice
from .results import Results
from .source import Settings


def no_valid_candidate(
    results: Results, data: SearchData, settings: Settings
) -> ValueError:
    """Return the error that says why no candidate can win."""
    causes = sorted(results.causes)
    first = next((one.error for one in results.candidates if one.error), None)
    if first is not None:
        check_numeric(data.clusterer_input, first)
        causes.append(repr(first))
    if any(record.small_clusters for record in results.records):
        causes.append(_name_small(results, settings))
    counts = sorted({record.n_clusters for record in results.records} - {0})
    if counts and not any(map(settings.allows, counts)):
        causes = [
            f"none has a number of clusters in cluster_range={settings.cluster_range}; "
            f"they have {', '.join(map(str, counts))} in n_samples={data.X.shape[0]}"
        ]
    causes += [f"on resamples, {error}" for _, error in settings.progress.failures[:1]]
    error = ValueError(
        f"No candidate is valid: {'; '.join(causes or ['all scores are NaN'])}."
    )
    error.__cause__ = first
    return error


def _name_small(results: Results, settings: Settings) -> str:
    barred = [record for record in results.records if record.small_clusters]
    clusters = dict(list((barred[0].small_clusters or {}).items())[:5])
    return (
        f"min_cluster_size={settings.min_cluster_size} rules out {len(barred)} "
        f"candidates; the first, {barred[0].params}, has these clusters and rows: "
        f"{clusters}"
    )


def warn_of_problems(
    results: Results, choices: dict[str, Choice], data: SearchData, settings: Settings
) -> None:
    """Report what may have kept the best clustering from being among the candidates."""
    records = results.records
    failed = [
        (r, c.error)
        for r, c in zip(records, results.candidates, strict=True)
        if c.error
    ]
    several = [record for record in records if record.n_clusters > 1]
    asked = data.count_name and any(
        isinstance(r.value, int) and r.value > 1 for r in records
    )
    # One cluster must not win only because the clusterer found no more.
    if asked and not several and most_clusters(data, 2) > 1:
        raise ValueError(
            "The clusterer found only one cluster, whatever number it was asked for. "
            "Check its settings, and that the scale of X is not extreme."
        ) from (failed[0][1] if failed else None)
    if several and all(record.small_clusters for record in several):
        warn(f"Only one cluster is left: {_name_small(results, settings)}.")
    settings.progress.warn_of_failures()
    if failed:
        is_one_method = len({record.estimator for record in records}) == 1
        names = [
            record.value
            if is_one_method and len(record.params) == 1
            else f"{record.estimator}: {record.title}"
            if record.params
            else record.estimator
            for record, _ in failed
        ]
        warn(
            f"The fit failed for {names}, first with {failed[0][1]!r}.",
            FitFailedWarning,
        )
    for choice in choices.values():
        if choice.comparison.warning:
            warn(choice.comparison.warning)
