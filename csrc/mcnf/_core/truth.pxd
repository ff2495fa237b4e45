# Counts the models of a few variables on their truth table. It has a bit for each set of variables that may be 0.

from libc.string cimport memset

from mcnf._core.types cimport popcount, word

cdef enum:
    MAX_TABULATED = 15  # variables
    LINE = 8            # words, for the lowest LINE_VARIABLES
    LINE_VARIABLES = 9

ctypedef struct TruthTable:
    word[1 << MAX_TABULATED - LINE_VARIABLES][LINE] failing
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


cdef inline int count_models(TruthTable* table) noexcept nogil:
    """A set fails if a subset does. That is passed up, one variable at a time."""
    cdef word[LINE] line
    cdef Py_ssize_t upper, i, bit = 1
    cdef int failures = 0
    while bit < table.lines:
        upper = bit
        while upper < table.lines:
            line = table.failing[upper - bit]
            for i in range(LINE):
                table.failing[upper][i] |= line[i]
            upper = (upper + 1) | bit
        bit *= 2
    for upper in range(table.lines):
        line = table.failing[upper]
        for bit in range(LINE_VARIABLES - 6):
            for i in range(LINE):
                line[i] |= line[i & ~(1 << bit)]
        for i in range(LINE):
            failures += popcount(line[i])
    return (64 * LINE * table.lines - failures) >> max(LINE_VARIABLES - table.size, 0)
