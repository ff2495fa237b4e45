"""The tokenizer of every numeric format."""

from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.string cimport memchr
from libcpp.vector cimport vector

from mcnf._core.clauses cimport as_array

import numpy as np

cdef int MAX_DIGITS = 18


cdef inline bint is_separator(char c) noexcept nogil:
    return c == b" " or c == b"\t" or c == b"," or c == b";" or c == b'"'


cdef inline bint is_digit(char c) noexcept nogil:
    return <unsigned char>(c - <char>b"0") < 10


cdef const char* read_numbers(const char* at, const char* end, long long** out) noexcept nogil:
    """Read integers up to the end of the line, and return where it is, or NULL if there is anything else."""
    cdef const char* first
    cdef unsigned long long value
    cdef bint negative
    while True:
        while is_separator(at[0]):
            at += 1
        if at[0] == b"\n" or at == end:
            return at
        negative = at[0] == b"-"
        at += negative or at[0] == b"+"
        first, value = at, 0
        while is_digit(at[0]):
            value = 10 * value + (at[0] - <char>b"0")
            at += 1
        if not 0 < at - first <= MAX_DIGITS or not (is_separator(at[0]) or at[0] == b"\n" or at == end):
            return NULL
        out[0][0] = -<long long>value if negative else <long long>value
        out[0] += 1


def scan(str text, bint edge_prefix):
    """Split text, whose lines end in a line feed, into rows of integers and other lines.

    Returns the integers, the rows' offsets into them, the rows' line numbers, and a list of
    (line number, text) for the other lines. Blank lines are in neither. If `edge_prefix`, a row may
    start with an `e`.
    """
    cdef Py_ssize_t size, i
    cdef const char* begin = PyUnicode_AsUTF8AndSize(text, &size)  # ends in a NUL, which stops every loop
    cdef const char* end = begin + size
    cdef const char* at = begin
    cdef const char* stop
    cdef vector[int] offsets, lines, others
    cdef int line = 0
    values = np.empty(size // 2 + 1, np.int64)
    cdef long long[::1] room = values
    cdef long long* out = &room[0]
    with nogil:
        offsets.push_back(0)
        while at < end:
            line += 1
            while is_separator(at[0]) and at[0] != b'"':
                at += 1
            stop = read_numbers(at + (edge_prefix and at[0] | 32 == <char>b"e" and is_separator(at[1])), end, &out)
            if stop == NULL:
                stop = <const char*>memchr(at, b"\n", end - at)
                stop, out = stop if stop else end, &room[0] + offsets.back()
                others.push_back(line)
                others.push_back(at - begin)
                others.push_back(stop - begin)
            elif out - &room[0] > offsets.back():
                offsets.push_back(out - &room[0])
                lines.push_back(line)
            at = stop + 1
    other_lines = [
        (others[i], begin[others[i + 1]:others[i + 2]].decode()) for i in range(0, <Py_ssize_t>others.size(), 3)
    ]
    return values[:offsets.back()], as_array(offsets), as_array(lines), other_lines
