#!/usr/bin/env python3
"""Puts an instruction after each memory load of a code object.

    patch.py saxpy.hsaco patched.hsaco 's_wait_loadcnt 0'

If a kernel's wrong results go away when every load is waited for at once, it lacks a wait. The patch is made in the
disassembly, where branches and addresses are symbolic, so all that comes after a new instruction moves safely.
"""

import argparse
import sys
from pathlib import Path

import wavesmith


def is_load(line: str, target: wavesmith.Target) -> bool:
    try:
        return wavesmith.Trait.LOADS in wavesmith.Instruction.parse(line, target).traits
    except wavesmith.Error:
        return False  # A label, a directive, or an instruction that names a symbol.


def patch(code_object: wavesmith.CodeObject, insertion: str) -> bytes:
    lines = []
    for line in code_object.disassemble().split("\n"):
        lines.append(line)
        if is_load(line, code_object.target):
            lines.append(insertion)
    return wavesmith.assemble("\n".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("instruction")
    arguments = parser.parse_args()
    try:
        before = wavesmith.CodeObject(arguments.input.read_bytes(), name=str(arguments.input))
        after = wavesmith.CodeObject(patch(before, arguments.instruction))
        arguments.output.write_bytes(bytes(after))
    except (wavesmith.Error, OSError) as error:
        sys.exit(str(error))
    for name, kernel in after.kernels.items():
        print(f"{name!r}: {len(before.kernels[name].code)} bytes became {len(kernel.code)}")


if __name__ == "__main__":
    main()
