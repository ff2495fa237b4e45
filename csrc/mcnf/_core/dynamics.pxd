# One sweep of the Glauber chain, over 512 replicas.

from libc.math cimport exp, expm1

from mcnf._core.counter cimport Counter, count
from mcnf._core.links cimport Links, find_forcing, find_free
from mcnf._core.replicas cimport Dice, as_threshold, lanes, population, toss

# A variable's way from weight 0 to its own. mcnf/ramps.py explains its lifts and strides.
ctypedef struct Ramp:
    double yes       # the prior chances of 1 and of 0, by now
    double no
    double lift      # e**lift
    double decay     # e**-stride
    double shift     # 1 - decay
    double pace      # steps a sweep, at most 1
    double progress
    int zeros        # the counters whose units are its lift and its stride
    int frees

ctypedef struct Sweep:  # over the variables begin to end
    int begin
    int end
    int num_vars  # the stand-ins follow
    Links links
    Dice* dice
    lanes* zero
    Ramp* ramps
    Counter* counters


cdef inline void set_height(Ramp* ramp, double height) noexcept nogil:
    ramp.yes, ramp.no = exp(-height), -expm1(-height)


cdef inline void take_step(Ramp* ramp) noexcept nogil:
    """It never subtracts, since later lifts would magnify the error of a small chance."""
    cdef double no = ramp.no * ramp.lift, scale = 1 / (ramp.yes + no)
    ramp.yes, ramp.no = ramp.yes * ramp.decay * scale, (no + ramp.yes * ramp.shift) * scale
    ramp.progress -= 1


cdef inline void find_free_in_model(const Sweep* s, int x, lanes* free) noexcept nogil:
    """Where a variable is 0, it is what makes its stand-ins so."""
    find_free(&s.links, s.zero, x, free)
    free[0] = free[0] | s.zero[x]


cdef inline void redraw(const Sweep* s, Dice* dice, int x, lanes* free) noexcept nogil:
    cdef int e, stand_in
    toss(dice, as_threshold(s.ramps[x].no), free)
    for e in range(s.links.first[x], s.links.first[x + 1]):
        stand_in = s.links.ring[s.links.others[e].start]
        if stand_in < s.num_vars:
            break
        s.zero[stand_in] = s.zero[stand_in] ^ s.zero[x] ^ free[0]
    s.zero[x] = free[0]


cdef inline void heat_bath(const Sweep* s) noexcept nogil:
    """Before a variable is drawn again, its weight may take a step."""
    cdef Dice dice = s.dice[0]
    cdef lanes free
    cdef Ramp* ramp
    cdef int x
    for x in range(s.begin, s.end):
        find_free_in_model(s, x, &free)
        ramp = s.ramps + x
        ramp.progress += ramp.pace
        if ramp.progress >= 1:
            take_step(ramp)
            count(s.counters + ramp.zeros, s.zero + x)
            count(s.counters + ramp.frees, &free)
        redraw(s, &dice, x, &free)
    s.dice[0] = dice


cdef inline void blame(const Sweep* s, int x, double amount, double* blames) noexcept nogil:
    """For each replica in which just one clause forces a variable, add an amount to the other members' blames."""
    cdef lanes once = s.zero[x], twice = once, forcing
    cdef int e, i, replicas
    for e in range(s.links.first[x], s.links.first[x + 1]):
        find_forcing(&s.links, s.zero, e, &forcing)
        once, twice = once | forcing, twice | once & forcing
    for e in range(s.links.first[x], s.links.first[x + 1]):
        find_forcing(&s.links, s.zero, e, &forcing)
        forcing = forcing & ~twice
        replicas = population(&forcing)
        for i in range(s.links.others[e].start, s.links.others[e].stop if replicas else 0):
            blames[s.links.ring[i]] += amount * replicas
