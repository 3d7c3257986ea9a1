"""What is said about bad source, and where the language differs from LLVM's."""

import re
import struct
from pathlib import Path

import pytest
from elf_files import Elf

BOTH_WAYS = True
MC = ("mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "-o", "out.o")


def text_section(path="out.o"):
    return next(section.data for section in Elf(path).sections if section.name == ".text")


def errors(result):
    return re.findall(r"^.*?:(\d+:\d+): error: (.*)$", result.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("source", "place", "message"),
    [
        (".lnog 1", "1:1", "unknown directive '.lnog'; did you mean '.long'?"),
        (".macro .load\n.endm\n.laod", "3:1", "did you mean '.load'?"),
        (".amdhsa_next_free_vgpr 3", "1:1", "only between .amdhsa_kernel and .end_amdhsa_kernel"),
        (".long 1 2", "1:9", "expected ',' or the end of the line, not '2'"),
        (".long (1 + 2", "1:13", "expected ')' before the end of the line"),
        (".long 1 +", "1:10", "expected an expression"),
        (".long 08", "1:8", "octal digit"),
        (".quad 18446744073709551616", "1:7", "more than 64 bits"),
        (".byte 'ab'", "1:7", "a string goes in double quotes"),
        (".byte 256", "1:7", "256 does not fit in 1 byte, whose range is -128 to 255"),
        (".long 1 / 0", "1:7", "division by zero"),
        (".long alignto(1)", "1:7", "alignto() takes 2 arguments, not 1"),
        (".long alignto(1, 0)", "1:7", "out of its range"),
        (".long a@rel32", "1:9", "unknown relocation '@rel32'; the choices are @rel32@lo"),
        (".long 1@abs32@lo", "1:8", "needs a symbol"),
        (".long 1b", "1:7", "no label '1:' comes before this line"),
        (".long 1f", "1:7", "no label with this number follows"),
        (".Lloop:\n.long .Llopo", "2:7", "'.Llopo' is not defined; did you mean '.Lloop'?"),
        ("loop:\ns_branch lopo", "2:10", "'lopo' is not defined; did you mean 'loop'?"),
        ("s_branch far\n.zero 0x20000\nfar:", "1:10", "32768 words away"),
        ("tile = 1\n.if tiel\n.endif", "2:5", "'tiel' must be defined before this line; did you mean 'tile'?"),
        ("a:\n.long a * 2", "2:7", "'a' is an address"),
        ("a:\n.short a", "2:8", "needs .long or .quad"),
        (".data\na:\n.bss\nb:\n.text\n.long a - b", "6:7", "the distance from 'b' to 'a' is not known before linking"),
        ("a: .zero n\nb:\n.if b - a\n.endif\nn = 1", "3:5", "is not known at this line"),
        (".La = .Lb\n.Lb = .La\n.long .La", "3:7", "is defined in terms of itself"),
        ("a:\na:", "2:1", "'a' is already defined"),
        (".equiv a, 1\na = 2", "2:1", "'a' is already defined"),
        (".amdgcn.gfx_generation_number = 1", "1:1", "is predefined"),
        (".weak a\n.globl a", "2:8", "'a' is already weak, and cannot become global"),
        (".globl .La", "1:8", "stays out of the symbol table"),
        (".type a, @kernel", "1:10", "unknown type 'kernel'"),
        ("a:\n.size a, b", "2:10", "'b' is not defined"),
        ('.ascii "abc\n.ascii "d"', "1:8", "this string never ends"),
        ('.ascii "\\q"', "1:9", "unknown escape"),
        (".long 1 /* open\n.long", "1:9", "this comment never ends"),
        (".balign 3", "1:9", "must be a power of two"),
        (".p2align 256", "1:10", "takes the exponent of the alignment"),
        (".byte 1\n.p2alignl 3, 1", "2:11", "no multiple of the 4-byte fill value"),
        (".zero -1", "1:7", "the count is negative"),
        (".long 0\n.org 2", "2:6", "cannot go back from offset 4 to 2"),
        ("a: .zero b - a + 1\nb:", "1:10", "never settles"),
        (".bss\n.long 1", "2:1", "can hold only zeros"),
        (".bss\ns_nop 0", "2:1", "cannot hold instructions"),
        ('.section .a, "q"', "1:15", "section flags"),
        ('.section .a, "a"\n.section .a, "aw"', "2:1", "changes the flags of the section '.a'"),
        ('.section .a, "aM", @progbits', "1:29", "the entry size"),
        (".popsection", "1:1", "has no '.pushsection'"),
        (".long 0\n.reloc 4, R_AMDGPU_ABS32, a", "2:1", "outside the contents"),
        (".if 1\n.long 0", "1:1", "'.endif' is missing"),
        (".if 0\n.long 0", "1:1", "'.endif' is missing"),
        (".macro m\n.if 1\n.endm\nm", "2:1", "'.endif' is missing"),
        (".if 1\n.else\n.else\n.endif", "3:1", "cannot follow '.else'"),
        (".endif", "1:1", "has no '.if'"),
        (".macro m\n.long", "1:1", "'.endm' is missing"),
        (".rept 2\n.long", "1:1", "'.endr' is missing"),
        (".rept -1\nbad\n.endr", "1:7", "the count is negative"),
        (".endr", "1:1", "has no '.rept'"),
        (".exitm", "1:1", "only in a macro"),
        (".macro m a a\nbad\n.endm", "1:1", "two parameters named 'a'"),
        (".macro m a:vararg b\n.endm", "1:19", "must be the last"),
        (".macro m\n.endm\n.macro m\n.endm", "3:8", "already defined"),
        (".macro m a\n.endm\nm 1 2", "3:5", "'m' takes 1 argument, and this is one more"),
        (".macro m a:req\n.endm\nm", "3:1", "needs a value for its parameter 'a'"),
        (".macro m a\n.endm\nm b=1", "3:3", "has no parameter 'b'"),
        (".macro m a b\n.endm\nm a=1, 2", "3:8", "cannot follow one with a name"),
        (".macro m a\n.endm\nm (1", "3:3", "never closed"),
        (".macro m a\n.long \\b\n.endm\nm 1", "2:7", "'\\b' names no parameter"),
        ('.macro m a\n.endm\nm "1\n.byte 0', "3:3", "this string never ends"),
        (".macro m a:vararg\n.endm\nm 1 /*\n.byte 0", "3:5", "this comment never ends"),
        (".purgem m", "1:9", "there is no macro 'm'"),
        ('.error "tile too wide"', "1:1", "tile too wide"),
        ('.include "absent.inc"\nnot_reported', "1:10", "cannot read 'absent.inc'"),
        (".loc 1 1", "1:6", "no .file directive has given the file number 1"),
        ('.file 2 "a.c"', "1:7", "no .file directive gives the number 1"),
        (".cfi_undefined 1", "1:1", "only between .cfi_startproc and .cfi_endproc"),
        (".cfi_startproc", "1:1", "'.cfi_endproc' is missing"),
        ("0xbf810000", "1:1", "data needs a directive"),
        (".long\u00a01", "1:6", "this is a no-break space (U+00A0); write a plain space"),
        (".macro m a\n.endm\nm 1,\u00a0", "3:5", "no-break space"),
        (".macro m a b\n.endm\nm 1,\u00a02", "3:5", "no-break space"),
        ("s_nop\u00a00", "1:6", "no-break space"),
        (".ascii \u201ca\u201d", "1:8", 'this is a curly quote (U+201C); write "'),
        (".long \u22121", "1:7", "typographic minus"),
        (".long 1\n\ufeff.long 2", "2:1", "byte-order mark"),
        ("caf\u00e9:", "1:4", "U+00E9 may stand only in a string, a quoted name or a comment"),
        (".long 1\n\0", "2:1", "the byte 0x00"),
        (".:", "1:1", "cannot be a label"),
        (".section a,#code", "1:13", "alloc, write, execinstr or tls"),
        ('.section a,"a",progbits', "1:16", "a section type such as @progbits"),
        ('.section a,"a",@program', "1:16", "unknown section type 'program'"),
        ('.section a,"ao",@progbits,later', "1:27", "a label that is defined before this line"),
        ('.section a,"aM",@progbits,0', "1:1", "entry size must be positive"),
        ('.section a,"a",@progbits,4', "1:26", "expected 'unique'"),
        ('.section "a\\0"', "1:1", "cannot hold a NUL byte"),
        (".subsection -1", "1:1", "must be 0 to 2147483647"),
        (".comm a, -4", "1:1", "the size is negative"),
        (".comm a, 4\nb = a", "2:1", "can have no alias"),
        (".reloc ., R_X86_64_32", "1:11", "unknown relocation type"),
        (".else", "1:1", "has no '.if' before it"),
        (".macro m a:opt\n.endm", "1:12", "'req' or 'vararg'"),
        (".abort\n.err", "1:1", "asks to abort"),
        (".octa 0x100000000000000000000000000000000", "1:7", "more than 128 bits"),
        (".float one", "1:8", "a floating-point number"),
        (".fill n\nn = -1", "1:7", "the count is negative"),
        (".bss\n.zero n\nn = 1 << 50", "2:7", "more than 2^44 bytes"),
        (".bss\n.zero 1 << 57", "2:1", "beyond 2^56 bytes"),
        (".p2align 4,,0", "1:10", "must be at least 1"),
        ('.include "a\\0"', "1:10", "cannot hold a NUL byte"),
        ('.file 1 "a"\n.file 1 "b"', "2:7", "already taken"),
        ('.file 1000000000 "a"', "1:7", "numbered without gaps"),
        ('.file 1 "a"\n.loc 1 1 0 stmt', "2:12", "is_stmt, prologue_end"),
        (".cfi_startproc\n.cfi_startproc\n.cfi_endproc", "2:1", "needs its .cfi_endproc first"),
        (".cfi_sections .frames", "1:15", ".eh_frame or .debug_frame"),
        (".amdgpu_metadata\na: 1", "1:1", "'.end_amdgpu_metadata' is missing"),
        (".wavesmith_layout", "1:1", "has no .end_wavesmith_layout"),
    ],
)
def test_one_mistake_gives_one_error(wavesmith, source, place, message):
    [(found_place, found_message)] = errors(wavesmith(*MC, stdin=source, status=1))
    assert message in found_message
    assert found_place == place
    assert not Path("out.o").exists()


@pytest.mark.parametrize(
    ("source", "message", "data"),
    [
        (".fill -1", "emits nothing", b""),
        (".macro m a:req=1\n.byte \\a\n.endm\nm 2", "is never used", b"\2"),
    ],
)
def test_what_is_probably_not_meant_gets_a_warning(wavesmith, source, message, data):
    assert re.search(f"warning: .*{message}", wavesmith(*MC, stdin=source).stderr)
    assert text_section() == data


def test_every_error_is_reported_in_one_run(wavesmith):
    source = ".long .Lnowhere\n" + ".byte 256\n" * 3000
    assert len(errors(wavesmith(*MC, stdin=source, status=1))) == 3001


def test_a_preprocessors_line_markers_move_messages(wavesmith):
    source = '.err\n# 7 "a \\"b\\".h" 1\n.macro m\n\n.err\n.endm\n# 3 words\n.err\n# 40 "k.S" 2\n\nm\n'
    places = re.findall(r"^(.*):(\d+):1: ", wavesmith(*MC, stdin=source, status=1).stderr, re.MULTILINE)
    assert places == [("<stdin>", "1"), ('a "b".h', "12"), ('a "b".h', "9"), ("k.S", "41")]


def test_line_markers_reach_the_line_table(wavesmith, llvm):
    wavesmith(*MC, "-g", stdin='# 7 "a.h" 1\ns_nop 0\n# 40 "k.S" 2\ns_nop 0\n# 9 "a.h" 1\ns_endpgm\n')
    lines = llvm("llvm-addr2line", "-s", "-e", "out.o", 0, 4, 8).stdout
    assert lines.split() == ["a.h:7", "k.S:40", "a.h:9"]


def test_an_error_shows_its_chain_of_expansions(wavesmith, golden):
    Path("inner.inc").write_text(".macro put value\n  .byte \\value\n.endm\n")
    Path("outer.inc").write_text('.include "inner.inc"\n.irp n, 1, 300\n\n  put \\n\n.endr\n')
    Path("k.s").write_text('; first\n.include "outer.inc"\n.rept 1\n  put late\n.endr\nlate = 400\n')
    golden("expansion_chain.txt", wavesmith(*MC, "k.s", status=1).stderr)


@pytest.mark.parametrize(
    "source",
    [
        ".byte late\nlate = 300",
        ".fill 1, 1, 300",
        ".fill 1, 9, 1",
        ".fill 1, 8, -1",
        ".float 1e50",
        ".double -1e400",
        ".byte '\\0'",
        ".space 1, 300",
        ".byte 0\n.p2align 1, 300",
        ".org 1, 300",
        ".fill 1, 4, 0x100000001",
        '.ascii "\\x141"',
        "s_mov_b32 s0, (b - a) << 40\na: .long 0\nb:",
        "s_branch odd\n.byte 0, 0\nodd:",
        '.file 1 "a.c"\n.loc 1 1 70000\n.long 0',
        ".cfi_startproc\n.cfi_offset 1, 6\n.cfi_endproc",
    ],
)
def test_a_value_that_llvm_cuts_is_an_error_unless_allowed(wavesmith, llvm, source):
    assert len(errors(wavesmith(*MC, stdin=source, status=1))) == 1
    wavesmith(*MC, "--allow-truncation", stdin=source)
    llvm("llvm-mc", *MC[1:-1], "theirs.o", stdin=source + "\n", timeout=20)
    assert Path("out.o").read_bytes() == Path("theirs.o").read_bytes()


def test_a_symbol_set_further_down_gives_its_value(wavesmith):
    wavesmith(*MC, stdin="s_mov_b32 s3, K\ns_branch words\n.set K, 5\nwords = 2")
    assert text_section() == struct.pack("<3I", 0xBE8300FF, 5, 0xBF820002)
    assert ".rela.text" not in [section.name for section in Elf("out.o").sections]


def test_code_is_padded_with_zeros_up_to_a_word_and_then_with_nops(wavesmith):
    wavesmith(*MC, stdin=".byte 1\n.p2align 3")
    assert text_section() == struct.pack("<2I", 1, 0xBF800000)


def test_a_comment_between_arguments_is_a_blank(wavesmith):
    wavesmith(*MC, stdin=".macro m a b=9\n.byte \\a, \\b\n.endm\nm 1 /* then */ 2")
    assert text_section() == bytes([1, 2])


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("register-like-symbol", "v_mov_b32 v0, vv1", "did you mean the register 'v1'?"),
        ("shift-count", ".quad (1 << 64) - 1", "a shift by 64 is taken modulo 64"),
    ],
)
def test_a_named_warning_can_be_turned_off(wavesmith, name, source, message):
    command = ("as", "-c", "-mcpu=gfx942", "-", "-o", "out.o")
    warning = wavesmith(*command, stdin=source).stderr
    assert message in warning
    assert name in warning
    assert wavesmith(*command, f"-Wno-{name}", stdin=source).stderr == ""
    assert wavesmith(*MC, stdin=source).stderr == ""
    assert message in wavesmith(*MC, "-Wall", stdin=source).stderr


def test_a_predefined_symbol_asks_for_a_processor(wavesmith):
    source = '.if .amdgcn.gfx_generation_number\n.endif\n.amdgcn_target "amdgcn-amd-amdhsa--gfx942"'
    assert "needs a processor" in wavesmith("as", "-", "-o", "k.hsaco", stdin=source, status=1).stderr


def test_a_mistyped_register_is_an_error_in_a_loadable_object(wavesmith):
    result = wavesmith("as", "-mcpu=gfx942", "-", "-o", "k.hsaco", stdin="v_mov_b32 v0, vv1", status=1)
    [(place, message)] = errors(result)
    assert place == "1:15"
    assert "did you mean 'v1'?" in message
