"""Exact counting: races elimination orders to a circuit, and evaluates it in whole numbers."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from fractions import Fraction

import numpy as np

from mcnf._core.circuit import Circuit, Compiler
from mcnf._core.clauses import Clauses, from_csr
from mcnf._core.cliques import gather_cliques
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
_TINY_FORMULA = 200  # literals; any fair order will do
_MAX_WIDTH = 200
_RIVAL = 8  # an order is raced if its estimate is within this factor of the best
_OPTIMISM = 64  # how far, at most, an estimate is expected to exceed the effort
_PEAK = 4  # times the mean effort of a node, for the dearest
_BITS_SQUARED_A_TICK = 1000  # in reducing a fraction
_USABLE_MEMORY = 0.75  # the allocator keeps some of what is freed
_MANY_PRIVATE = 256


def _estimated_states(widths: Ints) -> float:
    """Right only to within a large factor: most assignments of a front are impossible or alike."""
    return float(np.exp2(0.7 * np.minimum(widths, 1000)).sum())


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
        order, widths = run.call(
            min_fill, clauses, min(_MAX_WIDTH, int(math.log2(most_states) / 0.7)), budget=budget
        )
        if len(order) == len(front):
            rated.append((states := _estimated_states(widths), order))
            if states < 8 * len(order) and np.diff(clauses.csr()[0]).max(initial=0) <= MAX_CLIQUE_ARITY:
                return [order], states  # arithmetic will dominate, and only this order keeps the numbers balanced
    rated.sort(key=lambda pair: pair[0])
    return [order for states, order in rated if states <= _RIVAL * rated[0][0]], rated[0][0]


def _compile_best(
    clauses: Clauses,
    orders: list[Ints],
    run: Run,
    budget: float,
    is_lost: Callable[[Compiler], bool] = lambda _: False,
) -> Circuit:
    """Advance every order by equal work, and return the circuit of the first to finish.

    What the meters allow is shared out, and an order that runs out of memory leaves its part to the others.
    """
    memory = _USABLE_MEMORY * run.memory_limit
    meters = [run.meter(min(budget, run.work_left / len(orders))) for _ in orders]
    for meter in meters:
        meter.memory = memory / len(orders)

    def advance(_: int, compiler: Compiler) -> Circuit | Stopped | None:
        try:
            return compiler.advance(milestone) or (Stopped("work_limit") if is_lost(compiler) else None)
        except Stopped as stop:
            return Stopped(*stop.args)  # without the traceback, which would keep the compiler's memory

    try:
        rivals = [Compiler(clauses, order, meter) for order, meter in zip(orders, meters, strict=True)]
        milestone = 100_000.0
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
    """The circuit of the best order that fits a budget. Raises `Stopped` at a limit.

    A gamble may take twice its budget if the end is in sight. It is tried whatever the estimate, since the cut sets
    of a fault tree are wide and still have few states, but a long shot is given up at its first dear node.
    """
    orders, states = _promising_orders(clauses, run, budget)
    stake = budget / len(orders)
    if not is_gamble:
        return _compile_best(clauses, orders, run, stake)
    patience = _PEAK * stake if TICKS_A_STATE * states > 2 * budget else math.inf

    def is_lost(compiler: Compiler) -> bool:
        return compiler.outlook > (patience if compiler.meter.spent < stake else stake)

    return _compile_best(clauses, orders, run, 2 * stake, is_lost)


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
    orders, states = _promising_orders(clauses, run, budget)
    if states > _OPTIMISM * budget:
        raise Stopped("work_limit")
    circuit = _compile_best(clauses, orders, run, budget)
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
