from collections.abc import Iterable
from enum import IntEnum

from mcnf._core.forest import Forest
from mcnf._core.meter import Meter
from mcnf._core.tile import Tile
from mcnf.arrays import Floats, Ints

class Column(IntEnum):
    Q_LO = 0
    Q_HI = 1
    LOSS_LO = 2
    LOSS_HI = 3
    EFFORT = 4

class Builder:
    def __init__(self, forest: Forest) -> None: ...
    def bound(
        self,
        roots: Ints,
        thresholds: Floats,
        budgets: Floats,
        meter: Meter,
        *,
        depth: int = ...,
        point: bool = ...,
        share: int = ...,
        shares: int = ...,
        branches: Iterable[Iterable[float]] = ...,
    ) -> tuple[Floats, Floats]: ...
    def unfold(self, root: int, depth: int, meter: Meter) -> tuple[Tile, list[int]]: ...
