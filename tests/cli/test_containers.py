"""Bundles and fat binaries: extract, choosing among their members, and as --bundle."""

import json
import os
import pty
import struct
from pathlib import Path

import pytest
from gpu_files import HOST, bundle, fat_binary, hip_id, kernel_source, loadable, put, zlib_bundle

TARGETS = {"gfx900": [], "gfx90a:xnack+": ["-mattr=+xnack"], "gfx90a:xnack-": ["-mattr=-xnack"], "gfx1201": []}


def code_object(target, *kernels):
    directives = ".amdhsa_accum_offset 4" if target.startswith("gfx90a") else ""
    source = "".join(kernel_source(name, directives=directives) for name in kernels or ["first"])
    return loadable(source, target.split(":")[0], *TARGETS[target])


def entries(*kernels):
    return [(hip_id(target), code_object(target, *kernels)) for target in TARGETS]


def contents(folder):
    return sorted(path.read_bytes() for path in Path(folder).iterdir())


def described(wavesmith, *arguments):
    objects = json.loads(wavesmith("info", "--json", *arguments).stdout)["code_objects"]
    return [(item["bundle"], item["target"], [kernel["name"] for kernel in item["kernels"]]) for item in objects]


@pytest.mark.parametrize(("compress", "version"), [([], "3"), (["-compress"], "2"), (["-compress"], "3")])
def test_extracts_what_clang_bundles(wavesmith, llvm, compress, version):
    inputs = [f"-input={put(f'{number}.in', data)}" for number, (_, data) in enumerate(entries())]
    ids = ",".join([HOST, *(name for name, _ in entries())])
    environment = {**os.environ, "COMPRESSED_BUNDLE_FORMAT_VERSION": version}
    options = ["-type=o", f"-targets={ids}", "-input=/dev/null", *inputs, "-output=b", *compress]
    llvm("clang-offload-bundler", *options, env=environment)
    listed = wavesmith("extract", "b", "-o", "new/folder").stdout.split()
    assert listed == [f"new/folder/b.0.{target.replace(':', '_')}.hsaco" for target in TARGETS]
    assert [Path(path).read_bytes() for path in listed] == [data for _, data in entries()]


def test_reads_every_bundle_of_a_fat_binary(wavesmith):
    groups = [entries(f"kernel{number}") for number in range(5)]
    plain = [bundle(group) for group in groups]
    fat_binary("lib.so", [plain[0], *(zlib_bundle(plain[version], version) for version in (1, 2, 3)), plain[4]])
    wavesmith("extract", "lib.so", "-o", "out")
    assert contents("out") == sorted(data for group in groups for _, data in group)
    assert described(wavesmith, "lib.so", "-mcpu=gfx1201") == [(n, "gfx1201", [f"kernel{n}"]) for n in range(5)]


def test_reads_the_sections_of_a_host_object(wavesmith, llvm):
    llvm("llvm-mc", "-triple=x86_64-linux", "-filetype=obj", "-o", "host.o")
    inputs = ["-input=host.o", f"-input={put('k.hsaco', code_object('gfx900'))}"]
    llvm("clang-offload-bundler", "-type=o", f"-targets={HOST},{hip_id('gfx900')}", *inputs, "-output=both.o")
    wavesmith("extract", "both.o", "-o", "out")
    assert contents("out") == [code_object("gfx900")]


def test_chooses_by_target_id(wavesmith):
    put("b", bundle(entries()))
    for wanted, found in [("gfx90a", ["gfx90a:xnack+", "gfx90a:xnack-"]), ("gfx90a:xnack-", ["gfx90a:xnack-"])]:
        assert [target for _, target, _ in described(wavesmith, "b", f"-mcpu={wanted}")] == found
    assert [target for _, target, _ in described(wavesmith, "b", "-mcpu=gfx900:xnack+")] == ["gfx900"]
    error = wavesmith("dis", "b", "-mcpu=gfx942", status=1).stderr
    assert "holds no code for gfx942, only for gfx900, gfx90a:xnack+, gfx90a:xnack-, gfx1201" in error


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("add", [["add"]]),
        ("ad", [["add2"], ["add"]]),
        ("*d?", [["add2"], ["add"]]),
        ("ns::scale(float*)", [["_ZN2ns5scaleEPf"]]),
        ("ns::*", [["_ZN2ns5scaleEPf"]]),
    ],
)
def test_chooses_by_kernel(wavesmith, pattern, found):
    fat_binary("lib.so", [bundle(entries("add2", "_ZN2ns5scaleEPf")), bundle(entries("add", "other"))])
    assert [names for _, _, names in described(wavesmith, "lib.so", "-mcpu=gfx900", "--kernel", pattern)] == found
    assert "no kernel matches 'nothing'" in wavesmith("info", "lib.so", "--kernel=nothing", status=1).stderr


def test_names_never_leave_the_folder(wavesmith):
    ids = [
        "../../escaped",
        "/tmp/absolute",
        "x-gfx/../..",
        "..",
        "",
        "a\nb\0c",
        "-gfx" + "9" * 5000,
        "a/b",
        "a_b",
        "a_b",
    ]
    files = [b"file %d" % number for number in range(len(ids))]
    put("b", bundle(zip(ids, files, strict=True)))
    Path("deep/er").mkdir(parents=True)
    listed = wavesmith("extract", "b", "-o", "deep/er/out").stdout.splitlines()
    assert sorted(str(path) for path in Path().rglob("*") if path.is_file()) == sorted(["b", *listed])
    assert {str(Path(path).parent) for path in listed} == {"deep/er/out"}
    assert contents("deep/er/out") == sorted(files)


def test_refuses_inputs_whose_outputs_would_collide(wavesmith):
    Path("other").mkdir()
    paths = [put(path, bundle(entries())) for path in ("b", "other/b")]
    assert "would replace" in wavesmith("extract", *paths, "-o", "out", status=2).stderr


def test_passes_over_bitcode(wavesmith):
    put("b", bundle([(hip_id("gfx906"), b"BC\xc0\xde...."), *entries()[:1]]))
    assert described(wavesmith, "b") == [(0, "gfx900", ["first"])]
    assert wavesmith("extract", "b").stdout.split() == ["./b.0.gfx906.bc", "./b.0.gfx900.hsaco"]


def patched(data, offset, layout, *values):
    return data[:offset] + struct.pack(layout, *values) + data[offset + struct.calcsize(layout) :]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda plain: b"", "is empty"),
        (lambda plain: b"s_endpgm\n", "no ELF or offload bundle header"),
        (lambda plain: plain[:28], "is cut off in its header"),
        (lambda plain: plain[:100], "is cut off in its table, at entry 2 of 5"),
        (lambda plain: patched(plain, 24, "<Q", 2**64 - 1), "the offload bundle at offset 0x0 is cut off"),
        (lambda plain: plain[:-1], "is cut off: its entry 'hipv4-amdgcn-amd-amdhsa--gfx1201'"),
        (lambda plain: patched(plain, 32, "<2Q", 0, len(plain)), "overlaps another"),
        (lambda plain: plain + b"junk", "does not start with __CLANG_OFFLOAD_BUNDLE__"),
        (lambda plain: zlib_bundle(plain, 3)[:20], "is cut off in its compression header"),
        (lambda plain: zlib_bundle(plain, 2)[:-1], "is cut off: its compression header gives it"),
        (lambda plain: zlib_bundle(plain, 1)[:-9], "has damaged zlib data"),
        (lambda plain: patched(zlib_bundle(plain, 2), 6, "<H", 1), "has damaged zstd data"),
        (lambda plain: patched(zlib_bundle(plain, 2), 6, "<H", 7), "compressed by method 7"),
        (lambda plain: patched(zlib_bundle(plain, 2), 4, "<H", 9), "version 9 of the format"),
        (lambda plain: zlib_bundle(plain, 3, len(plain) + 1), "but its header says"),
        (lambda plain: zlib_bundle(plain, 3, 2**40), "past the limit of 1073741824; --max-decompressed-size"),
        (lambda plain: zlib_bundle(zlib_bundle(plain, 3), 3), "does not start with __CLANG_OFFLOAD_BUNDLE__"),
    ],
)
def test_names_the_damage(wavesmith, damage, message):
    put("b", damage(bundle(entries())))
    assert message in wavesmith("extract", "b", "-o", "out", status=1).stderr


def test_limit_on_decompressed_size_can_be_set(wavesmith):
    plain = bundle(entries())
    put("b", zlib_bundle(plain, 3))
    wavesmith("info", "b", f"--max-decompressed-size={len(plain)}")
    assert "past the limit" in wavesmith("info", "b", f"--max-decompressed-size={len(plain) - 1}", status=1).stderr


def test_a_damaged_member_is_named_and_the_others_are_read(wavesmith):
    put("b", bundle([(hip_id("gfx906"), code_object("gfx900")[:200]), *entries()[3:]]))
    result = wavesmith("info", "b", status=1)
    assert "b(0:gfx906): error: the " in result.stderr
    assert "b(0:gfx1201): gfx1201" in result.stdout


def test_host_file_without_gpu_code(wavesmith, build):
    assert "has no fat binary" in wavesmith("info", build / "wavesmith", status=1).stderr


@pytest.mark.parametrize("command", [["dis"], ["objdump", "-d"], ["info"], ["info", "--json"], ["extract"]])
def test_output_is_the_same_for_any_thread_count(wavesmith, command):
    fat_binary("lib.so", [bundle(entries(f"kernel{number}")) for number in range(5)] * 3)
    results = [wavesmith(*command, "lib.so", "-j", threads) for threads in (1, 2, 7)]
    assert len({(result.stdout, result.stderr) for result in results}) == 1
    assert results[0].stdout.count("gfx1201") >= 15


def test_dis_writes_a_file_for_each_member(wavesmith):
    put("b", bundle(entries()))
    assert "source of 4 code objects" in wavesmith("dis", "b").stderr
    assert wavesmith("dis", "b", "-o", "out/").stderr == ""
    for target in TARGETS:
        text = Path(f"out/b.0.{target.replace(':', '_')}.s").read_text()
        assert text == wavesmith("dis", "b", f"-mcpu={target}").stdout


def on_terminal(wavesmith, stream, *arguments):
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    wavesmith(*arguments, env={**environment, "TERM": "xterm"}, **{stream: theirs})
    os.write(theirs, b"end")
    text = b""
    while not text.endswith(b"end"):
        text += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return text.decode()


def test_colour_and_progress_only_on_a_terminal(wavesmith):
    put("b", bundle(entries()))
    assert "] 4/4\r\033[K" in on_terminal(wavesmith, "stderr", "extract", "b", "-j1")
    assert "\033[1m\ts_endpgm\033[0m" in on_terminal(wavesmith, "stdout", "objdump", "-d", "b", "-mcpu=gfx900")
    assert "\033[1mfirst\033[0m" in on_terminal(wavesmith, "stdout", "info", "b", "-mcpu=gfx900")
    for command in (["extract"], ["objdump", "-d"], ["info"], ["dis"]):
        result = wavesmith(*command, "b")
        assert not set("\r\033") & set(result.stdout + result.stderr)


def test_clang_reads_our_bundle(wavesmith, llvm):
    targets = ["gfx900:xnack-", "gfx1201"]
    sources = [
        put(f"{number}.s", f'.amdgcn_target "amdgcn-amd-amdhsa--{target}"\n' + kernel_source("k"))
        for number, target in enumerate(targets)
    ]
    wavesmith("as", "--bundle", *sources, "-o", "b")
    listed = llvm("clang-offload-bundler", "-type=o", "-list", "-input=b").stdout.split()
    assert sorted(listed) == sorted([HOST, *map(hip_id, targets)])
    for source, target in zip(sources, targets, strict=True):
        llvm(
            "clang-offload-bundler", "-type=o", "-unbundle", f"-targets={hip_id(target)}", "-input=b", "-output=theirs"
        )
        wavesmith("as", source, "-o", "alone")
        assert Path("theirs").read_bytes() == Path("alone").read_bytes()


def test_bundle_links_by_target_and_takes_finished_objects(wavesmith):
    sources = [put(f"{name}.s", kernel_source(name)) for name in "ab"]
    wavesmith("as", "--bundle", "-mcpu=gfx1201", *sources, put("c.hsaco", code_object("gfx900")), "-o", "b")
    assert described(wavesmith, "b") == [(0, "gfx1201", ["a", "b"]), (0, "gfx900", ["first"])]
    assert Path("b").read_bytes()[-len(code_object("gfx900")) :] == code_object("gfx900")
    error = wavesmith("as", "--bundle", "-mcpu=gfx900", "a.s", "c.hsaco", "-o", "b", status=1).stderr
    assert "this and a.s are both for gfx900" in error
    wavesmith("as", "--bundle", "-c", "a.s", status=2)
