// Constant tables, strings, and global variables of every kind: zeroed, initialised, exported, and holding addresses.
#include "common.clh"

constant uint crc_nibbles[16] = {0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac, 0x76dc4190, 0x6b6b51f4,
                                 0x4db26158, 0x5005713c, 0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c,
                                 0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c};
static constant double weights[5] = {0.0625, 0.25, 0.375, 0.25, 0.0625};
static constant char *constant names[] = {"zero", "one", "two", "twenty-two", "zero"};

global uint launches;
global int thresholds[4] = {-5, 0, 70000, 12};
__attribute__((visibility("default"))) global uint seed = 0x9e3779b9;
global int *global chosen_threshold = &thresholds[2];
global uint *global seed_address = &seed;

kernel void checksum(global const uchar *in, global uint *out, uint size)
{
    uint crc = seed;
    for (uint i = 0; i < size; i++) {
        crc ^= in[global_index() * size + i];
        crc = crc_nibbles[crc & 15] ^ crc >> 4;
        crc = crc_nibbles[crc & 15] ^ crc >> 4;
    }
    out[global_index()] = crc + *seed_address;
    if (global_index() == 0)
        launches++;
}

kernel void smooth(global const double *in, global double *out, global char *initials, uint taps)
{
    const uint i = global_index();
    double sum = 0;
    for (uint tap = 0; tap < taps; tap++)
        sum += weights[tap % 5] * in[i + tap];
    out[i] = sum > *chosen_threshold ? sum : thresholds[i % 4];
    initials[i] = names[i % 5][taps % 3];
}
