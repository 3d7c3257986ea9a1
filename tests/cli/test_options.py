"""The spellings of options, and how diagnostics are shown."""

import os
import pty
from pathlib import Path

import pytest

RAW = ["as", "--raw", "-mcpu=gfx1201", "-", "-o", "-"]


@pytest.mark.parametrize(
    "words",
    [
        ["-raw", "--mcpu=gfx1201", "-o=-", "-DK=65", "-"],
        ["--raw", "-mcpu", "gfx1201", "--o", "-", "-D", "K=65", "", "-"],
        ["-", "-mcpu=gfx9", "-mcpu=gfx1201", "--raw", "-o", "-", "-DK=65"],
        ["--raw", "-mcpu=gfx1201", "-o", "-", "-DK=65", "--", "-dashed.s"],
        ["@outer"],
    ],
)
def test_spellings(wavesmith, words):
    Path("-dashed.s").write_text(".byte K")
    Path("outer").write_bytes(b"\xef\xbb\xbf--raw\r\n'@in ner' -o -\r\n")
    Path("in ner").write_text('-mcpu=gfx1201 -D"K=65" -')
    assert wavesmith("as", *words, stdin=".byte K").stdout == "A"


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("-mcup=gfx900", "unknown option '-mcup=gfx900'; did you mean '-mcpu'?"),
        ("--raw=1", "option '--raw' takes no value"),
        ("-o", "option '-o' needs a value"),
        ("-j0", "takes a number from 1 to"),
        ("-j-1", "takes a number from 1 to"),
        ("-mcpu=gfx12", "gfx12"),
        ("@self", "does one name itself?"),
        ("@missing", "missing: error: cannot read"),
    ],
)
def test_bad_usage(wavesmith, word, message):
    Path("self").write_text("@self")
    assert message in wavesmith(*RAW, word, status=2).stderr


@pytest.mark.parametrize("name", ["cc", "mc", "objdump"])
def test_links_start_their_commands(run, build, name):
    assert run(build / f"wavesmith-{name}", "--help").stdout.startswith(f"Usage: wavesmith {name} ")


def test_caret_lines_up_after_tabs_accents_and_escapes(wavesmith):
    lines = wavesmith(*RAW, stdin="\n\t/*é\x1b*/ .nonsense ; \x07\n", status=1).stderr.splitlines()
    assert lines[0].startswith("<stdin>:2:10: error: ")
    assert lines[1:3] == ["\t/*é\\x1b*/ .nonsense ; \\x07", "\t" + " " * 10 + "^"]


def test_long_line_is_cut_around_the_caret(wavesmith):
    _, line, caret = wavesmith(*RAW, stdin=f"/*{'x' * 9999}*/.nonsense;{'y' * 9999}", status=1).stderr.splitlines()[:3]
    assert line.startswith("...x") and line.endswith("y...") and len(line) < 500
    assert line[caret.index("^") :].startswith(".nonsense")


@pytest.mark.parametrize(("environment", "has_colour"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(wavesmith, environment, has_colour):
    master, terminal = pty.openpty()
    wavesmith(*RAW, stdin=".nonsense", status=1, stderr=terminal, env=environment)
    shown = os.read(master, 4096)
    os.close(master)
    os.close(terminal)
    assert b"error: " in shown
    assert (b"\x1b[" in shown) == has_colour


def test_pasted_dash_is_named(wavesmith):
    assert "typographic dash" in wavesmith("as", "\N{EN DASH}mcpu=gfx900", "k.s", status=2).stderr
    Path("\N{EN DASH}k.s").write_text("s_endpgm")
    wavesmith("as", "-mcpu=gfx900", "\N{EN DASH}k.s")
