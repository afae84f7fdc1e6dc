"""
A monthly refit that keeps its names
====================================

Each month's model numbers its clusters anew. Matching them to those of the month before
keeps their names, and shows a segment that is new.
"""

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from skclustereval import ClusterScatterDisplay, KSelector, TableEncoder, match_clusters

rng = np.random.default_rng(0)
TYPICAL = pd.DataFrame({"visits": [4, 20, 6, 22], "basket": [20, 25, 90, 95]})


def customers(sizes):
    """Make up a month with so many customers of each kind."""
    typical = TYPICAL.loc[np.repeat(np.arange(len(sizes)), sizes)]
    return (typical + rng.normal(0, [1.5, 6], typical.shape)).reset_index(drop=True)


def fit(table):
    return make_pipeline(TableEncoder(), KSelector(random_state=0)).fit(table)


# %%
# Name the first month's segments
# -------------------------------

model = fit(customers([400, 250, 150]))
names = ["Occasional", "Regulars", "Big baskets"]
model[-1].relabel(dict(zip(model.predict(TYPICAL[:3]), names, strict=True)))

# %%
# Refit
# -----
# The sizes change, and in March a fourth kind of customer appears.

for month, sizes in {
    "February": [200, 450, 250],
    "March": [200, 400, 300, 120],
}.items():
    table = customers(sizes)
    earlier_labels = model.predict(table)
    model = fit(table)
    model[-1].relabel(match_clusters(model[-1].labels_, earlier_labels))
    print(month, pd.Series(model[-1].labels_).value_counts().to_dict())

ClusterScatterDisplay.from_estimator(model, table)
