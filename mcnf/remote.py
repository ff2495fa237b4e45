"""Runs chunks of a forest on a `concurrent.futures.Executor`.

Executors cannot broadcast, so a task names its forest, and is sent again with a copy only if its worker
turns out not to have one.
"""

from __future__ import annotations

import pickle
import threading
import time
import uuid
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import TypeAlias

import numpy as np

from mcnf._core.builder import Builder, Column
from mcnf._core.forest import Forest
from mcnf._core.meter import Watch
from mcnf.arrays import Floats

Output: TypeAlias = "tuple[Floats, Floats]"
Job: TypeAlias = "Callable[[Builder, Watch], Output]"

_KEPT_FORESTS = 4
_POLL_SECONDS = 0.02
_GRACE_SECONDS = 0.05  # for workers to hand in what they had at the deadline

# In each worker process: the latest forests by name, each with its idle builders.
_forests: dict[str, tuple[Forest, list[Builder]]] = {}
_lock = threading.Lock()


def _work(name: str, payload: bytes | None, job: Job, deadline: float) -> Output | None:
    with _lock:
        if name not in _forests:
            if payload is None:
                return None
            _forests[name] = pickle.loads(payload), []
        forest, idle = _forests[name] = _forests.pop(name)
        for stale in list(_forests)[:-_KEPT_FORESTS]:
            _forests.pop(stale, None)
        builder = idle.pop() if idle else None
    builder = builder or Builder(forest)
    output = job(builder, Watch(deadline - time.time()))
    idle.append(builder)
    return output


class Remote:
    def __init__(self, forest: Forest, executor: Executor, watch: Watch) -> None:
        self._forest, self._executor, self._watch = forest, executor, watch
        self._name = uuid.uuid4().hex
        self._payload = b""
        weakref.finalize(self, _forests.pop, self._name, None)  # the workers may be threads of this process

    def _submit(self, job: Job, with_forest: bool) -> Future[Output | None]:
        if with_forest and not self._payload:
            self._payload = pickle.dumps(self._forest)
        deadline = time.time() + self._watch.seconds_left
        return self._executor.submit(_work, self._name, self._payload if with_forest else None, job, deadline)

    def map(self, jobs: Sequence[Job]) -> list[Output]:
        """Jobs that are not back soon after the deadline count as not started."""
        outputs: list[Output] = [(np.empty((0, len(Column))), np.empty((0, 2)))] * len(jobs)
        running: dict[Future[Output | None], int] = {}
        refused: deque[int] = deque()
        carrier = None  # at most one copy of the forest is under way
        try:
            for index, job in enumerate(jobs):
                if not self._watch.reason:
                    running[self._submit(job, False)] = index
            while running:
                stopped = self._watch.reason
                done, _ = wait(running, _GRACE_SECONDS if stopped else _POLL_SECONDS, FIRST_COMPLETED)
                for future in done:
                    index = running.pop(future)
                    if (output := future.result()) is None:
                        refused.append(index)
                    else:
                        outputs[index] = output
                if stopped:
                    break
                if carrier not in running:
                    retry_all = carrier is not None
                    carrier = None
                    while refused and retry_all:
                        index = refused.popleft()
                        running[self._submit(jobs[index], False)] = index
                    if refused:
                        index = refused.popleft()
                        carrier = self._submit(jobs[index], True)
                        running[carrier] = index
        finally:
            for future in running:
                future.cancel()
        return outputs
