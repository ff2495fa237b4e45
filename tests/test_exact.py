"""Exact counts, against brute force and published values."""

import itertools
import math
import random
from fractions import Fraction
from unittest import mock

import networkx as nx
import numpy as np
import pytest
from generators import grid, lineage, mixed, regular, unate_formulas
from hypothesis import given
from oracles import assert_encloses, brute_count
from stages import circuit_of

import mcnf
from mcnf import Formula, arithmetic, compiling
from mcnf._core.integers import counts
from mcnf.run import Run


def exact(formula):
    return mcnf.count(formula, epsilon=0).exact


@pytest.mark.parametrize("by_circuit", [False, True])
@given(unate_formulas())
def test_small_formulas_are_exact_by_default(by_circuit, arguments):
    with mock.patch.object(compiling, "_FEW_VARIABLES", -1 if by_circuit else compiling._FEW_VARIABLES):
        bounds = mcnf.count(Formula(**arguments))
    assert bounds.exact == brute_count(**arguments)
    assert type(bounds.exact) is (int if arguments["weights"] is None else Fraction)
    assert (bounds.converged, bounds.epsilon) == (True, 0)


@pytest.mark.parametrize("seed", range(8))
def test_dense_formulas_agree_with_enumeration(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    clauses = [rng.choice(18, rng.integers(3 + seed // 2, 9), replace=False) + 1 for _ in range(40 << seed % 5)]
    alive = np.arange(2**18)
    for clause in clauses:
        alive = alive[alive & int((1 << clause - 1).sum()) != 0]
    assert exact(Formula(clauses, num_vars=18)) == len(alive)
    monkeypatch.setattr(compiling, "_FEW_VARIABLES", -1)
    assert exact(Formula(clauses, num_vars=18)) == len(alive)


@pytest.mark.parametrize("seed", range(10))
def test_conditioning_splits_the_count(seed):
    clauses, weights = mixed(seed)
    formula = Formula(clauses, num_vars=40, weights=weights)
    assert exact(formula) == exact(formula.condition({7: True})) + exact(formula.condition({7: False}))


def truncated_icosahedron():
    ico = nx.icosahedral_graph()
    across = [((u, v), (v, u)) for u, v in ico.edges]
    return across + [((u, v), (u, w)) for u in ico for v, w in ico.subgraph(ico[u]).edges]


def antichains(n):
    return mcnf.independent_sets([(a, b) for a in range(2**n) for b in range(2**n) if a & b == a != b])


def triangle_free(n):
    return mcnf.independent_sets([itertools.combinations(t, 2) for t in itertools.combinations(range(n), 3)])


KING = ((0, 1), (1, 0), (1, 1), (1, -1))
PUBLISHED = {
    "OEIS A000372": (lambda: antichains(6), 7828354),
    "OEIS A213434": (lambda: triangle_free(8), 4682270),
    "OEIS A051013": (
        lambda: mcnf.independent_sets(
            [(a, a + d, a + 2 * d) for a in range(40) for d in range(1, 20) if a + 2 * d < 40]
        ),
        27893419,
    ),
    "Hosoya index of C60": (lambda: mcnf.matchings(truncated_icosahedron()), 1417036634543488),
    "Merrifield-Simmons index of C60": (lambda: mcnf.independent_sets(truncated_icosahedron()), 217727997152),
    "OEIS A006506": (lambda: mcnf.vertex_covers(grid(15)), 52521741712869136440040654451875316861275),
    "OEIS A027683": (lambda: mcnf.independent_sets(nx.grid_2d_graph(7, 7, periodic=True)), 464483559),
    "OEIS A063443": (lambda: mcnf.independent_sets(grid(9, KING)), 269718819131),
    "OEIS A133515": (lambda: mcnf.dominating_sets(grid(10)), 48225130114674924906540348115),
    "OEIS A133791": (lambda: mcnf.dominating_sets(grid(7, KING)), 373654052856545),
    "OEIS A028420": (lambda: mcnf.matchings(grid(9)), 10185111919160666118608),
    "OEIS A286913": (lambda: mcnf.edge_covers(grid(7)), 197887615273032627789510),
    "OEIS A006129": (lambda: mcnf.edge_covers(nx.complete_graph(9)), 66376424160),
    "OEIS A139810": (
        lambda: mcnf.hitting_sets(
            [[(i, j), (i + 1, j), (i, j + 1), (i + 1, j + 1)] for i in range(7) for j in range(7)]
        ),
        1968910887183791359,
    ),
}


@pytest.mark.parametrize("source", PUBLISHED)
def test_published_values(source):
    make, value = PUBLISHED[source]
    assert exact(make()) == value


def test_a_long_path_gives_a_fibonacci_number():
    a, b = 1, 2
    for _ in range(30_000):
        a, b = b, a + b
    assert exact([[x, x + 1] for x in range(1, 30_000)]) == a


def test_a_long_clause_is_not_a_clique():
    assert exact([range(1, 100_001)]) == 2**100_000 - 1
    pendants = [[x, x + 3000] for x in range(1, 3001)]
    assert exact([range(1, 3001), *pendants]) == 3**3000 - 1
    weights = {sign * x: x + sign + 1 for x in range(1, 301) for sign in (1, -1)}
    expected = math.prod(2 * x + 2 for x in range(1, 301)) - math.factorial(300)
    assert exact(Formula([range(1, 301)], weights=weights)) == expected


def test_a_hub_with_many_children():
    assert exact([[1, x] for x in range(2, 20_002)]) == 2**20_000 + 1


def test_trivial_formulas():
    assert exact([[1, 2, 3], [3, 20]]) == 720_896
    assert exact([]) == 1
    zero = mcnf.count([[1, 2], []])
    assert (zero.exact, zero.converged, zero.log_upper, zero.upper) == (0, True, -math.inf, 0)


def test_trees_take_over_when_memory_runs_out():
    clauses = regular(66, 3, 3)
    with pytest.warns(mcnf.ConvergenceWarning):
        bounds = mcnf.count(clauses, epsilon=0, memory_limit=1e5, work_limit=1e8)
    assert bounds.exact is None
    assert bounds.epsilon < 0.01
    assert_encloses(bounds, exact(clauses))


@pytest.mark.parametrize("least_size", [0, math.inf], ids=["residues", "outright"])
def test_long_numbers_are_shared_among_threads(least_size, monkeypatch):
    """Equal weights on both literals multiply the count by a power."""
    clauses = [[13 * i + j + 1, 13 * a + b + 1] for (i, j), (a, b) in grid(13)]
    weight, pieces, together = 3**150, [], Run.map
    formula = mcnf.Formula(clauses, weights={sign * x: weight for x in range(1, 170) for sign in (1, -1)})
    expected = weight**169 * mcnf.count(clauses, epsilon=0).exact

    def counted(run, function, tasks):
        pieces.append(len(tasks))
        return together(run, function, tasks)

    monkeypatch.setattr(Run, "map", counted)
    monkeypatch.setattr(arithmetic, "_LEAST_SIZE", least_size)
    assert mcnf.count(formula, epsilon=0, threads=3).exact == expected
    assert max(pieces) > 8


@pytest.mark.parametrize("seed", range(12))
def test_residues_give_the_same_count(seed):
    """On several components, with counts that need more than one group of moduli."""
    rng, size = random.Random(seed), 1200 if seed % 2 else 60
    edges = [(x, rng.randrange(max(x - 9, 0), x)) for x in range(1, size) for _ in range(rng.choice([0, 1, 1, 2]))]
    clauses, run = mcnf.vertex_covers(edges)._monotone.clauses, Run()
    lengths = [rng.choice([1, 1, 63, 64, 65, 300]) for _ in range(clauses.num_vars)]
    pairs = None if seed % 2 else [(2**n - 1, rng.getrandbits(n) + 1) for n in lengths]
    bits = sum(math.log2(sum(pair)) for pair in pairs) if pairs else clauses.num_vars
    circuit = circuit_of(clauses)
    expected = math.prod(run.call(counts, circuit, pairs))
    assert arithmetic.count_by_residues(circuit, clauses, pairs, bits, run, math.inf) == expected > 2**512


def test_a_narrow_formula_with_hubs_gets_a_circuit_at_any_epsilon():
    terms = lineage(1, films=150, people=3, genres=8, roles=500)
    found = mcnf.count(terms, epsilon=1e-4, work_limit=3e8)
    assert found.converged
    assert_encloses(found, mcnf.count(terms, epsilon=0).exact)


def test_cliques_do_not_hide_a_circuit():
    found = mcnf.count(mcnf.matchings(nx.complete_graph(18)), work_limit=3e8)
    assert found.converged
    assert_encloses(found, 997313824)  # OEIS A000085


def test_a_narrow_front_gets_a_circuit_before_the_trees_have_run_long():
    formula = mcnf.matchings(nx.ring_of_cliques(40, 9))
    found = mcnf.count(formula)
    assert found.work < 3e7
    assert_encloses(found, exact(formula))


def test_matchings_of_a_tree_with_hubs():
    tree = nx.barabasi_albert_graph(800, 1, seed=3)
    free, total = dict.fromkeys(tree, 1), dict.fromkeys(tree, 1)  # matchings below a vertex, without it and in all
    for parent, child in reversed(list(nx.bfs_edges(tree, 0))):
        total[parent] = total[parent] * total[child] + free[parent] * free[child]
        free[parent] *= total[child]
    assert mcnf.count(mcnf.matchings(tree), epsilon=0, work_limit=1e8).exact == total[0]


def test_wide_cut_sets_with_few_states_get_a_circuit():
    """Any of 120 events together with any of 120 others."""
    terms, p = list(itertools.product(range(120), range(120, 240))), Fraction(1, 50)
    found = mcnf.probability(terms, p, epsilon=1e-8, work_limit=3e8)
    assert found.converged
    assert_encloses(found, (1 - (1 - p) ** 120) ** 2)


def test_a_chain_of_cliques_gets_a_circuit_though_no_cutset_is_small():
    formula = mcnf.edge_covers(nx.connected_caveman_graph(40, 9), weights=Fraction(1, 16))
    found = mcnf.count(formula, work_limit=1e9)
    assert found.converged
    assert_encloses(found, mcnf.count(formula, epsilon=0).exact)


def test_a_front_moves_through_the_cliques_of_hubs():
    found = mcnf.count(mcnf.matchings(nx.complete_bipartite_graph(6, 120)), epsilon=0, work_limit=1e8)
    assert found.exact == sum(math.comb(6, k) * math.perm(120, k) for k in range(7))
