"""Bit-parallel Glauber dynamics: annealed importance sampling, and coupling from the past.

A set bit says that the variable is 0 in that replica. setup.py builds this file for each instruction set.
"""

cimport cython
from libc.math cimport ceil, exp, floor, ldexp, log2
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses
from mcnf._core.replicas cimport (
    LANES, WORDS, Dice, as_threshold, broadcast, is_any, lanes, seed_dice, toss, words_of,
)
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport popcount, word

import numpy as np

cdef enum:
    PLANES = 64  # of the replicas' counters
    BLOCK = 4095  # variables between two looks at the meter

REPLICAS = LANES

ctypedef struct Others:  # a clause without one member: ring[start:stop]
    int start
    int stop

# A variable's way from weight 0 to its own. Each step adds `step * 2**plane` to -ln `yes`.
ctypedef struct Ramp:
    double yes
    double decay
    double pace      # steps a sweep, at most 1
    double progress
    int plane

ctypedef struct Sweep:  # over the variables begin to end
    int begin
    int end
    const int* first
    const Others* others
    const int* ring
    Dice* dice
    lanes* zero
    lanes* maybe     # the bounding chain's upper end; `zero` is then its lower
    Ramp* ramps
    lanes* counter   # how often a variable was free as it took a step, bit plane by bit plane


cdef inline void find_free(const Sweep* s, const lanes* zero, int x, lanes* free) noexcept nogil:
    cdef lanes blocked = broadcast(0), all_zero
    cdef int e, i
    for e in range(s.first[x], s.first[x + 1]):
        all_zero = zero[s.ring[s.others[e].start]]
        for i in range(s.others[e].start + 1, s.others[e].stop):
            all_zero = all_zero & zero[s.ring[i]]
            if (i - s.others[e].start) & 15 == 0 and not is_any(&all_zero):
                break
        blocked = blocked | all_zero
    free[0] = ~blocked


cdef inline void add_to(lanes* planes, int count, lanes* carry) noexcept nogil:
    cdef int i
    for i in range(count):
        planes[i], carry[0] = planes[i] ^ carry[0], planes[i] & carry[0]


cdef inline void flush(lanes* counter, lanes* pending, int plane) noexcept nogil:
    cdef lanes carry = broadcast(0), total
    cdef int i
    for i in range(4):
        total = counter[plane + i] ^ pending[i]
        carry, counter[plane + i] = counter[plane + i] & pending[i] | total & carry, total ^ carry
        pending[i] = broadcast(0)
    for i in range(plane + 4, PLANES - 3, 4):
        add_to(counter + i, 4, &carry)
        if i > plane + 8 and not is_any(&carry):
            break


cdef void heat_bath(Sweep* s) noexcept nogil:
    """Before a variable is drawn again its weight may take a step, with the variable summed out.

    The replica's importance weight then grows by e**step if the variable is free, and else stays.
    """
    cdef Dice dice = s.dice[0]
    cdef lanes free, carry
    cdef lanes pending[4]
    cdef Ramp* ramp
    cdef int x, held = 0, plane = 0
    for x in range(4):
        pending[x] = broadcast(0)
    for x in range(s.begin, s.end):
        find_free(s, s.zero, x, &free)
        ramp = s.ramps + x
        ramp.progress += ramp.pace
        if ramp.progress >= 1:
            ramp.progress -= 1
            ramp.yes *= ramp.decay
            if held == 15 or ramp.plane != plane:
                flush(s.counter, pending, plane)
                held, plane = 0, ramp.plane
            carry, held = free, held + 1
            add_to(pending, 4, &carry)
        toss(&dice, as_threshold(1 - ramp.yes), &free)
        s.zero[x] = free
    flush(s.counter, pending, plane)
    s.dice[0] = dice


cdef void bounding_chain(Sweep* s) noexcept nogil:
    cdef Dice dice = s.dice[0]
    cdef lanes coin, surely_free, maybe_free
    cdef int x
    for x in range(s.begin, s.end):
        coin = broadcast(~0ULL)
        toss(&dice, as_threshold(1 - s.ramps[x].yes), &coin)
        find_free(s, s.maybe, x, &surely_free)
        find_free(s, s.zero, x, &maybe_free)
        s.zero[x], s.maybe[x] = coin & surely_free, coin & maybe_free
    s.dice[0] = dice


@cython.final
cdef class Chains:
    """The dynamics of one formula. `heights` is -ln of each variable's prior chance of being 1.

    Variables of like height should be neighbours in the numbering. Threads may share one object.
    """

    cdef Clauses clauses
    cdef const double[::1] heights
    cdef vector[int] ring
    cdef vector[Others] others

    def __init__(self, Clauses clauses, heights):
        cdef vector[int] filled = clauses.first
        cdef int c, e, begin, end
        self.clauses, self.heights = clauses, heights
        with nogil:
            self.ring.resize(2 * clauses.members.size())
            self.others.resize(clauses.members.size())
            for c in range(clauses.num_clauses):
                begin, end = clauses.start[c], clauses.start[c + 1]
                for e in range(begin, end):
                    self.ring[begin + e] = self.ring[end + e] = clauses.members[e]
                    self.others[filled[clauses.members[e]]] = Others(begin + e + 1, end + e)
                    filled[clauses.members[e]] += 1

    def anneal(self, word seed, word stream, long long sweeps, double step, long long probe, Meter meter):
        """Raise the weights from 0. Returns the log of each replica's unbiased estimate of Z / Z(all 1).

        Also returns in how many places the replicas then differ, `probe` sweeps later, from what
        they were and from what other replicas were.
        """
        cdef Batch batch = Batch(self, 2, meter)
        logs = np.zeros(LANES)
        cdef double[::1] log_weights = logs
        cdef int x, i, plane
        cdef long long own = 0, other = 0
        cdef word* before
        cdef word* after
        with nogil:
            seed_dice(&batch.dice, seed, stream)
            for x in range(self.clauses.num_vars):
                batch.take_first_step(x, self.heights[x], sweeps, step, &log_weights[0])
            batch.run(False, sweeps)
            for plane in range(PLANES):
                add_where(&log_weights[0], batch.sweep.counter + plane, ldexp(step, plane))
            for x in range(self.clauses.num_vars):
                batch.sweep.maybe[x], batch.ramps[x].pace = batch.sweep.zero[x], 0
            batch.run(False, probe)
            for x in range(self.clauses.num_vars):
                before, after = words_of(batch.sweep.maybe + x), words_of(batch.sweep.zero + x)
                for i in range(WORDS):
                    own += popcount(before[i] ^ after[i])
                    other += popcount(before[(i + 1) % WORDS] ^ after[i])
        return logs, own, other

    def mix(self, word seed, word stream, long long sweeps, Meter meter):
        """The replicas, packed by variable, some sweeps after the all-1 state."""
        cdef Batch batch = Batch(self, 1, meter)
        with nogil:
            seed_dice(&batch.dice, seed, stream)
            batch.run(False, sweeps)
        return batch.packed()

    def couple(self, word seed, word stream, Meter meter):
        """Exact samples, packed by variable. Every replica is returned, however late it coalesces."""
        cdef Batch batch = Batch(self, 2, meter)
        cdef lanes unsettled = broadcast(1)
        cdef int epoch, epochs = 2
        with nogil:
            while is_any(&unsettled):
                epochs += 1
                batch.forget()
                for epoch in reversed(range(epochs)):
                    seed_dice(&batch.dice, seed, 64 * stream + epoch)
                    batch.run(True, 2LL << epoch)
                batch.find_unsettled(&unsettled)
        return batch.packed()

    def rehearse(self, word seed, Meter meter):
        """Returns once half of the replicas have coalesced, on dice that no sample uses."""
        cdef Batch batch = Batch(self, 2, meter)
        cdef lanes unsettled
        cdef int i, count = LANES
        with nogil:
            batch.forget()
            seed_dice(&batch.dice, seed, ~0ULL)
            while 2 * count > LANES:
                batch.run(True, 4)
                batch.find_unsettled(&unsettled)
                count = 0
                for i in range(WORDS):
                    count += popcount(words_of(&unsettled)[i])


@cython.final
cdef class Batch:
    """512 replicas, all 1 at first, with every weight at its full height."""

    cdef Sweep sweep
    cdef Dice dice
    cdef Meter meter
    cdef int num_vars
    cdef vector[word] memory
    cdef vector[Ramp] ramps

    def __init__(self, Chains chains, int copies, Meter meter):
        cdef size_t n = chains.clauses.num_vars, x
        self.meter, self.num_vars = meter, n
        with nogil:
            meter.claim((64.0 * copies + sizeof(Ramp)) * n)
            self.memory.resize(WORDS * (copies * n + PLANES + 1))
            for x in range(n):
                self.ramps.push_back(Ramp(exp(-chains.heights[x]), 1, 0, 0, 0))
        cdef lanes* aligned = <lanes*>((<size_t>self.memory.data() + 63) & ~<size_t>63)
        self.sweep = Sweep(
            0, 0, chains.clauses.first.data(), chains.others.data(), chains.ring.data(), &self.dice,
            aligned + PLANES, aligned + PLANES + n, self.ramps.data(), aligned,
        )

    cdef int take_first_step(
        self, int x, double height, long long sweeps, double step, double* log_weights
    ) except -1 nogil:
        """It is whatever is left over by the equal steps that follow."""
        cdef int plane = <int>min(max(ceil(log2(height / (step * sweeps))), 0), PLANES - 24)
        cdef double stride = ldexp(step, plane), steps = min(floor(height / stride), <double>sweeps)
        cdef double first = height - steps * stride
        cdef lanes free
        self.ramps[x] = Ramp(exp(-first), exp(-stride), steps / sweeps, 0.5, plane)
        find_free(&self.sweep, self.sweep.zero, x, &free)
        add_where(log_weights, &free, first)
        toss(&self.dice, as_threshold(1 - self.ramps[x].yes), &free)
        self.sweep.zero[x] = free
        return charge(self.meter, 400)

    cdef int run(self, bint bounding, long long sweeps) except -1 nogil:
        cdef Sweep* s = &self.sweep
        for _ in range(sweeps):
            s.end = 0
            while s.end < self.num_vars:
                s.begin, s.end = s.end, min(s.end + BLOCK, self.num_vars)
                charge(self.meter, 32 + 8 * (s.end - s.begin) + s.first[s.end] - s.first[s.begin])
                if bounding:
                    bounding_chain(s)
                else:
                    heat_bath(s)
        return 0

    cdef void forget(self) noexcept nogil:
        """Start the bounding chain from every state."""
        cdef int x
        for x in range(self.num_vars):
            self.sweep.zero[x], self.sweep.maybe[x] = broadcast(0), broadcast(~0ULL)

    cdef void find_unsettled(self, lanes* replicas) noexcept nogil:
        cdef lanes unsettled = broadcast(0)
        cdef int x
        for x in range(self.num_vars):
            unsettled = unsettled | self.sweep.zero[x] ^ self.sweep.maybe[x]
        replicas[0] = unsettled

    cdef object packed(self):
        return np.frombuffer((<char*>self.sweep.zero)[:64 * <size_t>self.num_vars], np.uint8).reshape(-1, 64)


cdef inline void add_where(double* totals, lanes* mask, double amount) noexcept nogil:
    cdef int i
    for i in range(LANES):
        totals[i] += amount * <int>(words_of(mask)[i >> 6] >> (i & 63) & 1)
