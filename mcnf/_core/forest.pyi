from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import Chances, Ints

class Forest:
    clauses: Clauses
    num_cliques: int
    reach: int
    fanout: float
    num_stems: int
    has_slacks: bool
    priors: Chances
    order: Ints
    def __init__(
        self, clauses: Clauses, num_cliques: int, priors: Chances, order: Ints, meter: Meter | None = None
    ) -> None: ...

class Planter:
    def finish(self, order: Ints, meter: Meter) -> Forest: ...

def plant_early(clauses: Clauses, num_cliques: int, priors: Chances, meter: Meter) -> Planter: ...
