"""`check --fix` as it treats files. What it puts into them is tested with the checker."""

import os
import resource
import stat
import subprocess
from pathlib import Path

import pytest

FIX = ["check", "--fix", "-mcpu=gfx900"]
LOAD, WAIT, USE = "global_load_dword v2, v[0:1], off\n", "s_waitcnt vmcnt(0)\n", "v_mov_b32 v3, v2\n"
WRONG, RIGHT = LOAD + USE, LOAD + WAIT + USE


@pytest.fixture(autouse=True)
def source(in_empty_folder):
    Path("k.s").write_text(WRONG)


def test_each_source_is_rewritten_and_keeps_its_link_and_permissions(wavesmith):
    Path("other.s").write_text(WRONG)
    os.symlink("other.s", "link.s")
    os.chmod("other.s", 0o640)
    result = wavesmith(*FIX, "k.s", "link.s")
    assert result.stdout == "" and result.stderr.startswith("k.s: note: rewritten")
    assert Path("k.s").read_text() == Path("other.s").read_text() == RIGHT
    assert Path("link.s").is_symlink() and stat.S_IMODE(os.stat("other.s").st_mode) == 0o640
    assert sorted(os.listdir()) == ["k.s", "link.s", "other.s"]


@pytest.mark.parametrize(("text", "status"), [(RIGHT, 0), (WRONG + ".nonsense\n", 1)])
def test_clean_or_broken_source_is_not_touched(wavesmith, text, status):
    Path("k.s").write_text(text)
    os.utime("k.s", (0, 0))
    assert wavesmith(*FIX, "k.s", status=status).stderr.count("error:") == status
    assert os.stat("k.s").st_mtime == 0


def test_what_remains_has_the_new_line_numbers(wavesmith):
    Path("k.s").write_text(f"{WRONG}.rept 1\n{WRONG}.endr\n")
    errors = wavesmith(*FIX, "k.s", status=1).stderr
    assert Path("k.s").read_text() == f"{RIGHT}.rept 1\n{WRONG}.endr\n"
    assert "k.s:6:1: warning:" in errors and "not fixed: the place is inside a macro" in errors


def test_output_option_and_pipes_leave_the_source(wavesmith):
    assert wavesmith(*FIX, "k.s", "-o", "-").stdout == RIGHT
    assert wavesmith(*FIX, "/dev/stdin", stdin=WRONG).stdout == RIGHT
    wavesmith(*FIX, "k.s", "-o", "fixed.s")
    assert (Path("k.s").read_text(), Path("fixed.s").read_text()) == (WRONG, RIGHT)
    assert "takes one source" in wavesmith(*FIX, "k.s", "fixed.s", "-o", "both.s", status=2).stderr


def test_failed_write_keeps_the_source(wavesmith):
    result = wavesmith(*FIX, "k.s", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)))
    assert "k.s: error: cannot write: File too large" in result.stderr
    assert Path("k.s").read_text() == WRONG and os.listdir() == ["k.s"]


def test_edit_made_meanwhile_is_kept(build):
    os.mkfifo("gate")
    Path("k.s").write_text(f'.include "gate"\n{WRONG}')
    with subprocess.Popen([build / "wavesmith", *FIX, "k.s"], stderr=subprocess.PIPE) as process:
        with open("gate", "w"):
            Path("k.s").write_text("; saved just now\n")
        errors = process.communicate()[1]
    assert process.returncode == 1 and b"has changed meanwhile" in errors
    assert Path("k.s").read_text() == "; saved just now\n"
