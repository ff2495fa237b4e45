"""Flat trees, and the sweep that evaluates F bottom-up, level by level."""

cimport cython

from mcnf._core.forest cimport Forest
from mcnf._core.recursion cimport add_child, add_gate, gate_chance, node_chance
from mcnf._core.simd cimport simd_level

import numpy as np

cdef extern from "intrinsics.h" nogil:
    void dispatch "mcnf_dispatch"(int simd, void (*function)(void*) noexcept nogil, void* argument)

ctypedef struct Job:
    Level* levels
    const int* begin  # for each of `count` levels
    int count
    Interval* q
    int num_cliques


cdef inline void evaluate_level(Level* level, int begin, Interval* q, int num_cliques) noexcept nogil:
    """On entry `q` holds the values of the level below, and on return those of this one."""
    cdef const Node* nodes = level.nodes.data()
    cdef const Interval* odds = level.odds.data()
    cdef Interval* f = level.f.data()
    cdef Row* rows = level.rows.data()
    cdef Interval value
    cdef int node, row, child
    cdef bint clique
    for row in range(nodes[begin - 1].rows_end, nodes[level.num_nodes - 1].rows_end):
        value, clique = rows[row].p, rows[row].gate < num_cliques
        for child in range(rows[row - 1].children_end, rows[row].children_end):
            value = add_child(value, q[child], clique)
        rows[row].p = gate_chance(value, clique)
    for node in range(begin, level.num_nodes):
        value = f[node]
        for row in range(nodes[node - 1].rows_end, nodes[node].rows_end):
            value = add_gate(value, rows[row].p)
        f[node] = value
    for node in range(begin, level.num_nodes):
        q[node] = node_chance(f[node], odds[node])


cdef void evaluate(void* argument) noexcept nogil:
    cdef Job* job = <Job*>argument
    cdef int i
    for i in reversed(range(job.count)):
        evaluate_level(job.levels + i, job.begin[i], job.q, job.num_cliques)


@cython.final
cdef class Tile:
    def __cinit__(self, int num_cliques):
        self.num_cliques = num_cliques
        self.deepen()
        self.deepen()

    cdef int deepen(self) except -1 nogil:
        self.levels.resize(self.levels.size() + 1)
        cdef Level* level = &self.levels.back()
        level.num_nodes = level.num_rows = 1
        self.widen(level)
        level.nodes[0].rows_end = level.rows[0].children_end = 1
        return 0

    cdef int widen(self, Level* level) except -1 nogil:
        cdef size_t nodes = max(level.nodes.size(), <size_t>(2 * level.num_nodes))
        level.rows.resize(max(level.rows.size(), <size_t>(2 * level.num_rows)))
        level.nodes.resize(nodes)
        level.f.resize(nodes)
        level.odds.resize(nodes)
        self.q.resize(max(self.q.size(), nodes))
        return 0

    cdef int sweep(self, int top, int first_node) except -1 nogil:
        """Evaluate the nodes of level `top` from `first_node` on, and all that is below them."""
        cdef Level* level = &self.levels[top]
        self.begin.clear()
        while first_node < level.num_nodes:
            self.begin.push_back(first_node)
            first_node = level.rows[level.nodes[first_node - 1].rows_end - 1].children_end
            level += 1
        cdef Job job = Job(&self.levels[top], self.begin.data(), self.begin.size(), self.q.data(), self.num_cliques)
        dispatch(simd_level(), evaluate, &job)
        return 0

    cdef void collapse(self, int top, bint keep_top) noexcept nogil:
        """Drop what was last swept. If `keep_top`, its top nodes stay, as leaves that keep their value."""
        cdef Level* level
        cdef int i, node
        for i in range(<int>self.begin.size()):
            level = &self.levels[top + i]
            self.size -= level.num_rows + level.num_nodes
            level.num_rows = level.nodes[self.begin[i] - 1].rows_end
            if i == 0 and keep_top:
                for node in range(self.begin[0], level.num_nodes):
                    level.nodes[node].rows_end = level.num_rows
            else:
                level.num_nodes = self.begin[i]
            self.size += level.num_rows + level.num_nodes

    def arrays(self):
        """A whole tree's variables, the ends of their rows, the rows' gates and their children's ends.

        Each is a list of one array a level, without the sentinels, and counts from the level's start.
        """
        cdef Level* level
        cdef size_t i
        variables, rows_end, gates, children_end = [], [], [], []
        for i in range(self.begin.size()):
            level = &self.levels[i]
            nodes = np.frombuffer((<char*>level.nodes.data())[:level.num_nodes * sizeof(Node)], np.intc)
            rows = np.frombuffer((<char*>level.rows.data())[:level.num_rows * sizeof(Row)], np.intc)
            variables.append(nodes[2::2])
            rows_end.append(nodes[3::2] - 1)
            gates.append(rows.reshape(-1, sizeof(Row) // sizeof(int))[1:, 0])
            children_end.append(rows.reshape(-1, sizeof(Row) // sizeof(int))[1:, 1] - 1)
        return variables, rows_end, gates, children_end

    def values(self):
        """Both ends of F at each node of a whole tree, level after level."""
        cdef size_t i
        return np.frombuffer(b"".join([
            (<char*>&self.levels[i].f[1])[:(self.levels[i].num_nodes - 1) * sizeof(Interval)]
            for i in range(self.begin.size())
        ])).reshape(-1, 2)

    def sweep_points(self, Forest forest):
        """Sweep a whole tree again with a forest's weights, and with F = 1 at the leaves, as in (7)."""
        cdef Level* level
        cdef size_t i
        cdef int j
        for i in range(self.begin.size()):
            level = &self.levels[i]
            for j in range(1, level.num_nodes):
                level.f[j], level.odds[j] = Interval(1, 1), forest.sites[level.nodes[j].variable].odds
            for j in range(1, level.num_rows):
                level.rows[j].p = Interval(1, 1)
        self.sweep(0, 1)
