cimport cython
from libcpp.vector cimport vector

from mcnf._core.types cimport byte

cdef enum:
    CACHED_LITERALS = 1 << 17


@cython.final
cdef class Clauses:
    # A monotone formula as two CSR matrices, each the transpose of the other. It never changes once sealed.
    cdef readonly int num_vars
    cdef readonly int num_clauses
    cdef vector[int] start        # clause c is members[start[c]:start[c + 1]]
    cdef vector[int] members      # ascending within a clause, without repeats
    cdef vector[int] first        # variable x is in occurrences[first[x]:first[x + 1]]
    cdef vector[int] occurrences  # ascending for each variable

    cdef int reserve(self, Clauses like) except -1 nogil
    cdef int end_clause(self) except -1 nogil
    cdef int end_sorted_clause(self) except -1 nogil
    cdef int add_all_but(self, Clauses source, const vector[byte]& left_out) except -1 nogil
    cdef int seal(self) except -1 nogil


cdef inline int arity(Clauses clauses, int c) noexcept nogil:
    return clauses.start[c + 1] - clauses.start[c]


cdef inline int degree(Clauses clauses, int x) noexcept nogil:
    return clauses.first[x + 1] - clauses.first[x]


cdef inline bint is_large(Clauses clauses) noexcept nogil:
    """Whether kernels wait for its memory, so that it pays to fetch ahead."""
    return clauses.members.size() > CACHED_LITERALS


cdef inline int partner(Clauses clauses, int c, int x) noexcept nogil:
    """The other variable of a clause of arity 2."""
    return clauses.members[clauses.start[c]] ^ clauses.members[clauses.start[c] + 1] ^ x


cdef object as_array(const vector[int]& values)
