"""Draws models from a compiled formula. Circuits and traces each have their own subclass."""

from libc.math cimport expm1

from mcnf._core.meter cimport charge
from mcnf._core.types cimport stream_seed

import numpy as np


cdef class Urn:
    """Threads may share one object. A variable that is in no clause is 1 with the chance exp(-height)."""

    def __init__(self, const double[::1] heights):
        cdef Py_ssize_t x
        with nogil:
            for x in range(heights.shape[0]):
                self.zero_by_prior.push_back(-expm1(-heights[x]))

    cdef int draw_core(self, mt19937_64* dice, word* zeros, Meter meter) except -1 nogil:
        """For each variable that is in a clause, set the bits of the samples in which it is 0."""
        return 0

    def draw(self, word seed, word stream, int size, Meter meter):
        """At least so many models, packed by variable as the chains pack theirs."""
        cdef mt19937_64 dice = mt19937_64(stream_seed(seed, stream))
        cdef Py_ssize_t handful, x, i, num_vars = self.zero_by_prior.size()
        meter.claim((size + HANDFUL) / 4.0 * num_vars)
        words = np.zeros(((size + HANDFUL - 1) // HANDFUL, num_vars), np.uint64)
        cdef word[:, ::1] zeros = words
        with nogil:
            for handful in range(zeros.shape[0] if num_vars else 0):
                for x in range(num_vars):
                    if self.zero_by_prior[x] >= 0:
                        charge(meter, 3 * HANDFUL)
                        for i in range(HANDFUL):
                            zeros[handful, x] |= <word>is_zero(&dice, self.zero_by_prior[x]) << i
                self.draw_core(&dice, &zeros[handful, 0], meter)
        return words.T.copy().view(np.uint8)
