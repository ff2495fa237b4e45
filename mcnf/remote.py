"""Runs jobs on a `concurrent.futures.Executor`.

Executors cannot broadcast, so a task only names its forest. A worker without it refuses at once, while
the others are busy with their jobs; a copy that is sent after them therefore finds that worker.
"""

from __future__ import annotations

import pickle
import threading
import time
import uuid
import weakref
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Any

from mcnf._core.forest import Forest
from mcnf._core.meter import Meter, Watch
from mcnf.workshop import Job, Output, Workshop

_KEPT_FORESTS = 4
_POLL_SECONDS = 0.02
_GRACE_SECONDS = 0.05  # for workers to hand in what they had at the deadline

# In each worker process: the latest forests by name, each with its idle workshops.
_forests: dict[str, tuple[Forest, list[Workshop]]] = {}
_lock = threading.Lock()


def _work(name: str, payload: bytes | None, job: Job[Output], deadline: float) -> Output | None:
    with _lock:
        if name not in _forests:
            if payload is None:
                return None
            _forests[name] = pickle.loads(payload), []
        forest, idle = _forests[name] = _forests.pop(name)
        for stale in list(_forests)[:-_KEPT_FORESTS]:
            _forests.pop(stale, None)
        workshop = idle.pop() if idle else Workshop(forest)
    output = job(workshop, Meter(Watch(deadline - time.time())))
    idle.append(workshop)
    return output


class Remote:
    def __init__(self, forest: Forest, executor: Executor, watch: Watch) -> None:
        self._forest, self._executor, self._watch = forest, executor, watch
        self._name = uuid.uuid4().hex
        self._payload = b""
        weakref.finalize(self, _forests.pop, self._name, None)  # the workers may be threads of this process

    def _submit(self, job: Job[Output], with_forest: bool) -> Future[Output | None]:
        if with_forest and not self._payload:
            self._payload = pickle.dumps(self._forest)
        deadline = time.time() + self._watch.seconds_left
        return self._executor.submit(_work, self._name, self._payload if with_forest else None, job, deadline)

    def map(self, jobs: Sequence[Job[Output]]) -> list[Output | None]:
        """Jobs that are not back soon after the deadline give None."""
        outputs: list[Output | None] = [None] * len(jobs)
        running: dict[Future[Output | None], int] = {}
        waiting = list(range(len(jobs)))
        carrier: Future[Any] | None = None  # at most one copy of the forest is under way
        refused = not self._payload
        try:
            while waiting or running:
                if waiting and carrier not in running and not self._watch.reason:
                    if refused:
                        index = waiting.pop()
                        carrier, refused = self._submit(jobs[index], True), False
                        running[carrier] = index
                    else:
                        while waiting and not self._watch.reason:
                            index = waiting.pop(0)
                            running[self._submit(jobs[index], False)] = index
                stopped = self._watch.reason
                done, _ = wait(running, _GRACE_SECONDS if stopped else _POLL_SECONDS, FIRST_COMPLETED)
                for future in done:
                    index = running.pop(future)
                    outputs[index] = future.result()
                    if outputs[index] is None:
                        waiting.append(index)
                        refused |= carrier not in running and carrier not in done
                if stopped:
                    break
        finally:
            for future in running:
                future.cancel()
        return outputs
