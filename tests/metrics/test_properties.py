"""What holds for every index, on generated data."""

import numpy as np
import plain
import pytest
from common import DEGREE, close, indices, precomputed, takes_distances
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import config_context

from skclustereval import evaluate_clustering
from skclustereval._distance import kernels

pytestmark = pytest.mark.filterwarnings("ignore:s_dbw is undefined")


@st.composite
def cases(draw, noise=True):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n, d, k = (
        draw(st.integers(14, 60)),
        draw(st.integers(3, 14)),
        draw(st.integers(2, 5)),
    )
    y = np.r_[np.arange(k), rng.integers(0, k, n - k)]
    X = (
        rng.normal(size=(n, d))
        + draw(st.sampled_from([0, 3])) * rng.normal(size=(k, d))[y]
    )
    if noise and draw(st.booleans()):
        y[-3:] = -1, -2, -1
    return X, y, rng


def metrics_of(index):
    extra = ["cityblock", "cosine", "sqeuclidean", "correlation", "canberra"]
    return [{}] + [{"metric": name} for name in extra if "metric" in index.parameters]


@indices()
@given(cases(noise=False))
@pytest.mark.slow
def test_equals_the_plain_definition(index, case):
    X, y, _ = case
    for options in metrics_of(index):
        expected = getattr(plain, index.name)(X, y, **options)
        assert index.func(X, y, **options) == pytest.approx(
            expected, rel=1e-9, abs=1e-12, nan_ok=True
        )


@indices()
@given(cases(), st.booleans())
def test_row_order_and_label_names_do_not_matter(index, case, ties):
    X, y, rng = case
    X = X[:, :3].round() if ties else X
    order = rng.permutation(len(X))
    renamed = np.where(y < 0, -7, 5 * rng.permutation(9)[y])
    assert index.func(X[order], renamed[order]) == close(index.func(X, y))


@indices()
@given(cases())
def test_translation_rotation_and_scale(index, case):
    X, y, rng = case
    value = index.func(X, y)
    assert index.func(X + 1000 * rng.normal(size=X.shape[1]), y) == close(value)
    assert index.func(X * 37, y) == close(value * 37 ** DEGREE.get(index.name, 0))
    if index.name != "s_dbw":  # made of the columns' variances
        rotation = np.linalg.qr(rng.normal(size=(X.shape[1],) * 2))[0]
        assert index.func(X @ rotation, y) == close(value)


@indices()
@given(cases(), st.sampled_from(["penalize", "ignore", "cluster"]))
@pytest.mark.slow
def test_integer_weights_equal_repeated_rows(index, case, noise):
    X, y, rng = case
    weights = rng.integers(0, 4, len(X))
    weights[:2] = 2
    for options in metrics_of(index)[:4]:
        expected = index.func(
            X.repeat(weights, 0), y.repeat(weights), noise=noise, **options
        )
        value = index.func(X, y, sample_weight=weights, noise=noise, **options)
        assert value == pytest.approx(expected, rel=1e-9, abs=1e-12, nan_ok=True)


@indices(lambda index: index.compares and index.name != "connectivity")  # a total
@given(cases())
def test_equal_fractional_weights_change_nothing(index, case):
    X, y, _ = case
    weights = np.full(len(X), 1 / len(X))
    assert index.func(X, y, sample_weight=weights) == close(index.func(X, y))


@indices()
@given(cases(), st.booleans())
@pytest.mark.slow
def test_sparse_equals_dense(index, case, wide):
    X, y, _ = case
    X[:, 3:] *= np.abs(X[:, 3:]) > 1
    X = np.pad(X, [(0, 0), (0, 400 * wide)])
    for options in metrics_of(index)[:4]:
        value = index.func(sparse.csr_array(X), y, **options)
        assert value == pytest.approx(
            index.func(X, y, **options), rel=1e-9, abs=1e-12, nan_ok=True
        )


@indices(takes_distances)
@given(cases())
def test_precomputed_equals_features(index, case):
    X, y, _ = case
    value = index.func(cdist(X, X), y, **precomputed(index, X.shape[1]))
    assert value == close(index.func(X, y))


@indices()
@given(cases())
def test_inputs_are_unchanged(index, case):
    X, y, rng = case
    calls = [(X, {}), (sparse.csr_array(X), {})]
    if takes_distances(index):
        calls.append((cdist(X, X), precomputed(index, 3)))
    for data, options in calls:
        inputs = data, y, rng.uniform(0, 2, len(y))
        before = [item.copy() for item in inputs]
        index.func(data, y, sample_weight=inputs[2], **options)
        assert all((a != b).sum() == 0 for a, b in zip(inputs, before, strict=True))


@pytest.mark.parametrize("noise", ["penalize", "ignore"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@given(cases())
@pytest.mark.slow
def test_block_sizes_do_not_matter(noise, form, case):
    X, y, rng = case
    options = {"noise": noise, "sample_weight": rng.integers(1, 4, len(y))}
    expected = evaluate_clustering(X, y, **options)
    with pytest.MonkeyPatch.context() as patch, config_context(working_memory=0.006):
        patch.setattr(kernels, "TILE", 7)
        assert evaluate_clustering(form(X), y, **options) == pytest.approx(
            expected, rel=1e-9, nan_ok=True
        )
