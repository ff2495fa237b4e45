# /// script
# requires-python = "==3.13.*"
# dependencies = ["numpy", "pyapproxmc", "pyganak", "pyGMs", "pyunigen"]
# ///
"""What compare.py times, one job in each process. pyganak needs Python 3.13, so the peers have their own."""

import math
import sys
import time
import warnings
from importlib import import_module
from multiprocessing.connection import Connection

import numpy as np

type Lists = list[list[int]]


def run_mcnf(clauses: Lists, num_vars: int, seconds: float) -> tuple[float, float]:
    import mcnf

    bounds = mcnf.count(clauses, time_limit=0.9 * seconds)
    return bounds.log_lower, bounds.log_upper


def run_mcnf_exact(clauses: Lists, num_vars: int, seconds: float) -> tuple[float, float]:
    import mcnf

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


def run_unigen(clauses: Lists, size: int) -> int:
    import pyunigen

    sampler = pyunigen.Sampler()
    for clause in clauses:
        sampler.add_clause(clause)
    return len(sampler.sample(num=size)[2])


def run_sample(clauses: Lists, size: int) -> int:
    from mcnf import sample

    return len(sample(clauses, size))


def serve(pipe: Connection) -> None:
    """Says when it starts, and then sends the result and the seconds. Imports are not timed."""
    module, name, arguments = pipe.recv()
    warnings.simplefilter("ignore")
    import_module(module)
    pipe.send(None)
    start = time.perf_counter()
    try:
        pipe.send((globals()[name](*arguments), time.perf_counter() - start))
    except (TimeoutError, MemoryError):
        pipe.send(None)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
