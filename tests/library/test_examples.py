"""The programs in examples/."""

import os
import re
import sys
from pathlib import Path

import pytest


@pytest.fixture
def saxpy(wavesmith, root):
    wavesmith("as", root / "examples/saxpy.s", "-o", "saxpy.hsaco")
    return "saxpy.hsaco"


def listing(llvm, path):
    return re.findall(r"^\t(.*?) *//", llvm("llvm-objdump", "-d", path).stdout, re.MULTILINE)


def test_kernel_is_what_llvm_makes(llvm, root, saxpy):
    llvm(
        "llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1201", "-filetype=obj", root / "examples/saxpy.s", "-o", "k.o"
    )
    llvm("ld.lld", "-shared", "k.o", "-o", "k.hsaco")
    dump = ["llvm-readelf", "-x", ".text", "-x", ".rodata", "-x", ".note"]
    assert llvm(*dump, saxpy).stdout == llvm(*dump, "k.hsaco").stdout


def test_jit(run, build, llvm):
    Path("p.hsaco").write_bytes(run(build / "examples/jit", "1", "0.25", binary=True).stdout)
    assert listing(llvm, "p.hsaco")[6:8] == ["v_fmaak_f32 v2, v2, v1, 0x3e800000", "v_fmaak_f32 v2, v2, v1, 0x3f800000"]
    assert "usage" in run(build / "examples/jit", "x", status=2).stderr


def test_histogram(run, build, saxpy):
    rows = [line.split() for line in run(build / "examples/histogram", saxpy).stdout.splitlines()]
    assert rows[0] == ["2", "global", "global_load_b32"]
    assert sum(int(row[0]) for row in rows) == 13


def test_patcher(run, build, root, llvm, saxpy):
    environment = {**os.environ, "PYTHONPATH": str(build / "python")}
    result = run(sys.executable, root / "examples/patch.py", saxpy, "new.hsaco", "s_nop 7", env=environment)
    assert result.stdout == "'saxpy': 88 bytes became 104\n"
    instructions = listing(llvm, "new.hsaco")
    assert [instructions[i - 1].split()[0] for i, text in enumerate(instructions) if text == "s_nop 7"] == [
        "s_load_b128",
        "s_load_b64",
        "global_load_b32",
        "global_load_b32",
    ]
    assert "s_cbranch_execz 14" in instructions  # It was 12, and passes two of the new instructions.
