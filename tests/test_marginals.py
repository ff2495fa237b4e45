from fractions import Fraction

import numpy as np
import pytest
from generators import grid, regular, unate_formulas
from hypothesis import assume, given
from hypothesis import strategies as st
from oracles import weighted_models

import mcnf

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
