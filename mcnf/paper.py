"""The paper's counter: equation (7) at one depth, with the variables peeled in their own order."""

import math

import numpy as np

from mcnf._core.crown import Column
from mcnf._core.forest import Forest
from mcnf._core.meter import Stopped
from mcnf._core.priors import accurate_sum
from mcnf._core.simplify import drop_subsumed
from mcnf.enclosure import Enclosure, Settled, Span
from mcnf.monotone import Monotone, Priors
from mcnf.run import Run
from mcnf.workshop import Grower


def count_at_depth(monotone: Monotone, priors: Priors, depth: int, run: Run) -> tuple[Enclosure, float | None, str]:
    """Bounds from the paper's trees, the paper's own value of ln S if they were finished, and the status."""
    settled = Settled.of(priors.fixed, steps=monotone.clauses.num_vars)
    enclosure = Enclosure()
    try:
        clauses = run.call(drop_subsumed, monotone.clauses, True)
        roots = clauses.used()
        grower = Grower(run.call(Forest, clauses, 0, priors.chances, roots), run)
        budgets = np.full(len(roots), run.work_left / 2 / max(len(roots), 1))
        unused, expected = np.ones(len(roots)), np.full(len(roots), 100.0 * 4 ** min(max(depth, 0), 10))
        sheet = grower.grow(roots, unused, budgets, expected, depth=max(depth, 0))
        hi = accurate_sum(sheet.results[:, Column.LOSS_HI]) if sheet.efforts.all() else math.inf
        enclosure = settled.enclose(Span(accurate_sum(sheet.results[:, Column.LOSS_LO]), hi).widened(0))
        if np.any(sheet.efforts > budgets):
            raise Stopped("work_limit")
        rows = grower.grow(roots, unused, budgets, sheet.efforts, depth=max(depth, 0), point=True).results
        if reason := run.watch.reason:
            raise Stopped(reason)
    except Stopped as stop:
        return enclosure, None, stop.args[0]
    loss = (accurate_sum(rows[:, Column.LOSS_LO]) + accurate_sum(rows[:, Column.LOSS_HI])) / 2
    return enclosure, settled.log_holds - loss, "depth"
