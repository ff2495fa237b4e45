from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import Ints

NUM_STYLES: int

def cut_into_strips(
    style: int, clauses: Clauses, max_width: int, max_size: int, meter: Meter
) -> tuple[Ints, Ints, Ints]: ...
