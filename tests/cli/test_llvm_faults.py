"""Instructions that LLVM 22 gets wrong, or takes without a word although they are suspect."""

from pathlib import Path

import pytest
from raw_code import AS_LLVM22, assemble, disassemble, llvm_assemble, run_as, to_words

BOTH_WAYS = True


@pytest.mark.parametrize(
    ("processor", "source", "words"),
    [
        ("gfx942", "s_mov_b32 s3, K\n.set K, 5", "be8300ff 00000005"),
        ("gfx1200", "v_pk_fmac_f16 v5, 0.5, v2", "780a04f0"),
        ("gfx1200", "v_pk_fmac_f16 v5, 0x38003800, v2", "780a04f0"),
        ("gfx1200", "v_pk_fmac_f16 v5, 0x3800, v2", "780a04ff 00003800"),
        ("gfx1100", "v_pk_fmac_f16 v5, 0.5, v2", "780a04f0"),
        ("gfx1250", "v_mul_f64 v[2:3], lit(2.0), v[4:5]", "0c0408ff 40000000"),
        ("gfx1100", "v_dot4_i32_i8 v0, v1, v2, v3", "cc164000 7c0e0501"),
        ("gfx1201", "v_dot8_i32_i4 v0, v1, v2, v3 neg_lo:[1,1,0] clamp", "cc18c000 7c0e0501"),
        ("gfx1100", "v_dot4_i32_iu8 v0, v1, v2, v3", "cc164000 1c0e0501"),
        ("gfx1201", "s_ceil_f16 s0, 1.5", "be806bff 00003e00"),
        ("gfx1201", "s_cmp_lt_f16 s0, 1.5", "bf51ff00 00003e00"),
        ("gfx1201", "s_wait_event { export_ready: 1 }", "bf8b0002"),
        ("gfx942", "s_ashr_i64 s[2:3], -17, 1", "908281ff ffffffef"),
        ("gfx1250", "v_rcp_bf16 v1.l, 2.0", "7e02f2ff 00004000"),
        ("gfx1250", "v_rcp_bf16 v1.l, 0x4000", "7e02f2ff 00004000"),
        ("gfx1250", "v_rcp_bf16 v1.l, 2.0 op_sel:[1,0]", "d5f90801 020100f4"),
        ("gfx1250", "v_pk_mul_bf16 v1, v2, 2.0", "cc2a4001 1a01ff02 00004000"),
        ("gfx1250", "v_pk_mul_bf16 v1, v2, 2.0 op_sel_hi:[1,0]", "cc2a4001 0a01ff02 00004000"),
        ("gfx1250", "v_pk_mul_bf16 v1, v2, 2.0 op_sel:[0,1]", "cc2a5001 1a01e902"),
        ("gfx1250", "v_fma_mix_f32_bf16 v0, v1, 1.0, v2 op_sel_hi:[1,1,0]", "cc3d0000 1c09ff01 00003f80"),
        ("gfx1250", "v_fma_mix_f32_bf16 v0, v1, 1.0, v2 op_sel_hi:[1,0,0]", "cc3d0000 0c09e501"),
    ],
)
def test_the_bytes_are_what_the_source_says(wavesmith, processor, source, words):
    assert assemble(wavesmith, processor, source) == words


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "buffer_load_dword v3, v4, s[4:7], 0 offen offset:4100",
            "offset is 4100, and must be an integer from 0 to 4095",
        ),
        ("v_mov_b32_dpp v3, v4 row_shl:1 row_mask:0x13", "row_mask is 19, and must be an integer from 0 to 15"),
        ("v_mov_b32_dpp v3, v4 row_shl:1 bank_mask:0x21", "bank_mask is 33, and must be an integer from 0 to 15"),
        ("s_nop 0x10003", "is 65539, and must be an integer from -32768 to 65535"),
        ("s_waitcnt vmcnt(0) vmcnt(5)", "vmcnt is given twice"),
    ],
)
def test_a_value_is_cut_only_on_request(wavesmith, llvm, source, message):
    assert message in run_as(wavesmith, "gfx942", source, status=1).stderr
    assert assemble(wavesmith, "gfx942", source, "--allow-truncation") == llvm_assemble(llvm, "gfx942", source)


@pytest.mark.parametrize(
    ("processor", "source", "message"),
    [
        ("gfx950", "v_bitop3_b32 v0, v1, v2, v3 bitop3:~0xaa", "bitop3 is -171, and must be an integer from 0 to 255"),
        ("gfx1100", "s_sendmsg sendmsg(16, 1)", "this operation would be lost"),
        ("gfx1201", "v_add_f16 v0.l, v1.h, v2.l op_sel:[0,0,0]", "op_sel disagrees with the .l and .h"),
    ],
)
def test_other_generations_lose_a_value_only_on_request(wavesmith, llvm, processor, source, message):
    assert message in run_as(wavesmith, processor, source, status=1).stderr
    words = llvm_assemble(llvm, processor, source, attributes="+real-true16" if ".h" in source else "")
    assert assemble(wavesmith, processor, source, "--allow-truncation", AS_LLVM22) == words


@pytest.mark.parametrize(
    ("processor", "source", "name", "message"),
    [
        ("gfx1030", "v_fma_mix_f32 v3, v7, 3.0, v7", "mixed-literal", "is read as 32 bits"),
        ("gfx942", "s_mov_b64 s[2:3], -17", "literal-sign", "the sign is lost"),
        ("gfx942", "v_cmp_lt_u64 vcc, -17, v[0:1]", "literal-sign", "the sign is lost"),
        ("gfx942", "v_ceil_f64 v[0:1], 0.1", "inexact-double", "only the high 32 bits"),
        ("gfx942", "v_add_u16 v0, 0.1, v1", "float-for-integer", "give the bits in hexadecimal"),
        ("gfx942", "v_ceil_f64 v[0:1], -(1.0)", "float-arithmetic", "-(1.0) is -4.0"),
        ("gfx1250", "v_ceil_f64 v[0:1], 2 * 1.5", "float-arithmetic", "-(1.0) is -4.0"),
    ],
)
def test_bytes_that_hold_another_number_are_an_error(wavesmith, llvm, processor, source, name, message):
    assert message in run_as(wavesmith, processor, source, status=1).stderr
    assert message in wavesmith("mc", "-triple=amdgcn", f"-mcpu={processor}", stdin=source, status=1).stderr
    result = run_as(wavesmith, processor, source, "--allow-truncation", AS_LLVM22)
    assert f"[{name}]" in result.stderr
    assert to_words(result.stdout) == llvm_assemble(llvm, processor, source)


@pytest.mark.parametrize(
    ("processor", "source", "message"),
    [
        ("gfx1100", "v_dot4_i32_i8 v0, v1, v2, v3 neg_lo:[1,0,0]", "write v_dot4_i32_iu8"),
        ("gfx1250", "v_pk_fma_bf16 v0, 0x1234, 2.0, v1", "this inline constant is in the high half"),
        ("gfx1250", "v_rcp_bf16 v0, inline(3.0)", "src0 has no inline constant for this number"),
        ("gfx1250", "v_pk_add_f32 v[0:1], ttmp[0:1], v[2:3]", "only its low 32 bits"),
        ("gfx942", "v_pk_add_f16 v0, v1, v2 op_sel:[0,0,1]", "an element that has no bit"),
    ],
)
def test_mc_refuses_what_would_do_something_else(wavesmith, processor, source, message):
    assert message in wavesmith("mc", "-triple=amdgcn", f"-mcpu={processor}", stdin=source, status=1).stderr


def test_the_accumulator_of_v_fmac_f16_is_the_half_that_it_writes(wavesmith):
    source = "v_fmac_f16 v1.l, v2.l, v3.l op_sel:[0,0,1,0]"
    assert "op_sel disagrees" in run_as(wavesmith, "gfx1201", source, status=1).stderr
    for elements in ("0,0,1,1", "0,0,0,1"):
        assert assemble(wavesmith, "gfx1201", f"v_fmac_f16 v1.h, v2.l, v3.l op_sel:[{elements}]") == "d5364001 02020702"


def test_the_high_half_of_a_scalar_source_gets_a_warning_in_as_and_an_error_in_mc(wavesmith):
    source = "v_pk_mul_f32 v[0:1], v[2:3], s[4:5]"
    result = run_as(wavesmith, "gfx1250", source)
    assert to_words(result.stdout) == "cc284000 1a000902"
    assert ":1:30: warning: a scalar source gives only its low 32 bits" in result.stderr
    assert "[scalar-half]" in result.stderr
    assert "no high half" in wavesmith("mc", "-triple=amdgcn", "-mcpu=gfx1250", stdin=source, status=1).stderr


@pytest.mark.parametrize("options", [[], ["--allow-truncation"]])
def test_vop3_takes_no_64_bit_literal(wavesmith, options):
    source = "v_fma_f64 v[2:3], lit64(2.0), v[4:5], v[6:7]"
    assert "64-bit literal" in run_as(wavesmith, "gfx1250", source, *options, status=1).stderr


@pytest.mark.parametrize(
    ("processor", "source", "name", "plain"),
    [
        ("gfx942", "s_nop 16", "ignored-bits", "s_nop 15"),
        ("gfx1201", "s_nop 128", "ignored-bits", "s_nop 127"),
        ("gfx1030", "s_setprio 4", "ignored-bits", "s_setprio 3"),
        ("gfx1030", "v_cvt_pkrtz_f16_f32 v1, v2, v3 mul:2", "ignored-modifier", "v_cvt_pkrtz_f16_f32_e64 v1, v2, v3"),
        ("gfx1030", "v_cvt_pkrtz_f16_f32 v1, v2, v3 clamp", "ignored-modifier", "v_add_f32 v1, v2, v3 clamp mul:2"),
        ("gfx942", "v_cvt_i32_f32 v1, v2 div:2", "ignored-modifier", "v_cvt_i32_f32 v1, v2 clamp mul:1"),
        ("gfx1250", "v_cvt_pk_bf16_f32 v1, v2, v3 mul:4", "ignored-modifier", "v_cvt_pk_bf16_f32 v1, v2, v3"),
        (
            "gfx1250",
            "v_pk_add_f32 v[0:1], ttmp[0:1], v[2:3]",
            "scalar-half",
            "v_pk_add_f32 v[0:1], s[0:1], v[2:3] op_sel_hi:[0,1]",
        ),
        ("gfx1250", "v_pk_mul_bf16 v1, v2, 2.0", "bf16-constant", "v_pk_mul_bf16 v1, v2, 2.0 op_sel:[0,1]"),
        ("gfx942", "v_pk_add_f16 v0, v1, v2 op_sel:[0,0,1]", "ignored-element", "v_pk_add_f16 v0, v1, v2 op_sel:[0,1]"),
    ],
)
def test_suspect_source_gets_llvms_bytes_and_a_named_warning(wavesmith, llvm, processor, source, name, plain):
    words = llvm_assemble(llvm, processor, source)
    result = run_as(wavesmith, processor, source, AS_LLVM22)
    assert to_words(result.stdout) == words
    assert result.stderr.count("warning: ") == 1
    assert f"[{name}]" in result.stderr
    assert assemble(wavesmith, processor, source, f"-Wno-{name}", AS_LLVM22) == words
    assert assemble(wavesmith, processor, plain, AS_LLVM22) == llvm_assemble(llvm, processor, plain)


def test_a_warning_that_repeats_is_counted_and_buries_no_other(wavesmith):
    source = "v_pk_mul_f32 v[0:1], v[2:3], s[4:5]\n" * 300 + "s_setprio 4"
    stderr = run_as(wavesmith, "gfx1250", source).stderr
    assert (stderr.count("[scalar-half]"), stderr.count("[ignored-bits]")) == (5, 1)
    assert "note: 295 more of the same scalar-half warning" in stderr


def test_mc_and_cc_leave_the_named_warnings_off(wavesmith):
    Path("k.s").write_text("s_nop 256\n")
    assert wavesmith("mc", "-triple=amdgcn", "-mcpu=gfx942", "k.s").stderr == ""
    assert wavesmith("cc", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx942", "-c", "k.s").stderr == ""


def test_a_mistyped_register_is_an_error_in_a_loadable_object(wavesmith):
    result = wavesmith("as", "-mcpu=gfx942", "-", "-o", "k.hsaco", stdin="v_mov_b32 v0, vv1\n", status=1)
    assert "undefined symbol 'vv1'; did you mean 'v1'?" in result.stderr


@pytest.mark.parametrize(
    ("processor", "words", "start"),
    [
        ("gfx900", "d1010003 0001ff04", ".long 0xd1010003"),
        ("gfx942", "020608f9 07060605", ".long 0x020608f9, 0x07060605"),
        ("gfx942", "7e0602ff", ".long 0x7e0602ff"),
        ("gfx700", "bf810000", "s_endpgm"),
        ("gfx1250", "7e02f2f4", "v_rcp_bf16_e32 v1.l, inline(2.0)"),
        ("gfx1250", "cc2a5001 1a01e902", "v_pk_mul_bf16 v1, v2, 2.0 op_sel:[0,1]"),
        ("gfx1201", "d5320803 02020b04", "v_add_f16_e64 v3.l, v4.h, v5.l"),
        ("gfx1100", "d5030003 06020b04", "v_add_f32_e64 v3, v4, v5 flip:[0x0,0x4000000]"),
        ("gfx950", "d3ac6000 00023f1e d3ad0800 04022108", "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], "),
        ("gfx1030", "d7030003 020208f4", "v_add_nc_u16 v3, 2.0, v4"),
        ("gfx942", "bf8cffff", "s_waitcnt 0xffff"),
    ],
)
def test_disassembly_keeps_every_bit(wavesmith, processor, words, start):
    assert disassemble(wavesmith, processor, words)[0].startswith(start)


@pytest.mark.parametrize(("options", "mask"), [(["-mattr=+wavefrontsize64"], "vcc"), ([], "vcc_lo")])
def test_the_descriptor_gives_the_wave_size(wavesmith, options, mask):
    source = (
        f".globl k\n.p2align 8\n.type k,@function\nk: v_cmp_eq_u32_e32 {mask}, v0, v1\ns_endpgm\n.rodata\n.p2align 6\n"
        ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 2\n.amdhsa_next_free_sgpr 0\n.end_amdhsa_kernel\n"
    )
    wavesmith("as", "-mcpu=gfx1201", *options, "-", "-o", "k.hsaco", stdin=source)
    assert f"v_cmp_eq_u32_e32 {mask}, v0, v1" in wavesmith("dis", "k.hsaco").stdout
