"""The order in which variables are set to 1, each giving one factor of Z.

Those with the most clauses go first. Where correlations decay, ties are scattered, which thins the formula evenly.
Where they do not, it is *crowded*, and a root is narrow only if its neighbours are thinned already. Ties then go to
an advancing front, which also keeps to one side of a bipartite graph.
"""

cimport cython
from libc.math cimport pow
from libcpp.algorithm cimport find
from libcpp.vector cimport vector

from mcnf._core.buckets cimport Buckets, pop, push
from mcnf._core.clauses cimport Clauses, arity, as_array, degree
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport byte, prefetch, scramble
from mcnf._core.wide cimport Chance, narrow

cdef size_t AHEAD = 24
cdef int SWEEPS = 16
cdef int GRADES = 24
cdef int MAX_SHORT_ARITY = 8
cdef int SHORT_WORTH = 10                  # about that of a short clause
cdef int MAX_GRADED_LEVEL = 144            # about a degree of 12
cdef size_t MAX_GRADED_LITERALS = 1 << 16  # a larger formula seldom gets the work that would repay it
cdef int MAX_FRONT_LEVEL = 400             # of a formula that is not larger
cdef int TOP_LEVEL = 1 << 16
cdef size_t SAMPLE = 16                    # variables
cdef double EDGE_ALLOWANCE = 0.05          # of contraction; among edges a front has no grades to beat


cdef inline int worth(Clauses clauses, int c) noexcept nogil:
    """Of deleting a clause. A long one costs the trees much, and adds little to the width of its root."""
    return 8 + min(arity(clauses, c), 24)


@cython.final
cdef class Peeler:
    cdef Clauses clauses
    cdef const double[:, ::1] priors
    cdef Meter meter
    cdef vector[int] remaining       # by variable: the worth of its clauses that are not satisfied
    cdef vector[byte] satisfied
    cdef vector[vector[int]] levels  # variables by the worth that they last had
    cdef vector[int] company         # by variable in the front: what remains to its neighbours; else 0
    cdef Buckets front               # by company
    cdef vector[int] order

    cdef inline int level_of(self, int x) noexcept nogil:
        return min(self.remaining[x], TOP_LEVEL)

    cdef inline bint is_short(self, int c) noexcept nogil:
        """Only the short clauses that are left make variables neighbours."""
        return not self.satisfied[c] and arity(self.clauses, c) <= MAX_SHORT_ARITY

    cdef int grade(self, int x) except -1 nogil:
        """How far its neighbours fall short of its worth. The less, the more paths it cuts.

        Edges do not count: a neighbour with few of them is more often 0, which makes up for it.
        """
        cdef int c, e, f, lack, shortfall = 0, neighbours = 1
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c, lack = self.clauses.occurrences[e], 0
            if self.is_short(c) and arity(self.clauses, c) > 2:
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

    cdef int scatter(self, int level) except -1 nogil:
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

    cdef double contraction(self, int x, int entry) except -1 nogil:
        """What a level of a tree would keep of the width, if each node were like this one below a clause."""
        cdef const Chance* prior = <const Chance*>&self.priors[x, 0]
        cdef double f, p, kept = 0, q = 0.5, step = 0.25
        cdef int c, e, others
        while step > 1e-3:  # bisects for the fixed point of the recursion
            f, kept = 1, 0
            for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
                c = self.clauses.occurrences[e]
                if c != entry and self.is_short(c):
                    others = arity(self.clauses, c) - 1
                    p = pow(q, others)
                    f, kept = f * (1 - p), kept + others * (1 - q) * p / (1 - p)
            q += step if narrow(prior.no) * f * (1 - q) > narrow(prior.yes) * q else -step
            step /= 2
            charge(self.meter, 4 * degree(self.clauses, x))
        return kept

    cdef int is_in_clique(self, int c) except -1 nogil:
        """Whether the two ends of an edge share a good part of their neighbours."""
        cdef vector[int] these, those
        cdef size_t shared = 0
        cdef int x
        self.list_neighbours(self.clauses.members[self.clauses.start[c]], these)
        self.list_neighbours(self.clauses.members[self.clauses.start[c] + 1], those)
        for x in these:
            shared += find(those.begin(), those.end(), x) != those.end()
        return 5 * shared > those.size()

    cdef int is_crowded(self, int level) except -1 nogil:
        """Judged by a neighbour each of some of its variables, since those of a hub may well be thin.

        A front gains nothing on longer clauses than triples, nor on cliques, which contract more than their edges.
        """
        cdef const int* members
        cdef double total = 0
        cdef size_t count = 0
        cdef int c, x
        cdef bint is_edge
        for x in self.levels[level]:
            c = self.clauses.occurrences[self.clauses.first[x] + scramble(x) % degree(self.clauses, x)]
            members = &self.clauses.members[self.clauses.start[c]]
            if self.satisfied[c]:
                continue
            is_edge = arity(self.clauses, c) == 2 and not self.is_in_clique(c)
            if is_edge or arity(self.clauses, c) == 3:
                total += self.contraction(members[members[0] == x], c) + EDGE_ALLOWANCE * is_edge
            count += 1
            if count == SAMPLE:
                break
        return total > count

    cdef int list_neighbours(self, int x, vector[int]& neighbours) except -1 nogil:
        """Once for each clause that they share with it."""
        cdef int c, e, f
        neighbours.clear()
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c = self.clauses.occurrences[e]
            for f in range(self.clauses.start[c], self.clauses.start[c + 1] if self.is_short(c) else 0):
                if self.clauses.members[f] != x:
                    neighbours.push_back(self.clauses.members[f])
        return charge(self.meter, 2 * degree(self.clauses, x) + neighbours.size())

    cdef inline int set_company(self, int x, int company) except -1 nogil:
        self.company[x] = company
        return push(&self.front, x, company // 8)

    cdef int advance_front(self, int level) except -1 nogil:
        """Take the variables of one level, always the one whose neighbours have the least left."""
        cdef vector[int] neighbours, beyond
        cdef int x, y, z, company
        self.company.resize(self.clauses.num_vars)
        self.front.versions.resize(self.clauses.num_vars)
        for x in self.levels[level]:
            company = 0
            if self.level_of(x) == level:
                self.list_neighbours(x, neighbours)
                for y in neighbours:
                    company += self.remaining[y]
            self.set_company(x, company)
        while True:
            x = pop(&self.front)
            if x < 0:
                return 0
            self.company[x] = 0
            if self.level_of(x) < level:
                self.levels[self.level_of(x)].push_back(x)
                continue
            self.list_neighbours(x, neighbours)
            self.take(x)
            for y in neighbours:
                self.list_neighbours(y, beyond)
                for z in beyond:
                    if self.company[z] > SHORT_WORTH:
                        self.set_company(z, self.company[z] - SHORT_WORTH)

    cdef int take_all(self) except -1 nogil:
        """A formula that is no longer crowded stays so."""
        cdef bint is_small = self.clauses.members.size() <= MAX_GRADED_LITERALS
        cdef int level, highest_front = MAX_FRONT_LEVEL if is_small else MAX_GRADED_LEVEL
        for level in reversed(range(1, <int>self.levels.size())):
            if level <= highest_front and self.levels[level].size() >= SAMPLE:
                if self.is_crowded(level):
                    self.advance_front(level)
                    continue
                highest_front = 0
            if self.levels[level].size():
                self.scatter(level)
        return 0


def peeling_order(Clauses clauses, priors, const int[::1] candidates, Meter meter):
    """The candidates by the falling worth of the clauses that they still have. Those with none are left out."""
    cdef Peeler peeler = Peeler()
    cdef vector[vector[int]] sweeps
    cdef int c, i, x
    peeler.clauses, peeler.priors, peeler.meter = clauses, priors, meter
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
        peeler.take_all()
    return as_array(peeler.order)
