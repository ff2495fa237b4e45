cdef enum:
    HUB_DEGREE = 128  # such a variable is peeled at once, since rating it again and again is quadratic
