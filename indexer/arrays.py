"""Names for the arrays that pass between modules, and the one helper that several share."""

from typing import Any, TypeAlias

import numpy as np

Grey: TypeAlias = np.ndarray[Any, np.dtype[Any]]
"""A uint8 picture of shape (height, width)."""

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]


def runs(mask: Array) -> Array:
    """The (start, stop) of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
