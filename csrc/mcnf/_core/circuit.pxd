cimport cython
from libcpp.vector cimport vector

from mcnf._core.types cimport half_word

cdef extern from *:
    const half_word BLOCKED "0xFFFFFFFFu"

# A variable, with one *state* for each formula that can be left below it. Setting the variable to b in
# state s leaves child j in state moves[2 * (j * states + s) + b]. Where 0 would violate a clause, that
# move is BLOCKED for every child. A node without children has the moves of one, to record that.
ctypedef struct Decision:
    int variable
    int children
    size_t states
    vector[half_word] moves


@cython.final
cdef class Circuit:
    cdef vector[Decision] decisions  # in postorder; a root has one state
    cdef readonly size_t size        # states times children, over all decisions
