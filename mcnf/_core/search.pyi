from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf._core.trace import Trace
from mcnf.arrays import Bools, Chances

MAX_VARIABLES: int

class Searcher:
    outlook: float
    def __init__(
        self, clauses: Clauses, meter: Meter, *, fair: Bools | None = None, priors: Chances | None = None
    ) -> None: ...
    def advance(self, effort: float) -> Trace | None: ...
