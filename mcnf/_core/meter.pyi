from collections.abc import Callable, Sequence
from threading import Event
from typing import Any

class Stopped(Exception): ...

class Watch:
    deadline: float
    seconds_left: float
    reason: str | None
    def __init__(self, seconds: float = ..., cancel: Event | None = None) -> None: ...
    def stop(self) -> None: ...

class Meter:
    spent: int
    budget: int
    memory: float
    threads: Callable[[Callable[[int, Any], Any], Sequence[Any]], list[Any]] | None
    def __init__(self, watch: Watch | None = None, budget: float = ..., memory: float = ...) -> None: ...
    def together(self, calls: Sequence[tuple[Any, ...]], parts: Sequence[float]) -> list[Any]: ...
