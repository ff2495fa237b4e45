"""Deadlines, cancellation, signals and budgets: the one way in which a kernel learns to stop."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libcpp.algorithm cimport lower_bound
from libcpp.vector cimport vector
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

cdef ticks POLL_EFFORT = 1 << 15
cdef double HANDOVER_SECONDS = 0.04  # taking the GIL can cost 5 ms while another thread runs
cdef int LEAST_PIECE = 1 << 15       # literals; less is not worth a thread
cdef int MOST_PIECES = 32


class Stopped(Exception):
    """A kernel ended without a result. The argument names the limit."""


cdef double now() noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec + 1e-9 * time.tv_nsec


cdef class Watch:
    """The deadline and the stop flag that the threads of one call share."""

    def __init__(self, double seconds=INFINITY, cancel=None):
        self.deadline = now() + seconds
        self.cancel = cancel

    def stop(self):
        self.cancelled = True

    @property
    def seconds_left(self):
        return self.deadline - now()

    @property
    def reason(self):
        """Why work must stop, or None."""
        if self.cancel is not None and self.cancel.is_set():
            self.cancelled = True
        if self.cancelled:
            return "cancelled"
        return "time_limit" if now() >= self.deadline else None


cdef class Meter:
    """One thread's account of effort and memory."""

    def __init__(self, Watch watch=None, double budget=INFINITY, double memory=INFINITY):
        self.watch = Watch() if watch is None else watch
        self.budget = <ticks>min(budget, 2.0**62)
        self.memory = memory
        self.next_poll = POLL_EFFORT
        self.next_handover = now() + HANDOVER_SECONDS
        self.halted = self.watch.reason is not None

    cdef int poll(self) except -1 nogil:
        cdef double time = now()
        self.next_poll = self.spent + POLL_EFFORT
        self.halted = self.watch.cancelled or time >= self.watch.deadline
        if time >= self.next_handover:
            self.next_handover = time + HANDOVER_SECONDS
            with gil:
                PyErr_CheckSignals()
                self.halted = self.watch.reason is not None
        return 0

    cdef int claim(self, double size) except -1 nogil:
        """Set bytes aside before allocating them. A negative size gives them back."""
        if size > self.memory:
            with gil:
                raise Stopped("memory_limit")
        self.memory -= size
        return 0

    def together(self, calls, parts):
        """The results of tuples of a kernel and its arguments. Each has a meter with a part of the budget."""
        if len(calls) == 1:
            return [calls[0][0](*calls[0][1:], self)]
        meters = [Meter(self.watch, part * (self.budget - self.spent), self.memory) for part in parts]

        def attempt(thread, n):
            try:
                if reason := self.watch.reason:
                    raise Stopped(reason)
                return calls[n][0](*calls[n][1:], meters[n])
            except Stopped as stop:  # it must not cancel the run, as an error would
                return Stopped(*stop.args)

        numbers = range(len(calls))
        results = self.threads(attempt, numbers) if self.threads else [attempt(0, n) for n in numbers]
        self.spent += sum([meter.spent for meter in meters])
        stops = [result.args for result in results if isinstance(result, Stopped)]
        if stops:
            raise Stopped(*stops[0])
        return results

    cdef list share(self, kernel, const vector[int]& offsets):
        """`kernel(begin, end, meter)` on pieces of the rows of a CSR matrix. They never depend on the threads."""
        cdef const int* first = offsets.data()
        cdef ticks literals = offsets.back(), rows = offsets.size() - 1, begin = 0, end, n
        cdef ticks count = min(literals // LEAST_PIECE + 1, MOST_PIECES)
        calls, parts = [], []
        for n in range(1, count + 1):
            end = lower_bound(first, first + rows, n * literals // count + 1) - first
            calls.append((kernel, begin, end))
            parts.append((first[end] - first[begin] + end - begin) / (literals + rows + 1.0))
            begin = end
        return self.together(calls, parts)


cdef int interrupt(Meter meter) except -1 nogil:
    with gil:
        raise Stopped(meter.watch.reason if meter.halted else "work_limit")
