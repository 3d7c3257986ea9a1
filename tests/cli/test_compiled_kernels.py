"""clang's output for tests/kernels gives LLVM's object and lld's loaded image.

By default each processor gets one kernel at one level. WAVESMITH_ALL_KERNELS=1 runs every combination.
"""

import itertools
import os

import pytest
from elf_files import assert_same_link, assert_same_object
from raw_code import AS_LLVM22

BOTH_WAYS = True
PROCESSORS = [
    f"gfx{name}"
    for name in ["700", "803", "900", "908", "90a", "942", "950", "1010", "1030", "1100", "1151", "1201", "1250"]
]
KERNELS = ["calls", "tables", "reduce", "formats", "math"]
LEVELS = ["-O2", "-O2 -g", "-O0"]
LIBCLC = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", "/usr/lib/clc/amdgcn-amd-amdhsa.bc"]

if os.environ.get("WAVESMITH_ALL_KERNELS"):
    CASES = list(itertools.product(PROCESSORS, KERNELS, LEVELS))
else:
    CASES = list(zip(PROCESSORS, itertools.cycle(KERNELS), itertools.cycle(LEVELS)))


@pytest.fixture
def compile_kernel(llvm, root):
    def run(triple, processor, kernel, level):
        options = ["-S", "-w", "-cl-std=CL2.0", "-nogpulib", *level.split(), *(LIBCLC if kernel == "math" else [])]
        source = root / f"tests/kernels/{kernel}.cl"
        llvm("clang", f"--target={triple}", f"-mcpu={processor}", *options, source, "-o", "k.s")
        llvm("llvm-mc", f"-triple={triple}", f"-mcpu={processor}", "-filetype=obj", "k.s", "-o", "theirs.o")

    return run


@pytest.mark.parametrize(("processor", "kernel", "level"), CASES)
def test_object_and_loaded_image(wavesmith, llvm, compile_kernel, processor, kernel, level):
    compile_kernel("amdgcn-amd-amdhsa", processor, kernel, level)
    assert wavesmith("as", AS_LLVM22, "-c", "k.s", "-o", "ours.o").stderr == ""
    assert_same_object("ours.o", "theirs.o")
    llvm("ld.lld", "-shared", "theirs.o", "-o", "theirs.so")
    wavesmith("as", AS_LLVM22, "k.s", "-o", "ours.so")
    assert_same_link("ours.so", "theirs.so")


@pytest.mark.parametrize(("triple", "processor"), [("amdgcn-amd-amdpal", "gfx1030"), ("amdgcn-mesa-mesa3d", "gfx900")])
def test_other_operating_systems(wavesmith, compile_kernel, triple, processor):
    compile_kernel(triple, processor, "calls", "-O2")
    wavesmith("as", AS_LLVM22, "-c", f"--triple={triple}", f"-mcpu={processor}", "k.s", "-o", "ours.o")
    assert_same_object("ours.o", "theirs.o")


def test_templates_in_two_objects_are_linked_once(wavesmith, llvm, root):
    for name in "float", "double":
        options = ["-S", "-O2", "-w", "-x", "hip", "--offload-arch=gfx942", "--cuda-device-only", f"-DELEMENT={name}"]
        llvm("clang", *options, "-nogpuinc", "-nogpulib", root / "tests/kernels/templates.hip", "-o", f"{name}.s")
        llvm("llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", f"{name}.s", "-o", f"{name}.o")
    wavesmith("as", "-c", "float.s", "-o", "ours.o")
    assert_same_object("ours.o", "float.o")
    llvm("ld.lld", "-shared", "float.o", "double.o", "-o", "theirs.so")
    wavesmith("as", "float.s", "double.s", "-o", "ours.so")
    assert_same_link("ours.so", "theirs.so")
