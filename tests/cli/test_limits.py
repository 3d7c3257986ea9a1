"""Runaway input ends in a located error that names the limit, under a cap on memory and time."""

import re
import resource
import struct
from pathlib import Path

import pytest
from gpu_files import zlib_bundle

MC = ("mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "-o", "out.o")
FAN_OUT = ".macro m0\n.endm\n" + "".join(f".macro m{i + 1}\nm{i}\nm{i}\n.endm\n" for i in range(60)) + "m60"
KERNEL = ".amdhsa_kernel k\\+\n.amdhsa_next_free_vgpr a\n.amdhsa_next_free_sgpr 8\n.amdhsa_accum_offset 4\n"


@pytest.fixture
def capped(wavesmith, sanitized):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        if not sanitized:
            resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    return lambda *arguments, **options: wavesmith(*arguments, preexec_fn=cap, **options)


RUNAWAYS = {
    "empty-loop": (".rept 1 << 62\n\n.endr", "expansion-size"),
    "counted-loop": (".rept 1 << 40\n.byte \\+\n.endr", "expansion-size"),
    "fan-out": (FAN_OUT, "expansion-size"),
    "doubling-argument": (".macro m a\nm \\a\\a\n.endm\nm x", "expansion-size"),
    "many-fixups": (".rept 50000000\n.long a,a,a\n.endr", "expansion-size"),
    "many-copies": (".dcb.l 1 << 40, a", "expansion-size"),
    # The text of these loops is within the limit. What it makes, or the time that it takes, is not.
    "many-sections": (".rept 5000000\n.section s\\+\n.endr", "expansion-size"),
    "many-kernels": (f".rept 1000000\n{KERNEL}.end_amdhsa_kernel\n.endr", "expansion-size"),
    "many-targets": ('.rept 10000000\n.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n.endr', "expansion-size"),
    "recursion": (".macro m\nm\n.endm\nm", "macro-depth"),
    "nested-loops": (".rept 1\n" * 2000 + ".endr\n" * 2000, "macro-depth"),
    "includes-itself": ('.include "k.s"\n.include "k.s"', "include-depth"),
    "fill": (".fill 1 << 62, 8, 1", "section-size"),
    "late-space": (".space n\nn = 1 << 40", "section-size"),
    "origin": (".org 1 << 50", "section-size"),
    "alignment": (".byte 1\n.p2align 40", "alignment"),
    "parentheses": (".long " + "(" * 100000, "expression-depth"),
    "signs": (".long " + "-" * 100000 + "1", "expression-depth"),
    "calls": (".long " + "max(" * 100000, "expression-depth"),
    "long-sum": (".long a" + "+a" * 100000, "expression-depth"),
}


@pytest.mark.parametrize(("source", "limit"), RUNAWAYS.values(), ids=RUNAWAYS.keys())
def test_a_runaway_names_its_limit(capped, sanitized, source, limit):
    Path("k.s").write_text(source)
    lowered = ["--max-expansion-size=50000000"] if sanitized else []
    result = capped(*MC, *lowered, "k.s", status=1)
    assert re.match(rf"k\.s:\d+:\d+: error: .* limit of \d+.*; --max-{limit} raises it\n", result.stderr)
    assert result.stderr.count("error:") == 1


@pytest.mark.parametrize(
    ("source", "flag", "least"),
    [
        (".long (((1)))", "--max-expression-depth", 3),
        (".macro m\n.rept 1\n.rept 1\n\n.endr\n.endr\n.endm\nm", "--max-macro-depth", 3),
        ('.include "a.inc"', "--max-include-depth", 2),
        (".zero 100\n.data\ns_nop 0", "--max-section-size", 104),
        (".balign 1024", "--max-alignment", 1024),
    ],
)
def test_a_flag_sets_its_limit_exactly(wavesmith, source, flag, least):
    Path("a.inc").write_text('.include "b.inc"')
    Path("b.inc").write_text("")
    wavesmith(*MC, f"{flag}={least}", stdin=source)
    assert flag in wavesmith(*MC, f"{flag}={least - 1}", stdin=source, status=1).stderr


def test_the_deepest_expression_that_can_be_allowed_fits_the_stack(wavesmith):
    source = ".long " + "(" * 5000 + "1" + ")" * 5000 + "\n.long a" + "+1" * 5000
    wavesmith(*MC, "--max-expression-depth=5000", stdin=source)
    wavesmith(*MC, "--max-expression-depth=5001", stdin=source, status=2)


def test_errors_stop_at_their_limit(wavesmith):
    command = ("as", "-mcpu=gfx942", "-", "-o", "k.hsaco")
    result = wavesmith(*command, stdin=".rept 100000\n.err\n.endr", status=1)
    assert result.stderr.count("error:") == 1001
    assert "stopping at the limit of 1000 errors; --max-errors raises it" in result.stderr
    assert wavesmith(*command, "--max-errors=2", stdin=".err\n.err", status=1).stderr.count("error:") == 2


def test_the_linkers_errors_stop_at_the_same_limit(capped):
    command = ("as", "-mcpu=gfx942", "-", "-o", "k.hsaco")
    source = ".rept 5000\n.globl known\\+\nknown\\+: .long unknown\\+\n.endr"
    for options, limit in ([], 1000), (["--max-errors=3"], 3):
        errors = capped(*command, *options, stdin=source, status=1).stderr
        assert errors.count("error: undefined symbol") == limit
        assert f"stopping at the limit of {limit} errors; --max-errors raises it" in errors


def test_code_that_is_too_much_to_check_is_refused_by_check_and_only_assembled_by_as(capped):
    source = ".type f,@function\nf: .fill 20 << 20, 4, 0x7e000301"
    errors = capped("check", "-mcpu=gfx942", "-", stdin=source, status=1).stderr
    assert re.fullmatch(r"<stdin>: error: .* checker's limit of \d+; --max-expansion-size raises it\n", errors)
    assert capped("as", "-mcpu=gfx942", "-", "-o", "/dev/null", stdin=source).stderr == ""


@pytest.mark.parametrize("opening", ["[", "{a: ", "- "])
def test_deep_metadata_names_its_limit(capped, opening):
    errors = capped(*MC, stdin=f".amdgpu_metadata\n{opening * 1000000}\n.end_amdgpu_metadata", status=1).stderr
    assert re.match(r"<stdin>:2:\d+: error: the metadata is nested more than 32 deep, which is the fixed limit", errors)


def test_too_much_metadata_is_one_error(capped):
    source = ".rept 2000\n.amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: []\n.end_amdgpu_metadata\n.endr"
    errors = capped(*MC, "--max-expansion-size=1000000", stdin=source, status=1).stderr
    assert errors.count("error:") == 1
    assert "--max-expansion-size raises it" in errors


@pytest.mark.parametrize("command", ["dis", "info", "extract", "check"])
def test_a_bundle_is_not_decompressed_past_the_limit_or_its_own_word(capped, command):
    errors = capped(command, "-", stdin=zlib_bundle(b"", 3, claimed_size=1 << 40), status=1).stderr
    assert re.search(r"at offset 0x0 .* past the limit of 1073741824; --max-decompressed-size raises it", errors)
    errors = capped(command, "-", stdin=zlib_bundle(bytes(1 << 22), 3, claimed_size=100), status=1).stderr
    assert "has damaged zlib data" in errors


@pytest.mark.parametrize("command", ["dis", "info"])
@pytest.mark.parametrize("note", [b"\xdd\xff\xff\xff\xff", b"\xdf\x7f\xff\xff\xff" * 40, b"\x91" * 100000], ids=len)
def test_a_count_or_a_depth_that_a_note_only_claims_is_damage(wavesmith, capped, command, note):
    Path("note").write_bytes(struct.pack("<3I8s", 7, len(note), 32, b"AMDGPU") + note + bytes(-len(note) % 4))
    wavesmith(*MC, stdin='.section .note,"a",@note\n.incbin "note"')
    assert re.search("error: the metadata .* is damaged", capped(command, "out.o", status=1).stderr)


@pytest.mark.parametrize("directive", [".include", ".incbin"])
def test_reading_files_can_be_turned_off(wavesmith, directive):
    Path("a.inc").write_text("")
    wavesmith(*MC, stdin=f'{directive} "a.inc"')
    assert "turned off" in wavesmith(*MC, "--no-includes", stdin=f'{directive} "a.inc"', status=1).stderr


COUNT = 100000
LARGE = {
    "forward-chain": "".join(f"a{i} = a{i + 1} + 1\n" for i in range(COUNT)) + f"a{COUNT} = 0\n.long a0",
    "backward-chain": f"x = late\n.rept {COUNT}\nx = x + 1\n.endr\n.long x\nlate = 0",
    "doubling-chain": f"x = late\n.rept 200\nx = x + x\n.endr\n.long x + {COUNT}\nlate = 1",
    "wide-call": "".join(f"a{i} = b + {i}\n" for i in range(COUNT))
    + f"x = max({','.join(f'a{i}' for i in range(COUNT))})\n.long x\nb = 1",
    "nested-conditionals": ".if 1\n" * COUNT + f".long {COUNT}\n" + ".endif\n" * COUNT,
    "late-gaps": f".data\na:\n.rept {COUNT}\n.space n\n.endr\nb:\n.text\n.long b - a\nn = 1",
    "parameters": f".macro m {' '.join(f'p{i}' for i in range(COUNT))}\n.long \\p0\n.endm\nm {COUNT}",
}


@pytest.mark.parametrize("source", LARGE.values(), ids=LARGE.keys())
def test_large_source_below_the_limits_gives_the_right_value(capped, source):
    capped("as", "--raw", "-mcpu=gfx942", "-", "-o", "out.bin", stdin=source)
    assert Path("out.bin").read_bytes() == COUNT.to_bytes(4, "little")
