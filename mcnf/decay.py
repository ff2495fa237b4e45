"""The pruning schedule: passes over the factors of Z, each sized from what the last ones measured."""

from __future__ import annotations

import math

import numpy as np

from mcnf._core.builder import Column
from mcnf._core.forest import Forest
from mcnf._core.meter import Stopped
from mcnf._core.priors import accurate_sum
from mcnf.arrays import AnyArray, Floats
from mcnf.enclosure import Span
from mcnf.growth import Grower
from mcnf.limits import Run

_FAR_GROWTH = 5.0  # of the effort from pass to pass, while the goal is far
_LAST_GROWTH = 24.0  # at most, in a pass that aims at the goal
_LEAST_GROWTH = 2.5
_WAVES = ((0,), (8,), (4, 12), (2, 6, 10, 14), (1, 5, 9, 13), (3, 11), (7, 15))  # sixteenths of the roots
_WAVE_EFFORT = 100  # per literal; below it, a pass is one wave
_LEAST_THRESHOLD = 1e-40  # of the first


class Factors:
    """Bounds on the loss, -ln of each factor of S, for the variables in a forest's order."""

    def __init__(self, forest: Forest, run: Run) -> None:
        self._run, self._grower, self._roots = run, Grower(forest, run), forest.order
        self._size = forest.clauses.num_literals
        count = len(self._roots)
        self._lo, self._hi, self._effort = np.zeros(count), np.full(count, math.inf), np.full(count, 64.0)
        self.threshold = math.inf
        self._least_threshold = 0.0
        # Width goes as threshold**narrowing, and effort as threshold**-swelling.
        self._narrowing, self._swelling = 0.4, 0.7

    @property
    def loss(self) -> Span:
        hi = accurate_sum(self._hi) if np.all(np.isfinite(self._hi)) else math.inf
        return Span(accurate_sum(self._lo), hi).widened(0)

    @property
    def width(self) -> float:
        return float(self._widths(slice(None)).sum())

    @property
    def effort(self) -> float:
        return float(self._effort.sum())

    @property
    def exponent(self) -> float:
        """Width goes as effort**-exponent."""
        return self._narrowing / self._swelling

    @property
    def is_exhausted(self) -> bool:
        """Only rounding is left."""
        return self.threshold <= self._least_threshold

    def _widths(self, rows: AnyArray | slice) -> Floats:
        return np.minimum(self._hi[rows] - self._lo[rows], 1e3)

    def growth_to(self, target: float) -> float:
        """How many times the last pass's effort it would take to reach a width."""
        ratio = max(self.width / max(target, 1e-300), 1)
        return math.exp(min(math.log(ratio) / self.exponent, 100))

    def next_growth(self, target: float) -> float:
        needed = self.growth_to(target)
        if needed <= _LAST_GROWTH:
            return max(needed, _LEAST_GROWTH)
        return min(max(needed / _LAST_GROWTH * 1.5, _LEAST_GROWTH), _FAR_GROWTH)

    def start(self, threshold: float = math.inf, budget: float = math.inf) -> None:
        """The first pass. At the default threshold it reads each root's own clauses and no more."""
        share = min(budget, self._run.work_left) / max(len(self._roots), 1)
        self._grow(np.arange(len(self._roots)), threshold, 1, np.full(len(self._roots), share))
        self.threshold = threshold if threshold < math.inf else 0.5 * self.width / max(self.effort, 1)
        self._least_threshold = max(self.threshold * _LEAST_THRESHOLD, 1e-300)

    def adopt_model(self, other: Factors) -> None:
        self._narrowing, self._swelling = other._narrowing, other._swelling

    def refine(self, target: float) -> None:
        """One more pass. If the target is in reach, later waves correct the aim of earlier ones."""
        width, effort, base = self.width, self.effort, self.threshold
        growth = min(self.next_growth(target), 0.7 * self._run.work_left / effort)
        if growth < 1.2:
            raise Stopped("work_limit")
        threshold = base * growth ** (-1 / self._swelling)
        pending = np.flatnonzero(self._widths(slice(None)) > threshold * self._effort / 2)
        aiming = self.growth_to(target) <= growth * 1.01
        waves = [pending]
        if aiming and growth * effort > _WAVE_EFFORT * self._size and len(pending) >= 32:
            ranked = pending[np.argsort(self._widths(pending), kind="stable")[::-1]]
            waves = [np.sort(np.concatenate([ranked[(n + 8) % 16 :: 16] for n in wave])) for wave in _WAVES]
        log_sum, cut_short = 0.0, 0.0
        for done, rows in enumerate(waves, 1):
            before, step = self._widths(rows).sum(), (base / threshold) ** self._swelling
            cut_short += self._grow(rows, threshold, step, self._budgets(rows, step))
            log_sum += math.log(threshold) * len(rows)
            left = sum(self._widths(later).sum() for later in waves[done:])
            excess = self.width - target
            if not left or excess <= 0 or self._run.watch.reason:
                break
            got, wanted = self._widths(rows).sum() / before, 1 - excess / left * (1.03 + 0.2 * (done == 6))
            if wanted <= 0 and step >= 2 * _LAST_GROWTH:
                continue
            change = (max(wanted, 1e-9) / max(got, 1e-9)) ** (1 / self._narrowing)
            limits = [base * g ** (-1 / self._swelling) for g in (2 * _LAST_GROWTH, _LEAST_GROWTH)]
            threshold = float(np.clip(threshold * np.clip(change, 0.25, 4), *limits))
        if len(pending):
            threshold = math.exp(log_sum / sum(map(len, waves[:done])))
        self._learn(math.log(base / threshold), width, effort)
        # Trees that their budgets cut short say that the step was too long.
        self.threshold = math.sqrt(threshold * base) if cut_short > self.effort / 3 else threshold

    def _budgets(self, rows: AnyArray, growth: float) -> Floats:
        effort = self._effort[rows]
        generous = 16 * growth * (effort + self._effort.mean()) + 4096
        return np.minimum(generous, self._run.work_left * effort / max(effort.sum(), 1))

    def _grow(self, rows: AnyArray, threshold: float, growth: float, budgets: Floats) -> float:
        """Returns the effort that went into trees that used up their budgets."""
        results = self._grower.grow(
            self._roots[rows], np.full(len(rows), threshold), budgets, self._effort[rows] * growth
        )
        self._lo[rows] = np.maximum(self._lo[rows], results[:, Column.LOSS_LO])
        self._hi[rows] = np.minimum(self._hi[rows], results[:, Column.LOSS_HI])
        effort = self._effort[rows] = np.maximum(results[:, Column.EFFORT], 1)
        return float(effort[effort > budgets].sum())

    def _learn(self, step: float, old_width: float, old_effort: float) -> None:
        narrowing = math.log(old_width / self.width) / step if self.width else 1
        swelling = math.log(self.effort / old_effort) / step
        self._narrowing = min(max(0.75 * narrowing + 0.25 * self._narrowing * 0.8, 0.02), 1)
        self._swelling = min(max(0.75 * swelling + 0.25 * self._swelling, 0.35), 1.5)
