"""The crew that grows the trees of a forest: the tools of each worker, and the jobs that it can be given."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from mcnf._core import simd
from mcnf._core.buds import Bundles, unpack
from mcnf._core.builder import Builder
from mcnf._core.forest import Forest
from mcnf._core.meter import Meter
from mcnf.arrays import Floats, Ints, ints
from mcnf.crew import Crew
from mcnf.limits import Run

if TYPE_CHECKING:
    from mcnf._core.bundler import Bundler


def unknown_rows(count: int) -> Floats:
    return np.tile(np.array([0, 1, 0, math.inf, 0]), (count, 1))


class Workshop:
    def __init__(self, forest: Forest) -> None:
        self.forest = forest
        self._bundlers: dict[int, Bundler] = {}

    @cached_property
    def builder(self) -> Builder:
        return Builder(self.forest)

    def bundler(self, lanes: int) -> Bundler:
        if lanes not in self._bundlers:
            module = simd.load(f"bundler_{lanes}") if lanes > 1 else import_module("mcnf._core.bundler")
            self._bundlers[lanes] = module.Bundler(self.forest)
        return self._bundlers[lanes]


class Grower(Crew[Workshop]):
    def __init__(self, forest: Forest, run: Run) -> None:
        super().__init__(partial(Workshop, forest), run)
        self.forest = forest

    def grow(self, roots: Ints, thresholds: Floats, budgets: Floats, expected: Floats, **options: Any) -> Floats:
        """A row of each `Column` for each root. Roots that time did not reach get the widest bounds."""
        return self.fill(
            unknown_rows(len(roots)),
            expected,
            lambda rows: partial(_grow_trees, roots[rows], thresholds[rows], budgets[rows], **options),
        )


def _grow_trees(
    roots: Ints, thresholds: Floats, budgets: Floats, workshop: Workshop, meter: Meter, **options: Any
) -> Floats:
    return workshop.builder.bound(roots, thresholds, budgets, meter, **options)


@dataclass(frozen=True)
class BundleJob:
    bundles: Bundles
    chosen: Ints
    budgets: Floats
    scale: float
    lanes: int

    def __call__(self, workshop: Workshop, meter: Meter) -> tuple[Floats, Floats]:
        bundler = workshop.bundler(self.lanes)
        bounds, efforts = bundler.bound(self.bundles, self.chosen, self.budgets, self.scale, meter)
        self.bundles.meet(self.chosen, bounds)
        return bounds, efforts

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the chosen bundles travel."""
        return _rebuild, (self.bundles.pack(self.chosen), self.budgets, self.scale, self.lanes)


def _rebuild(packed: tuple[bytes, bytes, list[int]], budgets: Floats, scale: float, lanes: int) -> BundleJob:
    return BundleJob(unpack(*packed), ints(np.arange(len(budgets))), budgets, scale, lanes)
