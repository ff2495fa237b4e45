"""Bounds from tables on slabs of a bipartite graph, for its independent sets or its matchings.

The variables are set to 1 a few breadth-first levels at a time. Each such *stride* gives a factor of S, which lies
between its values in two slabs that differ by one level. See docs/rigour.md.
"""

import math
from itertools import batched, pairwise
from typing import NamedTuple

import numpy as np

from mcnf._core.clauses import Clauses, from_csr
from mcnf._core.connectivity import breadth_first, is_bipartite
from mcnf._core.meter import Meter
from mcnf._core.tables import chance_by_tables
from mcnf.arrays import Bools, Chances, Ints, ints
from mcnf.enclosure import Settled, Span
from mcnf.plans import Peeling
from mcnf.run import Run

_BYTES_AN_ENTRY = 40  # of the widest table, for all that a count holds at once
_BYTES_A_LITERAL = 50  # for its clauses and their outline
_TOO_WIDE = 100  # it keeps the sizes of tables finite


def find_levels(whole: Peeling, meter: Meter) -> Ints:
    """That of each variable, if they are the vertices or the edges of a bipartite graph. Else it is empty."""
    clauses = whole.clauses
    if is_bipartite(clauses, meter):
        return _levels_of_vertices(clauses, meter)
    if clauses.num_literals == 2 * clauses.num_clauses:
        gates, _ = whole.gates(meter)
        if gates.degrees().max() <= 2:
            return _levels_of_edges(gates, meter)
    return ints([])


def _levels_of_vertices(graph: Clauses, meter: Meter) -> Ints:
    return breadth_first(graph, graph.used(), meter)[2]


def _levels_of_edges(gates: Clauses, meter: Meter) -> Ints:
    """The gates are the vertices, and an edge has the level of its nearer end."""
    first, ends = gates.transposed()
    graph, edges = from_csr(first, ends, gates.num_clauses), gates.used()
    if not is_bipartite(graph, meter):
        return ints([])
    levels = np.zeros(gates.num_vars, np.intc)
    levels[edges] = np.minimum.reduceat(_levels_of_vertices(graph, meter)[ends], first[edges])
    return levels


class Slabs(NamedTuple):
    """Those that begin every `period` levels. The last level of each period is left out, and keeps them apart."""

    clauses: Clauses
    depths: Ints  # by variable: its level within its period
    period: int
    stride: int
    order: Ints
    entries: float  # of all tables along that order
    memory: float

    @classmethod
    def lay(cls, graph: Clauses, levels: Ints, period: int, begin: int, end: int, meter: Meter) -> Slabs:
        """The first stride has the levels from `begin` up to `end`."""
        depths = ints((levels - begin) % period)
        middle = ints(np.flatnonzero(depths == period // 2))  # its far ends lie along a slab, not across it
        seeds = np.concatenate([middle, graph.used()])
        order, widths, _ = breadth_first(_without(graph, depths == period - 1), seeds, meter)
        sizes = np.exp2(np.minimum(widths, _TOO_WIDE))
        memory = _BYTES_AN_ENTRY * float(sizes.max(initial=1)) + _BYTES_A_LITERAL * graph.num_literals
        return cls(graph, depths, period, end - begin, order, float(sizes.sum()), memory)

    def loss(self, chances: Chances, height: int, meter: Meter) -> Span:
        """-ln of the factors of their first strides, if each slab has only so many levels."""
        slabs = _without(self.clauses, self.depths >= height)
        before = self._log_chance(slabs, chances, meter)
        after = self._log_chance(_without(slabs, self.depths < self.stride), chances, meter)
        return Span(after.lo - before.hi, after.hi - before.lo).widened(0)

    def _log_chance(self, clauses: Clauses, chances: Chances, meter: Meter) -> Span:
        chance = chance_by_tables(clauses, self.order, chances, 0, meter)
        return Settled.of(chance, steps=clauses.num_vars).enclosure.log_holds


def _without(clauses: Clauses, is_set: Bools) -> Clauses:
    return clauses.without(ints(np.flatnonzero(is_set)))


def lay_slabs(graph: Clauses, levels: Ints, period: int, num_strides: int, run: Run) -> list[Slabs]:
    """Shifted so that their first strides together hold every level once."""
    strides = pairwise(n * period // num_strides for n in range(num_strides + 1))
    return run.together(*((Slabs.lay, graph, levels, period, begin, end) for begin, end in strides))


def bound_loss(shifts: list[Slabs], chances: Chances, run: Run) -> Span:
    """Bounds on -ln S. Each stride must leave two levels of its period, or a lone one must hold the whole graph."""
    gaps = (1, 2) if len(shifts) > 1 else (1,)
    calls = [(slabs.loss, chances, slabs.period - gap) for gap in gaps for slabs in shifts]
    at_once = int(np.clip(run.memory_limit / max(slabs.memory for slabs in shifts), 1, len(calls)))
    losses: list[Span] = [loss for batch in batched(calls, at_once, strict=False) for loss in run.together(*batch)]
    by_shift = [losses[n :: len(shifts)] for n in range(len(shifts))]
    lo = math.fsum(min(loss.lo for loss in each) for each in by_shift)
    hi = math.fsum(max(loss.hi for loss in each) for each in by_shift)
    return Span(lo, hi).widened(0).meet(Span(0, math.inf))
