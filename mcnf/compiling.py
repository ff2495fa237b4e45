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
from mcnf._core.meter import Meter, Stopped
from mcnf._core.minfill import MAX_CLIQUE_ARITY
from mcnf._core.search import MAX_VARIABLES, Searcher
from mcnf._core.trace import Trace
from mcnf.arrays import Bools, Chances
from mcnf.orders import BITS_A_WIDTH, TICKS_A_STATE, Orders, promising_orders
from mcnf.run import Run

_PEAK = 4  # times the mean effort of a node, for the dearest
_USABLE_MEMORY = 0.75  # the allocator keeps some of what is freed
_FIRST_LEG = 100_000  # ticks
_WORTH_THREADS = 500_000  # ticks
_FEW_VARIABLES = 24  # on more, a circuit can be far quicker than the search
_MAX_SEARCHED_CLAUSES = 2**16  # of three or more
_DENSE = 0.42  # of the variables, for a width at which a search is likelier to win than any order
_LEAST_STAKE = 1 / 4  # of a gamble, for a search
_HOPELESS = 1e15  # ticks, for the outlook of a search


class _Paces(NamedTuple):
    """As parts of a leg."""

    search: float
    orders: float  # for as long as they look slower than the search has been


_DENSE_PACES = _Paces(1, 1 / 8)
_HUB_PACES = _Paces(1, 1 / 2)  # long clauses chain an order's tree together
_SPARSE_PACES = _Paces(1 / 32, 1)
_NO_SEARCH = _Paces(0, 1)


def _paces_for(clauses: Clauses, orders: Orders) -> _Paces:
    if not orders.states or (size := len(orders.each[0])) > MAX_VARIABLES:
        return _NO_SEARCH
    arities = clauses.arities()
    if np.count_nonzero(arities > 2) > _MAX_SEARCHED_CLAUSES:
        return _NO_SEARCH
    if math.log2(orders.states) > BITS_A_WIDTH * _DENSE * size:
        return _DENSE_PACES
    return _HUB_PACES if arities.max() > MAX_CLIQUE_ARITY else _SPARSE_PACES


class _Stake(NamedTuple):
    """A rival gives up once its outlook passes the `patience`, or the stake itself after it has spent that."""

    ticks: float
    patience: float = math.inf
    overdraft: float = 1  # times the stake, if the end is in sight


@dataclass(eq=False)
class _Rival:
    set_up: Callable[[Meter], Compiler | Searcher]  # called when it first runs
    stake: _Stake
    memory: float  # in bytes, with what it has claimed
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
        self._search = partial(Searcher, clauses, fair=fair, priors=priors)
        orders = promising_orders(clauses, run, budget)
        self._orders, self._paces = orders.each, _paces_for(clauses, orders)
        self._is_long_shot = self._paces is _DENSE_PACES or TICKS_A_STATE * orders.states > 2 * budget
        self.is_hopeless = self._paces is not _DENSE_PACES and orders.is_hopeless

    def run(self) -> Circuit | Trace:
        """Each order may take the whole budget. Raises `Stopped` at a limit."""
        return self._run_with(_Stake(self._budget), _Stake(self._paces.search * self._budget, _HOPELESS))

    def gamble(self) -> Circuit | Trace:
        """The orders share the budget, and may take twice as much if the end is in sight.

        They are tried whatever the estimate, since the cut sets of a fault tree are wide and still have few states,
        but a long shot is given up at its first dear node.
        """
        each, search = self._budget / len(self._orders), max(self._paces.search, _LEAST_STAKE) * self._budget
        patience = _PEAK * each if self._is_long_shot else math.inf
        return self._run_with(_Stake(each, patience, 2), _Stake(search, _PEAK * search, 2))

    def _run_with(self, order_stake: _Stake, search_stake: _Stake) -> Circuit | Trace:
        pace = self._paces.search if search_stake.ticks >= _FIRST_LEG else 0
        run, total = self._run, len(self._orders) + pace

        def enter(set_up: Callable[[Meter], Compiler | Searcher], stake: _Stake, share: float) -> _Rival:
            meter = run.meter(min(stake.overdraft * stake.ticks, run.work_left * share))
            meter.memory = _USABLE_MEMORY * run.memory_limit * share
            return _Rival(set_up, stake, meter.memory, meter)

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
                    _withdraw(rival, rivals)
                    if not rivals:
                        raise Stopped(*outcome.args)
                elif outcome:
                    return outcome
            leg *= 1.3

    def _legs(self, rivals: list[_Rival], search: _Rival | None, leg: float) -> list[tuple[_Rival, float]]:
        """The effort up to which each is to go. A search waits until that repays setting it up."""
        if search not in rivals or len(rivals) == 1:
            return [(rival, leg) for rival in rivals]
        legs = [
            (order, leg * (self._paces.orders if order.meter.spent + order.outlook > search.meter.spent else 1))
            for order in rivals
            if order is not search
        ]
        effort = leg * self._paces.search
        return [*legs, (search, effort)] if effort >= _FIRST_LEG else legs


def compile_to_count(clauses: Clauses, fair: Bools, run: Run, budget: float) -> Circuit | Trace:
    """On a few variables, a search ends before a race would have begun."""
    if len(clauses.used()) <= _FEW_VARIABLES and clauses.num_clauses <= _MAX_SEARCHED_CLAUSES:
        trace = run.call(lambda meter: Searcher(clauses, meter, fair=fair).advance(math.inf), budget=budget)
        assert trace is not None
        return trace
    race = Race(clauses, run, budget, fair=fair)
    if race.is_hopeless:
        raise Stopped("work_limit")
    return race.run()


def _withdraw(loser: _Rival, rivals: list[_Rival]) -> None:
    """The others get its memory. What a search has used is in small pieces, which the allocator keeps."""
    freed = loser.meter.memory if isinstance(loser.kernel, Searcher) else loser.memory
    loser.kernel = None
    rivals.remove(loser)
    for rival in rivals:
        rival.memory += freed / len(rivals)
        rival.meter.memory += freed / len(rivals)
