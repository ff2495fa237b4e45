"""`estimate`: a statistical value of the count, by annealed importance sampling. Nothing here is proved."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from statistics import NormalDist
from typing import Unpack

import numpy as np

from mcnf._core import simd
from mcnf._core.clauses import Clauses, from_csr
from mcnf._core.connectivity import components
from mcnf._core.glauber import REPLICAS, Chains
from mcnf._core.meter import Meter, Stopped
from mcnf._core.priors import heights
from mcnf._core.simplify import simplify
from mcnf.arrays import Chances, Floats, ints
from mcnf.bounds import Bounds, exponential
from mcnf.counting import Tally
from mcnf.enclosure import Settled, Span
from mcnf.errors import ConvergenceWarning
from mcnf.exact import exact_chances
from mcnf.formula import Formula, as_formula
from mcnf.limits import Limits, check_integer, check_number
from mcnf.plans import Core
from mcnf.progress import reporter
from mcnf.run import Run

_PROOF_EFFORT = 3_000_000  # ticks spent on certified bounds, beyond the first passes
_PROOF_SHARE = 0.25  # of the effort that sampling would take, for a second try
_LEAST_POWER = 0.6  # the effort of a proof grows at least as this power of one over its width
_LONG_SHOT = 1 / 8  # of that share, where only a cutset or a circuit could do it
_SMALL_COMPONENT = 64  # variables
_FIRST_SWEEPS = 32
_SPREAD = 0.25  # the variance of the log weights that the number of sweeps aims at
_MIXING_PATIENCE = 3  # times that the sweeps are multiplied by 8 to let replicas forget their past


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
    bounds = tally.glance(_PROOF_EFFORT if method == "auto" else 0)
    status, annealer, wanted = "converged", None, math.log1p(epsilon) / quantile
    if not (bounds.converged and (method == "auto" or not monotone.clauses.num_clauses)):
        try:
            clauses, priors, settled = _prepare(tally, method, run)
            annealer = _Annealer(clauses, priors, seed, run)
            forecast = annealer.forecast(wanted)
            if method == "auto" and (bounds := _try_to_prove(tally, bounds, forecast)).converged:
                annealer = None
            else:
                annealer.run_until(wanted)
        except Stopped as stop:
            status = stop.args[0]
    half_width = max(bounds.log_upper - bounds.log_estimate, 0) if bounds.exact is None else 0.0
    value, stderr = bounds.log_estimate, half_width / quantile
    if annealer and annealer.result and (status == "converged" or annealer.result[1] < stderr):
        loss = Span(-annealer.result[0], -annealer.result[0])
        sampled = tally.planner.priors.log_total + sum(settled.enclose(loss).log_holds) / 2
        stderr = annealer.result[1] * settled.sensitivity(loss)
        value = min(max(sampled, bounds.log_lower), bounds.log_upper)
        if status == "converged" and abs(sampled - value) > 5 * stderr + 1e-9:
            status = "outside_bounds"
    if status != "converged":
        message = f"stopped by {status}; the estimate and its standard error of {stderr:.2g} may be far off"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return Estimate(value, stderr, status == "converged", status, bounds, run.work, run.seconds)


def _try_to_prove(tally: Tally, bounds: Bounds, sampling: float) -> Bounds:
    """Narrower bounds, if they might converge with a share of the effort of `sampling`."""
    excess = (bounds.log_upper - bounds.log_lower) / (2 * math.log1p(tally.epsilon))
    effort = _PROOF_SHARE * min(sampling, tally.run.work_left)
    if not bounds.work * math.pow(excess, _LEAST_POWER) < effort:
        effort *= _LONG_SHOT
    if not 2 * bounds.work < effort:
        return bounds
    with tally.run.keeping_back(0.5):
        return tally.glance(effort)


def _prepare(tally: Tally, method: str, run: Run) -> tuple[Clauses, Chances, Settled]:
    """What is left to sample, and the rest."""
    clauses, priors = tally.monotone.clauses, tally.planner.priors
    if method == "glauber":
        return clauses, priors.chances, Settled.of(priors.fixed, steps=0)
    core = Core(run.call(simplify, clauses), priors, run)
    component = components(core.clauses) + 1
    is_small = np.bincount(component)[component] <= _SMALL_COMPONENT
    small, budget = core.clauses.without(ints(np.flatnonzero(~is_small))), _PROOF_EFFORT + 1e4 * is_small.sum()
    with run.attempt():
        settled = core.settled(exact_chances(small, core.chances, run, budget))
        return core.clauses.without(small.used()), core.chances, settled
    return core.clauses, core.chances, core.settled()


class _Annealer:
    """`result` is the latest estimate of ln S with its standard error."""

    def __init__(self, clauses: Clauses, priors: Chances, seed: int, run: Run) -> None:
        used = clauses.used()
        height = heights(priors[used])
        order = np.argsort(height, kind="stable")
        name = np.zeros(clauses.num_vars, np.intc)
        name[used[order]] = np.arange(len(used))
        start, members = clauses.csr()
        self._chains: Chains = simd.load("glauber").Chains(from_csr(start, name[members], len(used)), height[order])
        self._log_all_ones = -float(height.sum())
        self._typical_height = (
            max(float(np.median(height)), float(height.max()) * 2.0**-30, 1e-200) if len(used) else 0
        )
        self._seed, self._run, self._streams = seed, run, 0
        self._logs, self._mixes = np.zeros(1), True  # of the latest probe
        self.result: tuple[float, float] | None = None if len(used) else (0.0, 0.0)

    def forecast(self, stderr: float) -> float:
        """The effort to reach a standard error, from a first short anneal."""
        before = self._run.work
        if self.result is None:
            self._probe(_FIRST_SWEEPS)
        return (self._run.work - before) / 2 * float(self._logs.var()) / len(self._logs) / stderr**2

    def _probe(self, sweeps: int) -> None:
        self._logs, self._mixes = self._anneal(2, sweeps, probe=True)
        self._summarise(self._logs)

    def run_until(self, stderr: float) -> None:
        """Lengthen the first anneal until its weights are even and its replicas mix, then repeat it."""
        sweeps, patience = _FIRST_SWEEPS, _MIXING_PATIENCE
        with reporter(self._run) as show:
            while self.result and self.result[1]:
                logs, mixes = self._logs, self._mixes
                show(f"{sweeps} sweeps, log weights vary by {logs.var():.2g}")
                if logs.var() > 2 * _SPREAD:
                    sweeps = int(sweeps * min(logs.var() / _SPREAD, 16))
                elif not mixes:
                    sweeps, patience = 8 * sweeps, patience - 1
                    if patience < 0:
                        raise Stopped("not_mixing")
                else:
                    while self.result and self.result[1] > stderr:
                        missing = len(logs) / REPLICAS * ((self.result[1] / stderr) ** 2 - 1)
                        batches = 2 * math.ceil(min(0.95 * missing, 4 * len(logs) / REPLICAS + 32) / 2)
                        logs = np.concatenate([logs, self._anneal(batches, sweeps, probe=False)[0]])
                        self._summarise(logs)
                        show(f"standard error {self.result[1]:.2g}")
                    return
                self._probe(sweeps)

    def _anneal(self, batches: int, sweeps: int, probe: bool) -> tuple[Floats, bool]:
        """The log weights of the batches that finish, and whether replicas forgot their past when probed."""
        run, step = self._run, self._typical_height / sweeps * (1 + 1e-9)
        run.check()
        meters: list[Meter] = []
        stops: list[Stopped] = []

        def anneal(_: int, stream: int) -> tuple[Floats, int, int] | None:
            meters.append(meter := run.meter(run.work_left / batches))
            meter.memory /= min(run.threads, batches)
            try:
                return self._chains.anneal(self._seed, stream, sweeps, step, probe * (sweeps // 4 + 24), meter)
            except Stopped as stop:
                stops.append(stop)
                return None

        self._streams += batches
        finished = [found for found in run.map(anneal, range(self._streams - batches, self._streams)) if found]
        run.work += sum(meter.spent for meter in meters)
        if not finished:
            raise stops[0]
        logs, own, other = zip(*finished, strict=True)
        return np.concatenate(logs), sum(other) - sum(own) <= 8 * math.sqrt(sum(other))

    def _summarise(self, logs: Floats) -> None:
        variance, count = float(logs.var(ddof=1)), len(logs)
        if variance > 4:  # too uneven to average; the weights are taken to be log-normal
            value, stderr = float(logs.mean()) + variance / 2, math.sqrt((variance + variance**2 / 2) / count)
        else:
            weights = np.exp(logs - logs.max())
            value = float(logs.max()) + math.log(weights.mean())
            stderr = float(weights.std(ddof=1) / weights.mean()) / math.sqrt(count)
        self.result = self._log_all_ones + value, stderr
