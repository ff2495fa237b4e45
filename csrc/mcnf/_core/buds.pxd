# A *bud* is a gate that a tree left unopened, with the steps that lead to it. Many paths, from many roots,
# have the same *stem*: they end in the same gate, or in clauses of two that lead to the same variable. Up to 32
# of them make a *bundle*, which is opened in one walk.

cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses
from mcnf._core.site cimport Turn

cpdef enum:
    BUNDLE = 32
    BUD_EFFORT = 24  # ticks, besides its survey and its steps

# What a bundle is opened in: the builds of `bundler`.
cpdef enum Lanes:
    SCALAR, FLOATS_8, FLOATS_16, FLOATS_32, DOUBLES_16

cdef enum:
    MAX_STEPS = 512

# An offset into the nursery, and an address once that is complete.
ctypedef union Steps:
    size_t offset
    const int* address

ctypedef struct Bud:
    double lo         # the best bounds on P so far
    double hi
    double stake      # of its node, in units of the threshold that it was planted with
    float peak        # of its node, if the forest has slacks
    int link          # as an index into the occurrences of the forest's clauses
    int stem          # the gate, or ~variable
    int variable      # of its node
    Turn peeled
    int row           # in the crown
    short level
    short num_steps
    int price         # of taking them again: the masks that they change
    int bundle
    Steps steps

# Sums over the buds of a bundle, each times its stake.
ctypedef struct Tally:
    double width
    double rounding  # the part that floats cannot remove

# The buds of one link or stem, while they are shared out among bundles.
ctypedef struct Share:
    int next    # place
    int bundle

ctypedef struct Nursery:
    vector[Bud] buds
    vector[int] steps


@cython.final
cdef class Buds:
    cdef Nursery nursery


@cython.final
cdef class Bundles:
    cdef list owners
    cdef vector[Bud*] buds
    cdef vector[int] start  # bundle b is buds[start[b]:start[b + 1]]
    cdef vector[Tally] tallies
    cdef readonly int num_stems

    cdef int lay_out(self, vector[Share]& shares, Clauses clauses) except -1 nogil
    cdef int admit(self, Nursery* nursery, vector[Share]& shares) except -1 nogil
    cdef void narrow(self, int bundle, const double* bounds) noexcept nogil
    cdef void tally(self, const Bud* bud) noexcept nogil
