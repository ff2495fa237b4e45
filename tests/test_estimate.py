import itertools
import math
import random
import warnings
from decimal import Decimal, localcontext

import networkx as nx
import numpy as np
import pytest
from generators import grid, mixed, regular
from test_exact import antichains

import mcnf
from mcnf.ramps import Lifts


@pytest.mark.parametrize("sweeps", [1, 32, 500])
@pytest.mark.parametrize("shadow", [0, 0.3, 1000])
@pytest.mark.parametrize("heights", [[0.7, 0.7], [0, 1e-9, 0.01, 3], [1e-30, 3e-30], [0.5, 40, 5000]])
def test_every_ramp_ends_at_its_height(heights, shadow, sweeps):
    ramps = Lifts(np.array(heights), lambda amounts: np.full_like(amounts, shadow * amounts.mean())).ramps(sweeps)
    assert ramps.steps.max() <= sweeps
    with localcontext(prec=80):
        for x, height in enumerate(heights):
            lift, stride = (Decimal(ramps.units[each[x]]).exp() for each in (ramps.lifts, ramps.strides))
            weight = Decimal(ramps.firsts[x]).exp() - 1
            for _ in range(int(ramps.steps[x])):
                weight = (1 + weight * lift) * stride - 1
            assert float((1 + weight).ln()) == pytest.approx(height, rel=1e-9, abs=0)


def test_lifts_spare_most_of_the_sweeps():
    """Strides alone take 1.6e8 ticks."""
    found = mcnf.estimate(regular(1200, 3, 6), method="glauber")
    assert found.converged
    assert found.work < 7e7


def test_matchings_with_hubs_are_estimated_on_their_cliques():
    found = mcnf.estimate(mcnf.matchings(nx.complete_bipartite_graph(8, 100)), method="glauber", work_limit=1e7)
    truth = math.log(sum(math.comb(8, k) * math.perm(100, k) for k in range(9)))
    assert found.converged
    assert abs(found.log_estimate - truth) < 4 * found.log_stderr


@pytest.mark.parametrize(("few", "many", "degree"), [(14, 112, 4), (18, 72, 6)])
def test_two_phases_of_equal_weight_give_the_right_value_or_say_so(few, many, degree):
    """On lifts alone, no replica would find the phase of the few."""
    choose = random.Random(1).sample
    edges = [(x, few + y) for y in range(many) for x in choose(range(few), degree)]
    formula = mcnf.independent_sets(edges, weights=dict.fromkeys(range(few), 2 ** (many // few) - 1))
    with warnings.catch_warnings(action="ignore"):
        found = mcnf.estimate(formula, method="glauber", work_limit=5e7)
    assert not found.converged or abs(found.log_estimate - mcnf.count(formula).log_estimate) < 0.05


def test_a_hub_reaches_its_weight_from_next_to_nothing():
    """It is as likely to be in the set as not."""
    formula = mcnf.independent_sets(nx.star_graph(300), weights={0: 1.01**300} | dict.fromkeys(range(1, 301), 0.01))
    found = mcnf.estimate(formula, method="glauber")
    assert abs(found.log_estimate - math.log(2 * 1.01**300)) < 4 * found.log_stderr


def test_an_estimate_is_proved_where_the_chains_turn_out_not_to_mix():
    """One of three groups of 14 must be all true."""
    found = mcnf.estimate(itertools.product(range(1, 15), range(15, 29), range(29, 43)))
    assert (found.converged, found.bounds.converged) == (True, True)
    assert found.log_estimate == pytest.approx(math.log(2**42 - (2**14 - 1) ** 3), abs=0.01)


def test_the_interval_covers_the_truth_about_as_often_as_promised():
    hits = []
    for case in (1, 2, 5, 6, 7, 8):
        clauses, weights = mixed(case)
        formula = mcnf.Formula(clauses, num_vars=40, weights=weights and {k: v**0.05 for k, v in weights.items()})
        truth = mcnf.count(formula, epsilon=0).log_estimate
        for seed in range(50):
            found = mcnf.estimate(formula, seed=seed, method="glauber")
            hits.append(abs(found.log_estimate - truth) <= 1.96 * found.log_stderr)
    assert 0.91 <= np.mean(hits) <= 0.99


def test_simplification_and_small_components_are_reused():
    big = mcnf.independent_sets(grid(18), weights=2)
    small = [((-k, i), (-k, j)) for k in range(1, 30) for i, j in nx.petersen_graph().edges]
    found = mcnf.estimate(mcnf.independent_sets(grid(18) + small, weights=2))
    truth = mcnf.count(big, epsilon=0).log_estimate + 29 * math.log(1 + 10 * 2 + 30 * 4 + 30 * 8 + 5 * 16)
    assert found.converged
    assert abs(found.log_estimate - truth) < 4 * found.log_stderr <= 0.021
    assert "not proved" in repr(found)


@pytest.mark.parametrize(
    ("make", "count"),
    [
        (lambda: mcnf.independent_sets(nx.complete_bipartite_graph(30, 30)), 2**31 - 1),
        (lambda: mcnf.independent_sets(nx.complete_bipartite_graph(20, 40)), 2**20 + 2**40 - 1),
        (lambda: mcnf.independent_sets(nx.hypercube_graph(6)), 19768832143),  # OEIS A027624
        (lambda: antichains(7), 2414682040998),  # OEIS A000372
    ],
)
def test_slow_mixing_gives_the_right_value_or_says_so(make, count):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = mcnf.estimate(make(), method="glauber", work_limit=1e9)
    assert len(caught) == (not found.converged)
    assert not found.converged or abs(found.log_estimate - math.log(count)) < 4 * found.log_stderr


def test_frozen_chains_are_reported():
    with pytest.warns(mcnf.ConvergenceWarning, match="not_mixing"):
        assert not mcnf.estimate(
            mcnf.independent_sets(nx.complete_bipartite_graph(30, 30)), method="glauber"
        ).converged


def test_an_estimate_is_proved_where_that_is_cheaper_than_sampling():
    formula = mcnf.Formula(regular(20_000, 3, 2))
    found, narrow = mcnf.estimate(formula), mcnf.count(formula, epsilon=0.001)
    assert (found.converged, found.bounds.converged) == (True, True)
    assert found.work < 2e8
    assert abs(found.log_estimate - narrow.log_estimate) < 0.011


def test_an_estimate_is_proved_where_trees_start_wide_but_tables_are_cheap():
    found = mcnf.estimate(mcnf.matchings(nx.grid_2d_graph(6, 300)), work_limit=1e9)
    assert (found.converged, found.bounds.converged) == (True, True)
    assert found.work < 1e8
