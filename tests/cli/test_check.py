"""`wavesmith check`, and its findings in `as`. In the tables of cases, `|` separates instructions."""

import json
import re
from pathlib import Path

import pytest

LOAD = "global_load_dword v{}, v[0:1], off"
V2, V3 = LOAD.format(2), LOAD.format(3)
USE = "v_mov_b32 v9, v2"
MFMA = "v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[0:15]"
WMMA = "v_wmma_f32_16x16x16_f16 v[{}], v[{}], v[16:23], v[24:31]"
WIDE_WMMA = "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]"
TO_LDS = "global_load_lds_dword v[0:1], off"
WAVE64 = "gfx1100 -mattr=+wavefrontsize64"
MASK = "v_cndmask_b32 v1, v2, v3, s[2:3]"
DEPCTR = "s_waitcnt_depctr depctr_"

# A processor, the code, and what must be put where the `?` is.
CASES = [
    ("gfx900", f"{V2}|{V3}|?|{USE}", "s_waitcnt vmcnt(1)"),
    ("gfx900", f"{V2}|global_store_dword v[0:1], v4, off|?|{USE}", "s_waitcnt vmcnt(1)"),
    ("gfx1030", f"{V2}|global_store_dword v[0:1], v4, off|?|{USE}", "s_waitcnt vmcnt(0)"),
    ("gfx900", f"{V2}|{V2}|?|v_mov_b32 v2, 0", "s_waitcnt vmcnt(0)"),
    ("gfx900", "s_load_dword s4, s[0:1], 0|s_load_dword s5, s[0:1], 4|?|s_mov_b32 s6, s4", "s_waitcnt lgkmcnt(0)"),
    ("gfx900", f"ds_read_b32 v2, v0|s_load_dword s4, s[0:1], 0|ds_read_b32 v3, v0|?|{USE}", "s_waitcnt lgkmcnt(1)"),
    ("gfx900", f"flat_load_dword v2, v[0:1]|{V3}|?|{USE}", "s_waitcnt vmcnt(0) lgkmcnt(0)"),
    ("gfx900", f"{V2}|s_cbranch_scc0 1f|{V3}|1:|?|{USE}", "s_waitcnt vmcnt(0)"),
    ("gfx900", f"1:|?|{USE}|{V2}|{V3}|s_cbranch_scc0 1b", "s_waitcnt vmcnt(1)"),
    ("gfx900", f"s_call_b64 s[4:5], 1f|?|{USE}|s_endpgm|1:|{V2}|s_setpc_b64 s[4:5]", "s_waitcnt vmcnt(0)"),
    ("gfx900", "exp mrt0 v2, v2, v2, v2|v_mov_b32 v3, v2|?|v_mov_b32 v2, 0", "s_waitcnt expcnt(0)"),
    ("gfx900", "exp mrt0 v2, v2, v2, v2|exp mrt1 v3, v3, v3, v3|?|v_mov_b32 v2, 0", "s_waitcnt expcnt(1)"),
    ("gfx900", "exp mrt0 v2, v2, v2, v2|exp pos0 v3, v3, v3, v3|?|v_mov_b32 v2, 0", "s_waitcnt expcnt(0)"),
    ("gfx900", f"ds_read_b32 v2, v0 gds|ds_read_b32 v3, v0|?|{USE}", "s_waitcnt lgkmcnt(0)"),
    ("gfx900", "v_cmp_eq_u32 vcc, v0, v1|?|v_mov_b32 v2, src_vccz", "s_nop 4"),
    (
        "gfx1250",
        f"s_set_vgpr_msb 0x40|global_load_b32 v2, v[0:1], off|s_set_vgpr_msb 0|{USE}|s_set_vgpr_msb 1|?|{USE}",
        "s_wait_loadcnt 0",
    ),
    ("gfx900", "ds_write_b32 v0, v1|?|s_barrier|ds_read_b32 v2, v0", "s_waitcnt lgkmcnt(0)"),
    ("gfx1201", f"{V2}|{V3}|ds_load_b32 v4, v0|?|v_add_f32 v5, v2, v4", "s_wait_loadcnt_dscnt 0x100"),
    ("gfx1030", f"{LOAD.format(4)}|?|s_clause 1|{V2}|global_load_dword v3, v[4:5], off", "s_waitcnt vmcnt(0)"),
    ("gfx1250 --strict", "global_store_b32 v[0:1], v2, off|?|v_mov_b32 v2, 0", "s_wait_xcnt 0"),
    ("gfx900", "v_readfirstlane_b32 s4, v0|s_nop 1|?|global_load_dword v1, v0, s[4:5]", "s_nop 2"),
    ("gfx900", "v_mov_b32 v1, v0|?|v_mov_b32 v2, v1 row_shr:1", "s_nop 1"),
    ("gfx900", "s_mov_b32 m0, s0|?|s_movrels_b32 s1, s2", "s_nop 0"),
    ("gfx900", "s_setreg_b32 hwreg(1), s0|?|s_getreg_b32 s1, hwreg(1)", "s_nop 1"),
    ("gfx900:xnack+", "s_load_dword s4, s[0:1], 0|?|s_load_dword s0, s[2:3], 0", "s_nop 0"),
    ("gfx942", "global_store_dwordx4 v[0:1], v[4:7], off|?|v_mov_b32 v5, 0", "s_nop 1"),
    ("gfx942", "v_rcp_f32 v1, v0|?|v_add_f32 v2, v1, v1", "s_nop 0"),
    ("gfx908", f"{MFMA}|{MFMA}|?|v_accvgpr_read_b32 v5, a3", "s_nop 7|s_nop 7|s_nop 1"),
    ("gfx90a", f"{MFMA}|{MFMA}|?|v_accvgpr_read_b32 v5, a3", "s_nop 7|s_nop 7|s_nop 2"),
    ("gfx942", f"{MFMA}|{MFMA}|?|v_accvgpr_read_b32 v5, a3", "s_nop 7|s_nop 2"),
    ("gfx950", f"{MFMA}|{MFMA}|?|v_accvgpr_read_b32 v5, a3", "s_nop 7|s_nop 3"),
    ("gfx1010", "global_load_dword v1, v0, s[4:5]|?|s_mov_b32 s4, 0", "s_waitcnt_depctr depctr_vm_vsrc(0)"),
    ("gfx1010", f"ds_write_b32 v0, v1|s_branch 1f|1:|?|{V2}", "s_waitcnt_vscnt null, 0"),
    ("gfx1100", "v_rcp_f32 v1, v0|?|v_add_f32 v2, v1, v1", "s_waitcnt_depctr depctr_va_vdst(0)"),
    ("gfx1100", f"{WMMA.format('0:7', '8:15')}|?|{WMMA.format('32:39', '0:7')}", "v_nop"),
    ("gfx1201", "v_mov_b32 v0, s1|s_mov_b32 s0, 66|?|s_mov_b32 s2, s0", "s_wait_alu depctr_sa_sdst(0)"),
    ("gfx942", f"{TO_LDS}|{TO_LDS}|?|ds_read_b32 v2, v0", "s_waitcnt vmcnt(0)"),
    ("gfx942", f"1:|{TO_LDS}|?|ds_read_b32 v2, v0|s_cbranch_scc0 1b", "s_waitcnt vmcnt(0)"),
    ("gfx1250", "global_load_async_to_lds_b32 v2, v[0:1], off|?|ds_load_b32 v3, v2", "s_wait_asynccnt 0"),
    ("gfx1250", "tensor_load_to_lds s[0:3], s[4:11]|?|ds_load_b32 v3, v2", "s_wait_tensorcnt 0"),
    ("gfx1100", "lds_param_load v1, attr0.x|?|v_mov_b32 v2, v1", "s_waitcnt expcnt(0)"),
    ("gfx900", ".type f, @function|f:|?|s_setpc_b64 s[30:31]", "s_waitcnt vmcnt(0) lgkmcnt(0)"),
    ("gfx900", "s_setreg_b32 hwreg(1, 28, 1), s0|?|v_mov_b32 v0, 0", "s_nop 1"),
    ("gfx942 --strict", "s_mov_b32 m0, 0|?|buffer_load_dword v0, s[0:3], 0 offen lds", "s_nop 0"),
    ("gfx942 --strict", "v_cmp_eq_u32 vcc, v0, v1|?|v_cndmask_b32 v1, v2, v3, vcc", "s_nop 1"),
    ("gfx942", "v_cvt_sr_fp8_f32 v0, v1, v2 op_sel:[0,0,1,0]|?|v_mov_b32 v3, v0", "s_nop 0"),
    ("gfx942", "v_mfma_f64_4x4x4_4b_f64 v[0:1], v[2:3], v[4:5], 0|?|ds_write_b32 v8, v1", "s_nop 7|s_nop 0"),
    ("gfx942", "v_mfma_f64_16x16x4_f64 v[0:7], v[8:9], v[8:9], 0|?|v_mov_b32 v8, v1", "s_nop 7|s_nop 2"),
    ("gfx908 --strict", "v_mov_b32 v1, 0|v_accvgpr_write_b32 a0, 0|?|ds_write_b32 v0, v1", "s_nop 0"),
    (
        "gfx1010:xnack-",
        "image_sample_d v0, [v1, v3, v5, v7, v9, v11], s[0:7], s[8:11] dmask:1 dim:2D"
        "|?|buffer_load_dword v2, off, s[0:3], 0 offset:2",
        "s_nop 0",
    ),
    ("gfx1100", "v_rcp_f32 v1, v0|v_rcp_f32 v3, v0|?|v_mov_b32 v2, v1", f"{DEPCTR}va_vdst(0)"),
    (WAVE64, "v_mov_b32 v0, 0|s_mov_b64 exec, -1|v_mov_b32 v1, 0|?|v_add_f32 v2, v0, v1", f"{DEPCTR}va_vdst(0)"),
    (WAVE64, f"{MASK}|s_mov_b64 s[2:3], 0|?|{MASK}", f"{DEPCTR}sa_sdst(0)"),
    (WAVE64, f"{MASK}|v_cmp_eq_u32 s[2:3], v0, v1|?|{MASK}", f"{DEPCTR}va_sdst(0)"),
    ("gfx1201", "v_cmpx_eq_u32 v0, v1|?|v_permlane16_b32 v1, v2, s0, s0", "v_mov_b32 v0, v0"),
    ("gfx1201", "s_setprio 1|?|s_getreg_b32 s0, hwreg(HW_REG_STATE_PRIV)", "s_nop 0"),
    ("gfx1250", "v_rcp_f32 v1, v0|?|v_mov_b32 v0, 0", "v_nop"),
    ("gfx1250", f"{WIDE_WMMA}|v_mov_b32 v30, 0|s_mov_b32 s0, 0|?|v_mov_b32 v9, 0", "v_nop|v_nop|v_nop"),
    ("gfx1030", f"{V2}|?|s_getpc_b64 s[0:1]|{USE}|s_add_u32 s0, s0, 64|s_addc_u32 s1, s1, 0", "s_waitcnt vmcnt(0)"),
]

# Each is a near miss of a rule.
SOUND = [
    ("gfx942", f"{TO_LDS}|{TO_LDS}|s_waitcnt vmcnt(1)|ds_read_b32 v2, v0"),
    ("gfx942", f"ds_write_b32 v0, v1|ds_read_b32 v2, v0|{TO_LDS}|s_waitcnt lgkmcnt(1)|{USE}"),
    ("gfx942", f".rept 64|{TO_LDS}|.endr|s_branch 1f|1:|{TO_LDS}|ds_read_b32 v2, v0"),
    ("gfx942", f"ds_write_b32 v0, v1|{TO_LDS}|ds_read_b32 v2, v0"),
    ("gfx942", "v_add_co_u32 v0, vcc, v0, v1|v_addc_co_u32 v2, vcc, v2, v3, vcc"),
    ("gfx942", "v_readlane_b32 s2, v3, 0|s_and_b32 s2, s2, 7|v_mov_b32 v6, s2"),
    ("gfx942", "v_cmpx_eq_u32 vcc, v0, v1|s_mov_b64 exec, -1|v_readfirstlane_b32 s0, v6"),
    ("gfx1250", "v_rcp_f32 v10, v11|v_dual_mov_b32 v11, v13 :: v_dual_mov_b32 v8, v6"),
    ("gfx1250", "s_prefetch_inst s[0:1], 0, null, 0|s_mov_b32 s0, 0"),
    ("gfx900", "s_setreg_b32 hwreg(1, 0, 4), s0|v_mov_b32 v0, 0"),
    ("gfx900", f"flat_load_dword v2, v[0:1]|s_waitcnt lgkmcnt(0)|{V2}"),
    ("gfx1100", "v_rcp_f32 v1, v0|v_rcp_f32 v3, v0|v_rcp_f32 v4, v0|v_mov_b32 v2, v1"),
    ("gfx1100", "v_rcp_f16 v1.l, v0.l|v_mov_b16 v2.l, v1.h"),
    ("gfx1100", "v_mov_b32 v0, 0|s_mov_b32 exec_lo, -1|v_mov_b32 v1, 0|v_add_f32 v2, v0, v1"),
    (WAVE64, "v_mov_b32 v0, 0|v_nop|v_nop|v_nop|s_mov_b64 exec, -1|v_mov_b32 v1, 0|v_add_f32 v2, v0, v1"),
    (
        WAVE64,
        f"{MASK}|s_call_b64 s[30:31], f|s_endpgm|.type f, @function|f:|v_cmp_eq_u32 s[2:3], v0, v1|{MASK}"
        "|s_setpc_b64 s[30:31]",
    ),
    ("gfx1201", ".type k, @function|k:|s_mov_b32 s0, 66|s_mov_b32 s2, s0|s_endpgm"),
    ("gfx1250", "global_store_b32 v[0:1], v2, off|global_load_b32 v2, v[4:5], off|v_mov_b32 v0, 0"),
]

KERNEL = """.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
.globl k
.p2align 8
.type k, @function
k:
    v_mov_b32 v3, 0
    s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
    .amdhsa_next_free_vgpr 8
    .amdhsa_next_free_sgpr 8
    .amdhsa_accum_offset 4
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .group_segment_fixed_size: 0,
     .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 8, .vgpr_count: 8, .max_flat_workgroup_size: 64,
     .args: [{.offset: 0, .size: 8, .value_kind: by_value}]}
.end_amdgpu_metadata
"""
FAULTS = [
    ("accum-offset", "v_mov_b32 v3, 0", "v_mov_b32 v4, 0\nv_accvgpr_write_b32 a0, 0"),
    ("register-count", "v_mov_b32 v3, 0", "v_accvgpr_write_b32 a4, 0"),
    ("register-count", "v_mov_b32 v3, 0", "s_mov_b32 s40, 0"),
    ("lds-size", ".end_amdhsa", ".amdhsa_group_segment_fixed_size 65537\n.end_amdhsa"),
    ("scratch-size", ".end_amdhsa", ".amdhsa_private_segment_fixed_size 200000\n.end_amdhsa"),
    ("wave-size", "size: 64, .sgpr", "size: 32, .sgpr"),
    ("entry-alignment", ".p2align 8", ".p2align 8\ns_endpgm"),
    ("descriptor-alignment", ".p2align 6", ".p2align 6\n.long 0"),
    ("missing-symbol", "k.kd", "other.kd"),
    ("kernarg-range", ".offset: 0", ".offset: 4"),
    ("missing-end", "s_endpgm", ""),
    ("missing-end", "s_endpgm", "s_cbranch_execz 1f\ns_endpgm\n1: s_mov_b32 s0, 0"),
    ("register-count", "s_endpgm", "s_call_b64 s[0:1], f\ns_endpgm\n.type f, @function\nf: s_setpc_b64 s[40:41]"),
    ("register-count", "v_mov_b32 v3, 0", ".long 0xbea80080"),
    ("branch-target", "v_mov_b32 v3, 0", "s_cbranch_execz 1f + 4\n1: v_mov_b32 v3, 1234"),
    ("branch-target", "v_mov_b32 v3, 0", "s_cbranch_execz 1\nv_mov_b32 v3, 1234"),
    ("unknown-instruction", "v_mov_b32 v3, 0", ".long 0xffffffff"),
]


def lines(code):
    return "".join(f"\t{line}\n" for line in code.split("|"))


@pytest.fixture
def findings(wavesmith):
    def run(*arguments, stdin=b""):
        result = wavesmith("check", "--json", *arguments, stdin=stdin, status=None)
        found = json.loads(result.stdout)["findings"]
        assert result.returncode == bool(found)
        return found

    return run


@pytest.mark.parametrize(("processor", "code", "fix"), CASES)
def test_weakest_fix_goes_before_the_use(wavesmith, findings, processor, code, fix):
    options = f"-mcpu={processor}".split()
    wrong, right = lines(code.replace("?|", "")), lines(code.replace("?", fix))
    assert len(findings(*options, "-", stdin=wrong)) == 1
    assert wavesmith("check", "--fix", *options, "-", stdin=wrong).stdout == right
    assert findings("--redundant", *options, "-", stdin=right) == []


@pytest.mark.parametrize(("processor", "code"), SOUND)
def test_near_misses_are_clean(findings, processor, code):
    assert findings(*f"-mcpu={processor}".split(), "-", stdin=lines(code)) == []


def test_strict_adds_what_a_guide_rules_out(findings):
    code = lines("v_add_co_u32 v0, vcc, v0, v1|v_addc_co_u32 v2, vcc, v2, v3, vcc")
    assert [each["name"] for each in findings("--strict", "-mcpu=gfx942", "-", stdin=code)] == ["strict-hazard"]


def test_many_compiler_hazards_are_summed_up(wavesmith, findings):
    code = lines("v_cmp_eq_u32 vcc, v0, v1|v_cndmask_b32 v1, v2, v3, vcc") * 10
    said = wavesmith("check", "--strict", "-mcpu=gfx942", "-", stdin=code, status=1).stderr
    assert (said.count("[compiler-hazard]"), "9 more with the same cause" in said) == (1, True)
    assert len(findings("--strict", "-mcpu=gfx942", "-", stdin=code)) == 10


def test_a_routine_returns_each_caller_its_own_loads(findings):
    call = "s_call_b64 s[4:5], 1f"
    code = f"{call}|{USE}|{V2}|{call}|{USE}|s_endpgm|1:|s_setpc_b64 s[4:5]"
    assert [finding["site"]["line"] for finding in findings("-mcpu=gfx900", "-", stdin=lines(code))] == [5]


@pytest.mark.parametrize(("name", "old", "new"), FAULTS)
def test_structure_in_check_and_in_as(wavesmith, findings, name, old, new):
    assert findings("-", stdin=KERNEL) == []
    source = KERNEL.replace(old, new)
    assert f"[{name}]" in wavesmith("as", "-", "-o", "k.hsaco", stdin=source).stderr
    assert [finding["name"] for finding in findings("k.hsaco")] == [name]
    assert wavesmith("as", f"-Wno-{name}", "-", "-o", "k.hsaco", stdin=source).stderr == ""


@pytest.mark.parametrize(("name", "old", "new"), FAULTS)
def test_as_warns_of_large_code_too(wavesmith, name, old, new):
    source = KERNEL.replace(old, new).replace("k:\n", "k:\n.rept 20000\nv_mov_b32 v0, 1\n.endr\n")
    assert re.findall(r"\[([a-z-]+)\]$", wavesmith("as", "-", "-o", "k.hsaco", stdin=source).stderr, re.M) == [name]


@pytest.mark.parametrize(
    ("body", "offset", "names"),
    [
        ("s_mov_b32 s0, 1234", 0, []),
        ("s_mov_b32 s40, 1234", 0, ["register-count"]),
        ("s_mov_b32 s0, 1234", 4, ["branch-target"]),
    ],
)
def test_as_follows_calls_through_addresses(wavesmith, body, offset, names):
    sums = f"s_add_u32 s0, s0, f@rel32@lo+{4 + offset}|s_addc_u32 s1, s1, f@rel32@hi+{12 + offset}"
    source = KERNEL.replace("v_mov_b32 v3, 0", lines(f"s_getpc_b64 s[0:1]|{sums}|s_swappc_b64 s[2:3], s[0:1]"))
    callee = lines(f".type f, @function|f:|{body}|s_setpc_b64 s[2:3]|.p2align 8")
    said = wavesmith("as", "-", "-o", "k.hsaco", stdin=source.replace(".p2align 8", callee)).stderr
    assert re.findall(r"\[([a-z-]+)\]$", said, re.M) == names


def test_a_source_is_held_to_the_vgprs_that_it_declares(wavesmith, findings):
    source = KERNEL.replace("next_free_vgpr 8", "next_free_vgpr 3")
    assert [each["message"] for each in findings("-", stdin=source)] == [
        "v3 is used, but the descriptor gives 'k' 3 VGPRs"
    ]
    assert "[register-count]" in wavesmith("as", "-", "-o", "k.hsaco", stdin=source).stderr
    assert findings("k.hsaco") == []


def test_a_note_that_is_cut_short_is_an_error(wavesmith):
    wavesmith("as", "-mcpu=gfx900", "-", "-o", "k.hsaco", stdin='.section .note, "a", @note\n.long 7, 99, 32\n')
    assert "error" in wavesmith("check", "k.hsaco", status=1).stderr


def test_a_damaged_note_in_a_source_hides_no_later_one(wavesmith):
    packed = b"\x81\xaeamdhsa.kernels\x91\x81\xa7.symbol\xa5zz.kd"
    notes = "".join(
        f'.long 7, {len(data)}, 32\n.ascii "AMDGPU\\0\\0"\n.byte {str(list(data))[1:-1]}\n.p2align 2\n'
        for data in (b"\xc1", packed)
    )
    source = KERNEL.partition(".amdgpu_metadata")[0] + '.section .note, "a", @note\n.p2align 2\n' + notes
    assert "'zz.kd' names no kernel" in wavesmith("as", "-c", "-", "-o", "k.o", stdin=source).stderr


def test_damaged_metadata_is_an_error(wavesmith):
    note = '.section .note, "a", @note\n.long 7, 4, 32\n.ascii "AMDGPU\\0\\0"\n.long 0xc1\n'
    wavesmith("as", "-mcpu=gfx900", "-", "-o", "k.hsaco", stdin=note)
    assert "not valid MessagePack" in wavesmith("check", "k.hsaco", status=1).stderr


def test_fix_makes_several_insertions(wavesmith):
    code = f"{V2}|{V3}|?1|{USE}|?0|v_mov_b32 v9, v3"
    fixed = wavesmith("check", "--fix", "-mcpu=gfx900", "-", stdin=lines(re.sub(r"\?.\|", "", code))).stdout
    assert fixed == lines(re.sub(r"\?(.)", r"s_waitcnt vmcnt(\1)", code))


def test_as_check_writes_nothing_on_findings(wavesmith):
    source = KERNEL.replace("v_mov_b32 v3, 0", f"{V3}\nv_mov_b32 v3, 0")
    assert "[missing-wait]" in wavesmith("as", "--check", "-", "-o", "k.hsaco", stdin=source, status=1).stderr
    assert not Path("k.hsaco").exists()
    assert wavesmith("as", "-", "-o", "k.hsaco", stdin=source).stderr == ""
    assert "k.hsaco: warning: k+0x8: v3 is overwritten" in wavesmith("check", "k.hsaco", status=1).stderr


def test_macro_chain_and_comment(wavesmith, findings):
    source = f".macro use\n{USE}\n.endm\n{V2}\nuse\n"
    [finding] = findings("-mcpu=gfx900", "-", stdin=source)
    assert (finding["site"]["line"], finding["site"]["chain"][0]["line"], finding["cause"]["line"]) == (2, 5, 4)
    assert findings("-mcpu=gfx900", "-", stdin=source[:-1] + " // wavesmith-ignore: m0-hazard, missing-wait") == []
    assert findings("-mcpu=gfx900", "-", stdin=source[:-1] + " // wavesmith-ignore: m0-hazard") != []


def test_fix_keeps_labels_line_ends_and_numbered_branches(wavesmith):
    fixed = wavesmith("check", "--fix", "-mcpu=gfx900", "-", stdin=f"{V2}\r\nx: {USE} ; y\r\n").stdout
    assert fixed == f"{V2}\r\nx: s_waitcnt vmcnt(0)\r\n{USE} ; y\r\n"
    fixed = wavesmith("check", "--fix", "-mcpu=gfx900", "-", stdin=f"{V2}\r\n{USE}").stdout
    assert fixed == f"{V2}\r\ns_waitcnt vmcnt(0)\r\n{USE}"
    source = lines(f"{V2}|s_cbranch_scc0 1|{USE}|s_endpgm")
    assert wavesmith("check", "--fix", "-mcpu=gfx900", "-", stdin=source, status=1).stdout == source


@pytest.mark.parametrize("processor", ["gfx900", "gfx1030"])
def test_redundant(findings, processor):
    code = f"{V2}|s_waitcnt vmcnt(1)|s_waitcnt vmcnt(0)|s_nop 3|{USE}|s_endpgm"
    found = findings("--redundant", f"-mcpu={processor}", "-", stdin=lines(code))
    assert [(each["name"], each["site"]["line"]) for each in found] == [("redundant-wait", 2), ("redundant-nop", 4)]


def test_says_what_it_did_not_check(wavesmith):
    assert "not checked on gfx803: hazards" in wavesmith("check", "-mcpu=gfx803", "-", stdin="s_endpgm").stderr


@pytest.mark.parametrize(
    ("processor", "kernel"),
    [
        *[("908", "matrix"), ("942", "lanes"), ("950", "sharing"), ("1010", "calls")],
        *[("1100", "reduce"), ("1201", "lanes"), ("1250", "sharing")],
    ],
)
def test_compiled_kernels_are_clean_and_need_their_waits(llvm, findings, root, processor, kernel):
    options = ["-S", "-O2", "-w", "-cl-std=CL2.0", "-nogpulib", "--target=amdgcn-amd-amdhsa", f"-mcpu=gfx{processor}"]
    source = llvm("clang", *options, root / f"tests/kernels/{kernel}.cl", "-o", "-").stdout
    assert findings("-", stdin=source) == []
    assert findings("-", stdin=re.sub(r"\ts_wait.*cnt.*\n", "", source)) != []
