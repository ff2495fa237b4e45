"""Exact samples by coupling from the past, with a bounding chain on 512 replicas.

A variable is drawn again on its own, or with a whole clique in a *lottery*. Its *entrants* are the members and the
*vacancy*, of which just one is 0. That one always enters, and each other with a chance in proportion to its weight.
This makes them equally likely to be the one, so the first that an even draw finds free can take its place.

setup.py builds this file for each instruction set.
"""

cimport cython
from libc.math cimport exp, expm1, log
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, arity, degree
from mcnf._core.links cimport Links, Others, find_free, lay_links
from mcnf._core.meter cimport Meter, charge
from mcnf._core.replicas cimport (
    LANES, REHEARSAL, Dice, as_rows, as_threshold, broadcast, lanes, population, roll, seed_dice, toss,
)
from mcnf._core.types cimport byte, ticks, word

import numpy as np

cdef word CERTAIN = ~0ULL
cdef int TOUR_EFFORT = 32
cdef int LEAST_REPEATS = 4  # if slow variables are too many for that, they get none
cdef double SELDOM = 0.25  # a chance of entering; below it, a member is also drawn on its own

ctypedef struct Single:
    word threshold  # for its prior chance of 0
    int variable

ctypedef struct Tour:  # the steps that draw some variables again
    vector[Single] singles
    vector[int] cliques
    ticks effort

ctypedef struct Entrant:  # sets of replicas
    lanes sure      # it has entered and is free
    lanes possible  # that may be so
    lanes held      # it may be the one that is 0
    lanes drawn     # by the latest draw
    lanes won       # it was drawn before any that surely wins


@cython.final
cdef class Coupling:
    """The dynamics of one formula. Threads may share one object.

    `heights` is -ln of each variable's prior chance of being 1. The `cliques` may overlap. If few variables are
    slow to settle, they get half of each sweep.
    """

    cdef Clauses clauses, cliques
    cdef vector[int] ring
    cdef vector[Others] others
    cdef Links links
    cdef Tour whole, slow
    cdef ticks repeats         # of the slow tour, in a sweep
    cdef vector[word] entries  # thresholds for the entrants of each clique
    cdef int most_entrants

    def __init__(self, Clauses clauses, const double[::1] heights, Clauses cliques, const byte[::1] is_slow):
        cdef vector[byte] is_single
        cdef int c, x
        self.clauses, self.cliques = clauses, cliques
        with nogil:
            lay_links(&self.links, clauses, 0, self.others, self.ring)
            is_single.resize(clauses.num_vars)
            for c in range(cliques.num_clauses):
                self.set_entries(c, &heights[0], is_single.data())
                self.add_clique(&self.whole, c)
                for x in cliques.members.data()[cliques.start[c]:cliques.start[c + 1]]:
                    if is_slow[x]:
                        self.add_clique(&self.slow, c)
                        break
            for x in range(clauses.num_vars):
                if is_single[x] or not degree(cliques, x):
                    self.add_single(&self.whole, x, heights[x])
                    if is_slow[x]:
                        self.add_single(&self.slow, x, heights[x])
        cdef ticks repeats = self.whole.effort // (self.slow.effort + TOUR_EFFORT)
        self.repeats = repeats if self.slow.effort and repeats >= LEAST_REPEATS else 0

    cdef int add_single(self, Tour* tour, int x, double height) except -1 nogil:
        tour.singles.push_back(Single(as_threshold(-expm1(-height)), x))
        tour.effort += 8 + degree(self.clauses, x)
        return 0

    cdef int add_clique(self, Tour* tour, int c) except -1 nogil:
        cdef int e
        tour.cliques.push_back(c)
        for e in range(self.cliques.start[c], self.cliques.start[c + 1]):
            tour.effort += 16 + degree(self.clauses, self.cliques.members[e])
        return 0

    cdef int set_entries(self, int c, const double* heights, byte* is_single) except -1 nogil:
        cdef const int* members = &self.cliques.members[self.cliques.start[c]]
        cdef int x, size = arity(self.cliques, c)
        cdef double chance, heaviest = 0
        for x in members[:size]:
            heaviest = max(heaviest, log_weight(heights[x]))
        for x in members[:size]:
            chance = exp(log_weight(heights[x]) - heaviest)
            self.entries.push_back(as_threshold(chance))
            is_single[x] |= chance < SELDOM
        self.entries.push_back(as_threshold(exp(-heaviest)))
        self.most_entrants = max(self.most_entrants, size + 1)
        return 0

    def sample(self, word seed, word stream, long long sweeps, Meter meter):
        """The replicas, packed by variable. The start recedes from some sweeps ago until all have coalesced."""
        cdef Batch batch = Batch(self, meter)
        cdef int epoch, epochs = 0, unsettled = LANES
        with nogil:
            while unsettled:
                epochs += 1
                batch.forget()
                for epoch in reversed(range(epochs)):
                    seed_dice(batch.dice.data(), seed, 64 * stream + epoch)
                    batch.run(sweeps << max(epoch - 1, 0))
                unsettled = batch.count_unsettled()
        return as_rows(batch.zero.data(), batch.zero.size())

    def rehearsal(self, word seed, Meter meter):
        """A batch on dice that no sample uses."""
        cdef Batch batch = Batch(self, meter)
        with nogil:
            batch.forget()
            seed_dice(batch.dice.data(), seed, REHEARSAL)
        return batch


@cython.final
cdef class Batch:
    """Bounds on where the chain may be from any start. The dice that a step takes never depend on them.

    After an exception it must be dropped.
    """

    cdef Coupling coupling
    cdef Clauses cliques
    cdef Meter meter
    cdef vector[Dice] dice     # one; a vector aligns it
    cdef vector[lanes] zero    # by variable: it is surely 0
    cdef vector[lanes] maybe   # it may be 0
    cdef vector[lanes] vacant  # by clique: its members may all be 1
    cdef vector[Entrant] entrants
    cdef readonly long long sweeps  # that it has rehearsed

    def __init__(self, Coupling coupling, Meter meter):
        self.coupling, self.cliques, self.meter = coupling, coupling.cliques, meter
        with nogil:
            meter.claim(<double>sizeof(lanes) * (2 * self.cliques.num_vars + self.cliques.num_clauses))
            self.dice.resize(1)
            self.entrants.resize(2 * coupling.most_entrants)

    def rehearse(self, double effort, Meter meter):
        """Take more sweeps, for about some effort. Returns whether half of the replicas have coalesced."""
        cdef bint has_coalesced = False
        self.meter = meter
        with nogil:
            while meter.spent < effort and not has_coalesced:
                self.run(1)
                self.sweeps += 1
                has_coalesced = 2 * self.count_unsettled() <= LANES
        return has_coalesced

    def doubts(self):
        """For each variable, the share of the replicas in which it is unsettled."""
        result = np.empty(self.zero.size())
        cdef double[::1] shares = result
        cdef lanes unsettled
        cdef int x
        with nogil:
            for x in range(shares.shape[0]):
                unsettled = self.zero[x] ^ self.maybe[x]
                shares[x] = population(&unsettled) / <double>LANES
        return result

    cdef int forget(self) except -1 nogil:
        """Start from every state."""
        self.zero.assign(self.cliques.num_vars, broadcast(0))
        self.maybe.assign(self.cliques.num_vars, broadcast(CERTAIN))
        self.vacant.assign(self.cliques.num_clauses, broadcast(CERTAIN))
        return 0

    cdef int count_unsettled(self) noexcept nogil:
        cdef lanes unsettled = broadcast(0)
        cdef size_t x
        for x in range(self.zero.size()):
            unsettled = unsettled | self.zero[x] ^ self.maybe[x]
        return population(&unsettled)

    cdef int run(self, long long sweeps) except -1 nogil:
        for _ in range(sweeps):
            self.take(&self.coupling.whole)
            for _ in range(self.coupling.repeats):
                self.take(&self.coupling.slow)
        return 0

    cdef int take(self, const Tour* tour) except -1 nogil:
        cdef Dice dice = self.dice[0]
        cdef size_t i
        for i in range(tour.singles.size()):
            self.redraw(tour.singles[i], &dice)
        for i in range(tour.cliques.size()):
            self.hold_lottery(tour.cliques[i], &dice)
        self.dice[0] = dice
        return charge(self.meter, TOUR_EFFORT)

    cdef inline void release(self, int x) noexcept nogil:
        """Set a variable to 1."""
        cdef int e, c
        for e in range(self.cliques.first[x], self.cliques.first[x + 1]):
            c = self.cliques.occurrences[e]
            self.vacant[c] = self.vacant[c] | self.maybe[x]
        self.zero[x] = self.maybe[x] = broadcast(0)

    cdef inline int bound_freedom(self, int x, lanes* sure, lanes* possible) except -1 nogil:
        """Where a variable that was released is surely free, and where it may be."""
        cdef int e
        find_free(&self.coupling.links, self.maybe.data(), x, sure)
        find_free(&self.coupling.links, self.zero.data(), x, possible)
        for e in range(self.cliques.first[x], self.cliques.first[x + 1]):
            possible[0] = possible[0] & self.vacant[self.cliques.occurrences[e]]
        return charge(self.meter, 8 + degree(self.coupling.clauses, x))

    cdef inline int redraw(self, Single single, Dice* dice) except -1 nogil:
        cdef lanes sure, possible, coin = broadcast(CERTAIN)
        toss(dice, single.threshold, &coin)
        self.release(single.variable)
        self.bound_freedom(single.variable, &sure, &possible)
        self.zero[single.variable], self.maybe[single.variable] = coin & sure, coin & possible
        return 0

    cdef inline int hold_lottery(self, int c, Dice* dice) except -1 nogil:
        cdef const int* members = &self.cliques.members[self.cliques.start[c]]
        cdef const word* entries = &self.coupling.entries[self.cliques.start[c] + c]
        cdef Entrant* entrants = self.entrants.data()
        cdef lanes several, vacant = self.vacant[c]
        cdef int i, size = arity(self.cliques, c)
        for i in range(size):
            entrants[i].held, vacant = self.maybe[members[i]], vacant & ~self.zero[members[i]]
            self.release(members[i])
        self.vacant[c] = entrants[size].sure = entrants[size].possible = broadcast(CERTAIN)
        entrants[size].held = vacant
        for i in range(size):
            self.bound_freedom(members[i], &entrants[i].sure, &entrants[i].possible)
        admit(entrants, size + 1, entries, dice)
        draw_lots(entrants, size + 1, dice, self.meter)
        find_several(entrants, size + 1, &several)
        for i in range(size):
            self.zero[members[i]], self.maybe[members[i]] = entrants[i].held & ~several, entrants[i].held
        self.vacant[c] = entrants[size].held
        return 0


cdef inline double log_weight(double height) noexcept nogil:
    return height + log(-expm1(-height))


cdef inline void find_several(const Entrant* entrants, int count, lanes* several) noexcept nogil:
    """Where it is not known which entrant is 0."""
    cdef lanes once = broadcast(0), twice = once
    cdef int i
    for i in range(count):
        once, twice = once | entrants[i].held, twice | once & entrants[i].held
    several[0] = twice


cdef inline void admit(Entrant* entrants, int count, const word* entries, Dice* dice) noexcept nogil:
    cdef lanes coin, several
    cdef int i
    find_several(entrants, count, &several)
    for i in range(count):
        coin = broadcast(CERTAIN)
        if entries[i] != CERTAIN:
            toss(dice, entries[i], &coin)
        entrants[i].sure = entrants[i].sure & coin | entrants[i].held & ~several
        entrants[i].possible = entrants[i].possible & (coin | entrants[i].held)


cdef inline void draw_one(Entrant* entrants, int slots, const lanes* undecided, Dice* dice) noexcept nogil:
    """One of a power of two slots in each replica, some of which may have no entrant."""
    cdef lanes random
    cdef int i, filled = 1, die = 0
    entrants[0].drawn = undecided[0]
    while filled < slots:
        roll(dice, die, &random)
        for i in range(filled):
            entrants[filled + i].drawn = entrants[i].drawn & random
            entrants[i].drawn = entrants[i].drawn & ~random
        filled, die = 2 * filled, 1 - die


cdef inline int draw_lots(Entrant* entrants, int count, Dice* dice, Meter meter) except -1 nogil:
    """Update where each entrant may be 0. Where no draw finds one that is free, nothing changes."""
    cdef lanes undecided = broadcast(CERTAIN)
    cdef int i, slots = 4
    while slots < count:
        slots *= 2
    for i in range(count):
        entrants[i].won = broadcast(0)
    for _ in range(slots):
        draw_one(entrants, slots, &undecided, dice)
        for i in range(count):
            entrants[i].won = entrants[i].won | entrants[i].drawn
            undecided = undecided & ~(entrants[i].drawn & entrants[i].sure)
        charge(meter, 4 + slots)
    for i in range(count):
        entrants[i].held = entrants[i].won & entrants[i].possible | entrants[i].held & undecided
    return 0
