cimport cython

from mcnf._core.forest cimport Forest
from mcnf._core.tile cimport Tile


@cython.final
cdef class Unfolded:
    # One whole tree of the paper's, swept.
    cdef Forest forest  # the tile points into it
    cdef Tile tile
