"""The pruning schedule: passes over the factors of Z, on whole trees at first and later under crowns."""

import math

from mcnf._core.crown import LEAST_RELATIVE_WIDTH
from mcnf._core.forest import Forest
from mcnf.canopy import CROWN_GAIN, effort_with_crowns
from mcnf.curve import SLOW_DECAY, USUAL, Curve, Sample, Slopes
from mcnf.enclosure import Span
from mcnf.pacing import NEAR, carry_on, hurry, is_idle, is_near, room_after, sound
from mcnf.passes import WORTH_REGROWING, Pass
from mcnf.planting import Planting
from mcnf.run import Run
from mcnf.stairs import STEEP_FANOUT, Descent, find_stairs, may_have_stairs
from mcnf.stands import Trees
from mcnf.workshop import Grower

_WORTH_STAIRS = 3e6  # ticks
_DOUBT = 5  # a forecast may be this many times too high
_FORESIGHT = 8  # times the horizon; until a limit is that near, it is too early to give up on the target
_VAGUE_CAUTION = 8  # times the crown; its stakes are fixed, while those of whole trees follow their ceilings down
_STEEP = 1.3  # a swelling; forecasts from the middle of a step are far too high


class Factors:
    """Bounds on the loss, -ln of each factor of S, for the variables in a forest's order.

    The first pass is made at once. At the default threshold it reads each root's own clauses and no more.
    """

    def __init__(
        self,
        forest: Forest,
        run: Run,
        threshold: float = math.inf,
        budget: float = math.inf,
        slopes: Slopes = USUAL,
    ) -> None:
        self._run, self.roots, self.fanout = run, forest.order, forest.fanout
        self._trees = trees = Trees(Grower(forest, run))
        first = trees.begin(threshold, budget)
        self.plain = Curve(first, slopes)  # that of whole trees
        self._planting = Planting(trees, self.plain)
        self.may_have_stairs = may_have_stairs(forest)
        self._seeks_stairs = threshold == math.inf and self.may_have_stairs
        self._pass: Pass | Descent = Pass(trees, self.plain, first)

    @property
    def loss(self) -> Span:
        return self._trees.loss

    @property
    def width(self) -> float:
        return self._pass.start.width

    @property
    def reducible_width(self) -> float:
        """What complete trees would remove."""
        return self.width - LEAST_RELATIVE_WIDTH * self.loss.lo

    @property
    def horizon(self) -> float:
        """The effort up to which forecasts rest on measurement."""
        return max(self._pass.curve.last.effort, self._pass.start.effort) + self._planting.size

    @property
    def has_forecast(self) -> bool:
        """One from the first pass alone can be far too high."""
        return len(self.plain.samples) > 1

    @property
    def is_exhausted(self) -> bool:
        """No threshold is left that could gain anything."""
        return is_idle(self._pass.start)

    @property
    def _is_slow(self) -> bool:
        return self.plain.slopes.elasticity < SLOW_DECAY

    def forecast(self, target: float) -> float:
        """The effort that it would still take to reach a width."""
        current, planting = self._pass, self._planting
        if planting.size and isinstance(current, Pass) and current.is_first:
            measured = min(current.needed(target), NEAR * current.scouted.effort)
            return max(effort_with_crowns(self.plain.at_width(target).effort, planting.stems(current)), measured)
        needed = current.needed(target)
        # A few rows can make up a little.
        return self._with_crowns(min(needed, WORTH_REGROWING * max(needed - current.start.effort, 0)))

    def _with_crowns(self, effort: float) -> float:
        planting = self._planting
        return effort if planting.size else effort_with_crowns(effort, planting.stems(self._pass))

    def effort_to_match(self, other: Sample) -> float:
        """The effort that these trees need for a width that others reach. The scout goes as far as they did."""
        current = self._pass
        if isinstance(current, Pass) and current.is_scouted and other.threshold < current.scouted.threshold / 2:
            current.scout_at(other)
        return self.plain.at_width(other.width).effort

    def least_effort(self, forecast: float) -> float:
        """If the limits leave less, the target is given up.

        Where decay is slow, forecasts are poor, and to give up late costs little width.
        """
        foresight = _FORESIGHT * self.horizon
        return min(forecast / _DOUBT, self._with_crowns(foresight) if self._is_slow else foresight)

    def refine(self, target: float) -> None:
        """Take one step: plant crowns, or go on with the pass."""
        current, planting, run = self._pass, self._planting, self._run
        needed = current.needed(target)
        is_last = not run.has_room_for(self.least_effort(min(needed, self.forecast(target))))
        room = room_after(current.start, run) if isinstance(current, Pass) else current.room()
        effort = min(needed, room * (1 if planting.size else CROWN_GAIN))
        crown = planting.wanted(current, effort, target) if needed > NEAR * current.start.effort else 0
        seeks_stairs, self._seeks_stairs = self._seeks_stairs, False
        if seeks_stairs and isinstance(current, Pass) and self._is_worth_stairs(target, needed, room):
            self._pass = find_stairs(current, target)
        elif isinstance(current, Pass) and current.is_first and current.stand.is_skewed and not is_last:
            self._pass = sound(current, target, room, planting.size)
        elif crown and self._trusts_forecast(crown, target, needed):
            self._plant(crown, needed, target)
        elif isinstance(current, Descent):
            self._pass = current.advance(target, room)
        elif crown and not planting.size and _is_imminent(crown, current, min(needed, room)):
            current.scout(target, room)
        elif is_last:
            self._pass = hurry(current, planting.size)
        else:
            self._pass = carry_on(current, target, needed, room, self.plain.slopes, planting.size)

    def _is_worth_stairs(self, target: float, needed: float, room: float) -> bool:
        """Forecasts from the first pass alone know nothing of steps."""
        start, fanout = self._pass.start, self.fanout
        is_steep = fanout >= STEEP_FANOUT and target < start.width / 3
        effort = max(needed, fanout**2 * start.effort * is_steep)
        return min(effort, room) > max(_WORTH_STAIRS, fanout * start.effort)

    def _trusts_forecast(self, crown: float, target: float, needed: float) -> bool:
        current = self._pass
        is_scouted = isinstance(current, Pass) and current.is_scouted
        if self._trees.is_vague and not (is_scouted or self._planting.size):
            return current.scouted.effort > _VAGUE_CAUTION * crown
        if isinstance(current, Descent):
            return current.is_measured and crown < self.fanout * self.horizon
        caution = (6 if current.curve.slopes.swelling > _STEEP else 2) if is_scouted else 1 / 4
        return is_near(current, target, needed) or current.scouted.effort >= crown * caution

    def _plant(self, crown: float, needed: float, target: float) -> None:
        trees, planting, effort = self._trees, self._planting, self._pass.start.effort
        if planting.is_hopeless(self._pass, crown):
            planting.abandon(math.inf)
            self._leave_crowns()
            return
        if isinstance(self._pass, Pass) and not planting.size and effort < crown / 32:  # to learn which are large
            trees.regrow(trees.all, self.plain.at_effort(crown / 16).threshold, crown / 16 / effort)
            self._leave_crowns()
        if self._is_slow and not planting.size:
            trees.handicap()
        if design := planting.design(self._pass, crown, needed, target):
            if planting.size:
                self._leave_crowns()  # first, so that their memory is free
            self._pass = planting.plant(design, needed) or self._pass

    def _leave_crowns(self) -> None:
        self._pass = Pass(self._trees, self.plain, self._trees.conclude(self.plain.last.threshold))


def _is_imminent(crown: float, current: Pass, effort: float) -> bool:
    """One more step of the scout should bring the crowns. They bound every tree, so none need follow first."""
    scouted = current.scouted
    return current.is_scouted and crown / 4 < scouted.effort < effort / (2 * NEAR) and not is_idle(scouted)
