"""Compares mcnf with other counters, each in a subprocess with a time limit, and prints a Markdown table.

    python bench/compare.py [FOLDER] [--seconds 20] [--samplers]

Without a folder of unweighted files, the generated suite is used. Reading is timed on neither side.
"""

import argparse
import multiprocessing
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import jobs
import numpy as np
from instances import SUITE
from uv import find_uv_bin

import mcnf
from mcnf._core.meter import Meter
from mcnf._core.simplify import drop_subsumed

COUNTERS = {  # the module that each needs, and its job
    "mcnf": ("mcnf", jobs.run_mcnf),
    "mcnf, exact": ("mcnf", jobs.run_mcnf_exact),
    "pyganak": ("pyganak", jobs.run_ganak),
    "pyapproxmc": ("pyapproxmc", jobs.run_approxmc),
    "pyGMs WMB": ("pygms.wmb", jobs.run_mini_buckets),
}


def canonical(formula: mcnf.Formula) -> tuple[jobs.Lists, int]:
    """Positive clauses in which every variable counts: pyapproxmc drops those that are unused or subsumed."""
    if formula._weights is not None or not formula._monotone.satisfiable:
        raise ValueError("the comparison takes unweighted, satisfiable formulas")
    start, members = drop_subsumed(formula._monotone.clauses, True, Meter()).csr()
    used, names = np.unique(members, return_inverse=True)
    return [clause.tolist() for clause in np.split(names + 1, start[1:-1]) if len(clause)], len(used)


@cache
def peers_python() -> str:
    """uv sets up the interpreter and the packages that jobs.py names."""
    subprocess.run([find_uv_bin(), "sync", "--quiet", "--script", jobs.__file__], check=True)
    return subprocess.check_output([find_uv_bin(), "python", "find", "--script", jobs.__file__], text=True).strip()


def in_subprocess(
    module: str, job: Callable[..., Any], *arguments: Any, seconds: float
) -> tuple[Any, float] | None:
    python = sys.executable if module.startswith("mcnf") else peers_python()
    ours, theirs = multiprocessing.Pipe()
    with subprocess.Popen([python, jobs.__file__, str(theirs.fileno())], pass_fds=[theirs.fileno()]) as process:
        theirs.close()
        try:
            ours.send((module, job.__name__, arguments))
            ours.recv()
            return ours.recv() if ours.poll(seconds) else None
        finally:
            process.kill()


def compare_counters(formulas: dict[str, Callable[[], mcnf.Formula]], seconds: float) -> None:
    print(f"| Formula | {' | '.join(COUNTERS)} |\n|---|{'--:|' * len(COUNTERS)}")
    for name, make in formulas.items():
        clauses, num_vars = canonical(make())
        found = {
            key: in_subprocess(*run, clauses, num_vars, seconds, seconds=seconds) for key, run in COUNTERS.items()
        }
        cells = []
        for key, outcome in found.items():
            if outcome is None:
                cells.append("none")
                continue
            (lower, upper), taken = outcome
            ours = found["mcnf"][0] if found["mcnf"] else (lower, upper)
            clash = " DISAGREES" * (not (lower <= ours[1] + 1e-6 and upper >= ours[0] - 1e-6))
            width = f", width {upper - lower:.2g}" * (upper - lower > 1e-6 and key != "pyapproxmc")
            cells.append(f"{taken:.2g} s{width}{clash}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def compare_samplers(formulas: dict[str, Callable[[], mcnf.Formula]], seconds: float) -> None:
    print("| Formula | mcnf, samples a second | pyunigen |\n|---|--:|--:|")
    for name, make in formulas.items():
        clauses = canonical(make())[0]
        runs = [
            in_subprocess("mcnf.sampling", jobs.run_sample, clauses, 10**5, seconds=seconds),
            in_subprocess("pyunigen", jobs.run_unigen, clauses, 100, seconds=seconds),
        ]
        print(f"| {name} | {' | '.join(f'{run[0] / run[1]:.3g}' if run else 'none' for run in runs)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--only", default="", help="formulas whose name holds this")
    parser.add_argument("--samplers", action="store_true", help="compare sampling, not counting")
    options = parser.parse_args()
    formulas = SUITE
    if options.folder:
        formulas = {path.name: lambda path=path: mcnf.read(path) for path in sorted(options.folder.iterdir())}
    chosen = {name: make for name, make in formulas.items() if options.only in name}
    (compare_samplers if options.samplers else compare_counters)(chosen, options.seconds)


if __name__ == "__main__":
    main()
