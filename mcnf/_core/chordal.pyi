from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import Chances

def chordal_loss(graph: Clauses, priors: Chances, meter: Meter) -> tuple[float, float]: ...
