from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import Chances

class Bicliques:
    def __init__(self, graph: Clauses, priors: Chances) -> None: ...
    def sweep(self, meter: Meter) -> tuple[float, float]: ...
