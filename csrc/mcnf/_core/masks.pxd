# Sets of small integers as arrays of words, a bit for each.

from mcnf._core.types cimport popcount, trailing_zeros, word

# Goes through the members that two masks share.
ctypedef struct Cursor:
    int at          # the member at hand
    word bits       # what is left of its word
    Py_ssize_t next_word
    Py_ssize_t words
    const word* a
    const word* b


cdef inline bint has_bit(const word* mask, int bit) noexcept nogil:
    return mask[bit >> 6] >> (bit & 63) & 1


cdef inline void set_bit(word* mask, int bit) noexcept nogil:
    mask[bit >> 6] |= 1ULL << (bit & 63)


cdef inline void clear_bit(word* mask, int bit) noexcept nogil:
    mask[bit >> 6] &= ~(1ULL << (bit & 63))


cdef inline void copy(word* target, const word* source, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(words):
        target[w] = source[w]


cdef inline void empty(word* mask, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(words):
        mask[w] = 0


cdef inline void unite(word* target, const word* source, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(words):
        target[w] |= source[w]


cdef inline void intersect(word* target, const word* source, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(words):
        target[w] &= source[w]


cdef inline void subtract(word* target, const word* source, Py_ssize_t words) noexcept nogil:
    cdef Py_ssize_t w
    for w in range(words):
        target[w] &= ~source[w]


cdef inline int overlap(const word* a, const word* b, Py_ssize_t words) noexcept nogil:
    """The number of members that two masks share."""
    cdef Py_ssize_t w
    cdef int count = 0
    for w in range(words):
        count += popcount(a[w] & b[w])
    return count


cdef inline int size_of(const word* mask, Py_ssize_t words) noexcept nogil:
    return overlap(mask, mask, words)


cdef inline word digest_of(const word* mask, Py_ssize_t words) noexcept nogil:
    """A hash whose high bits are well mixed."""
    cdef Py_ssize_t w
    cdef word digest = 0
    for w in range(words):
        digest = (digest ^ digest >> 32 ^ mask[w] ^ mask[w] >> 29) * 0x9E3779B97F4A7C15ULL
    return digest


cdef inline Cursor shared(const word* a, const word* b, Py_ssize_t words) noexcept nogil:
    return Cursor(-1, 0, 0, words, a, b)


cdef inline Cursor each(const word* mask, Py_ssize_t words) noexcept nogil:
    return shared(mask, mask, words)


cdef inline bint step(Cursor* cursor) noexcept nogil:
    """Move to the next member, if there is one. A word is read when the cursor comes to it."""
    while not cursor.bits:
        if cursor.next_word == cursor.words:
            return False
        cursor.bits = cursor.a[cursor.next_word] & cursor.b[cursor.next_word]
        cursor.next_word += 1
    cursor.at = 64 * (cursor.next_word - 1) + trailing_zeros(cursor.bits)
    cursor.bits &= cursor.bits - 1
    return True
