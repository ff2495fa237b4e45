from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter

def within_parcels(clauses: Clauses, count: int, meter: Meter) -> Clauses: ...
