"""Figures that the descriptor, the metadata and the code share: the warnings, and writing each only once."""

import json
import re
from pathlib import Path

import pytest
from gpu_files import assembled, compiled, loadable, put
from kernel_text import kernel, names


def info(wavesmith, path):
    return json.loads(wavesmith("info", "--json", path).stdout)["code_objects"][0]["kernels"][0]


STALE, LOOSE = "stale-metadata", "loose-metadata"
FEW_SGPRS = {"descriptor": {"next_free_sgpr": 10}, "sgpr_count": 16}
WAVE64 = {"wavefront_size32": 0}


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (kernel(descriptor={"group_segment_fixed_size": 4096}), STALE),
        (kernel(descriptor={"group_segment_fixed_size": 8192}, group_segment_fixed_size=4096), STALE),
        (kernel(descriptor={"group_segment_fixed_size": 65536}, group_segment_fixed_size=34816), LOOSE),
        (kernel(group_segment_fixed_size=64), LOOSE),
        (kernel(descriptor={"private_segment_fixed_size": 16}), STALE),
        (kernel(descriptor={"uses_dynamic_stack": 1}), STALE),
        (kernel(descriptor={"kernarg_size": 24}), STALE),
        (kernel(descriptor={"kernarg_size": 16}), None),
        (kernel(top="amdhsa.target: amdgcn-amd-amdhsa--gfx90a"), STALE),
        (kernel("gfx942:xnack-", top="amdhsa.target: amdgcn-amd-amdhsa--gfx942:xnack+"), STALE),
        (kernel("gfx942:xnack-", top="amdhsa.target: amdgcn-amd-amdhsa--gfx942"), None),
        (kernel("gfx900", "v_mov_b32 v99, 0", {"next_free_vgpr": 100}), STALE),
        (kernel("gfx900", "v_mov_b32 v9, 0", {"next_free_vgpr": 10}), LOOSE),
        (kernel("gfx900", "v_mov_b32 v7, 0", {"next_free_vgpr": 100}), None),
        (kernel(body="v_accvgpr_write_b32 a3, 0", descriptor={"next_free_vgpr": 12}, agpr_count=0), LOOSE),
        (kernel(body="s_mov_b32 s20, 0", sgpr_count=20), LOOSE),
        (kernel(vgpr_count=9), LOOSE),
        (kernel(body="s_mov_b32 s15, 0|s_mov_b64 vcc, 0", **FEW_SGPRS), "register-count"),
        (kernel(body="s_mov_b32 s9, 0|s_mov_b64 vcc, 0", **FEW_SGPRS), None),
        (kernel("gfx803", "s_mov_b32 s15, 0|s_mov_b64 vcc, 0", **FEW_SGPRS), "register-count"),
        (kernel("gfx803", "s_mov_b32 s15, 0", **FEW_SGPRS), None),
        (kernel("gfx1030", "s_mov_b32 s15, 0|s_mov_b32 vcc_lo, 0", wavefront_size=32, **FEW_SGPRS), None),
        (kernel("gfx1100", "v_cmp_eq_u32 s4, v0, v0|s_mov_b32 s5, 1", WAVE64), "wave-size"),
        (kernel("gfx1100", "v_cmp_eq_u32 vcc_lo, v0, v0", WAVE64), "wave-size"),
        (kernel("gfx1100", "v_mov_b32 v1, v0", WAVE64), None),
        (kernel("gfx1100", 's_nop 0|.wavesmith_attributes "+wavefrontsize64"|v_cmp_eq_u32 vcc, 0, v0', WAVE64), None),
        (
            kernel(
                "gfx1100",
                'v_mov_b32 v1, 0|.wavesmith_attributes "+wavefrontsize64"|v_cmp_eq_u32 s[4:5], 0, v0',
                {"wavefront_size32": 1},
                wavefront_size=32,
            ),
            "wave-size",
        ),
    ],
    ids=lambda value: str(value)[:16],
)
def test_disagreements(wavesmith, source, name):
    expected = [name] if name else []
    assert names(wavesmith("as", put("k.s", source), "-o", "k.hsaco").stderr) == expected
    assert names(wavesmith("check", "--strict", "k.s", status=len(expected)).stderr) == expected
    stops = int(name not in (None, LOOSE))
    wavesmith("check", "k.s", status=stops)
    assert names(wavesmith("as", "--check", "k.s", "-o", "k.hsaco", status=stops).stderr) == expected


def test_the_warning_points_into_the_metadata(wavesmith):
    said = wavesmith("as", "-", "-o", "k", stdin=kernel(descriptor={"group_segment_fixed_size": 4096})).stderr
    assert "\n    .group_segment_fixed_size: 0\n" + " " * 31 + "^" in said
    result = wavesmith("info", "k")
    assert "launched with the metadata's 0 bytes of LDS, though its descriptor has 4096" in result.stderr


def test_saxpy_with_the_last_vgpr(wavesmith, root):
    source = (root / "examples/saxpy.s").read_text().replace(".Ldone:", "v_mov_b32 v255, 0\n.Ldone:")
    assert names(wavesmith("as", "-", "-o", "k", stdin=source).stderr) == [STALE]
    figures = info(wavesmith, "k")
    assert (figures["vgprs"], figures["occupancy_limit"]) == (256, "vgprs")


@pytest.mark.parametrize(
    ("written", "before", "after"),
    [
        ("N * 2", "N = 8", ""),
        ("N*2 // twice", "", "N = 8"),
        ('"max(N, 16)"', "N = 8", ""),
        ("!int N + 8", "N = 8", ""),
        (".amdhsa_kernarg_size", "", ""),
        ("2 * .amdhsa_next_free_vgpr", "", ""),
    ],
)
def test_metadata_takes_expressions(wavesmith, written, before, after):
    descriptor = {"kernarg_size": "LATE"}
    expected = wavesmith("as", "-", "-o", "-", stdin=kernel(descriptor={"kernarg_size": 16}), binary=True).stdout
    source = f"{before}\n{kernel(descriptor=descriptor, kernarg_segment_size=written)}{after}\nLATE = 16\n"
    source = source.replace("LATE", ".Llate").replace("N", ".Ln")
    assert wavesmith("as", "-", "-o", "-", stdin=source, binary=True).stdout == expected


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"vgpr_count": "missing"}, "'missing'"),
        ({"vgpr_count": "4 4"}, "expected an operator"),
        ({"vgpr_count": "k"}, "error:"),
        ({"vgpr_count": ".amdhsa_wavefront_size32"}, "gfx942 has no directive .amdhsa_wavefront_size32"),
        ({"reqd_workgroup_size": "[max(1, 2), 1]"}, "put it in quotes"),
    ],
)
def test_bad_expressions(wavesmith, entry, message):
    said = wavesmith("as", "-", "-o", "k", stdin=kernel(**entry), status=1).stderr
    assert message in said
    assert f"    .{next(iter(entry))}: " in said


def test_text_stays_text_where_it_did(wavesmith):
    source = "N = 4\n" + kernel(agpr_count="N", mine="N + 1")
    result = wavesmith("as", "-c", "-", "-o", "-", stdin=source, binary=True)
    assert result.stdout == assembled(source, "gfx942")
    assert "write !int" in result.stderr


@pytest.mark.parametrize("processor", ["gfx900", "gfx90a", "gfx1100"])
def test_one_edit_of_a_disassembly_changes_both(wavesmith, processor):
    source = wavesmith("dis", put("k", loadable(compiled("reduce", processor), processor))).stdout
    assert wavesmith("as", "-", "-o", "again", stdin=source).stderr == ""
    assert wavesmith("info", "again").stdout.split("\n")[1:] == wavesmith("info", "k").stdout.split("\n")[1:]
    edits = {"group_segment_fixed_size": 12344, "private_segment_fixed_size": 48, "kernarg_size": 4000}
    for name, value in {**edits, "next_free_vgpr": 201}.items():
        source = re.sub(rf"(\t\.amdhsa_{name}) \d+", rf"\1 {value}", source)
    source = source.replace(processor, {"gfx900": "gfx902", "gfx1100": "gfx1101"}.get(processor, "gfx90a:xnack+"), 1)
    assert source.count("amdgcn-amd-amdhsa") == 1
    result = wavesmith("as", "-", "-o", "edited", stdin=source)
    assert STALE not in result.stderr
    figures = info(wavesmith, "edited")
    assert [figures[key] for key in ("lds_size", "scratch_size", "kernarg_size", "vgprs")] == [12344, 48, 4000, 201]


def test_figures_that_differ_stay_two(wavesmith):
    source = kernel(descriptor={"group_segment_fixed_size": 4096, "next_free_vgpr": 64}, sgpr_count=7)
    original = wavesmith("as", "-", "-o", "-", stdin=source, binary=True).stdout
    text = wavesmith("dis", put("k", original)).stdout
    assert re.findall(r"\.(?:group_segment_fixed_size|[sv]gpr_count): +(\S+)", text) == ["0", "7", "8"]
    wavesmith("as", "-", "-o", "again", stdin=text)
    assert Path("again").read_bytes() == original


@pytest.mark.parametrize(("body", "vgprs"), [("v_mov_b32 v20, 0", 21), ("v_mov_b32 v5, 0", 8)])
def test_info_counts_the_code_where_the_metadata_may_be_stale(wavesmith, body, vgprs):
    wavesmith("as", "-", "-o", "k", stdin=kernel("gfx900", body, {"next_free_vgpr": 24}))
    assert info(wavesmith, "k")["vgprs"] == vgprs
