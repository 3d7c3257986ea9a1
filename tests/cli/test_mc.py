"""The options of `mc`, beside llvm-mc's."""

import re
from pathlib import Path

import pytest
from elf_files import Elf

TARGET = ("-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900")


def warning_places(result):
    return re.findall(r"^<stdin>:\d+:\d+: warning: invalid instruction encoding", result.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("0x00 0x00 0x81 0xbf\n0xff,0x02,\n0x06,0x7e, 1 2 3 4 # comment\n0 0b0 129 0277\n", []),
        ("0xff 0xff 0xff 0xff 0x00 0x00 0x81 0xbf 0x00\n", []),
        ("[0,0,0x81,0xbf,0,0,0x80,0xbf]\n[0xff,0xff,0xff,0xff,0,0,0x81,0xbf]\n[0,0,0x81,0xbf]\n", []),
        ("0,0,0x81,0xbf," * 40 + "\n", []),
        ("000081bf\nff02067e 01020304\n", ["-hex"]),
    ],
)
def test_disassembly_is_llvms(wavesmith, llvm, text, options):
    options = [*TARGET, "-disassemble", "-show-encoding", *options]
    theirs = llvm("llvm-mc", *options, stdin=text, status=None)
    ours = wavesmith("mc", *options, stdin=text, status=theirs.returncode)
    assert "s_endpgm" in ours.stdout
    assert ours.stdout == theirs.stdout
    assert warning_places(ours) == warning_places(theirs)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("0 0x100", "1:3: error: invalid input token"),
        ("]", "1:1: error: this ']' has no '['"),
        ("[[]", "1:2: error: brackets cannot nest"),
        ("[\n", "2:1: error: a '[' is never closed"),
    ],
)
def test_bad_byte_text(wavesmith, text, error):
    assert error in wavesmith("mc", *TARGET, "-disassemble", stdin=text, status=1).stderr


def test_without_options_it_lists_for_the_oldest_processor(wavesmith, llvm):
    source = "s_mov_b32 s0, 1\n"
    theirs = llvm("llvm-mc", "-triple=amdgcn", "-show-encoding", stdin=source)
    assert wavesmith("mc", "-show-encoding", stdin=source).stdout == theirs.stdout


def test_good_lines_are_listed_beside_errors_but_a_file_is_left_alone(wavesmith):
    source = ".long 1\n.byte 256\n.long 2\n"
    assert wavesmith("mc", stdin=source, status=1).stdout == "\t.long\t1\n\t.long\t2\n"
    Path("out.s").write_text("old")
    wavesmith("mc", "-o", "out.s", stdin=source, status=1)
    assert Path("out.s").read_text() == "old"


def test_the_null_file_type_writes_only_what_is_printed(wavesmith):
    assert wavesmith("mc", "-filetype=null", stdin='.long 1\n.print "hello"\n').stdout == "hello\n"


@pytest.mark.parametrize(
    "option", ["-filetype=elf", "-triple=x86_64", "-mcpu=gfx9000", "--defsym=a", "--defsym=a=b", "-Wextra", "second.s"]
)
def test_bad_usage(wavesmith, option):
    assert "error:" in wavesmith("mc", "first.s", option, status=2).stderr


@pytest.mark.parametrize("version", [4, 5, 6])
def test_the_code_object_version(wavesmith, llvm, version):
    options = (*TARGET, f"--amdhsa-code-object-version={version}", "-filetype=obj", "-o", "-")
    assert wavesmith("mc", *options, binary=True).stdout == llvm("llvm-mc", *options, binary=True).stdout


def test_files_are_found_here_then_along_the_path_then_beside_the_source(wavesmith):
    folders = [Path(), Path("first"), Path("second"), Path("source")]
    for number, folder in enumerate(folders):
        folder.mkdir(exist_ok=True)
        (folder / "a.inc").write_text(f".byte {number}")
    Path("source/k.s").write_text('.include "a.inc"')
    for number, folder in enumerate(folders):
        assert wavesmith("mc", "-Ifirst", "-I", "second", "source/k.s").stdout == f"\t.byte\t{number}\n"
        (folder / "a.inc").unlink()


def test_incbin(wavesmith, llvm):
    Path("a.bin").write_bytes(bytes(range(8)))
    source = '.incbin "a.bin"\n.incbin "a.bin", 6\n.incbin "a.bin", 1, 2\n.incbin "a.bin",, 3\n.incbin "a.bin", 7, 1\n'
    options = (*TARGET, "-filetype=obj", "-o", "-")
    theirs = llvm("llvm-mc", *options, stdin=source, binary=True).stdout
    assert wavesmith("mc", *options, stdin=source, binary=True).stdout == theirs


KERNEL = ".macro two\ns_nop 1\ns_nop 2\n.endm\n_k: s_nop 0\n\n.Lx: two\n.data\nd: .long 0\n.text\ns_endpgm\n"


def described(llvm, path):
    """The debug information, without the producer's name and the offsets that its length moves."""
    text = llvm("llvm-dwarfdump", "--debug-info", path).stdout
    return re.sub(r"^0x\w+:|length = \w+|next unit at \w+|DW_AT_producer.*|^.*file format.*", "", text, flags=re.M)


@pytest.mark.parametrize("version", [2, 3, 4, 5])
@pytest.mark.parametrize("more", ["", '.section .text.b, "ax"\nb: s_endpgm\n'], ids=["one-section", "two-sections"])
def test_g_describes_the_source_as_llvm_does(wavesmith, llvm, version, more):
    Path("src").mkdir()
    Path("src/k.s").write_text(KERNEL + more)
    options = (*TARGET, "-g", f"-dwarf-version={version}", "-filetype=obj", "src/k.s", "-o")
    wavesmith("mc", *options, "ours.o")
    llvm("llvm-mc", *options, "theirs.o")
    ours, theirs = ({section.name: section.data for section in Elf(path).sections} for path in ("ours.o", "theirs.o"))
    assert list(ours) == list(theirs)
    for name in ours.keys() - {".debug_info", ".rela.debug_info"}:
        assert ours[name] == theirs[name], name
    assert described(llvm, "ours.o") == described(llvm, "theirs.o")


def test_g_names_the_included_file_that_holds_a_line(wavesmith, llvm):
    Path("body.inc").write_text("\n\ns_nop 1\n")
    Path("k.s").write_text('s_nop 0\n.include "body.inc"\ns_endpgm\n')
    wavesmith("as", "-g", "-mcpu=gfx900", "-c", "k.s", "-o", "k.o")
    llvm("llvm-dwarfdump", "--verify", "k.o")
    places = llvm("llvm-addr2line", "-s", "-e", "k.o", "0", "4", "8").stdout
    assert places.split() == ["k.s:1", "body.inc:3", "k.s:3"]
