"""Names for the kinds of array that the modules hand to each other."""

from typing import Any

import numpy as np

type AnyArray = np.ndarray[Any, np.dtype[Any]]
type Ints = np.ndarray[Any, np.dtype[np.intc]]
type Floats = np.ndarray[Any, np.dtype[np.float64]]
type Bools = np.ndarray[Any, np.dtype[np.bool_]]
type Chances = Floats  # rows of four; see csrc/mcnf/_core/wide.pxd


def ints(values: Any) -> Ints:
    """As kernels take them. The values must fit."""
    return np.ascontiguousarray(values, np.intc)


def frozen[Array: AnyArray](array: Array) -> Array:
    array.flags.writeable = False
    return array


def tighten(lower: Floats, upper: Floats, rows: AnyArray | slice, least: Floats, most: Floats) -> Floats:
    """Intersect some rows of the intervals with others, in place. Returns their new widths."""
    lo: Floats = lower[rows]
    hi: Floats = upper[rows]
    lower[rows], upper[rows] = np.maximum(lo, least, out=lo), np.minimum(hi, most, out=hi)
    return hi - lo


def offsets(lengths: Any) -> Ints:
    """CSR offsets from row lengths."""
    return ints(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))


def spread(start: AnyArray) -> AnyArray:
    """The row of each entry, from CSR offsets."""
    return np.repeat(np.arange(len(start) - 1), np.diff(start))
