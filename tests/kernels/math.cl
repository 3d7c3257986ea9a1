// Mathematical functions, with their tables, from libclc's bitcode.
#include "common.clh"

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void single_precision(global float *values, float power)
{
    const float x = values[global_index()];
    values[global_index()] = sin(x) * exp(-x) + pow(x, power) + atan2(x, power) / sqrt(x) + erf(x);
}

kernel void double_precision(global double *values)
{
    const double x = values[global_index()];
    values[global_index()] = log(x) + tanh(x) + cbrt(x);
}
