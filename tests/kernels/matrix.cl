// Every kind of matrix and dot instruction that the processor has, with its result used in each way that has a hazard.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

typedef float float32 __attribute__((ext_vector_type(32)));
typedef int int32 __attribute__((ext_vector_type(32)));

#define CHAIN(name, A, B, C, step)                                                                                     \
    kernel __attribute__((reqd_work_group_size(64, 1, 1))) void name(global C *out, global const A *left,              \
                                                                     global const B *right, int count)                 \
    {                                                                                                                  \
        const uint lane = __builtin_amdgcn_workitem_id_x();                                                            \
        A a = left[lane];                                                                                              \
        B b = right[lane];                                                                                             \
        C c = out[lane];                                                                                               \
        c = step;                                                                                                      \
        out[lane + 64] = c;                                                                                            \
        for (int i = 0; i < count; i++) {                                                                              \
            a = left[lane + 64 * i];                                                                                   \
            c = step;                                                                                                  \
            c = step;                                                                                                  \
            b += b;                                                                                                    \
        }                                                                                                              \
        c += c;                                                                                                        \
        c = step;                                                                                                      \
        __builtin_memcpy(&a, &c, sizeof a < sizeof c ? sizeof a : sizeof c);                                           \
        c = step;                                                                                                      \
        out[lane] = c * c;                                                                                             \
    }

#define MFMA(name, A, C) CHAIN(name, A, A, C, __builtin_amdgcn_mfma_##name(a, b, c, 0, 0, 0))
#define SMFMAC(name, A, B, C) CHAIN(sparse_##name, A, B, C, __builtin_amdgcn_smfmac_##name(a, b, c, count, 0, 0))
#define SCALED(name, C, format)                                                                                        \
    CHAIN(name##format, int8, int8, C,                                                                                 \
          __builtin_amdgcn_mfma_scale_##name(a, b, c, format, format, 0, count, 0, count))
#define WMMA(name, A, C) CHAIN(name, A, A, C, __builtin_amdgcn_wmma_##name(a, b, c))

#if __has_builtin(__builtin_amdgcn_mfma_f32_4x4x1f32)
MFMA(f32_4x4x1f32, float, float4)
MFMA(f32_16x16x1f32, float, float16)
MFMA(f32_16x16x4f32, float, float4)
MFMA(f32_32x32x1f32, float, float32)
MFMA(f32_32x32x2f32, float, float16)
MFMA(f32_4x4x4f16, half4, float4)
MFMA(f32_16x16x4f16, half4, float16)
MFMA(f32_16x16x16f16, half4, float4)
MFMA(f32_32x32x4f16, half4, float32)
MFMA(f32_32x32x8f16, half4, float16)
MFMA(i32_4x4x4i8, int, int4)
MFMA(i32_32x32x4i8, int, int32)
#endif
#if defined __gfx90a__ || defined __gfx942__ || defined __gfx950__
MFMA(f32_16x16x16bf16_1k, short4, float4)
MFMA(f64_16x16x4f64, double, double4)
MFMA(f64_4x4x4f64, double, double)
#endif
#if defined __gfx942__ || defined __gfx950__
MFMA(i32_16x16x32_i8, long, int4)
MFMA(f32_32x32x16_fp8_bf8, long, float16)
SMFMAC(f32_16x16x32_f16, half4, half8, float4)
SMFMAC(i32_32x32x32_i8, int2, int4, int16)
#endif
#ifdef __gfx942__
MFMA(f32_16x16x8_xf32, float2, float4)
MFMA(f32_32x32x4_xf32, float2, float16)
#endif
#ifdef __gfx950__
MFMA(f32_16x16x32_f16, half8, float4)
MFMA(i32_32x32x32_i8, int4, int16)
SMFMAC(f32_32x32x32_f16, half8, half16, float16)
SCALED(f32_16x16x128_f8f6f4, float4, 0)
SCALED(f32_16x16x128_f8f6f4, float4, 4)
SCALED(f32_32x32x64_f8f6f4, float16, 0)
SCALED(f32_32x32x64_f8f6f4, float16, 2)
#endif
#if defined __GFX11__ && __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32)
WMMA(f32_16x16x16_f16_w32, half16, float8)
#endif
#if defined __gfx1200__ || defined __gfx1201__
#if __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
WMMA(f32_16x16x16_f16_w32_gfx12, half8, float8)
#endif
#endif
#ifdef __gfx1250__
CHAIN(wmma_f16, half16, half16, float8, __builtin_amdgcn_wmma_f32_16x16x32_f16(0, a, 0, b, 0, c, false, false))
CHAIN(wmma_fp8, int8, int8, float8, __builtin_amdgcn_wmma_f32_16x16x64_fp8_fp8(a, b, 0, c, false, false))
#endif
#if __has_builtin(__builtin_amdgcn_fdot2)
CHAIN(dot2, half2, half2, float, __builtin_amdgcn_fdot2(a, b, c, true))
#endif
#if __has_builtin(__builtin_amdgcn_udot4)
CHAIN(dot4, uint, uint, uint, __builtin_amdgcn_udot4(a, b, c, false))
#endif
CHAIN(plain, float4, float4, float4, a * b + c)
