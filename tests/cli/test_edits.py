"""An edit of the output of `dis` leaves every reference where it was, or else `as` refuses it."""

import random
import re

import pytest
from code_targets import Code, differences
from elf_files import Elf, assert_same_image
from gpu_files import assembled, compiled, kernel_source, linked, loadable, put

PC = "s_getpc_b64 s[0:1]|.Lp:"
CARRY = "s_addc_u32 s1, s1, 0"
JUMP = f"{CARRY}|s_setpc_b64 s[0:1]"
CASES = ".La:|s_sleep 1|s_endpgm|.Lb:|s_sleep 2|s_sleep 3|s_endpgm|.Lc:|s_sleep 4|s_endpgm"
INDEX = "s_load_dword s2, s[0:1], s4|s_waitcnt lgkmcnt(0)"
TO_TABLE = f"{PC}|s_add_u32 s0, s0, .Ltab-.Lp|{CARRY}"
TO_DATA = "s_getpc_b64 s[0:1]|s_add_u32 s0, s0, .Ltab@rel32@lo+4|s_addc_u32 s1, s1, .Ltab@rel32@hi+12"
TABLE = ".Ltab:|.long .La-.Ltab, .Lb-.Ltab, .Lc-.Ltab"


def kernel(code):
    return kernel_source("k", f"s_sleep 0|{code}".replace("|", "\n"))


def with_nop(source, line, count=1):
    lines = source.split("\n")
    return "\n".join([*lines[:line], *["\ts_nop 13"] * count, *lines[line:]])


def code_lines(source):
    """The numbers of the lines that are instructions."""
    return [number for number, line in enumerate(source.split("\n")) if re.match(r"(\.L\w+:)?\t[a-z]", line)]


# The code, and how many entries each of its tables has.
FOLLOWING = {
    "table after the jump": (f"{TO_TABLE}|{INDEX}|s_add_u32 s0, s0, s2|{JUMP}|{TABLE}|{CASES}", [3]),
    "table after its cases": (f"{TO_TABLE}|{INDEX}|s_add_u32 s0, s0, s2|{JUMP}|{CASES}|{TABLE}", [3]),
    "table in another section": (f"{TO_DATA}|{INDEX}|s_add_u32 s0, s0, s2|{JUMP}|{CASES}|.rodata|{TABLE}|.text", [3]),
    "table that counts from the program counter": (
        f"{PC}|s_mov_b64 s[6:7], s[0:1]|s_add_u32 s0, s0, .Ltab-.Lp|{CARRY}|{INDEX}|s_add_u32 s0, s6, s2|{JUMP}"
        f"|.Ltab:|.long .La-.Lp, .Lb-.Lp, .Lc-.Lp|{CASES}",
        [3],
    ),
    "two tables in a row": (
        f"{TO_TABLE}|{INDEX}|s_add_u32 s0, s0, s2|{JUMP}|.Ltab:|.long .Ld-.Ltab, .La-.Ltab|.Ltwo:"
        f"|.long .Lb-.Ltwo, .Lc-.Ltwo"
        f"|.Ld:|s_getpc_b64 s[0:1]|.Lq:|s_add_u32 s0, s0, (.Ltwo-.Lq)&0xffffffff|s_addc_u32 s1, s1, -1|{INDEX}"
        f"|s_add_u32 s0, s0, s2|{JUMP}|{CASES}",
        [2, 2],
    ),
    "second constant": (
        f"{PC}|s_add_u32 s0, s0, .La-.Lp|{CARRY}|s_add_u32 s2, s0, .Lc-.La|s_addc_u32 s3, s1, 0|s_cbranch_scc0 .Lb"
        f"|s_setpc_b64 s[2:3]|{CASES}",
        [],
    ),
    "choice of constants": (
        f"s_mov_b32 s4, .Lb-.Lp|{PC}|s_cbranch_vccz .La|s_cselect_b32 s2, s4, .Lc-.Lp|s_add_u32 s0, s0, s2"
        f"|{JUMP}|{CASES}",
        [],
    ),
    "program counter spilt to a lane": (
        f"{PC}|v_writelane_b32 v1, s0, 5|s_mov_b32 s0, 0|v_readlane_b32 s0, v1, 5|s_add_u32 s0, s0, .Lb-.Lp"
        f"|{JUMP}|{CASES}",
        [],
    ),
    "branch into an instruction": ("s_cbranch_scc0 2|s_sleep 1|s_mov_b32 s0, 0xbf810000|s_endpgm", []),
    "prefetches": (
        f"s_prefetch_inst_pc_rel 44, null, 1|s_prefetch_data_pc_rel -12, null, 0|{PC}"
        f"|s_prefetch_inst s[0:1], 12, null, 0"
        f"|s_mov_b32 s0, 0x1234|s_prefetch_inst_pc_rel 0x10000, null, 0|{CASES}",
        [],
    ),
}


@pytest.mark.parametrize("name", FOLLOWING)
def test_every_line_takes_an_instruction_before_it(wavesmith, name):
    code, tables = FOLLOWING[name]
    processor = "gfx1201" if "prefetch" in code else "gfx900"
    result = wavesmith("dis", put("original", loadable(kernel(code), processor)))
    assert result.stderr == "" and "keep_distance" not in result.stdout
    wavesmith("as", "-", "-o", "again", stdin=result.stdout)
    assert_same_image("again", "original")
    for options in [], ["--llvm-syntax"]:
        source = wavesmith("dis", *options, "original").stdout
        for line in reversed(code_lines(source)):
            source = with_nop(source, line, line % 3 + 1)
        if options:
            put("edited", loadable(source, processor))
        else:
            wavesmith("as", "-", "-o", "edited", stdin=source)
        old = Code("original", tables)
        assert differences(old, Code("edited", tables)) == []
        assert len(old.facts["targets"]) + len(old.prefetches) > sum(tables)


@pytest.mark.parametrize("table", [TABLE, ".Ltab:|.quad .La-.Ltab, .Lb-.Ltab, .Lc-.Ltab"])
@pytest.mark.parametrize("section", [".text", ".rodata"])
def test_tables_of_a_relocatable_object_follow(wavesmith, section, table):
    load = INDEX.replace("dword s2", "dwordx2 s[2:3]") if "quad" in table else INDEX
    source = kernel(f"{TO_DATA}|{load}|s_add_u32 s0, s0, s2|{JUMP}|{CASES}|{section}|{table}|.text")
    text = wavesmith("dis", put("k.o", assembled(source, "gfx900"))).stdout
    ours, theirs = (re.sub(r"(s_sleep \d)", r"\1\ns_nop 13", each) for each in (text, source))
    wavesmith("as", "-", "-o", "ours", stdin=ours)
    assert_same_image("ours", put("theirs", loadable(theirs, "gfx900")))


# An instruction is put before the `s_sleep 9`.
KEPT = {
    "inline constant": f"{PC}|s_add_u32 s0, s0, 16|s_sleep 9|{JUMP}|s_endpgm",
    "offset of a load": f"{PC}|s_load_dword s0, s[0:1], 16|s_sleep 9|s_endpgm|.long 7",
    "literal with two uses": (
        f"{PC}|s_mov_b32 s2, .La-.Lp|v_mov_b32 v0, s2|s_add_u32 s0, s0, s2|s_sleep 9|{JUMP}|{CASES}"
    ),
    "literal with two origins": (
        f"{PC}|s_sleep 9|s_cbranch_scc0 1f|s_getpc_b64 s[0:1]|1:|s_add_u32 s0, s0, .La-.Lp|{JUMP}|{CASES}"
    ),
    "branch out of the section": "s_branch 1000|s_sleep 9|s_endpgm",
    "slots": (
        f"{PC}|s_lshl_b32 s2, s2, 3|s_add_u32 s0, s0, s2|{JUMP}|s_sleep 9|s_endpgm|.p2align 6|1:|s_cbranch_scc0 1b"
    ),
    "callee that adds to its return address": (
        "s_call_b64 s[4:5], f|s_sleep 9|s_endpgm|.type f,@function|f:|s_mov_b64 s[0:1], s[4:5]|s_add_u32 s0, s0, 4|"
        + JUMP
    ),
    "address in a vector register": f"{PC}|v_mov_b32 v0, s0|s_sleep 9|s_endpgm",
    "spill that a vector instruction adds to": (
        f"{PC}|v_writelane_b32 v1, s0, 0|v_add_nc_u32 v1, 24, v1|v_readfirstlane_b32 s0, v1|s_sleep 9|{JUMP}|s_endpgm"
    ),
    "address outside the object": f"{PC}|s_add_u32 s0, s0, 0x700000|{CARRY}|s_sleep 9|s_endpgm",
    "table with other data": (
        f"{TO_TABLE}|{INDEX}|s_add_u32 s0, s0, s2|{JUMP}|.Ltab:"
        f"|.long .La-.Ltab, 3, .Lb-.Ltab|.La:|s_sleep 9|s_endpgm|.Lb:|s_endpgm"
    ),
}


@pytest.mark.parametrize("name", KEPT)
def test_what_cannot_follow_refuses_an_edit(wavesmith, llvm, name):
    source = wavesmith("dis", put("original", loadable(kernel(KEPT[name]), "gfx1030"))).stdout
    wavesmith("as", "-", "-o", "again", stdin=source)
    assert_same_image("again", "original")
    edited = source.replace("s_sleep 9", "s_nop 13\ns_sleep 9")
    errors = wavesmith("as", "-", "-o", "edited", stdin=edited, status=1).stderr
    refusals = re.findall(r":(\d+):2: error: this distance is now (\d+) bytes, but the code counts on (\d+)", errors)
    assert refusals and all(int(now) == int(before) + 4 for _, now, before in refusals)
    named = {int(line) for line, _, _ in refusals}
    rest = [line for number, line in enumerate(edited.split("\n"), 1) if number not in named]
    wavesmith("as", "-", "-o", "edited", stdin="\n".join(rest))

    source = wavesmith("dis", "--llvm-syntax", "original").stdout
    assert_same_image(put("again", loadable(source, "gfx1030")), "original")
    options = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1030", "-filetype=obj", "-o", "edited"]
    assert (
        ".org" in llvm("llvm-mc", *options, stdin=source.replace("s_sleep 9", "s_nop 13\ns_sleep 9"), status=1).stderr
    )


def test_a_relocation_that_two_program_counters_share_keeps_its_distances(wavesmith):
    code = f"{PC}|s_sleep 9|s_cbranch_scc0 1f|s_getpc_b64 s[0:1]|1:|s_add_u32 s0, s0, far@rel32@lo+4|{JUMP}"
    source = wavesmith("dis", put("k.o", assembled(kernel(code), "gfx900"))).stdout
    wavesmith("as", "-c", "-", "-o", "again.o", stdin=source)
    edited = source.replace("s_sleep 9", "s_nop 13\ns_sleep 9")
    assert "now 20 bytes" in wavesmith("as", "-c", "-", "-o", "again.o", stdin=edited, status=1).stderr


def test_the_offset_of_a_prefetch_takes_later_labels(wavesmith):
    def assemble(offset, gap, status=0):
        source = f"0: s_prefetch_inst_pc_rel {offset}, s4, 3\n.zero {gap}\n1: s_endpgm\n"
        return wavesmith("as", "--raw", "-mcpu=gfx1201", "-", "-o", "-", stdin=source, status=status, binary=True)

    assert assemble("1f-0b-8", 400).stdout == assemble(400, 400).stdout
    assert assemble("0b-1f", 400).stdout == assemble(-408, 400).stdout
    assert "the offset is 8388608, but must be from -8388608 to 8388607" in assemble("1f-0b-8", 1 << 23, 1).stderr
    assert "error:" in assemble("1f", 4, 1).stderr
    text = wavesmith("dis", "--raw", "-mcpu=gfx1201", "-", stdin=assemble(8, 8).stdout).stdout
    assert text.startswith(".Lpc_0:\ts_prefetch_inst_pc_rel .L_10-.Lpc_0-8, s4, 3\n")


def test_an_edit_outside_a_kept_distance_is_taken(wavesmith):
    source = wavesmith("dis", put("original", loadable(kernel(KEPT["offset of a load"]), "gfx900"))).stdout
    wavesmith("as", "-", "-o", "edited", stdin=source.replace("s_sleep 0", "s_nop 13\ns_sleep 0"))
    assert differences(Code("original"), Code("edited")) == []


@pytest.mark.parametrize(
    ("line", "message"), [("1f, 2f", "expected ','"), ("1f, nowhere, 4", "nowhere"), ("2f, 1f, 4", "now -4 bytes")]
)
def test_errors_in_a_kept_distance(wavesmith, line, message):
    source = f".wavesmith_keep_distance {line}\n1: s_nop 0\n2: s_endpgm\n"
    error = wavesmith("as", "-mcpu=gfx900", "-", "-o", "k", stdin=source, status=1).stderr
    assert error.startswith("<stdin>:1:") and message in error


@pytest.mark.parametrize("options", [[], ["--eh-frame-hdr"]])
def test_the_steps_of_frames_follow_and_grow(wavesmith, options):
    steps = "".join(
        f".rept {count}\ns_sleep 1\n.endr\ns_sleep 2\n.cfi_def_cfa_offset {4 * count}\n" for count in (1, 62, 80, 300)
    )
    function = (
        ".p2align 4\n.type {0},@function\n{0}:\n.cfi_startproc\n.cfi_def_cfa 64, 0\n"
        + steps
        + "s_sleep 3\n.cfi_endproc\n.size {0}, .-{0}\n"
    )
    put("original", linked(assembled(function.format("f") + function.format("g"), "gfx900"), *options))
    result = wavesmith("dis", "original")
    assert result.stderr == ""
    wavesmith("as", "-", "-o", "again", stdin=result.stdout)
    assert_same_image("again", "original")
    grown = result.stdout.replace("\ts_sleep 2\n", "\ts_nop 13\n" * 200 + "\ts_sleep 2\n")
    wavesmith("as", "-", "-o", "edited", stdin=grown)
    old, new = Code("original"), Code("edited")
    assert len(old.facts["frames"]) == 12 and differences(old, new) == []
    assert Elf("edited")[".eh_frame"].size > Elf("original")[".eh_frame"].size
    if options:
        index = Elf("edited")[".eh_frame_hdr"]
        starts = [index.address + int.from_bytes(index.data[at : at + 4], "little", signed=True) for at in (12, 20)]
        assert starts == sorted(symbol.value for symbol in Elf("edited").symbols() if symbol.name in ("f", "g"))


@pytest.mark.parametrize(
    ("stated", "grown"),
    [(0, 0), (2, 2), (9, 17), (8, 16), (63, 63)],
    ids=["off", "chosen", "whole", "estimate", "most"],
)
def test_the_prefetch_size_follows_if_it_is_that_of_the_code(wavesmith, stated, grown):
    source = kernel_source("k", ".fill 270, 4, 0xbf830001\ns_endpgm", f".amdhsa_inst_pref_size {stated}")
    put("original", loadable(source, "gfx1100"))
    for options in [], ["--llvm-syntax"]:
        text = wavesmith("dis", *options, "original").stdout.replace("\ts_endpgm", "\ts_nop 13\n" * 256 + "\ts_endpgm")
        if options:
            put("edited", loadable(text, "gfx1100"))
        else:
            wavesmith("as", "-", "-o", "edited", stdin=text)
        assert Elf("edited")[".rodata"].data[44:46] == (grown << 4).to_bytes(2, "little")


@pytest.mark.parametrize(
    ("name", "processor", "options"),
    [("calls", "gfx942", ["-funwind-tables"]), ("tables", "gfx1250", ["-mllvm", "-amdgpu-s-branch-bits=4"])],
)
def test_seeded_edits_of_compiled_kernels(wavesmith, name, processor, options):
    source = wavesmith("dis", put("original", loadable(compiled(name, processor, *options), processor))).stdout
    old = Code("original")
    for line in random.Random(1).sample(code_lines(source), 8):
        wavesmith("as", "-", "-o", "edited", stdin=with_nop(source, line))
        assert differences(old, Code("edited")) == []


def test_the_comparison_sees_a_stale_number(wavesmith):
    code = kernel(f"{PC}|s_add_u32 s0, s0, 16|{JUMP}|s_sleep 9|s_sleep 1|s_endpgm")
    for path, source in ("old", code), ("new", code.replace("s_sleep 9", "s_nop 13\ns_sleep 9")):
        wavesmith("as", "-mcpu=gfx900", "-", "-o", path, stdin=source)
    assert [kind for kind, _ in differences(Code("old"), Code("new"))] == ["targets"]
