"""Everything that a report says of a clustering, before any of it is laid out."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils import _safe_indexing

from .._cluster.cuts import N_COLUMNS
from .._data.columns import (
    as_table,
    column_names,
    holds_vectors,
    raw_columns,
    unpacked,
)
from .._data.dataset import Dataset
from .._data.kinds import CODED, Column, read_column
from .._data.labelling import Labelling
from .._data.partition import MAX_PAIRED_CLUSTERS, Partition, Undefined
from .._distance.embedding import as_points
from .._metrics.silhouette import cluster_silhouettes
from .._utils.typing import Array, Data, Estimator, Metric, Params, Table
from .._utils.validation import (
    check_in_memory,
    check_same_order,
    check_weights,
    frame_names,
    plain_sparse,
    row_index,
)
from .boundaries import Judged
from .curves import selection_curves
from .description import describe
from .features import read_features
from .profile import profile_of
from .projection import projection
from .summary import least_separated
from .text import format_amounts
from .verdict import verdict_of

# The rows that are judged, or this many for each cluster; those drawn; those described.
CHECKED_ROWS, JUDGED_EACH, DRAWN_ROWS, REPORTED_ROWS = 3_000, 16, 3_000, 20_000
# The columns shown of a typical row.
N_SHOWN = 6


@dataclass
class Findings:
    """The numbers and words of a report."""

    verdict: list[str]
    structure: str
    clusters: Table
    phrases: list[list[str]]  # for each cluster, the parts of its description
    boundaries: Table
    typical: list[dict[str, list[str]]]  # for each cluster, its rows' cells by column
    texts: set[str]  # the columns that hold phrases
    scatter: Params
    profile: Params | None
    curve: Params | None
    remarks: list[str]
    encoding: Table | None  # the summary of a TableEncoder before the clusterer


def default_metric(X: Data) -> tuple[Data, Metric]:
    """Return the rows to measure, and by what: words, mixed columns or numbers."""
    X = plain_sparse(unpacked(as_table(X)))
    if sparse.issparse(X):
        return X, "euclidean"
    columns = [read_column(raw) for raw in raw_columns(X)]
    if len(columns) == 1 and columns[0].kind == "text":
        return TfidfVectorizer().fit_transform(columns[0].strings()), "cosine"
    numeric = all(
        c.kind in ("number", "flag") and not np.isnan(c.values).any() for c in columns
    )
    return X, "euclidean" if numeric else "gower"


def as_counts(sample_weight: Data, X: Data) -> Array | None:
    """Return weights that a reader can take for rows: a survey's get a mean of 1."""
    if sample_weight is None:
        return None
    check_same_order(X=row_index(X), sample_weight=row_index(sample_weight))
    weights = check_weights(sample_weight, as_table(X).shape[0])
    return weights / weights.mean() if (weights % 1).any() else weights


def tables_of(
    own: Data, names: Data, data: Data, n_rows: int, index: Data
) -> list[tuple[Data, Data]]:
    """Return what describes the clusters: `data`, and what `own` adds to it."""
    if data is None:
        return [] if own is None else [(plain_sparse(as_table(own)), names)]
    check_in_memory(data, "A report")
    check_same_order(X=index, data=row_index(data))
    if (data := plain_sparse(as_table(data))).shape[0] != n_rows:
        raise ValueError(f"data must have the {n_rows} rows of X, not {data.shape[0]}.")
    if names is not None and own is not None:
        return [(data, None), (plain_sparse(as_table(own)), names)]
    # Columns without names say nothing to a reader.
    named = frame_names(own) or []
    new = [
        j
        for j, name in enumerate(named)
        if str(name) not in column_names(data) and isinstance(name, str)
    ]
    new = [j for j in new if not holds_vectors(_safe_indexing(own, j, axis=1))]
    return [(data, None), *([(_safe_indexing(own, new, axis=1), None)] if new else [])]


def find(
    part: Partition,
    seen: tuple[Data, Data],
    tables: list[tuple[Data, Data]],
    search: Estimator = None,
    structure: str = "untested",
    encoding: Table | None = None,
) -> Findings:
    """Judge and describe a partition. `seen` is its data, with the columns' names."""
    if not part.k:
        raise ValueError("There is nothing to report: all rows are noise.")
    drawn = part.draw(REPORTED_ROWS, np.random.RandomState(0))
    features = [
        feature
        for table, names in tables
        for feature in read_features(_safe_indexing(table, drawn.rows), names)
    ]
    clusters, size = (
        describe(features, part, drawn),
        max(CHECKED_ROWS, JUDGED_EACH * part.k),
    )
    phrases = list(clusters.pop("phrases"))
    if not features:
        clusters["description"][:] = "pass data to describe it"
        phrases = [[text] for text in clusters["description"]]
    clusters |= {
        "silhouette": np.full(part.k, np.nan),
        "separation": np.full(part.k, np.nan),
        "nearest_cluster": np.full(part.k, None),
    }
    with suppress(Undefined):
        part.check_defined()
        clusters["silhouette"] = cluster_silhouettes(part, size, 0)
        if part.k <= MAX_PAIRED_CLUSTERS:
            clusters |= least_separated(_with_coordinates(part, size))
    judged = Judged(part, size)
    if structure == "untested":
        structure = judged.structure()
    metric, params = part.data.asked
    scatter = projection(seen[0], part, seen[1], "auto", DRAWN_ROWS, 0, metric, params)
    typical, texts = _typical(tables, clusters)
    found = Labelling(drawn.codes, drawn.weights)
    remarks = [
        f"{what} from about {n:,} rows, sampled from every cluster."
        for what, n in (
            ("Descriptions are", REPORTED_ROWS),
            ("Silhouettes are estimated", size),
        )
        if n < len(part.kept) and part.k > 1
    ]
    return Findings(
        verdict_of(part, structure, judged, search),
        structure,
        clusters,
        phrases,
        judged.table(),
        typical,
        texts,
        scatter,
        profile_of(features, found) | {"labels": part.classes}
        if features and part.k > 1
        else None,
        None if search is None else selection_curves(search),
        remarks,
        encoding,
    )


def _with_coordinates(part: Partition, size: int) -> Partition:
    """Return the partition, or a sample in coordinates that follow its distance."""
    if part.data.kernel.is_plain("euclidean") or (
        part.data.sparse and part.data.has_coordinates
    ):
        return part
    sample = part.sample(size, 0)
    points = as_points(
        sample.data.kernel, sample.kept, N_COLUMNS, np.random.default_rng(0)
    )
    return Partition(
        Dataset(points, sample.weights[sample.kept]),
        part.classes[sample.codes[sample.kept]],
    )


def _typical(
    tables: list[tuple[Data, Data]], clusters: Table
) -> tuple[list[dict[str, list[str]]], set[str]]:
    """Return the cells of each cluster's typical rows, and the columns of phrases."""
    rows, cells, texts = (
        np.concatenate(list(clusters["typical_rows"])),
        dict[str, list[str]](),
        set(),
    )
    for table, names in tables:
        if sparse.issparse(table) or unpacked(table) is not table:
            continue
        for name, raw in zip(
            column_names(table, names), raw_columns(table), strict=True
        ):
            if holds_vectors(raw):
                continue
            column = read_column(raw)
            texts |= {name} if column.kind == "text" else set()
            cells[name] = _cells(column, rows)
    ends, typical = np.cumsum([len(own) for own in clusters["typical_rows"]]), []
    for features, own, end in zip(
        clusters["features"], clusters["typical_rows"], ends, strict=True
    ):
        wanted = dict.fromkeys(
            [*sorted(texts), *(name for name in features if name in cells), *cells]
        )
        shown = list(wanted)[
            : N_SHOWN
            if not texts
            else len(texts) + sum(name in cells for name in features)
        ]
        typical.append({name: cells[name][end - len(own) : end] for name in shown})
    return typical, texts


def _cells(column: Column, rows: Array) -> list[str]:
    """Return some rows' values as text."""
    names = ("false", "true") if column.kind == "flag" else column.type.categories

    def text(value: float) -> str:
        if np.isnan(value):
            return ""
        if column.kind in ("flag", *CODED):
            return names[int(value)]
        return format_amounts(np.array([value]), column.kind, 5)[0]

    return [text(value) for value in column.values[rows]]
