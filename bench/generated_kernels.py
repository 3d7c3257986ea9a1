"""Kernels for gfx942 in the styles that Tensile and MIOpen generate, with about the size and the mix of the real ones.

They compute nothing useful. Most of hipBLASLt's custom kernels are stored as .long words, which is the third style.
"""

import itertools
import random
from collections.abc import Iterator

from workloads import header

PROCESSOR = "gfx942"


def framed(name: str, body: str, argument_count: int, *, flow_style: bool) -> str:
    """The body with its symbol, descriptor and metadata."""
    fields = [
        [f".name: argument_{i}", ".size: 4", f".offset: {4 * i}", ".value_kind: by_value", ".value_type: u32"]
        for i in range(argument_count)
    ]
    arguments = "".join(
        f"      - {{ {', '.join(argument)} }}\n" if flow_style else "      - " + "\n        ".join(argument) + "\n"
        for argument in fields
    )
    return f"""\
{header(PROCESSOR)}.text
.globl {name}
.p2align 8
.type {name},@function
{name}:
{body}s_endpgm
.rodata
.p2align 6
.amdhsa_kernel {name}
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 512
  .amdhsa_next_free_sgpr 96
  .amdhsa_accum_offset 256
  .amdhsa_group_segment_fixed_size 65536
.end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: {name}
    .symbol: {name}.kd
    .kernarg_segment_size: {4 * argument_count}
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 65536
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .max_flat_workgroup_size: 256
    .sgpr_count: 102
    .vgpr_count: 512
    .args:
{arguments}...
.end_amdgpu_metadata
"""


def commented(instruction: str, comment: str) -> str:
    return f"{instruction:<50} // {comment}\n"


def tensile_main_loop(step: int) -> Iterator[str]:
    yield f"label_Loop_{step}:\n"
    for i in range(56):
        a, b = f"vgprValuA_X{step % 2}_I0+{i % 4 * 4}+2+0", f"vgprValuB_X{step % 2}_I0+{i // 4 * 2}+0+0"
        result = f"acc[{4 * i}:{4 * i + 3}]"
        yield f"/*  mfmaIndex:{i}  */\n"
        yield commented(
            f"v_mfma_f32_16x16x16_f16 {result}, v[{b}:{b}+1], v[{a}:{a}+1], {result}", f"tile {i} of the sum"
        )
        if i % 4 == 1:
            read = f"ds_read_b128 v[vgprValuB_X0_I0+{i - 1}:vgprValuB_X0_I0+{i - 1}+3], v[vgprLocalReadAddrB]"
            yield commented(f"{read} offset:{512 * i}", f"from LDS to registers, step={step} tile={i} buffer=0")
        if i % 8 == 2:
            load = "buffer_load_dwordx4 v[vgprG2LB+4:vgprG2LB+4+3], v[vgprGlobalReadOffsetB+0], s[sgprSrdB:sgprSrdB+3]"
            yield commented(f"{load}, s[sgprScalarGlobalReadOffsetB+{i // 8}] offen offset:0", "the next tile")
    yield commented("s_waitcnt lgkmcnt(0)", "wait for the reads")
    yield commented(f"s_cbranch_scc0 label_Loop_{step}", "the next round")


def tensile_store(i: int) -> Iterator[str]:
    value = f"v[vgprValuC+{i % 96}]"
    pair = f"v[vgprValuC+{i % 48 * 2}:vgprValuC+{i % 48 * 2}+1]"
    yield f"/* (d1,vc1,d0,vc0)=({i // 16},{i // 4 % 4},0,{i % 4}) */\n"
    yield commented(f"v_add_co_u32 v4, vcc, v0, {i % 4}", "the element's first coordinate")
    yield commented("v_cmp_lt_u32 s[58:59], v4, s[sgprSizeI]", "is it inside?")
    yield commented("s_and_b64 s[62:63], s[58:59], s[62:63]", "in both dimensions")
    yield commented(f"v_add_lshl_u32 v{10 + i % 9}, v3, v4, 0x2", "scale the offset by the size of an element")
    yield commented(f"v_cndmask_b32 v{10 + i % 9}, v19, v{10 + i % 9}, s[62:63]", "clip it if it is outside")
    yield commented("s_mul_i32 s60, 256, s[sgprWorkGroup0]", "the workgroup's offset")
    yield commented("v_add_u32 v5, s60, v4", "the bias address")
    yield commented("v_lshlrev_b32 v5, 0x2, v5", "in bytes")
    yield commented(f"v_accvgpr_read_b32 {value}, acc{i % 224}", f"copy the sum to vreg[{i % 224}]")
    yield commented(f"v_mul_f32 {value}, s[sgprAlpha], {value}", "scale it")
    yield commented(f"v_pk_mul_f32 {pair}, v[6:7], {pair}", "scale the pair")
    yield f"v_mov_b32 v4, v{20 + i % 12}\n"
    yield commented(f"v_cmp_u_f32 s[60:61], {value}, {value}", "is it a NaN?")
    yield commented(f"v_bfe_u32 v9, {value}, 16, 1", "the lowest bit that is kept")
    yield commented(f"v_add3_u32 v9, {value}, v9, v12", "round to the nearest even number")
    yield f"v_cndmask_b32 {value}, v9, v11, s[60:61]\n"
    if i % 2:
        yield "s_swappc_b64 s[58:59], s[12:13]\n"
    if i % 4 == 3:
        yield commented("buffer_store_dwordx4 v[32:35], v10, s[sgprSrdD:sgprSrdD+3], 0 offen offset:0", "store D")


def tensile_kernel(name: str) -> str:
    """About 40,000 lines: main loops of MFMAs, and an unrolled store that calls an activation function."""
    vectors = {"ValuC": 32, "ValuA_X0_I0": 128, "ValuA_X1_I0": 148, "ValuB_X0_I0": 168, "ValuB_X1_I0": 200}
    vectors |= {"G2LB": 232, "LocalReadAddrB": 250, "GlobalReadOffsetB": 251}
    scalars = {"WorkGroup0": 2, "SrdD": 16, "SizeI": 24, "Alpha": 44, "SrdB": 52, "ScalarGlobalReadOffsetB": 70}
    scalars |= {f"Unused{i}": i % 90 for i in range(200)}
    lines = [f".set vgpr{symbol}, {number}\n" for symbol, number in vectors.items()]
    lines += [f".set sgpr{symbol}, {number}\n" for symbol, number in scalars.items()]
    lines += itertools.chain.from_iterable(map(tensile_main_loop, range(25)))
    lines += ["s_getpc_b64 s[12:13]\n", "s_add_i32 s8, label_Activation, 0x4\n", "s_add_u32 s12, s12, s8\n"]
    lines += ["s_addc_u32 s13, s13, 0\n", *itertools.chain.from_iterable(map(tensile_store, range(2000)))]
    lines += ["s_endpgm\n", "label_Activation:\n", "v_max_f32 v4, v4, 0\n", "s_setpc_b64 s[58:59]\n"]
    return framed(name, "".join(lines), 36, flow_style=False)


def words_kernel(name: str) -> str:
    """About 16,000 lines, each with the one or two words of an instruction."""
    chooser = random.Random(name)
    lines = []
    for _ in range(16_000):
        result, source = chooser.randrange(0, 128, 4), chooser.randrange(0, 128, 2)
        add = 0x02000100 | result << 17 | source << 9 | source
        mfma = (0xD3CD8000 | result, 0x04020100 | result << 18 | source << 9 | source)
        lines.append(f".long 0x{add:08X}\n" if chooser.random() < 0.45 else ".long 0x{:08X}, 0x{:08X}\n".format(*mfma))
    return framed(name, "".join(lines), 36, flow_style=False)


DIVISION = """\
.macro .divide{suffix} v_remainder, v_quotient, v_number, s_magic, s_shift, s_divisor, v_scratch
    v_mul_hi_u32 v[\\v_scratch], s[\\s_magic], v[\\v_number]
    v_add_u32 v[\\v_scratch], v[\\v_scratch], v[\\v_number]
    v_lshrrev_b32 v[\\v_quotient], s[\\s_shift], v[\\v_scratch]
    v_mul_lo_u32 v[\\v_scratch], s[\\s_divisor], v[\\v_quotient]
    v_sub_u32 v[\\v_remainder], v[\\v_number], v[\\v_scratch]
.endm

"""


def miopen_step(name: str, i: int) -> str:
    return f"""\
    ; the offset and the flags of element {i}
    s_mul_i32 s[s_tmp], {i}, s[s_field_{i}]
    v_add_u32 v[v_tmp+5], s[s_tmp], v[v_field_{i}]
    .divide v_tmp+4, v_field_{i + 1}, v_tmp+5, s_field_{i + 1}, s_tmp+3, s_field_{i + 2}, v_tmp
    v_add_u32 v[v_field_{i}], v[v_tmp+4], v[v_field_{i}]
    v_add_u32 v[v_tmp+1], {i}, v[v_field_{i + 1}]
    v_cmp_gt_u32 vcc, s[s_field_{i}], v[v_tmp+1]
    v_cndmask_b32 v[v_flag+{i % 4}], 0, v[v_tmp], vcc
    v_cmp_gt_u32 vcc, s[s_field_{i + 1}], v[v_tmp+4]
    v_cndmask_b32 v[v_flag+{i % 4}], 0, v[v_flag+{i % 4}], vcc
    v_and_b32 v[v_tmp+2], 3, v[v_field_{i}]                   ; the index in the block
    v_lshl_or_b32 v[v_field_{i}], v[v_tmp+1], 2, v[v_field_{i}]      ; add the index of the wave

L_{name}_step_{i}:
    v_cmpx_le_u32 vcc, 1, v[v_flag+{i % 4}]
    buffer_load_dwordx4 v[v_gld:v_gld+3], v[v_field_{i}], s[s_pointer:s_pointer+3], 0 offen offset:0
    s_mov_b64 exec, -1
    s_waitcnt vmcnt(0) lgkmcnt(2)
    v_mfma_f32_32x32x8f16 v[a_c+0:a_c+15], v[v_a+0:v_a+1], v[v_b+0:v_b+1], v[a_c+0:a_c+15]     ; repeat:0x0, step:0x{i}
    v_cvt_f16_f32_e32 v[v_tmp+3], v[a_c+{i % 16}]
    ds_write_b16 v[v_field_0], v[v_tmp+3] offset:{128 * i} ; word {64 * i}, row {i % 8}, column {i // 8}, of 32x32
    s_cbranch_scc0 L_{name}_step_{i}
"""


def miopen_kernel(name: str) -> str:
    """About 1,400 lines: many small macros and symbols, and address arithmetic around a few MFMAs."""
    macros = "".join(DIVISION.format(suffix=suffix) for suffix in ["", *(f"_{i}" for i in range(40))])
    symbols = {f"{file}_field_{i}": first + i for file, first in (("k", 0), ("s", 20), ("v", 60)) for i in range(56)}
    symbols |= {"s_pointer": 4, "s_tmp": 8, "a_c": 0, "v_a": 16, "v_b": 20, "v_gld": 24, "v_flag": 28, "v_tmp": 32}
    settings = "".join(f".set {symbol}, {number}\n" for symbol, number in symbols.items())
    return macros + settings + framed(name, "".join(miopen_step(name, i) for i in range(40)), 32, flow_style=True)


STYLES = {"Tensile": tensile_kernel, "Tensile, as words": words_kernel, "MIOpen": miopen_kernel}
