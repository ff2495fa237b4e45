# What the bounds for crowded formulas share. They are wide anyway, so they use plain doubles and allow generously
# for rounding. See docs/rigour.md.

from libc.math cimport fabs

from mcnf._core.clauses cimport Clauses, degree
from mcnf._core.wide cimport Chance, narrow, over

cdef extern from *:
    const double MOST_ODDS "0x1p100"     # either way
    const double SUM_ROUNDING "0x1p-20"  # relative
    const double ROUNDING "0x1p-36"      # for each literal


cdef inline double odds_of(Clauses clauses, const double[:, ::1] priors, int x) except -1 nogil:
    """Those of 0, within the range. A variable that is in no clause counts for nothing."""
    if not degree(clauses, x):
        return 0
    cdef const Chance* prior = <const Chance*>&priors[x, 0]
    cdef double odds = narrow(over(prior.no, prior.yes))
    if odds > MOST_ODDS:
        with gil:
            from mcnf._core.meter import Stopped
            raise Stopped("precision")
    return max(odds, 1 / MOST_ODDS)


cdef inline double allowance(Clauses clauses, double total) noexcept nogil:
    """For the rounding of a bound whose terms add up to `total`, without their signs."""
    return SUM_ROUNDING * fabs(total) + ROUNDING * clauses.members.size()
