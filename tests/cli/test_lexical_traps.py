"""Characters that only look like a line end, and the case of directives."""

import re
from pathlib import Path

import pytest

BOTH_WAYS = True
CC = ("cc", "-c", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx942", "-x", "assembler", "-", "-o", "out.o")
AS = ("as", "-c", "-mcpu=gfx942", "-", "-o", "out.o")


@pytest.mark.parametrize("separator", ["\u2028", "\u2029", "\x85", "\v", "\f"])
@pytest.mark.parametrize(
    "source",
    [
        "s_nop 0 // wait@s_endpgm",
        "s_nop 0\n" * 300 + "s_nop 0 ; wait@\ts_endpgm\ns_nop 0",
        "; start@k:",
        "# start@k: v_nop_e64",
        "x = 1 ; one@x = 2",
        ".macro m ; no arguments@v_nop\n.endm",
        ".macro n\n.endm\n.macro m\nv_nop ; one@@  n\n.endm\nm\nm",
        ".if 0\nv_nop ; or@.else\nv_nop\n.endif",
    ],
    ids=range(8),
)
def test_a_statement_that_a_comment_swallows_is_an_error(wavesmith, source, separator):
    line = source[: source.index("@")].count("\n") + 1
    errors = wavesmith(*CC, stdin=source.replace("@", separator), status=1).stderr
    assert errors.count("error:") == 1
    assert re.match(rf"<stdin>:{line}:\d+: error: .* part of the comment: .*\(U\+{ord(separator):04X}\)", errors)


def test_other_text_after_such_a_character_gets_a_warning(wavesmith):
    assert "warning: the text after" in wavesmith(*CC, stdin="; one line\u2028and another\n").stderr
    assert wavesmith(*AS, stdin="; one\u2028\n; two\u2028 ; three\f\n/* \u2028 v_nop */\n").stderr == ""
    assert wavesmith(*AS, stdin=b"; an ellipsis in Windows-1252\x85 v_nop\n").stderr == ""


def test_such_a_character_is_named_outside_a_comment(wavesmith):
    assert "a line separator (U+2028)" in wavesmith(*AS, stdin="v_nop\u2028v_nop\n", status=1).stderr


BLOCKS = """
.macro twice n
  .rept 2
    .irp i, \\n
      .long \\i
    .endr
  .endr
.endm
twice 5
.if 0
.if 1
.endif
.else
.cfi_startproc
.cfi_def_cfa_offset 8
.cfi_endproc
.endif
"""


@pytest.mark.parametrize("output", ["obj", "asm"])
def test_every_directive_may_be_in_upper_case(wavesmith, root, output):
    lower = (root / "examples/saxpy.s").read_text() + BLOCKS
    # The keys of metadata end in a colon, and are no directives.
    upper = re.sub(r"(?m)^\s*\.\w+(?![\w:])", lambda match: match[0].upper(), lower)
    assert ".END_AMDGPU_METADATA" in upper
    for name, source in ("lower", lower), ("upper", upper):
        wavesmith("mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1201", f"-filetype={output}", "-o", name, stdin=source)
    assert Path("upper").read_bytes() == Path("lower").read_bytes()
