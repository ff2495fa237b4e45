import os

import pytest
from hypothesis import HealthCheck, settings

from mcnf._core import simd
from mcnf.run import Run

# Sanitizers are several times slower, so they get fewer of a test's examples and seeds than the release build.
IS_CHECKED = bool(os.environ.get("MCNF_CHECKED"))
CHECKED_SEEDS = 16

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100 if IS_CHECKED else 200,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The default of 30 s would steer some runs on a slow machine, or under sanitizers.
Run.__init__.__kwdefaults__["time_limit"] = 600
INSTRUCTION_SETS = simd.AVAILABLE[-1:] if IS_CHECKED else simd.AVAILABLE  # those that are built


def pytest_collection_modifyitems(items):
    if IS_CHECKED:
        seeds = [item.callspec.params.get("seed", 0) if hasattr(item, "callspec") else 0 for item in items]
        items[:] = [item for item, seed in zip(items, seeds, strict=True) if seed < CHECKED_SEEDS]


@pytest.fixture
def each_instruction_set():
    """A function that runs a computation once with each instruction set, and returns the results."""

    def run(compute):
        return [simd.select(name) or compute() for name in INSTRUCTION_SETS]

    yield run
    simd.select(simd.AVAILABLE[-1])
