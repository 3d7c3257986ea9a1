"""What all commands share in reading inputs and writing outputs: nothing is lost, and no failure passes in silence."""

import os
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest

RAW = ["as", "--raw", "-mcpu=gfx1201"]
WORD = b"\x78\x56\x34\x12"


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    Path("good.s").write_text(".long 0x12345678\n")
    Path("old.bin").write_bytes(b"old")


def assert_nothing_changed(*others):
    assert Path("old.bin").read_bytes() == b"old"
    assert sorted(os.listdir()) == sorted(["good.s", "old.bin", *others])


def test_standard_input_and_output(wavesmith):
    assert wavesmith(*RAW, "-", "-o", "-", stdin=".long 0x12345678", binary=True).stdout == WORD


@pytest.mark.parametrize("size", [4096, 65535, 65536, 131072 - 8, 131072])
def test_input_that_ends_at_or_near_a_page(wavesmith, size):
    text = ".long 0x12345678".rjust(size)
    Path("page.s").write_text(text)
    assert wavesmith(*RAW, "page.s", "-o", "-", binary=True).stdout == WORD
    assert wavesmith(*RAW, "-", "-o", "-", stdin=text, binary=True).stdout == WORD


@pytest.mark.parametrize(("path", "cause"), [("missing.s", "No such file"), (".", "Is a directory")])
def test_unreadable_input(wavesmith, path, cause):
    assert f"{path}: error: cannot read: {cause}" in wavesmith(*RAW, path, "-o", "old.bin", status=1).stderr
    assert_nothing_changed()


def test_large_input_takes_no_heap(wavesmith, sanitized):
    if sanitized:
        pytest.skip("sanitizers reserve more than the limit")

    def limit_heap():
        resource.setrlimit(resource.RLIMIT_DATA, (50 << 20, 50 << 20))

    wavesmith("as", "-mcpu=gfx1201", "good.s", "-o", "large.hsaco")
    os.truncate("large.hsaco", 1 << 30)
    assert "gfx1201" in wavesmith("dis", "large.hsaco", preexec_fn=limit_heap).stdout


def test_error_keeps_the_old_output(wavesmith):
    wavesmith(*RAW, "-", "-o", "old.bin", stdin=".long 1\n.nonsense\n", status=1)
    assert_nothing_changed()


def test_failed_write_keeps_the_old_output(wavesmith):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = wavesmith(*RAW, "-", "-o", "old.bin", stdin=".fill 4000", status=1, preexec_fn=limit_file_size)
    assert result.stderr == "old.bin: error: cannot write: File too large\n"
    assert_nothing_changed()


def test_full_device_is_an_error(wavesmith):
    assert "No space left" in wavesmith(*RAW, "good.s", "-o", "/dev/full", status=1).stderr
    with open("/dev/full", "wb") as full:
        assert "<stdout>: error: cannot write" in wavesmith("--version", stdout=full, status=1).stderr


def test_closed_pipe_is_no_success(wavesmith):
    reader, writer = os.pipe()
    os.close(reader)
    wavesmith(*RAW, "good.s", "-o", "-", stdout=writer, status=-signal.SIGPIPE)
    assert "Broken pipe" in wavesmith(*RAW, "good.s", "-o", "-", stdout=writer, restore_signals=False, status=1).stderr
    os.close(writer)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_kill_keeps_the_old_output(build, number):
    with open("large.bin", "wb") as large:
        large.truncate(1 << 30)
    command = [build / "wavesmith", "dis", "--raw", "-mcpu=gfx900", "large.bin", "-o", "old.bin"]
    with subprocess.Popen(command) as process:
        while not list(Path().glob(".wavesmith-*")) and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(number)
    assert process.returncode == -number
    if number == signal.SIGKILL:
        next(Path().glob(".wavesmith-*")).unlink()
    assert_nothing_changed("large.bin")


@pytest.mark.parametrize("make_link", [None, os.link, os.symlink])
def test_output_that_is_an_input_is_refused(wavesmith, make_link):
    if make_link:
        make_link("good.s", "link")
    assert "also an input" in wavesmith(*RAW, "good.s", "-o", "link" if make_link else "./good.s", status=1).stderr
    assert Path("good.s").read_text() == ".long 0x12345678\n"


def test_output_that_is_included_is_refused(wavesmith):
    assert "also an input" in wavesmith(*RAW, "-", "-o", "old.bin", stdin='.incbin "old.bin"', status=1).stderr
    assert_nothing_changed()


def test_links_and_permissions_are_kept(wavesmith):
    os.mkdir("folder")
    os.symlink("../old.bin", "folder/link")
    os.symlink("new.bin", "folder/dangling")
    os.chmod("old.bin", 0o640)
    wavesmith(*RAW, "good.s", "-o", "folder/link")
    wavesmith(*RAW, "good.s", "-o", "folder/dangling")
    assert Path("folder/link").is_symlink() and Path("folder/dangling").is_symlink()
    assert Path("old.bin").read_bytes() == Path("folder/new.bin").read_bytes() == WORD
    assert stat.S_IMODE(os.stat("old.bin").st_mode) == 0o640


def test_devices_and_pipes_are_written_in_place(wavesmith):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    wavesmith(*RAW, "good.s", "-o", "pipe")
    assert os.read(reader, 100) == WORD
    os.close(reader)
    wavesmith(*RAW, "good.s", "-o", "/dev/null")
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)
    with open("old.bin", "ab") as appended:
        wavesmith(*RAW, "good.s", "-o", "/dev/fd/1", stdout=appended)
    assert Path("old.bin").read_bytes() == b"old" + WORD


def test_missing_folder(wavesmith):
    assert "no/x: error: cannot write: No such file" in wavesmith(*RAW, "good.s", "-o", "no/x", status=1).stderr


def test_paths_with_spaces_and_accents(wavesmith):
    os.rename("good.s", "déjà vu.s")
    wavesmith(*RAW, "déjà vu.s", "-o", "ü ber.bin")
    assert Path("ü ber.bin").read_bytes() == WORD
