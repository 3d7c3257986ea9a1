"""The linker against lld, and its errors."""

import re
import struct
from pathlib import Path

import pytest
from elf_files import Elf, assert_same_link, assert_same_object
from random_objects import random_sources


@pytest.fixture
def write_sources(llvm):
    """Writes 0.s, 1.s ... and LLVM's 0.o, 1.o ..., and returns both lists of names."""

    def write(*sources, attributes=()):
        for index, source in enumerate(sources):
            Path(f"{index}.s").write_text(source)
            options = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-filetype=obj", *attributes[index : index + 1]]
            llvm("llvm-mc", *options, f"{index}.s", "-o", f"{index}.o")
        return [[f"{index}.{kind}" for index in range(len(sources))] for kind in "so"]

    return write


@pytest.fixture
def link_both(wavesmith, llvm):
    def link(inputs, objects, *options):
        llvm("ld.lld", "-shared", *objects, "-o", "theirs.so")
        assert wavesmith("as", "-mcpu=gfx90a", *options, *inputs, "-o", "ours.so").stderr == ""
        assert_same_link("ours.so", "theirs.so")

    return link


@pytest.mark.parametrize("seed", range(25))
def test_random_programs(wavesmith, write_sources, link_both, seed):
    sources, objects = write_sources(*random_sources(seed))
    link_both(sources[:-1] + objects[-1:] if seed % 2 else sources, objects, "--allow-undefined")
    wavesmith("as", "-c", "-mcpu=gfx90a", "0.s", "-o", "ours.o")
    assert_same_object("ours.o", "0.o")


@pytest.mark.parametrize(
    "sources",
    [
        [""],
        [".weak x\n.data\nx: .quad x", ".globl x\n.data\n.long 1\nx: .long 2", ".weak x\nx: .long 3"],
        [".comm x, 4, 2", ".weak x\n.data\nx: .long 1", ".comm x, 16, 3"],
        [".comm x, 4, 2\n.hidden x", ".globl x\n.data\nx: .long 1"],
        [".weak gone\n.hidden gone\n.long gone@gotpcrel32@lo, gone@rel32@lo\n.data\n.quad gone"],
        [".extern a\n.globl b, unused\n.long a@gotpcrel, b@gotpcrel32@lo\n.data\n.quad a + 8"],
        [".long n, n@gotpcrel32@lo\n.quad n", ".globl n\n.hidden n\n.set n, 77"],
        ['.section list,"aw"\n.quad 1, 2\n.data\n.quad __start_list, __stop_list'],
        ['.section .init_array,"aw"\n.quad f\n.text\nf: .long __init_array_start@rel32@lo, __init_array_end@rel32@lo'],
        ['.section .rodata.str2.2,"aMS",@progbits,2\na: .short 256, 0, 7, 0, 256, 0\n.data\n.quad a, a+8'],
        ['.section .zeros,"a",@nobits\n.zero 9\n.rodata\n.long 1\n.section .both,"awx"\n.long 2'],
        [".globl _start, shared\n.long 0\n_start: .long 0\n.amdgpu_lds shared, 16, 8"],
        [".cfi_startproc\n.long 0\n.cfi_endproc\n.rodata\n.long 1"],
    ],
    ids=lambda sources: sources[0][:30],
)
def test_rules(write_sources, link_both, sources):
    link_both(*write_sources(*sources))


def test_a_branch_between_sections(write_sources, link_both):
    link_both(*write_sources('s_branch far\n.section .text.far,"ax"\ns_nop 0\nfar: s_endpgm\n'))


def test_an_open_setting_goes_with_a_chosen_one(write_sources, link_both):
    _, objects = write_sources("", "", "", attributes=["-mattr=", "-mattr=+xnack", "-mattr=-sramecc"])
    link_both(objects, objects)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        (["-mattr=+xnack", "-mattr=-xnack"], "1.o: error: .*gfx90a:xnack- .*, but 0.o is for .*gfx90a:xnack+"),
        (["-mattr=", "--amdhsa-code-object-version=5"], "1.o: error: .*version 5, but 0.o is .*version 6"),
    ],
)
def test_mismatched_settings(wavesmith, write_sources, attributes, message):
    _, objects = write_sources("", "", attributes=attributes)
    assert re.search(message, wavesmith("as", *objects, "-o", "k", status=1).stderr)


def test_mismatched_processors(wavesmith):
    for processor in "gfx900", "gfx1201":
        Path(f"{processor}.s").write_text(f'.amdgcn_target "amdgcn-amd-amdhsa--{processor}"\n')
    errors = wavesmith("as", "gfx900.s", "gfx1201.s", "-o", "k", status=1).stderr
    assert re.search("gfx1201.s: error: mismatched targets: .*--gfx1201 .*, but gfx900.s is for .*--gfx900", errors)


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ([".globl f\nf:", "\n.globl f\nf:"], "1.s:3:1: error: duplicate symbol 'f'(.|\n)*0.s:2:1: note: it is first"),
        (["\nv_mov_b32 v0, vv1"], r"0.s:2:15: error: undefined symbol 'vv1'; did you mean 'v1'\?"),
        (["table: .long tabel@rel32@lo, tabel@rel32@hi"], r"0.s:1:14: error: undefined .*did you mean 'table'\?"),
        ([".long tabel@rel32@lo", ".globl table\ntable:"], r"0.s:1:7: error: undefined .*did you mean 'table'\?"),
        ([".macro m\n.long x\n.endm\nm"], "0.s:2:7: error: undefined (.|\n)*0.s:4:1: note: in the expansion of 'm'"),
        ([".data\n.quad elsewhere"], "0.s:2:7: error: undefined symbol 'elsewhere'(.|\n)*--allow-undefined"),
        ([".globl f\n.long f@rel32@lo"], "0.s:2:7: error: undefined symbol 'f'(.|\n)*through @gotpcrel32"),
        ([".hidden f\n.long f@gotpcrel32@lo"], "0.s:2:7: error: undefined symbol 'f'"),
        ([".globl f\nf: .long f@rel32@lo"], "0.s:2:10: error: .*'f', which another .* may replace(.|\n)*.protected"),
        ([".rodata\nx: .quad x"], "0.s:2:10: error: .*into a read-only section(.|\n)*.data.rel.ro"),
        ([".data\nx: .long x"], "0.s:2:10: error: only the loader knows the address"),
        ([".long n@rel32@lo", ".globl n\n.hidden n\nn = 4"], "0.s:1:7: error: .*'n', which is a number"),
        ([".long n", ".globl n\n.hidden n\nn = 1 << 32"], "0.s:1:7: error: the field cannot hold .*'n'"),
        (['s_branch f\n.section .text.f,"ax"\n.zero 1 << 17\nf:'], "0.s:1:10: error: .*within 128 KiB"),
        ([".amdgpu_lds x, 4\n.long x@abs32@lo"], "0.s:2:7: error: the LDS symbol 'x'"),
    ],
    ids=lambda value: value[0][:30],
)
def test_errors(wavesmith, write_sources, sources, message):
    errors = wavesmith("as", "-mcpu=gfx90a", *write_sources(*sources)[0], "-o", "k", status=1).stderr
    assert re.search(message, errors)
    assert (errors.count("error:"), errors.count("warning:")) == (1, 0)
    assert not Path("k").exists()


def test_an_error_in_an_object_names_the_offset(wavesmith, write_sources):
    write_sources(".long 0, missing@gotpcrel32@lo")
    assert "0.o: error: .text+0x4: undefined symbol 'missing'" in wavesmith("as", "0.o", "-o", "k", status=1).stderr


def test_inputs_that_are_no_relocatable_objects(wavesmith, write_sources, build):
    write_sources(".long 0")
    wavesmith("as", "0.o", "-o", "linked")
    Path("cut.o").write_bytes(Path("0.o").read_bytes()[:-1])
    errors = wavesmith("as", "linked", "cut.o", build / "wavesmith", "-o", "k", status=1).stderr
    assert "linked: error: not a relocatable object" in errors
    assert "cut.o: error: the section header table at offset" in errors
    assert "wavesmith: error: not an AMDGPU object" in errors


def test_a_huge_alignment_in_an_object_is_refused(wavesmith, write_sources):
    write_sources(".long 0")
    data = bytearray(Path("0.o").read_bytes())
    (table,) = struct.unpack_from("<Q", data, 40)
    struct.pack_into("<Q", data, table + 2 * 64 + 48, 1 << 36)
    Path("0.o").write_bytes(data)
    assert "the section .text takes the output past its limit" in wavesmith("as", "0.o", "-o", "k", status=1).stderr


@pytest.mark.parametrize("kind", ["", "=fast", "=md5", "=sha1", "=tree", "=uuid", "=0xc0ffee", "=none"])
def test_a_build_id_has_llds_place_and_follows_the_contents(wavesmith, llvm, write_sources, kind):
    write_sources(".long 1", ".long 2")
    llvm("ld.lld", "-shared", f"--build-id{kind}", "0.o", "-o", "theirs")
    for source, output in ("0.o", "ours"), ("0.o", "again"), ("1.o", "other"):
        wavesmith("as", f"--build-id{kind}", source, "-o", output)
    assert Elf("ours").segments == Elf("theirs").segments
    assert (Path("ours").read_bytes() == Path("again").read_bytes()) == (kind != "=uuid")
    if kind != "=none":
        ours, theirs, other = (Elf(name)[".note.gnu.build-id"].data for name in ("ours", "theirs", "other"))
        assert (ours[:16], len(ours)) == (theirs[:16], len(theirs))
        assert ours == theirs if kind == "=0xc0ffee" else ours[-4:] != other[-4:]
