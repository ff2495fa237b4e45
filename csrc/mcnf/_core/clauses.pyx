"""The incidence structure that every kernel reads."""

cimport cython
from libcpp.algorithm cimport sort, unique

from mcnf._core.types cimport byte, prefetch

import numpy as np

cdef int AHEAD = 24  # literals


@cython.final
cdef class Clauses:
    """Kernels fill one with `members.push_back` and `end_clause`, then `seal` it."""

    def __cinit__(self, int num_vars):
        self.num_vars = num_vars
        self.start.push_back(0)

    cdef int reserve(self, Clauses like) except -1 nogil:
        self.members.reserve(like.members.size())
        self.start.reserve(like.start.size())
        return 0

    cdef int end_clause(self) except -1 nogil:
        cdef vector[int].iterator begin = self.members.begin() + self.start.back()
        sort(begin, self.members.end())
        self.members.erase(unique(begin, self.members.end()), self.members.end())
        return self.end_sorted_clause()

    cdef int end_sorted_clause(self) except -1 nogil:
        self.start.push_back(self.members.size())
        self.num_clauses += 1
        return 0

    cdef int add_all_but(self, Clauses source, const vector[byte]& left_out) except -1 nogil:
        cdef int c, e
        self.reserve(source)
        for c in range(source.num_clauses):
            if not left_out[c]:
                for e in range(source.start[c], source.start[c + 1]):
                    self.members.push_back(source.members[e])
                self.end_sorted_clause()
        return 0

    cdef int seal(self) except -1 nogil:
        cdef int c, e, x
        self.first.resize(self.num_vars + 1)
        self.occurrences.reserve(self.members.size())
        self.occurrences.resize(self.members.size())
        for x in self.members:
            self.first[x] += 1
        for x in range(self.num_vars):
            self.first[x + 1] += self.first[x]
        for c in reversed(range(self.num_clauses)):
            for e in range(self.start[c], self.start[c + 1]):
                if e >= 2 * AHEAD and is_large(self):
                    prefetch(&self.first[self.members[e - 2 * AHEAD]])
                    prefetch(self.occurrences.data() + self.first[self.members[e - AHEAD]] - 1)
                x = self.members[e]
                self.first[x] -= 1
                self.occurrences[self.first[x]] = c
        return 0

    def __reduce__(self):
        return from_csr, (*self.csr(), self.num_vars)

    @property
    def num_literals(self):
        return self.members.size()

    def csr(self):
        """Copies of the offsets and the members."""
        return as_array(self.start), as_array(self.members)

    def transposed(self):
        """Copies of the offsets and the clauses of each variable."""
        return as_array(self.first), as_array(self.occurrences)

    def arities(self):
        return np.diff(as_array(self.start))

    def degrees(self):
        return np.diff(as_array(self.first))

    def used(self):
        """The variables that are in a clause, ascending."""
        cdef vector[int] variables
        cdef int x
        for x in range(self.num_vars):
            if degree(self, x):
                variables.push_back(x)
        return as_array(variables)

    def without(self, const int[::1] variables):
        """The clauses that remain once the given variables are set to 1."""
        cdef Clauses rest = Clauses(self.num_vars)
        cdef vector[byte] satisfied
        cdef int e, i
        if not variables.shape[0]:
            return self
        with nogil:
            satisfied.resize(self.num_clauses)
            for i in range(variables.shape[0]):
                for e in range(self.first[variables[i]], self.first[variables[i] + 1]):
                    satisfied[self.occurrences[e]] = True
            rest.add_all_but(self, satisfied)
            rest.seal()
        return rest


def from_csr(const int[::1] start, const int[::1] members, int num_vars):
    """Build from arrays that are known to be consistent."""
    cdef Clauses clauses = Clauses(num_vars)
    cdef int c, e
    with nogil:
        for c in range(start.shape[0] - 1):
            for e in range(start[c], start[c + 1]):
                clauses.members.push_back(members[e])
            clauses.end_clause()
        clauses.seal()
    return clauses


cdef object as_array(const vector[int]& values):
    """A read-only copy."""
    return np.frombuffer((<const char*>values.data())[:values.size() * sizeof(int)], np.intc)
