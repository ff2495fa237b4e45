"""The immutable formula, and the one gate through which every input passes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from mcnf._core.literals import flatten, make_monotone
from mcnf.arrays import AnyArray, Bools, Ints, frozen, ints
from mcnf.errors import FormulaError
from mcnf.limits import MAX_LITERALS, MAX_VARIABLES
from mcnf.monotone import Monotone
from mcnf.weights import Weight, table_by_literal, weight_table


class Formula:
    """A CNF formula that is monotone, or becomes so by unit propagation and flipping variables.

    `clauses` holds DIMACS literals, from 1, or is a PySAT `CNF`. `weights` maps literals to weights, and
    gives a variable both or neither. `show` lists the variables to project on.

    >>> Formula([[1, 2], [2, 3]], num_vars=4)
    Formula(num_vars=4, num_clauses=2)
    """

    __slots__ = ("_labels", "_literals", "_monotone", "_shown", "_start", "_weights")

    def __init__(
        self,
        clauses: Iterable[Iterable[int]],
        *,
        num_vars: int | None = None,
        weights: Mapping[int, Weight] | None = None,
        show: Iterable[int] | None = None,
    ) -> None:
        if isinstance(clauses, (str, bytes)) or not hasattr(clauses, "__iter__"):
            raise TypeError(f"expected an iterable of clauses, found {clauses!r:.60}; mcnf.read takes files")
        start, literals, largest = flatten(clauses, MAX_VARIABLES, MAX_LITERALS)
        if hasattr(clauses, "comments"):
            from mcnf.formats.directives import from_pysat

            num_vars, weights, show = from_pysat(clauses, num_vars, weights, show)
        shown = None if show is None else flatten([show], MAX_VARIABLES, MAX_LITERALS)[1]
        if shown is not None:
            if np.any(shown < 0):
                raise FormulaError(f"show: expected variables, found the literal {shown.min()}")
            largest = max(largest, int(shown.max(initial=0)))
        if weights is not None:
            largest = max(largest, flatten([weights], MAX_VARIABLES, MAX_LITERALS)[2])
        num_vars = largest if num_vars is None else check_size(num_vars)
        if largest > num_vars:
            raise FormulaError(f"variable {largest} is beyond num_vars={num_vars}")
        table = None if weights is None else table_by_literal(weights, num_vars)
        self._load(start, literals, range(1, num_vars + 1), table, show_mask(shown, num_vars))

    def _load(
        self,
        start: Ints,
        literals: Ints,
        labels: Sequence[Hashable],
        weights: AnyArray | None,
        shown: Bools | None,
    ) -> None:
        self._start, self._literals, self._labels = start, literals, labels
        self._weights, self._shown = weights, shown
        assumed: list[int] = []
        if weights is not None:
            variables, values = np.nonzero((weights == 0) & (True if shown is None else shown[:, None]))
            assumed = np.where(values, -variables - 1, variables + 1).tolist()
        hidden = [] if shown is None else np.flatnonzero(~shown).tolist()
        self._monotone = Monotone(*make_monotone(start, literals, len(labels), assumed, hidden), weights)

    @classmethod
    def from_csr(cls, indptr: Any, indices: Any, *, num_vars: int, weights: Any = None) -> Formula:
        """An all-positive formula over the variables 0 to `num_vars` - 1. The arrays are copied.

        `weights` has shape (num_vars, 2): each variable's weight when false and when true.

        >>> Formula.from_csr([0, 2, 4], [0, 1, 1, 2], num_vars=3).labels
        range(0, 3)
        """
        num_vars = check_size(num_vars)
        start, members = _index_array("indptr", indptr), _index_array("indices", indices)
        if not len(start) or start[0] != 0 or start[-1] != len(members) or np.any(start[1:] < start[:-1]):
            raise FormulaError(f"indptr must rise from 0 to len(indices), which is {len(members)}")
        if len(members) and not 0 <= members.min() <= members.max() < num_vars:
            found = members.min() if members.min() < 0 else members.max()
            raise FormulaError(f"indices: expected variables from 0 to {num_vars - 1}, found {found}")
        table = None if weights is None else weight_table(weights, num_vars)
        return assemble(ints(start), ints(members) + 1, range(num_vars), table)

    @property
    def num_vars(self) -> int:
        return len(self._labels)

    @property
    def num_clauses(self) -> int:
        return len(self._start) - 1

    @property
    def labels(self) -> Sequence[Hashable]:
        """The name of each variable, in order."""
        return self._labels

    def condition(self, assignment: Mapping[Any, bool]) -> Formula:
        """The formula whose models are those of this one that agree with `assignment`, keyed by label.

        >>> Formula([[1, 2]]).condition({1: False})
        Formula(num_vars=2, num_clauses=2)
        """
        for label, value in assignment.items():
            if value not in (False, True):
                raise FormulaError(f"expected True or False for {label!r}, found {value!r}")
        signs = [1 if value else -1 for value in assignment.values()]
        units = (self._variables(assignment) + 1) * ints(signs)
        start = np.concatenate([self._start, self._start[-1] + 1 + np.arange(len(units))])
        literals = np.concatenate([self._literals, units])
        return assemble(ints(start), ints(literals), self._labels, self._weights, self._shown)

    def _variables(self, labels: Iterable[Any]) -> Ints:
        """The positions of some labels, none of which may be hidden."""
        labels = list(labels)
        found: list[int | None]
        if isinstance(known := self._labels, range):
            whole = [int(label) if isinstance(label, (int, np.integer)) else None for label in labels]
            found = [known.index(n) if n is not None and n in known else None for n in whole]
        else:
            found = list(map(dict(zip(known, range(len(known)), strict=True)).get, labels))
        for label, position in zip(labels, found, strict=True):
            if position is None:
                raise FormulaError(f"no variable has the label {label!r}")
            if self._shown is not None and not self._shown[position]:
                raise FormulaError(f"variable {label!r} is hidden by the projection")
        return ints(found)

    def __reduce__(self) -> tuple[Any, ...]:
        return assemble, (self._start, self._literals, self._labels, self._weights, self._shown)

    def __repr__(self) -> str:
        return f"Formula(num_vars={self.num_vars}, num_clauses={self.num_clauses})"


def assemble(
    start: Ints,
    literals: Ints,
    labels: Sequence[Hashable],
    weights: AnyArray | None = None,
    shown: Bools | None = None,
) -> Formula:
    """A formula from arrays that mcnf made itself, and that it now owns."""
    check_size(len(labels), max(len(literals), len(start) - 1))
    formula = Formula.__new__(Formula)
    formula._load(frozen(start), frozen(literals), labels, weights, shown)
    return formula


def as_formula(formula: Formula | Iterable[Iterable[int]]) -> Formula:
    return formula if isinstance(formula, Formula) else Formula(formula)


def check_size(num_vars: Any, num_literals: int = 0) -> int:
    if isinstance(num_vars, bool) or not isinstance(num_vars, (int, np.integer)) or num_vars < 0:
        raise FormulaError(f"expected a number of variables, found {num_vars!r}")
    if num_vars > MAX_VARIABLES:
        raise FormulaError(f"{num_vars:,} variables are more than the limit of {MAX_VARIABLES:,}")
    if num_literals > MAX_LITERALS:
        raise FormulaError(f"{num_literals:,} literals or clauses are more than the limit of {MAX_LITERALS:,}")
    return int(num_vars)


def show_mask(shown: AnyArray | None, num_vars: int) -> Bools | None:
    """From shown variables, counted from 1."""
    if shown is None:
        return None
    mask = np.zeros(num_vars, bool)
    mask[shown - 1] = True
    return mask


def _index_array(name: str, values: Any) -> AnyArray:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise FormulaError(f"{name}: expected a vector of integers, found {array.dtype} of shape {array.shape}")
    check_size(0, len(array))
    return array.copy()  # checked after copying, so that another thread cannot change it in between
