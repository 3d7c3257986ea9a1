"""The source fields that an instruction does not use: LLVM 23 puts the constant 0 in them, and LLVM 22 left them 0."""

import hashlib
import re
from pathlib import Path

import pytest
from elf_files import Elf, assert_same_image
from gpu_files import assembled, compiled, linked, put
from raw_code import AS_LLVM22, assemble, disassemble

DIRECTIVE = '.wavesmith_attributes "+zero-unused-sources"'
FILLED, ZEROED = "d5030001 02020702", "d5030001 00020702"
ADD = "v_add_f32_e64 v1, v2, v3"


@pytest.mark.parametrize(
    ("processor", "source", "filled", "zeroed"),
    [
        ("gfx942", ADD, "d1010001 00020702", "d1010001 00020702"),
        ("gfx1030", ADD, FILLED, ZEROED),
        ("gfx1100", "v_mov_b32_e64 v1, v2", "d5810001 02010102", "d5810001 00000102"),
        ("gfx1201", "v_nop_e64", "d5800000 02010080", "d5800000 00000000"),
        ("gfx1201", "v_pk_add_f16 v1, v2, v3", "cc0f4001 1a020702", "cc0f4001 18020702"),
        ("gfx1201", "v_add_f32_e64_dpp v1, v2, v3 row_shl:1", *["d5030001 000206fa ff010102"] * 2),
        ("gfx1250", "v_wmma_ld_scale_paired_b32 v1, v2", "cc350000 02020501", "cc350000 04020501"),
    ],
)
def test_both_conventions(wavesmith, processor, source, filled, zeroed):
    assert assemble(wavesmith, processor, source) == filled
    assert assemble(wavesmith, processor, source, AS_LLVM22) == zeroed
    assert assemble(wavesmith, processor, f"{DIRECTIVE}\n{source}") == zeroed


def test_dis_follows_most_of_the_code_unless_it_is_told(wavesmith):
    flipped = f"{ADD} flip:[0x0,0x2000000]"
    assert disassemble(wavesmith, "gfx1100", f"{FILLED} {ZEROED} {ZEROED}") == [DIRECTIVE, flipped, ADD, ADD]
    assert disassemble(wavesmith, "gfx1100", f"{ZEROED} {FILLED} {FILLED}") == [flipped, ADD, ADD]
    assert disassemble(wavesmith, "gfx1100", ZEROED, "-mattr=-zero-unused-sources") == [flipped]
    assert disassemble(wavesmith, "gfx1100", FILLED, AS_LLVM22) == [flipped]


def assert_comes_back(wavesmith, directives):
    source = wavesmith("dis", "original").stdout
    assert (source.count(DIRECTIVE), source.count("flip:")) == (directives, 0)
    wavesmith("as", "-", "-o", "again", stdin=source)
    assert_same_image("again", "original")


def test_an_object_of_llvm_22_states_its_convention_once(wavesmith):
    put("original", linked(assembled(compiled("calls", "gfx1100"), "gfx1100")))
    assert_comes_back(wavesmith, directives=1)


def test_an_object_of_llvm_23_needs_no_statement(wavesmith, clang23, root):
    options = ["-c", "-w", "-O2", "-cl-std=CL2.0", "-nogpulib", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100"]
    clang23(*options, root / "tests/kernels/calls.cl", "-o", "k.o")
    put("original", linked(Path("k.o").read_bytes()))
    assert_comes_back(wavesmith, directives=0)


# The hashes are those of the code that `dis` of release 0.1.0 was given.
@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("0.1.0-llvm22.s", "528aa80ded9a4a957a9676f1f86c96686a49862da56b7ad438118d46c03e8a01"),
        ("0.1.0-llvm23.s", "18130d5b5b86f8d358b78b9eda63023d7a466356d6ecd120bf7ac2ea092cfaf3"),
    ],
)
def test_saved_output_comes_back_with_one_more_line(wavesmith, root, name, digest):
    saved = (root / "tests/cli/saved" / name).read_text()
    assert wavesmith("as", "-", "-o", "unchanged", stdin=saved).stderr == ""
    wavesmith("as", "-", "-o", "by-line", stdin=re.sub(r"\.amdgcn_target .*", rf"\g<0>\n{DIRECTIVE}", saved))
    wavesmith("as", AS_LLVM22, "-", "-o", "by-flag", stdin=saved)
    assert hashlib.sha256(Elf("by-line")[".text"].data).hexdigest() == digest
    assert_same_image("by-flag", "by-line")
