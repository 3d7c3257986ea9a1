"""Sources to code objects."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from . import _native
from ._errors import Call, OnDiagnostic
from ._native import library, to_bytes, to_integer, to_name, to_text
from ._target import Target, as_target

Include = Callable[[str], str | bytes | None]
_OUTPUTS = ("loadable", "relocatable", "raw", "bundle")
_BUILD_IDS = {
    "fast": (_native.BUILD_ID_SIZED, 8),
    "md5": (_native.BUILD_ID_MD5, 0),
    "sha1": (_native.BUILD_ID_SHA1, 0),
    "uuid": (_native.BUILD_ID_UUID, 0),
}


def include_callback(call: Call, include: Include) -> Any:
    text: bytes  # Lives until the next callback, by when the library has copied it.

    def find(_context: object, path: bytes, _includer: bytes, file: "ctypes._Pointer[_native.File]") -> bool:
        nonlocal text
        found = include(to_text(path))
        if found is not None:
            text = to_bytes(found)
            file[0] = _native.file_of(None, text)
        return found is not None

    return _native.IncludeCallback(call.guard(find))


@dataclass(frozen=True)
class SourceOptions:
    """What decides the bytes that a source gives, for assemble() and the checker."""

    target: Target | None
    name: str
    attributes: str
    triple: str
    defines: Mapping[str, int] | None
    include: Include | None
    code_object_version: int
    allow_truncation: bool
    silence: Sequence[str]
    limits: Mapping[str, int] | None
    baseline: str | bytes | None

    def native(self, call: Call) -> _native.AssembleOptions:
        """The result borrows the target's handle, so the caller keeps this object alive."""
        if self.target and self.attributes:
            raise ValueError("give the attributes to Target(), or leave the target to the source")
        silence = [self.silence] if isinstance(self.silence, str) else self.silence
        options = _native.AssembleOptions(
            size=ctypes.sizeof(_native.AssembleOptions),
            name=to_name(self.name),
            target=self.target._handle if self.target else None,
            attributes=to_name(self.attributes),
            triple=to_name(self.triple),
            code_object_version=to_integer(self.code_object_version, 32),
            flags=_native.ALLOW_TRUNCATION if self.allow_truncation else 0,
            definitions=_native.named_values(dict(self.defines or {})),
            definition_count=len(self.defines or {}),
            silenced_warnings=(ctypes.c_char_p * len(silence))(*map(to_name, silence)),
            silenced_warning_count=len(silence),
            on_diagnostic=call.diagnostic_callback(),
        )
        if self.include:
            options.on_include = include_callback(call, self.include)
        for limit, value in (self.limits or {}).items():
            if limit not in _native.LIMITS:
                raise ValueError(f"there is no limit {limit!r}; the limits are {', '.join(_native.LIMITS)}")
            setattr(options, f"max_{limit}", to_integer(value, 64))
        if self.baseline is not None:
            options.baseline_bytes = to_bytes(self.baseline)  # Keeps them alive.
            options.baseline = ctypes.pointer(_native.file_of(None, options.baseline_bytes))
        return options


def assemble(
    source: str | bytes | Mapping[str, str | bytes],
    target: Target | str | None = None,
    *,
    output: Literal["loadable", "relocatable", "raw", "bundle"] = "loadable",
    name: str = "<source>",
    attributes: str = "",
    triple: str = "amdgcn-amd-amdhsa",
    defines: Mapping[str, int] | None = None,
    include: Include | None = None,
    code_object_version: int = 0,
    debug_lines: bool = False,
    allow_truncation: bool = False,
    allow_undefined: bool = False,
    build_id: Literal["fast", "md5", "sha1", "uuid"] | bytes = b"",
    check: bool = False,
    baseline: str | bytes | None = None,
    silence: Sequence[str] = (),
    limits: Mapping[str, int] | None = None,
    on_diagnostic: OnDiagnostic = None,
) -> bytes:
    """Source to a code object. Raises Error if the source is wrong, or with `check` if the checker has findings.

    A mapping gives several sources and relocatable objects by name, which are linked. `target` may be left out if the
    source has .amdgcn_target. `include` gives the contents for a path in .include or .incbin, or None; without it,
    both are errors. `silence` names warnings to turn off.
    """
    if output not in _OUTPUTS:
        raise ValueError(f"output is {output!r}, but must be one of {', '.join(_OUTPUTS)}")
    call, chosen = Call(on_diagnostic), as_target(target) if target else None
    options = SourceOptions(
        chosen,
        name,
        attributes,
        triple,
        defines,
        include,
        code_object_version,
        allow_truncation,
        silence,
        limits,
        baseline,
    ).native(call)
    options.output = _OUTPUTS.index(output)
    options.flags |= _native.flags(
        {_native.ALLOW_UNDEFINED: allow_undefined, _native.DEBUG_LINES: debug_lines, _native.REQUIRE_CLEAN: check}
    )
    if not isinstance(build_id, str):
        options.build_id, options.build_id_size = to_bytes(build_id), len(to_bytes(build_id))
    elif build_id in _BUILD_IDS:
        options.build_id_kind, options.build_id_size = _BUILD_IDS[build_id]
    else:
        raise ValueError(f"build_id is {build_id!r}, but must be bytes or one of {', '.join(_BUILD_IDS)}")

    named = source if isinstance(source, Mapping) else {name: source}
    inputs = [(to_name(each), to_bytes(contents)) for each, contents in named.items()]
    files = (_native.File * len(inputs))(*(_native.file_of(*each) for each in inputs))
    return call.output_of(library.ws_assemble_files, files, len(files), options)
