import os

import pytest
from hypothesis import HealthCheck, settings

from mcnf._core import simd
from mcnf.run import Run

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The default of 30 s would steer some runs on a slow machine, or under sanitizers.
Run.__init__.__kwdefaults__["time_limit"] = 600
INSTRUCTION_SETS = simd.AVAILABLE[-1:] if os.environ.get("MCNF_CHECKED") else simd.AVAILABLE  # those that are built


@pytest.fixture
def each_instruction_set():
    """A function that runs a computation once with each instruction set, and returns the results."""

    def run(compute):
        return [simd.select(name) or compute() for name in INSTRUCTION_SETS]

    yield run
    simd.select(simd.AVAILABLE[-1])
