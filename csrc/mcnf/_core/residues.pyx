"""Evaluates a circuit modulo many words. That is quicker than whole numbers where long ones meet in wide nodes."""

cimport cython
from libc.string cimport memmove
from libcpp.vector cimport vector

from mcnf._core.circuit cimport BLOCKED, Circuit, Decision
from mcnf._core.digits cimport NumberList, list_weights, number_at, size_at
from mcnf._core.meter cimport Meter, charge
from mcnf._core.montgomery cimport MODULI, Moduli, Residues, add, dot, multiply, reduced, repeated
from mcnf._core.types cimport half_word, word

import numpy as np

GROUP = MODULI

cdef enum:
    MOST_PIECES = 16  # for threads; each has its own tables
    BATCH = 1024      # states between two looks at the meter
    SUM_EFFORT = 6
    PRODUCT_EFFORT = 20

# What the states of one decision have in common. One without children has a table of 1 below it.
ctypedef struct Sums:
    const Decision* decision
    const Residues** below
    const Residues* weights  # of 0 and of 1, or NULL
    const Moduli* moduli


cdef inline int state_effort(const Decision* decision, bint is_weighted) noexcept nogil:
    return SUM_EFFORT + PRODUCT_EFFORT * (max(decision.children - 1, 0) + is_weighted)


cdef inline const Residues* child_after(const Sums* sums, size_t outcome, int j) noexcept nogil:
    cdef half_word move = sums.decision.moves[2 * j * sums.decision.states + outcome]
    return sums.below[j] + (move if sums.decision.children else 0)


cdef void fill(Residues* table, Sums sums, size_t begin, size_t end) noexcept nogil:
    """The last factors of both outcomes are taken in together, which spares a division."""
    cdef const Residues* leading[2]
    cdef const Residues* last[2]
    cdef Residues[2] products
    cdef Residues zero = repeated(0)
    cdef size_t s, value, outcome
    cdef int j, count = max(sums.decision.children, 1) - (sums.weights == NULL)  # of factors before the last
    for s in range(begin, end):
        for value in range(2):
            outcome, leading[value], last[value] = 2 * s + value, &zero, &zero
            if value or sums.decision.moves[outcome] != BLOCKED:
                last[value] = sums.weights + value if sums.weights else child_after(&sums, outcome, count)
                leading[value] = child_after(&sums, outcome, 0)
                for j in range(1, count):
                    multiply(&products[value], leading[value], child_after(&sums, outcome, j), sums.moduli)
                    leading[value] = &products[value]
        if count:
            dot(table + s, leading, last, sums.moduli)
        else:
            add(table + s, last[0], last[1], sums.moduli)


@cython.final
cdef class Reduction:
    """What the threads share."""

    cdef Circuit circuit
    cdef NumberList weights
    cdef size_t height  # the most residues of a group that are held at once

    cdef int evaluate(self, const Moduli* moduli, Residues* stack, Residues* result, Meter meter) except -1 nogil:
        cdef vector[const Residues*] tables  # of the decisions whose parents are still to come
        cdef word unit = 1
        cdef Residues one = reduced(&unit, 1, moduli)
        cdef Residues[2] weights
        cdef Sums sums = Sums(NULL, NULL, NULL, moduli)
        cdef Residues* top = stack
        cdef Residues* bottom
        cdef size_t v, first, states, begin, end
        for v in range(self.circuit.decisions.size()):
            sums.decision = &self.circuit.decisions[v]
            if self.weights.words.size():
                self.reduce_weights(sums.decision.variable, weights, moduli, meter)
                sums.weights = weights
            first, states, end = tables.size() - sums.decision.children, sums.decision.states, 0
            bottom = <Residues*>tables[first] if sums.decision.children else top
            tables.push_back(&one)
            sums.below = &tables[first]
            while end < states:
                begin, end = end, min(end + BATCH, states)
                charge(meter, 16 + (end - begin) * state_effort(sums.decision, sums.weights != NULL))
                fill(top, sums, begin, end)
            memmove(bottom, top, states * sizeof(Residues))
            tables.resize(first + 1)
            tables[first], top = bottom, bottom + states
        result[0] = one
        for v in range(tables.size()):
            multiply(result, result, tables[v], moduli)
        return 0

    cdef int reduce_weights(self, int x, Residues* weights, const Moduli* moduli, Meter meter) except -1 nogil:
        cdef size_t value, size
        for value in range(2):
            size = size_at(&self.weights, 2 * x + value)
            charge(meter, 2 * PRODUCT_EFFORT * size)
            weights[value] = reduced(number_at(&self.weights, 2 * x + value), size, moduli)
        return 0

    def evaluate_groups(self, const word[:, :, ::1] groups, Meter meter):
        results = np.empty((groups.shape[0], MODULI), np.uint64)
        cdef word[:, ::1] rows = results
        cdef vector[Residues] stack
        cdef Py_ssize_t i
        with nogil:
            stack.reserve(self.height)
            for i in range(groups.shape[0]):
                self.evaluate(<const Moduli*>&groups[i, 0, 0], stack.data(), <Residues*>&rows[i, 0], meter)
        return results


def efforts(Circuit circuit, const double[::1] bits, bint is_weighted):
    """Forecasts in ticks, for whole numbers and for one group of moduli. A variable adds so many `bits`."""
    cdef vector[double] lengths  # in words, for the decisions whose parents are still to come
    cdef const Decision* decision
    cdef double length, products, whole = 0, group = 0
    cdef size_t v
    with nogil:
        for v in range(circuit.decisions.size()):
            decision = &circuit.decisions[v]
            length, products = bits[decision.variable] / 64, 0
            for _ in range(decision.children):
                length, products = length + lengths.back(), products + length * lengths.back()
                lengths.pop_back()
            lengths.push_back(length)
            whole += decision.states * ((5 if is_weighted else 2) * length + products / 2)
            group += decision.states * state_effort(decision, is_weighted)
    return whole, group


def residues(Circuit circuit, weights, moduli, Meter meter):
    """The weighted count times 2**64, modulo each of some groups of odd moduli below 2**63."""
    cdef Reduction reduction = Reduction()
    cdef vector[size_t] tops = [0]
    cdef const Decision* decision
    cdef size_t v
    for v in range(circuit.decisions.size()):
        decision = &circuit.decisions[v]
        reduction.height = max(reduction.height, tops.back() + decision.states)
        tops.resize(tops.size() - decision.children)
        tops.push_back(tops.back() + decision.states)
    table = np.array([(modulus, pow(modulus, -1, 2**64), pow(2, 128, modulus)) for modulus in moduli], np.uint64)
    groups = table.reshape(-1, MODULI, 3).transpose(0, 2, 1).copy()
    reduction.circuit = circuit
    list_weights(&reduction.weights, weights)
    cdef double memory = sizeof(Residues) * max(reduction.height, <size_t>1)
    pieces = np.array_split(groups, int(max(min(len(groups), MOST_PIECES, meter.memory / memory), 1)))
    meter.claim(len(pieces) * memory)
    calls = [(reduction.evaluate_groups, piece) for piece in pieces]
    parts = [<double>len(piece) / len(groups) for piece in pieces]
    return np.concatenate(meter.together(calls, parts)).ravel().tolist()
