import math
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import brute_count
from pysat.formula import CNF

import mcnf
from mcnf import Formula, FormulaError

literals = st.integers(-5, 5).filter(bool)


@given(st.lists(st.lists(literals, max_size=3), max_size=7), st.none() | st.sets(st.integers(1, 5)))
def test_any_cnf_is_counted_rightly_or_refused(clauses, show):
    try:
        formula = Formula(clauses, num_vars=5, show=show)
    except FormulaError as error:
        assert "not unate" in str(error)
    else:
        assert mcnf.count(formula).exact == brute_count(clauses, 5, show=show)


def test_the_refusal_names_the_variable_and_two_clauses():
    with pytest.raises(
        FormulaError, match=r"variable 2 is positive in clause 1 \(1 2\) and negative in clause 3 \(-2 3\)"
    ):
        Formula([[1, 2], [4, 5], [-2, 3]])
    assert mcnf.count([[1, 2], [-2, 3], [1]]).exact == 3


@pytest.mark.parametrize(
    ("clauses", "options", "cause"),
    [
        ([[1, 0]], {}, "clause 1"),
        ([[1], [2.5]], {}, "clause 2"),
        ([[True]], {}, "clause 1"),
        ([1, 2], {}, "clause 1"),
        ([[10**30]], {}, "clause 1"),
        ([[3]], {"num_vars": 2}, "beyond"),
        ([], {"num_vars": 10**12}, "limit"),
        ([[1]], {"weights": {1: 0.5}}, "both or neither"),
        ([[1]], {"weights": {1: math.nan, -1: 1}}, "finite"),
        ([[1]], {"weights": {1: math.inf, -1: 1}}, "finite"),
        ([[1]], {"weights": {1: -1, -1: 1}}, "0 or more"),
        ([[1]], {"weights": {1: Decimal("1e999999999"), -1: 1}}, "beyond"),
        ([[1]], {"show": [-1]}, "show"),
    ],
)
def test_bad_arguments_are_refused(clauses, options, cause):
    with pytest.raises(FormulaError, match=cause):
        Formula(clauses, **options)


@pytest.mark.parametrize(
    ("indptr", "indices"),
    [
        ([], []),
        ([1, 2], [0, 1]),
        ([0, 3], [0, 1]),
        ([0, 2, 1, 2], [0, 1]),
        ([0, 1], [3]),
        ([0, 1], [-1]),
        ([0, 1], [0.5]),
    ],
)
def test_inconsistent_csr_is_refused(indptr, indices):
    with pytest.raises(FormulaError):
        Formula.from_csr(indptr, indices, num_vars=3)


def test_csr_arrays_are_copied():
    indptr, indices, weights = np.array([0, 2], np.intc), np.array([0, 1], np.intc), np.array([[1.0, 2], [3, 4]])
    formula = Formula.from_csr(indptr, indices, num_vars=2, weights=weights)
    indptr[:], indices[:], weights[:] = 10**9, -5, 0
    assert mcnf.count(pickle.loads(pickle.dumps(formula))).exact == mcnf.count(formula).exact == 18


def test_weights_mean_their_exact_values():
    def total(weight):
        return mcnf.count(Formula([[1]], weights={1: weight, -1: 1})).exact

    assert total(0.1) == Fraction(0.1) != Fraction(1, 10) == total(Decimal("0.1"))
    assert total(2**53 + 1) == total(np.int64(2**53 + 1)) == 2**53 + 1
    assert total(np.float32(0.1)) == Fraction(float(np.float32(0.1)))


def test_a_formula_is_immutable():
    with pytest.raises(AttributeError):
        Formula([[1]]).num_vars = 2


def test_conditioning_refuses_unknown_and_hidden_variables():
    formula = Formula([[1, 2]], show=[1])
    with pytest.raises(FormulaError, match="hidden"):
        formula.condition({2: True})
    with pytest.raises(FormulaError, match="no variable"):
        formula.condition({3: True})


def test_pysat_keeps_its_weights_and_projection():
    cnf = CNF(from_string="c p weight 1 0.25 0\nc p show 1 2 4 0\np cnf 4 2\n1 2 0\n2 3 0\n")
    assert mcnf.count(cnf).exact == Fraction(5, 2)
    assert mcnf.count(CNF(from_clauses=[[1, 2]])).exact == 3
