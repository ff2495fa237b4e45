"""Spreads jobs over threads or an executor. The bits never depend on how."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Generic, TypeAlias, TypeVar

import numpy as np

from mcnf._core.meter import Meter
from mcnf.arrays import Floats
from mcnf.limits import Run

Tools = TypeVar("Tools")
Output = TypeVar("Output")
Job: TypeAlias = Callable[[Tools, Meter], Output]

_MIN_CHUNK = 150_000  # ticks; less is not worth a thread
_MIN_REMOTE_CHUNK = 5_000_000
_CHUNKS_PER_THREAD = 24
_REMOTE_CHUNKS = 1024  # an executor does not tell how many workers it has


class Crew(Generic[Tools]):
    """Each thread or worker calls `equip` once, and keeps its tools from one pass to the next."""

    def __init__(self, equip: Callable[[], Tools], run: Run) -> None:
        self._equip, self.run = equip, run
        self._tools: dict[int, Tools] = {}
        self._remote = None
        if run.executor is not None:
            from mcnf.remote import Remote

            self._remote = Remote(equip, run.executor, run.watch)

    def fill(self, rows: Floats, expected: Floats, job_for: Callable[[slice], Job[Tools, Floats]]) -> Floats:
        """Replace those rows that are reached in time. Their last column is the effort."""
        groups = self.cut(expected)
        for group, output in zip(groups, self.spread([job_for(group) for group in groups]), strict=True):
            if output is not None:
                rows[group][: len(output)] = output
        self.run.work += int(rows[:, -1].sum())
        return rows

    def cut(self, expected: Floats) -> list[slice]:
        if self._remote:
            return cut_into(expected, _REMOTE_CHUNKS, _MIN_REMOTE_CHUNK)
        return cut_into(expected, _CHUNKS_PER_THREAD * self.run.threads if self.run.threads > 1 else 1)

    def spread(self, jobs: Sequence[Job[Tools, Output]]) -> Sequence[Output | None]:
        """None stands for a job that an executor did not finish in time."""
        return self._remote.map(jobs) if self._remote and len(jobs) > 1 else self.on_threads(jobs)

    def on_threads(self, jobs: Sequence[Job[Tools, Output]]) -> list[Output]:
        def work(thread: int, job: Job[Tools, Output]) -> Output:
            if thread not in self._tools:
                self._tools[thread] = self._equip()
            return job(self._tools[thread], Meter(self.run.watch))

        return self.run.map(work, jobs)


def cut_into(expected: Floats, most: int, least_effort: float = _MIN_CHUNK) -> list[slice]:
    """Consecutive groups, each smaller than the last, so that the workers finish together."""
    count = min(expected.sum() / least_effort, most)
    if count < 2:
        return [slice(None)] * (len(expected) > 0)
    reached = np.cumsum(expected)
    inner = np.searchsorted(reached, reached[-1] * (1 - np.linspace(1, 0, int(count) + 1)[1:-1] ** 1.5))
    ends = sorted({0, *inner.tolist(), len(expected)})
    return list(map(slice, ends, ends[1:]))
