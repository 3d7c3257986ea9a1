"""The checker from Python, on inputs other than one source."""

import pytest

import wavesmith

USE = "global_load_dword v2, v[0:1], off\nv_mov_b32 v3, v2\n"
SOURCE = f"{USE}s_endpgm\n"


def test_bare_code():
    code = wavesmith.assemble(SOURCE, "gfx900", output="raw")
    assert [each.site.offset for each in wavesmith.report(code, "gfx900", raw=True).findings] == [8]


def test_each_code_object_of_a_bundle():
    targets = ("gfx900", "gfx906")
    bundle = wavesmith.assemble({each: wavesmith.assemble(SOURCE, each) for each in targets}, output="bundle")
    found = wavesmith.report(bundle, name="k").findings
    assert [(each.site.file, each.group) for each in found] == [("k(0:gfx900)", 0), ("k(0:gfx906)", 1)]
    assert len(wavesmith.report(bundle, "gfx906").findings) == 1


def test_baseline():
    edited = USE.replace("v2", "v4") + SOURCE
    for old in (SOURCE, wavesmith.assemble(SOURCE, "gfx900:xnack-")):
        assert [each.site.line for each in wavesmith.report(edited, "gfx900:xnack-", baseline=old).findings] == [2]
        fixed, rest = wavesmith.fix(edited, "gfx900:xnack-", baseline=old)
        assert (fixed.count("s_waitcnt"), rest.findings) == (1, ())
        wavesmith.assemble(fixed, "gfx900:xnack-", check=True, baseline=old)
        with pytest.raises(wavesmith.Error):
            wavesmith.assemble(edited, "gfx900:xnack-", check=True, baseline=old)


def test_options_that_change_the_bytes():
    source = '.amdgcn_target "amdgcn-amd-amdhsa--gfx1030"\nv_cmp_eq_u32 vcc, v0, v1\ns_nop 0x10000\n'
    assert wavesmith.report(source, attributes="+wavefrontsize64", allow_truncation=True).findings == ()
    with pytest.raises(wavesmith.Error):
        wavesmith.report(source, allow_truncation=True)
