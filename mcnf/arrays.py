"""Names for the kinds of array that the modules hand to each other."""

from __future__ import annotations

from typing import Any, TypeAlias, TypeVar

import numpy as np

AnyArray: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"
Ints: TypeAlias = "np.ndarray[Any, np.dtype[np.intc]]"
Floats: TypeAlias = "np.ndarray[Any, np.dtype[np.float64]]"
Bools: TypeAlias = "np.ndarray[Any, np.dtype[np.bool_]]"
Chances: TypeAlias = Floats  # rows of four; see csrc/mcnf/_core/wide.pxd

Array = TypeVar("Array", bound=AnyArray)


def ints(values: Any) -> Ints:
    """As kernels take them. The values must fit."""
    return np.ascontiguousarray(values, np.intc)


def frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array


def offsets(lengths: Any) -> Ints:
    """CSR offsets from row lengths."""
    return ints(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))


def spread(start: AnyArray) -> AnyArray:
    """The row of each entry, from CSR offsets."""
    return np.repeat(np.arange(len(start) - 1), np.diff(start))
