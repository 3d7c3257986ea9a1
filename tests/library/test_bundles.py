"""Bundles, build ids and source lines through the Python package."""

import hashlib
from pathlib import Path

import pytest

import wavesmith as ws


def code(target, **options):
    return ws.assemble("k: s_nop 1\ns_endpgm\n", target, name="k.s", **options)


@pytest.mark.parametrize("compress", [False, True])
def test_bundle_gives_back_its_code_objects(compress):
    objects = [code("gfx90a:xnack+"), code("gfx1201")]
    data = ws.bundle(objects, compress=compress)
    assert data.startswith(b"CCOB") == compress
    ids = [f"hipv4-amdgcn-amd-amdhsa--{target}" for target in ("gfx90a:xnack+", "gfx1201")]
    assert ws.extract(data) == list(zip(ids, objects, strict=True))


def test_bundle_is_that_of_the_assembler():
    assert ws.bundle([code("gfx900")]) == code("gfx900", output="bundle")


def test_bundle_of_named_files():
    entries = {"openmp-amdgcn-amd-amdhsa--gfx900": b"any bytes"}
    assert dict(ws.extract(ws.bundle(entries, alignment=1))) == entries


@pytest.mark.parametrize(
    ("entries", "message"),
    [([b"text"], "entry 1 needs an id"), ({"gfx900": b""}, "is no id"), (["gfx90a", "gfx90a:xnack-"], "conflict")],
)
def test_bad_entries(entries, message):
    with pytest.raises(ws.Error, match=message):
        ws.bundle([code(each) for each in entries] if message == "conflict" else entries)


def test_build_ids():
    data = code("gfx900", build_id="sha1")
    start = data.index(b"GNU\0") + 4
    assert data[start : start + 20] == hashlib.sha1(data[:start] + bytes(20) + data[start + 20 :]).digest()
    assert b"GNU\0mine" in code("gfx900", build_id=b"mine")
    with pytest.raises(ValueError, match="build_id"):
        code("gfx900", build_id="crc")


def test_dump_with_source():
    data = code("gfx900", output="relocatable", debug_lines=True)
    text = ws.dump(data, lines=True, source=lambda path: f"one\ntwo of {Path(path).name}", start_address=4)
    assert "k.s:2\n; two of k.s\n\ts_endpgm" in text and "s_nop" not in text
    assert "Contents of section .text:" in ws.dump(data, code=False, contents=True)
