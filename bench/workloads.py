"""Sources that the benchmark writes itself: small kernels, a macro-heavy one, and shapes for the scaling check."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

STEP_SIZE = 86  # Instructions in a step of macro_kernel().
STEP_CALLS = 68  # Macro calls in a step.


@dataclass(frozen=True)
class Dialect:
    """What the workloads must spell differently on each processor."""

    wave_size: int
    descriptor: str
    scalar_load: str
    load: str
    store: str
    lds_load: str
    wait_for_scalar: str
    wait_for_load: str
    wait_for_lds: str


DIALECTS = {
    "gfx942": Dialect(
        wave_size=64,
        descriptor=".amdhsa_accum_offset (.amdgcn.next_free_vgpr + 3) & ~3",
        scalar_load="s_load_dwordx4",
        load="global_load_dword",
        store="global_store_dword",
        lds_load="ds_read_b32",
        wait_for_scalar="s_waitcnt lgkmcnt(0)",
        wait_for_load="s_waitcnt vmcnt(0)",
        wait_for_lds="s_waitcnt lgkmcnt(0)",
    ),
    "gfx1201": Dialect(
        wave_size=32,
        descriptor=".amdhsa_wavefront_size32 1",
        scalar_load="s_load_b128",
        load="global_load_b32",
        store="global_store_b32",
        lds_load="ds_load_b32",
        wait_for_scalar="s_wait_kmcnt 0",
        wait_for_load="s_wait_loadcnt 0",
        wait_for_lds="s_wait_dscnt 0",
    ),
}


def header(processor: str) -> str:
    return f'.amdgcn_target "amdgcn-amd-amdhsa--{processor}"\n'


def ten_instructions(dialect: Dialect) -> str:
    return f"""\
  {dialect.scalar_load} s[4:7], s[0:1], 0
  v_lshlrev_b32 v0, 2, v0
  {dialect.wait_for_scalar}
  {dialect.load} v1, v0, s[4:5]
  {dialect.load} v2, v0, s[6:7]
  {dialect.wait_for_load}
  v_mul_f32 v1, 0x40490fdb, v1
  v_fma_f32 v2, v1, v1, -v2
  {dialect.store} v0, v2, s[6:7]
  s_endpgm
"""


def kernel(dialect: Dialect, name: str, body: str) -> str:
    return f"""\
.text
.globl {name}
.p2align 8
.type {name},@function
{name}:
{body}.size {name}, . - {name}
.rodata
.p2align 6
.amdhsa_kernel {name}
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
  .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
  {dialect.descriptor}
.end_amdhsa_kernel
"""


def metadata(dialect: Dialect, names: Iterable[str], argument_count: int) -> str:
    arguments = "".join(
        f"      - {{ .offset: {8 * i}, .size: 8, .value_kind: global_buffer, .address_space: global }}\n"
        for i in range(argument_count)
    )
    kernels = "".join(
        f"""\
  - .name: {name}
    .symbol: {name}.kd
    .kernarg_segment_size: {8 * argument_count}
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: {dialect.wave_size}
    .max_flat_workgroup_size: 256
    .sgpr_count: 8
    .vgpr_count: 3
    .args:
{arguments}"""
        for name in names
    )
    return f".amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.kernels:\n{kernels}...\n.end_amdgpu_metadata\n"


def small_kernels(processor: str, count: int = 1, argument_count: int = 2) -> str:
    """Kernels of ten instructions, each with its descriptor and metadata."""
    dialect = DIALECTS[processor]
    names = [f"kernel_{i}" for i in range(count)]
    kernels = "".join(kernel(dialect, name, ten_instructions(dialect)) for name in names)
    return header(processor) + kernels + metadata(dialect, names, argument_count)


def macro_kernel(processor: str, steps: int) -> str:
    """An unrolled matrix product as kernel libraries write them."""
    dialect = DIALECTS[processor]
    macros = f"""\
.set vgpr_count, 0
.macro .allocate name, count=1
  .set \\name, vgpr_count
  .set vgpr_count, vgpr_count + \\count
.endm
.allocate v_address, 2
.allocate v_a, 16
.allocate v_b, 16
.allocate v_c, 64
.set s_base, 4
.set s_stride, 6

.macro .load_tile tile, step, bank
  .set i, 0
  .rept 8
    .if \\bank == 0
      {dialect.lds_load} v[\\tile + i], v[v_address] offset:(\\step * 32 + i * 4) % 65536
    .else
      {dialect.load} v[\\tile + 8 + i], v[v_address + 1], s[s_base:s_base + 1] offset:(\\step * 32 + i * 4) % 4096
    .endif
    .set i, i + 1
  .endr
.endm

.macro .multiply_add c, a, b, negate=0
  .if \\negate
    v_fma_f32 v[\\c], -v[\\a], v[\\b], v[\\c]
  .else
    v_fmac_f32 v[\\c], v[\\a], v[\\b]
  .endif
.endm

.macro .multiply_tiles bank
  .set row, 0
  .rept 8
    .irp column, 0, 1, 2, 3, 4, 5, 6, 7
      .multiply_add v_c+row*8+\\column, v_a+\\bank*8+row, v_b+\\bank*8+\\column, (row+step)%5==0
    .endr
    .set row, row + 1
  .endr
.endm

.macro .step
  .load_tile v_a, step, (step&1)
  .load_tile v_b, (step+64), (step&1)
  s_add_u32 s[s_base], s[s_base], s[s_stride]
  s_addc_u32 s[s_base + 1], s[s_base + 1], 0
  s_cmp_lt_u32 s[s_stride + 1], step * 8
  s_cbranch_scc1 .Lskip_\\@
  .multiply_tiles (1-(step&1))
.Lskip_\\@:
  {dialect.wait_for_lds}
  {dialect.wait_for_load}
  .set step, step + 1
.endm
"""
    body = f".set step, 0\n.rept {steps}\n  .step\n.endr\n  s_endpgm\n"
    return header(processor) + macros + kernel(dialect, "product", body)


def many_instructions(processor: str, count: int) -> str:
    lines = itertools.cycle(ten_instructions(DIALECTS[processor]).splitlines(keepends=True))
    return header(processor) + "".join(itertools.islice(lines, count))


def many_labels(processor: str, count: int) -> str:
    lines = (f".Llabel_{i}:\n  s_cbranch_scc0 .Llabel_{min(count - 1, i ^ 21)}\n" for i in range(count))
    return header(processor) + "".join(lines)


def many_symbols(processor: str, count: int) -> str:
    lines = (f".set size_{i}, {i}\n.globl data_{i}\ndata_{i}: .quad data_{i // 2} + size_{i}\n" for i in range(count))
    return header(processor) + ".data\n" + "".join(lines)


# For each thing that a source may have many of: how to write such a source, and the smaller count.
SHAPES: dict[str, tuple[Callable[[str, int], str], int]] = {
    "instructions": (many_instructions, 500_000),
    "labels": (many_labels, 100_000),
    "symbols": (many_symbols, 50_000),
    "kernels": (small_kernels, 2_000),
    "macro calls": (lambda processor, calls: macro_kernel(processor, calls // STEP_CALLS), 100_000),
    "metadata": (lambda processor, arguments: small_kernels(processor, 1, arguments), 20_000),
}
