"""Names for the arrays that pass between modules, and the helpers that several share."""

from typing import Any, TypeAlias

import numpy as np

Grey: TypeAlias = np.ndarray[Any, np.dtype[Any]]
"""A uint8 picture of shape (height, width)."""

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]


def to_bytes(picture: Array) -> Grey:
    return np.minimum(np.maximum(picture + 0.5, 0), 255).astype(np.uint8)


def runs(mask: Array) -> Array:
    """The (start, stop) of each run of true values."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)


def quantile(values: Array, share: float) -> float:
    """As NumPy's, which spends twenty times as long on a small array."""
    ordered = np.sort(values, axis=None)
    below, part = divmod(share * (len(ordered) - 1), 1)
    low, high = float(ordered[int(below)]), float(ordered[int(below) + (part > 0)])
    return low + part * (high - low)
