cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses
from mcnf._core.meter cimport Meter
from mcnf._core.types cimport word

# What is left of a clause once the variables above some node are 0. Equal tails are stored once.
ctypedef struct Tail:
    int head        # its topmost node
    int rest        # the tail below that, or 0, which is the empty tail
    int length
    bint is_clause  # nothing is missing from it
    word signature  # a bit for each node, modulo 64


@cython.final
cdef class Outline:
    # The elimination tree of an order. Every clause lies along one path from a root, so the subtrees
    # of a node are independent once the variables above are set. Nodes are numbered in postorder.
    cdef vector[int] variable
    cdef vector[int] size        # node v's subtree is v - size[v] + 1 .. v
    cdef vector[Tail] tails      # by rising head, once `share_tails` is called
    cdef vector[int] first_tail  # those with head v are tails[first_tail[v]:first_tail[v + 1]]

    cdef int grow_tree(self, Clauses clauses, const int[::1] order, Meter meter) except -1 nogil
    cdef int share_tails(self, Clauses clauses, Meter meter) except -1 nogil


cdef inline bint is_subset(const Tail* tails, int small, int big) noexcept nogil:
    while small != big and tails[small].length < tails[big].length and tails[small].head <= tails[big].head:
        if tails[small].head == tails[big].head:
            small = tails[small].rest
        big = tails[big].rest
        if small == 0:
            return True
    return small == big
