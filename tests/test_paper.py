import itertools
import pickle
from fractions import Fraction

import numpy as np
import pytest
from generators import FANO, monotone_clauses, ordinary_weights, regular
from hypothesis import given
from hypothesis import strategies as st
from oracles import paper_children, paper_count, paper_ratio, preprocessed

import mcnf
from mcnf import ComputationTree, Formula

TRIPLES = list(itertools.combinations(range(1, 6), 3))


@pytest.mark.parametrize(
    ("clauses", "count", "ratio", "first"),
    [(FANO, 64, 23 / 41, 27 / 64), (TRIPLES, 16, 5 / 11, 729 / 4096)],
)
def test_known_values(clauses, count, ratio, first):
    assert ComputationTree(clauses, 1, 1).ratio == pytest.approx(first, rel=1e-12)
    assert ComputationTree(clauses, 1, 99).ratio == pytest.approx(ratio, rel=1e-12)
    assert float(mcnf.count(clauses, depth=99).estimate) == pytest.approx(count, rel=1e-10)


@given(monotone_clauses(), st.data())
def test_the_ratio_is_equation_7_at_every_depth(drawn, data):
    clauses, num_vars = drawn
    odds = data.draw(st.dictionaries(st.integers(1, num_vars), ordinary_weights))
    formula = Formula(clauses, num_vars=num_vars, weights={-x: w for x, w in odds.items()} | dict.fromkeys(odds, 1))
    x = data.draw(st.integers(1, num_vars))
    limit = paper_ratio(clauses, x, 99, odds)
    for depth in range(-1, 6):
        tree = ComputationTree(formula, x, depth)
        assert tree.ratio == pytest.approx(float(paper_ratio(clauses, x, depth, odds)), rel=1e-11, abs=0)
        assert Fraction(tree.bounds.lower) <= limit <= Fraction(tree.bounds.upper)


@pytest.mark.parametrize(("arity", "charge"), [(6, 1), (7, 2), (36, 2), (37, 3), (216, 3), (217, 4)])
def test_long_clauses_cost_more_depth(arity, charge):
    clauses = [range(1, arity + 1), [2, 1000]]
    assert ComputationTree(clauses, 1, charge).num_nodes == arity
    assert ComputationTree(clauses, 1, charge + 1).num_nodes == arity + 1


@given(monotone_clauses(), st.integers(0, 4))
def test_the_estimate_at_a_depth_is_the_papers(drawn, depth):
    clauses, num_vars = drawn
    bounds = mcnf.count(Formula(clauses, num_vars=num_vars), depth=depth)
    assert float(bounds.estimate) == pytest.approx(float(paper_count(clauses, num_vars, depth)), rel=1e-10)
    assert bounds.status == ("converged" if bounds.converged else "depth")


def test_tiled_trees_give_the_value_of_whole_ones():
    clauses = regular(40, 3, 5)
    expected = 0.0
    for x in range(1, 41):
        tree = ComputationTree(Formula([c for c in clauses if min(c) >= x], num_vars=40), x, 6)
        expected += np.log1p(tree.ratio)
        assert x > 1 or tree.num_nodes > 10_000
    assert mcnf.count(clauses, depth=6).log_estimate == pytest.approx(expected, rel=1e-12)


@given(monotone_clauses(min_arity=2))
def test_the_flat_arrays_hold_the_papers_formulas_and_pins(drawn):
    clauses, num_vars = drawn
    tree = ComputationTree(Formula(clauses, num_vars=num_vars), 1, 99)
    for node in range(min(tree.num_nodes, 12)):
        formula = [set(clause) for clause in tree.node_clauses(node)]
        rows = range(tree.node_offsets[node], tree.node_offsets[node + 1])
        for row, expected in zip(rows, paper_children(formula, tree.variables[node]), strict=True):
            children = range(tree.row_offsets[row], tree.row_offsets[row + 1])
            for child, (child_formula, y) in zip(children, expected, strict=True):
                assert tree.variables[child] == y
                assert list(map(set, tree.node_clauses(child))) == preprocessed(child_formula)
            pins = tree.pin_mask[tree.pin_offsets[row] : tree.pin_offsets[row + 1]]
            unpinned = set(itertools.compress(tree.clauses[tree.row_clauses[row]], ~pins))
            assert unpinned == {tree.variables[node], *tree.variables[children]}


def test_other_weights_need_no_new_tree():
    tree = pickle.loads(pickle.dumps(ComputationTree(FANO, 1, 3)))
    weights = [[x, 2] for x in range(1, 8)]
    expected = paper_ratio(FANO, 1, 3, {x: Fraction(x, 2) for x in range(1, 8)})
    assert tree.evaluate(weights)[0] == pytest.approx(float(expected), rel=1e-12)
    assert tree.evaluate(np.ones((7, 2))).tolist() == tree.ratios.tolist()


def test_a_tree_keeps_to_its_limits():
    with pytest.raises(MemoryError):
        ComputationTree(regular(300, 3, 6), 1, 50, memory_limit=1e7)
    with pytest.raises(TimeoutError):
        ComputationTree(regular(300, 3, 6), 1, 50, time_limit=0.01)
