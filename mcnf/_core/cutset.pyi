from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import Ints

def choose_cutset(clauses: Clauses, max_width: int, max_size: int, meter: Meter) -> tuple[Ints, Ints, Ints]: ...
