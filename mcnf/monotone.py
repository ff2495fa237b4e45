"""A formula as the counting stages see it: monotone clauses, and independent variables with priors.

The count is the total weight of all assignments times S, the chance that a random one is a model.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mcnf._core.clauses import Clauses
from mcnf._core.literals import Role
from mcnf._core.priors import accurate_sum, normalise
from mcnf.arrays import AnyArray, Bools, Chances
from mcnf.weights import binary_parts

LOG_ERROR = 2.0**-48  # relative: a generous allowance for libm's log, exp and the arithmetic around them

FAIR = np.array([0.5, 0, 0.5, 0])


class Priors(NamedTuple):
    chances: Chances  # by variable: that it takes the value that satisfies its clauses
    fixed: Chances  # the rows of the variables that unit propagation has fixed
    log_total: float  # of the weight of all assignments
    log_error: float


@dataclass(frozen=True)
class Monotone:
    clauses: Clauses  # none is shorter than 2, and none holds a fixed or hidden variable
    role_bytes: bytes
    satisfiable: bool
    weights: AnyArray | None  # (false, true)

    @property
    def roles(self) -> AnyArray:
        return np.frombuffer(self.role_bytes, np.uint8)

    @property
    def num_open(self) -> int:
        return self.role_bytes.count(Role.POSITIVE) + self.role_bytes.count(Role.NEGATIVE)

    @property
    def flipped(self) -> Bools:
        """Where false is the value that satisfies, or that is fixed."""
        flipped: Bools = self.roles % 2 == 1
        return flipped

    @property
    def is_fixed(self) -> Bools:
        fixed: Bools = (self.roles == Role.TRUE) | (self.roles == Role.FALSE)
        return fixed

    @property
    def is_hidden(self) -> Bools:
        hidden: Bools = self.roles >= Role.HIDDEN_TRUE
        return hidden

    def oriented_weights(self) -> AnyArray:
        """Rows (no, yes). A hidden variable weighs (0, 1)."""
        assert self.weights is not None
        rows = np.where(self.flipped[:, None], self.weights[:, ::-1], self.weights)
        rows[self.is_hidden] = (0, 1)
        return rows

    def priors(self) -> Priors:
        if self.weights is None:
            chances = np.tile(FAIR, (self.clauses.num_vars, 1))
            total = size = (self.clauses.num_vars - int(self.is_hidden.sum())) * math.log(2)
        else:
            chances, logs = normalise(*binary_parts(self.oriented_weights()))
            total, size = accurate_sum(logs), float(np.abs(logs).sum()) + len(logs)
        return Priors(chances, chances[self.is_fixed], total, size * LOG_ERROR)
