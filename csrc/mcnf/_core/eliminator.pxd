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

# In place of a bit, for a node that is set. No index has these.
cdef enum:
    SET_TO_ONE = 62
    SET_TO_ZERO = 63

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
    cdef Table table                 # of the node at hand
    cdef vector[int] scope           # its own
    cdef vector[signed char] bit_of  # by node: its place in `scope`, or -1
    cdef vector[int] own             # the clauses whose lowest member is the node at hand
    cdef vector[size_t] masks        # theirs, within `scope`
    cdef vector[Source] sources      # its children's tables
    cdef Fill fill_block             # from the selected build of `blocks`

    cdef Eliminator afresh(self, Meter meter)
    cdef void clear(self) noexcept nogil
    cdef size_t first_child(self, int v) noexcept nogil
    cdef double greatest(self, int v, bint failing) except -1 nogil
    cdef int eliminate(self, int v, double scale, bint failing) except -1 nogil
    cdef double* open_table(self, int v, size_t first_child) except NULL nogil
    cdef int close_table(self, size_t first_child) except -1 nogil
    cdef double* push_table(self, int v) except NULL nogil
    cdef void end_component(self, bint failing, Wide* result) noexcept nogil
