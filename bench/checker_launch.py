#!/usr/bin/env python3
"""Measures how many seeded breaks of a launch `wavesmith check` catches in compiled kernels.

Each break is an edit of the compiler's text. Whether it applies to a kernel is decided from that text alone.
"""

import argparse
import collections
import random
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from checker import BUILD, PROCESSORS, reports
from checker_kernels import Compiled, compiled_for

TRIALS = 20  # Of each kind, on each processor.
REGISTER = re.compile(r"\b([sv])(?:(\d+)|\[(\d+):(\d+)\])")
NO_RESULT = re.compile(
    r"s_(bit)?cmp|v_cmpx|\w+_(store|write)_|(?!.*(glc|sc0|RETURN))\w+_atomic_|ds_(?!.*rtn)(add|m[ai])"
)
ACCUMULATES = re.compile(r"v_(dual_|pk_)?f?mac_|v_dot\w+c_|s_addk|s_mulk")


@dataclass(frozen=True)
class Kernel:
    """A kernel's three parts, as they stand in the text of its source."""

    text: str
    name: str
    code: str
    descriptor: str
    entry: str

    def field(self, name: str) -> int:
        found = re.search(rf"\.amdhsa_{name} (\d+)", self.descriptor)
        return int(found[1]) if found else 0

    def key(self, name: str) -> int:
        found = re.search(rf"\.{name}: +(\d+)", self.entry)
        return int(found[1]) if found else 0

    def edit(self, *changes: tuple[str, str, str]) -> str:
        """Each change is a part, a pattern and what replaces its first match."""
        text = self.text
        for part, pattern, new in changes:
            start = text.index(part, self.text.index(f"\n{self.name}:"))
            end = start + len(part)
            text = text[:start] + re.sub(pattern, new, part, count=1) + text[end:]
        return text

    def mentions(self, file: str, number: int) -> Iterator[tuple[str, bool]]:
        """Each instruction that names the register, and whether it reads it."""
        for line in re.findall(r"^\t[a-z].*", self.code, re.M):
            for half in line.partition(";")[0].strip().split(" :: "):
                sources = half.find(",") if not NO_RESULT.match(half) and not ACCUMULATES.match(half) else 0
                places = [
                    each.start()
                    for each in REGISTER.finditer(half)
                    if each[1] == file and int(each[2] or each[3]) <= number <= int(each[2] or each[4])
                ]
                if places:
                    yield half, places[-1] > sources >= 0

    def needs(self, file: str, number: int) -> bool:
        """Whether it starts by reading the register. A kernel that calls is given every id, needed or not."""
        return "s_swap" not in self.code and next(self.mentions(file, number), ("", False))[1]


def kernels_in(text: str) -> Iterator[Kernel]:
    entries = re.findall(r"^  - \.(?:.*\n)(?:    .*\n)*", text[text.find("amdhsa.kernels:") :], re.M)
    for found in re.finditer(r"\t\.amdhsa_kernel (\w+)\n.*?\.end_amdhsa_kernel", text, re.S):
        name = found[1]
        code = text[text.index(f"\n{name}:") : found.start()]
        yield Kernel(text, name, code, found[0], next(each for each in entries if f" {name}.kd\n" in each))


def workgroup_id(kernel: Kernel) -> str | None:
    if "ttmp7" in kernel.code and "s_swap" not in kernel.code:
        return kernel.edit((kernel.descriptor, r"(workgroup_id_y) \d(\s+\S+workgroup_id_z) \d", r"\1 0\2 0"))
    axes = [axis for axis in "xyz" if kernel.field(f"system_sgpr_workgroup_id_{axis}")]
    if "gfx12" in kernel.text[:200] or not kernel.needs("s", kernel.field("user_sgpr_count") + len(axes) - 1):
        return None
    return kernel.edit((kernel.descriptor, rf"(workgroup_id_{axes[-1]}) 1", r"\1 0"))


def workitem_id(kernel: Kernel) -> str | None:
    last = kernel.field("system_vgpr_workitem_id")
    is_packed = re.search(rf"v_bfe_u32 v\d+, v0, {10 * last}, 10", kernel.code)
    if not last or not (is_packed or kernel.needs("v", last)):
        return None
    return kernel.edit((kernel.descriptor, r"(vgpr_workitem_id) \d", rf"\1 {last - 1}"))


def sgpr_for_ttmp9(kernel: Kernel) -> str | None:
    number, before = kernel.field("user_sgpr_count"), kernel.code.partition("ttmp9")[0]
    if before == kernel.code or "s_swap" in kernel.code or any(Kernel("", "", before, "", "").mentions("s", number)):
        return None
    return kernel.text.replace(kernel.code, kernel.code.replace("ttmp9", f"s{number}"))


def uncleared_register(kernel: Kernel) -> str | None:
    """The register's first value is 0, and the next instruction to name it reads it."""
    for found in re.finditer(r"\tv_mov_b32_e32 v(\d+), 0\n", kernel.code):
        uses = list(kernel.mentions("v", int(found[1])))
        if (
            int(found[1]) > 2
            and "s_swap" not in kernel.code
            and uses[0][0] == found[0].strip()
            and uses[1:]
            and uses[1][1]
        ):
            return kernel.edit((kernel.code, re.escape(found[0]), ""))
    return None


def load_past_arguments(kernel: Kernel) -> str | None:
    before = {"private_segment_buffer": 4, "dispatch_ptr": 2, "queue_ptr": 2}
    first = sum(count * kernel.field(f"user_sgpr_{name}") for name, count in before.items())
    use = next(kernel.mentions("s", first), ("", False))[0]
    found = re.match(rf"(s_load_\w+ \S+ s\[{first}:{first + 1}\], )0x\w+", use)
    if not found or not kernel.field("user_sgpr_kernarg_segment_ptr"):
        return None
    return kernel.edit((kernel.code, re.escape(found[0]), f"{found[1]}{kernel.key('kernarg_segment_size')}"))


def overlapping_arguments(kernel: Kernel) -> str | None:
    offsets = re.findall(r"\.offset: +(\d+)\n", kernel.entry)
    return kernel.edit((kernel.entry, rf"(\.offset: +){offsets[1]}\n", r"\g<1>2\n")) if offsets[1:] else None


def without_size(kernel: Kernel, name: str) -> str:
    return kernel.edit((kernel.entry, rf"({name}:).*", r"\1 0"), (kernel.descriptor, rf"({name}) .*", r"\1 0"))


def no_lds(kernel: Kernel) -> str | None:
    uses = re.search(r"\tds_(read|write|load|store)", kernel.code) and "dynamic_shared" not in kernel.entry
    return without_size(kernel, "group_segment_fixed_size") if uses and kernel.key("group_segment_fixed_size") else None


def no_scratch(kernel: Kernel) -> str | None:
    uses = kernel.key("private_segment_fixed_size") and ".uses_dynamic_stack: false" in kernel.entry
    return without_size(kernel, "private_segment_fixed_size") if uses else None


def group_too_large(kernel: Kernel) -> str:
    required = f"    .reqd_workgroup_size: [{kernel.key('max_flat_workgroup_size')}, 2, 1]\n"
    return kernel.edit((kernel.entry, r"(    \.reqd_workgroup_size:\n(      .*\n)*)?(?=    \.sgpr_count)", required))


def without_line(pattern: str) -> Callable[[Kernel], str | None]:
    def remove(kernel: Kernel) -> str | None:
        lines = list(re.finditer(rf"\t{pattern}.*\n", kernel.code))
        if not lines:
            return None
        line = random.Random(kernel.code).choice(lines)
        return kernel.text.replace(kernel.code, kernel.code[: line.start()] + kernel.code[line.end() :])

    return remove


def local_descriptor(kernel: Kernel) -> str:
    return re.sub(rf"\t\.(globl|weak)\t{kernel.name}\b.*", "", kernel.text)


def untyped_symbol(kernel: Kernel) -> str:
    return kernel.text + ".data\n.globl added\nadded: .quad added\n"


def weak_symbol(kernel: Kernel) -> str:
    return kernel.text + ".data\n.weak absent\n.quad absent\n"


def no_metadata(kernel: Kernel) -> str:
    return kernel.text.replace(kernel.entry, "")


def unknown_version(kernel: Kernel) -> str:
    return re.sub(r"(amdhsa.version:\n  - )1", r"\g<1>2", kernel.text)


def key_at_wrong_level(kernel: Kernel) -> str:
    return kernel.text.replace(kernel.entry, kernel.entry + "    .offset: 0\n")


BREAKS: dict[str, tuple[str, Callable[[Kernel], str | None]]] = {
    "a workgroup id is not enabled": ("unset-register", workgroup_id),
    "a work-item id is not enabled": ("unset-register", workitem_id),
    "an SGPR for `ttmp9`": ("unset-register", sgpr_for_ttmp9),
    "a register is not cleared": ("unset-register", uncleared_register),
    "a load past the arguments": ("kernarg-load", load_past_arguments),
    "arguments overlap": ("kernarg-overlap", overlapping_arguments),
    "no LDS is asked for": ("unrequested-lds", no_lds),
    "no scratch is asked for": ("unrequested-scratch", no_scratch),
    "the required group is too large": ("group-size", group_too_large),
    "a barrier's signal is gone": ("unpaired-barrier", without_line("s_barrier_signal")),
    "a barrier's wait is gone": ("unpaired-barrier", without_line("s_barrier_wait")),
    "the descriptor is local": ("local-descriptor", local_descriptor),
    "a symbol has no type": ("loader-symbol", untyped_symbol),
    "a weak symbol is undefined": ("loader-symbol", weak_symbol),
    "the kernel has no metadata": ("missing-metadata", no_metadata),
    "an unknown metadata version": ("metadata-version", unknown_version),
    "a key at the wrong level": ("metadata-level", key_at_wrong_level),
}


def trials(sources: list[Compiled], path: Path) -> Iterator[tuple[str, str, bool]]:
    """The kind of each break, where it is, and whether it is caught."""
    kernels = [(source, kernel) for source in sources for kernel in kernels_in(source.path.read_text())]
    for kind, (name, apply) in BREAKS.items():
        random.Random(kind).shuffle(kernels)
        broken = ((source, kernel, text) for source, kernel in kernels if (text := apply(kernel)))
        for _, (source, kernel, text) in zip(range(TRIALS), broken, strict=False):
            path.write_text(text)
            [findings] = reports(*source.options, path)
            yield kind, f"{source.path}: {kernel.name}", any(finding["name"] == name for finding in findings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("processors", nargs="*", default=PROCESSORS.split())
    parser.add_argument("--first-variant", type=int, default=0, help="choose other variants of kernels.cl")
    parser.add_argument("--misses", action="store_true", help="list each break that is not caught")
    arguments = parser.parse_args()
    kept = BUILD / "bench/checker"
    kept.mkdir(parents=True, exist_ok=True)
    tried, caught = collections.Counter[str](), collections.Counter[str]()
    false_alarms = 0
    with tempfile.TemporaryDirectory() as folder:
        for processor in arguments.processors:
            sources = compiled_for(processor, kept, arguments.first_variant)
            false_alarms += sum(len(reports(*source.options, source.path)[0]) for source in sources)
            for kind, place, is_caught in trials(sources, Path(folder, "broken.s")):
                tried[kind] += 1
                caught[kind] += is_caught
                if arguments.misses and not is_caught:
                    print(f"{place}: {kind}")
    print("| Break | Tried | Caught |\n|---|---|---|")
    for kind in BREAKS:
        print(f"| {kind} | {tried[kind]} | {caught[kind]} |")
    print(f"| all | {tried.total()} | {caught.total()} ({caught.total() / tried.total():.1%}) |")
    print(f"\nFindings in the unbroken sources: {false_alarms}")


if __name__ == "__main__":
    main()
