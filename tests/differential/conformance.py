#!/usr/bin/env python3
"""Holds tests/llvm-differences.tsv against the conformance vectors, which are LLVM 22's answers.

Every vector that we fail needs a row whose pins fit both answers, and every row needs such a vector.
"""

import argparse
import lzma
import re
import sys
from collections import Counter
from pathlib import Path

from differences import compare_assembly, explain
from tools import ERROR, ROOT, Llvm, Wavesmith

PINS = re.compile(r"ours: (.*?) llvm22: (.*?) because: (.*)")
AS_LLVM23 = "llvm23"


def read_rows():
    lines = (ROOT / "tests" / "llvm-differences.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in lines if line and not line.startswith("#")]
    return [(re.compile(on), re.compile(text), *PINS.fullmatch(rest).groups()) for on, text, rest in rows]


def failures(build, target, vectors):
    """(text, code, ours, LLVM 22's) for each check that fails. The code is None for an assembly."""
    older = Wavesmith(build, (target[0], target[1] + ",+zero-unused-sources"))
    assembled = [(text, ERROR if kind == "reject" else code) for kind, code, text in vectors if kind != "dis"]
    for (text, wanted), got in zip(assembled, older.assemble([text for text, _ in assembled]), strict=True):
        if not got.startswith(wanted) or (wanted != ERROR and got != wanted):
            yield text, None, got, wanted
    decoded = [(text, code) for kind, code, text in vectors if kind in ("both", "dis")]
    for (text, code), got in zip(decoded, older.disassemble([code for _, code in decoded]), strict=True):
        if got != text:
            yield text, code, got, text


def agreeing_with_llvm23(build, target, failed):
    """Those to which LLVM 23 gives our answer, or one that differences.toml explains."""
    ours, llvm = Wavesmith(build, target), Llvm(target)
    findings = compare_assembly(ours, llvm, [text for text, code, _, _ in failed if not code])
    disputed = {f.text for f, row in zip(findings, explain(ours, llvm, findings), strict=True) if not row}
    # compare_assembly() lets pass what only --allow-truncation takes.
    texts = [text for text, code, got, _ in failed if not code and got.startswith(ERROR)]
    disputed |= {text for text, code in zip(texts, llvm.assemble(texts), strict=True) if not code.startswith(ERROR)}
    decoded = [failure for failure in failed if failure[1]]
    answers = llvm.disassemble([code for _, code, _, _ in decoded])
    return {f for f in failed if not f[1] and f[0] not in disputed} | {
        f for f, answer in zip(decoded, answers, strict=True) if answer == f[2] or answer == ERROR
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path, help="the folder of *.tsv.xz files")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()

    rows, used, others = read_rows(), Counter(), 0
    for path in sorted(options.vectors.rglob("*.tsv.xz")):
        header, *lines = lzma.decompress(path.read_bytes()).decode().splitlines()
        flags = dict(flag.split("=", 1) for flag in header.split()[1:])
        target = flags["-mcpu"], flags.get("-mattr", "")
        failed = list(failures(options.build, target, [line.split("\t", 2) for line in lines]))
        agreeing = agreeing_with_llvm23(options.build, target, failed)
        for failure in failed:
            text, _, got, wanted = failure
            for on, pattern, ours, theirs, why in rows:
                is_pinned = failure in agreeing if ours == AS_LLVM23 else re.match(ours, got)
                if on.fullmatch(target[0]) and pattern.search(text) and is_pinned and re.match(theirs, wanted):
                    used[why] += 1
                    break
            else:
                others += 1
                print(" ".join(target), text, f"ours: {got}", f"llvm: {wanted}", sep="\t")
    print("".join(f"{used[why]:7} {why}\n" for *_, why in rows), end="")
    unused = sum(not used[why] for *_, why in rows)
    print(f"{used.total()} listed differences, {others} others, {unused} rows that nothing uses")
    return bool(others or unused)


if __name__ == "__main__":
    sys.exit(main())
