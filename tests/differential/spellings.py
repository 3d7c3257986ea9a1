"""Writes an instruction's text as a person might, or with a number that is too large for its field."""

import re
import struct

from mutations import replace_one

INTEGER = re.compile(r'(?<![\w."])-?(?:0x[0-9a-f]+|\d+)(?![\w.])')
# Not in a register range, whose length LLVM counts in 32 bits.
VALUE = re.compile(INTEGER.pattern + r"(?![:\]])")
FLOAT = re.compile(r"(?<![\w.])-?\d\.\d(?![\w.])")
REGISTERS = re.compile(r"\b(v|s|a|ttmp)(?:(\d+)\b|\[(\d+):(\d+)\])")
MARKED = re.compile(r"(-?)\|([^|]+)\||-([a-z][\w.]*(?:\[.*?\])?)(?!\w*\()")
TWO_MODIFIERS = re.compile(r"(?<!,) ([a-z_0-9]+(?::\S+)?) ([a-z_0-9]+(?::\S+)?)(?= |$)")
PUNCTUATION = re.compile(r"(?<!:):(?!:)|[\[\],]")


def integer(rng, match):
    n = int(match[0], 0)
    return rng.choice([str(n), hex(n), oct(n).replace("o", ""), bin(n), f"({n - 3}+3)", f"~{~n}", hex(n % 2**64)])


def distant_integer(rng, match):
    return str(int(match[0], 0) + rng.choice([1, -1]) * 2 ** rng.choice([*range(1, 25), 31, 32]))


def number(rng, match):
    x = float(match[0])
    return rng.choice([f"{x:e}", x.hex(), *("0x" + struct.pack(size, x).hex() for size in (">e", ">f", ">d"))])


def registers(rng, match):
    file, first, last = match[1], int(match[2] or match[3]), int(match[2] or match[4])
    each = ",".join(f"{file}{i}" for i in range(first, last + 1))
    return rng.choice([f"{file}[{first:#x} : {first}+{last - first}]", f"[{each}]"])


def functions(rng, match):
    if match[3]:
        return f"neg({match[3]})"
    return rng.choice(["neg(abs({}))", "-abs({})"] if match[1] else ["abs({})"]).format(match[2])


SPELLINGS = [
    (INTEGER, integer),
    (VALUE, distant_integer),
    (FLOAT, number),
    (REGISTERS, registers),
    (MARKED, functions),
    (TWO_MODIFIERS, lambda _, match: f" {match[2]} {match[1]}"),
    (PUNCTUATION, lambda _, match: f" {match[0]} "),
]


def respell(rng, text):
    pattern, spell = rng.choice([row for row in SPELLINGS if row[0].search(text)] or SPELLINGS)
    return replace_one(rng, pattern, text, lambda match: spell(rng, match))
