"""Lower bounds on S from a process that sets the variables in turn, and chooses 0 less readily than their priors.

A clause is *alive* while all of its members so far are 0, and its last member *owns* it. What the process pays for
straying from the priors is at least -ln S. docs/rigour.md has the proofs.
"""

cimport cython
from libc.math cimport INFINITY, exp, log
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, degree
from mcnf._core.coarse cimport allowance, odds_of
from mcnf._core.meter cimport Meter, charge

cdef extern from *:
    const double ALMOST_ONE "(1 - 1e-9)"

cdef enum:
    MOST_TILT = 64
    NEWTON_STEPS = 4
    VARIABLE_EFFORT = 16

ctypedef struct Variable:
    double yes
    double no
    double tilt    # what it takes from the log odds of 0
    double chance  # of 0, unless it is forced
    double fee     # for choosing so, and not by the prior
    double free    # the least chance that it is not forced, if that is pooled


cdef inline double toll(const Variable* v, double price) noexcept nogil:
    """The least mean cost of a choice, if a 0 has a price."""
    return -log(v.yes + v.no * exp(-price))


cdef inline void set_tilt(Variable* v, double tilt) noexcept nogil:
    v.tilt = max(tilt, 0) if tilt < MOST_TILT else MOST_TILT
    cdef double zero = v.no * exp(-v.tilt)
    v.chance = zero / (v.yes + zero)
    v.fee = -log(v.yes + zero) - v.chance * v.tilt


cdef class Process:
    """Sweeps go forwards to choose the tilts, and backwards to price the clauses. Any tilts give a true bound."""

    cdef Clauses clauses
    cdef const int[::1] order
    cdef vector[Variable] variables
    cdef vector[double] alive   # by clause: its chance, where the forward sweep is, or at its owner
    cdef vector[double] prices  # by clause: of its being alive, where the backward sweep is; inf up to its owner
    cdef vector[float] asked    # by occurrence: the price that it had there

    def __init__(self, Clauses clauses, const double[:, ::1] priors, const int[::1] order):
        """`order` lists each variable that is in a clause."""
        cdef double odds, no
        cdef int x
        self.clauses, self.order = clauses, order
        with nogil:
            self.variables.reserve(clauses.num_vars)
            for x in range(clauses.num_vars):
                odds = odds_of(clauses, priors, x)
                no = odds / (1 + odds)
                self.variables.push_back(Variable(1 / (1 + odds), no, 0, no, 0, 1))
            self.alive.resize(clauses.num_clauses)
            self.asked.resize(clauses.members.size())

    cdef void retilt(self, int x) noexcept nogil:
        """Choose its tilt, and bring the chances of its clauses up to date."""

    cdef double appraise(self, int x) noexcept nogil:
        """Bring the prices of its clauses up to date, and return what the variable pays besides."""
        return INFINITY

    cdef double owed(self) noexcept nogil:
        """At the start, when every clause is alive."""
        return 0

    cdef int sweep_forwards(self, Meter meter) except -1 nogil:
        cdef int i
        self.alive.assign(self.clauses.num_clauses, 1)
        for i in range(self.order.shape[0]):
            self.retilt(self.order[i])
            charge(meter, VARIABLE_EFFORT + degree(self.clauses, self.order[i]))
        return 0

    cdef double sweep_backwards(self, Meter meter) except? -1 nogil:
        cdef double loss = 0
        cdef int i
        self.prices.assign(self.clauses.num_clauses, INFINITY)
        for i in reversed(range(self.order.shape[0])):
            loss += self.appraise(self.order[i])
            charge(meter, VARIABLE_EFFORT + 2 * degree(self.clauses, self.order[i]))
        return loss + self.owed()

    def sweep(self, Meter meter):
        """Improve the tilts, and return bounds on -ln S."""
        cdef double loss
        with nogil:
            if self.prices.empty():
                self.sweep_backwards(meter)
            self.sweep_forwards(meter)
            loss = self.sweep_backwards(meter)
        return 0, loss + allowance(self.clauses, loss)


@cython.final
cdef class PooledProcess(Process):
    """A forced variable pays once, however many clauses force it. Prices only steer the tilts."""

    cdef void retilt(self, int x) noexcept nogil:
        cdef const int* clauses = self.clauses.occurrences.data()
        cdef double free = 1, pressure = 0
        cdef int e
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            if self.asked[e] == INFINITY:
                free *= 1 - self.alive[clauses[e]]
            else:
                pressure += self.alive[clauses[e]] * self.asked[e]
        self.variables[x].free = free
        set_tilt(&self.variables[x], pressure / free if pressure else 0)
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            if self.asked[e] != INFINITY:
                self.alive[clauses[e]] *= self.variables[x].chance

    cdef double appraise(self, int x) noexcept nogil:
        cdef const int* clauses = self.clauses.occurrences.data()
        cdef const Variable* v = &self.variables[x]
        cdef double penalty = toll(v, INFINITY) - v.fee
        cdef int e
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            self.asked[e] = self.prices[clauses[e]]
            if self.asked[e] == INFINITY:
                self.prices[clauses[e]] = penalty * v.free / (1 - self.alive[clauses[e]] * ALMOST_ONE)
            else:
                self.prices[clauses[e]] *= v.chance
        return v.fee + (1 - v.free) * penalty


@cython.final
cdef class PricedProcess(Process):
    """Each clause pays for itself, and a variable shuns 0 the more, the dearer its live clauses are."""

    cdef void retilt(self, int x) noexcept nogil:
        """The best tilt equals the expected sum of its live clauses' prices, each capped at that tilt."""
        cdef const int* clauses = self.clauses.occurrences.data()
        cdef double cheap, dear, tilt = MOST_TILT
        cdef int e, _
        for _ in range(NEWTON_STEPS):
            cheap = dear = 0
            for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
                cheap += self.alive[clauses[e]] * (self.asked[e] if self.asked[e] <= tilt else 0)
                dear += self.alive[clauses[e]] * (self.asked[e] > tilt)
            tilt = min(cheap / (1 - dear), tilt) if dear < 1 else tilt
        set_tilt(&self.variables[x], tilt)
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            self.alive[clauses[e]] *= self.variables[x].chance

    cdef double appraise(self, int x) noexcept nogil:
        cdef const Variable* v = &self.variables[x]
        cdef double* price
        cdef int e
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            price = &self.prices[self.clauses.occurrences[e]]
            self.asked[e] = price[0]
            price[0] = v.chance * price[0] if price[0] <= v.tilt else toll(v, price[0]) - v.fee
        return v.fee

    cdef double owed(self) noexcept nogil:
        cdef double price, total = 0
        for price in self.prices:
            total += price
        return total
