"""Everything that a report says of a clustering, before any of it is laid out."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils import _safe_indexing

from .._cluster.cuts import N_COLUMNS
from .._data.columns import (
    as_table,
    column_names,
    holds_vectors,
    raw_column,
    raw_columns,
    unpacked,
)
from .._data.dataset import Dataset
from .._data.kinds import CODED, Column, read_column
from .._data.labelling import Labelling
from .._data.partition import MAX_PAIRED_CLUSTERS, Partition, Undefined
from .._data.words import TERMS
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
from .arrangement import FEW, by_trouble, similar_groups
from .boundaries import Judged
from .curves import selection_curves
from .description import describe
from .features import Amount, Marks, holds_phrases, read_features
from .outcomes import Outcome, outcomes_of
from .profile import profile_of
from .projection import projection
from .ranking import Ranking
from .relations import linkage_of_means
from .summary import least_separated
from .text import format_amounts
from .trust import are_outliers, weakest_structures
from .verdict import ADVICE, verdict_of

# The rows that are judged, or this many for each cluster; those drawn; those described.
CHECKED_ROWS, JUDGED_EACH, DRAWN_ROWS, REPORTED_ROWS = 3_000, 16, 3_000, 20_000
# The columns shown of a typical row.
N_SHOWN = 6
# More clusters than this are listed by size, and not by similarity.
MOST_GROUPED = 1_000


class Noise(NamedTuple):
    """The rows that are in no cluster."""

    n_rows: float
    share: float
    features: list[str]
    phrases: list[str]


class Context(NamedTuple):
    """What is known of a partition beyond its rows and labels."""

    index: Data = None  # of a pandas frame
    outcomes: Collection[str] = ()  # the columns that did not make the clusters
    categorical: Collection[str] = ()  # the columns whose numbers are codes
    search: Estimator = None
    structure: str = "untested"
    encoding: Table | None = None  # the summary of a TableEncoder before the clusterer
    stability: Array | None = None


@dataclass
class Findings:
    """The numbers and words of a report."""

    verdict: list[str]
    structure: str
    clusters: Table
    phrases: list[list[str]]  # for each cluster, the parts of its description
    groups: list[list[int]]  # the clusters in the order to show them, similar together
    noise: Noise | None
    outcomes: list[Outcome]
    boundaries: Table
    row_names: list[list[str]]  # for each cluster, those of its typical rows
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
    if len(columns) == 1 and holds_phrases(columns[0], alone=True):
        return TfidfVectorizer(**TERMS).fit_transform(columns[0].strings()), "cosine"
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
    # Names belong to the table that lacks its own. If both do, they have one meaning.
    if names is not None and not frame_names(data) and data.shape[1:] == (len(names),):
        return [(data, names)]
    # Columns without names say nothing to a reader, and `data` has the real values.
    named = (frame_names(own) or []) if names is None or own is None else list(names)
    given = column_names(data) if frame_names(data) else []
    new = [
        j for j, name in enumerate(named) if isinstance(name, str) and name not in given
    ]
    if new and not sparse.issparse(own := plain_sparse(as_table(own))):
        new = [j for j in new if not holds_vectors(raw_column(own, j))]
    if not new:
        return [(data, None)]
    return [(data, None), (_safe_indexing(own, new, axis=1), [named[j] for j in new])]


def unused_columns(X: Data, names: Data, data: Data) -> list[str]:
    """Return the columns of `data` that `X` lacks, if both have names."""
    used = frame_names(X) if names is None else names
    if data is None or used is None or not frame_names(data):
        return []
    own = column_names(data)
    others = [name for name in own if name not in set(map(str, used))]
    # Without any column in common, X may be `data` after a PCA, unless it is wider.
    if len(others) == len(own) and len(own) >= len(used):
        return []
    # A column "plan" is still in use if X has an indicator "plan_paid".
    return [name for name in others if not any(name in str(one) for one in used)]


def find(
    part: Partition,
    seen: tuple[Data, Data],
    tables: list[tuple[Data, Data]],
    context: Context,
) -> Findings:
    """Judge and describe a partition. `seen` is its data, with the columns' names."""
    if not part.k:
        raise ValueError("There is nothing to report: all rows are noise.")
    drawn = part.draw(REPORTED_ROWS, np.random.RandomState(0))
    features = _read(tables, drawn.rows, context)
    ranking = Ranking(features, drawn)
    clusters = describe(ranking, part, drawn)
    size = max(CHECKED_ROWS, JUDGED_EACH * part.k)
    phrases = list(clusters.pop("phrases"))
    if not features:
        clusters["description"][:] = "pass data to describe it"
        phrases = [[text] for text in clusters["description"]]
    clusters |= {
        "silhouette": np.full(part.k, np.nan),
        "separation": np.full(part.k, np.nan),
        "nearest_cluster": np.full(part.k, None),
    }
    groups = [by_trouble(part.sizes, part.k).tolist()]
    with suppress(Undefined):
        part.check_defined()
        clusters["silhouette"] = cluster_silhouettes(part, size, 0)
        if part.k <= MAX_PAIRED_CLUSTERS:
            placed = _with_coordinates(part, size)
            clusters |= least_separated(placed)
            if FEW < part.k <= MOST_GROUPED:
                groups = similar_groups(linkage_of_means(placed))
    judged = Judged(part, size)
    clusters |= {
        "structure": weakest_structures(judged.table(), part.classes),
        "stability": np.full(part.k, np.nan)
        if context.stability is None
        else context.stability,
        "is_outlier": are_outliers(part),
    }
    structure = context.structure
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
    if context.index is None:
        remarks.append("Rows are numbered from 0.")
        row_names = [[f"#{row}" for row in own] for own in clusters["typical_rows"]]
    else:
        remarks.append("Rows are named by the index of the table.")
        row_names = [
            list(map(str, context.index[own])) for own in clusters["typical_rows"]
        ]
    if structure == "none":
        remarks.insert(0, ADVICE)
    profile = None
    if features and part.k > 1:
        profile = profile_of(features, found, ranking) | {"labels": part.classes}
    return Findings(
        verdict=verdict_of(part, structure, judged, clusters),
        structure=structure,
        clusters=clusters,
        phrases=phrases,
        groups=groups,
        noise=_noise(part, tables, context),
        outcomes=outcomes_of(
            [f for f in features if f.name in context.outcomes], drawn
        ),
        boundaries=judged.table(),
        row_names=row_names,
        typical=typical,
        texts=texts,
        scatter=scatter,
        profile=profile,
        curve=None if context.search is None else selection_curves(context.search),
        remarks=remarks,
        encoding=context.encoding,
    )


def _read(
    tables: list[tuple[Data, Data]], rows: Array, context: Context
) -> list[Amount | Marks]:
    return [
        feature
        for table, names in tables
        for feature in read_features(
            _safe_indexing(table, rows), names, context.categorical
        )
    ]


def _noise(
    part: Partition, tables: list[tuple[Data, Data]], context: Context
) -> Noise | None:
    """Describe the noise rows as if they were a cluster."""
    if not part.noise_weight:
        return None
    sides = Labelling(part.is_noise.astype(int), part.row_weights)
    drawn = sides.draw(CHECKED_ROWS, np.random.RandomState(0))
    described = describe(
        Ranking(_read(tables, drawn.rows, context), drawn), sides, drawn
    )
    features, phrases = described["features"][1], described["phrases"][1]
    return Noise(part.noise_weight, part.noise_fraction, features, phrases)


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
            texts |= (
                {name}
                if holds_phrases(column, len(table.shape) == 1 or table.shape[1] == 1)
                else set()
            )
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
