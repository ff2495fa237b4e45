# The adaptive schedule: bounds a node from the two levels below it, and estimates what more would gain.
# `f`, `q` and `p` are proved. Stakes, leverages and guesses only steer the work; they are measured in
# units of the threshold, so a gain is worth having if it is above a `bar` of 1.

from libc.math cimport sqrt
from libc.string cimport memcpy
from libcpp.algorithm cimport sort

from mcnf._core.forest cimport BLOCK, CLIQUE_MASS, FORCING, OCCUPIED, Link, Site, Span
from mcnf._core.pins cimport Mark, Pins, here, pin, set_mass, undo
from mcnf._core.recursion cimport DOWN, TINY, Interval, add_child, add_gate, empty_gate, gate_chance, node_chance
from mcnf._core.schedule cimport Option, Outlook
from mcnf._core.types cimport prefetch, word

cdef extern from *:
    const double ALMOST_ONE "(1 - 1e-6)"
    const double SMALL_LEVERAGE "32768.0"  # up to this, a subtree may be small enough to remember


cdef inline double guess(Interval q) noexcept nogil:
    """Floors are much nearer the truth than ceilings are."""
    return 0.8 * q.lo + 0.2 * q.hi


cdef inline Interval floor_of(Pins* pins, int x, bint then_pin) noexcept nogil:
    """Bounds on q from the masses of the variable's gates alone (Remark 12, with weights)."""
    cdef const Site* site = &pins.sites[x]
    cdef const Link* link = pins.links + site.first
    cdef double f = 1, worst = 0
    cdef double[4] p
    cdef int i
    while link < pins.links + pins.last[x]:
        if then_pin:
            p[0] = pins.mass[link.gate] * link.boost
            set_mass(pins, link.gate, p[0])
            f, worst, link = f * (DOWN - p[0]), max(worst, p[0]), link + 1
            continue
        for i in range(BLOCK):
            p[i] = pins.mass[link[i].gate] * link[i].boost
        f *= ((DOWN - p[0]) * (DOWN - p[1])) * ((DOWN - p[2]) * (DOWN - p[3]))
        worst = max(worst, max(max(p[0], p[1]), max(p[2], p[3])))
        link += BLOCK
    if worst > FORCING:
        return Interval(0, 0 if site.clear_cut else site.ceiling)
    return Interval(node_chance(Interval(f, 1), site.odds).lo, site.ceiling)


cdef inline Interval before_children(const Pins* pins, int gate, const Span* span, bint clique) noexcept nogil:
    """The q of a member that is left out of the ring is its prior, which is this close to its ceiling."""
    if clique or not span.soft:
        return empty_gate(clique)
    cdef double ceiling = pins.sites[pins.ring[2 * pins.start[gate + 1] - 1]].ceiling
    return Interval(ceiling * (1 - 2.0**-48), ceiling)


cdef inline Interval survey(
    Pins* pins, int gate, const Span* span, bint clique, bint overlaps, int* effort
) noexcept nogil:
    """Bound a deleted gate from the floors of its other members."""
    cdef Interval gathered = before_children(pins, gate, span, clique)
    cdef Mark mark = here(pins)
    cdef int e, y
    effort[0] = 4
    for e in range(span.start, span.stop):
        y = pins.ring[e]
        if not pins.pinned[y]:
            if overlaps and e + 1 < span.stop:
                gathered = add_child(gathered, floor_of(pins, y, True), clique)
            else:
                gathered = add_child(gathered, floor_of(pins, y, False), clique)
            effort[0] += (2 + pins.last[y] - pins.sites[y].first) * (1 + overlaps)
    if overlaps:
        undo(pins, mark)
    return gate_chance(gathered, clique)


cdef inline void fetch_ahead(const Pins* pins, const Option* options, int count) noexcept nogil:
    """Ask for what the surveys will read, one step of indirection at a time, so that the misses overlap."""
    cdef const Span* span
    cdef int step, i, e, y, link
    for step in range(4):
        for i in range(min(count, 16)):
            span = &pins.spans[options[i].link]
            if step == 0:
                prefetch(pins.ring + span.start)
            for e in range(span.start, min(span.stop, span.start + 8) if step else 0):
                y = pins.ring[e]
                if step == 1:
                    prefetch(pins.sites + y)
                    prefetch(pins.last + y)
                    prefetch(pins.pinned + y)
                elif step == 2:
                    prefetch(pins.links + pins.sites[y].first)
                    prefetch(pins.links + pins.last[y] - 1)
                else:
                    for link in range(pins.sites[y].first, min(pins.last[y], pins.sites[y].first + 8)):
                        prefetch(pins.mass + pins.links[link].gate)


cdef inline bint lighter(const Option& a, const Option& b) noexcept nogil:
    if a.p.hi != b.p.hi:
        return a.p.hi < b.p.hi
    return a.link > b.link


cdef inline void sort_options(Option* options, int count) noexcept nogil:
    """Long clauses first: the short ones, pinned, then often force their members."""
    cdef Option moved
    cdef int i, j
    if count > 16:
        sort(options, options + count, lighter)
        return
    for i in range(1, count):
        moved, j = options[i], i
        while j and lighter(moved, options[j - 1]):
            options[j] = options[j - 1]
            j -= 1
        options[j] = moved


cdef inline Outlook look_ahead(
    Pins* pins, int x, int entry, Option* options, double leverage, double bar
) noexcept nogil:
    """Fill in the options of x, which is reached through the gate `entry`, or -1 at a root."""
    cdef const Site* site = &pins.sites[x]
    cdef const Span* span
    cdef Outlook outlook = Outlook(Interval(1, 1), Interval(0, 0), 0, 0, 0, 8)
    cdef Mark mark = here(pins)
    cdef Option* option = options
    cdef Option* end
    cdef Link link
    cdef double p, q, mass, thrift, width, slope, spread = TINY
    cdef int e, effort
    cdef bint clique
    prefetch(pins.spans + site.first)
    for e in range(site.first, pins.last[x]):
        link = pins.links[e]
        p = pins.mass[link.gate] * link.boost
        if p > FORCING:
            if link.gate == entry:
                continue
            if site.clear_cut or (link.gate < pins.num_cliques and p > OCCUPIED):
                outlook.f = Interval(0, 0)
                return outlook
            p = min(p, 1)
        option.gate, option.link, option.p = link.gate, e, Interval(0, p)
        option += p > 0
    outlook.count, end = option - options, option
    outlook.effort += pins.last[x] - site.first
    if pins.outgrows_cache and leverage > bar:
        fetch_ahead(pins, options, outlook.count)
    if site.tangled:
        sort_options(options, outlook.count)
        pin(pins, x)
    option = options
    while option != end:
        span, mass, clique = &pins.spans[option.link], pins.mass[option.gate], option.gate < pins.num_cliques
        thrift = 0
        if leverage * option.p.hi * span.thrift > bar:
            pins.mass[option.gate] = 0
            if clique:
                option.p = survey(pins, option.gate, span, True, False, &effort)
            elif span.overlaps:
                option.p = survey(pins, option.gate, span, False, True, &effort)
            else:
                option.p = survey(pins, option.gate, span, False, False, &effort)
            outlook.effort += effort
            thrift = 1.0 / (effort * span.fanout)
        width = (option.p.hi - option.p.lo) / (1 - ALMOST_ONE * guess(option.p))  # of ln(1 - P), roughly
        spread += width
        option.gain = width * thrift
        outlook.gain = max(outlook.gain, option.gain)
        pins.mass[option.gate] = (CLIQUE_MASS if clique else 0) if site.tangled else mass
        outlook.f = add_gate(outlook.f, option.p)
        option += 1
    if site.tangled:
        undo(pins, mark)
    outlook.q = node_chance(outlook.f, site.odds)
    # The secant, not the tangent: a hub's many gates together cannot gain more than its width.
    slope = min((outlook.q.hi - outlook.q.lo) / spread, outlook.q.hi)
    if entry >= pins.num_cliques:
        outlook.stake = leverage / site.ceiling * slope
    elif entry >= 0:
        q = 1 - ALMOST_ONE * min(guess(outlook.q), 1)
        outlook.stake = leverage * slope / (q * q)
    else:
        outlook.stake = leverage * outlook.q.hi / (1 + spread / 2)
    return outlook


cdef inline double leverage_of(const Pins* pins, const Option* option, double stake) noexcept nogil:
    """The estimate of |d root / d q| times the ceiling for a child in a clause, or of |d root / d R|."""
    cdef const Span* span = &pins.spans[option.link]
    cdef double likely = min(guess(option.p), ALMOST_ONE)
    if option.gate < pins.num_cliques:
        return stake * (1 - likely)
    stake *= (option.p.hi if span.stop - span.start == 1 else sqrt(likely * option.p.hi)) / (1 - likely)
    return nearest_power_of_two(stake) if stake <= SMALL_LEVERAGE else stake


cdef inline double after_sibling(double leverage, double likely, double ceiling) noexcept nogil:
    """A sibling that is much less often 0 than its floor let on makes the later ones matter less."""
    return leverage if 2 * likely > ceiling else nearest_power_of_two(leverage * 1.4 * likely / ceiling)


cdef inline double nearest_power_of_two(double x) noexcept nogil:
    """Rounding makes equal subtrees recur."""
    cdef word bits
    x *= 1.41
    memcpy(&bits, &x, 8)
    bits &= ~0ULL << 52
    memcpy(&x, &bits, 8)
    return x
