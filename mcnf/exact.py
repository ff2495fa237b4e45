"""Exact answers from a circuit or a trace. Each function raises `Stopped` at a limit, or if a gamble is lost."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from fractions import Fraction

import numpy as np

from mcnf._core.clauses import Clauses, from_csr
from mcnf._core.evaluate import CircuitUrn, chances, posteriors
from mcnf._core.meter import Stopped
from mcnf._core.trace import Trace, TraceUrn
from mcnf._core.urn import Urn
from mcnf.arithmetic import Pairs, circuit_counts
from mcnf.arrays import Chances, Floats, ints, offsets
from mcnf.compiling import Race, compile_to_count
from mcnf.monotone import Monotone
from mcnf.run import Run
from mcnf.weights import as_fraction, whole_weights

CHEAP = 400_000  # ticks: next to nothing
_BITS_SQUARED_A_TICK = 1000  # in reducing a fraction
_MANY_PRIVATE = 256


def gamble_on_chances(clauses: Clauses, priors: Chances, run: Run, budget: float) -> Chances:
    """The chances that independent parts of the formula hold."""
    compiled = Race(clauses, run, budget, priors=priors).gamble()
    kernel = Trace.chances if isinstance(compiled, Trace) else chances
    return run.call(kernel, compiled, priors, held=8 * compiled.size)


def gamble_on_posteriors(clauses: Clauses, priors: Chances, run: Run, budget: float) -> tuple[Chances, int]:
    """The priors, given that the formula holds, and a bound on the terms that were summed for any of them."""
    compiled = Race(clauses, run, budget).gamble()
    kernel = Trace.posteriors if isinstance(compiled, Trace) else posteriors
    return run.call(kernel, compiled, priors, held=8 * compiled.size), compiled.size


def gamble_on_urn(clauses: Clauses, priors: Chances, heights: Floats, run: Run, budget: float) -> Urn:
    compiled = Race(clauses, run, budget).gamble()
    kernel: Callable[..., Urn] = TraceUrn if isinstance(compiled, Trace) else CircuitUrn
    return run.call(kernel, compiled, priors, heights, held=8 * compiled.size)


def exact_count(monotone: Monotone, clauses: Clauses, run: Run, budget: float) -> int | Fraction:
    """The weighted count, given the simplified clauses."""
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
    fair = np.ones(clauses.num_vars, bool) if pairs is None else np.array([pair == (1, 1) for pair in pairs], bool)
    compiled = compile_to_count(clauses, fair, run, budget)
    if isinstance(compiled, Trace):
        factors.append(run.call(compiled.count, pairs, budget=budget, held=8 * compiled.size))
    else:
        factors += circuit_counts(compiled, clauses, pairs, run, budget)
    total = _product(factors)
    return total if monotone.weights is None else as_fraction(total, _product(denominators))


def _merge_private(clauses: Clauses, pairs: Pairs) -> tuple[Clauses, Pairs]:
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
