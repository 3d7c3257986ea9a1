#!/usr/bin/env python3
"""Compares `wavesmith mc` with llvm-mc-22 on random instructions of every form, for every processor.

Each sample is disassembled by both, and its text, a mutation or another spelling of it, is assembled by both. They may
differ only where LLVM crashes, where --allow-truncation gives LLVM's bytes, or as differences.tsv says.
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
from spellings import respell
from tools import CRASH, ERROR, assemble, disassemble

HERE = Path(__file__).resolve().parent
ZERO = "-mattr=+zero-unused-sources"
BATCH = 20000
NOT_IN_LLVM = ("gfx940", "gfx941")


def read_differences():
    lines = (HERE / "differences.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in lines if line and not line.startswith("#")]
    return [(re.compile(kind), re.compile(cpu), re.compile(finding), reason) for kind, cpu, finding, reason in rows]


DIFFERENCES = read_differences()


def listed_reason(processor, kind, finding):
    for kinds, processors, pattern, reason in DIFFERENCES:
        if kinds.fullmatch(kind) and processors.fullmatch(processor) and pattern.search(finding):
            return reason
    return None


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
    differing = [
        (text, our_code, their_code)
        for text, our_code, their_code in zip(texts, assemble(ours, texts), assemble(theirs, texts), strict=True)
        if their_code not in (our_code, CRASH) and not (our_code.startswith(ERROR) and their_code.startswith(ERROR))
    ]
    truncated = assemble([*ours, "--allow-truncation"], [text for text, _, _ in differing])
    for (text, our_code, their_code), cut_code in zip(differing, truncated, strict=True):
        if not our_code.startswith(ERROR):
            yield "accepts" if their_code.startswith(ERROR) else "bytes", text, our_code, their_code
        elif cut_code != their_code:
            yield "refuses", text, our_code, their_code


def prefer_originals(ours, theirs, originals, found):
    """If a text's original gets the same two answers, the change is not the cause, and the original is reported."""
    plain = set(compare_assembly(ours, theirs, [originals[text] for _, text, _, _ in found]))
    return [
        (kind, originals[text] if (kind, originals[text], *answers) in plain else text, *answers)
        for kind, text, *answers in found
    ]


def compare_disassembly(ours, theirs, samples):
    # Only legal instructions have a text that both must agree on, and LLVM crashes on many of the others.
    codes = assemble(ours, [text for _, text in samples])
    samples = [(code, text) for (code, text), again in zip(samples, codes, strict=True) if again == code]
    for (code, text), their_text in zip(samples, disassemble(theirs, [code for code, _ in samples]), strict=True):
        if their_text not in (text, CRASH):
            yield "decodes" if their_text == ERROR else "prints", text, code, their_text


def compare_portable_text(ours, theirs, lister, codes):
    """Where LLVM refuses or changes a text of ours, `dis --llvm-syntax` must print data or another text."""
    listing = subprocess.check_output(lister, input=bytes.fromhex("".join(codes))).decode()
    texts = re.findall(r"^\t([a-z].*)", listing, re.M)
    for text, our_code, their_code in zip(texts, assemble(ours, texts), assemble(theirs, texts), strict=True):
        if our_code != their_code:
            yield "unportable", text, our_code, their_code


def make_samples(build, target, seed, count):
    made = subprocess.check_output(
        [build / "tests" / "samples", target[0], target[1] + ",+zero-unused-sources", str(seed), str(count)], text=True
    )
    return [line.split("\t") for line in made.splitlines()]


def run_batch(job):
    build, target, seed, count = job
    processor, attributes = target
    flags = ["-triple=amdgcn", f"-mcpu={processor}", f"-mattr={attributes}"]
    ours, theirs = [str(build / "wavesmith"), "mc", *flags, ZERO], ["llvm-mc-22", *flags]
    samples = make_samples(build, target, seed, count)
    rng = random.Random(seed)
    changes = rng.choices([mutate, respell, None], [5, 2, 3], k=len(samples))
    # A change to the end of a comment would swallow the lines after it.
    texts = [
        change(rng, text) if change and "/*" not in text else text
        for change, (_, text) in zip(changes, samples, strict=True)
    ]
    originals = {text: sample[1] for text, sample in zip(texts, samples, strict=True)}
    found = prefer_originals(ours, theirs, originals, list(compare_assembly(ours, theirs, texts)))
    lister = [ours[0], "dis", "--raw", "--llvm-syntax", *flags[1:], ZERO, "-"]
    disputed = [code for kind, _, code, _ in found if kind in ("accepts", "bytes") and "A" not in code]
    found += compare_portable_text(ours, theirs, lister, disputed)
    if not re.match("gfx[67]", processor):
        found += compare_disassembly(ours, theirs, samples)
    return target, len(samples), [(kind, "{} ours: {} llvm: {}".format(*parts)) for kind, *parts in found]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--count", type=int, default=100000, help="instructions in all; 10000000 is a long run")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="regex on the processor's name")
    parser.add_argument("--show", type=int, default=50, help="findings to print")
    parser.add_argument("--rows", action="store_true", help="count the findings that each listed difference explains")
    options = parser.parse_args()

    chosen = [target for target in targets() if re.search(options.only, target[0])]
    each = -(-options.count // len(chosen))
    sizes = [min(BATCH, each - start) for start in range(0, each, BATCH)]
    rng = random.Random(options.seed)
    jobs = [(options.build, target, rng.getrandbits(63), size) for size in sizes for target in chosen]
    instructions, others, listed = 0, 0, Counter()
    with Pool() as pool:
        for target, count, findings in pool.imap_unordered(run_batch, jobs):
            instructions += count
            for kind, finding in findings:
                if reason := listed_reason(target[0], kind, finding):
                    listed[reason] += 1
                elif (others := others + 1) <= options.show:
                    print(*target, kind, finding, sep="\t", flush=True)
    if options.rows:
        print("".join(f"{listed[reason]:7} {reason}\n" for *_, reason in DIFFERENCES), end="")
    print(f"{instructions} instructions, {listed.total()} listed differences, {others} others")
    return others > 0


if __name__ == "__main__":
    sys.exit(main())
