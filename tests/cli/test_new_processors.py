"""The processors that LLVM 22 lacks. The differential test covers their instructions one by one."""

import re
import struct
from pathlib import Path

import pytest
from elf_files import assert_same_object
from gpu_files import kernel_source, put

PROCESSORS = ["gfx1154", "gfx1170", "gfx1171", "gfx1172", "gfx11-7-generic", "gfx12-5-generic", "gfx1310"]


@pytest.mark.parametrize("processor", [*PROCESSORS, "gfx13-generic"])
def test_compiled_kernels_give_clangs_object_and_come_back(wavesmith, clang23, root, processor):
    target = ["--target=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-nogpulib"]
    clang23(*target, "-S", "-w", "-O2", "-cl-std=CL2.0", root / "tests/kernels/reduce.cl", "-o", "k.s")
    # clang refuses its own s_wait_bvhcnt on gfx13, and the target directive makes it drop a flag of gfx12-5-generic.
    put("k.s", re.sub(r".*(s_wait_bvhcnt|\.amdgcn_target).*\n", "", Path("k.s").read_text()).encode())
    clang23(*target, "-c", "k.s", "-o", "theirs.o")
    assert wavesmith("as", f"-mcpu={processor}", "-c", "k.s", "-o", "ours.o").stderr == ""
    assert_same_object("ours.o", "theirs.o")
    source = wavesmith("dis", "theirs.o").stdout
    assert "flip:" not in source
    assert ".wavesmith_descriptor_bits" not in source
    assert wavesmith("check", "theirs.o").stdout == ""


@pytest.mark.parametrize(("processor", "waves"), [("gfx1170", 10), ("gfx1310", 16)])
def test_occupancy_is_clangs(wavesmith, processor, waves):
    source = kernel_source("k").replace("next_free_vgpr 8", "next_free_vgpr 96")
    wavesmith("as", f"-mcpu={processor}", "-", "-o", "k.hsaco", stdin=source)
    assert f'"occupancy":{waves},' in wavesmith("info", "--json", "k.hsaco").stdout.replace(" ", "")


def test_an_object_marked_strict_comes_back(wavesmith):
    wavesmith("as", "-c", "-mcpu=gfx1250", "-", "-o", "plain.o", stdin=kernel_source("k", "s_wait_xcnt 0\ns_endpgm"))
    data = bytearray(Path("plain.o").read_bytes())
    data[48] = 0xEB
    source = wavesmith("dis", put("strict.o", bytes(data))).stdout
    assert "gfx1250-strict" in source
    assert "s_wait_xcnt" in source
    wavesmith("as", "-c", "-", "-o", "again.o", stdin=source)
    assert struct.unpack_from("<I", Path("again.o").read_bytes(), 48) == struct.unpack_from("<I", data, 48)
