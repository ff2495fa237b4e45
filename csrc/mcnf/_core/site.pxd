# All that a tree reads about one variable, in one block of memory:
#
#     Site | gates | turns | chances | spans | members of its short gates
#
# A *gate* is a clause or a clique, and a *link* joins it to one member. The next three arrays have an entry for
# each link, and are padded to a multiple of four with links that are always retired. If there are more than
# FEW_LINKS, they stand by falling turn.
#
# A link's *chance* bounds the chance that the gate forces the member to 1. It stays a bound if each pin of another
# member multiplies it by that member's boost: 1 / ceiling in a clause, and CLIQUE_BOOST in a clique. Its gate
# is retired once more variables than its *turn* are peeled.

from mcnf._core.types cimport byte, word

cdef extern from *:
    const double FORCING "(1 - 0x1p-12)"  # at a `clear_cut` variable, only a forcing gate gets above this
    const double CLIQUE_BOOST "0x1p40"
    const double OCCUPIED "0x1p10"        # only a clique with a pinned member gets above this

cdef enum:
    FEW_LINKS = 8
    WORDS_A_SLACK = 3  # a site has more than this for each link
    SPARE_GATES = 64  # for padding; with only one, its mask would chain all pins together

# A number of peeled variables, in a form that keeps its order and that vectors of floats can compare.
ctypedef float Turn

# Where a Site is among the forest's words.
ctypedef int Place

# A set of gates, as one bit for each, modulo 16.
ctypedef unsigned short Knots

ctypedef struct Site:
    double odds     # 1/lambda
    double prior    # q is below this by enough to pay for a few roundings
    float ceiling   # the same for roundings of floats
    int mask        # ~variable, which is the index of its pinning mask
    int count       # of links
    byte clear_cut
    Knots knots     # of the gates that may share another member with one of its others; it is *tangled* if any do

# A gate's other members, by falling degree. Those of a long gate are stored once, so they include the site's own.
ctypedef struct Span:
    unsigned start  # of their places, in half words
    int size
    short price     # they are surveyed if more than this is at stake
    byte fanout     # opening the gate takes about this many times the effort of that
    byte soft       # a member that is in no other gate is left out; it stands after the others


cdef inline const Site* site_at(const word* words, Place place) noexcept nogil:
    return <const Site*>(words + place)


cdef inline Place place_of(const word* words, const Site* site) noexcept nogil:
    return <const word*>site - words


cdef inline Knots knot_of(int gate) noexcept nogil:
    return 1 << (gate & 15)


cdef inline size_t padded(int count) noexcept nogil:
    return <unsigned>(count + 3) & ~3U


cdef inline const int* gates_of(const Site* site) noexcept nogil:
    return <const int*>(site + 1)


cdef inline const Turn* turns_of(const Site* site) noexcept nogil:
    return <const Turn*>(site + 1) + padded(site.count)


cdef inline const float* chances_of(const Site* site) noexcept nogil:
    return <const float*>(site + 1) + 2 * padded(site.count)


cdef inline const float* slacks_of(const word* words, const float* slacks, const Site* site) noexcept nogil:
    """They lie apart, since few forests have any. Padding reads those of the next site, to no effect."""
    return slacks + <size_t>place_of(words, site) // WORDS_A_SLACK


cdef inline const Span* spans_of(const Site* site) noexcept nogil:
    return <const Span*>(gates_of(site) + 3 * padded(site.count))


cdef inline const Place* members_of(const word* words, const Span* span) noexcept nogil:
    return <const Place*>words + span.start
