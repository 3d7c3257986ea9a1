// Work across lanes, scalar values that come from vectors, and narrow results: where most hazards are.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define LANE __builtin_amdgcn_workitem_id_x()

kernel void scan_rows(global int *data)
{
    int sum = data[LANE] * 3;
    sum += __builtin_amdgcn_update_dpp(0, sum, 0x111, 0xf, 0xf, true);
    sum += __builtin_amdgcn_update_dpp(0, sum, 0x112, 0xf, 0xf, true);
    sum += __builtin_amdgcn_update_dpp(0, sum, 0x114, 0xf, 0xf, true);
    sum += __builtin_amdgcn_update_dpp(0, sum, 0x118, 0xf, 0xf, true);
    data[LANE] = sum - __builtin_amdgcn_readlane(sum, 15);
}

kernel void follow_first(global const int *table, global int *out, int steps)
{
    int place = table[LANE];
    for (int i = 0; i < steps; i++) {
        global const int *row = (global const int *)(((ulong)__builtin_amdgcn_readfirstlane(place >> 8) << 32) |
                                                     (uint)__builtin_amdgcn_readfirstlane(place + i));
        place += row[LANE] + __builtin_amdgcn_ds_bpermute(place, i);
    }
    out[LANE] = place;
}

kernel void store_wide(global float4 *out, float4 value, int count)
{
    for (int i = 0; i < count; i++) {
        out[LANE + 64 * i] = value;
        value = value.yzwx * value + (float)LANE;
    }
}

kernel void divide(global float *single, global double *wide, global half2 *narrow)
{
    single[LANE] = __builtin_amdgcn_rsqf(single[LANE]) * __builtin_amdgcn_sinf(single[LANE + 64]) + 1;
    wide[LANE] = wide[LANE + 64] / wide[LANE];
    narrow[LANE] = narrow[LANE + 64] / narrow[LANE] + narrow[LANE].yx;
}

kernel void pack_bytes(global uchar4 *out, global const uchar4 *a, global const ushort *b)
{
    const ushort2 pair = {b[LANE * 5], b[LANE * 7]};
    out[LANE] = a[LANE] * a[LANE + 64] + __builtin_astype(pair, uchar4);
}

kernel void set_modes(global uint *out)
{
    __builtin_amdgcn_s_setreg(1 | 3 << 11, 5);
    out[LANE] = __builtin_amdgcn_s_getreg(1 | 7 << 11);
}

kernel void pick(global float *out, float16 values, int place)
{
    values[place & 15] = out[LANE];
    out[LANE] = values[(place >> 4) & 15] + values[LANE & 15];
}
