"""The instruction set that vector kernels use. Every choice gives the same bits."""

from importlib import import_module

cdef extern from "intrinsics.h":
    int mcnf_best_simd()

AVAILABLE = ("portable", "avx2", "avx512")[:mcnf_best_simd() + 1]

cdef int level = mcnf_best_simd()


def select(name):
    """Use one of AVAILABLE from now on, in the whole process. The last is the default."""
    global level
    level = AVAILABLE.index(name)


def load(name):
    """The selected build of a module of this package."""
    return import_module(f"mcnf._core.{name}_{AVAILABLE[level]}" if level else f"mcnf._core.{name}")
