"""Undoes folding, for marginals."""

cimport cython
from libc.math cimport fabs

from mcnf._core.real cimport TINY
from mcnf._core.recursion cimport Interval
from mcnf._core.wide cimport Wide, both, either, narrow, over, times

import numpy as np

cdef double ROUNDING = 2.0**-48  # of each term, for its factor and for the step


@cython.final
cdef class Tape:
    """Each rule is recorded before it changes the priors."""

    def __init__(self, is_barred):
        self.is_barred = is_barred.view(np.uint8)

    cdef int disjoin(self, int kept, int gone, const Chance* prior) except -1 nogil:
        cdef Chance a = prior[kept], b = prior[gone]
        cdef Wide yes = either(a, b).yes
        self.entries.push_back(Entry(kept, kept, share(times(a.no, b.yes), yes), share(a.yes, yes), 0))
        self.entries.push_back(Entry(gone, kept, share(times(b.no, a.yes), yes), 0, share(b.yes, yes)))
        return 0

    cdef int conjoin(self, int kept, int gone, const Chance* prior) except -1 nogil:
        cdef Wide no = both(prior[kept], prior[gone]).no
        self.entries.push_back(Entry(kept, kept, 0, share(prior[kept].no, no), 0))
        self.entries.push_back(Entry(gone, kept, 0, 0, share(prior[gone].no, no)))
        return 0

    cdef int excuse(self, int gone, int neighbour, bint is_last, const Chance* prior) except -1 nogil:
        """A variable is free unless one of its neighbours is 0, and at most one is."""
        cdef double no = narrow(prior[gone].no)
        self.entries.push_back(Entry(gone, neighbour, no if is_last else 0, not is_last, -no))
        return 0

    def unwind(self, core_bounds):
        """From a row of bounds on q for each variable of the core, to those in the formula."""
        result = np.array(core_bounds)
        cdef double[:, ::1] rows = result
        cdef Interval* q = <Interval*>&rows[0, 0]
        cdef const Entry* entry = self.entries.data() + self.entries.size()
        with nogil:
            while entry != self.entries.data():
                entry -= 1
                q[entry.target] = undone(entry, q[entry.target], q[entry.source])
        return result

    def blame(self, double[::1] widths):
        """Pass the width of each variable of the formula on to those of the core that it depends on, in place."""
        cdef Entry entry
        with nogil:
            for entry in self.entries:
                widths[entry.source] = max(widths[entry.source], widths[entry.target])
                if not entry.own:
                    widths[entry.target] = 0


cdef inline double share(Wide part, Wide whole) noexcept nogil:
    return narrow(over(part, whole))


cdef inline Interval undone(const Entry* entry, Interval own, Interval source) noexcept nogil:
    cdef double lo = entry.base + entry.own * own.lo, hi = entry.base + entry.own * own.hi
    cdef double error = ROUNDING * (hi + fabs(entry.slope) * source.hi) + TINY
    lo += min(entry.slope * source.lo, entry.slope * source.hi)
    hi += max(entry.slope * source.lo, entry.slope * source.hi)
    return Interval(max(lo - error, 0), min(hi + error, 1))
