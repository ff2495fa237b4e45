"""Opens bundles of buds. setup.py builds this file once for doubles, and in lanes for each instruction set."""

cimport cython
from libc.math cimport INFINITY

from mcnf._core.buds cimport BUNDLE, MAX_STEPS, Bud, Bundles
from mcnf._core.forest cimport CLIQUE_BOOST, Forest, Site
from mcnf._core.meter cimport Meter
from mcnf._core.pins cimport GONE, PEELED, UNTOUCHED, Mark, Pins, here, leave, pin, rename, undo
from mcnf._core.real cimport LANES, Lane, Real, lanes_of
from mcnf._core.recursion cimport Interval, clear_of_underflow
from mcnf._core.schedule cimport Option, Schedule
from mcnf._core.tile cimport collapse, sweep
from mcnf._core.types cimport prefetch, ticks
from mcnf._core.walk cimport Frame, Walk, descend, prepare, push_frame

import numpy as np

cdef int MAX_DEPTH = 1 << 10 if LANES == 1 else 64
cdef double MAX_STAKE = INFINITY if LANES == 1 else 1e30


cdef inline Real* own_cell(Pins* pins, int* name) noexcept nogil:
    if name[0] == UNTOUCHED:
        pins.cells[pins.height] = 1
        rename(pins, name, pins.height)
    return pins.cells + name[0]


cdef inline void retrace(Pins* pins, const Bud* bud, int lane) noexcept nogil:
    """Take a bud's steps in one lane."""
    cdef const Site* site
    cdef Lane boost
    cdef int i, e, gate, step
    for i in range(bud.num_steps):
        step = bud.steps[i]
        if LANES == 1 and step < 0:
            leave(pins, ~step)
        elif LANES == 1:
            pin(pins, step)
        elif step < 0:
            lanes_of(own_cell(pins, &pins.gates[~step]))[lane] = ~step < pins.num_cliques
        else:
            site = &pins.sites[step]
            boost = 1.0 / site.ceiling
            lanes_of(own_cell(pins, &pins.variables[step]))[lane] = 0
            for e in range(site.first, site.last):
                if pins.links[e].turn < bud.peeled:
                    break
                gate = pins.links[e].gate
                lanes_of(own_cell(pins, &pins.gates[gate]))[lane] *= (
                    <Lane>CLIQUE_BOOST if gate < pins.num_cliques else boost
                )


@cython.final
cdef class Bundler:
    """One thread's working state for the bundles of a forest. After an exception it must be dropped."""

    cdef Forest forest
    cdef Walk walk

    def __init__(self, Forest forest):
        cdef size_t links = forest.links.size(), items = forest.clauses.num_vars + forest.clauses.num_clauses
        cdef size_t below = min(links + items, <size_t>(2 * (MAX_DEPTH + 2) * forest.reach))
        cdef size_t above = min(links + items, <size_t>(LANES * MAX_STEPS * forest.reach))
        self.forest = forest
        with nogil:
            prepare(&self.walk, forest, above + below, min(links, below))

    cdef int open(self, Bud** buds, int count, double scale, Meter meter, double* bounds) except -1 nogil:
        """Bound P for some buds of one link, one in each lane."""
        cdef Walk* walk = &self.walk
        cdef Mark start = here(&walk.pins)
        cdef Option* option = walk.options.data()
        cdef Real stake = 0
        cdef Interval p = Interval(0, 0)
        cdef int lane, link = buds[0].link
        walk.pins.peeled, walk.pins.cells[<int>PEELED] = buds[0].peeled, INFINITY
        for lane in range(count):
            prefetch(buds[lane].steps)
            prefetch(buds[lane].steps + 16)
        for lane in range(count):
            walk.pins.peeled = min(walk.pins.peeled, buds[lane].peeled)
            lanes_of(&walk.pins.cells[<int>PEELED])[lane] = buds[lane].peeled
            lanes_of(&stake)[lane] = min(buds[lane].stake * scale, MAX_STAKE)
            lanes_of(&p.lo)[lane], lanes_of(&p.hi)[lane] = buds[lane].lo, buds[lane].hi
            retrace(&walk.pins, buds[lane], lane)
        rename(&walk.pins, &walk.pins.variables[buds[0].variable], GONE)  # it is pinned in every lane
        option.p, option.gain, option.link, option.gate = p, INFINITY, link, walk.pins.links[link].gate
        walk.schedule = Schedule(1, 1, MAX_DEPTH, False, False)
        cdef Frame* frame = push_frame(walk, 0, buds[0].variable, MAX_DEPTH, option, 1)
        frame.stake, frame.presence = stake, 1
        descend(walk, meter)
        sweep(&walk.tile, 0, 1)
        p = clear_of_underflow(walk.tile.levels[0].rows[1].p)
        for lane in range(count):
            bounds[2 * lane], bounds[2 * lane + 1] = lanes_of(&p.lo)[lane], lanes_of(&p.hi)[lane]
        collapse(&walk.tile, 0, False)
        undo(&walk.pins, start)
        return 0

    def bound(self, Bundles bundles, const int[::1] chosen, const double[::1] budgets, double scale, Meter meter):
        """Bounds for each bud, and the effort, of the bundles that were started in time. Stakes are scaled."""
        bounds, efforts = np.empty((chosen.shape[0], BUNDLE, 2)), np.empty(chosen.shape[0])
        cdef double[:, :, ::1] found = bounds
        cdef double[::1] spent = efforts
        cdef int done = 0, first, count, i
        cdef ticks start
        with nogil:
            while done < chosen.shape[0] and not meter.halted:
                first, start = bundles.start[chosen[done]], meter.spent
                count = bundles.start[chosen[done] + 1] - first
                meter.budget = start + <ticks>min(budgets[done], 1e18)
                for i in range(count):
                    prefetch(bundles.buds[first + i])
                i = 0
                while i < count:
                    self.open(&bundles.buds[first + i], min(count - i, LANES), scale, meter, &found[done, i, 0])
                    i += LANES
                spent[done] = meter.spent - start
                done += 1
        return bounds[:done], efforts[:done]
