from mcnf._core.meter import Meter
from mcnf.arrays import Chances

class Trace:
    size: int
    def chances(self, priors: Chances, meter: Meter) -> Chances: ...
    def counts(self, weights: list[tuple[int, int]] | None, meter: Meter) -> list[int]: ...
