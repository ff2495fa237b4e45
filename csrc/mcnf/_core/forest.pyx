"""Prepares a formula for building trees."""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy
from libcpp.algorithm cimport sort
from libcpp.pair cimport pair

from mcnf._core.clauses cimport arity, degree, fetch_occurrence
from mcnf._core.meter cimport charge
from mcnf._core.real cimport DOWN, TINY, UP
from mcnf._core.types cimport allot, prefetch
from mcnf._core.wide cimport Chance, narrow, over

cdef extern from *:
    const double FLOAT_STEP "(1 + 0x1p-22)"  # pays for three roundings of a float
    const double SURE "(1 - 0x1p-11)"
    const double LEAST_CHANCE "0x1p-120"
    const double LEAST_CLIQUE_CHANCE "0x1p-20"

cdef int MAX_COMPARED_ARITY = 32
cdef int MAX_CLEAR_ARITY = 256  # its FLOAT_STEPs must not lift SURE to FORCING
cdef int QUICKLY_SORTED = 8
cdef int AHEAD = 4


@cython.final
cdef class Forest:
    """The tree of a variable in `order` is grown with the variables before it set to 1."""

    def __init__(self, Clauses clauses, int num_cliques, priors, order, Meter meter=None):
        cdef const double[:, ::1] rows = priors
        cdef const int[::1] variables = order
        cdef vector[int] fanout
        cdef vector[byte] overlaps
        cdef size_t size = clauses.members.size()
        cdef int i, c, e, x
        meter = Meter() if meter is None else meter
        self.clauses, self.num_cliques, self.priors, self.order = clauses, num_cliques, priors, order
        with nogil:
            self.turn.resize(clauses.num_vars, as_turn(variables.shape[0]))
            for i in range(variables.shape[0]):
                self.turn[variables[i]] = as_turn(i)
            self.weigh(rows)
            charge(meter, 4 * clauses.num_vars)
            self.find_overlaps(overlaps, meter)
            fanout.resize(clauses.num_vars)
            for c in range(clauses.num_clauses):
                for e in range(clauses.start[c], clauses.start[c + 1]):
                    fanout[clauses.members[e]] += arity(clauses, c) - 1
            allot(self.links, size)
            allot(self.spans, size)
            allot(self.ring, 2 * size)
            self.links.resize(size)
            charge(meter, size)
            self.spans.resize(size)
            charge(meter, size)
            self.ring.resize(2 * size)
            for c in range(clauses.num_clauses):
                if c + AHEAD * 2 < clauses.num_clauses:
                    self.fetch_ahead(c, fanout.data())
                charge(meter, 12 * arity(clauses, c))
                self.lay_ring(c, overlaps[c], fanout.data())
                if c < num_cliques:
                    self.link_clique(c)
                else:
                    self.link_clause(c)
            for x in range(clauses.num_vars):
                charge(meter, 2 * degree(clauses, x))
                self.sort_links(&self.sites[x])

    def __reduce__(self):
        return Forest, (self.clauses, self.num_cliques, self.priors, self.order)

    cdef void fetch_ahead(self, int c, const int* fanout) noexcept nogil:
        cdef int e, x
        for e in range(self.clauses.start[c + 2 * AHEAD], self.clauses.start[c + 2 * AHEAD + 1]):
            x = self.clauses.members[e]
            prefetch(fanout + x)
            prefetch(&self.sites[x])
            prefetch(&self.turn[x])
            prefetch(&self.clauses.first[x])
        for e in range(self.clauses.start[c + AHEAD], self.clauses.start[c + AHEAD + 1]):
            prefetch(self.links.data() + self.sites[self.clauses.members[e]].last)
            prefetch(self.spans.data() + self.sites[self.clauses.members[e]].last)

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
            site.odds = Odds(min(odds, 1 / TINY) if odds > TINY else 0, odds if odds < 1 / TINY else INFINITY)
            site.ceiling = <float>max(FLOAT_STEP / (1 + site.odds.lo), LEAST_CHANCE)
            site.first = site.last = self.clauses.first[x]
            site.clear_cut = True
        return 0

    cdef Turn retirement(self, int c) noexcept nogil:
        """A clause goes with its first member, and a clique with its last but one."""
        cdef Turn turn, earliest = INFINITY, latest = 0, runner_up = 0
        cdef int e
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            turn = self.turn[self.clauses.members[e]]
            earliest, latest, runner_up = min(earliest, turn), max(latest, turn), max(runner_up, min(latest, turn))
        return runner_up if c < self.num_cliques else earliest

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

    cdef void lay_ring(self, int c, bint overlaps, const int* fanout) noexcept nogil:
        cdef int start = 2 * self.clauses.start[c], size = arity(self.clauses, c), i, x
        cdef int* ring = &self.ring[start]
        cdef double effort = 0, further = 0
        cdef bint soft = False
        for i in range(size):
            x = ring[i] = self.clauses.members[start // 2 + i]
            effort += degree(self.clauses, x) + 4
            further += fanout[x] - (size - 1)
        self.reach = max(self.reach, <Py_ssize_t>effort)
        if size > 2:
            self.sort_by_degree(ring, size)
            x = ring[size - 1]
            soft = c >= self.num_cliques and degree(self.clauses, x) == 1
            soft &= LEAST_CHANCE < self.sites[x].ceiling < SURE
            if soft:
                ring[2 * size - 1], size = x, size - 1
                self.spans[self.sites[x].last] = Span(
                    start, start + size, 2 / effort, <short>min(2 + further / size, 64), False, overlaps
                )
        for i in range(size):
            x = ring[size + i] = ring[i]
            self.spans[self.sites[x].last] = Span(
                start + i + 1, start + i + size, 2 / (effort - degree(self.clauses, x)),
                <short>min(2 + (further - fanout[x] + arity(self.clauses, c) - 1) / (size - 1), 64), soft, overlaps,
            )

    cdef void link_clause(self, int c) noexcept nogil:
        cdef Turn turn = self.retirement(c)
        cdef int e
        cdef bint clear_cut = arity(self.clauses, c) <= MAX_CLEAR_ARITY
        cdef double mass = 1
        cdef Site* site
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            site = &self.sites[self.clauses.members[e]]
            mass = max(mass * site.ceiling * FLOAT_STEP, TINY)
            clear_cut &= site.ceiling < SURE and mass > LEAST_CHANCE
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            site = &self.sites[self.clauses.members[e]]
            self.links[site.last] = Link(c, turn, <float>max(mass / site.ceiling, LEAST_CHANCE))
            site.clear_cut &= clear_cut
            site.last += 1

    cdef void link_clique(self, int c) noexcept nogil:
        cdef Turn turn = self.retirement(c)
        cdef int e
        cdef double total = 0, others, chance
        cdef Site* site
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            total = (total + 1 / max(self.sites[self.clauses.members[e]].odds.lo, TINY)) * UP
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            site = &self.sites[self.clauses.members[e]]
            others = (total - DOWN / max(site.odds.hi, TINY)) * UP
            chance = max(others / (1 + others), LEAST_CLIQUE_CHANCE) * FLOAT_STEP
            self.links[site.last] = Link(c, turn, <float>chance)
            site.clear_cut &= chance < SURE
            site.last += 1

    cdef int sort_links(self, Site* site) except -1 nogil:
        cdef Link* links = self.links.data() + site.first
        cdef Span* spans = self.spans.data() + site.first
        cdef int i, j, count = site.last - site.first
        cdef vector[pair[Link, Span]] both
        if count <= QUICKLY_SORTED:
            for i in range(1, count):
                j = i
                while j and links[j].turn >= links[j - 1].turn:
                    links[j - 1], links[j], spans[j - 1], spans[j] = links[j], links[j - 1], spans[j], spans[j - 1]
                    j -= 1
            return 0
        for i in range(count):
            both.push_back(pair[Link, Span](links[i], spans[i]))
        sort(both.begin(), both.end(), retires_later)
        for i in range(count):
            links[i], spans[i] = both[i].first, both[i].second
        return 0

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


cdef inline Turn as_turn(int count) noexcept nogil:
    """The float that is `count` steps above 1."""
    cdef Turn turn
    count += 0x3F800000
    memcpy(&turn, &count, sizeof(Turn))
    return turn


cdef inline bint retires_later(const pair[Link, Span]& a, const pair[Link, Span]& b) noexcept nogil:
    return a.first.turn > b.first.turn if a.first.turn != b.first.turn else a.first.gate > b.first.gate
