"""A whole tree as arrays, for `ComputationTree`."""

cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport as_array
from mcnf._core.recursion cimport Interval
from mcnf._core.site cimport site_at
from mcnf._core.tile cimport Level, sweep

import numpy as np


@cython.final
cdef class Unfolded:
    def level(self, int depth):
        """The variables of a level, the ends of their rows, the rows' gates and their children's ends."""
        cdef const Level* level = &self.tile.levels[depth]
        cdef vector[int] variables, rows_end, gates, children_end
        cdef int i
        for i in range(1, level.num_nodes):
            variables.push_back(~site_at(self.tile.words, level.nodes[i].place).mask)
            rows_end.push_back(level.nodes[i].rows_end - 1)
        for i in range(1, level.num_rows):
            gates.push_back(level.rows[i].gate)
            children_end.push_back(level.rows[i].children_end - 1)
        return as_array(variables), as_array(rows_end), as_array(gates), as_array(children_end)

    @property
    def num_levels(self):
        return self.tile.begin.size()

    def values(self):
        """Both ends of F at each node, level after level."""
        cdef vector[Interval] values
        cdef size_t i
        cdef int j
        for i in range(self.tile.begin.size()):
            for j in range(1, self.tile.levels[i].num_nodes):
                values.push_back(self.tile.levels[i].nodes[j].f)
        return np.frombuffer((<char*>values.data())[:values.size() * sizeof(Interval)]).reshape(-1, 2)

    def sweep_points(self, Forest forest):
        """Sweep again with the weights of a forest of the same clauses, and with F = 1 at the leaves, as in (7)."""
        cdef Level* level
        cdef size_t i
        cdef int j
        for i in range(self.tile.begin.size()):
            level = &self.tile.levels[i]
            for j in range(1, level.num_nodes):
                level.nodes[j].f = Interval(1, 1)
                level.nodes[j].odds = site_at(forest.words.data(), level.nodes[j].place).odds
            for j in range(1, level.num_rows):
                level.rows[j].p = Interval(1, 1)
        self.forest, self.tile.words = forest, forest.words.data()
        sweep(&self.tile, 0, 1)
