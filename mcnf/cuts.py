"""Chooses a cutset whose remainder tables can count within a budget."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from mcnf._core.clauses import Clauses, from_csr
from mcnf._core.connectivity import ball
from mcnf._core.cutset import choose_cutset
from mcnf._core.eliminator import ENTRIES_A_TICK, MAX_WIDTH
from mcnf._core.meter import Meter
from mcnf._core.minfill import MAX_CLIQUE_ARITY
from mcnf._core.stretches import LEAST_SLICED_WIDTH
from mcnf._core.strips import NUM_STYLES, cut_into_strips
from mcnf.arrays import Ints, ints, offsets
from mcnf.plans import Peeling
from mcnf.run import Run

FEW_CUTS = 16  # then the whole core may be within reach of a circuit
_NEVER = np.array([0, -np.inf, 1, 0])  # the chance of a variable that is always 0
_STRIP_PRICE = 1.12 / ENTRIES_A_TICK  # ticks an entry
_REGION_PRICE = 2.8 / ENTRIES_A_TICK  # the same, where most tables have several children
_TICKS_TO_MAP = 3  # an entry of the widest table, in fresh memory
_BYTES_AN_ENTRY = 64  # of the widest table, for all that are held at once
_MANY_BOUGHS = 16
_ROOM = 6  # bits of width that are kept back for the boughs' tables, and for those that threads are at
_BUSHY = 2**13  # variables
_LEAST_WIDENING = 3  # less seldom repays the trees that are thrown away
_REGULAR = 0.2  # a spread
_HUBLESS = 0.5
_HUB_DEGREE = 128
_BALL = 512  # variables
_EXPANDING = 1.9
_FLAT = 1.6
_EFFORT_TO_SIZE = 0.11  # a cutset shrinks by about this power of its tables' effort


class Cut(NamedTuple):
    """What is left for tables once some variables are peeled."""

    peeling: Peeling
    cutset: Ints
    remainder: Clauses
    order: Ints
    effort: float
    fewest_boughs: int  # a subtree that a thread counts apart leaves room for so many; 0 for none

    @property
    def may_be_serial(self) -> bool:
        return self.fewest_boughs < _MANY_BOUGHS


class TooManyCuts(Exception):
    """No cutset of the allowed size was found."""


class _Method(NamedTuple):
    """At width w, its tables have about `entries * 2**w / w**thinning` entries."""

    kernel: Callable[[Clauses, int, int, Meter], tuple[Ints, Ints, Ints]]
    entries: float
    thinning: int
    price: float

    def effort(self, width: int) -> float:
        return (self.price * self.entries / float(width**self.thinning) + _TICKS_TO_MAP) * 2.0**width

    def corrected(self, width: int, widths: Ints) -> _Method:
        return self._replace(entries=float(np.exp2(widths - width).sum()) * width**self.thinning)


class _Start(NamedTuple):
    """What every cut peels, and the rest."""

    peeling: Peeling
    handles: Ints
    hubs: Ints
    rest: Clauses


class _Result(NamedTuple):
    method: _Method
    width: int
    cutset: Ints
    order: Ints

    @property
    def badness(self) -> float:
        return (len(self.cutset) + 0.01) * math.pow(self.method.effort(self.width), _EFFORT_TO_SIZE)


class Cutter:
    """Its methods race for the first cut, and the winner makes the later, wider ones."""

    def __init__(self, whole: Peeling, run: Run) -> None:
        self._whole, self._run, self._size = whole, run, len(whole.clauses.used())
        self._widest = int(min(math.log2(max(run.memory_limit / _BYTES_AN_ENTRY, 1)), MAX_WIDTH))
        self.width = 0  # of the latest cut
        self.is_narrow = False  # as far as the latest try could tell, but for its hubs

    @cached_property
    def _methods(self) -> list[_Method]:
        size, styles = self._size, range(NUM_STYLES if self._spread < _REGULAR else 0)
        strips = [_Method(partial(cut_into_strips, style), 0.6 * size, 0, _STRIP_PRICE) for style in styles]
        return [_Method(choose_cutset, 8 * size, 2, _REGION_PRICE), *strips]

    @cached_property
    def _spread(self) -> float:
        """That of the degrees or of the arities, over their mean."""
        clauses = self._whole.clauses
        counts = clauses.degrees()[clauses.used()], clauses.arities()
        return max(float(each.std() / each.mean()) if len(each) else math.inf for each in counts)

    def is_promising(self) -> bool:
        """Not on an expander without hubs, nor if most clauses are long: trees would keep nearly all of it."""
        if 2 * len(self._start.handles) > self._whole.clauses.num_clauses:
            return False
        return self._spread >= _HUBLESS or self.expansion < _EXPANDING * (1 + 2 * self._spread)

    @cached_property
    def expansion(self) -> float:
        """The least that is found once hubs and long clauses are gone."""
        return min(self._expansions(self._start.rest), default=0)

    @cached_property
    def is_flat(self) -> bool:
        """As a mesh or a road network is, where a few cuts go far."""
        return max(self._expansions(self._whole.clauses), default=0) < _FLAT

    def _expansions(self, clauses: Clauses) -> list[float]:
        """A ball with its neighbours, over its size, at a few places. On a plane it is about 1.2."""
        seeds = clauses.used()[:: max(clauses.num_vars // 4, 1)][1:].tolist()
        return [self._run.call(ball, clauses, seed, _BALL)[0] / _BALL for seed in seeds]

    @cached_property
    def _start(self) -> _Start:
        """A long clause is cheap to bound and dear to keep. A new variable that is always 0 peels it alone."""
        peeling, clauses = self._whole, self._whole.clauses
        start, members = clauses.csr()
        long = np.diff(start) > MAX_CLIQUE_ARITY
        handles = ints(clauses.num_vars + np.arange(long.sum()))
        if len(handles):
            members = np.insert(members, start[1:][long], handles)
            clauses = from_csr(start + offsets(long), members, clauses.num_vars + len(handles))
            peeling = Peeling(clauses, np.concatenate([peeling.chances, np.tile(_NEVER, (len(handles), 1))]))
        rest = clauses.without(handles)
        hubs = ints(np.flatnonzero(rest.degrees() > _HUB_DEGREE))
        return _Start(peeling, handles, hubs, rest.without(hubs))

    def cut(self, budget: float, max_size: int) -> Cut | None:
        """The best cut whose tables cost about the budget, if it is wider than the last.

        Raises `TooManyCuts` if it would take more than `max_size` variables, besides those for long clauses.
        """
        peeling, handles, hubs, rest = self._start
        if len(hubs) > max_size:
            self.is_narrow = True
            raise TooManyCuts
        for excess in (2, 6):  # the first round may only correct the method's estimate
            results = self._race(budget, max_size - len(hubs))
            if not results:
                break
            method, width, cutset, order = min(results, key=lambda result: result.badness)
            self._methods = [method]
            if method.effort(width) <= excess * budget:
                self.width, remainder = width, rest.without(cutset)
                peeled, effort = np.concatenate([handles, hubs, cutset]), method.effort(width)
                return Cut(peeling, peeled, remainder, order, effort, self._fewest_boughs(width))
        return None

    def _fewest_boughs(self, width: int) -> int:
        """Large ones would keep threads from sharing the slices of wide tables."""
        if width > self._widest - _ROOM:
            return 0
        return _MANY_BOUGHS if self._is_bushy else 2 if width < LEAST_SLICED_WIDTH else 0

    @property
    def _is_bushy(self) -> bool:
        """The tables will then take every thread, and choosing the cutset only one."""
        return [method.kernel for method in self._methods] == [choose_cutset] and self._size > _BUSHY

    def _race(self, budget: float, max_size: int) -> list[_Result]:
        """Each method at the greatest width that it can afford, if there is one."""
        peeling, handles, _, rest = self._start
        widths = range(self.width + _LEAST_WIDENING, self._widest + 1)
        racers = [
            (method, width)
            for method in self._methods
            if (width := max((width for width in widths if method.effort(width) <= budget), default=0))
        ]
        chores = [(peeling.anticipate,)] if racers and self._is_bushy else []
        found = self._run.together(*((method.kernel, rest, width, max_size) for method, width in racers), *chores)
        results = [
            _Result(method.corrected(width, reached), width, cutset, order)
            for (method, width), (cutset, order, reached) in zip(racers, found, strict=False)
            if len(cutset) <= max_size
        ]
        self.is_narrow = any(len(handles) + len(cutset) <= FEW_CUTS for cutset, _, _ in found[: len(racers)])
        if racers and not results:
            raise TooManyCuts
        return results
