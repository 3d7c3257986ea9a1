"""The source of one whole kernel, for the tests of descriptors, metadata and launches."""

import re

ENTRY = {
    "kernarg_segment_size": 16,
    "kernarg_segment_align": 8,
    "group_segment_fixed_size": 0,
    "private_segment_fixed_size": 0,
    "max_flat_workgroup_size": 64,
    "wavefront_size": 64,
    "sgpr_count": 100,
    "vgpr_count": 8,
}


def kernel(processor="gfx942", body="", descriptor=None, top="", **entry):
    fields = {"next_free_vgpr": 8, "next_free_sgpr": 96, **(descriptor or {})}
    if processor.startswith("gfx942"):
        fields.setdefault("accum_offset", 8)
    return "\n".join(
        [
            f'.amdgcn_target "amdgcn-amd-amdhsa--{processor}"\n.globl k\n.p2align 8\n.type k, @function\nk:',
            body.replace("|", "\n"),
            "s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k",
            *(f".amdhsa_{name} {value}" for name, value in fields.items()),
            f".end_amdhsa_kernel\n.amdgpu_metadata\namdhsa.version: [1, 2]\n{top}\namdhsa.kernels:",
            "  - .name: k\n    .symbol: k.kd",
            *(f"    .{key}: {value}" for key, value in {**ENTRY, **entry}.items()),
            ".end_amdgpu_metadata\n",
        ]
    )


def names(text):
    return re.findall(r"\[([a-z-]+)\]$", text, re.M)
