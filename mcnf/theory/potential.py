"""The recursion and the potential function.

`r` holds the r_ij clause after clause along its last axis, or is one number for all, or one list a clause.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mcnf.arrays import AnyArray, Floats, offsets

ALPHA = 1 - 1e-4  # Definition 13
CHI = 1 / 2  # Definition 17
PSI = 13 / 10  # Definition 17

_POWERS_OF_SIX = 6 ** np.arange(24, dtype=np.int64)


def l_w(w: Any) -> Any:
    """Definition 11: the ceiling of log6(w + 1), computed in integers."""
    return np.searchsorted(_POWERS_OF_SIX, w, "right")


def Phi(z: Any) -> Any:
    """Definition 17: the potential."""
    power = np.power(z, CHI)
    return np.log(power / (PSI - power)) / (CHI * PSI)


def phi(z: Any) -> Any:
    """Definition 17: the potential's derivative."""
    return 1 / np.multiply(z, PSI - np.power(z, CHI))


def Phi_inverse(y: Any) -> Any:
    """Remark 18: the z with Phi(z) = y."""
    return np.power(PSI / (1 + np.exp(np.multiply(-CHI * PSI, y))), 1 / CHI)


def flat_arguments(w: Sequence[int], r: Any) -> Floats:
    if any(width < 1 for width in w):
        raise ValueError(f"w: expected positive integers, found {tuple(w)}")
    if isinstance(r, (list, tuple)) and [np.shape(row) for row in r] == [(width,) for width in w]:
        r = [value for row in r for value in row]
    elif np.ndim(r) == 2 and [np.shape(row) for row in r] == [(width,) for width in w] and len(w) > 1:
        r = np.ravel(r)
    r = np.asarray(r, float)
    if r.ndim and r.shape[-1] != sum(w):
        raise ValueError(f"r: expected {sum(w)} values along the last axis, found shape {r.shape}")
    return np.broadcast_to(r, (*r.shape[:-1], sum(w)))


def clause_chances(w: Sequence[int], r: Floats) -> AnyArray:
    """The inner products of equation (11), one a clause."""
    chances: AnyArray = np.multiply.reduceat(r / (1 + r), offsets(w)[:-1], axis=-1)
    return chances


def F(w: Sequence[int], r: Any) -> Any:
    """Equation (11): F^{d,w}(r), with d = len(w).

    >>> float(F([2, 2, 2], 1)) * 64
    27.0
    """
    return np.prod(1 - clause_chances(w, flat_arguments(w, r)), axis=-1)


def gradient(w: Sequence[int], r: Any) -> Floats:
    """The derivative of equation (11) in each r_ij, all of which must be positive."""
    r = flat_arguments(w, r)
    chances = clause_chances(w, r)
    odds = np.repeat(chances / (1 - chances), w, axis=-1)
    slopes: Floats = -np.prod(1 - chances, axis=-1, keepdims=True) * odds / (r * (1 + r))
    return slopes
