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
from .._utils.docs import documented
from .._utils.memory import rows_within
from .._utils.typing import Array, Data, Table
from .._utils.validation import plain_sparse
from .features import Marks, read_features
from .ranking import Ranking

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

    Only sizeable differences are named, and only one of several correlated columns. If
    the columns made the clusters, they will differ even where there are no real groups.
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
        The most features to name for a cluster: by default 4 columns, or 6 terms, and
        then also what parts it from the most similar cluster.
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
    described = describe(
        Ranking(features, drawn), whole, drawn, max_features, n_typical
    )
    del described["phrases"]
    if sample_weight is None:
        described["cardinality"] = whole.sizes.astype(int)
    return described


def describe(
    ranking: Ranking,
    whole: Labelling,
    drawn: Drawn,
    max_features: int | None = None,
    n_typical: int = 3,
) -> Table:
    """Describe the clusters of `whole` by the features of the rows `drawn`."""
    found = ranking.found
    oddness = np.zeros(len(drawn.codes))
    for feature, traits in zip(ranking.features, ranking.traits, strict=True):
        if isinstance(feature, Marks):
            odd = _oddness_of_marks(feature, found)
        else:
            distances = 2 * np.abs(feature.ranks - feature.mean_ranks()[found.codes])
            odd = np.nan_to_num(distances, nan=1)
        # The features that set a cluster apart count most for being typical of it.
        strongest = np.ravel(dense(traits.strengths.max(axis=0))) if traits.names else 0
        oddness += odd * (0.1 + strongest + np.zeros(found.k))[found.codes]
    chosen = [_phrases(ranking, c, max_features, whole.classes) for c in range(found.k)]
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


def _oddness_of_marks(marks: Marks, found: Labelling) -> Array:
    """Return how little of its cluster's levels or terms each row has."""
    values = sparse.coo_array(unit_rows(marks.values.astype(float)))
    means = (
        sparse.diags_array(1 / found.sizes)
        @ found.indicator(slice(None))
        @ values.tocsc()
    )
    means = sparse.csr_array(unit_rows(means) if marks.are_terms else means)
    means.sort_indices()
    alike: Array = np.zeros(len(found.codes))
    if values.nnz:
        usual = np.ravel(means[found.codes[values.row], values.col])
        alike = np.bincount(values.row, values.data * usual, len(alike))
    return alike if marks.levels == ["missing"] else 1 - alike


def _phrases(
    ranking: Ranking, c: int, max_features: int | None, labels: Array
) -> tuple[list[str], list[str]]:
    """Return a cluster's most telling features, and what is said of them."""
    picks = ranking.picks(c, max_features or (6 if any(ranking.are_terms) else 4))
    phrases = [
        ranking.traits[i].phrase(j, c) for i, j in picks if not ranking.are_terms[i]
    ]
    if words := [ranking.name(one) for one in picks if ranking.are_terms[one.feature]]:
        phrases.insert(0, f"top terms: {', '.join(words)}")
    if max_features is None and (contrast := ranking.contrast(c, picks, labels)):
        phrases.append(contrast)
    return [ranking.name(pick) for pick in picks], phrases
