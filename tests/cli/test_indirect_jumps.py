"""The checker follows long branches, calls and jump tables. In the sources, `|` ends a line."""

import json

import pytest
from gpu_files import kernel_source, loadable, put

LOAD, USE, WAIT = "global_load_dword v2, v[0:1], off", "v_mov_b32 v3, v2", "s_waitcnt vmcnt(0)"
ADD = "s_add_u32 s0, s0, s2|s_addc_u32 s1, s1, 0"
JUMP = "s_setpc_b64 s[0:1]"
DISTANCE = "s_getpc_b64 s[0:1]|s_add_i32 s2, {}, 4"
LONG_BRANCH = (
    f"{DISTANCE}|s_cmp_ge_i32 s2, 0|s_cbranch_scc1 positive|s_abs_i32 s2, s2|s_sub_u32 s0, s0, s2|s_subb_u32 s1, s1, 0"
    f"|{JUMP}|positive:|{ADD}|{JUMP}"
)
TO_TABLE = "s_getpc_b64 s[0:1]|s_add_u32 s0, s0, tab@rel32@lo+4|s_addc_u32 s1, s1, tab@rel32@hi+12"
CASES = f"a:|s_endpgm|b:|?|{USE}|s_endpgm"

# A wait is needed at each `?`, which only the indirect jump leads to.
PATHS = {
    "long branch": f"{LOAD}|{LONG_BRANCH.format('b')}|{CASES}",
    "long branch back": f"s_branch go|{CASES}|go:|{LOAD}|{LONG_BRANCH.format('b')}",
    "long branch to a global label": f".globl b|.protected b|{LOAD}|{LONG_BRANCH.format('b')}|{CASES}",
    "second constant": f"{LOAD}|{DISTANCE.format('a')}|{ADD}|s_add_u32 s0, s0, b-a|{JUMP}|{CASES}",
    "table of offsets": f"{LOAD}|{TO_TABLE}|s_load_dword s2, s[0:1], s4|s_waitcnt lgkmcnt(0)|{ADD}|{JUMP}|{CASES}"
    "|.rodata|tab:|.long a-tab, b-tab|.text",
    "table of addresses": f"{LOAD}|{TO_TABLE}|s_load_dwordx2 s[0:1], s[0:1], s4|s_waitcnt lgkmcnt(0)|{JUMP}|{CASES}"
    '|.section .data.rel.ro,"aw"|tab:|.quad a, b|.text',
    "one of two subroutines": f"{DISTANCE.format('a')}|{ADD}|s_cbranch_vccz go|{DISTANCE.format('b')}|{ADD}|go:"
    f"|s_swappc_b64 s[4:5], s[0:1]|{LOAD}|s_swappc_b64 s[4:5], s[0:1]|s_endpgm"
    f"|a:|s_setpc_b64 s[4:5]|b:|?|{USE}|s_setpc_b64 s[4:5]",
    "address that a subroutine makes": f"s_call_b64 s[4:5], make|{LOAD}|{JUMP}|{CASES}"
    f"|make:|{DISTANCE.format('b')}|{ADD}|s_setpc_b64 s[4:5]",
}


@pytest.mark.parametrize("name", PATHS)
def test_a_missing_wait_is_found_beyond_the_jump(wavesmith, name):
    def names(wait):
        source = kernel_source("k", f"v_mov_b32 v1, 0|{PATHS[name]}".replace("?", wait).replace("|", "\n"))
        inputs = [put("k.s", source), put("k.hsaco", loadable(source, "gfx900"))]
        reports = wavesmith("check", "--json", "-mcpu=gfx900", *inputs, status=None).stdout.splitlines()
        wanted = ("missing-wait", "branch-target", "missing-end", "unknown-instruction")
        return [[each["name"] for each in json.loads(line)["findings"] if each["name"] in wanted] for line in reports]

    assert names("") == [["missing-wait"]] * 2
    assert names(WAIT) == [[]] * 2
