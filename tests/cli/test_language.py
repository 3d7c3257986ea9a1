"""The cases under language/ give llvm-mc's object, byte for byte, and its listing."""

import random
import re
from pathlib import Path

import pytest
from elf_files import assert_same_object

BOTH_WAYS = True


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
    llvm("llvm-mc", *options, "-filetype=obj", "-o", "theirs.o", stdin=source, timeout=20)
    result = wavesmith("mc", *options, "-filetype=obj", "-o", "ours.o", stdin=source)
    assert result.stderr == ""
    assert_same_object("ours.o", "theirs.o")
    if "no-listing" not in words:
        theirs = llvm("llvm-mc", *options, "-show-encoding", stdin=source)
        assert wavesmith("mc", *options, "-show-encoding", stdin=source).stdout == theirs.stdout


BINARY_OPERATORS = ["||", "&&", "==", "!=", "<>", "<", "<=", ">", ">=", "+", "-", "|", "^", "&", "*", "<<", ">>"]
OPERANDS = ["0", "7", "63", "4096", "017", "0x1f", "0xffffffffffffffff", "i", "a_name_of_more_than_16_bytes"]


def random_expression(chooser, depth):
    blank = chooser.choice(["", "", " ", "\t"])
    if depth == 0:
        return chooser.choice(OPERANDS)
    left, right = (random_expression(chooser, chooser.randrange(depth)) for _ in range(2))
    return chooser.choice(
        [
            f"({blank}{left}{blank})",
            f"{chooser.choice('-+~!')}{blank}{left}",
            f"({left}{blank}{chooser.choice('/%')}{blank}{chooser.randrange(1, 20)})",
            *[f"{left}{blank}{chooser.choice(BINARY_OPERATORS)} {right}"] * 5,
        ]
    )


@pytest.mark.parametrize("prefix", ["", "[0] + "], ids=["fast-path", "full-parser"])
def test_random_expressions_have_llvms_values(wavesmith, llvm, prefix):
    chooser = random.Random(1)
    lines = [f".quad {prefix}{random_expression(chooser, 8)}\n" for _ in range(3000)]
    deep = ".quad " + "1+(" * 100 + "i" + ")" * 100 + "\n"
    source = "i = -3\na_name_of_more_than_16_bytes = 5\n" + deep + "".join(lines)
    theirs = llvm("llvm-mc", "-triple=amdgcn", stdin=source)
    assert wavesmith("mc", stdin=source).stdout.splitlines() == theirs.stdout.splitlines()
