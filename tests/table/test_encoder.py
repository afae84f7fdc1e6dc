"""From a raw table to numbers, and on to clusters."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.cluster import KMeans
from sklearn.inspection import permutation_importance
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import skclustereval as sce
from skclustereval import TableEncoder


def customers(n_rows=400):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=n_rows)
    words = 20 * y[:, None] + rng.integers(20, size=(n_rows, 6))
    table = pd.DataFrame(
        {
            "customer_id": rng.choice(10**6, n_rows, replace=False),
            "email": [f"u{i}@example.org" for i in range(n_rows)],
            "age": rng.normal(np.array([25, 45, 65])[y], 4).round(),
            "spend": rng.lognormal(np.array([3, 7, 5])[y], 0.4),
            "plan": np.array(["free", "pro", "team"])[y],
            "sex": rng.choice(["f", "m"], n_rows),
            "newsletter": rng.random(n_rows) < 0.03,
            "size": pd.Categorical.from_codes(
                rng.integers(4, size=n_rows), list("SMLX"), True
            ),
            "joined": pd.to_datetime("2020-01-01")
            + pd.to_timedelta(400 * y + rng.integers(200, size=n_rows), "D"),
            "note": [" ".join(f"word{w}" for w in own) for own in words],
            "country": "NL",
            "churned": rng.integers(2, size=n_rows),
        }
    )
    table.loc[rng.random(n_rows) < 0.05, "age"] = np.nan
    table.loc[rng.random(n_rows) < 0.05, "plan"] = None
    return table, y


TABLE, CLASSES = customers()


@parametrize_with_checks([TableEncoder()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_summary():
    encoder = TableEncoder(ignore=["churned"], weights={"age": 2}).fit(TABLE)
    summary = pd.DataFrame(encoder.summary_).set_index("column")
    assert list(summary["kind"]) == [
        *["identifier"] * 2,
        *["number"] * 2,
        *["category"] * 2,
        "flag",
        "ordered",
        "date",
        "text",
        "constant",
        "flag",
    ]
    assert list(summary["weight"]) == [0, 0, 2, 1, 1, 1, 1, 1, 1, 1, 0, 0]
    np.testing.assert_allclose(summary["missing"], TABLE.isna().mean())
    encoded = encoder.set_output(transform="pandas").transform(TABLE)
    expected = 2 * (TABLE["age"].fillna(TABLE["age"].median()) - TABLE["age"].mean())
    np.testing.assert_allclose(encoded["age"], expected / TABLE["age"].std(ddof=0))


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
@pytest.mark.slow
def test_from_a_raw_table_to_a_page(convert):
    raw = TABLE.drop(columns="size")
    table = convert(raw)
    search = sce.ClusterSearch(cluster_range=(3, 6), random_state=0)
    model = make_pipeline(TableEncoder(ignore=["churned"]), search).fit(table)
    expected = TableEncoder(ignore=["churned"]).fit_transform(raw)
    np.testing.assert_allclose(model[0].transform(table), expected, atol=1e-9)
    assert ari(CLASSES, search.labels_) > 0.97
    page = sce.ClusterReport.from_estimator(model, table).html()
    assert "identifier: left out" in page and "flag: ignored" in page
    later = convert(raw.drop(columns="churned").iloc[:5, ::-1])
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict(later), search.labels_[:5]
    )


def test_ordered_categories_of_any_library():
    sizes = pl.Series(["L", "S", None, "M"], dtype=pl.Enum(["S", "M", "L"])).to_frame(
        "size"
    )
    for table in (sizes, sizes.to_pandas(), sizes.to_arrow()):
        found = TableEncoder().fit_transform(table)[:, 0]
        np.testing.assert_allclose(found, np.array([1, -1, 0, 0]) * 1.5**0.5)


@pytest.mark.parametrize("factor, offset", [(1e-6, 0), (1e200, 0), (1.8, 32)])
def test_units_do_not_matter(factor, offset):
    table = TABLE[["age", "spend", "churned"]].assign(heavy=TABLE["spend"] ** 3)
    found = TableEncoder().fit_transform(table * factor + offset)
    np.testing.assert_allclose(found, TableEncoder().fit_transform(table), atol=1e-9)


def test_skewed_amounts_and_extreme_values():
    rng = np.random.default_rng(0)
    logs, ages = rng.normal(size=(2, 2000))
    ages[0] = -99_999
    encoded = TableEncoder().fit_transform(np.c_[np.exp(2 * logs), ages])
    assert np.corrcoef(encoded[:, 0], logs)[0, 1] > 0.9
    np.testing.assert_allclose(encoded[1:, 1], scale(ages[1:]), atol=0.05)
    assert np.abs(encoded).max() < 4.5


def test_a_rare_rating_does_not_dominate():
    ratings = np.repeat([0, 1, 2], [90, 7, 3])[:, None]
    assert np.ptp(TableEncoder().fit_transform(ratings)) == pytest.approx(2)


def test_rare_and_unseen_categories():
    table = pd.DataFrame({"store": [1] * 100 + [2] * 100 + [3] * 99 + [4]})
    encoder = TableEncoder(categorical="store").fit(table)
    assert list(encoder.get_feature_names_out()) == ["store_1", "store_2", "store_3"]
    rare, unseen, missing, first = encoder.transform(
        pd.DataFrame({"store": [4, 5, None, 1]})
    )
    np.testing.assert_array_equal(rare, unseen)
    np.testing.assert_array_equal(missing, 0)
    np.testing.assert_array_equal(first, encoder.transform(table)[0])


@pytest.mark.parametrize(
    "values, example, option",
    [
        (["1", "2", "3", "4", "5", "?"], "?", "na_values"),
        (["1.5", "2", "3", "4", "5", " "], " ", "na_values"),
        (["1,234.50", "2"], "1,234.50", "thousands"),
        (["$5", "$6"], "$5", "converters"),
        (["1,5", "2,5"], "1,5", "decimal"),
        (["2021/03/19", "2021/03/20"], "2021/03/19", "parse_dates"),
        (["19-Mar-2021", "20-Mar-2021"], "19-Mar-2021", "parse_dates"),
        (["01/02/2021", "02/03/2021"], "01/02/2021", "date_format"),
    ],
)
@pytest.mark.parametrize(
    "call",
    [
        lambda table: TableEncoder().fit_transform(table),
        sce.gower_distances,
        lambda table: sce.describe_clusters(table, np.arange(60) // 30)["description"],
    ],
)
def test_strings_that_look_like_numbers_or_dates(values, example, option, call):
    table = pd.DataFrame({"x": np.arange(60) / 7, "odd": np.resize(values, 60)})
    with pytest.warns(UserWarning, match=f"'odd'.*{option}") as caught:
        found = call(table)
    assert repr(example) in str(caught[0].message)
    np.testing.assert_array_equal(found, call(table[["x"]]))


def test_date_strings_keep_their_fitted_format():
    table = pd.read_csv(io.StringIO("day\n13/01/2020\n01/02/2020\n01/03/2020"))
    encoder = TableEncoder().fit(table)
    dates = table.apply(pd.to_datetime, dayfirst=True)
    np.testing.assert_allclose(
        encoder.transform(table[1:]), TableEncoder().fit_transform(dates)[1:]
    )


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"ignore": ["agee"]}, "agee"),
        ({"weights": {"age": -1}}, "non-negative"),
        ({"ignore": list(TABLE)}, "No column is left"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        TableEncoder(**settings).fit(TABLE)


def test_new_rows_of_another_kind():
    encoder = TableEncoder().fit(TABLE)
    with pytest.raises(ValueError, match=r"'age'.*'\?'"):
        encoder.transform(TABLE[:2].assign(age=["31", "?"]))
    with pytest.raises(ValueError, match=r"lacks.*spend"):
        encoder.transform(TABLE.drop(columns="spend"))


@pytest.mark.parametrize("column", ["age", "joined", "plan"])
@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize(
    "search", [sce.KSelector(), sce.KSelector(KMeans()), sce.ClusterSearch()], ids=repr
)
def test_errors_name_the_column_and_the_encoder(search, convert, column):
    with pytest.raises(ValueError, match=rf"\['{column}'\].*TableEncoder"):
        search.fit(convert(TABLE[["spend", column]]))


def test_permutation_importance_ranks_the_columns():
    table = TABLE[["age", "spend", "sex", "newsletter"]]
    model = make_pipeline(TableEncoder(), sce.KSelector(random_state=0)).fit(table)
    found = permutation_importance(
        model,
        table,
        model.predict(table),
        scoring="adjusted_rand_score",
        random_state=0,
    )
    assert (
        found.importances_mean[:2].min() > 0.2 > 10 * found.importances_mean[2:].max()
    )
