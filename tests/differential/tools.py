"""Asks a command that takes llvm-mc's flags about many instructions at once."""

import os
import re
import subprocess
import tempfile

CRASH = "crash"
ERROR = "error: "
ENCODED = re.compile(r"^L(\d+):\s+[^;\n]+; encoding: \[(.*)\]", re.M)
REFUSED = re.compile(r"^<stdin>:(\d+):\d+: (error: .*)", re.M)

# An s_nop that stands between samples, so that output lines up with input however many lines a sample gives.
DIVIDER_BYTES = "[0xbc,0x7a,0x80,0xbf]"
DIVIDER_TEXT = "\ts_nop 0x7abc\n"


def run(command, source):
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1", "LLVM_DISABLE_CRASH_REPORT": "1"}
    # LLVM writes its errors a few bytes at a time, which is slow through a pipe.
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        result = subprocess.run(
            command, input=source, stdout=subprocess.PIPE, stderr=errors, text=True, env=environment
        )
        errors.seek(0)
        result.stderr = errors.read()
    return result


def around_crashes(ask, command, items):
    """`ask` gives None if the command crashes. LLVM does on some inputs, and halving finds them."""
    answers = ask(command, items) if items else []
    if answers is not None:
        return answers
    if len(items) == 1:
        return [CRASH]
    assert "llvm" in command[0], f"{command} crashed"
    half = len(items) // 2
    return around_crashes(ask, command, items[:half]) + around_crashes(ask, command, items[half:])


def try_assembling(command, texts):
    result = run([*command, "-show-encoding"], "".join(f"L{i}: {text}\n" for i, text in enumerate(texts)))
    if result.returncode not in (0, 1):
        return None
    answers = [ERROR] * len(texts)
    for number, code in ENCODED.findall(result.stdout):
        answers[int(number)] = code.replace("0x", "").replace(",", "")
    for number, message in reversed(REFUSED.findall(result.stderr)):
        answers[int(number) - 1] = message
    return answers


def try_disassembling(command, codes):
    lines = (f"[0x{bytes.fromhex(code).hex(',').replace(',', ',0x')}]\n{DIVIDER_BYTES}\n" for code in codes)
    result = run([*command, "-disassemble"], "".join(lines))
    texts = result.stdout.replace("\t.text\n", "").split(DIVIDER_TEXT)[:-1]
    if result.returncode not in (0, 1) or len(texts) != len(codes):
        return None
    return [text.strip() or ERROR for text in texts]


def assemble(command, texts):
    """For each text: its bytes in hexadecimal, ERROR and its first message, or CRASH."""
    return around_crashes(try_assembling, command, texts)


def disassemble(command, codes):
    """For each code: its text, ERROR if it is no instruction, or CRASH."""
    return around_crashes(try_disassembling, command, codes)
