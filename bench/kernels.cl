// The kernels whose compiled code is the benchmark's input. corpus.py includes this file many times, each with its own
//   NAME(x)     the kernel's name
//   REAL, WORD  a floating-point type and an unsigned type
//   F, G        two math functions of one argument, and H, one of two
//   M, N        small tile sizes; POWER, a power of two; SEED, a 32-bit number

kernel void NAME(map)(global REAL *out, global const REAL *a, global const REAL *b, uint count, uint stride)
{
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        out[i] = H(F(a[i * stride]), b[i / (stride + M)]) + G(b[i % count] * (REAL)(1.0f / N));
}

kernel void NAME(gemm)(global REAL *c, global const REAL *a, global const REAL *b, int m, int n, int k, float alpha)
{
    local REAL tile_a[4][16 * M + 1], tile_b[4][16 * N + 1];
    const int x = get_local_id(0), y = get_local_id(1), row = get_group_id(0) * 16 * M, col = get_group_id(1) * 16 * N;
    REAL sum[M][N] = {0};
    for (int base = 0; base < k; base += 4) {
        for (int i = 0; i < M; i++)
            tile_a[y & 3][x + 16 * i] = row + x + 16 * i < m ? a[(row + x + 16 * i) * k + base + y] : 0;
        for (int j = 0; j < N; j++)
            tile_b[y & 3][x + 16 * j] = col + x + 16 * j < n ? b[(base + y) * n + col + x + 16 * j] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        _Pragma("unroll") for (int step = 0; step < 4; step++)
            _Pragma("unroll") for (int i = 0; i < M; i++)
                _Pragma("unroll") for (int j = 0; j < N; j++)
                    sum[i][j] += tile_a[step][x + 16 * i] * tile_b[step][y + 16 * j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    _Pragma("unroll") for (int i = 0; i < M; i++)
        _Pragma("unroll") for (int j = 0; j < N; j++)
            if (row + x + 16 * i < m && col + y + 16 * j < n)
                c[(row + x + 16 * i) * n + col + y + 16 * j] = (REAL)alpha * sum[i][j];
}

kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void NAME(matrix)(global float8 *c, global const half8 *a, global const half8 *b, int steps, int pitch)
{
    local half8 shared[256 * M];
    const int lane = get_local_id(0);
    float8 sum[M][N] = {0};
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < M; i++)
            shared[256 * i + lane] = a[(step * M + i) * pitch + lane];
        barrier(CLK_LOCAL_MEM_FENCE);
        _Pragma("unroll") for (int j = 0; j < N; j++) {
            const half8 right = b[(step * N + j) * 256 + lane];
            _Pragma("unroll") for (int i = 0; i < M; i++) {
                const half8 left = shared[256 * i + (lane ^ POWER)];
#ifdef __gfx942__
                sum[i][j].lo = __builtin_amdgcn_mfma_f32_16x16x16f16(left.lo, right.lo, sum[i][j].lo, 0, 0, 0);
                sum[i][j].hi = __builtin_amdgcn_mfma_f32_16x16x16f16(left.hi, right.hi, sum[i][j].hi, 0, 0, 0);
#else
                sum[i][j] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(left, right, sum[i][j]);
#endif
            }
        }
    }
    _Pragma("unroll") for (int i = 0; i < M * N; i++)
        c[get_global_id(0) + i * pitch] = fmax(sum[i / N][i % N], 0.0f);
}

kernel void NAME(softmax)(global REAL *rows, uint width, float scale)
{
    global REAL *row = rows + get_group_id(0) * width + get_local_id(0);
    float value[M + N], top = -INFINITY, total = 0;
    for (int i = 0; i < M + N; i++)
        top = fmax(top, value[i] = i * 64 < width ? (float)row[i * 64] * scale : -INFINITY);
    top = fmax(top, as_float(__builtin_amdgcn_update_dpp(0, as_int(top), 0xb1, 15, 15, false)));
    top = fmax(top, as_float(__builtin_amdgcn_update_dpp(0, as_int(top), 0x120 + M, 15, 15, true)));
    top = fmax(top, as_float(__builtin_amdgcn_ds_swizzle(as_int(top), 0x401f)));
    for (int i = 0; i < M + N; i++)
        total += value[i] = exp(value[i] - top);
    for (int distance = POWER; distance > 0; distance /= 2)
        total += as_float(__builtin_amdgcn_ds_bpermute(4 * (get_local_id(0) ^ distance), as_int(total)));
    for (int i = 0; i < M + N; i++)
        row[i * 64] = (REAL)(value[i] / total);
}

kernel void NAME(stencil)(global REAL *out, global const REAL *in, constant REAL *weights, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    REAL sum = 0;
    _Pragma("unroll") for (int i = 0; i < M; i++)
        _Pragma("unroll") for (int j = 0; j < N; j++)
            sum += weights[i * N + j] * in[clamp(y + i - M / 2, 0, height - 1) * width + min(x + j, width - 1)];
    out[y * width + x] = G(sum);
}

kernel void NAME(sort)(global WORD *keys, global uint *histogram, uint count)
{
    local WORD shared[2 * POWER];
    const uint lane = get_local_id(0), at = get_global_id(0);
    shared[lane] = at < count ? keys[at] : (WORD)-1;
    _Pragma("unroll") for (uint size = 2; size <= POWER; size *= 2)
        _Pragma("unroll") for (uint stride = size / 2; stride > 0; stride /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            const uint i = 2 * lane - (lane & (stride - 1));
            const WORD low = shared[i], high = shared[i + stride];
            if ((low > high) == !(lane & size / 2)) {
                shared[i] = high;
                shared[i + stride] = low;
            }
        }
    keys[at] = shared[lane];
    atomic_add(&histogram[shared[lane] % (SEED % 1000 + 3)], popcount(shared[lane ^ 1]));
}

kernel void NAME(hash)(global WORD *out, global const uchar4 *message, uint blocks)
{
    WORD a = (WORD)SEED, b = (WORD)get_global_id(0), c = (WORD)~SEED, d = (WORD)blocks;
    for (uint block = 0; block < blocks; block++)
        _Pragma("unroll") for (uint round = 0; round < M + N; round++) {
            const uchar4 bytes = message[get_global_id(0) * blocks + block + round];
            a += (WORD)(bytes.x * bytes.w + (bytes.y << N)) + ((b & c) | (~b & d)) + (WORD)(SEED * (round + 1));
            d = rotate((WORD)(d ^ a), (WORD)(round + M));
            c += mul_hi(d, (WORD)(SEED >> round)) - bytes.z;
            b = rotate((WORD)(b ^ c), (WORD)N) + clz(a);
        }
    out[get_global_id(0)] = a ^ b ^ c ^ d;
}

kernel void NAME(walk)(global const int4 *nodes, global const float4 *boxes, global REAL *nearest, float4 origin)
{
    int stack[8 * M], depth = 1;
    float best = INFINITY;
    stack[0] = get_global_id(0) % N;
    while (depth > 0) {
        const int4 node = nodes[stack[--depth]];
        const float4 offset = boxes[node.x] - origin;
        const float distance = length(offset.xyz) - offset.w;
        if (distance > best)
            continue;
        switch (node.w & 3) {
        case 0:
            best = fmin(best, (float)F((REAL)distance));
            break;
        case 1:
            stack[depth++] = node.z / (node.w >> 2);
            break;
        default:
            stack[depth++] = offset.x < 0 ? node.y : node.z;
            stack[depth++] = offset.x < 0 ? node.z : node.y;
        }
    }
    nearest[get_global_id(0)] = (REAL)best;
}
