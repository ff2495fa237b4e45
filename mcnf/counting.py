"""`count` and `refine`."""

import math
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Unpack

from mcnf._core.meter import Stopped
from mcnf.bounds import Bounds
from mcnf.enclosure import Enclosure, Span
from mcnf.errors import ConvergenceWarning
from mcnf.formula import Formula, as_formula
from mcnf.limits import Limits, check_integer, check_method, check_number
from mcnf.monotone import LOG_ERROR, Monotone
from mcnf.planner import Planner
from mcnf.progress import reporter
from mcnf.run import JUST_SHORT, Run
from mcnf.weights import log_of


class Tally:
    """Turns what the planner proves about S into nested bounds on the count."""

    advice = "; mcnf.estimate gives a sharp value without proof"

    def __init__(self, monotone: Monotone, epsilon: float, method: str, run: Run) -> None:
        self.epsilon, self.method, self.run = check_number("epsilon", epsilon), check_method(method), run
        self.monotone = monotone
        self.planner = Planner(monotone, run)
        self._span, self._has_stopped_short = Span(-math.inf, math.inf), False

    def wanted(self, enclosure: Enclosure, rounding: float) -> float:
        return 2 * math.log1p(self.epsilon) - 4 * (rounding + self.planner.priors.log_error)

    def span(self, enclosure: Enclosure) -> Span:
        priors, (lo, hi) = self.planner.priors, enclosure.log_holds
        return Span(priors.log_total + lo, priors.log_total + hi).widened(priors.log_error)

    def value(self, count: int | Fraction) -> int | Fraction:
        return count

    def _narrowed(self, proved: Span) -> Span:
        """A paced run stays just short of its target."""
        least = 2 * JUST_SHORT * math.log1p(self.epsilon)
        span = proved.stretched(least, self._span) if self.run.is_paced else proved
        self._has_stopped_short = span != proved
        return span

    def bounds(self, enclosure: Enclosure, log_estimate: float | None = None) -> Bounds:
        exact = None if enclosure.count is None else self.value(enclosure.count)
        if exact is None:
            lo, hi = self._span = self._narrowed(self._span.meet(self.span(enclosure)))
            middle = lo / 2 + hi / 2 if lo > -math.inf else hi
            middle = middle if log_estimate is None else min(max(log_estimate, lo), hi)
            error = max(hi - middle, middle - lo) if hi > lo else 0.0
            reached = math.expm1(error) * (1 + LOG_ERROR) if error < 700 else math.inf
        else:
            middle = log_of(exact) if exact else -math.inf
            lo, hi = self._span.meet(Span(middle, middle).widened(0 if exact == 1 else LOG_ERROR))
            reached = 0.0
        converged = reached <= self.epsilon and (self.epsilon > 0 or exact is not None)
        status = "converged" if converged else "running"
        return Bounds(lo, hi, middle, exact, reached, converged, status, self.run.work, self.run.seconds)

    def refine(self) -> Iterator[Bounds]:
        """A run that does not converge ends with one more item, which carries the status."""
        latest = None
        with reporter(self.run) as show:
            try:
                for enclosure in self.planner.narrow(self.wanted, self.method, self.epsilon == 0):
                    latest = self.bounds(enclosure)
                    show(f"width {Span(latest.log_lower, latest.log_upper).width:.3g}")
                    yield latest
                    if latest.converged:
                        return
                    if self._has_stopped_short:
                        self.run.stop_short()
            except Stopped as stop:
                status = stop.args[0]
            if latest is None or latest.log_lower == -math.inf:
                latest = self.bounds(self.planner.at_a_glance())
        yield self.conclude(latest, status)

    def glance(self, effort: float) -> Bounds:
        """The bounds that the first passes and some more effort give, without a warning."""
        run, limit, enclosure = self.run, self.run.work_limit, Enclosure()
        run.work_limit = min(limit, run.work + effort + 100 * self.monotone.clauses.num_literals + 1)
        try:
            for enclosure in self.planner.narrow(self.wanted, self.method, False, may_give_up=True):
                if (bounds := self.bounds(enclosure)).converged:
                    return bounds
        except Stopped as stop:
            status = stop.args[0]
        finally:
            run.work_limit = limit
        return replace(self.bounds(self.planner.at_a_glance().meet(enclosure)), status=status)

    def conclude(self, bounds: Bounds, status: str) -> Bounds:
        status = "converged" if bounds.converged else status
        if status not in ("converged", "depth"):
            warnings.warn(
                f"stopped by {status} at epsilon={bounds.epsilon:.3g}, short of {self.epsilon:g}."
                f" The bounds hold{self.advice}",
                ConvergenceWarning,
                stacklevel=5,
            )
        return replace(bounds, status=status, work=self.run.work, seconds=self.run.seconds)


def refine(
    formula: Formula | Iterable[Iterable[int]],
    *,
    epsilon: float = 0.01,
    method: str = "auto",
    depth: int | None = None,
    **limits: Unpack[Limits],
) -> Iterator[Bounds]:
    """Yield ever narrower, nested bounds. The options are those of `count`, and so is the last item."""
    run = Run(**limits)
    tally = Tally(as_formula(formula)._monotone, epsilon, method, run)
    if depth is None:
        return tally.refine()
    return _at_depth(tally, check_integer("depth", depth, low=-(2**31)))


def _at_depth(tally: Tally, depth: int) -> Iterator[Bounds]:
    from mcnf.paper import count_at_depth

    if not tally.monotone.satisfiable:
        yield from tally.refine()
        return
    priors = tally.planner.priors
    enclosure, log_holds, status = count_at_depth(tally.monotone, priors, depth, tally.run)
    estimate = None if log_holds is None else priors.log_total + log_holds
    yield tally.conclude(tally.bounds(tally.planner.at_a_glance().meet(enclosure), estimate), status)


def count(
    formula: Formula | Iterable[Iterable[int]],
    *,
    epsilon: float = 0.01,
    method: str = "auto",
    depth: int | None = None,
    **limits: Unpack[Limits],
) -> Bounds:
    """Bound the weighted number of models, with proof.

    The run ends once the estimate is certainly within a factor 1 + `epsilon` of the count; 0 asks for the
    exact count. `method="decay"` uses trees alone, and `depth=L` runs the paper's algorithm as written.
    The limits are `time_limit` (30 s), `work_limit`, `memory_limit` (2 GiB), `threads`, `executor`,
    `cancel` and `progress`. A run that meets one returns true bounds and warns.

    >>> count([[1, 2], [2, 3]])
    Bounds(5, exact)
    """
    return last(refine(formula, epsilon=epsilon, method=method, depth=depth, **limits))


def last(items: Iterator[Bounds]) -> Bounds:
    return deque(items, maxlen=1)[0]
