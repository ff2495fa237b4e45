"""Which theorem, if any, promises that a formula's trees converge."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mcnf._core.meter import Meter
from mcnf._core.simplify import drop_subsumed
from mcnf.formula import Formula, as_formula


@dataclass(frozen=True)
class Regime:
    """`k` is the least arity and `max_degree` the greatest degree, after units and subsumed clauses go."""

    k: int
    max_degree: int
    guarantee: str | None

    def __str__(self) -> str:
        return f"{self.guarantee or 'none'} (k = {self.k}, max degree {self.max_degree}); bounds hold either way"


def regime(formula: Formula | Iterable[Iterable[int]]) -> Regime:
    """The guarantee of polynomial time that applies. The theorems are about unweighted formulas.

    >>> regime([[1, 2, 3], [3, 4, 5]]).guarantee
    'Theorem 2: k >= 3 and degree <= 6'
    """
    monotone = as_formula(formula)._monotone
    clauses = drop_subsumed(monotone.clauses, False, Meter())
    if not clauses.num_clauses:
        return Regime(0, 0, "no clause is left, so the count is exact")
    k, degree, used = int(clauses.arities().min()), int(clauses.degrees().max()), clauses.used()
    if monotone.weights is not None and np.any(monotone.weights[used, 0] != monotone.weights[used, 1]):
        return Regime(k, degree, None)
    if k >= 3 and degree <= 6:
        return Regime(k, degree, "Theorem 2: k >= 3 and degree <= 6")
    if degree <= 5:
        return Regime(k, degree, "Liu and Lu: degree <= 5")
    return Regime(k, degree, "Theorem 3: k >= degree bound >= 200" if k >= max(degree, 200) else None)
