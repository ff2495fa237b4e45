# The recursion, equation (11), on intervals. Both the builder's leaves and the sweep use these steps.
#
#     q = F / (1/lambda + F)     a node: the chance that its variable is 0
#     P = prod q                 a clause: the chance that it forces its node's variable to 1
#     P = S / (1 + S)            a clique, with S = sum q / (1 - q)
#     F = prod (1 - P)
#
# Each step rounds outward by enough to pay for its own operations and for the product or sum that takes
# its result. docs/rigour.md has the proof.

from mcnf._core.real cimport DOWN, LANES, TINY, UP, Real, if_less, least, most

ctypedef struct Interval:
    Real lo
    Real hi


cdef inline Interval clear_of_underflow(Interval x) noexcept nogil:
    return Interval(if_less(x.lo, TINY, 0, x.lo), most(x.hi, TINY))


cdef inline Interval node_chance(Interval f, double odds) noexcept nogil:
    """q from F and 1/lambda, which may have underflowed or be infinite."""
    f = clear_of_underflow(f)
    return Interval(f.lo / (f.lo + (odds + TINY)) * DOWN, f.hi / (f.hi + odds) * UP)


cdef inline Interval empty_gate(bint clique) noexcept nogil:
    return Interval(not clique, not clique)


cdef inline Interval if_present(Interval q, Real presence, bint clique) noexcept nogil:
    """In lanes where its presence is 0, a member has no say: it is pinned, or peeled from a clique."""
    if LANES == 1:
        return q
    if clique:
        return Interval(q.lo * presence, q.hi * presence)
    return Interval(most(q.lo, 1 - presence), most(q.hi, 1 - presence))


cdef inline Interval add_child(Interval gate, Interval q, bint clique) noexcept nogil:
    if clique:
        return Interval(
            (gate.lo + q.lo / (1 - q.lo)) * DOWN,
            (gate.hi + q.hi / most(1 - q.hi, TINY)) * UP + TINY,
        )
    return Interval(gate.lo * q.lo, gate.hi * q.hi)


cdef inline Interval gate_chance(Interval gate, bint clique) noexcept nogil:
    """P from what `add_child` has gathered."""
    if clique:
        gate = Interval(gate.lo / (1 + gate.lo) * DOWN, gate.hi / (1 + gate.hi) * UP)
    return Interval(gate.lo, least(gate.hi, 1))


cdef inline Interval add_gate(Interval f, Interval p) noexcept nogil:
    return Interval(f.lo * ((1 - p.hi) * DOWN), f.hi * ((1 - p.lo) * UP))
