"""DIMACS CNF and DNF."""

import math
import os
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from xopen import xopen

from mcnf.arrays import Ints, ints
from mcnf.bounds import in_full
from mcnf.errors import ParseError
from mcnf.formats.directives import Directives
from mcnf.formats.header import Header
from mcnf.formats.text import Source, Table, words
from mcnf.formula import Formula, assemble, show_mask
from mcnf.weights import Exact

_PLACES = 64  # decimal
_BATCH = 2**16  # clauses written at a time


def read_rows(text: str, header: Header) -> tuple[Ints, Ints, Directives]:
    """The clauses or terms as CSR, and what the other lines say."""
    table = Table.of(text)
    trailer = next((line for line, other in table.others if line > header.line and words(other) == ["%"]), math.inf)
    table.require_comments(header.line, ("c", "w ", "w\t", "w,", "w;", "vp", "%"))
    after = table.between(int(min(trailer, 2**31)), math.inf)
    after.require_range(0, 0, "nothing but 0 after the % trailer")
    directives = Directives(table.others, header.num_vars, header.kind)
    if header.kind == "wcnf" and (header.extra or not directives.weights):
        raise ParseError("p wcnf without w lines, or with a top weight, is MaxSAT, not counting", header.line)
    body = header.body(table, trailer)
    body.require_range(-header.num_vars, header.num_vars, f"a literal of the variables 1 to {header.num_vars}")
    values = ints(body.values)
    if len(values) and values[-1]:
        raise ParseError("the last clause does not end in 0; is the file cut short?", int(body.lines[-1]))
    is_literal = values != 0
    ends = np.flatnonzero(~is_literal)
    body.require_count(header.num_rows, "terms" if header.kind == "dnf" else "clauses", header.line, len(ends))
    return ints(np.concatenate([[0], ends - np.arange(len(ends))])), values[is_literal], directives


def read_cnf(text: str, header: Header) -> Formula:
    start, literals, directives = read_rows(text, header)
    table = None
    if directives.weights:
        table = np.full((header.num_vars, 2), directives.default, object)
        for literal, weight in directives.weights.items():
            table[abs(literal) - 1, int(literal > 0)] = weight
    shown = show_mask(None if directives.show is None else ints(directives.show), header.num_vars)
    return assemble(start, literals, range(1, header.num_vars + 1), table, shown)


def write(formula: Formula, target: Source) -> None:
    """Write DIMACS that reads back to the same count. Variables are numbered from 1 in the labels' order.

    `target` is a stream, or a path whose suffix may ask for compression.
    """
    if isinstance(target, (str, os.PathLike)):
        with xopen(os.path.abspath(target), "wb", threads=0) as file:
            write(formula, file)
        return
    stream: Any = target
    for piece in _pieces(formula):
        stream.write(piece if hasattr(stream, "encoding") else piece.encode())


def _pieces(formula: Formula) -> Iterator[str]:
    weights, shown, start = formula._weights, formula._shown, formula._start
    yield f"c t {'p' * (shown is not None)}{'w' * (weights is not None)}mc\n"
    yield f"p cnf {formula.num_vars} {formula.num_clauses}\n"
    if shown is not None:
        yield " ".join(["c p show", *map(str, (np.flatnonzero(shown) + 1).tolist()), "0\n"])
    for x, (false, true) in enumerate([] if weights is None else weights.tolist(), 1):
        yield f"c p weight {x} {_exactly(true)} 0\nc p weight -{x} {_exactly(false)} 0\n"
    for first in range(0, formula.num_clauses, _BATCH):
        ends = start[first : first + _BATCH + 1]
        numbers = np.insert(formula._literals[ends[0] : ends[-1]], ends[1:] - ends[0], 0)
        yield "".join(np.where(numbers, "%d ", "%d\n").tolist()) % tuple(numbers.tolist())


def _exactly(weight: Exact) -> str:
    """As a decimal if one is exact, since more counters read those."""
    numerator, denominator = weight.as_integer_ratio()
    factor, rest = divmod(10**_PLACES, denominator)
    if rest:
        return in_full(Fraction(weight))
    digits = in_full(numerator * factor).rjust(_PLACES + 1, "0")
    return f"{digits[:-_PLACES]}.{digits[-_PLACES:]}".rstrip("0").rstrip(".")
