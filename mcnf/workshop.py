"""What one thread or worker needs to grow the trees of a forest, and the jobs that it can be given."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

from mcnf._core import simd
from mcnf._core.buds import Bundles, unpack
from mcnf._core.builder import Builder
from mcnf._core.forest import Forest
from mcnf._core.meter import Meter
from mcnf.arrays import Floats, Ints, ints

if TYPE_CHECKING:
    from mcnf._core.bundler import Bundler

Output = TypeVar("Output")
Job: TypeAlias = "Callable[[Workshop, Meter], Output]"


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


def grow_trees(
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
