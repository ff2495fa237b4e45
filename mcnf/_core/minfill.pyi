from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import Ints

MAX_CLIQUE_ARITY: int

def min_fill(clauses: Clauses, max_width: int, meter: Meter) -> tuple[Ints, Ints]: ...
