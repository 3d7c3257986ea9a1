"""The checker follows only the paths that can be taken, and all of those."""

import itertools
import json
import operator
import random
from pathlib import Path

import pytest

LOAD = "global_load_dword v1, v0, s[0:1]"
WAIT = "s_waitcnt vmcnt(0)"
USE = "v_mov_b32 v1, 0"
SKIP_IF_ZERO = "s_cmp_eq_u32 s4, 0|s_cbranch_scc1"


def guarded(first, second, between="s_nop 0"):
    return f"{first} 1f|{LOAD}|1:|{between}|{second} 2f|{WAIT}|2:|{USE}|s_endpgm\n".replace("|", "\n")


@pytest.mark.parametrize(
    ("first", "second", "between", "is_sound"),
    [
        (SKIP_IF_ZERO, SKIP_IF_ZERO, "s_nop 0", True),
        (SKIP_IF_ZERO, "s_cmpk_lg_u32 s4, 0|s_cbranch_scc0", "s_nop 0", True),
        (SKIP_IF_ZERO, "s_cmp_eq_u32 s5, 3|s_cbranch_scc1", "s_add_u32 s5, s4, 3", True),
        (SKIP_IF_ZERO, "s_cbranch_scc1", "s_nop 0", True),
        ("s_cmp_le_u32 s4, 2|s_cbranch_scc1", "s_cmp_eq_u32 s4, 1|s_cbranch_scc1", "s_nop 0", True),
        ("s_cmp_lt_i32 s4, s5|s_cbranch_scc1", "s_cmp_gt_i32 s5, s4|s_cbranch_scc1", "s_nop 0", True),
        ("s_bitcmp1_b32 s4, 3|s_cbranch_scc1", "s_bitcmp0_b32 s4, 3|s_cbranch_scc0", "s_nop 0", True),
        ("s_cmp_eq_u64 s[4:5], 0|s_cbranch_scc1", "s_cmp_lg_u64 s[4:5], 0|s_cbranch_scc0", "s_nop 0", True),
        (*["s_and_b32 s6, s4, 0x3fff|s_cmp_eq_u32 s6, 1|s_cbranch_scc1"] * 2, "s_mov_b32 s6, s9", True),
        ("s_cbranch_vccz", "s_cmp_eq_u32 s6, 7|s_cbranch_scc1", "s_mov_b32 s6, 8", True),
        (SKIP_IF_ZERO, "s_cmp_eq_u32 s4, 1|s_cbranch_scc1", "s_nop 0", False),
        (SKIP_IF_ZERO, SKIP_IF_ZERO, "s_sub_u32 s4, s4, 1", False),
        (SKIP_IF_ZERO, SKIP_IF_ZERO, "v_readfirstlane_b32 s4, v9|s_nop 4", False),
        (SKIP_IF_ZERO, SKIP_IF_ZERO, "s_movreld_b32 s2, s9", False),
        (
            SKIP_IF_ZERO,
            SKIP_IF_ZERO,
            "s_call_b64 s[8:9], 3f|s_branch 4f|3: s_mov_b32 s4, 0|s_setpc_b64 s[8:9]|4:",
            False,
        ),
        ("s_cmp_lt_i32 s4, 5|s_cbranch_scc0", "s_cmp_lt_u32 s4, 5|s_cbranch_scc0", "s_nop 0", False),
    ],
)
def test_one_condition_guards_a_load_and_its_wait(wavesmith, first, second, between, is_sound):
    said = wavesmith("check", "-mcpu=gfx942", "-", stdin=guarded(first, second, between), status=int(not is_sound))
    assert ("[missing-wait]" in said.stderr) != is_sound


WORD = 2**32
VALUES = [0, 1, 2, 3, -1, -2, 2**31 - 1, -(2**31)]
RELATIONS = {name: getattr(operator, name.replace("lg", "ne")) for name in ("eq", "lg", "lt", "le", "gt", "ge")}
ARITHMETIC = {"add_u32": operator.add, "sub_u32": operator.sub, "and_b32": operator.and_, "xor_b32": operator.xor}


def random_program(choose):
    def source():
        return choose.choice(["s4", "s5", "s6", *VALUES[:6]])

    def register():
        return choose.choice(["s4", "s4", "s5", "s6"])

    lines = []
    for _ in range(choose.randrange(8, 24)):
        compare = (
            f"s_cmp_{choose.choice([*RELATIONS])}_{choose.choice('iu')}32",
            register(),
            choose.choice([source(), *VALUES]),
        )
        branch = (f"s_cbranch_scc{choose.randrange(2)}", max(0, len(lines) + choose.randrange(-3, 10)))
        lines += choose.choice(
            [
                *[[compare, branch]] * 4,
                [branch],
                [("s_mov_b32", register(), source())],
                [(f"s_{choose.choice([*ARITHMETIC])}", register(), register(), source())],
                [("load", choose.randrange(1, 200))],
                [("use",)],
                [("wait",)],
            ]
        )
    return lines


def uses_too_early(lines, values):
    """Runs the program, and gives the first line that uses a register with a load in flight."""
    state = {name: value % WORD for name, value in zip(("s4", "s5", "s6"), values, strict=True)}
    scc = in_flight = at = 0
    for _ in range(60):
        if at >= len(lines):
            break
        name, *operands = lines[at]
        numbers = [state[each] if each in state else each % WORD for each in operands]
        if name == "use" and in_flight:
            return at
        at += 1
        in_flight = name == "load" or (in_flight and name != "wait")
        if name.startswith("s_cmp"):
            scc = RELATIONS[name[6:8]](*(each ^ (2**31 if "_i" in name else 0) for each in numbers))
        elif name.startswith("s_cbranch") and scc == int(name[-1]):
            at = operands[0]
        elif name == "s_mov_b32":
            state[operands[0]] = numbers[1]
        elif name[2:] in ARITHMETIC:
            result = ARITHMETIC[name[2:]](*numbers[1:])
            state[operands[0]] = result % WORD
            scc = result != 0 if name.endswith("b32") else result != result % WORD
    return None


def text_of(lines):
    names = {"load": LOAD, "use": "v_mov_b32 v2, v1", "wait": WAIT}
    text = ""
    for number, (name, *operands) in enumerate(lines):
        listed = f".L{min(operands[0], len(lines))}" if "branch" in name else ", ".join(map(str, operands))
        text += f".L{number}: {names.get(name, f'{name} {listed}')}\n"
    return text + f".L{len(lines)}: s_endpgm\n"


def test_no_path_that_can_be_taken_is_left_out(wavesmith):
    programs = [random_program(random.Random(seed)) for seed in range(400)]
    for seed, lines in enumerate(programs):
        Path(f"{seed}.s").write_text(text_of(lines))
    reports = wavesmith("check", "--json", "-mcpu=gfx900", *(f"{seed}.s" for seed in range(len(programs))), status=1)
    faulty = 0
    for lines, report in zip(programs, reports.stdout.splitlines(), strict=True):
        runs = (uses_too_early(lines, values) for values in itertools.product(VALUES, VALUES[::2], VALUES[:2]))
        if any(line is not None for line in runs):
            faulty += 1
            assert json.loads(report)["findings"], text_of(lines)
    assert faulty > 50
