# A hash table that finds items with the same digest. An entry is half of a digest and an item, and 0 is no entry.
# The table never grows, so it must have room for all.

from libcpp.vector cimport vector

from mcnf._core.types cimport word


cdef inline word entry_of(word digest, int item) noexcept nogil:
    return digest << 32 | <word>(item + 1)


cdef inline int item_of(word entry) noexcept nogil:
    """-1 for no entry."""
    return <int>entry - 1


cdef inline size_t home_of(const vector[word]& table, word entry) noexcept nogil:
    return (entry >> 32) * table.size() >> 32


cdef inline size_t find(const vector[word]& table, word entry, size_t slot) noexcept nogil:
    """The first slot from one on, or from 0 past the end, that is empty or has an entry's digest."""
    while True:
        slot = slot if slot < table.size() else 0
        if not table[slot] or table[slot] >> 32 == entry >> 32:
            return slot
        slot += 1


cdef inline int replace(vector[word]& table, word entry) noexcept nogil:
    """Put an entry in. Returns the item that had its digest, or -1."""
    cdef size_t slot = find(table, entry, home_of(table, entry))
    entry, table[slot] = table[slot], entry
    return item_of(entry)
