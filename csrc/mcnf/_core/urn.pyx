"""Draws models from a compiled formula. Circuits and traces each have their own subclass."""

from libc.math cimport expm1

from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport stream_seed, word


cdef class Urn:
    """Threads may share one object. A variable that is in no clause is 1 with the chance exp(-height)."""

    def __init__(self, const double[::1] heights):
        cdef Py_ssize_t x
        with nogil:
            for x in range(heights.shape[0]):
                self.zero_by_prior.push_back(-expm1(-heights[x]))

    cdef int draw_core(self, mt19937_64* dice, byte* row, vector[int]& stack) except -1 nogil:
        """Set the variables that are in clauses. The stack is empty before and after."""
        return 0

    def draw(self, word seed, word stream, byte[:, ::1] rows, Meter meter):
        """Fill each row with a model."""
        cdef mt19937_64 dice = mt19937_64(stream_seed(seed, stream))
        cdef vector[int] stack
        cdef Py_ssize_t row, x
        with nogil:
            for row in range(rows.shape[0] if rows.shape[1] else 0):
                charge(meter, 8 * rows.shape[1])
                for x in range(rows.shape[1]):
                    if self.zero_by_prior[x] >= 0:
                        rows[row, x] = is_one(&dice, self.zero_by_prior[x])
                self.draw_core(&dice, &rows[row, 0], stack)
