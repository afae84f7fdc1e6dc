"""The default criterion's rules, on small tables of results."""

import numpy as np
import pytest

from skclustereval._criteria.auto.choice import choose
from skclustereval._criteria.auto.valleys import support_of


def table(quality, valleys=None, has_groups=True, dense=False, **columns):
    counts = np.arange(1, len(quality) + 1)
    valleys = np.ones(len(quality)) if valleys is None else valleys
    results = {
        "n_clusters": counts,
        "n_tested": counts,
        "n_distinct": counts,
        "noise_fraction": 0,
        "score": quality,
        "quality": quality,
        "valleys": valleys,
        "support": valleys,
        "weakest_valley": 0.5,
        "sample_assortativity": 0.99,
        "has_groups": has_groups,
        "dense": dense,
        "agreement": np.nan,
    }
    return {k: np.broadcast_to(v, counts.shape) for k, v in (results | columns).items()}


@pytest.mark.parametrize(
    "results, best, reason",
    [
        (table([0, 0.2, 0.3], has_groups=False), 0, "No natural groups"),
        (
            table([0, 0.2, 0.3], has_groups=False, score=[np.nan, 0.2, 0.3]),
            2,
            "best allowed partition",
        ),
        (
            table([0, 0.2], has_groups=False, noise_fraction=[0.9, 0]),
            1,
            "best allowed partition",
        ),
        (table([0, 0.4, 0.3], [1, 1.5, 2.5]), 1, "highest quality, 0.4"),
        (table([0, 0.4, 0.39], [1, 1.5, 2.5]), 2, "within 4%"),
        (table([0, 0.39, 0.4], [1, 1.5, 1.5]), 2, "highest quality"),
        (table([0, 0.4, 0.1], [1, 1.5, 2.5], dense=True), 2, "low-density"),
        (table([0, 0.4, 0.1], [1, 0.5, 0.2], dense=True), 1, "highest quality"),
        (table([0, 0.4, 0.1], [1, 1.5, 2.5], weakest_valley=1), 1, "highest quality"),
        (
            table(
                [0, 0.4, 0.1], [1, 1.5, 2.5], weakest_valley=1, sample_assortativity=0.8
            ),
            2,
            "Noise lowers",
        ),
        (
            table(
                [0, 0.4, 0.1],
                [1, 1.5, 2],
                dense=True,
                weakest_valley=[0, 1, -0.2],
                sample_assortativity=[0, 1, 0.98],
            ),
            1,
            "highest quality",
        ),
        (table([0, 0.4, 0.35], agreement=[np.nan, 0.5, 0.9]), 2, "methods agree"),
        (table([0, 0.4, 0.3], score=[0, np.nan, 0.3]), 2, "highest quality, 0.3"),
    ],
)
def test_the_rules(results, best, reason):
    choice = choose(results, 0.04)
    assert choice.best == best
    assert reason in choice.reason


def test_a_spare_cluster_supports_the_candidate_without_it():
    results = table([0, 0.3, 0.2, 0.1], [1, 1.5, 1, 2], n_distinct=[1, 2, 2, 3])
    assert list(support_of(results, True)) == [1, 1.5, 2, 2]
    assert list(support_of(results, False)) == [1, 1.5, 1, 2]
