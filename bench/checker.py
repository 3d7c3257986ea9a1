#!/usr/bin/env python3
"""Measures `wavesmith check` on compiled kernels: bench/checker.py PROCESSOR SOURCE...

Each trial deletes one wait or s_nop, chosen with a fixed seed. Then every wait is stripped, and --fix puts them back.
"""

import collections
import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

WAVESMITH = Path(__file__).resolve().parent.parent / "build/wavesmith"
TRIALS = 1000
WAIT = re.compile(r"\s*(s_wait(?!_event)|s_nop|v_nop)")
ORDERING = re.compile(r"s_barrier|_inv|_wb|_atomic")


def check(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = [str(WAVESMITH), "check", "--strict", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def reports(*arguments: object) -> list[list[dict[str, Any]]]:
    return [json.loads(line)["findings"] for line in check("--json", *arguments).stdout.splitlines()]


def kernels_of(source: Path) -> list[list[str]]:
    """Each function's code as a source of its own, unless the file has calls."""
    text = source.read_text().split(".amdgpu_metadata")[0]
    if re.search(r"s_swap_?pc|s_get_?pc", text):
        return [text.splitlines(keepends=True)]
    target = re.findall(r".*\.amdgcn_target.*\n", text)[0]
    bodies = re.findall(r"^\t\.type\t\S+,@function\n.*?(?=^\t\.section\t\.rodata|^\.Lfunc_end)", text, re.M | re.S)
    return [(target + body).splitlines(keepends=True) for body in bodies]


def waits_in(lines: list[str]) -> set[int]:
    """Not those in an address sequence, whose offsets count them."""
    places, in_sequence = set(), False
    for place, line in enumerate(lines):
        in_sequence = bool(re.search("s_get_?pc", line)) or (
            in_sequence and not re.search("@hi|rel64|gotpcrel\\b(?!@)|>>32", line)
        )
        if WAIT.match(line) and not in_sequence:
            places.add(place)
    return places


def reason_for_miss(lines: list[str], place: int, idle_lines: set[int]) -> str:
    if place + 1 in idle_lines:
        return "idle"
    after = [line for line in lines[place : place + 12] if re.match(r"\t[a-z]", line) and not WAIT.match(line)]
    return "ordering" if after and ORDERING.search(after[0]) else lines[place].split()[0]


def main(processor: str, sources: list[Path], folder: Path) -> None:
    kernels = [lines for source in sources for lines in kernels_of(source)]
    paths = [folder / f"{number}.s" for number in range(len(kernels))]
    for path, lines in zip(paths, kernels, strict=True):
        path.write_text("".join(lines))
    false_alarms = sum(map(len, reports(*paths)))
    idle = [{finding["site"]["line"] for finding in findings} for findings in reports("--redundant", *paths)]
    places = [(k, i) for k, lines in enumerate(kernels) for i in sorted(waits_in(lines))]
    trials = random.Random(processor).choices(places, k=TRIALS)
    distinct = sorted(set(trials))
    for k, i in distinct:
        (folder / f"{k}-{i}.s").write_text("".join(kernels[k][:i] + kernels[k][i + 1 :]))
    found = dict(zip(distinct, reports(*(folder / f"{k}-{i}.s" for k, i in distinct)), strict=True))
    misses = collections.Counter(reason_for_miss(kernels[k], i, idle[k]) for k, i in trials if not found[k, i])

    put_back = unclean = 0
    for path, lines in zip(paths, kernels, strict=True):
        waits = waits_in(lines)
        path.write_text("".join(line for place, line in enumerate(lines) if place not in waits))
        path.write_text(fixed := check("--fix", path, "-o", "-").stdout)
        put_back += len(waits_in(fixed.splitlines()))
        unclean += not fixed or check(path).returncode != 0
    print(f"{processor}: {false_alarms} findings before; {TRIALS - misses.total()} of {TRIALS} found; {dict(misses)}")
    print(f"    --fix: {put_back} waits for the compiler's {len(places)}; {unclean} of {len(paths)} sources not clean")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], [Path(name) for name in sys.argv[2:]], Path(temporary))
