"""Counting problems on graphs and hypergraphs, as formulas.

A variable is true when its element is in the set, and every set counts, not only the minimal or maximal
ones. A set weighs the product of its members' `weights`: one number, or a mapping in which a missing
element weighs 1. `vertices` lists all the labels, in order and with the isolated ones, or is their number.
docs/problems.md has the conventions for loops, parallel edges, directions and matrices.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from mcnf._core.clauses import from_csr
from mcnf.arrays import AnyArray, Ints, ints, offsets, spread
from mcnf.errors import FormulaError
from mcnf.formula import Formula, assemble, check_size
from mcnf.graphs import Hypergraph, as_hypergraph
from mcnf.weights import Weight, weight_table

type Vertices = Iterable[Hashable] | int | None
type Weights = Weight | Mapping[Any, Weight] | None


def independent_sets(graph: Any, *, vertices: Vertices = None, weights: Weights = None) -> Formula:
    """Sets of vertices that contain no whole edge.

    >>> from mcnf import count
    >>> count(independent_sets([("a", "b"), ("b", "c")], weights=2)).exact
    Fraction(11, 1)
    """
    found = as_hypergraph(graph, vertices, rows_are_sets=False)
    return _formula(found.start, -1 - found.members, found.labels, weights)


def vertex_covers(graph: Any, *, vertices: Vertices = None, weights: Weights = None) -> Formula:
    """Sets of vertices that meet every edge."""
    found = as_hypergraph(graph, vertices, rows_are_sets=False)
    return _formula(found.start, 1 + found.members, found.labels, weights)


def hitting_sets(graph: Any, *, vertices: Vertices = None, weights: Weights = None) -> Formula:
    """Sets of elements that meet every given set. The rows of a matrix are the sets, even if it is square."""
    return vertex_covers(as_hypergraph(graph, vertices, rows_are_sets=True), weights=weights)


def dominating_sets(graph: Any, *, vertices: Vertices = None, weights: Weights = None) -> Formula:
    """Sets of vertices that contain each vertex or one that shares an edge with it."""
    found = _undirected(graph, vertices)
    first, second = _pairs(found.start, found.members)
    own = np.arange(len(found.labels), dtype=np.intc)
    around = _transpose(np.concatenate([own, first, second]), np.concatenate([own, second, first]), len(own))
    return _formula(around[0], 1 + around[1], found.labels, weights)


def matchings(graph: Any, *, vertices: Vertices = None, weights: Weights = None) -> Formula:
    """Sets of edges no two of which share a vertex. Variables, and `weights`, are keyed by edge."""
    labels, start, edges, loops = _stars(_undirected(graph, vertices))
    pairs = np.stack(_pairs(start, edges), 1).ravel()
    clauses = offsets(np.concatenate([np.full(len(pairs) // 2, 2), np.ones(len(loops), int)]))
    return _formula(clauses, -1 - np.concatenate([pairs, loops]), labels, weights, by_edge=True)


def edge_covers(graph: Any, *, vertices: Vertices = None, weights: Weights = None) -> Formula:
    """Sets of edges that touch every vertex. Variables, and `weights`, are keyed by edge."""
    labels, start, edges, _ = _stars(_undirected(graph, vertices))
    return _formula(start, 1 + edges, labels, weights, by_edge=True)


PROBLEMS: dict[str, Callable[..., Formula]] = {
    problem.__name__.replace("_", "-"): problem
    for problem in (independent_sets, vertex_covers, hitting_sets, dominating_sets, matchings, edge_covers)
}


def _undirected(graph: Any, vertices: Vertices) -> Hypergraph:
    found = as_hypergraph(graph, vertices, rows_are_sets=False)
    if found.directed:
        raise FormulaError("direction would matter for this problem; make the graph undirected first")
    return found


def _transpose(rows: AnyArray, values: AnyArray, count: int) -> tuple[Ints, Ints]:
    """Group values by row."""
    start, entries = from_csr(ints(np.arange(len(rows) + 1)), ints(rows), count).transposed()
    return start, ints(values[entries])


def _pairs(start: Ints, members: Ints) -> tuple[Ints, Ints]:
    """Every pair of entries that share a row."""
    sizes = np.diff(start).astype(np.int64)
    if np.all(sizes == 2):
        return members[0::2], members[1::2]
    check_size(0, int((sizes * (sizes - 1)).sum()))
    later = np.repeat(start[1:], sizes) - np.arange(len(members)) - 1
    ends = offsets(later)
    first = spread(ends)
    return members[first], members[first + 1 + np.arange(len(first)) - ends[first]]


def _stars(graph: Hypergraph) -> tuple[Sequence[Hashable], Ints, Ints, AnyArray]:
    """The labels of the distinct edges, the edges at each vertex as CSR, and the loops."""
    start, members = from_csr(graph.start, graph.members, len(graph.labels)).csr()
    is_loop = (np.diff(graph.start) == 2) & (np.diff(start) == 1)
    labels, kept = graph.edge_labels, np.ones(len(start) - 1, bool)
    if labels is None:
        kept[:] = False
        kept[_first_occurrences(start, members)] = True
        labels = _edge_tuples(graph, kept)
    edge = spread(start)
    stars = _transpose(members[kept[edge]], (np.cumsum(kept) - 1)[edge[kept[edge]]], len(graph.labels))
    return labels, *stars, np.flatnonzero(is_loop[kept])


def _by_size(start: Ints, members: Ints) -> Iterable[tuple[AnyArray, AnyArray]]:
    """For each size, the rows that have it and a matrix of their members."""
    sizes = np.diff(start)
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes == size)
        yield rows, members[start[rows, None] + np.arange(size)]


def _first_occurrences(start: Ints, members: Ints) -> AnyArray:
    found = [np.empty(0, int)]
    for rows, matrix in _by_size(start, members):
        order = np.lexsort(matrix.T) if matrix.size else np.arange(len(rows))
        found.append(rows[order[np.append(True, np.any(matrix[order[1:]] != matrix[order[:-1]], axis=1))]])
    return np.concatenate(found)


def _edge_tuples(graph: Hypergraph, kept: AnyArray) -> tuple[Hashable, ...]:
    names = np.fromiter(graph.labels, object, len(graph.labels))
    tuples = np.empty(len(kept), object)
    for rows, matrix in _by_size(graph.start, graph.members):
        edges = zip(*names[matrix.T].tolist(), strict=True) if matrix.size else [()] * len(rows)
        tuples[rows] = np.fromiter(edges, object, len(rows))
    return tuple(tuples[kept].tolist())


def _formula(
    start: Ints, literals: AnyArray, labels: Sequence[Hashable], weights: Any, by_edge: bool = False
) -> Formula:
    if weights is None:
        return assemble(start, ints(literals), labels)
    if not hasattr(weights, "keys"):
        table = np.repeat(weight_table([[1, weights]], 1), len(labels), axis=0)
        return assemble(start, ints(literals), labels, table)
    position = {label: i for i, label in enumerate(labels)}
    for label, i in list(position.items()) if by_edge else ():
        if isinstance(label, tuple):
            position.setdefault(frozenset(label), i)
            position.setdefault((*label[1::-1], *label[2:]), i)
    rows = np.ones((len(labels), 2), object)
    given: dict[int, Any] = {}
    for label, weight in weights.items():
        if label not in position:
            raise FormulaError(f"weights: the graph has no {'edge' if by_edge else 'vertex'} {label!r}")
        if given.setdefault(position[label], weight) not in (weight,):
            raise FormulaError(f"weights: edge {label!r} has two different weights")
        rows[position[label], 1] = weight
    return assemble(start, ints(literals), labels, weight_table(rows, len(labels)))
