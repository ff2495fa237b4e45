"""Compiles a small formula by branching on the busiest variable, or the longest clause, of whatever is left.

Unlike a circuit it follows no fixed order, so it skips forced variables and sees components as they come apart.
"""

cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses
from mcnf._core.masks cimport (
    Cursor, clear_bit, copy, each, has_bit, overlap, set_bit, shared, size_of, step, subtract,
)
from mcnf._core.memo cimport Memo, recall, remember
from mcnf._core.meter cimport Meter, charge
from mcnf._core.remnant cimport (
    Choice, Incidence, busiest, key_words, load, longest, members_of, set_to_one, set_to_zero, split_off, tabulate,
)
from mcnf._core.trace cimport DIFFERENCE, WEIGHED, Factor, Fork, Trace, tally
from mcnf._core.truth cimport (
    BYTE_VARIABLES, MAX_COUNTED, MAX_WEIGHED, Pair, TruthTable, count_models, prepare, weigh_models,
)
from mcnf._core.types cimport word
from mcnf._core.wide cimport Chance, narrow

cpdef enum:
    MAX_VARIABLES = 8192

cdef enum:
    MAX_FACTORS = 1 << 30

# The trace begins with a fork of each kind for each variable.
cdef enum Kind:
    ZERO
    ONE
    FREE
    KINDS

cdef double ZERO_SHARE = 0.3           # of the effort at a fork
cdef double LEAST_MODERATE = 2.0**-64  # a product of MAX_WEIGHED such chances cannot underflow

# A component that is being counted. The first frame is for the whole formula, and has only a `rest`.
ctypedef struct Frame:
    bint is_difference
    int subject       # its variable, or else its clause
    int value
    size_t[2] begins  # of the factors after each value, among the pending ones


@cython.final
cdef class Searcher:
    """No clause may be a unit. Each option makes the search much quicker, and ties its trace to one use.

    Variables that are `fair` must have the weights 1 and 1; the trace then gives only its `count`. With `priors`,
    it gives only their `chances`. Without either it gives marginals and models too.
    """

    cdef Meter meter
    cdef bint may_subtract
    cdef Incidence formula
    cdef Trace trace
    cdef Memo memo               # the fork of each component that has had a frame
    cdef vector[Frame] frames
    cdef vector[word] stack      # for each frame, its `part` and its `rest`
    cdef vector[Factor] pending  # of the frames' forks
    cdef vector[word] fair       # a mask, as are the next two
    cdef vector[word] moderate   # the variables whose priors a truth table can weigh
    cdef vector[word] forced
    cdef vector[Pair] priors
    cdef TruthTable table

    def __init__(self, Clauses clauses, Meter meter, *, fair=None, priors=None):
        cdef int i
        self.meter, self.may_subtract, self.trace = meter, fair is not None, Trace()
        with nogil:
            load(&self.formula, clauses, meter)
            prepare(&self.table)
            self.memo.words = key_words(&self.formula)
            self.fair.resize(self.formula.variable_words)
            self.moderate = self.forced = self.fair
            self.frames.resize(1)
            self.make_room()
            for i in range(self.formula.num_long):
                set_bit(self.rest(0) + self.formula.variable_words, i)
            for i in range(<int>self.formula.names.size()):
                set_bit(self.rest(0), i)
                self.record_kinds(self.formula.names[i])
        for i in range(<int>self.formula.names.size()):
            if fair is not None and fair[self.formula.names[i]]:
                set_bit(self.fair.data(), i)
        if priors is not None:
            self.take_priors(priors)

    cdef take_priors(self, const double[:, ::1] priors):
        cdef const Chance* chance
        cdef Pair prior
        cdef int x
        for x in range(<int>self.formula.names.size()):
            chance = <const Chance*>&priors[self.formula.names[x], 0]
            prior = Pair(narrow(chance.yes), narrow(chance.no))
            self.priors.push_back(prior)
            if prior.yes == prior.no == 0.5:
                set_bit(self.fair.data(), x)
            if min(prior.yes, prior.no) >= LEAST_MODERATE:
                set_bit(self.moderate.data(), x)

    @property
    def outlook(self):
        """The effort that is left, judged by the share of it that the frames have behind them."""
        cdef double done = 0, share = 1
        cdef size_t level
        for level in range(1, self.frames.size()):
            done += share * ZERO_SHARE * self.frames[level].value
            share *= 1 - ZERO_SHARE if self.frames[level].value else ZERO_SHARE
        return self.meter.spent * (1 - done) / max(done + share / 2, 1e-200)

    def advance(self, double effort):
        """Work until the meter has passed `effort`. Returns the trace once it is complete."""
        with nogil:
            while self.frames.size() and self.meter.spent < effort:
                self.proceed(self.frames.size() - 1)
        return None if self.frames.size() else self.trace

    cdef inline size_t frame_words(self) noexcept nogil:
        return 2 * key_words(&self.formula) + self.formula.clause_words

    cdef inline word* part(self, size_t level) noexcept nogil:
        """The variables and clauses of a frame's component."""
        return self.stack.data() + level * self.frame_words()

    cdef inline word* rest(self, size_t level) noexcept nogil:
        """The remnant that its value leaves, less the components that are dealt with."""
        return self.part(level) + key_words(&self.formula)

    cdef inline word* pairs(self, size_t level) noexcept nogil:
        """The last mask of that remnant."""
        return self.rest(level) + key_words(&self.formula)

    cdef inline int make_room(self) except -1 nogil:
        cdef size_t size = (self.frames.size() + 1) * self.frame_words()
        if size > self.stack.size():
            self.meter.claim(16.0 * (size - self.stack.size()))
            self.stack.resize(size)
        return 0

    cdef inline int proceed(self, size_t level) except -1 nogil:
        cdef Frame* frame = &self.frames[level]
        cdef int variable, size = split_off(&self.formula, self.rest(level), self.part(level + 1))
        if size:
            return self.take_up(level + 1, size)
        if level and frame.value == 0:
            return self.assign(level, 1)
        if level:
            variable = DIFFERENCE if frame.is_difference else self.formula.names[frame.subject]
            self.pending.push_back(self.record(variable, frame.begins))
            remember(&self.memo, self.part(level), self.pending.back(), self.meter)
        else:
            self.trace.roots.swap(self.pending)
        self.frames.pop_back()
        return 0

    cdef inline int take_up(self, size_t level, int size) except -1 nogil:
        """Add the factor of a component if it is small or known, and else a frame for it."""
        cdef Py_ssize_t words = self.formula.variable_words
        cdef const word* part = self.part(level)
        cdef int known, clauses = size_of(part + words, self.formula.clause_words)
        charge(self.meter, 8 + size * (4 + key_words(&self.formula) // 2) + 4 * clauses)
        if size == 1:
            return self.add_singles(part, FREE)
        if size <= MAX_COUNTED and overlap(part, self.fair.data(), words) == size:
            self.meter.spent += 4 * size + (1 << size) // 128
            tabulate(&self.formula, part, size, &self.table)
            self.pending.push_back(tally(count_models(&self.table), size))
            return 0
        if size <= MAX_WEIGHED and overlap(part, self.moderate.data(), words) == size:
            return self.weigh(part, size)
        self.meter.spent += 48
        known = recall(&self.memo, part)
        if known < 0:
            return self.open_frame(level)
        self.pending.push_back(known)
        return 0

    cdef int weigh(self, const word* part, int size) except -1 nogil:
        cdef Pair[MAX_WEIGHED] priors
        cdef Cursor variable = each(part, self.formula.variable_words)
        cdef int i
        for i in range(max(size, <int>BYTE_VARIABLES)):
            priors[i] = self.priors[variable.at] if step(&variable) else Pair(1, 0)
        self.meter.spent += 48 + 4 * size + (1 << size) // 16
        self.meter.claim(2 * sizeof(Pair))
        tabulate(&self.formula, part, size, &self.table)
        self.trace.weighed.push_back(weigh_models(&self.table, priors))
        self.pending.push_back(self.record(WEIGHED, [self.pending.size(), self.pending.size()]))
        return 0

    cdef inline int open_frame(self, size_t level) except -1 nogil:
        cdef Choice clause = longest(&self.formula, self.part(level)) if self.may_subtract else Choice(0, 0)
        cdef Choice variable = busiest(&self.formula, self.part(level), self.pairs(level - 1))
        cdef bint is_difference = clause.worth > variable.worth
        self.frames.push_back(Frame(is_difference, clause.number if is_difference else variable.number, 0, [0, 0]))
        self.make_room()
        return self.assign(level, 0)

    cdef inline int assign(self, size_t level, int value) except -1 nogil:
        cdef Frame* frame = &self.frames[level]
        cdef word* rest = self.rest(level)
        frame.value, frame.begins[value] = value, self.pending.size()
        copy(rest, self.part(level), key_words(&self.formula))
        copy(self.pairs(level), self.pairs(level - 1), self.formula.clause_words)
        if frame.is_difference:
            clear_bit(rest + self.formula.variable_words, frame.subject)
            return 0 if value else self.violate(frame.subject, self.part(level), rest)
        if value:
            set_to_one(&self.formula, rest, frame.subject)
            return 0
        return self.zero(rest, frame.subject)

    cdef int zero(self, word* rest, int x) except -1 nogil:
        cdef word* forced = self.forced.data()
        cdef int shortened = set_to_zero(&self.formula, rest, x, forced)
        self.pending.push_back(tally(1, overlap(forced, self.fair.data(), self.formula.variable_words)))
        subtract(forced, self.fair.data(), self.formula.variable_words)
        self.add_singles(forced, ONE)
        return charge(self.meter, 32 + shortened * (4 + 2 * self.formula.clause_words))

    cdef int violate(self, int c, const word* part, word* rest) except -1 nogil:
        """Set the open members of a clause to 0. If one of them is forced, no model is left."""
        cdef Cursor member = shared(members_of(&self.formula, c), part, self.formula.variable_words)
        while step(&member):
            if not has_bit(rest, member.at):
                subtract(rest, part, self.formula.variable_words)
                self.pending.push_back(tally(0, 0))
                break
            self.pending.push_back(<int>KINDS * member.at + <int>ZERO)
            self.zero(rest, member.at)
        return 0

    cdef inline int add_singles(self, const word* variables, Kind kind) except -1 nogil:
        cdef Cursor variable = each(variables, self.formula.variable_words)
        while step(&variable):
            self.pending.push_back(<int>KINDS * variable.at + <int>kind)
        return 0

    cdef int record_kinds(self, int variable) except -1 nogil:
        cdef int kind
        for kind in range(<int>KINDS):
            if kind != <int>FREE:
                self.pending.push_back(tally(0, 0))  # after the value that it does not take
            self.record(variable, [0, kind == <int>ONE])
        return 0

    cdef inline int record(self, int variable, const size_t* begins) except -1 nogil:
        """Add a fork with the last of the pending factors, and return its number."""
        cdef vector[Factor]* factors = &self.trace.factors
        cdef size_t first = factors.size(), count = self.pending.size() - begins[0]
        # The arrays grow by doubling.
        self.meter.claim(2 * (sizeof(Fork) + (count + 1) * sizeof(Factor)) + (1e30 if first > MAX_FACTORS else 0))
        factors.insert(factors.end(), self.pending.begin() + begins[0], self.pending.end())
        self.trace.forks.push_back(Fork(variable, [first, first + begins[1] - begins[0], first + count]))
        self.pending.resize(begins[0])
        return self.trace.forks.size() - 1
