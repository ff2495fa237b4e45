"""Prepares a formula for building trees. The limits on input keep every offset in range."""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy
from libcpp.algorithm cimport sort

from mcnf._core.clauses cimport arity, degree
from mcnf._core.meter cimport Meter, charge
from mcnf._core.real cimport DOWN, TINY, UP
from mcnf._core.site cimport (
    FEW_LINKS, SPARE_GATES, Knots, Site, Span, chances_of, gates_of, knot_of, padded, spans_of, turns_of,
)
from mcnf._core.types cimport byte, prefetch
from mcnf._core.wide cimport Chance, narrow, over

from mcnf._core.slacks import lay_slacks

cdef extern from *:
    const double FLOAT_STEP "(1 + 0x1p-22)"  # pays for three roundings of a float
    const double SURE "(1 - 0x1p-11)"
    const double LEAST_CHANCE "0x1p-120"
    const double LEAST_CLIQUE_CHANCE "0x1p-20"
    const float PRICE "1.25f"         # of a survey, for each tick; it wins only a part of what is at stake
    const float MATTED_PRICE "2.25f"  # at a *matted* site, all of whose gates are knotted

cdef enum:
    MAX_SHORT_ARITY = 6
    MAX_CLEAR_ARITY = 256  # its FLOAT_STEPs must not lift SURE to FORCING
    MAX_COMPARED = 1024    # neighbours; a variable with more counts as tangled
    EVERY_KNOT = 0xFFFF
    SLOT_BITS = 12
    SLOTS = 1 << SLOT_BITS
    CACHED_WORDS = 1 << 18
    MAX_FANOUT = 64
    MATTED_FANOUT = 8      # below a matted site, pins leave few gates that repay a survey
    MAX_PRICE = 0x7FFF
    AHEAD = 16             # literals

ctypedef struct Member:
    float ceiling
    float rank  # its degree, and a fraction that is greater if its gates are short
    int degree
    int fanout  # the sum of its gates' `branches`
    Place place

ctypedef struct Sighting:
    int link  # that it was seen from, among the occurrences; a lower one than the variable's means free
    Place place

ctypedef struct Gate:
    double mass     # of a clause, the product of the ceilings; of a clique, the sum of the ratios
    int effort      # of surveying all members
    float further   # the branches of their other gates
    Turn turn
    int start       # as in the clauses
    int size
    byte soft
    byte clear_cut


@cython.final
cdef class Forest:
    """The tree of a variable in `order` is grown with the variables before it set to 1."""

    def __init__(self, Clauses clauses, int num_cliques, priors, order, Meter meter=None):
        cdef Planter planter = Planter(self, clauses, num_cliques, priors)
        meter = Meter() if meter is None else meter
        planter.take_order(order)
        planter.build(meter)
        lay_slacks(self, meter)

    @property
    def has_slacks(self):
        return not self.slacks.empty()

    def __reduce__(self):
        return Forest, (self.clauses, self.num_cliques, self.priors, self.order)


def plant_early(Clauses clauses, int num_cliques, priors, Meter meter):
    """All of a forest that does not depend on its order."""
    cdef Planter planter = Planter(Forest.__new__(Forest), clauses, num_cliques, priors)
    planter.build(meter)
    return planter


@cython.final
cdef class Planter:
    """Each of its steps works on a range of variables or gates, and writes only what belongs to them."""

    cdef Forest forest
    cdef Clauses clauses
    cdef const double[:, ::1] priors
    cdef vector[Member] members  # in its capacity, by variable
    cdef vector[Gate] gates      # in its capacity
    cdef vector[byte] is_stale   # by variable, once an order has come late
    cdef int weak_arity          # a longer gate is seldom worth a survey

    def __init__(self, Forest forest, Clauses clauses, int num_cliques, priors):
        forest.clauses, forest.num_cliques, forest.priors = clauses, num_cliques, priors
        self.forest, self.clauses, self.priors = forest, clauses, priors
        self.weak_arity = 3 * clauses.members.size() // (2 * max(clauses.num_clauses, 1))
        with nogil:
            forest.turn.resize(clauses.num_vars, as_turn(clauses.num_vars))
            self.members.reserve(clauses.num_vars)
            self.gates.reserve(clauses.num_clauses)

    cdef take_order(self, order):
        cdef const int[::1] variables = order
        cdef int i
        self.forest.order = order
        with nogil:
            for i in range(variables.shape[0]):
                self.forest.turn[variables[i]] = as_turn(i)

    cdef build(self, Meter meter):
        cdef Forest forest = self.forest
        cdef Clauses clauses = self.clauses
        meter.share(self.measure, clauses.first)
        with nogil:
            self.make_room()
        reaches, fanouts, far_flung, edges = zip(*meter.share(self.sum_up, clauses.start))
        meter.share(self.lay_sites, clauses.first)
        forest.reach, forest.fanout = max(reaches), sum(fanouts) / max(clauses.num_clauses, 1)
        forest.num_stems = clauses.num_clauses - sum(edges) + min(sum(edges), clauses.num_vars)
        forest.is_scattered = forest.places.back() > CACHED_WORDS and 2 * sum(far_flung) > clauses.num_clauses

    def finish(self, order, Meter meter):
        """The forest, for an order that has come after it was built. Only the sites near the order change."""
        cdef const int[::1] variables = order
        cdef int c, e, i
        self.take_order(order)
        with nogil:
            self.is_stale.resize(self.clauses.num_vars)
            for i in range(variables.shape[0]):
                for e in range(self.clauses.first[variables[i]], self.clauses.first[variables[i] + 1]):
                    c = self.clauses.occurrences[e]
                    if self.gates.data()[c].turn == as_turn(self.clauses.num_vars):
                        self.retire(c)
                        charge(meter, 4 * arity(self.clauses, c))
        meter.share(self.lay_sites, self.clauses.first)
        lay_slacks(self.forest, meter)
        return self.forest

    cdef inline void retire(self, int c) noexcept nogil:
        cdef int e
        self.gates.data()[c].turn = self.retirement(c)
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            self.is_stale[self.clauses.members[e]] = True

    cdef inline double odds(self, int x) noexcept nogil:
        cdef const Chance* prior = <const Chance*>&self.priors[x, 0]
        return narrow(over(prior.yes, prior.no))

    cdef inline int branches(self, int size) noexcept nogil:
        return size - 1 if size <= self.weak_arity else 1

    def measure(self, int begin, int end, Meter meter):
        """Fill in the members, each with the size of its site for a place."""
        cdef size_t listed, size
        cdef int e, x, others, fanout, neighbours
        cdef float ceiling, rank
        with nogil:
            for x in range(begin, end):
                listed = fanout = neighbours = 0
                for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
                    if e + 4 * AHEAD < self.clauses.first.back():
                        prefetch(&self.clauses.start[self.clauses.occurrences[e + 4 * AHEAD]])
                    others = arity(self.clauses, self.clauses.occurrences[e]) - 1
                    fanout += self.branches(others + 1)
                    neighbours += others
                    listed += others if others < MAX_SHORT_ARITY else 0
                size, ceiling = degree(self.clauses, x), <float>max(FLOAT_STEP / (1 + self.odds(x)), LEAST_CHANCE)
                rank = size + <float>1 / (neighbours + 2)
                self.members.data()[x] = Member(ceiling, rank, size, fanout, words_of_site(size, listed))
                charge(meter, 4 + 2 * size)

    cdef int make_room(self) except -1 nogil:
        cdef Member* members = self.members.data()
        cdef Place end = 0
        cdef int x
        self.forest.places.reserve(self.clauses.num_vars + 1)
        for x in range(self.clauses.num_vars):
            self.forest.places.push_back(end)
            members[x].place, end = end, end + members[x].place
        self.forest.places.push_back(end)
        self.forest.words.reserve(end + self.clauses.members.size() // 2 + 1)
        self.forest.members = <Place*>(self.forest.words.data() + end)
        return 0

    cdef inline Turn retirement(self, int c) noexcept nogil:
        """A clause goes with its first member, and a clique with its last but one."""
        cdef Turn turn, earliest = INFINITY, latest = 0, runner_up = 0
        cdef int e
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            turn = self.forest.turn[self.clauses.members[e]]
            earliest, latest, runner_up = min(earliest, turn), max(latest, turn), max(runner_up, min(latest, turn))
        return runner_up if c < self.forest.num_cliques else earliest

    cdef inline void fetch_member(self, size_t e) noexcept nogil:
        if e < self.clauses.members.size():
            prefetch(self.members.data() + self.clauses.members[e])
            prefetch(&self.forest.turn[self.clauses.members[e]])

    cdef inline void fetch_gate(self, size_t e) noexcept nogil:
        if e + AHEAD < self.clauses.occurrences.size():
            prefetch(self.gates.data() + self.clauses.occurrences[e + AHEAD])
            prefetch(self.forest.members + self.gates.data()[self.clauses.occurrences[e]].start)

    def sum_up(self, int begin, int end, Meter meter):
        """Fill in the gates. Returns their reach and total fanout, and how many are far-flung or are edges."""
        cdef vector[Member] members
        cdef int c, size, reach = 0, far_flung = 0, edges = 0
        cdef long long fanouts = 0
        with nogil:
            for c in range(begin, end):
                size = arity(self.clauses, c)
                members.resize(max(members.size(), <size_t>size))
                far_flung += self.sum_up_gate(c, members.data())
                reach = max(reach, self.gates.data()[c].effort)
                fanouts += <int>min(2 + self.gates.data()[c].further / size, MAX_FANOUT)
                edges += size == 2
                charge(meter, 6 * size)
        return reach, fanouts, far_flung, edges

    cdef inline bint sum_up_gate(self, int c, Member* members) noexcept nogil:
        cdef int i, x, start = self.clauses.start[c], size = arity(self.clauses, c)
        cdef bint clique = c < self.forest.num_cliques
        cdef Gate gate = Gate(not clique, 0, 0, self.retirement(c), start, size, False, size <= MAX_CLEAR_ARITY)
        cdef Member* last = members + size - 1
        for i in range(size):
            self.fetch_member(start + i + 2 * AHEAD)
            x = self.clauses.members[start + i]
            members[i] = self.members.data()[x]
            gate.effort += members[i].degree + 4
            gate.further += members[i].fanout - self.branches(size)
            if clique:
                gate.mass = (gate.mass + 1 / max(self.odds(x), TINY)) * UP
            else:
                gate.mass = max(gate.mass * members[i].ceiling * FLOAT_STEP, TINY)
                gate.clear_cut &= members[i].ceiling < SURE and gate.mass > LEAST_CHANCE
        cdef bint is_far_flung = last.place - members.place > self.forest.places.back() // 16
        if size > 2:
            sort_by_rank(members, size)
            gate.soft = not clique and last.degree == 1 and LEAST_CHANCE < last.ceiling < SURE
        for i in range(size):
            self.forest.members[start + i] = members[i].place
        self.gates.data()[c] = gate
        return is_far_flung

    def lay_sites(self, int begin, int end, Meter meter):
        cdef vector[word] keys
        cdef vector[Sighting] seen
        cdef int x
        with nogil:
            seen.resize(SLOTS, Sighting(-1, 0))
            for x in range(begin, end):
                if self.is_stale.empty() or self.is_stale[x]:
                    self.lay_site(x, keys, seen.data())
                    charge(meter, 8 + 8 * degree(self.clauses, x))

    cdef inline int list_gates(self, int x, int* gates, vector[word]& keys) except -1 nogil:
        """Many stand by falling turn. Of a few, those with busy members come last if there are short cycles.

        While a gate waits it is pinned, which takes its members out of the trees of the earlier ones.
        """
        cdef const int* own = self.clauses.occurrences.data() + self.clauses.first[x]
        cdef const Gate* gate
        cdef int e, count = degree(self.clauses, x)
        cdef bint is_sorted = count > (2 if self.forest.num_cliques else FEW_LINKS)
        cdef float rank
        cdef unsigned bits
        if is_sorted:
            keys.resize(count)
            for e in range(count):
                gate = self.gates.data() + own[e]
                rank = gate.turn if count > FEW_LINKS else <float>(gate.size - 1) / (gate.effort - count - 3)
                memcpy(&bits, &rank, sizeof(float))
                keys[e] = <word>~bits << 32 | <word>own[e]
            sort(keys.begin(), keys.end())
        for e in range(count):
            gates[e] = <int>keys[e] if is_sorted else own[e]
        for e in range(count, <int>padded(count)):
            gates[e] = self.clauses.num_clauses + x % SPARE_GATES
        return 0

    cdef inline float chance(self, Site* site, int c) noexcept nogil:
        """That of a link. It also finds whether the site is still clear-cut."""
        cdef const Gate* gate = self.gates.data() + c
        if c >= self.forest.num_cliques:
            site.clear_cut &= gate.clear_cut
            return <float>max(gate.mass / site.ceiling, LEAST_CHANCE)
        cdef double others = (gate.mass - DOWN / max(site.odds, TINY)) * UP
        cdef double chance = max(others / (1 + others), LEAST_CLIQUE_CHANCE) * FLOAT_STEP
        site.clear_cut &= chance < SURE
        return <float>chance

    cdef inline Span span(self, const Member* member, const Gate* gate, bint matted, Place* listed) noexcept nogil:
        """The other members of a short gate are copied to `listed`."""
        cdef const Place* places = self.forest.members + gate.start
        cdef bint soft = gate.soft and places[gate.size - 1] != member.place
        cdef int i, others = gate.size - 1
        cdef float price = min((gate.effort - member.degree) * (MATTED_PRICE if matted else PRICE), MAX_PRICE)
        cdef float fanout = 2 + (gate.further - member.fanout + self.branches(gate.size)) / (others - soft)
        fanout = MATTED_FANOUT if matted else min(fanout, MAX_FANOUT)
        cdef const Place* halves = <Place*>self.forest.words.data()
        cdef Span span = Span(places - halves, gate.size - soft, <short>price, <byte>fanout, soft)
        if gate.size <= MAX_SHORT_ARITY:
            span.start, span.size = listed - halves, others - soft
            for i in range(others):
                places += places[i] == member.place
                listed[i] = places[i]
        return span

    cdef inline Knots find_knots(self, int x, const int* gates, Sighting* seen) noexcept nogil:
        """`seen` is a hash table of the neighbours so far. Where they often meet again, every gate counts."""
        cdef const Member* member = self.members.data() + x
        cdef const Gate* gate
        cdef unsigned slot
        cdef Knots knots = 0
        cdef Place place, own = member.place
        cdef int e, meetings = 0, compared = 0, first = self.clauses.first[x]
        for e in range(member.degree if member.degree > 1 else 0):
            gate = self.gates.data() + gates[e]
            compared += gate.size - 1
            if compared > MAX_COMPARED:
                return EVERY_KNOT
            for place in self.forest.members[gate.start:gate.start + gate.size]:
                slot = <unsigned>place * 0x9E3779B1U >> 32 - SLOT_BITS
                while seen[slot].link >= first:
                    if seen[slot].place == place:
                        knots |= knot_of(gates[seen[slot].link - first]) | knot_of(gates[e])
                        meetings += 1
                        break
                    slot = (slot + 1) % SLOTS
                seen[slot] = Sighting(first + e if place != own else -1, place)
            if meetings > e > 0:
                return EVERY_KNOT
        return knots

    cdef inline int lay_site(self, int x, vector[word]& keys, Sighting* seen) except -1 nogil:
        cdef const Member* member = self.members.data() + x
        cdef Site* site = <Site*>(self.forest.words.data() + member.place)
        cdef double odds = self.odds(x)
        site[0] = Site(odds, max(UP / (1 + odds), TINY), member.ceiling, ~x, member.degree, True, 0)
        cdef int* gates = <int*>gates_of(site)
        cdef Turn* turns = <Turn*>turns_of(site)
        cdef float* chances = <float*>chances_of(site)
        cdef Span* spans = <Span*>spans_of(site)
        cdef Place* listed = <Place*>(spans + site.count)
        cdef const Gate* gate
        cdef Knots own = 0
        cdef int e
        self.list_gates(x, gates, keys)
        for e in range(site.count):
            self.fetch_gate(self.clauses.first[x] + e + AHEAD)
            own |= knot_of(gates[e])
        site.knots = self.find_knots(x, gates, seen)
        for e in range(site.count):
            gate = self.gates.data() + gates[e]
            turns[e], chances[e] = gate.turn, self.chance(site, gates[e])
            spans[e] = self.span(member, gate, site.knots & own == own, listed)
            listed += gate.size - 1 if gate.size <= MAX_SHORT_ARITY else 0
        for e in range(site.count, <int>padded(site.count)):
            turns[e] = chances[e] = 0
        return 0


cdef inline int words_of_site(int count, size_t listed) noexcept nogil:
    return (sizeof(Site) + 12 * padded(count) + sizeof(Span) * count + sizeof(Place) * listed + 7) // 8


cdef inline void sort_by_rank(Member* members, int count) noexcept nogil:
    """By falling rank. A long gate gets only its first few and its last right."""
    cdef int i, j, best
    for i in range(min(count - 1, 8)):
        best = i
        for j in range(i + 1, count):
            best = j if members[j].rank > members[best].rank else best
        members[i], members[best] = members[best], members[i]
    for i in range(8, count):
        if members[i].degree < members[count - 1].degree:
            members[i], members[count - 1] = members[count - 1], members[i]


cdef inline Turn as_turn(int count) noexcept nogil:
    """The float that is `count` steps above 1."""
    cdef Turn turn
    count += 0x3F800000
    memcpy(&turn, &count, sizeof(Turn))
    return turn
