"""Labels and values as short text."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import Any
from unicodedata import east_asian_width

import numpy as np

from .._utils.typing import Array


def width_of(text: str) -> int:
    """Return how many Latin letters a text is as wide as."""
    if text.isascii():
        return len(text)
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)


def shorten(label: Any, width: int = 28) -> str:
    """Return a label on one line, with the middle of a long one left out."""
    text = " ".join(str(label).splitlines())
    if width_of(text) <= width:
        return text
    n_letters = width * len(text) // width_of(text)
    n_last = min(8, n_letters // 2)
    return f"{text[: n_letters - n_last - 1]}…{text[-n_last:]}"


def shorten_all(labels: Iterable, width: int = 28) -> list[str]:
    """Shorten labels so that different ones stay different."""
    texts = [" ".join(str(label).splitlines()) for label in labels]
    alike: dict[str, list[str]] = {}
    for text in dict.fromkeys(texts):
        alike.setdefault(shorten(text, width), []).append(text)
    short = {}
    for first_try, group in alike.items():
        if len(group) == 1:
            short[group[0]] = first_try
            continue
        # Show the part in which they differ, with a few letters on both sides.
        start = max(_n_common(group) - 4, 0)
        n_last = max(_n_common([text[::-1] for text in group]) - 4, 0)
        for text in group:
            middle = text[start : len(text) - n_last]
            head = f"{text[: width // 3]}…" if start > width // 3 else text[:start]
            short[text] = f"{head}{middle}{'…' * bool(n_last)}"
    return [short[text] for text in texts]


def _n_common(texts: list[str]) -> int:
    """Return how many letters at the start all texts share."""
    places = zip(*texts, strict=False)
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, places)))


def sample_remark(n_shown: int, n_rows: int) -> str:
    """Return the remark for a plot of a sample."""
    sampled = n_shown < n_rows
    return f"{n_shown:,} of {n_rows:,} rows, sampled per cluster" if sampled else ""


def format_value(value: Any) -> str:
    """Return a parameter's value; of an estimator, its name and settings."""
    if hasattr(value, "get_params"):
        value = re.sub(r"(,\s+)?random_state=\w+|\w+=", "", repr(value)).removesuffix(
            "()"
        )
    return f"{value:.3g}" if isinstance(value, float) else shorten(value)


def format_number(value: float, digits: int = 3) -> str:
    """Return a number to about so many digits, but with all those before the point."""
    if not 10 ** min(digits - 1, 14) <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    # Four digits get no separator, since they may be a year.
    return f"{value:,.0f}" if abs(value) >= 9999.5 else f"{value:.0f}"


def format_share(share: float) -> str:
    """Return a percentage, which is 0% or 100% only if that is exact."""
    if 0 < share < 0.005 or 0.995 <= share < 1 - 1e-9:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}"


def format_cell(mean: float, is_share: bool) -> str:
    """Return a cluster's mean of a feature."""
    if np.isnan(mean):
        return ""
    return f"{mean:.0%}" if is_share else format_number(mean)


def format_amounts(values: Array, kind: str, least: int = 3) -> list[str]:
    """Write amounts with the fewest digits, from `least` on, that tell them apart."""
    if kind == "date":
        times = np.round(values * 86_400).astype("datetime64[s]")
        return np.datetime_as_string(
            times, "m" if 0 < np.ptp(values) < 2 else "D"
        ).tolist()
    unit = " days" * (kind == "duration")
    if unit and np.abs(values).max() < 1:
        values, unit = values * 1440, " minutes"
    for digits in range(least, 12):
        texts = [format_number(value, digits) for value in values]
        if len(set(texts)) == len(set(values)):
            break
    return [text + unit for text in texts]
