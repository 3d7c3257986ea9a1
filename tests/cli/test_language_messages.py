"""Messages that name the cause, where the place alone would not."""

from pathlib import Path

import pytest

MC = ("mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "-o", "out.o")


@pytest.mark.parametrize(
    "line",
    ["v_mov_b32 v[vLRb], 0", "v_mov_b32 v[1 + vLRb * 2], 0", "ds_read_b32 v1, v2 offset:vLRb", "s_nop vLRb"],
)
def test_an_undefined_symbol_in_an_operand_is_named(wavesmith, line):
    first = wavesmith(*MC, stdin=f"vLRB = 4\n{line}\n", status=1).stderr.splitlines()[0]
    assert first.endswith("'vLRb' is not defined; did you mean 'vLRB'?")


@pytest.mark.parametrize(
    "body",
    [".macro setn n\nv_nop\nn = \\n + 1\n.endm\nsetn 4", ".irp n, 4, 5\nv_nop\nn = \\n + 1\n.endr"],
    ids=["macro", "loop"],
)
def test_altmacro_is_named_where_it_replaced_a_bare_name(wavesmith, body):
    errors = wavesmith(*MC, stdin=f".altmacro\n{body}\n", status=1).stderr
    assert "<stdin>:4:1: note: under .altmacro, the bare name 'n'" in errors
    other = wavesmith(*MC, stdin=f".altmacro\n{body}\n".replace("n = ", ".byte 255 + "), status=1).stderr
    assert ".altmacro," not in other


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (".prefalign 4, elsewhere, nop\n.data\nelsewhere:", "1:15: error: 'elsewhere' must be a label in this section"),
        (".prefalign 4, e, 256\ne:", "1:18: error: 256 does not fit in 1 byte"),
        (".amdgpu_info f\n.amdgpu_flags 8\n.end_amdgpu_info", "2:15: error: value out of range: .amdgpu_flags is 8"),
        (".amdgpu_info f\n.amdgpu_flag 1\n.end_amdgpu_info", "2:1: error: expected a directive such as"),
        (".amdgpu_info f", "1:1: error: this .amdgpu_info has no .end_amdgpu_info"),
        (
            "".join(f".amdgpu_info f\n.amdgpu_num_vgpr {count}\n.end_amdgpu_info\n" for count in (1, 2)),
            "5:18: error: an earlier .amdgpu_info of this function has 1",
        ),
        (".symver f, g", "1:12: error: expected '@' and a version"),
        (".symver f, f@@V", "1:9: error: 'f@@V' is a default version, so its symbol must be defined"),
        (".symver f, f@V\n.symver f, f@W", "2:9: error: this symbol is already replaced by 'f@V'"),
        (".cfi_startproc\n.cfi_personality 0x31, p\n.cfi_endproc", "2:18: error: 0x31 is no encoding of a pointer"),
        (".cfi_startproc\n.cfi_llvm_vector_offset 1, 32, 17, 4, 0\n.cfi_endproc", "2:36: error: a mask has a multiple"),
        (".cfi_startproc\nf: .cfi_label f\n.cfi_endproc", "2:1: error: 'f' is also defined by a .cfi_label"),
        ('.base64 "abc"', "1:9: error: expected base 64"),
        (".long instprefsize(1, 2)", "1:7: error: instprefsize() takes 1 argument, not 2"),
    ],
    ids=lambda text: text[-20:],
)
def test_newer_directives_refuse_bad_operands(wavesmith, source, message):
    errors = wavesmith(*MC, stdin=source, status=1).stderr
    assert errors.startswith(f"<stdin>:{message}")
    assert errors.count("error:") == 1


def test_incbin_refuses_a_count_that_the_file_lacks(wavesmith):
    Path("data").write_bytes(b"abc")
    assert "the file has only 2 more bytes" in wavesmith(*MC, stdin='.incbin "data", 1, 3', status=1).stderr
    assert wavesmith(*MC, stdin='.incbin "data", 1, 2').stderr == ""


def test_a_descriptor_follows_a_binding_that_comes_after_it(wavesmith, llvm):
    source = "k: s_endpgm\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n"
    source += ".amdhsa_accum_offset 4\n.end_amdhsa_kernel\n"
    for ending, kind in ("", "r"), (".globl k", "R"), (".globl k\n.local k.kd", "r"):
        wavesmith(*MC, stdin=source + ending)
        assert f" {kind} k.kd" in llvm("llvm-nm", "out.o").stdout


@pytest.mark.parametrize("line", [".symver f, f@V1", ".symver f, f@@@V1", ".symver u, u@V1\n.data\n.quad u"])
def test_a_global_symbol_with_a_version_is_not_linked(wavesmith, line):
    source = f".globl f, u\nf: s_endpgm\n{line}\n"
    errors = wavesmith("as", "--mcpu=gfx942", "-", "-o", "out.so", stdin=source, status=1).stderr
    assert "V1' has a version, which a loadable code object cannot hold" in errors
    wavesmith("as", "--mcpu=gfx942", "-", "-o", "out.so", stdin='.globl "f@V1"\n"f@V1": s_endpgm\n')
