"""`check --fix` makes a fix only if everything then reaches what it reached before, and says why it makes no other.

In the sources, `|` ends a line, `?` is where a wait must be put, and `!` marks a use whose wait cannot be put in.
"""

from pathlib import Path

import pytest
from gpu_files import kernel_source, loadable, put

LOAD, USE, WAIT = "global_load_dword v2, v[0:1], off", "v_mov_b32 v3, v2", "s_waitcnt vmcnt(0)"
GOOD, BAD = f"{LOAD}|?|{USE}", f"{LOAD}|!{USE}"
PC = "s_getpc_b64 s[0:1]|.Lp:"
CARRY = "s_addc_u32 s1, s1, 0"
JUMP = f"{CARRY}|s_setpc_b64 s[0:1]"
TABLE_JUMP = f"{PC}|s_add_u32 s0, s0, tab-.Lp|{CARRY}|s_load_dword s2, s[0:1], s4|s_waitcnt lgkmcnt(0)"
TABLE_JUMP += f"|s_add_u32 s0, s0, s2|{JUMP}"
BRANCH, ADDRESS, OPAQUE = "change the target of the branch", "change the address", "may be counted by the address"


def text(code):
    return "".join(f"{line}\n" for line in code.replace("!", "").split("|"))


@pytest.fixture
def fix(wavesmith):
    def run(code, reason="", processor="gfx942", wait=WAIT):
        put("k.s", text(code.replace("?|", "")))
        result = wavesmith("check", "--fix", f"-mcpu={processor}", "k.s", status=int("!" in code))
        assert Path("k.s").read_text() == text(code.replace("?", wait))
        notes = [line for line in result.stderr.splitlines() if "not fixed" in line]
        assert len(notes) == code.count("!") and all(reason in note for note in notes), result.stderr
        return result.stderr

    return run


# Each has a fix before and after it too, which the one that fails must not take with it.
REFUSED = {
    "branch from the dot": (f"{LOAD}|s_cbranch_scc0 .+12|!{USE}|s_nop 0|s_nop 1", BRANCH),
    "branch by a number": (f"{LOAD}|s_cbranch_scc0 1|!{USE}|s_nop 1", BRANCH),
    "branch back by a number": (f"{LOAD}|!{USE}|s_cbranch_scc0 -2", BRANCH),
    "branch as data": (f"{LOAD}|.long 0xbf840001|!{USE}|s_nop 1", BRANCH),
    "label and a number": (f"s_cbranch_scc0 .La+16|.La:|{BAD}|s_nop 0|s_nop 1", BRANCH),
    "number added to the program counter": (
        f"{PC}|s_add_u32 s0, s0, 28|{CARRY}|{BAD}|s_setpc_b64 s[0:1]|s_trap 2|s_nop 1",
        ADDRESS,
    ),
    "second number": (
        f"{PC}|s_add_u32 s0, s0, .La-.Lp|{CARRY}|s_add_u32 s0, s0, 12|s_cbranch_scc0 .La|{JUMP}|.La:|{BAD}|s_nop 1",
        ADDRESS,
    ),
    "number in a register": (
        f"s_movk_i32 s2, 24|{PC}|{BAD}|s_add_u32 s0, s0, s2|{JUMP}|s_nop 1",
        ADDRESS,
    ),
    "table of numbers": (
        f"{TABLE_JUMP}|tab:|.long 8, 20|{BAD}|s_nop 1",
        ADDRESS,
    ),
    "distance in a constant": (f"s_mov_b32 s0, .Lb-.La|.La:|{BAD}|.Lb:", "change the instruction at k.s:4"),
    "distance folded into a constant": (f".La:|{BAD}|.Lb:|n = .Lb-.La|s_mov_b32 s0, n", "change the instruction"),
    "distance in data": (f".La:|{BAD}|.Lb:|.rodata|.long .Lb-.La|.text", "change data"),
    "distance in a condition": (f".La:|{BAD}|.if .-.La == 12|s_sleep 1|.endif", "other instructions"),
    "distance in a count": (f".La:|{BAD}|.rept (.-.La)/4|s_sleep 1|.endr", "other instructions"),
    "assertion of the source": (f'.La:|{BAD}|.if .-.La > 12|.error "too long"|.endif', "no longer assemble: too long"),
    "symbol and a number": (f".globl entry|.set entry, .+12|{BAD}|s_nop 1", "what a symbol points to"),
    "relocation and a number": (f".La:|{BAD}|s_nop 1|.data|.quad .La+12|.text", "what a relocation points to"),
    "macro": (f".macro both|{BAD}|.endm|both", "inside a macro"),
    "instruction as data": (f"{LOAD}|!.long 0x7e060302", "written as data"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_fix_that_would_change_something_else_is_left_out(fix, name):
    code, reason = REFUSED[name]
    fix(f"{GOOD}|{code}|{GOOD}|s_endpgm", reason)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (f"{BAD}|s_endpgm|.org 16", "no longer assemble: '.org' cannot go back"),
        (f"s_cbranch_scc0 1f|{BAD}|.fill 32764, 4, 0xbf800000|1:|s_endpgm", "no longer assemble: the branch target"),
        (
            f"{PC}|s_lshl_b32 s2, s2, 4|s_add_u32 s0, s0, 1f-.Lp|s_add_u32 s0, s0, s2|{JUMP}|1:|{BAD}"
            f"|s_endpgm|{BAD}|s_endpgm",
            OPAQUE,
        ),
        (f"{PC}|v_mov_b32 v9, s0|{BAD}|s_endpgm", OPAQUE),
        (f"s_call_b64 s[0:1], 1f|{BAD}|s_endpgm|1:|s_add_u32 s0, s0, 12|{JUMP}", OPAQUE),
        (f"s_cbranch_scc0 1f|{BAD}|s_cbranch_scc0 3|.p2align 5|s_nop 1|s_endpgm|1:|s_endpgm", BRANCH),
        (f".type f,@function|f:|{BAD}|s_endpgm|.size f, 16", "size of the function"),
    ],
    ids=["org", "range", "slots", "escape", "return address", "alignment", "size"],
)
def test_the_file_stays_as_it_was(fix, code, reason):
    assert "rewritten" not in fix(code, reason)


def test_a_load_from_the_program_counter_keeps_its_data(fix):
    fix(
        f"{PC}|s_load_dword s2, s[0:1], 16|!v_mov_b32 v3, s2|s_endpgm|.long 7", f"{ADDRESS} that is worked out at k.s:3"
    )


def test_a_prefetch_by_a_number_keeps_its_target(fix):
    code = "s_prefetch_inst_pc_rel 16, null, 0|global_load_b32 v2, v[0:1], off"
    fix(f"{code}|!{USE}|s_endpgm", ADDRESS, "gfx1201")


def test_kernels_keep_their_entries(fix):
    body = kernel_source("k").replace(".p2align 8", "")
    fix(f"{BAD}|.rept 61|s_endpgm|.endr|{body}", "alignment of the kernel", "gfx900")
    preload = ".amdhsa_accum_offset 4\n.amdhsa_user_sgpr_kernarg_preload_length 1\n.amdhsa_user_sgpr_count 1"
    body = text(f"v_mov_b64 v[0:1], 0|{LOAD}|{USE}|s_branch 1f|.fill 59, 4, 0xbf800001|1:|s_endpgm")
    code = kernel_source("k", body, preload).replace(USE, f"!{USE}")
    fix(code, "entry for preloaded arguments")


@pytest.mark.parametrize(
    "code",
    [
        f"s_cbranch_scc0 1f|{GOOD}|1:|s_endpgm",
        f"{LOAD}|s_cbranch_scc0 1|s_nop 0|?|{USE}|s_endpgm",
        f"{LOAD}|?|s_getpc_b64 s[0:1]|{USE}|s_add_u32 s0, s0, 16|{JUMP}|s_endpgm",
        f"{PC}|s_add_u32 s0, s0, 1f-.Lp|{CARRY}|{GOOD}|s_setpc_b64 s[0:1]|s_trap 2|1:|{GOOD}|s_endpgm",
        f"{TABLE_JUMP}|tab:|.long 1f-tab, 2f-tab|1:|{GOOD}|s_endpgm|2:|{GOOD}|s_endpgm",
        f"{GOOD}|s_getpc_b64 s[0:1]|s_add_u32 s0, s0, t@rel32@lo+4|s_addc_u32 s1, s1, t@rel32@hi+12|s_endpgm|.data|t:",
        f"{GOOD}|.p2align 4|1:|{GOOD}|s_cbranch_scc0 1b|.p2align 6|s_endpgm|.org 256|.long 0, 5",
        f"{PC}|s_add_u32 s0, s0, 1f-.Lp|s_load_dword s2, s[0:1], s4|{GOOD}|s_endpgm|.p2align 4|1:|.long 0, 1, 2",
        f".macro use|s_nop 0|{USE}|.endm|{LOAD}|?|use|s_endpgm",
        f"{LOAD}|?|.rept 2|{USE}|.endr|s_endpgm",
        f".cfi_startproc|{GOOD}|.cfi_def_cfa_offset 4|s_endpgm|.cfi_endproc",
    ],
    ids=["label", "target", "above", "sum", "table", "relocation", "padding", "data", "macro", "loop", "frame"],
)
def test_what_follows_by_itself_is_fixed(fix, code):
    fix(code)


def test_a_fix_stays_out_of_clauses_and_if_it_can_out_of_delays(fix):
    load, other = "global_load_b32 v2, v[0:1], off", "global_load_b32 v5, v[0:1], off"
    fix(f"s_clause 1|{load}|!global_load_b32 v4, v[2:3], off|s_endpgm", "split the clause at k.s:1", "gfx1100")
    delay = "s_delay_alu 0x91"  # For each of the next two instructions.
    fix(f"{load}|?|{delay}|v_nop|{USE}|s_endpgm", processor="gfx1100")
    fix(f"{other}|{delay}|{load}|?|{USE}|s_endpgm", processor="gfx1100")


def test_a_sequence_that_counts_its_own_bytes_takes_no_wait(wavesmith):
    sums = "s_add_co_u32 s0, s0, t@rel32@lo+4|s_add_co_ci_u32 s1, s1, t@rel32@hi+12"
    source = text(f"v_mov_b32 v0, s0|s_getpc_b64 s[0:1]|{sums}|s_endpgm|.data|t: .quad 0")
    result = wavesmith("check", "--fix", "-mcpu=gfx1201", "-", stdin=source, status=1)
    assert result.stdout == source and ADDRESS in result.stderr


def test_disassembly_takes_waits_in_and_before_its_sequences(wavesmith):
    sums = "s_add_co_u32 s0, s0, t@rel32@lo+4|s_add_co_ci_u32 s1, s1, t@rel32@hi+12"
    code = text(f"v_mov_b32 v0, s0|s_load_b32 s0, s[4:5], 0|s_getpc_b64 s[0:1]|{sums}|s_endpgm|.data|t: .quad 0")
    wavesmith("dis", put("k.hsaco", loadable(code, "gfx1201")), "-o", "k.s")
    wavesmith("check", "--fix", "k.s")
    assert "\ts_wait_kmcnt 0\n.Lpc_" in Path("k.s").read_text()
    wavesmith("as", "k.s", "-o", "fixed.hsaco")
    assert "t@rel32@lo+(.-" in wavesmith("dis", "fixed.hsaco").stdout


def test_a_copy_is_reported_at_the_lines_of_its_source(wavesmith):
    source = text(f"{LOAD}|{USE}|{LOAD}|s_cbranch_scc0 1|{USE}|s_endpgm").replace("\n", "\r\n")
    result = wavesmith("check", "--fix", "-mcpu=gfx942", put("k.s", "\ufeff" + source), "-o", "new.s", status=1)
    assert result.stderr.startswith("k.s:5:1: warning") and "branch at k.s:4" in result.stderr
    assert Path("new.s").read_bytes().decode() == "\ufeff" + source.replace(USE, f"{WAIT}\r\n{USE}", 1)


def test_many_failing_fixes_take_few_trials(wavesmith):
    source = text(f"{LOAD}|{USE}|" * 3000 + "s_endpgm|.org 36004")
    result = wavesmith("check", "--fix", "-mcpu=gfx942", "-", stdin=source, status=1)
    assert result.stdout == source and "not fixed" in result.stderr


@pytest.mark.parametrize(("step", "use"), [("s_add_u32 s4, s4, 12", BAD), ("s_add_u32 s6, s4, 12", GOOD)])
def test_a_function_that_adds_to_its_return_address_counts_its_callers_bytes(fix, step, use):
    callee = f".type f,@function|f:|{step}|s_addc_u32 s5, s5, 0|s_setpc_b64 s[4:5]"
    fix(f".type k,@function|k:|s_call_b64 s[4:5], f|{use}|s_endpgm|{callee}", OPAQUE)
