# The paper's schedule: its preprocessing (section 2.3), its clause order (section 3) and Definition 11.

from libcpp.algorithm cimport binary_search, sort

from mcnf._core.forest cimport Link
from mcnf._core.pins cimport GONE, Pins, cell_of, chance_of, rename
from mcnf._core.real cimport Real, least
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


cdef inline int full_arity(const Pins* pins, int c) noexcept nogil:
    return pins.start[c + 1] - pins.start[c]


cdef inline int current_arity(const Pins* pins, int c) noexcept nogil:
    cdef int e, count = 0
    for e in range(pins.start[c], pins.start[c + 1]):
        count += pins.variables[pins.members[e]] != GONE
    return count


cdef inline bint is_within(const Pins* pins, int small, int big) noexcept nogil:
    cdef const int* begin = pins.members + pins.start[big]
    cdef const int* end = pins.members + pins.start[big + 1]
    cdef int e
    for e in range(pins.start[small], pins.start[small + 1]):
        if pins.variables[pins.members[e]] != GONE and not binary_search(begin, end, pins.members[e]):
            return False
    return True


cdef inline ticks drop_supersets(Pins* pins, int c) noexcept nogil:
    """Delete what the shortened clause c subsumes, and c itself if it is a unit or repeats an earlier one."""
    cdef int e = pins.start[c], other, x
    while pins.variables[pins.members[e]] == GONE:
        e += 1
    x = pins.members[e]
    for e in range(pins.sites[x].first, pins.sites[x].last):
        other = pins.links[e].gate
        if other != c and cell_of(pins, &pins.links[e]) != GONE and is_within(pins, c, other):
            if other < c and is_within(pins, other, c) and current_arity(pins, c) > 1:
                rename(pins, &pins.gates[c], GONE)
                break
            rename(pins, &pins.gates[other], GONE)
    if pins.gates[c] != GONE and current_arity(pins, c) == 1:
        rename(pins, &pins.gates[c], GONE)
    return <ticks>(pins.sites[x].last - pins.sites[x].first) * full_arity(pins, c)


cdef inline ticks preprocess(Pins* pins, const int* fresh) noexcept nogil:
    """Restore the paper's normal form after the steps from `fresh` on."""
    cdef ticks effort = 0
    cdef int e
    while fresh != pins.path:
        if fresh[0] >= 0:
            for e in range(pins.sites[fresh[0]].first, pins.sites[fresh[0]].last):
                if cell_of(pins, &pins.links[e]) != GONE:
                    effort += drop_supersets(pins, pins.links[e].gate)
        fresh += 1
    return effort


cdef inline bint comes_first(const Option& a, const Option& b) noexcept nogil:
    """Rising arity, with arity 2 last and ties in input order."""
    if a.width == b.width:
        return a.gate < b.gate
    return b.width == 1 or 1 < a.width < b.width


cdef inline Outlook follow_paper(
    Pins* pins, int x, const int* fresh, Option* options, bint cut_off, bint point
) noexcept nogil:
    """Fill in the options of x, or none at a cut-off. Preprocessing never leaves a child forced."""
    cdef Outlook outlook = Outlook(Interval(1, 1), Interval(0, 0), 1, 0, 0 if cut_off else 2, 0, 32)
    cdef const Link* link
    cdef Real p
    cdef int e
    if not cut_off:
        outlook.effort += preprocess(pins, fresh)
    for e in range(pins.sites[x].first, pins.sites[x].last):
        link = &pins.links[e]
        outlook.effort += 1 if cut_off else full_arity(pins, link.gate)
        if cell_of(pins, link) == GONE:
            continue
        p = least(chance_of(pins, link), 1)
        if not point:
            outlook.f = add_gate(outlook.f, Interval(0, p))
        if not cut_off:
            options[outlook.count] = Option(Interval(0, p), 0, 2, link.gate, e, current_arity(pins, link.gate) - 1)
            outlook.count += 1
    sort(options, options + outlook.count, comes_first)
    outlook.q = node_chance(outlook.f, pins.sites[x].odds)
    return outlook
