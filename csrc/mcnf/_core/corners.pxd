# The correction of a gate whose members are independent, with a chance q each of being 0:
#
#     P(the gate holds) / prod (1 - q + field * q)
#
# Above and below it is linear in each q, so its extremes lie at corners of the box of their intervals.

from mcnf._core.fields cimport MAX_SOFTENED_ARITY
from mcnf._core.recursion cimport Interval

cdef extern from *:
    const double UNDERFLOW "0x1p-800"

# Over the members so far, each divided as above.
ctypedef struct Corner:
    double holds
    double uniform  # all are 0 in a clause, or 1 in a clique

# Corners of the first `half` take the lower end of the latest member, and as many more its upper end.
ctypedef struct Box:
    Corner[1 << MAX_SOFTENED_ARITY] corners
    int half
    bint clique
    bint is_monotone  # without fields, two corners are enough


cdef inline void start_box(Box* box, int arity, bint clique) noexcept nogil:
    box.corners[0], box.half = Corner(clique, 1), 0
    box.clique, box.is_monotone = clique, arity > MAX_SOFTENED_ARITY


cdef inline void extend_corners(Corner* corners, int count, double q, double field, bint clique) noexcept nogil:
    cdef double scale = 1 / ((1 - q) + field * q), one = (1 - q) * scale, zero = q * scale
    cdef double kept = one if clique else scale, gained = zero if clique else one, same = one if clique else zero
    cdef int i
    for i in range(count):
        corners[i].holds = corners[i].holds * kept + corners[i].uniform * gained
        corners[i].uniform *= same


cdef inline void add_member(Box* box, Interval q, double field) noexcept nogil:
    cdef int i
    if not (box.half and box.is_monotone):
        box.half = max(2 * box.half, 1)
        for i in range(box.half):
            box.corners[box.half + i] = box.corners[i]
    extend_corners(&box.corners[0], box.half, q.lo, field, box.clique)
    extend_corners(&box.corners[box.half], box.half, q.hi, field, box.clique)


cdef inline Interval extremes(const Box* box) noexcept nogil:
    """True but for a relative rounding, which the caller allows for."""
    cdef double least = box.corners[0].holds, most = least
    cdef int i
    for i in range(2 * box.half):
        least, most = min(least, box.corners[i].holds), max(most, box.corners[i].holds)
    return Interval(max(least - UNDERFLOW, 0), most + UNDERFLOW)
