"""Formulas on which correlations do not decay: the order of their roots, and how those share the effort."""

import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from generators import regular
from oracles import assert_encloses, width
from stages import forest_of

import mcnf

pytestmark = pytest.mark.filterwarnings("ignore::mcnf.ConvergenceWarning")


def sides_peeled(dimension, weight):
    formula = mcnf.independent_sets(nx.hypercube_graph(dimension), weights=weight)
    return {sum(formula.labels[x]) % 2 for x in forest_of(formula).order}


@pytest.mark.parametrize(("dimension", "weight"), [(5, 1), (8, 1), (4, 3), (9, Fraction(1, 2))])
def test_a_front_keeps_to_one_side_of_a_crowded_hypercube(dimension, weight):
    assert len(sides_peeled(dimension, weight)) == 1


def test_light_weights_make_correlations_decay_so_that_ties_are_scattered():
    assert len(sides_peeled(8, Fraction(1, 10))) == 2


def test_cliques_are_not_taken_for_a_crowd():
    graph = nx.random_regular_graph(5, 200, seed=0)
    heavy, light = (forest_of(mcnf.matchings(graph, weights=weight)).order for weight in (4, Fraction(1, 100)))
    assert np.array_equal(heavy, light)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("arity", "degree"), [(2, 7), (3, 12)])
def test_a_front_meets_every_clause_and_each_root_has_one_of_its_own(arity, degree, seed):
    extras = [range(1 + seed, 300, 7), *([x, 301] for x in range(1, 300, 5))]  # a long clause and a hub
    clauses = [*regular(300, arity, degree, seed), *extras]
    left = [{x - 1 for x in clause} for clause in clauses]
    for root in forest_of(mcnf.Formula(clauses)).order:
        assert any(root in clause for clause in left)
        left = [clause for clause in left if root not in clause]
    assert not left


def test_the_independent_sets_of_the_6_cube():
    """The count is term 6 of OEIS A027624."""
    bounds = mcnf.count(mcnf.independent_sets(nx.hypercube_graph(6)), method="decay", work_limit=3e6)
    assert_encloses(bounds, 19_768_832_143)
    assert width(bounds) < 2.5


def test_handicaps_spare_half_of_the_work(monkeypatch):
    formula = mcnf.Formula(regular(300, 3, 18))
    handicapped = mcnf.count(formula, method="decay", work_limit=3e7)
    monkeypatch.setattr("mcnf.decay.SLOW_DECAY", 0)
    even = mcnf.count(formula, method="decay", epsilon=math.expm1(width(handicapped) / 2), work_limit=6e7)
    assert not even.converged


def test_handicapped_trees_enclose_the_exact_count(monkeypatch):
    monkeypatch.setattr("mcnf.decay.SLOW_DECAY", math.inf)
    formula = mcnf.Formula(regular(45, 3, 14))
    assert_encloses(mcnf.count(formula, method="decay", work_limit=5e7), mcnf.count(formula, epsilon=0).exact)
