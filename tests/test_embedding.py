"""mcnf as a guest in another program. Waiting times are loose here; bench/latency.py measures them."""

import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import partial

import pytest
from distributed import Client, LocalCluster
from generators import FANO, bipartite, grid, regular

import mcnf

HARD = mcnf.Formula(regular(600, 3, 6))
FROZEN = mcnf.Formula(regular(300, 2, 30))
ENDLESS = {
    "count": lambda **limits: mcnf.count(HARD, **limits),
    "exact": lambda **limits: mcnf.count(HARD, epsilon=0, **limits),
    "depth": lambda **limits: mcnf.count(HARD, depth=50, **limits),
    "probability": lambda **limits: mcnf.probability(regular(600, 3, 6), 0.2, epsilon=1e-11, **limits),
    "marginals": lambda **limits: mcnf.marginals(HARD, **limits),
    "estimate": lambda **limits: mcnf.estimate(HARD, epsilon=1e-7, **limits),
}
quiet = pytest.mark.filterwarnings("ignore::mcnf.ConvergenceWarning")


def repeatable(**options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return replace(mcnf.count(HARD, work_limit=4e8, **options), seconds=0)


@pytest.mark.parametrize("name", ENDLESS)
@pytest.mark.parametrize("seconds", [0, 0.1])
def test_a_time_limit_gives_a_result_and_one_warning(name, seconds):
    with pytest.warns(mcnf.ConvergenceWarning) as caught:
        result = ENDLESS[name](time_limit=seconds)
    assert (result.converged, result.status, len(caught)) == (False, "time_limit", 1)
    assert caught[0].filename == __file__


@quiet
@pytest.mark.parametrize("name", ENDLESS)
def test_a_call_in_a_worker_thread_can_be_cancelled(name):
    cancel = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(ENDLESS[name], time_limit=None, cancel=cancel)
        time.sleep(0.1)
        cancel.set()
        assert future.result(timeout=20).status == "cancelled"


@quiet
def test_no_thread_waits_while_a_refinement_is_paused():
    threads, formula = threading.active_count(), mcnf.independent_sets(grid(40))
    counts = [threading.active_count() for _ in mcnf.refine(formula, work_limit=3e7, threads=3)]
    assert len(counts) > 2
    assert set(counts) == {threads}


@pytest.mark.parametrize(
    "call",
    [
        *ENDLESS.values(),
        partial(mcnf.sample, FROZEN, 2000),
        partial(mcnf.sample, FROZEN, 2000, exact=False, sweeps=10**9),
    ],
)
def test_ctrl_c_raises_and_leaves_nothing_behind(call):
    threads, handler = threading.active_count(), signal.getsignal(signal.SIGINT)
    timer = threading.Timer(0.15, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        call(threads=3)
    timer.join()
    assert (threading.active_count(), signal.getsignal(signal.SIGINT)) == (threads, handler)
    assert mcnf.count(FANO).exact == 64


@quiet
def test_concurrent_calls_on_one_formula_agree_and_print_nothing(capfd):
    with ThreadPoolExecutor(4) as pool:
        results = set(pool.map(lambda _: mcnf.count(HARD, work_limit=2e7).log_upper, range(8)))
    assert len(results) == 1
    assert capfd.readouterr() == ("", "")


def test_everything_pickles():
    bounds, error = pickle.loads(pickle.dumps((mcnf.count(FANO), mcnf.ParseError("bad", 3))))
    assert (bounds.exact, error.line, str(error)) == (64, 3, "line 3: bad")
    for result in (mcnf.marginals(FANO), mcnf.estimate(FANO), mcnf.matchings(FANO), mcnf.theory.regime(FANO)):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


class CountingPool(ProcessPoolExecutor):
    tasks = copies = 0
    kernels = frozenset()

    def submit(self, function, name, payload, task, deadline):
        kernel = task.args[0]
        self.kernels |= {getattr(kernel, "func", type(kernel)).__name__}
        self.tasks += 1
        self.copies += payload is not None
        return super().submit(function, name, payload, task, deadline)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_process_pool_gives_the_same_bits(start):
    with CountingPool(2, multiprocessing.get_context(start)) as pool:
        assert repeatable(executor=pool, method="decay") == repeatable(method="decay")
    assert 1 <= pool.copies <= 5 < pool.tasks / 10


def test_a_process_pool_takes_the_bethe_bounds_too():
    formula, epsilon = mcnf.Formula(regular(40_000, 3, 3)), 1.5
    with CountingPool(2, multiprocessing.get_context("spawn")) as pool:
        remote = mcnf.count(formula, epsilon=epsilon, executor=pool)
    assert replace(remote, seconds=0) == replace(mcnf.count(formula, epsilon=epsilon), seconds=0)
    assert "_grow_copses" in pool.kernels


def test_slacks_and_trials_give_the_same_bits_on_threads_and_in_a_pool():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for formula in mcnf.Formula(regular(930, 10, 5)), mcnf.vertex_covers(bipartite(235, 1106, 4)):
            ways = {"threads": 1}, {"threads": 3}, {"executor": pool}
            assert len({replace(mcnf.count(formula, epsilon=2e-7, **way), seconds=0) for way in ways}) == 1


class DyingPool(CountingPool):
    """A worker that is killed at a random moment may be sending a result, and the pool then waits for ever."""

    def submit(self, *task):
        if self.tasks == 5:
            return ProcessPoolExecutor.submit(self, os._exit, 1)
        return super().submit(*task)


def test_a_dead_worker_is_an_error():
    with DyingPool(2, multiprocessing.get_context("spawn")) as pool, pytest.raises(BrokenProcessPool):
        mcnf.count(HARD, executor=pool)


def test_dask_gives_the_same_bits_even_if_a_worker_is_killed():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(silence_logs=50, **options) as cluster, Client(cluster) as client:
        executor, expected = client.get_executor(), repeatable()
        assert repeatable(executor=executor) == expected
        timer = threading.Timer(0.2, os.kill, (min(client.run(os.getpid).values()), signal.SIGKILL))
        timer.start()
        assert repeatable(executor=executor) == expected
        timer.join()


@quiet
def test_calls_leave_no_cycles_that_would_hold_memory():
    calls = [
        lambda: mcnf.count(HARD, work_limit=3e7),
        lambda: mcnf.count(HARD, epsilon=0, memory_limit=1e6, work_limit=1e7),
    ]
    gc.collect()
    gc.disable()
    try:
        for call in calls:
            call()
        assert not [
            each for each in gc.get_objects() if type(each).__name__ in ("Planner", "Compiler", "Workshop", "Crown")
        ]
    finally:
        gc.enable()


def test_importing_leaves_the_slow_modules_for_later():
    loaded = subprocess.check_output([sys.executable, "-c", "import mcnf, sys; print(*sys.modules)"], text=True)
    assert "mcnf.counting" in loaded.split()
    assert not {"concurrent.futures", "matplotlib", "mcnf.theory", "tqdm", "xopen"} & set(loaded.split())
