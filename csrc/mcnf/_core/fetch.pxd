# In a scattered forest, trees wait for memory. Asking at once for what several look-aheads will read lets the
# waits overlap.

from mcnf._core.pins cimport Pins, is_live
from mcnf._core.schedule cimport Option
from mcnf._core.site cimport Site, Span, members_of, site_at, spans_of
from mcnf._core.types cimport prefetch

cdef enum:
    FEW = 8    # gates of a variable, or members of a gate; more would swamp the queue
    LINES = 4  # of the cache, which hold most sites whole


cdef inline void fetch_members(const Pins* pins, const Span* span) noexcept nogil:
    cdef int i, line
    for i in range(min(span.size, <int>FEW)):
        for line in range(LINES):
            prefetch(pins.words + members_of(pins.words, span)[i] + 8 * line)


cdef inline void fetch_neighbours(const Pins* pins, const Site* site) noexcept nogil:
    """What a look-ahead from a variable reads."""
    cdef int e
    for e in range(min(site.count, <int>FEW)):
        if is_live(pins, site, e):
            fetch_members(pins, spans_of(site) + e)


cdef inline void fetch_children(
    const Pins* pins, const Option* option, const Option* end, double bar
) noexcept nogil:
    """What opening some gates reads."""
    cdef int i
    while option != end:
        for i in range(min(option.span.size, <int>FEW) if option.gain > bar else 0):
            fetch_neighbours(pins, site_at(pins.words, members_of(pins.words, option.span)[i]))
        option += 1
