import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from skclustereval import TableEncoder

AMOUNTS = np.random.default_rng(0).normal(size=120)


def test_columns_with_integer_names_are_found_by_name():
    table = pd.DataFrame({2020: AMOUNTS, 2021: 100 * AMOUNTS[::-1]})
    encoder = TableEncoder().fit(table)
    assert_array_equal(encoder.transform(table[[2021, 2020]]), encoder.transform(table))


def test_a_frequent_placeholder_among_numbers_is_named():
    strings = ["?" if i % 4 == 0 else str(value) for i, value in enumerate(AMOUNTS)]
    with pytest.warns(UserWarning, match="'f' is left out.*na_values"):
        TableEncoder().fit(pd.DataFrame({"x": AMOUNTS, "f": strings}))


def test_arrow_integers_beyond_floats_are_read():
    table = pa.table({"id": np.arange(120) + 2**60, "x": AMOUNTS})
    assert TableEncoder(ignore=["id"]).fit_transform(table).shape == (120, 1)


def test_a_code_that_lost_its_zeros_is_still_its_category():
    table = pd.DataFrame({"zip": ["01234", "02134", "10001"] * 40, "x": AMOUNTS})
    encoder = TableEncoder().fit(table)
    assert_array_equal(
        encoder.transform(table.astype({"zip": int})), encoder.transform(table)
    )


def test_a_tuple_of_rows_is_read_like_a_list():
    rows = [(value, "abc"[i % 3]) for i, value in enumerate(AMOUNTS)]
    encode = TableEncoder().fit_transform
    assert_array_equal(encode(tuple(rows)), encode(rows))


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match="collect"):
        TableEncoder().fit(pl.DataFrame({"x": AMOUNTS}).lazy())


def test_output_names_are_unique():
    table = pd.DataFrame({"c": list("pqr") * 40, "c_p": AMOUNTS})
    names = TableEncoder().fit(table).get_feature_names_out()
    assert names.tolist() == ["c_p", "c_q", "c_r", "c_p_"]
