"""A run that cannot reach its target should make the most of its limit."""

import itertools

import networkx as nx
import numpy as np
import pytest
from generators import bipartite, grid, regular
from oracles import width

import mcnf
from mcnf.run import Run
from mcnf.stairs import find_stairs

pytestmark = pytest.mark.filterwarnings("ignore::mcnf.ConvergenceWarning")
FORMULAS = {
    "random": (mcnf.Formula(regular(1200, 3, 3)), 0.02),
    "lattice": (mcnf.edge_covers(grid(40)), 1e-6),
    "scale-free": (mcnf.vertex_covers(nx.barabasi_albert_graph(3000, 2, seed=1)), 0.005),
}


@pytest.fixture
def time_limit_of(monkeypatch):
    """Options for a run that plans by a clock which counts ticks. Nothing stops it."""

    def options(ticks):
        monkeypatch.setattr(Run, "_work_in_time", property(lambda run: max(ticks - run.work, 0)))
        return {"time_limit": None, "threads": 2}

    return options


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("ample", [1.5, 2.5, 4])
@pytest.mark.parametrize("limit", ["time_limit", "work_limit"])
def test_a_limit_gives_what_a_target_gives_with_somewhat_less_work(name, ample, limit, time_limit_of):
    formula, epsilon = FORMULAS[name]
    aimed = mcnf.count(formula, epsilon=epsilon)
    ticks = ample * aimed.work
    options = time_limit_of(ticks) if limit == "time_limit" else {limit: ticks}
    items = mcnf.refine(formula, epsilon=epsilon / 1e4, **options)
    *_, stopped = itertools.takewhile(lambda each: each.work < 1.05 * ticks, items)
    assert max(stopped.log_lower, aimed.log_lower) <= min(stopped.log_upper, aimed.log_upper)
    assert width(stopped) < width(aimed)


@pytest.mark.parametrize("seed", range(3))
def test_a_work_limit_cuts_no_tree_short_where_decay_is_fast(seed):
    """A few trees that stayed as they were would leave the bounds thousands of times wider."""
    formula = mcnf.edge_covers(nx.barabasi_albert_graph(2000, 2, seed=seed))
    aimed = mcnf.count(formula, epsilon=1e-8, method="decay")
    stopped = mcnf.count(formula, epsilon=1e-13, method="decay", work_limit=1.3 * aimed.work)
    assert stopped.work < 1.4 * aimed.work
    assert width(stopped) < 10 * width(aimed)


@pytest.mark.parametrize("seed", range(8))
def test_a_few_huge_trees_that_the_scout_missed_do_not_stay_wide(seed):
    rng = np.random.default_rng(seed)
    formula = mcnf.Formula([(1 + rng.choice(5000, arity, replace=False)).tolist() for arity in [3, 30] * 800])
    for ticks in 5e6, 1e7:
        assert width(mcnf.count(formula, epsilon=1e-13, method="decay", work_limit=ticks)) < 1e-4


@pytest.mark.parametrize("limit", [1.5e7, 2e7, 3e7, 5e7])
def test_bundles_below_hubs_keep_to_a_work_limit(limit):
    bounds = mcnf.count(mcnf.vertex_covers(bipartite(227, 2274, 5)), epsilon=1e-13, work_limit=limit)
    assert bounds.work < 1.05 * limit


def test_a_large_lattice_is_not_cut_if_that_would_leave_no_work_for_trees():
    formula = mcnf.vertex_covers([*grid(300), ((5, 5), (6, 6))])  # it is not bipartite
    assert width(mcnf.count(formula, work_limit=3.6e7)) < 0.1 * formula.num_vars


def test_a_cut_that_does_not_fit_leaves_the_trees_their_pass():
    formula = mcnf.vertex_covers([edge for n, edge in enumerate(grid(60, [(0, 1), (1, 0), (1, 1)])) if n % 11])
    widths = [width(mcnf.count(formula, work_limit=ticks)) for ticks in np.geomspace(3e6, 1e7, 8)]
    assert max(widths) < 2 * widths[0]


def test_stairs_use_nearly_all_of_a_work_limit():
    assert 0.9 * 4e7 < mcnf.count(regular(1200, 12, 5), epsilon=1e-13, work_limit=4e7).work < 1.05 * 4e7


def test_a_clock_that_runs_out_just_before_a_wave_does_no_harm(time_limit_of, monkeypatch):
    def find_stairs_too_late(*arguments):
        descent = find_stairs(*arguments)
        time_limit_of(0)
        return descent

    monkeypatch.setattr("mcnf.decay.find_stairs", find_stairs_too_late)
    items = mcnf.refine(regular(1200, 12, 5), epsilon=1e-13, **time_limit_of(1e10))
    widths = [width(each) for each in itertools.islice(items, 4)]
    assert widths[-1] < widths[-2] < widths[0] / 10


def test_crowns_on_stairs_fit_the_time_that_is_left(time_limit_of):
    formula, ticks = mcnf.Formula(regular(2000, 13, 5)), 1e8
    aimed = mcnf.count(formula, epsilon=1e-7)
    items = mcnf.refine(formula, epsilon=1e-13, **time_limit_of(ticks))
    *_, stopped = itertools.takewhile(lambda each: each.work < ticks, items)
    assert aimed.work < ticks / 2
    assert width(stopped) <= width(aimed)


@pytest.mark.parametrize("name", FORMULAS)
def test_a_time_limit_with_room_to_spare_changes_nothing(name, time_limit_of):
    formula, epsilon = FORMULAS[name]
    free = mcnf.count(formula, epsilon=epsilon)
    limited = mcnf.count(formula, epsilon=epsilon, **time_limit_of(2 * free.work))
    assert (limited.log_lower, limited.log_upper, limited.status) == (free.log_lower, free.log_upper, "converged")


def test_a_long_last_pass_narrows_as_it_goes(monkeypatch):
    formula = FORMULAS["random"][0]
    monkeypatch.setattr("mcnf.passes.LONG_PASS", 1e6)
    widths = [width(each) for each in mcnf.refine(formula, epsilon=1e-6, work_limit=1e8) if each.work > 4e7]
    assert len(set(widths)) > 3
    assert widths == sorted(widths, reverse=True)


def test_marginals_fit_their_last_round_to_the_limit():
    formula = FORMULAS["random"][0]
    results = [mcnf.marginals(formula, tolerance=1e-9, work_limit=ticks) for ticks in (3e7, 7e7)]
    early, late = (np.max(each.upper - each.lower) for each in results)
    assert late < 0.7 * early
    assert np.all(np.maximum(*(each.lower for each in results)) <= np.minimum(*(each.upper for each in results)))


def test_a_run_that_the_clock_has_paced_stops_just_short_of_converging(monkeypatch):
    """Its bits would not repeat."""
    formula = mcnf.Formula(regular(16, 3, 3))
    count, chances = mcnf.count(formula), mcnf.marginals(formula)
    monkeypatch.setattr(Run, "is_paced", property(lambda _: True, lambda *_: None), raising=False)
    bounds = mcnf.count(formula, epsilon=1e-4, method="decay")
    assert bounds.status == "time_limit"
    assert bounds.lower <= count.exact <= bounds.upper
    assert 1e-4 < bounds.epsilon < 1.01e-4
    marginals = mcnf.marginals(formula, tolerance=1e-4, method="decay")
    assert marginals.status == "time_limit"
    assert np.all((marginals.lower <= chances.upper) & (chances.lower <= marginals.upper))
    assert np.sum(marginals.upper - marginals.lower > 1e-4) == 1


@pytest.mark.parametrize("degree", [2, 3])
def test_a_target_below_the_rounding_is_given_up_once_trees_add_little_to_it(degree):
    with pytest.warns(mcnf.ConvergenceWarning):
        bounds = mcnf.count(regular(3000, 20, degree), epsilon=1e-13, method="decay", work_limit=1e8)
    assert bounds.status == "precision"
    assert bounds.work < 1e7
    assert bounds.epsilon < 5e-11
