"""Gower's distance, descriptions, ``predict`` and drift read a column in one way."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from common import X, y
from kmodes.kprototypes import KPrototypes
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skclustereval as sce

DAYS = pd.to_datetime("2021-03-01") + pd.to_timedelta(100 * y + np.arange(90) % 9, "D")
TABLE = pd.DataFrame({"a": X[:, 0], "day": DAYS, "kind": np.array(list("xyz"))[y]})


def test_ordered_categories_are_ranks():
    sizes = ["S", "M", "L", "XL"]
    table = pd.DataFrame({"size": pd.Categorical(sizes, sizes, ordered=True)})
    np.testing.assert_allclose(
        sce.gower_distances(table)[0], np.arange(4) / 3
    )  # as daisy


def test_a_weight_equals_copies_of_a_column():
    table = TABLE.mask(np.random.default_rng(0).random(TABLE.shape) < 0.1).assign(
        c=y > 0, d=TABLE["kind"][::-1].to_numpy()
    )
    found = sce.gower_distances(table, weights={"a": 2, "kind": 3, "c": 0})
    copies = table.drop(columns="c").assign(
        b=table["a"], k2=table["kind"], k3=table["kind"]
    )
    np.testing.assert_allclose(found, sce.gower_distances(copies), atol=1e-11)


def test_predict_keeps_the_fitted_kinds():
    selector = sce.KSelector(metric="gower", random_state=0).fit(TABLE)
    new = TABLE.assign(a=X[:, 0] + 0.01, day=DAYS.strftime("%Y-%m-%d"))
    assert ari(y, selector.predict(new)) == 1
    with pytest.raises(ValueError, match=r"'a'.*'\?'"):
        selector.predict(TABLE.assign(a=["?", *map(str, X[1:, 0])]))


def test_iso_dates_codes_and_amounts():
    strings = TABLE.assign(day=DAYS.strftime("%Y-%m-%d"))
    np.testing.assert_allclose(sce.gower_distances(strings), sce.gower_distances(TABLE))
    codes = pd.DataFrame({"code": np.array(["30011101", "30011102", "30020101"])[y]})
    assert "always 30011101" in sce.describe_clusters(codes, y)["description"][0]
    amounts = pd.DataFrame({"spend": 1880 + 95 * y})
    assert sce.describe_clusters(amounts, y)["description"][2].startswith(
        "spend high: mean 2070"
    )


def test_a_time_with_a_zone_is_read_as_its_clocks_show():
    zoned = TABLE.assign(day=DAYS.tz_localize("Asia/Tokyo"))
    expected = sce.describe_clusters(TABLE, y)["description"]
    for table in (zoned, pl.from_pandas(zoned)):
        assert list(sce.describe_clusters(table, y)["description"]) == list(expected)


def test_a_polars_frame_of_three_types():
    table = pl.from_pandas(TABLE).with_columns(pl.col("day").dt.date())
    selector = sce.KSelector(metric="gower", random_state=0).fit(table)
    assert ari(y, selector.predict(table)) == 1
    assert sce.ClusterReport.from_predictions(table, y).structure == "separated"


@pytest.mark.parametrize(
    "model",
    [
        sce.KSelector(metric="gower", random_state=0),
        KPrototypes(3, n_init=2, random_state=0),
    ],
    ids=["gower", "k-prototypes"],
)
def test_drift_of_mixed_tables(model):
    rng = np.random.default_rng(0)
    truth = np.arange(300) % 3
    table = pd.DataFrame(
        {
            "a": rng.normal(10 * truth),
            "b": rng.normal(10 * (truth == 1)),
            "kind": np.array(list("xyz"))[truth],
            "paid": np.where(rng.random(300) < 0.9, "yes", "no"),
        }
    )
    model.fit(table, **({"categorical": [2, 3]} if hasattr(model, "gamma") else {}))
    assert not sce.cluster_drift(model, table, table[::-1])["drifted"].any()
    swapped = table.assign(paid=table["paid"].map({"yes": "no", "no": "yes"}))
    found = sce.cluster_drift(model, table, swapped)
    assert found["drifted"].all()
    assert list(found["columns"]) == [["paid"]] * 3


def test_the_choice_of_a_scaler_does_not_depend_on_units():
    wine, truth = load_wine(return_X_y=True)
    model = make_pipeline(StandardScaler(), KMeans(3, n_init=5))
    grid = {"standardscaler": ["passthrough", StandardScaler()]}
    assert (
        ari(truth, sce.ClusterSearch([(model, grid)], random_state=0).fit_predict(wine))
        > 0.85
    )
