"""Builds each Cython module under csrc/. MCNF_CHECKED=1 adds bounds checks and sanitizers."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("MCNF_CHECKED") == "1"
SOURCES = Path("csrc")
SHARED = sorted(str(path) for suffix in ("pxd", "h") for path in SOURCES.rglob(f"*.{suffix}"))

# Fused multiply-adds would make the SIMD variants disagree in the last bit.
FLAGS = [
    "-std=c++17",
    "-ffp-contract=off",
    "-fno-trapping-math",
    "-fno-wrapv",
    "-Wno-psabi",
    "-Wno-unused-function",
]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if CHECKED else []
FLAGS += ["-O1", "-g1", "-D_GLIBCXX_ASSERTIONS"] if CHECKED else ["-O3", "-g0"]

extensions = [
    Extension(
        ".".join(source.relative_to(SOURCES).with_suffix("").parts),
        [str(source)],
        depends=[str(source), *SHARED],
        include_dirs=[str(SOURCES)],
        language="c++",
        extra_compile_args=FLAGS + SANITIZERS,
        extra_link_args=SANITIZERS,
    )
    for source in sorted(SOURCES.rglob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/checked" if CHECKED else "build/release",
        include_path=[str(SOURCES)],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    options={
        "build": {"build_base": "build/checked" if CHECKED else "build/release"},
        "build_ext": {"parallel": os.cpu_count()},
    },
)
