"""Weights, kept exactly: an (n, 2) array of floats if that is exact, or else of Python numbers."""

import math
import numbers
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from mcnf.arrays import AnyArray, Floats, frozen
from mcnf.errors import FormulaError
from mcnf.limits import MAX_WEIGHT_EXPONENT

type Weight = int | float | Fraction | Decimal
type Exact = int | float | Fraction


def exact_weight(value: Any) -> Exact:
    """The one gate for a single weight. Text may be `0.3`, `3e-1` or `3/10`."""
    number: Any = value
    try:
        if isinstance(value, str):
            if "/" in value:
                numerator, denominator = map(Decimal, value.split("/"))
                return Fraction(exact_weight(numerator)) / Fraction(exact_weight(denominator))
            number = Decimal(value)
        if isinstance(number, Decimal):
            if number.is_finite() and _digits_spanned(number) > MAX_WEIGHT_EXPONENT:
                raise FormulaError(f"weight {value!s:.40} has digits beyond 1e±{MAX_WEIGHT_EXPONENT}")
            number = Fraction(number)
        elif isinstance(number, numbers.Integral):
            number = int(number)
        elif not isinstance(number, (float, Fraction)):
            number = Fraction(*number.as_integer_ratio())
        if 0 <= number < math.inf:
            return number  # type: ignore[no-any-return]
    except FormulaError:
        raise
    except ArithmeticError, AttributeError, ValueError:
        pass
    raise FormulaError(f"expected a finite weight of 0 or more, found {value!r:.40}")


def _digits_spanned(number: Decimal) -> int:
    return max(abs(number.adjusted()), abs(int(number.as_tuple().exponent)))


def weight_table(rows: Any, num_vars: int) -> AnyArray:
    """A checked, private copy of the weights (false, true) of each variable."""
    table = np.array(rows, dtype=None if isinstance(rows, np.ndarray) else object)
    if table.shape != (num_vars, 2) and (num_vars or table.size):
        raise FormulaError(f"expected weights of shape ({num_vars}, 2), found {table.shape}")
    table = table.reshape(num_vars, 2)
    if table.dtype.kind in "fiub" and table.dtype.itemsize <= 8:
        floats = table.astype(np.float64)
        if np.all((floats >= 0) & (floats < (math.inf if table.dtype.kind == "f" else 2**53))):
            return frozen(floats)
    entries = [exact_weight(entry) for entry in table.ravel().tolist()]
    fit = all(isinstance(entry, float) or (type(entry) is int and entry < 2**53) for entry in entries)
    return frozen(np.array(entries, np.float64 if fit else object).reshape(num_vars, 2))


def table_by_literal(weights: Mapping[int, Weight], num_vars: int) -> AnyArray:
    rows = np.ones((num_vars, 2), object)
    for literal, weight in weights.items():
        if -literal not in weights:
            raise FormulaError(f"literal {literal} has a weight and {-literal} has none; give both or neither")
        rows[abs(literal) - 1, int(literal > 0)] = weight
    return weight_table(rows, num_vars)


def _split(value: Exact) -> tuple[float, int]:
    numerator, denominator = value.as_integer_ratio()
    exponent = numerator.bit_length() - denominator.bit_length()
    return (numerator << max(-exponent, 0)) / (denominator << max(exponent, 0)), exponent


def binary_parts(table: AnyArray) -> tuple[Floats, Floats]:
    """Each weight as fraction * 2**exponent, correctly rounded, at any size."""
    if table.dtype == object:
        parts = np.array([_split(value) for value in table.flat], np.float64).reshape(*table.shape, 2)
        return parts[..., 0].copy(), parts[..., 1].copy()
    fractions, exponents = np.frexp(np.ascontiguousarray(table))
    return fractions, exponents.astype(np.float64)


def log_of(value: int | Fraction) -> float:
    """The natural log of a positive number of any size, to within 2**-50 * (1 + its size)."""
    fraction, exponent = _split(value)
    return math.log(fraction) + exponent * math.log(2)


@numbers.Rational.register
class _LowestTerms(NamedTuple):
    numerator: int
    denominator: int


def as_fraction(numerator: int, denominator: int) -> Fraction:
    """Spares the quadratic gcd where the weights were floats: `Fraction` copies a rational as it is."""
    if not numerator or denominator.bit_count() != 1:
        return Fraction(numerator, denominator)
    twos = min(numerator & -numerator, denominator).bit_length() - 1
    return Fraction(_LowestTerms(numerator >> twos, denominator >> twos))  # type: ignore[call-overload,no-any-return]


def whole_weights(table: AnyArray) -> tuple[list[tuple[int, int]], list[int]]:
    """Each row as whole numbers, and the denominators that were taken out."""
    pairs, denominators = [], []
    for first, second in table.tolist():
        (a, b), (c, d) = first.as_integer_ratio(), second.as_integer_ratio()
        common = math.lcm(b, d)
        pairs.append((a * (common // b), c * (common // d)))
        denominators.append(common)
    return pairs, denominators
