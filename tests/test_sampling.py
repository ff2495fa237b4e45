import itertools
import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from generators import FANO, grid, regular
from oracles import weighted_models
from scipy.stats import chisquare
from stages import coupled

import mcnf
from mcnf._core.cliques import overlapping_cliques
from mcnf._core.meter import Meter

SIGNED = [[1, -2, 3], [-2, 4], [3, 4, 5], [-6], [6, 1, 5]]
WEIGHTS = {1: 3, -1: 1, 2: 0.3, -2: 0.7, 4: 1, -4: 2.5, 7: 1, -7: 4}


def assert_in_proportion(seen, weights, size):
    expected = [float(weight / sum(weights.values())) * size for weight in weights.values()]
    assert chisquare([seen[key] for key in weights], expected).pvalue > 1e-3


def assert_proved_marginals(formula, samples, tolerance=1e-6):
    proved = mcnf.marginals(formula, tolerance=tolerance)
    error = tolerance + 4.5 * np.sqrt(proved.upper * (1 - proved.lower) / len(samples))
    assert (abs(samples.mean(axis=0) - proved.lower) < error).all()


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
    assert_in_proportion(seen, models, size)


def test_chains_treat_cliques_as_their_edges():
    graph, size = nx.wheel_graph(5), 100_000
    weights = {edge: 0.5 + n / 4 for n, edge in enumerate(graph.edges)}
    formula = mcnf.matchings(graph, weights=weights)
    seen = Counter(map(tuple, mcnf.sample(formula, size, exact=False, sweeps=50).tolist()))
    edges = {row: list(itertools.compress(formula.labels, row)) for row in itertools.product([0, 1], repeat=8)}
    models = {row: math.prod(map(weights.get, e)) for row, e in edges.items() if nx.is_matching(graph, set(e))}
    assert seen.keys() == models.keys()
    assert_in_proportion(seen, models, size)


@pytest.mark.parametrize("zero_weights", [[1] * 9, [0.2] * 9, [3] * 9, [9, 0.5, 1, 2, 0.3, 1, 4, 1, 0.7]])
@pytest.mark.parametrize(
    "cliques", [[range(1, 10)], [(1, 2, 3, 4), (2, 3, 4, 5), (5, 6, 7), (1, 7, 8)], [(1, 2, 3), (3, 4, 5, 6)]]
)
def test_lotteries_follow_the_weights(cliques, zero_weights):
    edges = sorted({edge for clique in cliques for edge in itertools.combinations(clique, 2)})
    clauses = [*map(list, edges), [2, 6, 9], [4, 8, 9], [1, 2, 9]]
    weights = {sign * x: w if sign < 0 else 1 for x, w in enumerate(zero_weights, 1) for sign in (1, -1)}
    models, size = weighted_models(clauses, 9, weights), 2**17
    seen = Counter(map(tuple, coupled(mcnf.Formula(clauses, weights=weights), size).tolist()))
    assert seen.keys() <= models.keys()
    assert_in_proportion(seen, models, size)


def test_extra_tours_of_slow_variables_keep_the_marginals(each_instruction_set):
    formula = mcnf.vertex_covers(nx.lollipop_graph(5, 150), weights=0.7)
    samples, *others = each_instruction_set(lambda: coupled(formula, 2**14, slow=[3, 4, 5, 90]))
    assert all(np.array_equal(samples, other) for other in others)
    assert not np.array_equal(samples[:512], coupled(formula, 512))
    assert_proved_marginals(formula, samples)


def test_matchings_that_are_too_wide_for_a_circuit():
    graph = nx.random_regular_graph(4, 300, seed=1)
    formula = mcnf.matchings(graph)
    samples = mcnf.sample(formula, 2048, work_limit=2e8)
    assert all(nx.is_matching(graph, set(itertools.compress(formula.labels, row))) for row in samples[:50])
    assert_proved_marginals(formula, samples, tolerance=0.01)


def test_a_hub_in_many_triangles_is_read_by_few_lotteries():
    clauses = mcnf.vertex_covers(nx.windmill_graph(2000, 3))._monotone.clauses
    assert 0 < overlapping_cliques(clauses, Meter()).degrees().max() <= 3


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
    assert_in_proportion(seen, shares, size)


def test_a_circuits_samples_have_the_proved_marginals_and_repeat():
    formula = mcnf.independent_sets(grid(9) + [((0, 0), (9, x)) for x in range(3)], weights=40)
    samples = mcnf.sample(formula, 20_000, seed=3, work_limit=1e8)
    assert_proved_marginals(formula, samples)
    assert np.array_equal(samples, mcnf.sample(formula, 20_000, seed=3, threads=1))
    assert not np.array_equal(samples[:512], samples[512:1024])


def test_a_tree_is_sampled_although_its_heavy_edges_coalesce_late():
    tree, rng = nx.random_labeled_tree(5000, seed=1), np.random.default_rng(1)
    formula = mcnf.independent_sets(tree, weights=dict(enumerate(rng.lognormal(0, 1.5, 5000))))
    samples, chances = mcnf.sample(formula, 500, work_limit=3e7), mcnf.marginals(formula).lower
    assert not samples[:, np.array(tree.edges)].all(axis=2).any()
    assert abs(samples.mean(axis=0) - chances).max() < 0.11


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
