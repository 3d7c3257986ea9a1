"""`replace` and `diff` through the Python package."""

import pytest

import wavesmith as ws


@pytest.fixture
def objects(root):
    old = ws.assemble((root / "examples/saxpy.s").read_text())
    return old, ws.assemble(ws.disassemble(old).replace("\ts_endpgm", "\ts_nop 1\n\ts_endpgm"))


def test_replace_and_diff(objects):
    old, patched = objects
    shipped = ws.bundle([old], compress=True)
    new = ws.replace(shipped, patched)
    assert new == ws.bundle([patched], compress=True)
    assert "+\ts_nop 1\n" in ws.diff(shipped, new) and ws.diff(new, patched) == ""
    assert ws.diff(shipped, new, brief=True, names=("old", "new")) == "Differs in new(0:gfx1201): kernel saxpy\n"


def test_choosing_a_bundle(objects):
    old, patched = objects
    shipped = ws.bundle([old]) * 2
    with pytest.raises(ws.Error, match="2 code objects"):
        ws.replace(shipped, patched)
    assert [data for _, data in ws.extract(ws.replace(shipped, patched, bundle=1))] == [old, patched]
    assert [data for _, data in ws.extract(ws.replace(shipped, patched, everywhere=True))] == [patched, patched]
