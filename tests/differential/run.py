#!/usr/bin/env python3
"""Compares `wavesmith mc` with llvm-mc-22 on random instructions of every form, for every processor.

Each sample is disassembled by both, and its text, or a mutation of it, is assembled by both. They may differ only where
LLVM crashes, where --allow-truncation gives LLVM's bytes, or as the two lists of differences say.
"""

import argparse
import random
import re
import subprocess
import sys
from collections import Counter
from multiprocessing import Pool
from pathlib import Path

from mutations import mutate
from tools import CRASH, assemble, disassemble

HERE = Path(__file__).resolve().parent
BATCH = 20000
NOT_IN_LLVM = ("gfx940", "gfx941")


def read_differences(path, columns):
    rows = [line.split("\t") for line in path.read_text().splitlines() if line and not line.startswith("#")]
    assert all(len(row) == columns for row in rows), path
    return rows


DIFFERENCES = [(".*", *row[:2]) for row in read_differences(HERE.parent / "llvm-differences.tsv", 3)]
DIFFERENCES += [row[:3] for row in read_differences(HERE / "differences.tsv", 4)]


def targets():
    """Every processor, and from gfx10 on each of its wave sizes and 16-bit syntaxes."""
    description = (HERE.parents[1] / "isa" / "processors.isa").read_text()
    for name, major, minor in re.findall(r"^  (gfx\S+) +(\d+)\.(\d+)", description, re.M):
        version = (int(major), int(minor))
        waves = [""] if version < (10, 0) else ["+wavefrontsize32", "+wavefrontsize64"][: 1 + (version < (12, 5))]
        syntaxes = [""] if version < (11, 0) else [",+real-true16", ",-real-true16"]
        if name not in NOT_IN_LLVM:
            yield from ((name, wave + syntax) for wave in waves for syntax in syntaxes)


def compare_assembly(ours, theirs, texts):
    our_codes, their_codes = assemble(ours, texts), assemble(theirs, texts)
    differing = [row for row in zip(texts, our_codes, their_codes, strict=True) if row[1] != row[2] and row[2] != CRASH]
    truncated = assemble([*ours, "--allow-truncation"], [text for text, _, _ in differing])
    for (text, our_code, their_code), cut_code in zip(differing, truncated, strict=True):
        if our_code or cut_code != their_code:
            yield (
                "bytes" if our_code and their_code else "accepts" if our_code else "refuses",
                text,
                our_code,
                their_code,
            )


def compare_disassembly(ours, theirs, samples):
    # Only legal instructions have a text that both must agree on, and LLVM crashes on many of the others.
    codes = assemble(ours, [text for _, text in samples])
    samples = [(code, text) for (code, text), again in zip(samples, codes, strict=True) if again == code]
    for (code, text), their_text in zip(samples, disassemble(theirs, [code for code, _ in samples]), strict=True):
        if their_text not in (text, CRASH):
            yield "prints" if their_text else "decodes", text, code, their_text


def run_batch(job):
    build, (processor, attributes), seed, count = job
    flags = ["-triple=amdgcn", f"-mcpu={processor}", f"-mattr={attributes}"]
    ours, theirs = [str(build / "wavesmith"), "mc", *flags], ["llvm-mc-22", *flags]
    made = subprocess.check_output(
        [build / "tests" / "samples", processor, attributes, str(seed), str(count)], text=True
    )
    samples = [line.split("\t") for line in made.splitlines()]
    rng = random.Random(seed)
    found = list(
        compare_assembly(ours, theirs, [mutate(rng, text) if rng.random() < 0.5 else text for _, text in samples])
    )
    if not re.match("gfx[67]", processor):
        found += compare_disassembly(ours, theirs, samples)
    excuses = [(kind, re.compile(text)) for kind, cpu, text in DIFFERENCES if re.fullmatch(cpu, processor)]
    unlisted = [f for f in found if not any(re.fullmatch(kind, f[0]) and text.search(f[1]) for kind, text in excuses)]
    return f"{processor} {attributes}", len(samples), len(found) - len(unlisted), unlisted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--count", type=int, default=100000, help="instructions in all; 10000000 is a long run")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="regex on the processor's name")
    parser.add_argument("--show", type=int, default=50, help="findings to print")
    options = parser.parse_args()

    chosen = [target for target in targets() if re.search(options.only, target[0])]
    each = -(-options.count // len(chosen))
    sizes = [min(BATCH, each - start) for start in range(0, each, BATCH)]
    rng = random.Random(options.seed)
    jobs = [(options.build, target, rng.getrandbits(63), size) for size in sizes for target in chosen]
    total = Counter()
    with Pool() as pool:
        for target, count, listed, findings in pool.imap_unordered(run_batch, jobs):
            for finding in findings[: max(0, options.show - total["failed"])]:
                print(target, *finding, sep=" | ", flush=True)
            total.update(instructions=count, listed=listed, failed=len(findings))
    print(f"{total['instructions']} instructions, {total['listed']} listed differences, {total['failed']} others")
    return total["failed"] > 0


if __name__ == "__main__":
    sys.exit(main())
