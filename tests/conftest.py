import pytest
from hypothesis import HealthCheck, settings

from mcnf._core import simd

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def each_instruction_set():
    """A function that runs a computation once with each instruction set, and returns the results."""

    def run(compute):
        return [simd.select(name) or compute() for name in simd.AVAILABLE]

    yield run
    simd.select(simd.AVAILABLE[-1])
