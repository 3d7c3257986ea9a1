"""The checker."""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from . import _native
from ._errors import Call, Diagnostic
from ._native import library, read_text, to_bytes, to_text
from ._program import Include, source_options
from ._target import Target, as_target


@dataclass(frozen=True)
class Site:
    """As ws_site."""

    file: str
    line: int
    column: int
    text: str | None
    symbol: str | None
    offset: int
    chain: tuple["Site", ...]  # The lines that expanded or included it, from the inside out.


@dataclass(frozen=True)
class Finding:
    """As ws_finding."""

    name: str
    message: str
    site: Site
    cause: Site | None
    cause_message: str | None
    fix: str | None
    obstacle: str | None


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...]
    unchecked: tuple[str, ...]  # The kinds of check that the processor did not get.


def _line(native: _native.Site, chain: Sequence[Site] = ()) -> Site:
    text, symbol = read_text(native.text), read_text(native.symbol)
    return Site(to_text(native.file), native.line, native.column, text, symbol, native.offset, tuple(chain))


def _site(address: int) -> Site:
    lines = [_native.Site.from_address(address)]
    while lines[-1].parent:
        lines.append(_native.Site.from_address(lines[-1].parent))
    return _line(lines[0], [_line(parent) for parent in lines[1:]])


def _finding(native: _native.Finding) -> Finding:
    return Finding(
        name=to_text(native.name),
        message=to_text(native.message),
        site=_site(native.site),
        cause=_site(native.cause) if native.cause else None,
        cause_message=to_text(native.cause_message) or None,
        fix=to_text(native.fix) or None,
        obstacle=to_text(native.obstacle) or None,
    )


def _flags(redundant: bool, strict: bool) -> int:
    return _native.flags({_native.CHECK_REDUNDANT: redundant, _native.CHECK_STRICT: strict})


def _collect_reports(call: Call, options: _native.AssembleOptions) -> list[Report]:
    reports = []

    def keep(_context: object, pointer: "ctypes._Pointer[_native.Report]") -> None:
        native = pointer.contents
        findings = tuple(_finding(each.contents) for each in native.findings[: native.finding_count])
        reports.append(Report(findings, tuple(map(to_text, native.unchecked[: native.unchecked_count]))))

    options.on_report = _native.ReportCallback(call.guard(keep))
    return reports


def check(
    program: str | bytes,
    target: Target | str | None = None,
    *,
    name: str = "<source>",
    defines: Mapping[str, int] | None = None,
    include: Include | None = None,
    redundant: bool = False,
    strict: bool = False,
    silence: Sequence[str] = (),
) -> list[Diagnostic]:
    """The checker's findings in a source or a code object: each is a named warning, with its notes after it."""
    found: list[Diagnostic] = []
    call, chosen, data = Call(found.append), as_target(target) if target else None, to_bytes(program)
    options = source_options(call, name, chosen, defines, include, silence)
    call.finish(library.ws_check(data, len(data), options, _flags(redundant, strict), ctypes.c_size_t(), None))
    return found


def report(
    program: str | bytes,
    target: Target | str | None = None,
    *,
    name: str = "<source>",
    defines: Mapping[str, int] | None = None,
    include: Include | None = None,
    redundant: bool = False,
    strict: bool = False,
    silence: Sequence[str] = (),
) -> Report:
    """The findings of check(), for a program to read."""
    call, chosen, data = Call(None), as_target(target) if target else None, to_bytes(program)
    options = source_options(call, name, chosen, defines, include, silence)
    reports = _collect_reports(call, options)
    call.finish(library.ws_check(data, len(data), options, _flags(redundant, strict), ctypes.c_size_t(), None))
    return reports[0]


def fix(
    source: str | bytes,
    target: Target | str | None = None,
    *,
    name: str = "<source>",
    defines: Mapping[str, int] | None = None,
    include: Include | None = None,
    strict: bool = False,
    silence: Sequence[str] = (),
) -> tuple[str, Report]:
    """The source with the missing waits and s_nops put in, and a report of the findings that remain."""
    call, chosen, data = Call(None), as_target(target) if target else None, to_bytes(source)
    options = source_options(call, name, chosen, defines, include, silence)
    reports = _collect_reports(call, options)
    fixed = call.output_of(library.ws_check, data, len(data), options, _flags(False, strict), ctypes.c_size_t())
    return to_text(fixed), reports[0]
