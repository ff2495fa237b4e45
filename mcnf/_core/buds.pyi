from enum import IntEnum

from mcnf._core.clauses import Clauses
from mcnf.arrays import Floats, Ints

BUNDLE: int
BUD_EFFORT: int

class Lanes(IntEnum):
    SCALAR = 0
    FLOATS_8 = 1
    FLOATS_16 = 2
    FLOATS_32 = 3
    DOUBLES_16 = 4

class Buds:
    def __len__(self) -> int: ...

class Bundles:
    num_stems: int
    rounding: float
    def __init__(self, owners: list[Buds], clauses: Clauses) -> None: ...
    def __len__(self) -> int: ...
    def widths(self, bundles: Ints) -> Floats: ...
    def lanes(self, bundles: Ints, scale: float, efforts: Floats) -> Ints: ...
    def meet(self, bundles: Ints, bounds: Floats) -> None: ...
    def pack(self, bundles: Ints) -> tuple[bytes, bytes, list[int]]: ...

def unpack(buds: bytes, steps: bytes, start: list[int]) -> Bundles: ...
