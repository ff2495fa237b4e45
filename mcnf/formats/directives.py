"""What the text lines of a DIMACS file say: the type of count, the weights and the projection."""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any

from mcnf.errors import FormulaError, ParseError
from mcnf.formats.text import words
from mcnf.limits import MAX_VARIABLES
from mcnf.weights import Exact, exact_weight

_TYPES = ("mc", "wmc", "pmc", "pwmc", "wpmc")


class Directives:
    """`weights` ends up with both literals of a variable or neither; `default` is for the others."""

    def __init__(self, lines: Iterable[tuple[int, str]], num_vars: int, kind: str = "cnf") -> None:
        self.weights: dict[int, Exact] = {}
        self.default: Exact = 1
        self.show: list[int] | None = None
        self._num_vars, self._kind = num_vars, kind
        self._type: tuple[int, str] | None = None
        self._support: list[int] | None = None
        self._lines: dict[int, int] = {}
        self._weight = lru_cache(1024)(exact_weight)
        for line, text in lines:
            try:
                self._obey(line, words(text))
            except FormulaError as error:
                raise ParseError(str(error), line) from None
        self._complete_weights()
        self._check_type()

    def _obey(self, line: int, fields: list[str]) -> None:
        match fields:
            case ["c", "p", "weight", *rest]:
                self._weigh(line, rest)
            case ["w", *rest] if self._kind != "cnf":
                self._weigh(line, rest)
            case ["w", variable, "-1"] | ["w", variable, "-1", "0"]:
                self.default = Fraction(1, 2)
                self._weigh(line, [variable, "1"])
                self._weigh(line, [f"-{variable}", "1"])
            case ["w", *rest]:
                self.default = Fraction(1, 2)
                self._weigh(line, rest, lone_one=True)
            case ["c", "weights", *values] if values and values[0][0] in "0123456789.-+":
                if len(values) != 2 * self._num_vars:
                    raise FormulaError(f"expected {2 * self._num_vars} weights, found {len(values)}")
                for i, value in enumerate(values):
                    self._weigh(line, [str((i // 2 + 1) * (-1) ** i), value])
            case ["c", "p", "show", *rest] | ["vp", *rest]:
                self.show = self._variables(self.show, rest)
            case ["c", "ind", *rest] if all(field.isdecimal() for field in rest):
                self._support = self._variables(self._support, rest)
            case ["c", "t", name] if name.endswith("mc"):
                if name not in _TYPES or (self._type and self._type[1] != name):
                    raise FormulaError(f"expected one type, of mc, wmc, pmc or pwmc, found {name!r}")
                self._type = line, name

    def _literal(self, field: str) -> int:
        digits = field.removeprefix("-") if field[0] == "-" else field.removeprefix("+")
        if not (digits.isdecimal() and len(digits) < 20 and 0 < int(digits) <= self._num_vars):
            raise FormulaError(f"expected a literal of the variables 1 to {self._num_vars}, found {field!r:.30}")
        return int(field)

    def _variables(self, known: list[int] | None, fields: list[str]) -> list[int]:
        found = [self._literal(field) for field in (fields[:-1] if fields[-1:] == ["0"] else fields)]
        if min(found, default=1) < 0:
            raise FormulaError(f"expected variables, found the literal {min(found)}")
        known = [] if known is None else known
        known += found
        return known

    def _weigh(self, line: int, fields: list[str], lone_one: bool = False) -> None:
        if len(fields) < 2 or fields[2:] not in ([], ["0"]):
            raise FormulaError(f"expected a literal and a weight, found {' '.join(fields)!r:.60}")
        literal, weight = self._literal(fields[0]), self._weight(fields[1])
        if self.weights.setdefault(literal, weight) != weight:
            raise FormulaError(f"literal {literal} already has another weight, on line {abs(self._lines[literal])}")
        self._lines[literal] = -line if lone_one or self._kind == "dnf" else line

    def _complete_weights(self) -> None:
        """A negative line number marks a dialect in which a lone weight is a probability, and may be 1."""
        for literal, line in self._lines.items():
            if -literal not in self.weights:
                weight = self.weights[literal]
                if weight > 1 or (weight == 1 and line > 0):
                    raise ParseError(
                        f"literal {literal} weighs 1 or more, so {-literal} needs a weight too", abs(line)
                    )
                self.weights[-literal] = 1 - weight

    def _check_type(self) -> None:
        line, name = self._type or (0, "")
        if self.show is None and (not name or "p" in name):
            self.show = self._support
        if name and "w" not in name and self.weights:
            raise ParseError(f"the type {name} is unweighted, but the file has weights", line)
        if name and ("p" in name) != (self.show is not None):
            raise ParseError(f"the type is {name}, but the file has {'no' if 'p' in name else 'a'} show line", line)


def from_pysat(cnf: Any, num_vars: int | None, weights: Any, show: Any) -> tuple[int | None, Any, Any]:
    """PySAT keeps weights and projections as comments. Arguments that are given take their place."""
    if getattr(cnf, "atmosts", None):
        raise FormulaError("cardinality constraints are not clauses")
    listed = [len(words(text)) // 2 - 1 for text in cnf.comments if words(text)[:2] == ["c", "weights"]]
    found = Directives(enumerate(cnf.comments, 1), num_vars or (listed[0] if listed else MAX_VARIABLES))
    weights, show = (found.weights or None) if weights is None else weights, found.show if show is None else show
    show = None if show is None else list(show)
    if num_vars is None:
        num_vars = max([cnf.nv, *map(abs, weights or ()), *(show or ())])
    return num_vars, weights, show
