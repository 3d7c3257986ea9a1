""".amdhsa_kernel against LLVM, and its errors."""

import random
import re
from pathlib import Path

import pytest
from elf_files import Elf, assert_same_object

HSA = "-triple=amdgcn-amd-amdhsa"
TARGETS = [
    ("gfx600", ""),
    ("gfx700", ""),
    ("gfx801", ""),
    ("gfx802", ""),
    ("gfx803", ""),
    ("gfx900", "-xnack"),
    ("gfx908", ""),
    ("gfx90a", "+tgsplit"),
    ("gfx942", "-xnack"),
    ("gfx950", ""),
    ("gfx1010", "+wavefrontsize64"),
    ("gfx1030", "+cumode"),
    ("gfx1100", ""),
    ("gfx11-generic", "+wavefrontsize64"),
    ("gfx1201", ""),
    ("gfx1250", ""),
]
REGISTERS = ".amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n"


def kernel(body, name="k"):
    return f".amdhsa_kernel {name}\n{body}\n.end_amdhsa_kernel\n"


@pytest.fixture(scope="module")
def directives(root):
    """The names in the manual, which so has to be complete and right."""
    table = (root / "docs/code-objects.md").read_text().split("| directive | values |")[1].split("\n\n")[0]
    return [name for row in table.splitlines()[2:] for name in re.findall(r"`(\w+)`", row.split("|")[1])]


def random_kernels(directives, processor, seed):
    """Kernels of 12 lines each. Many are wrong: a directive of another processor, or a value out of range."""
    chance = random.Random(seed)
    optional = [name for name in directives if not re.match("next_free|accum", name)]
    kernels = []
    for index in range(250):
        values = {
            "next_free_vgpr": chance.choice([0, 1, 4, 5, 64, 256, 257, 512, 513, 1025, chance.randrange(300)]),
            "next_free_sgpr": chance.choice([0, 90, 91, 96, 100, 102, 103, 105, *chance.sample(range(100), 8)]),
        }
        if processor in ("gfx90a", "gfx942", "gfx950") or chance.random() < 0.02:
            values["accum_offset"] = chance.choice([4, 4, 4, 8, 64, 256, 0, 6, 260])
        for name in chance.sample(optional, chance.randrange(6)):
            wide = re.search("size$|count$|preload|mode_|workitem", name) and chance.random() < 0.7
            values[name] = chance.choice([2, 3, 7, 15, 16, 17, 32, 64, 256, 512]) if wide else chance.randrange(2)
        values["named_barrier_count"] = values.get("named_barrier_count", 0) % 8 or None  # LLVM has no check.
        lines = [f".amdhsa_{name} {value}" for name, value in values.items() if value is not None]
        chance.shuffle(lines)
        kernels.append(kernel("\n".join(lines + [""] * (10 - len(lines))), f"k{index}"))
    return kernels


def refused(errors):
    return {(int(line) - 1) // 12 for line in re.findall(r"^k\.s:(\d+):\d+: error", errors, re.MULTILINE)}


@pytest.mark.parametrize(("processor", "attributes"), TARGETS)
def test_random_descriptors_are_refused_or_encoded_as_by_llvm(wavesmith, llvm, directives, processor, attributes):
    options = [HSA, f"-mcpu={processor}", f"-mattr={attributes}", "k.s"]
    kernels = random_kernels(directives, processor, processor)
    Path("k.s").write_text("".join(kernels))
    theirs = refused(llvm("llvm-mc", *options, status=1).stderr)
    assert refused(wavesmith("mc", *options, "--max-errors=10000", status=1).stderr) == theirs
    assert 25 < len(theirs) < 230

    Path("k.s").write_text("".join(text for index, text in enumerate(kernels) if index not in theirs))
    llvm("llvm-mc", *options, "-filetype=obj", "-o", "theirs.o")
    wavesmith("mc", *options, "-filetype=obj", "-o", "ours.o")
    assert_same_object("ours.o", "theirs.o")
    assert wavesmith("mc", *options).stdout == llvm("llvm-mc", *options).stdout


def test_the_manual_names_every_directive(root, directives):
    table = (root / "isa/descriptors.isa").read_text().split("table descriptor_field")[1].split("\n\n")[0]
    assert set(directives) == {row.split()[0] for row in table.splitlines()[1:]}


def assert_as_llvm(wavesmith, llvm, source, processor, *our_options):
    llvm("llvm-mc", HSA, f"-mcpu={processor}", "-filetype=obj", "-o", "theirs.o", stdin=source)
    wavesmith("as", "-c", f"-mcpu={processor}", *our_options, "-", "-o", "ours.o", stdin=source)
    assert_same_object("ours.o", "theirs.o")


@pytest.mark.parametrize("processor", ["gfx802", "gfx900", "gfx942", "gfx1201"])
def test_values_that_are_set_later(wavesmith, llvm, processor):
    body = """
        .amdhsa_reserve_vcc uses_vcc
        .amdhsa_next_free_sgpr sgprs + 1
        .amdhsa_next_free_vgpr max(vgprs, 9)
        .amdhsa_uses_dynamic_stack recursive | 0
        .amdhsa_system_vgpr_workitem_id dimensions - 1
        .amdhsa_float_denorm_mode_32 denormals
        .amdhsa_private_segment_fixed_size stack
        .amdhsa_group_segment_fixed_size .Lend - k
    """ + (".amdhsa_accum_offset offset" if processor == "gfx942" else "")
    values = {
        "dimensions": 3,
        "recursive": 1,
        "offset": 16,
        "sgprs": 40,
        "vgprs": 77,
        "uses_vcc": 0,
        "stack": 64,
        "denormals": 2,
    }
    later = "".join(f".set {name}, {value}\n" for name, value in values.items())
    assert_as_llvm(wavesmith, llvm, f".rodata\n{kernel(body)}.text\nk: .long 0\n.Lend:\n{later}", processor)


@pytest.mark.parametrize(
    "before", ["", "k:", ".globl k\nk:", ".weak k\n.hidden k", ".protected k\n.globl k", ".byte 1"]
)
def test_the_descriptor_takes_the_attributes_of_the_kernel(wavesmith, llvm, before):
    assert_as_llvm(wavesmith, llvm, f"{before}\n.rodata\n{kernel(REGISTERS)}", "gfx1201")


@pytest.mark.parametrize(
    ("processor", "body", "message"),
    [
        ("gfx900", ".amdhsa_ieee_mode late", "takes 0 to 1"),
        ("gfx900", ".amdhsa_reserve_vcc late", "takes 0 to 1"),
        ("gfx942", ".amdhsa_accum_offset late", "a multiple of 4"),
        ("gfx1250", ".amdhsa_named_barrier_count 8", "takes 0 to 7"),
    ],
)
def test_values_that_llvm_lets_overflow_are_errors(wavesmith, llvm, processor, body, message):
    source = kernel(REGISTERS + body) + ".set late, 3\n"
    errors = wavesmith("as", "-c", f"-mcpu={processor}", "-", "-o", "k.o", stdin=source, status=1).stderr
    assert re.search(f"<stdin>:4:.*{message}", errors)
    assert_as_llvm(wavesmith, llvm, source, processor, "--allow-truncation")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (REGISTERS + ".amdhsa_kernarg_sise 8", "4:1: error: unknown .amdhsa_kernel directive.*'.amdhsa_kernarg_size'"),
        (REGISTERS + ".kernarg_size 8", "4:1: .*did you mean '.amdhsa_kernarg_size'"),
        (REGISTERS + ".amdhsa_ieee_mode 1", "4:1: .*gfx1201 has no .amdhsa_ieee_mode .*gfx600 to gfx1154"),
        (REGISTERS + ".amdhsa_next_free_vgpr 9", "4:1: .*cannot be repeated(.|\n)*2:24: note"),
        (REGISTERS + ".amdhsa_user_sgpr_count 1\n.amdhsa_user_sgpr_queue_ptr 1", "4:25: .*user SGPRs take 2"),
        (REGISTERS + ".amdhsa_kernarg_size nowhere", "4:22: .*nowhere"),
        (REGISTERS + "s_endpgm", "4:1: .*expected an .amdhsa_ directive"),
        (REGISTERS + ".wavesmith_descriptor_bits 16, 1", "4:28: .*offset 0 to 12 or 24 to 60"),
        (".amdhsa_next_free_vgpr 8", "1:16: error: .amdhsa_next_free_sgpr directive is required"),
    ],
)
def test_errors_name_the_place_and_the_cause(wavesmith, body, message):
    errors = wavesmith("as", "-c", "-mcpu=gfx1201", "-", "-o", "k.o", stdin=kernel(body), status=1).stderr
    assert re.search(message, errors)
    assert errors.count("error:") == 1


def test_a_block_without_an_end(wavesmith):
    result = wavesmith("as", "-mcpu=gfx1201", "-", "-o", "k", stdin=".amdhsa_kernel k\n" + REGISTERS, status=1)
    assert "<stdin>:1:16: error: this .amdhsa_kernel has no .end_amdhsa_kernel" in result.stderr


def test_descriptor_bits_are_inverted(wavesmith):
    flips = ".wavesmith_descriptor_bits 48, 0x800003c0\n.wavesmith_descriptor_bits 60, 5"
    wavesmith("as", "-c", "-mcpu=gfx1030", "-", "-o", "k.o", stdin=kernel(REGISTERS) + kernel(REGISTERS + flips, "j"))
    both = Elf("k.o")[".text"].data
    difference = int.from_bytes(both[:64], "little") ^ int.from_bytes(both[64:], "little")
    assert difference == 0x800003C0 << 8 * 48 | 5 << 8 * 60
