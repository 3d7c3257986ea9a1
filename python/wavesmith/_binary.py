"""Code objects to text, and containers to and from their members."""

import ctypes
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _native
from ._errors import Call, OnDiagnostic
from ._native import library, to_bytes, to_integer, to_name, to_text
from ._program import Include, include_callback
from ._target import Target, as_target


def read_options(call: Call, name: str, target: Target | None = None, kernel: str | None = None) -> _native.ReadOptions:
    """The options borrow the target's handle, so the caller keeps the target alive."""
    return _native.ReadOptions(
        size=ctypes.sizeof(_native.ReadOptions),
        name=to_name(name),
        target=target._handle if target else None,
        kernel=None if kernel is None else to_name(kernel),
        on_diagnostic=call.diagnostic_callback(),
    )


def disassemble(
    data: bytes,
    target: Target | str | None = None,
    *,
    raw: bool = False,
    llvm_syntax: bool = False,
    comments: bool = True,
    kernel: str | None = None,
    threads: int = 1,
    name: str = "<input>",
    on_diagnostic: OnDiagnostic = None,
) -> str:
    """A code object, or with `raw` the bare code of `target`, to source that assembles to the same."""
    call, chosen, data = Call(on_diagnostic), as_target(target) if target else None, to_bytes(data)
    options = read_options(call, name, chosen, kernel)
    options.flags = _native.flags(
        {_native.RAW_CODE: raw, _native.LLVM_SYNTAX: llvm_syntax, _native.NO_COMMENTS: not comments}
    )
    options.thread_count = to_integer(threads, 16)
    return to_text(call.output_of(library.ws_disassemble, data, len(data), options))


def dump(
    data: bytes,
    target: Target | str | None = None,
    *,
    code: bool = True,
    sections: bool = False,
    symbols: bool = False,
    relocations: bool = False,
    labels: bool = False,
    demangle: bool = False,
    contents: bool = False,
    lines: bool = False,
    source: Include | None = None,
    start_address: int = 0,
    stop_address: int = 0,
    threads: int = 1,
    name: str = "<input>",
) -> str:
    """A code object to the text of llvm-objdump. `source` gives the text of a file that its debug lines name."""
    call, chosen, data = Call(None), as_target(target) if target else None, to_bytes(data)
    options = read_options(call, name, chosen)
    options.flags = _native.flags(
        {
            _native.DUMP_CODE: code,
            _native.DUMP_SECTIONS: sections,
            _native.DUMP_SYMBOLS: symbols,
            _native.DUMP_RELOCATIONS: relocations,
            _native.DUMP_LABELS: labels,
            _native.DUMP_DEMANGLED: demangle,
            _native.DUMP_CONTENTS: contents,
            _native.DUMP_LINES: lines,
            _native.DUMP_SOURCE: source is not None,
        }
    )
    options.start_address, options.stop_address = to_integer(start_address, 64), to_integer(stop_address, 64)
    if source:
        options.on_include = include_callback(call, source)
    options.thread_count = to_integer(threads, 16)
    return to_text(call.output_of(library.ws_dump, data, len(data), options))


def graph(data: bytes, kernel: str | None = None, *, name: str = "<input>") -> str:
    """A Graphviz graph of the control flow of each kernel that `kernel` chooses."""
    call, data = Call(None), to_bytes(data)
    return to_text(call.output_of(library.ws_graph, data, len(data), read_options(call, name, None, kernel)))


class Member(NamedTuple):
    id: str
    name: str  # For messages.
    data: bytes


def members(
    data: bytes,
    target: Target | None,
    *,
    name: str,
    kernel: str | None = None,
    flags: int = 0,
    max_decompressed_size: int = 0,
) -> list[Member]:
    call = Call(None)
    found = []

    def keep(_context: object, pointers: Any, count: int) -> bool:
        for member in (pointer.contents for pointer in pointers[:count]):
            contents = _native.read_bytes(member.file.data, member.file.size)
            found.append(Member(_native.read_text(member.id) or "", to_text(member.file.name), contents))
        return True

    options = read_options(call, name, target, kernel)
    options.flags = flags
    options.max_decompressed_size = to_integer(max_decompressed_size, 64)
    call.finish(library.ws_select(data, len(data), options, _native.SelectionCallback(call.guard(keep))))
    return found


def extract(
    data: bytes,
    target: Target | str | None = None,
    *,
    kernel: str | None = None,
    name: str = "<input>",
    max_decompressed_size: int = 0,
) -> list[tuple[str, bytes]]:
    """The id and the bytes of each GPU file in an offload bundle, or in a host file with a HIP fat binary.

    With `target` or `kernel`, only those that fit. Raises Error if there are none.
    """
    chosen = as_target(target) if target else None
    found = members(
        to_bytes(data),
        chosen,
        name=name,
        kernel=kernel,
        flags=_native.ANY_MEMBER,
        max_decompressed_size=max_decompressed_size,
    )
    return [(member.id, member.data) for member in found]


def bundle(entries: Mapping[str, bytes] | Iterable[bytes], *, compress: bool = False, alignment: int = 4096) -> bytes:
    """An offload bundle of code objects, after the empty entry of the host; or of just the files in a mapping from ids.

    Raises Error if two ids are the same or conflict.
    """
    inputs: list[tuple[bytes | None, bytes]]
    if isinstance(entries, Mapping):
        inputs = [(to_name(name), to_bytes(data)) for name, data in entries.items()]
    else:
        inputs = [(b"host-x86_64-unknown-linux-gnu-", b""), *((None, to_bytes(data)) for data in entries)]
    call = Call(None)
    options = _native.BundleOptions(
        size=ctypes.sizeof(_native.BundleOptions),
        on_diagnostic=call.diagnostic_callback(),
        alignment=to_integer(alignment, 64),
        compressed_version=3 if compress else 0,
    )
    files = (_native.File * len(inputs))(*(_native.file_of(*each) for each in inputs))
    return call.output_of(library.ws_bundle, files, len(files), options)
