"""The result of a count."""

import decimal
import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

DIGITS = 17
_EXACT_DIGITS = 60
_MAX_CONVERTED_BITS = 20_000  # converting to Decimal takes quadratic time


def _context(digits: int, rounding: str = decimal.ROUND_HALF_EVEN) -> decimal.Context:
    return decimal.Context(digits, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX, clamp=0, traps=[])


def exponential(log: float, rounding: str = decimal.ROUND_HALF_EVEN, digits: int = DIGITS) -> Decimal:
    """e**log at any size, rounded as asked."""
    context = _context(digits + 3)
    value = context.exp(Decimal.from_float(log))  # correctly rounded, so its neighbours enclose the truth
    if math.isfinite(log) and log != 0:
        if rounding == decimal.ROUND_FLOOR:
            value = context.next_minus(value)
        elif rounding == decimal.ROUND_CEILING:
            value = context.next_plus(value)
    return _context(digits, rounding).plus(value)


def in_full(number: int | Fraction) -> str:
    """Every digit, whatever the interpreter's limit on `str` is."""
    if isinstance(number, Fraction):
        whole = number.denominator == 1
        return in_full(number.numerator) + ("" if whole else "/" + in_full(number.denominator))
    context = _context(decimal.MAX_PREC)

    def convert(n: int) -> Decimal:
        if (half := n.bit_length() // 2) < 2000:
            return Decimal(n)
        return context.fma(convert(n >> half), context.power(2, half), convert(n & ~(-1 << half)))

    return f"{convert(number):f}"


@dataclass(frozen=True, repr=False)
class Bounds:
    """Proved bounds: `lower <= count <= upper` is true, whether or not the run converged.

    Logs are natural, and -inf for 0. `epsilon` is the accuracy reached,
    max(upper / estimate, estimate / lower) - 1. `status` says why the run stopped: "converged",
    "time_limit", "work_limit", "memory_limit", "cancelled", "depth" or "precision"; it is "running"
    in all but the last item of `refine`. `work` is in ticks, which repeat from run to run.
    """

    log_lower: float
    log_upper: float
    log_estimate: float
    exact: int | Fraction | None
    epsilon: float
    converged: bool
    status: str
    work: int
    seconds: float

    @property
    def lower(self) -> Decimal:
        return self._decimal(self.log_lower, decimal.ROUND_FLOOR)

    @property
    def upper(self) -> Decimal:
        return self._decimal(self.log_upper, decimal.ROUND_CEILING)

    @property
    def estimate(self) -> Decimal:
        return self._decimal(self.log_estimate, decimal.ROUND_HALF_EVEN)

    def _decimal(self, log: float, rounding: str) -> Decimal:
        if self.exact is not None:
            numerator, denominator = self.exact.as_integer_ratio()
            if max(numerator, denominator).bit_length() <= _MAX_CONVERTED_BITS:
                return _context(_EXACT_DIGITS, rounding).divide(numerator, denominator)
        return exponential(log, rounding)

    def describe(self, digits: int = 6) -> str:
        """The exact value if it is short, or else the interval, rounded outward."""
        if self.exact is not None and sum(n.bit_length() for n in self.exact.as_integer_ratio()) <= 100:
            return str(self.exact)
        lower = _context(digits, decimal.ROUND_FLOOR).plus(self.lower)
        upper = _context(digits, decimal.ROUND_CEILING).plus(self.upper)
        return f"[{lower:g}, {upper:g}]"

    def __repr__(self) -> str:
        return f"Bounds({self.describe()}, {'exact' if self.exact is not None else self.status})"
