"""The next step of a pass: to scout further, to bring all rows up to the scout, or to close in on the target."""

from __future__ import annotations

from mcnf._core.meter import Stopped
from mcnf.curve import Sample, Slopes
from mcnf.limits import Run
from mcnf.passes import LEAP, WORTH_REGROWING, Pass

NEAR = 2.0  # growth that the waves can make up without the scout
_IDLE_THRESHOLD = 1e-22  # of the width
_QUICK_PASS = 2e7  # ticks; nobody waits for it
_LONG_PASS = 5e8  # ticks; the next pass may well be cut short by the clock


def room_after(start: Sample, run: Run) -> float:
    """The most effort for the next pass. Raises `Stopped` if that could not improve on the last."""
    room = 0.7 * run.work_left
    if room < 1.2 * start.effort:
        raise Stopped("work_limit")
    return room


def carry_on(current: Pass, target: float, needed: float, room: float, slopes: Slopes, crown: float = 0) -> Pass:
    """`slopes` are those of whole trees, and `crown` is the size of the crowns above the rows."""
    scouted, is_close = current.scouted, is_near(current, target, needed)
    premium = min(scouted.effort, needed / LEAP)
    if premium > max(_LONG_PASS / 4, WORTH_REGROWING * (current.insured + crown)):
        if premium == scouted.effort:
            return current.follow()
        current.insure(premium)
        return current
    # Unopened buds make the scout's measure poor, just where a little width costs much effort.
    is_flat = current.start.width < 3 * target or slopes.narrowing < slopes.swelling / 4
    is_unsure = bool(crown) and current.is_first and is_flat and scouted.width > 0.75 * target
    if is_close and not is_unsure:
        return current.finish(target)
    is_due = is_close or 1.2 * scouted.effort >= room or _is_due(current, needed, crown, is_unsure)
    if is_due and scouted is not current.start:
        return current.follow()
    is_far = needed > 4 * LEAP * scouted.effort
    current.scout(target, min(room, max(3 * scouted.effort, _LONG_PASS)) if is_far else room)
    return current if current.is_scouted else current.follow()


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
    is_within_waves = needed <= NEAR * scouted.effort and not (current.stalled or current.stand.has_floor)
    return scouted is not current.start and (scouted.width <= target or is_within_waves)


def is_idle(sample: Sample) -> bool:
    """Only rounding is left."""
    return not sample.width or sample.threshold <= max(sample.width * _IDLE_THRESHOLD, 1e-300)
