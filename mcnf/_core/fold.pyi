from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf._core.tape import Tape
from mcnf.arrays import Chances

def fold(
    clauses: Clauses, priors: Chances, tape: Tape | None, meter: Meter
) -> tuple[Clauses, Chances, Chances, int]: ...
