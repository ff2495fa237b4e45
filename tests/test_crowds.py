"""Bounds that need no decay of correlations: tilted processes, bicliques, and chordal folding."""

import math
import random
from fractions import Fraction
from itertools import chain, combinations

import networkx as nx
import pytest
from generators import regular
from oracles import assert_encloses, brute_count, width
from stages import crowd_losses, log_chance

import mcnf

pytestmark = pytest.mark.filterwarnings("ignore::mcnf.ConvergenceWarning")


def random_clauses(rng, num_vars, arities, count):
    return [rng.sample(range(1, num_vars + 1), rng.choice(arities)) for _ in range(count)]


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("arities", [[2], [3], [2, 3, 6]])
def test_bounds_hold_against_brute_force(arities, seed):
    rng = random.Random(seed)
    clauses = random_clauses(rng, 8, arities, rng.randint(1, 25))
    weights = {x: Fraction(rng.randint(1, 19), 20) for x in range(1, 9)}
    weights |= {-x: 1 - weight for x, weight in weights.items()}
    loss = -math.log(brute_count(clauses, 8, weights))
    for span in chain(*crowd_losses(mcnf.Formula(clauses, num_vars=8, weights=weights))):
        assert span.lo <= loss <= span.hi


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("arities", [[2], [3], [4, 5], [2, 3, 9]])
def test_bounds_hold_against_exact_counts(arities, seed):
    rng = random.Random(seed)
    scale = rng.choice([0, 2, 8, 45])
    weights = {sign * x: 2.0 ** rng.randint(-scale, scale) for x in range(1, 21) for sign in (1, -1)}
    formula = mcnf.Formula(random_clauses(rng, 20, arities, rng.randint(5, 150)), num_vars=20, weights=weights)
    loss = -log_chance(formula)
    assert all(span.lo <= loss <= span.hi for span in chain(*crowd_losses(formula, 8)))


@pytest.mark.parametrize("scale", [0, 2, 10])
def test_bounds_hold_on_every_graph_of_up_to_six_vertices(scale):
    rng = random.Random(scale)
    for graph in filter(nx.number_of_edges, nx.graph_atlas_g()[:209]):
        formula = mcnf.independent_sets(graph, weights={x: 2.0 ** rng.uniform(-scale, scale) for x in graph})
        loss = -log_chance(formula)
        assert all(spans[-1].lo <= loss <= spans[-1].hi for spans in crowd_losses(formula, 10))


@pytest.mark.parametrize(("a", "b"), [(1, 1), (1, 9), (4, 4), (3, 30), (40, 50)])
def test_the_bound_of_a_biclique_is_its_count(a, b):
    *_, spans = crowd_losses(mcnf.independent_sets(nx.complete_bipartite_graph(a, b)))
    loss = (a + b) * math.log(2) - math.log(2**a + 2**b - 1)
    assert all(loss - 1e-3 < span.lo <= loss for span in spans)


@pytest.mark.parametrize("size", [3, 10, 64, 65, 150])
def test_both_chordal_bounds_of_a_band_are_its_count(size):
    """Each vertex is joined to the next few. The last one is in the set or not."""
    counts = [1] * size
    for _ in range(400):
        counts.append(counts[-1] + counts[-size])
    band = [(x, y) for x in range(400) for y in range(x + 1, min(x + size, 400))]
    ((span,), *_), loss = crowd_losses(mcnf.independent_sets(band), 1), 400 * math.log(2) - math.log(counts[-1])
    assert loss - 1e-3 < span.lo <= loss <= span.hi < loss + 1e-3


@pytest.mark.parametrize("seed", range(10))
def test_bounds_hold_on_graphs_with_many_cliques(seed):
    graph, rng = nx.random_geometric_graph(70, 0.2 + seed / 30, seed=seed), random.Random(seed)
    formula = mcnf.independent_sets(graph, weights={x: 2.0 ** rng.randint(-seed, seed) for x in graph})
    loss = -log_chance(formula)
    assert all(span.lo <= loss <= span.hi for span in chain(*crowd_losses(formula)))


def test_the_matchings_of_a_complete_graph():
    """They are counted by the telephone numbers, OEIS A000085."""
    numbers = [1, 1]
    for size in range(2, 41):
        numbers.append(numbers[-1] + (size - 1) * numbers[-2])
    bounds = mcnf.count(mcnf.matchings(nx.complete_graph(40)), work_limit=1e7)
    assert_encloses(bounds, numbers[-1])
    assert width(bounds) < 20


def test_sweeps_narrow_the_bound_of_an_irregular_graph():
    *_, spans = crowd_losses(mcnf.independent_sets(nx.barabasi_albert_graph(200, 8, seed=0)))
    assert spans[-1].lo > 1.1 * spans[0].lo


def test_the_priced_process_loses_nothing_on_disjoint_clauses():
    _, spans = crowd_losses(mcnf.Formula([[1, 2, 3], [4, 5, 6, 7, 8]]))
    assert spans[-1].hi == pytest.approx(-math.log(7 / 8 * 31 / 32), rel=1e-5)


@pytest.mark.parametrize(("arity", "degree", "gain"), [(2, 20, 1.5), (3, 18, 1.15), (5, 40, 1.3)])
def test_a_crowded_formula_is_narrower_than_by_trees_alone(arity, degree, gain):
    formula = mcnf.Formula(regular(300, arity, degree))
    both, trees = (mcnf.count(formula, method=method, work_limit=1e7) for method in ("auto", "decay"))
    assert gain * width(both) < width(trees)
    assert both.log_lower < mcnf.estimate(formula, epsilon=0.5).log_estimate < both.log_upper


def test_all_small_sets_of_many_variables():
    """Fewer than four of them are 0."""
    formula = mcnf.Formula(combinations(range(1, 35), 4))
    assert_encloses(mcnf.count(formula, epsilon=300), sum(math.comb(34, size) for size in range(4)))


def test_threads_do_not_change_the_bits():
    formula = mcnf.Formula(regular(400, 2, 16))
    one, three = (mcnf.count(formula, epsilon=math.expm1(45), threads=n) for n in (1, 3))
    assert (one.log_lower, one.log_upper, one.work) == (three.log_lower, three.log_upper, three.work)
    assert one.work < 3e6


def test_a_vertex_of_next_to_no_weight_is_no_obstacle():
    graph = nx.random_regular_graph(12, 40, seed=0)
    formula = mcnf.independent_sets(graph, weights=dict.fromkeys(graph, 1) | {0: Fraction(1, 2**2000)})
    loss = -log_chance(formula)
    chordal, *others = crowd_losses(formula)
    assert all(span.lo <= loss <= span.hi for span in chain(chordal, *others))
    assert chordal[0].width < loss / 2


def test_weights_beyond_their_range_leave_true_bounds():
    """The graph has one largest independent set, which outweighs all others."""
    graph = nx.disjoint_union_all([nx.complete_bipartite_graph(20, 30)] * 20)
    graph.remove_edges_from([(50 * part + x, 50 * part + 20 + x) for part in range(20) for x in range(20)])
    bounds = mcnf.count(mcnf.independent_sets(graph, weights=2**200), work_limit=5e6)
    assert bounds.log_lower <= 600 * 200 * math.log(2) * (1 + 1e-12)
    assert bounds.log_upper >= 600 * 200 * math.log(2) * (1 - 1e-12)
