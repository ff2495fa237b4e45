"""Deficits and amortised messages, of a formula and at the nodes of a computation tree."""

from collections.abc import Iterable, Sized
from typing import Any

import numpy as np

from mcnf.arrays import AnyArray, Floats, Ints
from mcnf.formula import Formula
from mcnf.theory.potential import Phi
from mcnf.tree import ComputationTree


def deficit(clauses: Formula | Iterable[Sized], *, k: int) -> int:
    """Definition 16: D(C). Unit clauses are left out, since (10) does not hold with them.

    >>> deficit([[1, 2], [2, 3, 4]], k=3)
    1
    """
    if isinstance(clauses, Formula):
        arities = clauses._monotone.clauses.arities()
    else:
        arities = np.array([len(clause) for clause in clauses], int)
    short: Ints = arities[(arities > 1) & (arities < k)]
    return k * len(short) - int(short.sum())


def message(ratio: Any, deficit: Any, *, delta: float) -> Any:
    """Section 3: m(C, x, L) from R(C, x, L) and D(C)."""
    return np.power(float(delta), deficit) * Phi(ratio)


def node_deficits(tree: ComputationTree, *, k: int) -> AnyArray:
    """Definition 16 at each node, for the formula that `tree.node_clauses` gives."""
    return np.array([deficit(tree.node_clauses(node), k=k) for node in range(tree.num_nodes)])


def node_messages(tree: ComputationTree, *, k: int, delta: float) -> Floats:
    """Section 3: m(C, x, L) at each node."""
    return np.asarray(message(tree.ratios, node_deficits(tree, k=k), delta=delta), float)
