; Instructions that must be refused, at least one for each kind of refusal. A line with -mcpu= gives the command
; for the lines under it. Their messages are in golden/instruction_errors.txt.

; as --raw -mcpu=gfx942
v_ad_f32 v0, v1, v2
v_ad_f32_e64 v0, v1, v2
frobnicate v0
s_delay_alu 0
v_add_nc_u32 v0, v1, v2
v_fma_f32_sdwa v0, v1, v2, v3
v_add_f32 v0, v1
v_add_f32 v0, v1, v2, v3
s_endpgm 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17
s_mov_b32 s0, v1
s_mov_b64 s0, s[2:3]
v_add_f32_e32 v0, v1, s2
v_add_f64 v[0:1], v2, v[4:5]
v_fma_f32 v0, v1, v2, 1234
v_add_u32 v0, -v1, v2
v_add_f32 v0, sext(v1), v2
v_div_scale_f32 v0, vcc, |v1|, v2, v3
v_add_f16 v0, 1e10, v1
s_mov_b32 s0, 0x100000000
v_add_f16 v0, later, v1
s_movk_i32 s0, 0x12345
s_nop 0x10003
buffer_load_dword v3, v4, s[4:7], 0 offen offset:4100
global_load_dword v0, v[2:3], off offset:5000
ds_add_rtn_u32 a0, v1, v2
v_add_u32 v0, v1, v2 mul:2
s_mov_b32 s0, s1 row_shl:1
v_mov_b32_dpp v0, v1
global_atomic_add v0, v[2:3], v1, off
global_atomic_add v[2:3], v1, off sc0
buffer_load_dword v3, off, s[4:7], 0 offen
buffer_load_dword v3, v4, s[4:7], 0
global_load_dwordx2 v[1:2], v[4:5], off
v_add_f32_e64 v0, s1, s2
v_cndmask_b32 v0, s1, v2, vcc
s_add_u32 s0, 0x1234, 0x5678
v_mov_b64 v[0:1], v[2:3] row_shl:1
v_pk_add_f32 v[0:1], 1e300, v[2:3]
v_mfma_f32_32x32x1f32 v[0:31], v32, v33, v[2:33]
v_mfma_f32_4x4x1f32 a[0:3], v0, v1, v[4:7]
v_mov_b32 v256, 0
s_mov_b32 s102, 0
s_mov_b64 s[1:2], 0
s_mov_b64 s[3:2], 0
s_load_dwordx16 s[0:12], s[0:1], 0
v_mov_b32 v[1:2].l, 0
s_mov_b64 [s0, 1], 0
s_mov_b64 [s0, s2], 0
s_mov_b64 [vcc_lo, exec_hi], 0
s_mov_b64 s[0:1], [m0, exec_lo]
s_load_dwordx4 [vcc_lo, vcc_hi, ttmp0, ttmp1], s[0:1], 0
s_mov_b32 s0, null
v_add_f32 v0, abs(neg(v1)), v2
v_add_f32 v0, --1, v2
v_add_f32_e64 v0, |later|, v2
v_add_f32 v0, lit(later), v2
v_add_f32_e64 v0, |v1, v2
v_add_f32 v0, , v2
v_add_f32 v0, v1, v2 clmap
v_add_f32 v0, v1, v2 clamp qqqqqq:1
v_add_f32 v0, v1 clamp v2
v_add_f32 v0, v1, v2 clamp clamp
v_add_f32 v0, v1, v2 mul:2 clamp
v_add_f32 v0, v1, v2 clamp:1
v_add_f32 v0, v1, v2 mul:3
v_pk_add_f16 v0, v1, v2 op_sel:[0,2]
v_pk_add_f16 v0, v1, v2 op_sel:[0,0,0,0,0]
v_mov_b32 v0, v1 row_shl:16
v_mov_b32 v0, v1 wave_shl:2
v_mov_b32 v0, v1 row_bcast:3
v_mov_b32 v0, v1 row_share:1
v_mov_b32 v0, v1 quad_perm:[0,1,2,4]
v_mov_b32 v0, v1 row_shl:1 row_mask:0x13
v_mov_b32_sdwa v0, v1 dst_sel:WORD_2
ds_read_b32 v0, v1 offset:later
ds_read_b32 v0, v1 offset:
ds_swizzle_b32 v0, v1 offset:swizzle(SWAP, 3)
ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM, "01x")
ds_swizzle_b32 v0, v1 offset:swizzle(SHUFFLE, 1)
s_waitcnt vmcnt(0) vmcnt(5)
s_waitcnt vmcnt(64)
s_waitcnt vmcnt(0) &
s_waitcnt vmcnt(0) lgkcnt(0)
s_getreg_b32 s0, hwreg(HW_REG_MOED)
s_getreg_b32 s0, hwreg(HW_REG_SHADER_CYCLES)
s_getreg_b32 s0, hwreg(HW_REG_MODE, 0, 33)
s_getreg_b32 s0, {id: 1, id: 2}
s_set_gpr_idx_on s0, gpr_idx(SRC0, SRC0)
tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_FMT_WRONG]
tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_DATA_FORMAT_8, BUF_DATA_FORMAT_16]
tbuffer_load_format_x v0, off, s[0:3], 0 format:[]
tbuffer_load_format_x v0, off, s[0:3], 0 dfmt:1
tbuffer_load_format_x v0, off, s[0:3], format:-1, 0
s_nop 0 flip:[0, 0]
s_nop 0 flip:[1]
s_nop 0 flip:[0] clamp
v_nop :: v_nop

; as --raw -mcpu=gfx600
buffer_load_dword v0, v[2:3], s[4:7], 0 offen addr64
buffer_load_dword v0, v[2:4], s[4:7], 0 offen addr64

; as --raw -mcpu=gfx900
v_add_f32 v0, a1, v2
buffer_load_dword v0, off, s[4:7], 0 tfe
buffer_store_lds_dword s[4:7], s0
s_sendmsg sendmsg(MSG_GS)
s_sendmsg sendmsg(MSG_INTERRUPT, 1)
s_sendmsg sendmsg(MSG_GS, 7)
s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP, 1)
exp mrt0 v0, v1, v2, v2 compr
exp mrt9 v0, v1, v2, v3
exp mrt0 s0, v1, v2, v3
v_interp_p1_f32 v0, v1, attr70.x
image_load v[0:1], v[2:5], s[0:7] dmask:7
image_load v0, v[2:9], s[0:7] dmask:1
image_gather4 v[0:3], v[4:7], s[0:7], s[8:11] dmask:3
image_atomic_add v[0:2], v4, s[0:7] dmask:7

; as --raw -mcpu=gfx1030
v_fma_f32 v0, s1, s2, s3
v_add_co_ci_u32_e32 v0, vcc, v1, v2, vcc
v_cmp_eq_u32 s[0:1], v0, v1
image_load v0, v[2:3], s[0:7] dmask:1
image_load v0, v2, s[0:7] dmask:1 dim:2D
image_load v0, [v2, v3, v4], s[0:7] dmask:1 dim:2D
image_load v0, [v2, s3], s[0:7] dmask:1 dim:2D
image_load v0, v2, s[0:7] dmask:1 dim:4D
image_msaa_load v[0:3], v[2:3], s[0:7] dmask:15 dim:2D
tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_DATA_FORMAT_8, BUF_NUM_FORMAT_FLOAT]
tbuffer_load_format_x v0, off, s[0:3], format:-1, 0
buffer_load_dword v0, off, null, 0
v_mov_b32 v0, v1 row_shl:1 2
v_permlane16_b32 v0, v1, v2, s3

; as --raw -mcpu=gfx1030 -mattr=+wavefrontsize64
v_cmp_eq_u32 vcc_lo, v0, v1

; as --raw -mcpu=gfx1201
v_add_f16_e32 v200.l, v1.l, v2.l
v_add_f16_e64 v0.l, v1.h, v2.l op_sel:[0,1,0]
v_dot2_f16_f16 v0.l, v1, v2, v3.l op_sel:[1,0,0,0]
v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7] neg_lo:[0,0,1] clamp
v_wmma_i32_16x16x16_iu8 v[0:7], v[8:9], v[12:13], v[0:7] neg_lo:[0,0,1]
v_dual_mov_b32 v0, v1
v_dual_mov_b32 v0, v1 :: v_mov_b32 v1, v2
v_dual_and_b32 v0, v1, v2 :: v_dual_mov_b32 v1, v2
v_dual_add_f32 v0, v1, v2 :: v_dual_add_f32 v2, v4, v7
v_dual_add_f32 v0, v1, v2 :: v_dual_add_f32 v3, v5, v7
global_load_b32 v0, v[2:3], off th:TH_STORE_NT
global_load_b32 v0, v[2:3], off th:TH_LOAD_BYPASS
global_load_b32 v0, v[2:3], off glc
global_atomic_add_u32 v0, v[2:3], v1, off
s_load_b32 s0, s[2:3], 0x1000000
s_buffer_load_b32 s0, s[4:7], -4
v_cvt_f32_bf8 v0, v1 byte_sel:4
s_load_b32 exec_lo, s[2:3], 0
s_delay_alu instid0(VALU_DEP_9)
s_wait_alu depctr_va_vdst(0) depctr_va_vdst(1)
s_mov_b32 s0, flat_scratch_lo

; as --raw -mcpu=gfx1201 -mattr=+wavefrontsize64
v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v2

; as --raw -mcpu=gfx1250
v_fma_f64 v[2:3], lit64(2.0), v[4:5], v[6:7]
v_dual_add_f64 v[0:1], v[2:3], v[4:5] :: v_dual_add_f32 v1, v7, v9

; mc -triple=amdgcn -mcpu=gfx1250
v_pk_add_f32 v[0:1], s[2:3], v[4:5] op_sel:[1,0]
s_branch later + 4

; mc -triple=amdgcn -mcpu=gfx1201 -mattr=-real-true16
v_swap_b16 v0, v1
