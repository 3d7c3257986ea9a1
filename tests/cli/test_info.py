"""info: its figures against the compiler's, its JSON, and its picture of the control flow."""

import json
import re

import pytest
from gpu_files import assembled, compiled, kernel_source, loadable, put


def kernels_of(wavesmith, path):
    (item,) = json.loads(wavesmith("info", "--json", path).stdout)["code_objects"]
    return {kernel["name"]: kernel for kernel in item["kernels"]}


def compiler_remarks(source):
    """What clang says of each kernel in its comments."""
    blocks = re.findall(r"\.amdhsa_kernel (\S+).*?; Kernel info:(.*?); Occupancy: (\d+)", source, re.DOTALL)
    return {name: {**dict(re.findall(r"; (\w+)(?::| =) (\d+)", text)), "waves": waves} for name, text, waves in blocks}


def demanding_kernels():
    """LLVM IR of kernels that take many VGPRs, SGPRs or LDS, at several workgroup sizes."""
    text = "!64 = !{i32 64, i32 1, i32 1}\n!192 = !{i32 192, i32 1, i32 1}\n!1024 = !{i32 1024, i32 1, i32 1}\n"
    cases = [(f"v{n}", 1, 256) for n in (23, 24, 40, 64, 84, 95, 96, 127, 128, 200, 255)]
    cases += [(f"s{n}", 1, 256) for n in (41, 55, 73, 81, 95)]
    cases += [("s0", lds, size) for lds in (1, 3300, 13100, 32000) for size in (64, 192, 256, 1024)]
    for number, (register, lds, size) in enumerate(cases):
        sizes, required = ("1,256", "") if size == 256 else (f"{size},{size}", f"!reqd_work_group_size !{size}")
        text += f"""
            @lds{number} = addrspace(3) global [{lds} x i8] poison
            define amdgpu_kernel void @k{number}() "amdgpu-flat-work-group-size"="{sizes}" {required} {{
                store volatile i8 1, ptr addrspace(3) @lds{number}
                call void asm sideeffect "", "~{{{register}}}"()
                ret void
            }}"""
    return text


@pytest.mark.parametrize(
    ("processor", "attributes"),
    [
        *(
            (f"gfx{name}", "")
            for name in ["700", "803", "900", "90a", "950", "1010", "1030", "1100", "1102", "1201", "1250"]
        ),
        ("gfx1030", "+cumode"),
        ("gfx1201", "+wavefrontsize64"),
    ],
)
def test_occupancy_is_the_compilers(wavesmith, llvm, processor, attributes):
    options = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"-mattr={attributes}", "-O1"]
    source = llvm("llc", *options, stdin=demanding_kernels()).stdout
    kernels = kernels_of(wavesmith, put("k.o", assembled(source, processor, f"-mattr={attributes}")))
    remarks = compiler_remarks(source)
    assert len(remarks) == 32
    assert {name: kernel["occupancy"] for name, kernel in kernels.items()} == {
        name: int(remark["waves"]) for name, remark in remarks.items()
    }
    if processor == "gfx900":
        limits = [kernels[f"k{number}"]["occupancy_limit"] for number in (0, 1, 15, 19, 28)]
        assert limits == ["hardware", "vgprs", "sgprs", "workgroup_size", "lds"]


@pytest.mark.parametrize("processor", ["gfx900", "gfx942", "gfx1201"])
def test_figures_are_the_compilers(wavesmith, processor):
    source = compiled("reduce", processor)
    kernels = kernels_of(wavesmith, put("k.so", loadable(source, processor)))
    remarks = compiler_remarks(source)
    assert remarks
    assert kernels.keys() == remarks.keys()
    for name, kernel in kernels.items():
        keys = {"code_size": "codeLenInByte", "vgprs": "NumVgprs", "sgprs": "TotalNumSgprs", "lds_size": "LDSByteSize"}
        assert {ours: kernel[ours] for ours in keys} == {
            ours: int(remarks[name][theirs]) for ours, theirs in keys.items()
        }
        assert kernel["wave_size"] == (32 if processor == "gfx1201" else 64)


def test_table(wavesmith, root, golden):
    put("saxpy.hsaco", loadable((root / "examples/saxpy.s").read_text(), "gfx1201"))
    golden("saxpy_info.txt", wavesmith("info", "saxpy.hsaco").stdout)
    golden("saxpy_info.json", wavesmith("info", "--json", "saxpy.hsaco").stdout)


def test_without_metadata_the_descriptor_counts(wavesmith):
    body = "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]\nds_read_b32 v0, v1\n.long 0xffffffff\ns_endpgm"
    directives = ".amdhsa_accum_offset 8\n.amdhsa_private_segment_fixed_size 48"
    source = kernel_source("k", body, directives).replace("next_free_vgpr 8", "next_free_vgpr 136")
    kernel = kernels_of(wavesmith, put("k.o", assembled(source, "gfx90a")))["k"]
    assert [kernel[key] for key in ("vgprs", "agprs", "scratch_size", "occupancy", "instructions")] == [
        136,
        128,
        48,
        3,
        3,
    ]
    mix = {name: count for name, count in kernel["instruction_mix"].items() if count}
    assert mix == {"matrix": 1, "lds": 1, "control": 1, "unknown": 1}


def test_version_2_says_what_version_4_says(wavesmith):
    found = []
    for version in (2, 4):
        source = compiled("tables", "gfx900", f"-mcode-object-version={version}", version=14)
        data = assembled(source, "gfx900", f"--amdhsa-code-object-version={version}", version=14)
        kernel = kernels_of(wavesmith, put("k.o", data))["smooth"]
        arguments = [(item["type"], item["offset"], item["size"]) for item in kernel["arguments"] if not item["hidden"]]
        found.append([kernel[key] for key in ("code_size", "vgprs", "sgprs", "occupancy", "instructions")] + arguments)
    assert found[0] == found[1]
    assert found[0][-1] == ("uint", 24, 4)


def test_names_stay_text(wavesmith):
    names = [b'a"\\\n&\033', b"b\xff\xc3\xa9 !", b"_Z1fPf"]
    data = assembled("".join(kernel_source(f"name_{number}") for number in range(3)), "gfx900")
    for number, name in enumerate(names):
        data = data.replace(b"name_%d" % number, name)
    kernels = kernels_of(wavesmith, put("k.o", data))
    assert list(kernels) == ['a"\\\n&\033', "b\\xffé !", "_Z1fPf"]
    assert kernels["_Z1fPf"]["demangled_name"] == "f(float*)"
    assert ' a"\\\\x0a&\\x1b\n' in wavesmith("info", "k.o").stdout
    assert 'label="a\\"\\\\\\\\x0a&amp;\\\\x1b";' in wavesmith("info", "--cfg", "a*", "k.o").stdout


def test_a_name_that_demangles_without_end_stays_mangled(wavesmith):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    name = "_Z1f1AIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    kernels = kernels_of(wavesmith, put("k.o", assembled(kernel_source(name), "gfx900")))
    assert kernels[name]["demangled_name"] == name


FLOW = """
    s_cbranch_scc0 .Lelse
.Lloop:
    s_getpc_b64 s[4:5]
    s_add_u32 s4, s4, callee@{kind}32@lo+4
    s_addc_u32 s5, s5, callee@{kind}32@hi+12
    {fetch}
    s_swappc_b64 s[30:31], s[6:7]
    s_cbranch_scc1 .Lloop
    s_getpc_b64 s[0:1]
.Lhere:
    s_add_u32 s0, s0, (.Lend-.Lhere)&0xffffffff
    s_addc_u32 s1, s1, (.Lend-.Lhere)>>32
    s_setpc_b64 s[0:1]
    s_nop 7
.Lelse:
    s_swappc_b64 s[30:31], s[6:7]
.Lend:
    s_endpgm
"""


@pytest.mark.parametrize("build_object", [assembled, loadable])
@pytest.mark.parametrize(
    ("kind", "fetch", "binding"),
    [
        ("rel", "s_mov_b32 s6, s4\ns_mov_b32 s7, s5", ""),
        ("gotpcrel", "s_load_dwordx2 s[6:7], s[4:5], 0", ".globl callee"),
    ],
)
def test_control_flow(wavesmith, build_object, kind, fetch, binding):
    callee = f"{binding}\n.type callee,@function\ncallee: s_setpc_b64 s[30:31]\n"
    put("k", build_object(callee + kernel_source("k", FLOW.format(kind=kind, fetch=fetch)), "gfx900"))
    picture = wavesmith("info", "--cfg", "k", "k").stdout
    ovals = dict(re.findall(r'(f\d+) \[shape=oval, label="(.*)"', picture))
    edges = {f"{start}>{ovals.get(end, end)}" for start, end in re.findall(r"(b\d+) -> (\w+)", picture)}
    assert edges == {"b0>b1", "b0>b5", "b1>callee", "b1>b2", "b2>b1", "b2>b3", "b3>b6", "b5>unknown", "b5>b6"}
    assert "s_nop 7" not in picture
    assert re.search(r'b1 \[label="(\.L_\w+):.*s_cbranch_scc1 \1\\l', picture, re.DOTALL)
