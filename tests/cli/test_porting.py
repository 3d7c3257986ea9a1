"""Names from LLVM's vocabulary, and the errors that help to move a source to another processor."""

import re

import pytest
from raw_code import assemble, disassemble, run_as


@pytest.mark.parametrize(
    ("processor", "mnemonic", "advice"),
    [
        ("gfx1201", "s_barrier", "gfx1201 has s_barrier_signal and s_barrier_wait"),
        ("gfx1250", "s_waitcnt", "s_wait_loadcnt, s_wait_storecnt, s_wait_dscnt and s_wait_kmcnt"),
        ("gfx1100", "s_wait_kmcnt", "s_waitcnt: the counter is lgkmcnt"),
        ("gfx942", "s_wait_storecnt", "s_waitcnt: the counter is vmcnt"),
        ("gfx1100", "v_mfma_f32_16x16x16_f16", "v_wmma_f32_16x16x16_f16"),
        ("gfx1250", "v_mfma_i32_16x16x32_i8", "v_wmma_i32_16x16x64_iu8"),
        ("gfx942", "v_wmma_f32_16x16x16_bf16", "v_mfma_f32_16x16x16_bf16"),
        ("gfx1100", "v_madak_f32", "v_fmaak_f32: it rounds once"),
        ("gfx1201", "s_cmpk_lt_u32", "s_cmp_lt_u32"),
        ("gfx900", "v_fmac_f32", "gfx900 has v_fma_f32"),
        ("gfx942", "ds_load_b32", "gfx942 calls it ds_read_b32"),
    ],
)
def test_a_missing_instruction_names_its_counterpart(wavesmith, processor, mnemonic, advice):
    assert advice in run_as(wavesmith, processor, mnemonic, status=1).stderr


def test_no_counterpart_is_made_up(wavesmith):
    assert "in its place" not in run_as(wavesmith, "gfx1030", "v_mfma_f32_16x16x16_f16", status=1).stderr


def test_an_sgpr_base_asks_for_one_address_register(wavesmith):
    result = run_as(wavesmith, "gfx906", "global_load_dword v0, v[2:3], s[0:1]", status=1)
    assert "with an SGPR base, the address is one VGPR" in result.stderr


def test_dis_shows_the_least_address_that_an_old_image_instruction_needs(wavesmith):
    source = "image_gather4_cl v[8:11], v[2:4], s[8:15], s[16:19] dmask:0x1"
    assert disassemble(wavesmith, "gfx900", assemble(wavesmith, "gfx900", source)) == [source]


@pytest.mark.parametrize(
    ("processor", "alias", "name", "operands"),
    [
        ("gfx1100", "v_add3_nc_u32", "v_add3_u32", "v0, v1, v2, v3"),
        ("gfx1100", "v_cmpx_tru_u32", "v_cmpx_t_u32", "v0, v1"),
        ("gfx1201", "ds_subrev_u64", "ds_rsub_u64", "v0, v[2:3]"),
        ("gfx1201", "image_atomic_min_num_flt", "image_atomic_min_flt", "v0, v1, s[0:7] dmask:0x1 dim:1D"),
        ("gfx1250", "ds_load_b96_tr_b6", "ds_load_tr6_b96", "v[0:2], v3"),
        ("gfx1250", "global_load_b128_tr_b16", "global_load_tr16_b128", "v[0:3], v[4:5], off"),
        ("gfx1250", "v_fma_mix_f32_f16", "v_fma_mix_f32", "v0, v1, v2, v3"),
        ("gfx1310", "v_perm_pk4_b8_u8", "v_perm_b32", "v0, v1, v2, v3"),
        ("gfx1310", "flat_atomic_fmin_x2", "flat_atomic_min_num_f64", "v[0:1], v[2:3]"),
    ],
)
def test_aliases(wavesmith, clang23, processor, alias, name, operands):
    ours = assemble(wavesmith, processor, f"{alias} {operands}")
    assert ours == assemble(wavesmith, processor, f"{name} {operands}")
    options = ["-cc1as", "-triple", "amdgcn", "-target-cpu", processor, "-filetype", "asm"]
    assert clang23(*options, stdin=f"{alias} {operands}\n").stdout.split()[0].startswith(name)


def assert_takes_every_feature(wavesmith, listing):
    names = re.findall(r"^  (\S+) +- ", listing.partition("Available features")[2], re.M)
    assert len(names) > 200
    inert = [name for name in names if name not in ("wavefrontsize32", "xnack", "sramecc")]
    for sign in "+-":
        assemble(wavesmith, "gfx1030", "s_endpgm", "-mattr=" + ",".join(sign + name for name in inert))


def test_every_feature_of_llvm_22_is_taken(wavesmith, llvm):
    assert_takes_every_feature(wavesmith, llvm("llvm-mc", "-triple=amdgcn", "-mattr=help").stderr)


def test_every_feature_of_llvm_23_is_taken(wavesmith, clang23):
    listing = clang23("-cc1as", "-triple", "amdgcn", "-target-feature", "+help", "-o", "none").stderr
    assert_takes_every_feature(wavesmith, listing)


def test_a_feature_that_steers_code_generation_does_nothing_and_a_misspelt_one_is_refused(wavesmith):
    assert assemble(wavesmith, "gfx900", "s_endpgm", "-mattr=-promote-alloca,+unaligned-access-mode") == "bf810000"
    assert "did you mean 'cumode'" in run_as(wavesmith, "gfx1030", "s_endpgm", "-mattr=+cumod", status=2).stderr
