"""Races elimination orders to a circuit, and on a small formula a search to its trace."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from typing import NamedTuple

import numpy as np

from mcnf._core.circuit import Circuit, Compiler
from mcnf._core.clauses import Clauses
from mcnf._core.cliques import gather_cliques
from mcnf._core.frontier import advancing_front, front_widths
from mcnf._core.meter import Meter, Stopped
from mcnf._core.minfill import MAX_CLIQUE_ARITY, min_fill
from mcnf._core.search import MAX_VARIABLES, Searcher
from mcnf._core.trace import Trace
from mcnf.arrays import Bools, Chances, Ints
from mcnf.run import Run

TICKS_A_STATE = 40
_TINY_FORMULA = 200  # literals; any fair order will do
_MAX_WIDTH = 200
_BITS_A_WIDTH = 0.7  # most assignments of a front are impossible or alike
_RIVAL = 8  # an order is raced if its estimate is within this factor of the best
_OPTIMISM = 64  # how far, at most, an estimate is expected to exceed the effort
_PEAK = 4  # times the mean effort of a node, for the dearest
_USABLE_MEMORY = 0.75  # the allocator keeps some of what is freed
_FIRST_LEG = 100_000  # ticks
_WORTH_THREADS = 500_000  # ticks
_MAX_SEARCHED_CLAUSES = 2**16
_DENSE = 0.42  # of the variables, for a width at which a search is likelier to win than any order
_BEHIND_SEARCH = 1 / 8  # the pace of orders on a dense formula
_AMONG_HUBS = 1 / 2  # that of a search where long clauses chain an order's tree together
_OUTSIDER = 1 / 32  # that of any other
_LEAST_STAKE = 1 / 4  # of a gamble, for a search
_HOPELESS = 1e11  # ticks


def _estimated_states(widths: Ints) -> float:
    """Right only to within a large factor."""
    return float(np.exp2(_BITS_A_WIDTH * np.minimum(widths, 1000)).sum())


def _has_long_clauses(clauses: Clauses) -> bool:
    return bool(np.diff(clauses.csr()[0]).max(initial=0) > MAX_CLIQUE_ARITY)


def _promising_orders(clauses: Clauses, run: Run, budget: float) -> tuple[list[Ints], float]:
    """Those that are worth racing, and the estimated states of the best."""
    front = run.call(advancing_front, clauses, budget=budget)
    if clauses.num_literals <= _TINY_FORMULA:
        return [front], 0
    gates, _ = run.call(gather_cliques, clauses)  # a whole clique is one bit of a front
    given = clauses.used()[::-1].copy()
    rated = [(_estimated_states(front_widths(gates, order)), order) for order in (given, front)]
    with run.attempt():
        most_states = _RIVAL * max(min(rated[0][0], rated[1][0], _OPTIMISM * budget), 1)
        most_width = min(_MAX_WIDTH, int(math.log2(most_states) / _BITS_A_WIDTH))
        order, widths = run.call(min_fill, clauses, most_width, budget=budget)
        if len(order) == len(front):
            rated.append((states := _estimated_states(widths), order))
            if states < 8 * len(order) and not _has_long_clauses(clauses):
                return [order], states  # arithmetic will dominate, and only this order keeps the numbers balanced
    rated.sort(key=lambda pair: pair[0])
    return [order for states, order in rated if states <= _RIVAL * rated[0][0]], rated[0][0]


class _Stake(NamedTuple):
    """A rival gives up once its outlook passes the `patience`, or the stake itself after it has spent that."""

    ticks: float
    patience: float = math.inf
    overdraft: float = 1  # times the stake, if the end is in sight


@dataclass(eq=False)
class _Rival:
    set_up: Callable[[Meter], Compiler | Searcher]  # called when it first runs
    stake: _Stake
    share: float  # of the memory and the work that are left, beside those of the others
    meter: Meter
    kernel: Compiler | Searcher | None = None

    @property
    def outlook(self) -> float:
        return self.kernel.outlook if self.kernel else 0

    def advance(self, effort: float) -> Circuit | Trace | Stopped | None:
        stake = self.stake
        try:
            self.kernel = self.kernel or self.set_up(self.meter)
            if compiled := self.kernel.advance(effort):
                return compiled
        except Stopped as stop:
            return Stopped(*stop.args)  # without the traceback, which would keep the kernel's memory
        is_lost = self.outlook > (stake.patience if self.meter.spent < stake.ticks else stake.ticks)
        return Stopped("work_limit") if is_lost else None


class Race:
    """The rivals advance in legs of ticks, so the winner never depends on the threads."""

    def __init__(
        self, clauses: Clauses, run: Run, budget: float, *, fair: Bools | None = None, priors: Chances | None = None
    ) -> None:
        """The options are those of a `Searcher`."""
        self._clauses, self._run, self._budget = clauses, run, budget
        self._orders, self._states = _promising_orders(clauses, run, budget)
        self._search = partial(Searcher, clauses, fair=fair, priors=priors)
        size = len(self._orders[0])
        is_small = size <= MAX_VARIABLES and clauses.num_clauses <= _MAX_SEARCHED_CLAUSES
        self._is_dense = is_small and self._states > 2 ** (_BITS_A_WIDTH * _DENSE * size)
        if not (is_small and self._states):
            self._search_pace = 0.0
        else:
            self._search_pace = 1 if self._is_dense else _AMONG_HUBS if _has_long_clauses(clauses) else _OUTSIDER

    @property
    def is_hopeless(self) -> bool:
        return self._states > _OPTIMISM * self._budget and not self._is_dense

    def run(self) -> Circuit | Trace:
        """Each order may take the whole budget. Raises `Stopped` at a limit."""
        return self._run_with(_Stake(self._budget), _Stake(self._search_pace * self._budget))

    def gamble(self) -> Circuit | Trace:
        """The orders share the budget, and may take twice as much if the end is in sight.

        They are tried whatever the estimate, since the cut sets of a fault tree are wide and still have few states,
        but a long shot is given up at its first dear node.
        """
        each, search = self._budget / len(self._orders), max(self._search_pace, _LEAST_STAKE) * self._budget
        is_long_shot = self._is_dense or TICKS_A_STATE * self._states > 2 * self._budget
        patience = _PEAK * each if is_long_shot else math.inf
        return self._run_with(_Stake(each, patience, 2), _Stake(search, _PEAK * search, 2))

    def _run_with(self, order_stake: _Stake, search_stake: _Stake) -> Circuit | Trace:
        pace = self._search_pace if search_stake.ticks >= _FIRST_LEG else 0
        run, total = self._run, len(self._orders) + pace

        def enter(set_up: Callable[[Meter], Compiler | Searcher], stake: _Stake, share: float) -> _Rival:
            meter = run.meter(min(stake.overdraft * stake.ticks, run.work_left * share))
            meter.memory = _USABLE_MEMORY * run.memory_limit * share
            return _Rival(set_up, stake, share, meter)

        search = enter(self._search, search_stake, pace / total) if pace else None
        orders = [enter(partial(Compiler, self._clauses, order), order_stake, 1 / total) for order in self._orders]
        rivals = [*orders, search] if search else orders
        try:
            return self._first_home(rivals.copy(), search)
        finally:
            run.work += sum(rival.meter.spent for rival in rivals)

    def _first_home(self, rivals: list[_Rival], search: _Rival | None) -> Circuit | Trace:
        leg = float(_FIRST_LEG)
        while True:
            legs = sorted(self._legs(rivals, search, leg), key=lambda pair: -pair[1])
            outcomes = (
                starmap(_Rival.advance, legs)
                if leg < _WORTH_THREADS
                else self._run.map(lambda _, pair: _Rival.advance(*pair), legs)
            )
            for (rival, _), outcome in zip(legs, outcomes, strict=True):
                if isinstance(outcome, Stopped):
                    self._withdraw(rival, rivals)
                    if not rivals:
                        raise Stopped(*outcome.args)
                elif outcome:
                    return outcome
            leg *= 1.3

    def _legs(self, rivals: list[_Rival], search: _Rival | None, leg: float) -> list[tuple[_Rival, float]]:
        """The effort up to which each is to go. A search waits until that repays setting it up."""
        if search not in rivals or len(rivals) == 1:
            return [(rival, leg) for rival in rivals]
        leads = self._is_dense and search.outlook < _HOPELESS
        effort = leg * (1 if leads else min(self._search_pace, _AMONG_HUBS))
        legs = [(rival, leg * (_BEHIND_SEARCH if leads else 1)) for rival in rivals if rival is not search]
        return [*legs, (search, effort)] if effort >= _FIRST_LEG else legs

    def _withdraw(self, loser: _Rival, rivals: list[_Rival]) -> None:
        """The others get its memory."""
        loser.kernel = None
        rivals.remove(loser)
        for rival in rivals if self._run.memory_limit < math.inf else ():
            gain = rival.share * loser.share / (1 - loser.share)
            rival.share += gain
            rival.meter.memory += _USABLE_MEMORY * self._run.memory_limit * gain
