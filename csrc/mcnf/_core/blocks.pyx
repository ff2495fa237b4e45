"""Fills one block of the table that eliminating a variable gives. setup.py builds it for each instruction set."""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport int64_t

from mcnf._core.eliminator cimport BLOCK, Block, Fill, Source
from mcnf._core.types cimport popcount, word

cdef extern from "entries.h" nogil:
    ctypedef double Entries "mcnf_entries"  # a vector
    ctypedef struct Picks "mcnf_picks":     # an index for each entry of one
        pass
    enum:
        ENTRIES "MCNF_ENTRIES"

    Entries pick "mcnf_pick"(const double* window, Picks)  # it may read a whole vector
    Entries replace "mcnf_replace"(Entries, word bits, double value)

cdef enum:
    WORDS = BLOCK // 64

ctypedef struct Scratch:
    double[BLOCK][2] so_far  # from the sources: for each vector, one where the variable is 0 and one where it is 1
    int[BLOCK] windows       # where each vector's entries begin in the source at hand
    word[WORDS] violated     # a bit for each entry at which a clause fails if the variable is 0

cdef Picks[ENTRIES] PICKS  # by the lowest bits of a source's mask


cdef inline size_t gather_bits(size_t value, size_t mask) noexcept nogil:
    """The bits of `value` under `mask`, moved together."""
    cdef size_t gathered = 0, bit = 1
    while value & mask:
        gathered |= bit if value & mask & -mask else 0
        mask, bit = mask & (mask - 1), 2 * bit
    return gathered


cdef void list_picks() noexcept:
    cdef int mask, i
    for mask in range(ENTRIES):
        for i in range(ENTRIES):
            (<int64_t*>&PICKS[mask])[i] = gather_bits(i, mask)


cdef inline void find_violations(const Block* block, word* violated) noexcept nogil:
    cdef size_t i, j, clause, bit, count = (block.size + 63) // 64
    cdef word entries
    for i in range(count):
        violated[i] = 0
    for j in range(block.num_clauses):
        clause, entries = block.clauses[j], 1
        if block.begin & clause:
            continue
        for bit in range(6):
            entries |= 0 if clause >> bit & 1 else entries << (1 << bit)
        for i in range(count):
            violated[i] |= 0 if 64 * i & clause else entries


cdef inline void find_windows(size_t mask, size_t count, int* windows) noexcept nogil:
    cdef int step, stride = 1 << popcount(mask % ENTRIES)
    cdef size_t i, found = 1
    windows[0] = 0
    while found < count:
        step = stride if mask & ENTRIES * found else 0
        for i in range(found):
            windows[found + i] = windows[i] + step
        stride, found = stride + step, 2 * found


cdef inline Entries combine(Entries a, Entries b, bint failing) noexcept nogil:
    if failing:
        return a + (1 - a) * b
    return a * b


cdef inline void take_in(
    const Block* block, const Source* source, Scratch* scratch, bint failing, bint is_first, bint is_last
) noexcept nogil:
    """Combine a source with those before it, and after the last sum the variable out. The flags are constants."""
    cdef const double* zeros = source.entries + gather_bits(block.begin, source.mask)
    cdef const double* ones = zeros + (1ULL << popcount(source.mask))
    cdef size_t i, w, count = (block.size + ENTRIES - 1) // ENTRIES
    cdef Picks picks = PICKS[source.mask % ENTRIES]
    cdef Entries* target = <Entries*>block.target
    cdef Entries* so_far = <Entries*>scratch.so_far
    cdef double no = block.no, yes = block.yes
    cdef Entries zero, one
    cdef word violated
    find_windows(source.mask, count, scratch.windows)
    for w in range((block.size + 63) // 64):
        violated = scratch.violated[w]
        for i in range(64 // ENTRIES * w, min(64 // ENTRIES * (w + 1), count)):
            zero = pick(zeros + scratch.windows[i], picks)
            one = pick(ones + scratch.windows[i], picks)
            if not is_first:
                zero = combine(so_far[2 * i], zero, failing)
                one = combine(so_far[2 * i + 1], one, failing)
            if is_last:
                target[i] = no * replace(zero, violated, failing) + yes * one
            else:
                so_far[2 * i] = zero
                so_far[2 * i + 1] = one
            violated >>= ENTRIES


cdef inline void take_all(const Block* block, Scratch* scratch, bint failing) noexcept nogil:
    cdef size_t j, last = block.num_sources - 1
    if last == 0:
        take_in(block, block.sources, scratch, failing, True, True)
        return
    take_in(block, block.sources, scratch, failing, True, False)
    for j in range(1, last):
        take_in(block, block.sources + j, scratch, failing, False, False)
    take_in(block, block.sources + last, scratch, failing, False, True)


cdef void fill(const Block* block) noexcept nogil:
    cdef Scratch scratch
    find_violations(block, scratch.violated)
    if block.failing:
        take_all(block, &scratch, True)
    else:
        take_all(block, &scratch, False)


list_picks()
FILL = PyCapsule_New(<void*><Fill>fill, NULL, NULL)
