"""Times `wavesmith check` on a million instructions of several shapes, and on a tenth of each."""

import random
import re
from collections.abc import Callable
from pathlib import Path

from checker_kernels import compiled_for
from corpus import instruction_lines
from measure import Command, Timer, run
from workloads import DIALECTS, header, kernel, small_kernels

SIZE = 1_000_000


def in_one_kernel(processor: str, body: list[str]) -> str:
    return header(processor) + kernel(DIALECTS[processor], "k", "".join(body) + "s_endpgm\n")


def compiled_code(processor: str, count: int, folder: Path) -> str:
    """One compiled variant of kernels.cl, many times under new names."""
    path = next(k.path for k in compiled_for(processor, folder, 0) if "variant" in k.path.name and not k.options)
    text = path.read_text().split(".amdgpu_metadata")[0]
    names = re.compile(r"\.L\w+|\b(?:" + "|".join(re.findall(r"\.type\s+([\w.]+),", text)) + r")\b")
    copies = -(-count // len(instruction_lines(path)))
    return "".join(names.sub(rf"\g<0>_{copy}", text) for copy in range(copies))


def overlapping_loops(processor: str, count: int, _: Path) -> str:
    """Loads into 200 registers, with few waits, and branches back over one another: much is always in flight."""
    dialect = DIALECTS[processor]
    choose = random.Random(1)
    body = []
    for block in range(count // 10):
        body.append(f".L{block}:\n")
        body += [f"{dialect.load} v{10 + (4 * block + i) % 200}, v[0:1], off\n" for i in range(4)]
        body += ["v_add_f32 v2, v3, v4\n"] * 5
        body.append(f"s_cbranch_scc0 .L{max(0, block - choose.randrange(40))}\n")
    return in_one_kernel(processor, body)


def chain_of_calls(processor: str, count: int, _: Path) -> str:
    dialect = DIALECTS[processor]
    work = f"{dialect.load} v5, v[0:1], off\n{dialect.wait_for_load}\n" + "v_add_f32 v2, v5, v2\n" * 6
    routines = (f".L{i}:\n{work}s_call_b64 s[4:5], .L{i + 1}\ns_setpc_b64 s[6:7]\n" for i in range(count // 10))
    return in_one_kernel(processor, [*routines, f".L{count // 10}:\ns_setpc_b64 s[4:5]\n"])


def many_kernels(processor: str, count: int, _: Path) -> str:
    return small_kernels(processor, count // 10).split(".amdgpu_metadata")[0]


SHAPES: dict[str, Callable[[str, int, Path], str]] = {
    "compiled kernels": compiled_code,
    "kernels of ten instructions": many_kernels,
    "overlapping loops with 200 loads in flight": overlapping_loops,
    "a chain of calls": chain_of_calls,
}


def print_speed(wavesmith: Path, folder: Path) -> None:
    timer = Timer(rounds=3, counts_processor_time=True)
    print("| A million instructions | Processor | Code object | Growth from a tenth | Source | Growth from a tenth |")
    print("|---" * 6 + "|")
    for shape, write_source in SHAPES.items():
        for processor in DIALECTS:
            sources = [folder / "tenth.s", folder / "whole.s"]
            for source, count in zip(sources, (SIZE // 10, SIZE), strict=True):
                source.write_text(write_source(processor, count, folder))
                run([wavesmith, "as", source, "-o", source.with_suffix(".hsaco")])
            cells = [shape, processor]
            for suffix in (".hsaco", ".s"):
                # The shell drops the exit status, since some shapes have findings.
                command: Command = ["sh", "-c", '"$0" check -j1 "$1" 2>/dev/null || [ $? = 1 ]', wavesmith]
                tenth, whole = timer.best(*([[*command, source.with_suffix(suffix)]] for source in sources))
                cells += [f"{whole:.2f} s", f"{whole / tenth:.1f}"]
            print("|", " | ".join(cells), "|", flush=True)
