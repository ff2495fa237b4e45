from threading import Event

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
    def __init__(self, watch: Watch | None = None, budget: float = ..., memory: float = ...) -> None: ...
