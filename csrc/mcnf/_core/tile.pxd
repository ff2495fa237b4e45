cimport cython
from libcpp.vector cimport vector

from mcnf._core.recursion cimport Interval

# Two CSR matrices a level: a node owns the rows, and a row the children, from its predecessor's end to
# its own. Item 0 of each array is a sentinel.
ctypedef struct Node:
    int variable
    int rows_end

ctypedef struct Row:
    int gate
    int children_end  # in the next level
    Interval p        # before the sweep, what is gathered from children that are not stored

ctypedef struct Level:
    int num_nodes          # the arrays may be longer
    int num_rows
    vector[Node] nodes
    vector[Interval] f     # by node; before the sweep, the product over gates that are not stored
    vector[Interval] odds  # by node
    vector[Row] rows


@cython.final
cdef class Tile:
    # Part of one tree, level by level. Nodes and rows are added as depth-first building finishes them,
    # so the latest subtree is at the end of every level.
    cdef vector[Level] levels  # the last has only its sentinels
    cdef vector[Interval] q    # of the level that was swept last
    cdef vector[int] begin     # by level, the first node of the latest sweep
    cdef Py_ssize_t size       # nodes and rows
    cdef int num_cliques

    cdef int deepen(self) except -1 nogil
    cdef int widen(self, Level* level) except -1 nogil
    cdef int sweep(self, int top, int first_node) except -1 nogil
    cdef void collapse(self, int top, bint keep_top) noexcept nogil


cdef inline int add_node(Tile tile, int level, int variable, Interval odds, Interval f) except -1 nogil:
    cdef Level* at = &tile.levels[level]
    if <size_t>at.num_nodes == at.nodes.size():
        tile.widen(at)
    at.nodes[at.num_nodes], at.f[at.num_nodes], at.odds[at.num_nodes] = Node(variable, at.num_rows), f, odds
    at.num_nodes += 1
    tile.size += 1
    return 0


cdef inline int add_row(Tile tile, int level, int gate, Interval gathered) except -1 nogil:
    cdef Level* at = &tile.levels[level]
    if <size_t>at.num_rows == at.rows.size():
        tile.widen(at)
    at.rows[at.num_rows] = Row(gate, at[1].num_nodes, gathered)
    at.num_rows += 1
    tile.size += 1
    return 0
