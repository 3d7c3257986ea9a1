// This folder converts between the GPU's float formats. A narrow format is a value that describes it, and two functions
// serve them all: one widens to f32, which holds each of their numbers exactly, and one rounds an f32. An f64 goes
// through an f32 that is rounded to odd, which loses nothing that the second rounding needs.
//
// No result depends on the host's rounding or denormal mode. With a constant format the functions have no branches
// left, so a loop over lanes becomes vector code.
#ifndef WAVESMITH_EMU_NUMBERS_FORMATS_H
#define WAVESMITH_EMU_NUMBERS_FORMATS_H

#include "base/bytes.h"
#include "emu/host.h"

// In the order of the MODE register.
enum rounding { ROUND_NEAREST_EVEN, ROUND_UP, ROUND_DOWN, ROUND_TO_ZERO };

// Which codes are not finite numbers.
enum specials {
    SPECIALS_IEEE,       // The highest exponent has the infinities and the NaNs.
    SPECIALS_TOP_NAN,    // Only the largest magnitude is NaN.
    SPECIALS_MINUS_ZERO, // The code of -0 is the one NaN.
    SPECIALS_NONE,
};

struct float_format {
    uint8_t exponent_bits, fraction_bits, bias;
    uint8_t specials;
};

#define FLOAT_F16 ((struct float_format){5, 10, 15, SPECIALS_IEEE})
#define FLOAT_BF16 ((struct float_format){8, 7, 127, SPECIALS_IEEE})
#define FLOAT_FP8 ((struct float_format){4, 3, 7, SPECIALS_TOP_NAN})
#define FLOAT_BF8 ((struct float_format){5, 2, 15, SPECIALS_IEEE})
#define FLOAT_FP8_FNUZ ((struct float_format){4, 3, 8, SPECIALS_MINUS_ZERO})
#define FLOAT_BF8_FNUZ ((struct float_format){5, 2, 16, SPECIALS_MINUS_ZERO})
#define FLOAT_FP6 ((struct float_format){2, 3, 1, SPECIALS_NONE})
#define FLOAT_BF6 ((struct float_format){3, 2, 3, SPECIALS_NONE})
#define FLOAT_FP4 ((struct float_format){2, 1, 1, SPECIALS_NONE})
// A scale of eight bits: its sign bit is never stored.
#define FLOAT_E5M3 ((struct float_format){5, 3, 15, SPECIALS_TOP_NAN})

#define F32_SIGN 0x80000000U
#define F32_INFINITY 0x7f800000U
#define F32_QUIET 0x00400000U
#define F32_LEAST_NORMAL 0x00800000U
#define F64_SIGN UINT64_C(0x8000000000000000)
#define F64_INFINITY UINT64_C(0x7ff0000000000000)
#define F64_QUIET UINT64_C(0x0008000000000000)

INLINED float f32_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINED uint32_t f32_bits(float value)
{
    return load32(&value);
}

INLINED double f64_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINED uint64_t f64_bits(double value)
{
    return load64(&value);
}

INLINED unsigned format_bits(struct float_format format)
{
    return 1U + format.exponent_bits + format.fraction_bits;
}

INLINED uint32_t format_sign(struct float_format format)
{
    return 1U << (format_bits(format) - 1);
}

// The code of the largest finite number.
INLINED uint32_t format_largest(struct float_format format)
{
    const uint32_t reserved = format.specials == SPECIALS_IEEE      ? 1U << format.fraction_bits
                              : format.specials == SPECIALS_TOP_NAN ? 1
                                                                    : 0;
    return format_sign(format) - 1 - reserved;
}

// A choice without a branch. The compiler keeps the branch of `?:` where an arm has float arithmetic.
INLINED uint32_t choose_bits(bool condition, uint32_t if_true, uint32_t if_false)
{
    return if_false ^ ((if_true ^ if_false) & -(uint32_t)condition);
}

// For a format with fewer exponent bits than an f32. It becomes vector code even if the format is no constant.
INLINED float widen_short_exponent(uint32_t code, struct float_format format)
{
    const uint32_t sign = code << (32 - format_bits(format)) & F32_SIGN;
    const uint32_t magnitude = code & (format_sign(format) - 1);
    const uint32_t shifted = magnitude << (23 - format.fraction_bits);
    const float unit = f32_from_bits((128U - format.bias - format.fraction_bits) << 23);
    uint32_t bits = choose_bits(shifted < F32_LEAST_NORMAL, f32_bits((float)(int32_t)magnitude * unit),
                                shifted + ((127U - format.bias) << 23));
    bits = choose_bits(magnitude > format_largest(format), shifted | F32_INFINITY, bits) | sign;
    const uint32_t for_minus_zero = choose_bits(format.specials == SPECIALS_MINUS_ZERO, F32_INFINITY | F32_QUIET, 0);
    return f32_from_bits(bits | choose_bits(bits == F32_SIGN, for_minus_zero, 0));
}

// Bits above the format's are ignored. A NaN keeps its fraction, so a signalling one stays so.
INLINED float widen_float(uint32_t code, struct float_format format)
{
    return format.exponent_bits == 8 ? f32_from_bits(code << (32 - format_bits(format)))
                                     : widen_short_exponent(code, format);
}

// What a number past the largest becomes, without its sign: infinity, or else NaN, or else the largest.
INLINED uint32_t format_overflow(struct float_format format)
{
    return format_largest(format) + (format.specials != SPECIALS_NONE);
}

// With `saturate`, a finite value stays finite. A NaN becomes quiet, or the largest number if the format has no NaN.
INLINED uint32_t narrow_float(float value, struct float_format format, enum rounding rounding, bool saturate)
{
    const uint32_t bits = f32_bits(value), magnitude = bits & ~F32_SIGN, is_negative = bits >> 31;
    const uint32_t least_normal = 128U - format.bias, exponent = magnitude >> 23 ? magnitude >> 23 : 1;

    // Below the format's normal numbers, the exponent field becomes 0 and more bits are dropped.
    const uint32_t lowered = exponent < least_normal ? exponent : least_normal;
    const uint32_t rebased = magnitude - ((lowered - 1) << 23);
    const uint32_t wanted = 23U - format.fraction_bits + least_normal - lowered, dropped = wanted < 26 ? wanted : 26;
    const uint32_t rest = (1U << dropped) - 1;
    const bool is_nearest = rounding == ROUND_NEAREST_EVEN, is_away = (uint32_t)rounding == ROUND_UP + is_negative;
    const uint32_t increment = choose_bits(is_nearest, (rest >> 1) + (rebased >> dropped & 1), is_away ? rest : 0);
    uint32_t code = (rebased + increment) >> dropped;

    const bool overflows = ((!saturate) & (is_nearest | is_away)) | (magnitude >= F32_INFINITY);
    code = choose_bits((code > format_largest(format)) | (magnitude >= F32_INFINITY),
                       choose_bits(overflows, format_overflow(format), format_largest(format)), code);
    if (format.specials == SPECIALS_IEEE)
        code |= choose_bits(magnitude > F32_INFINITY,
                            ((magnitude | F32_QUIET) & (F32_LEAST_NORMAL - 1)) >> (23 - format.fraction_bits), 0);
    const bool has_sign = format.specials != SPECIALS_MINUS_ZERO || code != 0;
    return code | (is_negative & has_sign) << (format_bits(format) - 1);
}

// Cuts an f64 to an f32, and sets the last bit if anything was lost.
INLINED float round_to_odd(double value)
{
    const uint64_t bits = f64_bits(value), magnitude = bits & ~F64_SIGN;
    const uint64_t least_normal = 1023 - 126, exponent = magnitude >> 52 ? magnitude >> 52 : 1;
    const uint64_t lowered = exponent < least_normal ? exponent : least_normal;
    const uint64_t rebased = magnitude - ((lowered - 1) << 52);
    const uint64_t wanted = 29 + least_normal - lowered, dropped = wanted < 54 ? wanted : 54;
    const uint64_t cut = rebased >> dropped, odd = cut | (cut << dropped != rebased);
    const uint32_t finite = odd < F32_INFINITY ? (uint32_t)odd : F32_INFINITY - 1;
    const uint32_t special = F32_INFINITY | ((uint32_t)odd & (F32_LEAST_NORMAL - 1));
    return f32_from_bits(choose_bits(magnitude < F64_INFINITY, finite, special) | ((uint32_t)(bits >> 32) & F32_SIGN));
}

INLINED uint32_t narrow_double(double value, struct float_format format, enum rounding rounding, bool saturate)
{
    return narrow_float(round_to_odd(value), format, rounding, saturate);
}

// A denormal becomes the zero of its sign. Bits above the format's are kept.
INLINED uint32_t flush_code(uint32_t code, struct float_format format)
{
    const uint32_t fraction = (1U << format.fraction_bits) - 1;
    return code & (format_sign(format) - 1 - fraction) ? code : code & ~fraction;
}

INLINED float flush_f32(float value)
{
    const uint32_t bits = f32_bits(value);
    return f32_from_bits(bits & F32_INFINITY ? bits : bits & F32_SIGN);
}

INLINED double flush_f64(double value)
{
    const uint64_t bits = f64_bits(value);
    return f64_from_bits(bits & F64_INFINITY ? bits : bits & F64_SIGN);
}

// The power of two that the low byte of `code` stands for, or NaN for 255.
INLINED double widen_e8m0(uint32_t code)
{
    const uint64_t exponent = code & 0xff;
    return f64_from_bits(exponent == 0xff ? F64_INFINITY | F64_QUIET : (exponent + 1023 - 127) << 52);
}

INLINED float f32_from_f16(uint32_t code)
{
    return widen_float(code, FLOAT_F16);
}

INLINED float f32_from_bf16(uint32_t code)
{
    return widen_float(code, FLOAT_BF16);
}

// These two round to the nearest.
INLINED uint32_t f16_from_f32(float value)
{
    return narrow_float(value, FLOAT_F16, ROUND_NEAREST_EVEN, false);
}

INLINED uint32_t bf16_from_f32(float value)
{
    return narrow_float(value, FLOAT_BF16, ROUND_NEAREST_EVEN, false);
}

#endif
