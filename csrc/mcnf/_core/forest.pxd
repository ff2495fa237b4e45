cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses
from mcnf._core.meter cimport Meter
from mcnf._core.recursion cimport Interval
from mcnf._core.types cimport byte

# A *gate* is a clause or a clique. Its *mass*, times the boost of one member, bounds the chance that the
# gate forces that member to 1. Pinning a member to 0 multiplies the mass by that member's boost.
cdef extern from *:
    const double FORCING "(1 - 0x1p-12)"  # at a `clear_cut` variable, only a forcing gate gets above this
    const double CLIQUE_MASS "0x1p-60"    # so small that one pin makes a clique force its other members
    const double OCCUPIED "0x1p10"        # only a clique with a pinned member gets above this

cdef enum:
    BLOCK = 4  # each variable's links are padded to a multiple of this, with links to a gate of mass 0

ctypedef struct Link:
    int gate
    float boost

# The rest of a link, which the innermost loop does not need.
ctypedef struct Span:
    int start       # the gate's other members are ring[start:stop]
    int stop
    float thrift    # an optimistic reciprocal of the effort of surveying them
    short fanout    # opening the gate takes about this many times that effort
    byte soft       # a member that is in no other gate is left out; it stands after the gate's ring
    byte overlaps   # the gate may share two members with another

ctypedef struct Site:
    Interval odds   # 1/lambda, upper end first
    double ceiling  # q is never above this
    int first       # the variable's links start here
    byte clear_cut
    byte tangled    # two of its gates may share another member


@cython.final
cdef class Forest:
    # What the trees of one formula have in common. Threads share it and never change it.
    cdef readonly Clauses clauses
    cdef readonly int num_cliques  # the gates below this number are cliques
    cdef readonly object priors
    cdef readonly object order
    cdef vector[Site] sites
    cdef vector[int] ring          # each gate's members by falling degree, twice over
    cdef vector[Span] spans        # by link
    cdef vector[double] mass       # before any pin
    cdef vector[double] untouched  # the same, or -1 for a gate whose mass does not show every change
    cdef vector[Link] links        # for each variable, the gates that peeling reaches last come first
    cdef vector[int] peeled        # the variables, in the order in which they are set to 1
    cdef vector[int] rank          # the inverse of `peeled`; 0 for a variable that is never peeled
    cdef vector[int] retired_from  # peeling the t-th variable retires the gates
    cdef vector[int] retired       # retired[retired_from[t]:retired_from[t + 1]]

    cdef void fetch_ahead(self, const int* gate, const int* filled, const int* fanout) noexcept nogil
    cdef int weigh(self, const double[:, ::1] priors) except -1 nogil
    cdef int schedule_retirement(self) except -1 nogil
    cdef int find_overlaps(self, vector[byte]& overlaps, Meter meter) except -1 nogil
    cdef void sort_by_degree(self, int* variables, int count) noexcept nogil
    cdef void lay_ring(self, int c, bint overlaps, const int* filled, const int* fanout) noexcept nogil
    cdef void link_clause(self, int c, int* filled) noexcept nogil
    cdef void link_clique(self, int c, int* filled) noexcept nogil
