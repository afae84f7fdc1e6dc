"""Every display stays legible with many clusters."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from matplotlib.text import Text
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import skclustereval as sce


@cache
def fitted(k):
    X, _, centers = make_blobs(8 * k, 6, centers=k, random_state=0, return_centers=True)
    return KMeans(k, init=centers, max_iter=2).fit(X), X


def drawn_texts(figure):
    """Return the texts that a drawing puts on the canvas."""
    texts, draw = [], Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            texts.append((text.get_text(), Text.get_window_extent(text, renderer)))

    figure.canvas.draw()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", record)
        figure.set_layout_engine("none")
        figure.canvas.draw()
    return texts


def draw(name, model, X):
    display = getattr(sce, name)
    if name == "ClusterTreeDisplay":
        return display.from_predictions([model.labels_ // n for n in (25, 5, 1)])
    if name == "DriftDisplay":
        return display.from_estimator(model, X[::2], X[1::2])
    resamples = {"n_resamples": 2} if name.startswith(("Stab", "Cons")) else {}
    return display.from_estimator(model, X, **resamples)


@pytest.mark.parametrize("k", [50, 500])
@pytest.mark.parametrize(
    "name",
    sorted(
        {name for name in sce.__all__ if name.endswith("Display")}
        - {"KDistanceDisplay", "SelectionCurveDisplay"}
    ),
)
@pytest.mark.slow
def test_no_labels_print_over_each_other(name, k):
    figure = draw(name, *fitted(k)).figure_
    texts = drawn_texts(figure)
    assert len(texts) > 5
    assert max(figure.get_size_inches()) < 25
    clashes = [
        (a, b)
        for (a, p), (b, q) in combinations(texts, 2)
        if p.padded(-1.5).overlaps(q.padded(-1.5))
    ]
    assert clashes == []


def test_the_profile_has_every_cluster():
    display = draw("ClusterProfileDisplay", *fitted(50))
    assert 50 in np.shape(display.image_.get_array())
