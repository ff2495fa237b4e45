# The paper's schedule: its preprocessing (section 2.3), its clause order (section 3) and Definition 11.

from libcpp.algorithm cimport binary_search, sort

from mcnf._core.clauses cimport Clauses, arity
from mcnf._core.pins cimport Pins, set_mass
from mcnf._core.recursion cimport Interval, add_gate, node_chance
from mcnf._core.schedule cimport Option, Outlook
from mcnf._core.types cimport ticks


cdef inline int depth_charge(int width) noexcept nogil:
    """l_w, in integers."""
    cdef int charge = 0
    while width:
        width //= 6
        charge += 1
    return charge


cdef inline int current_arity(Clauses clauses, const Pins* pins, int c) noexcept nogil:
    cdef int e, count = 0
    for e in range(clauses.start[c], clauses.start[c + 1]):
        count += not pins.pinned[clauses.members[e]]
    return count


cdef inline bint is_within(Clauses clauses, const Pins* pins, int small, int big) noexcept nogil:
    cdef const int* begin = clauses.members.data() + clauses.start[big]
    cdef const int* end = clauses.members.data() + clauses.start[big + 1]
    cdef int e
    for e in range(clauses.start[small], clauses.start[small + 1]):
        if not pins.pinned[clauses.members[e]] and not binary_search(begin, end, clauses.members[e]):
            return False
    return True


cdef inline ticks drop_supersets(Clauses clauses, Pins* pins, int c) noexcept nogil:
    """Delete what the shortened clause c subsumes, and c itself if it is a unit or repeats an earlier one."""
    cdef int e = clauses.start[c], other, x
    while pins.pinned[clauses.members[e]]:
        e += 1
    x = clauses.members[e]
    for e in range(pins.sites[x].first, pins.last[x]):
        other = pins.links[e].gate
        if other != c and pins.mass[other] and is_within(clauses, pins, c, other):
            if other < c and is_within(clauses, pins, other, c) and current_arity(clauses, pins, c) > 1:
                set_mass(pins, c, 0)
                break
            set_mass(pins, other, 0)
    if pins.mass[c] and current_arity(clauses, pins, c) == 1:
        set_mass(pins, c, 0)
    return <ticks>(pins.last[x] - pins.sites[x].first) * (arity(clauses, c))


cdef inline ticks preprocess(Clauses clauses, Pins* pins, const int* fresh) noexcept nogil:
    """Restore the paper's normal form after the pins from `fresh` on."""
    cdef ticks effort = 0
    cdef int e
    while fresh != pins.path:
        for e in range(pins.sites[fresh[0]].first, pins.last[fresh[0]]):
            if pins.mass[pins.links[e].gate]:
                effort += drop_supersets(clauses, pins, pins.links[e].gate)
        fresh += 1
    return effort


cdef inline bint comes_first(const Option& a, const Option& b) noexcept nogil:
    """Rising arity, with arity 2 last and ties in input order."""
    if a.width == b.width:
        return a.gate < b.gate
    return b.width == 1 or 1 < a.width < b.width


cdef inline Outlook follow_paper(
    Clauses clauses, Pins* pins, int x, const int* fresh, Option* options, bint cut_off, bint point
) noexcept nogil:
    """Fill in the options of x, or none at a cut-off. Preprocessing never leaves a child forced."""
    cdef Outlook outlook = Outlook(Interval(1, 1), Interval(0, 0), 2, 1, 0, 32)
    cdef double p
    cdef int c, e
    if not cut_off:
        outlook.effort += preprocess(clauses, pins, fresh)
    for e in range(pins.sites[x].first, pins.last[x]):
        c = pins.links[e].gate
        p = min(pins.mass[c] * pins.links[e].boost, 1)
        outlook.effort += 1 if cut_off else arity(clauses, c)
        if p and not point:
            outlook.f = add_gate(outlook.f, Interval(0, p))
        if p and not cut_off:
            options[outlook.count] = Option(c, e, 1, Interval(0, p), current_arity(clauses, pins, c) - 1)
            outlook.count += 1
    sort(options, options + outlook.count, comes_first)
    outlook.q = node_chance(outlook.f, pins.sites[x].odds)
    return outlook
