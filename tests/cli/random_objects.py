"""Random sources that link together: sections of every kind, symbols of every kind, and references between them."""

import random

CODE = ['.text,"ax"', '.text.one,"ax"', '.text.two,"ax"', '.hsatext,"ax"']
READ_ONLY = ['.rodata,"a"', '.rodata.table,"a"', 'constants,"a"', '.note.a,"a",@note', '.note.b,"a",@note']
WRITABLE = ['.data,"aw"', '.data.x,"aw"', '.data.rel.ro,"aw"', '.data.rel.ro.y,"aw"', 'settings,"aw"']
ARRAYS = ['.init_array,"aw"', '.init_array.200,"aw"', '.init_array.101,"aw"', '.fini_array,"aw"']
ZEROS = ['.bss,"aw",@nobits', '.bss.z,"aw",@nobits', 'scratch,"aw",@nobits', '.bss.rel.ro,"aw",@nobits']
UNLOADED = ['.debug_info,""', '.remarks,""']
MERGED = ['.rodata.str1.1,"aMS",@progbits,1', '.rodata.str1.4,"aMS",@progbits,1', '.rodata.cst8,"aM",@progbits,8']
WORDS = ["", "a", "wave", "smith", "wavesmith", "lane", "a longer string than most of the others are"]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = self.random.randint(1, 3)
        self.bound = []  # Names that the linker resolves itself.
        self.replaceable = [f"extern{i}" for i in range(self.random.randint(0, 2))]
        self.definitions = [self.plan_definitions(file) for file in range(self.count)]

    def plan_definitions(self, file):
        planned = []
        for i in range(self.random.randint(0, 14)):
            name = f"s{file}_{i}"
            attributes = self.random.choice(
                [[], [".globl"], [".weak"], [".globl", ".protected"], [".globl", ".hidden"]]
            )
            if attributes:
                (self.bound if len(attributes) == 2 else self.replaceable).append(name)
            planned.append((name, attributes))
        return planned

    def reference(self, section, bound):
        pick = self.random.choice
        anything = bound + self.replaceable
        if section in CODE and bound and pick([True, False]):
            return f".long {pick(bound)}@rel32@{pick(['lo', 'hi'])}"
        if section in CODE and self.bound + self.replaceable:
            return f".long {pick(self.bound + self.replaceable)}@gotpcrel32@{pick(['lo', 'hi'])}+4"
        if section in WRITABLE + ARRAYS + UNLOADED and anything:
            return f".quad {pick(anything)}+{pick([0, 0, 8])}"
        return f".long {self.random.getrandbits(32)}"

    def fill(self, section, bound):
        pick = self.random.choice
        if section in ZEROS:
            return f".zero {pick([0, 4, 100, 5000])}"
        if section in MERGED:
            return f".quad {pick([1, 2, 3, 2**40])}" if "cst8" in section else f'.asciz "{pick(WORDS)}"'
        if "@note" in section:
            return '.long 4, 4, 99\n.asciz "own"\n.long 7'
        return "\n".join(self.reference(section, bound) for _ in range(self.random.randint(0, 4)))

    def source(self, file):
        pick = self.random.choice
        bound = self.bound + [name for name, attributes in self.definitions[file] if not attributes]
        loaded = CODE * 2 + READ_ONLY + WRITABLE + ARRAYS + ZEROS + MERGED
        lines = [f".weak {name}" for name in self.replaceable if name == "extern1"]
        for name, attributes in self.definitions[file]:
            section = pick(loaded)
            lines += [f".section {section}", f".p2align {self.alignment(section)}"]
            lines += [f"{attribute} {name}" for attribute in attributes]
            lines += [f"{name}:", self.fill(section, bound), f".size {name}, . - {name}"]
        for section in self.random.choices(loaded + UNLOADED * 3, k=self.random.randint(0, 6)):
            lines += [f".section {section}", self.fill(section, bound)]
        if pick([True, False]):
            lines += [f".comm shared, {pick([4, 64])}, {pick([2, 4])}", f".comm own{file}, 12, 3"]
        if pick([True, False]):
            lines += ['.section .text.inline,"axG",@progbits,inline,comdat', ".weak inline", "inline:"]
            lines += [".Linline:", f".long {file}, .Lkept@rel32@lo", '.section .debug_info,""', ".quad .Linline"]
            lines += ['.section .rodata.inline,"aG",@progbits,inline,comdat', ".Lkept: .long 1"]
            lines += ['.section .rodata.unnamed,"aG",@progbits,unnamed,comdat', f".long {file}"]
        return "\n".join(lines) + "\n"

    def alignment(self, section):
        if section in MERGED:
            return 0 if "str1.1" in section else 2
        return 2 if "@note" in section else self.random.choice([0, 2, 3, 6, 8, 8, 13])


def random_sources(seed):
    program = Program(seed)
    return [program.source(file) for file in range(program.count)]
