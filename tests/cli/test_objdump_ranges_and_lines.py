"""`objdump` with -s, -l, -S and a range of addresses, against llvm-objdump."""

import os
import re
from pathlib import Path

import pytest
from elf_files import Elf
from gpu_files import assembled, compiled, linked, put


@pytest.fixture
def same(wavesmith, llvm):
    def compare(*arguments):
        ours = wavesmith("objdump", *arguments)
        assert ours.stdout == llvm("llvm-objdump", *arguments).stdout
        return ours

    return compare


def debug_object(kernel, *options):
    return assembled(compiled(kernel, "gfx942", *options), "gfx942")


@pytest.mark.parametrize("options", ["-s", "-s -j .rodata -j .relro_padding -j .comment", "-h -t -r -s -d"])
def test_contents(same, options):
    data = debug_object("tables", "-g")
    assert "Contents of" in same(*options.split(), put("k.o", data), put("k", linked(data))).stdout


@pytest.mark.parametrize("options", ["-d -r", "-t", "-r", "-D -j .rodata", "-d --symbolize-operands"])
@pytest.mark.parametrize(("start", "stop"), [(0, 0x10), (8, None), (None, 0x124), (0x44, 0x230)])
@pytest.mark.parametrize("is_linked", [False, True])
def test_range(same, llvm, options, start, stop, is_linked):
    data = debug_object("calls", "-g")
    put("k", linked(data) if is_linked else data)
    section = ".rodata" if "-D" in options else ".text"
    base = int(re.search(rf"{section} +\w+ (\w+)", llvm("llvm-objdump", "-h", "k").stdout)[1], 16)
    limits = [f"--{name}-address={base + at:#x}" for name, at in (("start", start), ("stop", stop)) if at is not None]
    assert same(*options.split(), *limits, "k").stderr == ""


def test_range_with_nothing_in_it(same, wavesmith):
    put("k", linked(debug_object("calls", "-g")))
    assert "no section overlaps" in same("-d", "--start-address=0x1000000", "k").stderr
    assert "less than stop" in wavesmith("objdump", "-d", "--start-address=8", "--stop-address=8", "k", status=2).stderr


@pytest.mark.parametrize("debug", ["-g0", "-gdwarf-2", "-gdwarf-4", "-g", "-g -gembed-source"])
@pytest.mark.parametrize("options", ["-l", "-S", "-lS --symbolize-operands"])
def test_lines_of_several_units(same, debug, options):
    put("k", linked(tuple(debug_object(kernel, *debug.split()) for kernel in ("calls", "tables"))))
    text = same(*options.split(), "k").stdout
    assert debug == "-g0" or ("calls.cl:" in text) == ("l" in options.split()[0])


@pytest.mark.parametrize("debug", ["-gdwarf-4", "-g"])
def test_lines_of_a_relocatable_object(wavesmith, llvm, debug):
    """LLVM names a function after any symbol at the same offset of any section, such as a descriptor."""
    put("k.o", debug_object("calls", debug, "-ffunction-sections"))
    ours, theirs = (
        tool("-lSr", "k.o").stdout
        for tool in (lambda *a: wavesmith("objdump", *a), lambda *a: llvm("llvm-objdump", *a))
    )
    assert re.findall(r"^; (\w+)\(\):$", ours, re.MULTILINE) == re.findall(r"^\w+ <(\w+)>:$", ours, re.MULTILINE)

    def places(text):
        """The line of each instruction."""
        found, latest = [], None
        for line in text.splitlines():
            latest = line if re.fullmatch(r"; /.*:\d+", line) else latest
            found += [(latest, line)] if line.startswith("\t") else []
        return found

    assert places(ours) == places(theirs) and "calls.cl:" in ours


@pytest.fixture
def assembly(wavesmith):
    Path("k.s").write_bytes(b"k:\r\n\ts_nop 0 ; \x1b[2J\r\n\ts_endpgm")
    wavesmith("as", "-g", "-mcpu=gfx900", "k.s", "-o", "k")


def test_source_text_stays_text(wavesmith, assembly):
    comments = re.findall("^; .*", wavesmith("objdump", "-S", "k").stdout, re.MULTILINE)
    assert comments == ["; \ts_nop 0 ; \\x1b[2J", "; \ts_endpgm"]


@pytest.mark.parametrize(
    ("replace", "warning"),
    [(lambda: None, "failed to find"), (lambda: os.mkfifo("k.s"), "failed to find"), (Path("k.s").touch, "exceeds")],
    ids=["missing", "pipe", "shorter"],
)
def test_source_that_has_changed(wavesmith, assembly, replace, warning):
    os.remove("k.s")
    replace()
    result = wavesmith("objdump", "-S", "k")
    assert warning in result.stderr and result.stdout == wavesmith("objdump", "-d", "k").stdout


def test_damaged_line_table_still_lists_the_code(wavesmith, assembly):
    data, table = Path("k").read_bytes(), Elf("k")[".debug_line"].data
    warnings = 0
    for at in range(data.index(table), data.index(table) + len(table)):
        result = wavesmith("objdump", "-lS", put("damaged", data[:at] + b"\xff" + data[at + 1 :]))
        assert "s_endpgm" in result.stdout
        warnings += ".debug_line is damaged" in result.stderr
    assert warnings
