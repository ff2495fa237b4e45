"""Bounds around the Bethe estimate: true on any formula, and narrow on those with few short cycles."""

import itertools
import math
import random

import pytest
from generators import mixed, monotone_clauses, ordinary_weights, regular
from hypothesis import given
from hypothesis import strategies as st
from oracles import brute_count
from stages import bethe_losses, log_chance

import mcnf
from mcnf import bethe

THRESHOLDS = [math.inf, 1e-4, 1e-7, 1e-30]


def thinly_joined(seed, num_gates, extra):
    """A tree of clauses and cliques, some of them long, and `extra` clauses that close cycles."""
    rng, clauses, size = random.Random(seed), [], 1
    for _ in range(num_gates):
        members = [rng.randint(1, size), *range(size + 1, size + rng.choice([2, 2, 3, 3, 4, 10, 12, 20]))]
        size = members[-1]
        clauses += itertools.combinations(members, 2) if rng.random() < 0.3 and len(members) <= 12 else [members]
    clauses += [rng.sample(range(1, size + 1), rng.choice([2, 3])) for _ in range(extra)]
    rng.shuffle(clauses)
    scale = rng.choice([0, 1, 4, 30])
    weights = {sign * x: 2.0 ** rng.randint(-scale, scale) for x in range(1, size + 1) for sign in (1, -1)}
    return mcnf.Formula(clauses, weights=weights)


@given(monotone_clauses(min_arity=2), st.data(), st.sampled_from([1, 1e-6]))
def test_bounds_hold_against_brute_force(formula, data, tolerance):
    clauses, num_vars = formula
    weights = {x: 1 / (1 + data.draw(ordinary_weights)) for x in range(1, num_vars + 1)}
    weights |= {-x: 1 - weight for x, weight in weights.items()}
    loss = -math.log(brute_count(clauses, num_vars, weights))
    for span in bethe_losses(mcnf.Formula(clauses, num_vars=num_vars, weights=weights), THRESHOLDS, tolerance):
        assert span.lo <= loss <= span.hi


@pytest.mark.parametrize("seed", range(60))
def test_bounds_hold_where_cycles_are_few_or_many(seed):
    clauses, weights = mixed(seed)
    for formula in thinly_joined(seed, 30, seed % 4), mcnf.Formula(clauses, num_vars=40, weights=weights):
        loss = -log_chance(formula)
        assert all(span.lo <= loss <= span.hi for span in bethe_losses(formula, THRESHOLDS))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("problem", [mcnf.independent_sets, mcnf.matchings, mcnf.hitting_sets])
def test_without_cycles_next_to_nothing_is_left(problem, seed):
    rng = random.Random(seed)
    edges = [(rng.randrange(max(x - 8, 0), x), x) for x in range(1, 200)]
    formula = problem([(x, y, -y) for x, y in edges] if problem is mcnf.hitting_sets else edges, weights=0.7)
    (span,) = bethe_losses(formula, [1e-300])
    assert span.lo <= -log_chance(formula) <= span.hi < span.lo + 1e-3


@pytest.mark.parametrize(("arity", "degree", "width"), [(2, 3, 1.5), (3, 6, 300)])
def test_a_large_random_formula_needs_little_work(arity, degree, width, monkeypatch):
    formula, epsilon = mcnf.Formula(regular(12_000, arity, degree)), math.expm1(width / 2)
    one, three = (mcnf.count(formula, epsilon=epsilon, threads=n) for n in (1, 3))
    assert (one.log_lower, one.log_upper, one.work) == (three.log_lower, three.log_upper, three.work)
    monkeypatch.setattr(bethe, "_LEAST_LITERALS", math.inf)
    by_trees = mcnf.count(formula, epsilon=epsilon)
    assert one.work < by_trees.work / 3
    assert max(one.log_lower, by_trees.log_lower) <= min(one.log_upper, by_trees.log_upper)


def test_weights_beyond_its_range_leave_the_job_to_trees():
    clauses = regular(12_000, 2, 3)
    slight, tiny = (mcnf.Formula(clauses, weights={1: 1, -1: weight}) for weight in (1e-20, 1e-200))
    near, far = (mcnf.count(formula, epsilon=math.expm1(10)) for formula in (slight, tiny))
    assert far.converged
    assert far.work > near.work
    assert max(near.log_lower, far.log_lower) <= min(near.log_upper, far.log_upper)


def test_a_stop_at_any_point_leaves_true_bounds():
    formula = mcnf.Formula(regular(12_000, 2, 3))
    narrow, widths = mcnf.count(formula, epsilon=1), []
    for limit in [{"work_limit": 1.5**n * 4e6} for n in range(6)] + [{"time_limit": n / 100} for n in range(1, 6)]:
        with pytest.warns(mcnf.ConvergenceWarning):
            bounds = mcnf.count(formula, epsilon=0.1, **limit)
        assert max(bounds.log_lower, narrow.log_lower) <= min(bounds.log_upper, narrow.log_upper)
        assert bounds.work < 1.2 * limit.get("work_limit", math.inf)
        widths.append(bounds.log_upper - bounds.log_lower)
    assert widths[5] < widths[0] / 10


def test_a_long_ring_is_counted_to_its_known_value():
    """The independent sets of a cycle are a Lucas number."""
    size = 30_000
    formula = mcnf.independent_sets([(x, (x + 1) % size) for x in range(size)])
    (span,) = bethe_losses(formula, [1e-16], 1e-9)
    assert span.lo <= size * math.log(4 / (1 + math.sqrt(5))) <= span.hi < span.lo + 0.01


def test_fast_decay_lowers_the_floor():
    """Trees alone take 5.7e7 ticks."""
    bounds = mcnf.count(regular(40_000, 3, 2))
    assert bounds.converged
    assert bounds.work < 4e7
