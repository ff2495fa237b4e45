from mcnf._core.circuit import Circuit
from mcnf._core.meter import Meter
from mcnf._core.urn import Urn
from mcnf.arrays import Chances, Floats

def chances(circuit: Circuit, priors: Chances, meter: Meter) -> Chances: ...
def posteriors(circuit: Circuit, priors: Chances, meter: Meter) -> Chances: ...

class CircuitUrn(Urn):
    def __init__(self, circuit: Circuit, priors: Chances, heights: Floats, meter: Meter) -> None: ...
