"""objdump prints what llvm-objdump prints."""

import random

import pytest
from gpu_files import assembled, compiled, linked, loadable, put

# Labels at one address, branches to and past everything, zeros, data among the code, and every kind of symbol.
ODDITIES = """
    .text
    s_nop 1
    .globl f
    .hidden f
    .type f,@function
f:
alias:
    s_cbranch_scc0 second
    s_branch .Llocal
    s_branch far
    s_call_b64 s[0:1], g
.Llocal:
    s_nop 0
    s_branch -20
    s_branch 2000
second:
first:
    v_mov_b32 v0, outside@abs32@lo
    .long 0xffffffff, 0, 0, 0, 0
    s_nop 0
    .long 0
    s_nop 0
    .long 0, 0
    s_branch f
    buffer_load_format_xyzw v[100:103], v100, s[96:99], s100 offen offset:4000 glc slc
    .type table,@object
table:
    .long 0x41424344, 0x7e000280, 3, 4, 5
    .size table, 20
    .type g,@function
g:
_ZN2ns1hEi:
    s_endpgm
    .weak w
w:  s_nop 0
    .byte 1, 2, 3
    .section .text.other,"ax"
    s_branch 0
    s_branch 1
    .globl far
    .protected far
far:
    s_endpgm
    .section .text.empty,"ax"
    .data
    .type pointers,@object
pointers:
    .quad f+8, second
    .long 1, 2
    .bss
zeros:
    .zero 40
    .comm common,8,3
    .set number, 5
"""

OPTIONS = [
    "-d",
    "-dr",
    "-dr --no-leading-addr",
    "-h -t -r",
    "-dz --no-show-raw-insn",
    "-d --symbolize-operands",
    "-dtC",
    "-D -j .data -j .bss -j .missing",
    "-d -j .data",
    "-hrt --section=.rela.data",
    "-d -j .missing",
    "--disassemble-symbols=g,first,missing,second",
    "-d --mcpu=gfx803",
]


@pytest.fixture
def compare(wavesmith, llvm):
    def run(options, *paths, **keywords):
        ours = wavesmith("objdump", *options.split(), *paths, **keywords)
        theirs = llvm("llvm-objdump", *options.split(), *paths, **keywords)
        assert ours.stdout == theirs.stdout
        assert ours.stderr.count("warning:") == theirs.stderr.count("warning:")

    return run


@pytest.mark.parametrize("options", OPTIONS)
def test_odd_objects(compare, options):
    loadable_source = ODDITIES.replace("outside@abs32@lo", "far@rel32@lo").replace(".byte 1, 2, 3", "")
    compare(options, put("odd.o", assembled(ODDITIES, "gfx900")), put("odd.so", loadable(loadable_source, "gfx900")))


@pytest.mark.parametrize("processor", ["gfx803", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"])
def test_compiled_kernels(compare, processor):
    source = compiled("calls", processor)
    compare("-drth", put("k.o", assembled(source, processor)), put("k.so", loadable(source, processor)))


BANKED = """
    v_fma_f32 v1, -v2, |v3|, v4
    v_fmac_f32 v1, v2, v3
    v_fmamk_f32 v1, v2, 0x1234, v3
    v_fmaak_f32 v1, v2, v3, 0x1234
    v_cmp_lt_f32 vcc_lo, v2, v3
    v_readlane_b32 s1, v2, s3
    v_add_f16_e64 v1, v2, v3
    v_dual_mov_b32 v1, v2 :: v_dual_add_f32 v4, v5, v7
    v_dual_fmamk_f32 v1, v2, 0x1234, v3 :: v_dual_fmamk_f32 v4, v5, 0x1234, v8
    v_dual_fma_f32 v1, v2, v3, v4 :: v_dual_fma_f32 v6, v7, v8, v9
    ds_store_2addr_b32 v1, v2, v3
    global_atomic_add_u32 v1, v[2:3], v4, off th:TH_ATOMIC_RETURN
    global_store_b32 v1, v2, s[0:1]
    buffer_store_b32 v1, v2, s[0:3], s4 offen
    v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[40:47], v1, v2
"""


def test_vgpr_banks(compare):
    source = f"s_set_vgpr_msb 0x39\n{BANKED}s_set_vgpr_msb 0xc6\n{BANKED}"
    for between in [
        "s_nop 0",
        "s_cbranch_scc0 0",
        "s_endpgm",
        "s_call_i64 s[0:1], 0",
        "s_code_end",
        ".long -1",
        "label:",
    ]:
        source += f"s_set_vgpr_msb 1\n{between}\nv_mov_b32 v1, v2\n"
    compare("-d --mattr=+real-true16", put("k.o", assembled(source, "gfx1250")))


def test_standard_input_and_attributes(compare):
    data = loadable(compiled("calls", "gfx1030"), "gfx1030")
    compare("-d --mattr=+wavefrontsize64", "-", stdin=data)


def test_stripped_file_and_kept_relocations(compare):
    data = assembled(compiled("calls", "gfx1030"), "gfx1030")
    compare("-dr", put("stripped.so", linked(data, "--strip-all")), put("kept.so", linked(data, "--emit-relocs")))


def test_version_2(compare):
    source = compiled("calls", "gfx900", "-mcode-object-version=2", version=14)
    compare("-dt", put("old.o", assembled(source, "gfx900", "--amdhsa-code-object-version=2", version=14)))


@pytest.mark.parametrize(
    "processor", ["gfx803", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]
)
def test_every_bit_of_a_descriptor(compare, processor):
    wave32 = 1 << 458 if processor == "gfx1250" else 0
    generator = random.Random(1)
    pairs = [1 << generator.randrange(352, 480) | 1 << generator.randrange(352, 480) for _ in range(200)]
    source = ".rodata\n.p2align 6\n"
    for number, bits in enumerate([1 << bit for bit in range(512)] + pairs):
        words = ",".join(str((bits | wave32) >> shift & 2**64 - 1) for shift in range(0, 512, 64))
        source += f".type k{number}.kd,@object\n.size k{number}.kd,64\nk{number}.kd: .quad {words}\n"
    version = "4" if processor == "gfx900" else "6"
    compare("-D -j .rodata", put("k.o", assembled(source, processor, f"--amdhsa-code-object-version={version}")))


def test_lists_what_llvm_cannot(wavesmith):
    put("old.o", assembled("s_endpgm", "gfx700"))
    assert "\ts_endpgm " in wavesmith("objdump", "-d", "old.o").stdout
    put("cut.o", assembled(".long 0x7e0602ff", "gfx942"))
    assert "\t.long 0x7e0602ff " in wavesmith("objdump", "-d", "cut.o").stdout


def test_control_characters_in_names_are_escaped(wavesmith):
    put("k.o", assembled("a_b:\ns_endpgm", "gfx900").replace(b"a_b", b"\033\n\xff"))
    assert "<\\x1b\\x0a\\xff>:" in wavesmith("objdump", "-dt", "k.o").stdout


def test_usage(wavesmith):
    assert "say what to show" in wavesmith("objdump", "k.o", status=2).stderr
    assert "no input file" in wavesmith("objdump", "-d", status=2).stderr
    assert "cannot read" in wavesmith("objdump", "-d", "missing.o", status=1).stderr
