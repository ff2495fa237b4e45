# The formula at one node of a tree: the forest's, less what is peeled, pinned or deleted on the way there.
#
# These are the pinning masks. Each gate and each variable names a *cell*. A gate's cell holds the product of
# its pinned members' boosts, or 0 once it is deleted. A variable's holds 1, or 0 once it is pinned. A change
# takes a new cell, so that undoing it only restores a name.

from mcnf._core.forest cimport CLIQUE_BOOST, Link, Site, Span, Turn
from mcnf._core.real cimport LANES, Real, if_less

# The cells that are always there.
cdef enum:
    GONE       # 0
    UNTOUCHED  # 1
    PEELED     # how many variables of the forest's order are set to 1
    FIRST_FREE

cdef enum:
    FEW_LINKS = 8

ctypedef struct Change:
    int* name
    int cell

ctypedef struct Pins:
    const Site* sites
    const Link* links
    const Span* spans
    const int* ring
    const Turn* turn
    const int* start    # gate c is members[start[c]:start[c + 1]], and has twice that part of the ring
    const int* members
    int num_cliques
    Turn peeled         # the least among the lanes
    bint outgrows_cache
    int* gates
    int* variables
    Real* cells
    Change* trail       # by cell: the change that took it
    Py_ssize_t height   # the first free cell
    int* path           # one past the latest *step*: x for a pin, or ~c where the latest node left gate c

ctypedef struct Mark:
    Py_ssize_t height
    int* path


cdef inline Mark here(const Pins* pins) noexcept nogil:
    return Mark(pins.height, pins.path)


cdef inline int live_end(const Pins* pins, const Site* site) noexcept nogil:
    """The end of the links that may not be retired. A few are quicker to mask than to skip."""
    cdef int e = site.first + FEW_LINKS
    if e >= site.last:
        return site.last
    while e < site.last and pins.links[e].turn >= pins.peeled:
        e += 1
    return e


cdef inline int cell_of(const Pins* pins, const Link* link) noexcept nogil:
    return pins.gates[link.gate] & -<int>(link.turn >= pins.peeled)


cdef inline Real chance_of(const Pins* pins, const Link* link) noexcept nogil:
    """An upper bound on the chance that the gate forces the variable, which must not be pinned."""
    if LANES == 1:
        return pins.cells[cell_of(pins, link)] * link.chance
    return if_less(link.turn, pins.cells[<int>PEELED], 0, pins.cells[pins.gates[link.gate]] * link.chance)


cdef inline bint is_absent(const Pins* pins, int x, bint clique) noexcept nogil:
    """Whether a member of a gate is pinned or peeled in every lane."""
    return pins.variables[x] == GONE or (clique and pins.turn[x] < pins.peeled)


cdef inline Real presence(const Pins* pins, int x, bint clique) noexcept nogil:
    """1 in the lanes where a member that is not absent from all takes part, and else 0."""
    if LANES == 1:
        return 1
    cdef Real unpinned = pins.cells[pins.variables[x]]
    return if_less(pins.turn[x], pins.cells[<int>PEELED], 0, unpinned) if clique else unpinned


cdef inline void rename(Pins* pins, int* name, int cell) noexcept nogil:
    pins.trail[pins.height] = Change(name, name[0])
    pins.height += 1
    name[0] = cell


cdef inline void take_step(Pins* pins, int step) noexcept nogil:
    pins.path[0] = step
    pins.path += 1


cdef inline void pin(Pins* pins, int x) noexcept nogil:
    cdef const Site* site = &pins.sites[x]
    cdef Real present = presence(pins, x, False), boost = if_less(0, present, 1.0 / site.ceiling, 1)
    cdef int e, gate, cell
    for e in range(site.first, live_end(pins, site)):
        gate = pins.links[e].gate
        cell = pins.gates[gate]
        if gate < pins.num_cliques:
            pins.cells[pins.height] = pins.cells[cell] * if_less(0, present, CLIQUE_BOOST, 1)
        else:
            pins.cells[pins.height] = pins.cells[cell] * boost
        rename(pins, &pins.gates[gate], pins.height * (cell != GONE))
    rename(pins, &pins.variables[x], GONE)
    take_step(pins, x)


cdef inline void leave(Pins* pins, int gate) noexcept nogil:
    """The latest node's variable leaves a gate, which deletes a clause. Undoing its pin brings it back."""
    pins.gates[gate] = UNTOUCHED if gate < pins.num_cliques else GONE
    take_step(pins, ~gate)


cdef inline void undo(Pins* pins, Mark mark) noexcept nogil:
    cdef Py_ssize_t cell = pins.height
    while cell != mark.height:
        cell -= 1
        pins.trail[cell].name[0] = pins.trail[cell].cell
    pins.height, pins.path = mark.height, mark.path
