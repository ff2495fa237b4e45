"""An upper bound on S for a graph. Each edge gives a factor: a root of the count of a complete bipartite graph.

It is the inequality of Sah, Sawhney, Stoner and Zhao. A vertex may weigh differently in each of its edges, as long
as the geometric mean is its own weight. See docs/rigour.md.
"""

cimport cython
from libc.math cimport INFINITY, exp, log, log1p
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, degree
from mcnf._core.coarse cimport allowance, odds_of
from mcnf._core.meter cimport Meter, charge

cdef extern from *:
    const double DAMPING "0.1"  # the curvature where one side of a biclique has won, but may yet lose

cdef enum:
    END_EFFORT = 10

# One vertex in one edge.
ctypedef struct End:
    double log_odds  # of 0
    double log_side  # the total weight of its side of the biclique
    float chance     # of 0, if the other side is all 1
    int copies       # on that side: the degree of the other vertex

# How the chance that a vertex is 0 in one biclique goes with its log odds there.
ctypedef struct Response:
    double marginal
    double slope


cdef inline void set_log_odds(End* end, double log_odds) noexcept nogil:
    cdef double odds = exp(log_odds)
    end.log_odds, end.log_side, end.chance = log_odds, end.copies * log(1 + odds), odds / (1 + odds)


cdef inline double log_count(const End* ends) noexcept nogil:
    """One side or the other is all 1."""
    cdef double most = max(ends[0].log_side, ends[1].log_side), least = min(ends[0].log_side, ends[1].log_side)
    return most + log(1 + (exp(least - most) - exp(-most)))


cdef inline Response response(const End* end, const End* other) noexcept nogil:
    """It overlooks that both sides can be all 1, which matters only where decay is fast."""
    cdef double share = 1 / (1 + exp(other.log_side - end.log_side)), q = end.chance
    return Response(q * share, q * (share * (1 - q) + end.copies * q * (share * (1 - share) + DAMPING)) + 1e-9)


@cython.final
cdef class Bicliques:
    cdef Clauses graph
    cdef const double[:, ::1] priors
    cdef double free       # ln of the total weight without any edges
    cdef vector[End] ends  # like the members
    cdef vector[Response] responses

    def __init__(self, Clauses graph, priors):
        """Each clause must have two members, and none may repeat."""
        self.graph, self.priors = graph, priors

    cdef inline size_t end_of(self, int x, int occurrence) noexcept nogil:
        cdef size_t first = 2 * self.graph.occurrences[occurrence]
        return first + (self.graph.members[first] != x)

    cdef int load(self, Meter meter) except -1 nogil:
        cdef double odds, log_odds
        cdef size_t end
        cdef int e, x
        self.ends.resize(self.graph.members.size())
        for x in range(self.graph.num_vars):
            odds = odds_of(self.graph, self.priors, x)
            self.free, log_odds = self.free + log1p(odds), log(odds)
            for e in range(self.graph.first[x], self.graph.first[x + 1]):
                end = self.end_of(x, e)
                self.ends[end].copies = degree(self.graph, self.graph.members[end ^ 1])
                set_log_odds(&self.ends[end], log_odds)
            charge(meter, END_EFFORT * degree(self.graph, x))
        return 0

    cdef int balance(self, int x) except -1 nogil:
        """One step of Newton's method towards the same marginal in all of its bicliques."""
        cdef int e, first = self.graph.first[x], count = degree(self.graph, x)
        cdef double weights = 0, mean = 0, drift = 0
        cdef Response* each
        cdef size_t end
        self.responses.clear()
        for e in range(count):
            end = self.end_of(x, first + e)
            self.responses.push_back(response(&self.ends[end], &self.ends[end ^ 1]))
            each = &self.responses[e]
            weights, mean = weights + 1 / each.slope, mean + each.marginal / each.slope
        for e in range(count):
            end, each = self.end_of(x, first + e), &self.responses[e]
            self.ends[end].log_odds += min(max((mean / weights - each.marginal) / each.slope, -1), 1)
            drift += self.ends[end].log_odds
        drift = drift / count - log(odds_of(self.graph, self.priors, x))
        for e in range(count):
            end = self.end_of(x, first + e)
            set_log_odds(&self.ends[end], self.ends[end].log_odds - drift)
        return 0

    cdef double least_loss(self, Meter meter) except? -1 nogil:
        cdef double bound = 0
        cdef const End* ends
        cdef int c
        for c in range(self.graph.num_clauses):
            ends = &self.ends[2 * c]
            bound += log_count(ends) / (<double>ends[0].copies * ends[1].copies)
            charge(meter, END_EFFORT)
        return max(self.free - bound - allowance(self.graph, self.free + bound), 0)

    def sweep(self, Meter meter):
        """Return bounds on -ln S. Each call but the first improves the weights."""
        cdef double loss
        cdef int x
        with nogil:
            if self.ends.empty():
                self.load(meter)
            else:
                for x in range(self.graph.num_vars):
                    if degree(self.graph, x):
                        self.balance(x)
                    charge(meter, END_EFFORT * (1 + degree(self.graph, x)))
            loss = self.least_loss(meter)
        return loss, INFINITY
