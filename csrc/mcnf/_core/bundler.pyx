"""Opens bundles of buds. setup.py builds this file once as it is, and in `Lanes` for each instruction set."""

cimport cython
from libc.math cimport INFINITY
from libcpp.memory cimport make_unique, unique_ptr

from mcnf._core.buds cimport BUNDLE, MAX_STEPS, Bud, Bundles
from mcnf._core.clauses cimport arity
from mcnf._core.forest cimport Forest
from mcnf._core.meter cimport Meter
from mcnf._core.pins cimport GONE, UNTOUCHED, Mark, Pins, here, leave, live_count, pin, remember, take_step, undo
from mcnf._core.real cimport IS_DOUBLE, LANES, Lane, Real, lanes_of
from mcnf._core.recursion cimport Interval, clear_of_underflow
from mcnf._core.schedule cimport PLAIN, SLACK, Option
from mcnf._core.sheet cimport Sheet, Shift, allow, begin_row, end_row
from mcnf._core.site cimport CLIQUE_BOOST, Place, Site, Span, gates_of, site_at, spans_of
from mcnf._core.tile cimport collapse, sweep
from mcnf._core.types cimport prefetch
from mcnf._core.walk cimport MAX_DEPTH, Frame, Walk, adaptive, adopt, descend, prepare, push_frame

cdef double MAX_STAKE = INFINITY if IS_DOUBLE else 1e30


cdef inline Lane* own_cell(Pins* pins, const int* index) noexcept nogil:
    if pins.masks[index[0]] == UNTOUCHED:
        remember(pins, pins.height, index, 1)
        pins.cells[pins.height], pins.masks[index[0]] = 1, pins.height
        pins.height += 1
    return lanes_of(pins.cells + <int>pins.masks[index[0]])


cdef inline void retrace(Pins* pins, const Bud* bud, int lane) noexcept nogil:
    """Take a bud's steps in one lane."""
    cdef const Site* site
    cdef const int* gates
    cdef Lane boost
    cdef int i, e, step
    for i in range(bud.num_steps):
        step = bud.steps.address[i]
        if step >= 0:
            if LANES == 1:
                leave(pins, step)
            else:
                own_cell(pins, bud.steps.address + i)[lane] = step < pins.num_cliques
            continue
        site = site_at(pins.words, pins.places[~step])
        if LANES == 1:
            pin(pins, site)
            continue
        gates, boost = gates_of(site), <float>1 / site.ceiling
        own_cell(pins, &site.mask)[lane] = 0
        for e in range(live_count(pins, site)):
            own_cell(pins, gates + e)[lane] *= <Lane>CLIQUE_BOOST if gates[e] < pins.num_cliques else boost


cdef inline bint is_worthy(const Bud* bud, double scale) noexcept nogil:
    """Whether the most that it could gain would pay for retracing it."""
    return scale * bud.stake * (bud.hi - bud.lo) > bud.price * (1 - bud.lo)


cdef inline void fetch_buds(Bundles bundles, int following, int later) noexcept nogil:
    cdef int i
    for i in range(bundles.start[later], bundles.start[later + 1]):
        prefetch(bundles.buds[i])
    for i in range(bundles.start[following], bundles.start[following + 1]):
        prefetch(bundles.buds[i].steps.address)
        prefetch(bundles.buds[i].steps.address + bundles.buds[i].num_steps)


cdef inline void fetch_steps(const Pins* pins, const Bud* bud) noexcept nogil:
    cdef int i, step
    for i in range(bud.num_steps):
        step = bud.steps.address[i]
        prefetch(pins.masks + step)
        prefetch(site_at(pins.words, pins.places[max(~step, 0)]))


cdef int descend_slack(Walk* walk, Meter meter) except -1 nogil:
    return descend(walk, meter, SLACK)


@cython.final
cdef class Bundler:
    """One thread's working state for the bundles of a forest. After an exception it must be dropped."""

    cdef Forest forest
    cdef unique_ptr[Walk] walk  # a Python object is not aligned for lanes

    def __init__(self, Forest forest):
        cdef size_t links = forest.clauses.members.size()
        cdef size_t items = forest.clauses.num_vars + forest.clauses.num_clauses
        cdef size_t below = min(links + items, <size_t>(2 * (MAX_DEPTH + 2) * forest.reach))
        cdef size_t above = min(links + items, <size_t>(LANES * (MAX_STEPS + 1) * forest.reach))
        self.forest = forest
        self.walk = make_unique[Walk]()
        with nogil:
            prepare(self.walk.get(), forest, above + below, min(links, below))

    cdef inline const int* gate_of(self, const Bud* bud) noexcept nogil:
        cdef const Site* site = site_at(self.forest.words.data(), self.forest.places[bud.variable])
        return gates_of(site) + bud.link - self.forest.clauses.first[bud.variable]

    cdef inline Span all_members(self, int gate) noexcept nogil:
        cdef const Place* members = self.forest.members + self.forest.clauses.start[gate]
        return Span(members - <Place*>self.forest.words.data(), arity(self.forest.clauses, gate), 0, 0, False)

    cdef int open(self, Bud** buds, int count, double scale, Meter meter, double* bounds) except -1 nogil:
        """Bound P for some buds of one stem, one in each lane."""
        cdef Walk* walk = self.walk.get()
        cdef Mark start = here(&walk.pins)
        cdef Option* option = walk.options.data()
        cdef Real stake = 0, peak = 1
        cdef Interval p = Interval(0, 0)
        cdef const Site* site = site_at(walk.pins.words, walk.pins.places[buds[0].variable])
        cdef Real turns = INFINITY
        cdef Span whole
        cdef int lane, link = buds[0].link - walk.first[buds[0].variable]
        walk.pins.peeled = buds[0].peeled
        for lane in range(count if walk.is_scattered else 0):
            fetch_steps(&walk.pins, buds[lane])
        for lane in range(count):
            walk.pins.peeled = min(walk.pins.peeled, buds[lane].peeled)
            lanes_of(&turns)[lane] = buds[lane].peeled
            lanes_of(&stake)[lane] = min(buds[lane].stake * scale, MAX_STAKE)
            lanes_of(&peak)[lane] = buds[lane].peak
            lanes_of(&p.lo)[lane], lanes_of(&p.hi)[lane] = buds[lane].lo, buds[lane].hi
            retrace(&walk.pins, buds[lane], lane)
        walk.pins.turns = turns
        option.p, option.gain = p, INFINITY
        option.span, option.gate = spans_of(site) + link, gates_of(site)[link]
        if buds[0].link == buds[count - 1].link:
            take_step(&walk.pins, site.mask, GONE)  # it is pinned in every lane
        elif buds[0].stem >= 0:
            whole = self.all_members(option.gate)
            option.span = &whole
        else:
            for lane in range(count):
                own_cell(&walk.pins, self.gate_of(buds[lane]))[lane] = 0
            option.gate = self.forest.clauses.num_clauses  # a spare one, since each lane has left its own
        adopt(walk, adaptive(self.forest, 1), meter)
        cdef Frame* frame = push_frame(walk, 0, site, MAX_DEPTH, option, 1)
        frame.stake, frame.peak, frame.presence = stake, peak, 1
        if walk.schedule.kind == SLACK:
            descend_slack(walk, meter)
        else:
            descend(walk, meter, PLAIN)
        sweep(&walk.tile, 0, 1)
        p = clear_of_underflow(walk.tile.levels[0].rows[1].p)
        for lane in range(count):
            bounds[2 * lane], bounds[2 * lane + 1] = lanes_of(&p.lo)[lane], lanes_of(&p.hi)[lane]
        collapse(&walk.tile, 0, False)
        undo(&walk.pins, start)
        return 0

    cdef int open_worthy(self, Bud** buds, int count, double scale, Meter meter, double* bounds) except -1 nogil:
        """Bound P for the worthy buds of a bundle. The others get 0 and 1."""
        cdef Bud* worthy[BUNDLE]
        cdef int[BUNDLE] places
        cdef double[2 * BUNDLE] found
        cdef int i, taken = 0
        for i in range(count):
            worthy[taken], places[taken], bounds[2 * i], bounds[2 * i + 1] = buds[i], i, 0, 1
            taken += is_worthy(buds[i], scale)
        for i in range((taken + LANES - 1) // LANES):
            self.open(worthy + i * LANES, min(taken - i * LANES, LANES), scale, meter, found + 2 * i * LANES)
        for i in range(taken):
            bounds[2 * places[i]], bounds[2 * places[i] + 1] = found[2 * i], found[2 * i + 1]
        return 0

    def bound(
        self, Bundles bundles, const int[::1] chosen, const double[::1] budgets, double scale, Sheet sheet,
        Meter meter,
    ):
        """Narrow some bundles, with their stakes scaled. A sheet that has columns also gets the bounds."""
        cdef Shift shift = Shift(0, 0, 0)
        cdef double[2 * BUNDLE] scratch
        cdef double* bounds
        cdef int first, end
        with nogil:
            while begin_row(sheet, &shift, meter):
                allow(meter, budgets[shift.row])
                if shift.row + 1 < shift.end:
                    fetch_buds(bundles, chosen[shift.row + 1], chosen[min(shift.row + 2, shift.end - 1)])
                bounds = &sheet.cells[shift.row, 0] if sheet.cells.shape[1] else scratch
                first, end = bundles.start[chosen[shift.row]], bundles.start[chosen[shift.row] + 1]
                self.open_worthy(&bundles.buds[first], end - first, scale, meter, bounds)
                bundles.narrow(chosen[shift.row], bounds)
                end_row(sheet, &shift, meter)
