"""Decides when exact work pays: a circuit for the whole core, or for what a cutset leaves of it."""

from __future__ import annotations

import copy
import math

from mcnf._core.evaluate import chances
from mcnf._core.meter import Stopped
from mcnf.enclosure import Enclosure, Span
from mcnf.exact import compile_best, estimated_states, promising_orders
from mcnf.limits import Run
from mcnf.plans import Core, Cut, Plan

_SHARE = 0.3  # of the effort that trees are about to take
_ORDERING = 200  # ticks a literal, before any has been measured
_FIRST_WIDTH = 12
_SMALL_CORE = 400  # variables; it may be wide and still have few states
_WIDEST = 64


class Hybrid:
    def __init__(self, core: Core, run: Run) -> None:
        self._core, self._run = core, run
        self._price = _ORDERING * core.clauses.num_literals * 2.0  # the least budget worth an attempt
        self._ticks_per_state = 40.0
        self._slope = 0.7  # log2 of the estimated states, for each unit of the width allowed
        self._last: tuple[int, float] | None = None  # a width, and its estimate
        self._near_whole = False
        self._whole_price = 300_000.0 if core.clauses.num_vars <= _SMALL_CORE else math.inf
        self.out_of_memory = False

    def improve(self, plan: Plan, target: float, foreseen: float) -> Plan | Enclosure | None:
        """A better plan or the answer, if a share of the effort `foreseen` for trees buys one."""
        budget = min(_SHARE * foreseen, self._run.work_left / 2)
        try:
            if budget / 3 >= self._whole_price:
                return self._count_whole(budget / 3)
            if budget >= self._price:
                return self._try_cut(plan, target, budget)
        except Stopped as stop:
            self._run.check()
            if stop.args == ("memory_limit",):
                self.out_of_memory = True
                self._price = math.inf if self._whole_price == math.inf else self._price
                self._whole_price = math.inf
        return None

    def _count_whole(self, budget: float) -> Enclosure:
        self._whole_price = 4 * budget
        core, run = self._core, self._run
        orders = promising_orders(core.clauses, run, budget)
        circuit = compile_best(core.clauses, orders, run, budget / len(orders))
        return core.settled(run.call(chances, circuit, core.chances, held=8 * circuit.size)).enclose(Span(0, 0))

    def _choose_cut(self, budget: float) -> Cut:
        """Aim the width so that the circuit costs about the budget."""
        affordable = budget / self._ticks_per_state
        if self._last is None:
            per_variable = affordable / self._core.clauses.num_vars
            width = int(min(max(math.log2(per_variable) / 0.7 + 3, 4), 24))
        else:
            width = self._last[0] + min(int(math.log2(affordable / self._last[1]) / self._slope), 16)
        width = min(max(width, 3), _WIDEST)
        cut = self._core.cut(width, 4 * budget)
        estimate = max(estimated_states(cut.widths), 1)
        if self._last is not None and width != self._last[0]:
            self._slope = min(max(math.log2(estimate / self._last[1]) / (width - self._last[0]), 0.4), 1)
        self._last = width, estimate
        return cut

    def _try_cut(self, plan: Plan, target: float, budget: float) -> Plan | Enclosure | None:
        core, run, old = self._core, self._run, plan.factors
        self._price = 4 * budget
        cut = self._choose_cut(budget)
        if estimated_states(cut.widths) * self._ticks_per_state > 2 * budget:
            cut = self._choose_cut(budget)
        estimate = max(estimated_states(cut.widths), 1)
        if len(cut.cutset) <= 64 and not self._near_whole and not self.out_of_memory:
            self._near_whole, self._whole_price = True, budget
        factors = cut.peeling.factors(cut.cutset)
        # The two plans are compared at a threshold that is cheap by now.
        rival = next((s for s in reversed(old.history) if s.effort <= budget / 16), old.history[0])
        factors.trend = copy.copy(old.trend)
        factors.start(rival.threshold, 32 * rival.effort)
        run.check()
        saving = 1 - factors.forecast(rival.width) / rival.effort
        if saving * budget / _SHARE < estimate * self._ticks_per_state * 0.8 or saving < 0.1:
            self._price = 16 * budget
            return None
        before = run.work
        try:
            circuit = compile_best(cut.remainder, [cut.order], run, 3 * budget)
            remainder = run.call(chances, circuit, cut.peeling.chances, held=8 * circuit.size)
        finally:
            self._ticks_per_state = max((run.work - before - 200 * len(cut.order)) / estimate, 10)
        return Plan(factors, core.settled(remainder))
