# What is left of a small formula once some variables are set, in bit masks.
#
# A *remnant* is three masks in a row: the open variables, the *long* clauses that are unsatisfied, and those that
# have come down to two open members. A clause of two, an *edge*, needs no bit: it counts while both ends are open.

from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, arity, degree
from mcnf._core.masks cimport (
    Cursor, clear_bit, copy, each, empty, has_bit, intersect, overlap, set_bit, shared, size_of, step, subtract,
    unite,
)
from mcnf._core.meter cimport Meter, charge
from mcnf._core.truth cimport TruthTable, begin_table, end_table, forbid
from mcnf._core.types cimport popcount, word

# The variables that are in clauses, and the long clauses, are each numbered from 0.
ctypedef struct Incidence:
    int variable_words
    int clause_words
    int num_long
    int pair_worth        # of a clause with two open members, in choosing a variable; a longer one is worth 2
    vector[int] names     # by variable: its number in the formula
    vector[word] links    # by variable: the other ends of its edges, and its long clauses
    vector[word] members  # by long clause
    vector[word] scratch  # two sets of variables and clauses
    vector[int] bit_of    # by variable, in a truth table

ctypedef struct Choice:
    int number
    int worth


cdef inline Py_ssize_t key_words(const Incidence* formula) noexcept nogil:
    """The variables and the clauses of a remnant decide its models."""
    return formula.variable_words + formula.clause_words


cdef inline word* links_of(Incidence* formula, int x) noexcept nogil:
    return &formula.links[x * key_words(formula)]


cdef inline word* clauses_of(Incidence* formula, int x) noexcept nogil:
    return links_of(formula, x) + formula.variable_words


cdef inline word* members_of(Incidence* formula, int c) noexcept nogil:
    return &formula.members[c * formula.variable_words]


cdef inline int load(Incidence* formula, Clauses clauses, Meter meter) except -1 nogil:
    cdef vector[int] number
    cdef const int* members
    cdef int c, i, x, long_clause = 0
    for x in range(clauses.num_vars):
        number.push_back(formula.names.size())
        if degree(clauses, x):
            formula.names.push_back(x)
    for c in range(clauses.num_clauses):
        formula.num_long += arity(clauses, c) > 2
    formula.variable_words, formula.clause_words = (formula.names.size() + 63) // 64, (formula.num_long + 63) // 64
    # A sparse formula ends by falling apart, and a dense one by forcing.
    formula.pair_worth = min(2 + <int>(clauses.members.size() // (5 * formula.names.size() + 1)), 8)
    cdef size_t words = formula.names.size() * key_words(formula) + formula.num_long * formula.variable_words
    meter.claim(8.0 * words)
    charge(meter, words + 64 * formula.names.size())
    formula.links.resize(formula.names.size() * key_words(formula))
    formula.members.resize(formula.num_long * formula.variable_words)
    formula.scratch.resize(2 * key_words(formula) + 1)
    formula.bit_of.resize(formula.names.size())
    for c in range(clauses.num_clauses):
        charge(meter, 4 * arity(clauses, c))
        members = &clauses.members[clauses.start[c]]
        for i in range(arity(clauses, c)):
            if arity(clauses, c) == 2:
                set_bit(links_of(formula, number[members[i]]), number[members[1 - i]])
            else:
                set_bit(clauses_of(formula, number[members[i]]), long_clause)
                set_bit(members_of(formula, long_clause), number[members[i]])
        long_clause += arity(clauses, c) > 2
    return 0


cdef inline void set_to_one(Incidence* formula, word* remnant, int x) noexcept nogil:
    clear_bit(remnant, x)
    subtract(remnant + formula.variable_words, clauses_of(formula, x), formula.clause_words)


cdef inline void drop_supersets(Incidence* formula, word* remnant, int c) noexcept nogil:
    cdef word* supersets = formula.scratch.data()
    cdef word* clauses = remnant + formula.variable_words
    cdef Cursor member = shared(members_of(formula, c), remnant, formula.variable_words)
    copy(supersets, clauses, formula.clause_words)
    while step(&member):
        intersect(supersets, clauses_of(formula, member.at), formula.clause_words)
    subtract(clauses, supersets, formula.clause_words)
    set_bit(clauses, c)


cdef inline int set_to_zero(Incidence* formula, word* remnant, int x, word* forced) noexcept nogil:
    """The variables that this forces are set to 1. Returns the number of long clauses that it shortens."""
    cdef Py_ssize_t words = formula.variable_words
    cdef word* clauses = remnant + words
    cdef Cursor cursor = shared(clauses_of(formula, x), clauses, formula.clause_words)
    cdef int left, count = 0
    clear_bit(remnant, x)
    copy(forced, links_of(formula, x), words)
    while step(&cursor):
        count, left = count + 1, overlap(members_of(formula, cursor.at), remnant, words)
        if left == 2:
            set_bit(clauses + formula.clause_words, cursor.at)
        elif left == 1:
            unite(forced, members_of(formula, cursor.at), words)
    intersect(forced, remnant, words)
    subtract(remnant, forced, words)
    cursor = each(forced, words if formula.num_long else 0)
    while step(&cursor):
        set_to_one(formula, remnant, cursor.at)
    cursor = shared(clauses_of(formula, x), clauses, formula.clause_words)
    while step(&cursor):
        if has_bit(clauses, cursor.at):
            drop_supersets(formula, remnant, cursor.at)
    return count


cdef inline int split_off(Incidence* formula, word* remnant, word* part) noexcept nogil:
    """Move the variables and clauses of a component to `part`. Returns its size, or 0 if nothing is left."""
    cdef Py_ssize_t words = formula.variable_words, both = key_words(formula)
    cdef word* front = formula.scratch.data()
    cdef word* found = front + both
    cdef Cursor cursor = each(remnant, words)
    cdef int size = 0, left = size_of(remnant, words)
    if not step(&cursor):
        return 0
    copy(part, remnant, both)
    empty(front, words)
    set_bit(front, cursor.at)
    while True:
        size += size_of(front, words)
        if size == left:
            empty(remnant, words)
            return size
        subtract(remnant, front, words)
        empty(found, both)
        cursor = each(front, words)
        while step(&cursor):
            unite(found, links_of(formula, cursor.at), both)
        cursor = shared(found + words, remnant + words, formula.clause_words)
        while step(&cursor):
            unite(found, members_of(formula, cursor.at), words)
        subtract(remnant + words, found + words, formula.clause_words)
        if not overlap(found, remnant, words):
            subtract(part, remnant, both)
            return size
        copy(front, found, words)
        intersect(front, remnant, words)


cdef inline Choice longest(Incidence* formula, const word* part) noexcept nogil:
    """The long clause with the most open members. Its worth compares with those of variables."""
    cdef Cursor clause = each(part + formula.variable_words, formula.clause_words)
    cdef word size, best = 0
    while step(&clause):
        size = overlap(members_of(formula, clause.at), part, formula.variable_words)
        best = max(best, size << 32 | clause.at)
    return Choice(<int>best, 3 * <int>(best >> 32) - 4)


cdef inline Choice busiest(Incidence* formula, const word* part, const word* pairs) noexcept nogil:
    """The variable whose clauses are worth the most."""
    cdef Py_ssize_t w, words = formula.variable_words
    cdef Cursor variable = each(part, words)
    cdef word own, score, best = 0
    while step(&variable):
        score = formula.pair_worth * overlap(links_of(formula, variable.at), part, words)
        for w in range(formula.clause_words):
            own = clauses_of(formula, variable.at)[w] & part[words + w]
            score += 2 * popcount(own) + (formula.pair_worth - 2) * popcount(own & pairs[w])
        best = max(best, score << 32 | variable.at)
    return Choice(<int>best, best >> 32)


cdef inline void tabulate(Incidence* formula, const word* part, int size, TruthTable* table) noexcept nogil:
    """Fill in the truth table of a few variables, in their order."""
    cdef Py_ssize_t words = formula.variable_words
    cdef int* bit_of = formula.bit_of.data()
    cdef word* earlier = formula.scratch.data()
    cdef Cursor member, cursor = each(part, words)
    cdef int bits = 1
    begin_table(table, size)
    empty(earlier, words)
    while step(&cursor):
        member = shared(links_of(formula, cursor.at), earlier, words)
        while step(&member):
            forbid(table, bits | bit_of[member.at])
        set_bit(earlier, cursor.at)
        bit_of[cursor.at], bits = bits, 2 * bits
    cursor = each(part + words, formula.clause_words)
    while step(&cursor):
        member, bits = shared(members_of(formula, cursor.at), part, words), 0
        while step(&member):
            bits |= bit_of[member.at]
        forbid(table, bits)
    end_table(table)
