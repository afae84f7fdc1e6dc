"""Each cluster in words, with its most typical rows."""

from numbers import Integral

import numpy as np
from scipy import sparse
from sklearn.utils import check_scalar

from .._data.columns import as_table
from .._data.labelling import Labelling
from .._data.lazy import labelled_sample
from .._data.sampling import Drawn
from .._distance.kernels import dense, unit_rows
from .._metrics.engine import ratio
from .._utils.docs import documented
from .._utils.memory import rows_within
from .._utils.typing import Array, Data, Table
from .._utils.validation import plain_sparse
from .features import Amount, Marks, read_features
from .traits import Ranked, Traits, as_marks, of_marks

# Larger data is described from a sample of this many rows, or this many values.
DESCRIBED_ROWS, DESCRIBED_VALUES = 100_000, 2_500_000


@documented
def describe_clusters(
    X: Data,
    labels: Data,
    *,
    feature_names: Data = None,
    sample_weight: Data = None,
    max_features: int | None = None,
    n_typical: int = 3,
) -> dict[str, Array]:
    """Say what sets each cluster apart from the other rows, in the data's own terms.

    Only differences that are sizeable, and that chance does not explain, are named.
    Large data is described from a sample of every cluster, with exact sizes. Noise rows
    are left out. Read more in :ref:`describing`.

    Parameters
    ----------
    X : DataFrame, array, sparse matrix or sequence of str
        Any columns about the rows, in their original units, whether or not they were
        clustered: numbers, categories, dates and texts, with gaps. The columns of a
        sparse matrix are terms. Dask data stays on its workers.
    %(labels)s
    feature_names : sequence of str, default=None
        The columns' names, if `X` has none.
    %(weights)s
    max_features : int, default=None
        The most features to name for a cluster: by default 4 columns, or 6 terms.
    n_typical : int, default=3
        The most typical rows to find for a cluster.

    Returns
    -------
    table : dict of ndarray of shape (n_clusters,)
        In sorted label order, ready for ``pandas.DataFrame``:

        - ``label``
        - ``cardinality``: the number of rows, or their total weight.
        - ``share``: that, over the same for all rows with the noise.
        - ``features``: a list of names of columns or terms, the most telling first.
        - ``description``: a sentence that sets them against the other clusters' rows.
        - ``typical_rows``: an array of positions in `X`, the most typical first.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import describe_clusters
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> print(describe_clusters(X, y, max_features=1)["description"][0])
    petal length (cm) low: mean 1.46 against 4.91
    """
    check_scalar(n_typical, "n_typical", Integral, min_val=0)
    if max_features is not None:
        check_scalar(max_features, "max_features", Integral, min_val=1)
    X = plain_sparse(as_table(X))
    size = rows_within(X, DESCRIBED_VALUES, DESCRIBED_ROWS)
    whole, drawn, table = labelled_sample(X, labels, sample_weight, size)
    if not (features := read_features(table, feature_names)):
        raise ValueError("X has no column of numbers, categories or text to describe.")
    described = describe(features, whole, drawn, max_features, n_typical)
    del described["phrases"]
    if sample_weight is None:
        described["cardinality"] = whole.sizes.astype(int)
    return described


def describe(
    read: list[Amount | Marks],
    whole: Labelling,
    drawn: Drawn,
    max_features: int | None = None,
    n_typical: int = 3,
) -> Table:
    """Describe the clusters of `whole` by the features of the rows `drawn`."""
    found = Labelling(drawn.codes, drawn.weights)
    # Whole weights are repeated rows. Others are a survey's, and add no evidence.
    rows: Array = np.bincount(drawn.codes, drawn.given)
    if (drawn.given % 1).any():
        rows = rows**2 / np.bincount(drawn.codes, drawn.given**2)
    features = [
        part
        for feature in read
        for part in (as_marks(feature) if isinstance(feature, Amount) else [feature])
    ]
    n_tests = sum(len(getattr(feature, "levels", "ab")) for feature in features)
    traits, oddness = [], np.zeros(len(drawn.codes))
    for feature in features:
        if isinstance(feature, Marks):
            traits.append(of_marks(feature, found, rows, n_tests))
            odd = _oddness_of_marks(feature, found)
        else:
            ranked = Ranked(feature, found)
            traits.append(ranked.traits(rows, n_tests))
            odd = _oddness_of_ranks(ranked.ranks, found)
        # The features that set a cluster apart count most for being typical of it.
        oddness += (
            odd * (0.1 + traits[-1].strengths.max(axis=0, initial=0))[found.codes]
        )
    terms = [isinstance(feature, Marks) and feature.are_terms for feature in features]
    limit = max_features or (6 if any(terms) else 4)
    chosen = [_phrases(traits, terms, c, limit) for c in range(found.k)]
    plain = "nothing sets it apart" if found.k > 1 else "there is no other cluster"
    phrases = [own or [plain] for _, own in chosen]
    typical = (
        drawn.rows[m[np.argsort(oddness[m], kind="stable")[:n_typical]]]
        for m in found.members
    )
    return {
        "label": whole.classes,
        "cardinality": whole.sizes,
        "share": whole.sizes / (whole.total + whole.noise_weight),
        "features": np.fromiter((names for names, _ in chosen), object),
        "phrases": np.fromiter(phrases, object),
        "description": np.array(["; ".join(own) for own in phrases], dtype=object),
        "typical_rows": np.fromiter(typical, object),
    }


def _oddness_of_ranks(ranks: Array, found: Labelling) -> Array:
    known = ~np.isnan(ranks)
    means = ratio(
        found.sum_by_cluster(np.nan_to_num(ranks)), found.sum_by_cluster(known)
    )
    return np.where(known, 2 * np.abs(ranks - means[found.codes]), 1)


def _oddness_of_marks(marks: Marks, found: Labelling) -> Array:
    """Return how little of its cluster's levels or terms each row has."""
    values = sparse.coo_array(unit_rows(marks.values.astype(float)))
    means = dense(found.indicator(slice(None)) @ values.tocsc()) / found.sizes[:, None]
    means = unit_rows(means) if marks.are_terms else means
    alike = np.bincount(
        values.row,
        values.data * means[found.codes[values.row], values.col],
        len(found.codes),
    )
    return alike if marks.levels == ["missing"] else 1 - alike


def _phrases(
    traits: list[Traits], terms: list[bool], c: int, limit: int
) -> tuple[list[str], list[str]]:
    """Return a cluster's most telling features, and what is said of them."""
    ranking = [
        (-own[j], i, j)
        for i, own in enumerate(found.strengths[:, c].round(9) for found in traits)
        if own.any()
        for j in np.argsort(-own, kind="stable")[: limit if terms[i] else 1]
        if own[j] > 0
    ]
    chosen: dict[str, tuple[int, int]] = {}
    for _, i, j in sorted(ranking):
        if len(chosen) < limit:
            chosen.setdefault(traits[i].names[j], (i, j))
    phrases = [traits[i].phrase(j, c) for i, j in chosen.values() if not terms[i]]
    if words := [name for name, (i, _) in chosen.items() if terms[i]]:
        phrases.insert(0, f"top terms: {', '.join(words)}")
    return list(chosen), phrases
