from mcnf._core.circuit import Circuit
from mcnf._core.meter import Meter
from mcnf.arrays import Floats

GROUP: int

def efforts(circuit: Circuit, bits: Floats, is_weighted: bool) -> tuple[float, float]: ...
def residues(
    circuit: Circuit, weights: list[tuple[int, int]] | None, moduli: list[int], meter: Meter
) -> list[int]: ...
