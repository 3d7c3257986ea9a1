"""Lists what each branch and address of a code object reaches, by LLVM's tools, in terms that edits leave alone.

A place in code is the number of the next instruction that is no filler, and a place in data its section and offset.
Registers are followed down the listing with no regard for branches, which is enough for the code that tests give it.
"""

import bisect
import functools
import re
import struct
import subprocess

from elf_files import Elf

LINE = re.compile(r"^\t(\S+) ?(.*?) *// ([0-9A-F]+): ((?:[0-9A-F]{8} ?)+)", re.MULTILINE)
FILLER = re.compile(r"s_nop|s_code_end|s_wait|v_nop|v_illegal")
BRANCH = re.compile(r"s_(branch|cbranch_(?!join|g_fork)|call|subvector)")
SUM = re.compile(r"s_(add|sub)(_co|_nc)?_[ui](32|64)")


def tool(name, *arguments):
    return subprocess.run([f"{name}-22", *arguments], capture_output=True, check=True, text=True).stdout


def signed(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


@functools.cache
def registers(operand):
    match = re.fullmatch(r"s(\d+)|s\[(\d+):(\d+)\]", operand)
    if not match:
        return ["vcc_lo", "vcc_hi"] if operand == "vcc" else [operand]
    return [f"s{number}" for number in range(int(match[1] or match[2]), int(match[1] or match[3]) + 1)]


class Code:
    """`tables` gives the number of entries in each table of offsets, in the order of the code that loads them."""

    def __init__(self, path, tables=()):
        self.path, self.elf, self.tables = str(path), Elf(path), iter(tables)
        self.lines = [
            (int(address, 16), name, operands.split(", "), words.split())
            for name, operands, address, words in LINE.findall(tool("llvm-objdump", "-dz", self.path))
        ]
        # A word that is all zeros pads too, and one of a table holds a distance.
        kept = [
            line
            for line in self.lines
            if not FILLER.match(line[1]) and line[1] != ".long" and int(line[3][0], 16) >> 16
        ]
        self.starts = [line[0] for line in kept]
        self.ends = [line[0] + 4 * len(line[3]) for line in kept]
        self.names = [line[1] for line in kept]
        self.held, self.found = {}, []

    def section_at(self, address):
        loaded = [section for section in self.elf.sections if section.flags & 2]
        return next((each for each in loaded if 0 <= address - each.address < each.size), None)

    def place(self, address):
        section = self.section_at(address) or self.section_at(address - 1)
        if not section:
            return "outside"
        if not section.flags & 4:
            return section.name, address - section.address
        index = bisect.bisect_right(self.ends, address)
        return index, max(0, address - self.starts[index]) if index < len(self.starts) else 0

    def values(self, operand):
        """Pairs of whether it is an address, and its value."""
        if re.fullmatch(r"-?\d+|(lit(64)?\()?0x\w+\)?", operand):
            return [(False, signed(int(re.sub(r"lit(64)?\(|\)", "", operand), 0), 32))]
        return self.held.get(registers(operand)[0], [])

    def note(self, at, addresses):
        self.found += [(self.place(at), self.place(address)) for address in addresses]

    def load(self, at, operands):
        bases = [value for is_address, value in self.values(operands[1]) if is_address]
        if operands[2].startswith("s") and bases and (count := next(self.tables, 0)):
            section = self.section_at(bases[0])
            return [
                (False, entry) for entry in struct.unpack_from(f"<{count}i", section.data, bases[0] - section.address)
            ]
        self.note(at, [base + offset for base in bases for _, offset in self.values(operands[2].split()[0])])
        return []

    def result(self, at, name, operands, end):
        if name in ("s_getpc_b64", "s_get_pc_i64"):
            return [(True, end)]
        if name.startswith(("s_mov_b", "s_movk", "s_cselect")):
            return [value for operand in operands[1:] for value in self.values(operand)]
        if name == "v_readlane_b32":
            return self.held.get((operands[1], operands[2]), [])
        if name == "s_abs_i32":
            return [(False, abs(value)) for _, value in self.values(operands[1])]
        if name.startswith("s_load"):
            return self.load(at, operands)
        if not (match := SUM.fullmatch(name)):
            return []
        sign = 1 if match[1] == "add" else -1
        sums = [(p or q, a + sign * b) for p, a in self.values(operands[1]) for q, b in self.values(operands[2])]
        self.note(at, [value for is_address, value in sums if is_address])
        return sums[:64]

    def follow(self):
        for at, name, operands, words in self.lines:
            end = at + 4 * len(words)
            if BRANCH.match(name):
                self.note(at, [end + 4 * signed(int(words[0], 16), 16)])
            elif name == "s_add_pc_i64":
                self.note(at, [end + value for _, value in self.values(operands[0])])
            elif name == "v_writelane_b32":
                self.held[operands[0], operands[2]] = self.values(operands[1])
            elif name.startswith("s_prefetch"):
                bases = [(True, end)] if name.endswith("pc_rel") else self.values(operands[0])
                targets = [base + signed(int(words[1], 16), 24) for is_address, base in bases if is_address]
                # One that leads beyond the code has nothing to follow.
                self.prefetches += [
                    (self.place(at), each, self.section_at(each) is self.section_at(at)) for each in targets
                ]
            elif not re.match(r"s_(cmp|bitcmp|set_?pc|store|nop|wait)|v_(?!read)|[^sv]", name):
                result = self.result(at, name, operands, end)
                for register in registers(operands[0]):
                    self.held.pop(register, None)
                self.held[registers(operands[0])[0]] = result

    def frames(self):
        if not any(section.name == ".eh_frame" for section in self.elf.sections):
            return []
        text = tool("llvm-dwarfdump", "--eh-frame", self.path)
        rows = re.findall(r"pc=(\w+)\.\.\.(\w+)|^  0x(\w+): (.*)", text, re.MULTILINE)
        # A step that has been split gives a row that says nothing new.
        rows = [row for row, before in zip(rows, [None, *rows], strict=False) if row[0] or row[3] != before[3]]
        return [([self.place(int(number, 16)) for number in row[:3] if number], row[3]) for row in rows]

    def entries(self):
        found = []
        for symbol in sorted(self.elf.symbols(), key=lambda symbol: symbol.name):
            section = self.section_at(symbol.value)
            if symbol.name.endswith(".kd") and section:
                [distance] = struct.unpack_from("<q", section.data, symbol.value - section.address + 16)
                found.append((symbol.name, self.place(symbol.value + distance), (symbol.value + distance) % 256))
            elif section and symbol.section == section.name and section.flags & 4:
                found.append((symbol.name, self.place(symbol.value), self.place(symbol.value + symbol.size)))
        return found

    @functools.cached_property
    def facts(self):
        self.prefetches = []
        self.follow()
        return {"code": self.names, "targets": self.found, "frames": self.frames(), "symbols": self.entries()}


def differences(old, new):
    """What reaches something else in `new` than in `old`, which are both of the class Code."""
    found = [
        (kind, next((pair for pair in zip(facts, new.facts[kind], strict=False) if pair[0] != pair[1]), "count"))
        for kind, facts in old.facts.items()
        if facts != new.facts[kind]
    ]
    for (at, before, is_in_code), (_, after, _) in zip(old.prefetches, new.prefetches, strict=False):
        if is_in_code and old.place(before) != new.place(after):
            found.append(("prefetch", at))
    return found
