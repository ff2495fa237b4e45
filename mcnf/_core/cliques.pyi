from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter

def gather_cliques(clauses: Clauses, meter: Meter) -> tuple[Clauses, int]: ...
