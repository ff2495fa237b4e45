# A *bud* is a gate that a tree left unopened, with the steps that lead to it. Many paths, from many roots,
# end in the same link. Up to 32 of them make a *bundle*, which is opened in one walk.

cimport cython
from libcpp.vector cimport vector

from mcnf._core.site cimport Turn

cdef enum:
    MAX_STEPS = 512
    BUNDLE = 32

ctypedef struct Bud:
    double lo         # the best bounds on P so far
    double hi
    double stake      # of its node, in units of the threshold that it was planted with
    int link          # as an index into the occurrences of the forest's clauses
    int variable
    Turn peeled
    int level         # its row in the crown
    int row
    short num_steps
    short guessed     # a sweep is to take P for a point
    size_t offset     # of its steps in the nursery
    const int* steps  # the same as an address, once the nursery is complete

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
    cdef readonly int num_links

    cdef int gather(self, Buds owner) except -1
    cdef int sort_by_link(self, int num_links) except -1 nogil
