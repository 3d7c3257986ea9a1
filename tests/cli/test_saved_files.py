"""A file as people save it gives the bytes of a clean one, and what is pasted into it gets a message with the cause."""

import re
from pathlib import Path

import pytest

BOTH_WAYS = True
MC = ("mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "-o", "out.o")
CLEAN = (
    b'# comment\n.macro m a b:vararg ; comment\n.ascii "\\a|\\b"\n.endm\n'
    b"m 1 2 3\n.rept 2\n  .byte 1 // comment\n.endr\n.if 0\n.byte 2\n.endif\n"
    b"k: /* comment */ s_nop 0 /* comment */\n.byte 3\n"
)
CLEAN += b".amdgpu_metadata ; comment\namdhsa.version: [1, 2] # comment\n# comment\namdhsa.kernels: []\n"
CLEAN += b"more:\n  - a\n  - b\n.end_amdgpu_metadata\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.rstrip(b"\n"),
        CLEAN.replace(b"  ", b"\t").replace(b".byte ", b".byte\t"),
        CLEAN.replace(b"comment", b"\xff\xfe \xc2\xa0 \x01 \x1b \"' \x00 \\"),
    ],
    ids=["crlf", "cr", "byte-order-mark", "no-final-newline", "tabs", "any-bytes-in-comments"],
)
def test_a_file_as_people_save_it_gives_the_same_object(wavesmith, saved):
    wavesmith(*MC, stdin=CLEAN)
    clean = Path("out.o").read_bytes()
    Path("mes noyaux é").mkdir()
    Path("mes noyaux é/k é.s").write_bytes(saved)
    wavesmith(*MC, "mes noyaux é/k é.s")
    assert Path("out.o").read_bytes() == clean
    wavesmith(*MC, "-Imes noyaux é", stdin='.include "k é.s"')
    assert Path("out.o").read_bytes() == clean


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_with_any_line_end(wavesmith, line_end):
    source = line_end.join(["/* a", "*/", "", ".byte 256", ""])
    assert wavesmith(*MC, stdin=source, status=1).stderr.startswith("<stdin>:4:7: error:")


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("s_endpgm\n".encode("utf-16"), "UTF-16"),
        ("s_endpgm\n".encode("utf-16-be"), "UTF-16"),
        (b"\x7fELF\2\1\1" + bytes(64), "an ELF object"),
        (bytes.fromhex("000081bf") * 64, "binary data"),
    ],
)
def test_a_file_that_is_no_source_gets_one_error_with_the_cause(wavesmith, contents, cause):
    Path("k.s").write_bytes(contents)
    for result in wavesmith(*MC, "k.s", status=1), wavesmith(*MC, stdin='.include "k.s"', status=1):
        assert result.stderr.count("error:") == 1
        assert cause in result.stderr


@pytest.mark.parametrize(
    ("typed", "pasted", "cause"),
    [
        ("saxpy, @function", "saxpy,\u00a0@function", "a no-break space"),
        ("v1, 2, v[index]", "v1, 2,\u202fv[index]", "a no-break space"),
        ('"amdgcn-amd-amdhsa--gfx1201"', "\u201camdgcn-amd-amdhsa--gfx1201\u201d", "a curly quote"),
        ('--gfx1201"', "--gfx1201\u201d", "a curly quote"),
        (". - saxpy", ". \u2013 saxpy", "a typographic dash"),
        (".amdhsa_kernarg_size 24", ".amdhsa_kernarg_size\u00a024", "a no-break space"),
        ("amdhsa.version: ", "amdhsa.version:\u00a0", "a no-break space"),
        ("    .symbol", "  \u00a0 .symbol", "a no-break space"),
        (".name: xs", ".name: \u201cxs\u201d", "a curly quote"),
        (".address_space: global", ".address_space:\u00a0global", "a no-break space"),
    ],
)
def test_a_pasted_character_is_named_at_its_line(wavesmith, root, typed, pasted, cause):
    clean = (root / "examples/saxpy.s").read_text()
    line = clean[: clean.index(typed)].count("\n") + 1
    messages = wavesmith("as", "-", "-o", "k.hsaco", stdin=clean.replace(typed, pasted, 1), status=None).stderr
    assert re.search(rf"<stdin>:{line}:\d+: (error|warning): this is {cause} \(U\+", messages)


def test_such_characters_are_text_in_quotes_and_comments(wavesmith, root):
    source = (root / "examples/saxpy.s").read_text().replace(".name: xs", '.name: "\u201cx\u00a0s"')
    assert wavesmith("as", "-", "-o", "k.hsaco", stdin=source.replace("...", "... # \u2013")).stderr == ""
    assert "\u201cx\u00a0s".encode() in Path("k.hsaco").read_bytes()


def test_bytes_as_text_are_read_in_the_same_way(wavesmith):
    command = ("mc", "-mcpu=gfx900", "-disassemble")
    assert wavesmith(*command, stdin="\ufeff0x00,0x00,\r\n0x81,\t0xbf").stdout == "\ts_endpgm\n"
    assert "this is a no-break space" in wavesmith(*command, stdin="0x00,\u00a00x00", status=1).stderr
