"""Pictures. They need matplotlib, from the `plot` extra, and each returns a `Figure` to save or show."""

from collections.abc import Hashable, Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mcnf.bounds import Bounds
from mcnf.formula import Formula, as_formula
from mcnf.theory import ALPHA
from mcnf.tree import ComputationTree

_MAX_DRAWN_NODES = 200


def _figure(width: float = 6.4, height: float = 3.6) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.add_subplot()


def plot_tree(tree: ComputationTree) -> Figure:
    """Variables with their R in circles, and between them each clause, with its pinned members in brackets."""
    if tree.num_nodes > _MAX_DRAWN_NODES:
        raise ValueError(f"the tree has {tree.num_nodes} nodes; at most {_MAX_DRAWN_NODES} can be drawn")
    labels, parents = tree.formula.labels, tree.row_nodes[tree.parent_rows[1:]]
    leaves = (np.diff(tree.node_offsets) == 0).astype(float)
    for node in range(tree.num_nodes - 1, 0, -1):
        leaves[parents[node - 1]] += leaves[node]
    left, taken = np.zeros(tree.num_nodes), np.zeros(tree.num_nodes)
    for node, parent in enumerate(parents, 1):
        left[node] = left[parent] + taken[parent]
        taken[parent] += leaves[node]
    x, y = left + leaves / 2, -np.repeat(np.arange(len(tree.level_offsets) - 1.0), np.diff(tree.level_offsets))
    figure, axes = _figure(max(4, 0.8 * leaves[0]), 1.2 - 1.3 * y[-1])
    style = {"ha": "center", "va": "center", "fontsize": 8, "parse_math": False}
    for row, node in enumerate(tree.row_nodes):
        children = range(tree.row_offsets[row], tree.row_offsets[row + 1])
        middle = float(x[children].mean()), y[node] - 0.5
        for end in [node, *children]:
            axes.plot([middle[0], x[end]], [middle[1], y[end]], color="0.7", linewidth=1)
        pins = tree.pin_mask[tree.pin_offsets[row] : tree.pin_offsets[row + 1]]
        members = zip(tree.clauses[tree.row_clauses[row]], pins, strict=True)
        text = " ".join(f"[{labels[v]}]" if pinned else str(labels[v]) for v, pinned in members)
        axes.text(*middle, text, style, bbox={"fc": "mistyrose" if pins.any() else "white", "ec": "0.5"})
    for node in range(tree.num_nodes):
        text = f"{labels[tree.variables[node]]}\n{tree.ratios[node]:.2f}"
        axes.text(x[node], y[node], text, style, bbox={"boxstyle": "circle", "fc": "aliceblue", "ec": "C0"})
    axes.set(xlim=(0, leaves[0]), ylim=(y[-1] - 0.3, 0.3))
    axes.axis("off")
    return figure


def plot_decay(formula: Formula | Iterable[Iterable[int]], variable: Hashable, depth: int, *, tau: float) -> Figure:
    """Error against depth: the certified width, the change to the deepest tree, and the theorem's bound."""
    formula, depths = as_formula(formula), np.arange(depth + 1)
    trees = [ComputationTree(formula, variable, int(budget)) for budget in depths]
    figure, axes = _figure()
    axes.semilogy(depths, tau * ALPHA**depths, "--", color="0.4", label="the theorem's τ α^L")
    axes.semilogy(depths, [tree.bounds.upper - tree.bounds.lower for tree in trees], "o-", label="certified width")
    errors = [abs(tree.ratio - trees[-1].ratio) for tree in trees[:-1]]
    axes.semilogy(depths[:-1], errors, "s-", label=f"|R(L) - R({depth})|")
    axes.set(xlabel="depth L", ylabel="error in R")
    axes.legend()
    return figure


def plot_bounds(history: Iterable[Bounds]) -> Figure:
    """Bounds closing over time, from the items of `refine`."""
    seconds, lower, upper = np.array([(item.seconds, item.log_lower, item.log_upper) for item in history]).T
    figure, axes = _figure()
    axes.step(seconds, upper, "o-", where="post", label="upper bound")
    axes.step(seconds, lower, "o-", where="post", label="lower bound")
    axes.set(xscale="log", xlabel="seconds", ylabel="ln Z")
    axes.legend()
    return figure
