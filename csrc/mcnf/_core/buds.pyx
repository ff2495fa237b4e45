"""Sorts buds into bundles, and keeps their bounds."""

cimport cython
from libc.string cimport memcpy

from mcnf._core.influence cimport spread_of
from mcnf._core.recursion cimport Interval

import numpy as np

cdef double LEAST_RELATIVE_WIDTH = 2.0**-12
cdef double LEAST_WIDTH = 2.0**-80


@cython.final
cdef class Buds:
    """The buds of one crown."""

    def __len__(self):
        return self.nursery.buds.size()


@cython.final
cdef class Bundles:
    """Bundles do not depend on how the roots were shared out among the crowns."""

    def __init__(self, list owners, int num_links):
        cdef int begin = 0, end, size, parts, part
        self.owners = []
        for owner in owners:
            self.gather(owner)
        with nogil:
            self.sort_by_link(num_links)
            self.start.push_back(0)
            for end in range(1, <int>self.buds.size() + 1):
                if <size_t>end == self.buds.size() or self.buds[end].link != self.buds[begin].link:
                    size, parts = end - begin, (end - begin + BUNDLE - 1) // BUNDLE
                    for part in range(1, parts + 1):
                        self.start.push_back(begin + <long long>size * part // parts)
                    begin = end
                    self.num_links += 1

    cdef int gather(self, Buds owner) except -1:
        cdef Bud* bud
        cdef size_t i
        self.owners.append(owner)
        for i in range(owner.nursery.buds.size()):
            bud = &owner.nursery.buds[i]
            bud.steps = owner.nursery.steps.data() + bud.offset
            self.buds.push_back(bud)
        return 0

    cdef int sort_by_link(self, int num_links) except -1 nogil:
        """A stable counting sort: buds of roots that are peeled at about the same time stay together."""
        cdef vector[int] place
        cdef vector[Bud*] unsorted = self.buds
        cdef Bud* bud
        cdef int link
        place.resize(num_links + 1)
        for bud in unsorted:
            place[bud.link + 1] += 1
        for link in range(num_links):
            place[link + 1] += place[link]
        for bud in unsorted:
            self.buds[place[bud.link]] = bud
            place[bud.link] += 1
        return 0

    def __len__(self):
        return self.start.size() - 1

    def widths(self, const int[::1] bundles):
        """An estimate of what each adds to the widths of the roots."""
        result = np.zeros(bundles.shape[0])
        cdef double[::1] widths = result
        cdef const Bud* bud
        cdef int i, j
        with nogil:
            for i in range(bundles.shape[0]):
                for j in range(self.start[bundles[i]], self.start[bundles[i] + 1]):
                    bud = self.buds[j]
                    widths[i] += bud.stake * spread_of(Interval(bud.lo, bud.hi))
        return result

    def lanes(self, const int[::1] bundles):
        """How many each should be opened in: 1 if it has one bud, or bounds that floats cannot improve."""
        result = np.ones(bundles.shape[0], np.intc)
        cdef int[::1] lanes = result
        cdef const Bud* bud
        cdef double width, rounding
        cdef int i, j, count
        with nogil:
            for i in range(bundles.shape[0]):
                width, rounding, count = 0, 0, self.start[bundles[i] + 1] - self.start[bundles[i]]
                for j in range(count):
                    bud = self.buds[self.start[bundles[i]] + j]
                    width += bud.stake * (bud.hi - bud.lo)
                    rounding += bud.stake * (bud.hi * LEAST_RELATIVE_WIDTH + LEAST_WIDTH)
                if count > 1 and width > rounding:
                    lanes[i] = BUNDLE if count > BUNDLE // 2 else BUNDLE // 2
        return result

    def set_guessed(self, const int[::1] bundles, bint guessed):
        cdef int i, j
        with nogil:
            for i in range(bundles.shape[0]):
                for j in range(self.start[bundles[i]], self.start[bundles[i] + 1]):
                    self.buds[j].guessed = guessed

    def meet(self, const int[::1] bundles, const double[:, :, ::1] bounds):
        """Take in what a `Bundler` found."""
        cdef Bud* bud
        cdef int i, lane
        with nogil:
            for i in range(bounds.shape[0]):
                for lane in range(self.start[bundles[i] + 1] - self.start[bundles[i]]):
                    bud = self.buds[self.start[bundles[i]] + lane]
                    bud.lo, bud.hi = max(bud.lo, bounds[i, lane, 0]), min(bud.hi, bounds[i, lane, 1])

    def pack(self, const int[::1] bundles):
        """Some bundles as bytes and a list, which `unpack` takes in another process."""
        cdef Nursery copy
        cdef Bud bud
        cdef int i, j
        start = [0]
        for i in range(bundles.shape[0]):
            for j in range(self.start[bundles[i]], self.start[bundles[i] + 1]):
                bud = self.buds[j][0]
                bud.offset = copy.steps.size()
                copy.buds.push_back(bud)
                copy.steps.insert(copy.steps.end(), bud.steps, bud.steps + bud.num_steps)
            start.append(copy.buds.size())
        return (
            (<char*>copy.buds.data())[:copy.buds.size() * sizeof(Bud)],
            (<char*>copy.steps.data())[:copy.steps.size() * sizeof(int)],
            start,
        )


def unpack(bytes buds, bytes steps, list start):
    cdef Bundles bundles = Bundles([], 0)
    cdef Buds owner = Buds()
    owner.nursery.buds.resize(len(buds) // sizeof(Bud))
    owner.nursery.steps.resize(len(steps) // sizeof(int))
    memcpy(owner.nursery.buds.data(), <char*>buds, len(buds))
    memcpy(owner.nursery.steps.data(), <char*>steps, len(steps))
    bundles.gather(owner)
    bundles.start = start
    return bundles
