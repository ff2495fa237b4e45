from mcnf._core.meter import Meter
from mcnf.arrays import AnyArray

class Urn:
    def draw(self, seed: int, stream: int, size: int, meter: Meter) -> AnyArray: ...
