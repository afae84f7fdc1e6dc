"""Asking about pairs of rows, and choosing again by the answers."""

import copy
import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score as ari

from skclustereval import ClusterReport, ClusterSearch, KSelector

# Three groups of two clusters each, so that 3 and 6 are both right.
CENTERS = [[x, y] for x in (0, 40, 80) for y in (0, 7)]
X, FINE = make_blobs(300, centers=CENTERS, random_state=0)
COARSE = FINE // 2


@pytest.fixture(scope="module")
def fitted():
    return KSelector(random_state=0).fit(X)


@pytest.fixture
def selector(fitted):
    return copy.deepcopy(fitted)


def answer(search, truth, n_rounds, lies=()):
    for i in range(n_rounds):
        ((a, b),) = search.ask()
        is_same = (truth[a] == truth[b]) != (i in lies)
        search.tell(**{"same" if is_same else "different": [(a, b)]})
    return search


@pytest.mark.parametrize("truth", [COARSE, FINE], ids=["coarse", "fine"])
@pytest.mark.parametrize(
    "search",
    [
        KSelector(),
        ClusterSearch(),
        KSelector(AgglomerativeClustering()),
        KSelector(DBSCAN()),
        KSelector(criterion="silhouette", param_range=range(2, 9)),
    ],
    ids=repr,
)
def test_answers_lead_to_the_level_that_the_user_means(search, truth):
    search = answer(search.set_params(random_state=0).fit(X), truth, 10)
    assert ari(truth, search.labels_) > 0.9
    assert_array_equal(search.predict(X), search.labels_)
    assert search.levels_[0] == search.best_index_
    assert search.results_["rank"][search.best_index_] == 1
    assert "answers" in search.reason_


def test_a_wrong_answer_is_outvoted(selector):
    assert ari(COARSE, answer(selector, COARSE, 12, lies=[0]).labels_) == 1


@pytest.mark.parametrize("unknown", [-1, None, np.nan])
def test_partial_labels(selector, unknown):
    labels = [f"kind {k}" for k in COARSE[:20]] + [unknown] * 280
    assert ari(COARSE, selector.tell(labels=labels).labels_) == 1
    assert selector.structure_ == "separated"
    assert "3 clusters" in ClusterReport.from_estimator(selector, X).html()


def test_a_candidate_that_is_no_level_can_win_after_pickling(selector):
    position = next(i for i, k in enumerate(selector.results_["n_clusters"]) if k == 7)
    assert position not in selector.levels_
    wanted = selector.candidate_labels_[position]
    loaded = pickle.loads(pickle.dumps(selector)).tell(labels=wanted)
    assert_array_equal(loaded.predict(X), wanted)
    assert loaded.predict_proba(X).shape == (300, 7)
    assert loaded.at_level(1).at_level(-1).n_clusters_ > 1


def test_answers_overrule_one_cluster():
    rows = np.random.default_rng(0).normal(size=(300, 2)) * [3, 1]
    selector = KSelector(random_state=0).fit(rows)
    assert selector.n_clusters_ == 1
    assert ari(rows[:, 0] > 0, answer(selector, rows[:, 0] > 0, 10).labels_) > 0.7
    assert selector.structure_ == "none"


def test_questions_do_not_repeat(selector):
    pairs = selector.ask(20)
    assert pairs.shape == (20, 2)
    assert len(np.unique(pairs)) == 40
    assert_array_equal(selector.ask(20), pairs)
    selector.tell(different=pairs)
    assert not {*map(tuple, pairs)} & {*map(tuple, selector.ask(20))}


def test_one_list_of_questions_is_enough(selector):
    pairs = selector.ask(10)
    is_same = COARSE[pairs[:, 0]] == COARSE[pairs[:, 1]]
    assert ari(COARSE, selector.tell(pairs[is_same], pairs[~is_same]).labels_) == 1


def test_fit_forgets_the_answers(selector, fitted):
    selector.tell(labels=COARSE).fit(X)
    assert_array_equal(selector.labels_, fitted.labels_)
    assert_array_equal(selector.ask(3), fitted.ask(3))


@pytest.mark.parametrize(
    "answers, message",
    [
        ({"same": (0, 1)}, "list of pairs"),
        ({"same": [(0.5, 1)]}, "list of pairs"),
        ({"different": [(0, 300)]}, "from 0 to 299"),
        ({"different": [(4, 4)]}, "with itself"),
        ({"labels": [0, 1]}, "each of the 300"),
    ],
)
def test_bad_answers(selector, answers, message):
    with pytest.raises(ValueError, match=message):
        selector.tell(**answers)


def test_too_many_questions():
    with pytest.raises(ValueError, match="the 6 pairs left"):
        KSelector().fit(X[:4]).ask(7)


def test_dask_data_takes_no_answers():
    selector = KSelector(random_state=0).fit(da.from_array(X, chunks=(100, 2)))
    for call in (selector.ask, selector.tell, lambda: selector.split_cluster(0, X)):
        with pytest.raises(ValueError, match="fitted in memory"):
            call()
