"""Exact counting: races elimination orders to a circuit, and evaluates it in whole numbers."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from mcnf._core.circuit import Circuit, Compiler
from mcnf._core.clauses import Clauses, from_csr
from mcnf._core.evaluate import chances
from mcnf._core.frontier import advancing_front, front_widths
from mcnf._core.integers import counts
from mcnf._core.meter import Stopped
from mcnf._core.minfill import MAX_CLIQUE_ARITY, min_fill
from mcnf.arrays import Chances, Ints, ints, offsets
from mcnf.monotone import Monotone
from mcnf.run import Run
from mcnf.weights import as_fraction, whole_weights

CHEAP = 400_000  # ticks: next to nothing
TICKS_A_STATE = 40
SMALL_CORE = 400  # variables
_TINY_FORMULA = 200  # literals; any fair order will do
_MAX_WIDTH = 200
_RIVAL = 8  # an order is raced if its estimate is within this factor of the best
_OPTIMISM = 64  # how far, at most, an estimate is expected to exceed the effort
_BITS_SQUARED_A_TICK = 1000  # in reducing a fraction
_USABLE_MEMORY = 0.75  # the allocator keeps some of what is freed
_MANY_PRIVATE = 256


def _estimated_states(widths: Ints) -> float:
    """Right only to within a large factor: most assignments of a front are impossible or alike."""
    return float(np.exp2(0.7 * np.minimum(widths, 1000)).sum())


def _most_states(clauses: Clauses, budget: float, is_gamble: bool) -> float:
    """That are worth a try. A small formula may be wide and still have few, so even a gamble gets the most."""
    if is_gamble and len(clauses.used()) > SMALL_CORE:
        return 2 * budget / TICKS_A_STATE
    return _OPTIMISM * budget


def _promising_orders(clauses: Clauses, run: Run, budget: float, is_gamble: bool = False) -> list[Ints]:
    front = run.call(advancing_front, clauses, budget=budget)
    if clauses.num_literals <= _TINY_FORMULA:
        return [front]
    most_states = _most_states(clauses, budget, is_gamble)
    given = clauses.used()[::-1].copy()
    rated = [(_estimated_states(front_widths(clauses, order)), order) for order in (given, front)]
    with run.attempt():
        width = min(_MAX_WIDTH, int(math.log2(_RIVAL * max(min(rated[0][0], rated[1][0], most_states), 1)) / 0.7))
        order, widths = run.call(min_fill, clauses, width, budget=budget)
        if len(order) == len(front):
            rated.append((_estimated_states(widths), order))
            if rated[-1][0] < 8 * len(order) and np.diff(clauses.csr()[0]).max(initial=0) <= MAX_CLIQUE_ARITY:
                return [order]  # arithmetic will dominate, and only this order keeps the numbers balanced
    rated.sort(key=lambda pair: pair[0])
    if rated[0][0] > most_states:
        raise Stopped("work_limit")
    return [order for estimate, order in rated if estimate <= _RIVAL * rated[0][0]]


def _compile_best(clauses: Clauses, orders: list[Ints], run: Run, budget: float) -> Circuit:
    """Advance every order by equal work, and return the circuit of the first to finish.

    What the meters allow is shared out, and an order that runs out of memory leaves its part to the others.
    """
    memory = _USABLE_MEMORY * run.memory_limit
    meters = [run.meter(min(budget, run.work_left / len(orders))) for _ in orders]
    for meter in meters:
        meter.memory = memory / len(orders)

    def advance(_: int, compiler: Compiler) -> Circuit | Stopped | None:
        try:
            return compiler.advance(milestone)
        except Stopped as stop:
            return Stopped(*stop.args)  # without the traceback, which would keep the compiler's memory

    try:
        rivals = [Compiler(clauses, order, meter) for order, meter in zip(orders, meters, strict=True)]
        milestone = math.inf if len(rivals) == 1 else 100_000.0
        while True:
            in_turn = milestone < 500_000 or len(rivals) == 1
            outcomes = [advance(0, rival) for rival in rivals] if in_turn else run.map(advance, rivals)
            for outcome in outcomes:
                if isinstance(outcome, Circuit):
                    return outcome
            before, rivals = len(rivals), [r for r, o in zip(rivals, outcomes, strict=True) if o is None]
            if not rivals:
                raise Stopped(*outcomes[0].args)  # type: ignore[union-attr]
            for rival in rivals if memory < math.inf else ():
                rival.meter.memory += memory * (1 / len(rivals) - 1 / before)
            milestone *= 1.3
    finally:
        run.work += sum(meter.spent for meter in meters)


def circuit_for(clauses: Clauses, run: Run, budget: float, *, is_gamble: bool = False) -> Circuit:
    """The circuit of the best order that fits a budget. Raises `Stopped` at a limit; a gamble does so sooner."""
    orders = _promising_orders(clauses, run, budget, is_gamble)
    return _compile_best(clauses, orders, run, budget / len(orders))


def chances_by_circuit(
    clauses: Clauses, priors: Chances, run: Run, budget: float, *, is_gamble: bool = False
) -> Chances:
    """For each component, the chance that it holds."""
    circuit = circuit_for(clauses, run, budget, is_gamble=is_gamble)
    return run.call(chances, circuit, priors, held=8 * circuit.size)


def exact_count(monotone: Monotone, clauses: Clauses, run: Run, budget: float) -> int | Fraction:
    """The weighted count, given the simplified clauses. Raises `Stopped` at a limit."""
    pairs, denominators = (None, []) if monotone.weights is None else whole_weights(monotone.oriented_weights())
    if sum(denominator.bit_length() - 1 for denominator in denominators) ** 2 > _BITS_SQUARED_A_TICK * budget:
        raise Stopped("work_limit")
    used = clauses.used()
    if pairs is None:
        factors = [1 << (monotone.num_open - len(used))]
    else:
        free = np.flatnonzero(clauses.degrees() == 0).tolist()
        fixed = monotone.is_fixed.tolist()
        factors = [pairs[x][1] if fixed[x] else sum(pairs[x]) for x in free]
    if len(used) > _MANY_PRIVATE:
        clauses, pairs = _merge_private(clauses, pairs)
    circuit = _compile_best(clauses, _promising_orders(clauses, run, budget), run, budget)
    total = _product(factors + run.call(counts, circuit, pairs, budget=budget, held=8 * circuit.size))
    return total if monotone.weights is None else as_fraction(total, _product(denominators))


def _merge_private(
    clauses: Clauses, pairs: list[tuple[int, int]] | None
) -> tuple[Clauses, list[tuple[int, int]] | None]:
    """Let two variables stand for all those that only one long clause holds.

    Taking them one at a time would add ever longer numbers, in quadratic time.
    """
    start, members = clauses.csr()
    private = clauses.degrees()[members] == 1
    crowded = np.flatnonzero(np.diff(offsets(private)[start]) > _MANY_PRIVATE)
    if not len(crowded):
        return clauses, pairs
    pairs = list(pairs or [(1, 1)] * clauses.num_vars)
    keep = np.ones(len(members), bool)
    for c in crowded:
        places = start[c] + np.flatnonzero(private[start[c] : start[c + 1]])[1:]
        group = [pairs[x] for x in members[places].tolist()]
        none = _product(no for no, _ in group)
        pairs[members[places[0]]] = (none, _product(map(sum, group)) - none)
        keep[places[1:]] = False
    return from_csr(offsets(keep)[start], ints(members[keep]), clauses.num_vars), pairs


def _product(factors: Iterable[int]) -> int:
    """Multiplies numbers of like size."""
    level = [factor**times for factor, times in Counter(factors).items()]
    while len(level) > 2:
        level = [math.prod(level[i : i + 2]) for i in range(0, len(level), 2)]
    return math.prod(level)
