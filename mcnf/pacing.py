"""The next step of a pass: to scout further, to bring all rows up to it, or to close in on a target or a limit."""

from mcnf._core.meter import Stopped
from mcnf.curve import Sample, Slopes
from mcnf.passes import FORETOLD, LEAP, LONG_PASS, STEP, WORTH_REGROWING, Pass
from mcnf.run import Run

NEAR = 2.0  # growth that the waves can make up without the scout
_NEAR_WIDTH = 4  # times the target; where decay is fast, that growth spans many times more
_ROOM = 0.7  # of the work that is left
_IDLE_THRESHOLD = 1e-22  # of the width
_SOUNDING = 2  # times the size of the crowns
_QUICK_PASS = 2e7  # ticks; nobody waits for it


def room_after(start: Sample, run: Run) -> float:
    """The most effort for the next pass. Raises `Stopped` if that could not improve on the last."""
    if _ROOM * run.work_left < 1.2 * start.effort:
        raise Stopped("work_limit")
    return max(_ROOM * run.reach, 1.2 * start.effort)


def carry_on(current: Pass, target: float, needed: float, room: float, slopes: Slopes, crown: float = 0) -> Pass:
    """`slopes` are those of whole trees, and `crown` is the size of the crowns above the rows."""
    scouted, is_close = current.scouted, is_near(current, target, needed)
    step = scouted.effort * (1 if current.is_scouted else STEP)
    if not current.stand.run.has_room_for(needed if is_close else min(needed, step)):
        return hurry(current, crown)
    if insured := _insure(current, needed, crown, LONG_PASS / 4):
        return insured
    # Unopened buds make the scout's measure poor, just where a little width costs much effort.
    is_flat = current.start.width < 3 * target or slopes.elasticity < 1 / 4
    is_unsure = bool(crown) and current.is_first and is_flat and scouted.width > 0.75 * target
    if is_close and not is_unsure:
        return current.finish(target)
    is_due = is_close or _is_due(current, needed, crown, is_unsure)
    if is_due and scouted is not current.start:
        return current.follow()
    is_far = needed > 4 * LEAP * scouted.effort
    return _go_ahead(current, target, min(room, max(3 * scouted.effort, LONG_PASS)) if is_far else room)


def hurry(current: Pass, crown: float) -> Pass:
    """The target is out of reach. One last pass takes all that is left, once its threshold can be foretold."""
    scouted, reach = current.scouted, current.stand.run.reach
    if insured := _insure(current, reach, crown):
        return insured
    if current.is_scouted and (reach < FORETOLD * scouted.effort or is_idle(scouted)):
        return current.dash()
    return _go_ahead(current, current.curve.at_effort(1.2 * reach).width, max(reach, FORETOLD * scouted.effort))


def sound(current: Pass, target: float, room: float, crown: float) -> Pass:
    """A light pass over a skewed stand, whose scout cannot tell what all rows would gain together.

    A hub's bound is a product over its gates, so the width goes about as the square of what the scout finds.
    """
    start, scouted, most = current.start, current.scouted, min(_SOUNDING * crown, room)
    has_far_to_go = scouted.effort < most / 2 and scouted.width**2 > target * start.width and not is_idle(scouted)
    if scouted is start or has_far_to_go:
        return _go_ahead(current, target, most)
    return current.follow()


def _go_ahead(current: Pass, target: float, most_effort: float) -> Pass:
    """One step of the scout. If that is all of the rows, the step ends the pass."""
    current.scout(target, most_effort)
    return current if current.is_scouted else current.follow()


def _insure(current: Pass, effort: float, crown: float, least: float = 0) -> Pass | None:
    """Before a pass of some effort, take every row part of the way. None if that is under `least`, or no gain."""
    premium = min(current.scouted.effort, effort / LEAP)
    if premium <= max(least, WORTH_REGROWING * (current.insured + crown)):
        return None
    if premium == current.scouted.effort:
        return current.follow()
    current.insure(premium)
    return current


def _is_due(current: Pass, needed: float, crown: float, is_unsure: bool) -> bool:
    """Whether the scout is so far ahead, and the target so far off, that the others should follow."""
    scouted = current.scouted
    lead, is_quick = scouted.effort / (current.start.effort + crown), scouted.effort < _QUICK_PASS
    if is_idle(scouted) or (is_unsure and scouted.effort >= crown):
        return True
    if needed > 1e4 * scouted.effort:
        return lead >= (LEAP if is_quick else 2)
    is_misled = not crown and scouted.effort > _QUICK_PASS / 10 and current.is_heavy_tailed
    return needed > (6 if is_misled else 24) * scouted.effort and lead >= LEAP


def is_near(current: Pass, target: float, needed: float) -> bool:
    scouted = current.scouted
    is_foreseeable = scouted.width < _NEAR_WIDTH * target and not (current.stalled or current.stand.has_floor)
    is_within_waves = needed <= NEAR * scouted.effort and is_foreseeable
    return scouted is not current.start and (scouted.width <= target or is_within_waves)


def is_idle(sample: Sample) -> bool:
    """Only rounding is left."""
    return not sample.width or sample.threshold <= max(sample.width * _IDLE_THRESHOLD, 1e-300)
