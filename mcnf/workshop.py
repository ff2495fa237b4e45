"""What one thread or worker needs to grow the trees of a forest, and the jobs that it can be given."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import numpy as np

from mcnf._core import simd
from mcnf._core.buds import Bundles, unpack
from mcnf._core.builder import Builder
from mcnf._core.bundler import Bundler
from mcnf._core.forest import Forest
from mcnf._core.meter import Meter
from mcnf.arrays import Floats, Ints, ints

Output = TypeVar("Output")
Job: TypeAlias = "Callable[[Workshop, Meter], Output]"


class Workshop:
    def __init__(self, forest: Forest) -> None:
        self.forest = forest

    @cached_property
    def builder(self) -> Builder:
        return Builder(self.forest)

    @cached_property
    def one_by_one(self) -> Bundler:
        return Bundler(self.forest)

    @cached_property
    def in_lanes(self) -> Bundler:
        bundler: Bundler = importlib.import_module(f"mcnf._core.bundler_{simd.selected()}").Bundler(self.forest)
        return bundler


@dataclass(frozen=True)
class TreeJob:
    roots: Ints
    thresholds: Floats
    budgets: Floats
    options: dict[str, Any]

    def __call__(self, workshop: Workshop, meter: Meter) -> Floats:
        return workshop.builder.bound(self.roots, self.thresholds, self.budgets, meter, **self.options)


@dataclass(frozen=True)
class BundleJob:
    bundles: Bundles
    chosen: Ints
    budgets: Floats
    scale: float
    in_lanes: bool

    def __call__(self, workshop: Workshop, meter: Meter) -> tuple[Floats, Floats]:
        bundler = workshop.in_lanes if self.in_lanes else workshop.one_by_one
        return bundler.bound(self.bundles, self.chosen, self.budgets, self.scale, meter)

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the chosen bundles travel."""
        return _rebuild, (self.bundles.pack(self.chosen), self.budgets, self.scale, self.in_lanes)


def _rebuild(packed: tuple[bytes, bytes, list[int]], budgets: Floats, scale: float, in_lanes: bool) -> BundleJob:
    return BundleJob(unpack(*packed), ints(np.arange(len(budgets))), budgets, scale, in_lanes)
