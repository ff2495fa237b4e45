from libcpp.random cimport mt19937_64
from libcpp.vector cimport vector

from mcnf._core.meter cimport Meter
from mcnf._core.types cimport word

cdef enum:
    HANDFUL = 64  # samples that are drawn together, one in each bit of a word


cdef class Urn:
    cdef vector[double] zero_by_prior  # by variable: the chance that it is 0, or -1 if `draw_core` sets it

    cdef int draw_core(self, mt19937_64* dice, word* zeros, Meter meter) except -1 nogil


cdef inline bint is_zero(mt19937_64* dice, double chance) noexcept nogil:
    return <long long>(dice[0]() >> 11) * 2.0**-53 < chance
