"""Suitable vectors, and the amortised rate of decay."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcnf.arrays import AnyArray, offsets
from mcnf.theory.potential import ALPHA, F, flat_arguments, gradient, l_w, phi


def arranged(widths: Sequence[int]) -> tuple[int, ...]:
    """Definition 19's order: rising, with the 1s last."""
    return tuple(sorted(map(int, widths), key=lambda width: (width == 1, width)))


def suitable_vectors(d: int, max_w: int) -> Iterator[tuple[int, ...]]:
    """Definition 19: all suitable w of length d with entries up to `max_w`."""
    return map(arranged, itertools.combinations_with_replacement(range(1, max_w + 1), d))


@dataclass(frozen=True)
class Suitable:
    """Definition 19: a suitable vector w, and the notation that goes with it for formulas of arity k."""

    w: tuple[int, ...]
    k: int

    def __post_init__(self) -> None:
        if tuple(self.w) != arranged(self.w) or min(self.w, default=1) < 1:
            raise ValueError(f"expected positive entries in rising order with the 1s last, found {self.w}")

    def b(self, arity: int) -> int:
        """b_l: the number of clauses of an arity."""
        return tuple(self.w).count(arity - 1)

    @property
    def b_prime(self) -> int:
        """b'_k: the number of clauses of arity 3 to k."""
        return sum(2 <= width < self.k for width in self.w)

    @property
    def s(self) -> AnyArray:
        """s_0 to s_d: the deficits of the first clauses together."""
        return offsets(np.maximum(self.k - 1 - np.array(self.w, int), 0))

    @property
    def first_changes(self) -> AnyArray:
        """Inequality (10)'s change of the deficit at the first child of each clause."""
        i, ones = np.arange(1, len(self.w) + 1), self.b(2)
        lost = ones * (self.k - 2) + self.s[np.minimum(i, len(self.w) - ones)]
        return np.asarray(np.maximum(self.b_prime - i, 0) - lost)


def deficit_change(w: Sequence[int], *, k: int, max_degree: int) -> AnyArray:
    """Inequality (10): the bound on D(C_ij) - D(C), clause after clause.

    >>> deficit_change([2, 1], k=3, max_degree=6).tolist()
    [-1, 4, -1]
    """
    earlier_siblings = np.arange(sum(w)) - np.repeat(offsets(w)[:-1], w)
    return np.asarray(np.repeat(Suitable(tuple(w), k).first_changes, w) + earlier_siblings * (max_degree - 1))


def kappa(w: Sequence[int], r: Any, *, k: int, max_degree: int, delta: float) -> Any:
    """Equation (12), with the absolute value of the derivative.

    >>> round(float(kappa([1] * 5, 0.3158, k=3, max_degree=6, delta=1)), 4)
    1.1121
    """
    r = flat_arguments(w, r)
    charges = ALPHA ** -np.repeat(l_w(w), w).astype(float)
    weights = charges * float(delta) ** -deficit_change(w, k=k, max_degree=max_degree).astype(float)
    return phi(F(w, r)) * np.sum(weights * np.abs(gradient(w, r)) / phi(r), axis=-1)
