"""
What projected separation sees and the silhouette misses
========================================================

Two long clusters lie side by side, or end to end, with their centres equally far apart.
One arrangement has a wide gap and the other hardly any. The silhouette averages over
all directions and barely tells them apart. Projected separation counts only the width
along the line between the centres.
"""

import matplotlib.pyplot as plt
import numpy as np

from skclustereval import (
    ClusterScatterDisplay,
    SeparationDisplay,
    projected_separation_score,
    silhouette_score,
)

rng = np.random.default_rng(0)
labels = np.repeat([0, 1], 500)
centers = np.array([[0, 0], [14, 0]])[labels]

_, axes = plt.subplots(2, 2, figsize=(11, 7), layout="constrained")
for widths, (top, bottom) in zip([(1, 4), (4, 1)], axes.T, strict=True):
    X = centers + rng.normal(scale=widths, size=(1000, 2))
    ClusterScatterDisplay.from_predictions(X, labels, ax=top)
    SeparationDisplay.from_predictions(X, labels, pair=(0, 1), ax=bottom)
    top.set(xlim=(-15, 29), ylim=(-14, 14))
    top.set_title(
        f"Silhouette {silhouette_score(X, labels):.2f}, "
        f"projected separation {projected_separation_score(X, labels):.1f}"
    )
