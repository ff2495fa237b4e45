# Whole numbers of any size, as arrays of words with the least significant first.

from libcpp.vector cimport vector

from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport word

cdef extern from "intrinsics.h" nogil:
    ctypedef struct Column "mcnf_column":
        word low  # and more
    void accumulate "mcnf_accumulate"(Column* sum, word a, word b)
    Column no_column "mcnf_column"()
    word shift_out "mcnf_shift_out"(Column* sum)

ctypedef struct NumberList:
    vector[word] words
    vector[size_t] ends  # number i is words[ends[i]:ends[i + 1]]

ctypedef struct Product:
    vector[word] words
    vector[word] spare


cdef inline size_t length(size_t bits) noexcept nogil:
    return (bits + 63) // 64


cdef inline int append_number(vector[word]& words, number, size_t size) except -1:
    cdef bytes packed = number.to_bytes(8 * size, "little")
    words.insert(words.end(), <word*><char*>packed, <word*><char*>packed + size)
    return 0


cdef inline int list_weights(NumberList* numbers, pairs) except -1:
    """By literal, from a pair for each variable. None gives an empty list."""
    numbers.ends.push_back(0)
    for pair in pairs or ():
        for weight in pair:
            append_number(numbers.words, weight, length((weight | 1).bit_length()))
            numbers.ends.push_back(numbers.words.size())
    return 0


cdef inline const word* number_at(const NumberList* numbers, size_t i) noexcept nogil:
    return numbers.words.data() + numbers.ends[i]


cdef inline size_t size_at(const NumberList* numbers, size_t i) noexcept nogil:
    return numbers.ends[i + 1] - numbers.ends[i]


cdef inline object as_number(const word* words, size_t size):
    return int.from_bytes((<const char*>words)[:8 * size], "little")


cdef inline int add_product(
    word* total, const word* a, Py_ssize_t a_size, const word* b, Py_ssize_t b_size, Meter meter
) except -1 nogil:
    """total += a * b, column by column. The caller leaves room, so a carry never runs off the end."""
    cdef Column sum = no_column()
    cdef Py_ssize_t i, k = 0, shorter = min(a_size, b_size)
    if shorter == 1:
        if a_size == 1:
            a, a_size, b = b, b_size, a
        for k in range(a_size):
            accumulate(&sum, a[k], b[0])
            accumulate(&sum, total[k], 1)
            total[k] = shift_out(&sum)
        k = a_size
    else:
        for k in range(a_size + b_size - 1):
            accumulate(&sum, total[k], 1)
            for i in range(max(0, k - b_size + 1), min(k + 1, a_size)):
                accumulate(&sum, a[i], b[k - i])
            total[k] = shift_out(&sum)
            if k & 255 == 255:
                charge(meter, 128 * shorter)
        k = a_size + b_size - 1
    while sum.low:
        accumulate(&sum, total[k], 1)
        total[k] = shift_out(&sum)
        k += 1
    return charge(meter, 2 + k + (k & 255) * shorter // 2)


cdef inline void take_away(word* total, const word* amount, size_t size) noexcept nogil:
    """total -= amount, which is no greater."""
    cdef size_t k = 0
    cdef word digit, borrow = 0
    while k < size or borrow:
        digit = (amount[k] if k < size else 0) + borrow
        borrow = digit < borrow or total[k] < digit
        total[k] -= digit
        k += 1


cdef inline void trim(vector[word]& words, size_t begin) noexcept nogil:
    """Drop the leading zeros of the last number."""
    while words.size() > begin + 1 and words.back() == 0:
        words.pop_back()


cdef inline int multiply(Product* product, const word* factor, size_t size, Meter meter) except -1 nogil:
    product.spare.assign(product.words.size() + size, 0)
    add_product(product.spare.data(), product.words.data(), product.words.size(), factor, size, meter)
    trim(product.spare, 0)
    product.words.swap(product.spare)
    return 0
