from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf._core.trace import Trace
from mcnf.arrays import AnyArray

MAX_VARIABLES: int

class Searcher:
    outlook: float
    def __init__(self, clauses: Clauses, fair: AnyArray, may_subtract: bool, meter: Meter) -> None: ...
    def advance(self, effort: float) -> Trace | None: ...
