"""The checker sees the registers that an instruction really uses. `|` separates instructions."""

import json

import pytest

LOAD = "s_set_vgpr_msb 0x40|global_load_b32 v2, v[0:1], off"
PLAIN_LOAD = "global_load_b32 v2, v[0:1], off"
SCALED = "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], 0, v100, v101"


def findings(wavesmith, processor, code):
    source = f"{code}|s_endpgm\n".replace("|", "\n")
    report = json.loads(wavesmith("check", "--json", f"-mcpu={processor}", "-", stdin=source, status=None).stdout)
    return [finding["name"] for finding in report["findings"]]


@pytest.mark.parametrize(
    ("code", "names"),
    [
        (f"{LOAD}|s_set_vgpr_msb 0x10|v_fmamk_f32 v5, v6, 0x1234, v2", ["missing-wait"]),
        (f"{LOAD}|s_set_vgpr_msb 0x04|v_fmamk_f32 v5, v6, 0x1234, v2", []),
        (f"{LOAD}|s_set_vgpr_msb 0x10|v_dual_mov_b32 v4, v5 :: v_dual_fmamk_f32 v5, v6, 0x1234, v2", ["missing-wait"]),
        (f"{PLAIN_LOAD}|s_cbranch_scc0 1f|s_set_vgpr_msb 1|s_endpgm|1: v_mov_b32 v9, v2", ["missing-wait"]),
        (f"{PLAIN_LOAD}|s_branch 2f|1: v_mov_b32 v9, v2|s_endpgm|2: s_set_vgpr_msb 1|s_branch 1b", []),
        (f"ds_load_b32 v100, v0|s_set_vgpr_msb 1|{SCALED}", ["missing-wait"]),
    ],
)
def test_banks(wavesmith, code, names):
    assert findings(wavesmith, "gfx1250", code) == names


@pytest.mark.parametrize(
    ("before", "setreg", "on_gfx1250", "on_gfx1251"),
    [
        (0, "hwreg(1, 14, 2), 1", 0, 1),
        (0, "hwreg(1, 16, 2), 1", 0, 0),
        (0, "hwreg(1, 25, 1), 0x5001", 1, 0),
        (0, "hwreg(1), 0x4000", 1, 1),
        (1, "hwreg(1, 0, 4), 3", 0, 1),
        (1, "hwreg(26, 0, 2), 0", 1, 1),
    ],
)
def test_the_bank_of_the_first_source_after_a_setreg(wavesmith, before, setreg, on_gfx1250, on_gfx1251):
    code = f"{LOAD}|s_set_vgpr_msb {before}|s_setreg_imm32_b32 {setreg}|v_mov_b32 v9, v2"
    assert findings(wavesmith, "gfx1250", code) == ["missing-wait"] * on_gfx1250
    assert findings(wavesmith, "gfx1251", code) == ["missing-wait"] * on_gfx1251
