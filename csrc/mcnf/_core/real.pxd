# The code that grows and sweeps trees is written once, for a `Real`. In most modules that is a double.
# In the variants of `bundler` it is 16 or 32 floats: one walk through the formula then serves as many sets of pins.

cdef extern from "real.h" nogil:
    ctypedef double Real "mcnf_real"
    ctypedef double Lane "mcnf_lane"
    const int LANES "MCNF_LANES"

    Real if_less "mcnf_if_less"(Real a, Real b, Real yes, Real no)
    double total "mcnf_total"(Real)  # over the lanes
    Lane* lanes_of "reinterpret_cast<mcnf_lane*>"(Real*)

    const double DOWN "(MCNF_LANES == 1 ? 1 - 0x1p-50 : 1 - 0x1p-21)"  # 8 roundings
    const double UP "(MCNF_LANES == 1 ? 1 + 0x1p-50 : 1 + 0x1p-21)"
    const double TINY "(MCNF_LANES == 1 ? 0x1p-960 : 0x1p-100)"  # a product that ends above it never underflowed


cdef inline Real least(Real a, Real b) noexcept nogil:
    return if_less(a, b, a, b)


cdef inline Real most(Real a, Real b) noexcept nogil:
    return if_less(b, a, a, b)
