"""Drives single stages of the planner, for the tests and the fuzzer."""

import math

import numpy as np

import mcnf
from mcnf._core.cliques import gather_cliques
from mcnf._core.crown import Column
from mcnf._core.fields import Fields
from mcnf._core.meter import Meter
from mcnf._core.search import Searcher
from mcnf._core.simplify import simplify
from mcnf._core.tables import chance_by_tables
from mcnf.arrays import ints
from mcnf.bethe import Copses
from mcnf.canopy import Canopy
from mcnf.enclosure import Settled, Span
from mcnf.monotone import FAIR
from mcnf.plans import Core, Peeling
from mcnf.run import Run
from mcnf.workshop import Grower


def prepared(formula):
    run, monotone = Run(), formula._monotone
    return Core(run.call(simplify, monotone.clauses), monotone.priors(), run), run


def log_chance(formula):
    """From the exact count, for a formula without unit clauses."""
    count = mcnf.count(formula, epsilon=0).exact
    return math.log(count.numerator) - math.log(count.denominator) - formula._monotone.priors().log_total


def planted(formula, threshold, opening, budget=3e5):
    run, clauses = Run(), formula._monotone.clauses
    forest = run.call(Peeling(clauses, formula._monotone.priors().chances).forest, clauses.used())
    each = np.ones(len(forest.order))
    return Canopy(Grower(forest, run), forest.order, threshold * each, budget * each, 1e4 * each, opening)


def bundled_losses(formula, threshold, opening=3000, budget=3e5):
    """Bounds on -ln S before and after the bundles are opened, and the numbers of lanes that were used."""
    canopy = planted(formula, threshold, opening, budget)
    bundles = ints(np.arange(len(canopy.bundles)))
    lanes, before = set(canopy.bundles.lanes(bundles, 1, np.full(len(bundles), 1e3)).tolist()), canopy.results()
    canopy.open(bundles, 1, np.full(len(bundles), budget / 100), np.full(len(bundles), 1e3))
    columns = [rows[:, [Column.LOSS_LO, Column.LOSS_HI]].sum(axis=0) for rows in (before, canopy.results())]
    return [Span(*ends).widened(1e-11) for ends in columns], lanes


def bethe_losses(formula, thresholds, tolerance=1e-4):
    """Bounds on -ln S at each threshold, each from a fresh start."""
    run, monotone = Run(), formula._monotone
    fields = run.call(Fields, *run.call(gather_cliques, monotone.clauses), monotone.priors().chances, tolerance)
    stands = [Copses(fields, run, 1) for _ in thresholds]
    for stand, threshold in zip(stands, thresholds, strict=True):
        stand.begin(threshold)
    return [stand.loss for stand in stands]


def tabled_enclosure(formula, order=None, boughs=0, threads=None):
    run, monotone = Run(threads=threads), formula._monotone
    priors, clauses = monotone.priors(), monotone.clauses
    chance = run.call(chance_by_tables, clauses, clauses.used() if order is None else order, priors.chances, boughs)
    return Settled.of(priors.fixed, chance, steps=clauses.num_vars).enclose(Span(0, 0))


def searched_count(formula, pairs=None, may_subtract=True):
    """For a formula without unit clauses. `pairs` are whole weights (false, true)."""
    clauses = formula._monotone.clauses
    weights = pairs or [(1, 1)] * clauses.num_vars
    fair = np.array([pair == (1, 1) for pair in weights], np.uint8)
    (count,) = Searcher(clauses, fair, may_subtract, Meter()).advance(math.inf).counts(pairs, Meter())
    return count * math.prod(sum(weights[x]) for x in np.flatnonzero(clauses.degrees() == 0))


def searched_enclosure(formula):
    priors, clauses = formula._monotone.priors(), formula._monotone.clauses
    fair = np.all(priors.chances == FAIR, axis=1).view(np.uint8)
    chance = Searcher(clauses, fair, False, Meter()).advance(math.inf).chances(priors.chances, Meter())
    return Settled.of(priors.fixed, chance, steps=clauses.num_vars).enclose(Span(0, 0))
