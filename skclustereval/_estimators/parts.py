"""The one way to take an estimator apart, and to put it together again."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat

from sklearn import get_config
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import process_routing

from .._utils.typing import Data, Estimator, Params
from .._utils.validation import plain_sparse
from .clusterer import protected, seeded, settings

# The parameters that are a number of clusters, in order of preference.
COUNT_NAMES = ("n_clusters", "n_components", "k", "n_groups", "num_clusters")

# Those that set how fine the clusters are, where no number of clusters does.
SCALE_NAMES = (
    "resolution",
    "distance_threshold",
    "bandwidth",
    "preference",
    "min_cluster_size",
    "eps",
    "threshold",
)


def take_apart(estimator: Estimator, until: type | tuple = ()) -> "Parts":
    """Look inside Pipelines, frozen estimators and fitted searches or selectors.

    An instance of `until` counts as the clusterer, and is left whole.
    """
    layers = [estimator]
    while not isinstance(last := layers[-1], until):
        if isinstance(last, FrozenEstimator):
            layers.append(last.estimator)
        elif isinstance(last, Pipeline):
            layers.append(last[-1])
        elif hasattr(last, "best_estimator_"):
            layers.append(last.best_estimator_)
        else:
            break
    return Parts(layers)


@dataclass(frozen=True)
class Parts:
    """An estimator's layers, from the outermost to the clusterer."""

    layers: list[Estimator]

    @property
    def clusterer(self) -> Estimator:
        """The estimator that gives the labels."""
        return self.layers[-1]

    @property
    def pipelines(self) -> list[Pipeline]:
        """The Pipelines around it."""
        return [layer for layer in self.layers if isinstance(layer, Pipeline)]

    @property
    def steps(self) -> list[Estimator]:
        """The transformers before it, in order."""
        steps = [step for p in self.pipelines for _, step in p.steps[:-1]]
        return [step for step in steps if step not in (None, "passthrough")]

    @property
    def prefix(self) -> str:
        """What the Pipelines put before the names of its parameters."""
        return "".join(f"{pipeline.steps[-1][0]}__" for pipeline in self.pipelines)

    def find(self, attribute: str) -> Estimator:
        """Return the outermost layer that has `attribute`, or None."""
        return next((layer for layer in self.layers if hasattr(layer, attribute)), None)

    def around(self, clusterer: Estimator) -> Estimator:
        """Return the same transformers, in the same Pipelines, before `clusterer`."""
        for pipeline in reversed(self.pipelines):
            steps = [*pipeline.steps[:-1], (pipeline.steps[-1][0], clusterer)]
            clusterer = type(pipeline)(
                **pipeline.get_params(deep=False) | {"steps": steps}
            )
        return clusterer

    def with_steps(self, steps: Iterable[Estimator]) -> "Parts":
        """Return the same Pipelines, with these transformers in place of `steps`."""
        new, layers = iter(steps), []
        for pipeline in self.pipelines:
            layers.append(copy.copy(pipeline))
            layers[-1].steps = [
                (name, step if step in (None, "passthrough") else next(new))
                for name, step in pipeline.steps[:-1]
            ] + pipeline.steps[-1:]
        return Parts([*layers, self.clusterer])

    def unfitted(self, seed: int | None = None) -> "Parts":
        """Return a seeded copy of the Pipelines and the clusterer."""
        return take_apart(seeded(self.around(self.clusterer), seed))

    def parameter(self, param_name: str) -> str:
        """Return the full name of one of the clusterer's parameters, or of its k."""
        known = list(settings(self.clusterer))
        if not hasattr(self.clusterer, "get_params"):
            known += [name for name in dir(self.clusterer) if name[0] != "_"]
        wanted = [param_name.removeprefix(self.prefix)]
        if param_name == "auto":
            wanted = [*self._preferred(), *COUNT_NAMES, *SCALE_NAMES]
        for name in wanted:
            if name in known:
                return self.prefix + name
        raise ValueError(
            f"{type(self.clusterer).__name__} has no parameter {wanted[0]!r}. Name "
            f"one of {sorted(set(known))}, in KSelector as param_name with a "
            "param_range, or in a grid of ClusterSearch, which may vary any step."
        )

    def _preferred(self) -> list[str]:
        """Return the parameter that the clusterer's own settings call for, if any."""
        if getattr(self.clusterer, "method", None) in ("louvain", "leiden"):
            return ["resolution"]
        if getattr(self.clusterer, "n_clusters", 0) is None:
            return ["distance_threshold", "threshold"]
        return ["eps"] * (getattr(self.clusterer, "cluster_method", None) == "dbscan")

    def split_params(self, params: Params) -> list[Params]:
        """Return the fit parameters of each of `steps`, and last of the clusterer."""
        is_routed = get_config()["enable_metadata_routing"]
        split = []
        for pipeline in self.pipelines:
            last = pipeline.steps[-1][0]
            routed = process_routing(pipeline, "fit", **params) if is_routed else {}
            for name, step in pipeline.steps[:-1]:
                if step in (None, "passthrough"):
                    continue
                if is_routed:
                    method = (
                        "fit_transform" if hasattr(step, "fit_transform") else "fit"
                    )
                    split.append(dict(routed[name].get(method, {})))
                else:
                    split.append(_addressed(params, name))
            if is_routed:
                params = dict(routed[last].get("fit", {}))
            else:
                heads = tuple(f"{name}__" for name, _ in pipeline.steps[:-1])
                rest = {k: v for k, v in params.items() if not k.startswith(heads)}
                params = {k.removeprefix(f"{last}__"): v for k, v in rest.items()}
        return [*split, params]

    def fit_steps(self, X: Data) -> Data:
        """Fit the transformers in place, and return what the clusterer gets."""
        return fit_in_turn(self.steps, X)


def _addressed(params: Params, name: str) -> Params:
    prefix = f"{name}__"
    return {
        k.removeprefix(prefix): v for k, v in params.items() if k.startswith(prefix)
    }


def fit_in_turn(
    steps: Sequence[Estimator], X: Data, y: Data = None, params: Sequence[Params] = ()
) -> Data:
    """Fit transformers in place, each on the output of the one before."""
    for step, own in zip(steps, chain(params, repeat({})), strict=False):
        X = protected(step, X)
        if hasattr(step, "fit_transform"):
            X = step.fit_transform(X, y, **own)
        else:
            X = step.fit(X, y, **own).transform(X)
    return plain_sparse(X)
