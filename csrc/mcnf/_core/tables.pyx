"""Variable elimination on dense tables, in floating point: the quickest way through a narrow formula.

A node of the elimination tree has one entry for each assignment of its *scope*, the variables above it that
share a clause with its subtree. The entry is the chance that those clauses hold, over the same chance with
the whole scope set to 1, which is the greatest. Or, in the second arithmetic, it is the chance that one fails.
"""

cimport cython
from libc.string cimport memcpy, memmove
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses
from mcnf._core.meter cimport Meter, charge
from mcnf._core.outline cimport Outline
from mcnf._core.types cimport allot, byte, prefetch
from mcnf._core.wide cimport Chance, Wide, certain, narrow, times, widen

import numpy as np

from mcnf._core.meter import Stopped

cpdef enum:
    MAX_WIDTH = 27

cdef enum:
    BLOCK = 256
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


cdef inline size_t gather_bits(size_t value, size_t mask) noexcept nogil:
    """The bits of `value` under `mask`, moved together."""
    cdef size_t gathered = 0, bit = 1
    while value & mask:
        gathered |= bit if value & mask & -mask else 0
        mask, bit = mask & (mask - 1), 2 * bit
    return gathered


cdef byte[BLOCK][BLOCK] GATHERED  # by mask and value
cdef int each
for each in range(BLOCK * BLOCK):
    GATHERED[each // BLOCK][each % BLOCK] = gather_bits(each % BLOCK, each // BLOCK)


@cython.final
cdef class Eliminator:
    cdef Clauses clauses
    cdef Outline outline
    cdef Meter meter
    cdef vector[int] node_of     # by variable
    cdef vector[Table] tables    # a stack, of the subtrees whose parents are still to come
    cdef vector[double] entries  # theirs, as far as `top`
    cdef size_t top
    cdef vector[int] scopes      # theirs
    cdef vector[int] scope       # of the node at hand
    cdef vector[int] bit_of      # by node: its place in `scope`, or -1
    cdef vector[int] own         # the clauses whose lowest member is the node at hand
    cdef vector[size_t] masks    # of its children's scopes and then of its own clauses, within `scope`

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
        for i in range(self.scope.size()):
            self.bit_of[self.scope[i]] = i
        for i in range(first_child, self.tables.size()):
            mask = 0
            for e in range(1, self.tables[i].width):
                mask |= 1ULL << self.bit_of[self.scopes[self.tables[i].scope + e]]
            self.masks.push_back(mask)
        for c in self.own:
            mask = 0
            for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
                mask |= 1ULL << self.bit_of[self.node_of[self.clauses.members[e]]]
            self.masks.push_back(mask)
        for e in self.scope:
            self.bit_of[e] = -1
        return 0

    cdef int make_room(self, size_t size) except -1 nogil:
        cdef size_t held = self.entries.capacity()
        if size > held:
            self.meter.claim(8.0 * (size + size // 2))
            self.entries.resize(self.top)
            allot(self.entries, size + size // 2)
            self.meter.claim(-8.0 * held)
        return 0

    cdef inline void fill_block(
        self, size_t first_child, size_t begin, size_t count, double no, double yes, bint failing
    ) noexcept nogil:
        cdef double[2 * BLOCK] pairs  # with the node's variable 0, and 1
        cdef size_t i, j, b, mask, children = self.tables.size() - first_child
        cdef const double* source
        cdef const byte* places
        cdef double* target = &self.entries[self.top + begin]
        for i in range(0 if children else 2 * count):
            pairs[i] = not failing
        for j in range(children):
            source = &self.entries[self.tables[first_child + j].entries + 2 * gather_bits(begin, self.masks[j])]
            places = GATHERED[self.masks[j] % BLOCK]
            if j == 0 and places[count - 1] == count - 1:
                memcpy(pairs, source, 2 * count * sizeof(double))
                continue
            for i in range(count):
                for b in range(2):
                    if j == 0:
                        pairs[2 * i + b] = source[2 * places[i] + b]
                    elif failing:
                        pairs[2 * i + b] += (1 - pairs[2 * i + b]) * source[2 * places[i] + b]
                    else:
                        pairs[2 * i + b] *= source[2 * places[i] + b]
        for j in range(children, self.masks.size()):
            if not begin & self.masks[j]:
                i = mask = ~self.masks[j] & (count - 1)
                while i:
                    pairs[2 * i], i = failing, (i - 1) & mask
                pairs[0] = failing
        for i in range(count):
            target[i] = no * pairs[2 * i] + yes * pairs[2 * i + 1]

    cdef double eliminate(self, int v, double no, double yes, bint failing) except -1 nogil:
        """Replace the tables of a node's children by its own, and return what that is divided by."""
        cdef size_t i, begin = 0, first_child = self.tables.size()
        cdef double scale = no
        while first_child and self.tables[first_child - 1].node > v - self.outline.size[v]:
            first_child -= 1
            scale *= self.entries[self.tables[first_child].entries + (1ULL << self.tables[first_child].width) - 2]
        scale = 1 if failing else scale + yes
        self.find_scope(v, first_child)
        if self.scope.size() > MAX_WIDTH:
            with gil:
                raise Stopped("memory_limit")
        self.find_masks(first_child)
        cdef size_t size = 1ULL << self.scope.size(), count = min(size, <size_t>BLOCK)
        self.make_room(self.top + size)
        while begin < size:
            charge(self.meter, 32 + count * (2 + self.tables.size() - first_child) // 4 + self.own.size())
            if self.entries.size() < self.top + begin + count:
                self.entries.resize(self.top + begin + count)
            if failing:
                self.fill_block(first_child, begin, count, no, yes, True)
            else:
                self.fill_block(first_child, begin, count, no / scale, yes / scale, False)
            begin += count
        cdef Table table = Table(v, self.scope.size(), self.top, self.scopes.size())
        if first_child < self.tables.size():
            table.entries, table.scope = self.tables[first_child].entries, self.tables[first_child].scope
            memmove(&self.entries[table.entries], &self.entries[self.top], size * sizeof(double))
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
        cdef double failure = 0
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
                self.top -= 1
                self.tables.pop_back()
                failure += (1 - failure) * self.entries[self.top]
                result[0] = widen(failure) if failing else times(result[0], widen(self.entries[self.top]))
        return 0


def chance_by_tables(Clauses clauses, const int[::1] order, const double[:, ::1] priors, Meter meter):
    """One row: the chance that the formula holds. `order` is as for an `Outline`; no clause may be a unit."""
    cdef Eliminator eliminator = Eliminator()
    cdef Chance chance
    cdef int v
    eliminator.clauses, eliminator.outline, eliminator.meter = clauses, Outline(clauses, order, meter), meter
    with nogil:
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
