# What a pruning schedule is, and what it tells the builder about a node.

from mcnf._core.recursion cimport Interval
from mcnf._core.types cimport ticks

ctypedef struct Schedule:
    double threshold  # open a gate whose estimated effect on the root, per unit of effort, is above this
    int depth         # the budget L at the root
    bint paper        # equation (7) as written: open every gate until L runs out
    bint point        # a cut-off leaf is F = 1, as in the paper, and not an enclosure

# One gate of a node.
ctypedef struct Option:
    int gate
    int link
    double gain       # what opening it promises, per unit of effort and of the node's stake
    Interval p        # holds whether or not the gate is opened
    int width         # the paper's w: its other members that are not pinned

# A node as seen before any of its gates is opened.
ctypedef struct Outlook:
    Interval f
    Interval q
    double stake      # the estimate of |d root / d ln F|
    double gain       # the greatest among its gates
    int count         # of its options
    ticks effort
