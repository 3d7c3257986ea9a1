""".amdgpu_metadata against LLVM, and its errors."""

import re
from pathlib import Path

import pytest
from elf_files import Elf, assert_same_object

OPTIONS = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900"]
EMPTY = "amdhsa.version: [1, 2]\namdhsa.kernels: []\n"
KERNEL = """\
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 4
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [256, 1, 1]
    .args:
      - {.name: x, .size: 8, .offset: 0, .value_kind: global_buffer, .address_space: global, .is_const: true}
"""


def block(yaml):
    return f".amdgpu_metadata\n{yaml}\n.end_amdgpu_metadata\n"


def assemble(wavesmith, source, *options, status=0):
    return wavesmith("as", "-c", "-mcpu=gfx900", *options, "-", "-o", "ours.o", stdin=source, status=status).stderr


SAME_AS_LLVM = [
    "x: [0, 127, 128, 255, 256, 65536, 4294967296, 18446744073709551615, -1, -33, -129, -9223372036854775808, -0]",
    "x: [010, 0b11, 0o17, 0x1F, 0X1f, -0x10, '12', 1_000, 0x, 1e]",
    "x: [1.5, .5, +5, 09, 1e300, 1e-40, 0.0, '', 0x1p3, 18446744073709551616]",
    "x: [true, false, True, y, no, null, '~', .inf]",
    "x: [!str 5, !!str 5, !int 5, !float 3, !bool y, !bool Off, !nil '', !other 1, !str '']",
    'x: [a b, a/b, "a\\nb", "a;b", "int*", "-a", " a", "it\'s", é, "\\u00e9"]',
    "x: {b: 1, a: 2, B: 3, ab: 4, 7: 5, -7: 6, true: 7, a.longer.key.than.the.column: 8}",
    "x: [[1, 2], {}, {a: {b: [c]}}]\nempty:",
    f"x: [{'a' * 31}, {'a' * 32}, {'a' * 256}, [{', '.join('1' * 16)}]]",
    "x: 1 ; one\ny: 2 // two\nz: a#b # it's three\n  # four\n; five",
    "x:\n\ta: 1",
    "x: |\n  two\n  lines",
    "x: 1\n...\nanything: [",
]


@pytest.mark.parametrize("yaml", [KERNEL, f"---\n{KERNEL}..."] + [EMPTY + text for text in SAME_AS_LLVM])
def test_the_note_is_llvms(wavesmith, llvm, yaml):
    llvm("llvm-mc", *OPTIONS, "-filetype=obj", "-o", "theirs.o", stdin=block(yaml))
    assert assemble(wavesmith, block(yaml)) == ""
    assert_same_object("ours.o", "theirs.o")

    Path("listing.s").write_text(wavesmith("mc", *OPTIONS, stdin=block(yaml)).stdout)
    wavesmith("as", "-c", "listing.s", "-o", "again.o")
    assert_same_object("again.o", "theirs.o")


def test_the_listing_is_llvms(wavesmith, llvm):
    source = block(KERNEL + 'amdhsa.printf: ["1:1:4:%d"]\nx: [!str 5, {}, 1.5, "null"]')
    assert wavesmith("mc", *OPTIONS, stdin=source).stdout == llvm("llvm-mc", *OPTIONS, stdin=source).stdout


def test_blocks_in_macros_give_a_note_each(wavesmith, llvm):
    body = block(KERNEL.replace(": k\n", ": \\name\n").replace("count: 4", "count: \\vgprs"))
    source = f".macro describe name, vgprs\n{body}.endm\ndescribe first, 16\n.altmacro\ndescribe second, %(4*8)\n"
    llvm("llvm-mc", *OPTIONS, "-filetype=obj", "-o", "theirs.o", stdin=source)
    assemble(wavesmith, source)
    assert_same_object("ours.o", "theirs.o")


@pytest.mark.parametrize(
    ("written", "text"), [("'a; b // c'", "a; b // c"), ("''", ""), ("'12'", "12"), ("inf", "inf")]
)
def test_strings_that_llvm_refuses(wavesmith, written, text):
    assemble(wavesmith, block(KERNEL.replace(".name: k", f".name: {written}")))
    assert b"\xa5.name" + bytes([0xA0 + len(text)]) + text.encode() + b"\xbb" in Elf("ours.o")[".note"].data


def test_line_ends_and_comments_do_not_count(wavesmith):
    assemble(wavesmith, block(KERNEL))
    clean = Path("ours.o").read_bytes()
    messy = block(KERNEL).encode().replace(b"k.kd", b"k.kd # caf\xe9 \x01").replace(b"256\n", b"256 ; \xff\n")
    messy = messy.replace(b"    .args:", b"/* it's\n.args: ; */\n    .args: /*/ */ /**/")
    assemble(wavesmith, messy.replace(b"\n", b"\r\n"))
    assert Path("ours.o").read_bytes() == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    .sgpr_count: 8\n", "", "4:5: error: .*this kernel lacks the key '.sgpr_count'"),
        (".size: 8, ", "", "16:9: error: .*this argument lacks the key '.size'"),
        ("amdhsa.version: [1, 2]\n", "", "2:1: error: .*the document lacks the key 'amdhsa.version'"),
        (".vgpr_count", ".vgpr_cont", "12:5: error: .*'.vgpr_cont'; did you mean '.vgpr_count'"),
        ("size: 64", "size: wide", "10:22: error: .*.wavefront_size needs an integer, not 'wide'"),
        ("size: 64", "size:", "10:21: error: .*.wavefront_size needs an integer, not an empty value"),
        (".name: k", ".name: 5", "4:12: error: .*.name needs a string, not '5'(.|\n)*!str"),
        ("[256, 1, 1]", "[256]", "14:27: error: .*needs a list of 3 integers, not a list of 1"),
        ("x, .size: 8", "é, .size: big", "16:28: error: .*.size needs an integer"),
        ("true", "1", "16:105: error: .*.is_const needs true or false"),
        ("global_buffer", "global_bufer", "16:55: error: .*did you mean 'global_buffer'"),
        ("space: global", "space: host", "16:86: error: .*it may be global, constant, local"),
        (".symbol: k.kd", ".name: j", "5:5: error: the key '.name' is repeated(.|\n)*4:5: note"),
        ("[256, 1, 1]", "[256, 1, 1", "15:10: error: the metadata is not YAML(.|\n)*14:27: note"),
        ("amdhsa.version", "  amdhsa.version", "3:1: error: this line is indented less"),
        (".symbol: k.kd", ".symbol: *name", "5:14: error: metadata cannot use YAML aliases"),
        (".symbol: k.kd", ".symbol: !int 1.5", "5:14: error: this value is no !int"),
        (".symbol: k.kd", "[a]: b", "5:5: error: a key in metadata must be"),
        (".symbol: k.kd", ".symbol: " + "[" * 100_000, "5:43: error: the metadata is nested more than 32 deep"),
        ("amdhsa.version", "%TAG !a! b\n%TAG !c! d\n---\namdhsa.version", "3:1: error: .*%TAG"),
        (".args:", "/* .args:", "18:1: error: a /\\* comment in the metadata is still open"),
        (KERNEL, "", "error: the metadata is empty"),
    ],
    ids=lambda text: text[:20],
)
def test_errors_name_the_key_and_the_line(wavesmith, old, new, message):
    errors = assemble(wavesmith, block(KERNEL.replace(old, new)), status=1)
    assert re.search(message, errors)
    assert errors.count("error:") == 1


def test_a_mistyped_optional_key_is_a_warning_that_can_be_turned_off(wavesmith):
    source = block(KERNEL.replace(".reqd_workgroup_size", ".reqd_work_group_size"))
    assert re.search(r"14:5: warning: .*'.reqd_workgroup_size'\? \[metadata-key\]", assemble(wavesmith, source))
    assert assemble(wavesmith, source, "-Wno-metadata-key") == ""


def test_the_limit_on_values_counts_all_blocks(wavesmith):
    source = block(EMPTY + f"x: [{'1,' * 60}]")
    assemble(wavesmith, source, "--max-expansion-size=12800")
    errors = assemble(wavesmith, source * 2, "--max-expansion-size=12800", status=1)
    assert re.search("<stdin>:9:.*more keys and values than the limit; --max-expansion-size raises it", errors)


def test_a_note_in_a_nobits_section_is_one_error(wavesmith):
    source = '.section .note, "a", @nobits\n'
    source += ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: []\n.end_amdgpu_metadata\n"
    errors = wavesmith("as", "-c", "-mcpu=gfx900", "-", "-o", "a.o", stdin=source, status=1).stderr
    assert errors.count("error:") == errors.count("is a @nobits section") == 1
