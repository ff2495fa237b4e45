"""For marginals, a hub that is all but sure to be 1 is set so, or every tree near it would prove that again."""

import numpy as np

from mcnf._core.cliques import gather_cliques
from mcnf._core.crown import Column
from mcnf._core.forest import Forest
from mcnf.arrays import Floats, Ints, ints
from mcnf.enclosure import STEP_ERROR
from mcnf.intervals import Intervals
from mcnf.reduction import Reduction
from mcnf.run import Run
from mcnf.workshop import Grower

FIRST_THRESHOLD = 1e-4
LEAST_THRESHOLD = 1e-40
_HUB_DEGREE = 3  # times the mean
_HUB_EFFORT = 1000.0  # ticks a link
_HUB_SHARE = 1 / 32  # of the tolerance
_NEARLY_SURE = 0.05  # a chance of 0, at most, for a hub that gets a second try
_WORTH_A_FOREST = 0.98  # of the literals are left, at most


def without_sure_hubs(intervals: Intervals, run: Run) -> Grower:
    """Sets them in the formula of the intervals, and returns a grower for what is left."""
    formula, allowed = intervals.formula, _HUB_SHARE * intervals.tolerance
    grower, clauses = _grower(formula, run), formula.clauses
    mean = clauses.num_literals / max(len(clauses.used()), 1)
    hubs = ints(np.flatnonzero(clauses.degrees() > _HUB_DEGREE * (1 + mean)))
    least, most = _bound(hubs, FIRST_THRESHOLD, grower, intervals)
    nearly = (least < allowed / 8) & (allowed < most) & (most < _NEARLY_SURE)
    most[nearly] = np.minimum(most[nearly], _bound(hubs[nearly], allowed / 100, grower, intervals)[1])
    surest = np.argsort(most, kind="stable")
    doubts = 1.001 * np.cumsum(most[surest]) + STEP_ERROR
    sure = hubs[surest[: np.searchsorted(doubts, allowed)]]
    if clauses.without(sure).num_literals >= _WORTH_A_FOREST * clauses.num_literals:
        return grower
    del grower  # first, so that its memory is free
    formula.set_true(sure, float(doubts[len(sure) - 1]))
    return _grower(formula, run)


def _grower(formula: Reduction, run: Run) -> Grower:
    return Grower(run.call(Forest, *run.call(gather_cliques, formula.clauses), formula.chances, ints([])), run)


def _bound(hubs: Ints, threshold: float, grower: Grower, intervals: Intervals) -> tuple[Floats, Floats]:
    """Bounds on the chance that each is 0."""
    if not len(hubs):
        return np.zeros(0), np.zeros(0)
    links = grower.forest.clauses.degrees()[hubs]
    budgets = links * min(_HUB_EFFORT, grower.run.work_left / 8 / max(float(links.sum()), 1))
    results = grower.grow(hubs, np.full(len(hubs), max(threshold, LEAST_THRESHOLD)), budgets, budgets / 16).results
    least, most = results[:, Column.Q_LO], results[:, Column.Q_HI]
    intervals.absorb(hubs, least, most)
    return least, most
