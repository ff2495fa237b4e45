"""The probability of a monotone DNF: one minus S, with the terms as clauses."""

import math
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from mcnf.arrays import AnyArray, ints
from mcnf.bounds import Bounds
from mcnf.counting import Tally, last
from mcnf.enclosure import Enclosure, Span
from mcnf.errors import FormulaError
from mcnf.formula import assemble
from mcnf.graphs import as_hypergraph
from mcnf.limits import Limits
from mcnf.run import Run
from mcnf.weights import Weight, exact_weight

if TYPE_CHECKING:
    from mcnf.formats.text import Source


class _FailureTally(Tally):
    advice = ""

    def wanted(self, enclosure: Enclosure, rounding: float) -> float:
        """d ln(1 - S) = -S / (1 - S) d ln S."""
        odds = enclosure.log_fails.hi - enclosure.log_holds.hi
        if enclosure.log_fails.width < 1:
            odds -= enclosure.log_fails.width
        return (2 * math.log1p(self.epsilon) - 4 * rounding) * math.exp(min(odds, 700))

    def span(self, enclosure: Enclosure) -> Span:
        return enclosure.log_fails

    def value(self, count: int | Fraction) -> int | Fraction:
        return 1 - count


def probability(
    terms: Iterable[Iterable[Hashable]] | Source,
    probabilities: Weight | Mapping[Any, Weight] | Source | None = None,
    *,
    epsilon: float = 0.01,
    method: str = "auto",
    **limits: Unpack[Limits],
) -> Bounds:
    """Bound the chance that all the events of some term happen, when events are independent.

    `terms` holds sets of event names, or is a file of cut sets or a `p dnf` file. `probabilities` is one
    number, a mapping, or a CSV file of names and numbers; a `p dnf` file may bring its own. `epsilon` is
    relative to the answer, however small that is. The other options are those of `count`.

    >>> probability([["pump", "valve"], ["power"]], Fraction(1, 10))
    Bounds(109/1000, exact)
    """
    run = Run(**limits)
    if _is_file(terms):
        from mcnf.formats import Document

        start, literals, labels, stated = Document.open(terms, fallback="sets").terms()  # type: ignore[arg-type]
        probabilities = stated if probabilities is None else probabilities
    else:
        graph = as_hypergraph(terms, None, rows_are_sets=True)
        start, literals, labels = graph.start, ints(graph.members + 1), graph.labels
        for label in labels:
            if isinstance(label, int) and label < 0:
                raise FormulaError(f"a monotone DNF has no negated events, found {label}")
    # A variable is true when its event does not happen.
    formula = assemble(start, literals, labels, _weights(labels, probabilities))
    return last(_FailureTally(formula._monotone, epsilon, method, run).refine())


def _is_file(source: object) -> bool:
    return isinstance(source, (str, os.PathLike)) or hasattr(source, "read")


def _weights(labels: Sequence[Hashable], probabilities: Any) -> AnyArray:
    if probabilities is None:
        raise FormulaError("the events have no probabilities; give one number, a mapping or a CSV file")
    if _is_file(probabilities):
        from mcnf.formats.probabilities import read_probabilities

        probabilities, labels = read_probabilities(probabilities), [str(label) for label in labels]
    rows = np.empty((len(labels), 2), object)
    if not hasattr(probabilities, "keys"):
        rows[:] = _both_ways(probabilities, "every event")
        return rows
    for row, label in zip(rows, labels, strict=True):
        if label not in probabilities:
            raise FormulaError(f"event {label!r} has no probability")
        row[:] = _both_ways(probabilities[label], f"event {label!r}")
    return rows


def _both_ways(value: Any, whose: str) -> tuple[Fraction, Fraction]:
    chance = Fraction(exact_weight(value))
    if chance > 1:
        raise FormulaError(f"expected a probability from 0 to 1 for {whose}, found {value!s:.40}")
    return chance, 1 - chance
