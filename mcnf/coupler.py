"""Fits the bounding chain to a formula. It only rehearses, since samples that had a say in that would be biased."""

import numpy as np

from mcnf._core import simd
from mcnf._core.clauses import Clauses, from_csr
from mcnf._core.cliques import overlapping_cliques
from mcnf._core.coupling import Coupling
from mcnf._core.meter import Meter
from mcnf.arrays import AnyArray, Bools, Floats, ints
from mcnf.run import Run

_STUBBORN = 0.05  # of the replicas; if no variable is unsettled in more, the end is near
_SLOW = 1 / 16  # of the greatest doubt
_LAST_REPLICA = 3  # times the sweeps that half of them take


class Coupler:
    """Lotteries take several times as long as single steps, so only variables that were slow to settle get them."""

    def __init__(self, clauses: Clauses, heights: Floats, seed: int, run: Run) -> None:
        self._clauses, self._heights, self._seed, self._run = clauses, heights, seed, run
        self._was_slow = np.zeros(clauses.num_vars, bool)
        self._cliques = from_csr(ints([0]), ints([]), clauses.num_vars)
        self._chains = self._build(self._was_slow)
        self._rehearsal = run.call(self._chains.rehearsal, seed)
        self._sweeps = 0

    def _build(self, is_slow: Bools) -> Coupling:
        build: type[Coupling] = simd.load("coupling").Coupling
        return build(self._clauses, self._heights, self._cliques, is_slow.view(np.uint8))

    def rehearse(self, budget: float) -> bool:
        """Whether half of the replicas coalesce on some more effort. If they are far from it, the chain changes."""
        has_coalesced = self._run.call(self._rehearsal.rehearse, budget)
        doubts = self._rehearsal.doubts()
        greatest = doubts.max(initial=0)
        is_stubborn, is_slow = greatest > _STUBBORN, doubts > _SLOW * greatest
        if has_coalesced:
            self._sweeps = self._rehearsal.sweeps
            del self._rehearsal  # the samples need its memory
            if is_stubborn:
                self._chains = self._build(is_slow)
        elif is_stubborn:
            self._start_again(is_slow)
        return has_coalesced

    def _start_again(self, is_slow: Bools) -> None:
        del self._rehearsal  # first, so that its memory is free
        self._was_slow |= is_slow
        slow_part = self._clauses.without(ints(np.flatnonzero(~self._was_slow)))
        self._cliques = self._run.call(overlapping_cliques, slow_part)
        self._chains = self._build(is_slow)
        self._rehearsal = self._run.call(self._chains.rehearsal, self._seed)

    def draw(self, batch: int, meter: Meter) -> AnyArray:
        """Once a rehearsal has coalesced."""
        return self._chains.sample(self._seed, batch, _LAST_REPLICA * self._sweeps, meter)
