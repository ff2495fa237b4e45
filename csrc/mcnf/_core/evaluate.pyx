"""Evaluates a circuit in floating point: the chance that the formula holds, marginals, and random models."""

cimport cython
from libcpp.random cimport mt19937_64
from libcpp.vector cimport vector

from mcnf._core.circuit cimport BLOCKED, Circuit, Decision
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport half_word, word
from mcnf._core.urn cimport HANDFUL, Urn, is_zero
from mcnf._core.wide cimport Chance, Wide, both, certain, from_odds, mixed, narrow, opposite, over, plus, times

import numpy as np


cdef inline Chance after(const Decision* decision, Chance** below, size_t outcome) noexcept nogil:
    """The chance that everything below holds after an outcome, which is 2 * state + value."""
    cdef const half_word* move = &decision.moves[outcome]
    cdef int j
    if move[0] == BLOCKED:
        return opposite(certain())
    cdef Chance chance = below[0][move[0]] if decision.children else certain()
    for j in range(1, decision.children):
        chance = both(chance, below[j][move[2 * j * decision.states]])
    return chance


cdef int ascend(
    Circuit circuit, const double[:, ::1] priors, Meter meter, vector[vector[Chance]]& values,
    vector[int]& roots, bint keep,
) except -1 nogil:
    """Fill in the values of the roots, and if `keep`, of all decisions."""
    cdef vector[Chance*] below
    cdef const Decision* decision
    cdef Chance prior, zero, one
    cdef size_t s, v, first
    cdef int j
    values.resize(circuit.decisions.size())
    for v in range(circuit.decisions.size()):
        decision = &circuit.decisions[v]
        prior, first = (<const Chance*>&priors[decision.variable, 0])[0], roots.size() - decision.children
        below.clear()
        for j in range(decision.children):
            below.push_back(values[roots[first + j]].data())
        meter.claim(sizeof(Chance) * decision.states)
        values[v].reserve(decision.states)
        for s in range(decision.states):
            charge(meter, 4 + 4 * decision.children)
            zero, one = after(decision, below.data(), 2 * s), after(decision, below.data(), 2 * s + 1)
            values[v].push_back(mixed(prior, zero, one))
        for j in range(0 if keep else decision.children):
            meter.claim(-<double>(sizeof(Chance) * values[roots[first + j]].size()))
            values[roots[first + j]].clear()
            values[roots[first + j]].shrink_to_fit()
        roots.resize(first)
        roots.push_back(v)
    return 0


def chances(Circuit circuit, const double[:, ::1] priors, Meter meter):
    """For each component, the chance that it holds."""
    cdef vector[vector[Chance]] values
    cdef vector[int] roots
    cdef size_t i
    with nogil:
        ascend(circuit, priors, meter, values, roots, False)
    result = np.empty((roots.size(), 4))
    cdef double[:, ::1] rows = result
    for i in range(roots.size()):
        (<Chance*>&rows[i, 0])[0] = values[roots[i]][0]
    return result


def posteriors(Circuit circuit, const double[:, ::1] priors, Meter meter):
    """The priors, given that the formula holds."""
    result = np.array(priors)
    cdef double[:, ::1] rows = result
    cdef vector[vector[Chance]] values
    cdef vector[vector[Wide]] reach  # by decision and state: its probability, given the formula
    cdef vector[Chance*] below
    cdef vector[int] roots, size, children
    cdef const Decision* decision
    cdef Wide nothing = certain().no, share
    cdef Wide[2] total
    cdef Chance* prior
    cdef size_t outcome
    cdef int v, j, child
    with nogil:
        ascend(circuit, priors, meter, values, roots, True)
        reach.resize(values.size())
        for v in range(<int>values.size()):
            meter.claim(sizeof(Wide) * values[v].size())
            reach[v].resize(values[v].size(), nothing)
            child = v - 1
            for _ in range(circuit.decisions[v].children):
                child -= size[child]
            size.push_back(v - child)
        for v in roots:
            reach[v][0] = certain().yes
        for v in reversed(range(<int>values.size())):
            decision, child = &circuit.decisions[v], v - 1
            prior = <Chance*>&rows[decision.variable, 0]
            children.resize(decision.children)
            below.resize(decision.children)
            for j in reversed(range(decision.children)):
                children[j], below[j] = child, values[child].data()
                child -= size[child]
            total[0] = total[1] = nothing
            for outcome in range(2 * decision.states):
                charge(meter, 4 + 4 * decision.children)
                if decision.moves[outcome] == BLOCKED:
                    continue
                share = times(prior.yes if outcome & 1 else prior.no, after(decision, below.data(), outcome).yes)
                share = times(reach[v][outcome >> 1], over(share, values[v][outcome >> 1].yes))
                total[outcome & 1] = plus(total[outcome & 1], share)
                for j in range(decision.children):
                    child = decision.moves[2 * j * decision.states + outcome]
                    reach[children[j]][child] = plus(reach[children[j]][child], share)
            prior[0] = from_odds(total[1], total[0])
    return result


@cython.final
cdef class CircuitUrn(Urn):
    cdef Circuit circuit
    cdef vector[vector[double]] zero_by_state  # by decision: the chance that its variable is 0

    def __init__(self, Circuit circuit, const double[:, ::1] priors, heights, Meter meter):
        cdef vector[vector[Chance]] values
        cdef vector[Chance*] below
        cdef vector[int] roots
        cdef const Decision* decision
        cdef Wide prior, zero
        cdef size_t s, v
        super().__init__(heights)
        self.circuit = circuit
        with nogil:
            ascend(circuit, priors, meter, values, roots, True)
            self.zero_by_state.resize(values.size())
            for v in range(values.size()):
                decision = &circuit.decisions[v]
                prior = (<const Chance*>&priors[decision.variable, 0]).no
                self.zero_by_prior[decision.variable] = -1
                meter.claim(sizeof(double) * decision.states)
                self.zero_by_state[v].reserve(decision.states)
                for s in range(decision.states):
                    charge(meter, 4 + 2 * decision.children)
                    zero = times(prior, after(decision, below.data() + below.size() - decision.children, 2 * s).yes)
                    self.zero_by_state[v].push_back(narrow(over(zero, values[v][s].yes)))
                below.resize(below.size() - decision.children)
                below.push_back(values[v].data())

    cdef int draw_core(self, mt19937_64* dice, word* zeros, Meter meter) except -1 nogil:
        """From the top down."""
        cdef vector[half_word] states  # a handful for each decision whose parent is made
        cdef half_word[HANDFUL] outcomes
        cdef const Decision* decision
        cdef const half_word* moves
        cdef const double* chances
        cdef Py_ssize_t v, i, j, top = 0
        cdef word bits, zero
        for v in reversed(range(<Py_ssize_t>self.zero_by_state.size())):
            decision, chances, bits = &self.circuit.decisions[v], self.zero_by_state[v].data(), 0
            charge(meter, HANDFUL * (4 + decision.children))
            if top == 0:
                states.assign(HANDFUL, 0)
            top = max(top - HANDFUL, 0)
            for i in range(HANDFUL):
                zero = is_zero(dice, chances[states[top + i]])
                outcomes[i], bits = 2 * states[top + i] + 1 - zero, bits | zero << i
            zeros[decision.variable] = bits
            states.resize(top + HANDFUL * decision.children)
            for j in range(decision.children):
                moves = &decision.moves[2 * j * decision.states]
                for i in range(HANDFUL):
                    states[top + i] = moves[outcomes[i]]
                top += HANDFUL
        return 0
