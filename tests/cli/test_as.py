"""The command line of `as`."""

import os
import shutil
from pathlib import Path

import pytest
from elf_files import Elf, assert_same_link

TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx1201"\n'
ET_REL, ET_DYN = 1, 3


def raw(wavesmith, source, *options, **keywords):
    return wavesmith("as", "--raw", "-mcpu=gfx1201", *options, "-", "-o", "-", stdin=source, binary=True, **keywords)


def test_the_example_has_llds_loaded_image(wavesmith, llvm, root):
    source = root / "examples/saxpy.s"
    llvm("llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1201", "-filetype=obj", source, "-o", "theirs.o")
    llvm("ld.lld", "-shared", "theirs.o", "-o", "theirs.so")
    assert wavesmith("as", source).stderr == ""
    assert_same_link("saxpy.hsaco", "theirs.so")


def test_outputs_take_the_name_of_the_input(wavesmith):
    Path("in").mkdir()
    Path("in/k.v2.s").write_text(TARGET + ".long 7")
    for options in [], ["-c"], ["--raw"]:
        wavesmith("as", *options, "in/k.v2.s")
    assert (Elf("k.v2.hsaco").type, Elf("k.v2.o").type, Path("k.v2.bin").read_bytes()) == (ET_DYN, ET_REL, b"\7\0\0\0")


def test_raw_output_is_the_code_with_its_references_resolved(wavesmith):
    source = '.globl f\n.long f@rel32@lo\n.section .more,"ax"\n.p2align 3\nf: .long 5\n.section .remark\n.long 6'
    result = raw(wavesmith, source)
    assert (result.stdout.hex(" ", 4), result.stderr) == ("08000000 00000000 05000000", "")


def test_raw_output_says_what_it_cannot_hold(wavesmith):
    assert "the 4 bytes of .rodata are left out" in raw(wavesmith, ".long 1\n.rodata\n.long 2").stderr
    assert "is not in the output" in raw(wavesmith, ".long x@rel32@lo\n.rodata\nx:", status=1).stderr
    assert "needs a loader" in raw(wavesmith, "x: .long x@gotpcrel32@lo", status=1).stderr
    assert "undefined symbol 'x'" in raw(wavesmith, ".extern x\n.quad x", status=1).stderr


def test_both_16_bit_syntaxes_need_no_flag(wavesmith):
    assert raw(wavesmith, "v_add_f16 v1, v2, v3\nv_add_f16 v1.l, v2.l, v3.l").stdout.hex() == "02070264" * 2


def test_definitions_includes_and_dependencies(wavesmith):
    Path("my dir").mkdir()
    Path("my dir/a$#.inc").write_text(".long width * 2")
    Path("k.s").write_text(TARGET + '.include "a$#.inc"\n.include "a$#.inc"')
    wavesmith("as", "--raw", "-I", "my dir", "-Dwidth=0x10", "-MD", "k.s", "-o", "out.bin")
    assert Path("out.bin").read_bytes().hex() == "20000000" * 2
    assert Path("out.d").read_text() == "out.bin: k.s my\\ dir/a$$\\#.inc\n"
    wavesmith("as", "-Imy dir", "-D", "width=1", "-MF", "rule", "-MT", "all", "k.s")
    assert Path("rule").read_text().startswith("all: k.s ")


def test_many_outputs_are_the_same_for_any_number_of_threads(wavesmith):
    names = [f"k{index}.s" for index in range(40)]
    for index, name in enumerate(names):
        Path(name).write_text(f'{TARGET}.print "{index}"\n' + (".error" if index % 7 == 3 else f".long {index}"))
    one, four = (wavesmith("as", *names, "--output-dir", f"j{n}", f"-j{n}", status=1) for n in (1, 4))
    assert one.stdout.split() == [str(index) for index in range(40)]
    assert (one.stdout, one.stderr) == (four.stdout, four.stderr)
    assert set(os.listdir("j4")) == {f"k{index}.hsaco" for index in range(40) if index % 7 != 3}
    for name in os.listdir("j4"):
        assert Path("j1", name).read_bytes() == Path("j4", name).read_bytes()
    assert Elf("j4/k39.hsaco")[".text"].data == bytes([39, 0, 0, 0])


def test_a_big_section_among_small_ones(wavesmith):
    source = TARGET + ".fill 100000, 4, 0x01020304\n.data\n.long 5\n.rodata\n.long 6"
    wavesmith("as", "-", "-o", "k", stdin=source)
    assert (Elf("k")[".text"].data, Elf("k")[".data"].data) == (b"\4\3\2\1" * 100000, b"\5\0\0\0")


def test_a_failed_run_reports_every_input_and_keeps_the_old_output(wavesmith):
    for name in "a.s", "b.s":
        Path(name).write_text(TARGET + ".wrong")
    Path("k").write_text("old")
    errors = wavesmith("as", "a.s", "b.s", "-MD", "-o", "k", status=1).stderr
    assert "a.s:2:1: error" in errors
    assert "b.s:2:1: error" in errors
    assert "gone.s: error: cannot read" in wavesmith("as", "gone.s", "-o", "k", status=1).stderr
    assert (Path("k").read_text(), sorted(os.listdir())) == ("old", ["a.s", "b.s", "k"])


@pytest.mark.parametrize("options", [["-o", "k.s"], ["-MF", "k.s"], ["-o", "/dev/full"], ["--output-dir", "no/such"]])
def test_an_output_that_cannot_be_written(wavesmith, options):
    Path("k.s").write_text(TARGET)
    assert f"{options[1]}: error:" in wavesmith("as", "k.s", *options, status=1).stderr
    assert Path("k.s").read_text() == TARGET


def test_output_does_not_depend_on_the_path(wavesmith, root):
    shutil.copy(root / "examples/saxpy.s", "é x.s")
    wavesmith("as", "é x.s", "--build-id")
    piped = wavesmith("as", "-", "--build-id", "-o", "-", stdin=Path("é x.s").read_bytes(), binary=True)
    assert piped.stdout == Path("é x.hsaco").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "no input files"),
        ("-", "give -o FILE"),
        ("a.s b.s", "give -o FILE to link the inputs, or --output-dir"),
        ("-c a.s b.s -o k", "-c gives each input an output of its own"),
        ("a.s --output-dir d -o k", "--output-dir gives each input an output of its own"),
        ("-c a.s d/a.s", "both a.s and d/a.s would be written to a.o"),
        ("-c a.s b.s -MF k.d", "-MF names one file"),
        ("-c --raw a.s", "exclude"),
        ("--build-id=0xabc a.s", "--build-id takes"),
        ("--triple=x86_64-linux a.s", "is not for amdgcn"),
        ("-mcode-object-version=9 a.s", "from 2 to 6"),
        ("-mcpu=gfx1210 a.s", "did you mean"),
    ],
)
def test_bad_usage(wavesmith, arguments, message):
    assert message in wavesmith("as", *arguments.split(), status=2).stderr
