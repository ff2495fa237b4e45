# A node of the elimination tree has a *table*, with one entry for each assignment of its *scope*: the variables
# above it that share a clause with its subtree. The entry is the chance that those clauses hold, over the same
# chance with the whole scope set to 1, which is the greatest. Or, if `failing`, it is the chance that one fails.

cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses
from mcnf._core.meter cimport Meter
from mcnf._core.outline cimport Outline
from mcnf._core.wide cimport Wide

cdef enum:
    BLOCK = 1024  # entries
    VECTOR = 8    # entries, in the widest; so many can be read or written from any entry on

# Bit i of an index is the i-th highest node of the scope, so the parent is 0 in the first half and 1 in the second.
ctypedef struct Table:
    int node
    int width
    size_t entries  # where its part of each stack begins
    size_t scope

# A child's table.
ctypedef struct Source:
    const double* entries
    size_t mask  # the bits of the new table's index that it has

# A part of a new table.
ctypedef struct Block:
    double* target
    size_t begin           # the index of its first entry
    size_t size
    const Source* sources  # at least one
    size_t num_sources
    const size_t* clauses  # the bits of their other members
    size_t num_clauses
    double no
    double yes
    bint failing

ctypedef void (*Fill)(const Block*) noexcept nogil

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
    cdef Fill fill_block             # from the selected build of `blocks`

    cdef int run(self, int begin, int end, bint failing, Wide* result) except -1 nogil
    cdef int saw_off(self, Bough* bough) except -1 nogil
    cdef int graft(self, Bough* bough) except -1 nogil
