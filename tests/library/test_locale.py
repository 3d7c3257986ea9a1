"""The host program's locale changes no result. Turkish has both a decimal comma and an I whose small form is no i."""

import locale
from pathlib import Path

import pytest

import wavesmith as ws

SOURCE = """
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.IF 1
v_mov_b32 v0, 1.5
.ENDIF
.float 2.5
.amdgpu_metadata
{amdhsa.version: [1, 2], amdhsa.kernels: [], scale: 0.25}
.end_amdgpu_metadata
"""


@pytest.fixture
def use_turkish(run, monkeypatch):
    run("localedef", "-i", "tr_TR", "-f", "ISO-8859-9", Path("made-here").absolute())
    monkeypatch.setenv("LOCPATH", str(Path.cwd()))
    before = locale.setlocale(locale.LC_ALL)
    yield lambda: locale.setlocale(locale.LC_ALL, "made-here")
    monkeypatch.undo()
    locale.setlocale(locale.LC_ALL, before)


def test_numbers_and_letters_keep_their_meaning(use_turkish):
    code = ws.assemble(SOURCE)
    source = ws.disassemble(code)
    use_turkish()
    assert locale.localeconv()["decimal_point"] == ","
    assert ws.assemble(SOURCE) == code
    assert ws.disassemble(code) == source
