"""Decides when exact work pays: a circuit for the whole core, or tables for what a cutset leaves of it."""

import math
from contextlib import suppress
from functools import cached_property

import numpy as np

from mcnf._core.clauses import Clauses
from mcnf._core.connectivity import is_bipartite
from mcnf._core.forest import Forest
from mcnf._core.meter import Stopped
from mcnf._core.priors import heights
from mcnf._core.tables import chance_by_tables
from mcnf.arrays import Chances
from mcnf.curve import FAST_DECAY
from mcnf.cuts import FEW_CUTS, Cut, Cutter, TooManyCuts
from mcnf.decay import Factors
from mcnf.enclosure import Enclosure
from mcnf.exact import gamble_on_chances
from mcnf.orders import TICKS_A_STATE, states_of_fronts
from mcnf.plans import Core, Plan
from mcnf.run import Run

_SHARE = 0.18  # of the effort that trees are about to take; they have every thread, and exact work often one
_CIRCUIT_SHARE = 0.25  # it ends the run, and a hopeless one is given up early
_CUTTING = 100  # ticks a literal, to choose a cutset and prepare its trees
_TICKS_A_BYTE = 1.2  # about as much work as a circuit can hold
_LARGE = 2**18  # literals; on fewer, a cut at the outset saves little, and delays the first bounds
_SPARSE = 8  # literals in the clauses of a variable
_TIGHT = 1 / 400  # of width a variable; below it, a large sparse formula will need a cut
_VERY_TIGHT = 1e-9  # the same, for one that is not large
_STRONG = 0.16  # the chance that a clause fails; below it, what is tight falls as its square
_FAR_TIGHTER = 0.1  # than either; a wider cut then pays
_FAST_PRICE = 8  # times the usual one, if decay is fast and the formula is not flat
_SLOW_EXPANSION = 2  # the faster balls grow beyond it, the less a cut spares the trees
_EXPANDER_PRICE = 16  # times the usual one, at most
_SMALL_CORE = 400  # variables
_FEW_ROOTS = 64  # hubs that meet every clause, as in the lineage of a query
_FRONT_PRICE = 5e3  # ticks a literal, for asking whether a front would be narrow
_CLIQUE_SHARE = 1 / 16  # of that, for the literals that cliques replace
_BLIND_PRICE = 2e5  # ticks a literal, for a circuit where nothing speaks for one
_BLIND_WAIT = 1e4  # ticks a literal; to look for an order can take a sixth of that
_ANY_WEIGHTS = 120  # times the effort of tables, for a circuit in their place
_WITH_TREES = 2  # times the effort of tables, for them and the least that their trees then take
_OVERRUN = 1.5  # times their budget, for tables
_WORTH_RECUTTING = 0.9  # of the last cutset, whose trees are then thrown away
_POOR_CUT = 0.4  # of the roots; the rest add little to the width


class Hybrid:
    """A *price* is the least effort of trees that makes another attempt worth its cost."""

    def __init__(self, core: Core, run: Run) -> None:
        self._core, self._run = core, run
        self._size = max(len(core.clauses.used()), 1)
        self._cutter = Cutter(core.whole, run)
        literals = core.clauses.num_literals
        neighbours = literals**2 / self._size / max(core.clauses.num_clauses, 1)
        self._cutting = _CUTTING * literals * min(max(math.sqrt(neighbours / 6), 1), 4)
        self._is_sparse = 0 < neighbours < _SPARSE
        self._all_roots = self._size // 2
        self._has_tried = False
        self._cut_price = 2 * self._cutting
        self._circuit_price, self._may_be_narrow = 1_000_000 / _CIRCUIT_SHARE, self._size <= _SMALL_CORE

    def first_plan(self, target: float) -> Plan:
        """Trees alone, unless merely preparing them costs about as much as a cut that they will surely need."""
        if budget := self._first_budget(target):
            with self._run.attempt():
                if cut := self._choose_cut(budget, self._size // 20):
                    forest, remainder = self._prepare(cut)
                    return self._adopt(cut, Factors(forest, self._run), remainder)
        plan = self._core.trees_alone()
        self._all_roots = len(plan.factors.roots)
        self._may_be_narrow |= self._all_roots <= _FEW_ROOTS
        return plan

    def _first_budget(self, target: float) -> float:
        """That of the tables of such a cut, or 0. On a bipartite graph, slabs may well take its place."""
        tight = self._tight_width() if self._is_sparse else -math.inf
        least, most = self._cutting / 2, self._most_for_tables()
        is_due = target < tight and least <= most and self._cutter.is_flat
        if not is_due or self._run.call(is_bipartite, self._core.clauses):
            return 0
        return min(4 * least, most) if target < _FAR_TIGHTER * tight else least

    def _most_for_tables(self) -> float:
        """What the limits leave once a cut is chosen. The first comes before the clock has had a say."""
        reach = self._run.reach if self._has_tried else min(self._run.reach, self._run.first_reach)
        return (reach - self._cutting) / (_OVERRUN * _WITH_TREES)

    def _tight_width(self) -> float:
        """One that the trees of a flat, sparse formula would take long to reach."""
        clauses = self._core.clauses
        if clauses.num_literals <= _LARGE:
            return _VERY_TIGHT * self._size
        zero = -float(np.expm1(-heights(self._core.chances)).mean())
        failure = math.pow(zero, clauses.num_literals / clauses.num_clauses)
        return max(_TIGHT * min(failure / _STRONG, 1) ** 2, _VERY_TIGHT) * self._size

    def improve(self, plan: Plan, foreseen: float) -> Plan | Enclosure | None:
        """A better plan or the answer, if a share of the effort `foreseen` for trees buys one."""
        foreseen = min(foreseen, 2 * self._run.reach)
        better: Plan | Enclosure | None = None
        if self._is_worth_a_circuit(foreseen):
            with self._run.attempt():
                better = self._try_circuit(foreseen)
        if self._is_worth_cutting(plan.factors, foreseen) and not better:
            with self._run.attempt():
                better = self._try_cut(plan, foreseen)
        return better

    def _is_worth_a_circuit(self, foreseen: float) -> bool:
        """A blind try waits until it adds little to the work so far, since a limit may be near."""
        literals = self._core.clauses.num_literals
        if foreseen < self._circuit_price:
            return False
        is_long = foreseen >= _BLIND_PRICE * literals and self._run.work >= _BLIND_WAIT * literals
        if self._may_be_narrow or is_long:
            return True
        is_worth_asking = foreseen >= _FRONT_PRICE * max(self._gates.num_literals, _CLIQUE_SHARE * literals)
        return is_worth_asking and self._front_effort < _CIRCUIT_SHARE * foreseen

    @property
    def _gates(self) -> Clauses:
        return self._run.call(self._core.whole.gates)[0]

    @cached_property
    def _front_effort(self) -> float:
        return TICKS_A_STATE * states_of_fronts(self._core.clauses, self._gates, self._run)

    def _is_worth_cutting(self, factors: Factors, foreseen: float) -> bool:
        """Scouting costs next to nothing, and a guess can be far too high. That matters most near the price."""
        horizon, cutting = factors.horizon, self._cutting
        is_measured = (horizon >= cutting / 8 and horizon * foreseen >= 2 * cutting**2) or factors.is_exhausted
        if not is_measured or foreseen < self._cut_price:
            return False
        if foreseen < self._cut_price * min((self._cutter.expansion / _SLOW_EXPANSION) ** 2, _EXPANDER_PRICE):
            return False
        is_fast = factors.plain.slopes.elasticity > FAST_DECAY
        return not is_fast or foreseen >= _FAST_PRICE * self._cut_price or self._cutter.is_flat

    def _try_circuit(self, foreseen: float) -> Enclosure:
        core, most = self._core, _TICKS_A_BYTE * self._run.memory_limit
        budget = min(_CIRCUIT_SHARE * foreseen, most)
        self._circuit_price = 3 * foreseen if budget < most else math.inf
        chances = gamble_on_chances(core.clauses, core.chances, self._run, budget)
        return core.settled(chances).enclosure

    def _choose_cut(self, budget: float, max_size: int) -> Cut | None:
        is_first, self._has_tried = not self._has_tried, True
        with suppress(TooManyCuts):
            if not is_first or self._cutter.is_promising():
                return self._cutter.cut(budget, max_size)
        self._cut_price *= 16
        return None

    def _cut_within_limits(self, budget: float, max_size: int) -> Cut | None:
        """Tries narrower cuts until the limits leave room for the tables, and for the trees if they are many."""
        run, width, before = self._run, self._cutter.width, self._run.work
        while cut := self._choose_cut(budget, max_size):
            effort = cut.effort * (_WITH_TREES if len(cut.cutset) > FEW_CUTS else 1)
            if run.has_room_for(effort, is_serial=cut.may_be_serial):
                return cut
            if run.reach < _WITH_TREES * (run.work - before):  # another try would leave the trees nothing
                break
            self._cutter.width, before = width, run.work
            budget = min(budget / 2, cut.effort / 2, self._most_for_tables())
        return None

    def _try_cut(self, plan: Plan, foreseen: float) -> Plan | None:
        run, old = self._run, plan.factors
        self._cut_price = max(self._cut_price, 2 * foreseen)
        max_size = int(min(_POOR_CUT * self._all_roots, _WORTH_RECUTTING * len(old.roots)))
        budget = max(min(_SHARE * foreseen, self._most_for_tables()), self._cutting / 2)
        cut = self._cut_within_limits(budget, max_size)
        self._may_be_narrow |= self._cutter.is_narrow
        if cut is None:
            return None
        forest, remainder = self._prepare(cut)
        # A cut leads most at first, so only the scouts' efforts tell whether it lasts.
        cheap, rival = (old.plain.at_effort(min(foreseen / part, old.plain.last.effort)) for part in (300, 4))
        factors = Factors(forest, run, cheap.threshold, 32 * cheap.effort, old.plain.slopes)
        effort = factors.effort_to_match(rival)
        run.check()
        if effort > 0.8 * rival.effort:
            self._cut_price *= 4
            return None
        return self._adopt(cut, factors, remainder)

    def _prepare(self, cut: Cut) -> tuple[Forest, Chances]:
        run, peeling = self._run, cut.peeling
        forest = run.call(peeling.forest, cut.cutset)
        try:
            remainder = run.call(chance_by_tables, cut.remainder, cut.order, peeling.chances, cut.fewest_boughs)
        except Stopped as stop:
            if stop.args[0] != "precision":
                raise
            budget = _ANY_WEIGHTS * cut.effort + 10 * self._cutting
            remainder = gamble_on_chances(cut.remainder, peeling.chances, run, budget)
        return forest, remainder

    def _adopt(self, cut: Cut, factors: Factors, remainder: Chances) -> Plan:
        self._cut_price = 4 * max(self._cutting, cut.effort) / _SHARE
        return Plan(factors, self._core.settled(remainder))
