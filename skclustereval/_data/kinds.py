"""The one reading of a column: its kind, its categories, and its values as floats.

The encoder, Gower's distance, descriptions, ``predict`` and drift all read tables here,
so that they agree on what each column is.
"""

import re
from collections.abc import Collection, Hashable
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .._utils.typing import Array, Data
from .._utils.validation import category_order, is_missing
from .._utils.warn import warn
from .columns import as_table, column_names, holds_vectors, raw_columns
from .words import UNSPACED

Kind = Literal[
    "number", "flag", "date", "duration", "ordered", "category", "text", "unreadable"
]
# The values of these kinds are positions in the column's categories.
CODED = ("ordered", "category", "text", "unreadable")

# More different strings than this may be phrases or identifiers.
FEW_CATEGORIES = 50
# The kind of a column of strings is told from this many of them.
N_EXAMINED = 1_000
# With more different strings than this, it matters little how often each occurs.
MANY_STRINGS = 20
ISO = "ISO 8601"
DATE_FORMATS = [
    ISO,
    "%Y-%m",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d.%m.%Y",
]

_CODE = re.compile(r"\d+")
_NUMBER = re.compile(
    r"[-+(]?[$€£¥]? ?[-+]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?\)? ?[%$€£¥]?"
)
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9}\.? \d\d?,? \d{4})([ T].*)?"
)
_OBJECTS: list[tuple[Any, str]] = [
    ((timedelta, np.timedelta64), "timedelta64[us]"),
    ((Real, Decimal, np.bool_), "float64"),
    ((date, np.datetime64), "datetime64[us]"),
]


class ColumnType(NamedTuple):
    """What a fit records of a column, in order to read it again in other rows."""

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    date_format: str | None = None  # for dates that were strings
    problem: str = ""  # why it is unreadable, and what to do about that

    def read(self, raw: Data) -> Array:
        """Return the values of other rows. An unseen category is one past the known."""
        if self.kind in CODED:
            names, codes = _factorized(raw)
            places = {name: i for i, name in enumerate(self.categories)}
            unseen = np.nan if self.kind == "ordered" else len(places)
            # A code may have been read as a number this time, and lost its zeros.
            for name, i in list(places.items()):
                if _CODE.fullmatch(name):
                    places.setdefault(name.lstrip("0") or "0", i)
            return _decoded([places.get(name, unseen) for name in names], codes)
        kind, values = _typed(raw)
        if kind == self.kind or {kind, self.kind} == {"number", "flag"}:
            return values
        names, codes = _factorized(raw)
        if not names:
            return codes
        if self.kind == "date":
            days = _as_days(
                names, [self.date_format] if self.date_format else DATE_FORMATS
            )
            if days is not None:
                return _decoded(days[1], codes)
        raise ValueError(
            f"The column {self.name!r} was fitted as a {self.kind}, but now has "
            f"values such as {_odd_one(names)!r}. Convert it as it was for the fit."
        )


class Column(NamedTuple):
    """One column as floats, with NaN where a value is missing."""

    type: ColumnType
    values: Array  # dates and durations are in days

    @property
    def kind(self) -> Kind:
        """What it holds."""
        return self.type.kind

    def strings(self) -> list[str]:
        """Return each row's category or text, or '' where it is missing."""
        names = (*self.type.categories, "")
        return [names[code] for code in np.nan_to_num(self.values, nan=-1).astype(int)]


def read_column(raw: Data, name: str = "", categorical: bool = False) -> Column:
    """Tell a column's kind from its type and values. Codes may be `categorical`."""
    order = category_order(raw)
    if order is not None:
        found = ColumnType(name, "ordered", tuple(map(_name_of, order)))
        return Column(found, found.read(raw))
    kind, values = _typed(raw)
    if kind not in CODED and not categorical:
        return Column(ColumnType(name, kind), values)
    names, codes = _factorized(raw)
    found = ColumnType(name, "category", tuple(names))
    if categorical or kind == "category" or not names:
        return Column(found, codes)
    if days := _as_days(names, DATE_FORMATS):
        return Column(
            ColumnType(name, "date", date_format=days[0]), _decoded(days[1], codes)
        )
    if problem := _problem(name, names, codes):
        return Column(found._replace(kind="unreadable", problem=problem), codes)
    is_many = len(names) > min(FEW_CATEGORIES, len(codes) / 2)
    if is_many and np.mean([_n_words(text) for text in names[:N_EXAMINED]]) >= 3:
        return Column(found._replace(kind="text"), codes)
    return Column(found, codes)


def _n_words(text: str) -> float:
    """Count words. Where there are no spaces, a word has about two characters."""
    return 1 + text.count(" ") + sum(len(run) / 2 - 1 for run in UNSPACED.findall(text))


def read_columns(
    X: Data, names: Data = None, categorical: Collection[int] = ()
) -> list[Column]:
    """Read all columns of a dense table, and warn of those that are unreadable."""
    columns = [
        read_column(raw, name, j in categorical)
        for j, (name, raw) in enumerate(
            zip(column_names(X, names), raw_columns(X), strict=True)
        )
    ]
    warn_of_unreadable([column.type for column in columns])
    return columns


def warn_of_unreadable(types: list[ColumnType]) -> None:
    """Say which columns are left out, and how to convert them."""
    for found in types:
        if found.problem:
            warn(found.problem)


def _typed(raw: Data) -> tuple[Kind, Array]:
    """Return the kind and floats of a column, or "text" or "category" and no values."""
    series = nw.from_native(raw, series_only=True, pass_through=True)
    dtype = series.dtype if isinstance(series, nw.Series) else None
    if dtype in (nw.Categorical, nw.Enum):
        return "category", np.empty(0)
    if dtype == nw.String:
        return "text", np.empty(0)
    if dtype == nw.Boolean:
        return "flag", series.cast(nw.Float64).to_numpy().astype(float)
    if dtype is not None and dtype.is_integer():
        # Arrow refuses to cast integers that a float cannot hold exactly.
        return "number", series.to_numpy().astype(float)
    if dtype is not None and dtype.is_numeric():
        return "number", series.cast(nw.Float64).to_numpy().astype(float, copy=False)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        # A time is read as its own clocks show it.
        raw = series.dt.replace_time_zone(None).to_numpy()
    values = np.asarray(raw)
    if values.dtype == object:
        values = _from_objects(values)
    if values.dtype.kind == "M":
        return "date", (values - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    if values.dtype.kind == "m":
        return "duration", values / np.timedelta64(1, "D")
    if values.dtype.kind in "biuf":
        return "flag" if values.dtype == bool else "number", values.astype(float)
    return "text", np.empty(0)


def _from_objects(values: Array) -> Array:
    """Return objects as numbers, dates or durations, if all that are known are such."""
    if not len(values) or isinstance(values[0], str):
        return values
    known = np.array([not is_missing(value) for value in values])
    for kinds, dtype in _OBJECTS:
        if known.any() and all(isinstance(value, kinds) for value in values[known]):
            typed = np.full(len(values), None).astype(dtype)
            typed[known] = [_naive(value) for value in values[known]]
            return typed
    return values


def _naive(value: Any) -> Any:
    return value.replace(tzinfo=None) if getattr(value, "tzinfo", None) else value


def _name_of(value: Any) -> str:
    """Return a category as text, which is the same for the codes 1, 1.0 and "1"."""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value) if is_whole else value)


def _factorized(raw: Data) -> tuple[list[str], Array]:
    """Return a column's distinct values as they appear, and each row's place."""
    series = nw.from_native(raw, series_only=True, pass_through=True)
    if (
        isinstance(series, nw.Series)
        and series.dtype == nw.String
        and _holds_only_strings(series)
    ):
        distinct = series.unique(maintain_order=True).drop_nulls().to_list()
        if not distinct:
            return [], np.full(len(series), np.nan)
        places = series.replace_strict(
            distinct,
            np.arange(len(distinct), dtype=float).tolist(),
            return_dtype=nw.Float64,
        )
        return distinct, places.to_numpy().astype(float, copy=False)
    items = (
        series.to_list() if isinstance(series, nw.Series) else np.asarray(raw).tolist()
    )
    try:
        distinct = list(dict.fromkeys(items))
    except TypeError:
        items = [v if isinstance(v, Hashable) else repr(v) for v in items]
        distinct = list(dict.fromkeys(items))
    names = {value: _name_of(value) for value in distinct if not is_missing(value)}
    positions = {name: i for i, name in enumerate(dict.fromkeys(names.values()))}
    codes = {value: positions[name] for value, name in names.items()}
    return list(positions), np.array(list(map(codes.get, items)), float)


def _holds_only_strings(series: nw.Series) -> bool:
    """Rule out pandas' objects, which narwhals judges by their first values."""
    return str(getattr(series.to_native(), "dtype", "")) != "object"


def _decoded(values: Any, codes: Array) -> Array:
    """Return the value of each code, and NaN for NaN."""
    return np.append(values, np.nan)[np.nan_to_num(codes, nan=-1).astype(int)]


def _as_days(names: list[str], formats: list[str]) -> tuple[str, Array] | None:
    """Return the format and days of strings that are dates in exactly one format."""
    readings = []
    for form in formats:
        with suppress(ValueError):
            times = np.array([_parsed(text, form) for text in names], "datetime64[us]")
            readings.append((form, _typed(times)[1]))
    return readings[0] if len(readings) == 1 else None


def _parsed(text: str, form: str) -> datetime:
    if form != ISO:
        return datetime.strptime(text, form)
    if text[4:5] != "-":
        raise ValueError("Digits without hyphens are more often a code.")
    return _naive(datetime.fromisoformat(text))


def _odd_one(names: list[str]) -> str:
    """Return a string that keeps the column from being numbers, or else the first."""
    for text in names:
        try:
            float(text)
        except ValueError:
            return text
    return names[0]


def _problem(name: str, names: list[str], codes: Array) -> str:
    """Return a warning if most strings look like numbers or dates, and else nothing."""
    texts = [text.strip() for text in names[:N_EXAMINED]]
    counts = np.bincount(codes[codes < len(texts)].astype(int), minlength=len(texts))

    def share(pattern: re.Pattern) -> float:
        matches = [bool(pattern.fullmatch(text)) for text in texts]
        # One frequent placeholder, such as "?", must not hide many different numbers.
        of_strings = np.mean(matches) if len(texts) > MANY_STRINGS else 0
        return float(max(np.average(matches, weights=counts), of_strings))

    if share(_DATE) > 0.8:
        example = next((t for t in names if _as_days([t], [ISO]) is None), names[0])
        return (
            f"The column {name!r} is left out: its strings, such as {example!r}, look "
            "like dates, but not in one known format. Convert it, for example with "
            "the options parse_dates and date_format of read_csv."
        )
    if share(_NUMBER) > 0.8 and not all(map(_CODE.fullmatch, names)):
        return (
            f"The column {name!r} is left out: it looks like numbers, but holds "
            f"strings such as {_odd_one(names)!r}. Convert it, for example with the "
            "options na_values, thousands, decimal or converters of read_csv. If "
            "these are categories, name the column as categorical."
        )
    return ""


def non_numeric(X: Data) -> list[int]:
    """Return the positions of a dense table's columns of categories or text."""
    if sparse.issparse(X) or len((X := as_table(X)).shape) != 2:
        return []
    return [j for j, raw in enumerate(raw_columns(X)) if _typed(raw)[0] in CODED]


def check_numeric(X: Data, error: Exception) -> None:
    """Name the columns of strings, dates or missing values, if they caused `error`."""
    if not re.search(
        "convert|strings|NaN|NaT|promot|[Tt]imestamp|datetime|NAType", str(error)
    ):
        return
    if sparse.issparse(X) or len((X := as_table(X)).shape) != 2 or not X.shape[0]:
        return
    causes: dict[str, list[str]] = {}
    for name, raw in zip(column_names(X), raw_columns(X), strict=True):
        kind, values = _typed(raw)
        if kind in CODED and not holds_vectors(raw):
            causes.setdefault("strings or categories", []).append(name)
        elif kind in ("date", "duration"):
            causes.setdefault("dates or durations", []).append(name)
        elif np.isnan(values).any():
            causes.setdefault("missing values (NaN)", []).append(name)
    if causes:
        found = "; ".join(
            f"{names[:10]} hold {cause}" for cause, names in causes.items()
        )
        raise ValueError(
            f"Numbers are needed, but the columns {found}. Put a TableEncoder before "
            "this step, as in make_pipeline(TableEncoder(), KSelector()). The indices "
            "with a metric, and a search without an estimator, also take such a table "
            "with metric='gower'."
        ) from error
