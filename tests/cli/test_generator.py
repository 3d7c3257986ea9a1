"""The generator's messages. Each case changes one line of small.isa, and must get exactly one message."""

from pathlib import Path

import pytest

BASE = Path(__file__).with_name("small.isa").read_text()


def numbered(pattern, count):
    return "".join(pattern.format(i) for i in range(count))


# (text that is replaced, its replacement, message[, text on the line that is blamed, if that is another one])
READING = [
    ("round", '"round', "the quotation mark is never closed"),
    ("# A small", "  A small", "an indented row needs a declaration above it"),
    ("format long", "fromat long", "unknown declaration 'fromat'; did you mean 'format'?"),
    ("feature fused", "  feature fused", "'mode' takes no indented rows"),
    ("gfx1=2 ", "gfx1=two ", "'two' is not a number (affects 1 instruction)"),
    ("gfx1=2 ", "gfx1=0x100000002 ", "'0x100000002' is not from 0 to 4294967295 (affects 1 instruction)"),
]
CATALOG = [
    ("enum rule  constant_bus", "enum", "expected 'enum NAME MEMBER...'"),
    ("enum rule  constant_bus", "enum rule", "enum 'rule' has no members"),
    ("enum trait", "enum rule", "enum 'rule' is declared twice"),
    ("loads stores\n", "loads loads\n", "trait 'loads' is declared twice"),
    ("rule  constant_bus", "rule constant_bus" + numbered(" r{}", 16), "enum rule has room for 16 members"),
    ("enum rule ", "enum rules ", "the description needs 'enum rule'", None),
    ("gfx2 from gfx1", "gfx2 gfx1", "expected 'generation NAME [from PARENT]'"),
    ("from gfx1", "from rdna", "unknown generation 'rdna'"),
    ("  gfx200  2.0.0  0x20", "", "generation gfx2 has no processors", "generation gfx2"),
    (
        "mode wave64",
        numbered("generation g{0}\n  p{0} 1.0.0 10{0}\n", 5)
        + numbered("generation h{0}\n  q{0} 1.0.0 11{0}\n", 10)
        + "mode wave64",
        "there is room for 16 generations",
        "generation h9",
    ),
    ("1.0.1  0x11", "1.0.1", "expected 'PROCESSOR MAJOR.MINOR.STEPPING ELF-MACHINE'"),
    ("0x11", "0x10", "gfx101 repeats the name or ELF machine of gfx100"),
    ("0x11", "0x111", "'0x111' is not from 0 to 255"),
    ("1.0.1", "1.0.1.2", "'1.2' is not a number"),
    ("gfx200", "gfx200-with-a-long-name", "a processor's name has at most 19 characters"),
    ("mode wave64 gfx1", "mode", "expected 'feature NAME PROCESSOR...'"),
    ("gfx101..", "gfx109..", "unknown processor or generation 'gfx109' (affects 1 instruction)"),
    ("gfx101..", "gfx200..gfx100", "the range 'gfx200..gfx100' runs backwards (affects 1 instruction)"),
    (" gfx101..", "", "no processor has feature fused (affects 1 instruction)"),
    ("gfx101..", "gfx101.." + numbered("\nfeature f{} gfx1", 191), "there is room for 192 features", "feature f190"),
    ("+fused", "+fast", "unknown feature 'fast' (affects 1 instruction)"),
    ("+fused", "gfx2..gfx1", "the range 'gfx2..gfx1' runs backwards (affects 1 instruction)"),
    ("+fused", "gfx2,", "a condition has an empty alternative (affects 1 instruction)"),
    ("class source  vgpr sgpr inline", "class source", "expected 'class NAME CLASS...'"),
    ("source  vgpr sgpr inline", "source vgpr sgpr inlien", "unknown class 'inlien'; did you mean 'inline'?"),
    ("class source", "class vgpr", "class 'vgpr' is declared twice"),
    (
        "class source",
        "class sourec",
        "nothing uses 'sourec', and small.isa:31 asks for class, notation or role 'source'",
    ),
]
FORMATS = [
    ("format long", "format long ammends", "expected 'format NAME [amends]'"),
    ("format scalar", "format short", "format 'short' is declared twice"),
    (
        "format scalar",
        "format scalra",
        "unknown word 'scalar'; did you mean 'scalra'? (affects 3 instructions)",
        "form plain",
    ),
    ("  field     holds     gfx1", "  field gfx1 gfx2", "a format's first row is 'field holds GENERATION...'"),
    ("gfx1        gfx2", "gfx1 gfx1", "there are two columns for gfx1 (affects 3 instructions)"),
    ("gfx1        gfx2", "gfx1 rdna", "unknown generation 'rdna' (affects 3 instructions)"),
    ("flag      8", "flag 8 8", "expected 'FIELD HOLDS CELL..., a cell for a column'"),
    ("src1   vgpr", "src0   vgpr", "format short has two fields named src0 on gfx1 (affects 3 instructions)"),
    ("16:9", "9:16", "'9:16' is not a list of HIGH:LOW ranges within 160 bits (affects 3 instructions)"),
    ("16:9", "16:9*3", "the scale in '16:9*3' is not a power of two (affects 3 instructions)"),
    ("31:30=2", "31:30=4", "the value in '31:30=4' does not fit its bits (affects 3 instructions)"),
    ("31:30=2", "31:30", "a fixed field needs a value, as in '31:30=0' (affects 3 instructions)"),
    ("40:32", "39:31", "bits 39:31 of src0 cross a 32-bit word; write them as two ranges (affects 4 instructions)"),
    ("14:9", "63:32,14:9", "a field has at most 32 bits (affects 4 instructions)"),
    ("14:9", "63:50,14:9=0x10000", "a modifier's initial value has at most 16 bits (affects 4 instructions)"),
    ("14:9", "14:13,12,11,10,9", "a field has at most 4 ranges (affects 1 instruction)"),
    ("23:16", "23,22,21:16", "an opcode has at most 2 ranges (affects 4 instructions)"),
    ("flag      8", "flag 9:8", "clamp must be one bit (affects 4 instructions)"),
    ("src0.neg", "src0.nge", "unknown part of an operand 'nge'; did you mean 'neg'? (affects 4 instructions)"),
    ("src0.neg", "other.neg", "unknown field 'other' (affects 4 instructions)"),
    ("  src1   vgpr      16:9", "", "bits 16:9 of format short are in no field on gfx1 (affects 3", "format short"),
    (
        "  tag       fixed     31:30=3",
        "",
        "bits 31:30 of format long are in no field on gfx1 (affects 4",
        "format long",
    ),
    ("-  scalar", "-  scalar>>32", "bits 31:0 of form plain are in no field on gfx1 (affects 3 instructions)"),
    ("16:9", "17:9", "fields src1 and vdst (small.isa:33) overlap at bit 17 on gfx1 (affects 3 instructions)"),
    ("15:8", "16:8", "bit 16 of sdst is declared unused (small.isa:41) on gfx1 (affects 3 instructions)"),
    ("src1   vgpr", "scr1   vgpr", "nothing uses 'scr1', and small.isa:67 asks for field 'src1' (affects 3"),
    ("src1   vgpr", "src1   vpgr", "unknown class, notation or role 'vpgr'; did you mean 'vgpr'? (affects 3"),
    ("fixed     31:30=2", "fiexd 31:30=2", "unknown class, notation or role 'fiexd'; did you mean 'fixed'? (affects 3"),
    ("spare  -   ", "spare  sgpr", "nothing uses field spare (affects 3 instructions)"),
    (
        "bundle long_form",
        "format idle amends\n  field holds gfx1\n  spare - 0\nbundle long_form",
        "nothing uses format idle",
    ),
    ("  src0.neg", numbered("  f{} flag 0\n", 250) + "  src0.neg", "enum field has room for 256 members", "f249 "),
    ("  src0.neg", numbered("  f{} vgpr 0\n", 90) + "  src0.neg", "a form has room for 96 fields", "bundle long_form"),
]
FAMILIES = [
    ("family salu  salu", "family salu", "expected 'family NAME CLASS ITEM...'"),
    ("family salu  salu", "family salu other", "unknown instruction_class 'other' (affects 3 instructions)"),
    ("family salu", "family vector", "family 'vector' is declared twice"),
    ("  form plain  -  scalar", "", "family salu has no forms", "family salu"),
    ("form plain", "from plain", "expected 'form NAME SUFFIX ITEM...'"),
    ("form plain", "form e23", "only this form is named 'e23'; did you mean 'e32'? (affects 3 instructions)"),
    ("_e32", "_e33", "unknown suffix '_e33' (affects 3 instructions)"),
    ("-  scalar", "-  loads", "form plain has no format on gfx1 (affects 3 instructions)"),
    ("-  scalar", "-  scalar>>8", "a format moves by whole 32-bit words (affects 3 instructions)"),
    ("-  scalar", "-  scalar>>128", "a form has room for 128 bits (affects 3 instructions)"),
    ("-  scalar", "-  scalar" + " loads" * 160, "a form has room for 160 items (affects 3 instructions)"),
    ("long_form  long op+0x40 constant_bus", "long_form", "expected 'bundle NAME ITEM...'"),
    ("op+0x40 constant_bus", "long_form", "bundle 'long_form' contains itself (affects 4 instructions)"),
    ("bundle long_form", "bundle short loads\nbundle long_form", "bundle 'short' has the name of a format"),
    ("family vector", "bundle long_form loads\nfamily vector", "bundle 'long_form' is declared twice"),
    ("bundle long_form", "bundle idle loads\nbundle long_form", "nothing uses bundle idle"),
    (
        "0x40 constant_bus",
        "0x40 constant_buss",
        "unknown word 'constant_buss'; did you mean 'constant_bus'? (affects 4",
    ),
    ("op+0x40", "op+0x400", "0x401 does not fit the 8 bits of op on gfx1 (affects 4 instructions)"),
    ("31:30=2", "31:30=0", "s_mov has the encoding of v_add (small.isa:68) on gfx1 (affects 3 instructions)"),
    ("op+0x80", "op+0x40", "form shifted cannot be reached on gfx1: form e64 has the same encoding (affects 1"),
    (
        "-  long op+0x80 [shift/required]",
        "_e64 long op+0x80",
        "form shifted cannot be reached on gfx1: form e64 has the same text",
    ),
    ("with:shifted", "", "no instruction has form shifted on any processor", "extra shifted"),
]
INSTRUCTIONS = [
    ("instructions salu  sdst:b32 src0:b32", "instructions", "expected 'instructions FAMILY ITEM...'"),
    ("instructions salu", "instructions slau", "unknown family 'slau'; did you mean 'salu'? (affects 3 instructions)"),
    ("sdst:b32", "shift:b32", "format scalar has no field for shift on gfx1 (affects 3 instructions)"),
    ("sdst:b32", "result:b32", "unknown field 'result' (affects 3 instructions)"),
    ("sdst:b32", "sdst:i64", "unknown value_type 'i64' (affects 3 instructions)"),
    ("sdst:b32", "sdst:b32/optinal", "unknown qualifier 'optinal'; did you mean 'optional'? (affects 3 instructions)"),
    ("sdst:b32", "sdst:b32/decodes_what", "unknown class 'what' (affects 3 instructions)"),
    ("sdst:b32", "sdst:b32/by_what", "unknown field 'what' (affects 3 instructions)"),
    ("sdst:b32", "sdst:b32+what", "unknown field 'what' (affects 3 instructions)"),
    ("sdst:b32", "sdst:b32*33", "'33' is not from 0 to 32 (affects 3 instructions)"),
    ("sdst:b32", "sdst:b32/9", "sdst has no 9 bits to use (affects 3 instructions)"),
    ("sdst:b32", "sdst:b32" + numbered(" k{}:/vcc", 6), "a form has room for 6 operands (affects 3 instructions)"),
    ("sdst:b32", "sdst:b32" + "+clamp" * 5, "a type grows by at most 4 flags (affects 3 instructions)"),
    ("sdst:b32", "sdst:b32/sgpr|vpgr", "unknown class 'vpgr'; did you mean 'vgpr'? (affects 3 instructions)"),
    ("sdst:b32", "sdst:b32/vgpr", "no class is left for sdst in form plain (affects 3 instructions)"),
    ("sdst:b32", "op:b32", "format scalar has no field for op on gfx1 (affects 3 instructions)"),
    ("[clamp]", "[clamp(0,0,0,0,0)]", "a list has at most 4 elements (affects 4 instructions)"),
    ("src1:f32", "src0:f32", "the line has src0 twice (affects 4 instructions)"),
    ("[clamp]", "[clamp", "the '[' is never closed (affects 4 instructions)"),
    ("[clamp]", "clamp]", "the bracket of 'clamp]' has no partner (affects 4 instructions)"),
    ("[clamp]", "[clmap]", "unknown modifier 'clmap'; did you mean 'clamp'? (affects 4 instructions)"),
    ("[clamp]", "[clamp(src1)]", "src1 has no bit of clamp (affects 4 instructions)"),
    (
        "s_not  gfx1=2",
        "s_not gfx1=2 [clamp]",
        "no form of s_not has the modifier clamp (affects 1 instruction)",
    ),
    ("no:e32", "clmap=1", "unknown field 'clmap'; did you mean 'clamp'? (affects 1 instruction)"),
    ("no:e32", "shift=64", "0x40 does not fit the 6 bits of shift on gfx1 (affects 1 instruction)"),
    ("no:e32", "scr0/vgpr", "unknown operand or modifier 'scr0'; did you mean 'src0'? (affects 1 instruction)"),
    ("no:e32", "no:clmap", "unknown name 'clmap'; did you mean 'clamp'? (affects 1 instruction)"),
    ("no:e32", "no:plain", "unknown name 'plain' (affects 1 instruction)"),
    ("no:e32", "with:shitfed", "unknown extra form 'shitfed'; did you mean 'shifted'? (affects 1 instruction)"),
    ("no:e32", "loads@other", "unknown form_name 'other' (affects 1 instruction)"),
    ("no:e32", "loads@plain", "unknown form 'plain' (affects 1 instruction)"),
    ("no:e32", "no:e32 no:e64", "no processor has v_fma (affects 1 instruction)"),
    ("no:e32", "alias:v_add", "v_add already names the instruction at small.isa:68 on gfx1 (affects 1 instruction)"),
    ("gfx2=5", "gfx1=5", "the row has two opcodes for gfx1 (affects 1 instruction)"),
    ("gfx2=5", "gfx2=1", "v_sub has the encoding of v_add (small.isa:68) on gfx2 (affects 1 instruction)"),
    ("gfx2=5", "gfx2=32", "0x20 does not fit the 5 bits of op on gfx2 (affects 1 instruction)"),
    ("gfx2:v_times", "gfx2:v_times gfx2:v_by", "the row has two names for gfx2 (affects 1 instruction)"),
    ("s_neg  gfx1=3", "s_neg", "s_neg has no opcode (affects 1 instruction)"),
    (
        "s_neg",
        "S_NEG",
        "'S_NEG' is no mnemonic: it takes small letters, digits and underscores (affects 1 instruction)",
    ),
    ("s_neg", "s" * 48, "a mnemonic has at most 47 characters (affects 1 instruction)"),
]
TABLES = [
    ("b32  1  0  0  1  0", "b32 1 0 0 1", "expected 'TYPE REGISTERS SIGNS HALVES SYMBOLS CONSTANTS'"),
    ("table value_type", "table value_types", "the description needs 'table value_type'", None),
    (
        "setting  name:text  place:bits  when:condition  needs:set(trait)",
        "setting",
        "expected 'table NAME COLUMN:TYPE...'",
    ),
    ("place:bits", "place:bit", "column 'place:bit' has no known type"),
    ("  round  1:0  gfx2  loads|stores", "", "table setting has no rows", "table setting"),
    ("spelling", "table setting a:text\n  b\nspelling", "table 'setting' is declared twice"),
    ("round  1:0", "round", "the row has 3 cells, and table setting has 4 columns"),
    ("round  1:0", "round 0:1", "bits are written HIGH:LOW, not '0:1'"),
    ("round  1:0", "round 255:0", "a range has at most 255 bits"),
    ("loads|stores", "loads|jumps", "unknown trait 'jumps'"),
    ("loads stores\n", "loads" + numbered(" t{}", 62) + " stores\n", "a set holds only the first 63 members", "round"),
    (
        "spelling",
        "table register name:text\n" + numbered("  r{}\n", 256) + "spelling",
        "table register has room for 255 rows",
    ),
    ("spelling clamp  saturate!", "spelling clamp", "expected 'spelling FIELD WORD...'"),
    ("saturate!", "s" * 48, f"the name {'s' * 48} has more than 47 characters", None),
]


@pytest.fixture
def generate(run, build):
    def generate_from(text, status=1):
        Path("small.isa").write_bytes(text.encode())
        return run(build / "wavesmith-gen", ".", "small.isa", status=status).stderr.splitlines()

    return generate_from


def place_of(text, offset):
    return f"small.isa:{len(text[: offset + 1].splitlines())}"


@pytest.mark.parametrize(
    "case", READING + CATALOG + FORMATS + FAMILIES + INSTRUCTIONS + TABLES, ids=lambda case: case[2]
)
def test_one_mistake_gives_one_message(generate, case):
    old, new, message, *blamed = case
    assert BASE.count(old) == 1
    text = BASE.replace(old, new)
    if blamed == [None]:
        place = "wavesmith-gen"
    else:
        place = place_of(text, text.index(blamed[0]) if blamed else BASE.index(old))
    (line,) = generate(text)
    assert line.startswith(f"{place}: error: {message}")
    assert not list(Path().glob("generated_*"))


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("selector", "v_addd", "unknown mnemonic 'v_addd'; did you mean 'v_add'?"),
        ("selector", "v_{add,sbu}", "unknown mnemonic 'v_sbu'; did you mean 'v_sub'?"),
        ("selector", "v_a*|v_z*", "'v_z*' matches no instruction that the row is for"),
        ("selector", "valu&!s_*", "'s_*' matches no instruction that the row is for"),
        ("selector", "v_times", "'v_times' matches no instruction that the row is for"),  # It is gfx2's name.
        ("selector", "s_mov&clamp=1", "'s_mov' matches no instruction that the row is for"),
        ("selector", "clmap=1", "unknown field 'clmap'; did you mean 'clamp'?"),
        ("selector", "v_{add", "the '{' is never closed"),
        ("selector", "clamp=1&clamp=1&clamp=1", "a selector has room for 2 tests of fields"),
        ("mnemonic", "s_mvo", "unknown mnemonic 's_mvo'; did you mean 's_mov'?"),
        ("code", '"s_mvo s0, 0"', "unknown mnemonic 's_mvo'; did you mean 's_mov'?"),
        ("operation", "s_mvo", "unknown operation 's_mvo'; did you mean 's_mov'?"),
    ],
)
def test_a_name_that_matches_nothing_fails_at_its_line(generate, column, cell, message):
    text = BASE + f"table some  which:{column}  when:condition\n  {cell}  gfx1\n"
    assert generate(text) == [f"{place_of(text, len(text))}: error: {message}"]


def test_a_bitset_holds_any_number_of_members(generate):
    text = BASE + "enum many" + numbered(" m{}", 130) + "\ntable some  members:bitset(many)\n  m1|m64|m129\n"
    assert generate(text, status=0) == []
    assert "{{0x2U, 0x1U, 0x2U}}" in Path("generated_tables.c").read_text()


def test_rows_share_an_operation(generate):
    assert generate(BASE.replace("s_neg  gfx1=3", "s_neg gfx1=3 does:s_not"), status=0) == []
    assert "row_operations[] = {\n1,2,3,4,5,6,6,\n" in Path("generated_forms.c").read_text()
    (line,) = generate(BASE.replace("s_neg  gfx1=3", "s_neg gfx1=3 does:s_nto"))
    assert line.startswith("small.isa:76: error: unknown operation 's_nto'; did you mean 's_not'?")


def test_a_file_from_windows_gives_the_same_tables(generate):
    tables = []
    for text in (BASE, "\ufeff" + BASE.replace("\n", "\r\n").replace("  ", "\t").rstrip()):
        assert generate(text, status=0) == []
        tables.append({path.name: path.read_text() for path in Path().glob("generated_*")})
    assert '"v_times\\0"' in tables[0]["generated_forms.c"]
    assert tables[0] == tables[1]


def test_separate_mistakes_get_a_message_each(generate):
    assert generate(BASE.replace("gfx2=5", "gfx2=1").replace("s_neg  gfx1=3", "s_neg gfx1=2")) == [
        "small.isa:76: error: s_neg has the encoding of s_not (small.isa:75) on gfx1 (affects 1 instruction)",
        "small.isa:69: error: v_sub has the encoding of v_add (small.isa:68) on gfx2 (affects 1 instruction)",
    ]


def test_the_row_that_two_others_collide_with_is_blamed(generate):
    text = BASE.replace("v_add  gfx1=1", "v_add  gfx1=2 gfx2=3")
    assert generate(text) == [
        "small.isa:68: error: v_sub has the encoding of v_add (small.isa:68) on gfx1 (affects 2 instructions)"
    ]


def test_a_format_that_many_groups_miss_a_field_in_is_blamed(generate):
    groups = "".join(f"instructions salu sdst:b32 [clamp]\n  s_{i} gfx1={i}\n" for i in (4, 5, 6))
    assert generate(BASE + groups) == [
        "small.isa:37: error: no form of s_4 has the modifier clamp (affects 3 instructions)"
    ]


def test_a_form_depends_on_few_features(generate):
    text = BASE.replace("no:e32", numbered(" loads@+m{}", 5)) + numbered("mode m{}\n", 5)
    assert generate(text) == ["small.isa:71: error: a form can depend on at most 4 features (affects 1 instruction)"]


def test_a_form_has_few_modifiers(generate):
    text = BASE.replace("no:e32", "more@e64" + numbered(" [m{}]", 20))
    text += "format more amends\n  field holds gfx1\n" + numbered("  m{} unsigned none\n", 20)
    assert generate(text) == ["small.isa:67: error: a form has room for 20 modifiers (affects 1 instruction)"]


def test_the_tables_indices_have_16_bits(generate):
    text = BASE.replace("spare  -         24:16\n  op     opcode    29:25", "op opcode 29:16")
    text += "".join(f"  s_{i} gfx1={i}" + numbered(f" alias:s_{i}_{{}}", 128) + "\n" for i in range(4, 516))
    assert generate(text) == ["wavesmith-gen: error: the tables have room for 65535 mnemonics"]


def test_an_empty_description(generate):
    assert generate("") == ["wavesmith-gen: error: there is no generation"]


def test_files_that_cannot_be_opened(run, build):
    result = run(build / "wavesmith-gen", ".", "none.isa", status=1)
    assert result.stderr == "none.isa: error: cannot read the file: No such file or directory\n"
    result = run(build / "wavesmith-gen", "none", Path(__file__).with_name("small.isa"), status=1)
    assert result.stderr == "none/generated_enums.h: error: No such file or directory\n"
