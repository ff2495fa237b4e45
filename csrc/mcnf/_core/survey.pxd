# The bounds at the leaves of a tree: on a variable from the chances of its links, and on a gate from those of its
# members. A *survey* finds the latter.

from mcnf._core.doubt cimport least_chances, peak_after
from mcnf._core.pins cimport (
    Pins, boost_gates, boosts_of, chances_at, is_absent, live_boosts, live_count, presence, restore_gates,
)
from mcnf._core.real cimport BATCH, DOWN, IS_DOUBLE, LANES, TINY, UP, Batch, Real, if_less, least, most, none_of
from mcnf._core.recursion cimport Interval, add_child, empty_gate, gate_chance, if_present
from mcnf._core.schedule cimport Option
from mcnf._core.site cimport Knots, Place, Site, gates_of, knot_of, members_of, site_at, slacks_of
from mcnf._core.types cimport prefetch

cdef enum:
    PART = 8  # links; with more, a product of floats above 1 - FORCING could underflow


cdef inline double ceiling_of(const Site* site) noexcept nogil:
    return site.prior if IS_DOUBLE else site.ceiling


cdef inline Interval unforced(
    Pins* pins, const Site* site, Py_ssize_t e, Py_ssize_t end, Real present, bint pinning, Real* peak
) noexcept nogil:
    """Bounds on the chance that none of some links forces their variable, but for rounding."""
    cdef Batch boosts, p, highest = 0
    cdef Interval f = Interval(1, 1)
    cdef const int* gates = gates_of(site)
    cdef Py_ssize_t height = pins.height
    while True:
        boosts = boosts_of(pins, gates + e)
        p = least(chances_at(pins, site, e, boosts), 1)
        f.lo = f.lo * none_of(p)
        if peak:
            f.hi = f.hi * none_of(least_chances(pins, site, e, p, peak[0]))
            highest = most(highest, live_boosts(pins, site, e, boosts))
        if pinning:
            boost_gates(pins, height, site, gates + e, boosts, present)
            height += 1
        e += BATCH
        if e >= end:
            break
    if pinning:
        pins.height = height
    if peak:
        peak[0] = peak_after(site, highest, peak[0])
    return f


cdef inline Interval floor_of(
    Pins* pins, const Site* site, Py_ssize_t count, Real present, bint pinning, Real* peak
) noexcept nogil:
    """Bounds on q from the chances of some links alone (Remark 12, with weights).

    If `pinning`, their gates are boosted on the way. With a `peak`, which rises, their slacks lower the ceiling.
    """
    cdef Py_ssize_t e = PART
    cdef Interval part, f = unforced(pins, site, 0, min(e, count), present, pinning, peak)
    cdef Real lowest = f.lo, ceiling = ceiling_of(site)
    while e < count:  # a part is too short to underflow, so 0 means a forcing gate
        part = unforced(pins, site, e, min(e + PART, count), present, pinning, peak)
        f.lo, lowest, e = f.lo * part.lo, least(lowest, part.lo), e + PART
        if peak:
            f.hi = f.hi * part.hi
    cdef double error = (count + 2) * (UP - 1) / 2
    if peak:
        f.hi = most(f.hi, TINY)
        ceiling = least(f.hi / (f.hi + site.odds) * (1 + 2 * error), ceiling)
    return Interval(
        f.lo / (f.lo + (site.odds + error * (1 + site.odds))),
        if_less(0 if site.clear_cut else -1, lowest, ceiling, 0),
    )


cdef inline Interval before_children(const Pins* pins, const Option* option, bint clique) noexcept nogil:
    """0 in lanes where a clause is gone. The q of a member that is left out of the span is its prior."""
    cdef Interval gathered = empty_gate(clique)
    cdef Real prior
    if clique:
        return gathered
    if option.span.soft:
        prior = 1 / (1 + site_at(pins.words, members_of(pins.words, option.span)[option.span.size]).odds)
        gathered = Interval(prior * DOWN, prior * UP)
    if LANES == 1:
        return gathered
    return Interval(if_less(0, option.p.hi, gathered.lo, 0), if_less(0, option.p.hi, gathered.hi, 0))


cdef inline int survey(Pins* pins, Option* option, bint clique, Real* peak) noexcept nogil:
    """Bound a deleted gate from the floors of its other members. Returns the effort."""
    cdef const Place* member = members_of(pins.words, option.span)
    cdef const Place* end = member + option.span.size
    cdef const Site* site
    cdef Interval q, gathered = before_children(pins, option, clique)
    cdef Py_ssize_t count, height = pins.height
    cdef int effort = 4
    cdef Knots knot = 0 if clique else knot_of(option.gate)
    while member != end:
        site, member = site_at(pins.words, member[0]), member + 1
        prefetch(site_at(pins.words, member[0]))  # after the last, mostly the first of the next gate
        if peak:
            prefetch(slacks_of(pins.words, pins.slacks, site_at(pins.words, member[0])))
        if not is_absent(pins, site, clique):
            count = live_count(pins, site)
            if site.knots & knot and member != end:
                q = floor_of(pins, site, count, presence(pins, site, False), True, peak)
                effort += 2 + 3 * count
            else:
                q = floor_of(pins, site, count, 1, False, peak)
                effort += 2 + count
            gathered = add_child(gathered, if_present(q, presence(pins, site, clique), clique), clique)
    restore_gates(pins, height)
    option.p = gate_chance(gathered, clique)
    return effort
