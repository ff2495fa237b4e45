"""Chooses variables to peel, so that what remains can be eliminated within a given width.

Eliminating a variable merges its clauses into one *region*, which keeps only its *border*: the variables that
are left in them. Peeling a variable deletes its clauses, inside regions too, and so borders shrink.
"""

cimport cython
from libcpp.vector cimport vector

from mcnf._core.buckets cimport Buckets, pop_up_to, push, upcoming, withdraw
from mcnf._core.clauses cimport Clauses, arity, as_array, degree, is_large
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport byte, popcount, prefetch, scramble, word

cdef int MAX_KEY = 255
cdef int WINDOW = 8192   # variables
cdef size_t ROUND = 512  # stale variables; they are still in the cache when they are rated

# One of 128 bits for each of some variables. Counting the bits seldom misses one, and needs no loop.
ctypedef struct Signature:
    word low
    word high

ctypedef struct Region:  # one for each clause, and last an empty one for all that are deleted
    Signature signature
    int merged_into
    int size
    unsigned border      # borders[border:border + size]; the limits on input keep it in range

ctypedef struct Variable:
    unsigned mark
    byte gone
    byte stale           # its owners and its place in the queues are out of date


cdef inline Signature sign(const int* variables, int count) noexcept nogil:
    cdef Signature signature = Signature(0, 0)
    cdef word bit
    cdef int i
    for i in range(count):
        bit = scramble(variables[i]) >> 57
        signature.low |= (~bit >> 6 & 1) << (bit & 63)
        signature.high |= (bit >> 6) << (bit & 63)
    return signature


cdef inline size_t cost(int neighbours, int largest) noexcept nogil:
    """Of eliminating a variable. Its neighbours in its largest region count less, since they are already joined."""
    return max(3 * neighbours - 2 * largest, 0)


@cython.final
cdef class Cutter:
    cdef Clauses clauses
    cdef Meter meter
    cdef int max_width
    cdef vector[Region] regions
    cdef vector[int] borders
    cdef vector[int] owners     # like the occurrences: the region that the clause is in now
    cdef vector[Variable] variables
    cdef unsigned stamp
    cdef vector[int] stale
    cdef vector[int] cutset, order, widths
    cdef Buckets narrow         # variables that may be eliminated, by cost
    cdef Buckets wide           # the others, by falling number of neighbours

    cdef int load(self) except -1 nogil:
        cdef int c, size
        self.borders.reserve(4 * self.clauses.members.size())
        self.borders.assign(self.clauses.members.begin(), self.clauses.members.end())
        self.regions.reserve(self.clauses.num_clauses + 1)
        for c in range(self.clauses.num_clauses):
            size = arity(self.clauses, c)
            charge(self.meter, 4 + size)
            self.regions.push_back(
                Region(sign(&self.borders[self.clauses.start[c]], size), c, size, self.clauses.start[c])
            )
        self.regions.push_back(Region(Signature(0, 0), self.clauses.num_clauses, 0, 0))
        self.owners = self.clauses.occurrences
        self.variables.resize(self.clauses.num_vars)
        self.narrow.versions.resize(self.clauses.num_vars)
        self.wide.versions.resize(self.clauses.num_vars)
        return 0

    cdef inline int queue(self, int x, int neighbours, int largest) except -1 nogil:
        if neighbours <= self.max_width:
            withdraw(&self.wide, x)
            return push(&self.narrow, x, cost(neighbours, largest))
        withdraw(&self.narrow, x)
        return push(&self.wide, x, MAX_KEY - min(neighbours, MAX_KEY))

    cdef inline int rate(self, int x) except -1 nogil:
        """Also brings its owners up to date after a merge."""
        cdef const Region* regions = self.regions.data()
        cdef const Region* region
        cdef word low = 0, high = 0
        cdef int e, largest = 1
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            self.owners[e] = regions[self.owners[e]].merged_into
            region = regions + self.owners[e]
            low, high, largest = low | region.signature.low, high | region.signature.high, max(largest, region.size)
        self.meter.spent += 12 + 2 * degree(self.clauses, x)
        return self.queue(x, popcount(low) + popcount(high) - 1, largest - 1)

    cdef inline int touch(self, int x) except -1 nogil:
        if not (self.variables[x].stale | self.variables[x].gone):
            self.variables[x].stale = True
            self.stale.push_back(x)
        return 0

    cdef inline void fetch_to_rate(self, int far, int near, int nearest) noexcept nogil:
        """What three variables will read, each one step of indirection behind the one before."""
        cdef const int* first = self.clauses.first.data()
        cdef int e
        prefetch(first + far)
        prefetch(&self.narrow.versions[far])
        prefetch(&self.wide.versions[far])
        prefetch(&self.variables[far])
        prefetch(&self.owners[first[near]])
        for e in range(first[nearest], first[nearest + 1]):
            prefetch(&self.regions[self.owners[e]])

    cdef int rate_stale(self) except -1 nogil:
        cdef const int* stale = self.stale.data()
        cdef size_t i, last = self.stale.size() - 1
        for i in range(self.stale.size()):
            if is_large(self.clauses):
                self.fetch_to_rate(stale[min(i + 12, last)], stale[min(i + 8, last)], stale[min(i + 4, last)])
            self.variables[stale[i]].stale = False
            self.rate(stale[i])
        self.stale.clear()
        return 0

    cdef int unite(self, int x) except -1 nogil:
        """Append a variable's neighbours to the borders. Returns the most that one of its regions has."""
        cdef const Region* part
        cdef int e, i, y, latest = -1, largest = 1
        cdef size_t end
        self.stamp += 1
        cdef unsigned stamp = self.stamp
        self.variables[x].mark = self.stamp
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            part = &self.regions[self.owners[e]]
            if part.size and self.owners[e] != latest:
                latest, largest = self.owners[e], max(largest, part.size)
                end = self.borders.size()
                self.borders.resize(end + part.size)
                for i in range(part.size):
                    y = self.borders[end] = self.borders[part.border + i]
                    end += self.variables[y].mark != stamp
                    self.variables[y].mark = stamp
                self.borders.resize(end)
        return largest - 1

    cdef int eliminate(self, int x) except -2 nogil:
        """Returns the size of the new border, or -1 if signatures had made it look smaller than it is."""
        cdef size_t start = self.borders.size()
        cdef int e, i, largest = self.unite(x), size = self.borders.size() - start, empty = self.clauses.num_clauses
        cdef int merged = empty
        charge(self.meter, 16 + 4 * size + 4 * degree(self.clauses, x))
        if size > self.max_width or cost(size, largest) > self.narrow.lowest:
            self.borders.resize(start)
            self.queue(x, size, largest)
            return -1
        self.variables[x].gone = True
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            if self.owners[e] != empty:
                merged = self.owners[e] if merged == empty else merged
                self.regions[self.owners[e]].merged_into = merged
        self.regions[merged] = Region(sign(self.borders.data() + start, size), merged, size, start)
        for i in range(size):
            self.touch(self.borders[start + i])
        return size

    cdef bint stays(self, int x, int region, int deleted) noexcept nogil:
        """Take a deleted clause from a variable, and say whether it is still on the region's border."""
        cdef int e
        cdef bint attached = False
        if self.variables[x].gone:
            return False
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            if self.clauses.occurrences[e] == deleted:
                self.owners[e] = self.clauses.num_clauses
            attached |= self.owners[e] == region
        return attached

    cdef int peel(self, int x) except -1 nogil:
        cdef Region* region
        cdef int* border
        cdef int e, i, y
        self.variables[x].gone = True
        self.cutset.push_back(x)
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            region = &self.regions[self.owners[e]]
            border = self.borders.data() + region.border
            charge(self.meter, 16 * region.size)
            for i in reversed(range(region.size)):
                y = border[i]
                self.touch(y)
                if not self.stays(y, self.owners[e], self.clauses.occurrences[e]):
                    region.size -= 1
                    border[i] = border[region.size]
            region.signature = sign(border, region.size)
        return 0

    cdef inline void fetch_to_eliminate(self) noexcept nogil:
        cdef const Buckets* queue = &self.narrow
        cdef int e, x = upcoming(queue, 1)
        self.fetch_to_rate(upcoming(queue, 7), upcoming(queue, 5), upcoming(queue, 3))
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            prefetch(self.borders.data() + self.regions[self.owners[e]].border)

    cdef int eliminate_round(self, int x) except -1 nogil:
        """Take a variable and the next of its cost. None borders on another, so their neighbours are rated once."""
        cdef int width
        while x >= 0:
            if is_large(self.clauses):
                self.fetch_to_eliminate()
            width = -1 if self.variables[x].stale else self.eliminate(x)
            if width >= 0:
                self.order.push_back(x)
                self.widths.push_back(width)
            x = pop_up_to(&self.narrow, self.narrow.lowest) if self.stale.size() < ROUND else -1
        return self.rate_stale()

    cdef int eliminate_up_to(self, size_t most) except -1 nogil:
        cdef int x = pop_up_to(&self.narrow, most)
        while x >= 0:
            self.eliminate_round(x)
            x = pop_up_to(&self.narrow, most)
        return 0

    cdef int peel_down_to(self, int neighbours, size_t most_cost, size_t max_size) except -1 nogil:
        """Peel the variables with at least so many neighbours, and before each eliminate all that are cheap."""
        cdef int x
        while self.cutset.size() <= max_size:
            self.eliminate_up_to(most_cost)
            x = pop_up_to(&self.wide, MAX_KEY - neighbours)
            if x < 0:
                break
            self.peel(x)
            self.rate_stale()
        return 0

    cdef int run(self, size_t max_size) except -1 nogil:
        """The widest variables are peeled before dear ones are eliminated, which then often come cheaper."""
        cdef int x, allowed, cheap = self.max_width // 2, dearest = 3 * self.max_width
        self.load()
        for x in range(self.clauses.num_vars):
            if degree(self.clauses, x) and not self.variables[x].gone:
                self.rate(x)
            if (x + 1) % WINDOW == 0:  # the easy ones go while they are in the cache
                self.eliminate_up_to(cheap)
                charge(self.meter, 0)
        for allowed in range(cheap, dearest + 1):
            self.peel_down_to(dearest - allowed, allowed, max_size)
        return 0


def choose_cutset(Clauses clauses, int max_width, size_t max_size, Meter meter):
    """The variables to peel, an elimination order of the others, and a bound on the width at each.

    It gives up, with a cutset above `max_size`, if that many are not enough. Its time is quadratic in the degrees.
    """
    cdef Cutter cutter = Cutter()
    cutter.clauses, cutter.meter, cutter.max_width = clauses, meter, max_width
    with nogil:
        cutter.run(max_size)
    return as_array(cutter.cutset), as_array(cutter.order), as_array(cutter.widths)
