"""The record of a search, and its value in whole numbers or in floating point."""

cimport cython
from libc.math cimport ldexp

from mcnf._core.digits cimport (
    NumberList, Product, add_product, as_number, list_weights, multiply, number_at, size_at, take_away, trim,
)
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport word
from mcnf._core.wide cimport Chance, both, certain, mixed, widen

import numpy as np


cdef inline Chance conjunction(const Factor* factor, const Factor* end, const Chance* values) noexcept nogil:
    cdef Chance chance = certain()
    cdef double share
    while factor != end:
        if factor[0] < 0:
            share = ldexp(models_of(factor[0]), -variables_of(factor[0]))
            chance = both(chance, Chance(widen(share), widen(1 - share)))
        else:
            chance = both(chance, values[factor[0]])
        factor += 1
    return chance


cdef int multiply_out(
    Product* product, const Factor* factor, const Factor* end, const NumberList* values, Meter meter
) except -1 nogil:
    cdef word models
    product.words.assign(1, 1)
    while factor != end:
        if factor[0] >= 0:
            multiply(product, number_at(values, factor[0]), size_at(values, factor[0]), meter)
        elif models_of(factor[0]) != 1:
            models = models_of(factor[0])
            multiply(product, &models, 1, meter)
        factor += 1
    return 0


cdef int append_value(
    NumberList* values, const Fork* fork, const Factor* factors, const NumberList* weights, Product* product,
    Meter meter,
) except -1 nogil:
    """`weights` are by literal, or empty if all are 1."""
    cdef size_t literal, begin = values.ends.back()
    cdef word one = 1
    cdef int value
    for value in reversed(range(2)):
        multiply_out(product, factors + fork.ends[value], factors + fork.ends[value + 1], values, meter)
        if fork.variable != DIFFERENCE and weights.words.size():
            literal = 2 * fork.variable + value
            multiply(product, number_at(weights, literal), size_at(weights, literal), meter)
        values.words.resize(max(values.words.size(), begin + product.words.size() + 1))
        if fork.variable == DIFFERENCE and value == 0:
            take_away(&values.words[begin], product.words.data(), product.words.size())
        else:
            add_product(&values.words[begin], product.words.data(), product.words.size(), &one, 1, meter)
    trim(values.words, begin)
    values.ends.push_back(values.words.size())
    return meter.claim(16.0 * (values.words.size() - begin + 1))  # both arrays grow by doubling


@cython.final
cdef class Trace:
    """Made by a `Searcher`. Its fair variables must have the chance 1/2, or the weights 1 and 1."""

    @property
    def size(self):
        """In words."""
        return self.forks.size() * sizeof(Fork) // 8 + self.factors.size() // 2

    def chances(self, const double[:, ::1] priors, Meter meter):
        """One row: the chance that the formula holds."""
        cdef vector[Chance] values
        cdef const Factor* factors = self.factors.data()
        cdef Fork fork
        result = np.empty((1, 4))
        cdef double[:, ::1] rows = result
        with nogil:
            meter.claim(sizeof(Chance) * self.forks.size())
            values.reserve(self.forks.size())
            for fork in self.forks:
                charge(meter, 8 + 8 * (fork.ends[2] - fork.ends[0]))
                values.push_back(mixed(
                    (<const Chance*>&priors[fork.variable, 0])[0],
                    conjunction(factors + fork.ends[0], factors + fork.ends[1], values.data()),
                    conjunction(factors + fork.ends[1], factors + fork.ends[2], values.data()),
                ))
        factors = self.roots.data()
        (<Chance*>&rows[0, 0])[0] = conjunction(factors, factors + self.roots.size(), values.data())
        return result

    def counts(self, weights, Meter meter):
        """One item: the weighted count. `weights` is None, or a pair of integers for each variable."""
        cdef NumberList values, by_literal
        cdef Product product
        cdef size_t i
        values.ends.push_back(0)
        list_weights(&by_literal, weights)
        with nogil:
            for i in range(self.forks.size()):
                append_value(&values, &self.forks[i], self.factors.data(), &by_literal, &product, meter)
            multiply_out(&product, self.roots.data(), self.roots.data() + self.roots.size(), &values, meter)
        return [as_number(product.words.data(), product.words.size())]
