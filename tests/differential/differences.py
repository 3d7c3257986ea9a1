"""What it takes for a row of differences.toml, which has the format, to explain a finding."""

import re
from dataclasses import dataclass
from pathlib import Path

import tomllib
from tools import CRASH, ERROR


@dataclass(frozen=True)
class Finding:
    """Two answers that differ. `code` is the input of a disassembly, and None for an assembly of `text`."""

    text: str
    ours: str
    llvm: str
    code: str | None = None

    def __str__(self):
        return f"{self.code or self.text}\tours: {self.ours}\tllvm: {self.llvm}"


def words(code):
    return [int.from_bytes(bytes.fromhex(code[i : i + 8]), "little") for i in range(0, len(code), 8)]


def bit_difference(ours, theirs):
    """As in "0 2000000 +3c00": the words' exclusive or, then those that only ours (+) or the twin's (-) have."""
    ours, theirs = ours.replace("A", "00"), theirs.replace("A", "00")
    if not re.fullmatch("[0-9a-f]+", ours) or not re.fullmatch("[0-9a-f]+", theirs):
        return "none"
    a, b = words(ours), words(theirs)
    common = [f"{x ^ y:x}" for x, y in zip(a, b, strict=False)]
    return " ".join(common + [f"+{x:x}" for x in a[len(b) :]] + [f"-{y:x}" for y in b[len(a) :]])


class Row:
    def __init__(self, why, example, text, llvm, on=".*", error=None, like=None, bits="0( 0)*", prints=None):
        assert [error, like, prints].count(None) == 2, f"a row pins our answer in one way: {why}"
        self.why, self.like, self.prints = why, like, prints
        self.on, self.text, self.llvm, self.bits = map(re.compile, (on, text, llvm, bits))
        self.error = error and re.compile(f"{ERROR}(?:{error})")
        processor, _, self.example = example.partition(": ")
        self.example_target = processor.partition(" ")[::2]

    def covers(self, processor, finding):
        """Whether everything fits but our bytes, for which LLVM has to be asked."""
        if (self.prints is None) != (finding.code is None) or not self.on.fullmatch(processor):
            return False
        if not self.text.search(finding.text) or not self.llvm.match(finding.llvm):
            return False
        if finding.code:
            return not self.prints or rewrite(self.prints, finding.ours) == rewrite(self.prints, finding.llvm)
        return bool(self.error.match(finding.ours)) if self.error else not finding.ours.startswith(ERROR)


def rewrite(steps, text):
    for pattern, replacement in zip(steps[::2], steps[1::2], strict=True):
        text = re.sub(pattern, replacement, text)
    return text


ROWS = [Row(**row) for row in tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["row"]]


def compare_assembly(ours, llvm, texts):
    """Where we refuse only what --allow-truncation takes, our answer is the one with that option."""
    differing = [
        (text, our_code, their_code)
        for text, our_code, their_code in zip(texts, ours.assemble(texts), llvm.assemble(texts), strict=True)
        if their_code not in (our_code, CRASH) and not (our_code.startswith(ERROR) and their_code.startswith(ERROR))
    ]
    truncated = ours.assemble([text for text, _, _ in differing], "--allow-truncation")
    findings = (
        Finding(text, cut_code if our_code.startswith(ERROR) else our_code, their_code)
        for (text, our_code, their_code), cut_code in zip(differing, truncated, strict=True)
    )
    return [finding for finding in findings if finding.ours != finding.llvm]


def explain(ours, llvm, findings, depth=3):
    """For each finding, the first row that explains it, or None. A twin may itself be a finding that a row explains."""
    covering = [[row for row in ROWS if depth and row.covers(llvm.target[0], finding)] for finding in findings]
    twins = list({rewrite(r.like, f.text) for f, rows in zip(findings, covering, strict=True) for r in rows if r.like})
    codes = dict(zip(twins, ours.assemble(twins, "--allow-truncation"), strict=True))
    disputed = compare_assembly(ours, llvm, twins)
    for finding, row in zip(disputed, explain(ours, llvm, disputed, depth - 1) if disputed else [], strict=True):
        codes[finding.text] = codes[finding.text] if row else ERROR

    def holds(row, finding):
        if not row.like:
            return True
        twin = rewrite(row.like, finding.text)
        return twin != finding.text and row.bits.fullmatch(bit_difference(finding.ours, codes[twin]))

    return [next((row for row in rows if holds(row, f)), None) for f, rows in zip(findings, covering, strict=True)]
