"""Graph and hypergraph files with numbered vertices: PACE, hMETIS and METIS."""

import numpy as np

from mcnf.arrays import ints, offsets
from mcnf.errors import ParseError
from mcnf.formats.header import Header, check_counts
from mcnf.formats.text import Table
from mcnf.graphs import Hypergraph


def _hypergraph(edges: Table, num_vertices: int, distinct: bool = False) -> Hypergraph:
    edges.require_range(1, num_vertices, f"a vertex from 1 to {num_vertices}")
    edge_labels = range(1, len(edges.lines) + 1) if distinct else None
    return Hypergraph(edges.start, ints(edges.values) - 1, range(1, num_vertices + 1), edge_labels)


def read_pace(text: str, header: Header) -> Hypergraph:
    table = Table.of(text, edge_prefix=True)
    table.require_comments(header.line, ("c", "n ", "n\t"))
    body = header.body(table)
    if header.kind in ("hs", "htd"):
        body.require_count(header.num_rows, "sets", header.line)
        return _hypergraph(body.without_leading(header.kind == "htd"), header.num_vars, distinct=True)
    body.require_rows(body.sizes == 2, "an edge of two vertices")
    graph = _hypergraph(body, header.num_vars)
    # Files that list each edge both ways count either the lines or the edges.
    if len(body.lines) != 2 * header.num_rows or not _is_symmetric(graph):
        body.require_count(header.num_rows, "edges", header.line)
    return graph


def _is_symmetric(graph: Hypergraph) -> bool:
    first, second = graph.members[0::2].astype(np.int64), graph.members[1::2].astype(np.int64)
    return np.array_equal(np.sort(first << 32 | second), np.sort(second << 32 | first))


def _bare_header(text: str, layout: str, most: int, codes: tuple[int, ...]) -> tuple[Table, int, list[int]]:
    """The rows after the first, the first's line, and its numbers, with 0 for those left out."""
    table = Table.of(text)
    if not len(table.lines):
        raise ParseError(f"expected the header '{layout}', found no numbers")
    head, line = table.rows(0, 1), int(table.lines[0])
    numbers = [*head.values[:5].tolist(), 0, 0]
    valid = 2 <= len(head.values) <= most and min(numbers) >= 0 and numbers[2] in codes
    head.require_rows(np.array([valid]), f"the header '{layout}'")
    table.require_comments(line, ("%",))
    return table.rows(1), line, numbers


def read_hmetis(text: str) -> Hypergraph:
    body, line, (num_edges, num_vertices, code, *_) = _bare_header(text, "edges vertices [fmt]", 3, (0, 1, 10, 11))
    check_counts(num_vertices, num_edges, line)
    body.require_count(num_edges + num_vertices * (code >= 10), "lines", line)
    vertex_weights = body.rows(num_edges)
    vertex_weights.require_rows(vertex_weights.sizes == 1, "one vertex weight")
    return _hypergraph(body.rows(0, num_edges).without_leading(code % 10), num_vertices, distinct=True)


def read_metis(text: str) -> Hypergraph:
    codes = (0, 1, 10, 11, 100, 101, 110, 111)
    body, line, (num_vertices, num_edges, code, loads, *_) = _bare_header(text, "vertices edges [fmt]", 4, codes)
    check_counts(num_vertices, 2 * num_edges, line)
    comments = [number for number, _ in body.others if number > line]
    vertex = body.lines - line - np.searchsorted(comments, body.lines)
    body.require_rows(vertex <= num_vertices, f"only {num_vertices} lines, since a blank one is a vertex too")
    body = body.without_leading(code // 100 + (code // 10 % 10) * max(loads, 1))
    if code % 10:
        body.require_rows(body.sizes % 2 == 0, "pairs of a neighbour and a weight")
        body = body.keeping(np.arange(len(body.values)) % 2 == 0)
    ends = np.stack([np.repeat(ints(vertex - 1), body.sizes), _hypergraph(body, num_vertices).members], 1)
    body.require_count(2 * num_edges, "ends of edges", line, len(ends))
    graph = Hypergraph(ints(np.arange(0, ends.size + 1, 2)), ends.ravel(), range(1, num_vertices + 1))
    if not _is_symmetric(graph):
        raise ParseError("an edge is listed at one end only; a blank line counts as an isolated vertex", line)
    once = ends.compress(ends[:, 0] <= ends[:, 1], axis=0)
    return Hypergraph(offsets(np.full(len(once), 2)), once.ravel(), graph.labels)
