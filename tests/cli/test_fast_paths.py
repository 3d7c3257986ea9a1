"""The assembler's fast paths give what the general ones give. The command that runs here compares the two itself."""

import struct
from pathlib import Path

import pytest
from elf_files import assert_same_object
from random_sources import random_source

BOTH_WAYS = True
WARM_UP = "s_nop 0\n" * 300
MC = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"]


@pytest.mark.parametrize("options", [["as", "-c"], ["as", "-c", "-g"], ["mc", "-triple=amdgcn-amd-amdhsa", "-mcpu="]])
def test_random_sources(wavesmith, options):
    for seed in range(40):
        source = random_source(seed)
        processor = source.split('"')[1].split("-")[-1]
        arguments = [word + processor if word == "-mcpu=" else word for word in options]
        wavesmith(*arguments, "-", "-o", "out", stdin=source)


def test_random_sources_with_mistakes(wavesmith):
    statuses = [
        wavesmith("as", "-c", "-", "-o", "out", stdin=random_source(seed, rate), status=None).returncode
        for seed in range(60)
        for rate in (0.01, 0.4)
    ]
    assert set(statuses) == {0, 1}


@pytest.mark.parametrize("start", ["", WARM_UP], ids=["short", "long"])
def test_a_counter_has_every_register_before_it(wavesmith, llvm, start):
    source = start + (
        "v_mov_b32 v10, 0\nv_mov_b32 v[.amdgcn.next_free_vgpr], 1\n"
        "v_add_f32 v20, (.amdgcn.next_free_vgpr), v30\n"
        "v_add_f32 v[.amdgcn.next_free_vgpr], v[.amdgcn.next_free_vgpr], v0\n"
        "s_mov_b32 s8, 0\ns_mov_b32 s0, 1 + .amdgcn.next_free_sgpr\n"
        "v_mov_b32 v40, 0\nds_read_b32 v1, v2 offset:.amdgcn.next_free_vgpr\n"
    )
    llvm("llvm-mc", *MC, "-o", "theirs.o", stdin=source)
    wavesmith("mc", *MC, "-o", "ours.o", stdin=source)
    assert_same_object("ours.o", "theirs.o")


def test_both_sets_of_counters_keep_counting(wavesmith):
    source = "v_mov_b32 v3, 0\n.long .kernel.vgpr_count\nv_mov_b32 v7, 0\n"
    source += ".long .kernel.vgpr_count, .amdgcn.next_free_vgpr\n"
    wavesmith("as", "--raw", "-mcpu=gfx942", "-", "-o", "out", stdin=source)
    assert struct.unpack("<4xI4xII", Path("out").read_bytes()) == (4, 8, 8)


def test_a_counter_that_is_no_number_is_reported_at_the_first_instruction(wavesmith):
    source = WARM_UP + ".set .amdgcn.next_free_vgpr, later\nv_nop\nv_mov_b32 v1, 0\nv_nop\nv_nop\nlater:\n"
    assert wavesmith("mc", *MC, stdin=source, status=1).stderr.startswith("<stdin>:303:1: error:")


def test_new_attributes_reach_operands_that_were_seen_before(wavesmith):
    compare = "v_cmp_eq_u32_e64 s5, v0, v1\n"
    source = WARM_UP + compare + '.wavesmith_attributes "+wavefrontsize64"\n' + compare + WARM_UP + compare
    errors = wavesmith("as", "-c", "-mcpu=gfx1100", "-", "-o", "out", stdin=source, status=1).stderr
    assert [line.split(":")[1] for line in errors.splitlines() if "error:" in line] == ["303", "604"]


def test_a_quoted_name_does_not_hide_the_position_or_a_number(wavesmith):
    source = '".5" = 7\n.quad .5\n'
    wavesmith("as", "--raw", "-mcpu=gfx942", "-", "-o", "out", stdin=source)
    assert Path("out").read_bytes() == struct.pack("<d", 0.5)
