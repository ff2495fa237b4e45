"""The limits on input and on a call, and the checks of options."""

import math
import numbers
import threading
from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    from concurrent.futures import Executor

MAX_VARIABLES = 50_000_000
MAX_LITERALS = 250_000_000
MAX_FILE_BYTES = 2**30  # after decompression
MAX_WEIGHT_EXPONENT = 100_000  # decimal

DEFAULT_TIME_LIMIT = 30.0
DEFAULT_MEMORY_LIMIT = 2**31


class Limits(TypedDict, total=False):
    """The options that every long-running function takes."""

    time_limit: float | None
    work_limit: float | None
    memory_limit: float | None
    threads: int | None
    executor: Executor | None
    cancel: threading.Event | None
    progress: bool


def check_number(name: str, value: Any, *, low: float = 0, high: float = math.inf) -> float:
    if type(value) not in (float, int) and (isinstance(value, bool) or not isinstance(value, numbers.Real)):
        raise TypeError(f"{name}: expected a number, found {value!r}")
    if not low <= value <= high:
        raise ValueError(f"{name}: expected a number from {low:g} to {high:g}, found {value!r}")
    return float(value)


def check_integer(name: str, value: Any, *, low: int = 0, high: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name}: expected an integer, found {value!r}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name}: expected an integer from {low} to {high}, found {value!r}")
    return int(value)


def check_method(method: str) -> str:
    if method not in ("auto", "decay"):
        raise ValueError(f'method: expected "auto" or "decay", found {method!r}')
    return method
