"""What the built libraries export, need and weigh, and that the reference covers them."""

import re
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def declared(root):
    return set(re.findall(r"^WS_API [^(]*?(\w+)\(", (root / "include/wavesmith.h").read_text(), re.MULTILINE))


def symbols(run, *arguments):
    return {name.split("@")[0] for name in run("nm", "--just-symbols", *arguments).stdout.split()}


def test_libraries_export_exactly_the_header(run, build, declared):
    assert symbols(run, "-D", "--defined-only", build / "libwavesmith.so") == declared | {"WAVESMITH_0"}
    assert symbols(run, "-g", "--defined-only", build / "libwavesmith.a") == declared
    assert (
        {"ws_decode", "ws_build"}
        < symbols(run, "-g", "--defined-only", build / "libwavesmith-instructions.a")
        < declared
    )


@pytest.mark.uninstrumented
def test_shared_library_has_a_soname_and_is_small(run, build):
    assert "[libwavesmith.so.0]" in run("readelf", "-d", build / "libwavesmith.so").stdout
    run("strip", build / "libwavesmith.so", "-o", "stripped.so")
    assert Path("stripped.so").stat().st_size < 4_000_000


@pytest.mark.uninstrumented
def test_a_program_that_assembles_and_decodes_is_small(run, build, root):
    Path("main.c").write_text("""
        #include <wavesmith.h>
        int main(int argc, char **argv) {
            ws_buffer code;
            ws_instruction instruction;
            return argc > 1 && !ws_assemble(argv[1], 9, NULL, &code) && ws_decode(NULL, argv[0], 4, &instruction);
        }""")
    needed = re.search("Libs.private:(.*)", (build / "wavesmith.pc").read_text())[1].split()
    run("cc", "-s", "-Wl,--gc-sections", "-I", root / "include", "main.c", build / "libwavesmith.a", *needed)
    assert Path("a.out").stat().st_size < 2_000_000


@pytest.mark.uninstrumented
def test_library_cannot_exit_print_or_open_files(run, build):
    needed = symbols(run, "-D", "--undefined-only", build / "libwavesmith.so")
    assert "free" in needed
    forbidden = r"_*(exit|abort|assert_fail|f?printf|f?puts|fwrite|write|perror|stdout|stderr|f?open|getenv)(64|_chk)?"
    assert [name for name in needed if re.fullmatch(forbidden, name)] == []


def test_library_has_no_mutable_globals(run, build):
    sections = re.findall(r"^(\.\S+) +(\d+)", run("size", "-A", build / "libwavesmith.a").stdout, re.MULTILINE)
    assert len(sections) > 2
    assert [name for name, size in sections if int(size) and re.match(r"\.t?(bss|data(?!\.rel\.ro))", name)] == []


def test_instruction_layer_needs_only_libc(run, build, root):
    Path("main.c").write_text("""
        #include <wavesmith.h>
        #include <stdio.h>
        int decode_instruction; /* One of the library's inner names. */
        int main(void) {
            ws_target *target;
            ws_instruction instruction;
            return ws_target_create("gfx942", NULL, &target, NULL) ||
                   !ws_decode(target, "\\0\\0\\x81\\xbf", 4, &instruction) || puts(ws_mnemonic(&instruction)) < 0;
        }""")
    archive = build / "libwavesmith-instructions.a"
    run(
        "cc",
        "-std=c99",
        "-pedantic",
        "-Werror",
        "-I",
        root / "include",
        "main.c",
        archive,
        "-nodefaultlibs",
        "-lc",
        "-lgcc",
    )
    assert run("./a.out").stdout == "s_endpgm\n"


def test_header_is_cplusplus_too(llvm, root):
    flags = ["-x", "c++", "-std=c++11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    assert llvm("clang", *flags, root / "include/wavesmith.h").stderr == ""


def test_reference_covers_every_function(root, declared):
    assert (
        declared - set(re.findall(r"^\| `(?:\w+ \**)*(ws_\w+)\(", (root / "docs/library.md").read_text(), re.MULTILINE))
        == set()
    )
