"""Every public function on a small and a large input: `pytest bench`."""

import io
import json

import numpy as np
import pytest
from instances import SUITE, as_lists, grid, regular, regular_clauses, scale_free
from pysat.formula import CNF

import mcnf
from mcnf.problems import PROBLEMS

pytestmark = pytest.mark.filterwarnings("ignore::mcnf.ConvergenceWarning")


def test_small_call(benchmark):
    clauses = (regular_clauses(20, 3, 5)[:30] + 1).tolist()
    assert benchmark(mcnf.count, clauses).exact


@pytest.mark.parametrize("name", list(SUITE)[:6])
def test_exact(benchmark, name):
    assert benchmark(mcnf.count, SUITE[name](), epsilon=0).exact


@pytest.mark.parametrize("name", list(SUITE)[6:-1])
def test_bounds(benchmark, name):
    assert benchmark(mcnf.count, SUITE[name](), epsilon=0.2).converged


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("size", [100, 100_000])
@pytest.mark.parametrize("job", ["count", "depth", "marginals", "one marginal", "sample", "write"])
def test_by_size(benchmark, job, size, weighted):
    formula = regular(size, 3, 3, weighted)
    jobs = {
        "count": lambda: mcnf.count(formula, epsilon=np.expm1(size * 1e-3)).converged,
        "depth": lambda: mcnf.count(formula, depth=2).work,
        "marginals": lambda: mcnf.marginals(formula, tolerance=0.05).converged,
        "one marginal": lambda: mcnf.marginals(formula, [0], tolerance=0.01).converged,
        "sample": lambda: mcnf.sample(formula, 512).any(),
        "write": lambda: mcnf.write(formula, stream := io.BytesIO()) or stream.tell(),
    }
    assert benchmark(jobs[job])


@pytest.mark.parametrize("size", [100, 20_000])
def test_probability(benchmark, size):
    terms, chances = regular_clauses(size, 3, 6).tolist(), dict(enumerate(np.linspace(0.001, 0.02, size).tolist()))
    assert benchmark(mcnf.probability, terms, chances, epsilon=1e-3).converged


def test_sampling_matchings(benchmark):
    assert benchmark(mcnf.sample, mcnf.matchings(grid(60)), 1024).any()


def test_estimate(benchmark):
    assert benchmark(mcnf.estimate, SUITE["k3-d6-1200"]()).converged


def test_estimate_among_cliques(benchmark):
    assert benchmark(mcnf.estimate, mcnf.matchings(scale_free(1000))).converged


def test_computation_tree(benchmark):
    assert benchmark(mcnf.ComputationTree, SUITE["k3-d6-1200"](), 0, 5).num_nodes


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("side", [5, 500])
def test_problems(benchmark, problem, side):
    assert benchmark(PROBLEMS[problem], grid(side)).num_clauses


def lines(rows, end=""):
    return "".join(f"{' '.join(map(str, row))}{end}\n" for row in rows)


@pytest.fixture(scope="module")
def files():
    size = 200_000
    edges = np.unique(np.sort(scale_free(size) + 1, axis=1), axis=0).tolist()
    neighbours = [[] for _ in range(size)]
    for a, b in edges:
        neighbours[a - 1].append(b)
        neighbours[b - 1].append(a)
    incidences = [{"edge": e, "node": v} for e, edge in enumerate(edges[:50_000]) for v in edge]
    return {
        "cnf": f"p cnf {size} {len(edges)}\n{lines(edges, ' 0')}",
        "pace": f"p td {size} {len(edges)}\n{lines(edges)}",
        "hmetis": f"{len(edges)} {size}\n{lines(edges)}",
        "metis": f"{size} {len(edges)}\n{lines(neighbours)}",
        "sets": lines(edges),
        "hif": json.dumps({"incidences": incidences}),
    }


@pytest.mark.benchmark(group="reading")
@pytest.mark.parametrize("reader", ["pysat", "cnf", "pace", "hmetis", "metis", "sets", "hif"])
def test_reading(benchmark, files, tmp_path, reader):
    """The numeric files hold the same graph in about the same number of bytes."""
    path = tmp_path / "input"
    benchmark.extra_info["bytes"] = path.write_text(files.get(reader, files["cnf"]))
    if reader == "pysat":
        assert benchmark(CNF, from_file=str(path)).clauses
    else:
        problem = None if reader == "cnf" else "vertex-covers"
        assert benchmark(mcnf.read, path, format=reader, problem=problem).num_clauses


def test_from_lists(benchmark):
    assert benchmark(mcnf.Formula, as_lists(regular(100_000, 3, 6))).num_clauses
