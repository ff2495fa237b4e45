"""Time and memory against size, speed against threads, the use of a time limit, crowded formulas, and importing."""

import math
import os
import statistics
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from instances import CROWDED, SUITE, grid, regular

import mcnf

_LARGE = """
import sys, time, mcnf
start = time.perf_counter()
formula = mcnf.read(sys.argv[1])
read = time.perf_counter()
for bounds in mcnf.refine(formula, method="decay", time_limit=None):
    if bounds.log_upper - bounds.log_lower <= 0.1 * formula.num_vars:
        break
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM")) * 1024e-6
width = (bounds.log_upper - bounds.log_lower) / formula.num_vars
total = time.perf_counter() - start
print(f"read {read - start:.2f} s, width {width:.3f} a variable after {total:.2f} s, {peak:.0f} MB")
"""
_IMPORT = "import time, numpy; start = time.perf_counter(); import mcnf; print(time.perf_counter() - start)"


def python(*arguments: str) -> str:
    return subprocess.check_output([sys.executable, "-c", *arguments], text=True).strip()


def sizes() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for size in (10**5, 10**6):
            mcnf.write(regular(size, 3, 6), path := Path(folder, "large.cnf"))
            print(f"k=3, degree 6, {size} variables: {python(_LARGE, str(path))}")


def extremes() -> None:
    for size in (10**5, 10**6):
        leaves = np.arange(1, size + 1)
        shapes = {
            "star": mcnf.vertex_covers(np.stack([0 * leaves, leaves], 1)),
            "one clause": mcnf.Formula.from_csr([0, size], leaves - 1, num_vars=size),
            "path": mcnf.vertex_covers(np.stack([leaves - 1, leaves], 1)),
            "two hubs": mcnf.vertex_covers(np.stack([np.repeat([0, -1], size), np.tile(leaves, 2)], 1)),
            "wheel": mcnf.vertex_covers(
                np.stack([np.tile(leaves, 2), np.append(0 * leaves, np.roll(leaves, 1))], 1)
            ),
        }
        for name, formula in shapes.items():
            results = [mcnf.count(formula, epsilon=epsilon, time_limit=10) for epsilon in (0.01, 0)]
            print(f"{name} of {size}: " + "; exact: ".join(f"{r.seconds:.2f} s, {r.status}" for r in results))


def threads() -> None:
    many, lattice, narrow = regular(1200, 3, 6), mcnf.independent_sets(grid(60)), mcnf.dominating_sets(grid(30))
    jobs = {
        "many trees": lambda n: mcnf.count(many, method="decay", work_limit=2e9, time_limit=None, threads=n),
        "one tree": lambda n: mcnf.marginals(lattice, [1830], method="decay", work_limit=3e9, threads=n),
        "trees and tables": lambda n: mcnf.count(narrow, epsilon=0.003, threads=n),
        "slabs": lambda n: mcnf.count(lattice, epsilon=1e-4, threads=n),
        "estimate": lambda n: mcnf.estimate(many, epsilon=0.003, threads=n),
    }
    counts = [2**i for i in range(int(math.log2(os.process_cpu_count() or 1)) + 1)]
    for name, job in jobs.items():
        seconds = [min(job(n).seconds for _ in range(2)) for n in counts]
        gains = ", ".join(f"{seconds[0] / s:.2f}x on {n}" for n, s in zip(counts[1:], seconds[1:], strict=True))
        print(f"{name}: {seconds[0]:.2f} s on one thread, {gains}")


def deadlines() -> None:
    shares = []
    for name in list(SUITE)[-5:]:
        formula = SUITE[name]()
        stopped = [mcnf.count(formula, epsilon=1e-9, time_limit=seconds) for seconds in (0.25, 0.5, 1, 2, 4)]
        shares += [mcnf.count(formula, epsilon=each.epsilon).seconds / each.seconds for each in stopped]
        print(f"{name}: {', '.join(f'{share:.2f}' for share in shares[-len(stopped) :])}")
    print(f"the same widths as targets take {statistics.geometric_mean(shares):.2f} of the time limits")


def crowded() -> None:
    for name, make in CROWDED.items():
        formula = make()
        results = [mcnf.count(formula, method=method, time_limit=1) for method in ("auto", "decay")]
        both, trees = (f"{each.log_lower:.0f} to {each.log_upper:.0f}" for each in results)
        print(
            f"{name}: ln Z is about {mcnf.estimate(formula, epsilon=1).log_estimate:.0f}; {both}; by trees {trees}"
        )


def importing() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    print(f"import mcnf after NumPy: {1000 * min(float(python(_IMPORT)) for _ in range(10)):.0f} ms")


if __name__ == "__main__":
    warnings.simplefilter("ignore", mcnf.ConvergenceWarning)
    for part in (sizes, extremes, threads, deadlines, crowded, importing):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
