# A value for each of some keys of one length. Whole keys are compared; a digest says where to look.

from libc.string cimport memcmp
from libcpp.vector cimport vector

from mcnf._core.masks cimport digest_of
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport half_word, word

cdef enum:
    SHELF_BITS = 12

ctypedef struct Entry:
    half_word digest
    int number  # of its key, in the order that they were added; -1 if it is free

ctypedef struct Memo:
    size_t words                  # of a key
    vector[int] values            # by the number of the key; none is negative
    vector[vector[word]] shelves  # of keys, which so never have to move
    vector[Entry] index           # at most half full


cdef inline int recall(const Memo* memo, const word* key) noexcept nogil:
    """The value of a key, or -1."""
    cdef half_word digest = digest_of(key, memo.words) >> 32
    cdef size_t at = digest * memo.index.size() >> 32
    cdef const word* known
    cdef Entry entry
    while memo.values.size() and memo.index[at].number >= 0:
        entry, at = memo.index[at], (at + 1) & (memo.index.size() - 1)
        if entry.digest == digest:
            known = &memo.shelves[entry.number >> SHELF_BITS][(entry.number & (1 << SHELF_BITS) - 1) * memo.words]
            if not memcmp(key, known, memo.words * sizeof(word)):
                return memo.values[entry.number]
    return -1


cdef inline void enter(vector[Entry]& index, Entry entry) noexcept nogil:
    cdef size_t at = entry.digest * index.size() >> 32
    while index[at].number >= 0:
        at = (at + 1) & (index.size() - 1)
    index[at] = entry


cdef inline int enlarge(Memo* memo, Meter meter) except -1 nogil:
    """Entries stand nearly in the order of their digests, so the new index is filled from one end to the other."""
    cdef vector[Entry] index
    cdef size_t size = max(2 * memo.index.size(), <size_t>256)
    cdef Entry entry
    meter.claim(sizeof(Entry) * size)
    index.reserve(size)
    while index.size() < size:
        charge(meter, min(size, <size_t>1 << 16))
        index.resize(min(index.size() + (1 << 16), size), Entry(0, -1))
    for entry in memo.index:
        if entry.number >= 0:
            charge(meter, 4)
            enter(index, entry)
    index.swap(memo.index)
    return meter.claim(-<double>(sizeof(Entry) * index.size()))


cdef inline int remember(Memo* memo, const word* key, int value, Meter meter) except -1 nogil:
    """Add a new key."""
    cdef size_t number = memo.values.size()
    if 2 * number >= memo.index.size():
        enlarge(memo, meter)
    meter.claim(memo.words * sizeof(word))
    if number >> SHELF_BITS == memo.shelves.size():
        memo.shelves.resize(memo.shelves.size() + 1)
        memo.shelves.back().reserve(memo.words << SHELF_BITS)
    memo.shelves.back().insert(memo.shelves.back().end(), key, key + memo.words)
    enter(memo.index, Entry(digest_of(key, memo.words) >> 32, number))
    memo.values.push_back(value)
    return 0
