""".S files through `cc`, against clang."""

import os
import re
from pathlib import Path

import pytest
from elf_files import assert_same_object

GPU = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a:xnack+"]
HEADER = """\
#pragma once
#define MOVE(to, from) v_mov_b32 v##to, from
#define TWICE(x) (2 * (x))
"""
SOURCE = """\
#include "moves.h"
#include <moves.h>
# A comment, which isn't a directive.
.include "plain.inc"
.macro load n
    s_mov_b32 s\\n, TWICE(\\n) // Don't mind the quote.
.endm
k$1: load 3 ; nor this one's
#if defined(__gfx90a__) && __amdgcn_feature_xnack__ && !defined(__x86_64__) && !defined(GONE)
    MOVE(1, TILE)
#endif
.set linux, 1
.set unix, 2
.byte linux, unix, plain, __LINE__
.ascii __amdgcn_target_id__
.amdgpu_metadata
---
amdhsa.version:
  - 1
  - TWO
amdhsa.kernels: []
...
.end_amdgpu_metadata
"""
OPTIONS = ["-I", "in clude", "-DTILE=0x40", "-D", "TWO=2", "-DGONE", "-UGONE"]


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    os.mkdir("in clude")
    Path("in clude/moves.h").write_text(HEADER)
    Path("in clude/plain.inc").write_text("plain = 5\n")
    Path("k.S").write_text(SOURCE)
    Path("other.s").write_text(SOURCE)


@pytest.mark.parametrize("inputs", ["k.S", "-x assembler-with-cpp other.s", "-x assembler-with-cpp -"])
def test_object_is_clangs(wavesmith, llvm, inputs):
    llvm("clang", *GPU, *OPTIONS, "-c", *inputs.split(), "-o", "theirs", stdin=SOURCE)
    assert wavesmith("cc", *GPU, *OPTIONS, "-c", *inputs.split(), "-o", "ours", stdin=SOURCE).stderr == ""
    assert_same_object("ours", "theirs")


def test_a_language_holds_for_the_inputs_after_it(wavesmith):
    Path("plain.S").write_text("#error not for the preprocessor\n")
    wavesmith("cc", *GPU, *OPTIONS, "-c", "-x", "assembler", "plain.S", "-x", "none", "k.S")
    assert Path("plain.o").exists() and Path("k.o").exists()


def macros(text):
    return dict(re.findall(r"^#define (\S+) ?(.*)", text, re.MULTILINE))


@pytest.mark.parametrize(
    "target",
    ["", "fiji", "gfx90a:xnack-:sramecc+", "gfx9-4-generic", "gfx1030", "gfx1100 -mcumode", "gfx12-generic", "gfx1250"],
)
def test_predefined_macros(wavesmith, llvm, target):
    line = [GPU[0], *(f"-mcpu={target}".split() if target else []), "-E", "-dM", "-x", "assembler-with-cpp", "-"]
    ours, theirs = macros(wavesmith("cc", *line).stdout), macros(llvm("clang", *line).stdout)
    ours.pop("__clang_patchlevel__")
    assert ours.items() <= theirs.items()
    assert {name for name in theirs if re.search("amd|gfx|assembler|^__has", name, re.IGNORECASE)} <= ours.keys()


def test_messages_name_the_users_file_and_line(wavesmith):
    Path("bad.h").write_text("\n/* two\nlines */\nv_nonsense\n")
    Path("k.S").write_text('#define X 1\n#include "bad.h"\n#if 0\n' + "\n" * 20 + "#endif\ns_mov_b32 s0, v1\n")
    errors = wavesmith("cc", *GPU, "k.S", status=1).stderr
    assert re.findall(r"^(\S+:\d+):\d+: error", errors, re.MULTILINE) == ["bad.h:4", "k.S:25"]


def test_debug_lines_are_clangs(wavesmith, llvm):
    wavesmith("cc", *GPU, *OPTIONS, "-g", "-c", "k.S")
    llvm("clang", *GPU, *OPTIONS, "-g", "-c", "k.S", "-o", "theirs")
    ours, theirs = (re.findall(r"/(k\.S:\d+)", llvm("llvm-objdump", "-l", name).stdout) for name in ("k.o", "theirs"))
    assert ours == theirs == ["k.S:8", "k.S:10"]


def test_a_failed_preprocessor_writes_nothing(wavesmith):
    errors = wavesmith("cc", *GPU, "k.S", "-o", "k", status=1).stderr
    assert "k.S:1" in errors and "moves.h" in errors and "cpp failed" in errors
    assert "cpp cannot be run" in wavesmith("cc", *GPU, "k.S", "-o", "k", status=1, env={"PATH": "."}).stderr
    assert not Path("k").exists()


def test_headers_are_dependencies_and_inputs(wavesmith):
    wavesmith("cc", *GPU, *OPTIONS, "-c", "-MD", "k.S")
    assert Path("k.d").read_text() == "k.o: k.S in\\ clude/moves.h in\\ clude/plain.inc\n"
    for name in "k.S", "in clude/moves.h":
        assert "also an input" in wavesmith("cc", *GPU, *OPTIONS, "-c", "k.S", "-o", name, status=1).stderr


def test_only_preprocessing(wavesmith):
    text = wavesmith("cc", *GPU, *OPTIONS, "-E", "-P", "-include", "in clude/moves.h", "k.S").stdout
    assert "v_mov_b32 v1, 0x40" in text and not re.search(r"^# \d", text, re.MULTILINE)


@pytest.mark.parametrize("command", ["as", "check"])
def test_other_commands_do_not_take_directives_for_comments(wavesmith, command):
    Path("k.S").write_text("# if in doubt, wait\n#if 0\ns_trap 2\n  # endif\n")
    assert "k.S:4: error: this line is for the C preprocessor" in wavesmith(command, GPU[1], "k.S", status=1).stderr
    Path("k.S").write_text("# if in doubt, wait\n# defined below\ns_endpgm\n")
    wavesmith(command, GPU[1], "k.S")


def test_check_while_assembling(wavesmith):
    Path("k.S").write_text("#define USE v_mov_b32 v3, v2\nglobal_load_dword v2, v[0:1], off\n\nUSE\ns_endpgm\n")
    errors = wavesmith("cc", *GPU, "--check", "-c", "k.S", status=1).stderr
    assert re.search(r"k.S:4:1: warning: .*\[missing-wait\]", errors) and not Path("k.o").exists()
    Path("k.S").write_text("s_endpgm\n")
    assert wavesmith("cc", *GPU, "--check", "-c", "k.S").stderr == ""
