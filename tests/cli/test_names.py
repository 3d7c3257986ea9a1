"""Names from an input stay text in every output, and come back from the round trip."""

import json
import re
from pathlib import Path

import pytest
from elf_files import Elf, assert_same_image

BOTH_WAYS = True
MC = ("mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "-o", "out.o")

# Each would end a string, a line, a comment or a block in some output, or steer a terminal.
NAMES = [
    'a"b\\',
    "a\nINJECTED:\n",
    "a\rINJECTED",
    "a\n.end_amdgpu_metadata\nINJECTED",
    "a' # ; // /* : - {[,",
    "\x1b[31m\x07\x7f\x9b",
    "\u202eé\u2028\x85",
    '"];x->y[label="<b>&\\N',
    "%s%n\\@\\+\\()",
    "_Z11a\nINJECTED:v",
]


def in_source(name):
    return '"' + "".join(f"\\{byte:03o}" for byte in name.encode()) + '"'


def source_with(name):
    """A kernel with a fault, a section, a callee, an argument and a type, all named after `name`."""
    kernel, callee, section = (in_source(name + suffix) for suffix in ("", "f", "s"))
    entry = {".name": name, ".symbol": f"{name}.kd", ".wavefront_size": 64, ".max_flat_workgroup_size": 64}
    entry |= dict.fromkeys([".kernarg_segment_size", ".kernarg_segment_align", ".sgpr_count", ".vgpr_count"], 8)
    entry |= dict.fromkeys([".group_segment_fixed_size", ".private_segment_fixed_size"], 0)
    entry[".args"] = [{".name": name, ".type_name": name, ".offset": 0, ".size": 8, ".value_kind": "by_value"}]
    return f"""
        .amdgcn_target "amdgcn-amd-amdhsa--gfx900"
        .section {section},"ax"
        .globl {kernel}
        .type {kernel},@function
        {kernel}:
        .p2align 8
        s_call_b64 s[4:5], {callee}
        global_load_dword v2, v[0:1], off
        v_mov_b32 v3, v2
        s_endpgm
        .type {callee},@function
        {callee}: s_setpc_b64 s[4:5]
        .rodata
        .p2align 6
        .amdhsa_kernel {kernel}
        .amdhsa_next_free_vgpr 8
        .amdhsa_next_free_sgpr 8
        .end_amdhsa_kernel
        .amdgpu_metadata
        {json.dumps({"amdhsa.version": [1, 2], "amdhsa.kernels": [entry]})}
        .end_amdgpu_metadata
    """


def assert_harmless(result):
    text = result.stdout + result.stderr
    assert text
    assert not re.search("[\0-\b\v-\x1f\x7f-\x9f\u2028-\u202e]|^INJECTED", text, re.MULTILINE)


@pytest.fixture(params=NAMES, ids=range(len(NAMES)))
def name(request, wavesmith):
    Path("k.s").write_text(source_with(request.param))
    assert wavesmith("as", "k.s", "-o", "k.hsaco").stderr == ""
    return request.param


def test_source_and_yaml_give_the_name_back(wavesmith, name):
    result = wavesmith("dis", "k.hsaco")
    assert_harmless(result)
    assert ".amdgpu_metadata" in result.stdout
    assert ".amdhsa_kernel" in result.stdout
    wavesmith("as", "-", "-o", "again.hsaco", stdin=result.stdout)
    assert_same_image("again.hsaco", "k.hsaco")
    assert b"\0%s\0" % name.encode() in Elf("again.hsaco")[".dynstr"].data


def test_json_holds_the_name(wavesmith, name):
    (kernel,) = json.loads(wavesmith("info", "--json", "k.hsaco").stdout)["code_objects"][0]["kernels"]
    assert kernel["name"] == kernel["arguments"][0]["name"] == kernel["arguments"][0]["type"] == name
    (finding,) = json.loads(wavesmith("check", "--json", "k.hsaco", status=1).stdout)["findings"]
    assert finding["site"]["symbol"] == name


def test_a_terminal_gets_no_control_character(wavesmith, name):
    assert_harmless(wavesmith("info", "k.hsaco"))
    assert_harmless(wavesmith("objdump", "-dhrtC", "k.hsaco"))
    assert_harmless(wavesmith("check", "k.hsaco", status=1))
    assert_harmless(wavesmith("mc", "-triple=amdgcn-amd-amdhsa", "k.s"))
    assert_harmless(wavesmith("as", "k.s", "k.s", "-o", "twice.hsaco", status=1))
    assert_harmless(wavesmith("as", "-", "-o", "twice.hsaco", stdin=Path("k.s").read_text() * 2, status=1))
    assert_harmless(wavesmith("info", "--kernel", "other", "k.hsaco", status=1))
    assert_harmless(wavesmith("dis", name, status=1))


def test_a_graph_has_the_name_only_inside_strings(wavesmith, name):
    def shape():
        result = wavesmith("info", "--cfg", "*", "k.hsaco")
        assert_harmless(result)
        return re.sub(r'"(?:[^"\\]|\\.)*"', '""', result.stdout)

    odd = shape()
    wavesmith("as", "-", "-o", "k.hsaco", stdin=source_with("plain"))
    assert odd == shape()


def test_a_name_keeps_every_byte_through_the_listing(wavesmith):
    source = '.section "s\\n\\"", "a"\n.globl "a\\nb\\"c\\303"\n"a\\nb\\"c\\303": .long "a\\nb\\"c\\303"\n'
    source += '.set "\\t", 1\n.set .Lx, 2\n'
    wavesmith(*MC, stdin=source)
    direct = Path("out.o").read_bytes()
    assert b'a\nb"c\303\0' in direct
    wavesmith(*MC, stdin=wavesmith(*MC[:3], stdin=source).stdout)
    assert Path("out.o").read_bytes() == direct
