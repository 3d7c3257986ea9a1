// Compiled as OpenCL for each processor, and as C for the host, which gives the expected results.
typedef unsigned int u32;
typedef unsigned long u64;
typedef unsigned short u16;

#ifdef __AMDGCN__
#define CONSTANT __constant
#else
#define CONSTANT const
#endif

enum { RESULTS = 32, ITEMS = 200 };

CONSTANT u32 primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

__attribute__((noinline)) static u32 change(u32 *cell, u32 by)
{
    return (*cell += by) * 5;
}

__attribute__((noinline)) static u32 descend(u32 *cell, u32 depth)
{
    u32 own = *cell * 3 + depth;
    const u32 changed = depth ? change(&own, depth) : 0;
    return changed ^ own;
}

static void compute(u32 a, u32 b, u32 c, u32 *out)
{
    const u64 x = (u64)a << 32 | b, y = (u64)c << 29 ^ a;
    const u64 wide[] = {x + y, x - y, x * y, x << (c & 63), (long)x >> (c & 63), (long)(int)a * (int)b + y};
    for (int i = 0; i < 6; i++)
        *out++ = wide[i], *out++ = wide[i] >> 32;
    *out++ = (a & b) | (~a & c);
    *out++ = (a >> (b & 15) & 0x1ff) + ((int)(c << 7) >> 20);
    *out++ = a << (c & 31) | a >> (-c & 31);
    *out++ = __builtin_bswap32(a) ^ __builtin_bitreverse32(b);
    *out++ = __builtin_popcount(a) + 64 * __builtin_clz(b | 1) + 4096 * __builtin_ctz(c | 1u << 31);
    *out++ = ((int)a < (int)b ? a : b) + (b > c ? b : c);
    *out++ = (x < y) + 2 * ((long)x < (long)y) + 4 * ((short)a < (short)b) + 8 * ((u16)a >= (u16)c);
    *out++ = (a & 0xffffff) * (b & 0xffffff) + c;
    *out++ = (u16)((a & 0xffff) * (b >> 16) + c);
    *out++ = (signed char)(a >> 8) * (unsigned char)(b >> 16);
    *out++ = a + b < a ? ~0u : a + b;
    *out++ = a > b ? a - b : 0;
    *out++ = a / 7 + (int)b % 10;
    *out++ = (u16)((short)a >> (b & 15)) + ((u32)(u16)(b + c) << 16);
    *out++ = (a ^ b ^ c) + ((a | b) & ~c);
    *out++ = primes[a & 7];
    u32 steps = 0;
    for (u32 n = a % 64 + 1; n != 1; steps++)
        n = n & 1 ? 3 * n + 1 : n / 2;
    *out++ = steps;
    volatile u32 words[40];
    volatile signed char bytes[40];
    for (u32 i = 0; i < 40; i++)
        bytes[i] = words[i] = a * i + b;
    *out++ = words[c % 40];
    *out++ = bytes[b % 40];
    *out++ = descend(&a, b % 5);
}

#ifdef __AMDGCN__
#define ITEM __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#define INDEX (GROUP * __builtin_amdgcn_workgroup_size_x() + ITEM)
#define BARRIER()                                                                                                      \
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(),                               \
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")

__kernel void by_lane(__global const u32 *in, __global u32 *out)
{
    compute(in[3 * INDEX], in[3 * INDEX + 1], in[3 * INDEX + 2], out + RESULTS * INDEX);
}

// All lanes have one value, so the compiler takes the scalar unit.
__kernel void by_group(__constant u32 *in, __global u32 *out)
{
    compute(in[3 * GROUP], in[3 * GROUP + 1], in[3 * GROUP + 2], out + RESULTS * GROUP);
}

__kernel void totals(__global const u32 *in, __global u32 *out, __local u32 *sums)
{
    __local u32 bins[8];
    if (ITEM < 8)
        bins[ITEM] = 0;
    sums[ITEM] = in[INDEX];
    BARRIER();
    __atomic_fetch_add(&bins[in[INDEX] % 8], 1, __ATOMIC_RELAXED);
    for (u32 step = 64; step; step /= 2) {
        if (ITEM < step)
            sums[ITEM] += sums[ITEM + step];
        BARRIER();
    }
    if (ITEM < 8)
        __atomic_fetch_add(&out[ITEM], bins[ITEM], __ATOMIC_RELAXED);
    if (!ITEM)
        __atomic_fetch_add(&out[8], sums[0], __ATOMIC_RELAXED);
    __atomic_fetch_max(&out[9], in[INDEX], __ATOMIC_RELAXED);
}

__kernel void places(__global u32 *out)
{
    const u32 y = __builtin_amdgcn_workgroup_id_y() * 3 + __builtin_amdgcn_workitem_id_y();
    const u32 z = __builtin_amdgcn_workgroup_id_z() * 5 + __builtin_amdgcn_workitem_id_z();
    out[(z * __builtin_amdgcn_grid_size_y() + y) * __builtin_amdgcn_grid_size_x() + INDEX] = z << 16 | y << 8 | INDEX;
}

// Each group waits for the one after it.
__kernel void chain(__global u32 *counts)
{
    u32 seen;
    while (!(seen = __atomic_load_n(&counts[GROUP + 1], __ATOMIC_ACQUIRE)))
        ;
    __atomic_store_n(&counts[GROUP], seen + 1, __ATOMIC_RELEASE);
}
#else
#include <stdio.h>

int main(void)
{
    u32 in[3], out[RESULTS];
    while (fread(in, sizeof in, 1, stdin)) {
        compute(in[0], in[1], in[2], out);
        fwrite(out, sizeof out, 1, stdout);
    }
}
#endif
