"""The base of the displays of many candidates."""

import re
from collections.abc import Callable, Iterable
from typing import Any, Self

from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .._clusterer import unwrap
from .._docs import documented
from .._selection.fitting import COUNT_NAMES, default_estimator
from .._selection.selector import KSelector
from .._typing import Data, Estimator, Seed
from .base import Display
from .style import shorten


def find_search(estimator: Estimator, attribute: str) -> Estimator:
    """Return the outermost estimator with `attribute` around a clusterer, or None."""
    while estimator is not None and not hasattr(estimator, attribute):
        if isinstance(estimator, Pipeline):
            estimator = estimator[-1]
        else:
            estimator = getattr(estimator, "best_estimator_", None)
    return estimator


def _as_selector(estimator: Estimator) -> KSelector:
    """Return an unfitted selector for whatever clusterer `estimator` holds."""
    if isinstance(estimator, FrozenEstimator):
        return _as_selector(estimator.estimator)
    if isinstance(estimator, KSelector):
        return clone(estimator)
    steps, clusterer = unwrap(estimator)
    selector = (
        clone(clusterer) if isinstance(clusterer, KSelector) else KSelector(clusterer)
    )
    if steps:
        last = default_estimator() if selector.estimator is None else selector.estimator
        named = [(f"step{i}", step) for i, step in enumerate(steps)]
        name = (
            estimator.steps[-1][0] if isinstance(estimator, Pipeline) else "clusterer"
        )
        selector.estimator = Pipeline([*named, (name, last)])
    return selector


class SweepDisplay(Display):
    """A display of what a :class:`KSelector` tried."""

    plot: Callable[..., Self]

    @classmethod
    def _read(cls, selector: KSelector) -> Self:
        raise NotImplementedError

    @classmethod
    def _read_fitted(cls, estimator: Estimator) -> Self | None:
        selector = find_search(estimator, "results_")
        return None if selector is None else cls._read(selector)

    @staticmethod
    def _format(value: Any) -> str:
        if hasattr(value, "get_params"):  # the name of an estimator, and its settings
            value = re.sub(
                r"(,\s+)?random_state=\w+|\w+=", "", repr(value)
            ).removesuffix("()")
        return f"{value:.3g}" if isinstance(value, float) else shorten(value)

    @staticmethod
    def _title(param_name: str) -> str:
        name = param_name.rpartition("__")[2] if "," not in param_name else param_name
        return "Number of clusters" if name in COUNT_NAMES else shorten(name, 60)

    @classmethod
    @documented
    def from_selector(
        cls, selector: Estimator, *, ax: Any = None, **kwargs: Any
    ) -> Self:
        """Draw what a fitted selector found, without fitting anything.

        Parameters
        ----------
        selector : estimator
            A fitted :class:`KSelector`, or a Pipeline that ends in one. The curve also
            reads a fitted search such as ``GridSearchCV``.
        %(ax)s
        %(plot_kwargs)s

        %(display)s
        """
        display = cls._read_fitted(selector)
        if display is None:
            raise NotFittedError(
                "from_selector needs a fitted KSelector; see from_estimator."
            )
        return display.plot(ax, **kwargs)

    @classmethod
    @documented
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Data,
        *,
        param_name: str | None = None,
        param_range: Iterable | None = None,
        criterion: Any = None,
        rule: Callable | None = None,
        sample_weight: Data = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Fit clones of a clusterer over a range, and draw them.

        Parameters
        ----------
        estimator : estimator
            A clusterer or a Pipeline, fitted or not. What :meth:`from_selector` takes
            is only read, unless one of the next four arguments asks for another sweep.
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The data.
        param_name, param_range, criterion, rule, n_jobs, random_state
            As for :class:`KSelector`, whose defaults None stands for.
        %(weights)s
        %(ax)s
        %(plot_kwargs)s

        %(display)s
        """
        given = {
            "param_name": param_name,
            "param_range": param_range,
            "criterion": criterion,
            "rule": rule,
        }
        display = (
            cls._read_fitted(estimator)
            if all(v is None for v in given.values())
            else None
        )
        if display is None:
            given |= {"n_jobs": n_jobs, "random_state": random_state}
            selector = _as_selector(estimator)
            selector.set_params(**{key: v for key, v in given.items() if v is not None})
            weights = {} if sample_weight is None else {"sample_weight": sample_weight}
            display = cls._read(selector.fit(X, **weights))
        return display.plot(ax, **kwargs)
