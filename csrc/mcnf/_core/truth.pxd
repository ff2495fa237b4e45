# The truth table of a few variables. It has a bit for each set of them that may be 0.

from libc.string cimport memset

from mcnf._core.types cimport byte, popcount, word

cdef enum:
    MAX_COUNTED = 15  # variables
    MAX_WEIGHED = 12
    LINE = 8          # words, for the lowest LINE_VARIABLES
    LINE_VARIABLES = 9
    BYTE_VARIABLES = 3

# The chances of an event and of its complement.
ctypedef struct Pair:
    double yes
    double no

ctypedef struct TruthTable:
    word[1 << MAX_COUNTED - LINE_VARIABLES][LINE] failing
    word[64] supersets  # of each set of the six lowest variables
    int size            # in variables
    Py_ssize_t lines


cdef inline void prepare(TruthTable* table) noexcept nogil:
    cdef int small, large
    for small in range(64):
        table.supersets[small] = 0
        for large in range(64):
            table.supersets[small] |= <word>(small & large == small) << large


cdef inline void begin_table(TruthTable* table, int size) noexcept nogil:
    table.size, table.lines = size, 1 << max(size - LINE_VARIABLES, 0)
    memset(table.failing, 0, table.lines * LINE * sizeof(word))


cdef inline void forbid(TruthTable* table, int clause) noexcept nogil:
    """The members of a clause, given as bits, must not all be 0."""
    table.failing[clause >> LINE_VARIABLES][clause >> 6 & LINE - 1] |= table.supersets[clause & 63]


cdef inline void end_table(TruthTable* table) noexcept nogil:
    """A set fails if a subset does. That is passed up, one variable at a time."""
    cdef word[LINE] line
    cdef Py_ssize_t upper, i, bit = 1
    while bit < table.lines:
        upper = bit
        while upper < table.lines:
            line = table.failing[upper - bit]
            for i in range(LINE):
                table.failing[upper][i] |= line[i]
            upper = (upper + 1) | bit
        bit *= 2
    for upper in range(table.lines):
        for bit in range(LINE_VARIABLES - 6):
            for i in range(LINE):
                table.failing[upper][i] |= table.failing[upper][i & ~(1 << bit)]


cdef inline int count_models(const TruthTable* table) noexcept nogil:
    cdef const word* words = <const word*>table.failing
    cdef int i, failures = 0
    for i in range(LINE * table.lines):
        failures += popcount(words[i])
    return (64 * LINE * table.lines - failures) >> max(LINE_VARIABLES - table.size, 0)


cdef inline Pair weigh_models(const TruthTable* table, const Pair* priors) noexcept nogil:
    """The chance that the clauses hold. There must be priors for at least BYTE_VARIABLES."""
    cdef const byte* failing = <const byte*>table.failing
    cdef double[256] of_byte
    cdef Pair[1 << MAX_WEIGHED - BYTE_VARIABLES] parts
    cdef double chance
    cdef int i, x, entry, count = 1 << max(table.size - BYTE_VARIABLES, 0)
    of_byte[0] = 0
    for entry in range(8):
        chance = 1
        for x in range(BYTE_VARIABLES):
            chance *= priors[x].no if entry >> x & 1 else priors[x].yes
        for i in range(1 << entry):
            of_byte[(1 << entry) + i] = of_byte[i] + chance
    for i in range(count):
        parts[i] = Pair(of_byte[255 - failing[i]], of_byte[failing[i]])
    for x in reversed(range(BYTE_VARIABLES, table.size)):
        count //= 2
        for i in range(count):
            parts[i].yes = priors[x].yes * parts[i].yes + priors[x].no * parts[count + i].yes
            parts[i].no = priors[x].yes * parts[i].no + priors[x].no * parts[count + i].no
    return parts[0]
