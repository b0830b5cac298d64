"""Names for the arrays that pass between modules."""

from typing import Any, TypeAlias

import numpy as np

Grey: TypeAlias = np.ndarray[Any, np.dtype[Any]]
"""A uint8 picture of shape (height, width)."""

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
