"""The triple, the target id and the code object version; and the directives of PAL, Mesa and version 2."""

import re

import pytest
from elf_files import Elf, assert_same_object

DESCRIPTOR = ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n"
SETTLED = '.amdgcn_target "amdgcn-amd-amdhsa--gfx900:xnack-"\n'
HEADER = """
.amdgpu_hsa_kernel k
.globl k
k:
.amd_kernel_code_t
    enable_sgpr_kernarg_segment_ptr = 1
    compute_pgm_rsrc2_user_sgpr = 2
    granulated_workitem_vgpr_count = (40 - 1) / 4
    float_mode = 0xc0
    is_ptr64 = 1
    kernarg_segment_byte_size = 1 << 33
    max_scratch_backing_memory_byte_size = 99
    reserved_vgpr_first = -1
    wavefront_sgpr_count = 1
    wavefront_sgpr_count = 20
.end_amd_kernel_code_t
.long 0xbf810000
"""
METADATA2 = """
.amd_amdgpu_hsa_metadata
Version: [1, 0]
Printf: ['1:1:4:%d\\n', "a;b"]
Kernels:
  - SymbolName: 'k@kd'
    Name: k
    Language: OpenCL C
    LanguageVersion: [1, 2]
    Attrs: {ReqdWorkGroupSize: [64, 1, 1], VecTypeHint: int}
    Args:
      - {Name: 12, TypeName: 'int*', Size: 0x8, Align: 8, ValueKind: GlobalBuffer, ValueType: F32, IsConst: true,
         AddrSpaceQual: Global, AccQual: Default, IsRestrict: false, PointeeAlign: 0}
    CodeProps: {KernargSegmentSize: 8, GroupSegmentFixedSize: 0, PrivateSegmentFixedSize: 0, KernargSegmentAlign: 8,
                WavefrontSize: 64, NumSGPRs: 20, NumVGPRs: 0, IsXNACKEnabled: true}
    DebugProps: {DebuggerABIVersion: [1, 0], PrivateSegmentBufferSGPR: 0, ReservedFirstVGPR: 65535}
  - {Name: bare, SymbolName: bare, Attrs: {}, Args: [], DebugProps: {ReservedNumVGPRs: 4}}
.end_amd_amdgpu_hsa_metadata
"""
PAL_DOCUMENT = """
.amdgpu_pal_metadata
---
amdpal.pipelines:
  - .hardware_stages: {.cs: {.entry_point: main, .sgpr_count: 0x10}}
    .registers:
      '0x2e13 (COMPUTE_PGM_RSRC2)': 0x80
      0x2e12 (COMPUTE_PGM_RSRC1): 0xaf0000
      5: 6
...
.end_amdgpu_pal_metadata
"""
REFERENCES = ".long far@rel32@lo+4, far@rel32@hi-4, near@abs32@lo\n.data\n.long 0\nnear: .quad far+3, near\n"


def reference(llvm, source, *options, version=22):
    llvm("llvm-mc", *options, "-filetype=obj", "-o", "theirs.o", stdin=source, version=version)


def assemble(wavesmith, source, *options, status=0):
    return wavesmith("as", "-c", *options, "-", "-o", "ours.o", stdin=source, status=status).stderr


@pytest.mark.parametrize("version", [4, 5, 6])
@pytest.mark.parametrize(
    ("processor", "settings", "attributes"),
    [
        ("gfx700", "", ""),
        ("gfx90a", "", ""),
        ("gfx90a", ":sramecc+:xnack-", "+sramecc,-xnack"),
        ("gfx9-4-generic", "", ""),
    ],
)
def test_the_source_can_name_target_and_version(wavesmith, llvm, version, processor, settings, attributes):
    source = f'.amdgcn_target "amdgcn-amd-amdhsa--{processor}{settings}"\n.amdhsa_code_object_version {version}\n'
    reference(llvm, source, "-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"-mattr={attributes}")
    for options in [], [f"-mcpu={processor}{settings}", "-mcode-object-version=4"]:
        assemble(wavesmith, source, *options)
        assert_same_object("ours.o", "theirs.o")


def assert_as_llvm_14(path):
    """LLVM 14 orders its tables in another way, so this compares their meaning."""
    ours, theirs = Elf(path), Elf("theirs.o")
    assert ours.identity == theirs.identity
    assert set(ours.symbols()) == set(theirs.symbols())
    for name in {".text", ".note"} & {section.name for section in theirs.sections}:
        assert (ours[name].flags, ours[name].data) == (theirs[name].flags, theirs[name].data)


@pytest.mark.parametrize(
    ("target", "attributes"), [("gfx906+xnack+sram-ecc", ""), ("gfx906+sram-ecc", "-xnack"), ("gfx900+xnack", "")]
)
def test_an_old_target_id_selects_version_3(wavesmith, llvm, target, attributes):
    source = f'.amdgcn_target "amdgcn-amd-amdhsa--{target}"\n{DESCRIPTOR}'
    options = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={target[:6]}", f"-mattr={attributes}"]
    reference(llvm, source, *options, "--amdhsa-code-object-version=3", version=14)
    assemble(wavesmith, source)
    assert_as_llvm_14("ours.o")


@pytest.mark.parametrize(
    ("processor", "attributes", "isa"),
    [
        ("gfx700", "", ""),
        ("gfx803", "", '8, 0, 3, "AMD", "AMDGPU"\n.amd_amdgpu_isa "amdgcn-amd-amdhsa--gfx803"'),
        ("gfx900", "", '\n.amd_amdgpu_isa "amdgcn-amd-amdhsa--gfx901"'),
        ("gfx906", "-xnack", '9, 0, 6, "a vendor", ""'),
        ("gfx1010", "+cumode", ""),
    ],
)
def test_version_2(wavesmith, llvm, processor, attributes, isa):
    source = f".hsa_code_object_version 2, 1\n.hsa_code_object_isa {isa}\n{HEADER}{METADATA2}"
    options = [f"-mcpu={processor}", f"-mattr={attributes}"]
    reference(llvm, source, "-triple=amdgcn-amd-amdhsa", *options, "--amdhsa-code-object-version=2", version=14)
    assemble(wavesmith, source, *options)
    assert_as_llvm_14("ours.o")


def test_version_2_can_name_its_target(wavesmith, llvm):
    source = '.hsa_code_object_isa 9, 0, 7, "AMD", "AMDGPU"\n' + HEADER
    options = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx906", "--amdhsa-code-object-version=2"]
    reference(llvm, source, *options, version=14)
    assemble(wavesmith, source)
    assert_as_llvm_14("ours.o")


@pytest.mark.parametrize(
    ("triple", "source"),
    [
        ("amdgcn-amd-amdpal", '.amd_amdgpu_isa "amdgcn-amd-amdpal--gfx900"' + PAL_DOCUMENT + REFERENCES),
        ("amdgcn--amdpal", ".amdgpu_pal_metadata\namdpal.version: [3, 0]\n.end_amdgpu_pal_metadata\n"),
        ("amdgcn--amdpal", ".amd_amdgpu_pal_metadata 0x2e12, 1, 5, 2\n.amd_amdgpu_pal_metadata 0x2e12, 2\n"),
        ("amdgcn--amdpal", 's_branch a\ns_branch b\n.section .text.far,"ax"\na: s_nop 0\ns_nop 0\nb:'),
        ("amdgcn-mesa-mesa3d", HEADER + REFERENCES),
        ("amdgcn-mesa-mesa3d", HEADER.replace("= 20", "= sgprs + 2") + ".set sgprs, 30\n"),
        ("amdgcn", ".amdgpu_lds a, 4\n.local b\n.amdgpu_lds b, 65536, 16\n.long a@abs32@lo\n"),
    ],
)
def test_other_operating_systems(wavesmith, llvm, triple, source):
    reference(llvm, source, f"-triple={triple}", "-mcpu=gfx900")
    assemble(wavesmith, source, f"--triple={triple}", "-mcpu=gfx900")
    assert_same_object("ours.o", "theirs.o")


@pytest.mark.parametrize(
    ("triple", "source"),
    [
        ("amdgcn-amd-amdpal", '.amd_amdgpu_isa "amdgcn-amd-amdpal--gfx900"' + re.sub(".*RSRC.*\n", "", PAL_DOCUMENT)),
        ("amdgcn-amd-amdpal", ".amd_amdgpu_pal_metadata 0x2e12, 1, 5, 2\n.amdgpu_lds a, 4\n"),
        ("amdgcn-mesa-mesa3d", HEADER.replace("1 << 33", "64")),  # LLVM lists only the low 32 bits.
    ],
    ids=["document", "registers", "header"],
)
def test_listings(wavesmith, llvm, triple, source):
    options = [f"-triple={triple}", "-mcpu=gfx900"]
    assert wavesmith("mc", *options, stdin=source).stdout == llvm("llvm-mc", *options, stdin=source).stdout


def test_the_source_can_name_the_triple(wavesmith, llvm):
    source = '.amdgcn_target "amdgcn-amd-amdpal--gfx1030"' + PAL_DOCUMENT
    reference(llvm, source, "-triple=amdgcn-amd-amdpal", "-mcpu=gfx1030")
    assemble(wavesmith, source)
    assert_same_object("ours.o", "theirs.o")


def test_mesa_header_on_gfx10_leaves_the_second_resource_word_alone(wavesmith):
    """LLVM 22 sign-extends the top bit of the first word over it."""
    assemble(wavesmith, ".amd_kernel_code_t\n.end_amd_kernel_code_t\n", "--triple=amdgcn-mesa-mesa3d", "-mcpu=gfx1030")
    assert Elf("ours.o")[".text"].data[48:56].hex() == "000000e0" + "00000000"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('.amdgcn_target "amdgcn-amd-amdhsa--gfx906"', "1:16: .*--gfx906 does not match.*--gfx900(.|\n)*-mcpu=gfx906"),
        (SETTLED + SETTLED.replace("xnack-", "xnack+"), "2:16: .*gfx900:xnack. does not match"),
        ('.amdgcn_target "amdgcn-amd-amdpal--gfx900"', "1:16: .*amdpal--gfx900 does not match"),
        ('.amdgcn_target "gfx900"', "1:16: .*expected a triple and a target id"),
        ('.amdgcn_target "amdgcn-amd-amdhsa--gfx9000"', "1:16: .*unknown processor 'gfx9000'; did you mean"),
        (".amdhsa_code_object_version 7", "1:29: .*the versions are 2 to 6"),
        (PAL_DOCUMENT, "2:1: .*.amdgpu_pal_metadata needs the triple amdgcn-amd-amdpal"),
        (DESCRIPTOR + ".hsa_code_object_version 2, 1", "5:1: .*belongs to code object version 2"),
        (".hsa_code_object_isa\n" + DESCRIPTOR, "2:1: .*needs code object version 3 or later"),
        (HEADER.replace("0xc0", "0x1c0"), "9:18: .*float_mode is 448, but takes 0 to 255"),
        (HEADER.replace("is_ptr64", "is_ptr46"), "10:5: .*did you mean 'is_ptr64'"),
        (HEADER.replace("is_ptr64", "enable_wgp_mode"), "10:23: .*enable_wgp_mode must be 0 on gfx900"),
        (HEADER.replace("is_ptr64 = 1", "wavefront_size = 5"), "10:22: .*means wave32"),
        (METADATA2.replace("Language:", "Tongue:"), "8:5: .*unknown key 'Tongue'"),
        (METADATA2.replace("Align: 8, V", "V"), "12:9: .*this argument lacks the key 'Align'"),
        (".amdgpu_lds a, 65537", "1:16: .*holds 0 to 65536 bytes"),
        (".amdgpu_lds a, 4, 3", "1:19: .*a power of two"),
    ],
    ids=lambda text: text[-24:],
)
def test_errors(wavesmith, source, message):
    errors = assemble(wavesmith, source, "-mcpu=gfx900", status=1)
    assert re.search(message, errors)
    assert errors.count("error:") == 1


def test_one_kernel_of_a_version_2_object_keeps_its_own_metadata(wavesmith):
    source = ".p2align 8".join([HEADER, re.sub(r"\bk\b", "bare", HEADER)]) + METADATA2
    wavesmith("as", "-mcpu=gfx803", "-", "-o", "both.hsaco", stdin=source)
    one = wavesmith("dis", "--kernel=bare", "both.hsaco").stdout
    assert re.findall(r"SymbolName: +(\S+)", one) == re.findall(r"\.amdgpu_hsa_kernel (\S+)", one) == ["bare"]
    wavesmith("as", "-", "-o", "one.hsaco", stdin=one)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (PAL_DOCUMENT.replace("5: 6", "0x2e13: 6"), "this register is set twice"),
        (PAL_DOCUMENT.replace("5: 6", "five: 6"), "must start with its number"),
        (".amdgpu_pal_metadata\namdpal.pipelines: 1\n.end_amdgpu_pal_metadata", "must be a list of maps"),
        (PAL_DOCUMENT * 2, "has PAL metadata already"),
        (PAL_DOCUMENT + ".amd_amdgpu_pal_metadata 1, 2", "has PAL metadata already"),
        (".amd_amdgpu_pal_metadata 1, 1 << 32", "does not fit in 32 bits"),
    ],
)
def test_errors_in_pal_metadata(wavesmith, source, message):
    assert message in wavesmith("mc", "-triple=amdgcn--amdpal", "-mcpu=gfx900", stdin=source, status=1).stderr
