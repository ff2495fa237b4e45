from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import Chances, Ints

def peeling_order(clauses: Clauses, priors: Chances, candidates: Ints, meter: Meter) -> Ints: ...
