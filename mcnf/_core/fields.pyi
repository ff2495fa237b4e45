from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import Chances

class Fields:
    gates: Clauses
    num_cliques: int
    loss: float
    error: float
    def __init__(
        self, gates: Clauses, num_cliques: int, priors: Chances, tolerance: float, meter: Meter
    ) -> None: ...
