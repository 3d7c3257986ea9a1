"""What LLVM 23 takes and LLVM 22 did not, and the other way round. The bytes are clang 23's."""

from pathlib import Path

import pytest
from raw_code import assemble, run_as


@pytest.mark.parametrize(
    ("processor", "source", "words"),
    [
        ("gfx1201", "v_dual_add_f32 v0, v4, v8 :: v_dual_mul_f32 v1, v4, v9", "c9061104 00001304"),
        ("gfx900", "buffer_load_dword v1, off, s[4:7], 0 nolds", "e0500000 80010100"),
        ("gfx1250", "s_sendmsg_rtn_b32 s1, sendmsg(MSG_RTN_SAVE_WAVE_HAS_TDM)", "be814c98"),
        ("gfx1251", "v_pk_add_f64 v[0:3], v[4:7], v[8:11]", "cc4b4000 1a021104"),
        ("gfx1251", "v_wmma_f64_16x16x4_f64 v[16:31], v[0:3], v[4:7], v[16:31]", "cc5b0010 1c420900"),
        ("gfx1201", "s_prefetch_inst s[0:1], 0, null, 1 scope:SCOPE_SE", "f4248040 f8000000"),
        ("gfx1100", "s_wait_event { dont_wait_export_ready: 1 }", "bf8b0001"),
        ("gfx900", "exp mrt0, v0, v1, v2, v3", "c400000f 03020100"),
    ],
)
def test_new_spellings_and_instructions(wavesmith, processor, source, words):
    assert assemble(wavesmith, processor, source) == words


@pytest.mark.parametrize(
    ("processor", "source", "message"),
    [
        ("gfx1100", "v_dual_add_f32 v0, v4, v8 :: v_dual_mul_f32 v1, v4, v9", "one VGPR bank"),
        ("gfx1250", "v_pk_add_f64 v[0:3], v[4:7], v[8:11]", "not supported on this GPU"),
        ("gfx1250", "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]", "not supported on this GPU"),
        ("gfx1250", "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], 0 neg_lo:[1,0,0]", "element 0 of neg_lo"),
        (
            "gfx1250",
            "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], 0, v1, v2 matrix_a_scale_fmt:1",
            "only an FP4 matrix",
        ),
    ],
)
def test_what_the_hardware_lacks_is_refused(wavesmith, processor, source, message):
    assert message in run_as(wavesmith, processor, source, status=1).stderr


@pytest.mark.parametrize("processor", ["gfx1100", "gfx1201"])
@pytest.mark.parametrize(
    ("attribute", "whole", "halves"), [("+cumode", 0, 0), ("+real-true16", 1, 0), ("-real-true16", 0, 1)]
)
def test_both_16_bit_syntaxes_are_taken_unless_one_is_chosen(wavesmith, processor, attribute, whole, halves):
    for source, status in ("v_add_f16 v0, v1, v2\n", whole), ("v_add_f16 v0.l, v1.l, v2.l\n", halves):
        Path("k.s").write_text(source)
        wavesmith("mc", "-triple=amdgcn", f"-mcpu={processor}", f"-mattr={attribute}", "k.s", status=status)
        feature = ["-Xclangas", "-target-feature", "-Xclangas", attribute]
        wavesmith("cc", "-target", "amdgcn-amd-amdhsa", f"-mcpu={processor}", *feature, "-c", "k.s", status=status)
