"""Builds each Cython module under csrc/. MCNF_CHECKED=address,undefined adds bounds checks and those sanitizers."""

import gc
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
    "-ffp-contract=off",
    "-fno-trapping-math",
    "-fno-wrapv",
    "-fvisibility=hidden",
    "-Wno-psabi",
    "-Wno-unused-function",
]
ALWAYS_INLINE = "-DCYTHON_INLINE=inline __attribute__((always_inline))"  # lanes must stay in registers
SANITIZERS = [f"-fsanitize={CHECKED}", "-fno-sanitize-recover=all"] if CHECKED else []
NO_SCOPES = "-fno-sanitize-address-use-after-scope"  # Cython's variables last as long as their functions
FLAGS += ["-Og", "-g1", "-D_GLIBCXX_ASSERTIONS", NO_SCOPES] if CHECKED else ["-O3", "-g0", ALWAYS_INLINE]

BUILD = "build/checked" if CHECKED else "build/release"
RUNTIME = "mcnf._core.runtime"  # Cython's support code, which would else be compiled into every module
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": bool(CHECKED),
    "initializedcheck": bool(CHECKED),
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}

# Samplers, tables and the bundler in lanes are built for each instruction set. mcnf._core.simd says which may run.
INSTRUCTION_SETS = {"": (16, [])}  # by suffix: the bytes of a vector, and the flags
if "x86_64" in (os.environ.get("ARCHFLAGS") or sysconfig.get_platform()):
    FLAGS.append("-mpopcnt")  # NumPy needs it too
    INSTRUCTION_SETS["_avx2"] = (32, ["-mavx2"])
    INSTRUCTION_SETS["_avx512"] = (64, ["-mavx512f", "-mavx512vl", "-mavx512dq"])
if CHECKED:  # it runs where it is made, and only in the best set
    offered = {f"-m{flag}" for flag in Path("/proc/cpuinfo").read_text().split()}
    best = [suffix for suffix, (_, flags) in INSTRUCTION_SETS.items() if offered.issuperset(flags)][-1]
    INSTRUCTION_SETS = {best: INSTRUCTION_SETS[best]}
VECTORISED = ("glauber", "coupling", "blocks")  # besides the bundler
# Their vectors repay a checked build the time to optimise.
HOT = ("builder", "bundler", *(module + suffix for module in VECTORISED for suffix in INSTRUCTION_SETS))
LANES = [("float", 4, 8), ("float", 4, 16), ("float", 4, 32), ("double", 8, 16)]  # a type, its bytes, and how many


def extension(source: Path, suffix: str = "") -> Extension:
    name = ".".join(source.relative_to(SOURCES).with_suffix("").parts) + suffix
    return Extension(
        name, [str(source)], depends=[str(source), *SHARED], include_dirs=[str(SOURCES)], language="c++"
    )


def translate(extensions: list[Extension], folder: str, flags: list[str]) -> list[Extension]:
    extensions = cythonize(
        extensions,
        build_dir=f"{BUILD}/{folder}",
        include_path=[str(SOURCES)],
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=RUNTIME,
    )
    for each in extensions:  # only now, since cythonize pools the flags that one source is given
        standard = ["-std=c++17"] if each.language == "c++" else []
        level = ["-O2"] if CHECKED and each.name.rpartition(".")[2].startswith(HOT) else []
        each.extra_compile_args, each.extra_link_args = standard + FLAGS + level + SANITIZERS + flags, SANITIZERS
    return extensions


def variant(module: str, suffix: str, flags: list[str]) -> list[Extension]:
    return translate([extension(SOURCES / f"mcnf/_core/{module}.pyx", suffix)], module + suffix, flags)


gc.set_threshold(200_000)  # Cython makes millions of objects, and would spend a third of its time on collecting
plain = [extension(source) for source in sorted(SOURCES.rglob("*.pyx"))]
modules = translate([Extension(RUNTIME, []), *plain], "cython", [])
for suffix, (vector_bytes, flags) in INSTRUCTION_SETS.items():
    if suffix:
        for module in VECTORISED:
            modules += variant(module, suffix, [*flags, f"-DMCNF_VECTOR_BYTES={vector_bytes}"])
    for lane, lane_bytes, lanes in LANES:
        shape = [f"-DMCNF_LANE={lane}", f"-DMCNF_LANES={lanes}"]
        shape += [f"-DMCNF_VECTOR_BYTES={min(vector_bytes, lane_bytes * lanes)}", "-fno-tree-vectorize"]
        modules += variant("bundler", f"_{lane}s_{lanes}{suffix}", flags + shape)

setup(ext_modules=modules, options={"build": {"build_base": BUILD}, "build_ext": {"parallel": os.cpu_count()}})
