from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import Chances, Ints

def chance_by_tables(
    clauses: Clauses, order: Ints, priors: Chances, fewest_boughs: int, meter: Meter
) -> Chances: ...
