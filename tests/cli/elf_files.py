"""Reads ELF files for comparisons, independently of Wavesmith's own reader."""

import struct
from pathlib import Path
from typing import NamedTuple

SHT_SYMTAB, SHT_NOBITS, SHF_ALLOC = 2, 8, 2


class Section(NamedTuple):
    name: str
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int
    data: bytes


class Symbol(NamedTuple):
    name: str
    info: int
    visibility: int
    section: str | int
    value: int
    size: int


def string_at(table, offset):
    return table[offset : table.index(0, offset)].decode(errors="surrogateescape")


class Elf:
    def __init__(self, path):
        data = Path(path).read_bytes()
        self.type, _, _, entry, segments_at, sections_at, self.flags = struct.unpack_from("<HHIQQQI", data, 16)
        segment_count, _, section_count, names_index = struct.unpack_from("<4H", data, 56)
        self.identity = (data[:16], self.type, entry, self.flags)
        self.segments = [struct.unpack_from("<2I6Q", data, segments_at + 56 * i) for i in range(segment_count)]
        headers = [struct.unpack_from("<2I4Q2I2Q", data, sections_at + 64 * i) for i in range(section_count)]
        contents = [b"" if h[1] == SHT_NOBITS else data[h[4] : h[4] + h[5]] for h in headers]
        self.sections = [
            Section(string_at(contents[names_index], header[0]), *header[1:], content)
            for header, content in zip(headers, contents, strict=True)
        ]

    def __getitem__(self, name):
        return next(section for section in self.sections if section.name == name)

    def symbols(self):
        table = next(section for section in self.sections if section.type == SHT_SYMTAB)
        names = self.sections[table.link].data
        return [
            Symbol(string_at(names, name), info, other, self.sections[at].name if 0 < at < 0xFF00 else at, value, size)
            for name, info, other, at, value, size in struct.iter_unpack("<IBBHQQ", table.data)
        ]


def assert_same_image(ours, theirs):
    """The same header and segments, and every allocated section at the same address with the same bytes."""
    ours, theirs = Elf(ours), Elf(theirs)
    loaded = [[section for section in elf.sections if section.flags & SHF_ALLOC] for elf in (ours, theirs)]
    assert [section[:-1] for section in loaded[0]] == [section[:-1] for section in loaded[1]]
    assert [a.name for a, b in zip(*loaded, strict=True) if a.data != b.data] == []
    assert ours.segments == theirs.segments
    assert ours.identity == theirs.identity


def assert_same_link(ours, theirs):
    """The same loaded image, symbols and debug information. Only .comment, where a linker signs, may differ."""
    assert_same_image(ours, theirs)
    ours, theirs = Elf(ours), Elf(theirs)
    assert sorted(ours.symbols(), key=repr) == sorted(theirs.symbols(), key=repr)
    tables = {".comment", ".symtab", ".strtab", ".shstrtab"}
    rest = [{s.name: s.data for s in elf.sections if s.name not in tables} for elf in (ours, theirs)]
    assert list(rest[0]) == list(rest[1])
    assert [name for name in rest[0] if rest[0][name] != rest[1][name]] == []


def assert_same_object(ours, theirs):
    """The same bytes. The checks before the last one say where a difference is."""
    a, b = Elf(ours), Elf(theirs)
    assert [section.name for section in a.sections] == [section.name for section in b.sections]
    assert a.symbols() == b.symbols()
    assert [x.name for x, y in zip(a.sections, b.sections, strict=True) if x.data != y.data] == []
    assert [section[:-1] for section in a.sections] == [section[:-1] for section in b.sections]
    assert Path(ours).read_bytes() == Path(theirs).read_bytes()
