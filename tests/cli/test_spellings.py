"""Ways to write an instruction that no disassembler prints. Each must give LLVM's bytes."""

import pytest
from raw_code import AS_LLVM22, assemble, llvm_assemble, run_as

BOTH_WAYS = True
SOURCES = {
    "gfx900": """
        V_Mov_B32_E32 v [ 1 + 1 ] [s3]
        s_mov_b64 [s0,s1], [exec_lo,exec_hi]
        s_mov_b32 s0, --1
        v_add_u32 v0, --100, v1
        s_movk_i32 s0, --4
        v_add_f32 v0, neg(abs(v1)), -abs(v2), clamp, mul : 1 + 1
        v_add_f32 v0, -|-0x1.8p1|, v2
        v_and_b32 v0, sext(-1), v2
        v_and_b32 v0, v1, sext(1)
        v_mov_b32 v0, sext(100)
        v_and_b32 v0, sext(-1), v2 src0_sel:BYTE_0
        v_madak_f16 v0, -100, v2, -100
        v_madmk_f16 v0, -100, -100, v2
        flat_load_dword v0, v[2:3] inst_offset:4
        global_load_dword v0, v[2:3], off inst_offset:-8 slc glc
        tbuffer_load_format_x v0, off, s[4:7] nfmt:7 dfmt:4 s0
        s_waitcnt vmcnt_sat(100)&lgkmcnt(1 + 1)
        s_and_b64 s[0:1], lit64(3), exec
    """,
    "gfx950": """
        v_dot2c_f32_f16 v1, -|100|, v2
        v_cvt_scalef32_sr_fp8_f16 v1, 0x3800, v2, v3
        v_accvgpr_write acc[1], 1.
    """,
    "gfx1030": """
        image_load v[0:3], [v4], s[8:15] dmask:0b1111 dim:1d
        image_load v[0:3], v[4:6], s[8:15] dmask:017 dim:SQ_RSRC_IMG_cube
        s_version (UC_VERSION_GFX10 + UC_VERSION_W64_BIT)
        s_version UC_VERSION_GFX10 + 1
    """,
    "gfx1100": """
        here: v_dual_mov_b32 v0, there - here :: v_dual_mov_b32 v1, v2
        there: v_dual_mov_b32_e32 v0, 1.5::v_dual_mov_b32 v1, 0x3fc00000
    """,
    "gfx1250": """
        tensor_save exec
        v_dual_sub_f32 v0, v1, v2 :: v_dual_cndmask_b32 v5, -v6, v7, src_shared_base
        v_dual_add_f32 v0, neg(1.0), v1 :: v_dual_mov_b32 v1, v2
        v_dual_add_f32 v0, neg(1.5), v1 :: v_dual_mov_b32 v1, v2
        v_dual_mov_b32 v1, v2 :: v_dual_add_f32 v0, neg(1.0), v1
        v_dual_sub_f32 v1, v2, v3 :: v_dual_add_f32 v0, neg(1.0), v1
        v_dual_sub_f32 v1, v2, v3 :: v_dual_add_f32 v0, neg(1.5), v1
        v_dual_add_f32_e32 v0, -v3, v1 :: v_dual_mov_b32 v1, v2
        v_wmma_scale_f32_32x16x128_f4 v[32:47], v[88:103], v[76:83], src_private_limit, s0, s1
    """,
}


@pytest.mark.parametrize("processor", SOURCES)
def test_spellings_give_llvms_bytes(wavesmith, llvm, processor):
    source = SOURCES[processor]
    assert assemble(wavesmith, processor, source, AS_LLVM22) == llvm_assemble(llvm, processor, source)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("v_add_f32 v0, --1, v2", "two minus signs are ambiguous"),
        ("v_add_f32 v0, lit64(1), v2", "gfx900 has no lit64"),
        ("v_add_f32 v0, sext(1), v2", "takes no sext()"),
        ("v_madak_f16 v0, -100, v2, -101", "room for one literal"),
    ],
)
def test_near_spellings_are_refused(wavesmith, source, message):
    assert message in run_as(wavesmith, "gfx900", source, status=1).stderr
