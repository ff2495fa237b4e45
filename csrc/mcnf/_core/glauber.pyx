"""Bit-parallel Glauber dynamics: annealed importance sampling, and approximate samples.

setup.py builds this file for each instruction set.
"""

cimport cython
from libc.math cimport exp, expm1
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses
from mcnf._core.counter cimport Counter, add_where, read_out
from mcnf._core.dynamics cimport Ramp, Sweep, blame, find_free_in_model, heat_bath, redraw, set_height
from mcnf._core.links cimport Links, Others, lay_links
from mcnf._core.meter cimport Meter, charge
from mcnf._core.replicas cimport LANES, REHEARSAL, WORDS, Dice, as_rows, lanes, population, seed_dice, words_of
from mcnf._core.types cimport popcount, word

import numpy as np

cdef enum:
    BLOCK = 4095  # variables between two looks at the meter
    STAGES = 4    # of the weights, at which shadows are measured

REPLICAS = LANES


@cython.final
cdef class Chains:
    """The dynamics of one formula, whose first gates are cliques. Threads may share one object.

    `heights` is -ln of each variable's prior chance of being 1.
    """

    cdef Clauses gates
    cdef int num_cliques
    cdef const double[::1] heights
    cdef vector[int] ring
    cdef vector[Others] others
    cdef Links links

    def __init__(self, Clauses gates, int num_cliques, heights):
        self.gates, self.num_cliques, self.heights = gates, num_cliques, heights
        with nogil:
            lay_links(&self.links, gates, num_cliques, self.others, self.ring)

    def shadows(self, word seed, const double[::1] amounts, Meter meter):
        """For each variable, the amounts of those that it alone forces when it is 0, over a quick anneal."""
        cdef Batch batch = Batch(self, meter)
        blamed, zero_counts = np.zeros(batch.zero.size()), np.ones(batch.zero.size())
        cdef double[::1] blames = blamed, zeros = zero_counts
        cdef int c, e, x, stage
        with nogil:
            seed_dice(batch.sweep.dice, seed, REHEARSAL)
            for stage in range(STAGES):
                for x in range(self.gates.num_vars):
                    set_height(&batch.ramps[x], self.heights[x] * (stage + 0.5) / STAGES)
                batch.run(1)
                for x in range(self.gates.num_vars):
                    charge(meter, 8 + 4 * (self.gates.first[x + 1] - self.gates.first[x]))
                    blame(&batch.sweep, x, amounts[x], &blames[0])
                for x in range(zeros.shape[0]):
                    zeros[x] += population(&batch.zero[x])
            for x in range(zeros.shape[0]):
                blames[x] /= zeros[x]
            for c in range(self.num_cliques):
                for e in range(self.gates.start[c], self.gates.start[c + 1]):
                    blames[self.gates.members[e]] += blames[self.gates.num_vars + c]
        return blamed[:self.gates.num_vars]

    def anneal(self, word seed, word stream, ramps, long long watch, Meter meter):
        """Raise the weights from 0. Returns the log of each replica's unbiased estimate of Z / Z(all 1).

        After `watch` more sweeps, it adds the share of the replicas in which each variable is 0, and in how many
        places they differ from what they were, and from what other replicas were.
        """
        cdef Batch batch = Batch(self, meter)
        logs, shares = np.zeros(LANES), np.zeros(self.gates.num_vars if watch else 0)
        cdef double[::1] log_weights = logs, zeros = shares
        cdef int x, i
        cdef long long own = 0, other = 0
        cdef vector[lanes] earlier
        cdef word* before
        cdef word* after
        seed_dice(batch.sweep.dice, seed, stream)
        batch.climb(ramps, &log_weights[0])
        with nogil:
            meter.claim(<double>sizeof(lanes) * zeros.shape[0])
            earlier.assign(batch.zero.begin(), batch.zero.begin() + zeros.shape[0])
            for x in range(zeros.shape[0]):
                batch.ramps[x].pace = 0
            batch.run(watch)
            for x in range(zeros.shape[0]):
                zeros[x] = population(&batch.zero[x]) / <double>LANES
                before, after = words_of(&earlier[x]), words_of(&batch.zero[x])
                for i in range(WORDS):
                    own += popcount(before[i] ^ after[i])
                    other += popcount(before[(i + 1) % WORDS] ^ after[i])
        return logs, shares, own, other

    def mix(self, word seed, word stream, long long sweeps, Meter meter):
        """The replicas, packed by variable, some sweeps after the all-1 state."""
        cdef Batch batch = Batch(self, meter)
        with nogil:
            seed_dice(batch.sweep.dice, seed, stream)
            batch.run(sweeps)
        return as_rows(batch.zero.data(), self.gates.num_vars)


@cython.final
cdef class Batch:
    """512 replicas, all 1 at first, with every weight at its full height."""

    cdef Sweep sweep
    cdef Chains chains      # the sweep points into it
    cdef Meter meter
    cdef vector[Dice] dice  # one; a vector aligns it
    cdef vector[lanes] zero
    cdef vector[Ramp] ramps
    cdef vector[Counter] counters

    def __init__(self, Chains chains, Meter meter):
        cdef int x, n = chains.gates.num_vars
        self.chains, self.meter = chains, meter
        with nogil:
            meter.claim(<double>(sizeof(lanes) + sizeof(Ramp)) * (n + chains.num_cliques))
            self.dice.resize(1)
            self.zero.resize(n + chains.num_cliques)
            self.ramps.resize(n)
            for x in range(n):
                set_height(&self.ramps[x], chains.heights[x])
        self.sweep = Sweep(0, 0, n, chains.links, self.dice.data(), self.zero.data(), self.ramps.data(), NULL)

    cdef climb(self, ramps, double* log_weights):
        cdef const double[::1] units = ramps.units, firsts = ramps.firsts, steps = ramps.steps, paces = ramps.paces
        cdef const int[::1] lifts = ramps.lifts, strides = ramps.strides
        cdef long long sweeps = ramps.sweeps
        cdef double lift, stride, progress
        cdef lanes free
        cdef int x
        with nogil:
            self.counters.resize(units.shape[0])
            self.sweep.counters = self.counters.data()
            for x in range(self.sweep.num_vars):
                charge(self.meter, 64)
                lift, stride = units[lifts[x]], units[strides[x]]
                progress = 0.5 + steps[x] - paces[x] * sweeps
                self.ramps[x] = Ramp(
                    1, 0, exp(lift), exp(-stride), -expm1(-stride), paces[x], progress, lifts[x], strides[x]
                )
                set_height(&self.ramps[x], firsts[x])
                find_free_in_model(&self.sweep, x, &free)
                add_where(log_weights, &free, firsts[x])
                redraw(&self.sweep, self.sweep.dice, x, &free)
            self.run(sweeps)
            for x in range(units.shape[0]):
                charge(self.meter, 400)
                read_out(&self.counters[x], units[x], log_weights)

    cdef int run(self, long long sweeps) except -1 nogil:
        cdef Sweep s = self.sweep
        for _ in range(sweeps):
            s.end = 0
            while s.end < s.num_vars:
                s.begin, s.end = s.end, min(s.end + BLOCK, s.num_vars)
                charge(self.meter, 32 + 8 * (s.end - s.begin) + s.links.first[s.end] - s.links.first[s.begin])
                heat_bath(&s)
        return 0
