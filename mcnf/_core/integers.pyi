from mcnf._core.circuit import Circuit
from mcnf._core.meter import Meter

def counts(circuit: Circuit, weights: list[tuple[int, int]] | None, meter: Meter) -> list[int]: ...
