"""Turns an instruction's text into one that is nearly the same, and may or may not be valid."""

import re

words = str.split

OPERANDS = words("""
    v0 v7 v200 v[2:3] v[3:4] v[4:7] v1.l v200.h a0 a[2:3] s0 s101 s[2:3] s[4:7] ttmp3 ttmp[4:5] vcc vcc_lo vcc_hi
    exec exec_lo exec_hi m0 null src_scc src_shared_base flat_scratch_lo xnack_mask src_lds_direct off -v1 |v1|
    -|s1| sext(v1) 0 1 -1 64 65 -16 -17 0x3800 0x3f00 0xffff 0x10000 -32769 0x3f000000 0xffffffff 0x80000000
    0x100000000 0x3fe0000000000000 0.5 -4.0 1.5 0.1 1e-7 1e6 0.15915494 -0.0 neg(1) neg(1.0) |-1.5| lit(1) lit(0.5)
""")

MODIFIERS = words("""
    clamp mul:2 div:2 op_sel:[1,0] op_sel:[0,0,1] op_sel:[0,0,0,1] op_sel_hi:[0,1] neg_lo:[1,0] neg_hi:[0,0,1] glc
    slc dlc sc0 sc1 nt scc nv gds lds tfe lwe d16 a16 r128 da unorm offen idxen addr64 offset:4 offset:-4
    offset:4096 offset:65536 offset1:3 row_shl:1 row_share:2 row_mask:0x13 bound_ctrl:0 fi:1 dpp8:[1,0,3,2,5,4,7,6]
    src0_sel:WORD_1 dst_sel:BYTE_1 byte_sel:1 cbsz:1 blgp:9 index_key:1 scope:SCOPE_SE th:TH_LOAD_NT
    th:TH_ATOMIC_RETURN scale_offset high nolds
""")

SUFFIX = re.compile(r"^(\w+?)(_e32|_e64_dpp|_e64|_sdwa|_dpp)?(?= |$)")
OPERAND = re.compile(r"(?<= )(?<!:: )(?:[-|]*[vsa]\[\d+:\d+\]\|?|[^ ,:\[\]]+)(?=,| |$)")
MODIFIER = re.compile(r"(?<![,:]) (?:\w+:\S+|[a-z]{2,}[0-9]*)(?= |$)")


def replace_one(rng, pattern, text, replacement):
    """`replacement` is a text, or a function of the match."""
    found = list(pattern.finditer(text))
    if not found:
        return text
    match = rng.choice(found)
    return text[: match.start()] + (replacement(match) if callable(replacement) else replacement) + text[match.end() :]


def mutate(rng, text):
    choice = rng.random()
    if choice < 0.25 or "::" in text:
        text = SUFFIX.sub(r"\1", text)
    if choice < 0.15:
        return text
    if choice < 0.2:
        return SUFFIX.sub(r"\1" + rng.choice(["_e32", "_e64", "_sdwa", "_dpp", "_e64_dpp"]), text)
    # The operands of waits and messages have a syntax of their own, where a register's name would be a symbol.
    if choice < 0.7 and "(" not in text.partition(",")[0]:
        return replace_one(rng, OPERAND, text, rng.choice(OPERANDS))
    if choice < 0.8:
        return replace_one(rng, MODIFIER, text, "")
    if choice < 0.87:
        return replace_one(rng, MODIFIER, text, " " + rng.choice(MODIFIERS))
    return f"{text} {rng.choice(MODIFIERS)}"


def flip_bits(rng, code):
    """Mostly in the first word, which has the opcode. Spare words follow, in case it now needs more."""
    bits = int.from_bytes(bytes.fromhex(code), "little")
    for _ in range(rng.randint(1, 3)):
        bits ^= 1 << rng.randrange(rng.choice([26, 4 * len(code)]))
    return (bits.to_bytes(len(code) // 2, "little") + rng.randbytes(8)).hex()
