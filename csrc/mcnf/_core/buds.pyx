"""Sorts buds into bundles, and keeps their bounds."""

cimport cython
from libc.string cimport memcpy

from mcnf._core.influence cimport spread_of
from mcnf._core.recursion cimport Interval

import numpy as np

cdef double FLOAT_ERROR = 2.0**-16  # about the least relative width that floats give
cdef double LEAST_WIDTH = 2.0**-80
cdef double DOUBLES_COST = 1  # times the effort of floats, on top of it


@cython.final
cdef class Buds:
    """The buds of one crown."""

    def __len__(self):
        return self.nursery.buds.size()


@cython.final
cdef class Bundles:
    """Bundles do not depend on how the roots were shared out among the crowns."""

    def __init__(self, list owners, Clauses clauses):
        cdef vector[Share] shares  # by link
        cdef const Bud* bud
        cdef Buds owner
        cdef size_t i
        self.owners = owners
        shares.resize(clauses.members.size())
        for owner in owners:
            with nogil:
                for i in range(owner.nursery.buds.size()):
                    bud = &owner.nursery.buds[i]
                    shares[bud.link] = Share(shares[bud.link].next + 1, clauses.num_vars + bud.stem)
        with nogil:
            self.lay_out(shares, clauses)
        for owner in owners:
            with nogil:
                self.admit(&owner.nursery, shares)

    cdef int lay_out(self, vector[Share]& shares, Clauses clauses) except -1 nogil:
        """From each link's size and stem to where its buds begin. A bundle of one link is the cheapest to open."""
        cdef vector[Share] stems
        cdef Share* stem
        cdef Share share
        cdef int begin, size
        cdef size_t i
        stems.resize(clauses.num_vars + clauses.num_clauses)
        for share in shares:
            stems[share.bundle].next += share.next
        self.start.push_back(0)
        for i in range(stems.size()):
            begin, size = self.start.back(), stems[i].next
            stems[i] = Share(begin, self.start.size() - 1)
            while self.start.back() < begin + size:
                self.start.push_back(min(self.start.back() + BUNDLE, begin + size))
            self.num_stems += size > 0
        for i in range(shares.size()):
            stem, size = &stems[shares[i].bundle], shares[i].next
            while size and stem.next >= self.start[stem.bundle + 1]:
                stem.bundle += 1
            shares[i] = stem[0]
            stem.next += size
        self.buds.resize(self.start.back())
        self.tallies.resize(self.start.size() - 1)
        return 0

    cdef int admit(self, Nursery* nursery, vector[Share]& shares) except -1 nogil:
        """In their order, so that buds of roots that are peeled at about the same time stay together."""
        cdef Share* share
        cdef Bud* bud
        cdef size_t i
        for i in range(nursery.buds.size()):
            bud = &nursery.buds[i]
            share = &shares[bud.link]
            share.bundle += share.next == self.start[share.bundle + 1]
            bud.bundle, bud.steps.address = share.bundle, nursery.steps.data() + bud.steps.offset
            self.buds[share.next] = bud
            share.next += 1
            self.tally(bud)
        return 0

    cdef inline void tally(self, const Bud* bud) noexcept nogil:
        cdef Tally* tally = &self.tallies[bud.bundle]
        tally.width += bud.stake * spread_of(Interval(bud.lo, bud.hi))
        tally.rounding += bud.stake * min(bud.hi - bud.lo, bud.hi * FLOAT_ERROR + LEAST_WIDTH)

    def __len__(self):
        return self.start.size() - 1

    @property
    def rounding(self):
        """An estimate of the width that floats would leave at the roots."""
        cdef double rounding = 0
        cdef Tally tally
        for tally in self.tallies:
            rounding += tally.rounding
        return rounding

    def widths(self, const int[::1] bundles):
        """An estimate of what each adds to the widths of the roots."""
        result = np.empty(bundles.shape[0])
        cdef double[::1] widths = result
        cdef int i
        for i in range(bundles.shape[0]):
            widths[i] = self.tallies[bundles[i]].width
        return result

    def lanes(self, const int[::1] bundles, double scale, const double[::1] efforts):
        """The `Lanes` for each. They are doubles if what floats leave, times `scale`, is worth the extra effort."""
        result = np.empty(bundles.shape[0], np.intc)
        cdef int[::1] lanes = result
        cdef int i, count
        for i in range(bundles.shape[0]):
            count = self.start[bundles[i] + 1] - self.start[bundles[i]]
            if count == 1:
                lanes[i] = SCALAR
            elif scale * self.tallies[bundles[i]].rounding < DOUBLES_COST * efforts[i]:
                lanes[i] = FLOATS_32 if count > 16 else FLOATS_16 if count > 8 else FLOATS_8
            else:
                lanes[i] = DOUBLES_16
        return result

    cdef void narrow(self, int bundle, const double* bounds) noexcept nogil:
        """Take in a pair of bounds for each bud. Threads may do so for different bundles."""
        cdef Bud* bud
        cdef int lane
        self.tallies[bundle] = Tally(0, 0)
        for lane in range(self.start[bundle + 1] - self.start[bundle]):
            bud = self.buds[self.start[bundle] + lane]
            bud.lo, bud.hi = max(bud.lo, bounds[2 * lane]), min(bud.hi, bounds[2 * lane + 1])
            self.tally(bud)

    def meet(self, const int[::1] bundles, const double[:, ::1] bounds):
        """Take in what a `Bundler` found for a copy."""
        cdef int i
        with nogil:
            for i in range(bounds.shape[0]):
                self.narrow(bundles[i], &bounds[i, 0])

    def pack(self, const int[::1] bundles):
        """Some bundles as bytes and a list, which `unpack` takes in another process."""
        cdef Nursery copy
        cdef Bud bud
        cdef int i, j
        start = [0]
        for i in range(bundles.shape[0]):
            for j in range(self.start[bundles[i]], self.start[bundles[i] + 1]):
                bud = self.buds[j][0]
                copy.steps.insert(copy.steps.end(), bud.steps.address, bud.steps.address + bud.num_steps)
                bud.steps.offset = copy.steps.size() - bud.num_steps
                copy.buds.push_back(bud)
            start.append(copy.buds.size())
        return (
            (<char*>copy.buds.data())[:copy.buds.size() * sizeof(Bud)],
            (<char*>copy.steps.data())[:copy.steps.size() * sizeof(int)],
            start,
        )


def unpack(bytes buds, bytes steps, list start):
    cdef Bundles bundles = Bundles([], Clauses(0))
    cdef Buds owner = Buds()
    cdef Bud* bud
    cdef int i, j
    owner.nursery.buds.resize(len(buds) // sizeof(Bud))
    owner.nursery.steps.resize(len(steps) // sizeof(int))
    memcpy(owner.nursery.buds.data(), <char*>buds, len(buds))
    memcpy(owner.nursery.steps.data(), <char*>steps, len(steps))
    bundles.owners, bundles.start = [owner], start
    bundles.tallies.resize(len(start) - 1)
    for i in range(len(start) - 1):
        for j in range(bundles.start[i], bundles.start[i + 1]):
            bud = &owner.nursery.buds[j]
            bud.bundle, bud.steps.address = i, owner.nursery.steps.data() + bud.steps.offset
            bundles.buds.push_back(bud)
    return bundles
