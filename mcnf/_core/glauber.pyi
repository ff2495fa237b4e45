from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf.arrays import AnyArray, Floats
from mcnf.ramps import Ramps

REPLICAS: int

class Chains:
    def __init__(self, gates: Clauses, num_cliques: int, heights: Floats) -> None: ...
    def shadows(self, seed: int, amounts: Floats, meter: Meter) -> Floats: ...
    def anneal(
        self, seed: int, stream: int, ramps: Ramps, watch: int, meter: Meter
    ) -> tuple[Floats, Floats, int, int]: ...
    def mix(self, seed: int, stream: int, sweeps: int, meter: Meter) -> AnyArray: ...
