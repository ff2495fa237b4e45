"""The order in which variables are set to 1, each giving one factor of Z."""

cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, arity, as_array, degree
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport byte, prefetch, scramble

cdef size_t AHEAD = 24
cdef int SWEEPS = 16
cdef int GRADES = 24
cdef int MAX_GRADED_ARITY = 8
cdef int MAX_GRADED_LEVEL = 144            # about a degree of 12
cdef size_t MAX_GRADED_LITERALS = 1 << 16  # a larger formula seldom gets the work that would repay it
cdef int TOP_LEVEL = 1 << 16


cdef inline int worth(Clauses clauses, int c) noexcept nogil:
    """Of deleting a clause. A long one costs the trees much, and adds little to the width of its root."""
    return 8 + min(arity(clauses, c), 24)


@cython.final
cdef class Peeler:
    cdef Clauses clauses
    cdef Meter meter
    cdef vector[int] remaining       # by variable: the worth of its clauses that are not satisfied
    cdef vector[byte] satisfied
    cdef vector[vector[int]] levels  # variables by the worth that they last had
    cdef vector[int] order

    cdef inline int level_of(self, int x) noexcept nogil:
        return min(self.remaining[x], TOP_LEVEL)

    cdef int grade(self, int x) except -1 nogil:
        """How far its neighbours fall short of its worth. The less, the more paths it cuts.

        Edges do not count: a neighbour with few of them is more often 0, which makes up for it.
        """
        cdef int c, e, f, lack, shortfall = 0, neighbours = 1
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c, lack = self.clauses.occurrences[e], 0
            if not self.satisfied[c] and 2 < arity(self.clauses, c) <= MAX_GRADED_ARITY:
                neighbours += arity(self.clauses, c) - 1
                for f in range(self.clauses.start[c], self.clauses.start[c + 1]):
                    lack += max(self.remaining[x] - self.remaining[self.clauses.members[f]], 0)
                shortfall += lack // worth(self.clauses, c)
        charge(self.meter, 2 * neighbours + degree(self.clauses, x))
        return min(GRADES // 2 * shortfall // neighbours, GRADES - 1)

    cdef inline void fetch_ahead(self, const int* coming, int level) noexcept nogil:
        """What the next few variables will read, each one step of indirection behind the one before."""
        cdef const int* first = self.clauses.first.data()
        cdef int e, x = coming[AHEAD // 2]
        prefetch(&self.remaining[coming[AHEAD]])
        prefetch(first + coming[AHEAD])
        prefetch(&self.clauses.occurrences[first[coming[3 * AHEAD // 4]]])
        for e in range(first[x], first[x + 1] if self.remaining[x] == level else 0):
            prefetch(&self.clauses.start[self.clauses.occurrences[e]])
        x = coming[AHEAD // 4]
        for e in range(first[x], first[x + 1] if self.remaining[x] == level else 0):
            prefetch(&self.clauses.members[self.clauses.start[self.clauses.occurrences[e]]])

    cdef int take(self, int x) except -1 nogil:
        cdef int c, e, f
        self.order.push_back(x)
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c = self.clauses.occurrences[e]
            if not self.satisfied[c]:
                self.satisfied[c] = True
                for f in range(self.clauses.start[c], self.clauses.start[c + 1]):
                    self.remaining[self.clauses.members[f]] -= worth(self.clauses, c)
        return charge(self.meter, 8 * degree(self.clauses, x))

    cdef int exhaust(self, int level) except -1 nogil:
        """Take the variables of one level, best grade first."""
        cdef bint graded = level <= MAX_GRADED_LEVEL and self.clauses.members.size() <= MAX_GRADED_LITERALS
        cdef vector[vector[int]] by_grade
        cdef int x, grade, now
        cdef size_t i
        by_grade.resize(GRADES if graded else 1)
        by_grade[0].swap(self.levels[level])
        for grade in range(<int>by_grade.size()):
            for i in range(by_grade[grade].size()):
                x = by_grade[grade][i]
                if i + AHEAD < by_grade[grade].size() and not graded:
                    self.fetch_ahead(&by_grade[grade][i], level)
                if self.level_of(x) < level:
                    self.levels[self.level_of(x)].push_back(x)
                    continue
                now = self.grade(x) if graded else 0
                if now > grade:
                    by_grade[now].push_back(x)
                else:
                    self.take(x)
        return 0


def peeling_order(Clauses clauses, const int[::1] candidates, Meter meter):
    """The candidates by the falling worth of the clauses that they still have. Those with none are left out."""
    cdef Peeler peeler = Peeler()
    cdef vector[vector[int]] sweeps
    cdef int c, i, x
    peeler.clauses, peeler.meter = clauses, meter
    with nogil:
        peeler.satisfied.resize(clauses.num_clauses)
        peeler.remaining.resize(clauses.num_vars)
        for c in range(clauses.num_clauses):
            for i in range(clauses.start[c], clauses.start[c + 1]):
                peeler.remaining[clauses.members[i]] += worth(clauses, c)
        # Scattered ties thin a lattice evenly. A few sweeps scatter them, and still keep the cache warm.
        sweeps.resize(SWEEPS)
        for i in range(candidates.shape[0]):
            sweeps[scramble(candidates[i]) % SWEEPS].push_back(candidates[i])
        for i in range(SWEEPS):
            for x in sweeps[i]:
                peeler.levels.resize(max(<int>peeler.levels.size(), peeler.level_of(x) + 1))
                peeler.levels[peeler.level_of(x)].push_back(x)
        for i in reversed(range(1, <int>peeler.levels.size())):
            if peeler.levels[i].size():
                peeler.exhaust(i)
    return as_array(peeler.order)
