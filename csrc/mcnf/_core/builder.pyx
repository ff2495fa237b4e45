"""Grows trees from their roots."""

cimport cython
from libc.math cimport INFINITY
from libcpp.utility cimport move
from libcpp.vector cimport vector

from mcnf._core.buds cimport Buds
from mcnf._core.clauses cimport as_array
from mcnf._core.crown cimport Q_HI, Crown, harvest
from mcnf._core.fetch cimport fetch_neighbours
from mcnf._core.forest cimport Forest
from mcnf._core.meter cimport Meter, charge, exhausted
from mcnf._core.pins cimport Mark, here
from mcnf._core.schedule cimport PAPER, PLAIN, SLACK, Kind, Outlook, Schedule
from mcnf._core.sheet cimport Sheet, Shift, allow, begin_row, end_row
from mcnf._core.site cimport Site, site_at
from mcnf._core.tile cimport collapse, sweep
from mcnf._core.unfolded cimport Unfolded
from mcnf._core.wager cimport Wager, fresh_wager, is_enough, place, raise_limit
from mcnf._core.walk cimport (
    TILE_SIZE, Frame, Walk, adaptive, adopt, as_in_paper, consider, descend, open_node, prepare, push_frame, spend,
    start_tile,
)

import numpy as np

from mcnf._core.crown import Column

cdef Py_ssize_t WHOLE = 1LL << 62  # a tile that is never collapsed


cdef inline int grow_tree(Walk* walk, const Site* site, Wager* wager, Meter meter, Kind kind) except -1 nogil:
    spend(walk, meter, 32)
    cdef Mark before = here(&walk.pins)
    cdef double peak = 1
    cdef Outlook outlook = consider(walk, site, NULL, walk.schedule.depth, wager.leverage, &peak, kind)
    meter.spent += outlook.effort
    if kind != PAPER and not place(wager, &outlook, walk.schedule.opening):
        return 0
    cdef Frame* frame = push_frame(walk, 0, site, walk.schedule.depth, walk.options.data(), outlook.count)
    open_node(walk, frame, &outlook, before, &peak, kind)
    if outlook.count == 0:
        frame.f = outlook.f
    return descend(walk, meter, kind)


cdef int grow_paper(Walk* walk, const Site* site, Wager* wager, Meter meter) except -1 nogil:
    return grow_tree(walk, site, wager, meter, PAPER)


cdef int grow_plain(Walk* walk, const Site* site, Wager* wager, Meter meter) except -1 nogil:
    return grow_tree(walk, site, wager, meter, PLAIN)


cdef int grow_slack(Walk* walk, const Site* site, Wager* wager, Meter meter) except -1 nogil:
    return grow_tree(walk, site, wager, meter, SLACK)


@cython.final
cdef class Builder:
    """One thread's working state for the trees of a forest. After an exception it must be dropped."""

    cdef Forest forest
    cdef Walk walk
    cdef Builder assistant  # grows trials, for which a crown's tile has no room

    def __init__(self, Forest forest):
        cdef size_t links = forest.clauses.members.size()
        self.forest = forest
        with nogil:
            prepare(&self.walk, forest, links + forest.clauses.num_vars + forest.clauses.num_clauses, links)

    cdef int grow(self, int root, Wager* wager, Schedule schedule, Meter meter) except -1 nogil:
        """Add one tree to the tile, unless its root turns out to need trials."""
        cdef Walk* walk = &self.walk
        cdef const Site* site = site_at(walk.pins.words, self.forest.places[root])
        adopt(walk, schedule, meter)
        walk.pins.peeled = self.forest.turn[root]
        walk.pins.turns = walk.pins.peeled
        if schedule.kind == PAPER:
            return grow_paper(walk, site, wager, meter)
        if schedule.kind == SLACK:
            return grow_slack(walk, site, wager, meter)
        return grow_plain(walk, site, wager, meter)

    cdef int run_trials(
        self, int root, Wager* wager, const double[:, ::1] priors, double[:, ::1] results, int end, Meter meter
    ) except -1 nogil:
        """Raise the limit of a held root until it is enough. The last trial stays in `results[end - 1]`."""
        while True:
            raise_limit(wager)
            self.grow(root, wager, adaptive(self.forest, 1), meter)
            harvest(&self.walk.tile, priors, results, end)
            collapse(&self.walk.tile, 0, False)
            if is_enough(wager, results[end - 1, <int>Q_HI]) or exhausted(meter, 0):
                return 0

    cdef int plant_held(self, int root, double threshold, Schedule schedule, Meter meter) except -1:
        """Add a root to the crown, with the limit that a whole tree of that shape needs."""
        cdef Wager wager = fresh_wager(threshold * schedule.opening)
        cdef const double[:, ::1] priors = self.forest.priors
        cdef double[:, ::1] results = np.empty((1, len(Column)))
        if self.assistant is None:
            self.assistant = Builder(self.forest)
        with nogil:
            self.assistant.run_trials(root, &wager, priors, results, 1, meter)
            wager = Wager(1 / threshold, wager.limit * schedule.opening, False)
            return self.grow(root, &wager, schedule, meter)

    cdef inline void fetch_ahead(self, int root) noexcept nogil:
        self.walk.pins.peeled = self.forest.turn[root]
        fetch_neighbours(&self.walk.pins, site_at(self.walk.pins.words, self.forest.places[root]), False)

    cdef grow_each(
        self, const int[::1] roots, const double[::1] thresholds, const double[::1] budgets, Schedule schedule,
        Sheet sheet, Meter meter,
    ):
        cdef const double[:, ::1] priors = self.forest.priors
        cdef Walk* walk = &self.walk
        cdef Shift shift = Shift(0, 0, 0)
        cdef Wager wager
        cdef double spare = 0
        with nogil:
            while begin_row(sheet, &shift, meter):
                if walk.is_scattered and shift.row + 1 < shift.end and thresholds[shift.row] < INFINITY:
                    self.fetch_ahead(roots[shift.row + 1])
                allow(meter, budgets[shift.row] + spare)
                wager = fresh_wager(thresholds[shift.row])
                self.grow(roots[shift.row], &wager, schedule, meter)
                if wager.is_held and walk.nursery:
                    with gil:
                        self.plant_held(roots[shift.row], thresholds[shift.row], schedule, meter)
                elif wager.is_held:
                    self.run_trials(roots[shift.row], &wager, priors, sheet.cells, shift.row + 1, meter)
                end_row(sheet, &shift, meter)
                if walk.nursery:
                    spare = max(meter.budget - meter.spent, 0)
                elif shift.row == shift.end or meter.halted or walk.tile.size > walk.tile_size:
                    harvest(&walk.tile, priors, sheet.cells, shift.row)
                    collapse(&walk.tile, 0, False)

    def bound(self, roots, thresholds, budgets, Sheet sheet, Meter meter, *, int depth=-1, bint point=False):
        """Fill in each Column for each root. A `depth` selects the paper's schedule."""
        self.walk.nursery = NULL
        self.walk.tile_size = TILE_SIZE
        schedule = adaptive(self.forest, 1) if depth < 0 else as_in_paper(depth, point)
        self.grow_each(roots, thresholds, budgets, schedule, sheet, meter)

    def plant(self, roots, thresholds, budgets, Meter meter, *, double opening):
        """The crown of the roots that were started in time, and the efforts of all.

        A gate whose gain is above the threshold, but not `opening` times above it, is left as a bud. What a root
        leaves of its budget goes to the next.
        """
        cdef Crown crown = Crown()
        cdef Sheet sheet = Sheet((), len(roots))
        crown.forest, crown.buds = self.forest, Buds()
        self.walk.nursery, self.walk.tile_size = &crown.buds.nursery, WHOLE
        self.grow_each(roots, thresholds, budgets, adaptive(self.forest, opening), sheet, meter)
        crown.tile = move(self.walk.tile)
        start_tile(&self.walk)
        return crown, sheet.efforts

    def unfold(self, int root, int depth, Meter meter):
        """The paper's whole tree, and triples (level, node, clause) of what preprocessing dropped."""
        cdef Unfolded tree = Unfolded()
        cdef Wager wager = fresh_wager(1)
        cdef vector[int] dropped
        self.walk.dropped, self.walk.tile_size = &dropped, WHOLE
        with nogil:
            self.grow(root, &wager, as_in_paper(depth, False), meter)
            charge(meter, 0)
            sweep(&self.walk.tile, 0, 1)
        tree.forest, tree.tile = self.forest, move(self.walk.tile)
        return tree, as_array(dropped).reshape(-1, 3)
