# One block of the table that eliminating a variable gives. It is filled a *quad* of four entries at a time.

from mcnf._core.types cimport word

cdef enum:
    BLOCK = 1024  # entries
    QUADS = BLOCK // 4
    WORDS = BLOCK // 64

# A table below. It has a pair of entries for each assignment of the rest of its scope: the variable is 0, and 1.
ctypedef struct Source:
    const double* pairs
    size_t mask  # the bits of the new table's index that it has

ctypedef struct Block:
    double* target         # it has room for a quad, however few entries there are
    size_t begin           # the index of its first entry
    size_t count           # of quads
    const Source* sources  # at least one
    size_t num_sources
    const size_t* clauses  # the bits of their other members
    size_t num_clauses
    double no
    double yes

ctypedef struct Scratch:
    double[QUADS][8] pairs   # from the sources so far
    int[QUADS] offsets       # of each quad's pairs in the source at hand
    word[WORDS] violated     # a bit for each entry at which a clause fails if the variable is 0
    double[16][4] kept       # for four such bits, 0 where one is set and else 1


cdef inline void prepare(Scratch* scratch) noexcept nogil:
    cdef int bits, i
    for bits in range(16):
        for i in range(4):
            scratch.kept[bits][i] = not bits >> i & 1


cdef inline size_t gather_bits(size_t value, size_t mask) noexcept nogil:
    """The bits of `value` under `mask`, moved together."""
    cdef size_t gathered = 0, bit = 1
    while value & mask:
        gathered |= bit if value & mask & -mask else 0
        mask, bit = mask & (mask - 1), 2 * bit
    return gathered


cdef inline void find_violations(const Block* block, word* violated) noexcept nogil:
    cdef size_t i, j, clause, bit, count = (block.count + 15) // 16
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


cdef inline void find_offsets(size_t mask, size_t count, int* offsets) noexcept nogil:
    cdef int step, stride = 2 << (mask & 1) + (mask >> 1 & 1)
    cdef size_t i, found = 1
    offsets[0] = 0
    while found < count:
        step = stride if mask & 4 * found else 0
        for i in range(found):
            offsets[found + i] = offsets[i] + step
        stride, found = stride + step, 2 * found


cdef inline void take_in(
    const Block* block, const Source* source, Scratch* scratch, bint failing, bint is_first, bint is_last
) noexcept nogil:
    """Combine a source with those before it, and after the last sum the variable out. The flags are constants."""
    cdef const double* start = source.pairs + 2 * gather_bits(block.begin, source.mask)
    cdef size_t second = 2 * (source.mask & 1), third = (2 + second) * (source.mask >> 1 & 1), quad
    cdef int i, b
    cdef double no = block.no, yes = block.yes
    cdef double[8] pairs
    cdef double* earlier
    cdef const double* kept
    if block.begin == 0 or not (is_first and is_last):
        find_offsets(source.mask, block.count, scratch.offsets)
    for quad in range(block.count):
        earlier = scratch.pairs[quad]
        for i in range(4):
            for b in range(2):
                pairs[2 * i + b] = (start + scratch.offsets[quad] + (i & 1) * second + (i >> 1) * third)[b]
        for i in range(0 if is_first else 8):
            pairs[i] = earlier[i] + (1 - earlier[i]) * pairs[i] if failing else earlier[i] * pairs[i]
        for i in range(0 if is_last else 8):
            earlier[i] = pairs[i]
        kept = scratch.kept[scratch.violated[quad // 16] >> 4 * (quad % 16) & 15]
        for i in range(4 if is_last else 0):
            pairs[2 * i] = pairs[2 * i] * kept[i] + (1 - kept[i]) if failing else pairs[2 * i] * kept[i]
        for i in range(4 if is_last else 0):
            block.target[4 * quad + i] = no * pairs[2 * i] + yes * pairs[2 * i + 1]


cdef inline void fill_block(const Block* block, Scratch* scratch, bint failing) noexcept nogil:
    """If `failing`, which is a constant, entries are the chances that a clause fails."""
    cdef size_t j, last = block.num_sources - 1
    find_violations(block, scratch.violated)
    if last == 0:
        take_in(block, block.sources, scratch, failing, True, True)
        return
    take_in(block, block.sources, scratch, failing, True, False)
    for j in range(1, last):
        take_in(block, block.sources + j, scratch, failing, False, False)
    take_in(block, block.sources + last, scratch, failing, False, True)
