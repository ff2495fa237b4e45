cimport cython

from mcnf._core.tile cimport Tile


@cython.final
cdef class Unfolded:
    # One whole tree of the paper's, swept.
    cdef Tile tile
