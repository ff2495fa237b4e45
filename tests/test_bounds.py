"""The contract: bounds are true, nested and repeatable, wherever a run stops."""

import itertools
import math
from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from generators import FANO, bipartite, grid, mixed, regular, unate_formulas
from hypothesis import given
from hypothesis import strategies as st
from oracles import assert_encloses, brute_count

import mcnf

pytestmark = pytest.mark.filterwarnings("ignore::mcnf.ConvergenceWarning")


def timeless(bounds):
    return replace(bounds, seconds=0)


def assert_nested_around(items, value):
    for item in items:
        assert_encloses(item, value)
    for wide, narrow in itertools.pairwise(items):
        assert wide.log_lower <= narrow.log_lower <= narrow.log_upper <= wide.log_upper


@given(
    unate_formulas(),
    st.sampled_from(["auto", "decay", "decay"]),
    st.sampled_from([0, 1e-9, 0.01, 10]),
    st.sampled_from([None, None, 0, 300, 1000, 3000, 10_000]),
)
def test_refine_encloses_brute_force(arguments, method, epsilon, work_limit):
    items = list(mcnf.refine(mcnf.Formula(**arguments), method=method, epsilon=epsilon, work_limit=work_limit))
    assert_nested_around(items, brute_count(**arguments))
    assert items[-1].converged == (items[-1].status == "converged")
    assert all(item.status == "running" for item in items[:-1])


@given(unate_formulas(), st.integers(-1, 5), st.sampled_from([None, 2000]))
def test_any_depth_encloses_brute_force(arguments, depth, work_limit):
    bounds = mcnf.count(mcnf.Formula(**arguments), depth=depth, work_limit=work_limit)
    assert_encloses(bounds, brute_count(**arguments))


@pytest.mark.parametrize("seed", range(60))
def test_trees_enclose_the_exact_count_of_larger_formulas(seed):
    clauses, weights = mixed(seed)
    formula = mcnf.Formula(clauses, num_vars=40, weights=weights)
    items = list(mcnf.refine(formula, method="decay", epsilon=1e-10, work_limit=3e7))
    assert_nested_around(items, mcnf.count(formula, epsilon=0).exact)


@pytest.mark.parametrize("seed", range(12))
def test_the_hybrid_encloses_the_exact_count(seed):
    side = 13 + seed % 3
    problem = [mcnf.independent_sets, mcnf.matchings, mcnf.edge_covers][seed % 3]
    long_edges = [[(i, j) for j in range(side)] for i in (0, 2)] if problem is mcnf.independent_sets else []
    formula = problem(grid(side) + long_edges, weights=Fraction(seed + 3, 8))
    items = list(mcnf.refine(formula, epsilon=10.0 ** -(2 + seed % 5)))
    assert_nested_around(items, mcnf.count(formula, epsilon=0).exact)
    assert items[-1].converged


def test_crowns_keep_the_bounds_true():
    clauses = regular(130, 2, 3)
    bounds = mcnf.count(clauses, method="decay", epsilon=3e-4)
    assert bounds.converged
    assert_encloses(bounds, mcnf.count(clauses, epsilon=0).exact)


@pytest.mark.parametrize(
    "clauses", [regular(1000, 2, 3), regular(600, 3, 3), regular(60, 3, 6), regular(1500, 9, 9)]
)
@pytest.mark.parametrize("limit", [{"epsilon": 1e-6, "work_limit": 1.5e8}, {"epsilon": 2}])
def test_any_number_of_threads_gives_the_same_bits(clauses, limit):
    results = {timeless(mcnf.count(clauses, threads=threads, **limit)) for threads in (1, 2, 5)}
    assert len(results) == 1


@pytest.mark.parametrize("work_limit", [1e6, 1.5e6, 2e6, 1e7])
def test_a_forest_that_threads_build_gives_the_same_bits_wherever_it_stops(work_limit):
    formula = mcnf.Formula(regular(12_000, 3, 6))
    assert len({timeless(mcnf.count(formula, threads=n, work_limit=work_limit)) for n in (1, 2, 5)}) == 1


def test_a_target_just_past_a_landing_costs_a_part_of_the_step():
    """Whole levels of this formula give widths near 0.13 and 0.017, and the second takes 30 times the work."""
    formula = mcnf.Formula(regular(3000, 8, 8))
    landing, past, far = (mcnf.count(formula, epsilon=math.expm1(width / 2)) for width in (0.14, 0.115, 0.02))
    assert past.converged
    assert past.work < 3 * landing.work
    assert far.work < 8 * landing.work  # its crowns share the work
    assert past.log_lower < far.log_estimate < past.log_upper


def test_a_last_step_goes_no_deeper_than_it_must():
    """These hubs give two landings, and then a slope. The middle of a third would take 2.7e7 ticks."""
    bounds = mcnf.count(mcnf.vertex_covers(bipartite(312, 2249, 3)), epsilon=4e-8)
    assert bounds.converged
    assert bounds.work < 2e7


def test_the_roots_with_few_branches_go_down_a_step_first():
    """A landing is at a width of 7.35."""
    formula = mcnf.Formula(regular(1500, 6, 13))
    landing, past = (mcnf.count(formula, epsilon=math.expm1(width / 2)) for width in (7.6, 7.2))
    assert past.converged
    assert landing.work < past.work < 1.6 * landing.work


def test_bundles_turn_to_doubles_where_floats_would_fall_short():
    formula = mcnf.Formula(regular(930, 10, 5))
    coarse, fine = (mcnf.count(formula, epsilon=math.expm1(width / 2)) for width in (1e-5, 2e-7))
    assert fine.converged
    assert fine.work < 30 * coarse.work
    assert coarse.log_lower < fine.log_estimate < coarse.log_upper


def test_lanes_of_doubles_reach_a_landing_that_floats_would_miss():
    """To try floats first takes twice the work."""
    formula = mcnf.Formula(regular(3000, 12, 4))
    coarse, fine = (mcnf.count(formula, epsilon=math.expm1(width / 2)) for width in (1e-6, 3e-9))
    assert fine.converged
    assert fine.work < 6 * coarse.work
    assert coarse.log_lower < fine.log_estimate < coarse.log_upper


@pytest.mark.parametrize("epsilon", [1e-8, 3e-9, 1e-9])
def test_long_clauses_of_degree_two_go_down_stairs(epsilon):
    bounds = mcnf.count(regular(9000, 9, 2), epsilon=epsilon)
    assert bounds.converged
    assert bounds.work < 1.5e7


def test_a_lattice_is_not_taken_for_stairs():
    formula = mcnf.dominating_sets(nx.grid_graph((15, 8, 5), periodic=True))
    bounds = mcnf.count(formula, epsilon=0.015)
    assert bounds.converged
    assert bounds.work < 7e7


def test_bundles_below_hubs_do_not_run_far_past_the_target():
    bounds = mcnf.count(mcnf.vertex_covers(bipartite(450, 1300, 5, seed=1)), epsilon=0.005)
    assert 0.001 < bounds.epsilon <= 0.005
    assert bounds.work < 3e7


@pytest.mark.parametrize(("hubs", "others", "degree"), [(227, 2274, 5), (260, 1440, 5), (330, 3450, 4)])
def test_hubs_of_high_degree_stake_no_more_than_they_need(hubs, others, degree):
    bounds = mcnf.count(mcnf.vertex_covers(bipartite(hubs, others, degree)), epsilon=1e-6)
    assert bounds.converged
    assert bounds.work < 3e7


def test_every_instruction_set_gives_the_same_bits(each_instruction_set):
    results = each_instruction_set(lambda: timeless(mcnf.count(regular(300, 3, 4), work_limit=1e8)))
    assert len(set(results)) == 1


def test_epsilon_means_what_it_says():
    bounds = mcnf.count(regular(300, 3, 3), epsilon=0.05)
    assert bounds.converged
    assert 0 < bounds.epsilon <= 0.05
    assert float(bounds.upper / bounds.estimate) - 1 == pytest.approx(bounds.epsilon)
    assert bounds.log_upper - bounds.log_lower <= 2 * math.log(1.05)


def test_a_large_lattice_agrees_with_the_hard_square_constant():
    """OEIS A085850. The count on a torus is its power, up to an exponentially small error."""
    side = 60
    edges = [
        ((i, j), ((i + a) % side, (j + 1 - a) % side)) for i in range(side) for j in range(side) for a in (0, 1)
    ]
    bounds = mcnf.count(mcnf.independent_sets(edges), work_limit=1e8)
    assert bounds.log_lower < side**2 * math.log(1.5030480824753323) < bounds.log_upper < bounds.log_lower + 60


def test_hubs_and_long_clauses_fold_away():
    size = 200_000
    star = mcnf.count([[1, x] for x in range(2, size + 2)], epsilon=1e-6)
    long = mcnf.count([range(1, size + 1)], epsilon=1e-6)
    for bounds in (star, long):
        assert bounds.converged
        assert bounds.work < 100 * size
        assert bounds.log_estimate == pytest.approx(size * math.log(2), abs=1e-5)


def test_results_print_at_any_size():
    bounds = mcnf.count(mcnf.Formula([[1, 2]], num_vars=100_000), epsilon=0)
    assert bounds.exact == 3 << 99_998
    assert repr(bounds) == "Bounds([7.49251e+30102, 7.49252e+30102], exact)"
    tiny = mcnf.count(mcnf.Formula([[1], [2]], weights={1: 1e-200, -1: 1, 2: 1e-200, -2: 1}))
    assert f"{tiny.estimate:.3e}" == "1.000e-400"


def test_a_large_sparse_formula_is_cut_first_and_keeps_its_count():
    """A ring of a ladder has (1 + sqrt 2)^n + (1 - sqrt 2)^n + (-1)^n independent sets, OEIS A051927."""
    rungs = 50_001
    edges = [(2 * i, 2 * i + 1) for i in range(rungs)] + [(x, (x + 2) % (2 * rungs)) for x in range(2 * rungs)]
    first = next(mcnf.refine(mcnf.independent_sets(edges)))
    assert first.converged
    assert first.log_lower < rungs * math.log(1 + math.sqrt(2)) < first.log_upper


def test_a_large_formula_in_no_order_keeps_its_count():
    """It is many Fano planes, each with 64 models."""
    copies, rng = 40_000, np.random.default_rng(0)
    names = rng.permutation(7 * copies).reshape(copies, 7)
    clauses = rng.permutation(names[:, np.array(FANO) - 1].reshape(-1, 3))
    formula = mcnf.Formula.from_csr(3 * np.arange(7 * copies + 1), clauses.ravel(), num_vars=7 * copies)
    bounds = mcnf.count(formula, method="decay", epsilon=1e-4, time_limit=None)
    assert bounds.converged
    assert bounds.log_lower < copies * math.log(64) < bounds.log_upper
