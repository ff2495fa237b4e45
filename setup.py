"""Builds each Cython module under csrc/. MCNF_CHECKED=address,undefined adds bounds checks and those sanitizers."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("MCNF_CHECKED")
SOURCES = Path("csrc")
SHARED = sorted(str(path) for suffix in ("pxd", "h") for path in SOURCES.rglob(f"*.{suffix}"))

# Fused multiply-adds would make the SIMD variants disagree in the last bit.
FLAGS = [
    "-std=c++17",
    "-ffp-contract=off",
    "-fno-trapping-math",
    "-fno-wrapv",
    "-fvisibility=hidden",
    "-Wno-psabi",
    "-Wno-unused-function",
]
ALWAYS_INLINE = "-DCYTHON_INLINE=inline __attribute__((always_inline))"  # lanes must stay in registers
SANITIZERS = [f"-fsanitize={CHECKED}", "-fno-sanitize-recover=all"] if CHECKED else []
FLAGS += ["-O1", "-g1", "-D_GLIBCXX_ASSERTIONS"] if CHECKED else ["-O3", "-g0", ALWAYS_INLINE]

BUILD = "build/checked" if CHECKED else "build/release"
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": bool(CHECKED),
    "initializedcheck": bool(CHECKED),
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}

# The sampler, and the bundler in lanes, are built for each instruction set. mcnf._core.simd says which may run.
INSTRUCTION_SETS = {"portable": (16, [])}  # the bytes of a vector, and the flags
if "x86_64" in (os.environ.get("ARCHFLAGS") or sysconfig.get_platform()):
    INSTRUCTION_SETS["avx2"] = (32, ["-mavx2"])
    INSTRUCTION_SETS["avx512"] = (64, ["-mavx512f", "-mavx512vl", "-mavx512dq"])


def translate(sources: list[Path], suffix: str = "", flags: list[str] | None = None) -> list[Extension]:
    extensions = [
        Extension(
            ".".join(source.relative_to(SOURCES).with_suffix("").parts) + suffix,
            [str(source)],
            depends=[str(source), *SHARED],
            include_dirs=[str(SOURCES)],
            language="c++",
        )
        for source in sources
    ]
    extensions = cythonize(
        extensions, build_dir=f"{BUILD}/cython{suffix}", include_path=[str(SOURCES)], compiler_directives=DIRECTIVES
    )
    for extension in extensions:  # only now, since cythonize pools the flags that one source is given
        extension.extra_compile_args, extension.extra_link_args = FLAGS + SANITIZERS + (flags or []), SANITIZERS
    return extensions


modules = translate(sorted(SOURCES.rglob("*.pyx")))
for name, (vector_bytes, flags) in INSTRUCTION_SETS.items():
    if flags:
        shape = [f"-DMCNF_VECTOR_BYTES={vector_bytes}"]
        modules += translate([SOURCES / "mcnf/_core/glauber.pyx"], f"_{name}", [*flags, *shape])
    for lanes in (8, 16, 32):
        shape = [f"-DMCNF_LANES={lanes}", f"-DMCNF_VECTOR_BYTES={min(vector_bytes, 4 * lanes)}"]
        modules += translate(
            [SOURCES / "mcnf/_core/bundler.pyx"], f"_{name}_{lanes}", [*flags, *shape, "-fno-tree-vectorize"]
        )

setup(ext_modules=modules, options={"build": {"build_base": BUILD}, "build_ext": {"parallel": os.cpu_count()}})
