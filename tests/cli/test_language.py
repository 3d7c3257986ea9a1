"""The cases under language/ give llvm-mc's object, byte for byte, and its listing."""

import re
from pathlib import Path

import pytest
from elf_files import assert_same_object


def read_cases():
    for path in sorted((Path(__file__).parent / "language").glob("*.s")):
        parts = re.split(r"^//--- (.*)\n", path.read_text(), flags=re.MULTILINE)
        for heading, source in zip(parts[1::2], parts[2::2], strict=True):
            name, *words = heading.split()
            yield pytest.param(source, words, id=f"{path.stem}/{name}")


def options_of(words):
    options = [word for word in words if word.startswith("-")]
    defaults = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900"]
    return options + [default for default in defaults if default.split("=")[0] not in " ".join(options)]


@pytest.mark.parametrize(("source", "words"), list(read_cases()))
def test_same_as_llvm(wavesmith, llvm, source, words):
    options = options_of(words)
    llvm("llvm-mc", *options, "-filetype=obj", "-o", "theirs.o", stdin=source)
    result = wavesmith("mc", *options, "-filetype=obj", "-o", "ours.o", stdin=source)
    assert result.stderr == ""
    assert_same_object("ours.o", "theirs.o")
    if "no-listing" not in words:
        theirs = llvm("llvm-mc", *options, "-show-encoding", stdin=source)
        assert wavesmith("mc", *options, "-show-encoding", stdin=source).stdout == theirs.stdout
