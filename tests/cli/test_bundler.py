"""`bundler` against clang-offload-bundler, and LLVM's offload binaries."""

import os
import struct
from pathlib import Path

import pytest
from gpu_files import HOST, hip_id, kernel_source, loadable, put

AMD = "amdgcn-amd-amdhsa"
ON, OFF = hip_id("gfx90a:xnack+"), hip_id("gfx90a:xnack-")


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    put("host", "for the host")
    put("a", loadable(kernel_source("a"), "gfx900"))
    put("b", bytes(range(256)) * 9)


def pack(targets, inputs):
    return ["--type=o", f"--targets={','.join(targets)}", *(f"--input={name}" for name in inputs.split())]


@pytest.mark.parametrize(
    "arguments",
    [
        pack(["host-x86_64-unknown-linux-gnu", f"hipv4-{AMD}-unknown-gfx900"], "/dev/null a"),
        [*pack([ON, "host-x86_64-unknown-linux-", OFF], "a host b"), "--bundle-align=4096"],
        [*pack([f"hip-{AMD}--gfx9-4-generic", HOST], "b /dev/null"), "-bundle-align", "100"],
        pack([f"hip-{AMD}--gfx942:xnack+:sramecc-"], "b"),
        pack([HOST, ON, f"openmp-{AMD}--gfx90a"], "host a b"),
        ["-type=bc", f"-targets={HOST},openmp-{AMD}--gfx906", "-inputs=host,b"],
    ],
)
@pytest.mark.parametrize("version", [None, "2", "3"])
def test_bundles_are_llvms(wavesmith, llvm, arguments, version):
    environment = {**os.environ, "COMPRESSED_BUNDLE_FORMAT_VERSION": version or "3"}
    arguments = [*arguments, *(["--compress"] if version else [])]
    llvm("clang-offload-bundler", *arguments, "--output=theirs", env=environment)
    assert wavesmith("bundler", *arguments, "--output=ours", env=environment).stderr == ""
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()


def test_older_spellings_of_ids(wavesmith):
    wavesmith("bundler", *pack(["host-x86_64-unknown-linux", f"hip-{AMD}-gfx900"], "host a"), "--output=k")
    listed = wavesmith("bundler", "--type=o", "--list", "--input=k").stdout
    assert listed.split() == ["host-x86_64-unknown-linux-unknown-", f"hip-{AMD}--gfx900"]


@pytest.fixture(params=[[], ["--compress"]], ids=["plain", "compressed"])
def bundled(request, llvm):
    entries = pack([HOST, hip_id("gfx900"), ON, OFF, hip_id("gfx1100")], "host a b a /dev/null")
    llvm("clang-offload-bundler", *entries, *request.param, "--output=k")


@pytest.mark.parametrize("name", ["k", "a", "b", "/bin/sh"])
def test_list(wavesmith, llvm, bundled, name):
    arguments = ["-type=o", f"-input={name}", "-list"]
    ours, theirs = wavesmith("bundler", *arguments), llvm("clang-offload-bundler", *arguments)
    assert sorted(ours.stdout.split()) == sorted(theirs.stdout.split()) and (name == "k") == bool(ours.stdout)


@pytest.mark.parametrize(
    ("name", "targets"),
    [
        ("k", [OFF, "host-x86_64-unknown-linux-gnu", ON, hip_id("gfx1100")]),
        ("k", [f"hip-{AMD}-unknown-gfx900:xnack-", hip_id("gfx90a:sramecc+:xnack+")]),
        ("k", [hip_id("gfx90a")]),
        ("k", [f"openmp-{AMD}--gfx900", HOST]),
        ("b", [HOST, ON]),
    ],
)
@pytest.mark.parametrize("options", [[], ["--allow-missing-bundles"]])
def test_unbundle(wavesmith, llvm, bundled, name, targets, options):
    def arguments(prefix):
        return [*pack(targets, name), "--unbundle", *options, *(f"--output={prefix}{n}" for n in range(len(targets)))]

    status = llvm("clang-offload-bundler", *arguments("theirs"), status=None).returncode
    errors = wavesmith("bundler", *arguments("ours"), status=status).stderr
    if status:
        assert "has no entry for" in errors and not list(Path().glob("ours*"))
    for number in range(0 if status else len(targets)):
        assert Path(f"ours{number}").read_bytes() == Path(f"theirs{number}").read_bytes()


def test_the_sections_of_a_host_object(wavesmith, llvm):
    llvm("llvm-mc", "-triple=x86_64-linux", "-filetype=obj", "-o", "host.o", stdin="nop")
    llvm("clang-offload-bundler", *pack([HOST, ON], "host.o b"), "--output=k.o")
    assert wavesmith("bundler", "--type=o", "--list", "--input=k.o").stdout.split() == [HOST, ON]
    wavesmith("bundler", *pack([ON], "k.o"), "--unbundle", "--output=out")
    assert Path("out").read_bytes() == Path("b").read_bytes()
    assert (
        "takes no sections out"
        in wavesmith("bundler", *pack([HOST], "k.o"), "--unbundle", "--output=out", status=2).stderr
    )


@pytest.mark.parametrize(
    ("other", "message"),
    [(ON, "the same"), (hip_id("gfx90a"), "conflict"), (hip_id("gfx90a:sramecc+"), "conflict")],
)
def test_ids_that_conflict(wavesmith, llvm, other, message):
    arguments = [*pack([HOST, ON, other], "host a b"), "--output=k"]
    assert message in wavesmith("bundler", *arguments, status=1).stderr and not Path("k").exists()
    llvm("clang-offload-bundler", *arguments, status=1)


def test_as_refuses_ids_that_conflict(wavesmith):
    for name, target in ("any.s", "gfx90a"), ("on.s", "gfx90a:xnack+"):
        put(name, f'.amdgcn_target "{AMD}--{target}"')
    assert "conflict" in wavesmith("as", "--bundle", "any.s", "on.s", "-o", "k", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--type=s", "--list", "--input=a"], 2, "give --type as"),
        ([*pack([HOST, ON], "a"), "--output=k"], 2, "an --input for each"),
        ([*pack(["gfx900"], "a"), "--output=k"], 2, "is no id"),
        ([*pack([ON], "a"), "--output=k", "--bundle-align=0"], 2, "takes a number from 1"),
        ([*pack([ON, OFF], "a"), "--unbundle", "--outputs=k,./k"], 2, "two outputs would be one file"),
        ([*pack([ON], "a"), "--output=a"], 1, "also an input"),
    ],
)
def test_refusals(wavesmith, arguments, status, message):
    assert message in wavesmith("bundler", *arguments, status=status).stderr


def test_offload_binaries_of_a_host_object(wavesmith, llvm):
    put("c", loadable(kernel_source("c"), "gfx1100"))
    images = [
        ("a", AMD, "gfx900", "hip"),
        ("b", "nvptx64-nvidia-cuda", "sm_80", "cuda"),
        ("c", AMD, "gfx1100", "openmp"),
    ]
    llvm(
        "llvm-offload-binary",
        "-o",
        "k",
        *("--image=file={},triple={},arch={},kind={}".format(*each) for each in images),
    )
    llvm("clang", "-x", "c", "-c", "-", "-Xclang", "-fembed-offload-object=k", "-o", "host.o")
    for name in "k", "host.o":
        first, second = wavesmith("info", name).stdout.split(f"{name}(")[1:]
        assert first.startswith("0:gfx900)") and second.startswith("2:gfx1100)")
        paths = wavesmith("extract", name).stdout.split()
        assert [Path(path).read_bytes() for path in paths] == [Path(each[0]).read_bytes() for each in images]


def offload_binary_2(images):
    """LLVM 23's layout: several entries, and strings with sizes."""
    tables, rest = b"", b""
    start = 32 + 40 * len(images)
    for processor, image in images:
        at = start + len(rest)
        texts = f"triple\0{AMD}\0arch\0{processor}\0".encode()
        rest += struct.pack("<6Q", at + 48, at + 55, len(AMD), at + 73, at + 78, len(processor)) + texts + image
        tables += struct.pack("<2HI4Q", 1, 4, 0, at, 2, at + 48 + len(texts), len(image))
    return b"\x10\xff\x10\xad" + struct.pack("<I3Q", 2, start + len(rest), 32, len(images)) + tables + rest


def test_offload_binary_of_version_2(wavesmith):
    put("k", offload_binary_2([("gfx900", Path("a").read_bytes()), ("gfx942:xnack+", b"other")]))
    assert wavesmith("extract", "k").stdout.split() == ["./k.0.gfx900.hsaco", "./k.0.gfx942_xnack+.bin"]
    assert Path("k.0.gfx900.hsaco").read_bytes() == Path("a").read_bytes()


@pytest.mark.parametrize("offset", [4, 8, 16, 24, 40, 48, 56, 64])
def test_damaged_offload_binary(wavesmith, offset):
    data = bytearray(offload_binary_2([("gfx900", b"code")]))
    data[offset + 3] = 0xFF
    assert "the offload binary at offset 0x0" in wavesmith("extract", put("k", bytes(data)), status=1).stderr
