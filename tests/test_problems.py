import itertools
import math
from fractions import Fraction

import igraph
import networkx as nx
import numpy as np
import pytest
import scipy.sparse
import xgi
from hypothesis import given
from hypothesis import strategies as st

import mcnf
from mcnf import FormulaError
from mcnf.problems import PROBLEMS

DEFINITIONS = {
    "independent-sets": lambda chosen, vertices, edges: not any(edge <= chosen for edge in edges),
    "vertex-covers": lambda chosen, vertices, edges: all(edge & chosen for edge in edges),
    "hitting-sets": lambda chosen, vertices, edges: all(edge & chosen for edge in edges),
    "dominating-sets": lambda chosen, vertices, edges: chosen.union(*(e for e in edges if e & chosen)) == vertices,
    "matchings": lambda chosen, vertices, edges: not any(a & b for a, b in itertools.combinations(chosen, 2)),
    "edge-covers": lambda chosen, vertices, edges: set().union(*chosen) == vertices,
}


def exact(formula):
    return mcnf.count(formula).exact


@pytest.mark.parametrize("name", PROBLEMS)
@given(st.lists(st.frozensets(st.sampled_from("abcde"), max_size=3), max_size=6))
def test_each_problem_counts_what_it_says(name, edges):
    elements = list(dict.fromkeys(edges)) if name in ("matchings", "edge-covers") else list("abcde")
    weights = {element: Fraction(i + 1, 3) for i, element in enumerate(elements)}
    subsets = (set(c) for size in range(len(elements) + 1) for c in itertools.combinations(elements, size))
    valid = [chosen for chosen in subsets if DEFINITIONS[name](chosen, set("abcde"), edges)]
    formula = PROBLEMS[name](edges, vertices="abcde", weights=weights)
    assert exact(formula) == sum(math.prod(weights[element] for element in chosen) for chosen in valid)


@pytest.mark.parametrize("name", sorted(PROBLEMS.keys() - {"hitting-sets"}))
def test_every_kind_of_input_gives_the_same_count(name):
    graph = nx.petersen_graph()
    edges, matrix = list(graph.edges), nx.to_scipy_sparse_array(graph)
    inputs = [
        graph,
        nx.relabel_nodes(graph, str),
        igraph.Graph(edges),
        xgi.Hypergraph(edges),
        iter(edges),
        edges + [edge[::-1] for edge in edges],
        np.array(edges) * 1000,
        np.array(edges, float),
        matrix,
        scipy.sparse.triu(matrix),
        matrix.toarray(),
        scipy.sparse.csr_matrix(nx.incidence_matrix(graph).T),
    ]
    assert {exact(PROBLEMS[name](each)) for each in inputs} == {exact(PROBLEMS[name](edges))}


def test_the_rows_of_a_square_matrix_are_sets_only_for_hitting_sets():
    matrix = scipy.sparse.csr_array([[1, 1, 0], [0, 0, 1], [0, 0, 1]])
    assert exact(mcnf.hitting_sets(matrix)) == 3
    assert exact(mcnf.vertex_covers(matrix)) == 2


def test_isolated_vertices_and_loops():
    assert exact(mcnf.independent_sets([(0, 1)], vertices=3)) == 6
    assert exact(mcnf.dominating_sets([(0, 1)], vertices=3)) == 3
    assert exact(mcnf.edge_covers([(0, 1)], vertices=3)) == 0
    looped = [(0, 0), (0, 1)]
    assert [exact(f(looped)) for f in (mcnf.independent_sets, mcnf.matchings, mcnf.edge_covers)] == [2, 2, 2]


def test_multigraphs_keep_their_parallel_edges():
    edges = [(0, 1), (0, 1), (1, 2)]
    assert exact(mcnf.matchings(edges)) == 3
    assert exact(mcnf.matchings(nx.MultiGraph(edges))) == exact(mcnf.matchings(igraph.Graph(edges))) == 4


def test_direction_is_refused_where_it_would_matter():
    assert exact(mcnf.independent_sets(nx.DiGraph([(0, 1)]))) == 3
    with pytest.raises(FormulaError, match="undirected"):
        mcnf.dominating_sets(nx.DiGraph([(0, 1)]))


def test_labels_and_weights_are_the_users_own():
    formula = mcnf.matchings([("a", "b"), ("b", "c")], weights={("c", "b"): 5})
    assert formula.labels == (("a", "b"), ("b", "c"))
    assert exact(formula.condition({("b", "c"): True})) == 5


@pytest.mark.parametrize(
    ("graph", "options", "cause"),
    [
        (["ab", "bc"], {}, "edge 1"),
        ([(0, 1, {"weight": 2})], {}, "edge data"),
        (np.array([[0, 1, 0.5]]), {}, "vertex numbers"),
        (np.array([[0, 2, 3], [2, 0, 0], [3, 0, 0]]), {}, "weighted matrix"),
        ([(0, 5)], {"vertices": 3}, "not in vertices"),
        ([(0, 1)], {"weights": {"0": 2}}, "no vertex"),
    ],
)
def test_ambiguous_graphs_are_refused(graph, options, cause):
    with pytest.raises(FormulaError, match=cause):
        mcnf.independent_sets(graph, **options)
