"""Takes a formula through the stages, and yields each new thing that is proved about it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction

from mcnf._core.clauses import Clauses
from mcnf._core.meter import Stopped
from mcnf._core.simplify import drop_subsumed
from mcnf.enclosure import Enclosure, Settled, Span
from mcnf.exact import exact_count
from mcnf.hybrid import Hybrid
from mcnf.limits import Run
from mcnf.monotone import Monotone, Priors
from mcnf.plans import Core

_SMALL_FORMULA = 4000  # literals and variables together
_CHEAP = 400_000  # ticks: next to nothing
_ALWAYS_EXACT = 32  # variables
_HORIZON = 100  # the planner looks no further than this many times the work done so far


class Planner:
    def __init__(self, monotone: Monotone, run: Run) -> None:
        self._monotone, self._run = monotone, run
        self._priors: Priors | None = None
        self._obstacle = "precision"

    @property
    def priors(self) -> Priors:
        self._priors = self._priors or self._monotone.priors()
        return self._priors

    def at_a_glance(self) -> Enclosure:
        """S is at least the chance that every variable in a clause satisfies it."""
        fixed, steps = self.priors.fixed, self._monotone.clauses.num_vars
        least = Settled.of(fixed, self.priors.chances[self._monotone.clauses.used()], steps=steps)
        low, high = least.enclose(Span(0, 0)), Settled.of(fixed, steps=steps).enclose(Span(0, 0))
        return Enclosure(Span(low.log_holds.lo, high.log_holds.hi), Span(high.log_fails.lo, low.log_fails.hi))

    def narrow(
        self, wanted: Callable[[Enclosure], float], method: str, insist_on_exact: bool
    ) -> Iterator[Enclosure]:
        """`wanted` gives the width of ln S that would be narrow enough.

        The iterator ends only after an exact count, or by raising `Stopped`.
        """
        run = self._run
        if not self._monotone.satisfiable:
            yield Enclosure(count=0 if self._monotone.weights is None else Fraction(0))
            return
        clauses = run.call(drop_subsumed, self._monotone.clauses, False)
        if method != "decay" and (found := self._try_exact(clauses, insist_on_exact)):
            yield found
            return
        core = Core(clauses, self.priors, run)
        plan = core.trees_alone()
        plan.factors.start()
        hybrid = None if method == "decay" else Hybrid(core, run)
        known = Enclosure()
        while True:
            known = known.meet(plan.enclosure)
            yield known
            run.check()
            factors = plan.factors
            # What rounding adds to the trees' own width must be left room for.
            target = max(wanted(known) * (1 - 1e-9) - 4 * plan.settled.error, 0)
            target = min(target / max(plan.settled.sensitivity(factors.loss), 1e-300), factors.latest.width * 0.999)
            foreseen = min(factors.forecast(target), _HORIZON * factors.latest.effort)
            if factors.is_exhausted:
                foreseen = 4.0 * run.work
            better = hybrid.improve(plan, foreseen) if hybrid and factors.latest.width else None
            if isinstance(better, Enclosure):
                yield known.meet(better)
                break
            if better:
                plan = better
            elif not factors.is_exhausted:
                factors.refine(target)
            elif not hybrid or hybrid.out_of_memory or factors.latest.width < 1e-9 or foreseen > run.work_left:
                break
            else:
                run.work *= 2
        raise Stopped(self._obstacle)

    def _try_exact(self, clauses: Clauses, insist: bool) -> Enclosure | None:
        """If it must be tried, some time and work are still kept back for the trees."""
        run = self._run
        if insist:
            budget = 0.8 * run.work_left
        elif clauses.num_literals + clauses.num_vars > _SMALL_FORMULA:
            return None
        else:
            budget = min(_CHEAP * (100 if len(clauses.used()) <= _ALWAYS_EXACT else 1), run.work_left / 8)
        try:
            with run.keeping_back(0.15):
                return Enclosure(count=exact_count(self._monotone, clauses, run, budget))
        except Stopped as stop:
            if insist:
                self._obstacle = stop.args[0]
            run.check()
        return None
