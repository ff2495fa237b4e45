"""How an anneal raises each weight λ from 0 to its *height*, ln(1 + λ).

A step has two parts. A *lift* adds to ln λ, and to the log weights of the replicas in which the variable is 0.
A *stride* adds to the height, with the variable summed out, and to the log weights of those in which it is free.
A 0 forces the variables in its *shadow*, so a lift that equals their strides cancels most of the noise.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcnf.arrays import Floats, Ints, ints

_UNITS_AN_OCTAVE = 6
_NEGLIGIBLE = 2.0**-8  # of the mean; smaller steps get no units of their own
_ROUNDS = 6


class Ramps(NamedTuple):
    sweeps: int
    units: Floats  # there are few, since each needs a counter
    lifts: Ints  # by variable, among the units
    strides: Ints
    firsts: Floats  # a stride before the first sweep, for what the equal steps leave over
    steps: Floats
    paces: Floats  # steps a sweep; the last is in the last sweep


def plain_ramps(heights: Floats, sweeps: int) -> Ramps:
    """All heights rise in proportion, so a phase that leads at the end has mostly led all along."""
    ramps = _ramps(heights, np.zeros(len(heights)), _nominal(heights), sweeps)
    return ramps._replace(paces=ramps.steps / sweeps)


class Lifts:
    """`shadows` sums its argument over the shadow of each variable."""

    def __init__(self, heights: Floats, shadows: Callable[[Floats], Floats]) -> None:
        nominal = _nominal(heights)
        strides = _strides(nominal, shadows(heights) / nominal)
        lifts = shadows(strides * (heights / nominal))
        for _ in range(_ROUNDS):
            strides = _strides(nominal, ratios := lifts / strides)
        self._totals = heights, ratios * strides, strides

    def ramps(self, sweeps: int) -> Ramps:
        return _ramps(*self._totals, sweeps)


def _ramps(heights: Floats, lifts: Floats, strides: Floats, sweeps: int) -> Ramps:
    """From the totals. Equal steps are equal in ln(1 + λ * factor), with a factor of about 1 + lift / stride."""
    lifts = np.maximum(lifts, _NEGLIGIBLE * strides.mean())
    excess = np.maximum(lifts - sweeps, 0)  # a long lift could overflow
    wanted = np.stack([np.minimum(lifts, sweeps), strides + excess]) / sweeps
    grades, chosen = np.unique(np.ceil(_UNITS_AN_OCTAVE * np.log2(wanted)), return_inverse=True)
    units = np.exp2(grades / _UNITS_AN_OCTAVE)
    lift, stride = units[chosen]
    factor = 1 - np.expm1(lift) / np.expm1(-stride)
    steps, rest = np.divmod(_stretched(heights, factor), lift + stride)
    firsts = _stretched(rest + np.maximum(steps - sweeps, 0) * (lift + stride), 1 / factor)
    paces = np.ones(len(heights))
    return Ramps(sweeps, units, ints(chosen[0]), ints(chosen[1]), firsts, np.minimum(steps, sweeps), paces)


def _nominal(heights: Floats) -> Floats:
    return np.maximum(heights, max(_NEGLIGIBLE * float(heights.mean()), 1e-200))


def _strides(heights: Floats, ratios: Floats) -> Floats:
    """The total stride that reaches a height, if the lift is so many times as much."""
    strides: Floats = _stretched(heights, 1 + ratios) / (1 + ratios)
    return strides


def _stretched(heights: Floats, factors: Floats) -> Floats:
    """ln(1 + λ * factor)."""
    with np.errstate(divide="ignore"):
        return np.logaddexp(0, heights + np.log(-np.expm1(-heights) * factors))
