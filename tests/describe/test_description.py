"""Clusters in words."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from skclustereval import compare_clusterings, describe_clusters

rng = np.random.default_rng(0)
y = np.repeat([0, 1, 2], 200)
TABLE = pd.DataFrame(
    {
        "spend": rng.lognormal(6 + 2 * (y == 0)),
        "plan": np.where(rng.random(600) < 0.2 + 0.7 * (y == 1), "free", "paid"),
        "born": rng.integers(1950, 1970, 600) + 30 * (y == 2),
        "joined": pd.Timestamp("2020")
        + pd.to_timedelta(rng.integers(300, size=600) + 900 * (y == 2), "D"),
        "income": np.where((y == 1) & (rng.random(600) < 0.6), np.nan, rng.random(600)),
        "shoe": rng.normal(size=600),
        "id": [f"c{i}" for i in range(600)],
    }
)
TOPICS = [["card", "stolen"], ["loan", "rate"], ["app", "crash"]]
TEXTS = [f"please help with the {' '.join(TOPICS[c])} ref{i}" for i, c in enumerate(y)]


@pytest.mark.parametrize("convert", [lambda table: table, pl.from_pandas])
def test_sentences_hold_the_tables_own_figures(convert):
    found = pd.DataFrame(describe_clusters(convert(TABLE), y))
    assert found["cardinality"].tolist() == [200] * 3
    first, second, third = found["description"]

    inside, outside = TABLE["spend"].groupby(y > 0).median()
    figures = first.removeprefix("spend high: median ").split(";")[0].split(" against ")
    figures = [float(figure.replace(",", "")) for figure in figures]
    assert figures == pytest.approx([inside, outside], rel=0.01)

    outside, inside = (TABLE["plan"] == "free").groupby(y == 1).mean()
    assert f"plan mostly free: {inside:.0%} against {outside:.0%}" in second
    assert "income mostly missing" in second
    assert f"born high: mean {TABLE['born'][y == 2].mean():.0f} against 19" in third
    assert "joined late: median 2022-" in third
    assert not {"shoe", "id"} & set(found["features"].sum())


@pytest.mark.slow
def test_random_labels_name_nothing():
    named = [
        any(describe_clusters(TABLE, rng.integers(5, size=600))["features"].sum())
        for _ in range(40)
    ]
    assert sum(named) <= 2


def test_typical_rows_are_central_members():
    X = rng.normal(size=(600, 2)) + 10 * y[:, None]
    for c, rows in enumerate(describe_clusters(X, y, n_typical=5)["typical_rows"]):
        assert list(y[rows]) == [c] * 5
        assert np.abs(X[rows] - 10 * c).max() < 0.6


def test_weights_equal_repeats():
    weights = rng.integers(3, size=600)
    found = describe_clusters(TABLE, y, sample_weight=weights)
    expected = describe_clusters(
        TABLE.iloc[np.repeat(range(600), weights)], y.repeat(weights)
    )
    for name in ("cardinality", "description"):
        assert list(found[name]) == list(expected[name])


def test_terms():
    words = TfidfVectorizer().fit(TEXTS)
    names = words.get_feature_names_out()
    for found in (
        describe_clusters(words.transform(TEXTS), y, feature_names=names),
        describe_clusters(TEXTS, y),
    ):
        assert [sorted(terms) for terms in found["features"]] == TOPICS


@pytest.mark.slow
def test_every_cluster_is_described_and_noise_is_none():
    labels = np.r_[np.repeat(np.arange(300), 20), np.full(2000, -1)]
    found = describe_clusters(np.eye(301)[labels], labels)
    assert [names[0] for names in found["features"]] == [
        f"Column {c}" for c in range(300)
    ]
    assert found["share"].sum() == pytest.approx(0.75)


def test_bad_input():
    with pytest.raises(ValueError, match="inconsistent numbers of rows"):
        describe_clusters(TABLE, y[1:])
    with pytest.raises(ValueError, match="2 feature_names"):
        describe_clusters(TABLE, y, feature_names=["a", "b"])
    with pytest.raises(ValueError, match="same rows"):
        compare_clusterings(y, y[1:])


def test_comparison():
    before = np.repeat(["kept", "split", "left", "right", "spread", "lost"], 12)
    after = np.r_[[0] * 12, [1, 2] * 6, [3] * 24, [0, 1, 2, 3] * 3, [-1] * 12]
    found = pd.DataFrame(compare_clusterings(before, after)).set_index("label")
    assert found["change"].to_dict() == {
        "kept": "kept",
        "split": "split",
        "left": "merged",
        "right": "merged",
        "spread": "dissolved",
        "lost": "dissolved",
    }
    assert found.loc["kept", "jaccard"] == 12 / 15
    assert list(found.loc[["kept", "left", "lost"], "match"]) == [0, 3, None]


def test_comparison_with_weights():
    a, b, weights = [0, 0, 1, 1], [0, 1, 1, 1], [9, 1, 5, 5]
    found = compare_clusterings(a, b, sample_weight=weights)
    assert list(found["change"]) == ["kept", "kept"]
    np.testing.assert_allclose(found["jaccard"], [0.9, 10 / 11])


HALVES = np.repeat([0, 1], 100)
DAYS = pd.Series(pd.to_datetime(["2020-01-13", "2021-01-01"])[HALVES])


@pytest.mark.parametrize(
    "column, expected",
    [
        (
            DAYS.dt.tz_localize("Asia/Tokyo"),
            "early: median 2020-01-13 against 2021-01-01",
        ),
        (DAYS.dt.strftime("%d/%m/%Y"), "early: median 2020-01-13 against 2021-01-01"),
        (DAYS.dt.to_period("M"), "early: median 2020-01-01 against 2021-01-01"),
        (
            pd.to_timedelta(30 + 60 * HALVES, "s"),
            "low: mean 0.5 minutes against 1.5 minutes",
        ),
        (np.r_[[0] * 99, 1e5, [0] * 60, [100] * 40], "low: above 0 in 1% against 40%"),
        (np.where(HALVES, "a", ""), 'always "": 100% against 0%'),
    ],
)
def test_columns_as_users_hold_them(column, expected):
    table = pd.DataFrame({"x": column, "never": pd.NaT, "objects": [{}] * 200})
    assert describe_clusters(table, HALVES)["description"][0] == f"x {expected}"


def test_a_rare_level_among_many():
    table = pd.DataFrame({"land": [f"c{i % 60}" for i in range(3000)] + ["Malta"] * 30})
    found = describe_clusters(table, np.arange(3030) >= 3000)
    assert found["description"][1] == "land always Malta: 100% against 0%"


def test_a_surveys_weights_add_no_evidence():
    noise, weights = rng.normal(size=(600, 10)), rng.uniform(500, 3000, 600)
    assert not describe_clusters(noise, y, sample_weight=weights)["features"].sum()


def test_equal_names_and_sparse_amounts():
    X = rng.normal(50 + 9 * HALVES[:, None], size=(200, 2))
    found = describe_clusters(sparse.csr_array(X), HALVES, feature_names=["a", "a"])
    assert found["features"][0] == ["a", "a (2)"]


def test_a_new_cluster_made_of_every_old_one_is_listed():
    before = np.arange(400) // 100
    table = compare_clusterings(before, np.where(np.arange(400) % 5, before, 4))
    assert list(table["change"]) == ["kept"] * 4 + ["new"]
    assert (table["label"][-1], table["match"][-1]) == (None, 4)
    assert table["jaccard"][-1] == pytest.approx(20 / 160)
