"""Colours, text and axes, as every display uses them."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from .._describe.arrangement import FEW
from .._describe.text import shorten_all, width_of
from .._utils.typing import Array, Params

NOISE_COLOR = "#999999"
INK = "#222222"
LEAST_FONT = 7
# Okabe and Ito's colours, then three of Paul Tol's: all are colour-blind safe.
_PALETTE = np.array(
    [
        *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9"),
        *("#D55E00", "#F0E442", "#332288", "#882255", "#999933"),
    ]
)

# Names are whole up to this many letters, in lines of this many, and this many lines.
NAME_WIDTH, LINE_WIDTH, MOST_LINES = 32, 18, 4
# Text is wrapped or turned before it gets smaller than this.
SMALL_FONT = 8
# The room that a letter and a line need, as multiples of the font size.
LETTER, LINE = 0.75, 1.4


def pyplot() -> Any:
    """Import pyplot, or say how to get it."""
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError(
            "Displays need matplotlib. Install it, or skclustereval's 'plot' extra."
        ) from error
    return plt


def cluster_colors(labels: Array) -> list[str]:
    """Return each cluster's colour, which repeats after ten.

    An integer label, or the name that it was given, keeps its colour whichever other
    clusters are present, unless that would make two of a few clusters alike.
    """
    places = np.arange(len(labels))
    numbers = np.array([getattr(label, "number", label) for label in labels])
    if numbers.dtype.kind in "iu":
        own = numbers % len(_PALETTE)
        places = own if len(set(own)) == min(len(own), len(_PALETTE)) else places
    return _PALETTE[places % len(_PALETTE)].tolist()


def ink_on(color: Any) -> str:
    """Return the text colour that reads best on `color`."""
    from matplotlib.colors import to_rgb

    return INK if np.dot(to_rgb(color), [0.3, 0.6, 0.1]) > 0.5 else "white"


def with_defaults(kwargs: Params | None, kind: str, **defaults: Any) -> Params:
    """Lay a user's keywords over ours, whichever aliases of the artist they use."""
    from matplotlib import cbook, collections, lines, patches, text

    artists = {
        "line": lines.Line2D,
        "patch": patches.Patch,
        "collection": collections.Collection,
        "text": text.Text,
    }
    defaults = cbook.normalize_kwargs(defaults, artists[kind])
    given = cbook.normalize_kwargs(kwargs or {}, artists[kind])
    if given.keys() & (colors := {"c", "color", "facecolor"}):
        defaults = {k: v for k, v in defaults.items() if k not in colors}
    return defaults | given


@cache
def _font_with(character: str) -> str | None:
    """Return an installed font for a character that matplotlib's own font lacks."""
    from matplotlib import font_manager

    def has(path: str) -> bool:
        return bool(font_manager.get_font(path).get_char_index(ord(character)))

    if has(font_manager.findfont("DejaVu Sans")):
        return None
    fonts = sorted(
        font_manager.fontManager.ttflist, key=lambda f: ("Sans" not in f.name, f.name)
    )
    return next(
        (f.name for f in fonts if "Last Resort" not in f.name and has(f.fname)), None
    )


def literal(texts: Iterable[str]) -> Params:
    """Return the text properties under which users' words show as they are."""
    foreign = {c for text in texts for c in text if not c.isascii()}
    fallbacks = sorted({font for font in map(_font_with, foreign) if font})
    family = [*pyplot().rcParams["font.family"], *fallbacks]
    return {"parse_math": False, "usetex": False, "fontfamily": family}


def _points(axis: Any) -> float:
    """Return the length of an axis."""
    axes = axis.axes
    return axes.bbox.size[0 if axis is axes.xaxis else 1] * 72 / axes.figure.dpi


def room_on(axis: Any) -> int:
    """Return how many legible labels fit side by side on an axis."""
    return max(int(_points(axis) / (LINE * LEAST_FONT)), 1)


def declutter(ax: Any, texts: Callable[[], Sequence]) -> None:
    """Have `ax` hide those of the texts that would print over an earlier one."""
    from .declutter import Declutter

    ax.add_artist(Declutter(texts))


def wrapped(text: str, width: int = LINE_WIDTH) -> str:
    """Break a name between its words, into lines of about `width` letters."""
    if len(text) <= width:
        return text
    return textwrap.fill(text, max(width, 1), break_long_words=False)


def _extent(texts: Iterable[str]) -> tuple[int, int]:
    """Return the most lines of any text, and the most letters of any line."""
    split = [text.split("\n") for text in texts]
    lengths = (width_of(line) for lines in split for line in lines)
    return max(map(len, split), default=1), max([1, *lengths])


def label_ticks(
    axis: Any, labels: Sequence, positions: Any = None, width: int = NAME_WIDTH
) -> str:
    """Put labels on an axis, wrapped, turned or shrunk; say if only some fit."""
    texts = np.array(shorten_all(labels, width), dtype=object)
    positions = np.arange(len(texts)) if positions is None else np.asarray(positions)
    some = (
        np.linspace(0, len(texts) - 1, min(len(texts), room_on(axis)))
        .round()
        .astype(int)
    )
    each = _points(axis) / max(len(some), 1)
    is_across = axis is axis.axes.xaxis
    if is_across:
        flat = [wrapped(text, int(each / (LETTER * SMALL_FONT))) for text in texts]
        n_lines, n_letters = _extent(flat)
        is_across = n_lines <= MOST_LINES and LETTER * SMALL_FONT * n_letters <= each
    if is_across:
        texts[:] = flat
        size = each / (LETTER * n_letters)
    else:
        halves = [wrapped(text) for text in texts]
        if LINE * SMALL_FONT * _extent(halves)[0] <= each:
            texts[:] = halves
        size = each / (LINE * _extent(texts)[0])
    is_turned = axis is axis.axes.xaxis and not is_across
    style = {"rotation": 90} if is_turned else {}
    axis.set_ticks(
        positions[some],
        list(texts[some]),
        fontsize=np.clip(size, LEAST_FONT, 10),
        **style,
        **literal(texts),
    )
    if len(texts) > FEW or len(set(np.diff(positions))) > 1:
        declutter(axis.axes, partial(_tick_texts, axis))
    return f"{len(some)} of {len(texts):,} named" * (len(some) < len(texts))


def _tick_texts(axis: Any) -> list:
    axis.get_majorticklabels()  # moves them into place
    return [tick.label1 for tick in axis.get_major_ticks()]


def note(ax: Any, *remarks: str) -> None:
    """Say above the plot what it leaves out."""
    if text := "; ".join(filter(None, remarks)):
        # It leaves the left of the line to a title.
        text = textwrap.fill(text, max(int(_points(ax.xaxis) / 7), 30))
        ax.set_title(text, loc="right", fontsize=8, color="#666666", **literal([text]))


def noise_remark(noise_count: float) -> str:
    """Return the remark for a plot that has no place for noise."""
    return f"{noise_count:,.0f} noise rows not shown" if noise_count else ""


def heatmap(
    ax: Any,
    values: Array,
    texts: Array,
    title: str,
    cmap: str,
    limits: tuple[float, float],
    image_kwargs: Params | None,
    text_kwargs: Params | None,
) -> tuple[Any, list]:
    """Draw a matrix with a colour bar inside `ax`, and its numbers if they fit."""
    given = image_kwargs or {}
    defaults: Params = {"aspect": "auto", "interpolation": "nearest", "cmap": cmap}
    if "norm" not in given:  # matplotlib refuses both
        defaults["vmin"], defaults["vmax"] = limits
    image = ax.imshow(values, **defaults | given)
    bar = ax.figure.colorbar(
        image,
        cax=ax.inset_axes([1.02, 0, 0.03, 1]),
        extend="neither" if limits == (0, 1) else "both",
    )
    bar.set_label(title)
    width, height = (
        ax.bbox.size * 72 / ax.figure.dpi / np.maximum(values.shape[::-1], 1)
    )
    size = min(9, height * 0.8, width / (0.7 * max([1, *map(len, texts.flat)])))
    artists = []
    for (i, j), text in np.ndenumerate(texts if size >= LEAST_FONT - 1 else texts[:0]):
        if text:
            color = ink_on(image.to_rgba(values[i, j]))
            style = with_defaults(
                text_kwargs,
                "text",
                fontsize=size,
                color=color,
                ha="center",
                va="center",
            )
            artists.append(ax.text(j, i, text, **style))
    return image, artists
