"""Spreads jobs over threads or an executor. The bits never depend on how."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, starmap
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mcnf._core.meter import Meter
from mcnf._core.sheet import Sheet
from mcnf.arrays import Floats
from mcnf.run import Run

if TYPE_CHECKING:
    from mcnf.remote import Remote

type Task[Tools, Output] = Callable[[Tools, Meter], Output]
type Kernel[Tools] = Callable[[Tools, Sheet, Meter], None]

_LEAST_REMOTE_TASK = 5_000_000
_MOST_REMOTE_TASKS = 1024  # an executor does not tell how many workers it has


class Job[Tools](NamedTuple):
    kernel_for: Callable[[slice], Kernel[Tools]]  # some of the rows; it must pickle
    expected: Floats  # the effort of each row
    blank: Sequence[float]  # the results of a row that time does not reach
    overhead: float = 0  # ticks a row, besides its effort


class Crew[Tools]:
    """Each thread or worker calls `equip` once, and keeps its tools from one pass to the next."""

    def __init__(self, equip: Callable[[], Tools], run: Run) -> None:
        self._equip, self.run = equip, run
        self._tools: dict[int, Tools] = {}
        self._remote = None
        if run.executor is not None:
            from mcnf.remote import Remote

            self._remote = Remote(equip, run.executor, run.watch)

    def fill(self, *jobs: Job[Tools]) -> list[Sheet]:
        """A sheet for each job."""
        overhead = sum(job.overhead * len(job.expected) for job in jobs)
        effort = overhead + sum(float(job.expected.sum()) for job in jobs)
        threads = self.run.threads_for(effort)
        sheets, seconds = [Sheet(job.blank, len(job.expected), threads) for job in jobs], 0.0
        if self._remote and effort >= 2 * _LEAST_REMOTE_TASK:
            self._fill_remotely(self._remote, jobs, sheets)
        else:
            kernels = [job.kernel_for(slice(None)) for job in jobs]
            seconds = sum(self.on_threads([partial(_fill_together, kernels, sheets)] * threads))
        self.run.account(int(overhead + sum(sheet.efforts.sum() for sheet in sheets)), seconds)
        return sheets

    @staticmethod
    def _fill_remotely(remote: Remote[Tools], jobs: Sequence[Job[Tools]], sheets: list[Sheet]) -> None:
        parts = [
            (job, sheet, rows)
            for job, sheet in zip(jobs, sheets, strict=True)
            for rows in cut_into(job.expected + job.overhead, _MOST_REMOTE_TASKS, _LEAST_REMOTE_TASK)
        ]
        tasks = [
            partial(_fill_apart, job.kernel_for(rows), job.blank, len(job.expected[rows])) for job, _, rows in parts
        ]
        for (_, sheet, rows), output in zip(parts, remote.map(tasks), strict=True):
            if output is not None:
                sheet.results[rows], sheet.efforts[rows] = output

    def on_threads[Output](self, tasks: Sequence[Task[Tools, Output]]) -> list[Output]:
        def work(thread: int, task: Task[Tools, Output]) -> Output:
            if thread not in self._tools:
                self._tools[thread] = self._equip()
            return task(self._tools[thread], Meter(self.run.watch))

        return self.run.map(work, tasks)


def _fill_together[Tools](kernels: list[Kernel[Tools]], sheets: list[Sheet], tools: Tools, meter: Meter) -> float:
    """Returns the seconds that it took."""
    start = time.perf_counter()
    for kernel, sheet in zip(kernels, sheets, strict=True):
        kernel(tools, sheet, meter)
    return time.perf_counter() - start


def _fill_apart[Tools](
    kernel: Kernel[Tools], blank: Sequence[float], count: int, tools: Tools, meter: Meter
) -> tuple[Floats, Floats]:
    sheet = Sheet(blank, count)
    kernel(tools, sheet, meter)
    return sheet.results, sheet.efforts


def cut_into(expected: Floats, most: int, least_effort: float) -> list[slice]:
    """Consecutive groups, each smaller than the last, so that the workers finish together."""
    count = min(expected.sum() / least_effort, most)
    if count < 2:
        return [slice(None)] * (len(expected) > 0)
    reached = np.cumsum(expected)
    inner = np.searchsorted(reached, reached[-1] * (1 - np.linspace(1, 0, int(count) + 1)[1:-1] ** 1.5))
    ends = sorted({0, *inner.tolist(), len(expected)})
    return list(starmap(slice, pairwise(ends)))
