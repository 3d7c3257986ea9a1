"""Runs the commands of docs/patching.md, and checks what it says of them."""

import os
import re
from pathlib import Path


def test_patching_guide(run, wavesmith, root, build):
    guide = (root / "docs/patching.md").read_text()
    Path("examples").symlink_to(root / "examples")
    script = "".join(re.findall(r"```sh\n(.*?)```", guide, re.DOTALL))
    result = run("sh", "-ec", script, env={**os.environ, "PATH": f"{build}:{os.environ['PATH']}"})
    assert result.stderr == ""

    before, after = (wavesmith("objdump", "-d", path).stdout for path in ("shipped.hipfb", "patched.hipfb"))
    assert re.search(r"v_fmac_f32.*\n\tv_max_num_f32_e32 v3, 0, v3 ", after)
    distances = [int(re.search(r"s_cbranch_execz (\d+)", text)[1]) for text in (before, after)]
    assert distances[1] == distances[0] + 1
    assert re.search(r"s_cbranch_execz \.L_\w+", guide)[0] in Path("saxpy.s").read_text()

    (layout,) = re.findall(r"```\n(\.wavesmith_layout.*?)```", guide, re.DOTALL)
    wavesmith("as", "-", "-o", "old.hsaco", stdin=Path("saxpy.s").read_text() + layout)
    assert ".relro_padding" in wavesmith("objdump", "-h", "patched.hsaco").stdout
    assert ".relro_padding" not in wavesmith("objdump", "-h", "old.hsaco").stdout
