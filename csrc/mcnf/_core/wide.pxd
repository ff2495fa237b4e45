# Probabilities that never underflow, and that keep their relative accuracy next to both 0 and 1.
# No operation subtracts, so each adds one rounding error to the relative error of its operands.

from libc.math cimport INFINITY, floor, ldexp, log

cdef extern from *:
    const double RADIX "0x1p256"
    const double ROOT_RADIX "0x1p128"
    const double LOG_RADIX "177.445678223345999210811423093293201"

# mantissa * RADIX**scale. The mantissa lies within a factor ROOT_RADIX of 1, or is 0 with scale -inf.
ctypedef struct Wide:
    double mantissa
    double scale

# An event's probability and its complement's. For a variable, the event is that it satisfies its clauses.
# NumPy holds these as rows of four doubles.
ctypedef struct Chance:
    Wide yes
    Wide no


cdef inline Wide scaled(double mantissa, double scale) noexcept nogil:
    if mantissa >= ROOT_RADIX:
        return Wide(mantissa / RADIX, scale + 1)
    if mantissa < 1 / ROOT_RADIX:
        return Wide(mantissa * RADIX, scale - 1 if mantissa else -INFINITY)
    return Wide(mantissa, scale)


cdef inline Wide widen(double value) noexcept nogil:
    cdef Wide wide = scaled(value, 0)
    while 0 < wide.mantissa < 1 / ROOT_RADIX:
        wide = scaled(wide.mantissa, wide.scale)
    return wide


cdef inline Wide from_binary(double fraction, double exponent) noexcept nogil:
    cdef double scale = floor(exponent / 256 + 0.5)
    return scaled(ldexp(fraction, <int>(exponent - 256 * scale)), scale)


cdef inline double narrow(Wide a) noexcept nogil:
    """The nearest double, which may be 0 or inf."""
    return ldexp(a.mantissa, 256 * <int>max(-8.0, min(a.scale, 8.0))) if a.scale else a.mantissa


cdef inline double logarithm(Wide a) noexcept nogil:
    return log(a.mantissa) + a.scale * LOG_RADIX


cdef inline Wide times(Wide a, Wide b) noexcept nogil:
    return scaled(a.mantissa * b.mantissa, a.scale + b.scale)


cdef inline Wide over(Wide a, Wide b) noexcept nogil:
    return scaled(a.mantissa / b.mantissa, a.scale - b.scale)


cdef inline Wide plus(Wide a, Wide b) noexcept nogil:
    if a.scale == b.scale:
        return scaled(a.mantissa + b.mantissa, a.scale)
    if a.scale < b.scale:
        a, b = b, a
    return scaled(a.mantissa + b.mantissa / RADIX, a.scale) if a.scale == b.scale + 1 else a


cdef inline Chance certain() noexcept nogil:
    return Chance(Wide(1, 0), Wide(0, -INFINITY))


cdef inline Chance opposite(Chance a) noexcept nogil:
    return Chance(a.no, a.yes)


cdef inline Chance both(Chance a, Chance b) noexcept nogil:
    """The conjunction of independent events."""
    return Chance(times(a.yes, b.yes), plus(a.no, times(a.yes, b.no)))


cdef inline Chance either(Chance a, Chance b) noexcept nogil:
    """The disjunction of independent events."""
    return opposite(both(opposite(a), opposite(b)))


cdef inline Chance mixed(Chance prior, Chance zero, Chance one) noexcept nogil:
    """The chance of an event, from those after each value of a variable."""
    return Chance(
        plus(times(prior.no, zero.yes), times(prior.yes, one.yes)),
        plus(times(prior.no, zero.no), times(prior.yes, one.no)),
    )


cdef inline Chance from_odds(Wide yes, Wide no) noexcept nogil:
    cdef Wide total = plus(yes, no)
    return Chance(over(yes, total), over(no, total))
