"""Prepares a formula for building trees."""

cimport cython
from libc.math cimport INFINITY

from mcnf._core.clauses cimport arity, degree, fetch_occurrence
from mcnf._core.meter cimport charge
from mcnf._core.recursion cimport DOWN, TINY, UP, node_chance
from mcnf._core.types cimport allot, prefetch
from mcnf._core.wide cimport Chance, narrow, over

cdef extern from *:
    const double FLOAT_STEP "(1 + 0x1p-22)"
    const double SURE "(1 - 0x1p-11)"
    const double LEAST_CHANCE "0x1p-100"
    const double LEAST_CLIQUE_CHANCE "0x1p-20"

cdef int MAX_COMPARED_ARITY = 32
cdef int AHEAD = 4


@cython.final
cdef class Forest:
    """The tree of a variable in `order` is grown with the variables before it set to 1."""

    def __init__(self, Clauses clauses, int num_cliques, priors, order, Meter meter=None):
        cdef const double[:, ::1] rows = priors
        cdef const int[::1] variables = order
        cdef vector[int] filled, fanout
        cdef vector[byte] overlaps
        cdef int i, c, e, x, size = 0
        meter = Meter() if meter is None else meter
        self.clauses, self.num_cliques, self.priors, self.order = clauses, num_cliques, priors, order
        with nogil:
            for i in range(variables.shape[0]):
                self.peeled.push_back(variables[i])
            self.weigh(rows)
            charge(meter, 4 * clauses.num_vars)
            self.schedule_retirement()
            self.find_overlaps(overlaps, meter)
            fanout.resize(clauses.num_vars)
            for c in range(clauses.num_clauses):
                for e in range(clauses.start[c], clauses.start[c + 1]):
                    fanout[clauses.members[e]] += arity(clauses, c) - 1
            for x in range(clauses.num_vars):
                charge(meter, degree(clauses, x))
                self.sites[x].first = size
                filled.push_back(size)
                size += (degree(clauses, x) + BLOCK - 1) // BLOCK * BLOCK
            allot(self.links, size)
            allot(self.spans, size)
            allot(self.ring, 2 * clauses.members.size())
            self.mass.resize(clauses.num_clauses + 1)
            self.untouched.resize(clauses.num_clauses + 1, -1)
            self.links.resize(size, Link(clauses.num_clauses, 0))
            charge(meter, size)
            self.spans.resize(size)
            charge(meter, size)
            self.ring.resize(2 * clauses.members.size())
            for i in reversed(range(clauses.num_clauses)):
                c = self.retired[i]
                if i >= 4 * AHEAD:
                    self.fetch_ahead(&self.retired[i], filled.data(), fanout.data())
                charge(meter, 12 * arity(clauses, c))
                self.lay_ring(c, overlaps[c], filled.data(), fanout.data())
                if c < num_cliques:
                    self.link_clique(c, filled.data())
                else:
                    self.link_clause(c, filled.data())

    def __reduce__(self):
        return Forest, (self.clauses, self.num_cliques, self.priors, self.order)

    cdef void fetch_ahead(self, const int* gate, const int* filled, const int* fanout) noexcept nogil:
        """Gates are linked in no order that memory likes; each step here feeds a later one."""
        cdef int e, x
        prefetch(&self.clauses.start[gate[-4 * AHEAD]])
        prefetch(self.clauses.members.data() + self.clauses.start[gate[-3 * AHEAD]])
        prefetch(self.ring.data() + 2 * self.clauses.start[gate[-3 * AHEAD]])
        for e in range(self.clauses.start[gate[-2 * AHEAD]], self.clauses.start[gate[-2 * AHEAD] + 1]):
            x = self.clauses.members[e]
            prefetch(filled + x)
            prefetch(fanout + x)
            prefetch(&self.sites[x])
            prefetch(&self.clauses.first[x])
        for e in range(self.clauses.start[gate[-AHEAD]], self.clauses.start[gate[-AHEAD] + 1]):
            prefetch(self.links.data() + filled[self.clauses.members[e]])
            prefetch(self.spans.data() + filled[self.clauses.members[e]])

    cdef int weigh(self, const double[:, ::1] priors) except -1 nogil:
        cdef const Chance* prior
        cdef Site* site
        cdef double odds
        cdef int x
        allot(self.sites, self.clauses.num_vars)
        self.sites.resize(self.clauses.num_vars)
        for x in range(self.clauses.num_vars):
            prior, site = <const Chance*>&priors[x, 0], &self.sites[x]
            odds = narrow(over(prior.yes, prior.no))
            site.odds.lo = max(odds, TINY) if odds < 1 / TINY else INFINITY
            site.odds.hi = min(odds, 1 / TINY) if odds > TINY else 0
            site.ceiling = node_chance(Interval(1, 1), site.odds).hi
            site.clear_cut = True
        return 0

    cdef int schedule_retirement(self) except -1 nogil:
        """A clause goes with its first member, and a clique with its last but one."""
        cdef int never = self.peeled.size(), c, e, t, earliest, latest, runner_up
        cdef vector[int] turn
        self.rank.resize(self.clauses.num_vars, never)
        self.retired_from.resize(never + 2)
        self.retired.resize(self.clauses.num_clauses)
        for t in range(never):
            self.rank[self.peeled[t]] = t
        for c in range(self.clauses.num_clauses):
            earliest, latest, runner_up = never, 0, 0
            for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
                t = self.rank[self.clauses.members[e]]
                earliest, latest, runner_up = min(earliest, t), max(latest, t), max(runner_up, min(latest, t))
            turn.push_back(runner_up if c < self.num_cliques else earliest)
            self.retired_from[turn[c]] += 1
        for t in range(never + 1):
            self.retired_from[t + 1] += self.retired_from[t]
        for c in range(self.clauses.num_clauses):
            self.retired_from[turn[c]] -= 1
            self.retired[self.retired_from[turn[c]]] = c
        for e in range(self.clauses.num_vars):
            self.rank[e] *= self.rank[e] != never
        return 0

    cdef void sort_by_degree(self, int* variables, int count) noexcept nogil:
        """By falling degree. A long gate gets only its first few and its last right."""
        cdef int i, j, best
        for i in range(min(count - 1, 8)):
            best = i
            for j in range(i + 1, count):
                best = j if degree(self.clauses, variables[j]) > degree(self.clauses, variables[best]) else best
            variables[i], variables[best] = variables[best], variables[i]
        for i in range(8, count):
            if degree(self.clauses, variables[i]) < degree(self.clauses, variables[count - 1]):
                variables[i], variables[count - 1] = variables[count - 1], variables[i]

    cdef void lay_ring(self, int c, bint overlaps, const int* filled, const int* fanout) noexcept nogil:
        cdef int start = 2 * self.clauses.start[c], size = arity(self.clauses, c), i, x
        cdef int* ring = &self.ring[start]
        cdef double links = 0, reach = 0
        cdef bint soft = False
        for i in range(size):
            x = ring[i] = self.clauses.members[start // 2 + i]
            links += degree(self.clauses, x) + 4
            reach += fanout[x] - (size - 1)
        if size > 2:
            self.sort_by_degree(ring, size)
            x = ring[size - 1]
            soft = c >= self.num_cliques and degree(self.clauses, x) == 1
            soft &= LEAST_CHANCE < self.sites[x].ceiling < SURE
            if soft:
                ring[2 * size - 1], size = x, size - 1
                self.spans[filled[x]] = Span(
                    start, start + size, 2 / links, <short>min(2 + reach / size, 64), False, overlaps
                )
        for i in range(size):
            x = ring[size + i] = ring[i]
            self.spans[filled[x]] = Span(
                start + i + 1, start + i + size, 2 / (links - degree(self.clauses, x)),
                <short>min(2 + (reach - fanout[x] + arity(self.clauses, c) - 1) / (size - 1), 64), soft, overlaps,
            )

    cdef void link_clause(self, int c, int* filled) noexcept nogil:
        cdef double mass = 1
        cdef bint clear_cut = True
        cdef float boost
        cdef int e, x
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            x = self.clauses.members[e]
            boost = <float>(1 / (max(self.sites[x].ceiling, LEAST_CHANCE) * FLOAT_STEP))
            mass = max(mass / boost * UP, TINY)
            clear_cut &= self.sites[x].ceiling < SURE and mass > TINY
            self.links[filled[x]] = Link(c, boost)
            filled[x] += 1
        self.mass[c] = mass
        if clear_cut:
            self.untouched[c] = mass
        else:
            for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
                self.sites[self.clauses.members[e]].clear_cut = False

    cdef void link_clique(self, int c, int* filled) noexcept nogil:
        cdef double total = 0, others, chance
        cdef int e, x
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            total = (total + 1 / max(self.sites[self.clauses.members[e]].odds.hi, TINY)) * UP
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            x = self.clauses.members[e]
            others = (total - DOWN / self.sites[x].odds.lo) * UP
            chance = max(others / (1 + others), LEAST_CLIQUE_CHANCE) * FLOAT_STEP
            self.sites[x].clear_cut &= chance < SURE
            self.links[filled[x]] = Link(c, <float>(chance / CLIQUE_MASS))
            filled[x] += 1
        self.mass[c] = CLIQUE_MASS

    cdef int find_overlaps(self, vector[byte]& overlaps, Meter meter) except -1 nogil:
        cdef vector[int] seen_at  # per variable: the latest occurrence whose gate holds it
        cdef int* occurrences = self.clauses.occurrences.data()
        cdef int c, e, f, x, y, begin, end
        cdef bint beside_long_gate
        overlaps.resize(self.clauses.num_clauses)
        seen_at.resize(self.clauses.num_vars, -1)
        for x in range(self.clauses.num_vars):
            begin, end, beside_long_gate = self.clauses.first[x], self.clauses.first[x + 1], False
            charge(meter, 4 * (end - begin))
            for e in range(begin, end):
                c = occurrences[e]
                fetch_occurrence(self.clauses, e)
                if arity(self.clauses, c) > MAX_COMPARED_ARITY:
                    beside_long_gate = True
                    continue
                for f in range(self.clauses.start[c], self.clauses.start[c + 1]):
                    y = self.clauses.members[f]
                    if y != x and seen_at[y] >= begin:
                        overlaps[c] = overlaps[occurrences[seen_at[y]]] = True
                        self.sites[x].tangled = True
                    seen_at[y] = e
            if beside_long_gate:
                self.sites[x].tangled = True
                for e in range(begin, end):
                    overlaps[occurrences[e]] = True
        return 0
