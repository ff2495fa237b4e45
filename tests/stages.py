"""Drives single stages of the planner, for the tests and the fuzzer."""

import math

import numpy as np

import mcnf
from mcnf._core import simd
from mcnf._core.circuit import Compiler
from mcnf._core.cliques import gather_cliques, overlapping_cliques
from mcnf._core.crown import Column
from mcnf._core.fields import Fields
from mcnf._core.frontier import advancing_front
from mcnf._core.meter import Meter
from mcnf._core.priors import heights
from mcnf._core.search import Searcher
from mcnf._core.simplify import simplify
from mcnf._core.tables import chance_by_tables
from mcnf.arrays import ints
from mcnf.bethe import Copses
from mcnf.canopy import Canopy
from mcnf.crowds import teams_for
from mcnf.enclosure import Settled, Span
from mcnf.plans import Core, Peeling
from mcnf.run import Run
from mcnf.slabs import bound_loss, find_levels, lay_slabs
from mcnf.workshop import Grower


def prepared(formula):
    run, monotone = Run(), formula._monotone
    return Core(run.call(simplify, monotone.clauses), monotone.priors(), run), run


def log_chance(formula):
    """From the exact count, for a formula without unit clauses."""
    count = mcnf.count(formula, epsilon=0).exact
    return math.log(count.numerator) - math.log(count.denominator) - formula._monotone.priors().log_total


def forest_of(formula, candidates=None):
    clauses = formula._monotone.clauses
    peeling = Peeling(clauses, formula._monotone.priors().chances)
    return peeling.forest(clauses.used() if candidates is None else candidates, Meter())


def planted(formula, threshold, opening, budget=3e5):
    forest = forest_of(formula)
    each = np.ones(len(forest.order))
    return Canopy(Grower(forest, Run()), forest.order, threshold * each, budget * each, 1e4 * each, opening)


def bundled_losses(formula, threshold, opening=3000, budget=3e5, is_precise=False):
    """Bounds on -ln S before and after the bundles are opened, and the `Lanes` that were used."""
    canopy = planted(formula, threshold, opening, budget)
    bundles = ints(np.arange(len(canopy.bundles)))
    expected, before = np.full(len(bundles), 1e3), canopy.results()
    lanes = set(canopy.bundles.lanes(bundles, math.inf if is_precise else 1, expected).tolist())
    canopy.open(bundles, 1, np.full(len(bundles), budget / 100), expected, is_precise)
    columns = [rows[:, [Column.LOSS_LO, Column.LOSS_HI]].sum(axis=0) for rows in (before, canopy.results())]
    return [Span(*ends).widened(1e-11) for ends in columns], lanes


def crowd_losses(formula, sweeps=4):
    """Bounds on -ln S after each sweep of each method that needs no decay, in the planner's order."""
    clauses, chances = formula._monotone.clauses, formula._monotone.priors().chances
    methods = [method for team in teams_for(clauses, forest_of(formula).order) for method in team.methods]
    return [[method.advance(clauses, chances, Meter()) or method.loss for _ in range(sweeps)] for method in methods]


def bethe_losses(formula, thresholds, tolerance=1e-4):
    """Bounds on -ln S at each threshold, each from a fresh start."""
    run, monotone = Run(), formula._monotone
    fields = run.call(Fields, *run.call(gather_cliques, monotone.clauses), monotone.priors().chances, tolerance)
    stands = [Copses(fields, run, 1) for _ in thresholds]
    for stand, threshold in zip(stands, thresholds, strict=True):
        stand.begin(threshold)
    return [stand.loss for stand in stands]


def levels_of(formula):
    return find_levels(Peeling(formula._monotone.clauses, formula._monotone.priors().chances), Meter())


def slab_losses(formula, shapes):
    """Bounds on -ln S for each pair of a period and a number of strides."""
    run, clauses, levels = Run(), formula._monotone.clauses, levels_of(formula)
    chances = formula._monotone.priors().chances
    return [bound_loss(lay_slabs(clauses, levels, *shape, run), chances, run) for shape in shapes]


def coupled(formula, size, slow=()):
    """Samples of a formula without signs or unit clauses, with a lottery on every clique."""
    monotone, clauses = formula._monotone, formula._monotone.clauses
    is_slow = np.isin(np.arange(formula.num_vars), slow).view(np.uint8)
    cliques = overlapping_cliques(clauses, Meter())
    chains = simd.load("coupling").Coupling(clauses, heights(monotone.priors().chances), cliques, is_slow)
    zeros = np.hstack([chains.sample(0, batch, 1, Meter()) for batch in range(size // 512)])
    return np.unpackbits(zeros, axis=1).T == 0


def tabled_enclosure(formula, order=None, boughs=0, threads=None):
    run, monotone = Run(threads=threads), formula._monotone
    priors, clauses = monotone.priors(), monotone.clauses
    chance = run.call(chance_by_tables, clauses, clauses.used() if order is None else order, priors.chances, boughs)
    return Settled.of(priors.fixed, chance, steps=clauses.num_vars).enclosure


def circuit_of(clauses):
    return Compiler(clauses, advancing_front(clauses, Meter()), Meter()).advance(math.inf)


def trace_of(formula, **options):
    return Searcher(formula._monotone.clauses, Meter(), **options).advance(math.inf)


def searched_count(formula, pairs=None, is_plain=False):
    """For a formula without unit clauses. `pairs` are whole weights (false, true)."""
    weights = pairs or [(1, 1)] * formula.num_vars
    trace = trace_of(formula, fair=None if is_plain else [pair == (1, 1) for pair in weights])
    free = np.flatnonzero(formula._monotone.clauses.degrees() == 0)
    return trace.count(pairs, Meter()) * math.prod(sum(weights[x]) for x in free)


def searched_enclosure(formula):
    priors = formula._monotone.priors()
    chance = trace_of(formula, priors=priors.chances).chances(priors.chances, Meter())
    return Settled.of(priors.fixed, chance, steps=formula.num_vars).enclosure
