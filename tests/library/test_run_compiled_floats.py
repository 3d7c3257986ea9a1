"""Compiled kernels that use the matrix builtins and the compiler's own mathematics."""

import math
import struct
from array import array
from pathlib import Path
from random import Random

import pytest

import wavesmith

GEMM = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
// D = A x B for 16 x 64 and 64 x 16, with B transposed.
kernel void k(global const half *a, global const half *b, global float *d)
{
    uint lane = __builtin_amdgcn_workitem_id_x(), x = lane % 16, y = lane / 16;
    a += 64 * x, b += 64 * x;
#ifdef __GFX9__
    float4 sum = 0;
    for (int k = 4 * y; k < 64; k += 16)
        sum = __builtin_amdgcn_mfma_f32_16x16x16f16(*(global half4 *)(a + k), *(global half4 *)(b + k), sum, 0, 0, 0);
    for (int i = 0; i < 4; i++)
        d[16 * (4 * y + i) + x] = sum[i];
#elif defined __GFX11__
    float8 sum = 0;
    for (int k = 0; k < 64; k += 16)
        sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(*(global half16 *)(a + k), *(global half16 *)(b + k), sum);
    for (int i = 0; i < 8; i++)
        d[16 * (2 * i + y) + x] = sum[i];
#else
    float8 sum = 0;
    for (int k = 8 * y; k < 64; k += 16)
        sum = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(*(global half8 *)(a + k), *(global half8 *)(b + k), sum);
    for (int i = 0; i < 8; i++)
        d[16 * (8 * y + i) + x] = sum[i];
#endif
}
"""
ROOTS = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void k(global double *x, global float *y)
{
    uint i = __builtin_amdgcn_workitem_id_x();
    x[i] = __builtin_sqrt(x[i]) / 3;
    y[i] = __builtin_expf(y[i]) / __builtin_logf(y[i]);
}
"""


def compiled(llvm, processor, source):
    Path("k.cl").write_text(source)
    llvm("clang", "-target", "amdgcn-amd-amdhsa", f"-mcpu={processor}", "-nogpulib", "-O2", "k.cl", "-o", "k.hsaco")
    return Path("k.hsaco").read_bytes()


@pytest.mark.parametrize("processor", ["gfx908", "gfx942", "gfx1100", "gfx1201"])
def test_a_product_with_the_builtins(llvm, processor):
    a, b = (Random(seed).choices(range(-9, 10), k=1024) for seed in (1, 2))
    d = array("f", [0] * 256)
    args = [bytearray(struct.pack("1024e", *a)), bytearray(struct.pack("1024e", *b)), d]
    wavesmith.run(
        compiled(llvm, processor, GEMM), groups=(1,), group_size=(64 if "gfx9" in processor else 32,), args=args
    )
    assert list(d) == [sum(a[64 * i + k] * b[64 * j + k] for k in range(64)) for i in range(16) for j in range(16)]


@pytest.mark.parametrize("processor", ["gfx906", "gfx1250"])
def test_the_compilers_expansions(llvm, processor):
    values = [1.5 + n for n in range(64)]
    x, y = array("d", values), array("f", values)
    wavesmith.run(compiled(llvm, processor, ROOTS), groups=(1,), group_size=(64,), args=[x, y])
    assert list(x) == [math.sqrt(value) / 3 for value in values]
    assert list(y) == pytest.approx([math.exp(value) / math.log(value) for value in values], rel=1e-6)
