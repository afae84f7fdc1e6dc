"""HTML in which every string is text unless it is marked."""

import re
from collections.abc import Iterator
from html import escape
from typing import Any

_RIGHT_TO_LEFT = r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+"
_PHRASE = re.compile(rf"{_RIGHT_TO_LEFT}(?:[ _]+{_RIGHT_TO_LEFT})*")


def _isolated(text: str) -> str:
    """Keep Arabic and Hebrew words from reordering the figures beside them."""
    return text if text.isascii() else _PHRASE.sub("\u2067\\g<0>\u2069", text)


class Markup(str):
    """A string that is HTML already."""


def joined(*parts: Any) -> Markup:
    """Join markup, text and any iterables of them; None and False are nothing."""
    return Markup(
        "".join(
            part
            if isinstance(part, Markup)
            else joined(*part)
            if isinstance(part, list | tuple | Iterator)
            else escape(_isolated(str(part)))
            for part in parts
            if part is not None and part is not False
        )
    )


def tag(name: str, /, *children: Any, **attributes: Any) -> Markup:
    """Return an element. In attribute names ``_`` is a hyphen, or last, nothing."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{pairs}>{joined(*children)}</{name}>")
