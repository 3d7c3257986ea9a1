"""What LLVM 23 takes gives clang 23's object, links as with lld, and survives `dis`.

By default each processor gets one kernel at one level. WAVESMITH_ALL_KERNELS=1 runs every combination.
"""

import itertools
import os
import random
import re
from pathlib import Path

import pytest
from elf_files import assert_same_image, assert_same_link, assert_same_object

BOTH_WAYS = True
HSA = "amdgcn-amd-amdhsa"


@pytest.fixture
def assemble_both(wavesmith, clang23):
    """Assembles k.s to ours.o and theirs.o, which must be the same."""

    def run(processor, source=None, triple=HSA):
        if source is not None:
            Path("k.s").write_text(source)
        cpu = ["-target-cpu", processor] if processor else []
        clang23("-cc1as", "-triple", triple, *cpu, "-filetype", "obj", "-dwarf-version=5", "k.s", "-o", "theirs.o")
        mcpu = [f"-mcpu={processor}"] if processor else []
        assert wavesmith("cc", "-c", f"--target={triple}", *mcpu, "k.s", "-o", "ours.o").stderr == ""
        assert_same_object("ours.o", "theirs.o")

    return run


def read_cases():
    text = (Path(__file__).parent / "llvm23.s").read_text()
    parts = re.split(r"^//--- (.*)\n", text, flags=re.MULTILINE)
    for heading, source in zip(parts[1::2], parts[2::2], strict=True):
        name, processor, *words = heading.split()
        yield pytest.param(processor, source, words, id=name)


@pytest.mark.parametrize(("processor", "source", "words"), list(read_cases()))
def test_language(wavesmith, llvm, assemble_both, processor, source, words):
    assemble_both(processor, source)
    options = [f"-triple={HSA}", f"-mcpu={processor}", "-dwarf-version=5"]
    listing = wavesmith("mc", *options, "k.s").stdout
    wavesmith("mc", *options, "-filetype=obj", "-o", "listed.o", stdin=listing)
    assert_same_object("listed.o", "theirs.o")
    if "no-dis" not in words:
        wavesmith("as", "-c", "-", "-o", "again.o", stdin=wavesmith("dis", "theirs.o").stdout)
        assert_same_object("again.o", "theirs.o")
    if "no-link" not in words:
        llvm("ld.lld", "-shared", "theirs.o", "-o", "theirs.so")
        wavesmith("as", "--allow-undefined", "theirs.o", "-o", "ours.so")
        assert_same_link("ours.so", "theirs.so")


@pytest.mark.parametrize(
    "architecture", ["amdgpu9.42", "amdgpu9.0a", "amdgpu9.4", "amdgpu11", "amdgpu7", "amdgpu12.01"]
)
def test_a_triple_implies_a_processor(wavesmith, assemble_both, architecture):
    triple = f"{architecture}-amd-amdhsa"
    assemble_both(None, "s_endpgm\n", triple)
    for command in ["as", "-c", f"--triple={triple}"], ["mc", "-filetype=obj", f"-triple={triple}"]:
        wavesmith(*command, "k.s", "-o", "ours.o")
        assert_same_object("ours.o", "theirs.o")


def test_random_preferred_alignments(assemble_both):
    chooser = random.Random(1)
    lines = []
    for i in range(300):
        lines += [f'.section .text.{i // 6}, "ax"', f".prefalign {chooser.randrange(8)}, .Lend{i}, nop", f"f{i}:"]
        lines += chooser.choices(["s_nop 0", ".fill 3, 4, 1", ".fill 9, 4, 2", ".p2align 4", ".p2align 6"], k=i % 5)
        lines.append(f".Lend{i}:")
    assemble_both("gfx942", "\n".join(lines) + "\n")


def test_random_occupancies(assemble_both):
    chooser = random.Random(1)
    choices = [[8, 10, 16], [4, 8, 24], [256, 512, 1536], [4, 10, 16], [512, 800], [8, 16, 106], [0, 16]]
    choices += [[0, *range(1, 120, 7)], [0, *range(1, 600, 11)]]
    calls = (", ".join(str(chooser.choice(values)) for values in choices) for _ in range(1000))
    assemble_both("gfx942", "".join(f".byte occupancy({call})\n" for call in calls))


def test_random_frames(assemble_both):
    chooser = random.Random(1)
    rules = [".cfi_personality 0x1b, p", ".cfi_personality 0x1b, pq", ".cfi_personality 0x9b, p", ".cfi_lsda 0x1b, t"]
    rules += [".cfi_lsda 3, t", ".cfi_signal_frame", ".cfi_return_column 3", ".cfi_undefined 2560"]
    source = ".cfi_sections .eh_frame, .debug_frame\n"
    for _ in range(100):
        start = chooser.choice([".cfi_startproc", ".cfi_startproc simple"])
        source += "\n".join([start, "s_nop 0", *chooser.sample(rules, 2), ".cfi_endproc\n"])
    assemble_both("gfx942", source)


def test_the_frames_of_two_objects_are_linked_as_by_lld(wavesmith, llvm, clang23, root):
    for name in "float", "double":
        options = ["-S", "-O0", "-w", "-x", "hip", "--offload-arch=gfx942", "--cuda-device-only", f"-DELEMENT={name}"]
        clang23(*options, "-nogpuinc", "-nogpulib", root / "tests/kernels/templates.hip", "-o", f"{name}.s")
        wavesmith("as", "-c", f"{name}.s", "-o", f"{name}.o")
    llvm("ld.lld", "-shared", "float.o", "double.o", "-o", "theirs.so")
    wavesmith("as", "float.s", "double.s", "-o", "ours.so")
    assert_same_link("ours.so", "theirs.so")


PROCESSORS = [
    f"gfx{name}"
    for name in ["700", "803", "900", "908", "90a", "942", "950", "1010", "1030", "1100", "1151", "1201", "1250"]
]
KERNELS = ["calls", "tables", "reduce", "formats"]
LEVELS = ["-O2", "-O2 -g", "-O0"]

if os.environ.get("WAVESMITH_ALL_KERNELS"):
    CASES = list(itertools.product(PROCESSORS, KERNELS, LEVELS))
else:
    CASES = list(zip(PROCESSORS, itertools.cycle(KERNELS), itertools.cycle(LEVELS)))


@pytest.mark.parametrize(("processor", "kernel", "level"), CASES)
def test_compiled_kernels(wavesmith, llvm, clang23, assemble_both, root, processor, kernel, level):
    options = ["-S", "-w", "-cl-std=CL2.0", "-nogpulib", f"--target={HSA}", f"-mcpu={processor}", *level.split()]
    clang23(*options, root / f"tests/kernels/{kernel}.cl", "-o", "k.s")
    assemble_both(processor)
    llvm("ld.lld", "-shared", "theirs.o", "-o", "theirs.so")
    assert wavesmith("as", "k.s", "-o", "ours.so").stderr == ""
    assert_same_link("ours.so", "theirs.so")
    source = wavesmith("dis", "theirs.so").stdout
    assert "flip:" not in source
    wavesmith("as", "-", "-o", "again.so", stdin=source)
    assert_same_image("again.so", "theirs.so")
