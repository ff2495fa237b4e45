"""Arrays of chances (see wide.pxd), as the Python layer needs them."""

from libc.math cimport log1p

from mcnf._core.wide cimport Chance, Wide, both, certain, from_binary, from_odds, logarithm, narrow, plus

import numpy as np


def normalise(const double[:, ::1] fractions, const double[:, ::1] exponents):
    """From rows of weights (no, yes), as fraction * 2**exponent, to chances and the logs of the row sums."""
    chances, log_sums = np.empty((fractions.shape[0], 4)), np.empty(fractions.shape[0])
    cdef double[:, ::1] rows = chances
    cdef double[::1] logs = log_sums
    cdef Wide yes, no
    cdef Py_ssize_t x
    with nogil:
        for x in range(rows.shape[0]):
            no = from_binary(fractions[x, 0], exponents[x, 0])
            yes = from_binary(fractions[x, 1], exponents[x, 1])
            (<Chance*>&rows[x, 0])[0] = from_odds(yes, no)
            logs[x] = logarithm(plus(yes, no))
    return chances, log_sums


def as_floats(const double[:, ::1] chances):
    """Rows (yes, no) of doubles, which may underflow."""
    result = np.empty((chances.shape[0], 2))
    cdef double[:, ::1] rows = result
    cdef const Chance* chance
    cdef Py_ssize_t x
    with nogil:
        for x in range(rows.shape[0]):
            chance = <const Chance*>&chances[x, 0]
            rows[x, 0], rows[x, 1] = narrow(chance.yes), narrow(chance.no)
    return result


def heights(const double[:, ::1] chances):
    """-ln of each chance."""
    result = np.empty(chances.shape[0])
    cdef double[::1] rows = result
    cdef const Chance* chance
    cdef Py_ssize_t x
    with nogil:
        for x in range(rows.shape[0]):
            chance = <const Chance*>&chances[x, 0]
            rows[x] = -log1p(-narrow(chance.no)) if narrow(chance.no) < 0.5 else -logarithm(chance.yes)
    return result


def log_conjunction(const double[:, ::1] chances):
    """The logs of the chances that all of these independent events happen, and that not all do."""
    cdef Chance every = certain()
    cdef Py_ssize_t x
    with nogil:
        for x in range(chances.shape[0]):
            every = both(every, (<const Chance*>&chances[x, 0])[0])
    return logarithm(every.yes), logarithm(every.no)


def accurate_sum(const double[:] terms):
    """Kahan's sum: its error is below 2**-51 times the sum of the terms' sizes."""
    cdef double total = 0, lost = 0, term, grown
    cdef Py_ssize_t i
    with nogil:
        for i in range(terms.shape[0]):
            term = terms[i] - lost
            grown = total + term
            lost = (grown - total) - term
            total = grown
    return total
