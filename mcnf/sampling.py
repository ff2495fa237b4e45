"""`sample`: random models, exactly distributed by coupling from the past or by a circuit."""

import itertools
import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Unpack

import numpy as np

from mcnf._core import simd
from mcnf._core.clauses import Clauses
from mcnf._core.cliques import gather_cliques
from mcnf._core.glauber import REPLICAS, Chains
from mcnf._core.meter import Meter, Stopped
from mcnf._core.priors import heights
from mcnf._core.simplify import simplify
from mcnf.arrays import AnyArray, Bools, Chances, Floats
from mcnf.coupler import Coupler
from mcnf.errors import FormulaError, SamplingError
from mcnf.exact import CHEAP, gamble_on_urn
from mcnf.formula import Formula, as_formula
from mcnf.limits import Limits, check_integer
from mcnf.progress import reporter
from mcnf.run import Run

# From the number of a batch and its size, where each variable is 0, packed by variable.
type Source = Callable[[int, int, Meter], AnyArray]

_SLAB = 2**11  # variables unpacked at a time
_BITS = 1 << np.arange(8, dtype=np.uint8)[:, None]
_CIRCUIT_LITERALS = 2**18  # a formula that is larger in both ways is left to the chains
_CIRCUIT_VARIABLES = 2**14
_QUICK_SWEEPS = 24  # chains that coalesce within them draw about as fast as a circuit
_GROWTH = 4  # of the budget, from round to round
_SHARE = 1 / 4  # of the work that is left, for one try
_COUPLING = 32  # times the effort of a rehearsal; a circuit may take as much
_FIRST_COUPLING = 4  # the chains often need only one more round


def sample(
    formula: Formula | Iterable[Iterable[int]],
    size: int,
    *,
    seed: int = 0,
    exact: bool = True,
    sweeps: int = 1000,
    **limits: Unpack[Limits],
) -> Bools:
    """Independent random models, one a row, each as likely as its weight.

    Either all `size` samples are returned or `SamplingError` is raised: keeping the quick ones would bias
    them. With `exact=False` each is the state of a Glauber chain after `sweeps` sweeps, which is always
    possible but only as good as the chain's mixing. Hidden variables get values that complete the model.
    The limits are those of `count`.

    >>> sample([[1, 2]], 1000).any(axis=1).all().item()
    True
    """
    run, monotone = Run(**limits), as_formula(formula)._monotone
    size, sweeps = check_integer("size", size, high=2**62), check_integer("sweeps", sweeps, low=1)
    seed, num_vars = check_integer("seed", seed, high=2**64 - 1), monotone.clauses.num_vars
    if not monotone.satisfiable:
        raise FormulaError("the formula has no model to sample")
    if size * max(num_vars, 1) > run.memory_limit:
        raise MemoryError(f"{size:,} samples of {num_vars:,} variables are larger than memory_limit")
    samples, batches = np.empty((size, num_vars), bool), math.ceil(size / REPLICAS)
    if not size:
        return samples
    priors = monotone.priors().chances
    height = heights(priors)
    height[monotone.is_fixed | monotone.is_hidden] = 0
    when_one = np.where(monotone.flipped, 0, 255).astype(np.uint8)[:, None]
    done = itertools.count(1)

    def draw(_: int, batch: int) -> None:
        meter, rows = run.meter(run.work_left / batches, samples.nbytes), samples[batch * REPLICAS :][:REPLICAS]
        meter.memory /= min(run.threads, batches)
        zeros = source(batch, len(rows), meter)
        for first in range(0, num_vars, _SLAB):
            run.check()
            part = slice(first, first + _SLAB)
            rows[:, part] = _unpacked(zeros[part] ^ when_one[part], len(rows))
        show(f"{next(done)} of {batches} batches")

    try:
        with reporter(run) as show:
            clauses = run.call(simplify, monotone.clauses)
            if exact:
                source = _exact_source(clauses, priors, height, seed, run)
            else:
                source = _mixed_source(clauses, height, seed, sweeps, run)
            run.map(draw, range(batches))
    except Stopped as stop:
        advice = ": the chains did not all coalesce. exact=False gives approximate samples" if exact else ""
        raise SamplingError(f"stopped by {stop.args[0]}{advice}") from None
    return samples


def _unpacked(packed: AnyArray, count: int) -> Bools:
    """Row i gets bit i of each variable. `np.unpackbits` takes three times as long along this axis."""
    octets = packed.T[: (count + 7) // 8, None].copy()
    bits: Bools = (octets & _BITS).reshape(-1, len(packed))[:count] != 0
    return bits


def _mixed_source(clauses: Clauses, height: Floats, seed: int, sweeps: int, run: Run) -> Source:
    chains: Chains = simd.load("glauber").Chains(*run.call(gather_cliques, clauses), height)
    return lambda batch, _, meter: chains.mix(seed, batch, sweeps, meter)


def _exact_source(clauses: Clauses, priors: Chances, height: Floats, seed: int, run: Run) -> Source:
    """The chains race a circuit on growing budgets."""
    is_small = clauses.num_literals <= _CIRCUIT_LITERALS or clauses.num_vars <= _CIRCUIT_VARIABLES
    budget = max(_QUICK_SWEEPS * (8 * clauses.num_vars + clauses.num_literals), CHEAP)
    coupler, coupling = Coupler(clauses, height, seed, run), _FIRST_COUPLING
    while not coupler.rehearse(budget):
        if is_small:
            with run.attempt():
                urn = gamble_on_urn(clauses, priors, height, run, min(coupling * budget, _SHARE * run.work_left))
                return partial(urn.draw, seed)
        budget, coupling = _GROWTH * budget, _COUPLING
    return lambda batch, _, meter: coupler.draw(batch, meter)
