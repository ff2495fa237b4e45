"""What is proved so far about the marginals that were asked for."""

import math

import numpy as np

from mcnf._core.priors import as_floats
from mcnf.arrays import AnyArray, Chances, Floats, Ints, ints, tighten
from mcnf.enclosure import STEP_ERROR, Span
from mcnf.monotone import Monotone
from mcnf.reduction import Reduction
from mcnf.run import JUST_SHORT

TINY = 2.0**-960


class Intervals:
    """`lower` and `upper` bound the chance that the variable at each position is true.

    They are narrowed through the variables of `formula`.
    """

    def __init__(self, monotone: Monotone, positions: Ints, tolerance: float) -> None:
        self.formula, self.tolerance = Reduction(monotone.clauses, monotone.priors().chances), tolerance
        self._positions, self._flipped = positions, monotone.flipped[positions]
        self.lower, self.upper = np.zeros(len(positions)), np.ones(len(positions))
        self._settle(np.flatnonzero(monotone.clauses.degrees()[positions] == 0), self.formula.chances, STEP_ERROR)
        fixed = monotone.is_fixed[positions]
        self.lower[fixed] = self.upper[fixed] = ~self._flipped[fixed]

    @property
    def wide(self) -> AnyArray:
        return np.flatnonzero(self.upper - self.lower > self.tolerance)

    def blame(self) -> Floats:
        """For each variable, the greatest width that it could narrow."""
        return self.formula.blame(self._positions, self.upper - self.lower)

    def culprits(self) -> Ints:
        return ints(np.flatnonzero(self.blame() > self.tolerance))

    def absorb(self, variables: Ints, least: Floats, most: Floats) -> None:
        """Take in bounds on the chance that some variables are 0."""
        self.formula.meet(variables, least, most)
        flipped, (q_lo, q_hi) = self._flipped, self.formula.original_bounds(self._positions)
        lower = np.where(flipped, q_lo, np.nextafter(1 - q_hi, -math.inf))
        self._meet(slice(None), lower, np.where(flipped, q_hi, np.nextafter(1 - q_lo, math.inf)))

    def absorb_posteriors(self, culprits: Ints, posteriors: Chances, error: float) -> None:
        """The error is relative."""
        if self.formula.is_original:  # then a tiny chance of 1 keeps its digits too
            self._settle(self.wide, posteriors, error)
        else:
            self.absorb(culprits, *_widened(as_floats(posteriors[culprits])[:, 1], error))

    def leave_one_wide(self) -> None:
        """Stretch the widest to just past the tolerance."""
        row = (self.upper - self.lower).argmax()
        proved = Span(self.lower[row], self.upper[row])
        self.lower[row], self.upper[row] = proved.stretched(JUST_SHORT * self.tolerance, Span(0, 1))

    def _settle(self, rows: AnyArray, chances: Chances, error: float) -> None:
        yes, no = as_floats(chances[self._positions[rows]]).T
        self._meet(rows, *_widened(np.where(self._flipped[rows], no, yes), error))

    def _meet(self, rows: AnyArray | slice, lower: Floats, upper: Floats) -> None:
        tighten(self.lower, self.upper, rows, lower, upper)


def _widened(values: Floats, error: float) -> tuple[Floats, Floats]:
    return values * (1 - error) - TINY, values * (1 + error) + TINY
