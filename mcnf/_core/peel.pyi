from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import Ints

def peeling_order(clauses: Clauses, candidates: Ints, meter: Meter) -> Ints: ...
