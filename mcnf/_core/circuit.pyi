from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import Ints

class Circuit:
    size: int

class Compiler:
    outlook: float
    def __init__(self, clauses: Clauses, order: Ints, meter: Meter) -> None: ...
    def advance(self, effort: float) -> Circuit | None: ...
