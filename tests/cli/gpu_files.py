"""Makes code objects with LLVM, and bundles and fat binaries around them, for the tests of the reading commands."""

import functools
import hashlib
import struct
import tempfile
import zlib
from pathlib import Path

from conftest import ROOT, run_program

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
HOST = "host-x86_64-unknown-linux-gnu-"


@functools.cache
def compiled(kernel, processor, *options, version=22):
    """clang's assembly for one of tests/kernels."""
    fixed = ["-S", "-w", "-O2", "-cl-std=CL2.0", "-nogpulib", "--target=amdgcn-amd-amdhsa", f"-mcpu={processor}"]
    return run_program(f"clang-{version}", *fixed, *options, ROOT / f"tests/kernels/{kernel}.cl", "-o", "-").stdout


@functools.cache
def assembled(source, processor, *options, version=22):
    command = [f"llvm-mc-{version}", "-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-filetype=obj", *options]
    return run_program(*command, stdin=source, binary=True).stdout


@functools.cache
def linked(objects, *options, version=22):
    """`objects` is the bytes of one relocatable object, or a tuple of several."""
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for number, data in enumerate(objects if isinstance(objects, tuple) else [objects]):
            paths.append(put(Path(folder, f"{number}.o"), data))
        run_program(f"ld.lld-{version}", "-shared", *options, *paths, "-o", Path(folder, "out"))
        return Path(folder, "out").read_bytes()


def loadable(source, processor, *options):
    return linked(assembled(source, processor, *options))


def put(path, data):
    Path(path).write_bytes(data.encode() if isinstance(data, str) else data)
    return str(path)


def kernel_source(name, body="s_endpgm", directives=""):
    """A kernel without metadata. `name` is as the source spells it."""
    return f"""
        .text
        .globl {name}
        .p2align 8
        .type {name},@function
        {name}:
        {body}
        .size {name}, .-{name}
        .rodata
        .p2align 6
        .amdhsa_kernel {name}
        .amdhsa_next_free_vgpr 8
        .amdhsa_next_free_sgpr 16
        {directives}
        .end_amdhsa_kernel
    """


def hip_id(target):
    return f"hipv4-amdgcn-amd-amdhsa--{target}"


def bundle(entries):
    """A plain bundle of (id, bytes) pairs, after an empty host entry."""
    entries = [(HOST.encode(), b""), *((name.encode(errors="surrogateescape"), data) for name, data in entries)]
    offset = len(MAGIC) + 8 + sum(24 + len(name) for name, _ in entries)
    table = MAGIC + struct.pack("<Q", len(entries))
    for name, data in entries:
        table += struct.pack("<3Q", offset, len(data), len(name)) + name
        offset += len(data)
    return table + b"".join(data for _, data in entries)


def zlib_bundle(plain, version, claimed_size=None):
    packed = zlib.compress(plain)
    size = len(plain) if claimed_size is None else claimed_size
    sizes = {
        1: lambda: struct.pack("<I", size),
        2: lambda: struct.pack("<2I", 24 + len(packed), size),
        3: lambda: struct.pack("<2Q", 32 + len(packed), size),
    }[version]()
    return b"CCOB" + struct.pack("<2H", version, 0) + sizes + hashlib.md5(plain).digest()[:8] + packed


def fat_binary(path, bundles):
    """A host library whose .hip_fatbin holds the bundles, each on a page of its own, as HIP's linker leaves them."""
    source = '.section .hip_fatbin,"a"\n'
    for number, data in enumerate(bundles):
        source += f'.p2align 12\n.incbin "{put(f"{path}.{number}", data)}"\n.byte 0\n'
    run_program("llvm-mc-22", "-triple=x86_64-linux", "-filetype=obj", "-o", f"{path}.o", stdin=source)
    run_program("ld.lld-22", "-shared", f"{path}.o", "-o", path)
    return path
