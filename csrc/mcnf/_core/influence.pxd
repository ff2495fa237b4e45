# The adaptive schedule: bounds a node from the two levels below it, and estimates what more would gain.
# `f`, `q` and `p` are proved. Stakes, leverages and guesses only steer the work; they are measured in
# units of the threshold, so a gain is worth having if it is above a `bar` of 1.

from libc.math cimport INFINITY
from libcpp.algorithm cimport sort, swap

from mcnf._core.doubt cimport least_chances, peak_after
from mcnf._core.pins cimport (
    GONE, UNTOUCHED, Mark, Pins, boosts_of, chances_at, here, is_live, live_boosts, live_count, pin, undo,
)
from mcnf._core.real cimport (
    BATCH, LANES, TINY, Batch, Mask, Real, greatest, if_below, if_less, item, least, most, total,
)
from mcnf._core.recursion cimport Interval, add_gate, node_chance
from mcnf._core.schedule cimport FLOOR_WORTH, Option, Outlook, Schedule
from mcnf._core.site cimport FORCING, OCCUPIED, Site, Span, gates_of, members_of, site_at, spans_of
from mcnf._core.survey cimport ceiling_of, survey
from mcnf._core.types cimport prefetch

cdef extern from *:
    const double ALMOST_ONE "(1 - 1e-6)"


cdef inline Real guess(Interval q) noexcept nogil:
    """Floors are much nearer the truth than ceilings are. The guess stays below 1."""
    return q.lo * (0.8 * ALMOST_ONE) + q.hi * (0.2 * ALMOST_ONE)


cdef inline Real spread_of(Interval p) noexcept nogil:
    return (p.hi - p.lo) / (1 - guess(p))


cdef inline bint lighter(const Option& a, const Option& b) noexcept nogil:
    if a.gain != b.gain:
        return a.gain < b.gain
    return a.span > b.span


cdef inline void sort_options(Option* options, int count, bint has_floors) noexcept nogil:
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
            if has_floors:
                swap(option.p.lo, option[1].p.lo)
            swap(option.p.hi, option[1].p.hi)
            swap(option.gain, option[1].gain)
            swap(option.gate, option[1].gate)
            swap(option.span, option[1].span)


cdef inline int list_options(
    Pins* pins, const Site* site, int entry, Option* options, Real* free, Real* peak
) noexcept nogil:
    """Returns their number. `free` becomes 0 in lanes where the variable is known to be forced."""
    cdef const int* gates = gates_of(site)
    cdef const Span* spans = spans_of(site)
    cdef Option* option = options
    cdef Batch boosts, p, telling, lo = 0, worst = 0, highest = 0
    cdef Py_ssize_t e = 0, i, count = live_count(pins, site)
    cdef Mask mask = GONE
    if count:
        prefetch(site_at(pins.words, members_of(pins.words, spans)[0]))
    if 0 <= entry < pins.num_cliques:  # it is pinned for the nodes below, but not for its own members
        mask, pins.masks[entry] = pins.masks[entry], GONE
    while e < count:
        boosts = boosts_of(pins, gates + e)
        p = telling = chances_at(pins, site, e, boosts)
        if not site.clear_cut:
            telling = if_below(gates + e, pins.num_cliques, p * (1 / OCCUPIED), 0)
        worst = most(worst, telling)
        p = least(p, 1)
        if peak:
            lo = least_chances(pins, site, e, p, peak[0])
            highest = most(highest, live_boosts(pins, site, e, boosts))
        for i in range(BATCH):
            if peak:
                option.p.lo = item(lo, i)
            option.gate, option.span, option.p.hi = gates[e + i], spans + e + i, item(p, i)
            option += total(item(p, i)) > 0 if LANES == 1 else is_live(pins, site, e)
        e += BATCH
    if 0 <= entry < pins.num_cliques:
        pins.masks[entry] = mask
    if peak:
        peak[0] = peak_after(site, highest, peak[0])
    free[0] = if_less(FORCING, greatest(worst), 0, 1)
    return option - options


cdef inline void weigh_options(
    const Pins* pins, const Site* site, int entry, Option* options, Real leverage, Real spread, Outlook* outlook
) noexcept nogil:
    """Find the node's stake, and turn each option's thrift into its gain."""
    cdef int i
    # The secant, not the tangent: a hub's many gates together cannot gain more than its width.
    cdef Real slope = least((outlook.q.hi - outlook.q.lo) / spread, outlook.q.hi)
    if entry >= pins.num_cliques:
        leverage = leverage * (1 / ceiling_of(site))
    elif entry >= 0:
        leverage = leverage / ((1 - guess(outlook.q)) * (1 - guess(outlook.q)))
    else:
        slope = outlook.q.hi / (1 + spread * 0.5)
    for i in range(outlook.count):
        options[i].gain *= total(leverage * slope * options[i].spread)
        outlook.gain = max(outlook.gain, options[i].gain)
    # Once a hub's gates are open its q is near its floor, so what lies below them matters less.
    outlook.stake = leverage * least(slope, outlook.q.lo * FLOOR_WORTH + slope * 0.17)


cdef inline int size_up(Pins* pins, Option* option, bint is_wanted, bint tangled, const Real* peak) noexcept nogil:
    """Survey a gate if that is wanted, and set its gain to its thrift. Returns the effort.

    A tangled variable is pinned, and leaves each gate for good. Any other needs no pin.
    """
    cdef Mask mask = pins.masks[option.gate]
    cdef bint clique = option.gate < pins.num_cliques
    cdef int effort = 0
    cdef Real rising
    if is_wanted:
        pins.masks[option.gate] = GONE
        if clique:
            effort = survey(pins, option, True, NULL)
        elif peak:
            rising = peak[0]
            effort = survey(pins, option, False, &rising)
        else:
            effort = survey(pins, option, False, NULL)
        option.gain = 1 / (<double>effort * option.span.fanout)
    else:
        option.gain = 0
        if not peak:
            option.p.lo = 0
    pins.masks[option.gate] = (UNTOUCHED if clique else GONE) if tangled else mask
    return effort


cdef inline Outlook look_ahead(
    Pins* pins, const Site* site, int entry, Option* options, Real leverage, Real* peak,
    const Schedule* schedule, bint is_leaf,
) noexcept nogil:
    """Fill in the options of a variable that is reached through the gate `entry`, or -1 at a root.

    A node that `is_leaf` will not be opened whatever is found, so it needs only its bounds. `peak` is NULL without
    slacks, and else rises by the variable's pin.
    """
    cdef Outlook outlook
    cdef Mark mark = here(pins)
    cdef Option* option
    cdef Real free, spread = TINY
    cdef int i
    cdef bint is_wanted, is_put_off, tangled = site.knots != 0, weighs = tangled or not is_leaf or peak != NULL
    outlook.count = list_options(pins, site, entry, options, &free, peak)
    outlook.free, outlook.f, outlook.gain, outlook.effort = free, Interval(free, free), 0, 8 + 2 * outlook.count
    if LANES == 1 and total(free) == 0:
        outlook.q, outlook.stake, outlook.count = Interval(0, 0), 0, 0
        return outlook
    leverage = leverage * free
    for i in range(outlook.count if weighs else 0):
        if peak:
            options[i].gain = total(leverage * (options[i].p.hi - options[i].p.lo))
        else:
            options[i].gain = total(leverage * options[i].p.hi)
    if tangled:
        sort_options(options, outlook.count, peak != NULL)
        pin(pins, site)
    cdef Mask own = pins.masks[site.mask]
    pins.masks[site.mask] = GONE  # a long gate lists it
    for i in range(outlook.count):
        option = options + i
        is_wanted = not weighs or option.gain > schedule.bar * option.span.price
        is_put_off = LANES == 1 and not is_leaf and outlook.effort > schedule.look and is_wanted
        outlook.effort += size_up(pins, option, is_wanted and not is_put_off, tangled, peak)
        if is_put_off:
            option.gain = 1 / (<double>option.span.price * option.span.fanout)
        outlook.f = add_gate(outlook.f, option.p)
        if not is_leaf:
            option.spread = spread_of(option.p)
            spread = spread + option.spread
    pins.masks[site.mask] = own
    if tangled:
        undo(pins, mark)
    outlook.q = node_chance(outlook.f, site.odds)
    if not is_leaf:
        weigh_options(pins, site, entry, options, leverage, spread, &outlook)
    return outlook


cdef inline Real leverage_of(const Pins* pins, const Option* option, Real stake) noexcept nogil:
    """The estimate of |d root / d q| times the ceiling for a child in a clause, or of |d root / d R|."""
    cdef Real likely = guess(option.p)
    if option.gate < pins.num_cliques:
        return stake * (1 - likely)
    if option.span.size == 1:
        return stake * option.p.hi / (1 - likely)
    return stake * (likely * 0.6 + option.p.hi * 0.4) / (1 - likely)


cdef inline Real after_sibling(Real leverage, Interval q, const Site* site) noexcept nogil:
    """A sibling that is much less often 0 than its ceiling let on makes the later ones matter less."""
    return leverage * least(q.hi * (1.3 / ceiling_of(site)), 1)
