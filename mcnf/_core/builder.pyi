from mcnf._core.crown import Crown
from mcnf._core.forest import Forest
from mcnf._core.meter import Meter
from mcnf._core.sheet import Sheet
from mcnf._core.unfolded import Unfolded
from mcnf.arrays import Floats, Ints

class Builder:
    def __init__(self, forest: Forest) -> None: ...
    def bound(
        self,
        roots: Ints,
        thresholds: Floats,
        budgets: Floats,
        sheet: Sheet,
        meter: Meter,
        *,
        depth: int = ...,
        point: bool = ...,
    ) -> None: ...
    def plant(
        self, roots: Ints, thresholds: Floats, budgets: Floats, meter: Meter, *, opening: float
    ) -> tuple[Crown, Floats]: ...
    def unfold(self, root: int, depth: int, meter: Meter) -> tuple[Unfolded, Ints]: ...
