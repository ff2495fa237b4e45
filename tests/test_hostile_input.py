"""Input that is meant to exhaust memory, in a process that has little."""

import gzip
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or "LD_PRELOAD" in os.environ, reason="needs a plain Linux allocator"
)

PRELUDE = """
import io, resource, sys, warnings, numpy as np, mcnf, mcnf.formats
from decimal import Decimal
def megabytes(name):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(name)) / 1000
def cap(room):
    size = int((megabytes("VmSize") + room) * 1e6)
    resource.setrlimit(resource.RLIMIT_AS, (size, size))
"""


def run(script, *arguments):
    done = subprocess.run([sys.executable, "-c", PRELUDE + script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(call, *arguments):
    return run(f"cap(200)\ntry:\n    {call}\nexcept mcnf.FormulaError as error:\n    print(error)", *arguments)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (r'mcnf.read(io.StringIO("p cnf 1000000000000 1\n1 0\n"))', "limit"),
        (r'mcnf.read(io.StringIO("p cnf 1 1000000000000\n1 0\n"))', "clauses"),
        (r'mcnf.read(io.StringIO("p hs 1000000000000 1\n1\n"), format="pace")', "limit"),
        (r'mcnf.read(io.StringIO("p cnf 1 0\nc p weight 1 1e999999999 0\n"))', "beyond"),
        ('mcnf.Formula([[1]], weights={1: Decimal("1e999999999"), -1: 1})', "beyond"),
        ('mcnf.read(io.StringIO("[" * 10**6), format="hif", problem="hitting-sets")', "nested"),
        ("mcnf.Formula.from_csr([0, 10**12], [0], num_vars=1)", "indptr"),
        ("mcnf.Formula.from_csr([0, 2, 1, 2], [0, 1], num_vars=2)", "indptr"),
        ("mcnf.Formula.from_csr([0, 2], [0, 2**40], num_vars=2)", "indices"),
        ("mcnf.Formula.from_csr([0, 1], [0], num_vars=10**12)", "limit"),
    ],
)
def test_it_is_refused_with_its_cause(call, cause):
    assert cause in refusal(call)


def test_a_decompression_bomb_is_refused_without_being_held(tmp_path):
    (path := tmp_path / "bomb.cnf.gz").write_bytes(gzip.compress(b" " * 2**24) * 80)
    assert "longer than the limit" in refusal("mcnf.read(sys.argv[1])", str(path))


def test_arrays_may_change_after_construction():
    script = """
indptr, indices = np.array([0, 2, 4], np.intc), np.array([0, 1, 1, 2], np.intc)
formula = mcnf.Formula.from_csr(indptr, indices, num_vars=3)
indptr[:], indices[:] = 2**31 - 1, -5
cap(200)
print(mcnf.count(formula).exact)
"""
    assert run(script) == "5\n"


def test_a_failed_allocation_is_a_memory_error():
    script = """
formula = mcnf.independent_sets([(i, j) for i in range(300) for j in range(i) if hash((i, j)) % 40 == 0])
cap(100)
try:
    mcnf.count(formula, epsilon=0, memory_limit=None, threads=1)
except MemoryError:
    print(mcnf.count([[1, 2]]).exact)
"""
    assert run(script) == "3\n"


@pytest.mark.parametrize("call", ["count(lattice", "count(lattice, epsilon=0", "marginals(lattice, tolerance=1e-7"])
def test_the_peak_stays_under_the_memory_limit(call):
    script = f"""
warnings.simplefilter("ignore")
lattice = mcnf.vertex_covers([(x, y) for x in range(1600) for y in (x + 1, x + 40)])
before = megabytes("VmHWM")
mcnf.{call}, memory_limit=4e7, work_limit=6e8, threads=2)
print(megabytes("VmHWM") - before)
"""
    assert float(run(script)) < 40
