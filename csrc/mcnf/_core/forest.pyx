"""Prepares a formula for building trees. The limits on input keep every offset in range."""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy
from libcpp.algorithm cimport sort

from mcnf._core.clauses cimport arity, degree
from mcnf._core.meter cimport Meter, charge
from mcnf._core.real cimport DOWN, TINY, UP
from mcnf._core.recursion cimport Odds
from mcnf._core.site cimport FEW_LINKS, SPARE_GATES, Site, Span, chances_of, gates_of, padded, spans_of, turns_of
from mcnf._core.types cimport allot, byte, prefetch, scramble
from mcnf._core.wide cimport Chance, narrow, over

cdef extern from *:
    const double FLOAT_STEP "(1 + 0x1p-22)"  # pays for three roundings of a float
    const double SURE "(1 - 0x1p-11)"
    const double LEAST_CHANCE "0x1p-120"
    const double LEAST_CLIQUE_CHANCE "0x1p-20"

cdef enum:
    MAX_SHORT_ARITY = 6
    MAX_COMPARED = 1024    # neighbours; a variable with more counts as tangled
    MAX_CLEAR_ARITY = 256  # its FLOAT_STEPs must not lift SURE to FORCING
    CACHED_WORDS = 1 << 18

ctypedef struct Member:
    float ceiling
    int degree
    int fanout  # the other members of all its gates
    Place place

ctypedef struct Gate:
    double mass     # of a clause, the product of the ceilings; of a clique, the sum of the ratios
    float effort    # of surveying all members
    float further   # their members in other gates
    Turn turn
    unsigned start  # of a long gate's members, in half words
    int size
    byte soft
    byte clear_cut


@cython.final
cdef class Forest:
    """The tree of a variable in `order` is grown with the variables before it set to 1."""

    def __init__(self, Clauses clauses, int num_cliques, priors, order, Meter meter=None):
        cdef const int[::1] variables = order
        cdef Planter planter = Planter()
        cdef int i
        self.clauses, self.num_cliques, self.priors, self.order = clauses, num_cliques, priors, order
        planter.forest, planter.clauses, planter.priors = self, clauses, priors
        planter.meter = Meter() if meter is None else meter
        with nogil:
            self.turn.resize(clauses.num_vars, as_turn(variables.shape[0]))
            for i in range(variables.shape[0]):
                self.turn[variables[i]] = as_turn(i)
            planter.make_room()
            for i in range(clauses.num_clauses):
                planter.sum_up(i)
            for i in range(clauses.num_vars):
                planter.lay_site(i)
            self.is_scattered = self.places.back() > CACHED_WORDS and 2 * planter.far_flung > clauses.num_clauses

    def __reduce__(self):
        return Forest, (self.clauses, self.num_cliques, self.priors, self.order)


@cython.final
cdef class Planter:
    cdef Forest forest
    cdef Clauses clauses
    cdef Meter meter
    cdef const double[:, ::1] priors
    cdef vector[Member] members  # by variable
    cdef vector[Gate] gates
    cdef vector[Place] sorted    # like the members of `clauses`, by falling degree within each gate
    cdef vector[Member] scratch
    cdef vector[word] keys
    cdef vector[word] seen       # a hash table of pairs (variable + 1, place of a neighbour)
    cdef int far_flung           # gates whose members lie far apart
    cdef unsigned long_end       # of the members of the long gates so far, in half words

    cdef inline Odds odds(self, int x) noexcept nogil:
        cdef const Chance* prior = <const Chance*>&self.priors[x, 0]
        cdef double odds = narrow(over(prior.yes, prior.no))
        return Odds(min(odds, 1 / TINY) if odds > TINY else 0, odds if odds < 1 / TINY else INFINITY)

    cdef int make_room(self) except -1 nogil:
        cdef const int* first = self.clauses.first.data()
        cdef size_t end = 0, in_long_gates = 0, listed
        cdef int e, x, size, fanout
        allot(self.members, self.clauses.num_vars)
        for x in range(self.clauses.num_vars):
            listed = fanout = 0
            for e in range(first[x], first[x + 1]):
                size = arity(self.clauses, self.clauses.occurrences[e])
                fanout += size - 1
                listed += size - 1 if size <= MAX_SHORT_ARITY else 0
                in_long_gates += size > MAX_SHORT_ARITY
            size = first[x + 1] - first[x]
            self.members.push_back(Member(<float>max(FLOAT_STEP / (1 + self.odds(x).lo), LEAST_CHANCE), size, fanout, end))
            self.forest.places.push_back(end)
            end += (sizeof(Site) + 12 * padded(size) + sizeof(Span) * size + 4 * listed + 7) // 8
            charge(self.meter, 4 + 2 * size)
        self.forest.places.push_back(end)
        self.long_end = 2 * end
        allot(self.forest.words, end + in_long_gates // 2 + 1)
        allot(self.gates, self.clauses.num_clauses)
        allot(self.sorted, self.clauses.members.size())
        self.seen.resize(4 * MAX_COMPARED)
        return 0

    cdef inline int sum_up(self, int c) except -1 nogil:
        cdef const int* variables = self.clauses.members.data() + self.clauses.start[c]
        cdef int i, x, size = arity(self.clauses, c)
        cdef bint clique = c < self.forest.num_cliques
        cdef Gate gate = Gate(not clique, 0, 0, 0, 0, size, False, clique or size <= MAX_CLEAR_ARITY)
        cdef Turn turn, earliest = INFINITY, latest = 0, runner_up = 0
        if self.scratch.size() < <size_t>size:
            self.scratch.resize(size)
        cdef Member* members = self.scratch.data()
        for i in range(size):
            x = variables[i]
            members[i], turn = self.members[x], self.forest.turn[x]
            earliest, latest, runner_up = min(earliest, turn), max(latest, turn), max(runner_up, min(latest, turn))
            gate.effort += members[i].degree + 4
            gate.further += members[i].fanout - (size - 1)
            if clique:
                gate.mass = (gate.mass + 1 / max(self.odds(x).lo, TINY)) * UP
            else:
                gate.mass = max(gate.mass * members[i].ceiling * FLOAT_STEP, TINY)
                gate.clear_cut &= members[i].ceiling < SURE and gate.mass > LEAST_CHANCE
        self.far_flung += members[size - 1].place - members[0].place > self.forest.places.back() // 16
        gate.turn = runner_up if clique else earliest  # a clique goes with its last member but one
        if size > 2:
            sort_by_degree(members, size)
            gate.soft = not clique and members[size - 1].degree == 1 and LEAST_CHANCE < members[size - 1].ceiling < SURE
        cdef Place* places = self.sorted.data() + self.clauses.start[c]
        if size > MAX_SHORT_ARITY:
            places, gate.start = <Place*>self.forest.words.data() + self.long_end, self.long_end
            self.long_end += size
        else:
            gate.start = self.clauses.start[c]
        for i in range(size):
            places[i] = members[i].place
        self.gates.push_back(gate)
        self.forest.reach = max(self.forest.reach, <Py_ssize_t>gate.effort)
        return charge(self.meter, 6 * size)

    cdef inline const int* ordered_gates(self, int x) except? NULL nogil:
        cdef const int* gates = self.clauses.occurrences.data() + self.clauses.first[x]
        cdef int i, count = degree(self.clauses, x)
        cdef unsigned turn
        if count <= FEW_LINKS:
            return gates
        self.keys.resize(count)
        for i in range(count):
            memcpy(&turn, &self.gates[gates[i]].turn, sizeof(Turn))
            self.keys[i] = <word>~turn << 32 | <word>gates[i]
        sort(self.keys.begin(), self.keys.end())
        self.order.resize(count)
        for i in range(count):
            self.order[i] = <int>self.keys[i]
        return self.order.data()

    cdef vector[int] order

    cdef inline bint is_repeated(self, int x, Place neighbour, size_t slots) noexcept nogil:
        cdef word key = <word>(x + 1) << 32 | <word>neighbour
        cdef size_t slot = (<word>neighbour * 0x9E3779B97F4A7C15ULL) >> 40
        while self.seen[slot & slots] >> 32 == key >> 32 and self.seen[slot & slots] != key:
            slot += 1
        cdef bint found = self.seen[slot & slots] == key
        self.seen[slot & slots] = key
        return found

    cdef inline int lay_site(self, int x) except -1 nogil:
        cdef Member member = self.members[x]
        cdef Place* halves = <Place*>self.forest.words.data()
        cdef Site* site = <Site*>(self.forest.words.data() + member.place)
        cdef Odds odds = self.odds(x)
        site[0] = Site(odds, UP / (1 + odds.lo), member.ceiling, ~x, member.degree, True, member.fanout > MAX_COMPARED)
        cdef int* gates = <int*>gates_of(site)
        cdef Turn* turns = <Turn*>turns_of(site)
        cdef float* chances = <float*>chances_of(site)
        cdef Span* spans = <Span*>spans_of(site)
        cdef Place* listed = <Place*>(spans + member.degree)
        cdef const int* order = self.ordered_gates(x)
        cdef const Place* others
        cdef const Gate* gate
        cdef double chance
        cdef int e, i, c, size
        cdef bint soft, clear_cut = True, tangled = site.tangled
        for e in range(member.degree):
            c = order[e]
            gate = &self.gates[c]
            size = gate.size
            if c < self.forest.num_cliques:
                chance = (gate.mass - DOWN / max(site.odds.hi, TINY)) * UP
                chance = max(chance / (1 + chance), LEAST_CLIQUE_CHANCE) * FLOAT_STEP
                clear_cut &= chance < SURE
            else:
                chance = max(gate.mass / member.ceiling, LEAST_CHANCE)
                clear_cut &= gate.clear_cut
            gates[e], turns[e], chances[e] = c, gate.turn, <float>chance
            others = (halves if size > MAX_SHORT_ARITY else self.sorted.data()) + gate.start
            soft = gate.soft and others[size - 1] != member.place
            spans[e] = Span(
                gate.start, size - soft, 2 / (gate.effort - member.degree),
                <short>min(2 + (gate.further - member.fanout + size - 1) / (size - 1 - soft), 64), soft,
            )
            for i in range(0 if tangled or member.degree == 1 else size):
                if others[i] != member.place:
                    tangled |= self.is_repeated(x, others[i], 4 * MAX_COMPARED - 1)
            if size <= MAX_SHORT_ARITY:
                spans[e].start, spans[e].size = listed - halves, size - soft - 1
                for i in range(size - 1):
                    others += others[i] == member.place
                    listed[i] = others[i]
                listed += size - 1
        for e in range(member.degree, <int>padded(member.degree)):
            gates[e], turns[e], chances[e] = self.clauses.num_clauses + x % SPARE_GATES, 0, 0
        site.clear_cut, site.tangled = clear_cut, tangled
        return charge(self.meter, 8 + 8 * member.degree)


cdef inline void sort_by_degree(Member* members, int count) noexcept nogil:
    """By falling degree. A long gate gets only its first few and its last right."""
    cdef int i, j, best
    for i in range(min(count - 1, 8)):
        best = i
        for j in range(i + 1, count):
            best = j if members[j].degree > members[best].degree else best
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
