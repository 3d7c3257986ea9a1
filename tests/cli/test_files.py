"""What all commands share in reading inputs and writing outputs: nothing is lost, and no failure passes in silence."""

import contextlib
import os
import re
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


@pytest.mark.uninstrumented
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


def has_unnamed_files():
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        return False
    return True


def has_opened_output(process):
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            target = link.readlink()
            if target.parent == Path.cwd() and target.name != "large.bin":
                return True
    return False


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_kill_keeps_the_old_output_and_leaves_nothing_else(build, number):
    with open("large.bin", "wb") as large:
        large.truncate(1 << 30)
    command = [build / "wavesmith", "dis", "--raw", "-mcpu=gfx900", "large.bin", "-o", "old.bin"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not has_opened_output(process):
            time.sleep(0.001)
        process.send_signal(number)
    assert process.returncode == -number
    if number == signal.SIGKILL and not has_unnamed_files():
        next(Path().glob(".wavesmith-*")).unlink()
    assert_nothing_changed("large.bin")


def test_a_folder_that_comes_in_the_place_of_the_output_stays(build, wavesmith):
    code = wavesmith("as", "-c", "-mcpu=gfx900", "-", "-o", "-", stdin="s_endpgm", binary=True).stdout
    os.mkfifo("gate")
    with subprocess.Popen([build / "wavesmith", "dis", "gate", "-o", "new.s"], stderr=subprocess.PIPE) as process:
        with open("gate", "wb") as gate:
            Path("new.s").mkdir()
            gate.write(code)
        assert process.communicate()[1] == b"new.s: error: cannot write: Is a directory\n"
    assert process.returncode == 1
    Path("new.s").rmdir()
    assert_nothing_changed("gate")


def overwrite(path):
    with open(path, "r+b") as file:
        file.seek(-6, os.SEEK_END)
        file.write(b"2")


@pytest.mark.parametrize("command", [RAW, ["mc", "-filetype=obj"], ["check", "--fix", "-mcpu=gfx900"]])
@pytest.mark.parametrize(
    ("meddle", "cause"),
    [(lambda path: os.truncate(path, 100), "cut the file short"), (overwrite, "changed the file")],
    ids=["cut", "overwritten"],
)
def test_input_that_changes_while_it_is_read(build, command, meddle, cause):
    os.mkfifo("gate")
    Path("large.s").write_text('.include "gate"\n' + "s_nop 1\n" * 20_000 + "s_nop 1 ;   ")
    os.utime("large.s", (0, 0))
    with subprocess.Popen(
        [build / "wavesmith", *command, "large.s", "-o", "old.bin"], stderr=subprocess.PIPE
    ) as process:
        with open("gate", "w"):
            meddle("large.s")
        errors = process.communicate()[1].decode()
    assert process.returncode == 1
    assert re.search(f"^large.s: error: .*another process {cause}", errors, re.MULTILINE)
    assert_nothing_changed("gate", "large.s")


def test_input_that_is_cut_while_it_is_copied(build, wavesmith):
    wavesmith("as", "-mcpu=gfx1201", "-", "-o", "large", stdin=".fill 4000000")
    os.mkfifo("large.hsaco")
    with subprocess.Popen([build / "wavesmith", "extract", "large"], stderr=subprocess.PIPE) as process:
        with open("large.hsaco", "rb") as output:
            os.truncate("large", 100)
            output.read()
        errors = process.communicate()[1]
    assert process.returncode == 1 and b"large: error: cannot read: another process cut" in errors


def test_input_that_is_replaced_while_it_is_read_is_no_error(build):
    os.mkfifo("gate")
    Path("large.s").write_text('.include "gate"\n' + ".long 0x12345678\n" * 20_000)
    with subprocess.Popen([build / "wavesmith", *RAW, "large.s", "-o", "old.bin"]) as process, open("gate", "w"):
        os.replace("good.s", "large.s")
    assert process.returncode == 0 and Path("old.bin").read_bytes() == WORD * 20_000


def test_later_input_is_not_replaced_before_it_is_read(wavesmith):
    wavesmith("as", "-mcpu=gfx1201", "good.s", "-o", "k")
    wavesmith("as", "-mcpu=gfx900", "good.s", "-o", "k.hsaco")
    before = Path("k.hsaco").read_bytes()
    assert (
        "k.hsaco: error: this output is also an input" in wavesmith("extract", "-j1", "k", "k.hsaco", status=1).stderr
    )
    assert Path("k.hsaco").read_bytes() == before


def test_diagnostics_stay_out_of_the_output_when_standard_error_is_closed(wavesmith):
    command = ["check", "--fix", "-mcpu=gfx900", "-", "-o", "old.bin"]
    source = '.warning "a long story"\n' * 2000
    wavesmith(*command, stdin=source, preexec_fn=lambda: os.close(2))
    assert Path("old.bin").read_text() == source


def test_pipes_that_do_not_block(build):
    (source, feed), (drain, sink) = os.pipe(), os.pipe()
    os.set_blocking(source, False)
    os.set_blocking(sink, False)
    with subprocess.Popen([build / "wavesmith", *RAW, "-", "-o", "-"], stdin=source, stdout=sink) as process:
        os.close(source)
        os.close(sink)
        with open(feed, "w") as text:
            text.write("\n" * 1_000_000 + ".fill 1000000, 4, 0x12345678")
        with open(drain, "rb") as output:
            assert output.read() == WORD * 1_000_000
    assert process.returncode == 0


def test_endless_included_file_names_the_limit(wavesmith):
    assert "at most 1 GiB" in wavesmith(*RAW, "-", "-o", "old.bin", stdin='.include "/dev/zero"', status=1).stderr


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
