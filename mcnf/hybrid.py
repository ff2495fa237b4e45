"""Decides when exact work pays: a circuit for the whole core, or for what a cutset leaves of it."""

from __future__ import annotations

import copy
import math

import numpy as np

from mcnf._core.evaluate import chances
from mcnf._core.meter import Stopped
from mcnf._core.minfill import MAX_CLIQUE_ARITY
from mcnf.enclosure import Enclosure, Span
from mcnf.exact import compile_best, estimated_states, promising_orders
from mcnf.limits import Run
from mcnf.plans import Core, Cut, Plan

_SHARE = 0.25  # of the effort that trees are about to take
_ORDERING = 250  # ticks an edge, in a sparse graph
_SMALL_CORE = 400  # variables; it may be wide and still have few states
_FEW_CUTS = 32  # then the whole core may be within reach
_WIDEST = 64


class Hybrid:
    def __init__(self, core: Core, run: Run) -> None:
        self._core, self._run = core, run
        arities = np.diff(core.clauses.csr()[0]).clip(max=MAX_CLIQUE_ARITY)
        edges, size = float(arities @ (arities - 1.0)) / 2, max(core.clauses.num_vars, 1)
        self._price = _ORDERING * edges * max(edges / size / 2, 1)  # the least budget worth an attempt
        self._ticks_per_state = 40.0
        self._slope = 0.7  # log2 of the estimated states, for each unit of the width allowed
        self._last: tuple[int, float] | None = None  # a width, and its estimate
        self._near_whole = False
        self._whole_price = 300_000.0 if core.clauses.num_vars <= _SMALL_CORE else math.inf
        self._out_of_memory = False

    def improve(self, plan: Plan, foreseen: float) -> Plan | Enclosure | None:
        """A better plan or the answer, if a share of the effort `foreseen` for trees buys one."""
        budget = min(_SHARE * foreseen, self._run.work_left / 2)
        try:
            if budget / 3 >= self._whole_price:
                return self._count_whole(budget / 3)
            if budget >= self._price:
                return self._try_cut(plan, budget)
        except Stopped as stop:
            self._run.check()
            if stop.args == ("memory_limit",):
                self._out_of_memory = True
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

    def _try_cut(self, plan: Plan, budget: float) -> Plan | None:
        run, old = self._run, plan.factors
        self._price = 16 * budget
        cut = self._choose_cut(budget)
        if estimated_states(cut.widths) * self._ticks_per_state > 1.5 * budget:
            cut = self._choose_cut(budget)
        if len(cut.cutset) <= _FEW_CUTS and not self._near_whole and not self._out_of_memory:
            self._near_whole, self._whole_price = True, budget
        if len(cut.cutset) > 0.75 * old.num_roots:
            return None
        rival = old.at_effort(budget / 8)  # the plans are compared where that is cheap
        factors = cut.peeling.factors(cut.cutset)
        factors.trend = copy.copy(old.trend)
        factors.start(rival.threshold, 32 * rival.effort)
        run.check()
        saving, states = 1 - factors.forecast(rival.width) / rival.effort, max(estimated_states(cut.widths), 1)
        self._price = 4 * budget
        if saving < 0.25 or saving * budget / _SHARE < 1.5 * states * self._ticks_per_state:
            return None
        before = run.work
        try:
            circuit = compile_best(cut.remainder, [cut.order], run, 1.5 * budget)
            remainder = run.call(chances, circuit, cut.peeling.chances, held=8 * circuit.size)
        finally:
            self._ticks_per_state = max((run.work - before - 200 * len(cut.order)) / states, 10)
        return Plan(factors, self._core.settled(remainder))
