# A hub's bound is a product over many gates, so a little work under each can lower it by many powers of ten. While
# its ceiling is far above its floor, nobody can tell what is at stake below it. The tree of such a root is grown in
# *trials*, on a limit that rises until the ceiling that is left is worth no more.

from mcnf._core.schedule cimport FLOOR_WORTH, Outlook

cdef enum:
    FIRST_LIMIT = 10000  # about what it takes to reach the next hubs
    RISE = 3
    TOLERANCE = 2

ctypedef struct Wager:
    double leverage
    double limit  # on the root's stake; 0 before the first trial
    bint is_held  # the root would stake much more


cdef inline Wager fresh_wager(double threshold) noexcept nogil:
    return Wager(1 / threshold, 0, False)


cdef inline bint place(Wager* wager, Outlook* root, double opening) noexcept nogil:
    """Hold the stake to the limit. False if it needs one, and has none yet."""
    cdef double sure = FLOOR_WORTH * wager.leverage * root.q.lo
    wager.is_held = root.stake > TOLERANCE * (max(wager.limit, FIRST_LIMIT * opening) + sure)
    if wager.is_held and wager.limit:
        root.stake = wager.limit = max(wager.limit, sure)
    return wager.limit > 0 or not wager.is_held


cdef inline void raise_limit(Wager* wager) noexcept nogil:
    wager.limit = max(RISE * wager.limit, <double>FIRST_LIMIT)


cdef inline bint is_enough(const Wager* wager, double ceiling) noexcept nogil:
    return not wager.is_held or wager.leverage * ceiling < TOLERANCE * wager.limit
