"""A criterion against the number of clusters."""

from typing import Any, Self

import numpy as np

from .._docs import documented
from .._selection.selector import KSelector
from .._typing import Array, Estimator, Params
from .style import (
    INK,
    label_ticks,
    literal,
    with_defaults,
)
from .sweep import SweepDisplay, find_search

_TITLES = {
    "valleys": "Support from valleys",
    "gap": "Gap statistic",
    "calinski_harabasz": "Calinski-Harabasz",
    "davies_bouldin": "Davies-Bouldin",
    "xie_beni": "Xie-Beni",
    "qiu_joe": "Qiu-Joe",
    "s_dbw": "S_Dbw",
    **{name: name.upper() for name in ("aic", "bic", "dbcv", "pbm")},
}


@documented
class SelectionCurveDisplay(SweepDisplay):
    """Each criterion against the candidates, with its choice marked.

    Losses are drawn as they are, so inertia gives the elbow plot. Several criteria are
    drawn side by side; `ax` may then be one axes to divide, or one for each.

    Parameters
    ----------
    param_name : str
        The parameter that was varied.
    param_values : ndarray of shape (n_candidates,)
        Its values.
    curves : dict of ndarray of shape (n_candidates,)
        Each criterion's values, by name.
    choices : dict of int
        The position of each criterion's choice.
    errors : dict of ndarray, default=None
        The standard errors of those criteria that have any.
    runner_up : int, default=None
        The position of a close rival to the choice.

    Attributes
    ----------
    lines_ : list of matplotlib Line2D
        The curves.
    errorbars_ : list of matplotlib ErrorbarContainer
        The standard errors.
    choices_ : list of matplotlib Line2D
        The vertical lines at the choices, and at the runner-up.
    ax_ : matplotlib Axes, or ndarray of them
        The axes drawn on, one for each criterion.
    figure_ : matplotlib Figure
        Their figure.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import SelectionCurveDisplay
    >>> X = load_iris().data
    >>> model = KMeans(random_state=0)
    >>> display = SelectionCurveDisplay.from_estimator(model, X, criterion="inertia")
    >>> print(display.choices)
    {'inertia': 2}
    """

    def __init__(
        self,
        *,
        param_name: str,
        param_values: Array,
        curves: dict[str, Array],
        choices: dict[str, int],
        errors: dict[str, Array] | None = None,
        runner_up: int | None = None,
    ) -> None:
        self.param_name = param_name
        self.param_values = param_values
        self.curves = curves
        self.choices = choices
        self.errors = errors
        self.runner_up = runner_up

    @documented
    def plot(
        self,
        ax: Any = None,
        *,
        line_kwargs: Params | None = None,
        errorbar_kwargs: Params | None = None,
        choice_kwargs: Params | None = None,
    ) -> Self:
        """Draw the stored numbers.

        Parameters
        ----------
        %(ax)s
        line_kwargs : dict, default=None
            Passed to ``Axes.plot``.
        errorbar_kwargs : dict, default=None
            Passed to ``Axes.errorbar``.
        choice_kwargs : dict, default=None
            Passed to ``Axes.axvline``.

        %(display)s
        """
        size = (6.4, 4.4) if len(self.curves) == 1 else (4.2, 3.2)
        axes = self._grid(ax, len(self.curves), *size)
        values = np.asarray(self.param_values)
        x = values if values.dtype.kind in "iuf" else np.arange(len(values))
        order = np.argsort(x)
        self.lines_, self.errorbars_, self.choices_ = [], [], []
        for panel, (name, y) in zip(axes, self.curves.items(), strict=True):
            joined = "-" if x is values else "none"
            style = with_defaults(
                line_kwargs,
                "line",
                color=INK,
                marker="o",
                markersize=4,
                linestyle=joined,
            )
            self.lines_ += panel.plot(x[order], y[order], **style)
            if self.errors and name in self.errors:
                style = with_defaults(
                    errorbar_kwargs,
                    "line",
                    color=INK,
                    fmt="none",
                    capsize=3,
                    linewidth=1,
                )
                self.errorbars_.append(panel.errorbar(x, y, self.errors[name], **style))
            marks = [
                ("Choice", "--", self.choices.get(name)),
                ("Runner-up", ":", self.runner_up),
            ]
            lines = []
            for title, dashes, i in marks:
                if i is not None:
                    label = f"{title}: {self._format(values[i])}"
                    style = with_defaults(
                        choice_kwargs,
                        "line",
                        color="#D55E00",
                        linestyle=dashes,
                        label=label,
                    )
                    lines.append(panel.axvline(x[i], **style))
            for text in (
                panel.legend(handles=lines, fontsize=9).get_texts() if lines else ()
            ):
                text.set(**literal([text.get_text()]))
            self.choices_ += lines
            self._label(panel, values, name)
        return self

    def _label(self, ax: Any, values: Array, name: str) -> None:
        from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

        if values.dtype.kind not in "iuf":
            label_ticks(ax.xaxis, list(values), width=36)
        elif values.min() > 0 and np.median(values) < 0.25 * values.max():
            ax.set_xscale("log")
            wide = values.max() > 1000 * values.min()
            ax.xaxis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 5)))
            ax.xaxis.set_major_formatter("{x:g}")
            ax.xaxis.set_minor_formatter(NullFormatter())
        elif values.dtype.kind != "f":
            ax.xaxis.set_major_locator(
                MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10])
            )
        title = _TITLES.get(name, name.replace("_", " ").capitalize())
        ax.set_xlabel(self._title(self.param_name), **literal([self.param_name]))
        ax.set_ylabel(title, **literal([title]))

    @classmethod
    def _read(cls, selector: KSelector) -> Self:
        results, values = selector.results_, selector.results_["param_value"].tolist()
        names = np.atleast_1d(selector.criterion_).tolist()
        single = len(names) == 1
        # The default criterion chooses by a score that other candidates add to.
        curves = {
            n: results["score" if single and n == "valleys" else n] for n in names
        }
        close = single and selector.runner_up_ is not None
        return cls(
            param_name=next(iter(selector.best_params_)),
            param_values=results["param_value"],
            curves=curves,
            choices={
                name: values.index(value) for name, value in selector.choices_.items()
            },
            errors={
                name: results[f"{name}_se"] for name in names if f"{name}_se" in results
            },
            runner_up=values.index(selector.runner_up_) if close else None,
        )

    @classmethod
    def _read_fitted(cls, estimator: Estimator) -> Self | None:
        search = find_search(estimator, "cv_results_")
        if search is None:
            return super()._read_fitted(estimator)
        results = search.cv_results_
        # One axis has to serve all the parameters that vary.
        names = sorted({name for params in results["params"] for name in params})
        varied = [
            n for n in names if len({repr(p.get(n)) for p in results["params"]}) > 1
        ] or names
        settings = [
            [params[n] for n in varied if n in params] for params in results["params"]
        ]
        numeric = all(
            len(s) == 1 and isinstance(s[0], int | float | np.number) for s in settings
        )
        keys = [
            key.removeprefix("mean_test_")
            for key in results
            if key.startswith("mean_test_")
        ]
        n_splits = search.n_splits_
        return cls(
            param_name=", ".join(varied),
            param_values=np.array(
                [s[0] if numeric else ", ".join(map(cls._format, s)) for s in settings]
            ),
            curves={key: results[f"mean_test_{key}"] for key in keys},
            choices=dict.fromkeys(keys, search.best_index_)
            if hasattr(search, "best_index_")
            else {},
            errors={
                key: results[f"std_test_{key}"] / np.sqrt(n_splits - 1)
                for key in keys
                if n_splits > 1
            },
        )
