"""Distances from a few rows to many, and exact nearest neighbours."""

import numpy as np
from scipy.spatial import KDTree

from ._rows import Rows
from ._spaces import Space, dense
from ._threads import map_tasks, slices
from ._typing import Array, Matrix

_ORDER = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}


class Panel:
    """The rows at the positions `among`, ready to be measured against."""

    def __init__(self, space: Space, among: Array) -> None:
        self.space, self.among = space, among
        step = len(among) if space.can_hold(len(among)) else space.tile_rows
        self.parts = parts = slices(len(among), step)
        self.block = space.preparer(len(among), lambda i: space.take(among[parts[i]]))

    def bands(self, n_queries: int) -> list[slice]:
        """Cut queries into bands whose distances take little memory."""
        step = max(2**17 // len(self.among), min(64, 2**22 // len(self.among)))
        return slices(n_queries, min(step, self.space.tile_rows))

    def distances(self, index: Array, source: Matrix = None) -> Array:
        """Return the distances from rows `index` of the data, or of `source`."""
        queries = self.space.take(index, source)
        tiles = [
            self.space.between(queries, self.block(i)) for i in range(len(self.parts))
        ]
        return tiles[0] if len(tiles) == 1 else np.hstack(tiles)


def nearest(
    rows: Rows, among: Array, index: Array, count: int, source: Matrix = None
) -> tuple[Array, Array]:
    """Return sorted distances to the `count` nearest of `among`, and places in it.

    The queries are rows `index` of the data, or of `source`. A row that is among the
    candidates finds itself. A tree serves few dimensions, and tiles the rest.
    """
    count = min(count, len(among))
    if rows.is_plain(*_ORDER) and rows.n_features <= 10:
        tree, bands = KDTree(dense(rows[among])), slices(len(index), 2048)

        def query(band: slice) -> tuple[Array, Array]:
            points = dense(rows[index[band]]) if source is None else source[index[band]]
            return tree.query(
                points, np.arange(1, count + 1), p=_ORDER[str(rows.metric)]
            )

    else:
        panel = Panel(rows.space, among)
        bands = panel.bands(len(index))

        def query(band: slice) -> tuple[Array, Array]:
            distances = panel.distances(index[band], source)
            places = np.argpartition(distances, count - 1)[:, :count]
            distances = np.take_along_axis(distances, places, axis=1)
            order = np.argsort(distances)
            return np.sort(distances), np.take_along_axis(places, order, axis=1)

    distances, places = zip(*map_tasks(query, bands), strict=True)
    return np.vstack(distances), np.vstack(places)


def nearest_row(rows: Rows, among: Array, index: Array) -> Array:
    """Return, for each of the rows `index`, the nearest of the rows `among`."""
    return among[nearest(rows, among, index, 1)[1][:, 0]]
