# 512 replicas side by side, one in each bit, and random bits for them.

from mcnf._core.types cimport popcount, scramble, stream_seed, word

cdef extern from "replicas.h" nogil:
    ctypedef unsigned long long lanes "mcnf_lanes"
    lanes broadcast "mcnf_broadcast"(word)

cdef enum:
    WORDS = 8
    LANES = 64 * WORDS

cdef extern from *:
    const word REHEARSAL "(~0ULL)"  # a stream of dice that no result uses

# Two SFC64 generators (Doty-Humphrey) in each word, so that one's latency hides the other's.
ctypedef struct Dice:
    lanes a[2]
    lanes b[2]
    lanes c[2]
    lanes counter


cdef inline word* words_of(lanes* value) noexcept nogil:
    return <word*>value


cdef inline bint is_any(lanes* value) noexcept nogil:
    cdef word found = 0
    cdef int i
    for i in range(WORDS):
        found |= words_of(value)[i]
    return found != 0


cdef inline int population(lanes* value) noexcept nogil:
    cdef int i, count = 0
    for i in range(WORDS):
        count += popcount(words_of(value)[i])
    return count


cdef inline object as_rows(const lanes* values, size_t count):
    """A copy, as a row of bytes for each."""
    import numpy as np

    return np.frombuffer((<const char*>values)[:count * sizeof(lanes)], np.uint8).reshape(-1, sizeof(lanes))


cdef inline void roll(Dice* dice, int i, lanes* out) noexcept nogil:
    out[0] = dice.a[i] + dice.b[i] + dice.counter
    dice.counter = dice.counter + 1
    dice.a[i] = dice.b[i] ^ dice.b[i] >> 11
    dice.b[i] = dice.c[i] + (dice.c[i] << 3)
    dice.c[i] = (dice.c[i] << 24 | dice.c[i] >> 40) + out[0]


cdef inline void seed_dice(Dice* dice, word seed, word stream) noexcept nogil:
    cdef lanes unused
    cdef size_t i
    seed = stream_seed(seed, stream)
    for i in range(sizeof(Dice) // 8):
        (<word*>dice)[i] = scramble(seed + i)
    for _ in range(12):
        roll(dice, 0, &unused)
        roll(dice, 1, &unused)


cdef inline word as_threshold(double chance) noexcept nogil:
    return <word>(chance * 18446744073709551616.0) if chance < 1 else ~0ULL


cdef inline void toss(Dice* dice, word threshold, lanes* wanted) noexcept nogil:
    """Keep each set bit with chance threshold / 2**64, by comparing a random number bit by bit."""
    cdef lanes undecided = wanted[0], kept = broadcast(0), random, digit
    cdef int i, rounds = 0
    while threshold:
        for i in range(2):
            roll(dice, i, &random)
            digit = broadcast(-(threshold >> 63))
            threshold <<= 1
            kept = kept | undecided & digit & ~random
            undecided = undecided & ~(digit ^ random)
        rounds += 1
        if rounds >= 6 and not is_any(&undecided):
            break
    wanted[0] = kept
