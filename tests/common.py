"""Data and parametrisations that several test modules use."""

import pytest
from sklearn.datasets import make_blobs
from sklearn.utils import get_tags

from skclustereval._metrics.registry import REGISTRY

X, y = make_blobs(90, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
X.flags.writeable = y.flags.writeable = False

# The power of a factor on X by which an index grows; 0 for all others.
DEGREE = {"magnitude": 1, "projected_spread": 1, "inertia": 2, "pbm": 2}


def indices(condition=lambda index: True):
    """Run a test on each registered index that meets `condition`."""
    chosen = {name: index for name, index in REGISTRY.items() if condition(index)}
    return pytest.mark.parametrize("index", chosen.values(), ids=list(chosen))


def takes_distances(index):
    return index.distances and "metric" in index.parameters


def close(value, rel=1e-9):
    return pytest.approx(
        value, rel=rel, abs=1e-11 if abs(value) > 1e-6 else 0, nan_ok=True
    )


def precomputed(index, n_features):
    """Return the keywords with which `index` reads distances."""
    extra = {"n_features": n_features} if "n_features" in index.parameters else {}
    return {"metric": "precomputed", **extra}


def expected_failed_checks(estimator):
    """Name the checks of scikit-learn that take predict_proba for a classifier's."""
    if not (
        hasattr(estimator, "predict_proba") and get_tags(estimator).input_tags.sparse
    ):
        return {}
    names = ["check_estimator_sparse_array", "check_estimator_sparse_matrix"]
    return dict.fromkeys(
        names, "It expects one column of probabilities for each class."
    )
