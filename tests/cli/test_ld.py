"""`ld` against ld.lld."""

import re
from pathlib import Path

import pytest
from elf_files import assert_same_link
from gpu_files import assembled, compiled, kernel_source, put

SHARED = """
.section .shared,"axG",@progbits,shared,comdat
.weak shared
.hidden shared
shared: .cfi_startproc
s_nop {0}
.cfi_endproc
.section .strings,"aMS",@progbits,1
.Ltext: .asciz "both"
.Lown: .asciz "own {0}"
.data
.p2align {0}
local: .quad local, .Ltext, .Lown + 1, shared, weak, common, other{1}
.globl other{0}
other{0}: .byte {0}
.weak weak
.comm common, 8 * {0}, 1 << (5 - {0})
.bss
.zero {0}
"""


@pytest.fixture
def objects():
    """Two sources that share a group, strings and symbols."""
    return [put(f"{n}.o", assembled(kernel_source(f"k{n}") + SHARED.format(n, 7 - n), "gfx900")) for n in (3, 4)]


@pytest.mark.parametrize(
    "options",
    [
        "-shared",
        "-flavor gnu -m elf64_amdgpu --shared -z defs -O1 -L. --threads=1",
        "-Bshareable --build-id=0x1234abcd",
    ],
)
def test_shared(wavesmith, llvm, objects, options):
    Path("arguments").write_text(" ".join(objects))
    llvm("ld.lld", *options.split(), "@arguments", "-o", "theirs")
    assert wavesmith("ld", *options.split(), "@arguments").stderr == ""
    assert_same_link("a.out", "theirs")


@pytest.mark.parametrize(
    ("options", "status"), [("", 0), ("--no-undefined", 1), ("-z defs", 1), ("--no-undefined -z undefs", 0)]
)
def test_undefined_symbols(wavesmith, llvm, objects, options, status):
    llvm("ld.lld", "-shared", *options.split(), objects[0], status=status)
    assert (
        "undefined symbol 'other4'" in wavesmith("ld", "-shared", *options.split(), objects[0], status=status).stderr
    ) == bool(status)


def symbols(llvm, path):
    """But for the labels of strings, which lld merges at once and we leave to the last link."""
    return sorted(line for line in llvm("llvm-nm", "--print-size", path).stdout.splitlines() if " .L" not in line)


def assert_partial_link_changes_nothing(wavesmith, llvm, inputs):
    """lld must make the same of our object as of its inputs."""
    wavesmith("ld", "-r", *inputs, "-o", "ours.o")
    llvm("ld.lld", "-r", *inputs, "-o", "theirs.o")
    assert symbols(llvm, "ours.o") == symbols(llvm, "theirs.o")
    llvm("ld.lld", "-shared", "ours.o", "-o", "ours")
    llvm("ld.lld", "-shared", *inputs, "-o", "theirs")
    assert_same_link("ours", "theirs")


@pytest.mark.parametrize("count", [1, 2])
def test_partial_link(wavesmith, llvm, objects, count):
    assert_partial_link_changes_nothing(wavesmith, llvm, objects[:count])


def test_the_frame_of_a_dropped_function_covers_nothing(wavesmith, llvm, objects):
    wavesmith("ld", "-r", *objects, "-o", "part.o")
    wavesmith("ld", "-shared", "part.o")
    ranges = re.findall(r"pc=(\w+)\.\.\.(\w+)", llvm("llvm-dwarfdump", "--eh-frame", "a.out").stdout)
    assert sum(int(end, 16) - int(start, 16) for start, end in ranges) == 4


def test_partial_link_keeps_groups_for_a_later_link(wavesmith, objects):
    wavesmith("ld", "-r", objects[0], "-o", "part.o")
    wavesmith("ld", "-shared", objects[1], "part.o", "-o", "ours")
    wavesmith("ld", "-shared", *reversed(objects), "-o", "direct")
    assert_same_link("ours", "direct")


def test_partial_link_of_compiled_code_keeps_its_debug_lines(wavesmith, llvm):
    inputs = [put(f"{name}.o", assembled(compiled(name, "gfx942", "-g"), "gfx942")) for name in ("calls", "tables")]
    assert_partial_link_changes_nothing(wavesmith, llvm, inputs)
    wavesmith("ld", "-shared", "ours.o")
    assert_same_link("a.out", "theirs")


def test_cc_links_sources_and_objects_partially(wavesmith, llvm, objects):
    put("k.s", kernel_source("k"))
    wavesmith("cc", "-mcpu=gfx900", "-r", "k.s", *objects, "-o", "all.o")
    assert {"k.kd", "k3.kd", "k4.kd"} <= set(llvm("llvm-nm", "all.o").stdout.split())


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("3.o", 2, "give either -shared"),
        ("-shared -r 3.o", 2, "give either -shared"),
        ("-shared", 2, "no input files"),
        ("-shared -z now 3.o", 2, "unknown option '-z now'"),
        ("-shared /bin/sh", 2, "is no relocatable object for amdgcn"),
        ("-r --build-id 3.o", 2, "takes no build id"),
        ("-r 3.o 3.o", 1, "duplicate symbol 'k3'"),
        ("-r --max-section-size=100 3.o 4.o", 1, "past its limit of 200 bytes"),
        ("-r 3.o -o 3.o", 1, "also an input"),
    ],
)
def test_refusals(wavesmith, objects, arguments, status, message):
    assert message in wavesmith("ld", *arguments.split(), status=status).stderr
    assert not Path("a.out").exists()
