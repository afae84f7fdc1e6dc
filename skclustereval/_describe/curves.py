"""The scores of a search's candidates."""

from collections import defaultdict
from collections.abc import Sequence
from numbers import Real

import numpy as np

from .._criteria.rules import single_number, varied
from .._estimators.parts import COUNT_NAMES, take_apart
from .._search.base import BaseSearch
from .._search.selector import KSelector
from .._utils.typing import Array, Data, Estimator, Params
from .._utils.validation import draw_seed
from .text import format_value, shorten

_TITLES = {
    "auto": "Quality",
    "valleys": "Support from valleys",
    "gap": "Gap statistic",
    "consensus": "Share of ambiguous pairs",
    "calinski_harabasz": "Calinski-Harabasz",
    "davies_bouldin": "Davies-Bouldin",
    "xie_beni": "Xie-Beni",
    "qiu_joe": "Qiu-Joe",
    "s_dbw": "S_Dbw",
    **{name: name.upper() for name in ("aic", "bic", "dbcv", "pbm")},
}
_VERDICTS = {
    "separated": "Separated clusters",
    "overlapping": "Overlapping clusters",
    "continuous": "No dip between the clusters",
    "none": "No natural groups",
}


def run_selector(
    estimator: Estimator, X: Data, sample_weight: Data, settings: Params
) -> BaseSearch:
    """Fit a selector for the clusterer in `estimator`, or a clone of the one in it."""
    parts = take_apart(estimator, until=BaseSearch)
    if isinstance(parts.clusterer, BaseSearch):
        parts = parts.unfitted(draw_seed(settings["random_state"]))
        selector, X = parts.clusterer, parts.fit_steps(X)
    else:
        selector = KSelector(parts.around(parts.clusterer))
    selector.set_params(**{key: v for key, v in settings.items() if v is not None})
    return selector.fit(
        X, **{} if sample_weight is None else {"sample_weight": sample_weight}
    )


def selection_curves(estimator: Estimator) -> Params | None:
    """Return each criterion's values and choice, from a fitted selector or search."""
    parts = take_apart(estimator)
    if (search := parts.find("cv_results_")) is not None:
        return _of_search(search)
    selector = parts.find("results_")
    return None if selector is None else _of_selector(selector)


def _grouped(
    every: list[Params], skipped: list[str | None], names: Sequence[str]
) -> Array:
    """Name each candidate's curve by its varying parameters, but for `skipped`."""
    seen = defaultdict(set)
    for name, params in zip(names, every, strict=True):
        for key, value in params.items():
            seen[name, key].add(repr(value))
    texts = []
    for name, params, skip in zip(names, every, skipped, strict=True):
        varying = [
            key for key in sorted(params) if key != skip and len(seen[name, key]) > 1
        ]
        parts = [
            format_value(params[key])
            if hasattr(params[key], "get_params")
            else f"{key.rpartition('__')[2]}={format_value(params[key])}"
            for key in varying
        ]
        texts.append(", ".join(filter(None, [name, *parts])))
    return np.array(texts, dtype=object)


def _richest(every: Sequence[Params]) -> str | None:
    """Return the numeric parameter of all these candidates to draw along an axis."""
    keys = [key for key in every[0] if all(isinstance(p.get(key), Real) for p in every)]
    keys = [key for key in keys if len({p[key] for p in every}) > 1]
    return max(
        keys,
        default=None,
        key=lambda key: (key.endswith("n_clusters"), len({p[key] for p in every})),
    )


def axis_of(results: Data) -> tuple[str, Array, Array | None]:
    """Return what a search's candidates are drawn against, and their curves."""
    if "name" in results:
        return "Clustering", np.asarray(results["name"], dtype=object), None
    every = list(results["params"])
    if "param_value" in results:
        return ", ".join(every[0]), np.asarray(results["param_value"]), None
    names = list(results["estimator"])
    along = {
        name: _richest([p for p, own in zip(every, names, strict=True) if own == name])
        for name in set(names)
    }
    groups = _grouped(every, [along[name] for name in names], names)
    return "n_clusters", np.asarray(results["n_clusters"]), groups


def _of_selector(selector: Estimator) -> Params:
    results, names = selector.results_, np.atleast_1d(selector.criterion_).tolist()
    param_name, values, groups = axis_of(results)
    place = values.tolist().index if groups is None else int
    close = len(names) == 1 and getattr(selector, "runner_up_", None) is not None
    return {
        "param_name": param_name,
        "param_values": values,
        "groups": groups,
        "curves": {name: results[name] for name in names},
        "choices": {name: place(v) for name, v in selector.choices_.items()},
        "errors": {n: results[f"{n}_se"] for n in names if f"{n}_se" in results},
        "levels": selector.levels_[1:],
        "verdict": verdict(selector),
        "runner_up": place(selector.runner_up_) if close else None,
    }


def verdict(selector: Estimator) -> str:
    """Return what a selector found of the structure, with the evidence, in one line."""
    text, test = _VERDICTS.get(selector.structure_, ""), selector.structure_test_
    if text and getattr(test, "references", None):
        kind, z = list(test.z.items())[-1]
        text += (
            f" (z = {z.max():.1f} against {len(test.references[kind])} null samples)"
        )
    return text


def curve_of_results(results: Data) -> Params:
    """Return the scores and the choice in a table of results."""
    missing = {key for key in ("score", "rank") if key not in results}
    if missing:
        raise ValueError(f"results lacks the columns {sorted(missing)}.")
    (param_name, values, groups), best = (
        axis_of(results),
        int(np.argmin(results["rank"])),
    )
    structure = np.asarray(results["structure"])[best] if "structure" in results else ""
    return {
        "param_name": param_name,
        "param_values": values,
        "groups": groups,
        "curves": {"score": np.asarray(results["score"], dtype=float)},
        "choices": {"score": best},
        "errors": {"score": np.asarray(results["score_se"])}
        if "score_se" in results
        else None,
        "verdict": _VERDICTS.get(structure, ""),
    }


def _of_search(search: Estimator) -> Params:
    results, columns = (
        search.cv_results_,
        dict(sorted(varied(search.cv_results_).items())),
    )
    values, groups, every = single_number(columns), None, results["params"]
    if values is None and (along := _richest(every)):
        groups = _grouped(every, [along] * len(every), [""] * len(every))
        columns = {along: [params[along] for params in every]}
        values = np.array(columns[along])
    elif values is None:  # one axis has to serve all the parameters that vary
        texts = (
            [format_value(p[n]) for n in columns if n in p] for p in results["params"]
        )
        values = np.array([", ".join(text) for text in texts])
    keys = [key[10:] for key in results if key.startswith("mean_test_")]
    freedom, best = search.n_splits_ - 1, getattr(search, "best_index_", None)
    return {
        "param_name": ", ".join(columns),
        "param_values": values,
        "groups": groups,
        "curves": {key: results[f"mean_test_{key}"] for key in keys},
        "choices": {} if best is None else dict.fromkeys(keys, best),
        "errors": {k: results[f"std_test_{k}"] / freedom**0.5 for k in keys if freedom},
    }


def lines_of(x: Array, y: Array, groups: Array | None) -> list[tuple[str, Array]]:
    """Return each curve's name and candidates, from left to right; the best first.

    Of candidates at one place on a named curve, the best stands for all.
    """
    if groups is None:
        return [("", np.argsort(x))]
    scores, lines = np.nan_to_num(y, nan=-np.inf), []
    for name in dict.fromkeys(groups[np.argsort(-scores, kind="stable")]):
        own = np.flatnonzero(groups == name)
        own = own[np.lexsort([-scores[own], x[own]])]
        lines.append((name, own[np.unique(x[own], return_index=True)[1]]))
    return lines


def criterion_title(name: str) -> str:
    """Return what an axis calls a criterion."""
    return _TITLES.get(name, name.replace("_", " ").capitalize())


def axis_title(param_name: str) -> str:
    """Return what an axis calls a parameter."""
    name = param_name.rpartition("__")[2] if "," not in param_name else param_name
    return "Number of clusters" if name in COUNT_NAMES else shorten(name, 60)


def is_logarithmic(values: Array) -> bool:
    """Tell whether most of the values would crowd the start of a linear axis."""
    return bool(values.min() > 0 and np.median(values) < 0.25 * values.max())
