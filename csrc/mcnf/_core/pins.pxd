# The formula at one node of a tree: the forest's, less what is peeled, pinned or deleted on the way there.
#
# These are the pinning masks. That of gate c is masks[c]: the product of its pinned members' boosts, or 0 once
# it is deleted. That of variable x is masks[~x]: 1, or 0 once it is pinned. In lanes a mask instead names the
# *cell* that holds these values. A change takes a new cell, so that undoing it only restores a name.

from mcnf._core.real cimport BATCH, LANES, Batch, Mask, Real, gather, if_below, if_less, item, load, scatter, store
from mcnf._core.site cimport CLIQUE_BOOST, FEW_LINKS, Place, Site, Turn, chances_of, gates_of, turns_of
from mcnf._core.types cimport word

# Two masks, and the cells that they name.
cdef enum:
    GONE = 0
    UNTOUCHED = 1
    FIRST_FREE = 2

# The masks of a batch of gates, as they were.
ctypedef struct Change:
    const int* gates
    Mask[BATCH] masks

# A variable that is pinned, or a gate that the latest node has left, with its mask as it was.
ctypedef struct Step:
    int index
    Mask mask

ctypedef struct Pins:
    Batch turns          # how many variables of the forest's order are set to 1
    Turn peeled          # the least of them
    int num_cliques
    const word* words
    const float* slacks
    const Place* places
    const Turn* turn
    const int* start     # gate c is members[start[c]:start[c + 1]]
    const int* members
    Mask* masks
    Real* cells          # by change
    Change* trail
    Py_ssize_t height    # of the trail
    Step* path           # one past the latest

ctypedef struct Mark:
    Py_ssize_t height
    Step* path


cdef inline Mark here(const Pins* pins) noexcept nogil:
    return Mark(pins.height, pins.path)


cdef inline Py_ssize_t live_count(const Pins* pins, const Site* site) noexcept nogil:
    """The number of links that may not be retired. A few are quicker to mask than to skip."""
    cdef Py_ssize_t e = FEW_LINKS
    if e >= site.count:
        return site.count
    while e < site.count and turns_of(site)[e] >= pins.peeled:
        e += BATCH
    return e


cdef inline Batch boosts_of(const Pins* pins, const int* gates) noexcept nogil:
    if LANES == 1:
        return gather(pins.masks, gates)
    return pins.cells[<int>pins.masks[gates[0]]]


cdef inline Batch live_boosts(const Pins* pins, const Site* site, Py_ssize_t e, Batch boosts) noexcept nogil:
    return if_less(load(turns_of(site) + e), pins.turns, 0, boosts)


cdef inline Batch chances_at(const Pins* pins, const Site* site, Py_ssize_t e, Batch boosts) noexcept nogil:
    """Upper bounds on the chance that each gate of a batch forces the variable, which must not be pinned."""
    return live_boosts(pins, site, e, boosts) * load(chances_of(site) + e)


cdef inline bint is_live(const Pins* pins, const Site* site, Py_ssize_t e) noexcept nogil:
    """Whether the gate of a link is still there in some lane."""
    return (pins.masks[gates_of(site)[e]] != GONE) & (turns_of(site)[e] >= pins.peeled)


cdef inline bint is_absent(const Pins* pins, const Site* site, bint clique) noexcept nogil:
    """Whether a member of a gate is pinned or peeled in every lane."""
    return pins.masks[site.mask] <= GONE or (clique and pins.turn[~site.mask] < pins.peeled)


cdef inline Real presence(const Pins* pins, const Site* site, bint clique) noexcept nogil:
    """1 in the lanes where a member that is not absent from all takes part, and else 0."""
    if LANES == 1:
        return 1
    cdef Real unpinned = pins.cells[<int>pins.masks[site.mask]]
    return item(if_less(pins.turn[~site.mask], pins.turns, 0, unpinned), 0) if clique else unpinned


cdef inline void remember(Pins* pins, Py_ssize_t height, const int* gates, Batch boosts) noexcept nogil:
    """Put the masks of a batch of gates on the trail."""
    cdef Change* change = pins.trail + height
    change.gates = gates
    if LANES == 1:
        store(<float*>change.masks, boosts)
    else:
        change.masks[0] = pins.masks[gates[0]]


cdef inline Batch boost_of(const Pins* pins, const Site* site, const int* gates, Real present) noexcept nogil:
    """What pinning a variable multiplies the masks of a batch of its gates by."""
    cdef Batch boost = if_less(0, present, <float>1 / site.ceiling, 1)
    if pins.num_cliques:
        return if_below(gates, pins.num_cliques, if_less(0, present, CLIQUE_BOOST, 1), boost)
    return boost


cdef inline void boost_gates(
    Pins* pins, Py_ssize_t height, const Site* site, const int* gates, Batch boosts, Real present
) noexcept nogil:
    """Pin a variable in a batch of its gates, which have some `boosts` so far."""
    remember(pins, height, gates, boosts)
    boosts = boosts * boost_of(pins, site, gates, present)
    if LANES == 1:
        scatter(pins.masks, gates, boosts)
    else:
        pins.cells[height] = item(boosts, 0)
        pins.masks[gates[0]] = height * (pins.masks[gates[0]] != GONE)


cdef inline void take_step(Pins* pins, int index, Mask mask) noexcept nogil:
    pins.path[0] = Step(index, pins.masks[index])
    pins.path += 1
    pins.masks[index] = mask


cdef inline void pin(Pins* pins, const Site* site) noexcept nogil:
    cdef Real present = presence(pins, site, False)
    cdef const int* gates = gates_of(site)
    cdef const int* end = gates + live_count(pins, site)
    cdef Py_ssize_t height = pins.height
    while gates < end:
        boost_gates(pins, height, site, gates, boosts_of(pins, gates), present)
        gates, height = gates + BATCH, height + 1
    pins.height = height
    take_step(pins, site.mask, GONE)


cdef inline void leave(Pins* pins, int gate) noexcept nogil:
    """The latest node's variable leaves a gate, which deletes a clause."""
    take_step(pins, gate, UNTOUCHED if gate < pins.num_cliques else GONE)


cdef inline void restore_gates(Pins* pins, Py_ssize_t height) noexcept nogil:
    cdef const Change* change = pins.trail + pins.height
    cdef int i
    while change != pins.trail + height:
        change -= 1
        for i in range(BATCH):
            pins.masks[change.gates[i]] = change.masks[i]
    pins.height = height


cdef inline void undo(Pins* pins, Mark mark) noexcept nogil:
    """The trail has the last word, so a gate comes back only if it was on the trail before it was left."""
    cdef const Step* step = pins.path
    while step != mark.path:
        step -= 1
        pins.masks[step.index] = step.mask
    pins.path = mark.path
    restore_gates(pins, mark.height)
