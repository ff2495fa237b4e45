# The recursion, equation (11), on intervals. Both the builder's leaves and the sweep use these steps.
#
#     q = F / (1/lambda + F)     a node: the chance that its variable is 0
#     P = prod q                 a clause: the chance that it forces its node's variable to 1
#     P = S / (1 + S)            a clique, with S = sum q / (1 - q)
#     F = prod (1 - P)
#
# Each step rounds outward by enough to pay for its own operations and for the product or sum that takes
# its result. docs/rigour.md has the proof.

cdef extern from *:
    const double DOWN "(1 - 0x1p-50)"
    const double UP "(1 + 0x1p-50)"
    const double TINY "0x1p-960"  # a product that ends above this never underflowed

ctypedef struct Interval:
    double lo
    double hi


cdef inline Interval clear_of_underflow(Interval x) noexcept nogil:
    return Interval(x.lo if x.lo >= TINY else 0, max(x.hi, TINY))


cdef inline Interval node_chance(Interval f, Interval odds) noexcept nogil:
    """q from F. `odds` is 1/lambda, with its upper end first."""
    f = clear_of_underflow(f)
    return Interval(f.lo / (odds.lo + f.lo) * DOWN, f.hi / (odds.hi + f.hi) * UP)


cdef inline Interval empty_gate(bint clique) noexcept nogil:
    return Interval(0, 0) if clique else Interval(1, 1)


cdef inline Interval add_child(Interval gate, Interval q, bint clique) noexcept nogil:
    if clique:
        return Interval(
            (gate.lo + q.lo / (1 - q.lo)) * DOWN,
            (gate.hi + (q.hi / (1 - q.hi) if q.hi < 1 else 1 / TINY)) * UP + TINY,
        )
    return Interval(gate.lo * q.lo, gate.hi * q.hi)


cdef inline Interval gate_chance(Interval gate, bint clique) noexcept nogil:
    """P from what `add_child` has gathered."""
    if clique:
        gate = Interval(gate.lo / (1 + gate.lo) * DOWN, gate.hi / (1 + gate.hi) * UP)
    gate = clear_of_underflow(gate)
    return Interval(gate.lo, min(gate.hi, 1))


cdef inline Interval add_gate(Interval f, Interval p) noexcept nogil:
    return Interval(f.lo * ((1 - p.hi) * DOWN), f.hi * ((1 - p.lo) * UP))
