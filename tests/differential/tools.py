"""Asks `wavesmith mc` and LLVM 23 about many instructions at once.

An answer is bytes in hexadecimal, a text, ERROR with a message, or CRASH. A target is a processor and its -mattr.
"""

import ctypes
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LLVM23 = Path(os.environ.get("WAVESMITH_LLVM23", ROOT / "build-llvm23"))
CLANG23 = LLVM23 / "bin" / "clang-23"

CRASH = "crash"
ERROR = "error: "
ENCODED = re.compile(r"^L(\d+):.*\n(?:\s*;.*\n)*\t[^;\n]+; encoding: \[(.*)\]", re.M)
REFUSED = re.compile(r"^<stdin>:(\d+):\d+: (error: .*)", re.M)


def run(command, source):
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1", "LLVM_DISABLE_CRASH_REPORT": "1"}
    # LLVM writes its errors a few bytes at a time, which is slow through a pipe.
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        result = subprocess.run(
            command, input=source, stdout=subprocess.PIPE, stderr=errors, text=True, errors="replace", env=environment
        )
        errors.seek(0)
        result.stderr = errors.read()
    return result


def assemble(command, texts):
    if not texts:
        return []
    result = run([*command, "-show-encoding"], "".join(f"L{i}: {text}\n" for i, text in enumerate(texts)))
    refused = REFUSED.findall(result.stderr)
    if result.returncode not in (0, 1):
        assert command[0] == CLANG23, f"{command} crashed"
        if len(texts) == 1:
            return [CRASH]
        # The line that it crashed on comes soon after the last error.
        last = int(refused[-1][0]) if refused else 0
        cuts = [0, last, last + 16] if last and len(texts) > 32 else [0, len(texts) // 2]
        if last >= len(texts):
            cuts = [0, last - 1]
        parts = (texts[start:end] for start, end in zip(cuts, [*cuts[1:], len(texts)], strict=True))
        return [answer for part in parts for answer in assemble(command, part)]
    answers = [ERROR] * len(texts)
    for number, code in ENCODED.findall(result.stdout):
        answers[int(number)] = code.replace("0x", "").replace(",", "")
    for number, message in reversed(refused):
        answers[int(number) - 1] = message
    return answers


class Wavesmith:
    def __init__(self, build, target):
        self.program = build / "wavesmith"
        self.flags = [f"-mcpu={target[0]}", f"-mattr={target[1]}"]

    def assemble(self, texts, *options):
        return assemble([self.program, "mc", "-triple=amdgcn", *self.flags, *options], texts)

    def disassemble(self, codes):
        # The divider makes output line up with input, however many lines a code gives.
        divider = self.assemble(["s_nop 0x7abc"])[0]
        source = "".join(
            f"[0x{bytes.fromhex(c).hex(',').replace(',', ',0x')}]\n" for code in codes for c in (code, divider)
        )
        result = run([self.program, "mc", "-triple=amdgcn", *self.flags, "-disassemble"], source)
        texts = result.stdout.replace("\t.text\n", "").split("\ts_nop 0x7abc\n")[:-1]
        assert result.returncode in (0, 1) and len(texts) == len(codes), result.stderr[-500:]
        return [text.strip() or ERROR for text in texts]

    def portable_texts(self, codes):
        """The instructions that `dis --llvm-syntax` does not print as data."""
        command = [self.program, "dis", "--raw", "--llvm-syntax", *self.flags, "-mattr=-zero-unused-sources", "-"]
        listing = subprocess.check_output(command, input=bytes.fromhex("".join(codes))).decode()
        return re.findall(r"^\t([a-z].*)", listing, re.M)


class Llvm:
    def __init__(self, target):
        self.target = target

    def assemble(self, texts):
        features = [word for name in self.target[1].split(",") if name for word in ("-target-feature", name)]
        command = [CLANG23, "-cc1as", "-triple", "amdgcn", "-target-cpu", self.target[0], *features, "-filetype", "asm"]
        return assemble(command, texts)

    def disassemble(self, codes):
        """The library runs in a child, this file as a program, which may crash."""
        texts = []
        while len(texts) < len(codes):
            result = run([sys.executable, "-S", __file__, *self.target], "\n".join(codes[len(texts) :]))
            assert result.returncode <= 0, result.stderr
            texts += result.stdout.splitlines() + [CRASH] * (result.returncode != 0)
        return texts


def disassemble_lines(processor, attributes):
    llvm = ctypes.CDLL(str(LLVM23 / "lib" / "libLLVM-23.so"))
    for part in "TargetInfo", "TargetMC", "Disassembler":
        getattr(llvm, f"LLVMInitializeAMDGPU{part}")()
    llvm.LLVMCreateDisasmCPUFeatures.restype = ctypes.c_void_p
    context = llvm.LLVMCreateDisasmCPUFeatures(b"amdgcn", processor.encode(), attributes.encode(), None, 0, None, None)
    decode = llvm.LLVMDisasmInstruction
    decode.argtypes = [ctypes.c_void_p, ctypes.c_char_p, *[ctypes.c_uint64] * 2, ctypes.c_char_p, ctypes.c_size_t]
    text = ctypes.create_string_buffer(1024)
    for line in sys.stdin:
        code = bytes.fromhex(line)
        size = decode(context, code, len(code), 0, text, len(text))
        os.write(1, (text.value.strip().replace(b"\n", b" ") if size else ERROR.encode()) + b"\n")


if __name__ == "__main__":
    disassemble_lines(*sys.argv[1:])
