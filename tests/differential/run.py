#!/usr/bin/env python3
"""Compares `wavesmith mc` with LLVM 23 on random instructions of every form, for every processor.

Each sample is disassembled by both, and its text, a mutation or another spelling of it, is assembled by both. Some
samples get bits flipped and take their text from LLVM, which finds the instructions that only LLVM has. The two may
differ only where LLVM crashes, where --allow-truncation gives LLVM's bytes, or as differences.toml says.
"""

import argparse
import random
import re
import subprocess
import sys
from collections import Counter
from multiprocessing import Pool
from pathlib import Path

from differences import ROWS, Finding, compare_assembly, explain
from mutations import flip_bits, mutate
from spellings import respell
from tools import CLANG23, CRASH, ERROR, ROOT, Llvm, Wavesmith

BATCH = 20000
NOT_IN_LLVM = ("gfx940", "gfx941", "gfx1250-strict")
SKIPPED = 77


def targets():
    """Every processor, and from gfx10 on each of its wave sizes and 16-bit syntaxes."""
    description = (ROOT / "isa" / "processors.isa").read_text()
    for name, major, minor in re.findall(r"^  (gfx\S+) +(\d+)\.(\d+)", description, re.M):
        version = (int(major), int(minor))
        waves = [""] if version < (10, 0) else ["+wavefrontsize32", "+wavefrontsize64"][: 1 + (version != (12, 5))]
        syntaxes = [""] if version < (11, 0) else [",+real-true16", ",-real-true16"]
        if name not in NOT_IN_LLVM:
            yield from ((name, wave + syntax) for wave in waves for syntax in syntaxes)


def compare_disassembly(ours, llvm, samples):
    """Only legal instructions have a text that both must agree on, and LLVM crashes on many of the others."""
    codes = ours.assemble([text for _, text in samples])
    samples = [(code, text) for (code, text), again in zip(samples, codes, strict=True) if again == code]
    answers = llvm.disassemble([code for code, _ in samples])
    pairs = zip(samples, answers, strict=True)
    return [Finding(text, text, answer, code) for (code, text), answer in pairs if answer not in (text, CRASH)]


def prefer_originals(ours, llvm, originals, findings):
    """If a text's original gets the same answers, the change is not the cause, and the original is reported."""
    plain = {f.text: f for f in compare_assembly(ours, llvm, [originals[f.text] for f in findings])}
    for finding in findings:
        original = plain.get(originals[finding.text], finding)
        both_refused = original.llvm.startswith(ERROR) and finding.llvm.startswith(ERROR)
        yield original if original.ours == finding.ours and (both_refused or original.llvm == finding.llvm) else finding


def compare(ours, llvm, texts, originals, samples):
    """Findings, and the row that explains each."""
    decoded = compare_disassembly(ours, llvm, samples)
    assembled = compare_assembly(ours, llvm, texts)
    findings = decoded + list(prefer_originals(ours, llvm, dict(zip(texts, originals, strict=True)), assembled))
    # Where LLVM prints another text, its assembler has to vouch for ours.
    findings += compare_assembly(ours, llvm, [finding.text for finding in decoded])
    rows = explain(ours, llvm, findings)
    # `dis --llvm-syntax` must print data or another text for these.
    disputed = [f.ours for f in findings if not f.code and re.fullmatch("[0-9a-f]+", f.ours)]
    unportable = [
        f for f in compare_assembly(ours, llvm, ours.portable_texts(disputed)) if not f.ours.startswith(ERROR)
    ]
    unportable = [Finding(f"(--llvm-syntax) {f.text}", f.ours, f.llvm) for f in unportable]
    return [*zip(findings, rows, strict=True), *((finding, None) for finding in unportable)]


def run_batch(job):
    build, target, seed, count = job
    ours, llvm = Wavesmith(build, target), Llvm(target)
    made = subprocess.check_output([build / "tests" / "samples", *target, str(seed), str(count)], text=True)
    samples = [line.split("\t") for line in made.splitlines()]
    rng = random.Random(seed)
    can_decode = not re.match("gfx[67]", target[0])
    changes = rng.choices([mutate, respell, flip_bits, None], [10, 4, 2 * can_decode, 4], k=len(samples))
    flipped = [flip_bits(rng, code) for change, (code, _) in zip(changes, samples, strict=True) if change is flip_bits]
    their_texts = iter(llvm.disassemble(flipped))
    texts = []
    for change, (_, text) in zip(changes, samples, strict=True):
        if change is flip_bits:
            theirs = next(their_texts).partition(" ;")[0]
            texts.append(text if theirs in (ERROR, CRASH) or "/*" in theirs else theirs)
        else:
            # A change to the end of a comment would swallow the lines after it.
            texts.append(change(rng, text) if change and "/*" not in text else text)
    found = compare(ours, llvm, texts, [text for _, text in samples], samples if can_decode else [])
    return target, len(samples), [(str(finding), row and row.why) for finding, row in found]


def check_examples(build):
    """The rows that do not explain their own example, and so are stale."""
    for target in sorted({row.example_target for row in ROWS}):
        ours, rows = Wavesmith(build, target), [row for row in ROWS if row.example_target == target]
        texts = [row.example for row in rows]
        printed = [row.example for row in rows if row.prints is not None]
        found = compare(ours, Llvm(target), texts, texts, list(zip(ours.assemble(printed), printed, strict=True)))
        yield from (row for row in rows if not any(by is row and f.text == row.example for f, by in found))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--count", type=int, default=100000, help="instructions in all; 10000000 is a long run")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="regex on the processor's name and its attributes")
    parser.add_argument("--jobs", type=int, help="processes; the default is one for each core")
    parser.add_argument("--show", type=int, default=50, help="findings to print")
    parser.add_argument("--rows", action="store_true", help="count the findings that each listed difference explains")
    options = parser.parse_args()
    if not CLANG23.exists():
        print("clang23 is missing: run scripts/install-llvm23")
        return SKIPPED

    stale = [] if options.only else list(check_examples(options.build))
    print("".join(f"This row does not explain its example: {row.why}\n" for row in stale), end="")
    chosen = [target for target in targets() if re.search(options.only, " ".join(target))]
    each = -(-options.count // len(chosen))
    sizes = [min(BATCH, each - start) for start in range(0, each, BATCH)]
    rng = random.Random(options.seed)
    jobs = [(options.build, target, rng.getrandbits(63), size) for size in sizes for target in chosen]
    instructions, others, listed = 0, 0, Counter()
    with Pool(options.jobs) as pool:
        for target, count, findings in pool.imap_unordered(run_batch, jobs):
            instructions += count
            for finding, why in findings:
                if why:
                    listed[why] += 1
                elif (others := others + 1) <= options.show:
                    print(" ".join(target), finding, sep="\t", flush=True)
    if options.rows:
        print("".join(f"{listed[row.why]:7} {row.why}\n" for row in ROWS), end="")
    print(f"{instructions} instructions, {listed.total()} listed differences, {others} others")
    return bool(others or stale)


if __name__ == "__main__":
    sys.exit(main())
