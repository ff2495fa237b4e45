"""Upper bounds from the clauses within parcels of the variables."""

import math
import random

import networkx as nx
import numpy as np
import pytest
from generators import mixed
from oracles import assert_encloses
from stages import log_chance, prepared

import mcnf
from mcnf._core.connectivity import components
from mcnf._core.meter import Meter
from mcnf._core.partition import within_parcels
from mcnf.parcels import Parcels

pytestmark = pytest.mark.filterwarnings("ignore::mcnf.ConvergenceWarning")


def as_set(clauses):
    start, members = clauses.csr()
    return {tuple(clause) for clause in np.split(members, start[1:-1]) if len(clause)}


def communities(seed, count=4, size=30):
    graph = nx.planted_partition_graph(count, size, 0.6, 0, seed=seed)
    graph.add_edges_from((size * part, size * (part + 1) + 1) for part in range(count - 1))
    return nx.relabel_nodes(graph, dict(enumerate(random.Random(seed).sample(list(graph), len(graph)))))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("count", [1, 3, 7, 40])
def test_parcels_keep_some_clauses_and_fall_apart(count, seed):
    clauses = mcnf.Formula(mixed(seed)[0], num_vars=40)._monotone.clauses
    kept = within_parcels(clauses, count, Meter())
    assert as_set(kept) <= as_set(clauses)
    assert np.bincount(components(kept) + 1)[1:].max(initial=0) <= math.ceil(40 / count)
    assert count > 1 or as_set(kept) == {clause for clause in as_set(clauses) if len(clause) <= 8}


@pytest.mark.parametrize("seed", range(3))
def test_parcels_find_communities(seed):
    clauses = mcnf.independent_sets(communities(seed))._monotone.clauses
    assert within_parcels(clauses, 4, Meter()).num_clauses > 0.9 * clauses.num_clauses


@pytest.mark.parametrize("seed", range(8))
def test_each_step_holds_against_the_exact_count(seed):
    graph, rng = communities(seed), random.Random(seed)
    formula = mcnf.independent_sets(graph, weights={x: 2.0 ** rng.randint(-seed, seed) for x in graph})
    (core, run), truth = prepared(formula), log_chance(formula)
    parcels, ceilings = Parcels(core, run), []
    run.work += 10**9  # as if trees had run for long
    while parcels.are_ready:
        parcels.advance(0)
        ceilings.append(core.settled().enclose(parcels.loss).log_holds.hi)
    assert len(ceilings) > 1
    assert truth <= ceilings[-1] <= ceilings[0]
    assert ceilings[-1] < 0.9 * truth


def test_sum_free_sets_are_far_fewer_than_trees_can_tell():
    """Those of odd numbers alone, and of the upper half alone, are sum-free."""
    formula = mcnf.Formula({a, b, a + b} for a in range(1, 121) for b in range(a, 121 - a))
    both, trees = (mcnf.count(formula, method=method, work_limit=3e7) for method in ("auto", "decay"))
    assert 61 * math.log(2) < both.log_upper < trees.log_upper - 8


def test_many_dense_parts_are_still_counted_whole():
    graph = nx.gnp_random_graph(40, 0.3, seed=0)
    each = sum(1 for _ in nx.enumerate_all_cliques(nx.complement(graph))) + 1
    bounds = mcnf.count(mcnf.independent_sets(nx.disjoint_union_all([graph] * 10)), work_limit=1e8)
    assert bounds.converged
    assert_encloses(bounds, each**10)
