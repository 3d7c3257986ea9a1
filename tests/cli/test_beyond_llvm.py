"""Processors, instructions and bits that LLVM 22 does not take, and the ways to name a processor."""

import struct
from pathlib import Path

import pytest
from raw_code import AS_LLVM22, assemble, disassemble, llvm_assemble, run_as

BOTH_WAYS = True
CDNA3 = """
v_mfma_f32_16x16x8_xf32 a[0:3], v[2:3], v[4:5], a[0:3]
v_mfma_f32_32x32x16_fp8_bf8 v[0:15], v[16:17], a[2:3], v[0:15] cbsz:1
v_smfmac_f32_16x16x32_f16 a[0:3], v[2:3], v[4:7], v1
v_cvt_pk_fp8_f32 v1, v2, -v3 op_sel:[0,0,1]
v_lshl_add_u64 v[0:1], s[2:3], 2, v[4:5]
v_mov_b64 v[2:3], v[4:5] row_newbcast:1
v_pk_fma_f32 v[0:1], v[2:3], v[4:5], v[6:7] neg_lo:[1,0,0]
global_load_dword v0, v1, s[2:3] offset:-8 sc0 nt sc1
global_atomic_pk_add_bf16 v0, v[2:3], v1, off sc0
scratch_store_dword v1, a2, s3 offset:16
buffer_inv sc1
ds_pk_add_f16 v1, v2
"""

# One instruction of each format, as `dis` prints it.
GFX6 = """
s_add_u32 s0, s1, 0x1234
s_mov_b64 s[2:3], exec
s_movk_i32 s4, 0x7f
s_cmp_lt_i32 s0, -3
s_waitcnt vmcnt(0) lgkmcnt(0)
s_load_dwordx4 s[4:7], s[0:1], 0x9
s_buffer_load_dword s0, s[4:7], s8
v_mov_b32_e32 v0, 1.0
v_mac_legacy_f32_e32 v0, s1, v2
v_add_i32_e32 v0, vcc, v1, v2
v_cmps_lt_f32_e32 vcc, v0, v1
v_mad_f32 v0, -v1, |v2|, s3 clamp mul:2
v_lshl_b64 v[0:1], v[2:3], 4
v_interp_p1_f32 v0, v1, attr2.y
ds_write2_b32 v0, v1, v2 offset0:1 offset1:2
buffer_load_dword v0, v[2:3], s[4:7], 0 addr64 offset:4 glc
tbuffer_store_format_xy v[0:1], off, s[4:7], s0 format:[BUF_DATA_FORMAT_32_32,BUF_NUM_FORMAT_FLOAT]
image_load v[0:3], v4, s[8:15] dmask:0xf unorm
exp mrt0 v0, v1, off, off done vm
s_endpgm
"""
GFX7 = """
s_load_dword s0, s[2:3], 0x12345
s_dcache_inv_vol
v_ceil_f64_e32 v[0:1], v[2:3]
v_mad_u64_u32 v[0:1], s[2:3], v4, v5, v[6:7]
ds_read_b128 v[0:3], v4 offset:16
flat_atomic_add v0, v[2:3], v1 glc
"""
OLD_NAMES = (
    "tahiti pitcairn verde hainan oland kaveri hawaii kabini mullins bonaire "
    "carrizo iceland tonga fiji polaris10 polaris11 tongapro stoney"
)


def elf_flags(path):
    return struct.unpack_from("<I", Path(path).read_bytes(), 48)[0]


def assert_same_flags(wavesmith, llvm, target, llvm_options, version=22):
    wavesmith("as", "-c", f"-mcpu={target}", "-", "-o", "ours.o", stdin="s_endpgm\n")
    options = ["-triple=amdgcn-amd-amdhsa", *llvm_options, "-filetype=obj", "-o", "llvm.o"]
    llvm("llvm-mc", *options, stdin="s_endpgm\n", version=version)
    assert elf_flags("ours.o") == elf_flags("llvm.o")


@pytest.mark.parametrize("processor", ["gfx940", "gfx941"])
def test_processors_that_llvm_dropped(wavesmith, llvm, processor):
    words = llvm_assemble(llvm, processor, CDNA3, version=19)
    assert assemble(wavesmith, processor, CDNA3) == words
    assert not [line for line in disassemble(wavesmith, processor, words) if line.startswith(".")]
    assert_same_flags(wavesmith, llvm, processor, [f"-mcpu={processor}"], version=19)


@pytest.mark.parametrize("name", OLD_NAMES.split())
def test_old_processor_names(wavesmith, llvm, name):
    assert_same_flags(wavesmith, llvm, name, [f"-mcpu={name}"])


@pytest.mark.parametrize(
    ("target", "attributes"),
    [
        ("gfx90a", ""),
        ("gfx90a:xnack+", "+xnack"),
        ("gfx90a:sramecc-", "-sramecc"),
        ("gfx942:sramecc+:xnack-", "+sramecc,-xnack"),
        ("gfx942:xnack-:sramecc+", "+sramecc,-xnack"),
        ("gfx1010:xnack-", "-xnack"),
    ],
)
def test_target_ids(wavesmith, llvm, target, attributes):
    assert_same_flags(wavesmith, llvm, target, [f"-mcpu={target.split(':')[0]}", f"-mattr={attributes}"])


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("gfx9000", "unknown processor 'gfx9000'; did you mean 'gfx900'?"),
        ("gfx1100:xnack+", "gfx1100 has no xnack setting"),
        ("gfx90a:xnack", "a target id takes xnack+, xnack-, sramecc+ or sramecc-, not 'xnack'"),
        ("gfx90a:xnack+:xnack-", "the target id sets xnack twice"),
    ],
)
def test_bad_target_ids(wavesmith, target, message):
    assert message in run_as(wavesmith, target, "s_endpgm", status=2).stderr


@pytest.mark.parametrize(("processor", "source"), [("gfx600", GFX6), ("gfx700", GFX6), ("gfx700", GFX7)])
def test_gfx6_and_gfx7_disassemble(wavesmith, llvm, processor, source):
    assert disassemble(wavesmith, processor, llvm_assemble(llvm, processor, source)) == source.strip().splitlines()


@pytest.mark.parametrize(
    ("processor", "long_form"), [("gfx600", "d3120000"), ("gfx900", "d1490000"), ("gfx1010", "d5890000")]
)
def test_v_mov_fed_b32(wavesmith, processor, long_form):
    lines = ["v_mov_fed_b32_e32 v0, v1", "v_mov_fed_b32_e64 v0, v1"]
    assert disassemble(wavesmith, processor, f"7e001301 {long_form} 00000101", AS_LLVM22) == lines


@pytest.mark.parametrize("processor", ["gfx1030", "gfx1100"])
def test_v_mov_fed_b32_ends_with_rdna1(wavesmith, processor):
    assert "not supported on this GPU" in run_as(wavesmith, processor, "v_mov_fed_b32 v0, v1", status=1).stderr


@pytest.mark.parametrize(
    ("processor", "words", "text"),
    [
        (
            "gfx1250",
            "d0310000 00500000 7c7c2824",
            "tensor_load_to_lds s[36:39], s[40:47] th:TH_LOAD_RT_NT flip:[0x400001,0x7c000000]",
        ),
        (
            "gfx1250",
            "cf0c013c 0087007b ec00e1af",
            "v_dual_mul_f32_e64 v175, v60, v135 :: v_dual_fmac_f32_e64 v236, ttmp15, v225",
        ),
        (
            "gfx1201",
            "c40cc07f 80f860a1 00000036",
            "buffer_atomic_swap_b32 v161, v54, s[48:51], exec_hi idxen th:0x7 scope:SCOPE_DEV",
        ),
        ("gfx803", "c4000405 00000201", "exp mrt0 v1, off, v2, off compr flip:[0xa]"),
    ],
)
def test_instructions_that_llvms_text_cannot_give_stay_instructions(wavesmith, processor, words, text):
    assert disassemble(wavesmith, processor, words) == [text]
    assert disassemble(wavesmith, processor, words, "--llvm-syntax")[0].startswith(".long")


def test_flip_changes_bits_that_the_text_does_not_show(wavesmith):
    assert assemble(wavesmith, "gfx1100", "v_add_f32_e64 v3, v4, v5") == "d5030003 02020b04"
    assert assemble(wavesmith, "gfx1100", "v_add_f32_e64 v3, v4, v5 flip:[0, 1 << 25]") == "d5030003 00020b04"


def test_flip_outlasts_an_edit_of_the_operands(wavesmith):
    (line,) = disassemble(wavesmith, "gfx1100", "d5030003 06020b04")
    assert assemble(wavesmith, "gfx1100", line.replace("v3", "v9")) == "d5030009 06020b04"


@pytest.mark.parametrize("bits", ["1", "1 << 16", "0, 1"])
def test_flip_cannot_change_an_operand_or_the_opcode(wavesmith, bits):
    result = run_as(wavesmith, "gfx1100", f"v_add_f32_e64 v3, v4, v5 flip:[{bits}]", status=1)
    assert "flip would change what the instruction says" in result.stderr


@pytest.mark.parametrize(
    ("processor", "words", "start"),
    [
        ("gfx1100", "d5030003 00020b04", "v_add_f32_e64 v3, v4, v5"),
        ("gfx1100", "d5030003 02020b04", ".long 0xd5030003, 0x02020b04 ; v_add_f32_e64"),
        ("gfx900", "7e001301", ".long 0x7e001301 ; v_mov_fed_b32"),
        ("gfx1201", "d5320803 00020b04", ".long 0xd5320803, 0x00020b04 ; v_add_f16_e64"),
        ("gfx1030", "d7030003 000208f4", "v_add_nc_u16 v3, 2.0, v4"),
        ("gfx942", "bf8cffff", "s_waitcnt 0xffff"),
        ("gfx1100", "d50503e4 0001d6ff 00000010", ".long 0xd50503e4, 0x0001d6ff, 0x00000010 ; v_subrev_f32_e64"),
        ("gfx950", "df4588f8 1aff08d2", ".long 0xdf4588f8, 0x1aff08d2 ; global_atomic_max_f64 a[26:27]"),
        ("gfx1201", "f402be00 f825ab16", ".long 0xf402be00, 0xf825ab16 ; s_buffer_load_b96 ttmp[12:14]"),
        ("gfx900", "5ee7f0f9 8181017c", ".long 0x5ee7f0f9, 0x8181017c ; v_max_u16_sdwa v115, m0, "),
    ],
)
def test_llvm_syntax_gives_the_same_words_in_llvm(wavesmith, llvm, processor, words, start):
    lines = disassemble(wavesmith, processor, words, "--llvm-syntax", AS_LLVM22)
    assert llvm_assemble(llvm, processor, "\n".join(lines)) == words
    assert lines[0].startswith(start)
