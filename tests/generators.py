"""Seeded families of formulas and graphs, and Hypothesis strategies."""

import itertools
import random
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

FANO = [[1, 2, 3], [1, 4, 5], [1, 6, 7], [2, 4, 6], [2, 5, 7], [3, 4, 7], [3, 5, 6]]


def regular(num_vars, arity, degree, seed=0):
    slots = [x for x in range(1, num_vars + 1) for _ in range(degree)]
    random.Random(seed).shuffle(slots)
    clauses = (sorted(set(slots[i : i + arity])) for i in range(0, len(slots), arity))
    return [clause for clause in clauses if len(clause) == arity]


def grid(side, steps=((0, 1), (1, 0))):
    cells = dict.fromkeys(itertools.product(range(side), repeat=2))
    return [((i, j), (i + a, j + b)) for i, j in cells for a, b in steps if (i + a, j + b) in cells]


def bipartite(hubs, others, degree, seed=0):
    """Edges from each of the others to some hubs."""
    rng = np.random.default_rng(seed)
    return [(hub, hubs + y) for y in range(others) for hub in rng.choice(hubs, degree, replace=False).tolist()]


def lineage(seed, films, people, genres, roles):
    """The terms of a join of four tables. A few hubs meet every term, and the rest is nearly a forest."""
    rng = random.Random(seed)
    terms = []
    for role in range(roles):
        film = int(films * rng.random() ** 2)
        for genre in rng.sample(range(genres), rng.randint(1, 3)):
            terms.append(
                [
                    1 + film,
                    1 + films + film % people,
                    1 + films + people + genre,
                    1 + films + people + genres + role,
                ]
            )
    return terms


def mixed(seed, num_vars=40):
    """Clauses of many arities, with cliques, hubs, twins and overlaps, and perhaps weights."""
    rng = random.Random(seed)
    variables = range(1, num_vars + 1)
    arities = rng.choice([[2], [3], [2, 3], [2, 2, 3, 4], [3, 5, 12], [2, 2, 2, num_vars - 4]])
    clauses = [rng.sample(variables, rng.choice(arities)) for _ in range(rng.randint(num_vars, 2 * num_vars))]
    for _ in range(rng.choice([0, 0, 4])):
        clauses += map(list, itertools.combinations(rng.sample(variables, rng.randint(3, 7)), 2))
    clauses += [[1, *rng.sample(variables, 2)] for _ in range(rng.choice([0, 15]))]
    scale = rng.choice([None, 1, 1, 4, 40])
    if scale is None:
        return clauses, None
    return clauses, {sign * x: 2.0 ** rng.randint(-scale, scale) for x in variables for sign in (1, -1)}


def fringed(seed):
    """A small core, and around it what each rule of folding takes away. Half have weights."""
    rng, fresh = random.Random(seed), itertools.count(11)
    clauses = [rng.sample(range(1, 11), rng.choice([2, 2, 3])) for _ in range(14)]
    for _ in range(rng.randint(4, 16)):
        clause, new = rng.choice(clauses), next(fresh)
        match rng.randrange(5):
            case 0:
                clauses += [[clause[0], x] for x in [new, *itertools.islice(fresh, rng.choice([0, 0, 12]))]]
            case 1:
                clauses = [[*each, new] if clause[0] in each else each for each in clauses]
            case 2:
                clauses += [[*clause[1:], rng.randint(1, 10), x] for x in (new, next(fresh))]
            case 3:
                clauses += map(list, itertools.combinations([*clause[:3], new], 2))
            case 4:
                clause.append(new)
    weights = {sign * x: rng.choice([1, 2, 7]) for x in range(1, next(fresh)) for sign in (1, -1)}
    return clauses, weights if seed % 2 else None


ordinary_weights = st.fractions(Fraction(1, 20), 20, max_denominator=20)
any_weights = st.one_of(
    ordinary_weights,
    st.sampled_from([0, 1, 1e-300, 1e300, 1e-17, 5e-324, Fraction(1, 10**400)]),
    st.floats(1e-300, 1e300),
)


@st.composite
def monotone_clauses(draw, max_vars=9, min_arity=1):
    num_vars = draw(st.integers(max(min_arity, 2), max_vars))
    sizes = st.sampled_from(
        [size for size in [1, 2, 2, 2, 2, 3, 3, 3, 4, 5, 7, 8, 9] if min_arity <= size <= num_vars]
    )
    clause = sizes.flatmap(
        lambda size: st.lists(st.integers(1, num_vars), min_size=size, max_size=size, unique=True)
    )
    return draw(st.lists(clause, min_size=1, max_size=3 * num_vars)), num_vars


@st.composite
def unate_formulas(draw, weight=any_weights):
    """The arguments of both `Formula` and `brute_count`."""
    clauses, num_vars = draw(monotone_clauses(min_arity=2))
    variables = range(1, num_vars + 1)
    sign = {x: draw(st.sampled_from([1, -1])) for x in variables}
    units = draw(st.lists(st.sampled_from([*variables, *(-x for x in variables)]), max_size=2))
    weights = {lit: draw(weight) for x in draw(st.sets(st.sampled_from(variables))) for lit in (x, -x)}
    return {
        "clauses": [[sign[x] * x for x in clause] for clause in clauses] + [[lit] for lit in units],
        "num_vars": num_vars,
        "weights": weights or None,
        "show": draw(st.one_of(st.none(), st.none(), st.lists(st.sampled_from(variables)))),
    }
