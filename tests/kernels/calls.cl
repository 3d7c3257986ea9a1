// Calls to local, exported and recursive functions, with a stack and a private array.
#include "common.clh"

static __attribute__((noinline)) uint mix_bits(uint x)
{
    x = (x ^ x >> 16) * 0x7feb352d;
    x = (x ^ x >> 15) * 0x846ca68b;
    return x ^ x >> 16;
}

__attribute__((noinline)) float4 blend(float4 a, float4 b, float weight)
{
    return a + (b - a) * weight;
}

__attribute__((noinline, visibility("default"))) ulong divide(ulong a, ulong b)
{
    return a / (b | 1);
}

static __attribute__((noinline)) uint count_paths(uint x, uint y)
{
    return x == 0 || y == 0 ? 1 : count_paths(x - 1, y) ^ 3 * count_paths(x, y - 1);
}

static __attribute__((noinline)) void sort(private uint *items, uint count)
{
    for (uint i = 1; i < count; i++)
        for (uint j = i; j > 0 && items[j - 1] > items[j]; j--) {
            const uint moved = items[j];
            items[j] = items[j - 1];
            items[j - 1] = moved;
        }
}

kernel void median_of_hashes(global uint *out, uint count)
{
    uint items[40];
    count %= 40;
    for (uint i = 0; i <= count; i++)
        items[i] = mix_bits(global_index() + i);
    sort(items, count + 1);
    out[global_index()] = items[count / 2];
}

kernel void fade(global float4 *pixels, global ulong *ratios, float4 colour, float weight)
{
    const uint i = global_index();
    pixels[i] = blend(pixels[i], colour, weight);
    ratios[i] = divide(ratios[i], count_paths(i % 4, 3));
}
