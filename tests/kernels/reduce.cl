// LDS, barriers and atomics.
#include "common.clh"

kernel void sum_groups(global const float *in, global float *out, uint count)
{
    local float partial[256];
    const uint lane = lane_in_group();
    float sum = 0;
    for (uint i = global_index(); i < count; i += 65536)
        sum += in[i];
    partial[lane] = sum;
    for (uint step = 128; step > 0; step /= 2) {
        group_barrier();
        if (lane < step)
            partial[lane] += partial[lane + step];
    }
    if (lane == 0)
        out[group_index()] = partial[0];
}

kernel void histogram(global const uchar *in, global uint *bins, global ulong *total, global int *largest, uint count)
{
    local uint counts[256];
    const uint lane = lane_in_group();
    counts[lane] = 0;
    group_barrier();
    for (uint i = global_index(); i < count; i += 65536)
        __atomic_fetch_add(&counts[in[i]], 1, __ATOMIC_RELAXED);
    group_barrier();
    const uint before = __atomic_fetch_add(&bins[lane], counts[lane], __ATOMIC_ACQ_REL);
    __atomic_fetch_add(total, (ulong)before, __ATOMIC_RELAXED);
    __atomic_fetch_max(largest, (int)counts[lane], __ATOMIC_RELAXED);
}

kernel void multiply_atomically(global uint *product, global const uint *factors, local uint *scratch)
{
    scratch[lane_in_group()] = factors[global_index()];
    group_barrier();
    const uint factor = scratch[lane_in_group() ^ 1];
    uint seen = __atomic_load_n(product, __ATOMIC_ACQUIRE);
    while (!__atomic_compare_exchange_n(product, &seen, seen * factor, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        ;
}
