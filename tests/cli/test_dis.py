"""dis: unedited, its source gives the same object; edited, every address follows."""

import itertools
import random
import re
import struct
from pathlib import Path

import pytest
from elf_files import Elf, assert_same_image
from gpu_files import assembled, compiled, kernel_source, linked, loadable, put

PROCESSORS = [f"gfx{name}" for name in ["700", "803", "900", "90a", "950", "1010", "1030", "1100", "1201", "1250"]]
EXPORTED = "-fvisibility=default"
OLD = "-mcode-object-version=4"


@pytest.fixture
def round_trip(wavesmith):
    """Checks that a loadable object comes back, and returns its source."""

    def run(data, *options, warnings=0):
        result = wavesmith("dis", put("original", data), *options, "-o", "k.s")
        assert result.stderr.count("warning:") == warnings, result.stderr
        wavesmith("as", "k.s", "-o", "again")
        assert_same_image("again", "original")
        return Path("k.s").read_text()

    return run


def data_in_code(source):
    return re.findall(
        r"^\t\.(?:long|byte) .*", source[source.index("\t.text") : source.index("\t.section")], re.MULTILINE
    )


@pytest.mark.parametrize("processor", PROCESSORS)
def test_compiled_kernels_come_back(round_trip, processor):
    objects = (
        assembled(compiled("calls", processor), processor),
        assembled(compiled("tables", processor, EXPORTED), processor),
    )
    source = round_trip(linked(objects))
    assert data_in_code(source) == []
    assert ".wavesmith_" not in source.replace('.wavesmith_attributes "+zero-unused-sources"', "")
    assert ".got," not in source
    assert source.count(".amdhsa_kernel ") == 4
    assert source.count(".amdgpu_metadata\n") == 2


def described(llvm, path):
    """An object's sections, symbols and relocations, whatever their order in its tables."""
    elf = Elf(path)
    sections = [(s.name, s.type, s.flags, s.alignment, s.size, s.data) for s in elf.sections if s.type in (1, 7, 8)]
    return sections, sorted(elf.symbols(), key=repr), llvm("llvm-objdump", "-r", path).stdout.split("\n", 2)[2]


@pytest.mark.parametrize(
    ("processor", "options"),
    [
        ("gfx900", []),
        ("gfx1201", ["-ffunction-sections", "-fdata-sections"]),
        ("gfx1250", [EXPORTED]),
        ("gfx942", ["-O0"]),
    ],
)
def test_relocatable_objects_come_back(wavesmith, llvm, processor, options):
    for kernel in ("calls", "tables"):
        put("original.o", assembled(compiled(kernel, processor, *options), processor))
        assert wavesmith("dis", "original.o", "-o", "k.s").stderr == ""
        wavesmith("as", "-c", "k.s", "-o", "again.o")
        assert described(llvm, "again.o") == described(llvm, "original.o")


@pytest.mark.parametrize("triple", ["amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d"])
def test_other_operating_systems_come_back(wavesmith, llvm, root, triple):
    options = ["-c", "-w", "-O2", "-cl-std=CL2.0", "-nogpulib", f"--target={triple}", "-mcpu=gfx1030"]
    llvm("clang", *options, root / "tests/kernels/tables.cl", "-o", "original.o")
    assert wavesmith("dis", "original.o", "-o", "k.s").stderr == ""
    wavesmith("as", "-c", "k.s", "-o", "again.o")
    assert described(llvm, "again.o") == described(llvm, "original.o")


def test_a_relocated_literal_at_the_end_is_no_padding(wavesmith, llvm):
    put("original.o", assembled(".Lback: s_nop 1\ns_mov_b32 s0, .Lback@rel32@lo", "gfx942"))
    wavesmith("dis", "original.o", "-o", "k.s")
    wavesmith("as", "-c", "k.s", "-o", "again.o")
    assert described(llvm, "again.o") == described(llvm, "original.o")


def test_every_kind_of_relocation_and_symbol(wavesmith, llvm):
    source = """
        .globl shared, far
        .weak maybe
        .amdgpu_lds tile, 256, 16
        .comm common, 24, 3
        .set minus, -5
        start: s_branch far
        v_mov_b32 v0, tile@abs32@lo
        s_mov_b32 s0, maybe@abs32@hi+4
        s_mov_b32 s0, .Lvalue@rel32@lo+4
        .reloc ., R_AMDGPU_NONE, shared
        s_nop 0
        .set inside, .+6
        s_mov_b32 s0, 0x12345
        .section .text.far,"axG",@progbits,far,comdat
        far: s_endpgm
        .data
        .byte 1
        .quad start+4, .Lvalue, shared-8, start@rel64
        .long shared, shared-., common@gotpcrel
        .Lvalue: .asciz "text"
        .set beyond, .+100
    """
    put("original.o", assembled(source, "gfx900"))
    wavesmith("dis", "original.o", "-o", "k.s")
    wavesmith("as", "-c", "k.s", "-o", "again.o")
    assert described(llvm, "again.o") == described(llvm, "original.o")


@pytest.mark.parametrize("version", [2, 3, 4])
def test_objects_of_an_old_toolchain(wavesmith, round_trip, version):
    source = compiled("calls", "gfx1030" if version > 2 else "gfx900", f"-mcode-object-version={version}", version=14)
    data = assembled(
        source, "gfx1030" if version > 2 else "gfx900", f"--amdhsa-code-object-version={version}", version=14
    )
    text = round_trip(linked(data, version=14))
    assert data_in_code(text) == []
    assert text.count("\t.amd_kernel_code_t" if version == 2 else "\t.amdhsa_kernel ") == 2
    assert ("\t.amd_amdgpu_hsa_metadata" if version == 2 else "\t.amdgpu_metadata") in text
    assert ("LLVM 22 does not assemble" in wavesmith("dis", "--llvm-syntax", "original").stderr) == (version < 4)


@pytest.mark.parametrize(
    ("version", "options"),
    [
        (14, ""),
        (14, "-z separate-loadable-segments --build-id=sha1"),
        (22, "--hash-style=sysv -z norelro"),
        (22, "--hash-style=gnu -soname libk.so -rpath /lib -z now"),
        (22, "-Bsymbolic --no-rosegment"),
        (22, "-z max-page-size=65536 --apply-dynamic-relocs"),
        (22, "--strip-all --section-start=.data=0x80000"),
    ],
)
def test_other_layouts_come_back_and_take_edits(wavesmith, round_trip, version, options):
    data = assembled(compiled("tables", "gfx1030", EXPORTED, OLD), "gfx1030")
    source = round_trip(linked(data, *options.split(), version=version))
    assert ".wavesmith_layout" in source
    grown = (
        source.replace("\ts_endpgm", "\ts_endpgm\n.fill 150000, 4, 0xbf800000", 1) + '.section .new,"aw"\n.quad seed\n'
    )
    wavesmith("as", "-", "-o", "grown", stdin=grown)
    elf = Elf("grown")
    loads = [
        (address, size, offset, alignment)
        for kind, _, offset, address, _, _, size, alignment in elf.segments
        if kind == 1
    ]
    assert all(address % alignment == offset % alignment for address, _, offset, alignment in loads)
    assert all((a[0] + a[1] - 1) // 4096 < b[0] // 4096 for a, b in itertools.pairwise(loads))
    for section in (section for section in elf.sections if section.flags & 2):
        assert any(address <= section.address <= address + size - section.size for address, size, _, _ in loads)
    assert references(wavesmith("dis", "grown").stdout) == references(source)


def references(source):
    return re.findall(r"(\w+)@(?:gotpc)?rel\d*(?:@..)?", re.sub(r"\.L_\w+", "label", source))


def insert_nops(source, seed):
    """Puts instructions before one in ten of the vector instructions, and deletes the first comparison."""
    generator = random.Random(seed)
    source = re.sub(r"^\tv_cmp.*\n", "", source, count=1, flags=re.MULTILINE)

    def added(_):
        return "\ts_mov_b32 s0, 0x1234\n\ts_nop 3\n" * generator.randrange(1, 9) * (generator.random() < 0.1)

    return re.sub(r"^(?=\tv_)", added, source, flags=re.MULTILINE)


@pytest.mark.parametrize(
    ("processor", "options", "linker"),
    [
        ("gfx803", [], 22),
        ("gfx942", [EXPORTED], 22),
        ("gfx1030", [EXPORTED, OLD], 14),
        ("gfx1100", [], 22),
        ("gfx1201", ["-funwind-tables"], 22),
        ("gfx1250", [EXPORTED], 22),
        ("gfx900", ["-mllvm", "-amdgpu-s-branch-bits=4"], 22),
        ("gfx1250", ["-mllvm", "-amdgpu-s-branch-bits=4"], 22),
    ],
)
@pytest.mark.parametrize("kernel", ["calls", "tables"])
def test_an_edit_gives_what_it_gives_in_the_compilers_source(wavesmith, kernel, processor, options, linker):
    source = compiled(kernel, processor, *options)
    result = wavesmith("dis", put("original", linked(assembled(source, processor), version=linker)))
    assert result.stderr == ""
    wavesmith("as", "-", "-o", "ours", stdin=insert_nops(result.stdout, 1))
    # clang 22 writes the prefetch size as a number, which its own source leaves stale.
    sizes = iter(re.findall(r"inst_pref_size (\d+)", wavesmith("objdump", "-D", "-j.rodata", "ours").stdout))
    source = re.sub(r"(inst_pref_size) \d+", lambda match: f"{match[1]} {next(sizes)}", source)
    put("theirs", linked(assembled(insert_nops(source, 1), processor), version=linker))
    ours, theirs = Elf("ours"), Elf("theirs")
    assert len(ours[".text"].data) > len(Elf("original")[".text"].data)
    for name in {".text", ".rodata", ".dynsym", ".rela.dyn"} & {section.name for section in theirs.sections}:
        assert ours[name].data == theirs[name].data, name


def test_the_entry_for_preloaded_arguments_stays_in_its_place(wavesmith, round_trip):
    source = compiled("tables", "gfx942", "-mllvm", "-amdgpu-kernarg-preload-count=4")
    assert ".amdhsa_user_sgpr_kernarg_preload_length 0" not in source
    sources = [round_trip(loadable(source, "gfx942")), source]
    ours, theirs = (re.sub(r"^(smooth:.*\n)", r"\1s_nop 7\n", text, flags=re.MULTILINE) for text in sources)
    wavesmith("as", "-", "-o", "ours", stdin=ours)
    assert_same_image("ours", put("theirs", loadable(theirs, "gfx942")))


def test_frames_follow_their_functions(wavesmith, llvm, round_trip):
    function = ".type {name},@function\n{name}:\n.cfi_startproc\ns_nop 1\n.cfi_endproc\n.size {name},4\n"
    source = round_trip(loadable(function.format(name="f") + function.format(name="g"), "gfx900"))
    wavesmith("as", "-", "-o", "grown", stdin=source.replace("s_nop 1", "s_nop 1\ns_nop 2\ns_nop 3"))
    start = Elf("grown")[".text"].address
    ranges = re.findall(r"pc=(\w+)\.\.\.(\w+)", llvm("llvm-dwarfdump", "--eh-frame", "grown").stdout)
    assert [(int(a, 16) - start, int(b, 16) - start) for a, b in ranges] == [(0, 12), (12, 24)]


# The edit puts instructions before each of these. .Lback is before them, and .Ltarget after.
SEQUENCES = {
    "compiler": ["s_add_u32 s0, s0, (.Ltarget-.Lpc)&0xffffffff", "s_addc_u32 s1, s1, (.Ltarget-.Lpc)>>32"],
    "backwards": ["s_add_u32 s0, s0, (.Lback-.Lpc)&0xffffffff", "s_addc_u32 s1, s1, (.Lback-.Lpc)>>32"],
    "no high literal": ["s_add_u32 s0, .Ltarget-.Lpc, s0", "s_addc_u32 s1, s1, 0"],
    "subtracting": ["s_sub_u32 s0, s0, .Lpc-.Lback", "s_subb_u32 s1, s1, 0"],
    "through a register": ["s_add_i32 s2, .Ltarget-.Lpc-4, 4", "s_add_u32 s0, s0, s2", "s_addc_u32 s1, s1, 0"],
    "absolute value": [
        "s_add_i32 s2, .Lback-.Lpc-4, 4",
        "s_abs_i32 s2, s2",
        "s_sub_u32 s0, s0, s2",
        "s_subb_u32 s1, s1, 0",
    ],
    "two sums": [
        "s_add_u32 vcc_lo, s0, .Ltarget-.Lpc",
        "s_addc_u32 vcc_hi, s1, 0",
        "s_add_u32 s2, s0, table@rel32@lo+4+(.-.Lpc)",
        "s_addc_u32 s3, s1, table@rel32@hi+4+(.-.Lpc)",
    ],
    "into a table": ["s_add_u32 s0, s0, table@rel32@lo+12+(.-.Lpc)", "s_addc_u32 s1, s1, table@rel32@hi+12+(.-.Lpc)"],
}


@pytest.mark.parametrize("name", SEQUENCES)
def test_address_sequences_take_edits_inside_them(wavesmith, round_trip, name):
    def source(pad):
        lines = [".Lback:", "s_getpc_b64 s[0:1]\n.Lpc:", *SEQUENCES[name], "s_setpc_b64 s[0:1]\n.Ltarget:\ns_endpgm"]
        body = f"\n{pad}".join(lines)
        return kernel_source("k", body) + ".type table,@object\ntable: .quad 1, 2\n.size table, 16\n"

    text = round_trip(loadable(source("s_nop 5\n"), "gfx900"))
    wavesmith("as", "-", "-o", "ours", stdin=text.replace("s_nop 5\n", "s_nop 5\n" * 30))
    assert_same_image("ours", put("theirs", loadable(source("s_nop 5\n" * 30), "gfx900")))


def test_a_branch_that_the_assembler_would_mend_stays_as_it_is(round_trip):
    data = loadable(kernel_source("k", "s_branch 0x3f\n.fill 0x3f, 4, 0xbf800001\ns_endpgm"), "gfx1010")
    assert re.search(r"\.wavesmith_keep_distance .*, 252 .*\n.*\ts_branch 63\n", round_trip(data))


def test_each_kernel_has_its_own_wave_size(round_trip):
    objects = tuple(
        assembled(
            kernel_source(f"k{size}", f"v_cmp_eq_u32 {mask}, v0, v1", f".amdhsa_wavefront_size32 {int(size == 32)}"),
            "gfx1201",
            f"-mattr=+wavefrontsize{size}",
        )
        for size, mask in [(64, "vcc"), (32, "vcc_lo")]
    )
    assert re.findall(r"v_cmp_eq_u32_e32 (\w+)", round_trip(linked(objects))) == ["vcc", "vcc_lo"]


@pytest.mark.parametrize("processor", ["gfx700", "gfx802", "gfx942", "gfx1030", "gfx1250"])
def test_any_descriptor_comes_back(round_trip, processor):
    directives = ".amdhsa_accum_offset 4" if processor == "gfx942" else ""
    data = bytearray(loadable("".join(kernel_source(f"k{n}", directives=directives) for n in range(60)), processor))
    start = Elf(put("unchanged", data))[".rodata"].offset
    generator = random.Random(2)
    for at in range(start, start + 60 * 64):
        if (at - start) % 64 // 8 != 2 and generator.random() < 0.3:
            data[at] = generator.randrange(256)
    assert round_trip(data).count("\t.amdhsa_kernel ") == 60


def test_a_descriptor_that_symbols_overlap_stays_data(round_trip):
    source = kernel_source("a") + kernel_source("b") + kernel_source("c")
    source += ".globl across\n.set across, a.kd\n.size across, 72\n"
    assert re.findall(r"\.amdhsa_kernel (\w)", round_trip(loadable(source, "gfx900"))) == ["a", "c"]


def test_odd_names_come_back(round_trip):
    names = [b'a"b\n\\c', b"\xff\xfe \033;x", b"1 a,//", b".5e+10"]
    source = "".join(kernel_source(f"name_{n}", "s_branch 0\ns_endpgm") for n in range(len(names)))
    source += '.section sec_nm,"aw"\n.globl v0, vcc, off\n.protected v0\nv0: vcc: off: .quad name_0, vcc\n'
    source += '.text\ns_getpc_b64 s[0:1]\ns_add_u32 s0, s0, "v0"@rel32@lo+4\ns_addc_u32 s1, s1, "v0"@rel32@hi+12\n'
    data = assembled(source.replace('"v0"', "v9x").replace("v0", "v9x"), "gfx900").replace(b"sec_nm", b'"\n;, x')
    for number, name in enumerate(names):
        data = data.replace(b"name_%d" % number, name)
    assert round_trip(linked(data.replace(b"v9x", b"v10"))).isascii()


@pytest.fixture
def altered(wavesmith):
    """Disassembles an object whose bytes were changed. Gives the warnings, with the new object in again.o."""

    def run(source, old, new):
        data = assembled(source, "gfx900")
        assert old in data
        warnings = wavesmith("dis", put("original.o", data.replace(old, new)), "-o", "k.s").stderr
        wavesmith("as", "-c", "k.s", "-o", "again.o", status=None)
        return warnings

    return run


def test_a_text_section_with_other_flags_comes_back(altered):
    assert altered("s_endpgm", struct.pack("<IQ", 1, 6), struct.pack("<IQ", 1, 7)) == ""
    assert (".text", 7, b"\0\0\x81\xbf") in [(s.name, s.flags, s.data) for s in Elf("again.o").sections]


def test_a_global_symbol_may_start_like_a_temporary_one(altered, llvm):
    assert altered(".globl xxa, xxb\n.hidden xxb\nxxa: s_endpgm\n.data\n.quad xxa, xxb", b"xx", b".L") == ""
    assert described(llvm, "again.o") == described(llvm, "original.o")


@pytest.mark.parametrize(
    ("binding", "name", "keeps_name"),
    [(".local", ".data", False), (".globl", ".data", True), (".local", ".text", False), (".globl", ".text", False)],
)
def test_a_symbol_may_have_the_name_of_a_section(altered, binding, name, keeps_name):
    warnings = altered(f".data\n{binding} value\nvalue: .long 1", b"value", name.encode())
    assert ("gets a suffix" in warnings) == (binding == ".globl" and not keeps_name)
    (symbol,) = (symbol for symbol in Elf("again.o").symbols() if symbol.name)
    assert re.fullmatch(name + ("" if keeps_name else r"\.\d+"), symbol.name)


def test_a_relocation_whose_symbol_is_left_out_is_pointed_out(altered, llvm):
    source = '.section .xebug_info,""\nplace: .long 0\n.data\n.long place-.'
    assert "at .data+0x0: this relocation loses its symbol" in altered(source, b".xebug", b".debug")
    assert "R_AMDGPU_REL32" in llvm("llvm-objdump", "-r", "again.o").stdout


def test_an_indirect_function_is_no_kernel_of_version_2(altered, llvm):
    assert altered(".globl f\n.type f,@gnu_indirect_function\nf: .fill 80, 4, 0xbf810000", b"f", b"f") == ""
    assert described(llvm, "again.o") == described(llvm, "original.o")


def test_labels_keep_clear_of_symbols_that_look_like_them(altered, llvm):
    assert altered(".globl xx_4, xx1_4\nxx_4: s_branch 0\ns_nop 0\nxx1_4: s_endpgm", b"xx", b".L") == ""
    assert "s_branch .L2_4" in Path("k.s").read_text()
    assert described(llvm, "again.o") == described(llvm, "original.o")


def test_a_section_stays_linked_to_another(wavesmith):
    put("original.o", assembled('.Lf: s_endpgm\n.section notes,"ao",@progbits,.Lf\n.long 1', "gfx900"))
    wavesmith("as", "-c", "-", "-o", "again.o", stdin=wavesmith("dis", "original.o").stdout)
    assert Elf("again.o")["notes"] == Elf("original.o")["notes"]


def test_attributes_are_stated_in_the_source(wavesmith):
    put("original.o", assembled("v_cmp_eq_u32 vcc, v0, v1", "gfx1030", "-mattr=+wavefrontsize64"))
    source = wavesmith("dis", "-mattr=+wavefrontsize64", "original.o").stdout
    assert "vcc, v0, v1" in source
    wavesmith("as", "-c", "-", "-o", "again.o", stdin=source)
    assert Elf("again.o")[".text"].data == Elf("original.o")[".text"].data


def test_a_section_too_large_to_assemble_is_pointed_out(altered):
    assert "larger than any GPU" in altered(".bss\n.zero 4660", struct.pack("<Q", 4660), struct.pack("<Q", 1 << 60))


def test_an_lds_symbol_that_will_not_assemble_is_pointed_out(altered):
    assert "larger than the LDS" in altered(
        ".amdgpu_lds a, 4660\n.long a", struct.pack("<Q", 4660), struct.pack("<Q", 1 << 20)
    )


def test_local_symbols_of_one_name_stay_apart(round_trip):
    call = "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, helper@rel32@lo+4\ns_addc_u32 s1, s1, helper@rel32@hi+12\ns_endpgm"
    helper = ".type helper,@function\nhelper: s_setpc_b64 s[30:31]\n"
    source = round_trip(linked(tuple(assembled(helper + kernel_source(name, call), "gfx900") for name in "ab")))
    assert len(set(re.findall(r"(helper\S*)@rel32@lo", source))) == 2


def test_metadata_that_yaml_cannot_give_stays_data(wavesmith, round_trip):
    data = loadable(compiled("tables", "gfx900"), "gfx900")
    source = round_trip(data.replace(b".vgpr_count", b".aaaa_count"), warnings=1)
    assert ".amdgpu_metadata" not in source
    assert re.search(r"^; +\.aaaa_count: +\d+$", source, re.MULTILINE)
    put("damaged", data.replace(b"\xaeamdhsa.kernels", b"\xc1amdhsa.kernels"))
    for command in ("dis", "info"):
        assert "the metadata in the section .note is damaged" in wavesmith(command, "damaged", status=1).stderr


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"\xa1b", b"\xa1a"),
        (b"\xcb" + struct.pack(">d", 1e300), b"\xcb\x7f\xf8\0\0\0\0\0\1"),
        (b"\xa1c\xda\x07\xd0" + b"x" * 2000, b"\xda\x07\xd0" + b"x" * 2000 + b"\xa1c"),
    ],
    ids=["repeated-key", "nan-with-payload", "long-key"],
)
def test_a_note_that_yaml_would_change_or_refuse_stays_data(round_trip, old, new):
    more = f"{{a: 1, b: 1.0e300, c: {'x' * 2000}}}"
    source = f"s_endpgm\n.amdgpu_metadata\n{{amdhsa.version: [1, 2], amdhsa.kernels: [], more: {more}}}"
    data = loadable(source + "\n.end_amdgpu_metadata\n", "gfx900")
    assert ".amdgpu_metadata" not in round_trip(data.replace(old, new), warnings=1)


@pytest.mark.parametrize("count", [0, 1, 15, 16, 40])
def test_metadata_of_any_number_of_kernels_is_llvms_text(llvm, round_trip, count):
    sizes = ["kernarg_segment_size", "group_segment_fixed_size", "private_segment_fixed_size", "kernarg_segment_align"]
    numbers = ", ".join(f".{key}: 8" for key in [*sizes, "wavefront_size", "sgpr_count", "vgpr_count"])
    kernels = [f"{{.name: k{n}, .symbol: k{n}.kd, .max_flat_workgroup_size: 64, {numbers}}}" for n in range(count)]
    yaml = f"amdhsa.version: [1, 2]\namdhsa.printf: ['1:%d']\namdhsa.kernels: [{', '.join(kernels)}]"
    source = f".amdgpu_metadata\n{yaml}\n.end_amdgpu_metadata\n"
    listing = llvm("llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", stdin=source).stdout
    assert listing[listing.index("---") : listing.index("...")] in round_trip(loadable(source, "gfx900"))


def test_debug_sections_are_left_out_and_it_says_so(wavesmith, round_trip):
    source = round_trip(loadable(compiled("tables", "gfx900", "-g"), "gfx900"))
    assert ".debug_" not in source
    assert "; note: the debug sections are left out" in source
    assert "the debug sections are left out" in wavesmith("dis", "original").stderr


def test_code_and_descriptors_in_a_debug_section_are_left_out_too(wavesmith):
    source = kernel_source("k", ".fill 9000, 4, 0xbf820001").replace(".text", '.section .debug_a,"x"')
    source = source.replace(".rodata", ".section .debug_b\n.zero 9024")
    assert "s_branch" not in wavesmith("dis", put("k.o", assembled(source, "gfx900"))).stdout


def test_one_kernel_of_several(wavesmith):
    put("original", loadable(compiled("tables", "gfx1100", EXPORTED), "gfx1100"))
    source = wavesmith("dis", "original", "--kernel", "smoo").stdout
    assert "\nchecksum:" not in source
    assert "checksum.kd" not in source
    wavesmith("as", "-", "-o", "one", stdin=source)
    rows = [wavesmith("info", path, "--kernel=smooth").stdout.split("\n", 1) for path in ("one", "original")]
    assert rows[0][0].endswith(" 1 kernel")
    assert rows[0][1] == rows[1][1]


def test_code_stays_on_whole_words_after_a_kernel_that_is_left_out(wavesmith):
    source = kernel_source("first", "s_endpgm\n.short 0") + ".text\n.type odd,@object\nodd: .short 1\n"
    put("both.o", assembled(source + ".type f,@function\nf: s_endpgm\n" + kernel_source("second"), "gfx900"))
    wavesmith("as", "-c", "-", "-o", "one.o", stdin=wavesmith("dis", "--kernel", "second", "both.o").stdout)
    assert [symbol.value % 4 for symbol in Elf("one.o").symbols() if symbol.name == "f"] == [0]


def test_what_points_into_a_kernel_that_is_left_out_still_assembles(wavesmith):
    source = "".join(kernel_source(name, ".cfi_startproc\ns_endpgm\n.cfi_endproc") for name in ("first", "second"))
    for data, options in (assembled(source, "gfx900"), ["-c"]), (loadable(source, "gfx900"), []):
        wavesmith("dis", "--kernel", "second", put("both", data), "-o", "k.s")
        wavesmith("as", *options, "k.s", "-o", "one")
        assert [symbol.name for symbol in Elf("one").symbols() if symbol.name.endswith(".kd")] == ["second.kd"]


@pytest.mark.parametrize("processor", ["gfx942", "gfx1201", "gfx1250"])
def test_llvm_assembles_llvm_syntax(wavesmith, processor):
    data = loadable(compiled("tables", processor, EXPORTED), processor)
    source = wavesmith("dis", "--llvm-syntax", put("original", data)).stdout
    assert_same_image(put("again", loadable(source, processor)), "original")


def test_llvm_syntax_has_data_where_llvm_has_no_words(wavesmith):
    put("code", struct.pack("<2I", 0xD5030003, 0x06020B04))
    text = wavesmith("dis", "--raw", "--llvm-syntax", "-mcpu=gfx1100", "code").stdout
    assert text == "\t.long 0xd5030003, 0x06020b04 ; v_add_f32_e64 v3, v4, v5\n"
    assert wavesmith("dis", "--raw", "-mcpu=gfx1100", "code").stdout.startswith("\tv_add_f32_e64 v3, v4, v5 ")


@pytest.mark.parametrize("processor", PROCESSORS)
def test_any_bytes_come_back_raw(wavesmith, processor):
    data = Elf(put("k.o", assembled(compiled("calls", processor), processor)))[".text"].data + random.Random(
        3
    ).randbytes(100_003)
    result = wavesmith("dis", "--raw", f"-mcpu={processor}", "-", stdin=data)
    assert result.stderr == ""
    assert (
        wavesmith("as", "--raw", f"-mcpu={processor}", "-", "-o", "-", stdin=result.stdout, binary=True).stdout == data
    )


def test_raw_branches_get_labels(wavesmith):
    code = struct.pack("<4I", 0xBF820001, 0xBF800000, 0xBF820064, 0xBF810000) + b"\1"
    text = wavesmith("dis", "--raw", "-mcpu=gfx900", "-", stdin=code).stdout
    assert text == "\ts_branch .L_8\n\ts_nop 0\n.L_8:\n\ts_branch 100\n\ts_endpgm\n\t.byte 0x1\n"
    assert wavesmith("dis", "--raw", "-mcpu=gfx900", "-").stdout == ""
    assert "--raw needs -mcpu" in wavesmith("dis", "--raw", "-", status=2).stderr


def test_functions_in_parallel_give_the_same_text(wavesmith):
    body = "s_getpc_b64 s[0:1]\n1:\n.rept 3000\nv_mov_b32 v0, 0x1234\ns_cbranch_scc0 1b\n.endr\ns_endpgm"
    put("big", loadable("".join(kernel_source(f"k{n}", body) for n in range(12)), "gfx900"))
    for command in (["dis"], ["objdump", "-d"]):
        results = [wavesmith(*command, "big", "-j", threads) for threads in (1, 3)]
        assert (results[0].stdout, results[0].stderr) == (results[1].stdout, results[1].stderr)
        assert results[0].stdout.count("v_mov_b32") == 36000


def test_a_failed_run_keeps_the_old_output(wavesmith):
    put("k.s", "old")
    put("cut", loadable(kernel_source("k"), "gfx900")[:-10])
    assert "section header table" in wavesmith("dis", "cut", "-o", "k.s", status=1).stderr
    assert Path("k.s").read_text() == "old"


def test_damaged_files_never_crash(wavesmith):
    generator = random.Random(4)
    source = compiled("tables", "gfx1030", EXPORTED)
    paths = []
    for number in range(300):
        data = bytearray((loadable if number % 2 else assembled)(source, "gfx1030"))
        for _ in range(generator.randrange(1, 12)):
            data[generator.randrange(len(data))] = generator.choice([0, 1, 0x7F, 0xFF, generator.randrange(256)])
        paths.append(put(f"{number}.bin", data))
    for command in (["dis"], ["objdump", "-drth"], ["info", "--json"], ["info", "--cfg=*"]):
        assert "error:" in wavesmith(*command, *paths, status=1).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('.segment LOAD, "r", 3', "must be a power of two"),
        ('.segment LODE, "r", 4', "expected a segment type such as LOAD"),
        ('.segment LOAD, "q", 4', "the letters r, w and x"),
        (".gnu_hash_table 0, 1, 6", "must be from 1 to"),
        (".dynamic_entry SONAME, 5", "string"),
        (".place .text, -1, 0", "value out of range"),
        (".other", "expected .segment"),
    ],
)
def test_errors_in_a_layout(wavesmith, line, message):
    source = f".wavesmith_layout\n{line}\n.end_wavesmith_layout\n"
    error = wavesmith("as", "-mcpu=gfx900", "-", "-o", "k", stdin=source, status=1).stderr
    assert error.startswith("<stdin>:2:")
    assert message in error
