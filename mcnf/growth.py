"""Spreads the trees of a forest over threads or an executor. The bits never depend on how."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mcnf._core.builder import Builder, Column
from mcnf._core.forest import Forest
from mcnf._core.meter import Meter, Watch
from mcnf.arrays import Floats, Ints
from mcnf.limits import Run

_MIN_CHUNK = 150_000  # ticks; less is not worth a thread
_CHUNKS_PER_THREAD = 24
_MIN_SHARE = 2_000_000
_UNKNOWN = (0, 1, 0, math.inf, 0)


@dataclass(frozen=True)
class Chunk:
    """Some trees, or one share of a large tree."""

    roots: Ints
    thresholds: Floats
    budgets: Floats
    options: dict[str, Any] = field(default_factory=dict)

    def grow(self, builder: Builder, watch: Watch) -> tuple[Floats, Floats]:
        return builder.bound(self.roots, self.thresholds, self.budgets, Meter(watch), **self.options)


class Grower:
    """Grows the trees of one forest, and keeps each thread's builder from one pass to the next."""

    def __init__(self, forest: Forest, run: Run) -> None:
        self._forest, self._run = forest, run
        self._builders: dict[int, Builder] = {}
        self._remote = None
        if run.executor is not None:
            from mcnf.remote import Remote

            self._remote = Remote(forest, run.executor, run.watch)

    def grow(self, roots: Ints, thresholds: Floats, budgets: Floats, expected: Floats, **options: Any) -> Floats:
        """A row of each `Column` for each root. Roots that time did not reach get the widest bounds."""
        total = float(expected.sum())
        share = max(total / 96, _MIN_SHARE)
        shares = np.minimum(expected // share, 48).astype(int) * (expected > 3 * share) * (not options)
        large, small = np.flatnonzero(shares), np.flatnonzero(shares == 0)

        def chunk(rows: Any, parts: int = 1, **more: Any) -> Chunk:
            return Chunk(roots[rows], thresholds[rows], budgets[rows] / parts, options | more)

        groups = self._cut(small, expected[small])
        split = [(row, share) for row in large for share in range(shares[row])]
        outputs = self._map(
            [chunk([row], shares[row] // 2, share=share, shares=shares[row]) for row, share in split]
            + [chunk(group) for group in groups]
        )
        results = np.tile(np.array(_UNKNOWN), (len(roots), 1))
        for group, (rows, _) in zip(groups, outputs[len(split) :], strict=True):
            results[group[: len(rows)]] = rows
        for row in large:
            parts = [output for (owner, _), output in zip(split, outputs, strict=False) if owner == row]
            branches = _intersect([found for _, found in parts])
            # The trunk is small, and worth finishing after the deadline.
            trunk = chunk([row], shares=1, branches=branches.tolist())
            results[row] = trunk.grow(self._builder(0), Watch(0.02) if self._run.watch.reason else Watch())[0]
            results[row, Column.EFFORT] += sum(rows[:, Column.EFFORT].sum() for rows, _ in parts)
        self._run.work += int(results[:, Column.EFFORT].sum())
        return results

    def _cut(self, rows: Any, expected: Floats) -> list[Any]:
        """Consecutive groups, each smaller than the last, so that the threads finish together."""
        if not len(rows):
            return []
        reached = np.cumsum(expected)
        workers = 16 if self._remote else self._run.threads
        count = int(min(reached[-1] / _MIN_CHUNK, _CHUNKS_PER_THREAD * workers, len(rows)))
        if workers == 1 or count < 2:
            return [rows]
        ends = np.searchsorted(reached, reached[-1] * (1 - np.linspace(1, 0, count + 1)[1:-1] ** 1.5))
        return [group for group in np.split(rows, np.unique(ends)) if len(group)]

    def _builder(self, thread: int) -> Builder:
        if thread not in self._builders:
            self._builders[thread] = Builder(self._forest)
        return self._builders[thread]

    def _map(self, chunks: Sequence[Chunk]) -> list[tuple[Floats, Floats]]:
        if self._remote and len(chunks) > 1:
            return self._remote.map([chunk.grow for chunk in chunks])
        return self._run.map(lambda thread, chunk: chunk.grow(self._builder(thread), self._run.watch), chunks)


def _intersect(tables: list[Floats]) -> Floats:
    """Shares that ran out of budget saw fewer branches than the others."""
    known = np.tile([0, math.inf], (max(map(len, tables)), 1))
    for table in tables:
        rows = known[: len(table)]
        rows[:, 0], rows[:, 1] = np.maximum(rows[:, 0], table[:, 0]), np.minimum(rows[:, 1], table[:, 1])
    return known
