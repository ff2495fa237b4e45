from mcnf._core.buds import Bundles
from mcnf._core.forest import Forest
from mcnf._core.meter import Meter
from mcnf._core.sheet import Sheet
from mcnf.arrays import Floats, Ints

class Bundler:
    def __init__(self, forest: Forest) -> None: ...
    def bound(
        self, bundles: Bundles, chosen: Ints, budgets: Floats, scale: float, sheet: Sheet, meter: Meter
    ) -> None: ...
