"""Whole programs: source to code objects, and back."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from . import _native
from ._errors import Call, Diagnostic
from ._native import library, to_bytes, to_integer, to_name, to_text
from ._target import Target, as_target

OnDiagnostic = Callable[[Diagnostic], None] | None
_OUTPUTS = ("loadable", "relocatable", "raw")


def _flags(*bits: bool) -> int:
    return sum(1 << place for place, is_set in enumerate(bits) if is_set)


def _take(buffer: _native.Buffer) -> bytes:
    try:
        return _native.read_bytes(buffer.data, buffer.size)
    finally:
        library.ws_buffer_free(buffer)


def _include_callback(call: Call, include: Callable[[str], str | bytes | None]) -> Any:
    text: bytes  # Lives until the next callback, by when the library has copied it.

    def find(_context: object, path: bytes, _includer: bytes, file: "ctypes._Pointer[_native.File]") -> bool:
        nonlocal text
        found = include(to_text(path))
        if found is not None:
            text = to_bytes(found)
            file.contents.data, file.contents.size = ctypes.cast(ctypes.c_char_p(text), ctypes.c_void_p), len(text)
        return found is not None

    return _native.IncludeCallback(call.guard(find))


def _source_options(
    call: Call,
    name: str,
    target: Target | None,
    defines: Mapping[str, int] | None,
    include: Callable[[str], str | bytes | None] | None,
    silence: Sequence[str],
) -> _native.AssembleOptions:
    """The options borrow the target's handle, so the caller keeps the target alive."""
    options = _native.AssembleOptions(
        size=ctypes.sizeof(_native.AssembleOptions),
        name=to_name(name),
        target=target._handle if target else None,
        definitions=_native.named_values(dict(defines or {})),
        definition_count=len(defines or {}),
        silenced_warnings=(ctypes.c_char_p * len(silence))(*map(to_name, silence)),
        silenced_warning_count=len(silence),
        on_diagnostic=call.diagnostic_callback(),
    )
    if include:
        options.on_include = _include_callback(call, include)
    return options


def assemble(
    source: str | bytes,
    target: Target | str | None = None,
    *,
    output: Literal["loadable", "relocatable", "raw"] = "loadable",
    name: str = "<source>",
    attributes: str = "",
    defines: Mapping[str, int] | None = None,
    include: Callable[[str], str | bytes | None] | None = None,
    code_object_version: int = 0,
    debug_lines: bool = False,
    allow_truncation: bool = False,
    allow_undefined: bool = False,
    silence: Sequence[str] = (),
    limits: Mapping[str, int] | None = None,
    on_diagnostic: OnDiagnostic = None,
) -> bytes:
    """Source to a code object. Raises Error if the source is wrong.

    `target` may be left out if the source has .amdgcn_target. `include` gives the contents for a path in .include or
    .incbin, or None; without it, both are errors. `silence` names warnings to turn off.
    """
    if output not in _OUTPUTS:
        raise ValueError(f"output is {output!r}, but must be one of {', '.join(_OUTPUTS)}")
    if target and attributes:
        raise ValueError("give the attributes to Target(), or leave the target to the source")
    call, chosen = Call(on_diagnostic), as_target(target) if target else None
    options = _source_options(call, name, chosen, defines, include, silence)
    options.attributes = to_name(attributes)
    options.output = _OUTPUTS.index(output)
    options.code_object_version = to_integer(code_object_version, 32)
    options.flags = _flags(allow_truncation, allow_undefined, debug_lines)
    for limit, value in (limits or {}).items():
        if limit not in _native.LIMITS:
            raise ValueError(f"there is no limit {limit!r}; the limits are {', '.join(_native.LIMITS)}")
        setattr(options, f"max_{limit}", to_integer(value, 64))

    text, buffer = to_bytes(source), _native.Buffer()
    status = library.ws_assemble(text, len(text), options, buffer)
    code_object = _take(buffer)
    call.finish(status)
    return code_object


def check(
    program: str | bytes,
    target: Target | str | None = None,
    *,
    name: str = "<source>",
    defines: Mapping[str, int] | None = None,
    include: Callable[[str], str | bytes | None] | None = None,
    redundant: bool = False,
    strict: bool = False,
    silence: Sequence[str] = (),
) -> list[Diagnostic]:
    """The checker's findings in a source or a code object: each is a named warning, with its notes after it."""
    found: list[Diagnostic] = []
    call, chosen, data = Call(found.append), as_target(target) if target else None, to_bytes(program)
    options = _source_options(call, name, chosen, defines, include, silence)
    call.finish(library.ws_check(data, len(data), options, _flags(redundant, strict), ctypes.c_size_t(), None))
    return found


def read_options(call: Call, name: str, target: Target | None = None) -> _native.ReadOptions:
    size, handle = ctypes.sizeof(_native.ReadOptions), target._handle if target else None
    return _native.ReadOptions(size, to_name(name), handle, on_diagnostic=call.diagnostic_callback())


def disassemble(
    data: bytes,
    target: Target | str | None = None,
    *,
    raw: bool = False,
    llvm_syntax: bool = False,
    name: str = "<input>",
    on_diagnostic: OnDiagnostic = None,
) -> str:
    """A code object, or with `raw` the bare code of `target`, to source that assembles to the same."""
    call, chosen, buffer = Call(on_diagnostic), as_target(target) if target else None, _native.Buffer()
    options, data = read_options(call, name, chosen), to_bytes(data)
    options.flags = _flags(raw, llvm_syntax)
    status = library.ws_disassemble(data, len(data), options, buffer)
    source = _take(buffer)
    call.finish(status)
    return to_text(source)


def extract(data: bytes, *, name: str = "<input>", max_decompressed_size: int = 0) -> list[tuple[str, bytes]]:
    """The id and the bytes of each GPU file in an offload bundle, or in a host file with a HIP fat binary."""
    call, members = Call(None), []

    def keep(_context: object, file: "ctypes._Pointer[_native.File]") -> bool:
        members.append((to_text(file.contents.name), _native.read_bytes(file.contents.data, file.contents.size)))
        return True

    options, data = read_options(call, name), to_bytes(data)
    options.max_decompressed_size = to_integer(max_decompressed_size, 64)
    call.finish(library.ws_extract(data, len(data), options, _native.MemberCallback(call.guard(keep))))
    return members
