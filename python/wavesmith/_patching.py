"""Putting patched code back into its container, and comparing two containers."""

import ctypes

from . import _native
from ._binary import read_options
from ._errors import Call, OnDiagnostic
from ._native import library, to_bytes, to_integer, to_name, to_text
from ._target import Target, as_target


def replace(
    data: bytes,
    patched: bytes,
    target: Target | str | None = None,
    *,
    bundle: int | None = None,
    everywhere: bool = False,
    force: bool = False,
    name: str = "<input>",
    max_decompressed_size: int = 0,
    on_diagnostic: OnDiagnostic = None,
) -> bytes:
    """A copy of a code object, bundle, library or program, with the kernels of the code object `patched` in it.

    `target` and `bundle` choose among several code objects that have those kernels, and `everywhere` takes them all.
    Raises Error for another target or changed arguments, unless `force` is set.
    """
    call, chosen = Call(on_diagnostic), as_target(target) if target else None
    data, patched = to_bytes(data), to_bytes(patched)
    options = _native.ReplaceOptions(
        size=ctypes.sizeof(_native.ReplaceOptions),
        target=chosen._handle if chosen else None,
        bundle=None if bundle is None else ctypes.pointer(ctypes.c_size_t(to_integer(bundle, 63))),
        flags=_native.flags({_native.REPLACE_ALL: everywhere, _native.REPLACE_FORCED: force}),
        on_diagnostic=call.diagnostic_callback(),
        max_decompressed_size=to_integer(max_decompressed_size, 64),
    )
    files = _native.file_of(to_name(name), data), _native.file_of(None, patched)
    return call.output_of(library.ws_replace, *files, options)


def diff(
    a: bytes,
    b: bytes,
    target: Target | str | None = None,
    *,
    kernel: str | None = None,
    brief: bool = False,
    names: tuple[str, str] = ("a", "b"),
    max_decompressed_size: int = 0,
) -> str:
    """How two code objects, bundles or libraries differ, kernel by kernel. It is empty if they do not."""
    call, chosen, a, b = Call(None), as_target(target) if target else None, to_bytes(a), to_bytes(b)
    options = read_options(call, "", chosen, kernel)
    options.flags = _native.flags({_native.DIFF_BRIEF: brief})
    options.max_decompressed_size = to_integer(max_decompressed_size, 64)
    files = _native.file_of(to_name(names[0]), a), _native.file_of(to_name(names[1]), b)
    return to_text(call.output_of(library.ws_diff, *files, options))
