"""The compiled kernels on which the checker is measured: many sources, each with several sets of options."""

import hashlib
import itertools
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from corpus import LIBCLC, variant

TEST_KERNELS = Path(__file__).resolve().parent.parent / "tests/kernels"
VARIANT_COUNT = 8
LLVM23 = Path(os.environ.get("WAVESMITH_LLVM23", TEST_KERNELS.parent.parent / "build-llvm23"))
COMPILERS = {22: "clang-22", 23: str(LLVM23 / "bin/clang-23")}

# kernels.cl has a matrix instruction of RDNA 4 for every processor but gfx942.
VARIANT_HEADER = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#if !defined __gfx1201__ || !__has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
#define __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c) (convert_float8(a * b) + c)
#endif
"""


@dataclass(frozen=True)
class Mode:
    """A way to compile for a processor."""

    target_suffix: str = ""
    feature: str = ""  # As -mattr takes it.
    is_expert: bool = False  # In expert scheduling mode.


@dataclass(frozen=True)
class Compiled:
    path: Path
    options: tuple[str, ...]  # For `wavesmith check`.


def modes_of(processor: str, version: int) -> list[Mode]:
    expert = [Mode(is_expert=True)] if version > 22 and processor.startswith("gfx12") else []
    if processor.startswith("gfx9"):
        return [Mode(), Mode(":xnack-"), Mode(":xnack+")]
    if processor == "gfx1250":
        return [Mode(), *expert]
    halves = [] if processor.startswith("gfx10") else [Mode(feature="+real-true16"), Mode(feature="-real-true16")]
    return [Mode(), Mode(feature="+wavefrontsize64"), Mode(feature="+cumode"), *halves, *expert]


def compile_once(
    version: int, processor: str, mode: Mode, level: str, name: str, source: str, folder: Path
) -> Compiled:
    command = [COMPILERS[version], "-x", "cl", "-cl-std=CL2.0", level, "-S", "-w", "-target", "amdgcn-amd-amdhsa"]
    command += ["-nogpulib", f"-mcpu={processor}{mode.target_suffix}"]
    if mode.is_expert:
        command += ["-mllvm", "-amdgpu-expert-scheduling-mode"]
    if mode.feature == "+wavefrontsize64":
        command += ["-mwavefrontsize64"]
    elif mode.feature:
        command += ["-Xclang", "-target-feature", "-Xclang", mode.feature]
    if "common.clh" not in source:
        command += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", LIBCLC]
    digest = hashlib.sha256(repr((command, source)).encode()).hexdigest()[:8]
    path = folder / f"{processor}-{name}{level}-{digest}.s"
    if not path.exists():
        subprocess.run([*command, f"-I{TEST_KERNELS}", "-o", path, "-"], input=source, text=True, check=True)
    return Compiled(path, (f"-mattr={mode.feature}",) if mode.feature else ())


def compiled_for(processor: str, folder: Path, first_variant: int, version: int = 22) -> list[Compiled]:
    """Each test kernel twice and some variants of kernels.cl, which take the modes and the -O levels in turn."""
    tests = [(path.stem, path.read_text()) for path in sorted(TEST_KERNELS.glob("*.cl"))]
    numbers = range(first_variant, first_variant + VARIANT_COUNT)
    sources = [*tests, *((f"variant{n}", VARIANT_HEADER + variant(n)) for n in numbers), *reversed(tests)]
    levels = ["-O2", "-O3", "-O1", "-O2", "-Os", "-O3", "-O2"]
    choices = zip(sources, itertools.cycle(modes_of(processor, version)), itertools.cycle(levels))
    kernels = [compile_once(version, processor, mode, level, *source, folder) for source, mode, level in choices]
    unoptimised = [source for source in tests if source[0] in ("calls", "reduce")]
    return kernels + [compile_once(version, processor, Mode(), "-O0", *source, folder) for source in unoptimised]
