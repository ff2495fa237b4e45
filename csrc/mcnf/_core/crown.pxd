cimport cython

from mcnf._core.buds cimport Buds
from mcnf._core.forest cimport Forest
from mcnf._core.tile cimport Tile

# The columns of a result.
cpdef enum Column:
    Q_LO, Q_HI, LOSS_LO, LOSS_HI


@cython.final
cdef class Crown:
    # The top of some trees, kept whole so that it can be swept again as its buds narrow.
    cdef Forest forest
    cdef Tile tile
    cdef readonly Buds buds


cdef int harvest(Tile* tile, const double[:, ::1] priors, double[:, ::1] results, int end) except -1 nogil
