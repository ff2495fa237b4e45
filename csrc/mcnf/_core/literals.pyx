"""From signed literals to a monotone formula: unit propagation, flipping and projection."""

cimport cython
from cpython.number cimport PyNumber_Index
from libc.stdlib cimport abs
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, arity, as_array, degree
from mcnf._core.types cimport byte

from mcnf.errors import FormulaError

cpdef enum Role:
    POSITIVE  # true satisfies its clauses, if it has any
    NEGATIVE  # false does
    TRUE      # fixed by unit propagation
    FALSE
    HIDDEN_TRUE  # projected away, with the value that extends every model
    HIDDEN_FALSE


def flatten(clauses, int max_variable, int max_literals):
    """CSR offsets and literals of an iterable of clauses, and the largest variable in them."""
    cdef vector[int] start, literals
    cdef int largest = 0
    cdef long long literal
    start.push_back(0)
    for clause in clauses:
        try:
            for item in clause:
                literal = item if type(item) is int else PyNumber_Index(item)
                if literal == 0 or not -max_variable <= literal <= max_variable or type(item) is bool:
                    raise OverflowError
                literals.push_back(literal)
                largest = max(largest, abs(<int>literal))
                if literals.size() > <size_t>max_literals:
                    raise FormulaError(f"more than the limit of {max_literals:,} literals")
        except (TypeError, OverflowError) as error:
            raise FormulaError(
                f"clause {start.size()}: expected nonzero integers from -{max_variable} to {max_variable},"
                f" found {clause!r:.60}"
            ) from error
        start.push_back(literals.size())
        if start.size() > <size_t>max_literals:
            raise FormulaError(f"more than the limit of {max_literals:,} clauses")
    return as_array(start), as_array(literals), largest


cdef inline int code(int literal) noexcept nogil:
    """Literals become 2x for x and 2x + 1 for its negation, with x from 0."""
    return 2 * (abs(literal) - 1) + (literal < 0)


@cython.final
cdef class Propagation:
    cdef Clauses signed          # over literal codes
    cdef vector[byte] roles
    cdef vector[byte] satisfied  # per clause
    cdef vector[int] unrefuted   # per clause: literals not known to be false
    cdef vector[int] units       # true literals whose clauses are still to be visited
    cdef bint refuted
    cdef int clash               # a variable of both signs, or -1

    cdef int load(self, const int[::1] start, const int[::1] literals) except -1 nogil:
        cdef int c, e
        self.signed.members.reserve(literals.shape[0])
        for c in range(start.shape[0] - 1):
            for e in range(start[c], start[c + 1]):
                self.signed.members.push_back(code(literals[e]))
            self.signed.end_clause()
        self.roles.resize(self.signed.num_vars // 2)
        self.satisfied.resize(self.signed.num_clauses)
        for c in range(self.signed.num_clauses):
            self.unrefuted.push_back(arity(self.signed, c))
            for e in range(self.signed.start[c] + 1, self.signed.start[c + 1]):
                self.satisfied[c] |= self.signed.members[e] ^ self.signed.members[e - 1] == 1
            self.inspect(c)
        return 0

    cdef bint is_positive(self) noexcept nogil:
        cdef int literal, signs = 0
        for literal in self.signed.members:
            signs |= literal
        return not signs & 1

    cdef int assume(self, int literal) except -1 nogil:
        cdef byte role = Role.TRUE + (literal & 1)
        if self.roles[literal >> 1] == Role.POSITIVE:
            self.roles[literal >> 1] = role
            self.units.push_back(literal)
        self.refuted |= self.roles[literal >> 1] != role
        return 0

    cdef int inspect(self, int c) except -1 nogil:
        cdef int e, literal
        if self.satisfied[c] or self.unrefuted[c] > 1:
            return 0
        for e in range(self.signed.start[c], self.signed.start[c + 1]):
            literal = self.signed.members[e]
            if self.roles[literal >> 1] != Role.FALSE - (literal & 1):
                return self.assume(literal)
        self.refuted = True
        return 0

    cdef void satisfy(self, int literal) noexcept nogil:
        cdef int e
        for e in range(self.signed.first[literal], self.signed.first[literal + 1]):
            self.satisfied[self.signed.occurrences[e]] = True

    cdef int propagate(self) except -1 nogil:
        cdef int e, literal
        while not self.units.empty():
            literal = self.units.back()
            self.units.pop_back()
            self.satisfy(literal)
            for e in range(self.signed.first[literal ^ 1], self.signed.first[(literal ^ 1) + 1]):
                self.unrefuted[self.signed.occurrences[e]] -= 1
                self.inspect(self.signed.occurrences[e])
        return 0

    cdef int witness(self, int literal) noexcept nogil:
        """An unsatisfied clause that holds the literal, or -1."""
        cdef int e
        for e in range(self.signed.first[literal], self.signed.first[literal + 1]):
            if not self.satisfied[self.signed.occurrences[e]]:
                return self.signed.occurrences[e]
        return -1

    cdef void orient(self) noexcept nogil:
        cdef int x
        for x in range(self.signed.num_vars // 2):
            if degree(self.signed, 2 * x + 1) and self.roles[x] < Role.TRUE and self.witness(2 * x + 1) >= 0:
                self.roles[x] = Role.NEGATIVE
                if self.clash < 0 and self.witness(2 * x) >= 0:
                    self.clash = x

    cdef void hide(self, int x) noexcept nogil:
        if self.roles[x] < Role.TRUE:
            self.satisfy(2 * x + self.roles[x])
        self.roles[x] = Role.HIDDEN_TRUE + (self.roles[x] & 1)

    cdef int emit(self, Clauses monotone) except -1 nogil:
        cdef int c, e
        monotone.members.reserve(self.signed.members.size())
        for c in range(0 if self.refuted else self.signed.num_clauses):
            if not self.satisfied[c]:
                for e in range(self.signed.start[c], self.signed.start[c + 1]):
                    if self.roles[self.signed.members[e] >> 1] < Role.TRUE:
                        monotone.members.push_back(self.signed.members[e] >> 1)
                monotone.end_clause()
        return monotone.seal()

    cdef str describe(self, int literal):
        cdef int c = self.witness(literal), e
        words = [
            f"{'-' * (self.signed.members[e] & 1)}{self.signed.members[e] // 2 + 1}"
            for e in range(self.signed.start[c], min(self.signed.start[c + 1], self.signed.start[c] + 8))
        ]
        return f"clause {c + 1} ({' '.join(words)}{' ...' * (arity(self.signed, c) > 8)})"


def make_monotone(const int[::1] start, const int[::1] literals, int num_vars, assumed, hidden):
    """Propagate units and `assumed` literals, flip negative variables, and set `hidden` ones to 1.

    Returns the remaining clauses, none of them shorter than 2, a Role for each variable, and whether
    there is a model.
    """
    cdef Propagation state = Propagation()
    cdef Clauses monotone = Clauses(num_vars)
    cdef vector[int] assumptions = assumed, projected = hidden
    cdef int item
    state.signed, state.clash = Clauses(2 * num_vars), -1
    with nogil:
        state.load(start, literals)
        for item in assumptions:
            state.assume(code(item))
        if not (state.units.empty() and projected.empty() and state.is_positive()):  # as most formulas are
            state.signed.seal()
            state.propagate()
            state.orient()
    if state.clash >= 0 and not state.refuted:
        raise FormulaError(
            f"the formula is not unate: after unit propagation, variable {state.clash + 1} is positive in"
            f" {state.describe(2 * state.clash)} and negative in {state.describe(2 * state.clash + 1)}"
        )
    with nogil:
        for item in projected:
            state.hide(item)
        state.emit(monotone)
    return monotone, (<const char*>state.roles.data())[:num_vars], not state.refuted
