# The paper's schedule: its preprocessing (section 2.3), its clause order (section 3) and Definition 11.

from libcpp.algorithm cimport binary_search, sort

from mcnf._core.pins cimport GONE, Pins, Step, boosts_of, chances_at, is_live, leave, remember
from mcnf._core.real cimport BATCH, Real, item, least
from mcnf._core.recursion cimport Interval, add_gate, node_chance
from mcnf._core.schedule cimport Option, Outlook
from mcnf._core.site cimport Site, gates_of, site_at
from mcnf._core.types cimport ticks


cdef inline int depth_charge(int width) noexcept nogil:
    """l_w, in integers."""
    cdef int charge = 0
    while width:
        width //= 6
        charge += 1
    return charge


cdef inline int full_arity(const Pins* pins, int c) noexcept nogil:
    return pins.start[c + 1] - pins.start[c]


cdef inline int current_arity(const Pins* pins, int c) noexcept nogil:
    cdef int e, count = 0
    for e in range(pins.start[c], pins.start[c + 1]):
        count += pins.masks[~pins.members[e]] != GONE
    return count


cdef inline bint is_within(const Pins* pins, int small, int big) noexcept nogil:
    cdef const int* begin = pins.members + pins.start[big]
    cdef const int* end = pins.members + pins.start[big + 1]
    cdef int e
    for e in range(pins.start[small], pins.start[small + 1]):
        if pins.masks[~pins.members[e]] != GONE and not binary_search(begin, end, pins.members[e]):
            return False
    return True


cdef inline void drop(Pins* pins, const Site* site, int e) noexcept nogil:
    """Delete the clause of a link."""
    cdef const int* batch = gates_of(site) + e // BATCH * BATCH
    remember(pins, pins.height, batch, boosts_of(pins, batch))
    pins.height += 1
    leave(pins, gates_of(site)[e])


cdef inline ticks drop_supersets(Pins* pins, int c) noexcept nogil:
    """Delete what the shortened clause c subsumes, and c itself if it is a unit or repeats an earlier one."""
    cdef int e = pins.start[c], other, own = 0
    while pins.masks[~pins.members[e]] == GONE:
        e += 1
    cdef const Site* site = site_at(pins.words, pins.places[pins.members[e]])
    cdef bint is_unit = current_arity(pins, c) == 1
    while gates_of(site)[own] != c:
        own += 1
    for e in range(site.count):
        other = gates_of(site)[e]
        if other != c and is_live(pins, site, e) and is_within(pins, c, other):
            if other < c and is_within(pins, other, c) and not is_unit:
                drop(pins, site, own)
                break
            drop(pins, site, e)
    if is_unit:
        drop(pins, site, own)
    return <ticks>site.count * full_arity(pins, c)


cdef inline ticks preprocess(Pins* pins, const Step* fresh) noexcept nogil:
    """Restore the paper's normal form after the steps from `fresh` on."""
    cdef const Site* site
    cdef ticks effort = 0
    cdef int e
    while fresh != pins.path:
        if fresh.index < 0:
            site = site_at(pins.words, pins.places[~fresh.index])
            for e in range(site.count):
                if is_live(pins, site, e):
                    effort += drop_supersets(pins, gates_of(site)[e])
        fresh += 1
    return effort


cdef inline bint comes_first(const Option& a, const Option& b) noexcept nogil:
    """Rising arity, with arity 2 last and ties in input order."""
    if a.width == b.width:
        return a.gate < b.gate
    return b.width == 1 or 1 < a.width < b.width


cdef inline Outlook follow_paper(
    Pins* pins, const Site* site, const Step* fresh, Option* options, bint cut_off, bint point
) noexcept nogil:
    """Fill in the options of a variable, or none at a cut-off. Preprocessing never leaves a child forced."""
    cdef Outlook outlook = Outlook(Interval(1, 1), Interval(0, 0), 1, 0, 0 if cut_off else 2, 0, 32)
    cdef Real p
    cdef int e, gate, batch
    if not cut_off:
        outlook.effort += preprocess(pins, fresh)
    for e in range(site.count):
        gate, batch = gates_of(site)[e], e // BATCH * BATCH
        outlook.effort += 1 if cut_off else full_arity(pins, gate)
        if not is_live(pins, site, e):
            continue
        p = least(item(chances_at(pins, site, batch, boosts_of(pins, gates_of(site) + batch)), e - batch), 1)
        if not point:
            outlook.f = add_gate(outlook.f, Interval(0, p))
        if not cut_off:
            options[outlook.count] = Option(Interval(0, p), 0, 2, NULL, gate, current_arity(pins, gate) - 1)
            outlook.count += 1
    sort(options, options + outlook.count, comes_first)
    outlook.q = node_chance(outlook.f, site.odds)
    return outlook
