"""Min-fill elimination orders."""

cimport cython
from libcpp.unordered_set cimport unordered_set
from libcpp.vector cimport vector

from mcnf._core.buckets cimport Buckets, pop, push, withdraw
from mcnf._core.clauses cimport Clauses, arity, as_array, degree
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport byte, word

cpdef enum:
    MAX_CLIQUE_ARITY = 10  # a longer clause is a vertex, joined to its members

cdef long long MAX_KEY = 1023
cdef int HUB_DEGREE = 96

ctypedef struct Vertex:
    int degree
    long long triangles
    long long mark
    byte hub
    byte gone
    byte changed


cdef inline word edge(int a, int b) noexcept nogil:
    return <word>max(a, b) << 32 | <word>min(a, b)


@cython.final
cdef class Graph:
    cdef Meter meter
    cdef int num_vars
    cdef int max_width
    cdef vector[Vertex] vertex
    cdef vector[vector[int]] adjacent  # may still list vertices that are gone
    cdef unordered_set[word] hub_edges  # those between two hubs, whose lists are too long to read
    cdef long long stamp
    cdef vector[int] changed
    cdef Buckets narrow                # vertices that may be eliminated, by fill

    cdef inline bint joined(self, int a, int b) noexcept nogil:
        cdef int u
        cdef bint found = False
        if self.vertex[a].hub and self.vertex[b].hub:
            return self.hub_edges.count(edge(a, b))
        if self.adjacent[a].size() > self.adjacent[b].size():
            a, b = b, a
        for u in self.adjacent[a]:
            found |= u == b
        return found

    cdef int attach(self, int a, int b) except -1 nogil:
        cdef int u
        if not self.vertex[a].hub:
            self.neighbours(a)
        self.adjacent[a].push_back(b)
        self.vertex[a].degree += 1
        if self.vertex[a].hub and self.vertex[b].hub:
            self.hub_edges.insert(edge(a, b))
        elif self.vertex[a].degree > HUB_DEGREE and not self.vertex[a].hub:
            self.vertex[a].hub = True
            for u in self.adjacent[a]:
                if self.vertex[u].hub:
                    self.hub_edges.insert(edge(a, u))
        return self.meter.claim(48 if self.vertex[a].hub else 8)

    cdef inline int touch(self, int v) except -1 nogil:
        if not self.vertex[v].changed:
            self.vertex[v].changed = True
            self.changed.push_back(v)
        return 0

    cdef inline vector[int]* neighbours(self, int v) noexcept nogil:
        cdef vector[int]* listed = &self.adjacent[v]
        cdef int u, kept = 0
        if <int>listed.size() != self.vertex[v].degree:
            for u in listed[0]:
                listed[0][kept] = u
                kept += not self.vertex[u].gone
            listed.erase(listed.begin() + kept, listed.end())
        return listed

    cdef int mark_neighbours(self, int v) noexcept nogil:
        cdef int u
        self.stamp += 1
        for u in self.adjacent[v]:
            self.vertex[u].mark = self.stamp
        return self.adjacent[v].size()

    cdef int join(self, int a, int b) except -1 nogil:
        cdef int u, common = 0
        if self.joined(a, b):
            return 0
        if self.vertex[a].degree > self.vertex[b].degree:
            a, b = b, a
        cdef bint marked = self.adjacent[b].size() <= <size_t>(8 * self.vertex[a].degree)
        charge(self.meter, 24 + 2 * self.vertex[a].degree + (self.mark_neighbours(b) if marked else 0))
        for u in self.neighbours(a)[0]:
            if self.vertex[u].mark == self.stamp if marked else self.joined(u, b):
                self.vertex[u].triangles += 1
                self.touch(u)
                common += 1
        self.vertex[a].triangles += common
        self.vertex[b].triangles += common
        self.attach(a, b)
        return self.attach(b, a)

    cdef int load(self, Clauses clauses) except -1 nogil:
        cdef int c, e, f, v, size = clauses.num_vars
        for c in range(clauses.num_clauses):
            size += arity(clauses, c) > MAX_CLIQUE_ARITY
        self.vertex.resize(size)
        self.adjacent.resize(size)
        self.narrow.versions.resize(size)
        for v in range(size):
            if v >= clauses.num_vars or degree(clauses, v):
                self.adjacent[v].reserve(8)
                self.touch(v)
        v = clauses.num_vars
        for c in range(clauses.num_clauses):
            charge(self.meter, 4 * arity(clauses, c))
            for e in range(clauses.start[c], clauses.start[c + 1]):
                if arity(clauses, c) > MAX_CLIQUE_ARITY:
                    self.join(clauses.members[e], v)
                    continue
                for f in range(clauses.start[c], e):
                    self.join(clauses.members[e], clauses.members[f])
            v += arity(clauses, c) > MAX_CLIQUE_ARITY
        return self.requeue()

    cdef int requeue(self) except -1 nogil:
        cdef long long d, fill
        cdef int v
        charge(self.meter, 8 * self.changed.size())
        for v in self.changed:
            self.vertex[v].changed = False
            d = self.vertex[v].degree
            withdraw(&self.narrow, v)
            if d <= self.max_width and not self.vertex[v].gone:
                # Halving a path beats eating it from one end: the numbers multiplied stay balanced.
                # But a long clause's members share one path of the tree, and must not be hurried onto it.
                fill = d * (d - 1) // 2 - self.vertex[v].triangles
                fill *= d > 2 or <int>self.vertex.size() > self.num_vars
                push(&self.narrow, v, min(fill, MAX_KEY))
        self.changed.clear()
        return 0

    cdef int eliminate(self, int v) except -1 nogil:
        cdef vector[int] around = self.neighbours(v)[0]
        cdef int i, j, size = around.size()
        if self.vertex[v].triangles < <long long>size * (size - 1) // 2:
            for i in range(size):
                charge(self.meter, 4 * i)
                for j in range(i):
                    self.join(around[i], around[j])
        for i in range(size):
            self.vertex[around[i]].triangles -= size - 1
        return self.remove(v)

    cdef int remove(self, int v) except -1 nogil:
        cdef vector[int] around
        cdef int u
        around.swap(self.neighbours(v)[0])
        self.vertex[v].gone = True
        for u in around:
            self.vertex[u].degree -= 1
            self.touch(u)
        charge(self.meter, 64)
        return self.requeue()


def min_fill(Clauses clauses, int max_width, Meter meter):
    """Eliminate the variable that adds the fewest edges, among those with at most `max_width` neighbours.

    Returns the order and the number of neighbours of each variable in it. They are short if it gets stuck.
    """
    cdef Graph graph = Graph()
    cdef vector[int] order, widths
    cdef double memory = meter.memory
    cdef int v
    graph.meter, graph.num_vars, graph.max_width = meter, clauses.num_vars, max_width
    with nogil:
        graph.load(clauses)
        v = pop(&graph.narrow)
        while v >= 0:
            if v < clauses.num_vars:
                order.push_back(v)
                widths.push_back(graph.vertex[v].degree)
            graph.eliminate(v)
            v = pop(&graph.narrow)
    meter.memory = memory
    return as_array(order), as_array(widths)
