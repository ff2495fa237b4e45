cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses
from mcnf._core.meter cimport Meter
from mcnf._core.recursion cimport Odds
from mcnf._core.types cimport byte

# A *gate* is a clause or a clique, and a *link* joins it to one member. The link's `chance` bounds the chance
# that the gate forces the member to 1. It stays a bound if each pin of another member multiplies it by that
# member's boost: 1 / ceiling in a clause, and CLIQUE_BOOST in a clique.
cdef extern from *:
    const double FORCING "(1 - 0x1p-12)"  # at a `clear_cut` variable, only a forcing gate gets above this
    const double CLIQUE_BOOST "0x1p40"
    const double OCCUPIED "0x1p10"        # only a clique with a pinned member gets above this

# A number of peeled variables, in a form that keeps its order and that lanes can compare.
ctypedef float Turn

ctypedef struct Link:
    int gate
    Turn turn       # the gate is retired once more variables than this are peeled
    float chance

# The rest of a link, which the innermost loop does not need.
ctypedef struct Span:
    int start       # the gate's other members are ring[start:stop]
    int stop
    float thrift    # an optimistic reciprocal of the effort of surveying them
    short fanout    # opening the gate takes about this many times that effort
    byte soft       # a member that is in no other gate is left out; it stands after the gate's ring
    byte overlaps   # the gate may share two members with another

ctypedef struct Site:
    Odds odds
    float ceiling   # q is below this by enough to pay for a few roundings
    int first       # the variable's links, by falling turn, are links[first:last]
    int last
    byte clear_cut
    byte tangled    # two of its gates may share another member


@cython.final
cdef class Forest:
    # What the trees of one formula have in common. Threads share it and never change it.
    cdef readonly Clauses clauses
    cdef readonly int num_cliques  # the gates below this number are cliques
    cdef readonly object priors
    cdef readonly object order
    cdef readonly Py_ssize_t reach  # the most links that the members of one gate have together
    cdef vector[Site] sites
    cdef vector[Link] links
    cdef vector[Span] spans        # by link
    cdef vector[int] ring          # each gate's members by falling degree, twice over
    cdef vector[Turn] turn         # by variable: its place in `order`, or the length of `order`

    cdef int weigh(self, const double[:, ::1] priors) except -1 nogil
    cdef Turn retirement(self, int c) noexcept nogil
    cdef int find_overlaps(self, vector[byte]& overlaps, Meter meter) except -1 nogil
    cdef void sort_by_degree(self, int* variables, int count) noexcept nogil
    cdef void fetch_ahead(self, int c, const int* fanout) noexcept nogil
    cdef void lay_ring(self, int c, bint overlaps, const int* fanout) noexcept nogil
    cdef void link_clause(self, int c) noexcept nogil
    cdef void link_clique(self, int c) noexcept nogil
    cdef int sort_links(self, Site* site) except -1 nogil
