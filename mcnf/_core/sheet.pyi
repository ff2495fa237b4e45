from collections.abc import Sequence

from mcnf.arrays import Floats

class Sheet:
    results: Floats
    efforts: Floats
    def __init__(self, blank: Sequence[float], count: int, threads: int = 1) -> None: ...
