from enum import IntEnum

from mcnf._core.buds import Buds
from mcnf.arrays import AnyArray, Floats

LEAST_RELATIVE_WIDTH: float

class Column(IntEnum):
    Q_LO = 0
    Q_HI = 1
    LOSS_LO = 2
    LOSS_HI = 3

class Crown:
    buds: Buds
    def results(self, guessed: AnyArray | None = None) -> Floats: ...
