// Narrow, packed and wide types, which reach SDWA, op_sel, packed math and 64-bit arithmetic.
#include "common.clh"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

typedef struct {
    short2 offset;
    uchar shift;
    long scale;
} Transform;

kernel __attribute__((reqd_work_group_size(256, 1, 1))) void scale_halves(global half4 *restrict values, half factor)
{
    const half4 x = values[global_index()];
    values[global_index()] = x * factor + x.wzyx * (half)0.75f;
}

kernel void brighten(global uchar4 *pixels, global volatile short2 *points, global long *areas, Transform transform)
{
    const uint i = global_index();
    const uchar4 pixel = pixels[i];
    pixels[i] = (pixel >> transform.shift) + pixel.yzwx * (uchar)3;
    const short2 point = points[i] * (short)5 - transform.offset;
    points[i] = point;
    switch (pixel.w) {
    case 0:
        areas[i] = point.x * transform.scale;
        break;
    case 7:
        areas[i] = (long)((float)point.y / point.x);
        break;
    default:
        areas[i] >>= pixel.w;
    }
}
