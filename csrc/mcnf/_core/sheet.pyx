"""The results of a job, which threads fill in together."""

cimport cython

import numpy as np

cdef int PARTS_A_THREAD = 6


@cython.final
cdef class Sheet:
    def __init__(self, blank, Py_ssize_t count, int threads=1):
        self.results, self.efforts = np.empty((count, len(blank))), np.zeros(count)
        self.results[:] = blank
        self.cells, self.spent = self.results, self.efforts
        self.claimed.store(0)
        self.parts = PARTS_A_THREAD * threads if threads > 1 else 0
