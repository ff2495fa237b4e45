from mcnf._core.eliminator cimport Eliminator
from mcnf._core.wide cimport Wide


cdef int eliminate_range(Eliminator eliminator, int begin, int end, bint failing, Wide* result) except -1 nogil
