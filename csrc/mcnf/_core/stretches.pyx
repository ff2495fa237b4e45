"""Takes wide tables up a *stretch* of nodes, each the parent of the last, in *slices* that fit the cache.

A slice has some nodes set that stay in the scope all the way. Slices are independent, so threads share them, and
they give the same bits as whole tables would.
"""

cimport cython
from libc.string cimport memcpy
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from mcnf._core.eliminator cimport SET_TO_ONE, SET_TO_ZERO, Table
from mcnf._core.meter cimport Meter, charge
from mcnf._core.wide cimport times, widen

cpdef enum:
    LEAST_SLICED_WIDTH = 18

cdef enum:
    SLICE_WIDTH = 14
    RUN_WIDTH = 5     # the lowest bits are never set, so slices are copied in runs
    LEAST_LENGTH = 4  # of a stretch that repays the copies
    LEAST_SLICES = 4  # of a thread's task
    MOST_TASKS = 16


cdef int copy_slice(Eliminator slicer, double* whole, const int* scope, int width, bint is_outward) except -1 nogil:
    """Between a whole table and the slicer's latest, which has the nodes of its scope that are not set."""
    cdef double* part = slicer.entries.data() + slicer.tables.back().entries
    cdef size_t mask = 1ULL << width, index = 0, run
    cdef int i
    for i in range(width):
        mask |= <size_t>(slicer.bit_of[scope[i]] >= 0) << i
        whole += <size_t>(slicer.bit_of[scope[i]] == SET_TO_ONE) << i
    run, mask = mask & -mask, mask - (1ULL << width)
    while not index >> width:
        if is_outward:
            memcpy(whole + index, part, run * sizeof(double))
        else:
            memcpy(part, whole + index, run * sizeof(double))
        index, part = ((index | mask) + run) & ~mask, part + run
    return charge(slicer.meter, (1ULL << slicer.tables.back().width) // 16)


cdef inline const int* first_to_set(Eliminator whole) noexcept nogil:
    """In the scope of the latest table. The highest nodes are eliminated last, and so allow the longest stretch."""
    return &whole.scopes[whole.tables.back().scope + RUN_WIDTH]


cdef inline const int* last_to_set(Eliminator whole) noexcept nogil:
    return first_to_set(whole) + whole.tables.back().width - SLICE_WIDTH - 1


@cython.final
cdef class Stretch:
    cdef Eliminator whole
    cdef int begin
    cdef int end
    cdef bint failing
    cdef size_t first_child     # of its last node
    cdef vector[int] set_nodes  # bit i of a slice's number is the value of the i-th
    cdef vector[double] scales  # by node
    cdef double* target         # the table of its last node

    def __init__(self, Eliminator whole, int begin, int end, bint failing):
        self.whole, self.begin, self.end, self.failing = whole, begin, end, failing
        self.first_child = whole.first_child(end - 1)
        self.set_nodes.assign(first_to_set(whole), last_to_set(whole) + 1)

    cdef int load_slice(self, Eliminator slicer, const Table* table) except -1 nogil:
        cdef const int* scope = &self.whole.scopes[table.scope]
        cdef int node
        slicer.scope.clear()
        for node in scope[:table.width]:
            if slicer.bit_of[node] < 0:
                slicer.scope.push_back(node)
        slicer.push_table(table.node)
        return copy_slice(slicer, self.whole.entries.data() + table.entries, scope, table.width, False)

    cdef int eliminate_slice(self, Eliminator slicer, size_t number) except -1 nogil:
        """The first must have only ones. It holds the greatest entries, and so gives the scales."""
        cdef size_t i
        cdef int v
        slicer.clear()
        for i in range(self.set_nodes.size()):
            slicer.bit_of[self.set_nodes[i]] = SET_TO_ONE if number >> i & 1 else SET_TO_ZERO
        for i in range(self.first_child, self.whole.tables.size()):
            self.load_slice(slicer, &self.whole.tables[i])
        for v in range(self.begin, self.end):
            if <int>self.scales.size() == v - self.begin:
                self.scales.push_back(slicer.greatest(v, self.failing))
            slicer.eliminate(v, self.scales[v - self.begin], self.failing)
        return 0

    cdef int store_slice(self, Eliminator slicer) except -1 nogil:
        return copy_slice(slicer, self.target, self.whole.scope.data(), self.whole.scope.size(), True)

    def take_slices(self, size_t begin, size_t end, Meter meter):
        cdef Eliminator slicer = self.whole.afresh(meter)
        cdef size_t number
        with nogil:
            for number in range(begin, end):
                self.eliminate_slice(slicer, number)
                self.store_slice(slicer)

    cdef int take(self, Wide* result) except -1:
        cdef Eliminator whole = self.whole, slicer = whole.afresh(whole.meter)
        cdef int last = (1 << self.set_nodes.size()) - 1, tasks = min(last // LEAST_SLICES + 1, <int>MOST_TASKS)
        cdef double scale
        with nogil:
            self.eliminate_slice(slicer, last)
            whole.scope = slicer.scope
            whole.scope.insert(whole.scope.end(), self.set_nodes.begin(), self.set_nodes.end())
            sort(whole.scope.rbegin(), whole.scope.rend())
            self.target = whole.open_table(self.end - 1, self.first_child)
            self.store_slice(slicer)
            whole.meter.claim(-8.0 * slicer.entries.capacity())
        calls = [(self.take_slices, n * last // tasks, (n + 1) * last // tasks) for n in range(tasks)]
        whole.meter.together(calls, [1.0 / tasks] * tasks)
        for scale in self.scales:
            result[0] = times(result[0], widen(scale))
        with nogil:
            return whole.close_table(self.first_child)


cdef inline int stretch_from(Eliminator whole, int begin, int end) noexcept nogil:
    """The length of the stretch that the next node begins, if the latest table is wide."""
    cdef int v = begin
    if whole.tables.empty() or whole.tables.back().width < LEAST_SLICED_WIDTH:
        return 0
    while v < min(end, last_to_set(whole)[0]) and whole.outline.size[v] > 1:
        v += 1
    return v - begin


cdef int eliminate_range(Eliminator eliminator, int begin, int end, bint failing, Wide* result) except -1 nogil:
    """Take some nodes into the chance that every clause holds, or that one fails."""
    cdef double scale
    cdef int length, v = begin
    while v < end:
        length = stretch_from(eliminator, v, end)
        if length >= LEAST_LENGTH:
            with gil:
                Stretch(eliminator, v, v + length, failing).take(result)
            v += length
            continue
        scale = eliminator.greatest(v, failing)
        eliminator.eliminate(v, scale, failing)
        result[0] = times(result[0], widen(scale))
        if eliminator.scope.empty():
            eliminator.end_component(failing, result)
        v += 1
    return 0
