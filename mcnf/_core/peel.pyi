from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import Ints

def highest_degree_first(clauses: Clauses, candidates: Ints, meter: Meter) -> Ints: ...
