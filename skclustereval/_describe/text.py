"""Labels and values as short text."""

import re
from typing import Any

import numpy as np

from .._utils.typing import Array


def shorten(label: Any, width: int = 28) -> str:
    """Return a label on one line, with the middle of a long one left out."""
    text = " ".join(str(label).splitlines())
    return text if len(text) <= width else f"{text[: width - 9]}…{text[-8:]}"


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
