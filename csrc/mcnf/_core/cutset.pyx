"""Chooses variables to peel, so that what remains can be eliminated within a given width.

Eliminating a variable merges its clauses into one *region*, which keeps only its *border*: the variables that
are left in them. Peeling a variable deletes its clauses, inside regions too, and so borders shrink.
"""

cimport cython
from libcpp.vector cimport vector

from mcnf._core.buckets cimport Buckets, pop, push, upcoming, withdraw
from mcnf._core.clauses cimport Clauses, arity, as_array, degree
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport allot, byte, prefetch

cdef int MAX_KEY = 255
cdef int SMALL_BORDER = 4  # a variable on one is rated again only when its turn comes

ctypedef struct Region:  # one for each clause
    int merged_into
    int size
    unsigned border  # borders[border:border + size]; the limits on input keep it in range

ctypedef struct Variable:
    unsigned mark
    byte gone
    byte changed
    byte waits       # it has too many neighbours for its turn to come soon


@cython.final
cdef class Cutter:
    cdef Clauses clauses
    cdef Meter meter
    cdef int max_width
    cdef vector[Region] regions
    cdef vector[int] borders
    cdef vector[byte] deleted   # by clause
    cdef vector[Variable] variables
    cdef unsigned stamp
    cdef vector[int] changed
    cdef Buckets narrow         # variables that may be eliminated, by their neighbours outside their largest region
    cdef Buckets wide           # the others, by falling number of neighbours

    cdef int load(self) except -1 nogil:
        cdef int c
        allot(self.borders, 4 * self.clauses.members.size())
        self.borders.assign(self.clauses.members.begin(), self.clauses.members.end())
        allot(self.regions, self.clauses.num_clauses)
        for c in range(self.clauses.num_clauses):
            charge(self.meter, 4)
            self.regions.push_back(Region(c, arity(self.clauses, c), self.clauses.start[c]))
        self.deleted.resize(self.clauses.num_clauses)
        self.variables.resize(self.clauses.num_vars)
        self.narrow.versions.resize(self.clauses.num_vars)
        self.wide.versions.resize(self.clauses.num_vars)
        return 0

    cdef inline void fetch_ahead(self) noexcept nogil:
        cdef int e, region, x = upcoming(&self.narrow, 12)
        if x < 0:
            return
        prefetch(&self.variables[x])
        prefetch(&self.narrow.versions[x])
        prefetch(&self.clauses.first[x])
        prefetch(&self.clauses.occurrences[self.clauses.first[upcoming(&self.narrow, 8)]])
        x = upcoming(&self.narrow, 4)
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            prefetch(&self.regions[self.clauses.occurrences[e]])
        x = upcoming(&self.narrow, 1)
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            region = self.regions[self.clauses.occurrences[e]].merged_into
            prefetch(self.borders.data() + self.regions[region].border)

    cdef inline int region_of(self, int c) noexcept nogil:
        cdef Region* regions = self.regions.data()
        while regions[c].merged_into != c:
            regions[c].merged_into = regions[regions[c].merged_into].merged_into
            c = regions[c].merged_into
        return c

    cdef inline int touch(self, const Region* region) except -1 nogil:
        cdef int i, x
        for i in range(region.size):
            x = self.borders[region.border + i]
            if self.variables[x].waits or region.size > SMALL_BORDER:
                self.changed.push_back(x)
            self.variables[x].changed = True
        return 0

    cdef inline int rate(self, int x) except -1 nogil:
        cdef Variable* variables = self.variables.data()
        cdef const Region* region
        cdef const int* border
        cdef int e, i, c, latest = -1, count = 0, largest = 0, effort = 8
        self.stamp += 1
        variables[x].mark, variables[x].changed = self.stamp, False
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c = self.clauses.occurrences[e]
            if self.deleted[c] or self.region_of(c) == latest:
                continue
            latest = self.region_of(c)
            region = &self.regions[latest]
            border, largest = &self.borders[region.border], max(largest, region.size - 1)
            effort += 4 + region.size
            for i in range(region.size):
                count += variables[border[i]].mark != self.stamp
                variables[border[i]].mark = self.stamp
        if count <= self.max_width:
            withdraw(&self.wide, x)
            push(&self.narrow, x, count - largest)
        else:
            withdraw(&self.narrow, x)
            push(&self.wide, x, MAX_KEY - min(count, MAX_KEY))
        variables[x].waits = count > min(SMALL_BORDER + 2, self.max_width)
        return charge(self.meter, effort)

    cdef int rate_changed(self) except -1 nogil:
        cdef int x
        for x in self.changed:
            if self.variables[x].changed and not self.variables[x].gone:
                self.rate(x)
        self.changed.clear()
        return 0

    cdef int eliminate(self, int x) except -1 nogil:
        """Returns the size of the new border."""
        cdef Region merged = Region(-1, 0, self.borders.size())
        cdef Region* part
        cdef int e, i, y, c
        self.stamp += 1
        self.variables[x].mark, self.variables[x].gone = self.stamp, True
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c = self.clauses.occurrences[e]
            if self.deleted[c] or self.region_of(c) == merged.merged_into:
                continue
            part = &self.regions[self.region_of(c)]
            if merged.merged_into < 0:
                merged.merged_into = part.merged_into
            part.merged_into = merged.merged_into
            for i in range(part.size):
                y = self.borders[part.border + i]
                if self.variables[y].mark != self.stamp:
                    self.variables[y].mark = self.stamp
                    self.borders.push_back(y)
                    merged.size += 1
        if merged.merged_into >= 0:
            self.regions[merged.merged_into] = merged
            self.touch(&merged)
        charge(self.meter, 16 + 4 * merged.size)
        return merged.size

    cdef bint is_attached(self, int x, int region) noexcept nogil:
        cdef int e, c
        if self.variables[x].gone or degree(self.clauses, x) > HUB_DEGREE:
            return False
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c = self.clauses.occurrences[e]
            if not self.deleted[c] and self.region_of(c) == region:
                return True
        return False

    cdef int peel(self, int x) except -1 nogil:
        cdef Region* region
        cdef int* border
        cdef int e, i, c
        self.variables[x].gone = True
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c = self.clauses.occurrences[e]
            if self.deleted[c]:
                continue
            self.deleted[c] = True
            region = &self.regions[self.region_of(c)]
            border = self.borders.data() + region.border
            self.touch(region)
            charge(self.meter, 16 * region.size)
            for i in reversed(range(region.size)):
                if not self.is_attached(border[i], region.merged_into):
                    region.size -= 1
                    border[i] = border[region.size]
        return 0


def choose_cutset(Clauses clauses, int max_width, size_t max_size, Meter meter):
    """The variables to peel, an elimination order of the others, and a bound on the width at each.

    It gives up, with a cutset above `max_size`, if that many are not enough.
    """
    cdef Cutter cutter = Cutter()
    cdef vector[int] cutset, order, widths
    cdef int x
    cutter.clauses, cutter.meter, cutter.max_width = clauses, meter, max_width
    with nogil:
        cutter.load()
        for x in range(clauses.num_vars):
            if degree(clauses, x) > HUB_DEGREE:
                cutset.push_back(x)
                cutter.peel(x)
        cutter.changed.clear()
        for x in range(clauses.num_vars):
            if degree(clauses, x) and not cutter.variables[x].gone:
                cutter.rate(x)
        while cutset.size() <= max_size:
            x = pop(&cutter.narrow)
            if x >= 0:
                cutter.fetch_ahead()
                if cutter.variables[x].changed:
                    cutter.rate(x)
                else:
                    order.push_back(x)
                    widths.push_back(cutter.eliminate(x))
            else:
                x = pop(&cutter.wide)
                if x < 0:
                    break
                cutset.push_back(x)
                cutter.peel(x)
            cutter.rate_changed()
    return as_array(cutset), as_array(order), as_array(widths)
