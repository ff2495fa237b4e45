# A count for each replica, in bit planes.

from libc.math cimport ldexp

from mcnf._core.replicas cimport LANES, broadcast, is_any, lanes, words_of

cdef enum:
    RECENT_PLANES = 4
    PLANES = 48

ctypedef struct Counter:
    lanes[RECENT_PLANES] recent  # the latest additions, whose carries are short
    int held                     # their number
    lanes[PLANES] planes


cdef inline void add_to(lanes* planes, lanes* carry) noexcept nogil:
    cdef int i
    for i in range(RECENT_PLANES):
        planes[i], carry[0] = planes[i] ^ carry[0], planes[i] & carry[0]


cdef inline void flush(Counter* counter) noexcept nogil:
    cdef lanes carry = broadcast(0), odd
    cdef int i
    for i in range(RECENT_PLANES):
        odd = counter.planes[i] ^ counter.recent[i]
        carry, counter.planes[i] = counter.planes[i] & counter.recent[i] | odd & carry, odd ^ carry
        counter.recent[i] = broadcast(0)
    counter.held = 0
    for i in range(1, PLANES // RECENT_PLANES):
        add_to(counter.planes + i * RECENT_PLANES, &carry)
        if i > 1 and not is_any(&carry):
            break


cdef inline void count(Counter* counter, const lanes* replicas) noexcept nogil:
    cdef lanes carry = replicas[0]
    add_to(counter.recent, &carry)
    counter.held += 1
    if counter.held == (1 << RECENT_PLANES) - 1:
        flush(counter)


cdef inline void add_where(double* totals, lanes* replicas, double amount) noexcept nogil:
    cdef int i
    for i in range(LANES):
        totals[i] += amount * <int>(words_of(replicas)[i >> 6] >> (i & 63) & 1)


cdef inline void read_out(Counter* counter, double unit, double* totals) noexcept nogil:
    """Add each replica's count, times a unit, to its total."""
    cdef int plane
    flush(counter)
    for plane in range(PLANES):
        if is_any(counter.planes + plane):
            add_where(totals, counter.planes + plane, ldexp(unit, plane))
