import math
import warnings
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from generators import FANO, grid, mixed, regular
from oracles import weighted_models
from scipy.stats import chisquare
from test_exact import antichains

import mcnf

SIGNED = [[1, -2, 3], [-2, 4], [3, 4, 5], [-6], [6, 1, 5]]
WEIGHTS = {1: 3, -1: 1, 2: 0.3, -2: 0.7, 4: 1, -4: 2.5, 7: 1, -7: 4}


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    ("clauses", "weights", "show"), [(FANO, None, None), (SIGNED, WEIGHTS, None), (SIGNED, WEIGHTS, [1, 3, 4, 7])]
)
def test_samples_follow_the_weights(clauses, weights, show, exact):
    models, size = weighted_models(clauses, 7, weights, show), 100_000
    samples = mcnf.sample(
        mcnf.Formula(clauses, num_vars=7, weights=weights, show=show), size, exact=exact, sweeps=50
    )
    assert set(map(tuple, samples.tolist())) <= weighted_models(clauses, 7).keys()
    seen = Counter(map(tuple, samples[:, np.array(show or range(1, 8)) - 1].tolist()))
    expected = [float(weight / sum(models.values())) * size for weight in models.values()]
    assert chisquare([seen[model] for model in models], expected).pvalue > 1e-3


@pytest.mark.parametrize("lag", [1, 64, 512])
def test_samples_are_independent(lag):
    column = mcnf.sample(FANO, 200_000)[:, 0]
    assert abs(np.corrcoef(column[lag:], column[:-lag])[0, 1]) < 4 / math.sqrt(len(column))


def test_a_seed_decides_everything(each_instruction_set):
    clauses = regular(200, 3, 3)

    def draw(seed=1, threads=2):
        found = mcnf.estimate(clauses, seed=seed, threads=threads, method="glauber")
        return (
            mcnf.sample(clauses, 1500, seed=seed, threads=threads).tobytes(),
            found.log_estimate,
            found.log_stderr,
        )

    assert {*each_instruction_set(draw), draw(threads=1), draw(threads=5)} == {draw()}
    assert not set(draw()) & set(draw(seed=2))


def test_chains_that_do_not_coalesce_raise():
    formula = mcnf.Formula(regular(300, 2, 30))
    with pytest.raises(mcnf.SamplingError, match="exact=False"):
        mcnf.sample(formula, 10, work_limit=1e7)
    assert mcnf.sample(formula, 10, exact=False).shape == (10, 300)


@pytest.mark.parametrize("shown", [range(1, 8), [1, 3, 4, 7]])
def test_a_circuit_samples_where_the_chains_are_frozen(shown):
    left, right, size = range(8, 38), range(38, 69), 50_000
    clauses = SIGNED + [[x, y] for x in left for y in right]
    formula = mcnf.Formula(clauses, weights=WEIGHTS, show=[*shown, *left, *right])
    samples = mcnf.sample(formula, size, work_limit=1e9)
    assert set(map(tuple, samples[:, :7].tolist())) <= weighted_models(SIGNED, 7).keys()
    is_left = samples[:, 7:37].all(axis=1)
    assert (is_left | samples[:, 37:].all(axis=1)).all()
    seen = Counter(map(tuple, np.column_stack([samples[:, np.array(shown) - 1], is_left]).tolist()))
    models = weighted_models(SIGNED, 7, WEIGHTS, shown)
    shares = {(*model, side): float(weight) * (1 + side) for model, weight in models.items() for side in (0, 1)}
    expected = [size * share / sum(shares.values()) for share in shares.values()]
    assert chisquare([seen[key] for key in shares], expected).pvalue > 1e-3


def test_a_circuits_samples_have_the_proved_marginals_and_repeat():
    formula = mcnf.independent_sets(grid(9) + [((0, 0), (9, x)) for x in range(3)], weights=40)
    samples = mcnf.sample(formula, 20_000, seed=3, work_limit=1e8)
    chances = mcnf.marginals(formula, tolerance=1e-6).lower
    assert (abs(samples.mean(axis=0) - chances) < 4.5 * np.sqrt(chances * (1 - chances) / len(samples))).all()
    assert np.array_equal(samples, mcnf.sample(formula, 20_000, seed=3, threads=1))
    assert not np.array_equal(samples[:512], samples[512:1024])


def test_edge_cases():
    assert mcnf.sample([], 3).shape == (3, 0)
    assert mcnf.sample(FANO, 0).shape == (0, 7)
    assert mcnf.estimate([[]]).estimate == 0
    with pytest.raises(mcnf.FormulaError):
        mcnf.sample([[]], 1)
    with pytest.raises(MemoryError):
        mcnf.sample(FANO, 10**12)
    with pytest.raises(mcnf.SamplingError, match="memory_limit"):
        mcnf.sample(regular(300, 2, 30), 1, memory_limit=1000, time_limit=None)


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
