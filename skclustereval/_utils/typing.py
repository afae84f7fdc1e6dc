"""Type aliases shared by the package."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# What users hold: arrays, lists, data frames and sparse matrices share no base class.
Data: TypeAlias = Any
# A NumPy array or a SciPy CSR array.
Matrix: TypeAlias = Any
# Estimators are duck-typed.
Estimator: TypeAlias = Any

Selection: TypeAlias = slice | Array
Metric: TypeAlias = str | Callable[..., float]
Params: TypeAlias = dict[str, Any]
Distance: TypeAlias = tuple[Metric, Params]
Seed: TypeAlias = int | np.random.RandomState | None
Noise: TypeAlias = Literal["penalize", "ignore", "cluster"]
Average: TypeAlias = Literal["weighted", "macro", "min"]
Projection: TypeAlias = Literal["samples", "major_axis"]
Table: TypeAlias = dict[str, Array]
