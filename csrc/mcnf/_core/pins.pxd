# The formula at one node of a tree: the forest's, less what is peeled, pinned or deleted on the way there.

from mcnf._core.forest cimport Link, Site, Span

ctypedef struct Change:
    int gate
    double mass

ctypedef struct Pins:
    const Site* sites
    const Link* links
    const Span* spans
    const int* ring
    const int* start  # gate c's part of the ring is ring[2 * start[c]:2 * start[c + 1]]
    int num_cliques
    bint outgrows_cache
    int* last       # variable x's links to gates that are not retired: links[sites[x].first:last[x]]
    short* pinned   # the pinning mask, by variable; also set for peeled variables
    double* mass    # by gate; 0 if the gate is deleted or retired
    Change* trail   # one past the latest change of a mass
    int* path       # one past the latest pinned variable

ctypedef struct Mark:
    Change* trail
    int* path


cdef inline Mark here(const Pins* pins) noexcept nogil:
    return Mark(pins.trail, pins.path)


cdef inline void set_mass(Pins* pins, int gate, double mass) noexcept nogil:
    pins.trail[0] = Change(gate, pins.mass[gate])
    pins.trail += 1
    pins.mass[gate] = mass


cdef inline void pin(Pins* pins, int x) noexcept nogil:
    cdef int e
    for e in range(pins.sites[x].first, pins.last[x]):
        set_mass(pins, pins.links[e].gate, pins.mass[pins.links[e].gate] * pins.links[e].boost)
    pins.path[0] = x
    pins.path += 1
    pins.pinned[x] = True


cdef inline void undo(Pins* pins, Mark mark) noexcept nogil:
    while pins.trail != mark.trail:
        pins.trail -= 1
        pins.mass[pins.trail.gate] = pins.trail.mass
    while pins.path != mark.path:
        pins.path -= 1
        pins.pinned[pins.path[0]] = False
