"""The lower bounds that slacks give, at every depth, where pins and overlaps strain them."""

import itertools
import random

import numpy as np
import pytest
from generators import regular
from stages import forest_of

import mcnf
from mcnf._core.crown import Column
from mcnf.arrays import ints
from mcnf.canopy import Canopy
from mcnf.run import Run
from mcnf.workshop import Grower

NUM_VARS = 14
ZEROS = (np.arange(1 << NUM_VARS)[:, None] >> np.arange(NUM_VARS) & 1).astype(bool)


def crowded(seed):
    """Overlapping clauses, perhaps with a clique, and each variable's chance of 0."""
    rng, variables = random.Random(seed), range(NUM_VARS)
    arity, usual = rng.choice([(7, 0.5), (5, 0.3), (4, 0.1), (3, 0.02), (4, 1e-4), (4, 0.8)])
    clauses = [rng.sample(variables, arity + rng.choice([0, 0, 1, -1])) for _ in range(rng.randint(3, 9))]
    clauses += map(list, itertools.combinations(rng.sample(variables, 3), 2)) if seed % 3 == 0 else []
    return clauses, np.array([usual * rng.choice([1, 1, 1, 0.5, 1.2, 1e-25 ** (seed % 2)]) for _ in variables])


def true_roots(clauses, priors, order):
    """The chance of 0 and the loss of each variable, once the earlier ones are 1."""
    weights = np.where(ZEROS, priors, 1 - priors).prod(axis=1)
    for x in order:
        own, clauses = [c for c in clauses if x in c], [c for c in clauses if x not in c]
        others_hold = ~violate(clauses)
        lost, kept = weights * (others_hold & violate(own)), weights * (others_hold & ~violate(own))
        yield kept[ZEROS[:, x]].sum() / kept.sum(), np.log1p(lost.sum() / kept.sum())


def violate(clauses):
    return np.any([np.zeros(len(ZEROS), bool), *(ZEROS[:, clause].all(axis=1) for clause in clauses)], axis=0)


def with_slacks(seed):
    """A grower, and the truth at its roots. Lone edges leave nothing in doubt, so with them slacks seem to pay."""
    clauses, priors = crowded(seed)
    padded = clauses + [[x, x + 1] for x in range(NUM_VARS, NUM_VARS + 200, 2)]
    chances = np.append(priors, [0.5] * 200)
    formula = mcnf.Formula.from_csr(
        np.cumsum([0, *map(len, padded)]),
        np.concatenate(padded),
        num_vars=len(chances),
        weights=np.stack([chances, 1 - chances], axis=1),
    )
    forest = forest_of(formula, ints(np.arange(NUM_VARS)))
    assert forest.has_slacks
    return Grower(forest, Run(threads=1)), np.array([*true_roots(clauses, priors, forest.order)])


def assert_holds(results, truth):
    assert (results[:, [Column.Q_LO, Column.LOSS_LO]] <= truth * (1 + 1e-14)).all()
    assert (truth * (1 - 1e-14) <= results[:, [Column.Q_HI, Column.LOSS_HI]]).all()


def test_trees_of_every_size_hold_the_truth():
    for (grower, truth), power in itertools.product(map(with_slacks, range(300)), range(20)):
        each = np.ones(len(truth))
        assert_holds(grower.grow(grower.forest.order, truth[:, 0] * 0.1**power, 1e5 * each, each).results, truth)


@pytest.mark.parametrize("is_precise", [False, True])
def test_bundles_of_every_size_hold_the_truth(is_precise):
    num_bundles = 0
    for (grower, truth), top in itertools.product(map(with_slacks, range(200)), [1e-4, 1e-6, 1e-8, 1e-11]):
        each = np.ones(len(truth))
        canopy = Canopy(grower, grower.forest.order, truth[:, 0] * top * 1e-6, 1e5 * each, each, 1e6)
        bundles = ints(np.arange(len(canopy.bundles)))
        num_bundles += len(bundles)
        for scale in 1e-4, 1e-2, 1:
            canopy.open(bundles, scale, np.full(len(bundles), 1e4), np.full(len(bundles), 1e30), is_precise)
            assert_holds(canopy.results(), truth)
    assert num_bundles > 1000


def test_short_clauses_get_no_slacks():
    assert not forest_of(mcnf.Formula(regular(300, 3, 4))).has_slacks


def test_a_few_long_clauses_among_cliques_and_hubs_bring_no_slacks():
    triangles = [[x + a, x + b] for x in range(1, 100, 3) for a, b in itertools.combinations(range(3), 2)]
    star = [[200, x] for x in range(201, 400)]
    for short in triangles, star:
        assert not forest_of(mcnf.Formula([*short, *([x, x + 1, x + 2] for x in range(500, 530, 3))])).has_slacks


def test_slacks_spare_long_clauses_a_level():
    bounds = mcnf.count(regular(3000, 12, 5), epsilon=1e-6)
    assert bounds.converged
    assert bounds.work < 5e6
