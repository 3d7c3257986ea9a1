"""Seeded sources that mix directives, symbols, macros and instructions. Unless it is mutated, each one assembles."""

import random
import re

PROLOGUE = """\
.set K, 4
vgprA = 8
sgprB = 12
.altmacro
.macro print_number number
.print "number"
.endm
.macro show value
print_number %value
.endm
.noaltmacro
.macro copy to, from=v[vgprA]
  v_mov_b32 \\to, \\from
.endm
.file 1 "k.c"
"""

# A hole such as <v2> stands for two VGPRs, in any of their spellings.
COMMON = """\
v_mov_b32 <v1>, <source>
v_add_f32 <v1>, <source>, <v1>
v_mul_f32_e64 <v1>, -<v1>, |<v1>| <output>
v_fma_f32 <v1>, <v1>, <inline>, <s1>
v_add_f64 <v2>, <v2>, <s2>
v_cmp_eq_u32_e64 <mask>, <v1>, <v1>
v_cmp_lt_i32 <vcc>, <source>, <v1>
v_cndmask_b32 <v1>, <v1>, <v1>, <mask>
v_readfirstlane_b32 <s1>, <v1>
v_mov_b32 v[.amdgcn.next_free_vgpr & 127], <inline>
v_add_f32 <v1>, (.amdgcn.next_free_vgpr), <v1>
s_mov_b32 <s1>, 0 + .amdgcn.next_free_sgpr
s_mov_b32 <s1>, <number>
s_add_u32 <s1>, <s1>, (. - .Ltop)
s_add_u32 <s1>, <s1>, Late
s_and_b64 <s2>, exec, <s2>
s_movk_i32 <s1>, <small>
s_load_dwordx4 <s4>, <s2>, 0x10
s_waitcnt vmcnt(<small>) lgkmcnt(0)
s_nop <small>
s_cbranch_scc0 <label>
s_branch <label>
s_getpc_b64 <s2>
v_nop
ds_read_b64 <v2>, <v1> offset:<small>
ds_write2_b32 <v1>, <v1>, <v1> offset0:<small> offset1:K
global_load_dwordx4 <v4>, <v2>, off offset:<small>
buffer_load_dword <v1>, <v1>, <s4>, 0 offen offset:<small>
v_mov_b32_dpp <v1>, <v1> row_shr:1 row_mask:0xf
copy <v1>
copy <v1>, <v1>
copy from=<v1>, to=<v1>
""".splitlines()

SPECIAL = {
    "gfx900": ["v_add_f32_sdwa <v1>, <v1>, <s1> dst_sel:BYTE_1"],
    "gfx942": [
        "v_accvgpr_write_b32 <a1>, <v1>",
        "v_mfma_f32_16x16x16_f16 <a4>, <v2>, <v2>, <a4>",
        "ds_read_b128 <a4>, <v1>",
    ],
    "gfx1030": ["s_clause <small>"],
    "gfx1100": ["s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT)", "v_add_f16 <v1>, <v1>, <v1>"],
    "gfx1201": ["s_wait_loadcnt <small>"],
}
NOT_ON = {"gfx1201": ("buffer_load",)}

DIRECTIVES = [
    "K = <small>",
    ".set vgprA, 4 * <small>",
    ".set .amdgcn.next_free_vgpr, <small>",
    ".amdgcn.next_free_sgpr = 0",
    ".long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr, . - .Ltop",
    ".altmacro\nshow .amdgcn.next_free_vgpr*1000+.amdgcn.next_free_sgpr\n.noaltmacro",
    ".long .kernel.vgpr_count",
    ".p2align 4",
    ".long 0xbf800000, 7,0x1F , <number> & 0xffff ; data\n.byte 1, 255, 0, 010",
    "/* a comment */",
    ".fill Late & 3, 4, 0",
    ".loc 1 5",
    '.pushsection .text.other, "ax"\nv_nop\nv_mov_b32 <v1>, 0\n.popsection',
    ".subsection <small>",
    "1:",
    ".macro v_nop\ns_nop 7\n.endm\ns_nop 0\nv_nop\n.purgem v_nop",
    "s_nop = <small>",
    "",
    "; a comment",
]
ENDINGS = ["\n"] * 8 + [" ; comment\n", "  // \u00b5s\n", " /* and */\n", "\r\n", " \n"]
MUTATIONS = [
    *" ,:=[]()|-+*.;0129vsaK\n",
    "",
    "",
    "",
    "::",
    "0x",
    "/**/",
    "off",
    "vcc",
    " glc",
    ".l",
    "e64",
    "256",
    "1.0",
]


class Writer:
    def __init__(self, seed, mutation_rate):
        self.chooser = random.Random(seed)
        self.mutation_rate = mutation_rate
        self.processor = self.chooser.choice(list(SPECIAL))
        self.has_modes = len(self.processor) == len("gfx1030")
        self.wave64 = not self.has_modes
        lines = COMMON + SPECIAL[self.processor] * 2
        self.instructions = [line for line in lines if not line.startswith(NOT_ON.get(self.processor, ()))]

    def registers(self, file, count):
        first = count * self.chooser.randrange((96 if file == "s" else 128) // count)
        base = {"v": "vgprA", "a": "vgprA", "s": "sgprB"}[file]
        if count == 1:
            return self.chooser.choice([f"{file}{first}"] * 3 + [f"{file}[{first}]", f"{file}[{base} + K]"])
        symbolic = f"{file}[{base}+{count}:{base}+{2 * count - 1}]"
        return self.chooser.choice([f"{file}[{first}:{first + count - 1}]"] * 2 + [symbolic])

    def hole(self, match):
        name = match[1]
        if re.fullmatch(r"[vsa]\d", name):
            return self.registers(name[0], int(name[1]))
        choices = {
            "small": ["0", "1", "3", "0x7", "K", "(K + 1) % 8", "2*3"],
            "inline": ["0", "-1", "64", "0.5", "-4.0", "K"],
            "number": ["<inline>", "65", "0x12345", "K * 1000", "-17", "1 << 20", "3.5"],
            "source": ["<v1>", "<v1>", "<s1>", "<number>", "m0", "vcc_lo"],
            "output": ["", "", "clamp", "mul:2"],
            "mask": ["<s2>" if self.wave64 else "<s1>", "<vcc>"],
            "vcc": ["vcc" if self.wave64 else "vcc_lo"],
            "label": [".Ltop", ".Lbottom", "Bottom", "1f"],
        }
        return self.fill(self.chooser.choice(choices[name]))

    def fill(self, text):
        return re.sub(r"<(\w+)>", self.hole, text)

    def instruction(self):
        line = self.fill(self.chooser.choice(self.instructions))
        while self.chooser.random() < self.mutation_rate:
            at = self.chooser.randrange(len(line) + 1)
            line = line[:at] + self.chooser.choice(MUTATIONS) + line[at + self.chooser.randrange(2) :]
        return self.chooser.choice(["", "\t", "    "]) + line + self.chooser.choice(ENDINGS)

    def statement(self):
        roll = self.chooser.random()
        if roll < 0.8:
            return self.instruction()
        if roll < 0.83 and self.has_modes:
            self.wave64 = not self.wave64
            return f'.wavesmith_attributes "+wavefrontsize{64 if self.wave64 else 32}"\n'
        if roll < 0.87:
            start, end = self.chooser.choice(
                [(".rept 3", ".endr"), (".irp n, 1, 2", ".endr"), (".if .amdgcn.next_free_vgpr > 60", ".endif")]
            )
            return f"{start}\n{self.instruction()}{self.instruction()}{end}\n"
        return self.fill(self.chooser.choice(DIRECTIVES)) + "\n"


def random_source(seed, mutation_rate=0.0, statements=150):
    writer = Writer(seed, mutation_rate)
    body = "".join(writer.statement() for _ in range(statements))
    target = f'.amdgcn_target "amdgcn-amd-amdhsa--{writer.processor}"\n'
    return f"{target}{PROLOGUE}.Ltop:\n{body}1:\n.Lbottom:\nBottom: s_endpgm\nLate = 0x1235\n"
