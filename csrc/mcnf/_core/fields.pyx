"""Finds the fields that stand in for the gates, by belief propagation."""

cimport cython
from libc.math cimport INFINITY, fabs

from mcnf._core.clauses cimport arity, degree
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport allot, prefetch
from mcnf._core.wide cimport Chance, Wide, certain, logarithm, narrow, over, times, widen

from mcnf._core.meter import Stopped

cdef extern from *:
    const double MOST_PRIOR_ODDS "0x1p100"  # either way
    const double MOST_ODDS "0x1p120"
    const double LEAST_FIELD "0x1p-20"

cdef enum:
    MOST_SWEEPS = 24
    AHEAD = 32  # links


@cython.final
cdef class Fields:
    def __init__(self, Clauses gates, int num_cliques, priors, double tolerance, Meter meter=None):
        """It sweeps until the beliefs change by less than `tolerance`, in the root of the mean square."""
        cdef Propagator propagator = Propagator()
        cdef const double[:, ::1] chances = priors
        cdef int _
        meter = Meter() if meter is None else meter
        self.gates, self.num_cliques, self.priors, self.tolerance = gates, num_cliques, priors, tolerance
        propagator.fields, propagator.gates, propagator.meter = self, gates, meter
        with nogil:
            meter.claim(sizeof(Link) * (gates.members.size() + gates.num_vars) + 4.0 * gates.num_clauses)
            allot(self.links, gates.members.size() + gates.num_vars)
            propagator.load(chances)
            for _ in range(MOST_SWEEPS):
                if propagator.sweep() < tolerance * tolerance * gates.members.size():
                    break
            propagator.soften()

    def __reduce__(self):
        return Fields, (self.gates, self.num_cliques, self.priors, self.tolerance)


cdef inline double held(const Link* link) noexcept nogil:
    """Until the gates are softened, a link's belief is kept in place of the next one's odds."""
    return link[1].odds


@cython.final
cdef class Propagator:
    cdef Fields fields
    cdef Clauses gates
    cdef Meter meter
    cdef vector[float] masses  # of a clause, the product of its members' beliefs; of a clique, their sum as ratios

    cdef int load(self, const double[:, ::1] priors) except -1 nogil:
        cdef const Chance* prior
        cdef Link* link
        cdef double odds
        cdef int c, e, x
        self.masses.resize(self.gates.num_clauses)
        for c in range(self.gates.num_clauses):
            self.masses[c] = c >= self.fields.num_cliques
            if arity(self.gates, c) > MAX_SOFTENED_ARITY:  # no belief changes these
                self.masses[c] = -INFINITY if c < self.fields.num_cliques else 0
        for x in range(self.gates.num_vars):
            prior, link = <const Chance*>&priors[x, 0], links_of(self.fields, x)
            odds = narrow(over(prior.yes, prior.no))
            if not 1 / MOST_PRIOR_ODDS < odds < MOST_PRIOR_ODDS:
                with gil:
                    raise Stopped("precision")
            self.fields.error += 1.001 * fabs(<float>odds / odds - 1)
            link.odds = odds
            for e in range(self.gates.first[x], self.gates.first[x + 1]):
                self.fetch_mass(e)
                link.gate = self.gates.occurrences[e]
                self.believe(link, self.masses[link.gate], 0.7 / (1 + odds))
                link += 1
            link.gate = self.gates.num_clauses
            charge(self.meter, 2 + degree(self.gates, x))
        return 0

    cdef inline void believe(self, Link* link, double others, double belief) noexcept nogil:
        link[1].odds = as_belief(belief)
        if link.gate < self.fields.num_cliques:
            self.masses[link.gate] = others + held(link) / (1 - held(link))
        else:
            self.masses[link.gate] = others * held(link)

    cdef inline double others(self, const Link* link) noexcept nogil:
        """The mass of a gate without one member."""
        if link.gate < self.fields.num_cliques:
            return self.masses[link.gate] - held(link) / (1 - held(link))
        return self.masses[link.gate] / held(link)

    cdef inline double field(self, const Link* link, double others) noexcept nogil:
        return max(1 / (1 + max(others, 0)) if link.gate < self.fields.num_cliques else 1 - others, LEAST_FIELD)

    cdef inline void fetch_mass(self, size_t e) noexcept nogil:
        prefetch(&self.masses[self.gates.occurrences[min(e + AHEAD, self.gates.occurrences.size() - 1)]])

    cdef double sweep(self) except -1 nogil:
        """Bring each variable's beliefs up to date in turn. Returns the sum of the squares of their changes."""
        cdef vector[double] others
        cdef Link* links
        cdef double f, change, changes = 0
        cdef int e, x, count
        for x in range(self.gates.num_vars):
            links, count, f = links_of(self.fields, x), degree(self.gates, x), 1
            others.resize(max(others.size(), <size_t>count))
            for e in range(count):
                self.fetch_mass(self.gates.first[x] + e)
                others[e] = self.others(links + e)
                f *= self.field(links + e, others[e])
            for e in range(count):
                change = held(links + e)
                self.believe(links + e, others[e], f / (f + links.odds * self.field(links + e, others[e])))
                change -= held(links + e)
                changes += change * change
            charge(self.meter, 1 + count)
        return changes

    cdef int soften(self) except -1 nogil:
        """Take the fields into the odds, and find the total weight that is left."""
        cdef Wide weight = certain().yes
        cdef Link* links
        cdef double before, after
        cdef int e, x
        for x in range(self.gates.num_vars):
            links = links_of(self.fields, x)
            for e in range(degree(self.gates, x)):
                self.fetch_mass(self.gates.first[x] + e)
                links[e + 1].odds = min(links[e].odds / self.field(links + e, self.others(links + e)), MOST_ODDS)
            before, after = links.odds, links[degree(self.gates, x)].odds
            weight = times(weight, widen((1 + 1 / after) / (1 + 1 / before)))
            charge(self.meter, 2 + degree(self.gates, x))
        self.fields.loss = -logarithm(weight)
        return 0
