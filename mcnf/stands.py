"""What a pass grows again: whole trees, or the bundles under their crowns."""

import math
from abc import ABC, abstractmethod

import numpy as np

from mcnf._core.crown import Column
from mcnf._core.priors import accurate_sum
from mcnf.arrays import AnyArray, Floats, Ints, ints, tighten
from mcnf.canopy import WIDEST_LOSS, Canopy, loss_widths
from mcnf.curve import LEAST_THRESHOLD, Sample
from mcnf.enclosure import Span
from mcnf.run import Run
from mcnf.workshop import RETRACING, Grower

_CACHED_ROWS = 2**14
_CACHED_LITERALS = 2**17
_BARE_EFFORT = 64.0  # ticks, for a tree that opens nothing
_RETRIES = 4
_OVERDRAFT = 8  # times the work that is left
_OVERSTATED = 2  # times the width, for the sum of the bundles' own
_VAGUE = 16  # a ratio of the bounds on a root's chance of 0
_LEAST_GROWTH = 1.5  # of a tree's effort, for it to show an elasticity
_SLUGGISH = 0.15  # an elasticity; such a tree gains a quarter of what its gates promise
_STUCK = 0.01  # the least that is believed


def alike(widths: Floats) -> float:
    """About how many of them matter."""
    return float(widths.sum()) ** 2 / max(float(np.square(widths).sum()), 1e-300)


def _are_vague(results: Floats) -> AnyArray:
    vague: AnyArray = results[:, Column.Q_HI] > _VAGUE * results[:, Column.Q_LO]
    return vague


class Stand(ABC):
    """Rows that each have a width, and the effort and the threshold that they were last grown with."""

    overhead = 0  # ticks to grow a row, besides its effort
    has_floor = False  # below which no effort narrows it, and which no forecast sees
    is_skewed = False  # the whole will narrow much faster than its rows
    branching = 0.7  # the height of a row's next step goes as this power of its effort
    allowed_rounding = math.inf  # a width; if floats would leave more, all rows are grown in doubles
    has_short_landings = False

    def __init__(self, widths: Floats, efforts: Floats, run: Run, fanout: float) -> None:
        self.widths, self.efforts, self.run, self.fanout = widths, efforts, run, fanout
        self.all = np.arange(len(widths))
        self.is_cut_short = np.zeros(len(widths), bool)  # by their budgets
        self._thresholds = np.full(len(widths), math.inf)

    @abstractmethod
    def _grow(self, rows: AnyArray, threshold: float, budgets: Floats, expected: Floats) -> Floats:
        """Update the rows' widths, and return their efforts."""

    def width_without(self, rows: AnyArray) -> float:
        """The width of the loss if these rows had none."""
        return float(np.delete(self.widths, rows).sum())

    def conclude(self, threshold: float) -> Sample:
        """Bring the loss up to date after a pass."""
        return self.sample(self.all, threshold)

    def begin(self, threshold: float = math.inf, budget: float = math.inf) -> Sample:
        """Make the first pass. At the default threshold it opens nothing."""
        budgets = np.full(len(self.all), min(budget, self.run.work_left) / max(len(self.all), 1))
        self.grow(self.all, threshold, 1, budgets)
        first = self.conclude(threshold)
        if threshold < math.inf:
            return first
        return first._replace(threshold=max(0.1 * first.width / first.effort, LEAST_THRESHOLD))

    def sample(self, rows: AnyArray, threshold: float) -> Sample:
        return Sample(threshold, float(self.widths[rows].sum()), max(float(self.efforts[rows].sum()), 1))

    def strata(self) -> list[AnyArray]:
        """Sixteen like samples of the rows: by rank of width, or in runs that keep the cache warm."""
        if len(self.all) > _CACHED_ROWS:
            stratum = self.all // min(len(self.all) >> 11, 64) % 16
            return [np.flatnonzero(stratum == n) for n in range(16)]
        ranked = np.argsort(-self.widths, kind="stable")
        return [np.sort(ranked[n::16]) for n in range(16)]

    def above(self, threshold: float) -> AnyArray:
        """The rows that could repay being grown again at a threshold."""
        return np.flatnonzero(self._is_above(self.all, threshold))

    def _is_above(self, rows: AnyArray, threshold: float) -> AnyArray:
        above: AnyArray = self.widths[rows] > threshold * self.efforts[rows] / 2
        above &= self._thresholds[rows] > 1.15 * threshold
        return above

    def grow(self, rows: AnyArray, threshold: float, growth: float, budgets: Floats) -> None:
        self.efforts[rows] = np.maximum(self._grow(rows, threshold, budgets, self.efforts[rows] * growth), 1)
        self.is_cut_short[rows] = self.efforts[rows] > budgets
        self._thresholds[rows] = np.where(self.is_cut_short[rows], math.inf, threshold)

    def regrow(self, rows: AnyArray, threshold: float, growth: float, is_foretold: bool = False) -> bool:
        """Grow again those rows that could repay their effort.

        Budgets guard against a step that is much too long, and then the result is False. A few rows that
        merely outgrow theirs get more. If their total effort `is_foretold`, the budgets may add up to more than
        the work that is left: few rows use theirs up, and one that is cut short stays as wide as it was. On a
        skewed stand no forecast is that good.
        """
        wide = rows[self._is_above(rows, threshold)]
        mean = self.efforts.sum() / max(len(self.all), 1)
        overdraft = _OVERDRAFT if is_foretold and not self.is_skewed else 1
        for _ in range(_RETRIES):
            shares = self.efforts[wide] + mean
            generous = 8 * max(growth, 1) * shares + 4096
            budgets = np.minimum(generous, overdraft * self.run.work_left * shares / max(shares.sum(), 1))
            self.grow(wide, threshold, growth, budgets)
            wide, growth = wide[self.is_cut_short[wide]], 1
            if self.efforts[wide].sum() > self.efforts[rows].sum() / 3:
                return False
            if not len(wide) or self.run.work_left < 4 * self.efforts[wide].sum():
                break
        return True


class Losses(Stand):
    """Each row is a factor of S, and holds the best bounds so far on its loss."""

    def __init__(self, least: float, efforts: Floats, run: Run, fanout: float) -> None:
        super().__init__(np.full(len(efforts), math.inf), efforts, run, fanout)
        self._lo, self._hi = np.full(len(efforts), least), np.full(len(efforts), math.inf)

    def _totals(self) -> Span:
        """But for rounding."""
        lo = accurate_sum(self._lo) if np.isfinite(self._lo).all() else -math.inf
        return Span(lo, accurate_sum(self._hi) if np.isfinite(self._hi).all() else math.inf)

    def _meet(self, rows: AnyArray, least: Floats, greatest: Floats) -> None:
        self.widths[rows] = np.minimum(tighten(self._lo, self._hi, rows, least, greatest), WIDEST_LOSS)


class Trees(Losses):
    """`shares` are the trees' parts of the effort in one pass, as far as is known.

    Each tree's threshold is that of the pass times its `handicap`.
    """

    def __init__(self, grower: Grower) -> None:
        self.grower, order = grower, grower.forest.order
        self.roots: Ints = np.sort(order) if grower.forest.clauses.num_literals > _CACHED_LITERALS else order
        super().__init__(0.0, np.full(len(order), _BARE_EFFORT), grower.run, grower.forest.fanout)
        self.shares = np.full(len(order), 1 / max(len(order), 1))
        self._vague = np.zeros(len(order), bool)
        self.handicaps: Floats = np.broadcast_to(1.0, len(order))

    @property
    def is_vague(self) -> bool:
        """Most of the width is that of hubs whose ceilings may yet fall by many powers of ten."""
        return bool(self.widths[self._vague].sum() > self.widths.sum() / 2)

    @property
    def loss(self) -> Span:
        return self._totals().widened(0)

    def _grow(self, rows: AnyArray, threshold: float, budgets: Floats, expected: Floats) -> Floats:
        sheet = self.grower.grow(self.roots[rows], threshold * self.handicaps[rows], budgets, expected)
        self.meet(rows, sheet.results)
        return sheet.efforts

    def meet(self, rows: AnyArray, results: Floats) -> None:
        self._vague[rows] = _are_vague(results)
        self._meet(rows, results[:, Column.LOSS_LO], results[:, Column.LOSS_HI])

    def begin(self, threshold: float = math.inf, budget: float = math.inf) -> Sample:
        first = super().begin(threshold, budget)
        self.apportion(self.all, self.efforts)
        return first

    def regrow(self, rows: AnyArray, threshold: float, growth: float, is_foretold: bool = False) -> bool:
        level = rows[self._thresholds[rows] > threshold / 1.5]
        is_within_budget = super().regrow(rows, threshold, growth, is_foretold)
        self.apportion(level, self.efforts[level])
        return is_within_budget

    def apportion(self, rows: AnyArray, efforts: Floats) -> None:
        """Some rows that were grown alike divide anew the share that they have together."""
        self.shares[rows] = efforts * (self.shares[rows].sum() / max(efforts.sum(), 1))

    def handicap(self) -> None:
        """Move effort away from trees that have repaid little so far. The total stays about the same.

        A gate is valued by its width. Where correlations do not decay, opening it leaves nearly all of that.
        """
        unlimited = np.full(len(self.all), math.inf)
        bare = self.grower.grow(self.roots, unlimited, unlimited, np.full(len(self.all), _BARE_EFFORT))
        growths = self.efforts / np.maximum(bare.efforts, 1)
        falls = (loss_widths(bare.results) + 1e-300) / (self.widths + 1e-300)
        elasticities = np.log(falls) / np.log(np.maximum(growths, _LEAST_GROWTH))
        handicaps = np.square(1 + _SLUGGISH / np.maximum(elasticities, _STUCK))
        is_known = growths > _LEAST_GROWTH
        handicaps[~is_known] = np.median(handicaps[is_known]) if is_known.any() else 1
        self.handicaps = handicaps * float(np.sum(self.shares / handicaps))

    def probe(self, aim: Sample, share: float = 1 / 16) -> Sample:
        """What a pass would give, from trees that are picked in proportion to their efforts."""
        shares = self.shares + 1 / len(self.all)
        chances = np.minimum(shares * max(share * len(self.all), 1), 1)
        rows = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0))
        expected = np.minimum(aim.effort, self.run.work_left / 32) * shares[rows]
        sheet = self.grower.grow(self.roots[rows], aim.threshold * self.handicaps[rows], 16 * expected, expected)
        width, effort = (float(np.sum(x / chances[rows])) for x in (loss_widths(sheet.results), sheet.efforts))
        return Sample(aim.threshold, width, max(effort, 1))


class Undergrowth(Stand):
    """The bundles under crowns that are opened down to `top`, and that bud down to `bottom`."""

    overhead = RETRACING
    branching = 0
    has_short_landings = True  # bundles differ in their stakes

    def __init__(self, trees: Trees, top: float, bottom: float, budget: float) -> None:
        self._trees, self.bottom = trees, bottom
        shares = trees.shares + trees.widths / max(trees.widths.sum(), 1e-300)
        budgets = budget * (0.45 * shares + 0.1 / len(shares))
        thresholds = bottom * trees.handicaps
        self.canopy = Canopy(trees.grower, trees.roots, thresholds, budgets, budgets / 64, top / bottom)
        trees.apportion(trees.all, np.maximum(self.canopy.efforts, 1))
        widths = self.bottom * self.canopy.bundles.widths(ints(np.arange(len(self.canopy.bundles))))
        super().__init__(widths, 10 + np.minimum(widths / (20 * top), 1000), trees.run, trees.fanout)
        self.bare_width = self.canopy.width_without(self.all)  # which no bundle can narrow

    def _grow(self, rows: AnyArray, threshold: float, budgets: Floats, expected: Floats) -> Floats:
        is_precise = self.bottom * self.canopy.bundles.rounding > self.allowed_rounding
        efforts = self.canopy.open(rows, self.bottom / threshold, budgets, expected, is_precise)
        self.widths[rows] = self.bottom * self.canopy.bundles.widths(ints(rows))
        return efforts

    def width_without(self, rows: AnyArray) -> float:
        return self.bare_width if rows is self.all else self.canopy.width_without(rows)

    def conclude(self, threshold: float) -> Sample:
        results = self.canopy.results()
        self._trees.meet(self._trees.all, results)
        widths, own = loss_widths(results), self.sample(self.all, threshold)
        width, vague = float(widths.sum()), float(widths[_are_vague(results)].sum())
        self.is_skewed = own.width > _OVERSTATED * width or vague > width / 2
        return own._replace(width=width)
