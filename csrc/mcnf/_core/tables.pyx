"""Variable elimination on dense tables, in floating point: the quickest way through a narrow formula."""

cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses
from mcnf._core.eliminator cimport Bough, Eliminator
from mcnf._core.meter cimport Meter
from mcnf._core.outline cimport Outline
from mcnf._core.wide cimport Chance, Wide, certain, narrow, times, widen

import numpy as np

from mcnf._core.meter import Stopped

cdef enum:
    LEAST_BOUGH = 256  # nodes
    FEWEST_BOUGHS = 16

cdef double LEAST_FAILURE = 2.0**-900  # see docs/rigour.md


@cython.final
cdef class Elimination:
    """What the threads share. Its boughs never depend on how many there are."""

    cdef Clauses clauses
    cdef Outline outline
    cdef object node_of, priors
    cdef vector[Bough] boughs  # the last first

    def __init__(self, Clauses clauses, const int[::1] order, priors, Meter meter):
        self.clauses, self.outline, self.priors = clauses, Outline(clauses, order, meter), priors
        self.node_of = np.empty(clauses.num_vars, np.intc)
        cdef int[::1] node_of = self.node_of
        cdef int v
        with nogil:
            for v in range(order.shape[0]):
                node_of[self.outline.variable[v]] = v

    cdef int find_boughs(self, int most) except -1 nogil:
        """The largest subtrees that leave room for many more, unless they are small."""
        cdef int size, total = self.outline.size.size(), end = total
        cdef Bough bough
        while end and most:
            size = self.outline.size[end - 1]
            if max(total // most + 1, LEAST_BOUGH) <= size <= total // FEWEST_BOUGHS:
                bough.begin, bough.end, bough.scale = end - size, end, certain().yes
                self.boughs.push_back(bough)
            end -= size if size <= total // FEWEST_BOUGHS else 1
        return 0

    cdef Eliminator eliminator(self, Meter meter):
        return Eliminator(self.clauses, self.outline, self.node_of, self.priors, meter)

    def saw_off(self, int number, Meter meter):
        cdef Eliminator eliminator = self.eliminator(meter)
        with nogil:
            eliminator.saw_off(&self.boughs[number])

    cdef Wide chance(self, bint failing, Meter meter):
        """That every clause holds, or that one fails. The boughs serve only the first."""
        cdef Eliminator eliminator = self.eliminator(meter)
        cdef Wide result = certain().no if failing else certain().yes
        cdef Bough* bough
        cdef int number, begin = 0
        with nogil:
            for number in reversed(range(0 if failing else <int>self.boughs.size())):
                bough = &self.boughs[number]
                eliminator.run(begin, bough.begin, False, &result)
                eliminator.graft(bough)
                result, begin = times(result, bough.scale), bough.end
            eliminator.run(begin, self.outline.size.size(), failing, &result)
        return result


def chance_by_tables(Clauses clauses, const int[::1] order, priors, int most_boughs, Meter meter):
    """One row: the chance that the formula holds. `order` is as for an `Outline`; no clause may be a unit."""
    cdef Elimination elimination = Elimination(clauses, order, priors, meter)
    cdef Chance chance
    elimination.find_boughs(most_boughs)
    calls = [(elimination.saw_off, number) for number in range(elimination.boughs.size())]
    meter.together(calls, [2.0 / FEWEST_BOUGHS] * len(calls))
    chance.yes = elimination.chance(False, meter)
    chance.no = widen(max(1 - narrow(chance.yes), 0))
    if narrow(chance.no) < 0.5 and order.shape[0]:
        chance.no = elimination.chance(True, meter)
    if narrow(chance.no) < LEAST_FAILURE and order.shape[0]:
        raise Stopped("precision")
    return np.array([[chance.yes.mantissa, chance.yes.scale, chance.no.mantissa, chance.no.scale]])
