"""Bounds on S for a graph, from folding each vertex as if its neighbours that are left formed a clique.

Folded into all of them, it gives a lower bound. Folded into a clique of them, it gives an upper one. Both are exact
on a chordal graph that is taken in a perfect order. See docs/rigour.md.
"""

cimport cython
from libc.math cimport log1p
from libcpp.vector cimport vector

from mcnf._core.buckets cimport Buckets, pop, push
from mcnf._core.clauses cimport Clauses, degree, partner
from mcnf._core.coarse cimport allowance, odds_of
from mcnf._core.masks cimport Cursor, each, intersect, overlap, set_bit, step
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport word

cdef enum:
    READS_A_TICK = 3

ctypedef struct Vertex:
    double least_odds  # of 0, with all that is folded into it so far
    double most_odds
    int left           # its neighbours that are not in the order yet; -1 once it is itself
    int begin          # of those that come later
    int end
    int slot           # among the later neighbours of the vertex at hand, or -1


@cython.final
cdef class Chordal:
    cdef Clauses graph
    cdef Meter meter
    cdef vector[Vertex] vertices
    cdef vector[int] order
    cdef vector[int] later    # neighbours. There are few for each vertex, even next to hubs.
    cdef vector[word] joined  # a row of bits for each slot, and last the candidates for the clique

    cdef int find_order(self) except -1 nogil:
        """Always the vertex with the fewest neighbours left."""
        cdef Buckets queue
        cdef Vertex* vertex
        cdef int e, x, y
        queue.lowest = 0
        queue.versions.resize(self.graph.num_vars)
        self.later.reserve(self.graph.num_clauses)
        for x in range(self.graph.num_vars):
            if degree(self.graph, x):
                push(&queue, x, degree(self.graph, x))
        x = pop(&queue)
        while x >= 0:
            vertex = &self.vertices[x]
            vertex.left, vertex.begin = -1, self.later.size()
            for e in range(self.graph.first[x], self.graph.first[x + 1]):
                y = partner(self.graph, self.graph.occurrences[e], x)
                if self.vertices[y].left > 0:
                    self.vertices[y].left -= 1
                    self.later.push_back(y)
                    push(&queue, y, self.vertices[y].left)
            vertex.end = self.later.size()
            self.order.push_back(x)
            charge(self.meter, 8 + 3 * degree(self.graph, x))
            x = pop(&queue)
        return 0

    cdef int join(self, const int* neighbours, int count, Py_ssize_t words) except -1 nogil:
        """Fill in the edges among some vertices, and make them all candidates."""
        cdef const Vertex* vertex
        cdef int e, i, j
        self.joined.assign((count + 1) * words, 0)
        for i in range(count):
            self.vertices[neighbours[i]].slot = i
            set_bit(&self.joined[count * words], i)
        for i in range(count):
            vertex = &self.vertices[neighbours[i]]
            for e in range(vertex.begin, vertex.end):
                j = self.vertices[self.later[e]].slot
                if j >= 0:
                    set_bit(&self.joined[i * words], j)
                    set_bit(&self.joined[j * words], i)
            charge(self.meter, 2 + (vertex.end - vertex.begin) // READS_A_TICK)
        for i in range(count):
            self.vertices[neighbours[i]].slot = -1
        return 0

    cdef int fold_into_clique(self, const int* neighbours, int count, double factor) except -1 nogil:
        """It grows by heavy vertices that leave many candidates."""
        cdef Py_ssize_t words = count // 64 + 1
        cdef Cursor candidate
        cdef double kept, score, most
        cdef int best
        self.join(neighbours, count, words)
        cdef word* candidates = &self.joined[count * words]
        while True:
            best, most, candidate = -1, -1, each(candidates, words)
            while step(&candidate):
                kept = 1 + overlap(&self.joined[candidate.at * words], candidates, words)
                score = self.vertices[neighbours[candidate.at]].most_odds * kept * kept
                if score > most:
                    best, most = candidate.at, score
                charge(self.meter, 1 + words // READS_A_TICK)
            if best < 0:
                return 0
            self.vertices[neighbours[best]].most_odds /= factor
            intersect(candidates, &self.joined[best * words], words)


def chordal_loss(Clauses graph, const double[:, ::1] priors, Meter meter):
    """Bounds on -ln S. Each clause must have two members."""
    cdef Chordal chordal = Chordal()
    cdef double odds, free = 0, least = 0, most = 0
    cdef const Vertex* vertex
    cdef int e, x
    chordal.graph, chordal.meter = graph, meter
    with nogil:
        for x in range(graph.num_vars):
            odds = odds_of(graph, priors, x)
            chordal.vertices.push_back(Vertex(odds, odds, degree(graph, x), 0, 0, -1))
            free += log1p(odds)
        chordal.find_order()
        for x in chordal.order:
            vertex = &chordal.vertices[x]
            least, most = least + log1p(vertex.least_odds), most + log1p(vertex.most_odds)
            for e in range(vertex.begin, vertex.end):
                chordal.vertices[chordal.later[e]].least_odds /= 1 + vertex.least_odds
            chordal.fold_into_clique(
                chordal.later.data() + vertex.begin, vertex.end - vertex.begin, 1 + vertex.most_odds
            )
    return max(free - most - allowance(graph, free + most), 0), free - least + allowance(graph, free + least)
