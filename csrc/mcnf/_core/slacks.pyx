"""Finds the slacks of a forest's links. doubt.pxd says what they are, and docs/rigour.md why they hold."""

cimport cython

from mcnf._core.clauses cimport arity
from mcnf._core.fetch cimport fetch_site
from mcnf._core.forest cimport Forest
from mcnf._core.meter cimport Meter, charge
from mcnf._core.site cimport WORDS_A_SLACK, Place, Site, chances_of, gates_of, knot_of, site_at, slacks_of

from functools import partial

cdef extern from *:
    const float NO_SLACK "1"             # it leaves the whole chance in doubt
    const double MARGIN "(1 + 0x1p-10)"  # pays for the roundings of floats
    const double INFLATION "0x1p-20"     # of a chance, for each member of its clause
    const float UNCLAMPED "0x1p-119f"    # a smaller chance may be far above the truth
    const double MOST_DOUBT "0.5"        # slacks make each tick a third dearer

cdef enum:
    MAX_ARITY = 256
    MAX_DEGREE = 128  # the work goes as its square
    SAMPLE = 128      # gates
    SLOTS = 1 << 10
    AHEAD = 16        # literals

# A member of the clause at hand.
ctypedef struct Member:
    const Site* site
    int link
    float slack
    double loss  # the share of its prior that its other gates may take, to first order
    double bend  # what makes that a bound


cdef inline void pin_knotted(const Member* members, int size, int c, float* boosts, bint undoing) noexcept nogil:
    """Only knotted members can share another gate. Gates that share a slot get too much, which is safe."""
    cdef const Site* site
    cdef int e, i, slot
    for i in range(size):
        site = members[i].site
        for e in range(site.count if site.knots & knot_of(c) else 0):
            slot = <unsigned>gates_of(site)[e] % SLOTS
            boosts[slot] = 1 if undoing else boosts[slot] / site.ceiling


cdef inline void weigh(Member* member, int c, int num_cliques, const float* boosts) noexcept nogil:
    cdef const Site* site = member.site
    cdef bint is_knotted = site.knots & knot_of(c)
    cdef double chance, forced = 0
    cdef int e, gate, link = 0
    for e in range(site.count):
        gate, chance = gates_of(site)[e], chances_of(site)[e]
        if is_knotted:
            chance = min(chance * site.ceiling * boosts[<unsigned>gate % SLOTS], 1)
        forced += (chance + (gate < num_cliques)) * (gate != c)
        link += e * (gate == c)
    forced = min(forced, 1)
    member.link, member.loss, member.bend = link, forced * (1 - site.prior), forced * site.prior


@cython.final
cdef class Slackener:
    """One thread's working state."""

    cdef Forest forest
    cdef Member[MAX_ARITY] members  # of the clause at hand
    cdef float[SLOTS] boosts        # by gate, once they are all pinned

    def __init__(self, Forest forest):
        cdef int slot
        self.forest = forest
        for slot in range(SLOTS):
            self.boosts[slot] = 1

    cdef inline int list_members(self, int c) noexcept nogil:
        """Returns their number, or 0 if the gate is to have no slacks."""
        cdef size_t start = self.forest.clauses.start[c], last = self.forest.clauses.members.size() - 1
        cdef int i, size = arity(self.forest.clauses, c)
        if c < self.forest.num_cliques or size > MAX_ARITY:
            return 0
        for i in range(size):
            fetch_site(site_at(self.forest.words.data(), self.forest.members[min(start + i + AHEAD, last)]))
            self.members[i].site = site_at(self.forest.words.data(), self.forest.members[start + i])
            if self.members[i].site.count > MAX_DEGREE:
                return 0
        return size

    cdef inline int solve(self, int c, Meter meter) except -1 nogil:
        """Give the members of a gate their slacks, and return how many have one."""
        cdef Member* members = self.members
        cdef double loss = 0, most = 0, runner_up = 0, bend
        cdef int i, size = self.list_members(c)
        pin_knotted(members, size, c, self.boosts, False)
        for i in range(size):
            charge(meter, 4 + members[i].site.count)
            weigh(members + i, c, self.forest.num_cliques, self.boosts)
            loss += members[i].loss
            most, runner_up = max(most, members[i].bend), max(runner_up, min(most, members[i].bend))
        pin_knotted(members, size, c, self.boosts, True)
        for i in range(size):
            bend = runner_up if members[i].bend == most else most
            members[i].slack = (loss - members[i].loss + bend) * MARGIN + (size + 2) * INFLATION
            if chances_of(members[i].site)[members[i].link] <= UNCLAMPED:
                members[i].slack = NO_SLACK
        return size

    cdef inline double weight(self, int c) noexcept nogil:
        """About the sum of the chances of a gate's links."""
        cdef const Place* places = self.forest.members + self.forest.clauses.start[c]
        cdef int i, size = arity(self.forest.clauses, c)
        cdef double weight = size
        for i in range(1, 2 if c < self.forest.num_cliques else min(size, <int>MAX_ARITY)):
            weight *= site_at(self.forest.words.data(), places[i]).ceiling
        return weight

    cdef double share_in_doubt(self, Meter meter) except -1 nogil:
        """Of the chances of some gates, after one pin."""
        cdef double total = 0, settled = 0, weight
        cdef int c, i, n, size, count = min(self.forest.clauses.num_clauses, <int>SAMPLE)
        for n in range(count):
            c = <long long>n * self.forest.clauses.num_clauses // count
            weight, size = self.weight(c), self.solve(c, meter)
            total += weight
            for i in range(size):
                settled += weight / size * max(1 - self.members[i].slack / self.members[i].site.ceiling, 0)
        return 1 - settled / total if total else 1


def lay_some(Forest forest, int begin, int end, Meter meter):
    cdef Slackener slackener = Slackener(forest)
    cdef const Member* member
    cdef float* slacks
    cdef int c, i
    with nogil:
        for c in range(begin, end):
            for i in range(slackener.solve(c, meter)):
                member = slackener.members + i
                slacks = <float*>slacks_of(forest.words.data(), forest.slacks.data(), member.site)
                slacks[member.link] = member.slack


def lay_slacks(Forest forest, Meter meter):
    """Give a forest its slacks, if they would pay."""
    if Slackener(forest).share_in_doubt(meter) < MOST_DOUBT:
        forest.slacks.assign(forest.places.back() // WORDS_A_SLACK + 4, NO_SLACK)
        meter.share(partial(lay_some, forest), forest.clauses.start)
