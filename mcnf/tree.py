"""One of the paper's computation trees, open to inspection."""

import itertools
import math
import threading
from collections.abc import Hashable, Iterable
from functools import cached_property, partial
from typing import Any, NamedTuple, Unpack

import numpy as np

from mcnf._core.builder import Builder
from mcnf._core.forest import Forest
from mcnf._core.meter import Stopped
from mcnf._core.priors import as_floats
from mcnf._core.simplify import drop_subsumed
from mcnf.arrays import AnyArray, Bools, Chances, Floats, Ints, frozen, ints, offsets, spread
from mcnf.errors import FormulaError
from mcnf.formula import Formula, as_formula
from mcnf.limits import Limits, check_integer
from mcnf.monotone import LOG_ERROR, Monotone
from mcnf.run import Run
from mcnf.weights import weight_table

_BYTES_PER_TICK = 8
_LEAST_NORMAL = 2.0**-960


class RatioBounds(NamedTuple):
    lower: float
    upper: float


class ComputationTree:
    """The tree of equation (7) for one variable, given by its label, and a budget `depth`.

    R is the weight of the models in which the variable is 0 over that of those in which it is 1. For a
    variable that is negative throughout the formula, 0 means true.

    Nodes are numbered level by level from the root, and a *row* is one clause of one node:

    - `level_offsets`: level l is the nodes from `level_offsets[l]` to `level_offsets[l + 1]`;
    - `variables`: each node's variable, as a position in `formula.labels`;
    - `node_offsets`: a node's rows, in the paper's order, as CSR offsets;
    - `row_clauses`: each row's clause, as a position in `clauses`;
    - `row_offsets`: a row's children, as CSR offsets into the nodes;
    - `pin_offsets`, `pin_mask`: for each member of a row's clause, whether it is pinned to 0;
    - `ratios`: R(C, x, L) at each node.

    A tree that does not fit the limits raises `TimeoutError` or `MemoryError`.

    >>> fano = [[1, 2, 3], [1, 4, 5], [1, 6, 7], [2, 4, 6], [2, 5, 7], [3, 4, 7], [3, 5, 6]]
    >>> round(ComputationTree(fano, 1, 1).ratio * 64, 9)
    27.0
    """

    def __init__(
        self, formula: Formula | Iterable[Iterable[int]], variable: Hashable, depth: int, **limits: Unpack[Limits]
    ) -> None:
        self.formula, self.variable = as_formula(formula), variable
        self.depth = check_integer("depth", depth, low=-(2**31))
        monotone, run = self.formula._monotone, Run(**limits)
        (root,) = self.formula._variables([variable])
        if not monotone.satisfiable:
            raise FormulaError("the formula has no model, so it has no ratio")
        self._forced, self._lock = bool(monotone.is_fixed[root]), threading.Lock()
        chances = monotone.priors().chances
        try:
            self._clauses = run.call(drop_subsumed, monotone.clauses, True)
            forest = run.call(Forest, self._clauses, 0, chances, ints([]))
            budget = run.memory_limit / _BYTES_PER_TICK
            self._tile, dropped = run.call(Builder(forest).unfold, root, max(self.depth, 0), budget=budget)
        except Stopped as stop:
            if stop.args == ("work_limit",) and run.work_left > 0:
                raise MemoryError(f"the tree of depth {depth} is larger than memory_limit") from None
            raise TimeoutError(f"the tree of depth {depth} was stopped by {stop.args[0]}") from None
        self._read_arrays(dropped)
        self.bounds = self._bounds(chances[root : root + 1], *self._tile.values()[0])
        self.ratios = self._sweep(forest)
        self.ratio = float(self.ratios[0])

    def _read_arrays(self, dropped: Ints) -> None:
        variables, rows_end, gates, children_end = zip(
            *map(self._tile.level, range(self._tile.num_levels)), strict=True
        )
        self.level_offsets = frozen(offsets([len(level) for level in variables]))
        self.variables, self.row_clauses = frozen(np.concatenate(variables)), frozen(np.concatenate(gates))
        self.node_offsets = frozen(offsets(np.concatenate([np.diff(ends, prepend=0) for ends in rows_end])))
        self.row_offsets = frozen(1 + offsets(np.concatenate([np.diff(e, prepend=0) for e in children_end])))
        self._dropped_at, self._dropped = self.level_offsets[dropped[:, 0]] + dropped[:, 1], dropped[:, 2]

    def _bounds(self, prior: Chances, lo: float, hi: float) -> RatioBounds:
        if self._forced:
            return RatioBounds(0.0, 0.0)
        yes, no = as_floats(prior)[0].tolist()
        lower = no * lo / max(yes, _LEAST_NORMAL) * (1 - LOG_ERROR) if no * lo > _LEAST_NORMAL else 0.0
        upper = max(no * hi, _LEAST_NORMAL) / yes * (1 + LOG_ERROR) if yes > _LEAST_NORMAL else math.inf
        return RatioBounds(float(lower), float(upper))

    def _sweep(self, forest: Forest) -> Floats:
        with self._lock:
            self._tile.sweep_points(forest)
            f = self._tile.values().mean(axis=1)
        yes, no = as_floats(forest.priors).T
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            ratios: Floats = np.minimum(f, 1) * (no / yes)[self.variables] * (not self._forced)
        return frozen(np.nan_to_num(ratios, posinf=math.inf))

    def evaluate(self, weights: Any) -> Floats:
        """`ratios` under other positive weights, of shape (num_vars, 2), without building the tree again."""
        table, monotone = weight_table(weights, self.formula.num_vars), self.formula._monotone
        if np.any(table == 0):
            raise FormulaError("a weight of 0 changes the tree's shape; build the tree of a new formula")
        chances = Monotone(monotone.clauses, monotone.role_bytes, True, table).priors().chances
        return self._sweep(Forest(self._clauses, 0, chances, ints([])))

    @property
    def num_nodes(self) -> int:
        return len(self.variables)

    @cached_property
    def clauses(self) -> list[tuple[int, ...]]:
        """The root's formula after preprocessing, over positions in `formula.labels`."""
        start, members = (array.tolist() for array in self._clauses.csr())
        return [tuple(members[a:b]) for a, b in itertools.pairwise(start)]

    @cached_property
    def row_nodes(self) -> AnyArray:
        """The node that each row belongs to."""
        return frozen(spread(self.node_offsets))

    @cached_property
    def parent_rows(self) -> AnyArray:
        """The row that each node is a child in; -1 at the root."""
        return frozen(np.concatenate([[-1], spread(self.row_offsets)]))

    @cached_property
    def pin_offsets(self) -> Ints:
        return frozen(offsets(self._clauses.arities()[self.row_clauses]))

    @cached_property
    def pin_mask(self) -> Bools:
        start, members = self._clauses.csr()
        rows, size = spread(self.pin_offsets), np.int64(self.formula.num_vars)
        held = members[start[self.row_clauses][rows] + np.arange(len(rows)) - self.pin_offsets[rows]]
        is_child = np.isin(rows * size + held, self.parent_rows[1:] * size + self.variables[1:])
        mask: Bools = ~is_child & (held != self.variables[self.row_nodes[rows]])
        return frozen(mask)

    def node_clauses(self, node: int) -> list[tuple[int, ...]]:
        """The formula at a node, after its preprocessing; a node at the cut-off is not preprocessed."""
        node = check_integer("node", node, high=self.num_nodes - 1)
        pinned: set[int] = set()
        deleted: set[int] = set()
        while node:
            deleted.update(self._dropped[self._dropped_at == node].tolist())
            row = self.parent_rows[node]
            pinned.update(self.variables[self.row_offsets[row] : node].tolist())
            node = self.row_nodes[row]
            pinned.add(int(self.variables[node]))
            deleted.update(self.row_clauses[self.node_offsets[node] : row + 1].tolist())
        kept = (clause for c, clause in enumerate(self.clauses) if c not in deleted)
        return [tuple(x for x in clause if x not in pinned) for clause in kept]

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(ComputationTree, time_limit=None, memory_limit=None), (
            self.formula,
            self.variable,
            self.depth,
        )

    def __repr__(self) -> str:
        return f"ComputationTree(variable={self.variable!r}, depth={self.depth}, nodes={self.num_nodes})"
