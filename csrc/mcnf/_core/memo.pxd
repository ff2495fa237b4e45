# Remembers small subtrees that no pin reaches. A subtree's value depends only on its key and on the gates
# that it reads, so a hit gives the very bits, and the effort, that growing it again would.

cimport cython
from libcpp.vector cimport vector

from mcnf._core.forest cimport Forest
from mcnf._core.pins cimport Pins
from mcnf._core.recursion cimport Interval
from mcnf._core.types cimport ticks, word

cdef enum:
    INDEX_BITS = 16
    MAX_GATES = 128
    LOG_SIZE = 64

ctypedef struct Key:
    int variable
    int entry
    float leverage

# Followed in memory by `count` gates.
ctypedef struct Record:
    Key key
    int peeled      # it holds from this many peeled variables on, while its gates are untouched
    int effort
    int count
    Interval f
    double likely   # what its parent learned before opening it


@cython.final
cdef class Memo:
    cdef Forest forest
    cdef bint active
    cdef vector[int] index     # by hash: a place in `arena`, or 0
    cdef vector[double] arena  # records, up to `used`
    cdef size_t used
    cdef int[LOG_SIZE] log     # a ring of what was read last: ~x for a look-ahead, or a record's place
    cdef size_t logged
    cdef size_t horizon         # entries before this are overwritten, or of no use
    cdef vector[size_t] listed  # by gate: the last attempt that listed it
    cdef size_t attempts
    cdef ticks spent, saved     # since the last review
    cdef ticks next_review, pause

    cdef int review(self, ticks effort) except -1 nogil
    cdef Record* remember(self, const Pins* pins, Key key, size_t since) noexcept nogil
    cdef int list_reads(self, const Pins* pins, size_t since, int entry, int* gates) noexcept nogil
    cdef int list_gates(self, const Pins* pins, int x, int* gates, int count) noexcept nogil


cdef inline size_t home(Key key) noexcept nogil:
    cdef word mixed = <word>key.variable << 32 ^ <word>key.entry ^ <word>key.leverage * 0xD6E8FEB86659FD93ULL
    return mixed * 0x9E3779B97F4A7C15ULL >> (64 - INDEX_BITS)


cdef inline void note(Memo memo, int read) noexcept nogil:
    memo.log[memo.logged % LOG_SIZE] = read
    memo.logged += 1


cdef inline const Record* recall(
    Memo memo, const Pins* pins, Key key, int peeled, ticks budget
) noexcept nogil:
    cdef int place = memo.index[home(key)], i
    cdef const Record* record = <Record*>&memo.arena[place]
    cdef const int* gates = <const int*>(record + 1)
    cdef const double* untouched = memo.forest.untouched.data()
    if record.key.variable != key.variable or record.key.entry != key.entry:
        return NULL
    if record.key.leverage != key.leverage or record.peeled > peeled or record.effort > budget:
        return NULL
    for i in range(record.count):
        if pins.mass[gates[i]] != untouched[gates[i]]:
            return NULL
    note(memo, place)
    memo.saved += record.effort
    return record
