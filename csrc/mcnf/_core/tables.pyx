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
    LEAST_BOUGH = 256  # nodes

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
cdef class Bough:
    """A subtree that is eliminated beforehand, on any thread."""

    cdef int begin, end
    cdef Wide scale              # what its table is divided by
    cdef vector[double] entries
    cdef vector[int] scope


@cython.final
cdef class Eliminator:
    cdef Clauses clauses
    cdef Outline outline
    cdef const double[:, ::1] priors
    cdef const int* node_of      # by variable
    cdef Meter meter
    cdef vector[Table] tables    # a stack, of the subtrees whose parents are still to come
    cdef vector[double] entries  # theirs, in its capacity as far as `top`
    cdef size_t top
    cdef vector[int] scopes      # theirs
    cdef vector[int] scope       # of the node at hand
    cdef vector[signed char] bit_of  # by node: its place in `scope`, or -1
    cdef vector[int] own         # the clauses whose lowest member is the node at hand
    cdef vector[size_t] masks    # theirs, within `scope`
    cdef vector[Source] sources  # its children's tables
    cdef Scratch scratch

    def __init__(self, Elimination elimination, Meter meter):
        self.clauses, self.outline, self.priors = elimination.clauses, elimination.outline, elimination.priors
        self.node_of, self.meter = elimination.node_of.data(), meter
        self.bit_of.assign(self.outline.variable.size(), -1)
        prepare(&self.scratch)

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

    cdef int run(self, int begin, int end, bint failing, Wide* result) except -1 nogil:
        """Take some nodes into the chance that every clause holds, or that one fails."""
        cdef const Chance* prior
        cdef double scale
        cdef int v
        for v in range(begin, end):
            if v + 4 * AHEAD < end:
                self.fetch_ahead(&self.outline.variable[v])
                prefetch(&self.priors[self.outline.variable[v + AHEAD], 0])
            prior = <const Chance*>&self.priors[self.outline.variable[v], 0]
            if narrow(prior.yes) < LEAST_YES:
                with gil:
                    raise Stopped("precision")
            scale = self.eliminate(v, narrow(prior.no), narrow(prior.yes), failing)
            result[0] = times(result[0], widen(scale))
            if self.scope.empty():
                self.end_component(failing, result)
        return 0

    cdef void end_component(self, bint failing, Wide* result) noexcept nogil:
        cdef double value = self.entries.data()[self.top - 1], failure = narrow(result[0])
        self.tables.pop_back()
        self.top = self.end_of(self.tables.size())
        result[0] = widen(failure + (1 - failure) * value) if failing else times(result[0], widen(value))

    cdef int graft(self, Bough bough) except -1 nogil:
        """Put a bough's table on the stack, unless it was a whole component."""
        if bough.scope.size():
            self.make_room(self.top + bough.entries.size())
            memmove(self.entries.data() + self.top, bough.entries.data(), bough.entries.size() * sizeof(double))
            self.tables.push_back(Table(bough.end - 1, bough.scope.size(), self.top, self.scopes.size()))
            self.scopes.insert(self.scopes.end(), bough.scope.begin(), bough.scope.end())
            self.top += bough.entries.size()
        return 0


@cython.final
cdef class Elimination:
    """What the threads share."""

    cdef Clauses clauses
    cdef Outline outline
    cdef const double[:, ::1] priors
    cdef vector[int] node_of

    def __init__(self, Clauses clauses, const int[::1] order, priors, Meter meter):
        cdef int v
        self.clauses, self.outline, self.priors = clauses, Outline(clauses, order, meter), priors
        with nogil:
            self.node_of.resize(clauses.num_vars)
            for v in range(order.shape[0]):
                self.node_of[self.outline.variable[v]] = v

    cdef list boughs(self, int most):
        """The largest subtrees of at most a sixteenth of the nodes, if they have a `most`-th. In their order."""
        cdef int size, total = self.outline.size.size(), end = total
        cdef Bough bough
        boughs = []
        while end and most:
            size = self.outline.size[end - 1]
            if max(total // most, LEAST_BOUGH) <= size <= total // 16:
                bough = Bough()
                bough.begin, bough.end, bough.scale = end - size, end, certain().yes
                boughs.append(bough)
            end -= size if size <= total // 16 else 1
        return boughs[::-1]

    def eliminate(self, Bough bough, Meter meter):
        cdef Eliminator eliminator = Eliminator(self, meter)
        with nogil:
            eliminator.run(bough.begin, bough.end, False, &bough.scale)
            if eliminator.tables.size():
                bough.scope = eliminator.scope
                bough.entries.assign(
                    eliminator.entries.data() + eliminator.tables[0].entries, eliminator.entries.data() + eliminator.top
                )

    cdef Wide chance(self, list boughs, bint failing, Meter meter):
        cdef Eliminator eliminator = Eliminator(self, meter)
        cdef Wide result = certain().no if failing else certain().yes
        cdef Bough bough
        cdef int begin = 0
        for bough in boughs:
            with nogil:
                eliminator.run(begin, bough.begin, failing, &result)
                eliminator.graft(bough)
            result, begin = times(result, bough.scale), bough.end
        with nogil:
            eliminator.run(begin, self.outline.size.size(), failing, &result)
        return result


def chance_by_tables(Clauses clauses, const int[::1] order, priors, int most_boughs, Meter meter):
    """One row: the chance that the formula holds. `order` is as for an `Outline`; no clause may be a unit."""
    cdef Elimination elimination = Elimination(clauses, order, priors, meter)
    cdef Chance chance
    boughs = elimination.boughs(most_boughs)
    meter.together([(elimination.eliminate, bough) for bough in boughs], [1 / 8.0] * len(boughs))
    chance.yes = elimination.chance(boughs, False, meter)
    chance.no = widen(max(1 - narrow(chance.yes), 0))
    if narrow(chance.no) < 0.5 and order.shape[0]:
        chance.no = elimination.chance([], True, meter)
    if narrow(chance.no) < LEAST_FAILURE and order.shape[0]:
        raise Stopped("precision")
    return np.array([[chance.yes.mantissa, chance.yes.scale, chance.no.mantissa, chance.no.scale]])
