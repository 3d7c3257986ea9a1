"""The benchmark's main input: clang's output for many variants of kernels.cl, with libclc's math inlined."""

import hashlib
import random
import re
import subprocess
import sys
from pathlib import Path

KERNELS = Path(__file__).resolve().with_name("kernels.cl")
LIBCLC = "/usr/lib/clc/amdgcn-amd-amdhsa.bc"
INSTRUCTION = re.compile(rb"^\t[a-z]\w*_.*\n", re.MULTILINE)

# As many variants as give a million instructions.
VARIANTS = {"gfx942": 350, "gfx1201": 304}

UNARY = """acos acosh asin asinh atan atanh cbrt cos cosh cospi erf erfc exp exp10 exp2 expm1 lgamma log log10 log1p
log2 rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma""".split()  # noqa: SIM905
BINARY = "atan2 copysign fdim fmod hypot maxmag nextafter pow powr remainder".split()  # noqa: SIM905


def variant(number: int) -> str:
    choose = random.Random(number)
    definitions = {
        "NAME(x)": f"x##_{number}",
        "REAL": choose.choice(["float", "float", "half", "double"]),
        "WORD": choose.choice(["uint", "uint", "ushort", "ulong"]),
        "F": choose.choice(UNARY),
        "G": choose.choice(UNARY),
        "H": choose.choice(BINARY),
        "M": choose.randint(2, 5),
        "N": choose.randint(2, 5),
        "POWER": choose.choice([8, 16, 32, 64]),
        "SEED": f"{choose.getrandbits(32)}u",
    }
    defines = "".join(f"#define {name} {value}\n" for name, value in definitions.items())
    undefines = "".join(f"#undef {name.removesuffix('(x)')}\n" for name in definitions)
    return defines + KERNELS.read_text() + undefines


def compiled_kernels(processor: str, folder: Path, share: float = 1) -> Path:
    """Compiles `share` of the variants. That takes minutes, so the result is kept in `folder`."""
    count = max(1, round(VARIANTS[processor] * share))
    source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + "".join(map(variant, range(count)))
    # Comments in kernels.cl may change without a new compilation.
    digest = hashlib.sha256(re.sub(r"//.*\n", "", source).encode()).hexdigest()[:8]
    path = folder / f"kernels-{processor}-{digest}.s"
    if not path.exists():
        print(f"Compiling {count} variants of {KERNELS.name} for {processor}, once ...", file=sys.stderr)
        command = ["clang-22", "-x", "cl", "-cl-std=CL1.2", "-O2", "-S", "-target", "amdgcn-amd-amdhsa", "-nogpulib"]
        command += [f"-mcpu={processor}", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", LIBCLC]
        # Without this, each kernel's body is kept a second time as a function.
        command += ["-mllvm", "-amdgpu-internalize-symbols", "-o", str(path), "-"]
        subprocess.run(command, input=source.encode(), check=True)
    return path


def instruction_lines(source: Path) -> list[bytes]:
    return INSTRUCTION.findall(source.read_bytes())
