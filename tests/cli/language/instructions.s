//--- branches
.globl global
top: s_branch top
s_cbranch_scc0 1f
s_branch 3
1: s_branch global
s_branch elsewhere
global: s_branch 1b
.section .text.b, "ax"
elsewhere: s_endpgm
//--- literals
.globl global
local: global: s_mov_b32 s0, local
s_mov_b32 s0, global
s_mov_b32 s0, undefined + 4
s_add_u32 s0, s0, table@rel32@lo + 4
s_addc_u32 s1, s1, table@rel32@hi + 12
s_add_u32 s0, s0, undefined@gotpcrel32@lo + 4
v_mov_b32 v0, table@abs32@lo
s_mov_b32 s0, end - local
s_mov_b32 s0, (local - end) & 4294967295
s_mov_b32 s1, (local - end) >> 32
s_mov_b32 s0, table - .
s_mov_b32 s0, SCRATCH_RSRC_DWORD0
s_mov_b32 s0, max(late, 1)
end: late = 3
.data
table: .long 0
//--- known-distance-is-a-literal
a: s_nop 0
b:
s_mov_b32 s0, b - a
//--- wide-literal -mcpu=gfx1250
s_mov_b64 s[0:1], table@abs64
s_add_nc_u64 s[0:1], s[0:1], table@rel64 + 4
//--- symbols-as-operands
base = 4
.macro load index, offset=0
buffer_load_dwordx2 v[base + \index : base + \index + 1], off, s[base:base+3], 0 offset:\offset * 4
v_add_f32 v[\index], -|v[base]|, 1.0
.endm
load 2
load 4 16
s_mov_b32 s[base * 2], base << 20
s_waitcnt vmcnt(base - 1) & lgkmcnt(0)
//--- macro-hides-an-instruction
.macro s_nop count
s_sleep \count
.endm
s_nop 1
.purgem s_nop
s_nop 2
//--- statements-after-an-instruction
s_nop 0
  label: s_nop 1
  spaced : s_nop 2
  s_nop=3
  s_nop s_nop
  value /* a */ = 4
  s_nop value
  a_name_of_more_than_sixteen_bytes = 5
  s_endpgm
  s_sleep -0
//--- next-free-registers
v_mov_b32 v7, s9
.long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr
.set .amdgcn.next_free_vgpr, 0
v_mov_b32 v2, vcc_lo
s_load_dwordx4 s[12:15], s[0:1], 0
.long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr
//--- kernel-counts -triple=amdgcn -mcpu=gfx90a
v_accvgpr_write_b32 a9, v2
s_mov_b32 s5, 0
.long .kernel.sgpr_count, .kernel.vgpr_count, .kernel.agpr_count
//--- kernel-counts-apart -triple=amdgcn -mcpu=gfx908
v_accvgpr_write_b32 a9, v2
.long .kernel.vgpr_count, .kernel.agpr_count
//--- branch-bug -mcpu=gfx1010
.globl global
s_branch far
s_branch near
.fill 62, 4, 0
near: s_nop 0
far: s_branch 63
s_branch global
.p2align 6
global: s_cbranch_execz 1f
.fill 63, 4, 0
1: s_endpgm
//--- branch-bug-spreads -mcpu=gfx1010
s_branch a
s_branch b
.fill 61, 4, 0
a: .long 0, 0
b: s_endpgm
//--- no-branch-bug -mcpu=gfx1030
s_branch 1f
.fill 63, 4, 0
1: s_endpgm
