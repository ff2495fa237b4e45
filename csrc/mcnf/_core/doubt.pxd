# Lower bounds on the chance that a gate forces its variable, found without a look at the gate's members.
#
# A clause falls short of its chance only as far as its other members are forced themselves. A link's *slack* bounds
# that share while no other variable is pinned. Pins multiply it by no more than the *peak*, the greatest mask of
# any live gate. Where clauses are long, slack times peak is small, and each leaf is nearly as narrow as one more
# level would make it. docs/rigour.md has the proof.

from mcnf._core.pins cimport Pins
from mcnf._core.real cimport Batch, Real, greatest, load, most
from mcnf._core.site cimport Site, slacks_of


cdef inline Batch least_chances(
    const Pins* pins, const Site* site, Py_ssize_t e, Batch chances, Real peak
) noexcept nogil:
    """Those of a batch of links. The peak need not count the variable's own pin."""
    cdef Batch peaks = peak
    return chances * most(1 - peaks * load(slacks_of(pins.words, pins.slacks, site) + e), 0)


cdef inline Real peak_after(const Site* site, Batch boosts, Real peak) noexcept nogil:
    """Once a variable is pinned whose live gates have some `boosts`. That holds even if the masks never show it."""
    return most(peak, greatest(boosts) * (<float>1 / site.ceiling))
