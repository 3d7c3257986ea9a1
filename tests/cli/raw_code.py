"""Assembles and disassembles bare code, given as 32-bit words in hexadecimal."""

import struct

# Gives the bytes of LLVM 22, which the `llvm` fixture runs.
AS_LLVM22 = "-mattr=+zero-unused-sources"


def to_bytes(words):
    return b"".join(struct.pack("<I", int(word, 16)) for word in words.split())


def to_words(data):
    return " ".join(f"{word:08x}" for (word,) in struct.iter_unpack("<I", data))


def run_as(wavesmith, processor, source, *options, status=0):
    return wavesmith(
        "as", "--raw", f"-mcpu={processor}", *options, "-", "-o", "-", stdin=source + "\n", binary=True, status=status
    )


def assemble(wavesmith, processor, source, *options):
    """The words of a source that must give no message."""
    result = run_as(wavesmith, processor, source, *options)
    assert result.stderr == ""
    return to_words(result.stdout)


def llvm_assemble(llvm, processor, source, version=22, attributes=""):
    options = ["-triple=amdgcn", f"-mcpu={processor}", f"-mattr={attributes}", "-filetype=obj", "-o", "llvm.o"]
    llvm("llvm-mc", *options, stdin=source + "\n", version=version)
    return to_words(llvm("llvm-objcopy", "-O", "binary", "-j", ".text", "llvm.o", "-", binary=True).stdout)


def disassemble(wavesmith, processor, words, *options):
    """The lines that `dis` prints, after checking that they assemble to the same words."""
    text = wavesmith("dis", "--raw", f"-mcpu={processor}", *options, "-", stdin=to_bytes(words)).stdout
    attributes = [option for option in options if option.startswith("-mattr")]
    assert to_words(run_as(wavesmith, processor, text, *attributes).stdout) == words
    return [line.strip() for line in text.splitlines()]
