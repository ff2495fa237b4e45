"""The clock, the work account and the threads of one call."""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

from mcnf._core.meter import Meter, Stopped, Watch
from mcnf.limits import DEFAULT_MEMORY_LIMIT, DEFAULT_TIME_LIMIT, check_integer, check_number

if TYPE_CHECKING:
    from concurrent.futures import Executor

JUST_SHORT = 1.001  # times the width of its target, for a paced run; one that converges must repeat
_WORTH_TIMING = 1e5  # ticks
_USUAL_SPEED = 4e8  # ticks a second
_THREAD_START = 35_000  # ticks


def _limit(name: str, value: float | None) -> float:
    return math.inf if value is None else check_number(name, value)


def _see_out(threads: list[threading.Thread]) -> None:
    """If Ctrl-C fell inside a thread's `start` or `join`, it may run and not seem alive, or never begin."""
    for thread in filter(threading.Thread.is_alive, threads):
        thread.join()
    deadline = time.monotonic() + 1
    while set(threads) & set(threading.enumerate()) and time.monotonic() < deadline:
        time.sleep(0.001)


class Run:
    """Work is counted in ticks, so that runs repeat. The clock steers only a run that it is likely to stop."""

    def __init__(
        self,
        *,
        time_limit: float | None = DEFAULT_TIME_LIMIT,
        work_limit: float | None = None,
        memory_limit: float | None = DEFAULT_MEMORY_LIMIT,
        threads: int | None = None,
        executor: Executor | None = None,
        cancel: threading.Event | None = None,
        progress: bool = False,
    ) -> None:
        self.start = time.perf_counter()
        self._time_limit = _limit("time_limit", time_limit)
        self.watch = Watch(self._time_limit, cancel)
        self.work_limit = _limit("work_limit", work_limit)
        self.memory_limit = _limit("memory_limit", memory_limit)
        self.threads = (
            (os.process_cpu_count() or 1) if threads is None else check_integer("threads", threads, low=1)
        )
        self.executor = executor
        self.progress = progress
        self.work = 0
        self.is_paced = False  # the clock has had a say in the results, so they will not repeat
        self._speeds: deque[float] = deque(maxlen=2)  # the latest, in ticks a second; one may be a hiccup

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.start

    @property
    def work_left(self) -> float:
        return self.work_limit - self.work

    @property
    def reach(self) -> float:
        """The work that is left to plan for."""
        return min(self.work_left, self._work_in_time if self.is_paced else math.inf)

    @property
    def first_reach(self) -> float:
        """A guess at it from the limits alone, for a step that comes before any speed is known."""
        return min(self.work_left, _USUAL_SPEED * self._time_limit)

    @property
    def _work_in_time(self) -> float:
        return max(self.watch.seconds_left, 0) * max(self._speeds) if self._speeds else math.inf

    def account(self, ticks: int, seconds: float = 0) -> None:
        """For trees, which a deadline may have cut short. `seconds` is the sum of the threads' times."""
        self.work += ticks
        self.is_paced |= self.watch.reason is not None
        self._note_speed(ticks, seconds / self.threads)

    @contextmanager
    def timing(self) -> Iterator[None]:
        """A block whose speed tells that of the next."""
        work, seconds = self.work, self.seconds
        yield
        self._note_speed(self.work - work, self.seconds - seconds)

    def _note_speed(self, ticks: int, seconds: float) -> None:
        """None is kept under a work limit, which has to repeat, nor for an executor, whose workers are unknown."""
        if seconds and ticks > _WORTH_TIMING and self.work_limit == math.inf and self.executor is None:
            self._speeds.append(ticks / seconds)

    def expect(self, effort: float) -> None:
        """Name an effort that the run must make to converge. If time is too short, it is paced from then on."""
        self.is_paced |= effort > self._work_in_time

    def has_room_for(self, effort: float, is_serial: bool = False) -> bool:
        """Whether the limits allow a step, which the run then `expect`s."""
        self.expect(timed := effort * (self.threads if is_serial else 1))
        return timed <= self._work_in_time and effort <= self.work_left

    def stop_short(self) -> NoReturn:
        """End a paced run that would else have converged."""
        raise Stopped(self.watch.reason or "time_limit")

    def check(self) -> None:
        """Raise `Stopped` if a limit has been met."""
        if reason := self.watch.reason or (self.work_left <= 0 and "work_limit"):
            raise Stopped(reason)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A block that is left if it meets a limit of its own. Those of the whole run still raise."""
        try:
            yield
        except Stopped:
            self.check()

    @contextmanager
    def keeping_back(self, share: float) -> Iterator[None]:
        """Bring the deadline forward for a while, by a share of the time that is left."""
        deadline = self.watch.deadline
        if deadline < math.inf:
            self.watch.deadline -= share * max(self.watch.seconds_left, 0)
        try:
            yield
        finally:
            self.watch.deadline = deadline

    def meter(self, budget: float = math.inf, held: float = 0) -> Meter:
        """`held` is the memory, in bytes, that earlier stages still hold."""
        return Meter(self.watch, min(budget, self.work_left), self.memory_limit - held)

    def call[Result](
        self, kernel: Callable[..., Result], *arguments: Any, budget: float = math.inf, held: float = 0
    ) -> Result:
        """Run a kernel whose last argument is a meter, and account for its work."""
        meter = self.meter(budget, held)
        meter.threads = self.map
        try:
            return kernel(*arguments, meter)
        finally:
            self.work += meter.spent

    def together(self, *calls: tuple[Any, ...]) -> list[Any]:
        """Like `call` for each tuple of a kernel and its arguments, but on threads."""
        return self.call(lambda meter: Meter.together(meter, calls, [1 / len(calls) for _ in calls]))

    def threads_for(self, effort: float) -> int:
        """Threads start one after another, so the best number goes as the root of the effort."""
        return int(min(max(math.sqrt(effort / _THREAD_START), 1), self.threads))

    def map[Task, Result](
        self, function: Callable[[int, Task], Result], tasks: Sequence[Task], effort: float = math.inf
    ) -> list[Result]:
        """`function(thread number, task)` for each task, started in order. No thread outlives the call."""
        results: dict[int, Result] = {}
        errors: list[BaseException] = []
        unclaimed = iter(range(len(tasks)))
        lock = threading.Lock()

        def claim() -> int | None:
            with lock:
                return None if errors else next(unclaimed, None)

        def work(thread: int) -> None:
            try:
                while (index := claim()) is not None:
                    results[index] = function(thread, tasks[index])
            except BaseException as error:
                errors.append(error)
                self.watch.stop()

        count = min(self.threads_for(effort), len(tasks))
        helpers = [threading.Thread(target=work, args=(n,)) for n in range(1, count)]
        try:
            for helper in helpers:
                helper.start()
            work(0)
            for helper in helpers:
                helper.join()
        except BaseException:
            self.watch.stop()
            _see_out(helpers)
            raise
        if errors:
            del errors[1:]
            raise errors.pop()  # left in the list, it would hold the threads' frames in a cycle
        return [results[index] for index in range(len(tasks))]
