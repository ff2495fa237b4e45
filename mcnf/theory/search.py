"""Numerical search for the greatest kappa. It gives evidence for Lemma 20's hypothesis, not proof.

sqrt(F) is the maximum of its tangents in y = -ln F, so at the maximum of kappa every clause maximises its
own term less a common multiple of its y. Searching that one multiplier replaces the search over r.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mcnf.arrays import AnyArray, Floats
from mcnf.limits import check_integer, check_number
from mcnf.theory.amortised import Suitable, arranged, kappa, suitable_vectors
from mcnf.theory.potential import ALPHA, PSI, Phi, l_w, phi

Vector = tuple[int, ...]

_MAX_W = 7
_EXHAUSTIVE_DEGREE = 7
_LOG_STEP = 0.01
_PRICES = np.exp(np.arange(-1200, 1200) * _LOG_STEP)  # of y, for one clause
_MULTIPLIERS = np.arange(600, 1400, 2)  # positions in _PRICES


@dataclass(frozen=True)
class MaxKappa:
    """The greatest value found, and where: `r` runs clause after clause. `covers` says which w were tried."""

    value: float
    w: Vector
    r: tuple[float, ...]
    covers: str


@dataclass(frozen=True)
class Lemma20:
    """`deltas` is the interval in which kappa <= 1, or None. The rest is for `delta`, the best one."""

    deltas: tuple[float, float] | None
    delta: float
    kappa: MaxKappa
    U: float
    tau: float

    @property
    def holds(self) -> bool:
        return self.deltas is not None

    def depth(self, error: float) -> int:
        """The L from which (14) promises |R(C, x, L) - R(C, x)| <= error."""
        if not self.holds:
            raise ValueError("kappa exceeds 1, so the lemma promises nothing")
        return max(math.ceil(math.log(check_number("error", error, low=1e-300) / self.tau) / math.log(ALPHA)), 0)


@lru_cache(256)
def _clause_table(width: int, max_degree: int, delta: float) -> tuple[Floats, Floats, Floats]:
    """For each price of y: the clause's best term of (12), its y, and the r that gives them."""
    least = 2.0 ** (1 - min(max_degree, 40))
    q = np.geomspace(least / (1 + least), 0.5, 4000)
    slope = PSI * q + q * (0.5 - q) / np.sqrt(q * (1 - q))  # of -(psi - sqrt r) / (1 + r) in ln q
    log_weights = np.minimum(-math.log(delta) * (max_degree - 1) * np.arange(width), 600)
    etas = np.linspace(math.log(slope[0]), math.log(slope[-1]) + log_weights[-1], 1500)
    etas = np.union1d(etas, np.linspace(-3, 3, 600))
    qs = np.interp(etas[:, None] - log_weights, np.log(slope), q)
    chance = qs.prod(axis=1)
    spread = (np.exp(log_weights) * (PSI * (1 - qs) - np.sqrt(qs * (1 - qs)))).sum(axis=1)
    term, y = ALPHA ** -float(l_w(width)) * chance / (1 - chance) * spread, -np.log1p(-chance)
    hull = _upper_hull(y, term)
    slopes = np.diff(term[hull]) / np.diff(y[hull])
    best = hull[np.searchsorted(-slopes, -_PRICES)]
    return term[best], y[best], qs[best] / (1 - qs[best])


def _upper_hull(x: Floats, y: Floats) -> AnyArray:
    kept = np.flatnonzero(np.diff(x, prepend=-1) > 1e-9 * x)
    while len(below := np.flatnonzero(np.diff(np.diff(y[kept]) / np.diff(x[kept])) >= 0)):
        kept = np.delete(kept, below + 1)
    return kept


@lru_cache(8192)
def _first_changes(w: Vector, k: int) -> Floats:
    return Suitable(w, k).first_changes.astype(float)


@dataclass(frozen=True)
class _Landscape:
    k: int
    max_degree: int
    delta: float

    def _places(self, w: Vector) -> tuple[Floats, AnyArray]:
        log_scales = np.minimum(-math.log(self.delta) * _first_changes(w, self.k), 50)
        places = _MULTIPLIERS - np.rint(log_scales / _LOG_STEP).astype(np.intp)[:, None]
        return np.exp(log_scales), np.clip(places, 0, len(_PRICES) - 1)

    def _curve(self, w: Vector) -> Floats:
        scales, places = self._places(w)
        term, y, widths = np.zeros(len(_MULTIPLIERS)), np.zeros(len(_MULTIPLIERS)), np.array(w)
        for width in set(w):
            terms, ys, _ = _clause_table(width, self.max_degree, self.delta)
            term += scales[widths == width] @ terms[places[widths == width]]
            y += ys[places[widths == width]].sum(axis=0)
        return term / (PSI - np.exp(-y / 2))

    def height(self, w: Vector) -> float:
        return float(self._curve(w).max())

    def peak(self, w: Vector, covers: str) -> MaxKappa:
        places = self._places(w)[1][:, self._curve(w).argmax()]
        rows = [
            _clause_table(width, self.max_degree, self.delta)[2][at] for width, at in zip(w, places, strict=True)
        ]
        r = np.concatenate(rows)
        value = kappa(w, r, k=self.k, max_degree=self.max_degree, delta=self.delta)
        return MaxKappa(float(value), w, tuple(r.tolist()), covers)

    def search(self, lengths: range) -> MaxKappa:
        if lengths[-1] <= _EXHAUSTIVE_DEGREE and self.k <= _MAX_W:
            everything = (w for d in lengths for w in suitable_vectors(d, _MAX_W))
            return self.peak(max(everything, key=self.height), f"all suitable w with entries up to {_MAX_W}")
        entries = sorted({*range(1, _MAX_W + 1), self.k - 1, self.k})
        starts = {
            arranged([width] * min(count, d) + [self.k - 1] * max(d - count, 0))
            for d in (lengths[0], lengths[-1])
            for width in entries[:4]
            for count in (1, 2, 4, 8, d)
        }
        tops = [self._climb(w, entries, lengths) for w in sorted(starts, key=self.height)[-4:]]
        return self.peak(max(tops, key=self.height), f"local search over suitable w with entries in {entries}")

    def _climb(self, w: Vector, entries: list[int], lengths: range) -> Vector:
        while self.height(best := max(_neighbours(w, entries, lengths), key=self.height)) > self.height(w) + 1e-7:
            w = best
        return w


def _neighbours(w: Vector, entries: list[int], lengths: range) -> Iterator[Vector]:
    for rest in [w, *(w[: w.index(width)] + w[w.index(width) + 1 :] for width in set(w))]:
        for added in [(), *((width,) for width in entries)]:
            if len(rest + added) in lengths:
                yield arranged(rest + added)


def max_kappa(*, k: int, max_degree: int, delta: float, d: int | None = None) -> MaxKappa:
    """The greatest (12) found over the w and r of Lemma 20, for one d or for all d < max_degree.

    >>> round(max_kappa(k=3, max_degree=6, delta=0.9789).value, 4)
    0.9996
    """
    k, max_degree = (
        check_integer("k", k, low=2, high=1000),
        check_integer("max_degree", max_degree, low=2, high=1000),
    )
    landscape = _Landscape(k, max_degree, check_number("delta", delta, low=1e-3, high=1))
    d = d if d is None else check_integer("d", d, low=1, high=max_degree)
    return landscape.search(range(1, max_degree) if d is None else range(d, d + 1))


def check_lemma_20(*, k: int, max_degree: int) -> Lemma20:
    """Search for the delta that Lemma 20 needs, and give the constants of its conclusion (14).

    tau is max(U, 1) (Phi(1) - Phi(eta)) / min phi, with eta = 2**(1 - max_degree), from (15) to (17).
    """
    low = 0.5 ** (1 / (max_degree - 1))  # below it, long clauses make kappa grow without bound
    rivals = {max_kappa(k=k, max_degree=max_degree, delta=delta).w for delta in (low, 1)}

    def worst(delta: float) -> float:
        return max(map(_Landscape(k, max_degree, delta).height, rivals))

    # Few vectors are ever the worst. Solve for those alone, then look for another at each answer.
    while True:
        best = _minimise(worst, low, 1)
        ends = [_crossing(worst, best, end) for end in (low, 1)] if worst(best) <= 1 else []
        found = [max_kappa(k=k, max_degree=max_degree, delta=delta) for delta in (best, *ends)]
        if all(peak.value <= worst(delta) + 1e-6 for peak, delta in zip(found, (best, *ends), strict=True)):
            break
        rivals |= {peak.w for peak in found}
    U = max_kappa(k=k, max_degree=max_degree, delta=best, d=max_degree).value
    tau = max(U, 1) * float(Phi(1) - Phi(2.0 ** (1 - max_degree))) / float(phi((2 * PSI / 3) ** 2))
    return Lemma20((ends[0], ends[1]) if ends else None, best, found[0], U, tau)


def _minimise(function: Callable[[float], float], low: float, high: float) -> float:
    """Golden-section search; the greatest kappa is convex in ln delta."""
    function, ratio = lru_cache(function), (math.sqrt(5) - 1) / 2
    left, right = high - ratio * (high - low), low + ratio * (high - low)
    for _ in range(26):
        if function(left) < function(right):
            high, right, left = right, left, right - ratio * (right - low)
        else:
            low, left, right = left, right, left + ratio * (high - left)
    return (low + high) / 2


def _crossing(function: Callable[[float], float], inside: float, outside: float) -> float:
    for _ in range(20 if function(outside) > 1 else 0):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if function(middle) <= 1 else (inside, middle)
    return inside if function(outside) > 1 else outside
