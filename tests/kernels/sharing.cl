// Memory that work-items share: atomics, fences, generic pointers, volatile accesses and loads straight into LDS.
#include "common.clh"

kernel void hand_over(global int *flag, global float *payload, global float *out)
{
    const uint lane = global_index();
    payload[lane] = out[lane] * 2;
    __opencl_atomic_store((global atomic_int *)flag, 1, __ATOMIC_RELEASE, __OPENCL_MEMORY_SCOPE_DEVICE);
    while (!__opencl_atomic_load((global atomic_int *)flag + 1, __ATOMIC_ACQUIRE, __OPENCL_MEMORY_SCOPE_DEVICE))
        ;
    out[lane] = payload[lane ^ 256];
}

kernel void count_bins(global uint *bins, global const uchar *bytes, uint size)
{
    local uint near[256];
    near[lane_in_group()] = 0;
    group_barrier();
    for (uint i = global_index(); i < size; i += 4096)
        __opencl_atomic_fetch_add((local atomic_uint *)&near[bytes[i]], 1, __ATOMIC_RELAXED,
                                  __OPENCL_MEMORY_SCOPE_WORK_GROUP);
    group_barrier();
    __opencl_atomic_fetch_add((global atomic_uint *)&bins[lane_in_group()], near[lane_in_group()], __ATOMIC_RELAXED,
                              __OPENCL_MEMORY_SCOPE_DEVICE);
}

kernel void either_space(global int4 *far, local int4 *near, int choice, int count)
{
    generic int4 *from = choice & 1 ? (generic int4 *)far : (generic int4 *)near;
    generic int4 *to = choice & 2 ? (generic int4 *)far : (generic int4 *)near;
    for (int i = 0; i < count; i++)
        to[lane_in_group() + i] = from[lane_in_group() * i] + far[i * choice + lane_in_group()] * near[i];
}

kernel void on_the_stack(global short *data, int turns)
{
    short own[40];
    for (int i = 0; i < 40; i++)
        own[i] = data[global_index() * i];
    for (int i = 0; i < turns; i++)
        own[(own[i % 40] & 31) + 1] += own[(i * 7) % 40];
    data[global_index()] = own[turns % 40];
}

#if __has_builtin(__builtin_amdgcn_global_load_lds)
kernel void straight_to_lds(global uint *data, int rounds)
{
    local uint tile[512];
    uint sum = 0;
    for (int i = 0; i < rounds; i++) {
        __builtin_amdgcn_global_load_lds(data + global_index() + 512 * i, tile, 4, 0, 0);
        __builtin_amdgcn_global_load_lds(data + global_index() + 512 * i + 256, tile + 256, 4, 0, 0);
        group_barrier();
        sum += tile[(lane_in_group() + sum) & 511];
        group_barrier();
    }
    data[global_index()] = sum;
}
#endif
