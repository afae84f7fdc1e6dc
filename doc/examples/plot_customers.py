"""
Customer segments from a messy CSV file
=======================================

The file has an identifier, missing values, a skewed amount, dates, categories and a
constant. One Pipeline takes it from ``read_csv`` to a page that can be sent.
"""

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from skclustereval import (
    ClusterProfileDisplay,
    ClusterReport,
    ClusterSearch,
    DriftDisplay,
    TableEncoder,
)

# %%
# Make up a file
# --------------

rng = np.random.default_rng(0)
n_rows = 1200
segment = rng.choice(4, n_rows, p=[0.35, 0.3, 0.2, 0.15])
usual_channel = np.array(["app", "web", "store", "store"])[segment]
any_channel = rng.choice(["app", "web", "store"], n_rows)
days = rng.normal(np.array([3200, 2200, 700, 1500])[segment], 250).round()
export = pd.DataFrame(
    {
        "customer_id": rng.choice(10**6, n_rows, replace=False),
        "age": rng.normal(np.array([24, 41, 66, 45])[segment], 5).round(),
        "spend ($)": rng.lognormal(np.log([200, 900, 400, 6000])[segment], 0.5).round(
            2
        ),
        "visits": rng.poisson(np.array([40, 12, 6, 24])[segment]),
        "channel": np.where(rng.random(n_rows) < 0.8, usual_channel, any_channel),
        "joined": pd.Timestamp("2015-01-01") + pd.to_timedelta(days, "D"),
        "sex": rng.choice(["f", "m"], n_rows),
        "currency": "USD",
        "churned": rng.random(n_rows) < np.array([0.3, 0.1, 0.05, 0.02])[segment],
    }
)
export.loc[rng.random(n_rows) < 0.05, "age"] = np.nan
export.loc[rng.random(n_rows) < 0.03, "channel"] = None
export.loc[7, "age"] = 999
export.to_csv("customers.csv", index=False)

# %%
# Find the segments
# -----------------
# Churn is an outcome, so it must not shape the segments.

customers = pd.read_csv("customers.csv")
search = ClusterSearch(cluster_range=(3, 6), random_state=0)
model = make_pipeline(TableEncoder(ignore=["churned"]), search).fit(customers)
print(search.reason_)
pd.DataFrame(model[0].summary_)

# %%

_ = ClusterProfileDisplay.from_estimator(model, customers)

# %%
# Send the page
# -------------

report = ClusterReport.from_estimator(model, customers)
report.write_html("customers.html")
print(report)

# %%
# In a notebook, the report shows as that page.

report  # noqa: B018

# %%
# Have they moved?
# ----------------
# A month later, the big spenders visit less.

later = customers.sample(600, random_state=0)
later.loc[later["spend ($)"] > 2500, "visits"] -= 6
_ = DriftDisplay.from_estimator(model, customers, later)
