"""Trees in two storeys: crowns that are built once, and bundles of their buds that are opened again and again."""

from __future__ import annotations

from functools import partial

import numpy as np

from mcnf._core.buds import Bundles
from mcnf._core.crown import Column, Crown
from mcnf._core.meter import Meter
from mcnf.arrays import AnyArray, Floats, Ints, ints
from mcnf.growth import Grower, unknown_rows
from mcnf.workshop import BundleJob, Workshop

_RETRACING = 1000  # ticks a bundle
_MAX_LANE_REACH = 4096  # links; it bounds the memory of lanes


class Canopy:
    def __init__(
        self, grower: Grower, roots: Ints, thresholds: Floats, budgets: Floats, expected: Floats, opening: float
    ) -> None:
        def plant(rows: slice, workshop: Workshop, meter: Meter) -> tuple[Crown, Floats]:
            return workshop.builder.plant(roots[rows], thresholds[rows], budgets[rows], meter, opening=opening)

        forest, self._grower, self._groups = grower.forest, grower, grower.cut_for_threads(expected)
        planted = grower.on_threads([partial(plant, rows) for rows in self._groups])
        self._crowns, self.efforts = [crown for crown, _ in planted], np.zeros(len(roots))
        for rows, (_, efforts) in zip(self._groups, planted, strict=True):
            self.efforts[rows][: len(efforts)] = efforts
        grower.run.work += int(self.efforts.sum())
        self.bundles = Bundles([crown.buds for crown in self._crowns], forest.clauses.num_literals)
        self.fill = sum(len(crown.buds) for crown in self._crowns) / max(len(self.bundles), 1)
        self._fits_lanes = forest.reach <= _MAX_LANE_REACH

    def open(self, chosen: AnyArray, scale: float, budgets: Floats, expected: Floats) -> Floats:
        """Open some bundles as if the thresholds were `scale` times lower. Returns their efforts."""
        chosen, efforts = ints(chosen), np.zeros(len(chosen))
        widths = self.bundles.lanes(chosen) if self._fits_lanes else np.ones(len(chosen), int)
        jobs, groups = [], []
        for lanes in (32, 16, 1):
            rows = np.flatnonzero(widths == lanes)
            for part in self._grower.cut(expected[rows]):
                groups.append(rows[part])
                jobs.append(BundleJob(self.bundles, chosen[rows[part]], budgets[rows[part]], scale, lanes))
        for rows, job, output in zip(groups, jobs, self._grower.spread(jobs), strict=True):
            if output is not None:
                self.bundles.meet(job.chosen, output[0])
                efforts[rows[: len(output[1])]] = output[1]
        self._grower.run.work += int(efforts.sum()) + _RETRACING * len(chosen)
        return efforts

    def results(self) -> Floats:
        """A row of each `Column` for each root, with the effort of its crown."""
        results = unknown_rows(len(self.efforts))
        swept = self._grower.run.map(lambda _, crown: crown.results(), self._crowns)
        for rows, found in zip(self._groups, swept, strict=True):
            results[rows][: len(found)] = found
        results[:, Column.EFFORT] = self.efforts
        return results

    def width_without(self, chosen: AnyArray) -> float:
        """An estimate of the roots' total width if some bundles had none."""
        self.bundles.set_guessed(ints(chosen), True)
        try:
            return float(loss_widths(self.results()).sum())
        finally:
            self.bundles.set_guessed(ints(chosen), False)


def loss_widths(results: Floats) -> Floats:
    return np.minimum(results[:, Column.LOSS_HI] - results[:, Column.LOSS_LO], 1e3)
