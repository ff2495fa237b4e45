# Types and builtins that every kernel shares. Variables, clauses and literals are counted in `int`:
# the limits in mcnf/limits.py keep them below 2**31.

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libcpp.vector cimport vector

ctypedef uint8_t byte
ctypedef uint32_t half_word
ctypedef uint64_t word
ctypedef int64_t ticks  # effort: about one visit of one literal

cdef extern from "intrinsics.h" nogil:
    int trailing_zeros "__builtin_ctzll"(word)
    int leading_zeros "__builtin_clzll"(word)
    int popcount "__builtin_popcountll"(word)
    void prefetch "mcnf_prefetch"(const void*)
    int allot "mcnf_allot" [T](vector[T]& buffer, size_t count) except +
    int lengthen "mcnf_lengthen" [T](vector[T]& buffer) except +


cdef inline word scramble(word x) noexcept nogil:
    """Spread an integer over all 64 bits, one to one."""
    x = (x + 1) * 0x9E3779B97F4A7C15ULL
    x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93ULL
    return x ^ (x >> 32)


cdef inline word stream_seed(word seed, word stream) noexcept nogil:
    """That of one of the independent streams of random numbers that a user's seed gives."""
    return scramble(scramble(seed) + stream)
