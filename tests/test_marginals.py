import itertools
from fractions import Fraction

import numpy as np
import pytest
from generators import fringed, grid, lineage, regular, unate_formulas
from hypothesis import assume, given
from hypothesis import strategies as st
from oracles import weighted_models

import mcnf
from mcnf.canopy import Canopy

pytestmark = pytest.mark.filterwarnings("ignore::mcnf.ConvergenceWarning")


@given(unate_formulas(), st.sampled_from(["auto", "decay"]), st.sampled_from([None, None, 0, 3000]))
def test_intervals_hold_the_brute_force_values(arguments, method, work_limit):
    models = weighted_models(**arguments)
    assume(total := sum(models.values()))
    found = mcnf.marginals(mcnf.Formula(**arguments), tolerance=1e-9, method=method, work_limit=work_limit)
    assert len(found.labels) == len(next(iter(models)))
    for i, (lower, upper) in enumerate(zip(found.lower, found.upper, strict=True)):
        assert Fraction(lower) <= sum(w for model, w in models.items() if model[i]) / total <= Fraction(upper)
    assert found.converged == bool(np.all(found.upper - found.lower <= 1e-9))
    assert found.converged or method == "decay" or work_limit is not None


@pytest.mark.parametrize("method", ["auto", "decay"])
@pytest.mark.parametrize("seed", range(40))
def test_folded_variables_get_their_marginals_back(seed, method, monkeypatch):
    monkeypatch.setattr("mcnf.rounds._SMALL_FORMULA", 0)
    clauses, weights = fringed(seed)
    formula = mcnf.Formula(clauses, weights=weights)
    total = mcnf.count(formula, epsilon=0).exact
    chances = {
        x: Fraction(mcnf.count(formula.condition({x: True}), epsilon=0).exact, total) for x in formula.labels
    }
    for variables, tolerance in (None, 1e-8), (None, 0.05), (formula.labels[seed % 7 :: 7], 1e-5):
        found = mcnf.marginals(formula, variables, tolerance=tolerance, method=method)
        assert found.converged
        assert all(lo <= chances[x] <= hi for x, lo, hi in zip(found.labels, found.lower, found.upper, strict=True))


def test_a_graph_that_folds_away_needs_no_trees():
    """Each vertex joins a clique of the earlier ones."""
    edges = [(x, y) for y in range(3000) for x in range(max(y - 4, 0), y)]
    found = mcnf.marginals(mcnf.independent_sets(edges), tolerance=1e-6, method="decay")
    assert found.converged
    assert found.work < 2e6
    assert found.lower == pytest.approx(found.upper[::-1], abs=1e-6)


@pytest.mark.parametrize(("reach", "weight"), [(2, 5), (10, 1)])
def test_widths_do_not_blow_up_along_a_chain_of_cliques(reach, weight):
    edges = [(x, y) for y in range(1500) for x in range(max(y - reach, 0), y)]
    found = mcnf.marginals(mcnf.independent_sets(edges, weights=weight))
    assert found.converged
    assert found.lower == pytest.approx(found.upper[::-1], abs=1e-3)


def test_one_large_tree_is_shared_among_threads_without_changing_a_bit():
    formula = mcnf.independent_sets(grid(14))
    truth = Fraction(*(mcnf.count(f, epsilon=0).exact for f in (formula.condition({(6, 7): True}), formula)))
    runs = [mcnf.marginals(formula, [(6, 7)], tolerance=1e-3, method="decay", threads=n) for n in (1, 3)]
    assert runs[0].work > 2e7
    assert len({(run.lower[0], run.upper[0], run.work) for run in runs}) == 1
    assert runs[0].lower[0] <= truth <= runs[0].upper[0] <= runs[0].lower[0] + 1e-3


def test_a_circuit_takes_over_where_trees_are_slow():
    found = mcnf.marginals(mcnf.independent_sets(grid(16), weights=3), tolerance=1e-7)
    assert found.converged
    assert found.lower.reshape(16, 16) == pytest.approx(found.upper.reshape(16, 16).T, abs=1e-7)


@pytest.mark.parametrize("leaves", [11, 14, 17, 40])
@pytest.mark.parametrize("method", ["auto", "decay"])
def test_a_hub_that_is_all_but_sure_leaves_true_bounds(leaves, method, monkeypatch):
    """The hub is 0 in one model of 2**leaves + 1. Setting it to 1 moves the leaves by more than rounding."""
    monkeypatch.setattr("mcnf.rounds._SMALL_FORMULA", 0)
    found = mcnf.marginals([[1, x] for x in range(2, leaves + 2)], tolerance=0.01, method=method)
    chances = [Fraction(n, 2**leaves + 1) for n in [2**leaves] + [2 ** (leaves - 1) + 1] * leaves]
    assert found.converged
    assert all(lo <= chance <= hi for lo, chance, hi in zip(found.lower, chances, found.upper, strict=True))


def test_a_variable_in_every_clause_is_bounded_once():
    clauses = [[3001, *clause] for clause in regular(3000, 3, 6)]
    found = mcnf.marginals(clauses, method="decay")
    assert found.converged
    assert found.work < 1e7


def test_one_variable_costs_one_tree():
    formula = mcnf.Formula(regular(3000, 3, 3))
    assert 30 * mcnf.marginals(formula, [5], tolerance=0.01).work < mcnf.marginals(formula, tolerance=0.01).work


def test_hidden_variables_and_unsatisfiable_formulas_are_refused():
    with pytest.raises(mcnf.FormulaError, match="hidden"):
        mcnf.marginals(mcnf.Formula([[1, 2]], show=[1]), [2])
    with pytest.raises(mcnf.FormulaError, match="no model"):
        mcnf.marginals([[]])


def test_a_variable_that_subsumption_frees_keeps_its_rounding_error():
    result = mcnf.marginals(mcnf.Formula([[1, 2], [1, 2, 3]], weights={3: 1, -3: 4}), [3], tolerance=1e-9)
    assert Fraction(result.lower[0]) <= Fraction(1, 5) <= Fraction(result.upper[0])


def test_trees_among_hubs_keep_to_a_work_limit():
    with pytest.warns(mcnf.ConvergenceWarning):
        found = mcnf.marginals(itertools.combinations(range(1, 61), 3), method="decay", work_limit=2e7)
    assert found.work < 2.2e7
    assert (found.lower <= 1 - 60 / 1831).all()  # at most two are false
    assert (found.upper >= 1 - 60 / 1831).all()


def test_bundles_among_hubs_stay_near_a_work_limit():
    terms = [[*term, 3000] for term in lineage(2, 400, 100, 10, 1500)]
    with pytest.warns(mcnf.ConvergenceWarning):
        assert mcnf.marginals(terms, method="decay", work_limit=1e8).work < 2e8


def test_threads_can_share_nearly_all_the_work_on_one_variable(monkeypatch):
    crowns = []
    monkeypatch.setattr("mcnf.rounds.Canopy", lambda *plan: crowns.append(Canopy(*plan)) or crowns[-1])
    found = mcnf.marginals(regular(1200, 3, 4), [5], tolerance=1e-5, method="decay", work_limit=2e8)
    assert 0 < sum(crown.efforts.sum() for crown in crowns) < found.work / 20
