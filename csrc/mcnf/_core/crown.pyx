"""From the roots of a tile to their marginals and losses."""

cimport cython
from libc.math cimport log1p

from mcnf._core.buds cimport Bud
from mcnf._core.influence cimport guess
from mcnf._core.real cimport DOWN, TINY, UP
from mcnf._core.recursion cimport Interval, clear_of_underflow, node_chance
from mcnf._core.site cimport Site, site_at
from mcnf._core.tile cimport Level, Node, sweep
from mcnf._core.types cimport byte
from mcnf._core.wide cimport Chance, logarithm, narrow, plus, times, widen

import numpy as np

cdef double LOSS_ERROR = 2.0**-42
LEAST_RELATIVE_WIDTH = 2.6 * LOSS_ERROR  # of a loss; both ends have that error, and the sweep adds a little


@cython.final
cdef class Crown:
    def results(self, const byte[::1] guessed=None):
        """A row of each Column for each root.

        They are bounds, unless some bundles are `guessed`: the P of their buds is then taken for a point.
        """
        cdef Tile tile
        cdef const Bud* bud
        cdef Interval p
        cdef size_t i
        results = np.zeros((self.tile.levels[0].num_nodes - 1, len(Column)))
        cdef double[:, ::1] rows = results
        cdef const double[:, ::1] priors = self.forest.priors
        with nogil:
            tile = self.tile
            for i in range(self.buds.nursery.buds.size()):
                bud = &self.buds.nursery.buds[i]
                p = Interval(bud.lo, bud.hi)
                if guessed is not None and guessed[bud.bundle]:
                    p = Interval(guess(p), guess(p))
                tile.levels[bud.level].rows[bud.row].p = p
            harvest(&tile, priors, rows, rows.shape[0])
        return results


cdef int harvest(Tile* tile, const double[:, ::1] priors, double[:, ::1] results, int end) except -1 nogil:
    """Sweep a tile, and bound q and the loss -ln(yes + no * F) of each root, in `results` up to `end`."""
    cdef Level* top = tile.levels.data()
    cdef const Node* root
    cdef const Site* site
    cdef const Chance* prior
    cdef double* result
    cdef Interval f, g, q
    cdef int node
    sweep(tile, 0, 1)
    for node in range(1, top.num_nodes):
        root, result = &top.nodes[node], &results[end - top.num_nodes + node, 0]
        site = site_at(tile.words, root.place)
        prior, f, g = <const Chance*>&priors[~site.mask, 0], clear_of_underflow(root.f), complement(top, node)
        q = clear_of_underflow(node_chance(f, site.odds))
        result[<int>Q_LO], result[<int>Q_HI] = q.lo, min(q.hi, 1)
        result[<int>LOSS_LO] = max(loss(prior, f.hi, g.lo) * (1 - LOSS_ERROR) - TINY, 0)
        result[<int>LOSS_HI] = loss(prior, f.lo, g.hi) * (1 + LOSS_ERROR) + TINY
    return 0


cdef inline Interval complement(const Level* level, int node) noexcept nogil:
    """1 - F, gathered as 1 - (1 - G)(1 - P) without the cancellation."""
    cdef Interval p, g = Interval(0, 0)
    cdef int row
    if level.nodes[node - 1].rows_end == level.nodes[node].rows_end:
        return Interval(0, (1 - level.nodes[node].f.lo) * UP)
    for row in range(level.nodes[node - 1].rows_end, level.nodes[node].rows_end):
        p = level.rows[row].p
        g = Interval((g.lo + p.lo * (1 - g.lo)) * DOWN, min((g.hi + p.hi * (1 - g.hi)) * UP, 1))
    return g


cdef inline double loss(const Chance* prior, double f, double complement) noexcept nogil:
    cdef double lost = narrow(prior.no) * complement
    if lost < 0.5:
        return -log1p(-lost)
    return -logarithm(plus(prior.yes, times(prior.no, widen(f))))
