"""Evaluates a circuit in whole numbers of any size, without the GIL."""

cimport cython
from libcpp.vector cimport vector

from mcnf._core.circuit cimport BLOCKED, Circuit, Decision
from mcnf._core.digits cimport Product, add_product, append_number, as_number, length, multiply
from mcnf._core.meter cimport Meter
from mcnf._core.types cimport half_word, leading_zeros, word

cdef size_t RECYCLED_SIZE = 1 << 14
cdef size_t PIECE = 1 << 19  # products of words; fewer are not worth a thread
cdef size_t PIECES = 32      # at a time
cdef word ONE = 1

# Numbers of one length, each least significant word first.
ctypedef struct Numbers:
    vector[word] words
    size_t stride  # words from one number to the next
    size_t bits    # no number is longer


# What the states of one decision have in common.
ctypedef struct Sums:
    const Decision* decision
    Numbers* below   # by child
    Numbers* weight
    Numbers* result
    int largest      # the child with the longest numbers


cdef size_t longest(const word* words, size_t count, size_t stride) noexcept nogil:
    cdef size_t i, top
    cdef word seen = 0
    for top in reversed(range(stride)):
        for i in range(count):
            seen |= words[i * stride + top]
        if seen:
            return 64 * (top + 1) - leading_zeros(seen)
    return 1


@cython.final
cdef class Adder:
    """One thread's working state."""

    cdef Meter meter
    cdef Product product

    def __init__(self, Meter meter):
        self.meter = meter

    cdef inline int add_outcome(self, const Sums* sums, size_t outcome) except -1 nogil:
        """Small factors are gathered in one word first, which keeps a hub's many children cheap."""
        cdef const Decision* decision = sums.decision
        cdef Numbers* below = sums.below
        cdef Numbers* weight = sums.weight
        cdef word* total = &sums.result.words[(outcome >> 1) * sums.result.stride]
        cdef const half_word* move = &decision.moves[outcome]
        cdef const word* factor = &weight.words[(outcome & 1) * weight.stride]
        cdef word small = 1
        cdef size_t small_bits = 0, bits = weight.bits
        cdef int j, largest = sums.largest
        self.product.words.clear()
        for j in range(-1, decision.children):
            if j == largest:
                continue
            if j >= 0:
                factor, bits = &below[j].words[move[2 * j * decision.states] * below[j].stride], below[j].bits
            if small_bits + bits <= 64:
                small, small_bits = small * factor[0], small_bits + bits
                continue
            if self.product.words.empty():
                self.product.words.push_back(1)
            if bits <= 64:
                multiply(&self.product, &small, 1, self.meter)
                small, small_bits = factor[0], bits
            else:
                multiply(&self.product, factor, length(bits), self.meter)
        if not self.product.words.empty():
            multiply(&self.product, &small, 1, self.meter)
        factor, bits = &ONE, 1
        if decision.children:
            factor = &below[largest].words[move[2 * largest * decision.states] * below[largest].stride]
            bits = below[largest].bits
        if self.product.words.empty():
            return add_product(total, factor, length(bits), &small, 1, self.meter)
        cdef vector[word]* others = &self.product.words
        return add_product(total, factor, length(bits), others.data(), others.size(), self.meter)

    cdef inline int add_states(self, const Sums* sums, size_t begin, size_t end) except -1 nogil:
        cdef size_t outcome
        for outcome in range(2 * begin, 2 * end):
            if sums.decision.moves[outcome] != BLOCKED:
                self.add_outcome(sums, outcome)
        return 0


@cython.final
cdef class Evaluator:
    cdef Meter meter
    cdef Adder adder
    cdef vector[Numbers] weights  # by variable: of 0 and of 1; empty if all are 1
    cdef vector[Numbers] stack    # the values of the decisions whose parents are still to come
    cdef vector[word] recycled    # a large buffer whose pages are mapped already
    cdef Numbers unit
    cdef Sums sums                # of the decision at hand

    def add_piece(self, size_t begin, size_t end, Meter meter):
        cdef Adder adder = Adder(meter)
        with nogil:
            adder.add_states(&self.sums, begin, end)

    cdef int share_out(self, size_t begin, size_t end, size_t piece) except -1:
        calls = [(self.add_piece, first, min(first + piece, end)) for first in range(begin, end, piece)]
        self.meter.together(calls, [1.0 / len(calls)] * len(calls))
        return 0

    cdef int fill(self) except -1 nogil:
        """A slab of states at a time, so that mapping their pages never delays a stop for long."""
        cdef Numbers* result = self.sums.result
        cdef size_t states = self.sums.decision.states, begin = 0, end
        cdef size_t longer = length(self.sums.below[self.sums.largest].bits) if self.sums.decision.children else 1
        cdef size_t piece = PIECE // (longer * (result.stride - longer + 1) + 16) + 1
        cdef bint is_shared = states >= 2 * piece
        while begin < states:
            end = min(begin + (PIECES * piece if is_shared else 128), states)
            result.words.resize(result.stride * end + 1)
            if is_shared:
                with gil:
                    self.share_out(begin, end, piece)
            else:
                self.adder.add_states(&self.sums, begin, end)
            begin = end
        return 0

    cdef int evaluate(self, const Decision* decision) except -1 nogil:
        cdef size_t first = self.stack.size() - decision.children
        self.stack.resize(self.stack.size() + 1)
        cdef Numbers* below = &self.stack[first]
        cdef Numbers* result = &self.stack.back()
        cdef Numbers* weight = &self.unit if self.weights.empty() else &self.weights[decision.variable]
        cdef int j, largest = 0
        result.bits = weight.bits + 1
        for j in range(decision.children):
            result.bits += below[j].bits
            largest = j if below[j].bits > below[largest].bits else largest
        result.stride = length(result.bits)
        self.meter.claim(8.0 * result.stride * decision.states)
        if result.stride * decision.states > RECYCLED_SIZE:
            result.words.swap(self.recycled)
            result.words.clear()
        if result.words.capacity() <= result.stride * decision.states:
            result.words.reserve(3 * result.stride * decision.states + 1)  # pages are mapped only as numbers grow
        self.sums = Sums(decision, below, weight, result, largest)
        self.fill()
        for j in range(decision.children):
            self.meter.claim(8.0 - 8.0 * below[j].words.size())
        below.bits = longest(result.words.data(), decision.states, result.stride)
        below.stride = result.stride
        below.words.swap(result.words)
        for j in range(1, decision.children + 1):
            if below[j].words.capacity() > max(self.recycled.capacity(), RECYCLED_SIZE):
                self.recycled.swap(below[j].words)
        self.stack.resize(first + 1)
        return 0


def counts(Circuit circuit, weights, Meter meter):
    """The weighted count of each component. `weights` is None, or a pair of integers for each variable."""
    cdef Evaluator evaluator = Evaluator()
    cdef Numbers* numbers
    cdef size_t i
    evaluator.meter, evaluator.adder = meter, Adder(meter)
    evaluator.unit.words.resize(2, 1)
    evaluator.unit.stride = evaluator.unit.bits = 1
    evaluator.weights.resize(0 if weights is None else len(weights))
    for i in range(evaluator.weights.size()):
        numbers, (no, yes) = &evaluator.weights[i], weights[i]
        numbers.bits = (no | yes | 1).bit_length()
        numbers.stride = length(numbers.bits)
        append_number(numbers.words, no, numbers.stride)
        append_number(numbers.words, yes, numbers.stride)
    with nogil:
        for i in range(circuit.decisions.size()):
            evaluator.evaluate(&circuit.decisions[i])
    numbers = evaluator.stack.data()
    return [as_number(numbers[i].words.data(), numbers[i].stride) for i in range(evaluator.stack.size())]
