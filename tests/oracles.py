"""Slow, literal and exact: brute force, and the paper's recursion as it is written."""

import itertools
import math
from decimal import Context, Decimal
from fractions import Fraction


def weighted_models(clauses, num_vars, weights=None, show=None):
    """Each model's weight, keyed by the values of the shown variables."""
    shown = range(1, num_vars + 1) if show is None else sorted(set(show))
    found = {}
    for values in itertools.product([False, True], repeat=num_vars):
        if all(any(values[abs(lit) - 1] == (lit > 0) for lit in clause) for clause in clauses):
            literals = [x if values[x - 1] else -x for x in shown]
            weight = math.prod(Fraction((weights or {}).get(lit, 1)) for lit in literals)
            found[tuple(lit > 0 for lit in literals)] = weight
    return found


def brute_count(clauses, num_vars, weights=None, show=None):
    return sum(weighted_models(clauses, num_vars, weights, show).values())


def preprocessed(clauses):
    sets = [set(clause) for clause in clauses]
    kept = [c for i, c in enumerate(sets) if not any(o < c or (o == c and j < i) for j, o in enumerate(sets))]
    return [clause for clause in kept if len(clause) > 1]


def paper_children(clauses, x):
    """For each clause of x, in the paper's order, the pairs (C_ij, x_ij)."""
    own = sorted(
        (i for i, c in enumerate(clauses) if x in c), key=lambda i: (len(clauses[i]) == 2, len(clauses[i]))
    )
    for position, i in enumerate(own):
        others = sorted(clauses[i] - {x})
        rest = [c - {x} for j, c in enumerate(clauses) if j not in own[: position + 1]]
        yield [([c - set(others[:j]) for c in rest], y) for j, y in enumerate(others)]


def paper_ratio(clauses, x, depth, odds=None):
    """R(C, x, L) of equation (7). `odds` maps variables to lambda."""
    if any(set(clause) == {x} for clause in clauses):
        return Fraction(0)
    ratio = Fraction((odds or {}).get(x, 1))
    for children in paper_children(preprocessed(clauses), x) if depth > 0 else ():
        charge = next(n for n in itertools.count() if 6**n >= len(children) + 1)
        ratios = [paper_ratio(formula, y, depth - charge, odds) for formula, y in children]
        ratio *= 1 - math.prod(r / (1 + r) for r in ratios)
    return ratio


def paper_count(clauses, num_vars, depth):
    return math.prod(1 + paper_ratio([c for c in clauses if min(c) >= x], x, depth) for x in range(1, num_vars + 1))


def width(bounds):
    return bounds.log_upper - bounds.log_lower


def assert_encloses(bounds, value):
    """In exact arithmetic for the decimals, and with 60 digits for the logs."""
    value, context = Fraction(value), Context(60)
    assert Fraction(bounds.lower) <= value
    assert bounds.upper.is_infinite() or value <= Fraction(bounds.upper)
    log = context.ln(context.divide(value.numerator, value.denominator))
    assert Decimal(bounds.log_lower) <= log <= Decimal(bounds.log_upper)
    assert bounds.exact in (None, value)
