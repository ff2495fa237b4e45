# The adaptive schedule: bounds a node from the two levels below it, and estimates what more would gain.
# `f`, `q` and `p` are proved. Stakes, leverages and guesses only steer the work; they are measured in
# units of the threshold, so a gain is worth having if it is above a `bar` of 1.

from libc.math cimport INFINITY
from libcpp.algorithm cimport sort, swap

from mcnf._core.forest cimport FORCING, OCCUPIED, Link, Site, Span
from mcnf._core.pins cimport (
    GONE, UNTOUCHED, Mark, Pins, cell_of, chance_of, here, is_absent, live_end, pin, presence, undo,
)
from mcnf._core.real cimport DOWN, LANES, TINY, UP, Real, if_less, least, most, total
from mcnf._core.recursion cimport Interval, add_child, add_gate, empty_gate, gate_chance, if_present, node_chance
from mcnf._core.schedule cimport Option, Outlook
from mcnf._core.types cimport prefetch

cdef extern from *:
    const double ALMOST_ONE "(1 - 1e-6)"


cdef inline Real guess(Interval q) noexcept nogil:
    """Floors are much nearer the truth than ceilings are. The guess stays below 1."""
    return q.lo * (0.8 * ALMOST_ONE) + q.hi * (0.2 * ALMOST_ONE)


cdef inline Real spread_of(Interval p) noexcept nogil:
    return (p.hi - p.lo) / (1 - guess(p))


cdef inline Interval floor_of(const Pins* pins, int x, int* effort) noexcept nogil:
    """Bounds on q from the chances of the variable's links alone (Remark 12, with weights)."""
    cdef const Site* site = &pins.sites[x]
    cdef Real f = 1, worst = 0, p
    cdef int e, end = live_end(pins, site)
    for e in range(site.first, end):
        p = chance_of(pins, &pins.links[e])
        f, worst = f * (DOWN - p), most(worst, p)
    effort[0] += 2 + end - site.first
    f = if_less(worst, FORCING, f, 0)
    return Interval(
        node_chance(Interval(f, 1), site.odds).lo,
        if_less(FORCING if site.clear_cut else INFINITY, worst, 0, site.ceiling),
    )


cdef inline Interval before_children(const Pins* pins, const Option* option, bint clique) noexcept nogil:
    """0 in lanes where a clause is gone. The q of a member that is left out of the ring is its prior."""
    cdef Interval gathered = empty_gate(clique)
    cdef Real prior
    if clique:
        return gathered
    if pins.spans[option.link].soft:
        prior = 1 / (1 + pins.sites[pins.ring[2 * pins.start[option.gate + 1] - 1]].odds.lo)
        gathered = Interval(prior * DOWN, prior * UP)
    if LANES == 1:
        return gathered
    return Interval(if_less(0, option.p.hi, gathered.lo, 0), if_less(0, option.p.hi, gathered.hi, 0))


cdef inline int survey(Pins* pins, Option* option, bint clique, bint overlaps) noexcept nogil:
    """Bound a deleted gate from the floors of its other members. Returns the effort."""
    cdef const Span* span = &pins.spans[option.link]
    cdef Interval q, gathered = before_children(pins, option, clique)
    cdef Mark mark = here(pins)
    cdef int e, y, effort = 4
    for e in range(span.start, span.stop if span.stop - span.start > 4 else 0):
        prefetch(pins.links + pins.sites[pins.ring[e]].first)
        prefetch(pins.links + pins.sites[pins.ring[e]].last - 1)
    for e in range(span.start, span.stop):
        y = pins.ring[e]
        if not is_absent(pins, y, clique):
            q = floor_of(pins, y, &effort)
            gathered = add_child(gathered, if_present(q, presence(pins, y, clique), clique), clique)
            if overlaps and e + 1 < span.stop:
                pin(pins, y)
    if overlaps:
        effort += 2 * (pins.height - mark.height)
        undo(pins, mark)
    option.p = gate_chance(gathered, clique)
    return effort


cdef inline bint lighter(const Option& a, const Option& b) noexcept nogil:
    if a.gain != b.gain:
        return a.gain < b.gain
    return a.link > b.link


cdef inline void sort_options(Option* options, int count) noexcept nogil:
    """Long clauses first: the short ones, pinned, then often force their members."""
    cdef Option* option
    cdef int i, j
    if count > 16:
        for i in range(count):
            options[i].gain = options[i].gain if options[i].gain >= 0 else 0  # a NaN would derail the sort
        sort(options, options + count, lighter)
        return
    for i in range(1, count):
        for j in reversed(range(i)):
            option = options + j
            if not lighter(option[1], option[0]):
                break
            swap(option.p.hi, option[1].p.hi)
            swap(option.gain, option[1].gain)
            swap(option.gate, option[1].gate)
            swap(option.link, option[1].link)


cdef inline int list_options(
    const Pins* pins, const Site* site, int entry, Option* options, Real* free
) noexcept nogil:
    """Returns their number. `free` becomes 0 in lanes where the variable is known to be forced."""
    cdef const Link* link
    cdef Option* option = options
    cdef Real p, worst = 0
    cdef int e
    for e in range(site.first, live_end(pins, site)):
        link = &pins.links[e]
        if link.gate < pins.num_cliques and link.gate == entry:
            continue
        p = chance_of(pins, link)
        if site.clear_cut:
            worst = most(worst, p)
        elif link.gate < pins.num_cliques:
            worst = if_less(OCCUPIED, p, 1, worst)
        option.gate, option.link, option.p = link.gate, e, Interval(0, least(p, 1))
        option += cell_of(pins, link) != GONE
    free[0] = if_less(FORCING, worst, 0, 1)
    return option - options


cdef inline void weigh_options(
    const Pins* pins, const Site* site, int entry, Option* options, Real leverage, Real spread, Outlook* outlook
) noexcept nogil:
    """Find the node's stake, and turn each option's thrift into its gain."""
    cdef int i
    # The secant, not the tangent: a hub's many gates together cannot gain more than its width.
    cdef Real slope = least((outlook.q.hi - outlook.q.lo) / spread, outlook.q.hi)
    if entry >= pins.num_cliques:
        outlook.stake = leverage * (1.0 / site.ceiling) * slope
    elif entry >= 0:
        outlook.stake = leverage * slope / ((1 - guess(outlook.q)) * (1 - guess(outlook.q)))
    else:
        outlook.stake = leverage * outlook.q.hi / (1 + spread * 0.5)
    for i in range(outlook.count):
        options[i].gain *= total(outlook.stake * options[i].spread)
        outlook.gain = max(outlook.gain, options[i].gain)


cdef inline Outlook look_ahead(
    Pins* pins, int x, int entry, Option* options, Real leverage, double bar, bint is_leaf
) noexcept nogil:
    """Fill in the options of x, which is reached through the gate `entry`, or -1 at a root.

    A node that `is_leaf` will not be opened whatever is found, so it needs only its bounds.
    """
    cdef const Site* site = &pins.sites[x]
    cdef const Span* span
    cdef Outlook outlook
    cdef Mark mark = here(pins)
    cdef Option* option
    cdef Real free, spread = TINY
    cdef int i, cell, effort
    cdef bint clique
    prefetch(pins.spans + site.first)
    outlook.count = list_options(pins, site, entry, options, &free)
    outlook.free, outlook.f, outlook.gain, outlook.effort = free, Interval(free, free), 0, 8 + 2 * outlook.count
    if LANES == 1 and total(free) == 0:
        outlook.q, outlook.stake, outlook.count = Interval(0, 0), 0, 0
        return outlook
    leverage = leverage * free
    cdef bint weighs = site.tangled or not is_leaf
    for i in range(outlook.count if weighs else 0):
        options[i].gain = total(leverage * options[i].p.hi)
    if site.tangled:
        sort_options(options, outlook.count)
        pin(pins, x)
    for i in range(outlook.count):
        option = options + i
        span, cell, clique = &pins.spans[option.link], pins.gates[option.gate], option.gate < pins.num_cliques
        if not weighs or option.gain * span.thrift > bar:
            pins.gates[option.gate] = GONE
            if clique:
                effort = survey(pins, option, True, False)
            elif span.overlaps:
                effort = survey(pins, option, False, True)
            else:
                effort = survey(pins, option, False, False)
            outlook.effort += effort
            option.gain = 1.0 / (effort * span.fanout)
        else:
            option.gain = 0
        pins.gates[option.gate] = (UNTOUCHED if clique else GONE) if site.tangled else cell
        outlook.f = add_gate(outlook.f, option.p)
        if not is_leaf:
            option.spread = spread_of(option.p)
            spread = spread + option.spread
    if site.tangled:
        undo(pins, mark)
    outlook.q = node_chance(outlook.f, site.odds)
    if not is_leaf:
        weigh_options(pins, site, entry, options, leverage, spread, &outlook)
    return outlook


cdef inline Real leverage_of(const Pins* pins, const Option* option, Real stake) noexcept nogil:
    """The estimate of |d root / d q| times the ceiling for a child in a clause, or of |d root / d R|."""
    cdef const Span* span = &pins.spans[option.link]
    cdef Real likely = guess(option.p)
    if option.gate < pins.num_cliques:
        return stake * (1 - likely)
    if span.stop - span.start == 1:
        return stake * option.p.hi / (1 - likely)
    return stake * (likely * 0.6 + option.p.hi * 0.4) / (1 - likely)


cdef inline Real after_sibling(Real leverage, Interval q, const Site* site) noexcept nogil:
    """A sibling that is much less often 0 than its ceiling let on makes the later ones matter less."""
    return leverage * least(q.hi * (1.3 / site.ceiling), 1)
