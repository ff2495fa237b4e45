"""`estimate`: a statistical value of the count, by annealed importance sampling. Nothing here is proved."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from statistics import NormalDist
from typing import Unpack

import numpy as np

from mcnf._core.clauses import Clauses
from mcnf._core.connectivity import components
from mcnf._core.meter import Stopped
from mcnf.annealer import Annealer, Measurement
from mcnf.arrays import Chances, ints
from mcnf.bounds import Bounds, exponential
from mcnf.counting import Tally
from mcnf.enclosure import Settled, Span
from mcnf.errors import ConvergenceWarning
from mcnf.exact import gamble_on_chances
from mcnf.formula import Formula, as_formula
from mcnf.limits import Limits, check_integer, check_number
from mcnf.run import Run

_PROOF_EFFORT = 3e6  # ticks for certified bounds before any sampling, beyond the first passes
_PROBE_EFFORT = 2000  # ticks a variable, if that is more; the least that sampling takes
_PROOF_SHARE = 0.25  # of the effort that sampling would take, for a later try
_RETRY = 2  # times the effort of the last
_SMALL_COMPONENT = 64  # variables


@dataclass(frozen=True, repr=False)
class Estimate:
    """A statistical estimate of the count. Unlike `Bounds`, it can be wrong.

    `log_stderr` is the standard error of `log_estimate`. `converged` says that the requested epsilon is
    believed to hold at the requested confidence. `status` is as in `Bounds`, or "not_mixing", or
    "outside_bounds" if the samples contradict `bounds`, which are proved.
    """

    log_estimate: float
    log_stderr: float
    converged: bool
    status: str
    bounds: Bounds
    work: int
    seconds: float

    @property
    def estimate(self) -> Decimal:
        return exponential(self.log_estimate, digits=8)

    def __repr__(self) -> str:
        return f"Estimate(ln Z ~ {self.log_estimate:.4f}, stderr {self.log_stderr:.2g}, not proved, {self.status})"


def estimate(
    formula: Formula | Iterable[Iterable[int]],
    *,
    epsilon: float = 0.01,
    confidence: float = 0.95,
    seed: int = 0,
    method: str = "auto",
    **limits: Unpack[Limits],
) -> Estimate:
    """Estimate the count to within a factor 1 + `epsilon`, with probability about `confidence`.

    A seed gives the same result on any number of threads. `method="glauber"` samples the formula as it
    is, without simplification or exact counting. The limits are those of `count`.

    >>> round(float(estimate([[1, 2], [2, 3]]).estimate))
    5
    """
    if method not in ("auto", "glauber"):
        raise ValueError(f'method: expected "auto" or "glauber", found {method!r}')
    run, monotone = Run(**limits), as_formula(formula)._monotone
    quantile = NormalDist().inv_cdf(0.5 + check_number("confidence", confidence, low=1e-6, high=1 - 1e-12) / 2)
    seed = check_integer("seed", seed, high=2**64 - 1)
    tally = Tally(
        monotone, check_number("epsilon", epsilon, low=1e-12), "auto" if method == "auto" else "decay", run
    )
    bounds, sampled, status = tally.glance(_first_effort(tally)), None, "converged"
    if not (bounds.converged and (method == "auto" or not monotone.clauses.num_clauses)):
        bounds, sampled, status = _race(tally, bounds, seed, math.log1p(epsilon) / quantile)
    half_width = max(bounds.log_upper - bounds.log_estimate, 0) if bounds.exact is None else 0.0
    value, stderr = bounds.log_estimate, half_width / quantile
    if sampled and (status == "converged" or sampled.stderr < stderr):
        value, stderr = min(max(sampled.value, bounds.log_lower), bounds.log_upper), sampled.stderr
        if status == "converged" and abs(sampled.value - value) > 5 * stderr + 1e-9:
            status = "outside_bounds"
    if status != "converged":
        message = f"stopped by {status}; the estimate and its standard error of {stderr:.2g} may be far off"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return Estimate(value, stderr, status == "converged", status, bounds, run.work, run.seconds)


def _first_effort(tally: Tally) -> float:
    return max(_PROOF_EFFORT, _PROBE_EFFORT * tally.monotone.clauses.num_vars) if tally.method == "auto" else 0


def _race(tally: Tally, bounds: Bounds, seed: int, stderr: float) -> tuple[Bounds, Measurement | None, str]:
    """Sample ln Z. Whenever that looks much dearer than it did, a proof gets a share of its effort."""
    run, annealer, status, tried = tally.run, None, "converged", _first_effort(tally)
    try:
        run.check()
        clauses, priors, settled = _prepare(tally, run)
        annealer = Annealer(clauses, priors, seed, run)
        for forecast in annealer.approach(stderr):
            effort = _PROOF_SHARE * min(forecast, run.work_left)
            if tally.method == "auto" and effort > _RETRY * tried:
                with run.keeping_back(0.5):
                    bounds, tried = tally.glance(effort), effort
                if bounds.converged:
                    return bounds, None, status
    except Stopped as stop:
        status = stop.args[0]
    if not (annealer and (found := annealer.latest)):
        return bounds, None, status
    loss = Span(-found.value, -found.value)
    value = tally.planner.priors.log_total + sum(settled.enclose(loss).log_holds) / 2
    return bounds, Measurement(value, found.stderr * settled.sensitivity(loss)), status


def _prepare(tally: Tally, run: Run) -> tuple[Clauses, Chances, Settled]:
    """What is left to sample, and the rest."""
    clauses, priors = tally.monotone.clauses, tally.planner.priors
    if tally.method == "decay":
        return clauses, priors.chances, Settled.of(priors.fixed, steps=0)
    core = tally.planner.core
    component = components(core.clauses) + 1
    is_small = np.bincount(component)[component] <= _SMALL_COMPONENT
    small, budget = core.clauses.without(ints(np.flatnonzero(~is_small))), _PROOF_EFFORT + 1e4 * is_small.sum()
    with run.attempt():
        settled = core.settled(gamble_on_chances(small, core.chances, run, budget))
        return core.clauses.without(small.used()), core.chances, settled
    return core.clauses, core.chances, core.settled()
