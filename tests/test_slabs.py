"""Bounds from slabs of a bipartite graph."""

import math
import random
from fractions import Fraction

import networkx as nx
import pytest
from generators import grid
from oracles import brute_count
from stages import levels_of, log_chance, slab_losses

import mcnf

PROBLEMS = [mcnf.independent_sets, mcnf.matchings]
SHAPES = [(4, 2), (5, 2), (5, 5), (6, 2), (7, 3), (9, 2), (11, 4)]


def layered(rng, depth, most):
    """Edges between neighbouring layers, in no order. It may well fall apart."""
    layers = [[(level, i) for i in range(rng.randint(1, most))] for level in range(depth)]
    edges = [(x, y) for i in range(depth - 1) for x in layers[i] for y in layers[i + 1] if rng.random() < 0.65]
    return rng.sample(edges, len(edges))


@pytest.mark.parametrize("seed", range(20))
def test_bounds_hold_against_brute_force(seed):
    rng = random.Random(seed)
    graph = nx.convert_node_labels_to_integers(nx.Graph([*layered(rng, 7, 2), ("a", "b")]), 1)
    weights = {x: Fraction(rng.randint(1, 19), 20) for x in graph}
    weights |= {-x: 1 - weight for x, weight in weights.items()}
    loss = -math.log(brute_count(list(graph.edges), len(graph), weights))
    for span in slab_losses(mcnf.Formula(graph.edges, weights=weights), SHAPES[:4]):
        assert span.lo <= loss <= span.hi


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("problem", PROBLEMS)
def test_bounds_hold_against_exact_counts(problem, seed):
    rng = random.Random(seed)
    edges, scale = layered(rng, 25, 3), rng.choice([0, 2, 12])
    elements = edges if problem is mcnf.matchings else nx.Graph(edges)
    formula = problem(edges, weights={each: 2.0 ** rng.randint(-scale, scale) for each in elements})
    loss = -log_chance(formula)
    assert all(span.lo <= loss <= span.hi for span in slab_losses(formula, SHAPES))


@pytest.mark.parametrize("problem", PROBLEMS)
def test_thicker_slabs_are_narrower(problem):
    formula = problem(grid(11))
    thin, thick, whole = slab_losses(formula, [(6, 2), (14, 3), (30, 1)])
    assert thin.width > 30 * thick.width > 1e6 * whole.width
    assert thin.lo < thick.lo < whole.lo <= -log_chance(formula) <= whole.hi < thick.hi < thin.hi


@pytest.mark.parametrize(
    "formula",
    [
        mcnf.independent_sets(nx.cycle_graph(41)),
        mcnf.independent_sets([*grid(9), ((7, 7), (8, 8))]),
        mcnf.matchings([*grid(9), ((0, 0), (4, 4))]),
        mcnf.edge_covers(grid(9)),
        mcnf.hitting_sets([*grid(9), ((8, 8), "a", "b")]),
    ],
)
def test_other_formulas_have_no_levels(formula):
    assert not len(levels_of(formula))


@pytest.mark.parametrize(
    ("problem", "constant", "epsilon"),
    [(mcnf.independent_sets, 1.5030480824753323, 1e-3), (mcnf.matchings, 1.940215351, 1e-2)],
)
def test_the_lattice_constant_comes_out(problem, constant, epsilon):
    """Of hard squares (OEIS A085850), and of monomers and dimers. The log of a count is all but quadratic."""
    a, b, c = (mcnf.count(problem(grid(side)), epsilon=epsilon, work_limit=1e8) for side in (20, 30, 40))
    assert all(bounds.converged for bounds in (a, b, c))
    lo, hi = a.log_lower - 2 * b.log_upper + c.log_lower, a.log_upper - 2 * b.log_lower + c.log_upper
    assert lo < 200 * math.log(constant) < hi


def test_threads_do_not_change_the_bits():
    formula = mcnf.independent_sets(grid(60))
    one, three = (mcnf.count(formula, epsilon=0.05, threads=n) for n in (1, 3))
    assert (one.log_lower, one.log_upper, one.work) == (three.log_lower, three.log_upper, three.work)
    assert one.work < 2e7


@pytest.mark.parametrize("side", range(17, 24))
def test_slabs_that_hold_most_of_a_small_lattice_are_still_counted_lengthwise(side):
    assert mcnf.count(mcnf.vertex_covers(grid(side)), epsilon=1e-4, work_limit=1.2e7).converged


def test_a_narrow_graph_is_counted_whole():
    """A ladder's independent sets obey a(n) = 2 a(n - 1) + a(n - 2), OEIS A001333."""
    rungs = 20_000
    bounds = mcnf.count(mcnf.independent_sets(nx.ladder_graph(rungs)))
    assert bounds.epsilon < 1e-8
    assert bounds.log_lower < (rungs + 1) * math.log(1 + math.sqrt(2)) - math.log(2) < bounds.log_upper


def test_more_work_gives_narrower_bounds_that_hold():
    formula = mcnf.independent_sets(grid(60))
    narrow, widths = mcnf.count(formula, epsilon=0.01), []
    for limit in (1e6, 3e6, 1e7, 3e7):
        with pytest.warns(mcnf.ConvergenceWarning, match="work_limit"):
            bounds = mcnf.count(formula, epsilon=1e-6, work_limit=limit)
        assert max(bounds.log_lower, narrow.log_lower) <= min(bounds.log_upper, narrow.log_upper)
        assert bounds.work < 1.2 * limit
        widths.append(bounds.log_upper - bounds.log_lower)
    assert widths == sorted(widths, reverse=True)
    assert widths[-1] < 0.1


def test_weights_beyond_the_range_of_tables_leave_true_bounds():
    """The two largest independent sets outweigh all others."""
    with pytest.warns(mcnf.ConvergenceWarning):
        bounds = mcnf.count(mcnf.independent_sets(grid(40), weights=2**40), work_limit=1e7)
    assert bounds.log_lower < (800 * 40 + 1) * math.log(2) < bounds.log_upper


def test_slabs_that_do_not_fit_leave_the_job_to_trees():
    formula = mcnf.independent_sets(grid(40))
    by_slabs, by_trees = (mcnf.count(formula, epsilon=20, memory_limit=limit) for limit in (None, 100))
    assert by_trees.work > 3 * by_slabs.work
    assert max(by_slabs.log_lower, by_trees.log_lower) <= min(by_slabs.log_upper, by_trees.log_upper)
