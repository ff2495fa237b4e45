import io
import itertools
import math
from fractions import Fraction

import pytest
from generators import mixed, monotone_clauses, regular
from hypothesis import given
from hypothesis import strategies as st
from oracles import assert_encloses, brute_count

import mcnf

chances = st.sampled_from([0, 1, 0.5, 0.01, 1e-30, 1e-300, 1 - 1e-15, Fraction(1, 3)])


@pytest.mark.filterwarnings("ignore::mcnf.ConvergenceWarning")
@given(monotone_clauses(), st.data(), st.sampled_from(["auto", "decay"]), st.sampled_from([None, 0, 2000]))
def test_bounds_enclose_brute_force(drawn, data, method, work_limit):
    terms, num_vars = drawn
    p = {x: data.draw(chances) for x in range(1, num_vars + 1)}
    none_holds = brute_count(terms, num_vars, {-x: p[x] for x in p} | {x: 1 - Fraction(p[x]) for x in p})
    assert_encloses(mcnf.probability(terms, p, method=method, work_limit=work_limit), 1 - none_holds)


@pytest.mark.parametrize("p", [0.3, 1e-3, 1e-12, 1e-60])
@pytest.mark.parametrize("terms", [regular(45, 3, 4), mixed(3)[0]])
def test_epsilon_is_relative_however_small_the_answer(terms, p):
    bounds = mcnf.probability(terms, p, epsilon=1e-4, method="decay")
    assert bounds.converged
    assert_encloses(bounds, mcnf.probability(terms, p, epsilon=0).exact)


@pytest.mark.parametrize("method", ["auto", "decay"])
def test_one_rare_term(method):
    bounds = mcnf.probability([["a", "b"]], Fraction(1, 10**10), epsilon=1e-9, method=method)
    assert_encloses(bounds, Fraction(1, 10**20))


def test_answers_below_the_range_of_doubles():
    ring = [[x, (x + 1) % 3000, (x + 2) % 3000] for x in range(3000)]
    assert f"{mcnf.probability(ring, 1e-200, epsilon=1e-3).estimate:.2e}" == "3.00e-597"


@pytest.mark.parametrize(
    "table",
    [
        "a,0.1\nb,0.2\nc,1/2\n",
        "Failure rates\n\nEvent;P\na;0,1\nb;20%\nc;5E-1\n",
        "a\t.1\r\nb\t.2\r\nc\t.5\r\nd\t1\r\n",
    ],
)
def test_files_of_cut_sets_and_probabilities(table):
    assert mcnf.probability(io.StringIO("a b\nc\n"), io.StringIO(table)).exact == Fraction(51, 100)


def test_a_dnf_file_may_bring_its_own_probabilities():
    text = "p dnf 5 2\nw 1 1/10\nw 2 0.8\nw 4 0.5\n1 -2 0\n4 0\n"
    assert mcnf.probability(io.StringIO(text)).exact == Fraction(51, 100)
    assert mcnf.probability(io.StringIO(text), 0.5).exact == Fraction(5, 8)


@pytest.mark.parametrize(
    ("terms", "probabilities", "cause"),
    [
        ([["a"]], {}, "'a' has no"),
        ([["a"]], 1.5, "from 0 to 1"),
        ([["a"]], None, "no probabilities"),
        ([[-1]], 0.5, "negated"),
    ],
)
def test_bad_input_is_refused(terms, probabilities, cause):
    with pytest.raises(mcnf.FormulaError, match=cause):
        mcnf.probability(terms, probabilities)


def test_one_node_among_hubs_does_not_run_far_past_a_limit():
    """Three of 90 events, by their minimal cut sets: each event is in 3,916."""
    terms, p = list(itertools.combinations(range(90), 3)), Fraction(1, 20)
    with pytest.warns(mcnf.ConvergenceWarning):
        found = mcnf.probability(terms, p, epsilon=1e-9, method="decay", work_limit=5e7)
    assert_encloses(found, 1 - sum(math.comb(90, k) * p**k * (1 - p) ** (90 - k) for k in range(3)))
    assert found.work < 7e7
