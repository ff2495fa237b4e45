# Arithmetic modulo a group of words. Residues are in Montgomery's form, times 2**64, which spares true divisions.

from mcnf._core.digits cimport Column, accumulate, no_column, shift_out
from mcnf._core.types cimport word

cdef enum:
    MODULI = 8  # their residues fill a cache line

ctypedef struct Residues:
    word[MODULI] of

ctypedef struct Moduli:
    Residues each     # odd, and below 2**63
    Residues inverse  # of each, modulo 2**64
    Residues square   # 2**128


cdef inline Residues repeated(word number) noexcept nogil:
    cdef Residues residues
    cdef int i
    for i in range(MODULI):
        residues.of[i] = number
    return residues


cdef inline word lifted(word difference, word modulus) noexcept nogil:
    return difference + (modulus & -(difference >> 63))


cdef inline word divided(Column number, const Moduli* moduli, int i) noexcept nogil:
    """By 2**64, for a number below 2**64 times the modulus."""
    cdef Column excess = no_column()
    accumulate(&excess, shift_out(&number) * moduli.inverse.of[i], moduli.each.of[i])
    shift_out(&excess)
    return lifted(shift_out(&number) - shift_out(&excess), moduli.each.of[i])


cdef inline void add(Residues* result, const Residues* a, const Residues* b, const Moduli* moduli) noexcept nogil:
    cdef Residues sum
    cdef int i
    for i in range(MODULI):
        sum.of[i] = lifted(a.of[i] + b.of[i] - moduli.each.of[i], moduli.each.of[i])
    result[0] = sum


cdef inline void multiply(
    Residues* result, const Residues* a, const Residues* b, const Moduli* moduli
) noexcept nogil:
    """Only b has to be reduced."""
    cdef Column product
    cdef int i
    for i in range(MODULI):
        product = no_column()
        accumulate(&product, a.of[i], b.of[i])
        result.of[i] = divided(product, moduli, i)


cdef inline void dot(Residues* result, const Residues** a, const Residues** b, const Moduli* moduli) noexcept nogil:
    """a[0] * b[0] + a[1] * b[1]."""
    cdef Column sum
    cdef int i
    for i in range(MODULI):
        sum = no_column()
        accumulate(&sum, a[0].of[i], b[0].of[i])
        accumulate(&sum, a[1].of[i], b[1].of[i])
        result.of[i] = divided(sum, moduli, i)


cdef inline Residues reduced(const word* number, size_t size, const Moduli* moduli) noexcept nogil:
    cdef Residues digit, total = repeated(0)
    cdef size_t k
    for k in reversed(range(size)):
        digit = repeated(number[k])
        multiply(&digit, &digit, &moduli.square, moduli)
        multiply(&total, &total, &moduli.square, moduli)
        add(&total, &total, &digit, moduli)
    return total
