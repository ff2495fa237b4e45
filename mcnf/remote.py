"""Runs tasks on a `concurrent.futures.Executor`.

Executors cannot broadcast, so a task only names its tools. A worker that cannot make them refuses at once,
while the others are busy with theirs; a copy of the formula that is sent after them therefore finds it.
"""

import pickle
import threading
import time
import uuid
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Any

from mcnf._core.meter import Meter, Watch
from mcnf.crew import Task

_KEPT_CREWS = 4
_POLL_SECONDS = 0.02
_GRACE_SECONDS = 0.05  # for workers to hand in what they had at the deadline

# In each worker process, for the latest crews by name: how to make their tools, and those that are idle.
_crews: dict[str, tuple[Callable[[], Any], list[Any]]] = {}
_lock = threading.Lock()


def _work[Tools, Output](
    name: str, payload: bytes | None, task: Task[Tools, Output], deadline: float
) -> Output | None:
    with _lock:
        if name not in _crews:
            if payload is None:
                return None
            _crews[name] = pickle.loads(payload), []
        equip, idle = _crews[name] = _crews.pop(name)
        for stale in list(_crews)[:-_KEPT_CREWS]:
            _crews.pop(stale, None)
        tools = idle.pop() if idle else equip()
    output = task(tools, Meter(Watch(deadline - time.time())))
    idle.append(tools)
    return output


class Remote[Tools]:
    def __init__(self, equip: Callable[[], Tools], executor: Executor, watch: Watch) -> None:
        self._equip, self._executor, self._watch = equip, executor, watch
        self._name = uuid.uuid4().hex
        self._payload = b""
        weakref.finalize(self, _crews.pop, self._name, None)  # the workers may be threads of this process

    def _submit[Output](self, task: Task[Tools, Output], with_formula: bool) -> Future[Output | None]:
        if with_formula and not self._payload:
            self._payload = pickle.dumps(self._equip)
        deadline = time.time() + self._watch.seconds_left
        return self._executor.submit(_work, self._name, self._payload if with_formula else None, task, deadline)

    def map[Output](self, tasks: Sequence[Task[Tools, Output]]) -> list[Output | None]:
        """Tasks that are not back soon after the deadline give None."""
        outputs: list[Output | None] = [None] * len(tasks)
        running: dict[Future[Output | None], int] = {}
        waiting = list(range(len(tasks)))
        carrier: Future[Any] | None = None  # at most one copy of the formula is under way
        refused = not self._payload
        try:
            while waiting or running:
                if waiting and carrier not in running and not self._watch.reason:
                    if refused:
                        index = waiting.pop()
                        carrier, refused = self._submit(tasks[index], True), False
                        running[carrier] = index
                    else:
                        while waiting and not self._watch.reason:
                            index = waiting.pop(0)
                            running[self._submit(tasks[index], False)] = index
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
