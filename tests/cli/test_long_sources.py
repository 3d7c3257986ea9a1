"""A long source takes the assembler's fast path, which must not show."""

from elf_files import assert_same_object

BOTH_WAYS = True
WARM_UP = "s_nop 0\n" * 300

LINES = """\
K = 3
v_mov_b32 v1, v2
v_nop: v_nop
v_nop
s_barrier :
s_sleep = 7
s_nop   = 2
s_sleep s_sleep
v_mov_b32 v1, v2 ; v_mov_b32 v3, v4
v_mov_b32 v1, v2 // a comment
v_mov_b32 v1, /* one
   that goes on */ v2
v_mov_b32 v1, v2 /* and after */
\tv_add_f32  v[K + 40] ,\t-|v[K]| , s[2 * K]\r
v_add_f32 v0, 1 + 2, v1
v_add_f32 v0, 1 + later, v1
v_add_f32 v0, K * 100, v1
ds_read_b32 v1, v2 offset:K * 4
s_load_dwordx2 s[K + 1:K + 2], s[0:1], 0x10
.long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr
.set .amdgcn.next_free_vgpr, 0
v_mov_b32 v1, v2
v_mov_b32 v7, v2
.long .amdgcn.next_free_vgpr
.macro v_mov_b32 a, b
  v_not_b32 \\a, \\b
.endm
v_nop
v_mov_b32 v1, v2
.rept 3
  v_nop
.endr
.rept 700
  v_add_f32 v0, 0x12345, v1
.endr
.Lback:
v_nop
s_branch .Lback
v_add_f32 v0, 0x12345, v1
s_cbranch_scc0 .Lahead ; with a comment
.set .Lnumber, 2
.set .Lalias, .Lback
v_nop
s_branch .Lnumber
s_branch .Lalias
s_call_b64 s[0:1], .Lahead
v_nop
.Lahead:
s_waitcnt vmcnt(1) & lgkmcnt(0)
s_waitcnt vmcnt(1), lgkmcnt(K)
s_waitcnt 0x70
ds_read2_b32 v[0:1], v2 offset0:1 offset1:K
v_add_f32_e64 v0, v1, v2 clamp mul:2
v_add_f32_sdwa v0, v1, s2 dst_sel:BYTE_1 src0_sel:WORD_1
v_mad_f32 v100,                                       v101,   v102, v103
.file 1 "a.c"
v_nop
.loc 1 5
v_nop
v_nop
later:
s_endpgm"""


OPTIONS = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-filetype=obj"]


def test_same_object_as_llvm(wavesmith, llvm):
    llvm("llvm-mc", *OPTIONS, "-o", "theirs.o", stdin=WARM_UP + LINES)
    wavesmith("mc", *OPTIONS, "-o", "ours.o", stdin=WARM_UP + LINES)
    assert_same_object("ours.o", "theirs.o")


def test_same_lines_as_llvm(wavesmith, llvm):
    source = WARM_UP + LINES.split(".file")[0] + "later:\n"
    llvm("llvm-mc", *OPTIONS, "-g", "-o", "a.o", stdin=source)
    theirs = llvm("llvm-dwarfdump", "--debug-line", "a.o").stdout
    wavesmith("mc", *OPTIONS, "-g", "-o", "a.o", stdin=source)
    assert llvm("llvm-dwarfdump", "--debug-line", "a.o").stdout == theirs


def test_errors_keep_their_places(wavesmith):
    wrong = (
        "v_nop\nv_mov_b32 v1, v256\nv_nop\nv_add_f32_e64 v0, s1, s2\nv_nop\nds_read_b32 v1, v2 offset:65536\nv_nop x\n"
        "s_waitcnt vmcnt(1) vmcnt(2)\nv_add_f32_e64 v0, v1, v2 mul:2 clamp\nv_nop\ns_branch .Lnowhere x\n"
    )
    short, long = (
        wavesmith("as", "-c", "-mcpu=gfx900", "-", "-o", "a.o", stdin=start + wrong, status=1).stderr
        for start in ("\n" * 300, WARM_UP)
    )
    assert short.count("error:") == 7
    assert long == short


def test_the_limit_on_size_is_exact(wavesmith):
    arguments = ["as", "-c", "-mcpu=gfx900", "--max-section-size=4000", "-", "-o", "a.o"]
    wavesmith(*arguments, stdin="v_nop\n" * 1000)
    assert wavesmith(*arguments, stdin="v_nop\n" * 1100, status=1).stderr.startswith("<stdin>:1001:")


def test_an_undefined_label_is_shown_at_its_use(wavesmith):
    source = WARM_UP + "v_nop\ns_branch .Lnowhere\n"
    errors = wavesmith("as", "-c", "-mcpu=gfx900", "-", "-o", "a.o", stdin=source, status=1).stderr
    assert errors.startswith("<stdin>:302:10: error: '.Lnowhere' is not defined")


def test_a_comment_after_a_label_is_no_arithmetic(wavesmith):
    for start in ("", WARM_UP):
        assert "s_branch .Lx\n" in wavesmith("mc", *OPTIONS[:2], stdin=start + ".Lx: s_branch .Lx /* loop */\n").stdout
