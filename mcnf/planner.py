"""Takes a formula through the stages, and yields each new thing that is proved about it."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from mcnf._core.clauses import Clauses
from mcnf._core.meter import Stopped
from mcnf._core.simplify import simplify
from mcnf.enclosure import Enclosure, Settled, Span
from mcnf.exact import CHEAP, exact_count
from mcnf.monotone import Monotone, Priors
from mcnf.run import Run

if TYPE_CHECKING:  # the code for trees is half of the time to import, and small formulas never need it
    from mcnf.plans import Core

# From what is known and the error that rounding adds, the width of ln S that would be narrow enough. It is
# negative if rounding alone is too wide.
type Wanted = Callable[[Enclosure, float], float]

_SMALL_FORMULA = 4000  # literals and variables together
_ALWAYS_EXACT = 32  # variables
_HORIZON = 100  # the planner looks no further than this many times the last pass
_OUT_OF_REACH = 4  # times the work that is left
_MOMENT = 5e9  # ticks; beyond this it stakes little more than it has spent, since the clock may stop it
_NEGLIGIBLE = 0.02  # of the width by which rounding misses the target
_LAST_RESORT = 1e10  # ticks for exact work once trees are limited by rounding


class Planner:
    def __init__(self, monotone: Monotone, run: Run) -> None:
        self._monotone, self._run = monotone, run
        self._obstacle = "precision"

    @cached_property
    def priors(self) -> Priors:
        return self._monotone.priors()

    @cached_property
    def _clauses(self) -> Clauses:
        return self._run.call(simplify, self._monotone.clauses)

    @cached_property
    def core(self) -> Core:
        from mcnf.plans import Core

        return Core(self._clauses, self.priors, self._run)

    def at_a_glance(self) -> Enclosure:
        """S is at least the chance that every variable in a clause satisfies it."""
        fixed, steps = self.priors.fixed, self._monotone.clauses.num_vars
        least = Settled.of(fixed, self.priors.chances[self._monotone.clauses.used()], steps=steps)
        low, high = least.enclosure, Settled.of(fixed, steps=steps).enclosure
        return Enclosure(Span(low.log_holds.lo, high.log_holds.hi), Span(high.log_fails.lo, low.log_fails.hi))

    def narrow(
        self, wanted: Wanted, method: str, insist_on_exact: bool, may_give_up: bool = False
    ) -> Iterator[Enclosure]:
        """Ends only after an exact count, or by raising `Stopped`, as it may once the target is out of reach."""
        if not self._monotone.satisfiable:
            yield Enclosure(count=0 if self._monotone.weights is None else Fraction(0))
            return
        if method != "decay" and (found := self._try_exact(self._clauses, insist_on_exact)):
            yield found
            return
        yield from self._passes(self.core, method, wanted, may_give_up)
        raise Stopped(self._obstacle)

    def _passes(self, core: Core, method: str, wanted: Wanted, may_give_up: bool) -> Iterator[Enclosure]:
        """Ends when only rounding is left."""
        from mcnf.bethe import Bethe
        from mcnf.crowds import Crowd
        from mcnf.hybrid import Hybrid
        from mcnf.quarry import Quarry

        run, known, foreseen = self._run, Enclosure(), 0.0
        hybrid = None if method == "decay" else Hybrid(core, run)
        plan = hybrid.first_plan(wanted(known, 0)) if hybrid else core.trees_alone()
        crowd = Crowd(core, plan.factors, run)
        rivals: list[Quarry | Crowd | Bethe] = [Quarry(core, run)] if hybrid else []
        rivals += [crowd] if hybrid and not may_give_up else []  # wide bounds are no use to a run that may
        rivals.append(Bethe(core, run))
        while True:
            factors, loss = plan.factors, plan.factors.loss
            before, by_trees = known, plan.settled.enclose(loss)
            known = known.meet(by_trees)
            for rival in rivals:
                known = known.meet(rival.enclosure)
            if known != before:
                yield known
            run.check()
            allowed = crowd.relaxed(wanted(known, plan.settled.error), by_trees)
            allowed /= max(plan.settled.sensitivity(loss), 1e-300)
            if allowed < 0 and factors.reducible_width < -_NEGLIGIBLE * allowed:
                return
            target = min(max(allowed, 0) * (1 - 1e-9), factors.width * 0.999)
            if any(rival.advance(factors, target) for rival in rivals):
                continue
            if not factors.is_exhausted:
                forecast = factors.forecast(target)
                run.expect(factors.least_effort(forecast))  # before exact work takes the time that is left
                most = math.inf if run.is_paced else max(_MOMENT, 6 * run.work)
                foreseen = min(forecast, _HORIZON * factors.horizon, most)
            elif hybrid and target and foreseen < _LAST_RESORT:
                foreseen = 4 * (foreseen + run.work)
            else:
                return
            better = hybrid.improve(plan, foreseen) if hybrid else None
            if isinstance(better, Enclosure):
                yield known.meet(better)
                return
            if better:
                plan = better
            elif may_give_up and foreseen > _OUT_OF_REACH * run.work_left:
                raise Stopped("work_limit")
            elif not factors.is_exhausted:
                factors.refine(target)

    def _try_exact(self, clauses: Clauses, insist: bool) -> Enclosure | None:
        """If it must be tried, some time and work are still kept back for the trees."""
        run = self._run
        if insist:
            budget = 0.8 * run.work_left
        elif clauses.num_literals + clauses.num_vars > _SMALL_FORMULA:
            return None
        else:
            budget = min(CHEAP * (100 if len(clauses.used()) <= _ALWAYS_EXACT else 1), run.work_left / 8)
        try:
            with run.keeping_back(0.15):
                return Enclosure(count=exact_count(self._monotone, clauses, run, budget))
        except Stopped as stop:
            if insist:
                self._obstacle = stop.args[0]
            run.check()
        return None
