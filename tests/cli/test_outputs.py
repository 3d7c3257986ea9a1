"""Outputs that other tools rely on: make rules, build ids, and files that are replaced or rewritten."""

import hashlib
import os
import resource
import stat
import struct
from pathlib import Path

import pytest
from elf_files import Elf
from gpu_files import HOST, hip_id

AS = ["as", "-mcpu=gfx900"]
NOTE = ".note.gnu.build-id"
LOAD, WAIT, USE = "global_load_dword v2, v[0:1], off\n", "s_waitcnt vmcnt(0)\n", "v_mov_b32 v3, v2\n"


@pytest.fixture(autouse=True)
def source(in_empty_folder):
    Path("m.s").write_text("s_endpgm\n")


@pytest.mark.parametrize(
    ("options", "target"),
    [(["-MT", "m.o m.d"], "m.o m.d"), (["-MQ", "a b$"], r"a\ b$$"), (["-MT", "$(x)", "-MQ$(y)z"], "$(x) $$(y)z")],
)
def test_targets_of_a_rule(wavesmith, options, target):
    wavesmith(*AS, "-c", "-MD", *options, "m.s")
    assert Path("m.d").read_text() == f"{target}: m.s\n"


@pytest.mark.parametrize(
    "name", ["a b", "a#b", "a$b", "a:b", "a;b", "a=b", "a%b", "a|b", "a*b", "a[1]b", r"a\ b", r"a\b", r"a\#b", r"a\b*"]
)
def test_make_reads_every_name_back(wavesmith, run, name):
    quoted = name.replace("\\", "\\\\")
    Path(f"{name}.s").write_text(f'.include "{quoted}.inc"\n')
    for other in f"{name}.inc", "a1b.s", "a1b.inc":
        Path(other).touch()
    wavesmith(*AS, "-c", "-MF", "rule", f"{name}.s")
    database = run("make", "-rpq", "-f", "rule", status=None).stdout
    assert f"\n{name}.o: {name}.s {name}.inc\n" in database


def test_a_name_that_make_cannot_read_is_refused(wavesmith):
    os.rename("m.s", "a\nb.s")
    assert "a make rule cannot name" in wavesmith(*AS, "-MD", "a\nb.s", "-o", "k", status=1).stderr
    assert os.listdir() == ["a\nb.s"]


def test_phony_targets_let_an_included_file_go(wavesmith):
    Path("a b.inc").touch()
    Path("m.s").write_text('.include "a b.inc"\n')
    wavesmith(*AS, "-c", "-MD", "-MP", "m.s")
    assert Path("m.d").read_text() == "m.o: m.s a\\ b.inc\na\\ b.inc:\n"


@pytest.mark.parametrize(
    "options",
    [
        "-MD -o m.d",
        "-o k -MF ./k",
        "-o k -MF real/../k",
        "-o real/k -MF alias/k",
        "-o k -MF to-k",
        "-o - -MF /dev/stdout",
        "-c n.s --output-dir real",
    ],
)
def test_two_outputs_with_one_path(wavesmith, options):
    os.mkdir("real")
    Path("n.s").touch()
    for target, link in ("real", "alias"), ("k", "to-k"), ("m.o", "real/n.o"):
        os.symlink(target, link)
    before = sorted(Path().rglob("*"))
    assert "two outputs would be one file" in wavesmith(*AS, "m.s", *options.split(), status=2).stderr
    assert sorted(Path().rglob("*")) == before


def test_outputs_that_only_look_alike(wavesmith):
    wavesmith(*AS, "m.s", "-o", "/dev/null", "-MF", "/dev/null")
    Path("k").touch()
    os.link("k", "rule")
    wavesmith(*AS, "m.s", "-o", "k", "-MF", "rule")
    assert Path("rule").read_text() == "k: m.s\n" and Path("k").read_bytes().startswith(b"\x7fELF")


def build_id(path):
    note = Elf(path)[NOTE].data
    assert len(note) == 16 + struct.unpack_from("<I", note, 4)[0]
    return note[16:]


def hash_without_id(path, name):
    found = build_id(path)
    return hashlib.new(name, Path(path).read_bytes().replace(found, bytes(len(found)))).digest()


@pytest.mark.parametrize(("kind", "name"), [("", "sha1"), ("=sha1", "sha1"), ("=tree", "sha1"), ("=md5", "md5")])
def test_a_build_id_is_the_hash_that_it_names(wavesmith, kind, name):
    wavesmith(*AS, f"--build-id{kind}", "m.s", "-o", "k")
    assert build_id("k") == hash_without_id("k", name)


def test_each_output_has_a_uuid_of_its_own(wavesmith):
    Path("n.s").write_text("s_endpgm\n")
    wavesmith(*AS, "--build-id=uuid", "m.s", "n.s", "--output-dir=.")
    assert len(build_id("m.hsaco")) == 16 and build_id("m.hsaco") != build_id("n.hsaco")


@pytest.mark.parametrize(("old", "new"), [("sha1", "sha1"), ("fast", "sha1"), ("sha1", "md5"), ("none", "sha1")])
@pytest.mark.parametrize("layout", [[], ["-z", "separate-loadable-segments"]])
def test_a_new_build_id_replaces_an_old_one(wavesmith, llvm, root, old, new, layout):
    wavesmith("as", "-c", root / "examples/saxpy.s")
    llvm("ld.lld", "-shared", f"--build-id={old}", *layout, "saxpy.o", "-o", "old")
    edited = wavesmith("dis", "old").stdout.replace("\ts_endpgm", "\ts_nop 0\n\ts_endpgm")
    wavesmith("as", f"--build-id={new}", "-", "-o", "new", stdin=edited)
    assert build_id("new") == hash_without_id("new", new)
    assert llvm("llvm-readelf", "--notes", "new").stdout.count("Build ID") == 1
    segments = llvm("llvm-readelf", "--segments", "new").stdout
    assert segments.count(NOTE) == 2, "it is in a PT_LOAD and in a PT_NOTE"


def test_a_compressed_bundle_must_have_its_hash(wavesmith, llvm):
    wavesmith(*AS, "m.s", "-o", "k")
    files = ["--input=/dev/null", "--input=k", "--output=b"]
    llvm("clang-offload-bundler", "--type=o", "--compress", f"--targets={HOST},{hip_id('gfx900')}", *files)
    wavesmith("info", "b")
    data = bytearray(Path("b").read_bytes())
    data[24] ^= 1
    Path("b").write_bytes(data)
    assert "does not have the hash" in wavesmith("info", "b", status=1).stderr


@pytest.mark.parametrize("padding", ["", "; far more than is read without a mapping\n" * 3000], ids=["small", "mapped"])
@pytest.mark.parametrize("is_linked", [False, True])
def test_fix_keeps_links_mode_and_owner(wavesmith, padding, is_linked):
    Path("m.s").write_text(LOAD + USE + padding)
    if os.getuid() == 0:
        os.chown("m.s", 1234, 5678)
    os.chmod("m.s", 0o2664)
    os.symlink("m.s", "soft.s")
    if is_linked:
        os.link("m.s", "hard.s")
    before, names = os.stat("m.s"), sorted(os.listdir())
    wavesmith("check", "--fix", "-mcpu=gfx900", "soft.s")
    after = os.stat("m.s")
    assert {Path(name).read_text() for name in names} == {LOAD + WAIT + USE + padding}
    assert (after.st_nlink, after.st_uid, after.st_gid) == (before.st_nlink, before.st_uid, before.st_gid)
    assert stat.S_IMODE(after.st_mode) == 0o2664 and Path("soft.s").is_symlink() and sorted(os.listdir()) == names


@pytest.mark.parametrize("room", [20, len(LOAD + USE) + 5], ids=["for no backup", "for no growth"])
def test_failed_fix_keeps_a_linked_file(wavesmith, room):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    Path("m.s").write_text(LOAD + USE)
    os.link("m.s", "hard.s")
    result = wavesmith("check", "--fix", "-mcpu=gfx900", "m.s", status=1, preexec_fn=limit_file_size)
    assert "m.s: error: cannot write: File too large\n" in result.stderr
    assert Path("hard.s").read_text() == LOAD + USE and sorted(os.listdir()) == ["hard.s", "m.s"]
