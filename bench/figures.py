"""Draws the pictures in docs/figures."""

import warnings
from pathlib import Path

from instances import SUITE, regular
from matplotlib.figure import Figure

import mcnf
from mcnf import plots, theory

FOLDER = Path(__file__).parent.parent / "docs" / "figures"


def widths() -> Figure:
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="seconds", ylabel="width: ln(upper / lower)")
    for name in list(SUITE)[4:]:
        items = list(mcnf.refine(SUITE[name](), epsilon=1e-4, time_limit=4))
        axes.loglog(
            [item.seconds for item in items], [item.log_upper - item.log_lower for item in items], ".-", label=name
        )
    axes.axhline(0.02, color="0.4", linestyle="--", label="ε = 0.01")
    figure.legend(loc="outside right", fontsize=8)
    return figure


if __name__ == "__main__":
    warnings.simplefilter("ignore", mcnf.ConvergenceWarning)
    tau = theory.check_lemma_20(k=3, max_degree=6).tau
    figures = {
        "tree": plots.plot_tree(
            mcnf.ComputationTree([[1, 2, 3], [1, 4, 5], [2, 4, 6], [3, 5, 6], [2, 3, 7]], 1, 2)
        ),
        "decay": plots.plot_decay(regular(300, 3, 4), 0, 7, tau=tau),
        "bounds": plots.plot_bounds(mcnf.refine(regular(300, 3, 4), time_limit=2)),
        "widths": widths(),
    }
    FOLDER.mkdir(exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(FOLDER / f"{name}.png", dpi=90)
