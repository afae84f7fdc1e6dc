"""Rows in blocks, which are one array in memory or many on a Dask cluster."""

import copy
import re
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from .._utils.memory import slices
from .._utils.typing import Array, Data
from .._utils.validation import frame_names, is_lazy
from .columns import stack_rows

# Partial results are merged this many at a time.
FAN_IN = 8
# The names of the tasks with which Dask moves the rows of a frame between its blocks.
SHUFFLES = re.compile("(disk|task|simple|p2p)shuffle|(hash|broadcast)-?join")


def add(*values: Any) -> Any:
    """Merge partial results: tuples and lists item by item, and the rest by ``+``."""
    if type(values[0]) in (tuple, list):
        return type(values[0])(add(*items) for items in zip(*values, strict=True))
    return reduce(lambda a, b: a + b, values)


def _check_row_order(parts: list) -> None:
    """Refuse blocks whose rows may come in another order in each computation."""
    from dask.core import get_dependencies
    from dask.utils import key_split

    graph = dict(parts[0].dask)
    for key in graph:
        # A persisted block keeps the name of its task, but depends on nothing.
        if SHUFFLES.search(key_split(key)) and get_dependencies(graph, key):
            raise ValueError(
                "This Dask data comes from a shuffle, such as merge, groupby, "
                "sort_values or set_index. The order of its rows can change each time "
                "that it is computed, so they cannot be paired with labels. Call "
                "frame = frame.persist() first, and take X and the labels from that."
            )


def _with_columns(block: Data, names: list) -> Data:
    return block if list(block.columns) == names else block[names]


def _blocks(X: Data) -> tuple[list, list[int]]:
    """Return a Dask collection's delayed blocks of whole rows, and their lengths."""
    import dask

    if hasattr(X, "dims"):  # xarray
        X = X.data
    if hasattr(X, "chunks"):
        X = X.rechunk(dict.fromkeys(range(1, X.ndim), -1))
        parts, lengths = list(X.to_delayed().ravel()), X.chunks[0]
    else:
        parts, lengths = X.to_delayed(), np.nan
    _check_row_order(parts)
    if np.isnan(lengths).any():
        lengths = dask.compute(*map(dask.delayed(len), parts))
    if names := frame_names(X):
        # After arithmetic, the blocks' columns can be in another order than Dask says.
        parts = [dask.delayed(_with_columns)(part, names) for part in parts]
    return parts, list(lengths)


def _rows_between(values: Data, start: int, stop: int) -> Data:
    """Return a run of rows in their own container, which may know their order."""
    return _safe_indexing(values, slice(start, stop))


def _aligned(column: Data, lengths: list[int]) -> list:
    """Cut one value a row into blocks of these lengths."""
    import dask

    if column is None or np.isscalar(column):
        return [column] * len(lengths)
    parts, own = _blocks(column) if is_lazy(column) else ([column], [len(column)])
    if sum(own) != sum(lengths):
        raise ValueError(
            "X and its labels or weights have inconsistent numbers of rows: "
            f"{sum(lengths)} and {sum(own)}."
        )
    ends = list(pairwise(np.cumsum([0, *lengths]).tolist()))
    if not is_lazy(column):
        blocks = (_rows_between(column, start, stop) for start, stop in ends)
        return [dask.delayed(block, traverse=False) for block in blocks]
    if own == lengths:
        return parts
    sources = list(zip(parts, pairwise(np.cumsum([0, *own]).tolist()), strict=True))
    return [
        dask.delayed(stack_rows)(
            [
                dask.delayed(_rows_between)(part, max(start - first, 0), stop - first)
                for part, (first, last) in sources
                if max(start, first) < min(stop, last)
            ]
        )
        for start, stop in ends
    ]


class Stream:
    """A table, and columns with one value for each of its rows, cut alike.

    The functions that it calls get the position of a block's first row, the block of
    the table and of each column, and then the shared arguments.
    """

    def __init__(self, X: Data, *columns: Data) -> None:
        self.lazy = is_lazy(X)
        if self.lazy:
            import dask.array  # noqa: F401

            parts, lengths = _blocks(X)
            every = zip(parts, *(_aligned(c, lengths) for c in columns), strict=True)
            self.parts = [part for part, n in zip(every, lengths, strict=True) if n]
            self.lengths = [n for n in lengths if n]
            self.all_lengths = lengths
            if not self.parts:
                raise ValueError("X has no rows.")
        else:
            loaded = (c.compute() if is_lazy(c) else c for c in columns)
            self.parts, self.lengths = [(X, *loaded)], [np.shape(X)[0]]
        self.starts, self.n_rows = np.cumsum([0, *self.lengths]), sum(self.lengths)

    def without_table(self) -> "Stream":
        """Return the columns with None for the table, which is then not read."""
        other = copy.copy(self)
        other.parts = [(None, *part[1:]) for part in self.parts]
        return other

    def without_columns(self) -> "Stream":
        """Return the table alone."""
        other = copy.copy(self)
        other.parts = [part[:1] for part in self.parts]
        return other

    def _calls(self, func: Callable, shared: tuple) -> list:
        if self.lazy:
            import dask

            # Whatever the blocks share is sent once, and not searched for collections.
            func, once = dask.delayed(_call), dask.delayed(_Shared(func, shared))
        else:
            func, once = _call, _Shared(func, shared)
        starts = self.starts[:-1].tolist()
        return [
            func(once, s, *part) for s, part in zip(starts, self.parts, strict=True)
        ]

    def reduce(self, func: Callable, *shared: Any) -> Any:
        """Return the sum, by `add`, of what `func` gives for each block."""
        results = self._calls(func, shared)
        if not self.lazy:
            return results[0]
        from dask import delayed

        while len(results) > 1:
            results = [delayed(add)(*results[s]) for s in slices(len(results), FAN_IN)]
        return results[0].compute()

    def map(
        self, func: Callable, *shared: Any, dtype: Any = np.int32, shape: tuple = ()
    ) -> Data:
        """Return the value of this shape that `func` gives each row, lazily or not."""
        results = self._calls(func, shared)
        if not self.lazy:
            return results[0]
        import dask.array as da

        pairs = zip(results, self.lengths, strict=True)
        labels = da.concatenate(
            [da.from_delayed(r, (n, *shape), dtype) for r, n in pairs]
        )
        # Empty blocks are put back, so that the labels can join the table.
        return labels.rechunk((tuple(self.all_lengths), *shape))

    def take(self, index: Array) -> Data:
        """Return some rows of the table, in this order."""
        if not self.lazy:
            return _safe_indexing(self.parts[0][0], index)
        import dask

        order = np.argsort(index, kind="stable")
        wanted = np.split(index[order], index[order].searchsorted(self.starts[1:-1]))
        taken = dask.compute(
            *(
                dask.delayed(_take)(part[0], some - start)
                for part, some, start in zip(
                    self.parts, wanted, self.starts, strict=False
                )
                if len(some)
            )
        )
        if not isinstance(taken[0], np.ndarray):
            return _safe_indexing(stack_rows(taken), np.argsort(order))
        rows = np.empty((len(index), *taken[0].shape[1:]), np.result_type(*taken))
        ends = np.cumsum([len(block) for block in taken])
        for block, places in zip(taken, np.split(order, ends[:-1]), strict=True):
            rows[places] = block
        return rows


class _Shared:
    def __init__(self, func: Callable, args: tuple) -> None:
        self.func, self.args = func, args


def _call(shared: _Shared, *block: Any) -> Any:
    return shared.func(*block, *shared.args)


def _take(X: Data, index: Array) -> Data:
    if sparse.issparse(X):
        raise ValueError("Dask data must have dense blocks.")
    return _safe_indexing(X, index)
