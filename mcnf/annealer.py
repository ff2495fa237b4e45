"""Annealed importance sampling: on which ramps, how long and how often, and what the replicas then say of ln S."""

import math
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from mcnf._core import simd
from mcnf._core.clauses import Clauses, from_csr
from mcnf._core.cliques import gather_cliques
from mcnf._core.glauber import REPLICAS, Chains
from mcnf._core.meter import Meter, Stopped
from mcnf._core.priors import heights
from mcnf.arrays import Chances, Floats, ints
from mcnf.progress import reporter
from mcnf.ramps import Lifts, Ramps, plain_ramps
from mcnf.run import Run

_FIRST_SWEEPS = 32
_SPREAD = 0.25  # the variance of the log weights that the number of sweeps aims at
_SLOW_MIXING = 8  # times the sweeps, to let replicas forget their past
_MIXING_PATIENCE = 3  # times that this is tried
_UNSEEN = 1.5  # replicas, for rare ones that would weigh far more or less than those that were seen
_WORTH_LIFTS = 3  # repeats of a plain probe
_DISAGREEMENT = 6  # standard errors; no variable of a million gets there by chance


class Measurement(NamedTuple):
    value: float
    stderr: float


class _Probe(NamedTuple):
    """Two batches that are annealed, and then watched for a while."""

    ramps: Ramps
    logs: Floats
    mixes: bool  # the replicas forgot their past
    zeros: Floats  # by variable, the share of them in which it ends as 0
    effort: float

    def repeats(self, stderr: float) -> float:
        return float(self.logs.var()) / len(self.logs) / stderr**2

    def agrees_with(self, other: _Probe) -> bool:
        mean, count = (self.zeros + other.zeros) / 2, min(len(self.logs), len(other.logs))
        variance = 2 * (mean * (1 - mean) + 2 / count) / count
        return bool(np.all(np.square(self.zeros - other.zeros) <= _DISAGREEMENT**2 * variance))


class Annealer:
    """Lifts bend the path, and may lead into another phase. They are used only if they end where plain ramps do."""

    def __init__(self, clauses: Clauses, priors: Chances, seed: int, run: Run) -> None:
        run.check()
        used, (start, members) = clauses.used(), clauses.csr()
        compact = from_csr(start, ints(np.cumsum(clauses.degrees() > 0) - 1)[members], len(used))
        self._heights = heights(priors[used])
        run.check()
        self._chains: Chains = simd.load("glauber").Chains(*run.call(gather_cliques, compact), self._heights)
        self._seed, self._run, self._streams = seed, run, 0
        self._plain: _Probe | None = None
        self.latest = None if len(used) else Measurement(0.0, 0.0)

    def approach(self, stderr: float) -> Iterator[float]:
        """Lengthen a probe until its weights are even and its replicas mix, then repeat it.

        After each length it yields the effort that it foresees for the rest.
        """
        if not len(self._heights):
            return
        sweeps, patience = _FIRST_SWEEPS, _MIXING_PATIENCE
        with reporter(self._run) as show:
            while True:
                probe = self._best_probe(sweeps, stderr)
                logs, found, variance = probe.logs, self._summarise(probe.logs), float(probe.logs.var())
                show(f"{sweeps} sweeps, log weights vary by {variance:.2g}")
                is_even, doubt = variance <= 2 * _SPREAD, 1 if probe.mixes else _SLOW_MIXING
                growth = doubt if is_even else min(variance / _SPREAD, 16)
                yield probe.effort * doubt * max(growth - 1, probe.repeats(stderr) - 1)
                if growth == 1:
                    break
                sweeps, patience = int(sweeps * growth), patience - is_even
                if patience < 0:
                    raise Stopped("not_mixing")
            while found.stderr > stderr:
                missing = len(logs) / REPLICAS * ((found.stderr / stderr) ** 2 - 1)
                batches = 2 * math.ceil(min(0.95 * missing, 4 * len(logs) / REPLICAS + 32) / 2)
                logs = np.concatenate([logs, *(each[0] for each in self._anneal(probe.ramps, batches, 0))])
                found = self._summarise(logs)
                show(f"standard error {found.stderr:.2g}")

    def _best_probe(self, sweeps: int, stderr: float) -> _Probe:
        if lifted := self._lifted_probe(sweeps, stderr):
            return lifted
        self._run.check()
        self._plain = self._probe(plain_ramps(self._heights, sweeps))
        self._summarise(self._plain.logs)
        return self._lifted_probe(sweeps, stderr) or self._plain

    def _lifted_probe(self, sweeps: int, stderr: float) -> _Probe | None:
        plain = self._plain
        if plain is None or not plain.mixes or plain.repeats(stderr) < _WORTH_LIFTS:
            return None
        lifted = self._probe(self._lifts.ramps(sweeps))
        is_quieter = lifted.logs.var() * sweeps < plain.logs.var() * plain.ramps.sweeps
        return lifted if is_quieter and lifted.mixes and lifted.agrees_with(plain) else None

    @cached_property
    def _lifts(self) -> Lifts:
        return Lifts(self._heights, partial(self._run.call, self._chains.shadows, self._seed))

    def _probe(self, ramps: Ramps) -> _Probe:
        before = self._run.work
        logs, zeros, own, other = zip(*self._anneal(ramps, 2, ramps.sweeps // 4 + 24), strict=True)
        mixes = sum(other) - sum(own) <= 8 * math.sqrt(sum(other))
        return _Probe(ramps, np.concatenate(logs), mixes, np.mean(zeros, 0), self._run.work - before)

    def _anneal(self, ramps: Ramps, batches: int, watch: int) -> list[tuple[Floats, Floats, int, int]]:
        """The results of the batches that finish."""
        run = self._run
        run.check()
        meters: list[Meter] = []
        stops: list[Stopped] = []

        def anneal(_: int, stream: int) -> tuple[Floats, Floats, int, int] | None:
            meters.append(meter := run.meter(run.work_left / batches))
            meter.memory /= min(run.threads, batches)
            try:
                return self._chains.anneal(self._seed, stream, ramps, watch, meter)
            except Stopped as stop:
                stops.append(stop)
                return None

        self._streams += batches
        finished = [found for found in run.map(anneal, range(self._streams - batches, self._streams)) if found]
        run.work += sum(meter.spent for meter in meters)
        if not finished:
            raise stops[0]
        return finished

    def _summarise(self, logs: Floats) -> Measurement:
        variance, count = float(logs.var(ddof=1)), len(logs)
        if variance > 4:  # too uneven to average; the weights are taken to be log-normal
            value, stderr = float(logs.mean()) + variance / 2, math.sqrt((variance + variance**2 / 2) / count)
        else:
            weights = np.exp(logs - logs.max())
            value = float(logs.max()) + math.log(weights.mean())
            stderr = float(weights.std(ddof=1) / weights.mean()) / math.sqrt(count)
        height = float(self._heights.sum())
        unseen = _UNSEEN * min(height, 1) / count
        self.latest = Measurement(value - height, math.hypot(stderr, unseen))
        return self.latest
