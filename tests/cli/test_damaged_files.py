"""A damaged or unusual ELF header gets an error that names the cause."""

import struct

import pytest
from elf_files import Elf
from gpu_files import assembled, kernel_source, loadable, put

TYPE, SECTIONS_AT, FLAGS, ABI_VERSION = 16, 40, 48, 8
ADDRESS, OFFSET, SIZE = 16, 24, 32
SOURCE = kernel_source("k") + '.section .note,"a",@note\n.long 4, 4, 99\n.asciz "own"\n.long 7\n'


def changed(data, at, layout, *values):
    data = bytearray(data)
    struct.pack_into(layout, data, at, *values)
    return bytes(data)


def section_field(data, name, field):
    index = [section.name for section in Elf(put("sound", data)).sections].index(name)
    return struct.unpack_from("<Q", data, SECTIONS_AT)[0] + 64 * index + field


@pytest.mark.parametrize("command", ["dis", "info"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: changed(data, TYPE, "<H", 4), "the type 4, which is neither relocatable nor loadable"),
        (lambda data: changed(data, SECTIONS_AT, "<Q", 0), "has no section header table"),
        (lambda data: changed(data, FLAGS, "<I", 0xFF), "name no known processor; give one with -mcpu"),
        (lambda data: changed(data, section_field(data, ".text", ADDRESS), "<Q", 0x200), "is not after the one before"),
        (lambda data: changed(data, section_field(data, ".text", OFFSET), "<2Q", 0, len(data)), "overlaps others"),
        (lambda data: changed(data, section_field(data, ".note", SIZE), "<Q", 18), "runs past the end of the section"),
    ],
    ids=["type", "no-sections", "processor", "address", "overlap", "note"],
)
def test_the_cause_is_named(wavesmith, command, damage, message):
    assert message in wavesmith(command, put("k", damage(loadable(SOURCE, "gfx900"))), status=1).stderr


def test_a_processor_can_be_given_for_a_file_that_names_none(wavesmith):
    put("k", changed(assembled(SOURCE, "gfx900"), FLAGS, "<I", 0))
    result = wavesmith("dis", "-mcpu=gfx900", "k")
    assert "\ts_endpgm\n" in result.stdout
    assert "no target id gives exactly the flags" in result.stderr
    assert "\ts_endpgm " in wavesmith("objdump", "-d", "--mcpu=gfx900", "k").stdout


def test_version_2_may_name_its_processor_only_in_a_note(wavesmith):
    source = '.hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"\ns_endpgm'
    data = wavesmith("as", "-c", "-", "-o", "-", stdin=source, binary=True).stdout
    assert wavesmith("info", put("k", changed(data, FLAGS, "<I", 0))).stdout.startswith("k: gfx803")


def test_a_version_from_the_future_is_refused(wavesmith):
    put("k", changed(assembled(SOURCE, "gfx900"), ABI_VERSION, "B", 9))
    assert "version 11; versions 2 to 6 are known" in wavesmith("dis", "k", status=1).stderr
