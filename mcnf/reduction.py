"""A smaller formula whose marginals lead back to those of the original."""

import numpy as np

from mcnf._core.clauses import Clauses
from mcnf._core.fold import fold
from mcnf._core.simplify import simplify
from mcnf._core.tape import Tape
from mcnf.arrays import Chances, Floats, Ints, ints, tighten
from mcnf.enclosure import STEP_ERROR
from mcnf.run import Run

_ERROR_SHARE = 1 / 16  # of the tolerance; a formula is left as it is if folding would round by more
_MOST_GROWTH = 4  # of a width, from the core to a folded variable
_TRIAL_WIDTH = 1e-6
_TRIES = 3


class Reduction:
    """Keeps bounds on q, the chance of 0, for each variable of the smaller formula. All keep their numbers."""

    def __init__(self, clauses: Clauses, chances: Chances) -> None:
        self.clauses, self.chances, self._tape = clauses, chances, Tape(np.zeros(0, bool))
        self._bounds = np.tile([0.0, 1.0], (clauses.num_vars, 1))
        self._error = 0.0  # relative, from folding
        self._doubt = 0.0  # the chance that a variable is 0, of those that were set to 1

    @property
    def is_original(self) -> bool:
        """Its variables still have the marginals of the original."""
        return not (self._error or self._doubt)

    def simplify(self, run: Run) -> None:
        self.clauses = run.call(simplify, self.clauses)

    def fold(self, tolerance: float, run: Run) -> None:
        """A variable that is folded into a clique gets the sum of the members' widths, so chains can blow up.

        If a trial shows that, folding starts again, and leaves those variables and their neighbours.
        """
        is_barred, trial = np.zeros(self.clauses.num_vars, bool), min(tolerance, _TRIAL_WIDTH)
        for _ in range(_TRIES):
            clauses, chances, _, steps = run.call(fold, self.clauses, self.chances, tape := Tape(is_barred))
            error = 2 * (steps + clauses.num_vars) * STEP_ERROR
            if not steps or error > _ERROR_SHARE * tolerance:
                return
            least, most = tape.unwind(np.outer(clauses.degrees() > 0, [0, trial / _MOST_GROWTH])).T
            if not len(unstable := np.flatnonzero(most - least > trial)):
                self.clauses, self.chances, self._tape, self._error = clauses, chances, tape, error
                return
            is_barred |= self.clauses.without(ints(unstable)).degrees() < self.clauses.degrees()

    def set_true(self, variables: Ints, doubt: float) -> None:
        """What was known of the others no longer holds."""
        self.clauses, self._doubt = self.clauses.without(variables), doubt
        self._bounds[:], self._bounds[variables] = (0, 1), 0

    def meet(self, variables: Ints, least: Floats, most: Floats) -> None:
        tighten(self._bounds[:, 0], self._bounds[:, 1], variables, least, most)

    def original_bounds(self, variables: Ints) -> tuple[Floats, Floats]:
        least, most = self._tape.unwind(self._bounds)[variables].T
        return least * (1 - self._doubt) * (1 - self._error), (most + self._doubt) * (1 + self._error)

    def blame(self, variables: Ints, widths: Floats) -> Floats:
        """For each variable, the greatest of some widths in the original that it could narrow."""
        blamed = np.zeros(len(self._bounds))
        np.maximum.at(blamed, variables, widths)
        self._tape.blame(blamed)
        return np.where(self._bounds[:, 0] < self._bounds[:, 1], blamed, 0)
