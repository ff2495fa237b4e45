"""The search, alone and in its race with circuits."""

import functools
import itertools
import math
import random
from collections import Counter
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from generators import mixed, monotone_clauses, regular
from hypothesis import given
from hypothesis import strategies as st
from oracles import assert_encloses, brute_count, weighted_models
from scipy.stats import chisquare
from stages import circuit_of, searched_count, searched_enclosure, trace_of

import mcnf
from mcnf._core.integers import counts
from mcnf._core.meter import Meter
from mcnf._core.priors import as_floats, heights
from mcnf._core.trace import TraceUrn
from mcnf.weights import log_of

PAIRS = [(1, 1), (1, 1), (1, 1), (2, 3), (5, 1), (1, 2**63), (2**64 - 1, 2**64), (3**90, 1)]


def by_literal(pairs):
    return {sign * x: pair[sign > 0] for x, pair in enumerate(pairs, 1) for sign in (1, -1)}


def assert_holds(enclosure, chance):
    for span, value in (enclosure.log_holds, chance), (enclosure.log_fails, 1 - chance):
        assert span.lo <= log_of(value) <= span.hi < span.lo + 1e-9


@given(monotone_clauses(min_arity=2), st.data(), st.booleans())
def test_a_search_agrees_with_brute_force(formula, data, is_plain):
    clauses, num_vars = formula
    pairs = data.draw(st.lists(st.sampled_from(PAIRS), min_size=num_vars, max_size=num_vars))
    expected = brute_count(clauses, num_vars, by_literal(pairs))
    assert searched_count(mcnf.Formula(clauses, num_vars=num_vars), pairs, is_plain) == expected


@pytest.mark.parametrize("seed", range(30))
def test_a_search_agrees_with_a_circuit(seed):
    rng, size = random.Random(seed), 30
    clauses, _ = mixed(seed, size) if seed % 5 else (regular(size, 4, 20, seed), None)
    pairs = [rng.choice(PAIRS) if rng.random() < seed % 3 / 2 else (1, 1) for _ in range(size)]
    formula = mcnf.Formula(clauses, num_vars=size)
    free = math.prod(sum(pairs[x]) for x in np.flatnonzero(formula._monotone.clauses.degrees() == 0))
    expected = free * math.prod(counts(circuit_of(formula._monotone.clauses), pairs, Meter()))
    assert searched_count(formula, pairs, False) == searched_count(formula, pairs, True) == expected
    enclosure = searched_enclosure(mcnf.Formula(clauses, num_vars=size, weights=by_literal(pairs)))
    assert_holds(enclosure, Fraction(expected, math.prod(map(sum, pairs))))


@given(monotone_clauses(min_arity=2), st.data())
def test_chances_and_marginals_agree_with_brute_force(formula, data):
    clauses, num_vars = formula
    weights = by_literal(data.draw(st.lists(st.sampled_from(PAIRS), min_size=num_vars, max_size=num_vars)))
    formula = mcnf.Formula(clauses, num_vars=num_vars, weights=weights)
    models = weighted_models(clauses, num_vars, weights)
    total = sum(models.values())
    assert_holds(searched_enclosure(formula), total / brute_count([], num_vars, weights))
    found = as_floats(trace_of(formula).posteriors(formula._monotone.priors().chances, Meter()))
    for x, side in itertools.product(range(num_vars), range(2)):
        expected = sum(weight for model, weight in models.items() if model[x] != side) / total
        assert found[x, side] == pytest.approx(float(expected), rel=1e-13, abs=1e-300)


def test_models_are_drawn_as_often_as_they_weigh():
    clauses = [[1, 2], [1, 3, 4], [2, 3, 5], [4, 5], [6, 7]]
    weights = by_literal([(2, 3), (1, 1), (3, 1), (1, 2)] * 2)
    formula, models = mcnf.Formula(clauses, num_vars=8, weights=weights), weighted_models(clauses, 8, weights)
    priors = formula._monotone.priors().chances
    zeros = TraceUrn(trace_of(formula), priors, heights(priors), Meter()).draw(1, 0, 100_000, Meter())
    rows = np.unpackbits(zeros, axis=1).T == 0
    seen, total = Counter(map(tuple, rows.tolist())), sum(models.values())
    assert seen.keys() == models.keys()
    expected = [float(len(rows) * weight / total) for weight in models.values()]
    assert chisquare([seen[model] for model in models], expected).pvalue > 1e-3


def test_masks_of_many_words():
    """All but two of many variables must be 1, and every vertex of a complete graph needs an edge."""
    assert searched_count(mcnf.Formula(itertools.combinations(range(1, 67), 3))) == 1 + 66 + math.comb(66, 2)
    covers = sum((-1) ** k * math.comb(13, k) * 2 ** math.comb(13 - k, 2) for k in range(14))
    assert searched_count(mcnf.edge_covers(nx.complete_graph(13))) == covers


def test_a_hub_may_force_a_chance_below_any_double():
    star = mcnf.Formula([[1, x] for x in range(2, 2002)], weights={1: Fraction(1, 2**3000), -1: 1})
    span = searched_enclosure(star).log_holds
    assert span.lo <= -2000 * math.log(2) <= span.hi < span.lo + 1e-9


def test_a_dense_graph_is_searched():
    graph = nx.gnp_random_graph(140, 0.5, seed=1)
    closed = [sum(1 << y for y in graph[x]) | 1 << x for x in graph]

    @functools.cache
    def independent(mask):
        x = mask.bit_length() - 1
        return independent(mask ^ 1 << x) + independent(mask & ~closed[x]) if mask else 1

    formula, expected = mcnf.independent_sets(graph), independent(2**140 - 1)
    one, three = (mcnf.count(formula, epsilon=0, work_limit=3e7, threads=n) for n in (1, 3))
    assert (one.exact, one.work) == (expected, three.work)
    assert_encloses(mcnf.count(formula, epsilon=1e-6, work_limit=1e8), expected)
    chances = mcnf.marginals(formula, [0], tolerance=1e-9, work_limit=1e9)
    assert chances.lower[0] <= independent((2**140 - 1) & ~closed[0]) / expected <= chances.upper[0]


def test_long_clauses_among_hubs_are_subtracted():
    graph = nx.les_miserables_graph()
    formula = mcnf.edge_covers(graph)
    assert_encloses(mcnf.count(formula, epsilon=1e-10), mcnf.count(formula, epsilon=0, work_limit=3e7).exact)


def test_a_hopeless_search_is_given_up_early():
    formula = regular(120, 3, 6)
    auto, by_trees = (mcnf.count(formula, epsilon=2.5, method=method) for method in ("auto", "decay"))
    assert auto.work < 1.2 * by_trees.work
