#!/usr/bin/env python3
"""Measures `wavesmith check`: how much it finds in compiled kernels, how well --fix mends them, and how fast it is."""

import argparse
import json
import random
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from checker_kernels import Compiled, compiled_for
from checker_speed import print_speed

BUILD = Path(__file__).resolve().parent.parent / "build"
PROCESSORS = "gfx900 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1201 gfx1250"
TRIALS = 1000
WAIT = re.compile(r"\s*(s_wait(?!_event)|s_nop|v_nop)")
ADDRESS = re.compile(r"(^\s*s_get_?pc_[bi]64 .*\n(?:.*\n){0,8}?.*@(?:rel32@hi|gotpcrel32@hi).*\n)", re.MULTILINE)


def check(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = [str(BUILD / "wavesmith"), "check", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def reports(*arguments: object) -> list[list[dict[str, Any]]]:
    return [json.loads(line)["findings"] for line in check("--json", *arguments).stdout.splitlines()]


def waits_in(lines: list[str]) -> list[int]:
    return [place for place, line in enumerate(lines) if WAIT.match(line)]


def missed_deletions(kernel: Compiled, lines: list[str], places: list[int], folder: Path, *options: str) -> set[int]:
    """Those that add no finding."""
    paths = [folder / f"{number}.s" for number in range(len(places))]
    for path, place in zip(paths, places, strict=True):
        path.write_text("".join(lines[:place] + lines[place + 1 :]))
    before, *found = reports(*options, *kernel.options, kernel.path, *paths)
    return {place for place, findings in zip(places, found, strict=True) if len(findings) <= len(before)}


def strip_and_fix(kernel: Compiled, lines: list[str], folder: Path) -> tuple[int, bool]:
    """How many waits there are after --fix, and whether the result is clean."""
    stripped, fixed = folder / "stripped.s", folder / "fixed.s"
    # The numbers of an address count the waits inside its sequence, so those stay.
    pieces = ADDRESS.split("".join(lines))
    pieces[::2] = (re.sub(rf"(?m)^{WAIT.pattern}.*\n", "", piece) for piece in pieces[::2])
    stripped.write_text("".join(pieces))
    check("--fix", *kernel.options, stripped, "-o", fixed)
    return len(waits_in(fixed.read_text().splitlines())), check(*kernel.options, fixed).returncode == 0


def print_rates(processor: str, kernels: list[Compiled], folder: Path, shows_misses: bool) -> None:
    texts = {kernel: kernel.path.read_text().splitlines(keepends=True) for kernel in kernels}
    places = [(kernel, place) for kernel, lines in texts.items() for place in waits_in(lines)]
    trials = random.Random(processor).sample(places, TRIALS)
    false_alarms = misses = strict_misses = put_back = unclean = 0
    for kernel, lines in texts.items():
        [findings] = reports(*kernel.options, kernel.path)
        false_alarms += len(findings)
        chosen = [place for each, place in trials if each == kernel]
        misses += len(missed_deletions(kernel, lines, chosen, folder))
        missed = missed_deletions(kernel, lines, chosen, folder, "--strict")
        strict_misses += len(missed)
        for place in sorted(missed) if shows_misses else []:
            print(f"{kernel.path}:{place + 1}: {lines[place].strip()}")
        count, is_clean = strip_and_fix(kernel, lines, folder)
        put_back += count
        unclean += not is_clean
    found = (f"{100 * (TRIALS - count) / TRIALS:.1f}%" for count in (misses, strict_misses))
    cells = [processor, false_alarms, *found, len(places), put_back]
    print("|", " | ".join(map(str, cells)), f"| {unclean} of {len(kernels)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["rates", "speed"])
    parser.add_argument("processors", nargs="*", default=PROCESSORS.split(), help="for rates")
    parser.add_argument("--first-variant", type=int, default=0, help="choose other variants of kernels.cl")
    parser.add_argument("--clang", type=int, choices=[22, 23], default=22, help="the compiler")
    parser.add_argument("--misses", action="store_true", help="list each deletion that --strict does not find")
    arguments = parser.parse_intermixed_args()
    kept = BUILD / "bench/checker"
    kept.mkdir(parents=True, exist_ok=True)
    if arguments.what == "speed":
        print_speed(BUILD / "wavesmith", kept)
        return
    print("| Processor | Findings | Found | With `--strict` | Waits | After `--fix` | Unclean |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for processor in arguments.processors:
            kernels = compiled_for(processor, kept, arguments.first_variant, arguments.clang)
            print_rates(processor, kernels, Path(folder), arguments.misses)


if __name__ == "__main__":
    main()
