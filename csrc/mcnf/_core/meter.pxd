from libcpp.vector cimport vector

from mcnf._core.types cimport ticks


cdef class Watch:
    cdef public double deadline    # on the monotonic clock
    cdef object cancel             # a threading.Event, or None
    cdef bint cancelled            # the stop flag that all threads poll


cdef class Meter:
    cdef readonly ticks spent
    cdef public ticks budget
    cdef public double memory      # bytes that a kernel may still claim
    cdef ticks next_poll           # `spent` at which the clock is read again
    cdef double next_handover      # time at which Python is next asked for signals
    cdef bint halted
    cdef Watch watch
    cdef public object threads     # maps a function over tasks, as `Run.map` does; None for this thread alone

    cdef int poll(self) except -1 nogil
    cdef int claim(self, double size) except -1 nogil
    cdef list share(self, kernel, const vector[int]& offsets)


cdef inline int exhausted(Meter meter, ticks effort) except -1 nogil:
    """Record effort and say whether to stop. Raises what a signal handler raises."""
    meter.spent += effort
    if meter.spent >= meter.next_poll:
        meter.poll()
    return meter.halted or meter.spent > meter.budget


cdef int interrupt(Meter meter) except -1 nogil


cdef inline int charge(Meter meter, ticks effort) except -1 nogil:
    """Record effort in a kernel that has no partial result, and so stops by raising."""
    return interrupt(meter) if exhausted(meter, effort) else 0
