from collections.abc import Iterable
from enum import IntEnum

from mcnf._core.clauses import Clauses
from mcnf.arrays import Ints

class Role(IntEnum):
    POSITIVE = 0
    NEGATIVE = 1
    TRUE = 2
    FALSE = 3
    HIDDEN_TRUE = 4
    HIDDEN_FALSE = 5

def flatten(clauses: Iterable[Iterable[int]], max_variable: int, max_literals: int) -> tuple[Ints, Ints, int]: ...
def make_monotone(
    start: Ints, literals: Ints, num_vars: int, assumed: list[int], hidden: list[int]
) -> tuple[Clauses, bytes, bool]: ...
