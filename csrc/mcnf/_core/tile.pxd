# Flat trees, and the sweep that evaluates F bottom-up, level by level.
#
# A tile holds two CSR matrices a level: a node owns the rows, and a row the children, from its predecessor's
# end to its own. Item 0 of each array is a sentinel. Nodes and rows are added as depth-first building
# finishes them, so the latest subtree is at the end of every level.

from libcpp.vector cimport vector

from mcnf._core.real cimport Real
from mcnf._core.recursion cimport Interval, add_child, add_gate, gate_chance, if_present, node_chance
from mcnf._core.site cimport Place
from mcnf._core.types cimport lengthen, word

cdef enum:
    SETTLED = 0x7FFFFFFF  # in place of its gate, for a row without children

ctypedef struct Node:
    Interval f        # before the sweep, the product over gates that are not stored
    Real presence
    double odds       # as at its site, which a later sweep would have to wait for
    Place place
    int rows_end

ctypedef struct Row:
    Interval p        # before the sweep, what is gathered from children that are not stored
    int gate
    int children_end  # in the next level

ctypedef struct Level:
    int num_nodes     # the arrays may be longer
    int num_rows
    vector[Node] nodes
    vector[Row] rows

ctypedef struct Tile:
    const word* words  # the forest's
    int num_cliques
    vector[Level] levels  # the last has only its sentinels
    vector[int] begin     # by level, the first node of the latest sweep
    Py_ssize_t size       # nodes and rows


cdef inline int deepen(Tile* tile) except -1 nogil:
    tile.levels.resize(tile.levels.size() + 1)
    cdef Level* level = &tile.levels.back()
    level.num_nodes = level.num_rows = 1
    level.nodes.resize(4)
    level.rows.resize(4)
    level.nodes[0].rows_end = level.rows[0].children_end = 1
    return 0


cdef inline int clear(Tile* tile) except -1 nogil:
    tile.levels.clear()
    tile.size = 0
    deepen(tile)
    return deepen(tile)


cdef inline int add_node(
    Tile* tile, int level, Place place, double odds, Interval f, Real presence
) except -1 nogil:
    cdef Level* at = &tile.levels[level]
    if <size_t>at.num_nodes == at.nodes.size():
        lengthen(at.nodes)
    cdef Node* node = &at.nodes[at.num_nodes]
    node.f, node.presence, node.odds = f, presence, odds
    node.place, node.rows_end = place, at.num_rows
    at.num_nodes += 1
    tile.size += 1
    return 0


cdef inline int add_row(Tile* tile, int level, int gate, Interval gathered) except -1 nogil:
    cdef Level* at = &tile.levels[level]
    if <size_t>at.num_rows == at.rows.size():
        lengthen(at.rows)
    cdef Row* row = &at.rows[at.num_rows]
    row.p, row.gate, row.children_end = gathered, gate, at[1].num_nodes
    at.num_rows += 1
    tile.size += 1
    return 0


cdef inline void evaluate_level(const Tile* tile, Level* level, int begin) noexcept nogil:
    cdef const Node* children = level[1].nodes.data()
    cdef const Node* child
    cdef Node* nodes = level.nodes.data()
    cdef Row* rows = level.rows.data()
    cdef Interval value, q
    cdef int node, row, i
    cdef bint clique
    for row in range(nodes[begin - 1].rows_end, nodes[level.num_nodes - 1].rows_end):
        value, clique = rows[row].p, rows[row].gate < tile.num_cliques
        for i in range(rows[row - 1].children_end, rows[row].children_end):
            child = children + i
            q = node_chance(child.f, child.odds)
            value = add_child(value, if_present(q, child.presence, clique), clique)
        rows[row].p = gate_chance(value, clique)
    for node in range(begin, level.num_nodes):
        value = nodes[node].f
        for row in range(nodes[node - 1].rows_end, nodes[node].rows_end):
            value = add_gate(value, rows[row].p)
        nodes[node].f = value


cdef inline int sweep(Tile* tile, int top, int first_node) except -1 nogil:
    """Evaluate the nodes of level `top` from `first_node` on, and all that is below them."""
    cdef Level* level = &tile.levels[top]
    cdef int i
    tile.begin.clear()
    while first_node < level.num_nodes:
        tile.begin.push_back(first_node)
        first_node = level.rows[level.nodes[first_node - 1].rows_end - 1].children_end
        level += 1
    for i in reversed(range(<int>tile.begin.size())):
        evaluate_level(tile, &tile.levels[top + i], tile.begin[i])
    return 0


cdef inline void collapse(Tile* tile, int top, bint keep_top) noexcept nogil:
    """Drop what was last swept. If `keep_top`, its top nodes stay, as leaves that keep their value."""
    cdef Level* level
    cdef int i, node
    for i in range(<int>tile.begin.size()):
        level = &tile.levels[top + i]
        tile.size -= level.num_rows + level.num_nodes
        level.num_rows = level.nodes[tile.begin[i] - 1].rows_end
        if i == 0 and keep_top:
            for node in range(tile.begin[0], level.num_nodes):
                level.nodes[node].rows_end = level.num_rows
        else:
            level.num_nodes = tile.begin[i]
        tile.size += level.num_rows + level.num_nodes
