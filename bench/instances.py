"""Seeded formulas for the benchmarks."""

from collections.abc import Callable

import numpy as np

import mcnf
from mcnf.arrays import AnyArray


def regular_clauses(num_vars: int, arity: int, degree: int, seed: int = 0) -> AnyArray:
    """One clause a row, over variables from 0. Rows that repeat a variable are dropped."""
    slots = np.random.default_rng(seed).permutation(np.repeat(np.arange(num_vars, dtype=np.intc), degree))
    rows = np.sort(slots[: len(slots) // arity * arity].reshape(-1, arity), axis=1)
    return rows[np.all(np.diff(rows, axis=1), axis=1)]


def regular(num_vars: int, arity: int, degree: int, weighted: bool = False) -> mcnf.Formula:
    rows = regular_clauses(num_vars, arity, degree)
    weights = np.random.default_rng(1).uniform(0.5, 1.5, (num_vars, 2)) if weighted else None
    return mcnf.Formula.from_csr(
        np.arange(0, rows.size + 1, arity), rows.ravel(), num_vars=num_vars, weights=weights
    )


def grid(side: int) -> AnyArray:
    cells = np.arange(side**2).reshape(side, side)
    pairs = [(cells[:, :-1], cells[:, 1:]), (cells[:-1], cells[1:])]
    return np.concatenate([np.stack([a.ravel(), b.ravel()], 1) for a, b in pairs])


def scale_free(num_vertices: int, seed: int = 0) -> AnyArray:
    """Each vertex joins two earlier ones, and prefers the oldest."""
    later = np.repeat(np.arange(1, num_vertices), 2)
    return np.stack([later, (later * np.random.default_rng(seed).random(len(later)) ** 2).astype(int)], 1)


def geometric(num_vertices: int, degree: float, seed: int = 0) -> AnyArray:
    """Points in the unit square, joined if they are near."""
    points = np.random.default_rng(seed).random((num_vertices, 2)) @ [1, 1j]
    is_near = np.pi * np.abs(points - points[:, None]) ** 2 < degree / num_vertices
    return np.argwhere(np.triu(is_near, 1))


def progressions(size: int) -> AnyArray:
    """The arithmetic ones of three terms, from 1 to `size`."""
    return np.array([(a, (a + b) // 2, b) for a in range(1, size) for b in range(a + 2, size + 1, 2)])


def as_lists(formula: mcnf.Formula) -> list[list[int]]:
    return [clause.tolist() for clause in np.split(formula._literals, formula._start[1:-1])]


SUITE: dict[str, Callable[[], mcnf.Formula]] = {
    "k3-d3-60": lambda: regular(60, 3, 3),
    "k2-d5-60": lambda: regular(60, 2, 5),
    "k2-d18-90": lambda: regular(90, 2, 18),
    "k3-d36-45": lambda: regular(45, 3, 36),
    "grid-10-covers": lambda: mcnf.vertex_covers(grid(10)),
    "grid-20-covers": lambda: mcnf.vertex_covers(grid(20)),
    "grid-30-covers": lambda: mcnf.vertex_covers(grid(30)),
    "grid-100-covers": lambda: mcnf.vertex_covers(grid(100)),
    "grid-30-dominating": lambda: mcnf.dominating_sets(grid(30)),
    "scale-free-2000-dominating": lambda: mcnf.dominating_sets(scale_free(2000)),
    "k3-d3-1200": lambda: regular(1200, 3, 3),
    "k6-d6-1200": lambda: regular(1200, 6, 6),
    "k3-d6-1200": lambda: regular(1200, 3, 6),
}

# Trees stay wide on these.
CROWDED: dict[str, Callable[[], mcnf.Formula]] = {
    "k2-d30-1000": lambda: regular(1000, 2, 30),
    "k3-d18-1000": lambda: regular(1000, 3, 18),
    "k5-d50-1000": lambda: regular(1000, 5, 50),
    "geometric-d60-2000": lambda: mcnf.independent_sets(geometric(2000, 60)),
    "matchings-d32-100": lambda: mcnf.matchings(np.unique(regular_clauses(100, 2, 40), axis=0)),
    "progressions-200": lambda: mcnf.hitting_sets(progressions(200)),
}
