from mcnf._core.fields import Fields
from mcnf._core.meter import Meter
from mcnf._core.sheet import Sheet
from mcnf.arrays import Floats, Ints

COPSE: int

class Forester:
    def __init__(self, fields: Fields) -> None: ...
    def bound(self, copses: Ints, budgets: Floats, threshold: float, sheet: Sheet, meter: Meter) -> None: ...
