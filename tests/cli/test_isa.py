"""`wavesmith isa`."""

import json
import re

import pytest


@pytest.fixture
def isa(wavesmith):
    return lambda *words: wavesmith("isa", *words).stdout


def test_page_of_one_processor(isa, golden):
    golden("isa-page.txt", isa("-mcpu=gfx942", "V_ADDC_CO_U32_e64"))


def test_page_groups_the_processors(isa):
    blocks = isa("v_fma_f32").split("\n\n")
    assert blocks[1].startswith("gfx600 to gfx950:\n  v_fma_f32 vdst, src0, src1, src2") and "literal" not in blocks[1]
    assert blocks[2].startswith("gfx1010 to gfx1310:\n") and "literal" in blocks[2]


def test_search(isa):
    assert (
        isa("-mcpu=gfx1100", "ds_[rl]?ad_b32") == "ds_load_b32 vdst, addr [offset] [gds]\nds_read_b32 = ds_load_b32\n"
    )
    assert isa("*16x16x8_xf3?").split() == ["v_mfma_f32_16x16x8_xf32", "gfx940", "to", "gfx942"]


def test_explain_takes_words_or_text(isa, root):
    picture = isa("-mcpu=gfx1201", "--explain", "0xd5030003", "02020b04")
    assert picture in (root / "docs/instruction-reference.md").read_text()
    assert picture.startswith("v_add_f32_e64 v3, v4, v5\n")
    assert isa("-mcpu=gfx942", "--explain", "7e0602ff, 1234") == isa(
        "-mcpu=gfx942", "--explain", "v_mov_b32 v3, 0x1234"
    )


@pytest.mark.parametrize("code", ["[0x00,0x00,0x81,0xbf]", "00 00 81 BF"])
def test_explain_takes_bytes(isa, code):
    assert isa("-mcpu=gfx942", "--explain", code) == isa("-mcpu=gfx942", "--explain", "s_endpgm")


@pytest.mark.parametrize(
    ("processor", "uses"),
    [
        (
            "gfx900",
            {
                "s_branch {}": "simm16",
                "s_waitcnt {}": "simm16",
                "s_getreg_b32 s0, {}": "simm16",
                "s_sendmsg {}": "simm16",
                "s_set_gpr_idx_mode {}": "simm16",
                "exp {} v0, v0, v0, v0": "target",
                "v_interp_p1_f32 v0, v1, {}": "attr",
                "v_interp_mov_f32 v0, {}, attr0.x": "param",
                "v_add_f32 v0, v1, v2 {}": "omod",
                "v_add_f32 v0, v1, v2 row_shl:1 {}": "bound_ctrl",
                "ds_swizzle_b32 v0, v1 {}": "offset",
                "tbuffer_load_format_x v0, off, s[0:3], 0 {}": "format",
            },
        ),
        (
            "gfx1201",
            {
                "s_wait_alu {}": "simm16",
                "s_delay_alu {}": "simm16",
                "s_getreg_b32 s0, {}": "simm16",
                "s_version {}": "simm16",
                "v_mov_b32 v0, v1 {}": "dpp8",
                "tbuffer_load_format_x v0, off, s[0:3], s4 {}": "format",
                "global_load_b32 v0, v[0:1], off {}": "th",
                "image_load v0, [v1, v2], s[0:7] dmask:1 {}": "dim",
            },
        ),
    ],
)
def test_examples_of_notations_assemble(isa, llvm, processor, uses):
    lines = ["a_label:"]
    for use, operand in uses.items():
        page = isa(f"-mcpu={processor}", use.split()[0])
        example = re.search(rf"^    {operand} .*such as (\S*:\w+(?=, )|.*)", page, re.MULTILINE)[1]
        lines.append(use.format(example))
    llvm("llvm-mc", "-triple=amdgcn", f"-mcpu={processor}", "-filetype=null", stdin="\n".join(lines))


@pytest.mark.parametrize(
    ("processor", "text", "meanings"),
    [
        (
            "gfx1201",
            "v_dual_mov_b32 v0, 0x1234 :: v_dual_add_f32 v3, v2, v4",
            {"y.vdst": "v3", "x.src0": "the literal"},
        ),
        ("gfx1030", "image_sample v[0:3], [v4, v9], s[0:7], s[8:11] dmask:15 dim:2D", {"vaddr": "v4, v9"}),
        ("gfx942", "v_mfma_f32_4x4x1_16b_f32 a[0:3], v1, v2, -1", {"vdst": "a[0:3]", "src2": "the constant -1"}),
        ("gfx700", "s_branch -3", {"simm16": "-12 bytes from the next instruction"}),
    ],
)
def test_explain_shows_each_bit_once(isa, wavesmith, processor, text, meanings):
    rows = re.findall(
        r"^  ([01.]{32}) +\S+  (.+?) +0x\w+ *(.*)", isa(f"-mcpu={processor}", "--explain", text), re.MULTILINE
    )
    code = wavesmith("as", "--raw", f"-mcpu={processor}", "-", "-o", "-", stdin=text, binary=True).stdout
    words = (int.from_bytes(code[at : at + 4], "little") for at in range(0, len(code), 4))
    assert "".join(bits.strip(".") for bits, _, _ in rows) == "".join(f"{word:032b}" for word in words)
    assert meanings.items() <= {name: meaning for _, name, meaning in rows}.items()


def test_needs(isa):
    assert [line.split()[0] for line in isa("--needs", "xf32").splitlines()] == [
        "v_mfma_f32_16x16x8_xf32",
        "v_mfma_f32_32x32x4_xf32",
    ]


def test_needs_counts_where_the_whole_generation_has_the_feature(isa):
    assert "v_mfma_f32_16x16x16_f16 " in isa("-mcpu=gfx942", "--needs", "mfma")
    assert "v_dot2_f32_f16 " in isa("-mcpu=gfx1100", "--needs", "dot")
    assert "v_add_f32" not in isa("--needs", "fmac")


def test_needs_takes_llvms_spellings(isa):
    assert isa("--needs", "+xf32-insts") == isa("--needs", "xf32")
    assert isa("-mcpu=gfx1100", "--needs", "real-true16") == isa("-mcpu=gfx1100", "--needs", "true16")


def test_diff(isa):
    new, gone, _ = isa("--diff", "gfx942", "gfx950").split("\n\n")
    assert "  v_permlane16_swap_b32\n" in new
    assert gone == "Gone in gfx950: 2\n  v_mfma_f32_16x16x8_xf32\n  v_mfma_f32_32x32x4_xf32"
    new, _, renamed = isa("--diff", "gfx1030", "gfx1100").split("\n\n")
    assert "  ds_read_b32 -> ds_load_b32\n" in renamed and "ds_load_b32\n" not in new


def test_diff_follows_an_instruction_whose_name_is_reused(isa):
    new, _, renamed = isa("--diff", "gfx803", "gfx900").split("\n\n")
    assert "  v_add_u32 -> v_add_co_u32\n" in renamed and "  v_add_u32\n" in new


@pytest.mark.parametrize("processor", ["gfx600", "gfx950", "gfx1250"])
def test_json_describes_what_llvm_encodes(isa, llvm, root, processor):
    instructions = {entry["name"]: entry for entry in json.loads(isa(f"-mcpu={processor}", "--json"))["instructions"]}
    assert len(instructions) > 700
    form = next(form for form in instructions["v_fma_f32"]["forms"] if form["size"] == 8)
    values = {"vdst": 7, "src0": 256 + 1, "src1": 2, "src1.neg": 1, "src2": 256 + 3}
    encoding = form["match"][0] | form["match"][1] << 32
    for field in form["fields"]:
        encoding |= values.get(field["name"], 0) << field["low"]
    shown = llvm("llvm-mc", "-triple=amdgcn", f"-mcpu={processor}", "-show-encoding", stdin="v_fma_f32 v7, v1, -s2, v3")
    assert ",".join(f"{byte:#04x}" for byte in encoding.to_bytes(8, "little")) in shown.stdout

    schema = (root / "docs/instruction-reference.md").read_text()
    members = [*instructions["v_fma_f32"], *form, *form["operands"][0], *form["modifiers"][0], *form["fields"][0]]
    assert [member for member in members if f"`{member}`" not in schema] == []


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["v_fam_f32"], 1, "did you mean 'v_fma_f32'?"),
        (["-mcpu=gfx900", "v_dot2_f32_f16"], 1, "it is on gfx906"),
        (["-mcpu=gfx900", "v_wmma*"], 1, "no instruction of gfx900 matches"),
        (["-mcpu=gfx942", "--explain", "0x7e0602ff"], 1, "words are missing"),
        (["-mcpu=gfx942", "--explain", "s_mov_b32 s0, v1"], 1, "\n              ^\n"),
        (["-mcpu=gfx942", "--explain", "00 00 81 bf 00"], 1, "words are missing"),
        (["-mcpu=gfx900", "--json", "v_wmma*"], 1, "no instruction of gfx900 matches"),
        (["--needs", "wings"], 1, " mfma "),
        (["--explain", "0"], 2, "needs -mcpu"),
        (["--diff", "gfx900"], 2, "two processors"),
        (["--diff", "--json"], 2, "exclude each other"),
        ([], 2, "name an instruction"),
    ],
)
def test_refusals(wavesmith, words, status, message):
    assert message in wavesmith("isa", *words, status=status).stderr
