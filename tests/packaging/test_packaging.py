"""Each way to get Wavesmith assembles the example kernel outside the checkout. The git URLs give the last commit."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

PROGRAM = """
#include <stdio.h>
#include <wavesmith.h>
int main(void) {
    static char source[65536];
    ws_buffer output;
    return ws_assemble(source, fread(source, 1, sizeof source, stdin), NULL, &output) ||
           !fwrite(output.data, output.size, 1, stdout);
}
"""
SCRIPT = "import sys, wavesmith; sys.stdout.buffer.write(wavesmith.assemble(sys.stdin.read()))"

# These tests are about where files go, so they skip the optimiser, which takes most of a build's time.
QUICK = {**os.environ, "CMAKE_BUILD_TYPE": "None", "PYTHONPATH": ""}


@pytest.fixture
def assembles_example(run, wavesmith, root):
    source = (root / "examples/saxpy.s").read_text()
    expected = wavesmith("as", "-", "-o", "-", stdin=source, binary=True).stdout
    return lambda *command: run(*command, stdin=source, binary=True, env=QUICK).stdout == expected


@pytest.fixture(scope="module")
def prefix(run, build, tmp_path_factory):
    """An installation that has been moved."""
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def build_user_project(run, get_wavesmith, libraries, *options):
    Path("main.c").write_text(PROGRAM)
    lines = ["cmake_minimum_required(VERSION 3.22)", "project(user C)", get_wavesmith]
    for library in libraries:
        lines += [f"add_executable(use-{library} main.c)", f"target_link_libraries(use-{library} wavesmith::{library})"]
    Path("CMakeLists.txt").write_text("\n".join(lines))
    run("cmake", "-S", ".", "-B", "out", *options, env=QUICK)
    run("cmake", "--build", "out", "--parallel", 2, "--target", *(f"use-{name}" for name in libraries), timeout=600)


def test_deb(run, build, assembles_example):
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", Path.cwd())
    (package,) = Path().glob("wavesmith_*.deb")
    assert "libyaml" in run("dpkg-deb", "--field", package, "Depends").stdout
    # A root of its own leaves this machine as it is. Its database starts empty, hence --force-depends.
    os.makedirs("root/var/lib/dpkg")
    run(
        "dpkg",
        "--root",
        Path("root").resolve(),
        "--log=/dev/null",
        "--force-not-root,depends,script-chrootless",
        "-i",
        package,
    )
    assert assembles_example("root/usr/bin/wavesmith", "as", "-", "-o", "-")
    assert "Target:" in run("root/usr/bin/wavesmith-cc", "--version").stdout


@pytest.mark.parametrize("static", [[], ["--static"]])
def test_pkg_config(run, prefix, assembles_example, static):
    (module,) = prefix.rglob("wavesmith.pc")
    flags = run("pkg-config", "--cflags", "--libs", *static, module).stdout.split()
    Path("main.c").write_text(PROGRAM)
    run("cc", "main.c", *flags, *(static or [f"-Wl,-rpath,{module.parent.parent}"]))
    assert assembles_example("./a.out")


def test_find_package(run, prefix, assembles_example):
    libraries = ["wavesmith", "static"]
    build_user_project(run, "find_package(wavesmith 0.1 REQUIRED)", libraries, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert assembles_example("out/use-wavesmith") and assembles_example("out/use-static")


def test_fetch_content(run, root, assembles_example):
    commit = run("git", "-C", root, "rev-parse", "HEAD").stdout.strip()
    fetch = f"""include(FetchContent)
        FetchContent_Declare(wavesmith GIT_REPOSITORY {root.as_uri()} GIT_TAG {commit})
        FetchContent_MakeAvailable(wavesmith)"""
    build_user_project(run, fetch, ["wavesmith", "static"], "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON")
    assert assembles_example("out/use-wavesmith") and assembles_example("out/use-static")


@pytest.fixture
def pip(run):
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
    options = ["--no-index", "--no-cache-dir", "--no-build-isolation"]
    return lambda *words: run("venv/bin/python", "-m", "pip", *words, *options, env=QUICK, timeout=600)


def test_wheel_from_source_distribution(run, root, pip, assembles_example):
    run("git", "clone", root, "clone")
    run(sys.executable, "-c", "from setuptools import build_meta; build_meta.build_sdist('..')", cwd="clone")
    shutil.rmtree("clone")
    pip("wheel", *Path().glob("wavesmith-*.tar.gz"))
    (wheel,) = Path().glob("wavesmith-*-py3-none-linux_*.whl")
    pip("install", wheel)
    assert assembles_example("venv/bin/python", "-c", SCRIPT)
    (library,) = Path("venv").rglob("libwavesmith.so")
    assert library.with_name("py.typed").exists()
    needed = re.findall(r"NEEDED.*\[(\w+)", run("readelf", "-d", library).stdout)
    assert "libc" in needed and set(needed) <= {"libc", "libm", "ld"}


def test_pip_from_git(root, pip, assembles_example):
    pip("install", f"git+{root.as_uri()}")
    assert assembles_example("venv/bin/python", "-c", SCRIPT)


def test_links_with_llvms_names_follow_a_moved_tree(run, build, prefix):
    folder = prefix / "libexec/wavesmith"
    assert sorted(os.listdir(folder)) == sorted(os.listdir(build / "stand-ins"))
    for link in folder.iterdir():
        assert "(Wavesmith " in run(link, "--version", env={"PATH": str(folder)}).stdout


def test_man_page(run, prefix):
    result = run("man", "--warnings", "-l", prefix / "share/man/man1/wavesmith.1")
    assert "wavesmith objdump" in result.stdout and "-mcpu=PROCESSOR" in result.stdout
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["d"], ["dis", "diff"]),
        (["as", "--ra"], ["--raw"]),
        (["as", "-mcpu", "=", "gfx125"], ["gfx1250", "gfx1250-strict", "gfx1251"]),
    ],
)
def test_bash_completion(run, prefix, words, expected):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _wavesmith "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/wavesmith"
    assert run("bash", "-c", script, completion, prefix / "bin/wavesmith", *words).stdout.split() == expected


@pytest.mark.parametrize(
    ("typed", "completed"), [("obj", "objdump"), ("as --ra", "as --raw"), ("as -mcpu=gfx95", "as -mcpu=gfx950")]
)
def test_zsh_completion(run, prefix, typed, completed):
    Path(".zshrc").write_text(f"""
        path=({prefix}/bin $path) fpath=({prefix}/share/zsh/vendor-completions $fpath)
        autoload -U compinit && compinit -u -D
        save-and-leave() {{ print -r -- $BUFFER >line; exit }}
        zle -N save-and-leave && bindkey '^T' save-and-leave""")
    script = """zmodload zsh/zpty; zpty shell ZDOTDIR=$PWD zsh -i; zpty -w -n shell "$0"; zpty -r shell >/dev/null"""
    run("zsh", "-f", "-c", script, f"wavesmith {typed}\t\x14", status=None)
    assert Path("line").read_text().strip() == f"wavesmith {completed}"
