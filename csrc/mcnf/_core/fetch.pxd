# In a scattered forest, trees wait for memory. Asking at once for what several look-aheads will read lets the
# waits overlap.

from mcnf._core.pins cimport Pins, is_live
from mcnf._core.schedule cimport Option
from mcnf._core.site cimport Site, Span, gates_of, members_of, site_at, slacks_of, spans_of
from mcnf._core.types cimport prefetch

cdef enum:
    FEW = 8    # gates of a variable, or members of a gate; more would swamp the queue
    LINES = 3  # of the cache, which hold most sites whole


cdef inline void fetch_site(const Site* site) noexcept nogil:
    cdef int line
    for line in range(LINES):
        prefetch(<const char*>site + 64 * line)


cdef inline void fetch_masks(const Pins* pins, const Site* site) noexcept nogil:
    cdef int e
    prefetch(pins.masks + site.mask)
    for e in range(min(site.count, <int>FEW)):
        prefetch(pins.masks + gates_of(site)[e])


cdef inline void fetch_neighbours(const Pins* pins, const Site* site, bint masks) noexcept nogil:
    """What a look-ahead from a variable reads: its neighbours' sites, or once those have come their masks."""
    cdef const Span* span
    cdef const Site* neighbour
    cdef int e, i
    for e in range(min(site.count, <int>FEW)):
        span = spans_of(site) + e
        for i in range(min(span.size, <int>FEW) if is_live(pins, site, e) else 0):
            neighbour = site_at(pins.words, members_of(pins.words, span)[i])
            if masks:
                fetch_masks(pins, neighbour)
            else:
                fetch_site(neighbour)
                if pins.slacks:
                    prefetch(slacks_of(pins.words, pins.slacks, neighbour))


cdef inline void fetch_children(
    const Pins* pins, const Option* option, const Option* end, double bar, bint masks
) noexcept nogil:
    """What opening some gates reads."""
    cdef int i
    while option != end:
        for i in range(min(option.span.size, <int>FEW) if option.gain > bar else 0):
            fetch_neighbours(pins, site_at(pins.words, members_of(pins.words, option.span)[i]), masks)
        option += 1
