// Sources that need LLVM 23, for test_clang23.py. A heading has a name, a processor and the steps to leave out.

//--- saved-registers gfx942
f: .cfi_startproc
.cfi_llvm_register_pair 16, 62, 32, 63, 32
.cfi_llvm_register_pair 2600, 5, 24, 2700, 7
s_nop 0
.cfi_llvm_vector_registers 16, 2600, 0, 32, 2600, 1, 32
.cfi_llvm_vector_registers 65, v40, 5, 32
.cfi_llvm_vector_registers 5, 7, 2, 12
s_nop 0
.cfi_llvm_vector_offset 2601, 32, 17, 64, 256
.cfi_llvm_vector_offset 3, 16, 170, 32, -256
.cfi_llvm_vector_register_mask 2602, 2603, 32, 17, 64
.cfi_llvm_vector_register_mask v2, v3, 16, s70, 32
s_endpgm
.cfi_endproc

//--- personality gfx942
routine: s_endpgm
f: .cfi_startproc
.cfi_personality 0x1b, routine
.cfi_lsda 0x1c, table
s_nop 0
.cfi_label here
s_nop 0
.cfi_def_cfa_offset 8
.cfi_endproc
.cfi_startproc
.cfi_lsda 0xff
s_endpgm
.cfi_endproc
.rodata
table: .long 1

//--- functions gfx1201
s_mov_b32 s1, min(3, 4)
.quad min(3, -4), min(5), min(a, 2, b)
.irp n, 0, 1, 128, 129, 8065, 32640, 32641, -1
.long instprefsize(\n)
.endr
a = -1
b = 1

//--- prefetch-gfx11 gfx1100
.long instprefsize(129), instprefsize(8065)

//--- prefetch-gfx9 gfx942
.long instprefsize(129), instprefsize(8065)

//--- prefetch-in-a-descriptor gfx1201
.p2align 8
.type k, @function
k: .rept 40
s_nop 0
.endr
s_endpgm
.rodata
.amdhsa_kernel k
.amdhsa_next_free_vgpr 1
.amdhsa_next_free_sgpr 1
.amdhsa_inst_pref_size instprefsize(.Lend-k)
.end_amdhsa_kernel
.text
.Lend:

//--- preferred-alignment gfx942
s_endpgm
.prefalign 4, .Lend, nop
f: s_nop 0
s_endpgm
.Lend:
.data
.byte 1
.prefalign 5, end, 9
.fill 33, 1, 2
end:

//--- info gfx942
f: s_endpgm
g: s_endpgm
.amdgpu_info only_a_type
.amdgpu_typeid "t"
.end_amdgpu_info
.amdgpu_info only_a_use
.amdgpu_use lds
.end_amdgpu_info
.amdgpu_info f
.amdgpu_typeid "abc"
.amdgpu_call g
.amdgpu_call outside
.amdgpu_use lds
.amdgpu_indirect_call "vi"
.amdgpu_indirect_call "abc"
.amdgpu_flags 3
.amdgpu_num_vgpr 4
.amdgpu_num_agpr 5
.amdgpu_num_sgpr 8
.amdgpu_private_segment_size 16
.end_amdgpu_info
.amdgpu_info g
.amdgpu_flags 0
.amdgpu_num_vgpr 4
.amdgpu_typeid ""
.end_amdgpu_info
.amdgpu_info f
.amdgpu_call f
.end_amdgpu_info

//--- target gfx942
.amdgcn_target "amdgpu9.42-amd-amdhsa-unknown-gfx942"
s_endpgm

//--- target-with-settings gfx942
.amdgcn_target "amdgpu9.42-amd-amdhsa--:sramecc-:xnack+"
s_endpgm

//--- named-like-a-register gfx942
.globl v0, s1, vcc
.hidden v0, s1, vcc
s_add_u32 s0, s0, v0@rel32@lo+4
s_addc_u32 s1, s1, s1@rel32@hi+12
s_add_u32 s0, s0, vcc@rel32@lo+4
.rodata
v0:
s1:
vcc: .long 0

//--- versions gfx942 no-link
.globl a, b, c, e
a: s_nop 0
b: s_nop 0
c: s_nop 0
d:
e: s_endpgm
.symver a, a@V1
.symver b, b@@V2
.symver c, c@@@V3
.symver u, u@V4
.symver w, w@@@V5
.symver d, x@V1
.symver e, e@V1, remove
.type a, @function
.size a, 4
.hidden b
.data
.quad a, b, c, d, e, u, w

//--- call-counts gfx942
a: s_endpgm
.cg_profile a, b, 10
.cg_profile b, a, 20

//--- line-labels gfx942 no-dis
.file 1 "a.c"
.loc_label first
.loc 1 7 2
s_nop 0
.loc 1 9
s_nop 0
.loc_label second
s_nop 0
.loc 1 3
s_endpgm
.loc_label last

//--- data gfx942
.data
.base64 "aGVsbG8=", "QQ==", "+/+/"
.ds.p 1
.ds.x 2
.weak_reference w
.quad w
