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
_TICKS_A_BYTE = 1.2  # about as much work as a circuit can hold
_DRIFT = 0.12  # log2 of how much dearer an estimated state gets, for each unit of width
_SMALL_CORE = 400  # variables; it may be wide and still have few states
_FEW_CUTS = 32  # then the whole core may be within reach
_WIDEST = 64


class Hybrid:
    """A *price* is the least budget that is worth another attempt."""

    def __init__(self, core: Core, run: Run) -> None:
        self._core, self._run, self._most = core, run, _TICKS_A_BYTE * run.memory_limit
        arities = np.diff(core.clauses.csr()[0]).clip(max=MAX_CLIQUE_ARITY)
        edges, self._size = float(arities @ (arities - 1.0)) / 2, max(len(core.clauses.used()), 1)
        self._cut_price = _ORDERING * edges * max(edges / self._size / 2, 1)
        self._whole_price = 300_000.0 if self._size <= _SMALL_CORE else math.inf
        self._near_whole = self._size <= _SMALL_CORE
        self._measured = _WIDEST, 40.0  # a width, and the ticks that an estimated state took there
        self._slope = 0.7  # log2 of the estimated states, for each unit of width
        self._last: tuple[int, float] | None = None  # a width, and its estimated states

    def improve(self, plan: Plan, foreseen: float) -> Plan | Enclosure | None:
        """A better plan or the answer, if a share of the effort `foreseen` for trees buys one."""
        budget = min(_SHARE * foreseen, self._run.work_left / 2, self._most)
        try:
            if budget / 3 >= self._whole_price:
                return self._count_whole(budget / 3)
            if budget >= self._cut_price:
                return self._try_cut(plan, budget)
        except Stopped:
            self._run.check()
        return None

    def _count_whole(self, budget: float) -> Enclosure:
        self._whole_price = 3 * budget
        core, run = self._core, self._run
        most_states = None if self._size <= _SMALL_CORE else 2 * budget / self._measured[1]
        orders = promising_orders(core.clauses, run, budget, most_states)
        circuit = compile_best(core.clauses, orders, run, budget / len(orders))
        return core.settled(run.call(chances, circuit, core.chances, held=8 * circuit.size)).enclose(Span(0, 0))

    def _cost(self, width: int, states: float) -> float:
        return float(states * self._measured[1] * 2 ** (_DRIFT * max(width - self._measured[0], 0)))

    def _choose_cut(self, budget: float) -> tuple[Cut, int, float]:
        """Aim the width so that the circuit costs about the budget."""
        if self._last is None:
            width = int(min(max(math.log2(budget / self._measured[1] / self._size) / 0.7 + 3, 4), 24))
        else:
            room = math.log2(budget / self._cost(*self._last)) / (self._slope + _DRIFT)
            width = self._last[0] + min(math.floor(room + 0.2), 16)
        width = min(max(width, 3), _WIDEST)
        cut = self._core.cut(width, 4 * budget)
        states = max(estimated_states(cut.widths), 1)
        if self._last is not None and width != self._last[0]:
            self._slope = min(max(math.log2(states / self._last[1]) / (width - self._last[0]), 0.4), 1)
        self._last = width, states
        return cut, width, states

    def _try_cut(self, plan: Plan, budget: float) -> Plan | None:
        run, old = self._run, plan.factors
        self._cut_price = min(8 * budget, max(self._most, 1.3 * budget))
        cut, width, states = self._choose_cut(budget)
        if self._cost(width, states) > 1.2 * budget:
            cut, width, states = self._choose_cut(budget)
        if len(cut.cutset) <= _FEW_CUTS and not self._near_whole:
            self._near_whole, self._whole_price = True, budget
        if len(cut.cutset) > 0.75 * old.num_roots:
            return None
        rival = old.at_effort(budget / 8)  # the plans are compared where that is cheap
        factors = cut.peeling.factors(cut.cutset)
        factors.trend = copy.copy(old.trend)
        factors.start(rival.threshold, 32 * rival.effort)
        run.check()
        saving = 1 - factors.forecast(rival.width) / rival.effort
        self._cut_price = min(3 * budget, max(self._most, 1.3 * budget))
        if saving < 0.25 or saving * budget / _SHARE < 1.5 * self._cost(width, states):
            return None
        before = run.work
        try:
            circuit = compile_best(cut.remainder, [cut.order], run, 1.5 * budget)
            remainder = run.call(chances, circuit, cut.peeling.chances, held=8 * circuit.size)
        except Stopped:
            self._measured = width, 2 * max(self._cost(width, 1), (run.work - before) / states)
            raise
        self._measured = width, max((run.work - before - 200 * len(cut.order)) / states, 10)
        return Plan(factors, self._core.settled(remainder))
