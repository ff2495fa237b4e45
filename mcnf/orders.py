"""The elimination orders that are worth compiling a circuit on."""

import math
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mcnf._core.clauses import Clauses
from mcnf._core.cliques import gather_cliques
from mcnf._core.frontier import advancing_front, front_widths
from mcnf._core.minfill import MAX_CLIQUE_ARITY, min_fill
from mcnf.arrays import Ints
from mcnf.run import Run

TICKS_A_STATE = 40
BITS_A_WIDTH = 0.7  # most assignments of a front are impossible or alike
_TINY_FORMULA = 200  # literals; any fair order will do
_MAX_WIDTH = 200
_ORDERING = 2000  # ticks a literal that min-fill may take, however good a front is
_RIVAL = 8  # an order is raced if its estimate is within this factor of the best
_OPTIMISM = 64  # how far, at most, an estimate is expected to exceed the effort
_CLIQUES_MATTER = 1 / 2  # of the literals, for the gates that are left


class Orders(NamedTuple):
    each: list[Ints]
    states: float  # of the best, right only to within a large factor; 0 if there is no estimate
    is_hopeless: bool = False


def _estimated_states(widths: Ints) -> float:
    return float(np.exp2(BITS_A_WIDTH * np.minimum(widths, 1000)).sum())


def _cliques_matter(clauses: Clauses, gates: Clauses) -> bool:
    return gates.num_literals < _CLIQUES_MATTER * clauses.num_literals


def _rated_fronts(clauses: Clauses, gates: Clauses, run: Run, budget: float) -> list[tuple[float, Ints]]:
    """The input's own order and an advancing front, each with its estimated states. A clique counts as one."""
    views = [clauses, gates] if _cliques_matter(clauses, gates) else [clauses]
    orders = [clauses.used()[::-1].copy(), *(run.call(advancing_front, view, budget=budget) for view in views)]
    given, *fronts = ((_estimated_states(front_widths(gates, order)), order) for order in orders)
    return [given, min(fronts, key=itemgetter(0))]


def states_of_fronts(clauses: Clauses, gates: Clauses, run: Run) -> float:
    """A quick estimate for the better of those two. Min-fill is slow on a formula that is not narrow."""
    return min(states for states, _ in _rated_fronts(clauses, gates, run, math.inf))


def promising_orders(clauses: Clauses, run: Run, budget: float) -> Orders:
    """Min-fill's width overstates the states among cliques, so there it races if it ends within its budget."""
    if clauses.num_literals <= _TINY_FORMULA:
        return Orders([run.call(advancing_front, clauses, budget=budget)], 0)
    gates, _ = run.call(gather_cliques, clauses)
    rated, unrated = _rated_fronts(clauses, gates, run, budget), None
    best, cliques_matter = min(states for states, _ in rated), _cliques_matter(clauses, gates)
    with run.attempt():
        most_states = _RIVAL * max(min(best, _OPTIMISM * budget), 1)
        most_width = min(_MAX_WIDTH, int(math.log2(most_states) / BITS_A_WIDTH))
        most_width += 2 * int(gates.arities().max()) if cliques_matter else 0
        worth = TICKS_A_STATE * best + _ORDERING * gates.num_literals
        order, widths = run.call(min_fill, clauses, most_width, budget=min(budget, worth))
        if len(order) == len(clauses.used()):
            rated.append((states := _estimated_states(widths), order))
            unrated = order if cliques_matter else None
            if states < 8 * len(order) and clauses.arities().max() <= MAX_CLIQUE_ARITY:
                return Orders([order], states)  # arithmetic will dominate, and it keeps the numbers balanced
    rated.sort(key=itemgetter(0))
    best = rated[0][0]
    chosen = [order for states, order in rated if states <= _RIVAL * best or order is unrated]
    return Orders(chosen, best, best > _OPTIMISM * budget and unrated is None)
