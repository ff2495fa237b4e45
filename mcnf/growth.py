"""Spreads the work on a forest over threads or an executor. The bits never depend on how."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from mcnf._core.crown import Column
from mcnf._core.forest import Forest
from mcnf._core.meter import Meter
from mcnf.arrays import Floats, Ints
from mcnf.limits import Run
from mcnf.workshop import Job, Output, Workshop, grow_trees

_MIN_CHUNK = 150_000  # ticks; less is not worth a thread
_MIN_REMOTE_CHUNK = 5_000_000
_CHUNKS_PER_THREAD = 24
_REMOTE_CHUNKS = 1024  # an executor does not tell how many workers it has


def unknown_rows(count: int) -> Floats:
    return np.tile(np.array([0, 1, 0, math.inf, 0]), (count, 1))


class Grower:
    """Keeps each thread's workshop from one pass to the next."""

    def __init__(self, forest: Forest, run: Run) -> None:
        self.forest, self.run = forest, run
        self._workshops: dict[int, Workshop] = {}
        self._remote = None
        if run.executor is not None:
            from mcnf.remote import Remote

            self._remote = Remote(forest, run.executor, run.watch)

    def grow(self, roots: Ints, thresholds: Floats, budgets: Floats, expected: Floats, **options: Any) -> Floats:
        """A row of each `Column` for each root. Roots that time did not reach get the widest bounds."""
        groups = self.cut(expected)
        outputs = self.spread(
            [partial(grow_trees, roots[rows], thresholds[rows], budgets[rows], **options) for rows in groups]
        )
        results = unknown_rows(len(roots))
        for rows, output in zip(groups, outputs, strict=True):
            if output is not None:
                results[rows][: len(output)] = output
        self.run.work += int(results[:, Column.EFFORT].sum())
        return results

    def cut(self, expected: Floats) -> list[slice]:
        if self._remote:
            return _tapering(expected, min(expected.sum() / _MIN_REMOTE_CHUNK, _REMOTE_CHUNKS))
        return cut_for_threads(expected, self.run) if self.run.threads > 1 else _tapering(expected, 1)

    def spread(self, jobs: Sequence[Job[Output]]) -> Sequence[Output | None]:
        """None stands for a job that an executor did not finish in time."""
        return self._remote.map(jobs) if self._remote and len(jobs) > 1 else self.on_threads(jobs)

    def on_threads(self, jobs: Sequence[Job[Output]]) -> list[Output]:
        def work(thread: int, job: Job[Output]) -> Output:
            if thread not in self._workshops:
                self._workshops[thread] = Workshop(self.forest)
            return job(self._workshops[thread], Meter(self.run.watch))

        return self.run.map(work, jobs)


def cut_for_threads(expected: Floats, run: Run) -> list[slice]:
    return _tapering(expected, min(expected.sum() / _MIN_CHUNK, _CHUNKS_PER_THREAD * run.threads))


def _tapering(expected: Floats, count: float) -> list[slice]:
    """Consecutive groups, each smaller than the last, so that the workers finish together."""
    if count < 2:
        return [slice(None)] * (len(expected) > 0)
    reached = np.cumsum(expected)
    inner = np.searchsorted(reached, reached[-1] * (1 - np.linspace(1, 0, int(count) + 1)[1:-1] ** 1.5))
    ends = sorted({0, *inner.tolist(), len(expected)})
    return list(map(slice, ends, ends[1:]))
