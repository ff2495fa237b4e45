"""Variable elimination on dense tables, in floating point: the quickest way through a narrow formula.

A node of the elimination tree has one entry for each assignment of its *scope*, the variables above it that
share a clause with its subtree. The entry is the chance that those clauses hold, over the same chance with
the whole scope set to 1, which is the greatest. Or, in the second arithmetic, it is the chance that one fails.
"""

cimport cython
from libc.string cimport memmove
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from mcnf._core.blocks cimport BLOCK, Block, Scratch, Source, fill_block, prepare
from mcnf._core.clauses cimport Clauses
from mcnf._core.meter cimport Meter, charge
from mcnf._core.outline cimport Outline
from mcnf._core.types cimport allot, prefetch
from mcnf._core.wide cimport Chance, Wide, certain, narrow, times, widen

import numpy as np

from mcnf._core.meter import Stopped

cpdef enum:
    MAX_WIDTH = 27

cdef enum:
    AHEAD = 2

# Within these, what underflows is too small to matter. See docs/rigour.md.
cdef double LEAST_YES = 2.0**-32
cdef double LEAST_FAILURE = 2.0**-900

# Bit i of an index is the i-th lowest node of the scope, so bit 0 is the parent.
ctypedef struct Table:
    int node
    int width
    size_t entries  # where its part of each stack begins
    size_t scope


@cython.final
cdef class Eliminator:
    cdef Clauses clauses
    cdef Outline outline
    cdef Meter meter
    cdef vector[int] node_of     # by variable
    cdef vector[Table] tables    # a stack, of the subtrees whose parents are still to come
    cdef vector[double] entries  # theirs, in its capacity as far as `top`
    cdef size_t top
    cdef vector[int] scopes      # theirs
    cdef vector[int] scope       # of the node at hand
    cdef vector[int] bit_of      # by node: its place in `scope`, or -1
    cdef vector[int] own         # the clauses whose lowest member is the node at hand
    cdef vector[size_t] masks    # theirs, within `scope`
    cdef vector[Source] sources  # its children's tables
    cdef Scratch scratch

    cdef inline int admit(self, int node) except -1 nogil:
        if self.bit_of[node] < 0:
            self.bit_of[node] = 0
            self.scope.push_back(node)
        return 0

    cdef int find_scope(self, int v, size_t first_child) except -1 nogil:
        cdef const int* members = self.clauses.members.data()
        cdef const int* start = self.clauses.start.data()
        cdef int x = self.outline.variable[v], c, e, f, lowest
        cdef size_t i
        self.scope.clear()
        self.own.clear()
        self.bit_of[v] = 63  # outside every mask's range
        for i in range(first_child, self.tables.size()):
            for f in range(1, self.tables[i].width):
                self.admit(self.scopes[self.tables[i].scope + f])
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c, lowest = self.clauses.occurrences[e], v
            for f in range(start[c], start[c + 1]):
                lowest = min(lowest, self.node_of[members[f]])
            if lowest == v:
                self.own.push_back(c)
                for f in range(start[c], start[c + 1]):
                    self.admit(self.node_of[members[f]])
        sort(self.scope.begin(), self.scope.end())
        return 0

    cdef int find_masks(self, size_t first_child) except -1 nogil:
        cdef size_t i, mask
        cdef int c, e
        self.masks.clear()
        self.sources.clear()
        for i in range(self.scope.size()):
            self.bit_of[self.scope[i]] = i
        for i in range(first_child, self.tables.size()):
            mask = 0
            for e in range(1, self.tables[i].width):
                mask |= 1ULL << self.bit_of[self.scopes[self.tables[i].scope + e]]
            self.sources.push_back(Source(self.entries.data() + self.tables[i].entries, mask))
        for c in self.own:
            mask = 0
            for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
                mask |= 1ULL << self.bit_of[self.node_of[self.clauses.members[e]]]
            self.masks.push_back(mask)
        for e in self.scope:
            self.bit_of[e] = -1
        return 0

    cdef int make_room(self, size_t size) except -1 nogil:
        cdef vector[double] larger
        cdef size_t held = self.entries.capacity()
        if size > held:
            self.meter.claim(8.0 * (size + size // 2))
            allot(larger, size + size // 2)
            if self.top:
                memmove(larger.data(), self.entries.data(), self.top * sizeof(double))
            self.entries.swap(larger)
            self.meter.claim(-8.0 * held)
        return 0

    cdef inline size_t end_of(self, size_t count) noexcept nogil:
        """Where the entries of the first few tables end."""
        return self.tables[count - 1].entries + (1ULL << self.tables[count - 1].width) if count else 0

    cdef int fill(self, size_t start, size_t first_child, double no, double yes, bint failing) except -1 nogil:
        cdef size_t size = 1ULL << self.scope.size()
        cdef double[2] neutral
        self.find_masks(first_child)
        if self.sources.empty():
            neutral[0] = neutral[1] = not failing
            self.sources.push_back(Source(&neutral[0], 0))
        cdef Block block = Block(
            NULL, 0, (min(size, <size_t>BLOCK) + 3) // 4, self.sources.data(), self.sources.size(),
            self.masks.data(), self.masks.size(), no, yes,
        )
        while block.begin < size:
            charge(self.meter, 32 + block.count * (1 + block.num_sources) // 2 + block.num_clauses)
            block.target = self.entries.data() + start + block.begin
            if failing:
                fill_block(&block, &self.scratch, True)
            else:
                fill_block(&block, &self.scratch, False)
            block.begin += BLOCK
        return 0

    cdef double eliminate(self, int v, double no, double yes, bint failing) except -1 nogil:
        """Replace the tables of a node's children by its own, and return what that is divided by."""
        cdef size_t i, first_child = self.tables.size()
        cdef double scale = no
        while first_child and self.tables[first_child - 1].node > v - self.outline.size[v]:
            first_child -= 1
            scale *= self.entries.data()[self.end_of(first_child + 1) - 2]
        scale = 1 if failing else scale + yes
        self.find_scope(v, first_child)
        if self.scope.size() > MAX_WIDTH:
            with gil:
                raise Stopped("memory_limit")
        cdef size_t size = 1ULL << self.scope.size(), room = max(size, <size_t>4)
        cdef Table table = Table(v, self.scope.size(), self.top, self.scopes.size())
        cdef size_t bottom = self.end_of(first_child)
        if first_child < self.tables.size():
            table.scope = self.tables[first_child].scope
            if bottom + room <= self.tables[first_child].entries:
                table.entries = bottom
        self.make_room(table.entries + room)
        self.fill(table.entries, first_child, no / scale, yes / scale, failing)
        # Along a chain, tables take turns in two places, and so need not be moved.
        if first_child + 1 < self.tables.size() and table.entries != bottom:
            memmove(self.entries.data() + bottom, self.entries.data() + table.entries, size * sizeof(double))
            table.entries = bottom
        self.tables.resize(first_child)
        self.tables.push_back(table)
        self.scopes.resize(table.scope)
        for i in range(self.scope.size()):
            self.scopes.push_back(self.scope[i])
        self.top = table.entries + size
        return scale

    cdef inline void fetch_ahead(self, const int* variable) noexcept nogil:
        cdef const int* first = self.clauses.first.data()
        cdef int e
        prefetch(first + variable[4 * AHEAD])
        prefetch(&self.clauses.occurrences[first[variable[3 * AHEAD]]])
        for e in range(first[variable[2 * AHEAD]], first[variable[2 * AHEAD] + 1]):
            prefetch(&self.clauses.start[self.clauses.occurrences[e]])
        for e in range(first[variable[AHEAD]], first[variable[AHEAD] + 1]):
            prefetch(&self.clauses.members[self.clauses.start[self.clauses.occurrences[e]]])

    cdef int run(self, const double[:, ::1] priors, bint failing, Wide* result) except -1 nogil:
        """The chance that every clause holds, or that one fails."""
        cdef const Chance* prior
        cdef double value, failure = 0
        cdef int v
        result[0] = certain().yes
        self.bit_of.assign(self.outline.variable.size(), -1)
        for v in range(<int>self.outline.variable.size()):
            if v + 4 * AHEAD < <int>self.outline.variable.size():
                self.fetch_ahead(&self.outline.variable[v])
                prefetch(&priors[self.outline.variable[v + AHEAD], 0])
            prior = <const Chance*>&priors[self.outline.variable[v], 0]
            if narrow(prior.yes) < LEAST_YES:
                with gil:
                    raise Stopped("precision")
            result[0] = times(result[0], widen(self.eliminate(v, narrow(prior.no), narrow(prior.yes), failing)))
            if self.scope.empty():
                value = self.entries.data()[self.top - 1]
                self.tables.pop_back()
                self.top = self.end_of(self.tables.size())
                failure += (1 - failure) * value
                result[0] = widen(failure) if failing else times(result[0], widen(value))
        return 0


def chance_by_tables(Clauses clauses, const int[::1] order, const double[:, ::1] priors, Meter meter):
    """One row: the chance that the formula holds. `order` is as for an `Outline`; no clause may be a unit."""
    cdef Eliminator eliminator = Eliminator()
    cdef Chance chance
    cdef int v
    eliminator.clauses, eliminator.outline, eliminator.meter = clauses, Outline(clauses, order, meter), meter
    with nogil:
        prepare(&eliminator.scratch)
        eliminator.node_of.resize(clauses.num_vars)
        for v in range(order.shape[0]):
            eliminator.node_of[eliminator.outline.variable[v]] = v
        eliminator.run(priors, False, &chance.yes)
        chance.no = widen(max(1 - narrow(chance.yes), 0))
        if narrow(chance.no) < 0.5 and order.shape[0]:
            eliminator.run(priors, True, &chance.no)
    if narrow(chance.no) < LEAST_FAILURE and order.shape[0]:
        raise Stopped("precision")
    return np.array([[chance.yes.mantissa, chance.yes.scale, chance.no.mantissa, chance.no.scale]])
