"""Divides the variables into parcels, each grown greedily so that it holds many whole clauses."""

cimport cython
from libcpp.algorithm cimport pop_heap, push_heap
from libcpp.pair cimport pair
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, arity, degree
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport byte, word

cdef enum:
    MAX_ARITY = 8      # a longer clause is seldom held whole, and adds little
    BITS_A_MEMBER = 3  # a clause pulls so much less for each member that it lacks

ctypedef pair[word, int] Candidate  # a pull, and the variable that had it

# A clause belongs with the first of its members that gets a parcel.
ctypedef struct Claim:
    int parcel   # or -1
    int lacking  # its members that are not in that parcel


@cython.final
cdef class Partition:
    cdef Clauses clauses
    cdef Meter meter
    cdef vector[Claim] claims
    cdef vector[byte] is_taken
    cdef vector[word] pulls             # by variable, towards the parcel at hand
    cdef vector[Candidate] candidates   # a heap
    cdef int first_left                 # no variable before it is left

    cdef int pull_members(self, int c) except -1 nogil:
        cdef int e, x
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            x = self.clauses.members[e]
            if not self.is_taken[x]:
                self.pulls[x] += 1ULL << BITS_A_MEMBER * (MAX_ARITY - self.claims[c].lacking)
                self.candidates.push_back(Candidate(self.pulls[x], x))
                push_heap(self.candidates.begin(), self.candidates.end())
        return charge(self.meter, 6 * self.claims[c].lacking)

    cdef int take(self, int x, int parcel) except -1 nogil:
        cdef int c, e
        self.is_taken[x] = True
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c = self.clauses.occurrences[e]
            if self.claims[c].parcel < 0 and arity(self.clauses, c) <= MAX_ARITY:
                self.claims[c] = Claim(parcel, arity(self.clauses, c))
            if self.claims[c].parcel == parcel:
                self.claims[c].lacking -= 1
                self.pull_members(c)
        return charge(self.meter, 4 + degree(self.clauses, x))

    cdef int next_variable(self) noexcept nogil:
        """The one that is pulled hardest, or else the first that is left."""
        while not self.candidates.empty() and self.is_taken[self.candidates[0].second]:
            pop_heap(self.candidates.begin(), self.candidates.end())
            self.candidates.pop_back()
        while self.is_taken[self.first_left]:
            self.first_left += 1
        return self.first_left if self.candidates.empty() else self.candidates[0].second

    cdef int grow(self, int parcel, int size) except -1 nogil:
        cdef Candidate candidate
        cdef int _
        for _ in range(size):
            self.take(self.next_variable(), parcel)
        for candidate in self.candidates:
            self.pulls[candidate.second] = 0
        self.candidates.clear()
        return 0


def within_parcels(Clauses clauses, int count, Meter meter):
    """The clauses that lie within one of so many parcels, which are of equal size."""
    cdef Partition partition = Partition()
    cdef Clauses kept = Clauses(clauses.num_vars)
    cdef vector[byte] is_split
    cdef Claim claim
    cdef int parcel
    partition.clauses, partition.meter = clauses, meter
    with nogil:
        partition.claims.resize(clauses.num_clauses, Claim(-1, 1))
        partition.is_taken.resize(clauses.num_vars)
        partition.pulls.resize(clauses.num_vars)
        for parcel in range(count):
            partition.grow(parcel, (clauses.num_vars + parcel) // count)
        for claim in partition.claims:
            is_split.push_back(claim.lacking > 0)
        kept.add_all_but(clauses, is_split)
        kept.seal()
    return kept
