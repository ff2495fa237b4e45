# In a formula that outgrows the cache, trees wait for memory. Asking for what several look-aheads will
# read, one step of indirection at a time, lets the waits overlap.

from mcnf._core.forest cimport Site, Span
from mcnf._core.pins cimport Pins
from mcnf._core.schedule cimport Option
from mcnf._core.types cimport prefetch

cdef enum:
    BATCH = 12  # variables
    FEW = 8     # links of a variable, or members of a gate
    OWN_STEPS = 3
    ALL_STEPS = 7


cdef inline void fetch_own(const Pins* pins, int x, int step) noexcept nogil:
    cdef const Site* site = &pins.sites[x]
    cdef int e
    if step == 0:
        prefetch(site)
        prefetch(pins.variables + x)
    elif step == 1:
        prefetch(pins.links + site.first)
        prefetch(pins.links + site.last - 1)
    else:
        for e in range(site.first, min(site.last, site.first + FEW)):
            prefetch(pins.gates + pins.links[e].gate)


cdef inline void fetch_around(const Pins* pins, int x, int step) noexcept nogil:
    cdef const Site* site = &pins.sites[x]
    cdef const Span* span
    cdef int e, i
    for e in range(site.first, min(site.last, site.first + FEW)):
        span = &pins.spans[e]
        if pins.links[e].turn < pins.peeled:
            break
        if step == 0:
            prefetch(span)
        elif step == 1:
            prefetch(pins.ring + span.start)
        else:
            for i in range(span.start, min(span.stop, span.start + FEW)):
                fetch_own(pins, pins.ring[i], step - 2)


cdef inline void fetch(const Pins* pins, const int* variables, int count, int begin, int end) noexcept nogil:
    """Take some of the steps for some variables. After OWN_STEPS come those that only surveys need."""
    cdef int step, i
    for step in range(begin, end):
        for i in range(count):
            if step < OWN_STEPS:
                fetch_own(pins, variables[i], step)
            if step >= OWN_STEPS - 1 and end > OWN_STEPS:
                fetch_around(pins, variables[i], step - (OWN_STEPS - 1))


cdef inline void fetch_children(
    const Pins* pins, const Option* option, const Option* end, double bar
) noexcept nogil:
    cdef int[BATCH] children
    cdef int i, count = 0
    while option != end:
        for i in range(pins.spans[option.link].start, pins.spans[option.link].stop if option.gain > bar else 0):
            if count == BATCH:
                break
            children[count] = pins.ring[i]
            count += 1
        option += 1
    fetch(pins, children, count, OWN_STEPS - 1, ALL_STEPS)
