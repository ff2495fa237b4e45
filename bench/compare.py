"""Compares mcnf with other counters, each in a subprocess with a time limit, and prints a Markdown table.

    python bench/compare.py [FOLDER] [--seconds 20] [--samplers]

Without a folder of unweighted files, the generated suite is used. Reading is timed on neither side.
"""

from __future__ import annotations

import argparse
import math
import multiprocessing
import time
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from instances import SUITE

import mcnf
from mcnf._core.meter import Meter
from mcnf._core.simplify import drop_subsumed

Lists = list[list[int]]
Counter = Callable[[Lists, int, float], tuple[float, float]]


def canonical(formula: mcnf.Formula) -> tuple[Lists, int]:
    """Positive clauses in which every variable counts: pyapproxmc drops those that are unused or subsumed."""
    if formula._weights is not None or not formula._monotone.satisfiable:
        raise ValueError("the comparison takes unweighted, satisfiable formulas")
    start, members = drop_subsumed(formula._monotone.clauses, True, Meter()).csr()
    used, names = np.unique(members, return_inverse=True)
    return [clause.tolist() for clause in np.split(names + 1, start[1:-1]) if len(clause)], len(used)


def run_mcnf(clauses: Lists, num_vars: int, seconds: float) -> tuple[float, float]:
    bounds = mcnf.count(clauses, time_limit=0.9 * seconds)
    return bounds.log_lower, bounds.log_upper


def run_mcnf_exact(clauses: Lists, num_vars: int, seconds: float) -> tuple[float, float]:
    bounds = mcnf.count(clauses, epsilon=0, time_limit=0.9 * seconds)
    if bounds.exact is None:
        raise TimeoutError
    return bounds.log_estimate, bounds.log_estimate


def run_ganak(clauses: Lists, num_vars: int, seconds: float) -> tuple[float, float]:
    import pyganak

    counter = pyganak.Counter()
    counter.new_vars(num_vars)
    counter.add_clauses(clauses)
    log = math.log(counter.count())
    return log, log


def run_approxmc(clauses: Lists, num_vars: int, seconds: float) -> tuple[float, float]:
    """At its default accuracy, a factor of 1.8 with probability 0.8."""
    import pyapproxmc

    counter = pyapproxmc.Counter()
    counter.add_clauses(clauses)
    cells, hashes = counter.count()
    log = math.log(cells) + hashes * math.log(2)
    return log - math.log(1.8), log + math.log(1.8)


def run_mini_buckets(clauses: Lists, num_vars: int, seconds: float) -> tuple[float, float]:
    """Weighted mini-buckets with i-bound 12. Harris's lower bound is used where it is higher."""
    import pygms
    from pygms.wmb import WMB

    def bound(weight: float) -> float:
        factors = []
        for clause in clauses:
            table = np.ones((2,) * len(clause))
            table[(0,) * len(clause)] = 1e-30
            factors.append(pygms.Factor([pygms.Var(x - 1, 2) for x in clause], table))
        model = pygms.GraphModel(factors)
        order = pygms.eliminationOrder(model, "minwidth")[0]
        buckets = WMB(model, order, iBound=12, weights=weight)
        return float([buckets.msgForward(0.5, 0.1) for _ in range(2)][-1])

    if max(map(len, clauses)) > 20:
        raise MemoryError
    harris = num_vars * math.log(2) + sum(math.log1p(-(2.0 ** -len(clause))) for clause in clauses)
    # Hard zeros would make the lower bound -inf, and the upper one NaN.
    return max(harris, bound(-1.0)), bound(1.0)


COUNTERS: dict[str, Counter] = {
    "mcnf": run_mcnf,
    "mcnf, exact": run_mcnf_exact,
    "pyganak": run_ganak,
    "pyapproxmc": run_approxmc,
    "pyGMs WMB": run_mini_buckets,
}


def _timed(function: Callable[..., Any], arguments: tuple[Any, ...], pipe: Connection) -> None:
    import pyapproxmc  # noqa: F401 (imports are not timed)
    import pyganak  # noqa: F401
    import pygms.wmb  # noqa: F401

    warnings.simplefilter("ignore")
    pipe.send(None)
    start = time.perf_counter()
    try:
        pipe.send((function(*arguments), time.perf_counter() - start))
    except (TimeoutError, MemoryError):
        pipe.send(None)


def in_subprocess(function: Callable[..., Any], *arguments: Any, seconds: float) -> tuple[Any, float] | None:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_timed, args=(function, arguments, theirs))
    process.start()
    theirs.close()
    try:
        ours.recv()
        outcome: tuple[Any, float] | None = ours.recv() if ours.poll(seconds) else None
        return outcome
    finally:
        process.kill()
        process.join()


def compare_counters(formulas: dict[str, Callable[[], mcnf.Formula]], seconds: float) -> None:
    print(f"| Formula | {' | '.join(COUNTERS)} |\n|---|{'--:|' * len(COUNTERS)}")
    for name, make in formulas.items():
        clauses, num_vars = canonical(make())
        found = {
            key: in_subprocess(run, clauses, num_vars, seconds, seconds=seconds) for key, run in COUNTERS.items()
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


def run_unigen(clauses: Lists, size: int) -> int:
    import pyunigen

    sampler = pyunigen.Sampler()
    for clause in clauses:
        sampler.add_clause(clause)
    return len(sampler.sample(num=size)[2])


def run_sample(clauses: Lists, size: int) -> int:
    return len(mcnf.sample(clauses, size))


def compare_samplers(formulas: dict[str, Callable[[], mcnf.Formula]], seconds: float) -> None:
    print("| Formula | mcnf, samples a second | pyunigen |\n|---|--:|--:|")
    for name, make in formulas.items():
        clauses = canonical(make())[0]
        runs = [
            in_subprocess(run, clauses, size, seconds=seconds)
            for run, size in ((run_sample, 10**5), (run_unigen, 100))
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
