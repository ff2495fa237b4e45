"""Ways to split S into factors that trees bound and a remainder that is counted outright."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mcnf._core.clauses import Clauses, from_csr
from mcnf._core.cliques import gather_cliques
from mcnf._core.cutset import choose_cutset
from mcnf._core.fold import fold
from mcnf._core.forest import Forest
from mcnf._core.meter import Meter
from mcnf._core.minfill import MAX_CLIQUE_ARITY
from mcnf._core.peel import highest_degree_first
from mcnf.arrays import Chances, Ints, ints, offsets
from mcnf.decay import Factors
from mcnf.enclosure import Enclosure, Settled
from mcnf.limits import Run
from mcnf.monotone import Priors

_NEVER = np.array([0, -np.inf, 1, 0])  # the chance of a variable that is always 0


@dataclass(frozen=True)
class Plan:
    factors: Factors
    settled: Settled

    @property
    def enclosure(self) -> Enclosure:
        return self.settled.enclose(self.factors.loss)


class Peeling:
    """Clauses with priors, ready to have trees grown for some of their variables."""

    def __init__(self, clauses: Clauses, chances: Chances) -> None:
        self.clauses, self.chances = clauses, chances
        self._gates: tuple[Clauses, int] | None = None

    def forest(self, candidates: Ints, meter: Meter) -> Forest:
        self._gates = self._gates or gather_cliques(self.clauses, meter)
        return Forest(*self._gates, self.chances, highest_degree_first(self.clauses, candidates, meter), meter)


@dataclass(frozen=True)
class Cut:
    """What is left for a circuit once some variables are peeled."""

    peeling: Peeling
    cutset: Ints
    remainder: Clauses
    order: Ints
    widths: Ints


class Core:
    """What folding leaves of a formula.

    A variable that is in every clause, as in the lineage of many queries, is taken out as a guard.
    """

    def __init__(self, clauses: Clauses, priors: Priors, run: Run) -> None:
        self._run, self._outer = run, None
        self.clauses, self.chances, folded, steps = run.call(fold, clauses, priors.chances)
        self._steps, self._folded = steps + clauses.num_vars, [priors.fixed, folded]
        degrees = self.clauses.degrees()
        if 0 < degrees.max(initial=0) == self.clauses.num_clauses:
            guard, (start, members) = degrees.argmax(), self.clauses.csr()
            if np.diff(start).min() > 2:
                self._outer = replace(self.settled(), guard=Settled.of(self.chances[[guard]], steps=1))
                rest = from_csr(ints(start - np.arange(len(start))), members[members != guard], len(degrees))
                self.clauses, self.chances, folded, steps = run.call(fold, rest, self.chances)
                self._steps, self._folded = steps + len(degrees), [folded]
        self._whole = Peeling(self.clauses, self.chances)

    def settled(self, *remainder: Chances) -> Settled:
        settled = Settled.of(*self._folded, *remainder, steps=self._steps)
        return settled if self._outer is None else replace(self._outer, inner=settled)

    def trees_alone(self) -> Plan:
        return Plan(Factors(self._run.call(self._whole.forest, self.clauses.used()), self._run), self.settled())

    @cached_property
    def _without_long_clauses(self) -> tuple[Peeling, Ints, Clauses]:
        """A long clause is cheap to bound and dear to keep. A new variable that is always 0 peels it alone."""
        start, members = self.clauses.csr()
        long = np.diff(start) > MAX_CLIQUE_ARITY
        handles = ints(self.clauses.num_vars + np.arange(long.sum()))
        if not len(handles):
            return self._whole, handles, self.clauses
        members = np.insert(members, start[1:][long], handles)
        clauses = from_csr(start + offsets(long), members, self.clauses.num_vars + len(handles))
        chances = np.concatenate([self.chances, np.tile(_NEVER, (len(handles), 1))])
        return Peeling(clauses, chances), handles, clauses.without(handles)

    def cut(self, max_width: int, max_size: int) -> Cut | None:
        """None if it would take more than `max_size` variables, besides those for long clauses."""
        peeling, handles, short = self._without_long_clauses
        cutset, order, widths = self._run.call(choose_cutset, short, max_width, max_size)
        if len(cutset) > max_size:
            return None
        remainder = short.without(cutset)
        kept = remainder.degrees()[order] > 0
        return Cut(peeling, np.concatenate([handles, cutset]), remainder, order[kept], widths[kept])
