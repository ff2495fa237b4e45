# A node of the elimination tree has a *table*, with one entry for each assignment of its *scope*: the variables
# above it that share a clause with its subtree. The entry is the chance that those clauses hold, over the same
# chance with the whole scope set to 1, which is the greatest. Or, if `failing`, it is the chance that one fails.

cimport cython
from libcpp.vector cimport vector

from mcnf._core.blocks cimport Scratch, Source
from mcnf._core.clauses cimport Clauses
from mcnf._core.meter cimport Meter
from mcnf._core.outline cimport Outline
from mcnf._core.wide cimport Wide

# Bit i of an index is the i-th lowest node of the scope, so bit 0 is the parent.
ctypedef struct Table:
    int node
    int width
    size_t entries  # where its part of each stack begins
    size_t scope

# A subtree that is eliminated apart, on any thread.
ctypedef struct Bough:
    int begin       # of its nodes
    int end
    Wide scale      # what its table is divided by
    vector[double] entries
    vector[int] scope


@cython.final
cdef class Eliminator:
    cdef Clauses clauses
    cdef Outline outline
    cdef const double[:, ::1] priors
    cdef const int[::1] node_of      # by variable
    cdef Meter meter
    cdef vector[Table] tables        # a stack, of the subtrees whose parents are still to come
    cdef vector[double] entries      # theirs, in its capacity as far as `top`
    cdef size_t top
    cdef vector[int] scopes          # theirs
    cdef vector[int] scope           # of the node at hand
    cdef vector[signed char] bit_of  # by node: its place in `scope`, or -1
    cdef vector[int] own             # the clauses whose lowest member is the node at hand
    cdef vector[size_t] masks        # theirs, within `scope`
    cdef vector[Source] sources      # its children's tables
    cdef Scratch scratch

    cdef int run(self, int begin, int end, bint failing, Wide* result) except -1 nogil
    cdef int saw_off(self, Bough* bough) except -1 nogil
    cdef int graft(self, Bough* bough) except -1 nogil
