"""A caller of the library can set each limit, and no file is read unless it asks for that."""

from pathlib import Path

import pytest

import wavesmith as ws


@pytest.mark.parametrize(
    ("limit", "source"),
    [
        ("expression_depth", ".long (((1)))"),
        ("macro_depth", ".rept 1\n.rept 1\n.rept 1\n.long 1\n.endr\n.endr\n.endr"),
        ("expansion_size", ".rept 1\n.long 1\n.endr"),
        ("section_size", ".long 1"),
        ("alignment", ".p2align 2\n.long 1"),
    ],
)
def test_a_lowered_limit_refuses_what_the_default_takes(limit, source):
    assert b"\1\0\0\0" in ws.assemble(source, "gfx942")
    with pytest.raises(ws.Error, match=f"--max-{limit.replace('_', '-')} raises it"):
        ws.assemble(source, "gfx942", limits={limit: 2})


def test_errors_stop_at_the_callers_limit():
    with pytest.raises(ws.Error, match="stopping at the limit of 2 errors"):
        ws.assemble(".err\n" * 3, "gfx942", limits={"errors": 2})


@pytest.mark.parametrize("directive", [".include", ".incbin"])
def test_no_file_is_read_by_default(directive):
    Path("a.inc").write_text("s_endpgm")
    with pytest.raises(ws.Error, match="turned off"):
        ws.assemble(f'{directive} "a.inc"', "gfx942")
