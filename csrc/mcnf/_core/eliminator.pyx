"""Eliminates one node of an outline, on a stack of dense tables."""

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.string cimport memmove
from libcpp.algorithm cimport sort

from mcnf._core.meter cimport charge
from mcnf._core.types cimport allot, prefetch
from mcnf._core.wide cimport Chance, narrow, times, widen

from mcnf._core import simd
from mcnf._core.meter import Stopped

cpdef enum:
    MAX_WIDTH = 27
    ENTRIES_A_TICK = 14  # for each child

cdef enum:
    AHEAD = 2
    NODE_EFFORT = 24

cdef double LEAST_YES = 2.0**-32  # above it, what underflows is too small to matter. See docs/rigour.md.


@cython.final
cdef class Eliminator:
    def __init__(self, Clauses clauses, Outline outline, node_of, priors, Meter meter):
        self.clauses, self.outline, self.node_of, self.priors, self.meter = clauses, outline, node_of, priors, meter
        self.bit_of.assign(outline.variable.size(), -1)
        self.fill_block = <Fill>PyCapsule_GetPointer(simd.load("blocks").FILL, NULL)

    cdef Eliminator afresh(self, Meter meter):
        """Another for the same outline, without any tables."""
        return Eliminator(self.clauses, self.outline, self.node_of.base, self.priors.base, meter)

    cdef void clear(self) noexcept nogil:
        self.tables.clear()
        self.scopes.clear()
        self.top = 0

    cdef size_t first_child(self, int v) noexcept nogil:
        """Where the tables of a node's subtree begin."""
        cdef size_t first = self.tables.size()
        while first and self.tables[first - 1].node > v - self.outline.size[v]:
            first -= 1
        return first

    cdef double greatest(self, int v, bint failing) except -1 nogil:
        """What the table of the next node is to be divided by."""
        cdef const Chance* prior = prior_of(self, v)
        cdef double zero = narrow(prior.no)
        cdef size_t i
        if narrow(prior.yes) < LEAST_YES:
            with gil:
                raise Stopped("precision")
        for i in reversed(range(self.first_child(v), self.tables.size())):
            zero *= self.entries.data()[(self.tables[i].entries + end_of(self, i + 1)) // 2 - 1]
        return 1 if failing else zero + narrow(prior.yes)

    cdef int eliminate(self, int v, double scale, bint failing) except -1 nogil:
        """Replace the tables of a node's children by its own."""
        cdef const Chance* prior = prior_of(self, v)
        cdef size_t first_child = self.first_child(v)
        if v + 4 * AHEAD < <int>self.outline.variable.size():
            fetch_ahead(self, &self.outline.variable[v])
        find_scope(self, v, first_child)
        cdef double* target = self.open_table(v, first_child)
        fill(self, target, first_child, narrow(prior.no) / scale, narrow(prior.yes) / scale, failing)
        self.bit_of[v] = -1
        self.meter.spent += NODE_EFFORT
        return self.close_table(first_child)

    cdef double* open_table(self, int v, size_t first_child) except NULL nogil:
        """Room for a table over `scope`. Along a chain, tables take turns in two places, and need not be moved."""
        if self.scope.size() > MAX_WIDTH:
            with gil:
                raise Stopped("memory_limit")
        cdef size_t room = max(1ULL << self.scope.size(), <size_t>VECTOR), bottom = end_of(self, first_child)
        cdef Table table = Table(v, self.scope.size(), self.top, self.scopes.size())
        if first_child < self.tables.size():
            table.scope = self.tables[first_child].scope
            if bottom + room <= self.tables[first_child].entries:
                table.entries = bottom
        make_room(self, table.entries + room)
        self.table = table
        return self.entries.data() + table.entries

    cdef int close_table(self, size_t first_child) except -1 nogil:
        """Put it in place of its children."""
        cdef Table table = self.table
        cdef size_t size = 1ULL << table.width, bottom = end_of(self, first_child)
        if first_child + 1 < self.tables.size() and table.entries != bottom:
            memmove(self.entries.data() + bottom, self.entries.data() + table.entries, size * sizeof(double))
            table.entries = bottom
        self.tables.resize(first_child)
        self.tables.push_back(table)
        self.scopes.resize(table.scope)
        self.scopes.insert(self.scopes.end(), self.scope.begin(), self.scope.end())
        self.top = table.entries + size
        return 0

    cdef double* push_table(self, int v) except NULL nogil:
        """The entries of a table over `scope`, for a subtree that was eliminated elsewhere."""
        cdef double* entries = self.open_table(v, self.tables.size())
        self.close_table(self.tables.size())
        return entries

    cdef void end_component(self, bint failing, Wide* result) noexcept nogil:
        cdef double value = self.entries.data()[self.top - 1], failure = narrow(result[0])
        self.tables.pop_back()
        self.top = end_of(self, self.tables.size())
        result[0] = widen(failure + (1 - failure) * value) if failing else times(result[0], widen(value))


cdef inline const Chance* prior_of(Eliminator self, int v) noexcept nogil:
    return <const Chance*>&self.priors[self.outline.variable[v], 0]


cdef inline int admit(Eliminator self, int node) except -1 nogil:
    if self.bit_of[node] < 0:
        self.bit_of[node] = 0
        self.scope.push_back(node)
    return 0


cdef int find_scope(Eliminator self, int v, size_t first_child) except -1 nogil:
    cdef const int* members = self.clauses.members.data()
    cdef const int* start = self.clauses.start.data()
    cdef int x = self.outline.variable[v], c, e, f, lowest
    cdef size_t i
    self.scope.clear()
    self.own.clear()
    self.bit_of[v] = SET_TO_ZERO
    for i in range(first_child, self.tables.size()):
        for f in range(self.tables[i].width - 1):
            admit(self, self.scopes[self.tables[i].scope + f])
    for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
        c, lowest = self.clauses.occurrences[e], v
        for f in range(start[c], start[c + 1]):
            lowest = min(lowest, self.node_of[members[f]])
        if lowest == v:
            self.own.push_back(c)
            for f in range(start[c], start[c + 1]):
                admit(self, self.node_of[members[f]])
    sort(self.scope.rbegin(), self.scope.rend())
    return 0


cdef int find_masks(Eliminator self, size_t first_child) except -1 nogil:
    cdef size_t i, mask
    cdef int c, e
    self.masks.clear()
    self.sources.clear()
    for i in range(self.scope.size()):
        self.bit_of[self.scope[i]] = i
    for i in range(first_child, self.tables.size()):
        mask = 0
        for e in range(self.tables[i].width - 1):
            mask |= 1ULL << self.bit_of[self.scopes[self.tables[i].scope + e]]
        self.sources.push_back(Source(self.entries.data() + self.tables[i].entries, mask))
    for c in self.own:
        mask = 0
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            mask |= 1ULL << self.bit_of[self.node_of[self.clauses.members[e]]]
        if not mask >> SET_TO_ONE & 1:
            self.masks.push_back(mask)
    for e in self.scope:
        self.bit_of[e] = -1
    return 0


cdef int make_room(Eliminator self, size_t size) except -1 nogil:
    cdef vector[double] larger
    cdef size_t held = self.entries.capacity()
    size += VECTOR
    if size > held:
        self.meter.claim(8.0 * (size + size // 2))
        allot(larger, size + size // 2)
        if self.top:
            memmove(larger.data(), self.entries.data(), self.top * sizeof(double))
        self.entries.swap(larger)
        self.meter.claim(-8.0 * held)
    return 0


cdef inline size_t end_of(Eliminator self, size_t count) noexcept nogil:
    """Where the entries of the first few tables end."""
    return self.tables[count - 1].entries + (1ULL << self.tables[count - 1].width) if count else 0


cdef int fill(
    Eliminator self, double* target, size_t first_child, double no, double yes, bint failing
) except -1 nogil:
    cdef size_t size = 1ULL << self.scope.size()
    cdef double[VECTOR + 1] neutral
    find_masks(self, first_child)
    if self.sources.empty():
        neutral[0] = neutral[1] = not failing
        self.sources.push_back(Source(&neutral[0], 0))
    cdef Block block = Block(
        NULL, 0, min(size, <size_t>BLOCK), self.sources.data(), self.sources.size(), self.masks.data(),
        self.masks.size(), no, yes, failing,
    )
    while block.begin < size:
        charge(self.meter, 8 + block.size * block.num_sources // ENTRIES_A_TICK + block.num_clauses)
        block.target = target + block.begin
        self.fill_block(&block)
        block.begin += BLOCK
    return 0


cdef inline void fetch_ahead(Eliminator self, const int* variable) noexcept nogil:
    cdef const int* first = self.clauses.first.data()
    cdef int e
    prefetch(&self.priors[variable[AHEAD], 0])
    prefetch(first + variable[4 * AHEAD])
    prefetch(&self.clauses.occurrences[first[variable[3 * AHEAD]]])
    for e in range(first[variable[2 * AHEAD]], first[variable[2 * AHEAD] + 1]):
        prefetch(&self.clauses.start[self.clauses.occurrences[e]])
    for e in range(first[variable[AHEAD]], first[variable[AHEAD] + 1]):
        prefetch(&self.clauses.members[self.clauses.start[self.clauses.occurrences[e]]])
