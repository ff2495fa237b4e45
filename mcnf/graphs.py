"""The one gate that turns any graph or set system into CSR arrays. No graph library is imported."""

import contextlib
import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcnf.arrays import AnyArray, Ints, ints, offsets
from mcnf.errors import FormulaError
from mcnf.formula import check_size


@dataclass(frozen=True)
class Hypergraph:
    """Edge e is `members[start[e]:start[e + 1]]`, as positions in `labels`."""

    start: Ints
    members: Ints
    labels: Sequence[Hashable]
    edge_labels: Sequence[Hashable] | None = None  # without them, repeated edges are one edge
    directed: bool = False


def as_hypergraph(graph: Any, vertices: Iterable[Hashable] | int | None, *, rows_are_sets: bool) -> Hypergraph:
    found = graph if isinstance(graph, Hypergraph) else _convert(graph, rows_are_sets)
    if vertices is None:
        return found
    if isinstance(vertices, (int, np.integer)):
        vertices = range(check_size(vertices))
    if not isinstance(vertices, range):
        vertices = tuple(vertices.tolist() if isinstance(vertices, np.ndarray) else vertices)
    check_size(len(vertices))
    position = dict(zip(vertices, itertools.count()))
    if len(position) < len(vertices):
        raise FormulaError("vertices: a label is repeated")
    try:
        renamed = ints(list(map(position.__getitem__, found.labels)))
    except KeyError as error:
        raise FormulaError(f"vertex {error} is in the graph but not in vertices") from None
    return Hypergraph(found.start, renamed[found.members], vertices, found.edge_labels, found.directed)


def _convert(graph: Any, rows_are_sets: bool) -> Hypergraph:
    libraries = {kind.__module__.partition(".")[0] for kind in type(graph).__mro__}
    if "networkx" in libraries and hasattr(graph, "is_multigraph"):
        edges = list(graph.edges)
        keyed = tuple(edges) if graph.is_multigraph() else None
        return from_sets([edge[:2] for edge in edges], graph.nodes, keyed, graph.is_directed())
    if "igraph" in libraries:
        names = graph.vs["name"] if "name" in graph.vs.attributes() else range(graph.vcount())
        labels = tuple(names) if len(set(names)) == len(names) else range(graph.vcount())
        ids = range(graph.ecount()) if graph.has_multiple() else None
        ends = ints(graph.get_edgelist()).ravel()
        return Hypergraph(ints(np.arange(0, len(ends) + 1, 2)), ends, labels, ids, graph.is_directed())
    if "xgi" in libraries and hasattr(graph, "nodes"):
        directed = hasattr(graph.edges, "dimembers")
        return from_sets(graph.edges.members(), graph.nodes, tuple(graph.edges), directed)
    if "scipy" in libraries:
        matrix = graph.tocoo(copy=True)
        matrix.sum_duplicates()
        return _from_matrix(matrix.nonzero(), matrix.shape, rows_are_sets)
    if "numpy" in libraries or "pandas" in libraries:
        return _from_array(np.asarray(graph), rows_are_sets)
    if isinstance(graph, (str, bytes, Mapping)) or not isinstance(graph, Iterable):
        raise TypeError(f"expected a graph, a matrix or an iterable of edges, found {graph!r:.60}")
    return from_sets(graph)


def from_sets(
    edges: Iterable[Iterable[Hashable]],
    vertices: Iterable[Hashable] = (),
    edge_labels: Sequence[Hashable] | None = None,
    directed: bool = False,
) -> Hypergraph:
    """Without `vertices`, they are those that appear, sorted if they can be."""
    rows: list[tuple[Hashable, ...]] = []
    for edge in edges:
        if isinstance(edge, (str, bytes)) or not hasattr(edge, "__iter__"):
            raise FormulaError(f"edge {len(rows) + 1}: expected a collection of vertices, found {edge!r:.60}")
        rows.append(tuple(edge))
    flat = list(itertools.chain.from_iterable(rows))
    given = tuple(vertices)
    try:
        labels = tuple(dict.fromkeys(itertools.chain(given, flat)))
    except TypeError as error:
        raise FormulaError(f"an edge holds something that is no vertex, such as edge data: {error}") from None
    if not given:
        with contextlib.suppress(TypeError):
            labels = tuple(sorted(labels))  # type: ignore[type-var]
    check_size(len(labels), len(flat))
    position = dict(zip(labels, itertools.count()))
    members = np.fromiter(map(position.__getitem__, flat), np.intc, len(flat))
    return Hypergraph(offsets(list(map(len, rows))), members, labels, edge_labels, directed)


def from_numbered(start: Ints, names: AnyArray) -> Hypergraph:
    """The vertices are the integers that appear."""
    check_size(0, len(names))
    low, high = (int(names.min()), int(names.max())) if len(names) else (0, -1)
    members: AnyArray
    if low >= 0 and high < 8 * len(names):
        present = np.zeros(high + 1, bool)
        present[names] = True
        distinct, members = np.flatnonzero(present), (np.cumsum(present, dtype=np.intc) - 1)[names]
    else:
        distinct, members = np.unique(names, return_inverse=True)
    labels = range(low, high + 1) if len(distinct) == high + 1 - low else tuple(distinct.tolist())
    return Hypergraph(start, ints(members), labels)


def _from_array(array: AnyArray, rows_are_sets: bool) -> Hypergraph:
    if array.ndim == 1 and (array.dtype == object or not array.size):
        return from_sets(array.tolist())
    if array.ndim != 2:
        raise FormulaError(f"expected an array with one edge a row, found shape {array.shape}")
    if array.dtype.kind not in "biuf":
        return from_sets(array.tolist())
    rows, columns = array.shape
    if array.dtype == bool or (columns > 2 and np.all((array == 0) | (array == 1))):
        return _from_matrix(np.nonzero(array), array.shape, rows_are_sets)
    is_adjacency = rows == columns > 2 and np.array_equal(array, array.T) and not array.diagonal().any()
    if is_adjacency or not np.all((array == np.rint(array)) & (np.abs(array) < 2**63)):
        raise FormulaError("expected vertex numbers, one edge a row; pass a weighted matrix as `matrix != 0`")
    return from_numbered(offsets(np.full(rows, columns)), array.astype(np.int64).ravel())


def _from_matrix(entries: Sequence[AnyArray], shape: tuple[int, ...], rows_are_sets: bool) -> Hypergraph:
    row, column = entries
    check_size(max(shape), 2 * len(row))
    if rows_are_sets or shape[0] != shape[1]:
        members = ints(column[np.argsort(row, kind="stable")])
        return Hypergraph(offsets(np.bincount(row, minlength=shape[0])), members, range(shape[1]), range(shape[0]))
    return Hypergraph(offsets(np.full(len(row), 2)), ints(np.stack([row, column], 1).ravel()), range(shape[0]))
