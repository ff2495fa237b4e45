"""When slabs pay, and how thick they should be."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mcnf._core.eliminator import ENTRIES_A_TICK
from mcnf.arrays import AnyArray, Floats, Ints
from mcnf.decay import Factors
from mcnf.enclosure import Enclosure
from mcnf.plans import Core
from mcnf.run import Run
from mcnf.slabs import Slabs, bound_loss, find_levels, lay_slabs

_PERIODS, _COUNTS = np.array([(period, n) for period in range(6, 64) for n in range(2, period // 3 + 1)]).T
_BARE_WIDTH = 0.7  # for each variable, with strides of one level and nothing beyond them
_NODE_PRICE = 160  # ticks a variable, for the four counts of a stride
_ENTRY_PRICE = 2.4 / ENTRIES_A_TICK  # ticks, for each entry along the order of their slabs
_CACHED_ENTRIES = 2**15  # larger tables are up to twice as slow

_LEAST_DEPTH = 12  # levels
_NARROW = 12  # variables a level
_TRIAL = 2 * _NODE_PRICE  # ticks a variable, for the first pass
_FIRST_LEAP = 2  # times that, if it should reach the target
_WORTH_A_TRIAL = 8  # times that, for trees
_STEP = 6  # growth of the effort, while the target is far
_LEAP = 30  # the growth that is allowed if it reaches the target
_MARGIN = 0.85  # of the target; to fall short costs a whole pass
_ROOM = 0.65  # of the work that the limits leave; a pass that they cut short gains nothing
_SURPRISE = 1.5  # times the effort that was foreseen; slabs that would take more are laid anew
_DOUBT = 4  # a forecast may be this many times too high
_LEAST_GAIN = 3  # over the forecast of trees, which knows nothing of later cuts
_MOST_LEAD = 100  # over the effort on which that rests; beyond it the trees take a turn


class _Shape(NamedTuple):
    period: int
    num_strides: int
    effort: float
    width: float

    @property
    def overlap(self) -> float:
        """The levels of a slab beyond its stride."""
        return self.period - self.period / self.num_strides


class _Model(NamedTuple):
    """Foretells what a pass takes and gives, from the latest one."""

    size: int
    decay: float = 0.5  # ln of what each level beyond a stride divides the width by
    growth: float = 0.5  # bits that each level adds to a table

    def shape(self, most_effort: float, enough: float) -> _Shape:
        """Within an effort, the cheapest that is narrow enough, or else the narrowest."""
        strides = _PERIODS / _COUNTS
        widths = _BARE_WIDTH * self.size / strides * np.exp(-self.decay * (_PERIODS - strides))
        entries = self.size * np.exp2(self.growth * _PERIODS)
        efforts = self._effort(_COUNTS, _COUNTS * entries)
        best = np.lexsort((efforts, np.maximum(widths, enough), np.maximum(efforts, most_effort)))[0]
        return _Shape(int(_PERIODS[best]), int(_COUNTS[best]), float(efforts[best]), float(widths[best]))

    def effort_of(self, shifts: list[Slabs]) -> float:
        return float(self._effort(np.array(len(shifts)), np.array(sum(slabs.entries for slabs in shifts))))

    def _effort(self, num_strides: AnyArray, entries: Floats) -> Floats:
        slowness = np.clip(np.cbrt(entries / (num_strides * self.size * _CACHED_ENTRIES)), 1, 2)
        efforts: Floats = _NODE_PRICE * self.size * (num_strides - 0.5) + _ENTRY_PRICE * slowness * entries
        return efforts

    def after_laying(self, shifts: list[Slabs]) -> _Model:
        entries = sum(slabs.entries for slabs in shifts) / len(shifts)
        return self._replace(growth=math.log2(entries / self.size + 1) / shifts[0].period)

    def after_counting(self, shape: _Shape, width: float) -> _Model:
        return self._replace(decay=self.decay + math.log(shape.width / width) / shape.overlap)


class Quarry:
    """Takes the next step in place of the trees, whenever it is the better buy."""

    def __init__(self, core: Core, run: Run) -> None:
        self._core, self._run, self._model = core, run, _Model(core.clauses.num_vars)
        self.enclosure = Enclosure()
        self._trial = _TRIAL * core.clauses.num_vars
        self._effort = self._overlap = 0.0  # of the latest pass; the next has more overlap, so they cannot cycle
        self._is_spent = False

    @cached_property
    def _levels(self) -> Ints:
        return self._run.call(find_levels, self._core.whole)

    @cached_property
    def _depth(self) -> int:
        return int(self._levels.max(initial=0))

    @cached_property
    def _has_layers(self) -> bool:
        """Many levels of like size. An expander can be deep, but a few of its levels hold nearly all of it."""
        widest = int(np.bincount(self._levels).max(initial=0))
        return self._depth >= _LEAST_DEPTH and self._model.size >= _LEAST_DEPTH / 2 * widest

    @cached_property
    def _whole(self) -> list[Slabs]:
        """One slab that holds every level, and so leaves no width."""
        return lay_slabs(self._core.clauses, self._levels, self._depth + 3, 1, self._run)

    def advance(self, trees: Factors, target: float) -> bool:
        """Returns whether it took a step."""
        if self._is_spent or not trees.has_forecast or trees.forecast(target) < 2 * self._trial:
            return False
        if not self._has_layers or not self._is_ahead(trees, target):
            return False
        shape = self._next_shape(target)
        is_far_ahead = shape.effort > _MOST_LEAD * trees.horizon and not trees.is_exhausted
        if is_far_ahead or shape.overlap <= self._overlap or shape.effort > self._run.reach:
            return False
        self._is_spent = True  # if a limit of its own is met
        with self._run.attempt():
            self._is_spent = not self._take(shape)
        return True

    @property
    def _leap(self) -> float:
        return _LEAP * self._effort or _FIRST_LEAP * self._trial

    def _is_ahead(self, trees: Factors, target: float) -> bool:
        """At the target, or as far towards it as forecasts can be trusted."""
        if not self._effort and trees.forecast(target) > _WORTH_A_TRIAL * self._trial:
            return True
        shape = self._model.shape(max(self._leap, _LEAP * self._run.work), _MARGIN * target)
        width = max(shape.width, target)
        return width < trees.width and _LEAST_GAIN * shape.effort < trees.forecast(width)

    def _next_shape(self, target: float) -> _Shape:
        """If the limits would leave little after a step, it takes all that they allow."""
        run, needed = self._run, self._model.shape(math.inf, _MARGIN * target).effort
        effort = needed if needed <= self._leap else min(_STEP * self._effort, needed / _STEP / 2) or self._trial
        run.expect(min(needed / _DOUBT, _STEP * effort))
        if not run.has_room_for(effort / _ROOM) or run.reach < _STEP / 2 * effort:
            effort = _ROOM * run.reach
        return self._model.shape(effort, _MARGIN * target)

    def _take(self, shape: _Shape) -> bool:
        """Returns whether another step could give more."""
        may_be_narrow = shape.effort > _FIRST_LEAP * self._trial or self._model.size < _NARROW * self._depth
        if may_be_narrow and self._model.effort_of(self._whole) < shape.effort:
            self._count(self._whole)
            return False
        shifts = lay_slabs(self._core.clauses, self._levels, shape.period, shape.num_strides, self._run)
        self._model, effort = self._model.after_laying(shifts), self._model.effort_of(shifts)
        if effort > _SURPRISE * shape.effort:
            return bool(shape.period > _PERIODS[0])
        self._model = self._model.after_counting(shape, self._count(shifts))
        self._effort, self._overlap = effort, shape.overlap
        return True

    def _count(self, shifts: list[Slabs]) -> float:
        """Returns the width."""
        with self._run.timing():
            loss = bound_loss(shifts, self._core.chances, self._run)
        self.enclosure = self._core.settled().enclose(loss)
        return loss.width
