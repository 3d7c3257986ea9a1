"""The command under the names of LLVM's tools, and the work that it passes to the next program of that name."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from elf_files import assert_same_link, assert_same_object
from gpu_files import HOST, hip_id, kernel_source

GPU = "--target=amdgcn-amd-amdhsa -mcpu=gfx900"


def script(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{text}\n")
    os.chmod(path, 0o755)


@pytest.fixture
def shell(run, build):
    """Runs a line with only the links and the given folders on the PATH."""
    Path("k.s").write_text(kernel_source("k"))

    def run_line(line, folders=("links",), variables=None, **options):
        path = ":".join(str(build / "stand-ins" if each == "links" else Path(each).absolute()) for each in folders)
        return run("/bin/sh", "-c", line, env={**os.environ, "PATH": path, **(variables or {})}, **options)

    return run_line


@pytest.fixture
def next_program():
    def make(name):
        script(f"next/{name}", 'printf "%s\\n" "$@"; read -r line; echo "$line"; exit 7')

    return make


@pytest.mark.parametrize("compiler", ["clang", "clang++", "amdclang", "amdclang++"])
def test_a_whole_build(shell, llvm, compiler):
    files = f"--targets={HOST},{hip_id('gfx900')} --input=/dev/null --input=k.co --output=k.hipfb"
    for line in [
        f"{compiler} -x assembler {GPU} -c k.s -o k.o",
        "llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj k.s -o mc.o",
        "ld.lld -shared k.o -o k.co",
        f"clang-offload-bundler --type=o --compress {files}",
    ]:
        result = shell(line)
        assert result.stdout + result.stderr == ""
    llvm("clang", *GPU.split(), "-c", "k.s", "-o", "theirs.o")
    llvm("ld.lld", "-shared", "theirs.o", "-o", "theirs.co")
    assert_same_object("k.o", "theirs.o")
    assert_same_object("mc.o", "theirs.o")
    assert_same_link("k.co", "theirs.co")
    assert shell("llvm-objdump -d k.co").stdout == llvm("llvm-objdump", "-d", "k.co").stdout
    assert "s_endpgm" in shell("llvm-objdump -d k.hipfb").stdout


@pytest.mark.parametrize(
    ("tool", "pattern"),
    [
        ("clang", r"clang version \S+"),
        ("ld.lld", r"LLD \S+ \(compatible with GNU linkers\)"),
        ("llvm-mc", r"LLVM version \S+"),
        ("llvm-objdump", r"LLVM version \S+"),
        ("clang-offload-bundler", r"clang-offload-bundler version \S+"),
    ],
)
@pytest.mark.parametrize("suffix", ["", "-22", "-19.1"])
def test_version_reads_as_llvms(shell, llvm, build, tool, pattern, suffix):
    os.symlink(build / "wavesmith", tool + suffix)
    first = shell(f"{tool}{suffix} --version", ["."]).stdout.splitlines()[0]
    assert (
        re.match(pattern, first)[0].split()[:-1] == re.search(pattern, llvm(tool, "--version").stdout)[0].split()[:-1]
    )
    assert re.search(r"\d+\.\d+", first)[0] == "22.1" and "Wavesmith" in first


def test_version_is_that_of_the_program_behind(shell):
    script("next/clang", "echo AMD clang version 19.0.0")
    for option in "--version", "-v":
        first, second = shell(f"clang {option}", ["links", "next"]).stdout.splitlines()
        assert first == "AMD clang version 19.0.0" and second.startswith("Wavesmith ")


FOREIGN = [
    "amdclang++ -x hip --offload-arch=gfx942 -c 'a b.cpp' ''",
    "clang++ -O2 -c main.cxx",
    f"clang {GPU} -x cl -",
    f"clang {GPU} kernel.cl",
    f"clang {GPU} text",
    f"clang {GPU} k.s -Wl,--gc-sections",
    "clang -c k.s",
    "clang --target=x86_64-linux-gnu -c k.s",
    "clang --target=x86_64-linux-gnu host.o",
    "clang --target=amdgcn-amd-amdhsa -mcpu=gfx9999 -c k.s",
    "clang -print-resource-dir",
    "clang",
    "ld.lld -shared host.o",
    "ld.lld -shared text",
    "ld.lld -m elf_x86_64 -shared missing.o",
    "llvm-mc -show-encoding",
    "llvm-mc -triple=x86_64 @arguments",
    "llvm-objdump -d host.o",
    "llvm-objdump --dwarf=frames missing.o",
    "clang-offload-bundler --type=a --unbundle --input=a.a",
    f"clang-offload-bundler --type=o --targets={HOST},{hip_id('gfx900')} --input=host.o --input=text --output=out",
]


@pytest.mark.parametrize("line", FOREIGN)
def test_other_work_is_passed_on_whole(shell, next_program, build, line):
    tool, *words = shlex.split(line)
    shutil.copy(build / "wavesmith", "host.o")
    Path("text").write_text("!<arch>\n")
    Path("arguments").write_text("-show-encoding")
    next_program(tool)
    before = sorted(os.listdir())
    result = shell(line, ["links", "next"], stdin="unread\n", status=7)
    assert result.stderr == "" and result.stdout.splitlines() == [*(words or [""]), "unread"]
    assert f"no other {tool} on the PATH" in shell(line, status=2).stderr
    assert sorted(os.listdir()) == before


def test_a_wrong_source_is_not_passed_on(shell, next_program):
    next_program("clang")
    result = shell(f"clang -x assembler {GPU} -", ["links", "next"], stdin="s_nop 0x10000000", status=1)
    assert "<stdin>:1:7: error" in result.stderr and result.stdout == ""


def test_the_reason_can_be_shown(shell, next_program):
    next_program("clang")
    errors = shell(f"clang {GPU} -fancy k.s", ["links", "next"], {"WAVESMITH_EXPLAIN": "1"}, status=7).stderr
    assert "unknown option '-fancy'" in errors and errors.endswith("next/clang\n")


def test_the_program_after_the_link_comes_first(shell, build):
    for folder in "before", "after":
        script(f"{folder}/clang", f"echo {folder}")
    line = f"{build}/stand-ins/clang x.c"
    assert shell(line, ["before", "links", "after"]).stdout == "after\n"
    assert shell(line, ["before", "links"]).stdout == "before\n"


@pytest.mark.parametrize("has_real", [False, True])
def test_no_chain_of_copies_and_wrappers_loops(shell, build, has_real):
    os.mkdir("copy")
    shutil.copy(build / "wavesmith", "copy/clang")
    script("wrapper/clang", f'echo wrapper; exec {build}/stand-ins/clang "$@"')
    script("real/clang", "echo real")
    folders = ["links", "copy", "links", "wrapper", *(["real"] if has_real else [])]
    result = shell("clang x.c", folders, status=0 if has_real else 2, timeout=20)
    assert result.stdout == ("wrapper\nreal\n" if has_real else "wrapper\n")


def test_the_line_that_clang_gives_its_linker(shell, llvm):
    llvm("clang", *GPU.split(), "-c", "k.s")
    (command,) = re.findall(r'ld\.lld" (.*)', llvm("clang", *GPU.split(), "k.o", "-o", "ours", "-###").stderr)
    shell(f"ld.lld {command}")
    llvm("clang", *GPU.split(), "k.o", "-o", "theirs")
    assert_same_link("ours", "theirs")
