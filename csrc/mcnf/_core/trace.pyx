"""The record of a search, and what is read from it: the count, the chance, marginals and random models."""

cimport cython
from libcpp.random cimport mt19937_64

from mcnf._core.digits cimport (
    NumberList, Product, add_product, as_number, list_weights, multiply, number_at, size_at, take_away, trim,
)
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport word
from mcnf._core.urn cimport HANDFUL, Urn, is_zero
from mcnf._core.wide cimport (
    Chance, Wide, both, certain, from_binary, from_odds, mixed, narrow, over, plus, times, widen,
)

import numpy as np

ctypedef struct Factors:
    const Factor* begin
    const Factor* end


cdef inline Factors factors_after(Trace trace, const Fork* fork, int value) noexcept nogil:
    return Factors(trace.factors.data() + fork.ends[value], trace.factors.data() + fork.ends[value + 1])


cdef inline Factors roots_of(Trace trace) noexcept nogil:
    return Factors(trace.roots.data(), trace.roots.data() + trace.roots.size())


cdef int multiply_out(Product* product, Factors factors, const NumberList* values, Meter meter) except -1 nogil:
    cdef Factor factor
    cdef word models
    product.words.assign(1, 1)
    for factor in factors.begin[:factors.end - factors.begin]:
        if factor >= 0:
            multiply(product, number_at(values, factor), size_at(values, factor), meter)
        elif models_of(factor) != 1:
            models = models_of(factor)
            multiply(product, &models, 1, meter)
    return 0


cdef int append_count(
    NumberList* values, Trace trace, const Fork* fork, const NumberList* weights, Product* product, Meter meter
) except -1 nogil:
    """`weights` are by literal, or empty if all are 1."""
    cdef size_t literal, begin = values.ends.back()
    cdef word one = 1
    cdef int value
    for value in reversed(range(2)):
        multiply_out(product, factors_after(trace, fork, value), values, meter)
        if fork.variable != DIFFERENCE and weights.words.size():
            literal = 2 * fork.variable + value
            multiply(product, number_at(weights, literal), size_at(weights, literal), meter)
        values.words.resize(max(values.words.size(), begin + product.words.size()) + 1)
        if fork.variable == DIFFERENCE and value == 0:
            take_away(&values.words[begin], product.words.data(), product.words.size())
        else:
            add_product(&values.words[begin], product.words.data(), product.words.size(), &one, 1, meter)
    trim(values.words, begin)
    values.ends.push_back(values.words.size())
    return meter.claim(16.0 * (values.words.size() - begin + 1))  # both arrays grow by doubling


cdef inline Chance conjunction(Factors factors, const vector[Chance]& values) noexcept nogil:
    cdef Chance chance = certain()
    cdef Factor factor
    cdef Wide share
    for factor in factors.begin[:factors.end - factors.begin]:
        if factor < 0:
            share = from_binary(models_of(factor), -variables_of(factor))
            chance = both(chance, Chance(share, widen(1 - narrow(share))))
        else:
            chance = both(chance, values[factor])
    return chance


cdef int ascend(Trace trace, const Chance* priors, vector[Chance]& values, Meter meter) except -1 nogil:
    """For each fork, the chance that its component holds."""
    cdef const Pair* weighed = trace.weighed.data()
    cdef Fork fork
    meter.claim(sizeof(Chance) * trace.forks.size())
    values.reserve(trace.forks.size())
    for fork in trace.forks:
        charge(meter, 8 + 8 * (fork.ends[2] - fork.ends[0]))
        if fork.variable == WEIGHED:
            values.push_back(Chance(widen(weighed.yes), widen(weighed.no)))
            weighed += 1
        else:
            values.push_back(mixed(
                priors[fork.variable],
                conjunction(factors_after(trace, &fork, 0), values),
                conjunction(factors_after(trace, &fork, 1), values),
            ))
    return 0


cdef inline Wide chance_of_value(
    Trace trace, size_t number, int value, const Chance* priors, const vector[Chance]& values
) noexcept nogil:
    """That of a fork's variable, given that its component holds."""
    cdef const Fork* fork = &trace.forks[number]
    cdef Wide prior = priors[fork.variable].yes if value else priors[fork.variable].no
    return over(times(prior, conjunction(factors_after(trace, fork, value), values).yes), values[number].yes)


@cython.final
cdef class Trace:
    """Made by a `Searcher`, whose options say what can be read from it."""

    @property
    def size(self):
        """In words."""
        return 2 * (self.forks.size() + self.weighed.size()) + self.factors.size() // 2

    def count(self, weights, Meter meter):
        """The weighted count. `weights` is None, or a pair of integers for each variable."""
        cdef NumberList values, by_literal
        cdef Product product
        cdef size_t i
        values.ends.push_back(0)
        list_weights(&by_literal, weights)
        with nogil:
            for i in range(self.forks.size()):
                append_count(&values, self, &self.forks[i], &by_literal, &product, meter)
            multiply_out(&product, roots_of(self), &values, meter)
        return as_number(product.words.data(), product.words.size())

    def chances(self, const double[:, ::1] priors, Meter meter):
        """One row: the chance that the formula holds."""
        cdef vector[Chance] values
        result = np.empty((1, 4))
        cdef double[:, ::1] rows = result
        with nogil:
            ascend(self, <const Chance*>&priors[0, 0], values, meter)
            (<Chance*>&rows[0, 0])[0] = conjunction(roots_of(self), values)
        return result

    def posteriors(self, const double[:, ::1] priors, Meter meter):
        """The priors, given that the formula holds."""
        result = np.array(priors)
        cdef double[:, ::1] rows = result
        cdef const Chance* chances = <const Chance*>&priors[0, 0]
        cdef vector[Chance] values
        cdef vector[Wide] reach, totals  # the probability of each fork, and of each literal
        cdef Factors factors
        cdef Factor factor
        cdef Wide share, nothing = certain().no
        cdef int i, x, value
        with nogil:
            ascend(self, chances, values, meter)
            meter.claim(sizeof(Wide) * values.size())
            reach.resize(values.size(), nothing)
            totals.resize(2 * priors.shape[0], nothing)
            for factor in self.roots:
                reach[factor] = certain().yes
            for i in reversed(range(<int>values.size())):
                for value in range(2):
                    factors, x = factors_after(self, &self.forks[i], value), self.forks[i].variable
                    charge(meter, 8 + 12 * (factors.end - factors.begin))
                    share = times(reach[i], chance_of_value(self, i, value, chances, values))
                    totals[2 * x + value] = plus(totals[2 * x + value], share)
                    for factor in factors.begin[:factors.end - factors.begin]:
                        if factor >= 0:
                            reach[factor] = plus(reach[factor], share)
            for x in range(priors.shape[0]):
                if totals[2 * x + 1].mantissa:
                    (<Chance*>&rows[x, 0])[0] = from_odds(totals[2 * x + 1], totals[2 * x])
        return result


@cython.final
cdef class TraceUrn(Urn):
    cdef Trace trace
    cdef vector[double] zero_by_fork  # the chance that its variable is 0

    def __init__(self, Trace trace, const double[:, ::1] priors, heights, Meter meter):
        cdef const Chance* chances = <const Chance*>&priors[0, 0]
        cdef vector[Chance] values
        cdef size_t i
        super().__init__(heights)
        self.trace = trace
        with nogil:
            ascend(trace, chances, values, meter)
            meter.claim(sizeof(double) * values.size())
            self.zero_by_fork.reserve(values.size())
            for i in range(values.size()):
                charge(meter, 8 + 8 * (trace.forks[i].ends[1] - trace.forks[i].ends[0]))
                self.zero_by_fork.push_back(narrow(chance_of_value(trace, i, 0, chances, values)))
                self.zero_by_prior[trace.forks[i].variable] = -1

    cdef int draw_core(self, mt19937_64* dice, word* zeros, Meter meter) except -1 nogil:
        cdef vector[Factor] pending
        cdef const Fork* fork
        cdef Factors factors
        cdef Factor factor
        cdef word zero
        cdef int i
        for i in range(HANDFUL):
            pending = self.trace.roots
            while pending.size():
                charge(meter, 8)
                factor = pending.back()
                pending.pop_back()
                if factor >= 0:
                    fork, zero = &self.trace.forks[factor], is_zero(dice, self.zero_by_fork[factor])
                    zeros[fork.variable] |= zero << i
                    factors = factors_after(self.trace, fork, 1 - zero)
                    pending.insert(pending.end(), factors.begin, factors.end)
        return 0
