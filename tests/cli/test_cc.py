"""`cc` against clang, on the command lines that real builds use."""

import os
import re
import shlex
from pathlib import Path

import pytest
from elf_files import Elf, assert_same_link, assert_same_object

KERNEL = """\
.include "sizes.inc"
.ifndef tile
.set tile, 1
.endif
.globl k
.p2align 8
.type k, @function
k:  s_mov_b32 s0, tile * width
    s_endpgm
.rodata
.p2align 6
.macro descriptor more:vararg
.amdhsa_kernel k
.amdhsa_next_free_vgpr 32
.amdhsa_next_free_sgpr 8
\\more
.end_amdhsa_kernel
.endm
.if .amdgcn.gfx_generation_number == 9
descriptor .amdhsa_accum_offset 16
.else
descriptor
.endif
"""
HSA = "-x assembler -target amdgcn-amd-amdhsa -I include"


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    Path("include").mkdir()
    Path("include/sizes.inc").write_text(".set width, 100\n")
    Path("k.s").write_text(KERNEL)
    Path("other.s").write_text(".data\n.quad k\n")
    Path("halves.s").write_text("v_add_f16 v1.h, v2.l, v3.h\n")
    Path("arguments").write_text("-mcpu=gfx1100 '-mwavefrontsize64'\n-c k.s\n")


@pytest.fixture
def both(wavesmith, llvm):
    """Runs clang, moves its output to `theirs`, and runs cc, which must print nothing."""

    def run(line, output, stdin=KERNEL):
        llvm("clang", *shlex.split(line), stdin=stdin)
        os.rename(output, "theirs")
        result = wavesmith("cc", *shlex.split(line), stdin=stdin)
        assert result.stdout + result.stderr == ""
        return output, "theirs"

    return run


@pytest.mark.parametrize(
    "line",
    [
        f"{HSA} -mcpu=gfx942 -c k.s",
        f"{HSA} -mcpu=gfx90a:sramecc+:xnack- -mcode-object-version=4 -mwavefrontsize64 -c -o k.o k.s",
        f"{HSA} -mcpu=gfx90a -mcode-object-version=5 -mno-wavefrontsize64 -mtgsplit -c k.s",
        f"{HSA} -mcpu=gfx1100 -mwavefrontsize64 -mcumode -c k.s",
        f"{HSA} -mcpu=gfx1100 -mwavefrontsize64 -mno-wavefrontsize64 -mcumode -mno-cumode -c k.s",
        f"{HSA} -mcpu=gfx1201 -Wa,-defsym,tile=0x20 -Wa,-defsym,unused=-1 -c - -o k.o",
        f"{HSA} -mcpu=fiji '' -c k.s '' -MD -MF k.d",
        f"{HSA} -mcpu=gfx1201 -Xclangas -target-feature -Xclangas +real-true16 -c halves.s -o k.o",
        f"{HSA} -mcpu=gfx1030 -O3 -fPIC -DNDEBUG -Dtile=7 -Wextra -g -g0 -c k.s",
        f"{HSA} @arguments",
        "--target=amdgcn-amdhsa -mcpu=gfx1030 -Iinclude -c k.s",
        "-target amdgcn--amdhsa -mcpu=gfx1030 -Wa,-I,include -mllvm --amdhsa-code-object-version=5 -c k.s",
    ],
)
def test_assembling(both, line):
    assert_same_object(*both(line, "k.o"))


@pytest.mark.parametrize("option", ["-g", "-gdwarf-4"])
def test_debug_lines(both, llvm, option):
    ours, theirs = both(f"{HSA} -mcpu=gfx1100 {option} -c k.s", "k.o")
    tables = [llvm("llvm-dwarfdump", "--debug-line", path).stdout.split("\n", 1)[1] for path in (ours, theirs)]
    assert tables[0] == tables[1]
    assert "is_stmt" in tables[0]


def test_assembling_and_linking(both):
    assert_same_link(*both(f"{HSA} -mcpu=gfx1100 -", "a.out"))
    assert_same_link(*both(f"{HSA} -mcpu=gfx1100 k.s other.s -o k.co", "k.co"))


@pytest.mark.parametrize("option", ["", "-Xlinker --build-id=0x12345678", "-Wl,--build-id=none,--no-undefined"])
def test_linking(both, wavesmith, option):
    wavesmith("cc", *HSA.split(), "-mcpu=gfx942", "-c", "k.s", "other.s")
    Path("objects").write_text("k.o other.o")
    assert_same_link(*both(f"--target=amdgcn-amdhsa {option} @objects -o k.co", "k.co"))


def test_a_hashed_build_id_has_clangs_place(both):
    ours, theirs = map(Elf, both(f"{HSA} -mcpu=gfx942 -Xlinker --build-id=sha1 k.s", "a.out"))
    assert ours.segments == theirs.segments


def test_dependencies(wavesmith):
    wavesmith("cc", *HSA.split(), "-mcpu=gfx942", "-c", "k.s", "-MD", "-MF", "rule", "-o", "k.o")
    assert Path("rule").read_text() == "k.o: k.s include/sizes.inc\n"


@pytest.mark.parametrize(
    ("processor", "source"),
    [
        ("gfx942", "v_mfma_f32_32x32x2_f32 a[0:15], v0, v1, a[0:15]"),
        ("gfx900", "v_mfma_f32_32x32x2_f32 a[0:15], v0, v1, a[0:15]"),
        ("gfx942", "s_nop 256"),
        ("gfx1250 -mwavefrontsize64", "s_endpgm"),
        ("gfx1201", ".extern f\n.data\n.quad f"),
        ("gfx1201", ".weak f\n.data\n.quad f"),
    ],
)
def test_a_probe_is_silent_exactly_when_clang_is(wavesmith, llvm, processor, source):
    line = f"-x assembler -target amdgcn-amdhsa -mcpu={processor} -".split()
    ours, theirs = wavesmith("cc", *line, stdin=source, status=None), llvm("clang", *line, stdin=source, status=None)
    assert (ours.returncode, ours.stdout + ours.stderr == "") == (theirs.returncode, theirs.stderr == "")


def test_version_through_the_link(run, llvm, build):
    first, target = run(build / "wavesmith-cc", "--version", "-target", "amdgcn-amd-amdhsa").stdout.splitlines()
    theirs = llvm("clang", "--version", "-target", "amdgcn-amd-amdhsa").stdout
    assert first.startswith("Wavesmith ")
    assert re.search(r"clang version \d+", first)[0] in theirs
    assert target in theirs.splitlines()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("k.cl", "needs a compiler"),
        ("-x hip k.s", "needs a compiler"),
        ("-E k.s", "-E takes only"),
        ("-Wl,-o,k k.s", "without -Wl"),
        ("-target x86_64-linux-gnu k.s", "is not for amdgcn"),
        ("-c k.s other.s -o k.o", "cannot specify -o"),
        ("-Wa,-defsym k.s", "'-defsym' needs a value"),
        ("-Wa,--fast k.s", "unknown assembler option '--fast'"),
        ("-Wl,--gc-sections k.s", "unknown option '--gc-sections'"),
        ("-mcpu=gfx900:sramecc+ k.s", "gfx900 has no sramecc setting"),
    ],
)
def test_bad_usage(wavesmith, arguments, message):
    assert message in wavesmith("cc", *arguments.split(), status=2).stderr
