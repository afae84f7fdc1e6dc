"""Progress reports, and the one place that knows which scikit-learn has callbacks."""

import time
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from typing import Any, TypeVar

from sklearn.exceptions import FitFailedWarning

from .typing import Estimator, Params
from .warn import warn

Item = TypeVar("Item")

HAS_CALLBACKS = find_spec("sklearn.callback") is not None  # from scikit-learn 1.9

if HAS_CALLBACKS:
    from sklearn.callback import CallbackSupportMixin, with_callbacks
else:

    class CallbackSupportMixin:  # type: ignore[no-redef]
        """Nothing to mix in."""

    def with_callbacks(method: Callable) -> Callable:
        """Nothing to tear down."""
        return method


class Progress:
    """Tell an estimator's callbacks, and with `verbose` the console, what is done."""

    def __init__(
        self, estimator: Estimator = None, verbose: int = 0, **data: Any
    ) -> None:
        self.estimator, self.verbose, self.data = estimator, verbose, data
        self.root, self.stop_requested = None, False
        self.failures: list[tuple[Params, str]] = []  # of fits on resamples
        if HAS_CALLBACKS and estimator is not None:
            self.root = estimator._init_callback_context(max_subtasks=None)
            self.root.call_on_fit_task_begin(estimator=estimator, **data)

    def say(self, message: str) -> None:
        """Print a line if verbose."""
        if self.verbose:
            print(f"[{type(self.estimator).__name__}] {message}", flush=True)

    def tell(self, message: str) -> None:
        """Print a line if verbose, and give it to the callbacks as a task's name."""
        self.say(message)
        self._end(self._begin(self.root, message, 0))

    def track(self, name: str, items: Iterable[Item], total: int) -> Iterator[Item]:
        """Yield `total` items, reporting the wait for each as a step of task `name`."""
        task, started = self._begin(self.root, name, total), time.perf_counter()
        step = self._begin(task, "step", 0)
        for done, item in enumerate(items, 1):
            self._end(step)
            self.say(f"{name}: {done}/{total}, {time.perf_counter() - started:.1f} s")
            yield item
            step = self._begin(task, "step", 0) if done < total else None
        self._end(task)

    def warn_of_failures(self) -> None:
        """Say which fits failed on resamples, and why."""
        if self.failures:
            failed = list(
                {repr(params): params for params, _ in self.failures}.values()
            )
            which = f" for {failed}" * any(failed)
            warn(
                f"{len(self.failures)} fits on resamples failed{which}, "
                f"first with {self.failures[0][1]}.",
                FitFailedWarning,
            )

    def finish(self) -> None:
        """Report the end of the fit, when callbacks can use the fitted estimator."""
        if self.root is not None:
            self.root.call_on_fit_task_end(
                estimator=self.estimator, reconstruction_attributes={}, **self.data
            )

    def _begin(self, parent: Any, name: str, n_steps: int) -> Any:
        if parent is None:
            return None
        context = parent.subcontext(task_name=name, max_subtasks=n_steps)
        context.call_on_fit_task_begin(estimator=self.estimator, **self.data)
        return context

    def _end(self, context: Any) -> None:
        if context is not None:
            stop = context.call_on_fit_task_end(estimator=self.estimator, **self.data)
            self.stop_requested |= stop
