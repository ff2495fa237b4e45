"""How late each function returns after its time limit or Ctrl-C, and whether repeated calls leak."""

import contextlib
import os
import resource
import signal
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from instances import grid, regular

import mcnf

DELAYS = (0.05, 0.15, 0.4, 0.9, 2.0)


def lateness(call: Callable[..., object], delay: float, interrupt: bool) -> float:
    timer = threading.Timer(delay if interrupt else 1e6, os.kill, (os.getpid(), signal.SIGINT))
    start = time.perf_counter()
    timer.start()
    with contextlib.suppress(KeyboardInterrupt, mcnf.SamplingError, TimeoutError, MemoryError):
        try:
            call(time_limit=None if interrupt else delay)
        finally:
            timer.cancel()
    return time.perf_counter() - start - delay


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def main() -> None:
    edge, large, lattice = regular(1200, 3, 6), regular(10**6, 3, 6), mcnf.vertex_covers(grid(28))
    dominating, huge = mcnf.dominating_sets(grid(28)), mcnf.vertex_covers(grid(700))
    calls: dict[str, Callable[..., object]] = {
        "count": lambda **limit: mcnf.count(edge, **limit),
        "count, large": lambda **limit: mcnf.count(large, **limit),
        "hybrid": lambda **limit: mcnf.count(dominating, epsilon=1e-6, **limit),
        "slabs": lambda **limit: mcnf.count(huge, **limit),
        "exact": lambda **limit: mcnf.count(lattice, epsilon=0, **limit),
        "depth": lambda **limit: mcnf.count(edge, depth=30, **limit),
        "tree": lambda **limit: mcnf.ComputationTree(edge, 0, 30, **limit),
        "marginals, large": lambda **limit: mcnf.marginals(large, **limit),
        "estimate, large": lambda **limit: mcnf.estimate(large, **limit),
        "sample, large": lambda **limit: mcnf.sample(large, 600, **limit),
    }
    for name, function in calls.items():
        late = [max(lateness(function, delay, interrupt) for delay in DELAYS) for interrupt in (False, True)]
        print(f"{name:18} at worst {late[0]:.3f} s after the time limit, {late[1]:.3f} s after Ctrl-C", flush=True)
    small, sizes = regular(30, 3, 3), []
    for _ in range(2):
        for call in range(5000):
            mcnf.count(small, epsilon=0.1, method="decay" if call % 2 else "auto")
            mcnf.sample(small, 10)
        sizes.append(resident_megabytes())
    print(f"memory grew by {sizes[1] - sizes[0]:.2f} MB over the second 10,000 of 20,000 calls")


if __name__ == "__main__":
    warnings.simplefilter("ignore", mcnf.ConvergenceWarning)
    main()
