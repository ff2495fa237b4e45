# To *soften* a gate is to replace it by a *field* on each member: a factor of at most 1 on the weight of 0.
# Gates are softened in the order of their numbers. A variable has a link for each of its gates, and one more.
#
# The links' odds define the fields, and any would give true bounds. Those of belief propagation give narrow ones.

cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses

cdef enum:
    MAX_SOFTENED_ARITY = 10  # the fields of a longer gate are 1

cdef extern from *:
    const double LEAST_BELIEF "0x1p-20"

ctypedef struct Link:
    float odds  # 1/lambda once the earlier gates are softened
    int gate    # at the last link, the number of gates


@cython.final
cdef class Fields:
    # Threads share it and never change it.
    cdef readonly Clauses gates
    cdef readonly int num_cliques  # the gates below this number are cliques
    cdef object priors
    cdef double tolerance
    cdef readonly double loss      # -ln of the total weight once every gate is softened
    cdef readonly double error     # how much ln S can change as the priors' odds become floats
    cdef vector[Link] links        # in its capacity


cdef inline Link* links_of(Fields fields, int x) noexcept nogil:
    return fields.links.data() + fields.gates.first[x] + x


cdef inline double as_belief(double q) noexcept nogil:
    """A *belief* is a guess at a variable's q without one of its gates. It is safe to divide by."""
    return min(max(q, LEAST_BELIEF), 1 - LEAST_BELIEF)


cdef inline double belief_at(const Link* link, const Link* last) noexcept nogil:
    return as_belief(link[1].odds / (link[1].odds + <double>last.odds * link.odds))
