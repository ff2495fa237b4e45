# A *sheet* has a row for each item of a job. Threads claim runs of rows as they come free, without the GIL, so
# they finish together however uneven the rows are. Long runs keep the cache warm. The first are short, since the
# dearest rows tend to come first, and so are the last.

cimport cython
from libcpp.atomic cimport atomic

from mcnf._core.meter cimport Meter
from mcnf._core.types cimport ticks

# The run that one thread is at.
ctypedef struct Shift:
    Py_ssize_t row
    Py_ssize_t end
    ticks start  # what its meter had spent before the row


@cython.final
cdef class Sheet:
    cdef readonly object results  # a row that is not reached in time stays blank
    cdef readonly object efforts
    cdef double[:, ::1] cells     # of the results
    cdef double[::1] spent        # the efforts
    cdef atomic[Py_ssize_t] claimed
    cdef Py_ssize_t parts         # a run is one such part of its distance from the nearer end; 0 for one run


cdef inline bint begin_row(Sheet sheet, Shift* shift, Meter meter) noexcept nogil:
    """Whether there is another row for this thread, and time to begin it."""
    cdef Py_ssize_t length, claimed, count = sheet.spent.shape[0]
    if shift.row == shift.end:
        claimed = min(sheet.claimed.load(), count)
        length = min(claimed, count - claimed) // sheet.parts + 1 if sheet.parts else count
        shift.row = sheet.claimed.fetch_add(length)
        shift.end = min(shift.row + length, count)
    shift.start = meter.spent
    return shift.row < shift.end and not meter.halted


cdef inline void allow(Meter meter, double effort) noexcept nogil:
    meter.budget = meter.spent + <ticks>min(effort, 1e18)


cdef inline void end_row(Sheet sheet, Shift* shift, Meter meter) noexcept nogil:
    sheet.spent[shift.row] = meter.spent - shift.start
    shift.row += 1
