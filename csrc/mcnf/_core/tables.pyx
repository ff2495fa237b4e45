"""Variable elimination on dense tables, in floating point: the quickest way through a narrow formula."""

cimport cython
from libc.string cimport memcpy
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses
from mcnf._core.eliminator cimport Eliminator
from mcnf._core.meter cimport Meter
from mcnf._core.outline cimport Outline
from mcnf._core.stretches cimport eliminate_range
from mcnf._core.wide cimport Chance, Wide, certain, narrow, times, widen

import numpy as np

from mcnf._core.meter import Stopped

cdef enum:
    LEAST_BOUGH = 256  # nodes
    MOST_BOUGHS = 256

cdef double LEAST_FAILURE = 2.0**-900  # see docs/rigour.md

# A subtree that is eliminated apart, on any thread.
ctypedef struct Bough:
    int begin       # of its nodes
    int end
    Wide scale      # what its table is divided by
    vector[double] entries
    vector[int] scope


cdef int graft(Eliminator eliminator, const Bough* bough) except -1 nogil:
    cdef size_t size = bough.entries.size() * sizeof(double)
    if size:
        eliminator.scope = bough.scope
        memcpy(eliminator.push_table(bough.end - 1), bough.entries.const_data(), size)
    return 0


@cython.final
cdef class Elimination:
    """What the threads share. Its boughs never depend on how many there are."""

    cdef Outline outline
    cdef Eliminator trunk      # takes all that no bough holds
    cdef vector[Bough] boughs  # the last first

    def __init__(self, Clauses clauses, const int[::1] order, priors, Meter meter):
        cdef int[::1] node_of = np.empty(clauses.num_vars, np.intc)
        cdef int v
        self.outline = Outline(clauses, order, meter)
        with nogil:
            for v in range(order.shape[0]):
                node_of[self.outline.variable[v]] = v
        self.trunk = Eliminator(clauses, self.outline, node_of.base, priors, meter)

    cdef int find_boughs(self, int fewest) except -1 nogil:
        """The largest subtrees that leave room for so many, unless they are small."""
        cdef int size, total = self.outline.size.size(), end = total
        cdef Bough bough
        while end and fewest:
            size = self.outline.size[end - 1]
            if max(total // MOST_BOUGHS + 1, LEAST_BOUGH) <= size <= total // fewest:
                bough.begin, bough.end, bough.scale = end - size, end, certain().yes
                self.boughs.push_back(bough)
            end -= size if size <= total // fewest else 1
        return 0

    def saw_off(self, int number, Meter meter):
        """Eliminate a bough and keep its table, unless it is a whole component."""
        cdef Eliminator eliminator = self.trunk.afresh(meter)
        cdef Bough* bough = &self.boughs[number]
        cdef double* entries
        with nogil:
            eliminate_range(eliminator, bough.begin, bough.end, False, &bough.scale)
            if eliminator.tables.size():
                bough.scope, entries = eliminator.scope, eliminator.entries.data()
                bough.entries.assign(entries + eliminator.tables[0].entries, entries + eliminator.top)

    cdef Wide chance(self, bint failing):
        """That every clause holds, or that one fails. The boughs serve only the first."""
        cdef Wide result = certain().no if failing else certain().yes
        cdef Bough* bough
        cdef int number, begin = 0
        with nogil:
            for number in reversed(range(0 if failing else <int>self.boughs.size())):
                bough = &self.boughs[number]
                eliminate_range(self.trunk, begin, bough.begin, False, &result)
                graft(self.trunk, bough)
                result, begin = times(result, bough.scale), bough.end
            eliminate_range(self.trunk, begin, self.outline.size.size(), failing, &result)
        return result


def chance_by_tables(Clauses clauses, order, priors, int fewest_boughs, Meter meter):
    """One row: the chance that the formula holds. No clause may be a unit.

    `order` is as for an `Outline`, but may also list variables that are in no clause.
    """
    order = order[clauses.degrees()[order] > 0]
    cdef Elimination elimination = Elimination(clauses, order, priors, meter)
    cdef Chance chance
    elimination.find_boughs(fewest_boughs)
    calls = [(elimination.saw_off, number) for number in range(elimination.boughs.size())]
    meter.together(calls, [2.0 / fewest_boughs for _ in calls])
    chance.yes = elimination.chance(False)
    chance.no = widen(max(1 - narrow(chance.yes), 0))
    if narrow(chance.no) < 0.5 and len(order):
        chance.no = elimination.chance(True)
    if narrow(chance.no) < LEAST_FAILURE and len(order):
        raise Stopped("precision")
    return np.array([[chance.yes.mantissa, chance.yes.scale, chance.no.mantissa, chance.no.scale]])
