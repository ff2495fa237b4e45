"""The crew that grows the trees of a forest: the tools of each worker, and the jobs that it can be given."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from mcnf._core import simd
from mcnf._core.buds import BUNDLE, Bundles, Lanes, unpack
from mcnf._core.builder import Builder
from mcnf._core.forest import Forest
from mcnf._core.meter import Meter
from mcnf._core.sheet import Sheet
from mcnf.arrays import AnyArray, Floats, Ints, ints
from mcnf.crew import Crew, Job, Kernel
from mcnf.run import Run

if TYPE_CHECKING:
    from mcnf._core.bundler import Bundler

RETRACING = 1000  # ticks a bundle, to take the steps that lead to its buds
UNKNOWN_ROOT = (0, 1, 0, math.inf)  # for each `Column`
_UNKNOWN_BUNDLE = (0, 1) * BUNDLE


class Workshop:
    def __init__(self, forest: Forest) -> None:
        self.forest = forest
        self._bundlers: dict[Lanes, Bundler] = {}

    @cached_property
    def builder(self) -> Builder:
        return Builder(self.forest)

    def bundler(self, lanes: Lanes) -> Bundler:
        if lanes not in self._bundlers:
            name = f"bundler_{lanes.name.lower()}"
            module = import_module("mcnf._core.bundler") if lanes == Lanes.SCALAR else simd.load(name)
            self._bundlers[lanes] = module.Bundler(self.forest)
        return self._bundlers[lanes]


class Grower(Crew[Workshop]):
    def __init__(self, forest: Forest, run: Run) -> None:
        super().__init__(partial(Workshop, forest), run)
        self.forest = forest

    def grow(self, roots: Ints, thresholds: Floats, budgets: Floats, expected: Floats, **options: Any) -> Sheet:
        """Each `Column` for each root."""

        def kernel_for(rows: slice) -> Kernel[Workshop]:
            return partial(_grow_trees, roots[rows], thresholds[rows], budgets[rows], **options)

        return self.fill(Job(kernel_for, expected, UNKNOWN_ROOT))[0]

    def open(
        self, bundles: Bundles, chosen: Ints, lanes: Ints, scale: float, budgets: Floats, expected: Floats
    ) -> Floats:
        """Narrow some bundles, each in its `Lanes`. Returns their efforts."""
        blank = _UNKNOWN_BUNDLE if self.run.executor else ()  # it may work on copies

        def job_for(rows: AnyArray) -> Job[Workshop]:
            def kernel_for(part: slice) -> Kernel[Workshop]:
                return _Opener(bundles, chosen[rows[part]], budgets[rows[part]], scale, Lanes(lanes[rows[0]]))

            return Job(kernel_for, expected[rows], blank, RETRACING)

        groups = [np.flatnonzero(lanes == each) for each in np.flatnonzero(np.bincount(lanes))[::-1]]
        efforts = np.zeros(len(chosen))
        for rows, sheet in zip(groups, self.fill(*map(job_for, groups)), strict=True):
            efforts[rows] = sheet.efforts
            if blank:
                bundles.meet(chosen[rows], sheet.results)
        return efforts


def _grow_trees(
    roots: Ints, thresholds: Floats, budgets: Floats, workshop: Workshop, sheet: Sheet, meter: Meter, **options: Any
) -> None:
    workshop.builder.bound(roots, thresholds, budgets, sheet, meter, **options)


@dataclass(frozen=True)
class _Opener:
    bundles: Bundles
    chosen: Ints
    budgets: Floats
    scale: float
    lanes: Lanes

    def __call__(self, workshop: Workshop, sheet: Sheet, meter: Meter) -> None:
        workshop.bundler(self.lanes).bound(self.bundles, self.chosen, self.budgets, self.scale, sheet, meter)

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the chosen bundles travel."""
        return _rebuild, (self.bundles.pack(self.chosen), self.budgets, self.scale, self.lanes)


def _rebuild(packed: tuple[bytes, bytes, list[int]], budgets: Floats, scale: float, lanes: Lanes) -> _Opener:
    return _Opener(unpack(*packed), ints(np.arange(len(budgets))), budgets, scale, lanes)
