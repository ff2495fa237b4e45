from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import Chances

def fold(clauses: Clauses, priors: Chances, meter: Meter) -> tuple[Clauses, Chances, Chances, int]: ...
