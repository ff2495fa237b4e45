"""Compiles a formula into a circuit that can be counted in any arithmetic.

Going down the elimination tree, a state is the set of clause tails that are still unsatisfied, as a bit
mask. Tails that others subsume are left out, so equal formulas meet in one state.
"""

cimport cython
from libcpp.algorithm cimport inplace_merge, sort

from mcnf._core.clauses cimport Clauses
from mcnf._core.masks cimport has_bit, set_bit
from mcnf._core.meter cimport Meter, charge
from mcnf._core.outline cimport Outline, Tail, is_subset
from mcnf._core.states cimport BATCH, Interner, Slot, Table, lay_out, number_states
from mcnf._core.types cimport ticks, trailing_zeros, word

cdef enum:
    MAX_COMPARISONS = 1 << 22  # at one node; past it, subsumed tails stay
    MAX_COMPARED_LENGTH = 256
    MAX_STATES = 1 << 29
    KEPT_CAPACITY = 1 << 12    # a larger buffer is freed after use

# Rows of `masks`. Each tail that a 0 can add has two more: its supersets, then its subsets.
cdef enum:
    HEADED    # slots that hold the variable
    UNIT      # the one that holds nothing else
    ADDED     # rests of the clauses that start at the variable
    COVERED   # their supersets
    FRAGILE   # rests that have a subset
    USED
    NOTHING   # two rows of zeros, for a rest that is compared with no other
    FIRST_PAIR = NOTHING + 2


cdef inline bint lower_tail(const Slot& a, const Slot& b) noexcept nogil:
    return a.tail < b.tail


@cython.final
cdef class Circuit:
    """Made by a `Compiler`."""


@cython.final
cdef class Compiler:
    """`order` is an elimination order of the variables that are in clauses. No clause may be a unit."""

    cdef Outline outline
    cdef Meter meter
    cdef readonly double outlook  # the effort that is left, if every node takes as much as the latest
    cdef Circuit circuit
    cdef int undecided
    cdef vector[Table] pending  # a stack of `height` tables, for nodes whose parents are done
    cdef size_t height
    cdef Table table            # of the node at hand
    cdef Interner interner
    cdef vector[word] masks
    cdef vector[Slot] headed
    cdef vector[int] rest_bit   # by the bit of a headed slot
    cdef vector[int] pair_row   # by the bit of a rest
    cdef vector[int] bit_of     # by tail, at the node at hand; otherwise -1
    cdef vector[int] rests

    def __init__(self, Clauses clauses, const int[::1] order, Meter meter):
        self.outline, self.meter, self.circuit = Outline(clauses, order, meter), meter, Circuit()
        self.undecided = order.shape[0]
        with nogil:
            self.outline.share_tails(clauses, meter)
            self.bit_of.resize(self.outline.tails.size(), -1)
            self.circuit.decisions.resize(self.undecided)

    def advance(self, double effort):
        """Work until the meter has passed `effort`. Returns the circuit once it is complete."""
        cdef double before
        with nogil:
            while self.undecided and self.meter.spent < effort:
                self.undecided, before = self.undecided - 1, self.meter.spent
                self.decide(self.undecided, &self.circuit.decisions[self.undecided])
                self.circuit.size += self.circuit.decisions[self.undecided].moves.size() // 2
                self.outlook = (self.meter.spent - before) * self.undecided
        return None if self.undecided else self.circuit

    cdef inline word* row(self, int number) noexcept nogil:
        return &self.masks[<size_t>number * self.interner.words]

    cdef Table* push_table(self) except NULL nogil:
        self.height += 1
        self.pending.resize(max(self.pending.size(), self.height))
        cdef Table* table = &self.pending[self.height - 1]
        table.slots.clear()
        table.keys.clear()
        table.words, table.states = 1, 0
        return table

    cdef int pop_table(self) except -1 nogil:
        if self.height == 0:
            self.push_table().keys.push_back(0)
            self.pending[0].states = 1
            self.meter.claim(8)
        self.height -= 1
        cdef Table* top = &self.pending[self.height]
        self.table.slots.swap(top.slots)
        self.table.keys.swap(top.keys)
        self.table.words, self.table.states = top.words, top.states
        return 0

    cdef int assign_bits(self, int v) except -1 nogil:
        """Replace the slots that hold node v by their rests, and fill in the fixed rows of `masks`."""
        cdef vector[Slot]* slots = &self.table.slots
        cdef const Tail* tails = self.outline.tails.data()
        cdef int first = self.outline.first_tail[v], t, rest, bit = 0
        cdef size_t kept
        cdef Slot slot
        self.headed.clear()
        self.rests.clear()
        while not slots.empty() and slots.back().tail >= first:
            self.headed.push_back(slots.back())
            slots.pop_back()
        for slot in slots[0]:
            self.bit_of[slot.tail] = slot.bit
        kept = slots.size()
        for t in range(first, self.outline.first_tail[v + 1]):
            if tails[t].rest:
                self.rests.push_back(tails[t].rest)
                if self.bit_of[tails[t].rest] < 0:
                    slots.push_back(Slot(tails[t].rest, -1))
        self.interner.words = max(self.table.words, <int>(slots.size() + 63) // 64)
        self.masks.assign(FIRST_PAIR * self.interner.words, 0)
        for t in range(<int>kept):
            set_bit(self.row(USED), slots[0][t].bit)
        for t in range(<int>kept, <int>slots.size()):
            while has_bit(self.row(USED), bit):
                bit += 1
            slots[0][t].bit = self.bit_of[slots[0][t].tail] = bit
            bit += 1
        sort(slots.begin() + kept, slots.end(), lower_tail)
        inplace_merge(slots.begin(), slots.begin() + kept, slots.end(), lower_tail)
        self.rest_bit.resize(64 * self.interner.words)
        self.pair_row.resize(64 * self.interner.words)
        for slot in self.headed:
            rest = tails[slot.tail].rest
            set_bit(self.row(HEADED if rest else UNIT), slot.bit)
            self.rest_bit[slot.bit] = self.bit_of[rest]
        return charge(self.meter, 128 + 8 * slots.size())

    cdef int compare_rests(self, int v) except -1 nogil:
        """Find the supersets and the subsets of each rest among the slots."""
        cdef const Tail* tails = self.outline.tails.data()
        cdef size_t comparisons = self.rests.size() * self.table.slots.size()
        cdef int t, w, rest, bit, longest = 0
        cdef Slot slot
        for slot in self.table.slots:
            longest = max(longest, tails[slot.tail].length)
        for rest in self.rests:
            self.pair_row[self.bit_of[rest]] = NOTHING
            if longest > 1 and comparisons <= MAX_COMPARISONS:
                self.compare(rest)
        for t in range(self.outline.first_tail[v], self.outline.first_tail[v + 1]):
            if tails[t].is_clause:
                bit = self.bit_of[tails[t].rest]
                set_bit(self.row(ADDED), bit)
                for w in range(self.interner.words if self.pair_row[bit] != NOTHING else 0):
                    self.row(COVERED)[w] |= self.row(self.pair_row[bit])[w]
        for slot in self.table.slots:
            self.bit_of[slot.tail] = -1
        return 0

    cdef int compare(self, int rest) except -1 nogil:
        cdef const Tail* tails = self.outline.tails.data()
        cdef int pair = self.masks.size() // self.interner.words, bit = self.bit_of[rest], small, big
        cdef Slot slot
        self.pair_row[bit] = pair
        self.masks.resize(self.masks.size() + 2 * self.interner.words)
        for slot in self.table.slots:
            small, big = rest, slot.tail
            if tails[small].length > tails[big].length:
                small, big = big, small
            if tails[small].signature & ~tails[big].signature or small == big:
                continue
            if tails[big].length <= MAX_COMPARED_LENGTH and is_subset(tails, small, big):
                set_bit(self.row(pair + (big == rest)), slot.bit)
                if big == rest:
                    set_bit(self.row(FRAGILE), bit)
        return charge(self.meter, 2 * self.table.slots.size())

    cdef inline ticks branch(
        self, size_t begin, size_t end, half_word* moves, int words, int old_words
    ) noexcept nogil:
        """Set the variable both ways in some states. Inlined, so that `words` can be a constant."""
        cdef const word* masks = self.masks.data()
        cdef const word* key
        cdef const word* related
        cdef word* zero
        cdef word* one
        cdef word bits, blocked, met
        cdef ticks effort = 0
        cdef size_t s
        cdef int w, u, bit
        for s in range(begin, end):
            key, zero = &self.table.keys[s * old_words], &self.interner.outcomes[2 * s * words]
            one, blocked = zero + words, 0
            for w in range(words):
                bits = key[w] if w < old_words else 0
                blocked |= bits & masks[UNIT * words + w]
                one[w] = bits & ~(masks[HEADED * words + w] | masks[UNIT * words + w])
                zero[w] = (one[w] | masks[ADDED * words + w]) & ~masks[COVERED * words + w]
            moves[2 * s] = BLOCKED if blocked else 0
            if blocked:
                continue
            for w in range(old_words):
                bits = key[w] & masks[HEADED * words + w]
                while bits:
                    bit = self.rest_bit[64 * w + trailing_zeros(bits)]
                    bits &= bits - 1
                    set_bit(zero, bit)
                    related = masks + self.pair_row[bit] * words
                    for u in range(words):
                        zero[u] &= ~related[u]
                    effort += words
            for w in range(words):
                bits = zero[w] & masks[FRAGILE * words + w]
                while bits:
                    bit = trailing_zeros(bits)
                    bits &= bits - 1
                    related, met = masks + (self.pair_row[64 * w + bit] + 1) * words, 0
                    for u in range(words):
                        met |= zero[u] & related[u]
                    zero[w] &= ~(<word>(met != 0) << bit)
                    effort += words
        return effort + 4 * words * (end - begin)

    cdef int descend(self, size_t begin, size_t end, Decision* decision, int j) except -1 nogil:
        """Push the table of the child that owns some of the slots."""
        cdef Table* child = self.push_table()
        cdef size_t i, stop = 0, outcomes = 2 * self.table.states
        cdef size_t most = min(outcomes, <size_t>1 << min(end - begin, 32UL))
        cdef half_word* blocked = decision.moves.data()
        cdef half_word* moves = blocked + j * outcomes
        cdef int bits = 1
        lay_out(&self.interner, &self.table, child, begin, end)
        while <size_t>1 << bits < 2 * most:
            bits += 1
        cdef double scratch = 4.0 * (<size_t>1 << bits) + 8.0 * child.words * most
        self.meter.claim(scratch)
        self.interner.index.clear()
        self.interner.index.reserve(<size_t>1 << bits)
        while self.interner.index.size() < <size_t>1 << bits:
            charge(self.meter, self.interner.index.size() // 1024)
            self.interner.index.resize(min(self.interner.index.size() + (1 << 20), <size_t>1 << bits), BLOCKED)
        child.keys.reserve((most + min(outcomes, <size_t>(2 * BATCH))) * child.words)
        while stop < outcomes:
            i, stop = stop, min(stop + 2 * BATCH, outcomes)
            charge(self.meter, (stop - i) * (2 + 2 * child.words + self.interner.pieces.size()))
            decision.moves.resize(max(decision.moves.size(), j * outcomes + stop))
            child.keys.resize((child.states + stop - i) * child.words)
            if child.words == 1:
                number_states(&self.interner, child, i, stop, blocked, moves, 64 - bits, 1)
            elif child.words == 2:
                number_states(&self.interner, child, i, stop, blocked, moves, 64 - bits, 2)
            else:
                number_states(&self.interner, child, i, stop, blocked, moves, 64 - bits, child.words)
        return self.meter.claim(8.0 * child.words * child.states - scratch)

    cdef int decide(self, int v, Decision* decision) except -1 nogil:
        cdef vector[int] children
        cdef size_t s, stop = 0, begin = 0, end = 0, states
        cdef int j, child = v - 1
        self.pop_table()
        self.assign_bits(v)
        self.compare_rests(v)
        while child > v - self.outline.size[v]:
            children.push_back(child)
            child -= self.outline.size[child]
        states = self.table.states
        decision.variable, decision.children, decision.states = self.outline.variable[v], children.size(), states
        cdef double scratch = 16.0 * states * self.interner.words
        self.meter.claim(scratch + 8.0 * states * max(decision.children, 1) + (1e30 if states > MAX_STATES else 0))
        # Memory is reserved at once but touched batch by batch, so that the meter can stop the work.
        decision.moves.reserve(2 * states * max(decision.children, 1))
        self.interner.outcomes.clear()
        self.interner.outcomes.reserve(2 * states * self.interner.words)
        self.interner.projected.resize(self.interner.words)
        cdef half_word* moves = decision.moves.data()
        while stop < states:
            s, stop = stop, min(stop + BATCH, states)
            decision.moves.resize(2 * stop)
            self.interner.outcomes.resize(2 * stop * self.interner.words)
            if self.interner.words == 1:
                charge(self.meter, self.branch(s, stop, moves, 1, 1))
            elif self.interner.words == self.table.words == 2:
                charge(self.meter, self.branch(s, stop, moves, 2, 2))
            else:
                charge(self.meter, self.branch(s, stop, moves, self.interner.words, self.table.words))
        for j in range(decision.children):
            child = children[decision.children - 1 - j]
            while end < self.table.slots.size() and self.table.slots[end].tail < self.outline.first_tail[child + 1]:
                end += 1
            self.descend(begin, end, decision, j)
            begin = end
        self.table.keys.clear()
        if self.table.keys.capacity() > KEPT_CAPACITY and self.height > 1:
            self.table.keys.shrink_to_fit()
        return self.meter.claim(-scratch - 8.0 * self.table.words * states)
