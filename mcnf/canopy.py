"""Trees in two storeys: crowns that are built once, and bundles of their buds that are opened again and again."""

import math
from functools import partial

import numpy as np

from mcnf._core.buds import BUD_EFFORT, Bundles, Lanes
from mcnf._core.crown import Column, Crown
from mcnf._core.forest import Forest
from mcnf._core.meter import Meter
from mcnf.arrays import AnyArray, Floats, Ints, ints
from mcnf.crew import cut_into
from mcnf.run import Run
from mcnf.workshop import RETRACING, UNKNOWN_ROOT, Grower, Workshop

WIDEST_LOSS = 1e3  # a wider root counts as this, so that sums stay finite
CROWN_GAIN = 8  # about the most that crowns divide the effort of whole trees by

# The *size* of a crown is the effort of whole trees that have its shape.
_STEMS_A_ROOT = 100
_WORTH_CROWNS = 100  # ticks a stem on whole trees, over the square of the balance
_BALANCE = 3.3  # a crown costs its size, and saves by the root of its size over the stems
_MOST_OF_REACH = 1 / 20  # of the work that the limits leave
_LEAST_GAIN = 6  # times the crown
MOST_A_CROWN = 150
_LEAST_CROWN = 1.5e6
_LARGE_CROWN = 1e7
_SPARSE_CROWN = 90  # ticks a stem; below it few buds share a bundle
_FULL_CROWN = 5000  # ticks a stem; its bundles are then nearly full
_MOST_CROWNS = 64  # for any number of threads, since the roots of a crown share their budgets
_LEAST_PART = 150_000  # ticks, for one of them
_SWEEPING = 0.05  # of the effort of planting
_CROWN_BYTES = 60  # for each tick, at worst
_BUD_BYTES = 200
_MAX_LANE_REACH = 4096  # links; it bounds the memory of lanes


def stems_in_reach(forest: Forest, roots: float) -> float:
    """About how many stems the trees of some roots spread their work over."""
    return min(_STEMS_A_ROOT * roots, forest.num_stems) + 1


def largest_crown(stems: float, run: Run) -> float:
    return min(max(_FULL_CROWN * stems, _LARGE_CROWN), run.memory_limit / _CROWN_BYTES, _MOST_OF_REACH * run.reach)


def effort_that_fits(forest: Forest, run: Run) -> float:
    """The most that crowns may take, if memory is to hold their buds."""
    return run.memory_limit * (BUD_EFFORT + forest.fanout) / _BUD_BYTES


def best_crown(effort: float, stems: float, fanout: float, run: Run) -> float:
    """The size of crown that saves the most of an effort on whole trees, or 0 if none would."""
    balance = _BALANCE + fanout / 10  # large gates spend more of a crown on trees, and less on keeping buds
    crown = max(balance * math.sqrt(effort * stems), effort / MOST_A_CROWN, _LEAST_CROWN)
    crown = min(crown, largest_crown(stems, run))
    pays = effort > max(_WORTH_CROWNS * balance**2 * stems, _LEAST_GAIN * crown)
    return crown if pays and crown >= _SPARSE_CROWN * stems else 0


def effort_with_crowns(effort: float, stems: float) -> float:
    """What an effort on whole trees comes down to."""
    return min(effort, effort / CROWN_GAIN + 40 * math.sqrt(effort * stems))


class Canopy:
    """Gates are opened if their gain is `opening` times the root's threshold, and else bud if it is above it."""

    def __init__(
        self, grower: Grower, roots: Ints, thresholds: Floats, budgets: Floats, expected: Floats, opening: float
    ) -> None:
        def plant(rows: slice, workshop: Workshop, meter: Meter) -> tuple[Crown, Floats]:
            return workshop.builder.plant(roots[rows], thresholds[rows], budgets[rows], meter, opening=opening)

        forest, self._grower, self._groups = grower.forest, grower, cut_into(expected, _MOST_CROWNS, _LEAST_PART)
        budgets = np.minimum(budgets, effort_that_fits(forest, grower.run) * budgets / max(budgets.sum(), 1))
        planted = grower.on_threads([partial(plant, rows) for rows in self._groups])
        self._crowns = [crown for crown, _ in planted]
        self.efforts = np.concatenate([[], *(efforts for _, efforts in planted)])
        grower.run.account(int(self.efforts.sum()))
        self.bundles = Bundles([crown.buds for crown in self._crowns], forest.clauses)
        self.fill = sum(len(crown.buds) for crown in self._crowns) / max(len(self.bundles), 1)
        self.overhead = float(self.efforts.sum()) + RETRACING * len(self.bundles) + 1
        self._fits_lanes = forest.reach <= _MAX_LANE_REACH

    def open(
        self, chosen: AnyArray, scale: float, budgets: Floats, expected: Floats, is_precise: bool = False
    ) -> Floats:
        """Open some bundles as if the thresholds were `scale` times lower. Returns their efforts."""
        chosen = ints(chosen)
        if self._fits_lanes:
            lanes = self.bundles.lanes(chosen, math.inf if is_precise else scale, expected)
        else:
            lanes = np.full_like(chosen, Lanes.SCALAR)
        return self._grower.open(self.bundles, chosen, lanes, scale, budgets, expected)

    def results(self, guessed: AnyArray | None = None) -> Floats:
        """Each `Column` for each root."""
        results = np.full((len(self.efforts), len(Column)), UNKNOWN_ROOT)
        effort = _SWEEPING * float(self.efforts.sum())
        swept = self._grower.run.map(lambda _, crown: crown.results(guessed), self._crowns, effort)
        for rows, found in zip(self._groups, swept, strict=True):
            results[rows][: len(found)] = found
        return results

    def width_without(self, chosen: AnyArray) -> float:
        """An estimate of the roots' total width if some bundles had none."""
        guessed = np.zeros(len(self.bundles), np.uint8)
        guessed[chosen] = True
        return float(loss_widths(self.results(guessed)).sum())


def loss_widths(results: Floats) -> Floats:
    widths: Floats = results[:, Column.LOSS_HI] - results[:, Column.LOSS_LO]
    return np.minimum(widths, WIDEST_LOSS)
