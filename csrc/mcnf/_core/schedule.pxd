# What a pruning schedule is, and what it tells the builder about a node.

from mcnf._core.real cimport Real
from mcnf._core.recursion cimport Interval
from mcnf._core.site cimport Span
from mcnf._core.types cimport ticks

cdef enum:
    FLOOR_WORTH = 16  # a node's q is taken to end at no less than this many times its floor

# How nodes are bounded. Where it is a constant, each kind is spared the tests of the others.
ctypedef enum Kind:
    PAPER   # equation (7) as written: open every gate until L runs out
    PLAIN   # adaptive
    SLACK   # adaptive, in a forest that has slacks

# A gain is a gate's estimated effect on the root, per unit of effort, in units of the pass's threshold.
ctypedef struct Schedule:
    double bar        # a gate is worth work if its gain is above this: 1, or inf once the tree has to end
    double opening    # it is opened if its gain is also above this, and else becomes a bud
    int depth         # the budget L at the root
    Kind kind
    bint point        # a cut-off leaf is F = 1, as in the paper, and not an enclosure
    ticks look        # nothing can stop a node's surveys, so past this effort its gates are opened without one

# One gate of a node.
ctypedef struct Option:
    Interval p        # holds whether or not the gate is opened
    Real spread       # the width of ln(1 - P), roughly
    double gain
    const Span* span
    int gate
    int width         # the paper's w: its other members that are not pinned

# A node as seen before any of its gates is opened.
ctypedef struct Outlook:
    Interval f
    Interval q
    Real free         # 0 in lanes where its variable is known to be forced, and else 1
    Real stake        # the estimate of |d root / d ln F|
    double gain       # the greatest among its gates
    int count         # of its options
    ticks effort
