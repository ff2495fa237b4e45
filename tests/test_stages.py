"""Stages that the planner reaches only on large jobs, run directly on formulas with known answers."""

import math
import random
from fractions import Fraction
from functools import partial

import networkx as nx
import numpy as np
import pytest
from generators import bipartite, grid, mixed, regular
from oracles import brute_count
from stages import bundled_losses, log_chance, planted, prepared

import mcnf
from mcnf._core.buds import Lanes
from mcnf._core.cutset import choose_cutset
from mcnf._core.strips import NUM_STYLES, cut_into_strips
from mcnf.cuts import Cutter
from mcnf.decay import Factors
from mcnf.plans import Peeling
from mcnf.run import Run


def weighted(seed):
    clauses, weights = mixed(seed)
    return mcnf.Formula(clauses, num_vars=40, weights=weights)


@pytest.mark.parametrize("is_precise", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_bundles_narrow_the_crowns_around_the_exact_count(seed, is_precise):
    formula = weighted(seed)
    (wide, narrow), _ = bundled_losses(formula, 1e-10, is_precise=is_precise)
    assert wide.lo <= narrow.lo <= -log_chance(formula) <= narrow.hi <= wide.hi


@pytest.mark.parametrize("problem", [mcnf.independent_sets, mcnf.dominating_sets, mcnf.matchings])
@pytest.mark.parametrize(
    ("lanes", "opening"),
    [(Lanes.FLOATS_8, 5e4), (Lanes.FLOATS_16, 1e4), (Lanes.FLOATS_32, 300), (Lanes.DOUBLES_16, 300)],
)
def test_lanes_give_the_same_bits_everywhere(problem, lanes, opening, each_instruction_set):
    formula = problem(grid(7, [(0, 1), (1, 0), (1, 1)][: 2 + (problem is mcnf.independent_sets)]))
    results = each_instruction_set(lambda: bundled_losses(formula, 1e-9, opening, 1e7, lanes == Lanes.DOUBLES_16))
    (wide, narrow), used = results[0]
    assert lanes in used
    assert narrow.lo <= -log_chance(formula) <= narrow.hi
    assert narrow.width < wide.width / 3
    assert all(result == results[0] for result in results)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("opening", [1, 30, 1e4])
def test_hubs_that_need_trials_enclose_the_exact_count(seed, opening):
    formula = mcnf.vertex_covers(bipartite(16, 150, 3, seed))
    (wide, narrow), _ = bundled_losses(formula, 1e-12 / opening, opening, budget=1e7)
    assert wide.lo <= narrow.lo <= -log_chance(formula) <= narrow.hi <= wide.hi
    assert narrow.width < 1e-5


@pytest.mark.parametrize("weight", [1, 3, Fraction(4, 5)])
def test_lanes_of_doubles_narrow_past_the_rounding_of_floats(weight):
    weights = {sign * x: weight if sign < 0 else 1 for x in range(1, 31) for sign in (1, -1)}
    formula = mcnf.Formula(regular(30, 5, 2, seed=3), num_vars=30, weights=weights)
    (wide, narrow), used = bundled_losses(formula, 1e-20, opening=1e14, budget=1e9, is_precise=True)
    assert Lanes.DOUBLES_16 in used
    assert narrow.lo <= -log_chance(formula) <= narrow.hi
    assert narrow.width < 1e-10 < 1e-5 < wide.width


@pytest.mark.parametrize("kernel", [choose_cutset, *(partial(cut_into_strips, n) for n in range(NUM_STYLES))])
@pytest.mark.parametrize("width", [3, 6, 12])
@pytest.mark.parametrize("problem", [mcnf.independent_sets, mcnf.dominating_sets])
def test_a_cutset_leaves_a_narrow_remainder(problem, width, kernel):
    core, run = prepared(problem(grid(20)))
    cutset, order, widths = run.call(kernel, core.clauses, width, 400)
    start, members = core.clauses.without(cutset).csr()
    scopes = [set(clause.tolist()) for clause in np.split(members, start[1:-1])]
    for x, bound in zip(order, widths, strict=True):
        merged = set().union(*(scope for scope in scopes if x in scope)) - {x}
        scopes = [scope for scope in scopes if x not in scope] + [merged]
        assert len(merged) <= bound <= width
    assert not any(scopes)
    assert 0 < len(cutset) < 160
    assert len(run.call(kernel, core.clauses, width, 5)[0]) == 6  # it gives up


@pytest.mark.parametrize("problem", [mcnf.independent_sets, mcnf.dominating_sets])
def test_strips_cut_a_lattice_with_fewer_variables(problem):
    core, run = prepared(problem(grid(40)))
    cut = Cutter(core.whole, run).cut(1e7, 1600)
    assert len(cut.cutset) < 0.7 * len(run.call(choose_cutset, core.clauses, 16, 1600)[0])


def test_a_hub_is_peeled_before_any_method_rates_it():
    core, run = prepared(mcnf.independent_sets(grid(15) + [("hub", (i, j)) for i in range(15) for j in range(15)]))
    cut = Cutter(core.whole, run).cut(1e8, 100)
    assert core.clauses.degrees()[cut.cutset[0]] == 225


@pytest.mark.parametrize(
    ("formula", "promising"),
    [
        (mcnf.dominating_sets(grid(40)), True),
        (mcnf.Formula(regular(4000, 3, 4)), False),
        (mcnf.Formula(regular(200, 12, 4)), False),
    ],
)
def test_cuts_are_put_off_on_expanders_and_long_clauses(formula, promising):
    core, run = prepared(formula)
    assert Cutter(core.whole, run).is_promising() == promising


@pytest.mark.parametrize(("graph", "flat"), [(grid(40), True), (nx.barabasi_albert_graph(3000, 2, 1), False)])
def test_a_lattice_is_flat_and_a_scale_free_graph_is_not(graph, flat):
    core, run = prepared(mcnf.edge_covers(graph))
    assert Cutter(core.whole, run).is_flat == flat


@pytest.mark.parametrize(("arity", "degree"), [(2, 4), (5, 3)])
def test_buds_of_different_links_share_a_bundle(arity, degree):
    formula = mcnf.Formula(regular(40, arity, degree))
    assert 0 < planted(formula, 1e-11, opening=1e5).bundles.num_stems < arity * formula.num_clauses / 3
    (wide, narrow), _ = bundled_losses(formula, 1e-11, opening=1e5, budget=1e8)
    assert narrow.lo <= -log_chance(formula) <= narrow.hi
    assert narrow.width < wide.width / 10


@pytest.mark.parametrize("seed", range(20))
def test_a_forest_that_was_begun_early_grows_the_same_trees(seed):
    core, run = prepared(weighted(seed))

    def grown():
        forest = run.call(core.whole.forest, core.clauses.used()[seed % 5 :: 5].copy())
        trees = Factors(forest, run, 1e-7, 1e6)
        return trees.loss, trees.horizon

    usual = grown()
    run.call(core.whole.anticipate)
    assert grown() == usual


@pytest.mark.parametrize("seed", range(30))
def test_siblings_that_share_a_second_clause_are_bounded_together(seed):
    """If 0 is likely, a sibling's floor is far too high unless the other one is pinned."""
    rng = random.Random(seed)
    clauses = [rng.sample(range(1, 41), 4) for _ in range(14)]
    clauses += [rng.sample(clause, 2) + rng.sample(range(41, 60), seed % 2 + 1) for clause in clauses[:4]]
    weights = {sign * x: 1 if sign > 0 else 30 for x in range(1, 60) for sign in (1, -1)}
    formula = mcnf.Formula(clauses, weights=weights)
    run, clauses, loss = Run(), formula._monotone.clauses, -log_chance(formula)
    forest = run.call(Peeling(clauses, formula._monotone.priors().chances).forest, clauses.used())
    for span in (Factors(forest, run, 10.0**-n).loss for n in range(2, 9)):
        assert span.lo - 1e-9 <= loss <= span.hi + 1e-9


def test_a_long_pass_is_insured_at_a_small_price(monkeypatch):
    """A run that is stopped on the way should not be left with the bounds of its first pass."""
    formula = mcnf.Formula(regular(6000, 3, 2))
    usual = list(mcnf.refine(formula, epsilon=1e-3, method="decay"))
    monkeypatch.setattr("mcnf.pacing.LONG_PASS", 2e6)
    insured = list(mcnf.refine(formula, epsilon=1e-3, method="decay"))
    early, late = (next(b for b in run if b.log_upper - b.log_lower < 10) for run in (insured, usual))
    assert early.log_lower <= usual[-1].log_lower <= usual[-1].log_upper <= early.log_upper
    assert early.work < 0.7 * late.work
    assert insured[-1].work < 1.3 * usual[-1].work


def test_a_scout_whose_trees_are_complete_does_not_wait_for_crowns():
    part = regular(12, 3, 6, seed=1)
    clauses = [[x + 12 * copy for x in clause] for copy in range(40) for clause in part]
    with pytest.warns(mcnf.ConvergenceWarning):
        bounds = mcnf.count(clauses, epsilon=1e-16, method="decay", work_limit=1e8)
    assert bounds.status == "precision"
    assert bounds.work < 3e7
    assert bounds.log_lower <= 40 * math.log(brute_count(part, 12)) <= bounds.log_upper


def test_a_cut_whose_lead_does_not_last_is_turned_down():
    formula = mcnf.edge_covers(nx.barabasi_albert_graph(5000, 3, seed=1))
    with_cuts, without = (mcnf.count(formula, epsilon=4e-8, method=method) for method in ("auto", "decay"))
    assert with_cuts.work < 1.5 * without.work
